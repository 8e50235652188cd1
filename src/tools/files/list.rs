//! `listFiles`: the entries of a folder or a tree, sorted by path.

use std::collections::{BTreeMap, HashSet};
use std::io;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolbox_core::budget::item_size;
use toolbox_core::schema::require;
use toolbox_core::{
    Aliases, Call, Code, Effect, Execution, Fields, NextCursor, Pace, Paging, Result, Text, Tool,
};
use toolbox_workspace::fs::Kind;
use toolbox_workspace::index::{IndexedWorkspace, WalkOptions};
use toolbox_workspace::walk::{Batch, Entry, Located, Plan, Selection, Walk, quoted};
use toolbox_workspace::{Root, iso_time};

pub struct ListFiles {
    workspace: IndexedWorkspace,
    text_only: bool,
}

/// Where a listing works, and what it must leave alone.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Options {
    #[serde(flatten)]
    walk: WalkOptions,
    /// For the MCP program, which sends only a result's text. Entries then have only what that
    /// shows, which spares a system call for each, and the budget counts that text.
    #[schemars(extend("internal" = true))]
    text_only: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Input {
    #[schemars(length(min = 1))]
    path: Option<String>,
    #[schemars(length(min = 1, max = 4096))]
    pattern: Option<String>,
    #[serde(default)]
    recursive: bool,
    #[schemars(range(min = 1))]
    depth: Option<usize>,
    #[serde(default)]
    include_ignored: bool,
    #[schemars(range(min = 1))]
    limit: Option<usize>,
    #[schemars(length(min = 1))]
    cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    /// Sorted by path.
    files: Vec<FileEntry>,
    #[serde(flatten)]
    paging: Paging<NextCursor>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(transform = require("name"), transform = require("size"), transform = require("modified"))]
pub struct FileEntry {
    /// The last part of `path`.
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    /// Relative to the root, with `/`.
    path: String,
    /// In bytes. 0 for a folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    size: Option<u64>,
    /// When it last changed, as ISO 8601 in UTC. An `fs` adapter needs `stat` to tell.
    #[serde(skip_serializing_if = "Option::is_none")]
    modified: Option<String>,
    /// Also true for a symlink to a folder inside the root.
    is_directory: bool,
}

impl Located for FileEntry {
    fn path(&self) -> &str {
        &self.path
    }

    fn size(&self, before: Option<&Self>) -> usize {
        if self.name.is_some() {
            return item_size(self);
        }
        let (folder, name) = split(&self.path);
        let is_labelled = before.is_some_and(|before| split(&before.path).0 == folder);
        let label = if is_labelled { 0 } else { quoted(folder).len() + ":\n".len() };
        label + quoted(name).len() + " ".len() + usize::from(self.is_directory)
    }
}

impl Tool for ListFiles {
    const NAME: &str = "list_files";
    const EFFECT: Effect = Effect::Reads;
    const ERRORS: &[Code] =
        &[Code::NotFound, Code::OutsideRoot, Code::ProtectedPath, Code::PermissionDenied];
    const EXECUTION: Execution = Execution::Walking;
    const READS_ENV: bool = true;
    type Options = Options;
    type Input = Input;
    type Output = Output;

    fn new(Options { walk, text_only }: Options) -> Result<Self> {
        Ok(Self { workspace: IndexedWorkspace::new(walk)?, text_only: text_only == Some(true) })
    }

    fn description(&self) -> String {
        "List a folder, or find files by a glob pattern like **/*.ts".into()
    }

    async fn run(&self, input: Input, call: &Call) -> Result<Output> {
        let indexed = self.workspace.open(call)?;
        let from: Option<String> = input.cursor.as_deref().map(NextCursor::read).transpose()?;
        let selection = Selection {
            path: input.path.as_deref(),
            pattern: input.pattern.as_deref(),
            recursive: input.recursive,
            depth: input.depth,
            include_ignored: input.include_ignored,
            from: from.as_deref().unwrap_or_default(),
            needle: None,
        };
        let plan = Plan::for_entries(input.limit, call);
        let page = Walk::new(&indexed, &selection)?.gather(plan, call, || {
            |entry: &Entry, batch: &mut Batch<_>, _: &Pace| {
                describe(&indexed.root, entry, self.text_only).map(|file| batch.push(file))
            }
        })?;
        indexed.root.check_session()?;
        let next = page.following.map(|file| NextCursor::at(&file.path));
        Ok(Output { files: page.items, paging: Paging::until(next).noting(page.notes) })
    }

    /// A line for each folder, such as `src/: a.ts lib/`. The root's line has no label.
    fn text(result: &Value, text: &mut Text) {
        let files = result.items("files");
        let paths = || files.iter().map(|file| file.text("path"));
        let labelled: HashSet<_> = paths()
            .flat_map(|path| path.match_indices('/').map(move |(slash, _)| &path[..slash]))
            .collect();
        let mut folders = BTreeMap::<_, Vec<_>>::new();
        // A folder that shows in a label is not named a second time.
        for (file, path) in files.iter().zip(paths()).filter(|it| !labelled.contains(it.1)) {
            let (folder, name) = split(path);
            let name = [name, if file.flag("isDirectory") { "/" } else { "" }].concat();
            folders.entry(folder).or_default().push(quoted(&name).into_owned());
        }
        for (folder, names) in folders {
            match folder {
                "" => text.line(names.join(" ")),
                _ => text.line(format_args!("{}: {}", quoted(folder), names.join(" "))),
            }
        }
        if files.is_empty() {
            text.remark("No files");
        }
    }

    fn accept_aliases(aliases: &mut Aliases) {
        aliases.rename(&["dir_path", "directory", "target_directory"], "path");
        aliases.rename(&["glob", "glob_pattern", "include"], "pattern");
        aliases.rename(&["maxDepth", "max_depth"], "depth");
        aliases.rename(&["head_limit"], "limit");
    }
}

/// The folder, with its slash, and the name.
fn split(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |slash| slash + 1))
}

fn describe(root: &Root, entry: &Entry, text_only: bool) -> io::Result<FileEntry> {
    // A link that leads out of bounds, or nowhere, shows only as itself.
    let target = (entry.kind == Kind::Symlink).then(|| root.look_up(&entry.path).ok()?.metadata);
    let (path, target) = (entry.path.clone(), target.flatten());
    if text_only {
        let is_directory = target.map_or(entry.kind, |target| target.kind) == Kind::Folder;
        return Ok(FileEntry { name: None, path, size: None, modified: None, is_directory });
    }
    let metadata = target.map_or_else(|| entry.metadata(), Ok)?;
    let is_directory = metadata.kind == Kind::Folder;
    Ok(FileEntry {
        name: Some(entry.name().to_owned()),
        path,
        size: Some(if is_directory { 0 } else { metadata.size }),
        modified: metadata.modified.map(iso_time),
        is_directory,
    })
}
