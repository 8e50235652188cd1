//! The one error type: a stable code for programs, and a message for the model.

use std::fmt;
use std::io::{self, ErrorKind};
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::budget::clip;
use crate::json::show_nul;
use crate::shortage;

pub type Result<T> = std::result::Result<T, ToolError>;

/// Messages quote input and replies, which can be of any size.
const MAX_MESSAGE_CHARS: usize = 4_000;

/// Why a call failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "ToolErrorCode")]
pub enum Code {
    /// The input does not fit the schema, or makes no sense.
    InvalidInput,
    /// The tool's options are wrong.
    InvalidConfig,
    /// The file, program, note or remote object does not exist.
    NotFound,
    /// The path leads out of the root.
    OutsideRoot,
    /// The path is in the protected set.
    ProtectedPath,
    /// The operating system refused.
    PermissionDenied,
    /// The path is a folder, a pipe or a device.
    NotAFile,
    /// The content is binary.
    NotText,
    /// The folder has content, and `recursive` is not set.
    NotEmpty,
    /// An edit's `oldText` is not in the file.
    NoMatch,
    /// The text or name fits in more than one place.
    AmbiguousMatch,
    /// The file changed after the agent read it.
    Stale,
    /// The agent has read only a part of the file that it would overwrite.
    PartialRead,
    /// The agent has not read the file that it would overwrite.
    NotRead,
    /// Something is past a stated limit.
    TooLarge,
    /// The deadline passed.
    Timeout,
    /// The URL policy refused the address.
    UrlNotAllowed,
    /// The SQL could write.
    NotReadOnly,
    /// The database refused the query.
    QueryFailed,
    /// The service needs a key, and none is set.
    MissingKey,
    /// The service refused the key.
    Unauthorized,
    /// Too many calls. `retryAfterMs` may say how long to wait.
    RateLimited,
    /// The service took the request for a bot's.
    Blocked,
    /// The service is down or out of reach.
    Unavailable,
    /// The reply is not what the service documents.
    BadResponse,
    /// A `guarded` hook refused the call.
    Denied,
    /// The operating system cannot confine commands.
    SandboxUnavailable,
    /// Any other failure of the disk or the system.
    Io,
    /// A fault in this package.
    Internal,
}

impl Code {
    /// An error of this kind. The message should tell the model what to try next.
    pub fn error(self, message: impl AsRef<str>) -> ToolError {
        ToolError {
            code: self,
            message: show_nul(clip(message.as_ref(), MAX_MESSAGE_CHARS).into_owned()),
            retryable: matches!(self, Self::Timeout | Self::RateLimited | Self::Unavailable),
            retry_after_ms: None,
        }
    }
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolError {
    pub code: Code,
    pub message: String,
    /// Whether the same call could succeed later.
    pub retryable: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_after_ms: Option<u64>,
}

impl ToolError {
    pub fn retry_after(mut self, wait: Duration) -> Self {
        self.retry_after_ms = Some(wait.as_millis().try_into().unwrap_or(u64::MAX));
        self
    }

    /// Explains a failed system call on `subject`, which is usually a path.
    pub fn io(subject: &str, error: io::Error) -> Self {
        let error = match error.downcast::<Self>() {
            Ok(own) => return own,
            Err(error) => error,
        };
        // cap-std says "unsupported" when it has no descriptor left to reach `/proc` with.
        let disguised = || (error.kind() == ErrorKind::Unsupported).then(shortage::probe)?.err();
        if let Some(shortage) = shortage::behind(&error).or_else(disguised) {
            let error = Code::Io.error(format!("Cannot use {subject}. {shortage}"));
            return Self { retryable: true, ..error };
        }
        let (code, problem) = match error.kind() {
            ErrorKind::NotFound => (Code::NotFound, "it does not exist"),
            ErrorKind::NotADirectory => (Code::NotFound, "a part of the path is not a folder"),
            ErrorKind::IsADirectory => (Code::NotAFile, "it is a folder"),
            ErrorKind::DirectoryNotEmpty => (Code::NotEmpty, "the folder is not empty"),
            ErrorKind::PermissionDenied => (Code::PermissionDenied, "permission denied"),
            ErrorKind::ReadOnlyFilesystem => (Code::PermissionDenied, "the disk is read-only"),
            ErrorKind::InvalidFilename => (Code::InvalidInput, "the name is too long or invalid"),
            _ => return Code::Io.error(format!("Cannot use {subject}: {error}.")),
        };
        code.error(format!("Cannot use {subject}: {problem}."))
    }
}

impl fmt::Display for ToolError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for ToolError {}

/// Lets an error pass through a reader and come out whole at [`ToolError::io`].
impl From<ToolError> for io::Error {
    fn from(error: ToolError) -> Self {
        Self::other(error)
    }
}
