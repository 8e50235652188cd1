import { webFetch } from 'toolbox-native';
import { allPages } from './index.js';
import { serve } from './server.js';

export const html = (body) => ({ headers: { 'content-type': 'text/html' }, body });

/** A loopback site, with a `webFetch` that may reach it. */
export async function site(answer, options) {
  const server = await serve(answer);
  return { ...server, tool: webFetch({ allowlist: [server.url], ...options }) };
}

/** All the Markdown of a page served at /docs/page, with the site's origin written as ORIGIN. */
export async function markdownOf(page, input) {
  const { tool, url, server } = await site(html(page));
  const parts = await allPages(tool, { url: `${url}/docs/page`, ...input }).finally(() =>
    server.close(),
  );
  return parts
    .map(({ content }) => content)
    .join('')
    .replaceAll(url, 'ORIGIN');
}
