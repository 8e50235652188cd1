// Generated from the Rust types by `npm run build`. Do not edit.

/** Why a call failed. */
export type ToolErrorCode = "invalid_input" | "invalid_config" | "not_found" | "outside_root" | "protected_path" | "permission_denied" | "not_a_file" | "not_text" | "not_empty" | "no_match" | "ambiguous_match" | "stale" | "partial_read" | "too_large" | "timeout" | "url_not_allowed" | "not_read_only" | "query_failed" | "missing_key" | "unauthorized" | "rate_limited" | "blocked" | "unavailable" | "bad_response" | "denied" | "sandbox_unavailable" | "io" | "internal";

/** The native options that every tool takes. */
export interface ToolLimits {
  /** How long a call may take, in milliseconds. Default: 30,000, or the tool's own. */
  timeoutMs?: number | undefined;
  /** The most bytes of payload in one result, counted as JSON. Default: 50,000. */
  maxOutputBytes?: number | undefined;
}

/** Where a tool works, and what it must leave alone. */
export interface ReadFileOptions {
  /** The folder that the tool works in. Default: `process.cwd()` at the time of the call. */
  root?: string | undefined;
  /** Another name for `root`. */
  cwd?: string | undefined;
  /** Gitignore-style patterns to take out of the protected set. */
  allow?: readonly string[] | undefined;
  /** Gitignore-style patterns to add to the protected set. They win over `allow`. */
  deny?: readonly string[] | undefined;
  /** `false` permits paths outside the root. Protected names stay protected. Default: true. */
  confine?: boolean | undefined;
  /** Also protect `node_modules/`, `.theo/` and lock files. Default: true for the `create…Tool` factories, otherwise false. */
  protectDependencies?: boolean | undefined;
}

export interface ReadFileInput {
  /** The file's path, relative to the workspace root. */
  path: string;
  /** Leave out for text, whose encoding is detected. Use "base64" or "hex" for a binary file, or a name such as "latin1" if the text came out garbled. */
  encoding?: string | undefined;
  /** The first line to read, counting from 1. Default: 1. */
  offset?: number | undefined;
  /** The most lines to read. Default: as many as fit in one result. */
  limit?: number | undefined;
  /** Only to continue a cut result: the value of its `next.cursor`. */
  cursor?: string | undefined;
}

export interface ReadFileResult {
  /** The text with its own line endings, without a BOM or line numbers. */
  content: string;
  /** The size of the whole file, in bytes. */
  size: number;
  /** When the file last changed, as ISO 8601 in UTC. */
  modified: string;
  /** The encoding that `content` was read in. */
  encoding: string;
  /** Whether the file goes on after `content`. */
  truncated: boolean;
  /** The input fields that read on. */
  next?: ReadFileNext;
}

export interface ReadFileNext {
  /** The next line. */
  offset?: number;
  /** The place inside a long line or a binary file. */
  cursor?: string;
}

/** Where a tool works, and what it must leave alone. */
export interface WriteFileOptions {
  /** The folder that the tool works in. Default: `process.cwd()` at the time of the call. */
  root?: string | undefined;
  /** Another name for `root`. */
  cwd?: string | undefined;
  /** Gitignore-style patterns to take out of the protected set. */
  allow?: readonly string[] | undefined;
  /** Gitignore-style patterns to add to the protected set. They win over `allow`. */
  deny?: readonly string[] | undefined;
  /** `false` permits paths outside the root. Protected names stay protected. Default: true. */
  confine?: boolean | undefined;
  /** Also protect `node_modules/`, `.theo/` and lock files. Default: true for the `create…Tool` factories, otherwise false. */
  protectDependencies?: boolean | undefined;
}

export interface WriteFileInput {
  /** The file's path, relative to the workspace root. */
  path: string;
  /** The whole new content of the file. */
  content: string;
  /** Leave out for text: a new file gets UTF-8 and an existing one keeps its encoding. Use "base64" or "hex" when content stands for binary data. */
  encoding?: string | undefined;
  /** Whether to create missing parent folders. Default: true. */
  createDirs?: boolean | undefined;
}

