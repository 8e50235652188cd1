// Forty conversations fetch a page of 3 MB at once, and then 2,000 fetch a small one.

import assert from 'node:assert/strict';
import { webFetch } from 'toolbox-native';
import { startService } from '../service.js';
import { measure, PATIENT, times } from './measure.js';

const { origin, stop } = await startService();
const tool = webFetch({ allowlist: [origin], ...PATIENT });

async function fetchPage(path, size, n) {
  const input = { url: `${origin}/${path}?size=${size}&query=user${n}x` };
  const { content } = await tool.execute(input, { messages: [{ role: 'user', content: 'Go.' }] });
  assert.ok(content.includes(`user${n}x`));
}

const { peak } = await measure(async () => {
  await times(40, (n) => fetchPage('page', 52_000, n));
  await times(40, (n) => fetchPage('table', 40_000, n));
  await times(2000, (n) => fetchPage('page', 5, n));
}).finally(stop);
// The shares for running calls, downloads and one cache come to 576 MiB.
assert.ok(peak < 600, 'the fetches took too much memory');
