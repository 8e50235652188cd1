export type { CallbackOptions } from './binding/callbacks.js';
export { ToolError, type ToolErrorOptions } from './binding/error.js';
export type * from './generated.js';
export * from './sessions/docker.js';
export type * from './sessions/types.js';
export * from './toolkits/coding.js';
export * from './toolkits/combine.js';
export * from './toolkits/file.js';
export * from './toolkits/http.js';
export * from './toolkits/providers.js';
export * from './toolkits/sql.js';
export type { ClosableToolkit, PromptedToolkit, ToolkitOptions } from './toolkits/toolkit.js';
export * from './tools/commands.js';
export * from './tools/docker.js';
export * from './tools/files.js';
export * from './tools/linear.js';
export * from './tools/notes.js';
export * from './tools/services.js';
export * from './tools/web.js';
export type {
  BuiltInTool,
  ByCall,
  CallOptions,
  Effect,
  HookOptions,
  NeedsApproval,
  Preview,
  Previewing,
  ReadyTool,
  Scope,
  SessionOption,
  StreamingTool,
  Tool,
  ToolFactory,
  ToolOptions,
  WithByCall,
} from './types.js';
export * from './wrappers/index.js';
