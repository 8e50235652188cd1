import assert from 'node:assert/strict';
import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import * as toolbox from 'toolbox-native';
import { failsWith, scratch } from '../support/index.js';

const { createListDirTool, createReadFileTool, createSearchTextTool, listFiles, readFile } =
  toolbox;
const text = async (tool, path) => (await tool.execute({ path })).content;

/** Asserts that every file tool refuses the path. */
async function allRefuse(code, options, path) {
  for (const [tool, input] of [
    [readFile, {}],
    [listFiles, {}],
    [createSearchTextTool, { query: 'canary' }],
    [toolbox.writeFile, { content: 'changed' }],
    [toolbox.editFile, { edits: [{ oldText: 'canary', newText: 'changed' }] }],
    [toolbox.deleteFile, { recursive: true }],
  ]) {
    await failsWith(code, tool(options).execute({ path, ...input }));
  }
}

function box() {
  const top = scratch({ 'box/..notes': 'dots', 'box/sub/a': 'inside', 'box-old/n.txt': 'canary' });
  return { root: join(top, 'box'), outside: join(top, 'box-old') };
}

test('no spelling reaches outside the root', async () => {
  const { root, outside } = box();
  symlinkSync(outside, join(root, 'door'), 'dir');
  for (const path of [
    '../box-old/n.txt',
    join(outside, 'n.txt'),
    'sub/../../box-old/n.txt',
    'missing/../door/n.txt',
    'door/n.txt',
    'door/new/file',
    '../box-old/n.txt/below',
    '..',
  ]) {
    await allRefuse('outside_root', { root }, path);
  }
  for (const pattern of ['../*', 'door/*', `${outside}/*`]) {
    await failsWith('outside_root', listFiles({ root }).execute({ pattern }));
  }
  assert.deepEqual(readdirSync(outside), ['n.txt']);
  assert.equal(readFileSync(join(outside, 'n.txt'), 'utf8'), 'canary');
});

test('a dangling link cannot create a file outside', async () => {
  const { root, outside } = box();
  symlinkSync(join(outside, 'new'), join(root, 'link'));
  await failsWith(
    'outside_root',
    toolbox.writeFile({ root }).execute({ path: 'link', content: '' }),
  );
  assert.deepEqual(readdirSync(outside), ['n.txt']);
});

test('absolute paths and symlinks that stay inside work, under a linked root too', async () => {
  const { root } = box();
  symlinkSync(join(root, 'sub/a'), join(root, 'absolute'));
  symlinkSync(root, `${root}-link`, 'dir');
  const tool = readFile({ root: `${root}-link` });
  assert.equal(await text(tool, '..notes'), 'dots');
  for (const path of [
    'absolute',
    join(root, 'sub/a'),
    `${root}-link/sub/a`,
    './sub//a',
    '../box/sub/a',
  ]) {
    assert.equal(await text(tool, path), 'inside');
  }
});

test('a loop of links, a NUL and an endless path are invalid', async () => {
  const root = scratch();
  symlinkSync('loop', join(root, 'loop'));
  for (const path of ['loop', 'a\0b', 'a/'.repeat(5000)]) {
    await failsWith('invalid_input', readFile({ root }).execute({ path }));
  }
});

test('confine: false permits any path, and still protects secrets', async () => {
  const { root, outside } = box();
  const options = { root, confine: false };
  assert.equal(await text(readFile(options), '../box-old/n.txt'), 'canary');
  await toolbox.writeFile(options).execute({ path: join(outside, 'b'), content: '' });
  const { files } = await listFiles(options).execute({ path: outside });
  assert.deepEqual(
    files.map((file) => file.path),
    ['../box-old/b', '../box-old/n.txt'],
  );
  const secrets = scratch({ '.aws/credentials': 'canary' });
  await allRefuse('protected_path', options, join(secrets, '.aws/credentials'));
  const { matches } = await createSearchTextTool(options).execute({
    query: 'canary',
    path: secrets,
  });
  assert.deepEqual(matches, []);
  await failsWith(
    'protected_path',
    toolbox.deleteFile(options).execute({ path: '..', recursive: true }),
  );
});

test('secrets are absent from every tool', async () => {
  const secrets = [
    '.env',
    'app/.env.local',
    '.git/config',
    '.ssh/work',
    'id_rsa',
    '.aws/credentials',
    '.netrc',
    ...'prod.env .env-prod secrets.json .streamlit/secrets.toml terraform.tfstate terraform.tfvars a.auto.tfvars.json prod.tfbackend a.tfplan a.pkrvars.hcl .terraformrc service-account.json id_rsa.bak a.p8 kubeconfig .azure/t .env.d/key secrets.prod.yaml .npmrc.bak a.key~ ssh_host_rsa_key'.split(
      ' ',
    ),
  ];
  const root = scratch(Object.fromEntries(secrets.map((name) => [name, 'K=canary'])));
  for (const path of [...secrets, '.ENV', 'app/../.env', join(root, '.env'), '.git']) {
    await allRefuse('protected_path', { root }, path);
  }
  const input = { includeIgnored: true };
  const { matches } = await createSearchTextTool({ root }).execute({ ...input, query: 'canary' });
  const { files } = await listFiles({ root }).execute({ ...input, recursive: true });
  assert.deepEqual([matches, files.map((file) => file.path)], [[], ['.aws', '.streamlit', 'app']]);
});

