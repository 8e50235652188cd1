// Sessions that lack something, die or hang.

import assert from 'node:assert/strict';
import { readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { codingToolkit } from 'toolbox-native';
import { failsWith, scratch } from '../support/index.js';
import { LINUX, shellSession } from '../support/sessions.js';

const FILES = { 'a.txt': 'old\n', 'b.txt': 'old\n' };
const EDIT = { path: 'a.txt', edits: [{ oldText: 'old', newText: 'new' }] };
const CALLS = [
  ['read_file', { path: 'a.txt' }],
  ['edit_file', EDIT],
  ['write_file', { path: 'a.txt', content: 'new\n' }],
  ['list_files', { recursive: true }],
  ['search_text', { query: 'old' }],
  ['delete_file', { path: 'b.txt' }],
  ['run_command', { command: 'true' }],
];
const never = () => new Promise(() => {});
const toolsIn = (session, options) => codingToolkit({ session, ...options }).tools;
const contents = (root) =>
  Object.fromEntries(
    readdirSync(root).map((name) => [name, readFileSync(join(root, name), 'utf8')]),
  );

/** From its call number `first` on, the session does `instead`. A write gets half of the way. */
function failing(root, first, instead) {
  const session = shellSession(root);
  const wrapped = { calls: 0 };
  for (const method of ['run', 'spawn', 'readBinaryFile', 'writeBinaryFile']) {
    wrapped[method] = async (request) => {
      if (wrapped.calls++ < first) return session[method](request);
      if (request.content)
        await session[method]({ ...request, content: request.content.subarray(0, 2) });
      return instead();
    };
  }
  return wrapped;
}

test(
  'a session that dies at any point gives a clear error, and no file changes',
  LINUX,
  async () => {
    const die = () =>
      Promise.reject(new Error('sandbox https://user:hunter22@example.com is gone'));
    for (const [tool, input] of CALLS) {
      const healthy = failing(scratch(FILES), Infinity);
      await toolsIn(healthy)[tool].execute(input);
      for (let first = 0; first < healthy.calls; first++) {
        const root = scratch(FILES);
        const call = toolsIn(failing(root, first, die))[tool].execute(input);
        const error = await failsWith(
          'unavailable',
          call,
          /The session failed in `\w+`: .* is gone/,
        );
        assert.ok(error.retryable && !error.message.includes('hunter22'));
        assert.deepEqual(contents(root), FILES);
      }
    }
  },
);

test('a session that hangs at any point gives a timeout, and no file changes', LINUX, async () => {
  const hang = async ([tool, input], first) => {
    const root = scratch(FILES);
    const call = toolsIn(failing(root, first, never), { timeoutMs: 4000 })[tool].execute(input);
    await failsWith('timeout', call, /The session did not answer/);
    assert.deepEqual(contents(root), FILES);
  };
  await Promise.all([
    ...[0, 1, 2, 3].map((at) => hang(CALLS[1], at)),
    hang(CALLS[4], 3),
    hang(CALLS[6], 1),
  ]);
});

test('an upload that arrives short changes nothing', LINUX, async () => {
  const root = scratch(FILES);
  const session = shellSession(root);
  const writeBinaryFile = (file) =>
    session.writeBinaryFile({ ...file, content: file.content.subarray(1) });
  await failsWith(
    'unavailable',
    toolsIn({ ...session, writeBinaryFile }).edit_file.execute(EDIT),
    /whole/,
  );
  assert.deepEqual([contents(root), readdirSync(session.temporaryFolder)], [FILES, []]);
});

test('a change by another program during an edit is kept', LINUX, async () => {
  const root = scratch(FILES);
  const session = shellSession(root);
  let uploads = 0;
  const writeBinaryFile = (file) => {
    if (uploads++ === 0) writeFileSync(join(root, 'a.txt'), 'old\ntheirs\n');
    return session.writeBinaryFile(file);
  };
  await toolsIn({ ...session, writeBinaryFile }).edit_file.execute(EDIT);
  assert.equal(contents(root)['a.txt'], 'new\ntheirs\n');
});

test('a patch that is aborted between its files is undone', LINUX, async () => {
  const root = scratch(FILES);
  const [session, controller] = [shellSession(root), new AbortController()];
  const writeBinaryFile = async (file) => {
    if (contents(root)['a.txt'] === 'new\n' && !controller.signal.aborted) {
      controller.abort(new Error('Stopped.'));
      throw new Error('The upload broke off.');
    }
    return session.writeBinaryFile(file);
  };
  const update = (path) => `*** Update File: ${path}\n@@\n-old\n+new\n`;
  const patch = `*** Begin Patch\n${update('a.txt')}${update('b.txt')}*** End Patch`;
  const tool = toolsIn({ ...session, writeBinaryFile }).apply_patch;
  await assert.rejects(tool.execute({ patch }, { abortSignal: controller.signal }), /Stopped/);
  assert.deepEqual(contents(root), FILES);
});

test('a command whose session dies fails, and a job tells why', LINUX, async () => {
  const session = shellSession(scratch());
  const spawn = async (options) => {
    const process = await session.spawn(options);
    const wait = () =>
      sleep(1500)
        .then(process.kill)
        .then(() => Promise.reject(new Error('connection lost')));
    return { ...process, stderr: new ReadableStream(), wait };
  };
  const kit = codingToolkit({ session: { ...session, spawn } });
  const command = 'echo begun; sleep 600';
  await failsWith('unavailable', kit.tools.run_command.execute({ command }), /connection lost/);
  const { jobId, note } = await kit.tools.run_command.execute({ command, background: true });
  const ended = await kit.tools.job.execute({ operation: 'output', jobId, timeoutMs: 60_000 });
  assert.equal(ended.running, false);
  assert.match(`${note} ${ended.note}`, /connection lost/);
  await kit.close();
});

test(
  'a lost answer never costs a moved file, and the error names what may have changed',
  LINUX,
  async () => {
    const patch =
      '*** Begin Patch\n*** Update File: a.txt\n*** Move to: m.txt\n@@\n-old\n+new\n*** End Patch';
    for (const [step, files, named] of [
      [/mv -f/, ['a.txt', 'b.txt', 'm.txt'], /made in m.txt\./],
      [/must rm/, ['b.txt', 'm.txt'], /made in m.txt, a.txt\./],
    ]) {
      const root = scratch(FILES);
      const session = shellSession(root);
      const run = async (options) => {
        const result = await session.run(options);
        return step.test(options.command) ? Promise.reject(new Error('ECONNRESET')) : result;
      };
      await failsWith(
        'unavailable',
        toolsIn({ ...session, run }).apply_patch.execute({ patch }),
        named,
      );
      assert.deepEqual([readdirSync(root).sort(), contents(root)['m.txt']], [files, 'new\n']);
    }
  },
);

test('a job whose start is in doubt is not started again', LINUX, async () => {
  let starts = 0;
  const spawn = () => Promise.reject(new Error(`504 after start ${++starts}`));
  const tool = toolsIn({ ...shellSession(scratch()), spawn }).run_command;
  await failsWith('unavailable', tool.execute({ command: 'true', background: true }), /start 1/);
});

test('output that a session cuts is never taken for all of it', LINUX, async () => {
  const names = Array.from({ length: 200 }, (_, index) => [
    `file${index}.txt`,
    'text\n'.repeat(50),
  ]);
  const session = shellSession(scratch(Object.fromEntries(names)));
  await session.run({ command: 'git init -q' });
  const keepsStart = (text) => ({ stdout: text.slice(0, 8000) });
  const keepsEnds = (text) => ({
    stdout: `${text.slice(0, 4000)}…${text.slice(-4000)}`,
    stdoutLength: text.length,
  });
  for (const cut of [keepsStart, keepsEnds]) {
    const run = (options) =>
      session
        .run(options)
        .then((result) => ({ ...result, ...(result.stdout.length > 8000 && cut(result.stdout)) }));
    const tools = toolsIn({ run });
    await failsWith('unavailable', tools.list_files.execute({}), /cut its output/);
    await failsWith('unavailable', tools.git_diff.execute({}), /cut its output/);
    const { truncated, note } = await tools.run_command.execute({ command: 'seq 1 5000' });
    assert.deepEqual([truncated, /dropped a part/.test(note)], [true, true]);
  }
});

test("a service's banner, mixed streams and slow streams change no result", LINUX, async () => {
  const session = shellSession(scratch(FILES));
  await session.run({ command: 'git init -q' });
  const around = (before, after) => (options) => ({
    ...options,
    command: `${before}\n(${options.command}\n)\n${after}`,
  });
  const changed = (change) => ({
    run: (options) => session.run(change(options)),
    spawn: (options) => session.spawn(change(options)),
  });
  const late = () =>
    new TransformStream({ transform: (chunk, out) => sleep(700).then(() => out.enqueue(chunk)) });
  const slow = (options) =>
    session
      .spawn(options)
      .then((process) => ({ ...process, stderr: process.stderr.pipeThrough(late()) }));
  for (const [odd, streams] of [
    [changed(around('echo Welcome; echo Notice >&2', 'echo Bye')), ['out\n', 'err\n']],
    [changed(around('exec 2>&1', '')), ['out\nerr\n', '']],
    [{ ...session, spawn: slow }, ['out\n', 'err\n']],
  ]) {
    const tools = toolsIn(odd);
    const { stdout, stderr, exitCode, note } = await tools.run_command.execute({
      command: 'echo out; echo err >&2; exit 2',
    });
    assert.deepEqual([stdout, stderr, exitCode, note], [...streams, 2, undefined]);
    assert.equal((await tools.git_diff.execute({})).files.length, 2);
    assert.equal((await tools.search_text.execute({ query: 'old' })).matches.length, 2);
  }
  const run = (options) =>
    session
      .run(options)
      .then((result) => ({ ...result, stdout: result.stdout.replaceAll('\n', '\r\n') }));
  await failsWith('invalid_config', toolsIn({ run }).list_files.execute({}), /terminal/);
});

test('a method that is not supported is done without', LINUX, async () => {
  const refuse = () => Promise.reject(new Error('Not implemented.'));
  for (const names of [['readBinaryFile', 'writeBinaryFile', 'spawn'], ['run']]) {
    const root = scratch(FILES);
    const tools = toolsIn({
      ...shellSession(root),
      ...Object.fromEntries(names.map((name) => [name, refuse])),
    });
    await tools.edit_file.execute(EDIT);
    assert.equal((await tools.run_command.execute({ command: 'cat a.txt' })).stdout, 'new\n');
  }
});

test('what a session lacks is named', LINUX, async () => {
  const session = shellSession(scratch(FILES));
  const without = (missing) => {
    const PATH = scratch();
    const programs = 'base64 cat chmod cp find git grep mkdir mv readlink rm sed sh sha256sum stat';
    for (const name of programs.split(' ').filter((name) => name !== missing)) {
      symlinkSync(`/usr/bin/${name}`, join(PATH, name));
    }
    return toolsIn({
      run: (options) => session.run({ ...options, env: { ...options.env, PATH } }),
    });
  };
  await failsWith('invalid_config', without('find').list_files.execute({}), /program `find`/);
  await failsWith(
    'invalid_config',
    without('grep').search_text.execute({ query: 'old' }),
    /program `grep`/,
  );
  await failsWith(
    'invalid_config',
    without('sha256sum').edit_file.execute(EDIT),
    /program `sha256sum`/,
  );
  await failsWith('not_found', without('git').git_diff.execute({}), /program git/);
  const job = { command: 'cat', background: true };
  await failsWith(
    'invalid_config',
    toolsIn({ run: session.run }).run_command.execute(job),
    /method `spawn`/,
  );

  const spawn = (options) =>
    options.stdin ? Promise.reject(new Error('No stdin.')) : session.spawn(options);
  const kit = codingToolkit({ session: { spawn } });
  const { jobId } = await kit.tools.run_command.execute({ ...job, command: 'sleep 600' });
  await failsWith(
    'invalid_input',
    kit.tools.job.execute({ operation: 'input', jobId, text: 'a' }),
    /has no `stdin`/,
  );
  assert.equal((await kit.tools.read_file.execute({ path: 'a.txt' })).content, 'old\n');
  await kit.close();
});
