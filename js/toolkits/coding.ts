import { BOOLEAN, checkOptions, type Rule } from '../binding/options.js';
import { createTool, type ExtrasOf } from '../binding/tool.js';
import type {
  ReadFileOptions,
  Registry,
  RunCommandOptions,
  SearchTextOptions,
} from '../generated.js';
import type { BuiltInTool, StreamingTool, StreamOption, WithByCall } from '../types.js';
import { closerOf, jobApproval } from './jobs.js';
import { patchApproval } from './patch-approval.js';
import {
  type ClosableToolkit,
  createToolkit,
  type Prefixed,
  type ToolkitOptions,
  type ToolMaker,
} from './toolkit.js';

type ReadingName = 'read_file' | 'list_files' | 'search_text' | 'git_diff';
type CodingName =
  | ReadingName
  | 'write_file'
  | 'edit_file'
  | 'apply_patch'
  | 'delete_file'
  | 'run_command'
  | 'job'
  | 'run_vitest';
type ToolsNamed<Name extends CodingName, Streaming> = {
  [N in Name]: N extends Streaming
    ? StreamingTool<Registry[N]['input'], Registry[N]['result']>
    : BuiltInTool<Registry[N]['input'], Registry[N]['result']> & ExtrasOf<N>;
};

/** The tools of `codingToolkit`. Where `readOnly` may be true, only the four that read are sure. */
export type CodingTools<
  ReadOnly extends boolean = false,
  Stream extends boolean = false,
> = ToolsNamed<
  true extends ReadOnly ? ReadingName : CodingName,
  Stream extends true ? 'run_command' | 'run_vitest' : never
>;

export interface CodingToolkitOptions<
  Prefix extends string = string,
  ReadOnly extends boolean = boolean,
  Stream extends boolean = false,
> extends WithByCall<RunCommandOptions>,
    StreamOption<Stream>,
    Pick<SearchTextOptions, 'index'>,
    Pick<ReadFileOptions, 'images'>,
    ToolkitOptions<CodingName, Prefix> {
  /** Leaves only `read_file`, `list_files`, `search_text` and `git_diff`. Default: false. */
  readOnly?: ReadOnly | undefined;
}

const OWN_OPTIONS: Readonly<Record<string, Rule>> = {
  readOnly: BOOLEAN,
  stream: BOOLEAN,
};

const READING: readonly CodingName[] = ['read_file', 'list_files', 'search_text', 'git_diff'];

/** What a coding agent needs: files, search, commands, tests and the diff, all inside one root. */
export function codingToolkit<
  Prefix extends string = '',
  ReadOnly extends boolean = false,
  Stream extends boolean = false,
>(
  options: CodingToolkitOptions<Prefix, ReadOnly, Stream> = {},
): ClosableToolkit<Prefixed<CodingTools<ReadOnly, Stream>, Prefix>> {
  const { env, sandbox, shell, jobIdleMs, index, images, ...shared } = checkOptions(
    options,
    OWN_OPTIONS,
  );
  const { readOnly = false } = options;
  const extraOptions: Record<CodingName, object> = {
    read_file: { images },
    write_file: {},
    edit_file: {},
    apply_patch: {},
    delete_file: {},
    list_files: { index },
    search_text: { index },
    run_command: { env, sandbox, shell, jobIdleMs },
    job: {},
    git_diff: {},
    run_vitest: { env, sandbox },
  };
  const tools: Record<string, ToolMaker> = {};
  for (const name of readOnly ? READING : (Object.keys(extraOptions) as CodingName[])) {
    const stream = options.stream && (name === 'run_command' || name === 'run_vitest');
    tools[name] = (own) => createTool(name, { ...own, ...extraOptions[name] }, { stream });
  }
  if (!readOnly) {
    tools.apply_patch = (own, approvalOf) =>
      createTool('apply_patch', {
        ...own,
        needsApproval: own.needsApproval ?? patchApproval(approvalOf),
      });
    tools.job = (own, approvalOf) =>
      createTool('job', {
        ...own,
        needsApproval: jobApproval(own.needsApproval, approvalOf('run_command')),
      });
  }
  const description = readOnly
    ? 'Read and search the files of a project, and see its changes.'
    : 'Read, search and edit the files of a project, run commands and tests, and see the changes.';
  const prompt = (prefix: string): string =>
    [...reading(prefix), ...(readOnly ? [READ_ONLY] : changing(prefix)), ALWAYS].join('\n');
  const kit = createToolkit<never>({ name: 'coding', description, tools, prompt }, shared);
  return { ...kit, close: closerOf(kit.tools) };
}

function reading(prefix: string): string[] {
  return [
    `Paths are relative to the project root. Find code with ${prefix}search_text and ${prefix}list_files, then use ${prefix}read_file. ${prefix}git_diff shows changes. Make independent calls in one step.`,
  ];
}

function changing(prefix: string): string[] {
  return [
    `Read a file before you change it with ${prefix}edit_file, ${prefix}apply_patch, ${prefix}write_file or ${prefix}delete_file.`,
    `Use ${prefix}run_command and ${prefix}job for builds and git, not to read or edit, and ${prefix}run_vitest for vitest. Check the diff before you finish.`,
  ];
}

const READ_ONLY = 'You cannot change files or run commands. Describe any change that you propose.';

const ALWAYS = 'Never work around a protected path or a refusal: do without, or tell the user.';
