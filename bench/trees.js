// Source-like trees, the same on every run.

import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const WORDS = 'request handler value index buffer stream config result token parent'.split(' ');

/** The text that the search rows look for. It is in one file of every fifty. */
export const NEEDLE = 'reconcileLedger';

/** About `bytes` of code. @param {number} seed @param {number} bytes */
export function sourceText(seed, bytes) {
  let state = seed + 1;
  const word = () => {
    state = (state * 48271) % 2147483647;
    return WORDS[state % WORDS.length] + (state % 97);
  };
  let text = '';
  while (text.length < bytes) {
    text += `export function ${word()}(${word()}) {\n  const ${word()} = "${word()}";\n  return ${word()}.${word()}(${word()});\n}\n\n`;
  }
  return text;
}

/** Twenty files a folder, three folders deep. @param {string} root @param {number} count @param {number} bytes */
export function sourceTree(root, count, bytes) {
  const texts = Array.from({ length: 97 }, (_, seed) => sourceText(seed, bytes));
  for (let index = 0; index < count; index++) {
    const leaf = Math.floor(index / 20);
    const folder = join(
      root,
      `package${Math.floor(leaf / 100)}`,
      `area${leaf % 10}`,
      `part${leaf}`,
    );
    if (index % 20 === 0) mkdirSync(folder, { recursive: true });
    const marker = index % 50 === 0 ? `${NEEDLE}(accounts);\n` : '';
    writeFileSync(join(folder, `module${index}.ts`), texts[index % texts.length] + marker);
  }
  return root;
}
