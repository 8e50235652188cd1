//! `writeFile`: creates or replaces a whole file.

use std::borrow::Cow;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolbox_core::{Aliases, Call, Code, Effect, Execution, Fields, Memory, Result, Text, Tool};
use toolbox_documents::charset::Charset;
use toolbox_workspace::fs::{FileContent, WHOLE_FILE_BYTES};
use toolbox_workspace::{Place, Workspace, WorkspaceOptions, Write};

use super::edit::lines;
use super::encoding::Encoding;
use super::preview::{Change, Outcome, Previewer, Side};
use super::{PATH_ALIASES, document, placeholder, version};

pub struct WriteFile(Workspace);

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Input {
    #[schemars(length(min = 1))]
    path: String,
    content: String,
    /// base64 for binary
    #[schemars(length(min = 1))]
    encoding: Option<String>,
    /// Default true
    create_dirs: Option<bool>,
    /// Discard an unread file
    #[serde(default)]
    overwrite: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    /// Always true: a failure throws.
    success: bool,
    /// The file that was written, relative to the root.
    path: String,
    /// Its new size, in bytes.
    size: usize,
    /// Tells a later write that this conversation knows the file.
    version: String,
}

impl Tool for WriteFile {
    const NAME: &str = "write_file";
    const EFFECT: Effect = Effect::Writes;
    const ERRORS: &[Code] = &[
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
    const JSON_FIELDS: &[&str] = &["content"];
    type Options = WorkspaceOptions;
    type Input = Input;
    type Output = Outcome<Output>;

    fn new(options: WorkspaceOptions) -> Result<Self> {
        Workspace::new(options).map(Self)
    }

    fn description(&self) -> String {
        "Create a file, or replace one that you have fully read.".into()
    }

    fn accept_aliases(input: &mut Aliases) {
        input.rename(PATH_ALIASES, "path");
        input.rename(&["contents", "file_text"], "content");
    }

    fn text(result: &Value, text: &mut Text) {
        text.line(format_args!("Wrote {}", result.text("path")));
        version::remark(result, text);
    }

    async fn run(&self, input: Input, call: &Call) -> Result<Outcome<Output>> {
        let encoding = input.encoding.as_deref().map(Encoding::named).transpose()?;
        let root = self.0.open(call)?;
        let place = root.resolve_for(&input.path, &input.content)?;
        require_file_name(&input.path)?;
        let ((size, preview), mut written) = root.transaction(&[&place], call, |changes| {
            let old = place.read(WHOLE_FILE_BYTES)?;
            match &old {
                Some(old) => {
                    if !matches!(encoding, Some(Encoding::Bytes(_))) {
                        document::require_same_kind(old, input.content.as_bytes(), &place)?;
                    }
                    let seen = changes.require_seen(&place, old, input.overwrite);
                    seen.map_err(|error| document::explain_unseen(error, &old.bytes, &place))?;
                }
                None if changes.has_folder_for(&place)? || input.create_dirs != Some(false) => {}
                None => {
                    let problem = format!("The folder of {} does not exist", place.shown);
                    return Err(Code::NotFound.error(format!("{problem}. Set createDirs.")));
                }
            }
            let bytes = encode(&input.content, encoding, old.as_ref(), &place, call)?;
            let size = bytes.len();
            let preview = call.is_preview().then(|| {
                let (path, mut previewer) = (&*place.shown, Previewer::new([&*place.shown], call));
                let before = old.as_ref().map(|old| Side::stored(path, old));
                previewer.add(Change(before, Some(Side::new(path, &bytes))));
                previewer.finish()
            });
            changes.write(Write {
                place: place.clone(),
                old: old.map(Arc::new),
                bytes,
                source: None,
            });
            Ok((size, preview))
        })?;
        if let Some(preview) = preview {
            return Ok(Outcome::Previewed(preview));
        }
        let version = written.remove(0).version;
        Ok(Outcome::Done(Output { success: true, path: place.shown, size, version }))
    }
}

pub fn require_file_name(path: &str) -> Result<()> {
    match path.ends_with(std::path::is_separator) {
        true => Err(Code::NotAFile.error(format!("{path} names a folder. Add the file's name."))),
        false => Ok(()),
    }
}

/// The bytes of a whole file. Text keeps the encoding and the line endings of the `old` one.
pub fn encode(
    content: &str,
    given: Option<Encoding>,
    old: Option<&FileContent>,
    place: &Place,
    call: &Call,
) -> Result<Vec<u8>> {
    let stored = match old.map(|old| (old.stream(), &old.bytes)) {
        Some((Some(file), _)) => {
            Charset::of_file(file, call).map_err(|error| place.failed(error))?
        }
        Some((None, bytes)) => Charset::of_bytes(bytes),
        None => None,
    };
    let charset = match given {
        Some(Encoding::Bytes(notation)) => return notation.decode(content),
        Some(Encoding::Text(given)) => {
            stored.filter(|stored| stored.encoding == given.encoding).unwrap_or(given)
        }
        None => stored.unwrap_or(Charset::UTF_8),
    };
    let old_text = stored.zip(old).map(|(stored, old)| stored.decode(&old.bytes).0);
    let old_text = old_text.unwrap_or_default();
    placeholder::check(&old_text, content, &place.shown)?;
    let content = content.strip_prefix('\u{feff}').filter(|_| charset.bom).unwrap_or(content);
    let content = match lines::uniform_ending(&old_text) {
        Some(ending) if ending != "\n" && !content.contains('\r') => {
            content.replace('\n', ending).into()
        }
        _ => Cow::from(content),
    };
    charset.encode(&content)
}
