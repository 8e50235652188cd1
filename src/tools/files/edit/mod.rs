//! `editFile`: replaces passages of a file, and changes no other byte.

mod codec;
pub mod diff;
pub mod lines;
pub mod matching;
mod notebook;

use std::sync::Arc;
use std::time::Duration;

pub use codec::Codec;
use matching::{Choice, Edit};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use toolbox_convert::Container;
use toolbox_convert::notebook::Sources;
use toolbox_core::{
    Aliases, Call, Code, Effect, Execution, Fields, Memory, Paging, Result, TersePaging, Text,
    Tool, ToolError,
};
use toolbox_documents::charset::{Charset, not_text};
use toolbox_workspace::fs::FileContent;
use toolbox_workspace::{Place, Root, Workspace, WorkspaceOptions, Write, seen};

use super::encoding::{Encoding, guess_note};
use super::preview::{Outcome, Preview};
use super::{PATH_ALIASES, document, placeholder, version};

/// An edit holds a few copies of the file in memory.
pub const MAX_FILE_BYTES: usize = 64 << 20;
/// After this a diff is still right, but may be longer than it needs to be.
pub const DIFF_TIME: Duration = Duration::from_millis(200);

pub struct EditFile(Workspace);

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    #[schemars(length(min = 1))]
    path: String,
    #[schemars(length(min = 1, max = 1000))]
    edits: Vec<FileEdit>,
    #[schemars(length(min = 1))]
    encoding: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FileEdit {
    #[schemars(length(min = 1))]
    old_text: String,
    new_text: String,
    #[serde(default)]
    replace_all: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Output {
    /// The file that was changed, relative to the root.
    path: String,
    /// How many passages were replaced, over all edits.
    replacements: usize,
    /// The change as a unified diff. If it is `truncated`, the edits were still all made.
    diff: String,
    /// Present when the match was loose, or the new text was fitted to the file.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    adapted: bool,
    /// The file's state after the edits. With `previousVersion`, it lets a later write tell this
    /// conversation's changes from anyone else's.
    version: String,
    /// Its state before them.
    previous_version: String,
    #[serde(flatten)]
    paging: TersePaging,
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
    ];
    const EXECUTION: Execution = Execution::Blocking;
    const MEMORY: Memory = Memory::Files;
    type Options = WorkspaceOptions;
    type Input = Input;
    type Output = Outcome<Output>;

    fn new(options: WorkspaceOptions) -> Result<Self> {
        Workspace::new(options).map(Self)
    }

    fn description(&self) -> String {
        "Replace text in a file. Each oldText must occur once. Edits apply in order, all or none."
            .into()
    }

    fn accept_aliases(input: &mut Aliases) {
        input.rename(PATH_ALIASES, "path");
        let accept = |edit: &mut Map<String, Value>| {
            let mut edit = Aliases(edit);
            edit.rename(&["old_string", "oldString", "old_str"], "oldText");
            edit.rename(&["new_string", "newString", "new_str"], "newText");
        };
        // Other products take one edit, with its fields beside the path.
        if input.0.get("edits").is_none_or(Value::is_null) {
            let is_own =
                |name: &str| ["old", "new", "replace"].iter().any(|it| name.starts_with(it));
            let (edit, others): (Map<_, _>, _) =
                std::mem::take(input.0).into_iter().partition(|(name, _)| is_own(name));
            *input.0 = others;
            input.0.extend((!edit.is_empty()).then(|| ("edits".into(), json!([edit]))));
        }
        let edits = input.0.get_mut("edits").and_then(Value::as_array_mut);
        edits.into_iter().flatten().filter_map(Value::as_object_mut).for_each(accept);
    }

    fn text(result: &Value, text: &mut Text) {
        let diff = result.text("diff");
        if result.flag("adapted") {
            text.line("Edited, with the text adapted to the file:");
            text.line(diff::hunks(diff));
        } else if result.flag("truncated") {
            text.line(format_args!(
                "Made all {} replacements. Their diff is long",
                result["replacements"]
            ));
        } else if !diff.is_empty() {
            text.line(format_args!("Edited {}", diff::changed_lines(diff)));
        }
        version::remark(result, text);
    }

    async fn run(&self, input: Input, call: &Call) -> Result<Outcome<Output>> {
        let given = match input.encoding.as_deref().map(Encoding::named).transpose()? {
            Some(Encoding::Bytes(_)) => {
                return Err(Code::InvalidInput.error("`encoding` must be one of text."));
            }
            Some(Encoding::Text(charset)) => Some(charset),
            None => None,
        };
        let root = self.0.open(call)?;
        let place = root.resolve(&input.path)?;
        let mut is_diff_cut = false;
        let (mut output, written) = root.transaction(&[&place], call, |changes| {
            let old = read_whole(&root, &place)?;
            let container = Container::of(&old.bytes, &place.shown).filter(|_| given.is_none());
            if matches!(container, Some(Container::Pdf | Container::Office)) {
                return Err(document::not_editable(&place.shown));
            }
            let charset =
                Charset::choose(&old.bytes, given).ok_or_else(|| not_text(&place.shown))?;
            let (old_text, codec) = Codec::decode(&old.bytes, charset, &place.shown)?;
            let sources = (container == Some(Container::Notebook)).then(|| Sources::of(&old_text));
            let diff_of =
                |old: &str, new: &str| diff::unified(old, new, &place.shown, call.budget());
            let ((diff, is_cut), applied) = if let Some(sources) = sources.flatten() {
                let (applied, [before, after]) =
                    notebook::apply(&sources, &input.edits, &place.shown, call)?;
                (diff_of(&before, &after), applied)
            } else {
                let applied = apply_all(&old_text, &input.edits, &place.shown, call)
                    .map_err(|error| codec.explain(error))?;
                placeholder::check(&old_text, &applied.text, &place.shown)?;
                document::require_same_kind(&old, applied.text.as_bytes(), &place)?;
                (diff_of(&old_text, &applied.text), applied)
            };
            is_diff_cut = is_cut;
            let is_same = applied.text == old_text;
            if !is_same {
                let (old, bytes) = (Some(Arc::clone(&old)), codec.encode(&applied.text)?);
                changes.write(Write { place: place.clone(), source: old.clone(), old, bytes });
            }
            let version = seen::label(&place, old.version);
            Ok(Output {
                path: place.shown.clone(),
                replacements: applied.replacements,
                diff: codec.shown(&diff).into_owned(),
                adapted: applied.is_adapted && !is_same,
                previous_version: version.clone(),
                version,
                paging: Paging::default()
                    .cut_if(is_cut)
                    .noting(is_same.then_some("Nothing changed: the file has that text already."))
                    .noting(applied.notes.into_iter().filter(|_| !is_same))
                    .noting(guess_note(charset, given)),
            })
        })?;
        if call.is_preview() {
            return Ok(Outcome::Previewed(Preview::new(output.diff, is_diff_cut)));
        }
        written.into_iter().for_each(|file| output.version = file.version);
        Ok(Outcome::Done(output))
    }
}

