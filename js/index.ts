export { ToolError, type ToolErrorOptions } from './error.js';
export type * from './generated.js';
export type { PromptedToolkit, ToolkitOptions } from './toolkits/toolkit.js';
export * from './tools/files.js';
export type {
  CallOptions,
  HookOptions,
  NeedsApproval,
  ReadyTool,
  Scope,
  Tool,
  ToolFactory,
  ToolOptions,
} from './types.js';
