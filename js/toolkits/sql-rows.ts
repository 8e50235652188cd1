// Turns what database drivers return into JSON that keeps each value's meaning.

import { ToolError } from '../binding/error.js';
import type { Unchecked } from '../types.js';
import { badResult } from './callbacks.js';
import { formatTime, mayBeShifted, type Time, timeOf } from './sql-times.js';

/** The ids of the floating-point types, whose large values are not rounded integers. */
const POSTGRESQL_FLOATS: readonly unknown[] = [700, 701, 1021, 1022];
const MYSQL_FLOATS: readonly unknown[] = [4, 5];
/** `json`, `jsonb`, their arrays and `numeric[]` hold any number of digits. Drivers keep 17. */
const POSTGRESQL_DECIMALS: readonly unknown[] = [114, 199, 3802, 3807, 1231];

/** The addon reads JSON to a depth of 128. This also ends a cycle. */
const MAX_DEPTH = 100;

interface Table {
  rows: readonly unknown[];
  fields: readonly Unchecked[];
}

/** Finds the rows in any of the shapes that `execute` may return. */
export function tableOf(result: Unchecked): Table | undefined {
  if (!Array.isArray(result)) {
    // mssql has `recordset`, and Cloudflare's D1 `results`. libSQL gives bare names as `columns`.
    const rows = result?.rows ?? result?.recordset ?? result?.results;
    return Array.isArray(rows) ? table(rows, result.fields ?? result.columns) : undefined;
  }
  const [rows, fields] = result;
  const isPair =
    result.length === 2 &&
    Array.isArray(rows) &&
    (!Array.isArray(fields) || (fields.length > 0 && fields.every((field) => field?.name != null)));
  // postgres.js puts the fields on the array itself.
  return isPair ? table(rows, fields) : table(result, (result as Unchecked).columns);
}

function table(rows: readonly unknown[], fields: unknown): Table {
  const named = (field: unknown): unknown => (typeof field === 'string' ? { name: field } : field);
  return { rows, fields: Array.isArray(fields) ? fields.map(named) : [] };
}

/** What a driver may have done to a value. `src/tools/sql/driver.rs` words each for the model. */
type Doubt = 'rounded' | 'shifted' | 'invalid';

/** Converts only as much as a result can hold, so that a huge reply does not stall the host. */
export function firstRows({ rows, fields }: Table, maxRows: number, maxBytes: number): object {
  const fieldsByName = new Map(fields.map((field) => [field?.name, field]));
  const converters: Map<string, Converter> = new Map();
  const converted: object[] = [];
  let size = 0;
  for (const row of rows) {
    if (converted.length === maxRows || size > maxBytes) break;
    const cells = cellsOf(row, fields).map(([name, value, field = fieldsByName.get(name)]) => {
      const converter = converters.get(name) ?? new Converter(maxBytes, field);
      converters.set(name, converter);
      converter.size = 0;
      const json = converter.convert(value);
      size += converter.size + name.length;
      return [name.toWellFormed(), json];
    });
    converted.push(Object.fromEntries(cells));
  }
  const doubted = (doubt: Doubt): string[] =>
    [...converters].flatMap(([name, { doubts }]) => (doubts.has(doubt) ? name.toWellFormed() : []));
  return {
    rows: converted,
    more: converted.length < rows.length,
    order: fields.map((field) => String(field?.name).toWellFormed()),
    knowsColumns: fields.length > 0 || Array.isArray(rows[0]),
    merged: [...mergedColumns(rows[0], fields)].map((name) => name.toWellFormed()),
    rounded: doubted('rounded'),
    shifted: doubted('shifted'),
    invalid: doubted('invalid'),
  };
}

/** A row that is an object has kept one of the columns that share a name, and does not say which. */
function mergedColumns(row: unknown, fields: readonly Unchecked[]): Set<string> {
  const [seen, merged] = [new Set<string>(), new Set<string>()];
  for (const name of Array.isArray(row) ? [] : fields.map((field) => String(field?.name))) {
    if (seen.has(name) && Object.hasOwn(Object(row), name)) merged.add(name);
    seen.add(name);
  }
  return merged;
}

