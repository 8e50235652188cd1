// Generated from js/ by `npm run build`. Do not edit.

/** Why a call failed. */
export type ToolErrorCode = "invalid_input" | "invalid_config" | "not_found" | "outside_root" | "protected_path" | "permission_denied" | "not_a_file" | "not_text" | "not_empty" | "no_match" | "ambiguous_match" | "stale" | "partial_read" | "not_read" | "too_large" | "timeout" | "url_not_allowed" | "not_read_only" | "query_failed" | "missing_key" | "unauthorized" | "rate_limited" | "blocked" | "unavailable" | "bad_response" | "denied" | "sandbox_unavailable" | "io" | "internal";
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
	/** Whether the model is shown an image that it reads. It must be able to see images. Default: false. */
	images?: boolean | undefined;
}
export interface ReadFileInput {
	path: string;
	/** First line, from 1. Negative counts from the end */
	offset?: number | undefined;
	/** Lines */
	limit?: number | undefined;
	/** Or slides, sheets: "3-5" */
	pages?: string | undefined;
	/** Detected if absent */
	encoding?: string | undefined;
	cursor?: string | undefined;
}
export interface ReadFileResult {
	/** The text with its own line endings, without a BOM or line numbers. For a document, Markdown. */
	content: string;
	/** The size of the whole file, in bytes. */
	size: number;
	/** When the file last changed, as ISO 8601 in UTC. An `fs` adapter needs `stat` to tell. */
	modified: string;
	/** The encoding that `content` was read in. */
	encoding: string;
	/** The number of lines in the whole file, unless that would take further reading. */
	totalLines?: number;
	/** Tells a later write which state of the file this conversation has seen. */
	version: string;
	/** The part that `content` shows, such as `lines 10-20 of 300`, unless it is all. */
	range?: string;
	/** The size of `content` in UTF-8, where that is not `size`. */
	contentBytes?: number;
	/** The kind of document or image. With it, `content` is not the file's own text. */
	format?: DocumentFormat;
	/** How many pages, slides, sheets or cells the whole document has. */
	totalPages?: number;
	/** An image's width in pixels, once it is turned upright. */
	width?: number;
	/** An image's height in pixels. */
	height?: number;
	/** The image that the model is shown, with the option `images`. */
	image?: ShownImage;
	/** Whether something was left out. */
	truncated: boolean;
	/** Add these fields to the same input to get the rest. */
	next?: ReadFileNext;
	/** What else to know about this result, such as what was left out and why. */
	note?: string;
}
/** A kind of document or image, by its usual extension. */
export type DocumentFormat = "pdf" | "docx" | "pptx" | "xlsx" | "doc" | "ppt" | "xls" | "odt" | "odp" | "ods" | "epub" | "ipynb" | "png" | "jpeg" | "gif" | "webp";
export interface ShownImage {
	/** "image/png" or "image/jpeg". */
	mediaType: string;
	/** In base64. */
	data: string;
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
	path: string;
	content: string;
	/** base64 for binary */
	encoding?: string | undefined;
	/** Default true */
	createDirs?: boolean | undefined;
	/** Discard an unread file */
	overwrite?: boolean | undefined;
}
export interface WriteFileResult {
	/** Always true: a failure throws. */
	success: boolean;
	/** The file that was written, relative to the root. */
	path: string;
	/** Its new size, in bytes. */
	size: number;
	/** Tells a later write that this conversation knows the file. */
	version: string;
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
	path: string;
	edits: readonly FileEdit[];
	encoding?: string | undefined;
}
export interface FileEdit {
	oldText: string;
	newText: string;
	replaceAll?: boolean | undefined;
}
export interface EditFileResult {
	/** The file that was changed, relative to the root. */
	path: string;
	/** How many passages were replaced, over all edits. */
	replacements: number;
	/** The change as a unified diff. If it is `truncated`, the edits were still all made. */
	diff: string;
	/** Present when the match was loose, or the new text was fitted to the file. */
	adapted?: boolean;
	/** The file's state after the edits. With `previousVersion`, it lets a later write tell this conversation's changes from anyone else's. */
	version: string;
	/** Its state before them. */
	previousVersion: string;
	/** Whether something was left out. */
	truncated?: boolean;
	/** What else to know about this result, such as what was left out and why. */
	note?: string;
}
/** Where a tool works, and what it must leave alone. */
export interface ApplyPatchOptions {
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
export interface ApplyPatchInput {
	patch: string;
}
export interface ApplyPatchResult {
	/** In the order of the patch. */
	files: PatchedFile[];
	/** The changes as a unified diff. If it is `truncated`, they were still all made. */
	diff: string;
	/** Whether something was left out. */
	truncated?: boolean;
	/** What else to know about this result, such as what was left out and why. */
	note?: string;
}
export interface PatchedFile {
	/** Relative to the root. */
	path: string;
	/** Where a renamed file was. */
	oldPath?: string;
	/** What happened to the file. */
	status: PatchStatus;
	/** Present when a chunk matched loosely. */
	adapted?: boolean;
	/** As an edit gives it. */
	version?: string;
	/** As an edit gives it. */
	previousVersion?: string;
}
export type PatchStatus = "added" | "modified" | "deleted" | "renamed";
/** Where a listing works, and what it must leave alone. */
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
	/** Whether a large root that is walked again gets an index in memory. Results are the same either way. Default: true. */
	index?: boolean | undefined;
}
export interface ListFilesInput {
	path?: string | undefined;
	pattern?: string | undefined;
	recursive?: boolean | undefined;
	depth?: number | undefined;
	includeIgnored?: boolean | undefined;
	limit?: number | undefined;
	cursor?: string | undefined;
}
export interface ListFilesResult {
	/** Sorted by path. */
	files: FileEntry[];
	/** Whether something was left out. */
	truncated: boolean;
	/** Add these fields to the same input to get the rest. */
	next?: NextCursor;
	/** What else to know about this result, such as what was left out and why. */
	note?: string;
}
export interface FileEntry {
	/** The last part of `path`. */
	name: string;
	/** Relative to the root, with `/`. */
	path: string;
	/** In bytes. 0 for a folder. */
	size: number;
	/** When it last changed, as ISO 8601 in UTC. An `fs` adapter needs `stat` to tell. */
	modified: string;
	/** Also true for a symlink to a folder inside the root. */
	isDirectory: boolean;
}
/** Add these fields to the same input to get the next page. */
export interface NextCursor {
	/** An opaque position. */
	cursor: string;
}
/** Where a listing or a search works, and what it must leave alone. */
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
	/** Whether a large root that is walked again gets an index in memory. Results are the same either way. Default: true. */
	index?: boolean | undefined;
}
export interface SearchTextInput {
	query: string;
	regex?: boolean | undefined;
	ignoreCase?: boolean | undefined;
	wholeWord?: boolean | undefined;
	multiline?: boolean | undefined;
	path?: string | undefined;
	glob?: string | undefined;
	/** Lines, at most 100 */
	context?: number | undefined;
	filesOnly?: boolean | undefined;
	includeIgnored?: boolean | undefined;
	limit?: number | undefined;
	cursor?: string | undefined;
}
export interface SearchTextResult {
	/** One for each matching line, sorted by path and line. */
	matches: SearchMatch[];
	/** Whether something was left out. */
	truncated: boolean;
	/** Add these fields to the same input to get the rest. */
	next?: NextCursor;
	/** What else to know about this result, such as what was left out and why. */
	note?: string;
}
export interface SearchMatch {
	/** Relative to the root, with `/`. */
	path: string;
	/** The line that the match starts on, from 1. */
	line: number;
	/** The matching line or lines. A long one is cut to about 300 bytes around the match. */
	preview: string;
	/** The line that the match ends on, where it spans more lines than `preview` shows. */
	endLine?: number;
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
	path: string;
	/** For a folder with content. */
	recursive?: boolean | undefined;
}
export interface DeleteFileResult {
	/** Always true: a failure throws. */
	success: boolean;
	/** What was deleted, relative to the root. */
	path: string;
}
/** Where a tool works, and what it must leave alone. */
export interface RunCommandOptions {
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
	/** Variables to add to a command's environment. Those of the server are inherited, except for the ones that look secret. */
	env?: Record<string, string | undefined> | undefined;
	/** Confines commands. An object tightens or widens the sandbox, `false` turns it off, and `'auto'` enforces as much as the system can. Default: true. */
	sandbox?: SandboxOption | undefined;
	/** The shell for a command without `args`. Default: bash, or else `/bin/sh`; `cmd.exe` on Windows. */
	shell?: string | undefined;
	/** A job is stopped, and its log dropped, when no call has named it for this many milliseconds. Default: 1,800,000. */
	jobIdleMs?: number | undefined;
}
/** Whether and how commands are confined. */
export type SandboxOption = boolean | SandboxMode | SandboxSettings;
/** `'auto'` enforces as much as the system can, which may be nothing. */
export type SandboxMode = "auto";
/** Tightens or widens the sandbox. */
export interface SandboxSettings {
	/** `false` refuses every connection, and `true` permits all. Default: public addresses, the servers that commands start, and the resolver, proxy and package registries in effect. */
	network?: boolean | undefined;
	/** More addresses that commands may connect to, such as `'localhost:5432'` or `'10.0.0.0/8'`. */
	reachable?: readonly string[] | undefined;
	/** More folders or files that commands may read. They must exist. A relative path starts at the root, and `~/` at the home folder. */
	readable?: readonly string[] | undefined;
	/** As `readable`, and commands may also change them. */
	writable?: readonly string[] | undefined;
	/** `true` lets commands reach any Unix socket, such as Docker's. Default: false. */
	unixSockets?: boolean | undefined;
}
export interface RunCommandInput {
	command: string;
	/** Runs command with no shell */
	args?: readonly string[] | undefined;
	stdin?: string | undefined;
	cwd?: string | undefined;
	/** Default 120000, max 600000 */
	timeoutMs?: number | undefined;
	/** For servers */
	background?: boolean | undefined;
}
export interface RunCommandResult {
	/** `null` when a signal ended the command, or it is still running. */
	exitCode: number | null;
	/** The signal that ended the command, such as `SIGTERM`. */
	signal?: string;
	/** Without colour codes and redrawn frames, and with secrets masked. If it is `truncated`, its middle is left out. */
	stdout: string;
	/** As `stdout`. */
	stderr: string;
	/** Lines that look like failures, from the part that was left out. */
	failures?: string[];
	/** For the `job` tool, if the command is in the background or its output was cut. */
	jobId?: string;
	/** Whether the command goes on. Only with `background`, and in an update of the option `stream`. */
	running?: boolean;
	/** Whether the command was ended at its time limit. The output is what it had written by then. */
	timedOut: boolean;
	/** Whether the command ran in the sandbox, or in a session. */
	sandboxed: boolean;
	/** How long the call took, in milliseconds. */
	durationMs: number;
	/** Whether something was left out. */
	truncated: boolean;
	/** What else to know about this result, such as what was left out and why. */
	note?: string;
}
/** Where a tool works, and what it must leave alone. */
export interface JobOptions {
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
	/** Variables to add to a command's environment. Those of the server are inherited, except for the ones that look secret. */
	env?: Record<string, string | undefined> | undefined;
	/** Confines commands. An object tightens or widens the sandbox, `false` turns it off, and `'auto'` enforces as much as the system can. Default: true. */
	sandbox?: SandboxOption | undefined;
	/** The shell for a command without `args`. Default: bash, or else `/bin/sh`; `cmd.exe` on Windows. */
	shell?: string | undefined;
	/** A job is stopped, and its log dropped, when no call has named it for this many milliseconds. Default: 1,800,000. */
	jobIdleMs?: number | undefined;
}
export interface JobInput {
	operation: JobOperation;
	jobId?: string | undefined;
	waitFor?: string | undefined;
	query?: string | undefined;
	text?: string | undefined;
	timeoutMs?: number | undefined;
	cursor?: string | undefined;
}
export type JobOperation = "output" | "input" | "stop" | "list";
export interface JobResult {
	/** The job's id. */
	jobId?: string;
	/** Whether the job goes on. */
	running?: boolean;
	/** Absent while it runs, and when a signal ended it. */
	exitCode?: number;
	/** The signal that ended it, such as `SIGTERM`. */
	signal?: string;
	/** Both streams, cleaned as a command's are. With `query`, the lines that match, each after the `cursor` that reads from it and a colon. */
	output?: string;
	/** Whether the text `waitFor` came. */
	found?: boolean;
	/** Lines that look like failures, from output that was passed over. */
	failures?: string[];
	/** For `list`, oldest first. */
	jobs?: ListedJob[];
	/** Whether something was left out. */
	truncated: boolean;
	/** Add these fields to the same input to get the rest. */
	next?: NextLogCursor;
	/** What else to know about this result, such as what was left out and why. */
	note?: string;
}
export interface ListedJob {
	/** The job's id. */
	jobId: string;
	/** Whether the job goes on. */
	running: boolean;
	/** Absent while it runs, and when a signal ended it. */
	exitCode?: number;
	/** The signal that ended it, such as `SIGTERM`. */
	signal?: string;
	/** The start of its command line. */
	command: string;
}
/** Add these fields to the same input to get the rest. */
export interface NextLogCursor {
	/** A number of bytes from the start of the log. */
	cursor: string;
	/** After a call that wrote or waited, so that the next does not write again. */
	operation?: JobOperation;
	/** Likewise, so that it does not wait again. */
	timeoutMs?: number;
	/** Empty, so that it does not look for the same text again. */
	waitFor?: string;
}
/** Where a tool works, and what it must leave alone. */
export interface GitDiffOptions {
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
export interface GitDiffInput {
	staged?: boolean | undefined;
	/** As main or HEAD~1..HEAD */
	range?: string | undefined;
	path?: string | undefined;
	context?: number | undefined;
	/** Only list files */
	stat?: boolean | undefined;
	cursor?: string | undefined;
}
export interface GitDiffResult {
	/** Sorted by path. A long list goes on in the next page. `note` tells of what is left out: protected files, other repositories, or a path that git ignores. It also names the files that git would have filtered. */
	files: ChangedFile[];
	/** A unified diff, with paths relative to the root. The pages join into one patch. Empty with `stat`. */
	diff: string;
	/** Whether something was left out. */
	truncated: boolean;
	/** Add these fields to the same input to get the rest. */
	next?: NextCursor;
	/** What else to know about this result, such as what was left out and why. */
	note?: string;
}
export interface ChangedFile {
	/** Relative to the root, with `/`. */
	path: string;
	/** Where a renamed file was. */
	oldPath?: string;
	/** What happened to the file. */
	status: ChangeStatus;
	/** Lines added. 0 for a binary file. */
	additions: number;
	/** Lines removed. 0 for a binary file. */
	deletions: number;
}
/** What happened to a file. */
export type ChangeStatus = "added" | "modified" | "deleted" | "renamed";
/** Where a tool works, and what it must leave alone. */
export interface RunVitestOptions {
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
	/** Variables to add to a command's environment. Those of the server are inherited, except for the ones that look secret. */
	env?: Record<string, string | undefined> | undefined;
	/** Confines commands. An object tightens or widens the sandbox, `false` turns it off, and `'auto'` enforces as much as the system can. Default: true. */
	sandbox?: SandboxOption | undefined;
}
export interface RunVitestInput {
	path?: string | undefined;
	testName?: string | undefined;
}
export interface RunVitestResult {
	/** False also for a file that fails to load, an unhandled error, or no tests found. */
	success: boolean;
	/** The number of tests found. */
	total: number;
	/** The number of tests that passed. */
	passed: number;
	/** The number of tests that failed. */
	failed: number;
	/** The number of tests that did not run, those that `testName` left out included. */
	skipped: number;
	/** The failed tests, and the errors outside any test. */
	failures: TestFailure[];
	/** Whether the tests ran in the sandbox, or in a session. */
	sandboxed: boolean;
	/** Only in an update of the option `stream`, whose counts are those so far. */
	running?: boolean;
	/** Only in an update: the tests that have ended, and what they printed. */
	output?: string;
	/** Whether something was left out. */
	truncated: boolean;
	/** What else to know about this result, such as what was left out and why. */
	note?: string;
}
export interface TestFailure {
	/** The test file, relative to the root. Empty for an error that belongs to no file. */
	path: string;
	/** The suites and the test, joined by ` > `, or `(file)`, `(unhandled error)` or `(vitest)`. */
	name: string;
	/** The error, with the expected and actual values where it has them. */
	message: string;
	/** The line of `path` where it failed, from 1. */
	line?: number;
	/** What the test wrote to the console. */
	output?: string;
}
export interface ContainerToolOptions {
	/** The path of the daemon's socket, or a `unix://`, `npipe://` or `tcp://` address. Default: `DOCKER_HOST`, then the current context, then the usual places. */
	dockerSocket?: string | undefined;
}
export interface ContainerToolInput {
	operation: ContainerOperation;
	/** A name or id. For all but "list". */
	containerId?: string | undefined;
	/** For "list": stopped ones too. */
	all?: boolean | undefined;
	/** For "logs": how many last lines, up to 100000. Default 100. */
	tail?: number | undefined;
	/** From a cut result. */
	cursor?: string | undefined;
}
export type ContainerOperation = "list" | "start" | "stop" | "logs" | "inspect";
export interface ContainerToolResult {
	/** From `list`, sorted by name. */
	containers?: ContainerSummary[];
	/** From `start` and `stop`. Always true: a failure throws. */
	success?: boolean;
	/** From `logs`: both output streams, oldest line first, without colour codes. Long logs lose their start. */
	logs?: string;
	/** From `inspect`. */
	container?: ContainerDetails;
	/** Whether something was left out. */
	truncated?: boolean;
	/** Add these fields to the same input to get the rest. */
	next?: NextCursor;
	/** What else to know about this result, such as what was left out and why. */
	note?: string;
}
export interface ContainerSummary {
	/** The first 12 digits, as `docker ps` shows them. */
	id: string;
	/** Without Docker's leading slash. */
	name: string;
	/** As it was named when the container was created. */
	image: string;
	/** Such as `running` or `exited`. */
	state: string;
	/** Such as `Up 2 hours (healthy)`. */
	status: string;
	/** As ISO 8601 in UTC. */
	created: string;
	/** Such as `0.0.0.0:8080->80/tcp`, or `80/tcp` for one that is not published. */
	ports: string[];
}
export interface ContainerDetails {
	/** In full. */
	id: string;
	/** Without Docker's leading slash. */
	name: string;
	/** As it was named when the container was created. */
	image: string;
	/** Such as `running` or `exited`. */
	state: string;
	/** Of the last run, once that has ended. */
	exitCode?: number;
	/** Whether the last run was killed for lack of memory. */
	oomKilled: boolean;
	/** Why Docker could not start it. */
	error?: string;
	/** Such as `starting`, `healthy` or `unhealthy`, if it has a health check. */
	health?: string;
	/** As ISO 8601 in UTC. */
	created: string;
	/** When it last started, if it ever did. */
	startedAt?: string;
	/** When it last ended, if it ever did. */
	finishedAt?: string;
	/** How often Docker has restarted it. */
	restartCount: number;
	/** Such as `no` or `unless-stopped`. */
	restartPolicy: string;
	/** Such as `0.0.0.0:8080->80/tcp`, or `80/tcp` for one that is not published. */
	ports: string[];
	/** The names of its networks. */
	networks: string[];
	/** Its volumes and bound folders. */
	mounts: ContainerMount[];
	/** The names of its environment variables, without their values. */
	env: string[];
}
export interface ContainerMount {
	/** The volume's name, or the path on the host. */
	source: string;
	/** The path in the container. */
	destination: string;
	/** Whether the container cannot write there. */
	readOnly: boolean;
}
export interface DdgSearchOptions {
	/** Replaces the origin of every request, for a gateway or a test. A path in it is put before the service's own. */
	baseUrl?: string | undefined;
	/** The `User-Agent` header. Default: this package's name and version. */
	userAgent?: string | undefined;
}
export interface DdgSearchInput {
	/** Quotes and site:example.com work. */
	query: string;
	/** Up to 50. Default 5. */
	maxResults?: number | undefined;
	/** Such as "us-en" or "de-de". */
	region?: string | undefined;
	/** Only pages this recent. */
	timeRange?: SearchTimeRange | undefined;
	/** From a cut result. */
	offset?: number | undefined;
}
export type SearchTimeRange = "day" | "week" | "month" | "year";
export interface DdgSearchResult {
	/** Best first, without advertisements. */
	results: WebSearchHit[];
	/** Whether something was left out. */
	truncated?: boolean;
	/** Add these fields to the same input to get the rest. */
	next?: NextResults;
	/** What else to know about this result, such as what was left out and why. */
	note?: string;
}
export interface WebSearchHit {
	/** The page's title. */
	title: string;
	/** The page's own address. */
	url: string;
	/** A passage of the page. It can be empty. */
	snippet: string;
}
/** Add these fields to the same input to get the next page. */
export interface NextResults {
	/** How many items to pass over. */
	offset: number;
}
export interface WebSearchOptions {
	/** `google` and `bing` take a SerpApi key, and `searxng` needs `baseUrl`. Default: `duckduckgo`. */
	provider?: WebSearchProvider | undefined;
	/** The service's key. Default: its environment variable, read at each call. An empty or explicitly `undefined` key means none, and the environment is not consulted. */
	apiKey?: string | undefined;
	/** Replaces the origin of every request, for a gateway or a test. A path in it is put before the service's own. */
	baseUrl?: string | undefined;
	/** The `User-Agent` header. Default: this package's name and version. */
	userAgent?: string | undefined;
	/** Further providers, tried in order when one is blocked or down. Each has its own `apiKey` and `baseUrl`. */
	fallback?: readonly WebSearchSettings[] | undefined;
}
export type WebSearchProvider = "duckduckgo" | "google" | "bing" | "brave" | "tavily" | "searxng";
export interface WebSearchSettings {
	/** `google` and `bing` take a SerpApi key, and `searxng` needs `baseUrl`. Default: `duckduckgo`. */
	provider?: WebSearchProvider | undefined;
	/** The service's key. Default: its environment variable, read at each call. An empty or explicitly `undefined` key means none, and the environment is not consulted. */
	apiKey?: string | undefined;
	/** Replaces the origin of every request, for a gateway or a test. A path in it is put before the service's own. */
	baseUrl?: string | undefined;
	/** The `User-Agent` header. Default: this package's name and version. */
	userAgent?: string | undefined;
}
export interface WebSearchInput {
	/** Quotes and site:example.com work. */
	query: string;
	/** Up to 50. Default 5. */
	maxResults?: number | undefined;
	/** Such as "us-en" or "de-de". */
	region?: string | undefined;
	/** Only pages this recent. */
	timeRange?: SearchTimeRange | undefined;
	/** From a cut result. */
	offset?: number | undefined;
}
export interface WebSearchResult {
	/** The provider that answered. */
	provider: WebSearchProvider;
	/** Best first, without advertisements. */
	results: WebSearchHit[];
	/** Whether something was left out. */
	truncated?: boolean;
	/** Add these fields to the same input to get the rest. */
	next?: NextResults;
	/** What else to know about this result, such as what was left out and why. */
	note?: string;
}
export interface HackernewsSearchOptions {
	/** Replaces the origin of every request, for a gateway or a test. A path in it is put before the service's own. */
	baseUrl?: string | undefined;
	/** The `User-Agent` header. Default: this package's name and version. */
	userAgent?: string | undefined;
}
export interface HackernewsSearchInput {
	/** Quotes and -word work. Empty with sort "date" gives the newest. */
	query: string;
	/** Up to 100. Default 10. */
	limit?: number | undefined;
	/** Default "relevance". */
	sort?: SearchOrder | undefined;
	/** From a cut result. */
	offset?: number | undefined;
}
export type SearchOrder = "relevance" | "date";
export interface HackernewsSearchResult {
	/** In the order asked for. */
	stories: HackerNewsStory[];
	/** Whether something was left out. */
	truncated?: boolean;
	/** Add these fields to the same input to get the rest. */
	next?: NextResults;
	/** What else to know about this result, such as what was left out and why. */
	note?: string;
}
export interface HackerNewsStory {
	/** As submitted. */
	title: string;
	/** The linked page, or the discussion for a story that links nowhere. */
	url: string;
	/** Its score. */
	points: number;
	/** The submitter's user name. */
	author: string;
	/** When it was submitted, as ISO 8601 in UTC. */
	time: string;
	/** How many comments it has. */
	comments: number;
}
export interface ExaWebSearchOptions {
	/** The service's key. Default: its environment variable, read at each call. An empty or explicitly `undefined` key means none, and the environment is not consulted. */
	apiKey?: string | undefined;
	/** Replaces the origin of every request, for a gateway or a test. A path in it is put before the service's own. */
	baseUrl?: string | undefined;
	/** The `User-Agent` header. Default: this package's name and version. */
	userAgent?: string | undefined;
}
export interface ExaWebSearchInput {
	/** A sentence that describes the page. */
	query: string;
	/** Up to 100. Default 10. */
	limit?: number | undefined;
	/** The deep types are slower and dearer. Default "auto". */
	type?: ExaSearchType | undefined;
	/** "company" and "people" rule out excludeDomains. */
	category?: ExaCategory | undefined;
	/** Only these, such as "arxiv.org". */
	includeDomains?: readonly string[] | undefined;
	excludeDomains?: readonly string[] | undefined;
	/** From a cut result. */
	offset?: number | undefined;
}
export type ExaSearchType = "auto" | "fast" | "instant" | "neural" | "keyword" | "deep-lite" | "deep" | "deep-reasoning";
export type ExaCategory = "company" | "people" | "news" | "publication" | "research paper" | "personal site" | "financial report";
export interface ExaWebSearchResult {
	/** Best first. */
	results: ExaHit[];
	/** Whether something was left out. */
	truncated?: boolean;
	/** Add these fields to the same input to get the rest. */
	next?: NextResults;
	/** What else to know about this result, such as what was left out and why. */
	note?: string;
}
export interface ExaHit {
	/** The page's title. It can be empty. */
	title: string;
	/** The page's address. */
	url: string;
	/** As ISO 8601, if Exa knows it. */
	publishedDate?: string;
	/** If Exa knows it. */
	author?: string;
	/** How well the page matches. Only some types of search give one. */
	score?: number;
	/** The passages that match the query. */
	highlights: string[];
}
export interface FirecrawlSearchOptions {
	/** The service's key. Default: its environment variable, read at each call. An empty or explicitly `undefined` key means none, and the environment is not consulted. */
	apiKey?: string | undefined;
	/** Replaces the origin of every request, for a gateway or a test. A path in it is put before the service's own. */
	baseUrl?: string | undefined;
	/** The `User-Agent` header. Default: this package's name and version. */
	userAgent?: string | undefined;
}
export interface FirecrawlSearchInput {
	query: string;
	/** For each source, up to 100. Default 10. */
	limit?: number | undefined;
	/** Default ["web"]. */
	sources?: readonly FirecrawlSource[] | undefined;
	/** Only these, such as "example.com". */
	includeDomains?: readonly string[] | undefined;
	excludeDomains?: readonly string[] | undefined;
	/** To search from, such as "Germany" or "Austin,Texas,United States". */
	location?: string | undefined;
	/** Such as "de". Default: that of location, else "us". */
	country?: string | undefined;
	/** From a cut result. */
	offset?: number | undefined;
}
export type FirecrawlSource = "web" | "news" | "images";
export interface FirecrawlSearchResult {
	/** Web pages, then news, then images, each best first. */
	results: FirecrawlHit[];
	/** Whether something was left out. */
	truncated?: boolean;
	/** Add these fields to the same input to get the rest. */
	next?: NextResults;
	/** What else to know about this result, such as what was left out and why. */
	note?: string;
}
export interface FirecrawlHit {
	/** Where it was found. */
	source: FirecrawlSource;
	/** The page's address. For an image, that of the page that shows it. */
	url: string;
	/** The page's title. */
	title: string;
	/** A passage of the page. Empty for an image. */
	description: string;
	/** For news, in words such as "6 days ago". */
	date?: string;
	/** For news and images, the picture's address. */
	imageUrl?: string;
}
export interface BrightdataSearchOptions {
	/** The name of the account's SERP zone. Default: `SEARCH_BRIGHTDATA_SERP_ZONE`. */
	zone?: string | undefined;
	/** The service's key. Default: its environment variable, read at each call. An empty or explicitly `undefined` key means none, and the environment is not consulted. */
	apiKey?: string | undefined;
	/** Replaces the origin of every request, for a gateway or a test. A path in it is put before the service's own. */
	baseUrl?: string | undefined;
	/** The `User-Agent` header. Default: this package's name and version. */
	userAgent?: string | undefined;
}
export interface BrightdataSearchInput {
	/** Google's operators work. */
	query: string;
	/** Up to 50. Default 10. */
	limit?: number | undefined;
	/** To search from, such as "us". */
	country?: string | undefined;
	/** Such as "en" or "pt-br". */
	language?: string | undefined;
	/** From a cut result. */
	offset?: number | undefined;
}
export interface BrightdataSearchResult {
	/** In Google's order. */
	results: BrightDataHit[];
	/** Whether something was left out. */
	truncated?: boolean;
	/** Add these fields to the same input to get the rest. */
	next?: NextResults;
	/** What else to know about this result, such as what was left out and why. */
	note?: string;
}
export interface BrightDataHit {
	/** The page's title. */
	title: string;
	/** The page's own address. */
	url: string;
	/** A passage of the page. It can be empty. */
	description: string;
	/** Its place among the organic results, from 1. */
	rank: number;
}
export interface WeatherOptions {
	/** Default: `openweather` if there is a key for it, else `open-meteo`, which needs none but is for non-commercial use only. */
	provider?: WeatherProvider | undefined;
	/** The service's key. Default: its environment variable, read at each call. An empty or explicitly `undefined` key means none, and the environment is not consulted. */
	apiKey?: string | undefined;
	/** Replaces the origin of every request, for a gateway or a test. A path in it is put before the service's own. */
	baseUrl?: string | undefined;
	/** The `User-Agent` header. Default: this package's name and version. */
	userAgent?: string | undefined;
}
export type WeatherProvider = "open-meteo" | "openweather" | "weatherapi";
export interface WeatherInput {
	/** Such as "Portland, Maine" or "48.85,2.35". */
	location: string;
	/** Default "metric". */
	units?: WeatherUnits | undefined;
}
export type WeatherUnits = "metric" | "imperial";
export interface WeatherResult {
	/** The place that was chosen. */
	location: string;
	/** Now, in °C or °F. */
	temperature: number;
	/** Now, in words such as "light rain". */
	condition: string;
	/** Relative, in percent. Absent only if the provider leaves it out. */
	humidity?: number;
	/** In km/h or mph. Absent only if the provider leaves it out. */
	windSpeed?: number;
	/** Of every figure in the report. */
	units: WeatherUnits;
	/** Up to seven days, from today. */
	forecast: WeatherDay[];
	/** Whether something was left out. */
	truncated?: boolean;
	/** What else to know about this result, such as what was left out and why. */
	note?: string;
}
export interface WeatherDay {
	/** At the place, as YYYY-MM-DD. */
	date: string;
	/** In °C or °F. */
	high: number;
	/** In °C or °F. */
	low: number;
	/** In words. */
	condition: string;
	/** Present, and true, when the figures cover only a part of the day. */
	partial?: boolean;
}
export interface WikipediaSearchOptions {
	/** Replaces the origin of every request, for a gateway or a test. A path in it is put before the service's own. */
	baseUrl?: string | undefined;
	/** The `User-Agent` header. Default: this package's name and version. */
	userAgent?: string | undefined;
}
export interface WikipediaSearchInput {
	/** A few keywords, in the edition's language. */
	query: string;
	/** Up to 100. Default 10. */
	limit?: number | undefined;
	/** The edition, such as "fr" or "simple". Default "en". */
	language?: string | undefined;
	/** From a cut result. */
	offset?: number | undefined;
}
export interface WikipediaSearchResult {
	/** Best first. */
	results: WikipediaArticle[];
	/** Another spelling to try, when nothing was found. */
	suggestion?: string;
	/** Whether something was left out. */
	truncated?: boolean;
	/** Add these fields to the same input to get the rest. */
	next?: NextResults;
	/** What else to know about this result, such as what was left out and why. */
	note?: string;
}
export interface WikipediaArticle {
	/** The article's title. */
	title: string;
	/** The passage that matches. It can be empty. */
	snippet: string;
	/** The length of the whole article. */
	wordCount: number;
	/** The article's address. */
	url: string;
}
export interface PubmedSearchOptions {
	/** An address that NCBI can write to before it blocks a client. Default: none. */
	email?: string | undefined;
	/** The service's key. Default: its environment variable, read at each call. An empty or explicitly `undefined` key means none, and the environment is not consulted. */
	apiKey?: string | undefined;
	/** Replaces the origin of every request, for a gateway or a test. A path in it is put before the service's own. */
	baseUrl?: string | undefined;
	/** The `User-Agent` header. Default: this package's name and version. */
	userAgent?: string | undefined;
}
export interface PubmedSearchInput {
	/** AND, OR, NOT and tags such as [Title] or [MeSH Terms] work. */
	query: string;
	/** Up to 100. Default 10. */
	limit?: number | undefined;
	/** Default "relevance". */
	sort?: SearchOrder | undefined;
	/** From a cut result. */
	offset?: number | undefined;
}
export interface PubmedSearchResult {
	/** In the order asked for. */
	results: PubMedArticle[];
	/** Whether something was left out. */
	truncated?: boolean;
	/** Add these fields to the same input to get the rest. */
	next?: NextResults;
	/** What else to know about this result, such as what was left out and why. */
	note?: string;
}
export interface PubMedArticle {
	/** PubMed's id for it. */
	pmid: string;
	/** In square brackets if it is a translation. */
	title: string;
	/** People and groups, in the article's order. */
	authors: string[];
	/** The journal's name, or the book's. */
	journal: string;
	/** As the journal gives it, such as "1975 Apr". */
	publicationDate: string;
	/** If it has one. */
	doi?: string;
	/** Its page at PubMed. */
	url: string;
}
export interface LinearSearchOptions {
	/** The service's key. Default: its environment variable, read at each call. An empty or explicitly `undefined` key means none, and the environment is not consulted. */
	apiKey?: string | undefined;
	/** Replaces the origin of every request, for a gateway or a test. A path in it is put before the service's own. */
	baseUrl?: string | undefined;
	/** The `User-Agent` header. Default: this package's name and version. */
	userAgent?: string | undefined;
}
export interface LinearSearchInput {
	query: string;
	/** Only this team: a key such as "ENG", a name or an id. */
	teamId?: string | undefined;
	/** Up to 50. Default 10. */
	limit?: number | undefined;
	/** From a cut result. */
	cursor?: string | undefined;
}
export interface LinearSearchResult {
	/** The best match first. */
	issues: LinearIssue[];
	/** Whether something was left out. */
	truncated: boolean;
	/** Add these fields to the same input to get the rest. */
	next?: NextCursor;
	/** What else to know about this result, such as what was left out and why. */
	note?: string;
}
export interface LinearIssue {
	/** The UUID. */
	id: string;
	/** Such as "ENG-12". */
	identifier: string;
	/** One line. */
	title: string;
	/** In Markdown. */
	description: string | null;
	/** The name of the workflow state, such as "In Progress". */
	status: string;
	/** 0 none, 1 urgent, 2 high, 3 medium, 4 low. */
	priority: number;
	/** The person's name. */
	assignee: string | null;
	/** The project's name. */
	project: string | null;
	/** The labels' names. */
	labels: string[];
	/** The issue's page. */
	url: string;
}
export interface LinearIssueCreateOptions {
	/** The service's key. Default: its environment variable, read at each call. An empty or explicitly `undefined` key means none, and the environment is not consulted. */
	apiKey?: string | undefined;
	/** Replaces the origin of every request, for a gateway or a test. A path in it is put before the service's own. */
	baseUrl?: string | undefined;
	/** The `User-Agent` header. Default: this package's name and version. */
	userAgent?: string | undefined;
}
export interface LinearIssueCreateInput {
	title: string;
	/** A key such as "ENG", a name or an id. */
	teamId: string;
	/** The whole text, in Markdown. */
	description?: string | undefined;
	/** A name, an email address or "me". */
	assignee?: string | undefined;
	/** A name or id. */
	project?: string | undefined;
	/** 1 urgent, 2 high, 3 medium, 4 low. */
	priority?: number | undefined;
	/** Such as "In Progress". */
	state?: string | undefined;
	/** All its labels, up to 50. */
	labels?: readonly string[] | undefined;
}
export interface LinearIssueCreateResult {
	/** The issue as it now stands. If it is `truncated`, its description is still whole in Linear. */
	issue: LinearIssue;
	/** Whether something was left out. */
	truncated?: boolean;
	/** What else to know about this result, such as what was left out and why. */
	note?: string;
}
export interface LinearIssueUpdateOptions {
	/** The service's key. Default: its environment variable, read at each call. An empty or explicitly `undefined` key means none, and the environment is not consulted. */
	apiKey?: string | undefined;
	/** Replaces the origin of every request, for a gateway or a test. A path in it is put before the service's own. */
	baseUrl?: string | undefined;
	/** The `User-Agent` header. Default: this package's name and version. */
	userAgent?: string | undefined;
}
export interface LinearIssueUpdateInput {
	/** Such as "ENG-12". */
	id: string;
	title?: string | undefined;
	/** The whole text, in Markdown. */
	description?: string | undefined;
	/** A name, an email address or "me". */
	assignee?: string | undefined;
	/** A name or id. */
	project?: string | undefined;
	/** 1 urgent, 2 high, 3 medium, 4 low. */
	priority?: number | undefined;
	/** Such as "In Progress". */
	state?: string | undefined;
	/** All its labels, up to 50. */
	labels?: readonly string[] | undefined;
	/** Up to 50. Keeps the others. */
	addLabels?: readonly string[] | undefined;
	/** Up to 50. Keeps the others. */
	removeLabels?: readonly string[] | undefined;
	/** Fields to empty. */
	clear?: readonly LinearClearableField[] | undefined;
}
/** A field of an issue that can be empty. */
export type LinearClearableField = "description" | "assignee" | "project" | "priority" | "labels";
export interface LinearIssueUpdateResult {
	/** The issue as it now stands. If it is `truncated`, its description is still whole in Linear. */
	issue: LinearIssue;
	/** Whether something was left out. */
	truncated?: boolean;
	/** What else to know about this result, such as what was left out and why. */
	note?: string;
}
export interface LinearIssueDeleteOptions {
	/** The service's key. Default: its environment variable, read at each call. An empty or explicitly `undefined` key means none, and the environment is not consulted. */
	apiKey?: string | undefined;
	/** Replaces the origin of every request, for a gateway or a test. A path in it is put before the service's own. */
	baseUrl?: string | undefined;
	/** The `User-Agent` header. Default: this package's name and version. */
	userAgent?: string | undefined;
}
export interface LinearIssueDeleteInput {
	/** Such as "ENG-12". */
	id: string;
}
export interface LinearIssueDeleteResult {
	/** Always true: a failure throws. */
	success: boolean;
	/** The identifier or id that was given. */
	id: string;
}
export interface WebFetchOptions {
	/** The only places that can be reached, which may be private: origins, each optionally with a path prefix or a `*.` host. Default: every public address. */
	allowlist?: readonly string[] | undefined;
	/** Sent with every request, but not after a redirect to another origin. A header that could hold a credential needs an `allowlist`. */
	headers?: Record<string, string | undefined> | undefined;
	/** The `User-Agent` header. Default: this package's name and version. */
	userAgent?: string | undefined;
	/** Whether the model is shown an image that it fetches. It must be able to see images. Default: false. */
	images?: boolean | undefined;
}
export interface WebFetchInput {
	/** Reading starts at its #fragment. */
	url: string;
	/** Give only the passages with this text. */
	find?: string | undefined;
	/** Pages, slides or sheets: "3" or "3-5". */
	pages?: string | undefined;
	/** Keep menus, comments and the rest too. Use if something is missing. */
	fullPage?: boolean | undefined;
	/** From a cut result. */
	cursor?: string | undefined;
}
export interface WebFetchResult {
	/** The address after any redirects. */
	url: string;
	/** The title of an HTML page. */
	title?: string;
	/** The type that was served, such as "text/html". */
	contentType: string;
	/** Markdown for an HTML page or a document. Any other text is unchanged. */
	content: string;
	/** The kind of document or image. With it, `content` is not the file's own text. */
	format?: DocumentFormat;
	/** How many pages, slides, sheets or cells the whole document has. */
	totalPages?: number;
	/** An image's width in pixels, once it is turned upright. */
	width?: number;
	/** An image's height in pixels. */
	height?: number;
	/** The image that the model is shown, with the option `images`. */
	image?: ShownImage;
	/** Whether something was left out. */
	truncated: boolean;
	/** Add these fields to the same input to get the rest. */
	next?: NextCursor;
	/** What else to know about this result, such as what was left out and why. */
	note?: string;
}
export interface HttpGetOptions {
	/** The only places that can be reached, which may be private: origins, each optionally with a path prefix or a `*.` host. Default: every public address. */
	allowlist?: readonly string[] | undefined;
	/** Sent with every request, but not after a redirect to another origin. A header that could hold a credential needs an `allowlist`. */
	headers?: Record<string, string | undefined> | undefined;
	/** The `User-Agent` header. Default: this package's name and version. */
	userAgent?: string | undefined;
}
export interface HttpGetInput {
	url: string;
	/** From a cut result. */
	cursor?: string | undefined;
}
export interface HttpGetResult {
	/** The HTTP status, after any redirects. */
	status: number;
	/** The body's type, such as "application/json". */
	contentType: string;
	/** By name in lower case, without cookies. Empty on the later pages of a body. */
	headers: Record<string, string>;
	/** The body as text. */
	body: string;
	/** Whether something was left out. */
	truncated: boolean;
	/** Add these fields to the same input to get the rest. */
	next?: NextCursor;
	/** What else to know about this result, such as what was left out and why. */
	note?: string;
}
export interface HttpPostOptions {
	/** The only places that can be reached, which may be private: origins, each optionally with a path prefix or a `*.` host. Default: every public address. */
	allowlist?: readonly string[] | undefined;
	/** Sent with every request, but not after a redirect to another origin. A header that could hold a credential needs an `allowlist`. */
	headers?: Record<string, string | undefined> | undefined;
	/** The `User-Agent` header. Default: this package's name and version. */
	userAgent?: string | undefined;
}
export interface HttpPostInput {
	url: string;
	/** Sent exactly as it is. */
	body?: string | undefined;
	/** Default: JSON if the body is, else plain text. */
	contentType?: string | undefined;
}
export interface HttpPostResult {
	/** The HTTP status, after any redirects. */
	status: number;
	/** The body's type, such as "application/json". */
	contentType: string;
	/** By name in lower case, without cookies. Empty on the later pages of a body. */
	headers: Record<string, string>;
	/** The body as text. */
	body: string;
	/** Whether something was left out. */
	truncated: boolean;
	/** What else to know about this result, such as what was left out and why. */
	note?: string;
}
export interface HttpRequestOptions {
	/** The methods that `http_request` may use. Without any, the toolkit lacks that tool. */
	methods?: readonly HttpMethod[] | undefined;
	/** The only places that can be reached, which may be private: origins, each optionally with a path prefix or a `*.` host. Default: every public address. */
	allowlist?: readonly string[] | undefined;
	/** Sent with every request, but not after a redirect to another origin. A header that could hold a credential needs an `allowlist`. */
	headers?: Record<string, string | undefined> | undefined;
	/** The `User-Agent` header. Default: this package's name and version. */
	userAgent?: string | undefined;
}
export type HttpMethod = "GET" | "HEAD" | "OPTIONS" | "POST" | "PUT" | "PATCH" | "DELETE";
export interface HttpRequestInput {
	method: HttpMethod;
	url: string;
	/** Sent exactly as it is. */
	body?: string | undefined;
	/** Default: JSON if the body is, else plain text. */
	contentType?: string | undefined;
	/** Up to 50, such as "If-Match: \"v1\"". No credentials. */
	headers?: readonly string[] | undefined;
}
export interface HttpRequestResult {
	/** The HTTP status, after any redirects. */
	status: number;
	/** The body's type, such as "application/json". */
	contentType: string;
	/** By name in lower case, without cookies. Empty on the later pages of a body. */
	headers: Record<string, string>;
	/** The body as text. */
	body: string;
	/** Whether something was left out. */
	truncated: boolean;
	/** What else to know about this result, such as what was left out and why. */
	note?: string;
}
/** The options of a tool that has none of its own. */
export interface ScratchpadOptions {
}
export interface ScratchpadInput {
	operation: ScratchpadOperation;
	/** For all but "list". */
	key?: string | undefined;
	/** For "write", which replaces the note. */
	value?: string | undefined;
	/** From a cut result. */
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
	/** Whether something was left out. */
	truncated?: boolean;
	/** Add these fields to the same input to get the rest. */
	next?: NextCursor;
	/** What else to know about this result, such as what was left out and why. */
	note?: string;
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
	/** Best as an action, such as "export data to CSV". */
	feature: string;
	/** Default "user". */
	role?: string | undefined;
	/** Such as "I can analyze it in Excel". */
	benefit?: string | undefined;
	/** Testable conditions, up to 200. Default: generic ones. */
	acceptanceCriteria?: readonly string[] | undefined;
}
export interface UserStoryFormatterResult {
	/** Three lines: "As a …", "I want …" and "So that …". */
	userStory: string;
	/** Those given, or else some that restate the feature. */
	acceptanceCriteria: string[];
	/** Whether something was left out. */
	truncated?: boolean;
	/** What else to know about this result, such as what was left out and why. */
	note?: string;
}
/** The toolkit's options, which each of its tools is given. */
export interface SqlListTablesOptions {
	/** The path of a SQLite file, to be read in place of the callbacks. */
	sqlite?: string | undefined;
	/** The database's kind. Default: none, so a query must only read in all four. */
	dialect?: SqlDialect | undefined;
	/** The most rows in one result of `sql_query`. Default: 200. */
	maxRows?: number | undefined;
}
/** PostgreSQL and SQL Server have two names each. MariaDB counts as `mysql`. */
export type SqlDialect = "postgres" | "postgresql" | "mysql" | "sqlite" | "mssql" | "sqlserver";
export interface SqlListTablesInput {
	/** From a cut result. */
	offset?: number | undefined;
}
export interface SqlListTablesResult {
	/** In the order that `listTables` gave them. */
	tables: string[];
	/** Whether something was left out. */
	truncated?: boolean;
	/** Add these fields to the same input to get the rest. */
	next?: NextResults;
	/** What else to know about this result, such as what was left out and why. */
	note?: string;
}
/** The toolkit's options, which each of its tools is given. */
export interface SqlDescribeTableOptions {
	/** The path of a SQLite file, to be read in place of the callbacks. */
	sqlite?: string | undefined;
	/** The database's kind. Default: none, so a query must only read in all four. */
	dialect?: SqlDialect | undefined;
	/** The most rows in one result of `sql_query`. Default: 200. */
	maxRows?: number | undefined;
}
export interface SqlDescribeTableInput {
	table: string;
	/** From a cut result. */
	offset?: number | undefined;
}
export interface SqlDescribeTableResult {
	/** The name as `listTables` spells it. */
	table: string;
	/** What `describeTable` gave. With `sqlite`, each is `{ name, type, nullable, default?, generated? }`. */
	columns: unknown[];
	/** The columns of the primary key. Only with `sqlite`, on the first page, like the next two. */
	primaryKey?: string[];
	/** What the table refers to. */
	foreignKeys?: SqlForeignKey[];
	/** Without that of the primary key. */
	indexes?: SqlIndex[];
	/** Whether something was left out. */
	truncated?: boolean;
	/** Add these fields to the same input to get the rest. */
	next?: NextResults;
	/** What else to know about this result, such as what was left out and why. */
	note?: string;
}
export interface SqlForeignKey {
	/** In this table. */
	columns: string[];
	/** The table that they refer to. */
	table: string;
	/** The columns there, in the same order. */
	references: string[];
}
export interface SqlIndex {
	/** SQLite names that of a `UNIQUE` constraint itself. */
	name: string;
	/** In order, without expressions. */
	columns: string[];
	/** Whether no two rows can have the same values. */
	unique: boolean;
	/** Its `CREATE INDEX`, if it has an expression or covers only some rows. */
	definition?: string;
}
/** The toolkit's options, which each of its tools is given. */
export interface SqlQueryOptions {
	/** The path of a SQLite file, to be read in place of the callbacks. */
	sqlite?: string | undefined;
	/** The database's kind. Default: none, so a query must only read in all four. */
	dialect?: SqlDialect | undefined;
	/** The most rows in one result of `sql_query`. Default: 200. */
	maxRows?: number | undefined;
}
export interface SqlQueryInput {
	/** With its values written out. */
	query: string;
}
export interface SqlQueryResult {
	/** By column name. Big integers are strings, bytes are base64 and times are ISO 8601. */
	rows: (Record<string, unknown>)[];
	/** The columns in order, if a name is a number. JavaScript puts such keys first in a row. */
	columns?: string[];
	/** Whether something was left out. */
	truncated: boolean;
	/** What else to know about this result, such as what was left out and why. */
	note?: string;
}
/** The types of each built-in tool, by its default name. */
export interface Registry {
	read_file: {
		options: ReadFileOptions;
		input: ReadFileInput;
		result: ReadFileResult;
	};
	write_file: {
		options: WriteFileOptions;
		input: WriteFileInput;
		result: WriteFileResult;
	};
	edit_file: {
		options: EditFileOptions;
		input: EditFileInput;
		result: EditFileResult;
	};
	apply_patch: {
		options: ApplyPatchOptions;
		input: ApplyPatchInput;
		result: ApplyPatchResult;
	};
	list_files: {
		options: ListFilesOptions;
		input: ListFilesInput;
		result: ListFilesResult;
	};
	search_text: {
		options: SearchTextOptions;
		input: SearchTextInput;
		result: SearchTextResult;
	};
	delete_file: {
		options: DeleteFileOptions;
		input: DeleteFileInput;
		result: DeleteFileResult;
	};
	run_command: {
		options: RunCommandOptions;
		input: RunCommandInput;
		result: RunCommandResult;
	};
	job: {
		options: JobOptions;
		input: JobInput;
		result: JobResult;
	};
	git_diff: {
		options: GitDiffOptions;
		input: GitDiffInput;
		result: GitDiffResult;
	};
	run_vitest: {
		options: RunVitestOptions;
		input: RunVitestInput;
		result: RunVitestResult;
	};
	container_tool: {
		options: ContainerToolOptions;
		input: ContainerToolInput;
		result: ContainerToolResult;
	};
	ddg_search: {
		options: DdgSearchOptions;
		input: DdgSearchInput;
		result: DdgSearchResult;
	};
	web_search: {
		options: WebSearchOptions;
		input: WebSearchInput;
		result: WebSearchResult;
	};
	hackernews_search: {
		options: HackernewsSearchOptions;
		input: HackernewsSearchInput;
		result: HackernewsSearchResult;
	};
	exa_web_search: {
		options: ExaWebSearchOptions;
		input: ExaWebSearchInput;
		result: ExaWebSearchResult;
	};
	firecrawl_search: {
		options: FirecrawlSearchOptions;
		input: FirecrawlSearchInput;
		result: FirecrawlSearchResult;
	};
	brightdata_search: {
		options: BrightdataSearchOptions;
		input: BrightdataSearchInput;
		result: BrightdataSearchResult;
	};
	weather: {
		options: WeatherOptions;
		input: WeatherInput;
		result: WeatherResult;
	};
	wikipedia_search: {
		options: WikipediaSearchOptions;
		input: WikipediaSearchInput;
		result: WikipediaSearchResult;
	};
	pubmed_search: {
		options: PubmedSearchOptions;
		input: PubmedSearchInput;
		result: PubmedSearchResult;
	};
	linear_search: {
		options: LinearSearchOptions;
		input: LinearSearchInput;
		result: LinearSearchResult;
	};
	linear_issue_create: {
		options: LinearIssueCreateOptions;
		input: LinearIssueCreateInput;
		result: LinearIssueCreateResult;
	};
	linear_issue_update: {
		options: LinearIssueUpdateOptions;
		input: LinearIssueUpdateInput;
		result: LinearIssueUpdateResult;
	};
	linear_issue_delete: {
		options: LinearIssueDeleteOptions;
		input: LinearIssueDeleteInput;
		result: LinearIssueDeleteResult;
	};
	web_fetch: {
		options: WebFetchOptions;
		input: WebFetchInput;
		result: WebFetchResult;
	};
	http_get: {
		options: HttpGetOptions;
		input: HttpGetInput;
		result: HttpGetResult;
	};
	http_post: {
		options: HttpPostOptions;
		input: HttpPostInput;
		result: HttpPostResult;
	};
	http_request: {
		options: HttpRequestOptions;
		input: HttpRequestInput;
		result: HttpRequestResult;
	};
	scratchpad: {
		options: ScratchpadOptions;
		input: ScratchpadInput;
		result: ScratchpadResult;
	};
	user_story_formatter: {
		options: UserStoryFormatterOptions;
		input: UserStoryFormatterInput;
		result: UserStoryFormatterResult;
	};
	sql_list_tables: {
		options: SqlListTablesOptions;
		input: SqlListTablesInput;
		result: SqlListTablesResult;
	};
	sql_describe_table: {
		options: SqlDescribeTableOptions;
		input: SqlDescribeTableInput;
		result: SqlDescribeTableResult;
	};
	sql_query: {
		options: SqlQueryOptions;
		input: SqlQueryInput;
		result: SqlQueryResult;
	};
}
export interface SessionCommand {
	/** A line for a POSIX shell. */
	command: string;
	workingDirectory?: string;
	env?: Record<string, string>;
	abortSignal?: AbortSignal;
}
export interface SessionPath {
	path: string;
	abortSignal?: AbortSignal;
}
export interface SessionRunResult {
	exitCode: number;
	stdout: string;
	stderr: string;
	/** The lengths before the session cut them, if it did. */
	stdoutLength?: number;
	stderrLength?: number;
}
export interface SessionProcess {
	readonly stdout: ReadableStream<Uint8Array>;
	readonly stderr: ReadableStream<Uint8Array>;
	readonly stdin?: WritableStream<Uint8Array>;
	wait(): PromiseLike<{
		exitCode: number;
	}>;
	kill(): PromiseLike<void>;
	/** Keeps the process from holding the host alive. */
	unref?(): void;
}
/** A remote sandbox, as `ai` 7 defines it. The tools need `run` or `spawn`, and use the rest. */
export interface Session {
	run?(options: SessionCommand): PromiseLike<SessionRunResult>;
	spawn?(options: SessionCommand & {
		stdin?: boolean;
	}): PromiseLike<SessionProcess>;
	readBinaryFile?(options: SessionPath): PromiseLike<Uint8Array | null>;
	writeBinaryFile?(options: SessionPath & {
		content: Uint8Array;
	}): PromiseLike<void>;
}
type Unchecked = any;
/** The second argument of `execute`, as any major of the AI SDK passes it. */
export interface CallOptions {
	toolCallId?: string | undefined;
	abortSignal?: AbortSignal | undefined;
	messages?: readonly unknown[] | undefined;
	context?: unknown;
	experimental_context?: unknown;
	/** The sandbox that the file and command tools work in, unless they have the option `session`. */
	experimental_sandbox?: unknown;
}
/** The call options that hooks get: `context` is set on every major of the AI SDK. */
export interface HookOptions<Context = Unchecked> extends CallOptions {
	context: Context;
	/** What Mastra gives in place of a context. */
	requestContext?: Unchecked;
}
export type Effect = "reads" | "writes" | "destroys";
type ModelOutput = (argument: Unchecked) => Unchecked;
/** A plain AI SDK tool. */
export interface Tool<Input = Unchecked, Result = Unchecked> {
	name: string;
	description: string;
	inputSchema: Unchecked;
	/** The same object as `inputSchema`. */
	parameters: Unchecked;
	strict?: boolean;
	needsApproval?: Unchecked;
	/** The most that a call can do to the world. */
	effect?: Effect;
	execute: (input: Input, options?: CallOptions) => Promise<Result>;
}
/** A tool of this package. */
export interface BuiltInTool<Input = Unchecked, Result = Unchecked> extends Tool<Input, Result> {
	effect: Effect;
	/** A result as compact text for a model. It may come from a stored chat. */
	toText: (result: Result) => string;
	toModelOutput: ModelOutput;
}
/** What a call would change. */
export interface Preview {
	/** A unified diff. It is empty if nothing would change. */
	diff: string;
	/** Present if the change is larger than the diff, which then says so too. */
	truncated?: true;
}
/** A tool that changes files. */
export interface Previewing<Input = Unchecked> {
	/** Changes nothing, and fails where `execute` with the same arguments would be refused. */
	preview: (input: Input, options?: CallOptions) => Promise<Preview>;
}
type ContextOf<Schema> = Schema extends {
	"~standard": {
		types?: {
			output: infer Context;
		} | undefined;
	};
} ? Context : Schema extends {
	_type: infer Context;
} ? Context : Unchecked;
/** Names a conversation that outlasts one agent run, such as a chat or a team. */
export type Scope<Context = Unchecked> = string | ((options: HookOptions<Context>) => string);
/** Gives an option's value for one call. If it gives none, or throws, the call fails. */
export type ByCall<Value, Context = Unchecked> = (options: HookOptions<Context>) => Value | PromiseLike<Value>;
/** These options, where `root`, `cwd`, `env` and `headers` may also be functions of the call. */
export type WithByCall<Options, Context = Unchecked> = {
	[Name in keyof Options]: Options[Name] | (Name extends "root" | "cwd" ? ByCall<string, Context> : never) | (Name extends "env" | "headers" ? ByCall<Record<string, string>, Context> : never);
} & ("root" extends keyof Options ? SessionOption<Context> : unknown);
/** The option of the file and command tools. */
export interface SessionOption<Context = Unchecked> {
	/**
	 * The remote sandbox that the tool works in, instead of the host. `false` also keeps it from the
	 * call's `experimental_sandbox`, which is the default.
	 */
	session?: Session | ByCall<Session, Context> | false;
}
/** Whether a person must approve a call first. Where the AI SDK does not ask, the call is denied. */
export type NeedsApproval<Input, Context = Unchecked> = boolean | ((input: Input, options: HookOptions<Context>) => boolean | PromiseLike<boolean>);
/** The options that every tool takes. */
export interface ToolOptions<Input = Unchecked, Schema = unknown> extends ToolLimits {
	/** The tool's name: at most 64 letters, digits, underscores and hyphens. */
	name?: string | undefined;
	/** Replaces what the model reads about the tool. */
	description?: string | undefined;
	/** Whether a person must approve a call first. `'writes'` is true unless the tool only reads. */
	needsApproval?: NeedsApproval<Input, ContextOf<Schema>> | "writes" | undefined;
	/** The schema of this tool's entry in `toolsContext`, on `ai` 7. */
	contextSchema?: Schema | undefined;
	/** Whose state the call uses, if the tool holds any. Default: that of the agent run. */
	scope?: Scope<ContextOf<Schema>> | undefined;
}
/** A tool with the option `stream`. The last item of a call is its result. */
export type StreamingTool<Input, Result> = Omit<BuiltInTool<Input, Result>, "execute"> & {
	execute: (input: Input, options?: CallOptions) => AsyncIterable<Result>;
};
interface StreamOption<Stream extends boolean> {
	/** Makes commands and tests yield their output so far, as preliminary results. Default: false. */
	stream?: Stream | undefined;
}
type ToolThatMayStream<Input, Result, Stream> = Stream extends true ? StreamingTool<Input, Result> : BuiltInTool<Input, Result>;
/** Creates a tool. An unknown or mistyped option throws `invalid_config`. */
export type ToolFactory<Input, Result, Options, CanStream extends boolean = false, Extras = unknown> = <Schema = unknown, Stream extends boolean = false>(options?: WithByCall<Options, ContextOf<Schema>> & ToolOptions<Input, Schema> & (CanStream extends true ? StreamOption<Stream> : unknown)) => unknown extends Schema ? ToolThatMayStream<Input, Result, Stream> & Extras : ToolThatMayStream<Input, Result, Stream> & Extras & {
	contextSchema: Schema;
};
/** A tool with default options that is also its own factory. */
export type ReadyTool<Input, Result, Options, Extras = unknown> = BuiltInTool<Input, Result> & Extras & ToolFactory<Input, Result, Options, false, Extras>;
export interface ToolErrorOptions {
	retryable?: boolean | undefined;
	retryAfterMs?: number | undefined;
	cause?: unknown;
}
/** What every tool throws. The message tells the model what to try next, and holds no key. */
export declare class ToolError extends Error {
	readonly name: string;
	readonly code: ToolErrorCode;
	/** Whether the same call could succeed later. */
	readonly retryable: boolean;
	/** How long to wait first, where that is known. */
	readonly retryAfterMs?: number;
	constructor(code: ToolErrorCode, message: string, options?: ToolErrorOptions);
}
/** What a toolkit's callbacks get with each call. */
export interface CallbackOptions<Context = Unchecked> {
	/** Fires when the call is aborted or times out. Stopping the work is the callback's job. */
	signal: AbortSignal;
	/** The call's context, on every major of the AI SDK. */
	context: Context;
}
export interface DockerSessionOptions {
	/** The name or id of a running container. It needs `sh` and the usual programs, as BusyBox has. */
	container: string;
	/** The absolute folder that commands and relative paths start in. Default: the container's. */
	cwd?: string;
	/** The daemon's socket or address. Default: as for `containerTool`. */
	dockerSocket?: string | undefined;
}
type Kind = "file" | "directory" | "other";
type Writable = SessionProcess & {
	readonly stdin: WritableStream<Uint8Array>;
};
/** All of `ai` 7's sandbox session. */
export interface DockerSession {
	readonly description: string;
	run(options: SessionCommand): Promise<SessionRunResult>;
	spawn(options: SessionCommand & {
		stdin: true;
	}): Promise<Writable>;
	spawn(options: SessionCommand & {
		stdin?: boolean;
	}): Promise<SessionProcess>;
	readFile(options: SessionPath): Promise<ReadableStream<Uint8Array> | null>;
	readBinaryFile(options: SessionPath): Promise<Uint8Array | null>;
	readTextFile(options: SessionPath & {
		encoding?: string;
		startLine?: number;
		endLine?: number;
	}): Promise<string | null>;
	writeFile(options: SessionPath & {
		content: ReadableStream<Uint8Array>;
	}): Promise<void>;
	writeBinaryFile(options: SessionPath & {
		content: Uint8Array;
	}): Promise<void>;
	writeTextFile(options: SessionPath & {
		content: string;
		encoding?: string;
	}): Promise<void>;
	stat(options: SessionPath): Promise<{
		type: Kind;
		size: number;
	} | null>;
	listDirectory(options: SessionPath): Promise<{
		name: string;
		type: Kind | "symlink";
	}[] | null>;
	deleteFile(options: SessionPath): Promise<boolean>;
}
/** A session in a running container, for the option `session` or for `experimental_sandbox`. */
export declare function dockerSession(options: DockerSessionOptions): DockerSession;
declare const CHANGE_FILES: readonly [
	"write_file",
	"edit_file",
	"apply_patch",
	"delete_file"
];
type Name = keyof Registry;
type Input<N extends Name> = Registry[N]["input"];
type ExtrasOf<N extends Name> = N extends (typeof CHANGE_FILES)[number] ? Previewing<Input<N>> : unknown;
/** Related tools, with a passage for the system prompt that teaches a model to use them. */
export interface PromptedToolkit<Tools = Record<string, Unchecked> | readonly Unchecked[]> {
	name: string;
	description: string;
	/** A record by tool name. A kit of your own may hold an array of named tools instead. */
	tools: Tools;
	promptFragment: string;
	/** Ends what the kit's tools have left running. */
	close?(): unknown;
}
/** A toolkit whose tools can leave something running. */
export interface ClosableToolkit<Tools> extends PromptedToolkit<Tools> {
	/** Stops the jobs that this kit has started, and drops their logs. The tools still work afterwards. */
	close(): Promise<void>;
}
/** The options that every toolkit takes. */
export interface ToolkitOptions<Name extends string = string, Prefix extends string = string> extends Omit<ToolOptions, "name" | "description" | "needsApproval"> {
	/** The toolkit's name. */
	name?: string | undefined;
	/** The toolkit's description. */
	description?: string | undefined;
	/** Goes before each tool's name as it is, so that two kits of a kind can be combined. */
	prefix?: Prefix | undefined;
	/**
	 * `true` for every tool, `'writes'` for those that do more than read, or a rule for each tool by
	 * its name, with or without the prefix.
	 */
	needsApproval?: boolean | "writes" | {
		[N in Name | `${NoInfer<Prefix>}${Name}`]?: NeedsApproval<Unchecked> | undefined;
	} | undefined;
}
type Prefixed<Tools, Prefix extends string> = {
	[Name in keyof Tools & string as `${Prefix}${Name}`]: Tools[Name];
};
type ReadingName = "read_file" | "list_files" | "search_text" | "git_diff";
type CodingName = ReadingName | "write_file" | "edit_file" | "apply_patch" | "delete_file" | "run_command" | "job" | "run_vitest";
type ToolsNamed<Name extends CodingName, Streaming> = {
	[N in Name]: N extends Streaming ? StreamingTool<Registry[N]["input"], Registry[N]["result"]> : BuiltInTool<Registry[N]["input"], Registry[N]["result"]> & ExtrasOf<N>;
};
/** The tools of `codingToolkit`. Where `readOnly` may be true, only the four that read are sure. */
export type CodingTools<ReadOnly extends boolean = false, Stream extends boolean = false> = ToolsNamed<true extends ReadOnly ? ReadingName : CodingName, Stream extends true ? "run_command" | "run_vitest" : never>;
export interface CodingToolkitOptions<Prefix extends string = string, ReadOnly extends boolean = boolean, Stream extends boolean = false> extends WithByCall<RunCommandOptions>, StreamOption<Stream>, Pick<SearchTextOptions, "index">, Pick<ReadFileOptions, "images">, ToolkitOptions<CodingName, Prefix> {
	/** Leaves only `read_file`, `list_files`, `search_text` and `git_diff`. Default: false. */
	readOnly?: ReadOnly | undefined;
}
/** What a coding agent needs: files, search, commands, tests and the diff, all inside one root. */
export declare function codingToolkit<Prefix extends string = "", ReadOnly extends boolean = false, Stream extends boolean = false>(options?: CodingToolkitOptions<Prefix, ReadOnly, Stream>): ClosableToolkit<Prefixed<CodingTools<ReadOnly, Stream>, Prefix>>;
type ToolsOf<Kit> = Kit extends {
	tools: infer Tools;
} ? Tools extends readonly (infer Item extends {
	name: string;
})[] ? {
	[T in Item as T["name"]]: T;
} : Tools : never;
type AllTools<Kits extends readonly unknown[]> = Kits extends readonly [
	infer First,
	...infer Rest
] ? ToolsOf<First> & AllTools<Rest> : Kits extends readonly [
] ? unknown : ToolsOf<Kits[number]>;
/** One toolkit with the tools of all, and their fragments labelled. A duplicate name throws. */
export declare function combineToolkits<const Kits extends readonly PromptedToolkit[]>(...kits: Kits): ClosableToolkit<{
	[Name in keyof AllTools<Kits>]: AllTools<Kits>[Name];
}>;
type Awaitable<T> = T | PromiseLike<T>;
/**
 * Where `fileToolkit` keeps its files instead of the disk. Paths are absolute and POSIX, and have
 * passed the path policy. `undefined`, or an error with the code `ENOENT`, means "not there".
 */
export interface FileAdapter {
	readFile(path: string, options: CallbackOptions): Awaitable<string | Uint8Array | null | undefined>;
	writeFile(path: string, content: string, options: CallbackOptions): unknown;
	/** Gives names, or full paths from `/`, of the folder's own entries or of everything below it. */
	readdir(path: string, options: FileAdapterOptions): Awaitable<readonly string[] | null | undefined>;
	/** Gives times, and spares a listing from reading each file to learn its size. */
	stat?(path: string, options: FileAdapterOptions): Awaitable<FileAdapterStat | null | undefined>;
	/** For a store that needs a folder before a file can go in it. It may exist already. */
	mkdir?(path: string, options: CallbackOptions & {
		recursive: true;
	}): unknown;
	/** Stores what is not UTF-8 text. Without it, such a write is refused. */
	writeBytes?(path: string, content: Uint8Array, options: CallbackOptions): unknown;
}
/** The extra fields are never set. They let `node:fs/promises` pass for an adapter as it is. */
export type FileAdapterOptions = CallbackOptions & {
	encoding?: undefined;
	bigint?: undefined;
};
/** Node's `Stats` fits. */
export interface FileAdapterStat {
	size: number | bigint;
	mtime?: Date | string | number | undefined;
	isDirectory?: boolean | (() => boolean) | undefined;
}
type MaybeTimed<T> = Omit<T, "modified"> & {
	modified?: string;
};
export type FileListEntry = MaybeTimed<FileEntry>;
export type FileTools = {
	file_read: BuiltInTool<ReadFileInput, MaybeTimed<ReadFileResult>>;
	file_write: BuiltInTool<WriteFileInput, WriteFileResult> & Previewing<WriteFileInput>;
	file_list: BuiltInTool<ListFilesInput, Omit<ListFilesResult, "files"> & {
		files: FileListEntry[];
	}>;
};
export interface FileToolkitOptions<Prefix extends string = string> extends WithByCall<ReadFileOptions>, Pick<ListFilesOptions, "index">, ToolkitOptions<keyof FileTools, Prefix> {
	/** Holds the files instead of the disk. `root` is then a POSIX path in it, by default `/`. */
	fs?: FileAdapter;
}
/** Reads, writes and lists files under one root, on the disk or through your own `fs`. */
export declare function fileToolkit<const Prefix extends string = "">(options?: FileToolkitOptions<Prefix>): PromptedToolkit<Prefixed<FileTools, Prefix>>;
type ToolsNamed$1<Names extends keyof Registry> = {
	[Name in Names]: BuiltInTool<Registry[Name]["input"], Registry[Name]["result"]>;
};
export type HttpTools = ToolsNamed$1<"http_get" | "http_post">;
/** The tools of a kit that was given `methods`. */
export type RestTools = ToolsNamed$1<"http_get" | "http_post" | "http_request">;
export type HttpToolkitOptions<Prefix extends string = string> = WithByCall<Registry["http_get"]["options"]> & ToolkitOptions<keyof RestTools, Prefix> & {
	/** Adds `http_request`, for these methods only. */
	methods?: readonly HttpMethod[] | undefined;
};
/**
 * `http_get`, `http_post` and, with `methods`, `http_request`. They reach public addresses, or
 * those of an `allowlist`.
 */
export declare function httpToolkit<const Prefix extends string = "">(options: HttpToolkitOptions<Prefix> & {
	methods: readonly HttpMethod[];
}): PromptedToolkit<Prefixed<RestTools, Prefix>>;
export declare function httpToolkit<const Prefix extends string = "">(options?: HttpToolkitOptions<Prefix>): PromptedToolkit<Prefixed<HttpTools, Prefix>>;
export interface AnthropicEditorInput {
	command: string;
	path: string;
	file_text?: string | undefined;
	old_str?: string | undefined;
	new_str?: string | undefined;
	insert_line?: number | undefined;
	insert_text?: string | undefined;
	view_range?: readonly number[] | undefined;
}
type Executor<Input, Result> = (input: Input, options?: CallOptions) => Promise<Result>;
export interface OpenAIPatchInput {
	operation: {
		type: "create_file" | "update_file" | "delete_file";
		path: string;
		diff?: string;
	};
}
export interface OpenAIShellInput {
	action: {
		commands: readonly string[];
		timeoutMs?: number | undefined;
		maxOutputLength?: number | undefined;
	};
}
export interface OpenAIShellOutput {
	stdout: string;
	stderr: string;
	outcome: {
		type: "timeout";
	} | {
		type: "exit";
		exitCode: number;
	};
}
export interface ProviderExecutors {
	anthropicBash: Executor<{
		command?: string | undefined;
		restart?: boolean | undefined;
	}, string>;
	anthropicTextEditor: Executor<AnthropicEditorInput, string>;
	openaiApplyPatch: Executor<OpenAIPatchInput, {
		status: "completed" | "failed";
		output: string;
	}>;
	openaiShell: Executor<OpenAIShellInput, {
		output: OpenAIShellOutput[];
	}>;
}
/** The `execute` of Anthropic's and OpenAI's own tools, behind the policy of `codingToolkit`. */
export declare function providerExecutors(options?: CodingToolkitOptions): ProviderExecutors;
export type SqlTools = {
	[Name in "sql_list_tables" | "sql_describe_table" | "sql_query"]: BuiltInTool<Registry[Name]["input"], Registry[Name]["result"]>;
};
/** The `next` of a cut list of tables or columns. */
export type SqlNext = NextResults;
export interface SqlExecuteOptions extends CallbackOptions {
	/** The most rows that the model is shown. Fetch one more, so that a cut can be seen. */
	maxRows: number;
}
/** Your database driver. Each callback may return its result or a promise of it. */
export interface SqlDriver {
	/** Runs a checked statement. Returns rows, `{ rows, fields }` or mysql2's `[rows, fields]`. */
	execute(query: string, options: SqlExecuteOptions): unknown;
	/** Returns the names of the tables. */
	listTables(options: CallbackOptions): readonly string[] | PromiseLike<readonly string[]>;
	/** Returns the columns, in any form that `execute` may. `table` is a name from `listTables`. */
	describeTable(table: string, options: CallbackOptions): unknown;
}
export interface SqlToolkitOptions<Prefix extends string = string> extends SqlDriver, Omit<SqlQueryOptions, "sqlite">, ToolkitOptions<keyof SqlTools, Prefix> {
}
export interface SqliteToolkitOptions<Prefix extends string = string> extends Omit<SqlQueryOptions, "dialect">, ToolkitOptions<keyof SqlTools, Prefix> {
	/** The path of a SQLite file, which is opened read-only. */
	sqlite: string;
	dialect?: "sqlite" | undefined;
}
/** Lets a model read a SQLite file, or any database through your driver. */
export declare function sqlToolkit<const Prefix extends string = "">(options: SqlToolkitOptions<Prefix> | SqliteToolkitOptions<Prefix>): PromptedToolkit<Prefixed<SqlTools, Prefix>>;
/** Runs a shell line or a program in a sandbox, to its end or as a background job. */
export declare const createSubprocessTool: ToolFactory<RunCommandInput, RunCommandResult, RunCommandOptions, true>;
/** Reads, waits on, writes to and stops the jobs of a `run_command` with the same root and scope. */
export declare const createJobTool: ToolFactory<JobInput, JobResult, JobOptions>;
/** Shows uncommitted changes or a range of commits, without protected files. Changes nothing. */
export declare const createGitDiffTool: ToolFactory<GitDiffInput, GitDiffResult, GitDiffOptions>;
/** Runs the project's own vitest in a sandbox, and gives each failure as data. */
export declare const createRunVitestTool: ToolFactory<RunVitestInput, RunVitestResult, RunVitestOptions, true>;
/** Lists, inspects, starts and stops Docker containers, and reads their logs. */
export declare const containerTool: ReadyTool<ContainerToolInput, ContainerToolResult, ContainerToolOptions, unknown>;
/** Reads a text or binary file inside the root, a page at a time. */
export declare const readFile: ReadyTool<ReadFileInput, ReadFileResult, ReadFileOptions, unknown>;
/** Creates or replaces a file atomically, unless that would destroy what the agent has not seen. */
export declare const writeFile: ReadyTool<WriteFileInput, WriteFileResult, WriteFileOptions, Previewing<WriteFileInput>>;
/** Replaces passages of a file, all or none, and changes no other byte. */
export declare const editFile: ReadyTool<EditFileInput, EditFileResult, EditFileOptions, Previewing<EditFileInput>>;
/** Adds, changes, moves and deletes files by a V4A patch or a unified diff, all or none. */
export declare const applyPatch: ReadyTool<ApplyPatchInput, ApplyPatchResult, ApplyPatchOptions, Previewing<ApplyPatchInput>>;
/** Lists a folder or a tree, sorted by path. */
export declare const listFiles: ReadyTool<ListFilesInput, ListFilesResult, ListFilesOptions, unknown>;
/** Deletes a file, a symlink or a folder, but never the root or a protected file. */
export declare const deleteFile: ReadyTool<DeleteFileInput, DeleteFileResult, DeleteFileOptions, Previewing<DeleteFileInput>>;
/** As `readFile`, with `node_modules/`, `.theo/` and lock files protected too. */
export declare const createReadFileTool: ToolFactory<ReadFileInput, ReadFileResult, ReadFileOptions>;
/** As `listFiles`, with `node_modules/`, `.theo/` and lock files protected too. */
export declare const createListDirTool: ToolFactory<ListFilesInput, ListFilesResult, ListFilesOptions>;
/** Searches the contents of files. `node_modules/`, `.theo/` and lock files are protected. */
export declare const createSearchTextTool: ToolFactory<SearchTextInput, SearchTextResult, SearchTextOptions>;
/** Searches Linear's issues by the words in them. */
export declare const linearSearch: ReadyTool<LinearSearchInput, LinearSearchResult, LinearSearchOptions, unknown>;
/** Creates a Linear issue. The request is never repeated, so it cannot make two. */
export declare const linearIssueCreate: ReadyTool<LinearIssueCreateInput, LinearIssueCreateResult, LinearIssueCreateOptions, unknown>;
/** Changes the given fields of a Linear issue, and no others. */
export declare const linearIssueUpdate: ReadyTool<LinearIssueUpdateInput, LinearIssueUpdateResult, LinearIssueUpdateOptions, unknown>;
/** Moves a Linear issue to the trash. */
export declare const linearIssueDelete: ReadyTool<LinearIssueDeleteInput, LinearIssueDeleteResult, LinearIssueDeleteOptions, unknown>;
/** Where `scratchpad` keeps its notes. Keys are SHA-256 digests in hex. */
export interface NoteStore {
	/** All the notes under a key, if it has any. Rejects if that cannot be known. */
	loadNotes(key: string): Promise<{
		text: string;
		version: string;
	} | undefined>;
	/** Atomically replaces them and gives true, if `version` is still the one that a load gives. */
	saveNotes(key: string, text: string, version: string | undefined): Promise<boolean>;
}
export interface NoteOptions {
	/** Keeps the notes in Redis, for every server and across restarts. Needs a `scope`. */
	store?: NoteStore | undefined;
}
/** Notes that last for one agent run, or for a `scope`. No other conversation sees them. */
export declare const scratchpad: ReadyTool<ScratchpadInput, ScratchpadResult, NoteOptions>;
/** Words a feature as a user story with acceptance criteria. It calls no model. */
export declare const userStoryFormatter: ReadyTool<UserStoryFormatterInput, UserStoryFormatterResult, UserStoryFormatterOptions, unknown>;
/** Searches the web with DuckDuckGo. It needs no key, but DuckDuckGo may block servers. */
export declare const ddgSearch: ReadyTool<DdgSearchInput, DdgSearchResult, DdgSearchOptions, unknown>;
/** Searches the web with one of six providers, and turns to others when that one fails. */
export declare const webSearch: ReadyTool<WebSearchInput, WebSearchResult, WebSearchOptions, unknown>;
/** Searches the stories of Hacker News. */
export declare const hackernewsSearch: ReadyTool<HackernewsSearchInput, HackernewsSearchResult, HackernewsSearchOptions, unknown>;
/** Searches the web by meaning with Exa, and gives the passages that match. */
export declare const exaSearch: ReadyTool<ExaWebSearchInput, ExaWebSearchResult, ExaWebSearchOptions, unknown>;
/** Searches the web, news and images with Firecrawl. */
export declare const firecrawlSearch: ReadyTool<FirecrawlSearchInput, FirecrawlSearchResult, FirecrawlSearchOptions, unknown>;
/** Gives Google's organic results, through Bright Data. */
export declare const brightDataSearch: ReadyTool<BrightdataSearchInput, BrightdataSearchResult, BrightdataSearchOptions, unknown>;
/** Searches Wikipedia in any language. */
export declare const wikipediaSearch: ReadyTool<WikipediaSearchInput, WikipediaSearchResult, WikipediaSearchOptions, unknown>;
/** Searches PubMed, keeping to NCBI's request limit across concurrent calls. */
export declare const pubmedSearch: ReadyTool<PubmedSearchInput, PubmedSearchResult, PubmedSearchOptions, unknown>;
/** The current weather and a daily forecast. The keyless default is for non-commercial use. */
export declare const weather: ReadyTool<WeatherInput, WeatherResult, WeatherOptions, unknown>;
/** Reads a web page's main content as Markdown. Reaches public addresses, or an `allowlist`. */
export declare const webFetch: ReadyTool<WebFetchInput, WebFetchResult, WebFetchOptions, unknown>;
type Eventually<T> = T | Promise<T>;
/** Where `cached` and `rateLimited` keep their state. Keys are SHA-256 digests in hex. */
export interface Store {
	/** The text kept under a key, unless it has expired. Counts as a use. */
	get(key: string): Eventually<string | undefined>;
	/** Keeps text for `ttl` ms, and drops the least recently used entries beyond `maxSize`. */
	set(key: string, text: string, limits: {
		ttl: number;
		maxSize: number;
	}): Eventually<void>;
	/**
	 * Atomically records a start and gives 0, unless `maxCalls` started in the last `windowMs`. Then
	 * it gives the milliseconds until there is room.
	 */
	take(key: string, limits: {
		maxCalls: number;
		windowMs: number;
	}): Eventually<number>;
}
/** Any AI SDK tool. `execute` is optional only because the types of `ai` 5 and 6 have it so. */
export interface AnyTool {
	inputSchema?: unknown;
	execute?: ((input: Unchecked, options: Unchecked) => unknown) | undefined;
}
type Execute<T> = T extends {
	execute?: infer Run;
} ? Extract<Run, (...args: Unchecked) => unknown> : never;
type Streamed<Outcome> = Outcome extends AsyncIterable<infer Result> ? Result : never;
type Returned<Outcome> = Outcome extends AsyncIterable<unknown> ? never : Awaited<Outcome>;
/** The input of a tool. */
export type InputOf<T> = Parameters<Execute<T>> extends [
] ? unknown : Parameters<Execute<T>>[0];
/** The result of a tool: what its `execute` returns, resolves to or yields. */
export type ResultOf<T> = Returned<ReturnType<Execute<T>>> | Streamed<ReturnType<Execute<T>>>;
type HookOptionsOf<T> = HookOptions<T extends {
	contextSchema: infer Schema;
} ? ContextOf<Schema> : ContextIn<Parameters<Execute<T>>[1]>>;
type ContextIn<Options> = Options extends {
	context: infer Context;
} ? string extends keyof Context ? Unchecked : Context : Unchecked;
type Key<T> = (input: InputOf<T>, options: HookOptionsOf<T>) => string;
type Delivered<Outcome, Result> = 0 extends 1 & Outcome ? Promise<Result> : Outcome extends AsyncIterable<unknown> ? AsyncIterable<Result> : Promise<Result>;
type Arguments<T> = Parameters<Execute<T>> extends [
	unknown,
	unknown
] ? Parameters<Execute<T>> : [
	input: InputOf<T>,
	options?: CallOptions
];
/** The tool `T` without its call signature, and with an `execute` that is always asynchronous. */
export type Wrapped<T, Result = ResultOf<T>, Replaced extends string = never> = T extends {
	execute?: never;
} ? never : Omit<T, "execute" | Replaced> & {
	execute: (...args: Arguments<T>) => Delivered<ReturnType<Execute<T>>, Result>;
};
export interface CachedOptions<T = AnyTool> {
	/** How long a result is kept, in milliseconds. Default: 300,000. */
	ttl?: number | undefined;
	/** The most results that are kept. The least recently used goes first. Default: 100. */
	maxSize?: number | undefined;
	/** Calls share a result only if this gives the same string. It stands in for the context. */
	key?: Key<T> | undefined;
	/** Shares the cache between processes. Default: this wrapper's memory. */
	store?: Store | undefined;
}
/** Answers a repeated call with a copy of the earlier result. */
export declare function cached<T extends AnyTool>(tool: T, options?: NoInfer<CachedOptions<T>>): Wrapped<T>;
export interface ComposeOptions<Parts extends readonly AnyTool[], Result> {
	/** They run in parallel, each with the fields that its own schema names. */
	tools: readonly [
		...Parts
	];
	/** Makes the result from those of the tools, which it gets in their order. */
	combine: (...results: NoInfer<{
		-readonly [N in keyof Parts]: ResultOf<Parts[N]>;
	}>) => Result;
	/** Default: the tools' names joined by `_and_`, or `composed_tool`. */
	name?: string | undefined;
	/** Default: the tools' descriptions. */
	description?: string | undefined;
}
type JoinedInput<Parts extends readonly unknown[]> = Parts extends readonly [
	infer First,
	...infer Rest
] ? (string extends keyof InputOf<First> ? unknown : InputOf<First>) & JoinedInput<Rest> : Parts extends readonly [
] ? unknown : InputOf<Parts[number]>;
/** One tool that runs several in parallel. Its input has the fields of them all. */
export declare function composeTool<Parts extends readonly AnyTool[], Result>(options: ComposeOptions<Parts, Result>): Tool<JoinedInput<Parts>, Awaited<Result>>;
export interface GuardedOptions<T = AnyTool> {
	/** Refuses the call by returning `false`, or by throwing an error that the model will read. */
	onBeforeCall: (input: InputOf<T>, options: HookOptionsOf<T>) => unknown;
}
/** Asks a hook before each call. Unlike a question to a person, it works on every host. */
export declare function guarded<T extends AnyTool>(tool: T, options: NoInfer<GuardedOptions<T>>): Wrapped<T>;
export interface LoggedOptions<T = AnyTool> {
	/** Called after each call that succeeds. For a streaming tool, with the last item. */
	logFn: (params: InputOf<T>, result: ResultOf<T>) => unknown;
	/** Called after each call that throws, or is aborted. */
	onError?: ((params: InputOf<T>, error: unknown) => unknown) | undefined;
}
/** Reports each call. The call neither waits for a logger nor fails with it. */
export declare function logged<T extends AnyTool>(tool: T, options: NoInfer<LoggedOptions<T>>): Wrapped<T>;
/** What `neverThrow` returns in place of an error. */
export interface ToolFailure {
	error: string;
	/** `internal` if the error was not a `ToolError`. */
	code: ToolErrorCode;
}
type ResultHooks = "toModelOutput" | "outputSchema";
/** Returns `{ error, code }` instead of throwing. An abort still rejects. */
export declare function neverThrow<T extends AnyTool>(tool: T): Wrapped<T, ResultOf<T> | ToolFailure, ResultHooks>;
export interface RateLimitedOptions<T = AnyTool> {
	/** The most calls that start in any window. */
	maxCalls: number;
	/** The length of the window, which slides. */
	windowMs: number;
	/** Whether one more call waits its turn. Default: it fails with `rate_limited`. */
	wait?: boolean | undefined;
	/** Gives each of its strings a limit of its own. Default: one limit for all calls. */
	key?: Key<T> | undefined;
	/** Shares the limit between processes. Default: this wrapper's memory. */
	store?: Store | undefined;
}
/** Lets at most `maxCalls` calls start in any `windowMs`. */
export declare function rateLimited<T extends AnyTool>(tool: T, options: NoInfer<RateLimitedOptions<T>>): Wrapped<T>;
/** A client or cluster of the `redis` package, from version 4 on, of `ioredis` or of `@upstash/redis`. */
export interface RedisClient {
	eval(script: string, ...rest: Unchecked[]): Promise<unknown>;
}
export interface RedisStoreOptions {
	/** Stores with the same namespace share one cache, one limit, and each scope's notes. */
	namespace: string;
	/** How long to wait for Redis before taking it to be down. Default: 1,000. */
	timeoutMs?: number | undefined;
}
/** A `store` for `cached`, `rateLimited` and `scratchpad` that many processes can share. Needs Redis 5. */
export declare function redisStore(client: RedisClient, options: RedisStoreOptions): Store & NoteStore;

export {};
