import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { editFile, writeFile } from 'toolbox-native';
import { failsWith, scratch } from '../support/index.js';

function edit(content, ...pairs) {
  const root = scratch({ a: content });
  const edits = pairs.map(([oldText, newText]) => ({ oldText, newText }));
  return {
    result: editFile({ root }).execute({ path: 'a', edits }),
    disk: () => readFileSync(join(root, 'a'), 'utf8'),
  };
}

const F = 'def f():\n    load()\n';
const TWO =
  'def a():\n    limit = 1\n    return limit\n\ndef b():\n    limit = 2\n    return limit\n';

for (const [name, content, oldText, newText, expected] of [
  [
    'keeps a curly apostrophe',
    "m = 'Don’t save'",
    "Don't save",
    "Don't delete",
    "m = 'Don’t delete'",
  ],
  ['curls a new one', "m = 'Don’t save'", "'Don't save'", "'It's gone'", "m = 'It’s gone'"],
  ['keeps a no-break space', 'Price:\u00a010', 'Price: 10', 'Price: 20', 'Price:\u00a020'],
  [
    'moves every new line in',
    F,
    'load()\n',
    'try:\n    load()\nexcept E:\n    pass\n',
    'def f():\n    try:\n        load()\n    except E:\n        pass\n',
  ],
  [
    'leaves lines that have their indentation',
    F,
    'load()',
    'load()\n    save()',
    `${F}    save()\n`,
  ],
  ...[
    ['a shell block', 'if a; then\n  b=1\nc\n', 'b=1', 'b=1\nfi'],
    ['a conditional', '#if A\nint f() {\n  return a;\n}\n', 'return a;', 'return a;\n#endif'],
    ['a function', 'fn a() {\n  b()\nfn c() {}\n', 'b()', 'b(x(\n      y))\n}\n\n#[test]'],
    [
      'a where clause',
      'where\n    U: Try,\n\n    fn a() {}\n',
      'U: Try,',
      'U: Try,\n{\n    type A = B;',
    ],
    ['type parameters', 'class A<\n  B,\n  c: C;\n}\n', 'B,', 'B,\n> {\n  b: B;'],
    ['an item', '* One and\n  two.\n  Three.\n', 'two.', 'two.\n* Four and'],
  ].map(([what, content, oldText, newText]) => [
    `leaves the line that ends ${what}`,
    content,
    oldText,
    newText,
    content.replace(oldText, newText),
  ]),
  [
    'leaves a new function at the margin',
    F,
    'load()',
    'load()\n\n\ndef g():\n    pass',
    `${F}\n\ndef g():\n    pass\n`,
  ],
  [
    'leaves a here-document at the margin',
    'f() {\n  echo a\n}\n',
    'echo a',
    'cat <<EOF\na\nEOF',
    'f() {\n  cat <<EOF\na\nEOF\n}\n',
  ],
  ['leaves a call at the margin', F, 'load()', 'load()\n\nf()', `${F}\nf()\n`],
  [
    'leaves a block that is closed',
    'f() {\n  a();\n}\n',
    'a();',
    'a();\n}\ng() {\n  b();',
    'f() {\n  a();\n}\ng() {\n  b();\n}\n',
  ],
  [
    'leaves a directive',
    'f() {\n  a();\n}\n',
    'a();',
    'a();\n#if B\n  b();\n#endif',
    'f() {\n  a();\n#if B\n  b();\n#endif\n}\n',
  ],
  [
    'leaves a here-document',
    'f() {\n  a\n}\n',
    'a',
    'cat <<END\none\nEND',
    'f() {\n  cat <<END\none\nEND\n}\n',
  ],
  [
    'leaves a body under a wrapped heading',
    'def f(a,\n      b):\n    x()\n',
    'b):',
    'b):\n    y()',
    'def f(a,\n      b):\n    y()\n    x()\n',
  ],
  [
    'leaves a line of an outer block',
    'def f():\n    if a:\n        return 1\n',
    'return 1',
    'return 1\n    return 2',
    'def f():\n    if a:\n        return 1\n    return 2\n',
  ],
  ['leaves a key after a list', 'a:\n  - b\n', '- b\n', '- b\nc: 1\n', 'a:\n  - b\nc: 1\n'],
  [
    'leaves a rule after a recipe',
    'all:\n\tcc a.c\n',
    'cc a.c\n',
    'cc a.c\n\n.PHONY: all\n',
    'all:\n\tcc a.c\n\n.PHONY: all\n',
  ],
  [
    'moves a branch in that would take the rest',
    `${F}    z()\n`,
    'load()\n',
    'load()\nif a:\n    b()\n',
    `${F}    if a:\n        b()\n    z()\n`,
  ],
  [
    'moves the lines of a comment in',
    '/**\n * a\n */\n',
    '* a\n',
    '* a\n* b\n',
    '/**\n * a\n * b\n */\n',
  ],
  [
    'keeps a dash of prose out of code',
    'n = len(a)  # 1–5',
    'n = len(a)  # 1-5',
    'n = len(a) - 5',
    'n = len(a) - 5',
  ],
  ["keeps the file's spacing beside a change", 'PORT=80', 'PORT = 80', 'PORT = 81', 'PORT=81'],
  [
    'curls an apostrophe at the end of a word',
    "m = 'Don’t'",
    "Don't",
    "Don't, users'",
    "m = 'Don’t, users’'",
  ],
  [
    'takes eight spaces for a tab',
    '\tif (a) {\n\t}\n',
    '        if (a) {',
    '        if (a) {\n                b();',
    '\tif (a) {\n\t\tb();\n\t}\n',
  ],
  ['leaves a nested list', '- a\n  - b\n', '- b', '- b\n- c', '- a\n  - b\n- c\n'],
  [
    'leaves a text in quotes',
    'f() {\n  a(``);\n}\n',
    'a(``);',
    'a(`\none\n  two\n`);',
    'f() {\n  a(`\none\n  two\n`);\n}\n',
  ],
  [
    'leaves continued arguments',
    F,
    'load()',
    'load(a,\n         b)',
    'def f():\n    load(a,\n         b)\n',
  ],
  [
    'takes the indentation with a deleted line',
    `${F}    save()\n`,
    'load()\n',
    '',
    'def f():\n    save()\n',
  ],
  [
    'forgives inner spaces',
    'x  = f(a, b)\ny = 1\n',
    'x = f(a,b)\ny = 1',
    'x = f(a,b)\ny = 2',
    'x  = f(a, b)\ny = 2\n',
  ],
  [
    'forgives a missing blank line',
    'a = 1\n\nb = 2\n',
    'a = 1\nb = 2',
    'a = 1\nb = 3',
    'a = 1\n\nb = 3\n',
  ],
  [
    'forgives an extra blank line',
    'a = 1\nb = 2\n',
    'a = 1\n\nb = 2\n\n',
    'a = 1\n\nb = 3\n\n',
    'a = 1\nb = 3\n',
  ],
  [
    'forgives a misremembered first line',
    '# Add them up\nt = sum(xs)\n',
    '# Add it up\nt = sum(xs)',
    '# Add it up\nt = fsum(xs)',
    '# Add them up\nt = fsum(xs)\n',
  ],
  [
    'forgives a misremembered last line',
    'a = 1\nb = 2\nend()\n',
    'a = 1\nb = 2\nfinish',
    'a = 1\nb = 3\nfinish',
    'a = 1\nb = 3\nend()\n',
  ],
  [
    'keeps uneven lines where they are',
    'if a:\n    b\n    c\n',
    'if a:\n  b\n      c',
    'if a:\n  b\n      d',
    'if a:\n    b\n    d\n',
  ],
  [
    'takes new text that is already in place',
    F,
    '  load( )\n',
    '    load()\n    save()\n',
    `${F}    save()\n`,
  ],
]) {
  test(`an edit ${name}`, async () => {
    const { result, disk } = edit(content, [oldText, newText]);
    await result;
    assert.equal(disk(), expected);
  });
}

