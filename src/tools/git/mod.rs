//! `createGitDiffTool`: what has changed, as a list of files and a patch.

mod filtered;
mod kept;
mod page;
pub mod parse;
mod repository;
mod text;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::{self, BufReader};

use page::{Page, Position, Report};
use parse::{Change, ChangeStatus};
use repository::Repository;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolbox_core::budget::clip;
use toolbox_core::{
    Aliases, Call, Code, Definition, Effect, Execution, NextCursor, Paging, Result, Text, Tool,
    ToolError,
};
use toolbox_process::machine;
use toolbox_secrets::Secrets;
use toolbox_workspace::{Place, Policy, Root, Workspace, WorkspaceOptions};
use uuid::Uuid;

pub static TOOLS: &[Definition] = &[Definition::of::<GitDiff>()];

/// More paths than this might not fit on a command line.
const MAX_PATHSPECS: usize = 100;
const MAX_NAMES_CHARS: usize = 300;
const MAX_CONTEXT: u64 = 100_000;

pub struct GitDiff {
    workspace: Workspace,
    /// Tells its kept reports from those of a tool with another policy.
    id: Uuid,
}

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    #[serde(default)]
    staged: bool,
    /// As main or HEAD~1..HEAD
    #[schemars(length(min = 1, max = 1024))]
    range: Option<String>,
    #[schemars(length(min = 1))]
    path: Option<String>,
    context: Option<u64>,
    /// Only list files
    #[serde(default)]
    stat: bool,
    #[schemars(length(min = 1))]
    cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    /// Sorted by path. A long list goes on in the next page. `note` tells of what is left out:
    /// protected files, other repositories, or a path that git ignores. It also names the files
    /// that git would have filtered.
    files: Vec<ChangedFile>,
    /// A unified diff, with paths relative to the root. The pages join into one patch. Empty with
    /// `stat`.
    diff: String,
    #[serde(flatten)]
    paging: Paging<NextCursor>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ChangedFile {
    /// Relative to the root, with `/`.
    path: String,
    /// Where a renamed file was.
    #[serde(skip_serializing_if = "Option::is_none")]
    old_path: Option<String>,
    /// What happened to the file.
    status: ChangeStatus,
    /// Lines added. 0 for a binary file.
    additions: u64,
    /// Lines removed. 0 for a binary file.
    deletions: u64,
}

impl Tool for GitDiff {
    const NAME: &str = "git_diff";
    const EFFECT: Effect = Effect::Reads;
    const ERRORS: &[Code] = &[
        Code::NotFound,
        Code::OutsideRoot,
        Code::ProtectedPath,
        Code::PermissionDenied,
        Code::Stale,
    ];
    const EXECUTION: Execution = Execution::Walking;
    const READS_ENV: bool = true;
    type Options = WorkspaceOptions;
    type Input = Input;
    type Output = Output;

    fn new(options: WorkspaceOptions) -> Result<Self> {
        Ok(Self { workspace: Workspace::new(options)?, id: Uuid::new_v4() })
    }

    fn description(&self) -> String {
        "Show uncommitted changes, new files too.".into()
    }

    async fn run(&self, input: Input, call: &Call) -> Result<Output> {
        let from: Option<Position> = input.cursor.as_deref().map(NextCursor::read).transpose()?;
        if input.context.is_some_and(|lines| lines > MAX_CONTEXT) {
            return Err(
                Code::InvalidInput.error(format!("`context` must be at most {MAX_CONTEXT}."))
            );
        }
        let root = self.workspace.open(call)?;
        let scope = root.resolve(input.path.as_deref().unwrap_or("."))?;
        if !scope.real.starts_with(root.real()) {
            return Err(Code::OutsideRoot.error("A diff covers only paths inside the workspace."));
        }
        let Input { staged, range, context, stat, .. } = &input;
        let key =
            format!("{:?}", (self.id, root.key(), &scope.shown, staged, range, context, stat));
        let (mut report, expiry) = match from.and_then(|from| kept::take(&key, from)) {
            Some(kept) => kept,
            None => (compare(&input, &root, &scope, call).await?, kept::expiry()),
        };
        let Page { files, diff, next, notes } = report.page(from, call).map_err(unreadable)?;
        if next.is_some() && report.is_large() {
            kept::keep(key, report, expiry);
        }
        let paging = Paging::until(next.as_ref().map(NextCursor::at)).noting(notes);
        Ok(Output { files, diff, paging })
    }

    fn text(result: &Value, text: &mut Text) {
        text::write(result, text);
    }

    fn accept_aliases(input: &mut Aliases) {
        input.rename(&["file_path", "filePath"], "path");
        input.rename(&["cached"], "staged");
        input.rename(&["context_lines"], "context");
        input.ignore("description");
    }
}