/** Any value as JSON, whole. */
export function toJson(value: unknown): unknown {
  return new Converter(Number.POSITIVE_INFINITY).convert(value);
}

type Cell = [name: string, value: unknown, field?: unknown];

function cellsOf(row: unknown, fields: readonly Unchecked[]): Cell[] {
  if (typeof row !== 'object' || row === null) throw badResult('execute', 'an object for each row');
  if (!Array.isArray(row)) return Object.entries(row);
  const names = new Set<string>();
  return row.map((value, index) => {
    let name = String(fields[index]?.name ?? index);
    while (names.has(name)) name += '_';
    names.add(name);
    return [name, value, fields[index]];
  });
}

/** Converts a column's values, and stops once one is certain to be over `limit` bytes as JSON. */
class Converter {
  /** Never more than the bytes of the JSON so far. */
  size = 0;
  readonly doubts: Set<Doubt> = new Set();
  readonly #isFloat: boolean;
  readonly #isDecimal: boolean;
  readonly #limit: number;
  readonly #time: Time;

  constructor(limit: number, field?: unknown) {
    const { dataTypeID, type = dataTypeID, columnType } = Object(field);
    this.#limit = limit;
    this.#time = timeOf(field);
    this.#isFloat = MYSQL_FLOATS.includes(columnType) || POSTGRESQL_FLOATS.includes(type);
    this.#isDecimal = POSTGRESQL_DECIMALS.includes(type);
  }

  convert(value: Unchecked, depth = 0): unknown {
    if (depth > MAX_DEPTH) {
      throw new ToolError('too_large', `A value nests over ${MAX_DEPTH} deep. Cast it to text.`);
    }
    this.size += 1;
    if (value === null || value === undefined) return null;
    if (typeof value === 'boolean') return value;
    if (Number.isFinite(value)) return this.#number(value);
    // JSON would turn an infinity into null, which means something else in SQL.
    if (typeof value !== 'object') return this.#text(String(value));
    if (value instanceof Date) return this.#date(value);
    if (value instanceof ArrayBuffer) return this.#bytes(Buffer.from(value));
    // A vector's numbers are no bytes.
    if (value instanceof Float32Array || value instanceof Float64Array) {
      return this.convert(Array.from(value.subarray(0, this.#limit)), depth);
    }
    if (ArrayBuffer.isView(value)) {
      return this.#bytes(Buffer.from(value.buffer, value.byteOffset, value.byteLength));
    }
    if (typeof value.toJSON === 'function') return this.convert(value.toJSON(), depth + 1);
    const parts: [string, unknown][] = [];
    for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
      if (this.size > this.#limit) break;
      parts.push([String(key).toWellFormed(), this.convert(value[key], depth + 1)]);
    }
    return Array.isArray(value) ? parts.map(([, item]) => item) : Object.fromEntries(parts);
  }

  #number(value: number): number {
    const isTooLarge = Math.abs(value) > Number.MAX_SAFE_INTEGER && !this.#isFloat;
    const isTooFine =
      this.#isDecimal && !Number.isInteger(value) && Number(value.toPrecision(15)) !== value;
    if (isTooLarge || isTooFine) this.doubts.add('rounded');
    return value;
  }

  #date(value: Date): string | null {
    if (Number.isNaN(value.getTime())) {
      this.doubts.add('invalid');
      return null;
    }
    if (mayBeShifted(value, this.#time)) this.doubts.add('shifted');
    return formatTime(value, this.#time);
  }

  #bytes(bytes: Buffer): string {
    return this.#text(bytes.subarray(0, this.#limit + 1).toString('base64'));
  }

  #text(text: string): string {
    const kept = text.slice(0, this.#limit + 1);
    this.size += kept.length;
    return kept.toWellFormed();
  }
}
