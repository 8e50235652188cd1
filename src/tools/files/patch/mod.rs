//! `applyPatch`: adds, changes, moves and deletes files, all or none.

mod chunks;
pub mod parse;
mod plan;

use parse::{Action, parse};
use plan::{Plan, Planned, Step};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use toolbox_core::{
    Aliases, Call, Code, Effect, Execution, Fields, Memory, Paging, Result, TersePaging, Text,
    Tool, ToolError,
};
use toolbox_workspace::{Workspace, WorkspaceOptions};

use super::preview::{Change, Outcome, Preview, Previewer, Side};
use super::version;

pub struct ApplyPatch(Workspace);

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    #[schemars(length(min = 1))]
    patch: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    /// In the order of the patch.
    files: Vec<PatchedFile>,
    /// The changes as a unified diff. If it is `truncated`, they were still all made.
    diff: String,
    #[serde(flatten)]
    paging: TersePaging,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PatchedFile {
    /// Relative to the root.
    path: String,
    /// Where a renamed file was.
    #[serde(skip_serializing_if = "Option::is_none")]
    old_path: Option<String>,
    /// What happened to the file.
    status: PatchStatus,
    /// Present when a chunk matched loosely.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    adapted: bool,
    /// As an edit gives it.
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<String>,
    /// As an edit gives it.
    #[serde(skip_serializing_if = "Option::is_none")]
    previous_version: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum PatchStatus {
    Added,
    Modified,
    Deleted,
    Renamed,
}

impl Tool for ApplyPatch {
    const NAME: &str = "apply_patch";
    const EFFECT: Effect = Effect::Destroys;
    const ERRORS: &[Code] = &[
        Code::NoMatch,
        Code::AmbiguousMatch,
        Code::NotRead,
        Code::Stale,
        Code::PartialRead,
        Code::NotFound,
        Code::OutsideRoot,
        Code::ProtectedPath,
        Code::PermissionDenied,
        Code::NotAFile,
        Code::NotText,
    ];
    const EXECUTION: Execution = Execution::Blocking;
    const MEMORY: Memory = Memory::Files;
    const READS_HISTORY: bool = true;
    type Options = WorkspaceOptions;
    type Input = Input;
    type Output = Outcome<Output>;

    fn new(options: WorkspaceOptions) -> Result<Self> {
        Workspace::new(options).map(Self)
    }

    fn description(&self) -> String {
        "Add, change, move or delete files with a unified diff or *** Begin Patch text.".into()
    }

    fn accept_aliases(input: &mut Aliases) {
        input.rename(&["input", "patchText", "diff"], "patch");
    }

    fn text(result: &Value, text: &mut Text) {
        for file in result.items("files") {
            let (status, path) = (file.text("status"), file.text("path"));
            match file["oldPath"].as_str() {
                Some(old) => text.line(format_args!("{status} {old} to {path}")),
                None => text.line(format_args!("{status} {path}")),
            }
            version::remark(file, text);
        }
        if result.items("files").iter().any(|file| file.flag("adapted")) {
            text.line("The text was adapted to the files:");
            text.line(result.text("diff"));
        } else if result.flag("truncated") {
            text.remark("All changes were made, and only their diff is cut");
        }
    }

    async fn run(&self, input: Input, call: &Call) -> Result<Outcome<Output>> {
        let sections = parse(&input.patch)?;
        let root = self.0.open(call)?;
        let steps = sections
            .iter()
            .map(|it| Step::resolve(&root, it).map_err(|error| failed(&it.path, error)));
        let steps = steps.collect::<Result<Vec<_>>>()?;
        let places: Vec<_> = steps.iter().flat_map(Step::places).collect();
        let (planned, written) = root.transaction(&places, call, |changes| {
            let mut plan = Plan { root: &root, call, files: Vec::new() };
            for step in &steps {
                plan.add(step, changes).map_err(|error| failed(&step.place.shown, error))?;
            }
            plan.commit(changes).map(|()| plan.files)
        })?;
        if call.is_preview() {
            return Ok(Outcome::Previewed(preview(&planned, call)));
        }
        let (mut output, mut budget) = (
            Output { files: Vec::new(), diff: String::new(), paging: Paging::default() },
            call.budget(),
        );
        let mut written = written.into_iter();
        for file in planned.iter().filter(|file| !is_moved_away(file, &planned)) {
            let mut described = describe(file);
            if let Some(written) = file.new.as_ref().and_then(|_| written.next()) {
                (described.version, described.previous_version) =
                    (Some(written.version), written.previous_version);
            }
            let (diff, is_cut) = change_of(file).diff(budget).unwrap_or_default();
            output.diff += budget.take_text(&diff);
            output.paging = output.paging.cut_if(is_cut);
            output.files.push(described);
        }
        Ok(Outcome::Done(output))
    }
}

fn failed(path: &str, error: ToolError) -> ToolError {
    error.code.error(format!("Nothing was changed, as the patch fails at {path}. {error}"))
}

fn moved_from(file: &Planned) -> Option<&String> {
    file.source.as_ref().map(|(path, _)| path).filter(|path| **path != file.place.shown)
}

fn is_moved_away(file: &Planned, all: &[Planned]) -> bool {
    file.new.is_none() && all.iter().any(|other| moved_from(other) == Some(&file.place.shown))
}

fn describe(file: &Planned) -> PatchedFile {
    let old_path = moved_from(file).cloned();
    let status = match (&file.old, &file.new) {
        (_, None) => PatchStatus::Deleted,
        _ if old_path.is_some() => PatchStatus::Renamed,
        (None, _) => PatchStatus::Added,
        _ => PatchStatus::Modified,
    };
    let path = file.place.shown.clone();
    PatchedFile {
        path,
        old_path,
        status,
        adapted: file.is_adapted,
        version: None,
        previous_version: None,
    }
}

fn change_of(file: &Planned) -> Change<'_> {
    let path = &*file.place.shown;
    let source = file.source.as_ref().map(|(path, source)| Side::stored(path, source));
    let before = source.or(file.old.as_ref().map(|old| Side::stored(path, old)));
    Change(before, file.new.as_ref().map(|bytes| Side::new(path, bytes)))
}

