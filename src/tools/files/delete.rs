//! `deleteFile`: removes a file, a symlink or a folder.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolbox_core::{Aliases, Call, Code, Effect, Execution, Fields, Result, Text, Tool};
use toolbox_workspace::fs::{Kind, WHOLE_FILE_BYTES};
use toolbox_workspace::{Place, Root, Workspace, WorkspaceOptions};

use super::PATH_ALIASES;
use super::preview::{Change, Outcome, Preview, Previewer, Side};

pub struct DeleteFile(Workspace);

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    #[schemars(length(min = 1))]
    path: String,
    /// For a folder with content.
    #[serde(default)]
    recursive: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    /// Always true: a failure throws.
    success: bool,
    /// What was deleted, relative to the root.
    path: String,
}

impl Tool for DeleteFile {
    const NAME: &str = "delete_file";
    const EFFECT: Effect = Effect::Destroys;
    const ERRORS: &[Code] = &[
        Code::NotEmpty,
        Code::NotFound,
        Code::OutsideRoot,
        Code::ProtectedPath,
        Code::PermissionDenied,
    ];
    const EXECUTION: Execution = Execution::Blocking;
    type Options = WorkspaceOptions;
    type Input = Input;
    type Output = Outcome<Output>;

    fn new(options: WorkspaceOptions) -> Result<Self> {
        Workspace::new(options).map(Self)
    }

    fn description(&self) -> String {
        "Delete a file or folder for good.".into()
    }

    fn accept_aliases(input: &mut Aliases) {
        input.rename(PATH_ALIASES, "path");
    }

    fn text(result: &Value, text: &mut Text) {
        text.line(format_args!("Deleted {}", result.text("path")));
    }

    async fn run(&self, input: Input, call: &Call) -> Result<Outcome<Output>> {
        let root = self.0.open(call)?;
        let place = root.find_link(&input.path)?;
        root.transaction(&[&place], call, |changes| changes.remove(&place, input.recursive, None))?;
        if call.is_preview() {
            return preview(&root, &place, call).map(Outcome::Previewed);
        }
        Ok(Outcome::Done(Output { success: true, path: place.shown }))
    }
}

/// A folder shows as the files in it. A link, and a file that may not be read, show by name only.
fn preview(root: &Root, place: &Place, call: &Call) -> Result<Preview> {
    let mut paths = if place.is_dir() { place.files_below(call)? } else { Vec::new() };
    if paths.is_empty() {
        paths.push([&*place.shown, if place.is_dir() { "/" } else { "" }].concat());
    }
    let read = |path: &str| {
        let file = root.resolve_link(path).ok()?;
        file.metadata.filter(|found| found.kind == Kind::File)?;
        file.read(WHOLE_FILE_BYTES).ok()?
    };
    let mut previewer = Previewer::new(paths.iter().map(String::as_str), call);
    for path in &paths {
        call.check()?;
        match previewer.has_room().then(|| read(path)).flatten() {
            Some(old) => previewer.add(Change(Some(Side::stored(path, &old)), None)),
            None => previewer.add_removal(path),
        }
    }
    Ok(previewer.finish())
}
