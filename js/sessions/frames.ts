// Separates a command's output from the trailer that our script prints when the command has ended.

import { randomName } from './shell.js';

const NOTHING: Buffer = Buffer.alloc(0);

export class Trailer {
  /** Starts and ends the trailer, for `printf`. A listing of processes shows only this spelling. */
  readonly format: string;
  /** The text between the marks, once both have come. */
  text: string | undefined;
  readonly #mark: Buffer;
  #held: Buffer = NOTHING;

  constructor() {
    const name = randomName();
    this.format = `\\036${name}`;
    this.#mark = Buffer.from(`\x1e${name}`);
  }

  /** Gives what is sure to be the command's own output. */
  take(chunk: Uint8Array): Buffer {
    const mark = this.#mark;
    const bytes = Buffer.concat([this.#held, chunk]);
    const start = bytes.indexOf(mark);
    const end = start < 0 ? -1 : bytes.indexOf(mark, start + mark.length);
    if (end >= 0) {
      this.text = bytes.toString('utf8', start + mark.length, end);
      this.#held = NOTHING;
      return Buffer.concat([bytes.subarray(0, start), bytes.subarray(end + mark.length)]);
    }
    const last = bytes.lastIndexOf(mark[0] as number);
    const mayStartMark =
      last >= 0 && mark.subarray(0, bytes.length - last).equals(bytes.subarray(last));
    const kept = start >= 0 ? start : mayStartMark ? last : bytes.length;
    this.#held = bytes.subarray(kept);
    return bytes.subarray(0, kept);
  }

  /** What was held back for a trailer that never began. */
  rest(): Buffer {
    return this.#held.includes(this.#mark) ? NOTHING : this.#held;
  }
}