pub fn read_whole(root: &Root, place: &Place) -> Result<Arc<FileContent>> {
    let file = place.read(MAX_FILE_BYTES as u64)?.ok_or_else(|| root.missing(place))?;
    if file.stream().is_some() { Err(too_large()) } else { Ok(Arc::new(file)) }
}

#[derive(Default)]
struct Applied {
    text: String,
    replacements: usize,
    is_adapted: bool,
    notes: Vec<String>,
}

fn apply_all(original: &str, edits: &[FileEdit], shown: &str, call: &Call) -> Result<Applied> {
    let mut all = Applied { text: original.to_owned(), ..Applied::default() };
    for (index, edit) in edits.iter().enumerate() {
        call.check()?;
        let edited = edit.apply(&all.text).map_err(|error| {
            let collision =
                (error.code == Code::NoMatch).then(|| collision(original, edits, index, call));
            let reason = collision.flatten().unwrap_or(error.message);
            error.code.error(format!("{shown} is unchanged, as edits[{index}] failed. {reason}"))
        })?;
        if edited.text == all.text {
            all.notes.push(format!("edits[{index}] changed nothing."));
        } else if edited.was_made {
            all.notes.push(format!(
                "The newText of edits[{index}] was there already, so it may now be doubled."
            ));
        }
        all.replacements += edited.replacements;
        all.is_adapted |= edited.is_adapted;
        all.text = edited.text;
    }
    Ok(all)
}

/// Names the earlier edit that took away the text of the one that `failed`, if one did.
fn collision(original: &str, edits: &[FileEdit], failed: usize, call: &Call) -> Option<String> {
    let mut text = original.to_owned();
    edits[failed].apply(&text).ok().filter(|_| failed > 0)?;
    let culprit = edits[..failed].iter().position(|edit| {
        text = edit.apply(&text).map(|edited| edited.text).unwrap_or_default();
        call.check().is_err() || edits[failed].apply(&text).is_err()
    })?;
    Some(format!(
        "It collides with edits[{culprit}], which changes the same text. Join the two into one edit."
    ))
}

impl FileEdit {
    fn apply(&self, text: &str) -> Result<matching::Edited> {
        let choice = if self.replace_all { Choice::All } else { Choice::Only };
        matching::apply(text, &Edit { old: &self.old_text, new: &self.new_text, choice })
    }
}

fn too_large() -> ToolError {
    let limit = MAX_FILE_BYTES >> 20;
    Code::TooLarge.error(format!("A file cannot be over {limit} MiB before or after an edit."))
}
