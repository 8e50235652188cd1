//! `listFiles`: the entries of a folder or a tree, sorted by path.

use std::io;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use crate::tool::{Call, Code, Effect, Execution, NextCursor, Result, Tool};
use crate::workspace::walk::{Batch, Entry, Pace, Quota, Selection, Walk};
use crate::workspace::{Root, Workspace, WorkspaceOptions, iso_time};

pub struct ListFiles(pub(super) Workspace);

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Input {
    /// The folder to list, relative to the workspace root. Default: the root.
    #[schemars(length(min = 1))]
    path: Option<String>,
    /// A glob, such as "*.ts" or "src/**/*.{ts,tsx}". Without a slash it matches names. With a
    /// slash or ** it matches paths below the folder, and looks in subfolders.
    #[schemars(length(min = 1, max = 4096))]
    pattern: Option<String>,
    /// Whether to list subfolders too. Default: false.
    #[serde(default)]
    recursive: bool,
    /// Whether to include what .gitignore files exclude from a recursive listing. Default: false.
    #[serde(default)]
    include_ignored: bool,
    /// The most entries to return. Default: as many as fit in one result.
    #[schemars(range(min = 1))]
    pub(super) limit: Option<usize>,
    /// Only to continue a cut result: the value of its `next.cursor`.
    #[schemars(length(min = 1))]
    cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    /// Sorted by path.
    // As JSON already, which the walk's threads make in parallel.
    #[schemars(with = "Vec<FileEntry>")]
    files: Vec<Box<RawValue>>,
    /// Whether there are more entries.
    truncated: bool,
    /// The input fields that list the rest.
    #[serde(skip_serializing_if = "Option::is_none")]
    next: Option<NextCursor>,
    /// What was left out, when the result is empty or something could not be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FileEntry {
    /// The last part of `path`.
    name: String,
    /// Relative to the root, with `/`.
    path: String,
    /// In bytes. 0 for a folder.
    size: u64,
    /// When it last changed, as ISO 8601 in UTC.
    modified: String,
    /// Also true for a symlink to a folder inside the root.
    is_directory: bool,
}

impl Tool for ListFiles {
    const NAME: &str = "list_files";
    const EFFECT: Effect = Effect::Reads;
    const ERRORS: &[Code] =
        &[Code::NotFound, Code::OutsideRoot, Code::ProtectedPath, Code::PermissionDenied];
    const EXECUTION: Execution = Execution::Blocking;
    type Options = WorkspaceOptions;
    type Input = Input;
    type Output = Output;

    fn new(options: WorkspaceOptions) -> Result<Self> {
        Workspace::new(options).map(Self)
    }

    fn description(&self) -> String {
        "List files and folders with their sizes and times, sorted by path. Use a pattern such as \
         \"**/*.test.ts\" to find files by name. Recursive listings skip what .gitignore excludes. \
         When the result has truncated: true, narrow the listing or call again with the fields of \
         next added."
            .into()
    }

    async fn run(&self, input: Input, call: &Call) -> Result<Output> {
        let root = self.0.open()?;
        let from = input.start()?;
        let selection = input.selection(&from);
        let page =
            Walk::new(&root, &selection)?.gather(Quota::new(input.limit, call), call, || {
                |entry, batch: &mut Batch<_>, _: &Pace| {
                    batch.push(to_raw_value(&describe(&root, entry)?)?);
                    Ok(())
                }
            })?;
        let following = page.following.and_then(|json| serde_json::from_str(json.get()).ok());
        let next = following.map(|file: FileEntry| NextCursor::at(&file.path));
        Ok(Output { files: page.items, truncated: next.is_some(), next, note: page.note })
    }
}

impl Input {
    /// The path that the page starts at.
    pub(super) fn start(&self) -> Result<String> {
        self.cursor.as_deref().map_or(Ok(String::new()), NextCursor::read)
    }

    pub(super) fn selection<'a>(&'a self, from: &'a str) -> Selection<'a> {
        Selection {
            path: self.path.as_deref(),
            pattern: self.pattern.as_deref(),
            recursive: self.recursive,
            include_ignored: self.include_ignored,
            from,
        }
    }
}

fn describe(root: &Root, entry: Entry) -> io::Result<FileEntry> {
    // A link that leads out of bounds, or nowhere, shows only as itself.
    let target = entry.kind.is_symlink().then(|| root.resolve(&entry.path).ok()?.metadata().ok());
    let metadata = target.flatten().map_or_else(|| entry.metadata(), Ok)?;
    Ok(FileEntry {
        name: entry.name().to_owned(),
        path: entry.path,
        size: if metadata.is_dir() { 0 } else { metadata.len() },
        modified: iso_time(metadata.modified()?.into_std()),
        is_directory: metadata.is_dir(),
    })
}
