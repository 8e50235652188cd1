//! `writeFile`: creates or replaces a whole file.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::encoding::Encoding;
use crate::tool::{Call, Code, Effect, Execution, Result, Tool, ToolError};
use crate::workspace::lock::PathLock;
use crate::workspace::seen::{Seen, Version, WHOLE_FILE_BYTES};
use crate::workspace::text::Charset;
use crate::workspace::{OpenFile, Place, Workspace, WorkspaceOptions};

pub struct WriteFile(pub(super) Workspace);

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Input {
    /// The file's path, relative to the workspace root.
    #[schemars(length(min = 1))]
    pub(super) path: String,
    /// The whole new content of the file.
    pub(super) content: String,
    /// Leave out for text: a new file gets UTF-8 and an existing one keeps its encoding. Use
    /// "base64" or "hex" when content stands for binary data.
    #[schemars(length(min = 1))]
    pub(super) encoding: Option<String>,
    /// Whether to create missing parent folders. Default: true.
    pub(super) create_dirs: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    /// Always true: a failure throws.
    pub(super) success: bool,
    /// The file that was written, relative to the root.
    pub(super) path: String,
    /// Its new size, in bytes.
    pub(super) size: usize,
}

impl Tool for WriteFile {
    const NAME: &str = "write_file";
    const EFFECT: Effect = Effect::Writes;
    const ERRORS: &[Code] = &[
        Code::Stale,
        Code::PartialRead,
        Code::NotFound,
        Code::OutsideRoot,
        Code::ProtectedPath,
        Code::PermissionDenied,
        Code::NotAFile,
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
        "Create a file, or replace all of an existing one. To change a part of a file, edit it \
         instead. Refuses to overwrite a file that has changed since you read it, or that you \
         have read only in part."
            .into()
    }

    async fn run(&self, input: Input, call: &Call) -> Result<Output> {
        let encoding = input.encoding.as_deref().map(Encoding::named).transpose()?;
        let place = self.0.open()?.resolve(&input.path)?;
        require_file_name(&input.path)?;
        let _lock = PathLock::acquire(&place.real, call)?;
        let seen = Seen::of(&place.real, call);
        let old = place.open_if_present()?;
        let mut stored = None;
        if let Some(old) = &old {
            let (version, charset) = examine(old, call).map_err(|error| place.failed(error))?;
            seen.check_overwrite(version, &place.shown)?;
            stored = charset;
        }
        let bytes = encode(&input.content, encoding, stored)?;
        if old.is_none() {
            ensure_folder(&place, input.create_dirs.unwrap_or(true))?;
        }
        let metadata = place.replace(&bytes, old.map(|old| old.metadata).as_ref(), call)?;
        seen.wrote(Version::of(&metadata, &bytes));
        Ok(Output { success: true, path: place.shown.clone(), size: bytes.len() })
    }
}

pub(super) fn require_file_name(path: &str) -> Result<()> {
    match path.ends_with(std::path::is_separator) {
        true => Err(Code::NotAFile.error(format!("{path} names a folder. Add the file's name."))),
        false => Ok(()),
    }
}

pub(super) fn no_folder(shown: &str) -> ToolError {
    Code::NotFound.error(format!("The folder of {shown} does not exist. Set createDirs."))
}

fn examine(old: &OpenFile, call: &Call) -> std::io::Result<(Version, Option<Charset>)> {
    if old.metadata.len() > WHOLE_FILE_BYTES {
        return Ok((Version::of(&old.metadata, &[]), Charset::of_file(&old.file, call)?));
    }
    let bytes = old.read_up_to(WHOLE_FILE_BYTES + 1)?;
    Ok((Version::of_content(&bytes), Charset::of_bytes(&bytes)))
}

pub(super) fn encode(
    content: &str,
    given: Option<Encoding>,
    stored: Option<Charset>,
) -> Result<Vec<u8>> {
    let charset = match given {
        Some(Encoding::Bytes(notation)) => return notation.decode(content),
        Some(Encoding::Text(given)) => {
            stored.filter(|stored| stored.encoding == given.encoding).unwrap_or(given)
        }
        None => stored.unwrap_or(Charset::UTF_8),
    };
    charset.encode(content.strip_prefix('\u{feff}').filter(|_| charset.bom).unwrap_or(content))
}

fn ensure_folder(place: &Place, may_create: bool) -> Result<()> {
    if may_create {
        place.create_parents().map_err(|error| place.failed(error))
    } else if place.real.parent().is_some_and(|folder| !folder.exists()) {
        Err(no_folder(&place.shown))
    } else {
        Ok(())
    }
}
