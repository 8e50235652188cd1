// Takes a command's own output out of a stream. Our script prints a frame before the command and
// another after it, so a service's banner is left out, and the end is known.

const NOTHING: Buffer = Buffer.alloc(0);
/** Without a first frame, the script never ran, and the start of what came says why. */
const MAX_BEFORE_BYTES = 4_000;

export class Framed {
  readonly #mark: Buffer;
  readonly #onFrame: (text: string) => void;
  #held: Buffer = NOTHING;
  #before: Buffer = NOTHING;
  /** A service may send both streams as one, which then has two of each frame. */
  #open = 0;
  #hasBegun = false;

  /** A frame is `mark`, its text and `mark`. The text of the one before a command is empty. */
  constructor(mark: string, onFrame: (text: string) => void) {
    this.#mark = Buffer.from(mark);
    this.#onFrame = onFrame;
  }

  /** Gives what is sure to be the command's own output. */
  take(chunk: Uint8Array): Buffer {
    const [mark, own]: [Buffer, Buffer[]] = [this.#mark, []];
    let bytes = Buffer.concat([this.#held, chunk]);
    for (;;) {
      const start = bytes.indexOf(mark);
      const plain = bytes.subarray(0, start >= 0 ? start : this.#startOfCutMark(bytes));
      if (this.#open > 0) own.push(plain);
      if (!this.#hasBegun)
        this.#before = Buffer.concat([this.#before, plain]).subarray(0, MAX_BEFORE_BYTES);
      const end = start < 0 ? -1 : bytes.indexOf(mark, start + mark.length);
      if (end < 0) {
        this.#held = bytes.subarray(plain.length);
        return Buffer.concat(own);
      }
      const text = bytes.toString('utf8', start + mark.length, end);
      this.#hasBegun = true;
      this.#open += text === '' ? 1 : -1;
      if (text !== '') this.#onFrame(text);
      bytes = bytes.subarray(end + mark.length);
    }
  }

  /** What was held back for a frame that never came. */
  rest(): Buffer {
    if (!this.#hasBegun) return this.#before;
    return this.#open > 0 && !this.#held.includes(this.#mark) ? this.#held : NOTHING;
  }

  #startOfCutMark(bytes: Buffer): number {
    const last = bytes.lastIndexOf(this.#mark[0] as number);
    const end = bytes.subarray(last);
    return last >= 0 && this.#mark.subarray(0, end.length).equals(end) ? last : bytes.length;
  }
}
