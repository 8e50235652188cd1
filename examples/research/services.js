// Stand-ins for DuckDuckGo, Hacker News and Open-Meteo on a loopback port. Their data is made up.

import { once } from 'node:events';
import { createServer } from 'node:http';

const RESULTS_PAGE = `<div id="links" class="results">
  <div class="result results_links web-result">
    <h2><a class="result__a" href="https://example.com/heat-pumps">Heat pumps in cold climates</a></h2>
    <a class="result__snippet">Cold-climate models keep heating at <b>-25 °C</b>.</a>
  </div>
</div>`;

/** @type {Record<string, unknown>} */
const JSON_REPLIES = {
  '/api/v1/search': {
    hits: [
      {
        objectID: '1',
        title: 'A winter with a heat pump',
        url: 'https://example.org/winter',
        author: 'example',
        points: 120,
        num_comments: 45,
        created_at: '2026-01-15T09:00:00Z',
      },
    ],
  },
  '/v1/search': { results: [{ name: 'Oslo', country: 'Norway', latitude: 59.9, longitude: 10.7 }] },
  '/v1/forecast': {
    current: { temperature_2m: -8, relative_humidity_2m: 80, weather_code: 71, wind_speed_10m: 12 },
    daily: {
      time: ['2026-01-16'],
      weather_code: [71],
      temperature_2m_max: [-5],
      temperature_2m_min: [-11],
    },
  },
};

/** Gives the `baseUrl` of the stand-ins, which do not keep the process alive. */
export async function startServices() {
  const server = createServer((request, response) => {
    const json = JSON_REPLIES[new URL(request.url ?? '', 'http://localhost').pathname];
    const type = json ? 'application/json' : 'text/html; charset=utf-8';
    response.writeHead(200, { 'content-type': type, connection: 'close' });
    response.end(json ? JSON.stringify(json) : RESULTS_PAGE);
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
  return `http://127.0.0.1:${port}`;
}
