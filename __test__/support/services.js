import { recording, serve } from './server.js';

export const KEY = 'test+key/0123456789';

/** A tool whose `baseUrl` is a new server with this `answer`. `run` calls it. */
export async function against(factory, answer, options = {}) {
  const server = await serve(answer);
  const tool = factory({ ...options, baseUrl: server.url });
  return { ...server, tool, run: (input) => tool.execute(input) };
}

/** A reply with the recorded body. */
export function replay(path, status = 200) {
  const type = path.endsWith('.html') ? 'text/html' : 'application/json';
  return { status, headers: { 'content-type': type }, body: recording(path) };
}

/** `count` items, made from the numbers from `first` on. */
export function numbered(count, make, first = 1) {
  return Array.from({ length: count }, (_, index) => make(first + index));
}

/** A page in DuckDuckGo's html layout, with forms that lead to these positions. */
export function duckPage(links, ...positions) {
  const result = (href) => `<div class="result web-result"><h2><a class="result__a" href="${href}">
    A &amp; B</a></h2><a class="result__snippet">A <b>bold</b> &lt;word&gt;</a></div>`;
  const form = (position) => `<form><input type="submit" value="Go">
    <input type="hidden" name="s" value="${position}"><input type="hidden" name="vqd" value="4-1">
    </form>`;
  return { body: [...links.map(result), ...positions.map(form)].join('') };
}

export const CHALLENGE = '<form id="challenge-form" action="anomaly.js"></form>';
