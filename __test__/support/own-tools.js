// Tools of the kind that a user writes, for the wrappers' tests.

import { z } from 'zod';

/** A tool that records its calls. `answer` gets the input, the options and the call's number. */
export function spy(answer = ({ n }) => ({ n })) {
  const calls = [];
  return {
    calls,
    description: 'Answers.',
    inputSchema: z.object({ n: z.number() }),
    async execute(input, options) {
      calls.push({ input, options, at: performance.now() });
      return answer(input, options, calls.length);
    },
  };
}

/** A promise with its `resolve`, to hold a tool in mid-call. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { opened, open };
}

export async function collect(stream) {
  const items = [];
  for await (const item of stream) items.push(item);
  return items;
}

/** Call options that can be aborted, and a test for the rejection that must follow. */
export function abortable() {
  const controller = new AbortController();
  const reason = new Error('stopped by the user');
  return {
    options: { abortSignal: controller.signal },
    abort: () => controller.abort(reason),
    isReason: (error) => error === reason,
  };
}
