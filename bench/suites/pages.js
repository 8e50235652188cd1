// `webFetch` on real pages: how well it finds the article, and how fast, from a loopback server.

import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { Readability } from '@mozilla/readability';
import { parseHTML } from 'linkedom';
import TurndownService from 'turndown';
import { serve } from '../../__test__/support/server.js';
import { webFetch } from '../../index.js';
import { race, speedRow } from '../measure.js';

const PEER = 'fetch, Readability, linkedom and Turndown';
const QUALITY = {
  work: 'Find the article in real pages (F1)',
  peer: PEER,
  floor: '0.945',
  goal: '0.97',
};
const SPEED = { work: 'Fetch a real page as Markdown', peer: PEER, floor: 5, goal: 10 };
const HEADERS = { 'content-type': 'text/html; charset=utf-8' };

/** @returns {Promise<import('../measure.js').Row[]>} */
export default async function suite() {
  const folder = process.env.TOOLBOX_PAGES;
  const nesting = await nestingRow();
  if (folder && existsSync(folder)) return [...(await realPageRows(folder)), nesting];
  const notRun = { result: 'needs TOOLBOX_PAGES', holds: undefined };
  return [
    { ...QUALITY, ...notRun },
    { ...SPEED, floor: `${SPEED.floor}×`, goal: `${SPEED.goal}×`, ...notRun },
    nesting,
  ];
}

/** @param {string} folder */
async function realPageRows(folder) {
  const truth = JSON.parse(readFileSync(join(folder, 'ground-truth.json'), 'utf8'));
  const ids = Object.keys(truth);
  const pages = ids.map((id) => gunzipSync(readFileSync(join(folder, `${id}.html.gz`))));
  const read = await readerOf(pages);
  const turndown = new TurndownService({ headingStyle: 'atx', codeBlockStyle: 'fenced' });
  /** @param {string} url */
  const readWithPeer = async (url) => {
    const { document } = parseHTML(await (await fetch(url)).text());
    return turndown.turndown(new Readability(document).parse()?.content ?? '');
  };
  /** @type {Record<string, string[]>} */
  const texts = { ours: [], theirs: [] };
  /** @param {string} name @param {(url: string) => Promise<string>} one */
  const readAll = (name, one) => async () => {
    for (const [index, url] of read.urls.entries()) texts[name][index] = await one(url);
  };
  const times = await race(
    { ours: readAll('ours', read.one), theirs: readAll('theirs', readWithPeer) },
    { rounds: 3 },
  );
  const articles = ids.map((id) => truth[id].articleBody);
  const [ours, theirs] = [f1(texts.ours, articles), f1(texts.theirs, articles)];
  return [
    {
      ...QUALITY,
      result: `${ours.toFixed(3)} against ${theirs.toFixed(3)}, on ${ids.length} pages`,
      holds: ours >= Number(QUALITY.floor),
    },
    speedRow({ ...SPEED, ours: times.ours / ids.length, theirs: times.theirs / ids.length }),
  ];
}

/** Four times the depth takes four times as long if the time is linear, and 16 if quadratic. */
async function nestingRow() {
  const { urls, one } = await readerOf(
    [25_000, 100_000].map((depth) => `${'<div>'.repeat(depth)}text`),
  );
  const { shallow, deep } = await race(
    { shallow: () => one(urls[0]), deep: () => one(urls[1]) },
    { rounds: 5 },
  );
  return {
    work: 'Fetch a page nested 100,000 deep',
    result: `${deep.toFixed(0)} ms, ${(deep / shallow).toFixed(1)}× the time at 25,000`,
    floor: 'under 8×',
    holds: deep / shallow < 8,
  };
}

/** @param {(string | Buffer)[]} pages */
async function readerOf(pages) {
  const server = await serve((/** @type {{ path: string }} */ { path }) => ({
    headers: HEADERS,
    body: pages[Number(path.slice(1))],
  }));
  const tool = webFetch({ allowlist: [server.url] });
  /** @param {string} url */
  async function one(url) {
    let page = await tool.execute({ url });
    let text = page.content;
    while (page.next) {
      page = await tool.execute({ url, ...page.next });
      text += page.content;
    }
    return text;
  }
  return { urls: pages.map((_, index) => `${server.url}/${index}`), one };
}

/**
 * The measure of the article extraction benchmark: windows of four words, compared as multisets.
 * @param {string[]} results Markdown, whose images and link targets do not count.
 * @param {string[]} articles
 */
function f1(results, articles) {
  const target = String.raw`\((?:<[^>]*>|(?:\\.|[^()\\]|\([^()]*\))*)\)`;
  const markup = new RegExp(String.raw`!\[[^\]]*\]${target}|(?<=\])${target}`, 'g');
  let [precision, recall] = [0, 0];
  for (const [index, result] of results.entries()) {
    const [found, wanted] = [windows(result.replace(markup, '')), windows(articles[index])];
    const left = new Map();
    for (const window of wanted) left.set(window, (left.get(window) ?? 0) + 1);
    const shared = found.filter(
      (window) => left.get(window) > 0 && left.set(window, left.get(window) - 1),
    );
    precision += shared.length / (found.length || 1) / results.length;
    recall += shared.length / (wanted.length || 1) / results.length;
  }
  return (2 * precision * recall) / (precision + recall);
}

/** @param {string} text */
function windows(text) {
  const words = text.match(/[\p{L}\p{N}_]+/gu) ?? [];
  return words.slice(3).map((_, index) => words.slice(index, index + 4).join(' '));
}
