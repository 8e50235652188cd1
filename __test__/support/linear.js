import { serve } from './server.js';

const uuid = (number) => `00000000-0000-4000-8000-${String(number).padStart(12, '0')}`;

export const ENG = { id: uuid(1), key: 'ENG', name: 'Engineering' };
export const OPS = { id: uuid(2), key: 'OPS', name: 'Operations' };
const person = (number, name, displayName) => ({
  ...{ id: uuid(number), name, displayName },
  email: `${displayName}@shop.test`,
});
const label = (number, name, team, isGroup = false) => ({ id: uuid(number), name, team, isGroup });

export const WORKSPACE = {
  teams: [ENG, OPS],
  users: [
    person(10, 'Release Bot', 'release'),
    person(11, 'On Call', 'day'),
    person(12, 'On Call', 'night'),
  ],
  projects: [{ id: uuid(20), name: 'Checkout', slugId: 'a1b2' }],
  workflowStates: [
    { id: uuid(30), name: 'Done', team: OPS },
    { id: uuid(31), name: 'Todo', team: ENG },
    { id: uuid(32), name: 'Done', team: ENG },
  ],
  issueLabels: [
    label(40, 'Bug', null),
    label(41, 'Backend', null),
    label(42, 'Backend', ENG),
    label(43, 'Pager', OPS),
    label(44, 'Area', ENG, true),
  ],
};

export function issue(number, fields = {}) {
  return {
    id: uuid(100 + number),
    identifier: `ENG-${number}`,
    title: `Cart fault ${number}`,
    description: null,
    priority: 2,
    url: `https://linear.test/issue/ENG-${number}`,
    state: { name: 'Todo' },
    assignee: null,
    project: null,
    labels: { nodes: [{ name: 'Bug' }] },
    team: ENG,
    ...fields,
  };
}

/** A reply with one GraphQL error. */
export function failure(status, message, extensions, headers) {
  return { status, headers, json: { errors: [{ message, extensions }] } };
}

function passes(value, filter) {
  return Object.entries(filter ?? {}).every(([name, test]) => {
    if (name === 'and') return test.every((part) => passes(value, part));
    if (name === 'or') return test.some((part) => passes(value, part));
    if (name === 'null') return (value === null) === test;
    if (name === 'eq') return value === test;
    if (name === 'eqIgnoreCase') return value.toLowerCase() === test.toLowerCase();
    return passes(value?.[name], test);
  });
}

const fieldOf = (request) => request.json.query.match(/\{\s*(\w+)/)[1];

/**
 * A small Linear on loopback. `overrides` replaces the answer for a root field, and is given the
 * request, the response and the usual answer. `sent(field)` gives the variables of each request.
 */
export async function fakeLinear(issues = [issue(1)], overrides = {}) {
  function usual(request) {
    const field = fieldOf(request);
    const { id, input, filter, first, after } = request.json.variables;
    const data = (value) => ({ json: { data: { [field]: value } } });
    if (field in WORKSPACE)
      return data({ nodes: WORKSPACE[field].filter((one) => passes(one, filter)) });
    if (field === 'viewer') return data(WORKSPACE.users[0]);
    if (field === 'searchIssues') {
      const all = issues.filter((one) => passes(one, filter));
      const end = Number(after ?? 0) + first;
      const pageInfo = { hasNextPage: end < all.length, endCursor: String(end) };
      return data({ nodes: all.slice(end - first, end), pageInfo });
    }
    if (field === 'issueCreate') {
      const { id, title, description = null } = input;
      issues.push(issue(issues.length + 1, { id, title, description }));
      return data({ success: true, issue: issues.at(-1) });
    }
    const found = issues.find((one) => one.id === id || one.identifier === id);
    if (!found)
      return failure(200, 'Entity not found: Issue', {
        type: 'invalid input',
        code: 'INPUT_ERROR',
      });
    return data(field === 'issue' ? found : { success: true, issue: found });
  }
  const { url, requests } = await serve((request, response) => {
    const answer = overrides[fieldOf(request)] ?? usual;
    return typeof answer === 'function' ? answer(request, response, usual) : answer;
  });
  return {
    options: { baseUrl: url, apiKey: 'lin_api_canary' },
    issues,
    requests,
    sent: (field) =>
      requests.filter((one) => fieldOf(one) === field).map((one) => one.json.variables),
  };
}
