//! `editFile`: replaces passages of a file, and changes no other byte.

mod codec;
mod diff;
mod indent;
mod lines;
mod loose;
mod nearest;
pub mod replace;

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::encoding::Encoding;
use crate::tool::{Call, Code, Effect, Execution, Result, Tool, ToolError};
use crate::workspace::lock::PathLock;
use crate::workspace::seen::{Seen, Version};
use crate::workspace::text::{Charset, not_text};
use crate::workspace::{Workspace, WorkspaceOptions};
use codec::Codec;

/// An edit holds a few copies of the file in memory.
const MAX_FILE_BYTES: usize = 64 << 20;
/// After this a diff is still right, but may be longer than it needs to be.
const DIFF_TIME: Duration = Duration::from_millis(200);

pub struct EditFile(Workspace);

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    /// The file's path, relative to the workspace root.
    #[schemars(length(min = 1))]
    path: String,
    /// The replacements, at most 1000. They apply in order, each to the result of the one before.
    #[schemars(length(min = 1, max = 1000))]
    edits: Vec<FileEdit>,
    /// Leave out, unless you had to give an encoding to read the file. Then give the same one.
    #[schemars(length(min = 1))]
    encoding: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FileEdit {
    /// The text to replace, copied from the file, with enough around it to occur only once.
    #[schemars(length(min = 1))]
    pub old_text: String,
    /// The text to put in its place. Empty to delete it.
    pub new_text: String,
    /// Whether to replace every occurrence of oldText. Default: false.
    #[serde(default)]
    pub replace_all: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    /// The file that was changed, relative to the root.
    path: String,
    /// How many passages were replaced, over all edits.
    replacements: usize,
    /// The change as a unified diff.
    diff: String,
    /// Present when `diff` was cut. The edits were all made.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
}

impl Tool for EditFile {
    const NAME: &str = "edit_file";
    const EFFECT: Effect = Effect::Writes;
    const ERRORS: &[Code] = &[
        Code::NoMatch,
        Code::AmbiguousMatch,
        Code::NotFound,
        Code::OutsideRoot,
        Code::ProtectedPath,
        Code::PermissionDenied,
        Code::NotAFile,
        Code::NotText,
        Code::TooLarge,
    ];
    const EXECUTION: Execution = Execution::Blocking;
    const HOLDS_STATE: bool = true;
    type Options = WorkspaceOptions;
    type Input = Input;
    type Output = Output;

    fn new(options: WorkspaceOptions) -> Result<Self> {
        Workspace::new(options).map(Self)
    }

    fn description(&self) -> String {
        "Change parts of an existing text file by replacing exact passages. Each oldText must \
         occur once, unless replaceAll is set. Either all edits are made or none. Returns a diff, \
         so there is no need to read the file again."
            .into()
    }

    async fn run(&self, input: Input, call: &Call) -> Result<Output> {
        let given = match input.encoding.as_deref().map(Encoding::named).transpose()? {
            Some(Encoding::Bytes(_)) => {
                return Err(Code::InvalidInput.error("`encoding` must be one of text."));
            }
            Some(Encoding::Text(charset)) => Some(charset),
            None => None,
        };
        let place = self.0.open()?.find(&input.path)?;
        let _lock = PathLock::acquire(&place.real, call)?;
        let opened = place.open_file()?;
        if opened.metadata.len() > MAX_FILE_BYTES as u64 {
            return Err(too_large());
        }
        let old_bytes = opened.read_up_to(u64::MAX).map_err(|error| place.failed(error))?;
        let charset = Charset::choose(&old_bytes, given).ok_or_else(|| not_text(&place.shown))?;
        let (old_text, codec) = Codec::decode(&old_bytes, charset, &place.shown)?;
        let (new_text, replacements) = apply_all(&old_text, &input.edits, &place.shown, call)
            .map_err(|error| codec.explain(error))?;
        if new_text != old_text {
            let new_bytes = codec.encode(&new_text)?;
            let metadata = place.replace(&new_bytes, Some(&opened.metadata), call)?;
            let before = Version::of(&opened.metadata, &old_bytes);
            Seen::of(&place.real, call).edited(before, Version::of(&metadata, &new_bytes));
        }
        let (diff, truncated) = diff::unified(&old_text, &new_text, &place.shown, call.budget());
        let diff = codec.shown(&diff).into_owned();
        Ok(Output { path: place.shown.clone(), replacements, diff, truncated })
    }
}

fn apply_all(text: &str, edits: &[FileEdit], shown: &str, call: &Call) -> Result<(String, usize)> {
    let mut text = text.to_owned();
    let mut replacements = 0;
    for (index, edit) in edits.iter().enumerate() {
        call.check()?;
        let (edited, count) = replace::apply(&text, edit).map_err(|error| {
            error.code.error(format!("{shown} is unchanged, as edits[{index}] failed. {error}"))
        })?;
        text = edited;
        replacements += count;
    }
    Ok((text, replacements))
}

fn too_large() -> ToolError {
    let limit = MAX_FILE_BYTES >> 20;
    Code::TooLarge.error(format!("A file cannot be over {limit} MiB before or after an edit."))
}