export interface WriteFileResult {
  /** Always true: a failure throws. */
  success: boolean;
  /** The file that was written, relative to the root. */
  path: string;
  /** Its new size, in bytes. */
  size: number;
}

/** Where a tool works, and what it must leave alone. */
export interface EditFileOptions {
  /** The folder that the tool works in. Default: `process.cwd()` at the time of the call. */
  root?: string | undefined;
  /** Another name for `root`. */
  cwd?: string | undefined;
  /** Gitignore-style patterns to take out of the protected set. */
  allow?: readonly string[] | undefined;
  /** Gitignore-style patterns to add to the protected set. They win over `allow`. */
  deny?: readonly string[] | undefined;
  /** `false` permits paths outside the root. Protected names stay protected. Default: true. */
  confine?: boolean | undefined;
  /** Also protect `node_modules/`, `.theo/` and lock files. Default: true for the `create…Tool` factories, otherwise false. */
  protectDependencies?: boolean | undefined;
}

export interface EditFileInput {
  /** The file's path, relative to the workspace root. */
  path: string;
  /** The replacements, at most 1000. They apply in order, each to the result of the one before. */
  edits: readonly FileEdit[];
}

export interface FileEdit {
  /** The text to replace, copied from the file, with enough around it to occur only once. */
  oldText: string;
  /** The text to put in its place. Empty to delete it. */
  newText: string;
  /** Whether to replace every occurrence of oldText. Default: false. */
  replaceAll?: boolean | undefined;
}

export interface EditFileResult {
  /** The file that was changed, relative to the root. */
  path: string;
  /** How many passages were replaced, over all edits. */
  replacements: number;
  /** The change as a unified diff. */
  diff: string;
  /** Present when `diff` was cut. The edits were all made. */
  truncated?: boolean;
}

/** Where a tool works, and what it must leave alone. */
export interface ListFilesOptions {
  /** The folder that the tool works in. Default: `process.cwd()` at the time of the call. */
  root?: string | undefined;
  /** Another name for `root`. */
  cwd?: string | undefined;
  /** Gitignore-style patterns to take out of the protected set. */
  allow?: readonly string[] | undefined;
  /** Gitignore-style patterns to add to the protected set. They win over `allow`. */
  deny?: readonly string[] | undefined;
  /** `false` permits paths outside the root. Protected names stay protected. Default: true. */
  confine?: boolean | undefined;
  /** Also protect `node_modules/`, `.theo/` and lock files. Default: true for the `create…Tool` factories, otherwise false. */
  protectDependencies?: boolean | undefined;
}

export interface ListFilesInput {
  /** The folder to list, relative to the workspace root. Default: the root. */
  path?: string | undefined;
  /** A glob, such as "*.ts" or "src/**\/*.{ts,tsx}". Without a slash it matches names. With a slash or ** it matches paths below the folder, and looks in subfolders. */
  pattern?: string | undefined;
  /** Whether to list subfolders too. Default: false. */
  recursive?: boolean | undefined;
  /** Whether to include what .gitignore files exclude from a recursive listing. Default: false. */
  includeIgnored?: boolean | undefined;
  /** The most entries to return. Default: as many as fit in one result. */
  limit?: number | undefined;
  /** Only to continue a cut result: the value of its `next.cursor`. */
  cursor?: string | undefined;
}

export interface ListFilesResult {
  /** Sorted by path. */
  files: FileEntry[];
  /** Whether there are more entries. */
  truncated: boolean;
  /** The input fields that list the rest. */
  next?: NextCursor;
  /** What was left out, when the result is empty or something could not be read. */
  note?: string;
}

export interface FileEntry {
  /** The last part of `path`. */
  name: string;
  /** Relative to the root, with `/`. */
  path: string;
  /** In bytes. 0 for a folder. */
  size: number;
  /** When it last changed, as ISO 8601 in UTC. */
  modified: string;
  /** Also true for a symlink to a folder inside the root. */
  isDirectory: boolean;
}

/** Add these fields to the same input to get the next page. */
export interface NextCursor {
  /** An opaque position. */
  cursor: string;
}

