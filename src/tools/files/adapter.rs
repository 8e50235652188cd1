//! The tools of `fileToolkit` over an `fs` adapter. Their inputs and wording are the disk tools'.

use schemars::JsonSchema;
use serde::Serialize;

use super::encoding::Encoding;
use super::list::{self, ListFiles};
use super::read::{self, ReadFile, ReadFileNext, Source};
use super::write::{self, WriteFile};
use crate::tool::{Call, Code, Effect, NextCursor, Result, Tool, ToolError};
use crate::workspace::WorkspaceOptions;
use crate::workspace::adapter::{Adapter, Content, Stat};
use crate::workspace::lock::PathLock;
use crate::workspace::seen::{Seen, Version};
use crate::workspace::text::Charset;
use crate::workspace::walk::{AdapterWalk, Quota};

pub struct FileRead(ReadFile);
pub struct FileWrite(WriteFile);
pub struct FileList(ListFiles);

#[derive(Serialize, JsonSchema)]
pub struct ReadOutput {
    /// The text with its own line endings, without a BOM or line numbers.
    content: String,
    /// The size of the whole file, in bytes.
    size: usize,
    /// When the file last changed, as ISO 8601 in UTC. An adapter needs `stat` to tell.
    #[serde(skip_serializing_if = "Option::is_none")]
    modified: Option<String>,
    /// The encoding that `content` was read in.
    encoding: String,
    /// Whether the file goes on after `content`.
    truncated: bool,
    /// The input fields that read on.
    #[serde(skip_serializing_if = "Option::is_none")]
    next: Option<ReadFileNext>,
}

#[derive(Serialize, JsonSchema)]
pub struct ListOutput {
    /// Sorted by path.
    files: Vec<FileListEntry>,
    /// Whether there are more entries.
    truncated: bool,
    /// The input fields that list the rest.
    #[serde(skip_serializing_if = "Option::is_none")]
    next: Option<NextCursor>,
    /// What was left out, when the result is empty or something could not be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct FileListEntry {
    /// The last part of `path`.
    name: String,
    /// Relative to the root, with `/`.
    path: String,
    /// In bytes. 0 for a folder.
    size: u64,
    /// When it last changed, as ISO 8601 in UTC. An adapter needs `stat` to tell.
    #[serde(skip_serializing_if = "Option::is_none")]
    modified: Option<String>,
    /// Whether it is a folder.
    is_directory: bool,
}

impl Tool for FileRead {
    const NAME: &str = "file_read";
    const EFFECT: Effect = ReadFile::EFFECT;
    const ERRORS: &[Code] = ReadFile::ERRORS;
    const HOLDS_STATE: bool = true;
    type Options = WorkspaceOptions;
    type Input = read::Input;
    type Output = ReadOutput;

    fn new(options: WorkspaceOptions) -> Result<Self> {
        ReadFile::new(options).map(Self)
    }

    fn description(&self) -> String {
        self.0.description()
    }

    async fn run(&self, input: read::Input, call: &Call) -> Result<ReadOutput> {
        Adapter::with(&self.0.0, call, move |adapter| read(adapter, &input)).await
    }
}

impl Tool for FileWrite {
    const NAME: &str = "file_write";
    const EFFECT: Effect = WriteFile::EFFECT;
    const ERRORS: &[Code] = WriteFile::ERRORS;
    const HOLDS_STATE: bool = true;
    type Options = WorkspaceOptions;
    type Input = write::Input;
    type Output = write::Output;

    fn new(options: WorkspaceOptions) -> Result<Self> {
        WriteFile::new(options).map(Self)
    }

    fn description(&self) -> String {
        "Create a file, or replace all of an existing one. Read all of a file before you replace \
         it. Refuses to overwrite a file that has changed since you read it, or that you have \
         read only in part."
            .into()
    }

    async fn run(&self, input: write::Input, call: &Call) -> Result<write::Output> {
        Adapter::with(&self.0.0, call, move |adapter| write(adapter, &input)).await
    }
}

impl Tool for FileList {
    const NAME: &str = "file_list";
    const EFFECT: Effect = ListFiles::EFFECT;
    const ERRORS: &[Code] = ListFiles::ERRORS;
    type Options = WorkspaceOptions;
    type Input = list::Input;
    type Output = ListOutput;

    fn new(options: WorkspaceOptions) -> Result<Self> {
        ListFiles::new(options).map(Self)
    }

    fn description(&self) -> String {
        self.0.description()
    }

    async fn run(&self, input: list::Input, call: &Call) -> Result<ListOutput> {
        Adapter::with(&self.0.0, call, move |adapter| list(adapter, &input)).await
    }
}

fn read(adapter: &Adapter, input: &read::Input) -> Result<ReadOutput> {
    let place = adapter.resolve(&input.path)?;
    let Some(Content { bytes, modified }) = adapter.read(&place)? else {
        adapter.require_no_folder(&place)?;
        return Err(adapter.missing(&place));
    };
    let (size, version) = (bytes.len(), Version::of_content(&bytes));
    let excerpt = Source::in_memory(bytes, adapter.call).excerpt(input, &place.shown);
    let read::Excerpt { content, encoding, next, sight } =
        excerpt.map_err(|error| ToolError::io(&place.shown, error))?;
    Seen::of(&adapter.identity(&place)?, adapter.call).read(version, sight);
    Ok(ReadOutput { content, size, modified, encoding, truncated: next.is_some(), next })
}

fn write(adapter: &Adapter, input: &write::Input) -> Result<write::Output> {
    let encoding = input.encoding.as_deref().map(Encoding::named).transpose()?;
    let place = adapter.resolve(&input.path)?;
    write::require_file_name(&input.path)?;
    let identity = adapter.identity(&place)?;
    let _lock = PathLock::acquire(&identity, adapter.call)?;
    let seen = Seen::of(&identity, adapter.call).apart(adapter.is_scoped()?);
    let old = adapter.read(&place)?.map(|old| old.bytes);
    let stored = old.as_deref().and_then(Charset::of_bytes);
    let bytes = write::encode(&input.content, encoding, stored)?;
    if let Some(old) = old {
        seen.check_overwrite(Version::of_content(&old), &place.shown)?;
    } else {
        let has_folder = adapter.has_folder_for(&place)?;
        adapter.require_no_folder(&place)?;
        match input.create_dirs.unwrap_or(true) {
            true => adapter.create_parents(&place)?,
            false if has_folder => {}
            false => return Err(write::no_folder(&place.shown)),
        }
    }
    adapter.write(&place, &bytes)?;
    seen.wrote(Version::of_content(&bytes));
    Ok(write::Output { success: true, path: place.shown, size: bytes.len() })
}

fn list(adapter: &Adapter, input: &list::Input) -> Result<ListOutput> {
    let describe = |path: String, Stat { is_directory, size, modified }| {
        let name = path.rsplit('/').next().unwrap_or(&path).to_owned();
        FileListEntry { name, path, size, modified, is_directory }
    };
    let from = input.start()?;
    let walk = AdapterWalk::new(adapter, &input.selection(&from))?;
    let page = walk.gather(Quota::new(input.limit, adapter.call), describe)?;
    let next = page.following.map(|file| NextCursor::at(&file.path));
    Ok(ListOutput { files: page.items, truncated: next.is_some(), next, note: page.note })
}
