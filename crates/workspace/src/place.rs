//! A path that has passed the policy.

use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use jiff::fmt::temporal::DateTimePrinter;
use toolbox_core::{Code, Result, ToolError};

use crate::fs::{FileContent, FileSystem, Folder, Kind, Metadata};

#[derive(Clone)]
pub struct Place {
    /// Absolute and free of symlinks, so one file has one such path.
    pub real: PathBuf,
    /// Relative to the root and with `/`, for results and messages.
    pub shown: String,
    /// What was there when the path was looked up.
    pub metadata: Option<Metadata>,
    pub(crate) fs: Arc<dyn FileSystem>,
}

impl Place {
    pub fn is_dir(&self) -> bool {
        self.metadata.is_some_and(|metadata| metadata.kind == Kind::Folder)
    }

    /// Explains a failed system call on this place.
    pub fn failed(&self, error: io::Error) -> ToolError {
        ToolError::io(&self.shown, error)
    }

    /// The file that is there now, if any. Of one over `max_bytes`, only the start may be read.
    pub fn read(&self, max_bytes: u64) -> Result<Option<FileContent>> {
        // Merely opening a device or a pipe can have effects, so look first.
        self.metadata.map_or(Ok(()), |metadata| self.require_file(metadata.kind))?;
        match self.fs.read(&self.real, max_bytes) {
            Ok(content) => self.require_file(content.metadata.kind).map(|()| Some(content)),
            Err(error) => match error.kind() {
                ErrorKind::NotFound => Ok(None),
                ErrorKind::IsADirectory => self.require_file(Kind::Folder).map(|()| None),
                _ => Err(self.failed(error)),
            },
        }
    }

    /// About how much memory a change of this file takes. A remote file counts as none, as its store
    /// could hang while the memory is held.
    pub(crate) fn bytes_to_change(&self) -> usize {
        const COPIES: usize = 4;
        const MAX_READ_BYTES: u64 = 64 << 20;
        let size = self.metadata.filter(|_| self.fs.is_local()).map_or(0, |found| found.size);
        COPIES * if size <= MAX_READ_BYTES { size as usize } else { 0 }
    }

    pub(crate) fn key(&self) -> PathBuf {
        self.fs.key(&self.real)
    }

    /// The folder that holds this place, and the name in it.
    pub(crate) fn open_parent(&self) -> io::Result<(Arc<dyn Folder>, &OsStr)> {
        let parts = self.real.parent().zip(self.real.file_name());
        let (folder, name) = parts.ok_or(ErrorKind::IsADirectory)?;
        Ok((self.fs.open_folder(folder)?, name))
    }

    fn require_file(&self, kind: Kind) -> Result<()> {
        let what = match kind {
            Kind::File => return Ok(()),
            Kind::Folder => "a folder. List it, or name a file in it",
            Kind::Symlink | Kind::Other => "a pipe, a socket or a device, not a regular file",
        };
        Err(Code::NotAFile.error(format!("{} is {what}.", self.shown)))
    }
}

/// ISO 8601 in UTC. Rounded in floating point, as Node does it, so that the two always agree.
pub fn iso_time(exact: Timestamp) -> String {
    const PRINTER: DateTimePrinter = DateTimePrinter::new().precision(Some(3));
    let millis = exact.as_second() as f64 * 1e3 + f64::from(exact.subsec_nanosecond()) / 1e6;
    PRINTER
        .timestamp_to_string(&Timestamp::from_millisecond(millis.round() as i64).unwrap_or(exact))
}
