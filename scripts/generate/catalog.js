// The registry's description of itself, read from the built addon.

import { createRequire } from 'node:module';

/**
 * @typedef {object} Schema
 * @property {string | string[]} [type]
 * @property {string} [description]
 * @property {string} [$ref]
 * @property {unknown} [const]
 * @property {unknown[]} [enum]
 * @property {string[]} [required]
 * @property {Schema[]} [anyOf]
 * @property {Schema[]} [oneOf]
 * @property {Schema | boolean} [items]
 * @property {Schema | boolean} [additionalProperties]
 * @property {Record<string, Schema | boolean>} [properties]
 * @property {Record<string, Schema>} [$defs]
 * @property {number} [minimum]
 * @property {number} [maximum]
 * @property {number} [maxLength]
 * @property {number} [maxItems]
 *
 * @typedef {object} ToolEntry
 * @property {string} name
 * @property {'reads' | 'writes' | 'destroys'} effect
 * @property {string[]} errors
 * @property {number} timeoutMs
 * @property {Schema} options
 * @property {Schema} input
 * @property {Schema} result
 *
 * @typedef {{ tools: ToolEntry[], limits: Schema, errorCodes: Schema }} Catalog
 */

/** Leaves out the options that only the package itself sets. @returns {Catalog} */
export function readCatalog() {
  const json = createRequire(import.meta.url)('../../toolbox-native.node').catalog();
  return JSON.parse(json, (_, value) => (value?.internal === true ? undefined : value));
}
