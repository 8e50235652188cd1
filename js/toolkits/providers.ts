// The `execute` of the providers' own tools, which their models were trained on, over our tools.

import { constants } from 'node:os';
import { judge } from '../binding/approval.js';
import { messageOf, ToolError } from '../binding/error.js';
import { checkOptions, invalidOptions } from '../binding/options.js';
import type { RunCommandResult } from '../generated.js';
import type { BuiltInTool, CallOptions } from '../types.js';
import { type CodingToolkitOptions, codingToolkit } from './coding.js';
import { type AnthropicEditorInput, edit, patchOf, type Run } from './provider-editor.js';

export type { AnthropicEditorInput };

type Executor<Input, Result> = (input: Input, options?: CallOptions) => Promise<Result>;

export interface OpenAIPatchInput {
  operation: { type: 'create_file' | 'update_file' | 'delete_file'; path: string; diff?: string };
}

export interface OpenAIShellInput {
  action: {
    commands: readonly string[];
    timeoutMs?: number | undefined;
    maxOutputLength?: number | undefined;
  };
}

export interface OpenAIShellOutput {
  stdout: string;
  stderr: string;
  outcome: { type: 'timeout' } | { type: 'exit'; exitCode: number };
}

export interface ProviderExecutors {
  anthropicBash: Executor<{ command?: string | undefined; restart?: boolean | undefined }, string>;
  anthropicTextEditor: Executor<AnthropicEditorInput, string>;
  openaiApplyPatch: Executor<OpenAIPatchInput, { status: 'completed' | 'failed'; output: string }>;
  openaiShell: Executor<OpenAIShellInput, { output: OpenAIShellOutput[] }>;
}

const HEADINGS: ReadonlyMap<string, string> = new Map([
  ['create_file', 'Add'],
  ['update_file', 'Update'],
  ['delete_file', 'Delete'],
]);

/** The `execute` of Anthropic's and OpenAI's own tools, behind the policy of `codingToolkit`. */
export function providerExecutors(options: CodingToolkitOptions = {}): ProviderExecutors {
  const { needsApproval, prefix: _prefix, stream: _stream, ...rest } = checkOptions(options, {});
  if (needsApproval !== undefined) {
    throw invalidOptions("the host would never see `needsApproval`. Set it on the provider's tool");
  }
  const tools: Record<string, BuiltInTool | undefined> = codingToolkit(rest).tools;
  /** `holder` is the provider's tool, whose `needsApproval` the AI SDK may have skipped. */
  function runner(holder: unknown, asked: unknown, call: CallOptions | undefined): Run {
    const verdict = judge(holder, undefined, asked, call);
    return async (name, input) => {
      const denial = await verdict;
      if (denial) throw denial;
      const tool = tools[name];
      if (!tool) throw new ToolError('denied', 'This workspace is read-only.');
      const outcome = await tool.execute(input, call);
      const result = name === 'run_command' ? withoutJobs(outcome) : outcome;
      return { result, text: tool.toText(result) };
    };
  }
  return {
    async anthropicBash(input, call) {
      const { command, restart } = input;
      if (restart && !command) return 'Each command starts in a new shell.';
      return (await runner(this, input, call)('run_command', { command })).text;
    },
    async anthropicTextEditor(input, call) {
      return edit(input, runner(this, input, call));
    },
    async openaiApplyPatch(input, call) {
      const { type, path, diff } = input.operation;
      try {
        const patch = patchOf(HEADINGS.get(type), path, diff ?? '');
        const { text } = await runner(this, input, call)('apply_patch', patch);
        return { status: 'completed', output: text };
      } catch (error) {
        call?.abortSignal?.throwIfAborted();
        return { status: 'failed', output: messageOf(error) };
      }
    },
    async openaiShell(input, call) {
      const { commands, timeoutMs, maxOutputLength } = input.action;
      const run = runner(this, input, call);
      const output: OpenAIShellOutput[] = [];
      for (const command of commands) {
        try {
          const { result } = await run('run_command', { command, timeoutMs });
          output.push(shellOutput(result as RunCommandResult, maxOutputLength));
        } catch (error) {
          call?.abortSignal?.throwIfAborted();
          output.push({
            stdout: '',
            stderr: messageOf(error),
            outcome: { type: 'exit', exitCode: 1 },
          });
        }
      }
      return { output, ...(maxOutputLength !== undefined && { maxOutputLength }) };
    },
  };
}

/** The providers' tools have no jobs, so advice to use one would cost the model a step. */
function withoutJobs({ jobId: _, note, ...result }: RunCommandResult): RunCommandResult {
  const notes = [
    note?.replace(/ To keep one, run it with background[^.]*\.?/, ''),
    result.truncated && 'To see what was left out, send the output to a file.',
  ].filter(Boolean);
  return notes.length > 0 ? { ...result, note: notes.join(' ') } : result;
}

function shellOutput(result: RunCommandResult, maxLength: number | undefined): OpenAIShellOutput {
  const { stdout, stderr, exitCode, signal, timedOut, note, failures = [] } = result;
  const shorten = (text: string): string => {
    const half = Math.floor((maxLength && maxLength > 0 ? maxLength : text.length) / 2);
    if (text.length <= 2 * half + 1) return text;
    const marker = `\n[… ${text.length - 2 * half} characters left out …]\n`;
    return (text.slice(0, half) + marker + text.slice(text.length - half)).toWellFormed();
  };
  // As a shell reports a signal.
  const code = exitCode ?? 128 + (constants.signals[signal as NodeJS.Signals] ?? 0);
  const leftOut =
    failures.length > 0 ? ['[Likely failures in the part left out:]', ...failures] : [];
  return {
    stdout: shorten(stdout),
    stderr: [shorten(stderr), ...leftOut, ...(note ? [`[${note}]`] : [])].join('\n'),
    outcome: timedOut ? { type: 'timeout' } : { type: 'exit', exitCode: code },
  };
}
