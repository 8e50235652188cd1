import assert from 'node:assert/strict';
import { test } from 'node:test';
import { httpToolkit, webFetch } from 'toolbox-native';
import { allPages, failsWith } from '../support/index.js';
import { serve } from '../support/server.js';

const TOKEN = 'Zk9Qw7rT2x/Lm4Np8Vb6c+Hd3Js5Fg1y';
const HEADERS = {
  authorization: `Bearer ${TOKEN}`,
  'X-Api-Key': 'key-7c1e9a44',
  cookie: 'consent=accepted; sid=91b2c3d4e5',
  'x-team': 'platform',
};
const SECRET = /Zk9Qw7|Lm4Np8|Hd3Js5|7c1e9a44|91b2c3d4e5/i;

async function setUp(answer, options) {
  const { url } = await serve(answer);
  const shared = { allowlist: [url], headers: HEADERS, ...options };
  const { tools } = httpToolkit({ ...shared, methods: ['PUT'] });
  return { url, ...tools, web_fetch: webFetch(shared) };
}

for (const [kind, headers] of Object.entries({ fixed: HEADERS, 'by call': () => HEADERS })) {
  test(`credentials that are ${kind} are masked in a body and in headers`, async () => {
    const echo = ({ headers }) => ({
      json: Object.keys(HEADERS).map((name) => headers[name.toLowerCase()]),
      headers: { 'x-seen': headers.authorization },
    });
    const { url, http_get, http_post, http_request, web_fetch } = await setUp(echo, { headers });
    const body = '["Bearer [masked]","[masked]","consent=accepted; sid=[masked]","platform"]';
    for (const result of [
      await http_get.execute({ url }),
      await http_post.execute({ url }),
      await http_request.execute({ url, method: 'PUT' }),
    ]) {
      assert.deepEqual([result.body, result.headers['x-seen']], [body, 'Bearer [masked]']);
    }
    assert.equal((await web_fetch.execute({ url })).content, body);
  });
}

test('a credential is masked however the server escapes it', async () => {
  const forms = [
    TOKEN.replace('/', '\\/').replace('+', '\\u002B'),
    TOKEN.replace('/', '&#x2F;').replace('+', '&#43;'),
    encodeURIComponent(TOKEN),
    TOKEN.toLowerCase(),
  ];
  const page = { body: `<p>${forms.join(' ')}</p>`, headers: { 'content-type': 'text/html' } };
  const { url, http_get, web_fetch } = await setUp(page);
  for (const tool of [http_get, web_fetch]) {
    const text = tool.toText(await tool.execute({ url }));
    assert.match(text, /masked/);
    assert.doesNotMatch(text, SECRET);
  }
});

test('a credential is masked in an error, and in the address of a redirect', async () => {
  const { url, web_fetch } = await setUp(({ path }) => {
    if (path === '/refused') return { status: 401, body: `${TOKEN} has expired` };
    const location = { '/in': '/page?key=key-7c1e9a44', '/out': 'http://127.0.0.1:1/key-7c1e9a44' };
    return path === '/page'
      ? { body: 'Hi' }
      : { status: 302, headers: { location: location[path] } };
  });
  const fetch = (path) => web_fetch.execute({ url: url + path });
  await failsWith('unauthorized', fetch('/refused'), /\[masked\] has expired/);
  await failsWith('url_not_allowed', fetch('/out'), /:1\/\[masked\] is not/);
  assert.equal((await fetch('/in')).url, `${url}/page?key=[masked]`);
});

test('pages do not split a credential', async () => {
  const reply = { body: `${TOKEN} `.repeat(1500), headers: { 'content-type': 'text/plain' } };
  const { url, http_get } = await setUp(reply, { maxOutputBytes: 1024 });
  const pages = await allPages(http_get, { url });
  assert.equal(pages.map(({ body }) => body).join(''), '[masked] '.repeat(1500));
});

test('a body keeps its charset', async () => {
  const body = Buffer.from(`café ${TOKEN}`, 'latin1');
  const headers = { 'content-type': 'text/plain; charset=iso-8859-1' };
  const { url, http_get } = await setUp({ body, headers });
  assert.equal((await http_get.execute({ url })).body, 'café [masked]');
});

test('a credential is masked in UTF-16 of either order', async () => {
  const little = (text) => Buffer.from(text, 'utf16le');
  const text = `é ${TOKEN} key-7c1e9a44`;
  for (const [body, type] of [
    [little(`\ufeff${text}`), 'text/plain'],
    [little(text), 'text/plain; charset=utf-16le'],
    [little(text).swap16(), 'text/plain; charset=utf-16be'],
  ]) {
    const { url, http_get } = await setUp({ body, headers: { 'content-type': type } });
    assert.equal((await http_get.execute({ url })).body, 'é [masked] [masked]');
  }
});
