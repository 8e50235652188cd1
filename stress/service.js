// A loopback service in a process of its own, so that it takes no time from the host under test.

import { fork } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

export async function startService() {
  const child = fork(new URL(import.meta.url), ['serve']);
  const [port] = await once(child, 'message');
  return { origin: `http://127.0.0.1:${port}`, stop: () => child.disconnect() };
}

/** Each reply echoes `query`, and `size` says how many items it has. */
async function reply(request, response) {
  const { pathname, searchParams } = new URL(request.url, 'http://service');
  const query = searchParams.get('query') ?? '';
  const many = (make) => Array.from({ length: Number(searchParams.get('size') ?? 5) }, make);
  const send = (type, body) => response.writeHead(200, { 'content-type': type }).end(body);
  if (pathname === '/page') {
    const paragraphs = many((_, n) => `<p>Paragraph ${n} is about ${query}, at some length.</p>`);
    send('text/html', `<title>Page</title><article>${paragraphs.join('')}</article>`);
  } else if (pathname === '/table') {
    const rows = many(
      (_, n) => `<tr><td><a href="/${n}">${query}</a></td><td><b>${n}</b> kg</td></tr>`,
    );
    send('text/html', `<title>Table</title><article><table>${rows.join('')}</table></article>`);
  } else if (pathname === '/deep') {
    send('text/html', `${'<div>'.repeat(100_000)}bottom`);
  } else if (pathname === '/endless') {
    const pour = () => {
      while (!response.destroyed && response.write('x'.repeat(65_536)));
    };
    response.writeHead(200, { 'content-type': 'text/plain' }).on('drain', pour);
    pour();
  } else if (pathname === '/echo') {
    send('text/plain', await text(request).catch(() => ''));
  } else {
    const hit = { objectID: '1', title: query, author: 'a', created_at: '2026-01-01T00:00:00Z' };
    send('application/json', JSON.stringify({ hits: [hit] }));
  }
}

if (process.argv[2] === 'serve') {
  const server = createServer(reply).listen(0, '127.0.0.1', 1024, () =>
    process.send(server.address().port),
  );
  process.on('disconnect', () => process.exit());
}
