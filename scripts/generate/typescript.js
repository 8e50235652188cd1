// Writes the TypeScript types of the registry from its JSON Schemas.

/** @typedef {import('./catalog.js').Schema} Schema */

/** @param {string} name */
export function pascalCase(name) {
  return name.replace(/(?:^|_)(.)/g, (_, letter) => letter.toUpperCase());
}

/**
 * A schema as a type expression.
 * @param {Schema} schema
 * @param {boolean} isResult A result leaves a field out. A caller may also pass `undefined`.
 * @returns {string}
 */
export function typeOf(schema, isResult) {
  const choices = schema.anyOf ?? schema.oneOf;
  if (schema.$ref) return schema.$ref.replace('#/$defs/', '');
  if (choices) return choices.map((choice) => typeOf(choice, isResult)).join(' | ');
  if ('const' in schema) return JSON.stringify(schema.const);
  if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(' | ');
  if (Array.isArray(schema.type)) {
    return schema.type.map((type) => typeOf({ ...schema, type }, isResult)).join(' | ');
  }
  if (schema.type === 'array') {
    const item = typeOf(asSchema(schema.items), isResult);
    return `${isResult ? '' : 'readonly '}${item.includes(' ') ? `(${item})` : item}[]`;
  }
  if (schema.type === 'object' && schema.additionalProperties) {
    const value = typeOf(asSchema(schema.additionalProperties), isResult);
    return `Record<string, ${value}${isResult ? '' : ' | undefined'}>`;
  }
  if (schema.type === 'object') return `{\n${fieldsOf(schema, isResult)}}`;
  return schema.type === 'integer' ? 'number' : (schema.type ?? 'unknown');
}

/** @param {Schema | boolean | undefined} schema */
export function asSchema(schema) {
  return typeof schema === 'object' ? schema : {};
}

/** @param {Schema} schema @param {boolean} isResult */
function fieldsOf(schema, isResult) {
  const fields = Object.entries(schema.properties ?? {}).map(([name, value]) => {
    const field = asSchema(value);
    const type = typeOf(field, isResult);
    const member = schema.required?.includes(name)
      ? `${name}: ${type}`
      : `${name}?: ${type}${isResult ? '' : ' | undefined'}`;
    return `${comment(field.description, '  ')}  ${member};\n`;
  });
  return fields.join('');
}

/** @param {string | undefined} text */
function comment(text, indent = '') {
  // A glob such as `**/*.ts` would end the comment.
  return text ? `${indent}/** ${text.replaceAll('*/', '*\\/')} */\n` : '';
}

/** @param {import('./catalog.js').Catalog} catalog */
export function typescript({ tools, limits, errorCodes }) {
  /** @type {Map<string, string>} */
  const declarations = new Map();
  /** @param {string} name @param {Schema} schema @param {boolean} isResult */
  const declare = (name, schema, isResult) => {
    const type = typeOf(schema, isResult);
    const body =
      schema.type === 'object' && type.startsWith('{')
        ? `interface ${name} ${type}`
        : `type ${name} = ${type};`;
    const text = `${comment(schema.description)}export ${body}\n`;
    const earlier = declarations.get(name) ?? text;
    if (earlier !== text) throw new Error(`Two different Rust types are named ${name}.`);
    declarations.set(name, text);
    for (const [name, part] of Object.entries(schema.$defs ?? {})) declare(name, part, isResult);
  };

  declare('ToolErrorCode', errorCodes, true);
  declare('ToolLimits', limits, false);
  const entries = tools.map((tool) => {
    const name = pascalCase(tool.name);
    declare(`${name}Options`, tool.options, false);
    declare(`${name}Input`, tool.input, false);
    declare(`${name}Result`, tool.result, true);
    return `  ${tool.name}: { options: ${name}Options; input: ${name}Input; result: ${name}Result };\n`;
  });
  return [
    '// Generated from the Rust types by `npm run build`. Do not edit.\n',
    ...declarations.values(),
    `/** The types of each built-in tool, by its default name. */\nexport interface Registry {\n${entries.join('')}}\n`,
  ].join('\n');
}
