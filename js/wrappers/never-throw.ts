import { messageOf, ToolError } from '../binding/error.js';
import { builtInOutputs, resultOf } from '../binding/model-output.js';
import { isRecord } from '../binding/options.js';
import { hostSchema } from '../binding/schema.js';
import type { ToolErrorCode } from '../generated.js';
import type { Unchecked } from '../types.js';
import { jsonSchemaOf, validate } from './foreign-schema.js';
import type { AnyTool, ResultOf, Wrapped } from './types.js';
import { handling, unwrap, watch, wrap } from './wrap.js';

/** What `neverThrow` returns in place of an error. */
export interface ToolFailure {
  error: string;
  /** `internal` if the error was not a `ToolError`. */
  code: ToolErrorCode;
}

/** The properties that are given the result, and so have to know about failures. */
type ResultHooks = 'toModelOutput' | 'outputSchema';

/** Returns `{ error, code }` instead of throwing. An abort still rejects. */
export function neverThrow<T extends AnyTool>(
  tool: T,
): Wrapped<T, ResultOf<T> | ToolFailure, ResultHooks> {
  const inner = handling(unwrap(tool), (outcome, _, call) =>
    watch(
      outcome,
      () => {},
      (error): ToolFailure => {
        call?.abortSignal?.throwIfAborted();
        const code = error instanceof ToolError ? error.code : 'internal';
        return { error: messageOf(error), code };
      },
    ),
  );
  const properties: Partial<Record<ResultHooks, unknown>> = { ...inner.properties };
  const { toModelOutput, outputSchema } = properties;
  if (typeof toModelOutput === 'function' && !builtInOutputs.has(toModelOutput)) {
    properties.toModelOutput = (argument: Unchecked): unknown => {
      const result = resultOf(argument);
      return isFailure(result)
        ? { type: 'json', value: result }
        : toModelOutput.call(tool, argument);
    };
  }
  if (outputSchema) {
    const failure = { type: 'object', required: ['error', 'code'] };
    properties.outputSchema = hostSchema(
      () => ({ anyOf: [jsonSchemaOf(outputSchema, 'output'), failure] }),
      (output) => (isFailure(output) ? output : validate(outputSchema, output)),
    );
  }
  return wrap({ ...inner, properties });
}

/** By its fields, because a host also passes results that it has read back from storage. */
function isFailure(value: unknown): boolean {
  return isRecord(value) && Object.keys(value).sort().join() === 'code,error';
}
