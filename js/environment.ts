// `process.env` as the addon takes it: names and values by turns, each ended by a NUL.

let names: string[] = [];
let values: (string | undefined)[] = [];
let text = '';

/** Reads every variable, but joins them only after a change. */
export function readEnvironment(): string {
  const { env } = process;
  const current = Object.getOwnPropertyNames(env);
  const read = current.map((name) => env[name]);
  if (differ(current, names) || differ(read, values)) {
    text = current.map((name, index) => entry(name, read[index])).join('');
    [names, values] = [current, read];
  }
  return text;
}

function differ(now: unknown[], before: unknown[]): boolean {
  return now.length !== before.length || now.some((item, index) => item !== before[index]);
}

/** Where `process.env` is a plain object, as in some test runners, a value can be anything. */
function entry(name: string, value: unknown): string {
  return value === undefined || `${name}${value}`.includes('\0') ? '' : `${name}\0${value}\0`;
}