/** Where a tool works, and what it must leave alone. */
export interface SearchTextOptions {
  /** The folder that the tool works in. Default: `process.cwd()` at the time of the call. */
  root?: string | undefined;
  /** Another name for `root`. */
  cwd?: string | undefined;
  /** Gitignore-style patterns to take out of the protected set. */
  allow?: readonly string[] | undefined;
  /** Gitignore-style patterns to add to the protected set. They win over `allow`. */
  deny?: readonly string[] | undefined;
  /** `false` permits paths outside the root. Protected names stay protected. Default: true. */
  confine?: boolean | undefined;
  /** Also protect `node_modules/`, `.theo/` and lock files. Default: true for the `create…Tool` factories, otherwise false. */
  protectDependencies?: boolean | undefined;
}

export interface SearchTextInput {
  /** The text to find, taken literally unless regex is true. */
  query: string;
  /** Whether query is a regular expression. Lookaround and backreferences are not supported. Default: false. */
  regex?: boolean | undefined;
  /** Whether to ignore upper and lower case. Default: false. */
  ignoreCase?: boolean | undefined;
  /** Whether a match may span lines. In a regular expression, cross lines with \n, \s or [\s\S]. Default: false, unless query holds a line break. */
  multiline?: boolean | undefined;
  /** The folder or file to search, relative to the workspace root. Default: the root. */
  path?: string | undefined;
  /** Search only files that match this glob, such as "*.ts" or "src/**\/*.{ts,tsx}". */
  glob?: string | undefined;
  /** How many lines to show before and after each match, at most 100. Default: 0. */
  context?: number | undefined;
  /** Whether to return only the first match of each file. Default: false. */
  filesOnly?: boolean | undefined;
  /** Whether to search what .gitignore files exclude. Default: false. */
  includeIgnored?: boolean | undefined;
  /** The most matches to return. Default: as many as fit in one result. */
  limit?: number | undefined;
  /** Only to continue a cut result: the value of its `next.cursor`. */
  cursor?: string | undefined;
}

export interface SearchTextResult {
  /** One for each matching line, sorted by path and line. */
  matches: SearchMatch[];
  /** Whether there are more matches. */
  truncated: boolean;
  /** The input fields that find the rest. */
  next?: NextCursor;
  /** What was left out, when the result is empty or something could not be read. */
  note?: string;
}

export interface SearchMatch {
  /** Relative to the root, with `/`. */
  path: string;
  /** The line that the match starts on, from 1. */
  line: number;
  /** The matching line or lines. A long one is cut to about 300 bytes around the match. */
  preview: string;
  /** The lines before, when `context` is set. */
  before?: string[];
  /** The lines after, when `context` is set. */
  after?: string[];
}

/** Where a tool works, and what it must leave alone. */
export interface DeleteFileOptions {
  /** The folder that the tool works in. Default: `process.cwd()` at the time of the call. */
  root?: string | undefined;
  /** Another name for `root`. */
  cwd?: string | undefined;
  /** Gitignore-style patterns to take out of the protected set. */
  allow?: readonly string[] | undefined;
  /** Gitignore-style patterns to add to the protected set. They win over `allow`. */
  deny?: readonly string[] | undefined;
  /** `false` permits paths outside the root. Protected names stay protected. Default: true. */
  confine?: boolean | undefined;
  /** Also protect `node_modules/`, `.theo/` and lock files. Default: true for the `create…Tool` factories, otherwise false. */
  protectDependencies?: boolean | undefined;
}

export interface DeleteFileInput {
  /** The file or folder to delete, relative to the workspace root. */
  path: string;
  /** Set to true to delete a folder with everything in it. Default: false. */
  recursive?: boolean | undefined;
}

export interface DeleteFileResult {
  /** Always true: a failure throws. */
  success: boolean;
  /** What was deleted, relative to the root. */
  path: string;
}