for (const [name, content, pairs, message] of [
  [
    'could be the child or the neighbour of a bare key',
    'on:\n  pull_request:\n\nenv: {}\n',
    [['pull_request:', 'pull_request:\n  workflow_dispatch:']],
    /indentation/,
  ],
  ['could belong at two levels', F, [['load()', 'load()\nsave()']], /indentation/],
  [
    'adds a line among uneven ones',
    'if a:\n    b\n    c\n',
    [['if a:\n  b\n      c', 'if a:\n  b\n    x\n      c']],
    /indentation.*\nif a:\n {4}b/,
  ],
  [
    'is made already',
    'total = fsum(xs)\n',
    [['total = sum(xs)', 'total = fsum(xs)']],
    /made already.*line 1/,
  ],
  [
    'has added its line already',
    'first()\nextra()\nlast()\n',
    [['first()\nlast()', 'first()\nextra()\nlast()']],
    /made already/,
  ],
  [
    'collides with an earlier one',
    'a\nb\nc\n',
    [
      ['a\nb', 'a\nx'],
      ['b\nc', 'b\ny'],
    ],
    /edits\[1\].*collides with edits\[0\]/,
  ],
  ['is escaped twice', 'a = 1\nb = 2\n', [['a = 1\\nb = 2', 'c']], /escaped twice/],
  ['holds line numbers', 'a = 1\nb = 2\n', [['    1\ta = 1\n    2\tb = 2', 'c']], /line numbers/],
  [
    "names another function's heading",
    TWO,
    [['def b():\n    limit = 1', 'def b():\n    limit = 3']],
    /nearest passage/,
  ],
  [
    'names a function that is not there',
    'def drop_user(id):\n    db.execute(query, id)\n    return 1\n',
    [
      [
        'def drop_post(id):\n    db.execute(query, id)\n    return 1',
        'def drop_post(id):\n    db.execute(query, id)\n    return 2',
      ],
    ],
    /nearest passage/,
  ],
  [
    'adds an else at the margin',
    'def f():\n    if a:\n        b()\n',
    [['b()\n', 'b()\nelse:\n    c()\n']],
    /indentation/,
  ],
  [
    'overlooks a line',
    'f() {\n  alpha();\n  beta();\n}\n',
    [['f() {\n  alpha();\n}', 'f() {\n  gamma();\n}']],
    /nearest passage starts at line 1/,
  ],
]) {
  test(`an edit that ${name} is refused`, async () => {
    const { result, disk } = edit(content, ...pairs);
    await failsWith('no_match', result, message);
    assert.equal(disk(), content);
  });
}

