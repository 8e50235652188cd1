import {
  brightDataSearch,
  ddgSearch,
  exaSearch,
  pubmedSearch,
  type WebSearchHit,
  type WebSearchProvider,
  weather,
  webSearch,
} from 'toolbox-native';

const search = webSearch({
  provider: 'google',
  apiKey: process.env.SERPAPI_API_KEY,
  fallback: [{ provider: 'searxng', baseUrl: 'https://search.test' }, {}],
});
const found = await search.execute({ query: 'a', timeRange: 'week' });
found.provider satisfies WebSearchProvider;
found.results satisfies WebSearchHit[];
await search.execute({ query: 'a', ...found.next });

(await weather.execute({ location: 'a', units: 'imperial' })).temperature satisfies number;
(await pubmedSearch.execute({ query: 'a', sort: 'date' })).results[0]?.doi satisfies
  | string
  | undefined;
await exaSearch.execute({ query: 'a', type: 'deep', category: 'research paper' });
brightDataSearch({ zone: 'serp' });

// @ts-expect-error There is no such provider.
webSearch({ provider: 'altavista' });
// @ts-expect-error DuckDuckGo takes no key.
ddgSearch({ apiKey: 'a' });
// @ts-expect-error Only `webSearch` says which provider answered.
(await ddgSearch.execute({ query: 'a' })).provider;