/** Where a tool works, and what it must leave alone. */
export interface FileReadOptions {
  /** The folder that the tool works in. Default: `process.cwd()` at the time of the call. */
  root?: string | undefined;
  /** Another name for `root`. */
  cwd?: string | undefined;
  /** Gitignore-style patterns to take out of the protected set. */
  allow?: readonly string[] | undefined;
  /** Gitignore-style patterns to add to the protected set. They win over `allow`. */
  deny?: readonly string[] | undefined;
  /** `false` permits paths outside the root. Protected names stay protected. Default: true. */
  confine?: boolean | undefined;
  /** Also protect `node_modules/`, `.theo/` and lock files. Default: true for the `create…Tool` factories, otherwise false. */
  protectDependencies?: boolean | undefined;
}

export interface FileReadInput {
  /** The file's path, relative to the workspace root. */
  path: string;
  /** Leave out for text, whose encoding is detected. Use "base64" or "hex" for a binary file, or a name such as "latin1" if the text came out garbled. */
  encoding?: string | undefined;
  /** The first line to read, counting from 1. Default: 1. */
  offset?: number | undefined;
  /** The most lines to read. Default: as many as fit in one result. */
  limit?: number | undefined;
  /** Only to continue a cut result: the value of its `next.cursor`. */
  cursor?: string | undefined;
}

export interface FileReadResult {
  /** The text with its own line endings, without a BOM or line numbers. */
  content: string;
  /** The size of the whole file, in bytes. */
  size: number;
  /** When the file last changed, as ISO 8601 in UTC. An adapter needs `stat` to tell. */
  modified?: string;
  /** The encoding that `content` was read in. */
  encoding: string;
  /** Whether the file goes on after `content`. */
  truncated: boolean;
  /** The input fields that read on. */
  next?: ReadFileNext;
}

/** Where a tool works, and what it must leave alone. */
export interface FileWriteOptions {
  /** The folder that the tool works in. Default: `process.cwd()` at the time of the call. */
  root?: string | undefined;
  /** Another name for `root`. */
  cwd?: string | undefined;
  /** Gitignore-style patterns to take out of the protected set. */
  allow?: readonly string[] | undefined;
  /** Gitignore-style patterns to add to the protected set. They win over `allow`. */
  deny?: readonly string[] | undefined;
  /** `false` permits paths outside the root. Protected names stay protected. Default: true. */
  confine?: boolean | undefined;
  /** Also protect `node_modules/`, `.theo/` and lock files. Default: true for the `create…Tool` factories, otherwise false. */
  protectDependencies?: boolean | undefined;
}

export interface FileWriteInput {
  /** The file's path, relative to the workspace root. */
  path: string;
  /** The whole new content of the file. */
  content: string;
  /** Leave out for text: a new file gets UTF-8 and an existing one keeps its encoding. Use "base64" or "hex" when content stands for binary data. */
  encoding?: string | undefined;
  /** Whether to create missing parent folders. Default: true. */
  createDirs?: boolean | undefined;
}

export interface FileWriteResult {
  /** Always true: a failure throws. */
  success: boolean;
  /** The file that was written, relative to the root. */
  path: string;
  /** Its new size, in bytes. */
  size: number;
}

/** Where a tool works, and what it must leave alone. */
export interface FileListOptions {
  /** The folder that the tool works in. Default: `process.cwd()` at the time of the call. */
  root?: string | undefined;
  /** Another name for `root`. */
  cwd?: string | undefined;
  /** Gitignore-style patterns to take out of the protected set. */
  allow?: readonly string[] | undefined;
  /** Gitignore-style patterns to add to the protected set. They win over `allow`. */
  deny?: readonly string[] | undefined;
  /** `false` permits paths outside the root. Protected names stay protected. Default: true. */
  confine?: boolean | undefined;
  /** Also protect `node_modules/`, `.theo/` and lock files. Default: true for the `create…Tool` factories, otherwise false. */
  protectDependencies?: boolean | undefined;
}

export interface FileListInput {
  /** The folder to list, relative to the workspace root. Default: the root. */
  path?: string | undefined;
  /** A glob, such as "*.ts" or "src/**\/*.{ts,tsx}". Without a slash it matches names. With a slash or ** it matches paths below the folder, and looks in subfolders. */
  pattern?: string | undefined;
  /** Whether to list subfolders too. Default: false. */
  recursive?: boolean | undefined;
  /** Whether to include what .gitignore files exclude from a recursive listing. Default: false. */
  includeIgnored?: boolean | undefined;
  /** The most entries to return. Default: as many as fit in one result. */
  limit?: number | undefined;
  /** Only to continue a cut result: the value of its `next.cursor`. */
  cursor?: string | undefined;
}