fn preview(planned: &[Planned], call: &Call) -> Preview {
    let mut previewer = Previewer::new(planned.iter().map(|file| &*file.place.shown), call);
    for file in planned.iter().filter(|file| !is_moved_away(file, planned)) {
        let path = &file.place.shown;
        // A move onto a file also destroys that file.
        if let Some(old) = file.old.as_ref().filter(|_| moved_from(file).is_some()) {
            previewer.add(Change(Some(Side::stored(path, old)), None));
        }
        match change_of(file) {
            Change(None, None) => previewer.add_removal(path),
            change => previewer.add(change),
        }
    }
    previewer.finish()
}

/// The calls of other tools that a patch amounts to, by which a toolkit asks for approval.
pub fn equivalent_calls(patch: &str) -> Vec<(&'static str, Value)> {
    let mut calls = Vec::new();
    for section in parse(patch).unwrap_or_default() {
        let (path, chunks) = (&section.path, section.chunks.iter());
        let content: String = chunks.clone().map(|chunk| &*chunk.new).collect();
        let edits: Vec<_> =
            chunks.map(|it| json!({ "oldText": it.old, "newText": it.new })).collect();
        let edit =
            (!edits.is_empty()).then(|| ("edit_file", json!({ "path": path, "edits": edits })));
        let delete = ("delete_file", json!({ "path": path }));
        let write = |path: &str| ("write_file", json!({ "path": path, "content": content }));
        match &section.action {
            Action::Add => calls.push(write(path)),
            Action::Delete => calls.push(delete),
            Action::Update => calls.extend(edit),
            Action::MoveTo(target) => calls.extend([delete, write(target)].into_iter().chain(edit)),
        }
    }
    calls
}