test('a symlink neither hides nor exposes a protected name', async () => {
  const root = scratch({ '.env': 'canary', 'dotfiles/credentials': 'canary' });
  symlinkSync('.env', join(root, 'notes.txt'));
  symlinkSync('dotfiles/credentials', join(root, '.env.local'));
  symlinkSync('dotfiles', join(root, '.aws'), 'dir');
  for (const path of ['notes.txt', '.env.local', '.aws/credentials']) {
    await failsWith('protected_path', readFile({ root }).execute({ path }));
  }
});

test('names that only look like secrets are readable', async () => {
  const names = [
    'app.environment.ts',
    '.env.example',
    '.gitignore',
    'id_rsa.pub',
    '.env.sample',
    '.env.template',
    '.env.local.example',
    '.env.d.ts',
    'example.env',
    'chart/templates/secrets.yml',
    'kubeconfig/load.go',
    'com.a.env/A.java',
    'id_rsa_test.go',
    'service-account.schema.json',
  ];
  const tool = createReadFileTool({
    cwd: scratch(Object.fromEntries(names.map((name) => [name, name]))),
  });
  for (const name of names) assert.equal(await text(tool, name), name);
});

test('the create…Tool factories also protect dependencies and lock files', async () => {
  const names = ['node_modules/a/index.js', '.theo/state', 'package-lock.json', 'web/yarn.lock'];
  const cwd = scratch(Object.fromEntries(names.map((name) => [name, 'canary'])));
  for (const path of names) {
    await failsWith('protected_path', createReadFileTool({ cwd }).execute({ path }));
    assert.equal(await text(readFile({ root: cwd }), path), 'canary');
  }
  const { files } = await createListDirTool({ cwd }).execute({ recursive: true });
  assert.deepEqual(
    files.map((file) => file.path),
    ['web'],
  );
  assert.equal(
    await text(createReadFileTool({ cwd, allow: ['node_modules/'] }), names[0]),
    'canary',
  );
});

test('allow loosens and deny tightens', async () => {
  const root = scratch({ '.env.test': 'canary', 'private/a': 'canary' });
  const options = { root, allow: ['.env.test'], deny: ['private/'] };
  await allRefuse('protected_path', options, 'private/a');
  const { matches } = await createSearchTextTool(options).execute({ query: 'canary' });
  assert.deepEqual(
    matches.map((match) => match.path),
    ['.env.test'],
  );
  await failsWith('invalid_config', () => readFile({ deny: ['[a'] }), /`deny`/);
});

test('the root is found at call time', async () => {
  const start = process.cwd();
  const missing = readFile({ root: join(scratch(), 'missing') });
  await failsWith('invalid_config', missing.execute({ path: 'a' }), /root/);
  try {
    process.chdir(scratch({ a: 'here' }));
    assert.equal(await text(readFile, 'a'), 'here');
  } finally {
    process.chdir(start);
  }
});

test('deny also takes an absolute path, a name in brackets and a linked folder', async () => {
  const root = scratch({ 'secret/k': 'canary', 'app/[id]/k': 'canary', 'store/k': '' });
  symlinkSync('store', join(root, 'customers'), 'dir');
  const options = { root, deny: [join(root, 'secret'), 'app/[id]/', 'customers/'] };
  const search = createSearchTextTool(options);
  assert.deepEqual((await search.execute({ query: 'canary' })).matches, []);
  await failsWith('protected_path', search.execute({ query: 'canary', path: 'customers' }));
});

test('certificates and a virtualenv named .env are ordinary, but a key beside them is not', async () => {
  const block = (label) => `-----BEGIN ${label}-----\ncanary\n-----END ${label}-----\n`;
  const root = scratch({
    'ca.pem': block('CERTIFICATE').repeat(2),
    'both.pem': block('CERTIFICATE') + block('EC PRIVATE KEY'),
    'bare.pem': 'canary',
    '.ssh/ca.pem': block('CERTIFICATE'),
    '.env/pyvenv.cfg': 'canary',
    '.env/.env': 'canary',
  });
  const { matches } = await createSearchTextTool({ root }).execute({
    query: 'canary',
    filesOnly: true,
  });
  assert.deepEqual(
    matches.map((match) => match.path),
    ['.env/pyvenv.cfg', 'ca.pem'],
  );
  assert.match(await text(readFile({ root }), 'ca.pem'), /canary/);
  assert.equal(await text(readFile({ root }), '.env/pyvenv.cfg'), 'canary');
  for (const path of ['both.pem', 'bare.pem', '.ssh/ca.pem', '.env/.env'])
    await allRefuse('protected_path', { root }, path);
  await failsWith(
    'protected_path',
    readFile({ root, deny: ['*.pem'] }).execute({ path: 'ca.pem' }),
  );
});

test('a .pem file of certificates can be created, but not over a key', async () => {
  const block = (label) => `-----BEGIN ${label}-----\nMIIB\n-----END ${label}-----\n`;
  const [content, key] = [block('CERTIFICATE'), block('PRIVATE KEY')];
  const root = scratch({ 'key.pem': key });
  const write = (path, content) =>
    toolbox.writeFile({ root, deny: ['no.pem'] }).execute({ path, content });
  await write('certs/ca.pem', content);
  const patch = `*** Add File: b.pem\n${content.replace(/.+/g, '+$&')}*** End Patch`;
  await toolbox.applyPatch({ root }).execute({ patch });
  for (const path of ['certs/ca.pem', 'b.pem'])
    assert.equal((await readFile({ root }).execute({ path })).content, content);
  await failsWith('protected_path', write('new.pem', content + key));
  for (const path of ['key.pem', 'no.pem', '.ssh/ca.pem', 'ca.key'])
    await failsWith('protected_path', write(path, content));
});