export interface FileListResult {
  /** Sorted by path. */
  files: FileListEntry[];
  /** Whether there are more entries. */
  truncated: boolean;
  /** The input fields that list the rest. */
  next?: NextCursor;
  /** What was left out, when the result is empty or something could not be read. */
  note?: string;
}

export interface FileListEntry {
  /** The last part of `path`. */
  name: string;
  /** Relative to the root, with `/`. */
  path: string;
  /** In bytes. 0 for a folder. */
  size: number;
  /** When it last changed, as ISO 8601 in UTC. An adapter needs `stat` to tell. */
  modified?: string;
  /** Whether it is a folder. */
  isDirectory: boolean;
}

/** The options of a tool that has none of its own. */
export interface ScratchpadOptions {
}

export interface ScratchpadInput {
  /** "write" saves or replaces a note, "read" gives one, "list" gives all, "delete" removes one. */
  operation: ScratchpadOperation;
  /** The note's name, of at most 256 characters. Needed for all but "list". */
  key?: string | undefined;
  /** The note's text. Needed for "write". */
  value?: string | undefined;
  /** Only to continue a cut result: the value of its `next.cursor`. */
  cursor?: string | undefined;
}

export type ScratchpadOperation = "write" | "read" | "list" | "delete";

export interface ScratchpadResult {
  /** From "write" and "delete". */
  success?: boolean;
  /** From "read". */
  key?: string;
  /** From "read". */
  value?: string;
  /** From "list", oldest first. A note that is longer than a page comes in pieces. */
  notes?: ScratchpadNote[];
  /** Present when there is more. */
  truncated?: boolean;
  /** The input fields that give the rest. */
  next?: NextCursor;
}

export interface ScratchpadNote {
  /** The note's name. */
  key: string;
  /** The note's text. */
  value: string;
}

/** The options of a tool that has none of its own. */
export interface UserStoryFormatterOptions {
}

export interface UserStoryFormatterInput {
  /** What the user wants, best as an action such as "export data to CSV". At most 4,000 characters. */
  feature: string;
  /** Who wants it, such as "administrator". At most 200 characters. Default: "user". */
  role?: string | undefined;
  /** Why they want it, such as "I can analyze it in Excel". At most 4,000 characters. Default: "I can achieve my goal". */
  benefit?: string | undefined;
  /** Conditions that can be tested, at most 200. Default: general ones in the feature's words, so give your own where you know the details. */
  acceptanceCriteria?: readonly string[] | undefined;
}

export interface UserStoryFormatterResult {
  /** Three lines: "As a …", "I want …" and "So that …". */
  userStory: string;
  /** Those given, or else some that restate the feature. */
  acceptanceCriteria: string[];
  /** Present when the result was cut. */
  truncated?: boolean;
}

/** The types of each built-in tool, by its default name. */
export interface Registry {
  read_file: { options: ReadFileOptions; input: ReadFileInput; result: ReadFileResult };
  write_file: { options: WriteFileOptions; input: WriteFileInput; result: WriteFileResult };
  edit_file: { options: EditFileOptions; input: EditFileInput; result: EditFileResult };
  list_files: { options: ListFilesOptions; input: ListFilesInput; result: ListFilesResult };
  search_text: { options: SearchTextOptions; input: SearchTextInput; result: SearchTextResult };
  delete_file: { options: DeleteFileOptions; input: DeleteFileInput; result: DeleteFileResult };
  file_read: { options: FileReadOptions; input: FileReadInput; result: FileReadResult };
  file_write: { options: FileWriteOptions; input: FileWriteInput; result: FileWriteResult };
  file_list: { options: FileListOptions; input: FileListInput; result: FileListResult };
  scratchpad: { options: ScratchpadOptions; input: ScratchpadInput; result: ScratchpadResult };
  user_story_formatter: { options: UserStoryFormatterOptions; input: UserStoryFormatterInput; result: UserStoryFormatterResult };
}