async fn compare(input: &Input, root: &Root<'_>, scope: &Place, call: &Call) -> Result<Report> {
    // A file that is harmless now may have held a key on the other side of the diff.
    let policy = root.policy().by_name();
    let is_hidden = |path: &[u8]| protects(&policy, path);
    let mut repository = Repository::open(root.real(), call).await?;
    let sides = repository.sides(input.range.as_deref(), input.staged, is_hidden).await?;
    let pathspecs = pathspecs(&repository, &sides, &scope.shown, is_hidden).await?;
    let context = (!input.stat).then_some(input.context.unwrap_or(3));
    let mut report = BufReader::new(repository.diff(&sides, context, pathspecs).await?);

    let mut changes = parse::changes(&mut report).map_err(unreadable)?;
    changes.retain(|change| change.paths().any(|path| is_within(path, &scope.shown)));
    let hidden = changes.extract_if(.., |change| change.paths().any(is_hidden)).count();
    let mut notes = omissions(hidden, &repository.skipped, &scope.shown);
    if let Some(base) = &repository.base {
        let filtered = filtered::settle(&mut changes, &repository, root, call).await?;
        let doubt =
            "Git's filters were not run, so these may differ less than shown, or not at all";
        notes.extend(naming(doubt, &filtered));
        let mut inner = submodules(&repository, base, &changes).await?;
        inner
            .retain(|path| is_within(path.as_bytes(), &scope.shown) && !is_hidden(path.as_bytes()));
        let left_out = "Any uncommitted changes inside these submodules are left out";
        notes.extend(naming(left_out, &checked_out(inner, root, call)?));
    }
    if changes.is_empty() {
        // A misspelt path must not look like one without changes.
        root.find(&scope.shown)?;
        let folders = scope.real.ancestors().take_while(|folder| *folder != root.real());
        if !machine::existing(folders.map(|folder| folder.join(".git")).collect(), call)?.is_empty()
        {
            let advice = "Run git in that folder to see its changes";
            notes = vec![format!("{} belongs to a nested repository. {advice}.", scope.shown)];
        } else if scope.shown != "." && repository.ignores(&scope.shown).await {
            notes.push(format!("Git ignores {}, so it has no diff.", scope.shown));
        }
    }

    let mut secrets = Secrets::default();
    secrets.add_withheld(call.env()?.0.iter());
    machine::read_secrets(&mut secrets, root, call)?;
    Report::new(report, changes, notes, secrets.mask()?).map_err(unreadable)
}

fn unreadable(error: io::Error) -> ToolError {
    ToolError::io("git's output", error)
}

impl From<&Change> for ChangedFile {
    fn from(change: &Change) -> Self {
        let text = |path: &Vec<u8>| String::from_utf8_lossy(path).into_owned();
        Self {
            path: text(&change.path),
            old_path: change.old_path.as_ref().map(text),
            status: change.status,
            additions: change.additions,
            deletions: change.deletions,
        }
    }
}

/// Spares git the work outside `scope`. It must still see the protected files that are gone, or one
/// that was moved into `scope` would show as a new file.
async fn pathspecs(
    repository: &Repository<'_>,
    sides: &[String],
    scope: &str,
    is_hidden: impl Fn(&[u8]) -> bool,
) -> Result<Vec<OsString>> {
    if scope == "." {
        return Ok(Vec::new());
    }
    let deleted = repository.deleted(sides).await?;
    let hidden = parse::names(&deleted).filter(|path| is_hidden(path));
    let paths =
        hidden.chain([scope.as_bytes()]).map(|path| Some(str::from_utf8(path).ok()?.into()));
    let paths: Option<Vec<_>> = paths.collect();
    Ok(paths.filter(|paths| paths.len() <= MAX_PATHSPECS).unwrap_or_default())
}

/// Counts what is left out of `scope`: `hidden` changes, and the `skipped` untracked paths.
fn omissions(hidden: usize, skipped: &[Vec<u8>], scope: &str) -> Vec<String> {
    let skipped = skipped.iter().filter(|path| is_within(path, scope));
    let (nested, new): (Vec<_>, Vec<_>) = skipped.partition(|path| path.ends_with(b"/"));
    let counts = [
        ("Changed files left out as protected", hidden + new.len()),
        ("Nested repositories left out", nested.len()),
    ];
    let counts = counts.into_iter().filter(|(_, count)| *count > 0);
    counts.map(|(what, count)| format!("{what}: {count}.")).collect()
}

/// Those of the commit `base`, and the new ones.
async fn submodules(
    repository: &Repository<'_>,
    base: &str,
    changes: &[Change],
) -> Result<BTreeSet<String>> {
    let folders = repository.git(["ls-tree", "-r", "-d", "-z", base], Vec::new()).await?;
    let changed = changes.iter().filter(|change| change.is_submodule).map(|it| &it.path[..]);
    let paths = parse::submodules(&folders).chain(changed);
    Ok(paths.map(|path| String::from_utf8_lossy(path).into_owned()).collect())
}

fn checked_out(submodules: BTreeSet<String>, root: &Root, call: &Call) -> Result<Vec<String>> {
    if submodules.is_empty() {
        return Ok(Vec::new());
    }
    let marker = |path: &String| root.real().join(path).join(".git");
    let found = machine::existing(submodules.iter().map(marker).collect(), call)?;
    Ok(submodules.into_iter().filter(|path| found.contains(&marker(path))).collect())
}

/// A sentence that ends in `paths`, if there are any.
fn naming(what: &str, paths: &[String]) -> Option<String> {
    let names = paths.iter().map(|path| text::quoted(path)).collect::<Vec<_>>().join(", ");
    (!paths.is_empty()).then(|| format!("{what}: {}.", clip(&names, MAX_NAMES_CHARS)))
}

fn protects(policy: &Policy, path: &[u8]) -> bool {
    policy.protects(&String::from_utf8_lossy(path), false)
}

fn is_within(path: &[u8], scope: &str) -> bool {
    let rest = path.strip_prefix(scope.as_bytes());
    scope == "." || rest.is_some_and(|rest| matches!(rest.first(), None | Some(b'/')))
}