test('the model is told of an edit that changes nothing, or repeats itself', async () => {
  assert.match((await edit('a', ['a', 'a']).result).note, /Nothing changed/);
  assert.match(
    (await edit('a b', ['a', 'c'], ['b', 'b']).result).note,
    /edits\[1\] changed nothing/,
  );
  assert.match((await edit('a\nb\n', ['a\n', 'a\nb\n']).result).note, /there already/);
});

test('the text names the lines, and shows a diff only where the edit was adapted', async () => {
  const text = async (...args) => editFile.toText(await edit(...args).result);
  assert.match(await text('a\nb\nc\n', ['b', 'x']), /^Edited line 2\n\[version \d+, was \d+\]$/);
  assert.match(await text('a\nb\nc\nd\n', ['a', 'x\ny'], ['d\n', '']), /^Edited lines 1-2, 5\n/);
  assert.match(await text('\ta\n', ['  a', '  b']), /adapted.*\n@@.*\n-\ta\n\+\tb\n/);
});

const THREE = ['a', 'b', 'c'].map((name) => `function ${name}() {\n  return '${name}';\n}\n`);

for (const comment of [
  '// ... rest of the file unchanged ...',
  '# ... existing code ...',
  '/* remaining functions stay the same */',
  '// Rest of the code',
  '<!-- ... -->',
]) {
  test(`${comment} never takes the place of code`, async () => {
    const root = scratch({ a: THREE.join('\n') });
    const content = `${THREE[0].replace("'a'", "'z'")}\n${comment}\n`;
    await failsWith(
      'invalid_input',
      writeFile({ root }).execute({ path: 'a', content }),
      /take the place/,
    );
    await failsWith(
      'invalid_input',
      edit(THREE.join(''), [THREE[1], `${comment}\n`]).result,
      /take the place/,
    );
    assert.equal(readFileSync(join(root, 'a'), 'utf8'), THREE.join('\n'));
  });
}

test('prose and sketches may hold such a comment', async () => {
  const comment = '// ... rest of the file unchanged ...';
  const root = scratch({ 'guide.md': 'One.\nTwo.\nThree.\n' });
  const write = (path, content) => writeFile({ root }).execute({ path, content });
  await write('sketch.js', `${THREE[0]}${comment}\n`);
  await write('sketch.js', `${THREE[1]}${comment}\n`);
  await write('guide.md', `Like this:\n\n\`\`\`js\n${comment}\n\`\`\`\n`);
  const { result, disk } = edit(THREE[0], ["  return 'a';", `  ${comment}\n  return 'a';`]);
  await result;
  assert.ok(disk().includes(comment));
});

test('a masked value is never written back', async () => {
  const content = 'key = "[masked]"\n';
  await failsWith(
    'invalid_input',
    writeFile({ root: scratch() }).execute({ path: 'a', content }),
    /secret/,
  );
  await failsWith(
    'invalid_input',
    edit('key = "real"\n', ['key = "real"\n', content]).result,
    /secret/,
  );
  assert.equal((await edit(content, ['key', 'name']).result).replacements, 1);
});

test("other products' names for an edit are taken", async () => {
  const tool = editFile({ root: scratch({ a: 'x x' }) });
  assert.equal(
    (await tool.execute({ file_path: 'a', old_string: 'x', new_string: 'y', replace_all: true }))
      .replacements,
    2,
  );
  assert.equal((await tool.execute({ path: 'a', oldText: 'y y', newText: 'z' })).replacements, 1);
  await failsWith(
    'invalid_input',
    tool.execute({ path: 'a', file_path: 'b', oldText: 'z', newText: '' }),
    /file_path/,
  );
});
