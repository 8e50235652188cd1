// A registry on loopback that publishes the tarballs in artifacts/, as a release would.

import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';

/** Gives its URL. It does not keep the process alive. */
export async function serveTarballs(paths) {
  const replies = new Map();
  const server = createServer((request, response) => {
    response.writeHead(replies.has(request.url) ? 200 : 404, { connection: 'close' });
    response.end(replies.get(request.url) ?? '{}');
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  for (const path of paths) {
    const manifest = manifestOf(path);
    const { name, version } = manifest;
    const route = `/${name}/-/${name}-${version}.tgz`;
    const bytes = readFileSync(path);
    const integrity = `sha512-${createHash('sha512').update(bytes).digest('base64')}`;
    const versions = { [version]: { ...manifest, dist: { tarball: url + route, integrity } } };
    // An old date, because package managers hold back what was published in the last days.
    const time = { [version]: '2020-01-01T00:00:00.000Z' };
    replies.set(route, bytes);
    replies.set(
      `/${name}`,
      JSON.stringify({ name, 'dist-tags': { latest: version }, versions, time }),
    );
  }
  return url;
}

export function manifestOf(tarball) {
  return JSON.parse(execFileSync('tar', ['-xzOf', tarball, 'package/package.json']));
}
