// Keeps a call that needs approval from running where the AI SDK has skipped the question.
//
// `ai` 5 knows no approvals, and `ai` 7 ignores `needsApproval` once `toolApproval` has a say. Other
// hosts ask in their own way and leave no trace of it, so only the SDK's calls are judged.

import type { CallOptions, NeedsApproval, Unchecked } from '../types.js';
import { ToolError } from './error.js';
import { hookOptions } from './options.js';

/** The functions that judge their own calls, by the `needsApproval` of their `this`. */
export const judgingExecutes: WeakSet<object> = new WeakSet();

/** The `this` for one of those, from a wrapper that has judged the call already. */
export const JUDGED: object = { needsApproval: false };

/** By input: the function that has told the host that it needs no approval. */
const waivers: WeakMap<object, unknown> = new WeakMap();

const ADVICE = 'Do not repeat the call or look for another way: tell the user';

/** `needsApproval` as the host gets it. The user's function is asked once for a call. */
export function hostApproval(given: NeedsApproval<unknown> | undefined): unknown {
  if (typeof given !== 'function') return given;
  const needsApproval = (input: unknown, call: CallOptions): unknown => {
    const note = (isNeeded: unknown): unknown => {
      if (Object(input) === input)
        waivers.set(input as object, isNeeded ? undefined : needsApproval);
      return isNeeded;
    };
    const answer: Unchecked = given(input, hookOptions(call));
    return typeof answer?.then === 'function' ? answer.then(note) : note(answer);
  };
  return needsApproval;
}

/**
 * Resolves to the error for a call that lacks its approval. Gives nothing at once where there is
 * nothing to ask. `holder` is the `this` of `execute`: a spread may have changed `needsApproval`.
 */
export function judge(
  holder: unknown,
  original: unknown,
  input: unknown,
  call: CallOptions | undefined,
): Promise<ToolError | undefined> | undefined {
  const rule = 'needsApproval' in Object(holder) ? Object(holder).needsApproval : original;
  if (!rule || !isFromSdk(call) || isApproved(call)) return undefined;
  if (waivers.get(input as object) === rule) return undefined;
  const ask = async (): Promise<unknown> =>
    typeof rule === 'function' ? rule.call(holder, input, hookOptions(call)) : rule;
  return ask().then(
    (isNeeded) => (isNeeded ? denial(call) : undefined),
    (cause) => new ToolError('denied', `Not run: \`needsApproval\` threw. ${ADVICE}.`, { cause }),
  );
}

/** The SDK's loops set each of these keys, even to `undefined`, and never run without messages. */
function isFromSdk(call: CallOptions | undefined): call is CallOptions {
  if (!Array.isArray(call?.messages) || call.messages.length === 0) return false;
  const has = (key: string): boolean => key in call;
  if (!['toolCallId', 'abortSignal'].every(has)) return false;
  // The first releases of `ai` 5 have no context, and so set only these three.
  const isBare = Object.keys(call).length === 3;
  return isBare || ['experimental_context', 'experimental_sandbox'].some(has);
}

/** As the SDK reads it: the answer is in the last message, and the call has no result there. */
function isApproved({ toolCallId, messages = [] }: CallOptions): boolean {
  const partsOf = (message: Unchecked, type: string): Unchecked[] =>
    Array.isArray(message?.content)
      ? message.content.filter((part: Unchecked) => part?.type === type)
      : [];
  const isOwn = (part: Unchecked): boolean => part.toolCallId === toolCallId;
  const last = messages.at(-1);
  // Call ids can repeat, so an approval that has been used must not serve a later call.
  if (partsOf(last, 'tool-result').some(isOwn)) return false;
  const requests = messages.flatMap((message) => partsOf(message, 'tool-approval-request'));
  return partsOf(last, 'tool-approval-response').some(
    ({ approved, approvalId }) =>
      approved === true && requests.some((it) => it.approvalId === approvalId && isOwn(it)),
  );
}

function denial(call: CallOptions): ToolError {
  const reason =
    'experimental_sandbox' in call
      ? "`ai` 7 ignores the tool's `needsApproval` where `toolApproval` is set, unless that gives 'user-approval'"
      : '`ai` 5 cannot ask, and later versions ask only for a tool that has `needsApproval` itself';
  return new ToolError(
    'denied',
    `Not run: this call needs a person's approval, and nobody was asked. ${reason}. ${ADVICE}.`,
  );
}
