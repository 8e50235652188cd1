import { checkOptions, invalidOptions } from '../binding/options.js';
import { createTool } from '../binding/tool.js';
import type {
  FileEntry,
  ListFilesInput,
  ListFilesOptions,
  ListFilesResult,
  ReadFileInput,
  ReadFileOptions,
  ReadFileResult,
  Registry,
  WriteFileInput,
  WriteFileResult,
} from '../generated.js';
import type { BuiltInTool, Previewing, WithByCall } from '../types.js';
import { adapterCallbacks, type FileAdapter } from './file-adapter.js';
import {
  createToolkit,
  type Prefixed,
  type PromptedToolkit,
  type ToolkitOptions,
  type ToolMaker,
} from './toolkit.js';

export type { FileAdapter, FileAdapterOptions, FileAdapterStat } from './file-adapter.js';

/** An adapter needs `stat` to tell times. */
type MaybeTimed<T> = Omit<T, 'modified'> & { modified?: string };

export type FileListEntry = MaybeTimed<FileEntry>;

export type FileTools = {
  file_read: BuiltInTool<ReadFileInput, MaybeTimed<ReadFileResult>>;
  file_write: BuiltInTool<WriteFileInput, WriteFileResult> & Previewing<WriteFileInput>;
  file_list: BuiltInTool<
    ListFilesInput,
    Omit<ListFilesResult, 'files'> & { files: FileListEntry[] }
  >;
};

export interface FileToolkitOptions<Prefix extends string = string>
  extends WithByCall<ReadFileOptions>,
    Pick<ListFilesOptions, 'index'>,
    ToolkitOptions<keyof FileTools, Prefix> {
  /** Holds the files instead of the disk. `root` is then a POSIX path in it, by default `/`. */
  fs?: FileAdapter;
}

/** Reads, writes and lists files under one root, on the disk or through your own `fs`. */
export function fileToolkit<const Prefix extends string = ''>(
  options: FileToolkitOptions<Prefix> = {},
): PromptedToolkit<Prefixed<FileTools, Prefix>> {
  const { fs: _, index, images, ...rest } = checkOptions(options, {});
  // An adapter that is missing by mistake would hand the model the real disk.
  if ('fs' in options && options.fs === undefined) {
    throw invalidOptions('`fs` is undefined. Give it a value, or leave it out');
  }
  const callbacks = options.fs === undefined ? undefined : adapterCallbacks(options.fs);
  const maker =
    (inKit: keyof FileTools, name: keyof Registry, more = {}): ToolMaker =>
    (own) =>
      createTool(name, { ...own, ...more }, { callbacks, label: callbacks ? inKit : name });
  const tools = {
    file_read: maker('file_read', 'read_file', { images }),
    file_write: maker('file_write', 'write_file'),
    file_list: maker('file_list', 'list_files', { index }),
  };
  const prompt = (prefix: string): string =>
    `You can work with the files of one folder. Give paths relative to it.
- Find files with ${prefix}file_list, and a pattern such as "**/*.md". Do not guess paths.
- ${prefix}file_read gives a long file in pages. While a result has truncated: true, call again with the fields of next added.
- ${prefix}file_write replaces a whole file. To change one, read all of it, then write all of it back.
- Files that hold secrets are protected, so do not look for a way to reach them.`;
  const description = 'Read, write and list the files of one folder.';
  return createToolkit({ name: 'file', description, tools, prompt }, rest);
}
