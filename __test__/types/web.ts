import { httpToolkit, linearIssueUpdate, linearSearch, webFetch } from 'toolbox-native';
import { exactly } from './expect.js';

const page = await webFetch({ allowlist: [] }).execute({ url: '', fullPage: true });
exactly<string>()(page.content);
await webFetch.execute({ url: '', ...page.next });

const { tools } = httpToolkit({
  prefix: 'shop_',
  headers: { a: 'b' },
  needsApproval: { http_post: true },
});
exactly<number>()((await tools.shop_http_post.execute({ url: '', body: '' })).status);
// @ts-expect-error: the names have the prefix
tools.http_get;
// @ts-expect-error: an allowlist is a list
httpToolkit({ allowlist: 'https://shop.test' });

for (const issue of (await linearSearch.execute({ query: '' })).issues) {
  exactly<string[]>()(issue.labels);
  exactly<string | null>()(issue.assignee);
}
await linearIssueUpdate.execute({ id: '', clear: ['assignee'] });
// @ts-expect-error: a title cannot be empty
await linearIssueUpdate.execute({ id: '', clear: ['title'] });
