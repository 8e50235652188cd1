//! A path that has passed the policy, and the I/O on it.

use std::fs::{File, FileType, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use cap_fs_ext::{FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::ambient_authority;
use cap_std::fs::{Dir, OpenOptions};
use jiff::Timestamp;
use jiff::fmt::temporal::DateTimePrinter;

use crate::tool::{Code, Result, ToolError};

pub struct Place {
    /// Absolute and free of symlinks, so one file has one such path.
    pub real: PathBuf,
    /// Relative to the root and with `/`, for results and messages.
    pub shown: String,
    /// What was there when the path was resolved.
    pub kind: Option<FileType>,
    /// The folder that I/O cannot leave: the root, or the top of the disk under `confine: false`.
    pub(super) anchor: PathBuf,
}

/// An open regular file.
pub struct OpenFile {
    pub file: File,
    pub metadata: Metadata,
}

impl Place {
    pub fn is_dir(&self) -> bool {
        self.kind.is_some_and(|kind| kind.is_dir())
    }

    /// Explains a failed system call on this place.
    pub fn failed(&self, error: io::Error) -> ToolError {
        ToolError::io(&self.shown, error)
    }

    pub fn open_file(&self) -> Result<OpenFile> {
        // Merely opening a device or a pipe can have effects, so look first.
        self.kind.map_or(Ok(()), |kind| self.require_file(kind))?;
        let open = || {
            let file = open_unfollowed(&self.open_anchor()?, self.below_anchor())?;
            Ok(OpenFile { metadata: file.metadata()?, file })
        };
        let opened = open().map_err(|error| self.failed(error))?;
        self.require_file(opened.metadata.file_type())?;
        Ok(opened)
    }

    /// The file that is there now, if any. For use under a lock, where `kind` may be out of date.
    pub fn open_if_present(&self) -> Result<Option<OpenFile>> {
        match self.open_file() {
            Err(error) if error.code == Code::NotFound => Ok(None),
            opened => opened.map(Some),
        }
    }

    pub fn metadata(&self) -> io::Result<cap_std::fs::Metadata> {
        self.open_anchor()?.metadata(Path::new(".").join(self.below_anchor()))
    }

    pub fn open_dir(&self) -> io::Result<Dir> {
        self.open_anchor()?.open_dir(Path::new(".").join(self.below_anchor()))
    }

    /// The folder that holds this place, and the name in it.
    pub fn open_parent(&self) -> io::Result<(Dir, &Path)> {
        let name = self.below_anchor().file_name().ok_or(io::ErrorKind::IsADirectory)?;
        Ok((self.open_anchor()?.open_dir(self.parent_below_anchor())?, Path::new(name)))
    }

    pub fn create_parents(&self) -> io::Result<()> {
        self.open_anchor()?.create_dir_all(self.parent_below_anchor())
    }

    fn open_anchor(&self) -> io::Result<Dir> {
        Dir::open_ambient_dir(&self.anchor, ambient_authority())
    }

    fn below_anchor(&self) -> &Path {
        self.real.strip_prefix(&self.anchor).unwrap_or(&self.real)
    }

    fn parent_below_anchor(&self) -> &Path {
        let parent = self.below_anchor().parent();
        parent.filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
    }

    fn require_file(&self, kind: FileType) -> Result<()> {
        let what = match kind {
            _ if kind.is_file() => return Ok(()),
            _ if kind.is_dir() => "a folder. List it, or name a file in it",
            _ => "a pipe, a socket or a device, not a regular file",
        };
        Err(Code::NotAFile.error(format!("{} is {what}.", self.shown)))
    }
}

impl OpenFile {
    /// Reads from the current position, up to `limit` bytes.
    pub fn read_up_to(&self, limit: u64) -> io::Result<Vec<u8>> {
        // One spare byte lets the end of the file show without growing the buffer.
        let mut bytes = vec![0; (self.metadata.len() + 1).min(limit) as usize];
        let filled = fill(&self.file, &mut bytes)?;
        if filled == bytes.len() {
            (&self.file).take(limit - filled as u64).read_to_end(&mut bytes)?;
        } else {
            bytes.truncate(filled);
        }
        Ok(bytes)
    }
}

/// Reads until `buffer` is full or the file ends. `read_to_end` would start with small reads, and
/// system calls are most of the time that a small file takes.
pub fn fill(mut file: &File, buffer: &mut [u8]) -> io::Result<usize> {
    let mut filled = 0;
    while filled < buffer.len() {
        match file.read(&mut buffer[filled..])? {
            0 => break,
            count => filled += count,
        }
    }
    Ok(filled)
}

/// Opens for reading, without following a last symlink or waiting for a pipe's writer.
pub(super) fn open_unfollowed(folder: &Dir, path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    options.read(true).follow(FollowSymlinks::No).nonblock(true);
    Ok(folder.open_with(path, &options)?.into_std())
}

/// ISO 8601 in UTC. Rounded in floating point, as Node does it, so that the two always agree.
pub fn iso_time(time: SystemTime) -> String {
    const PRINTER: DateTimePrinter = DateTimePrinter::new().precision(Some(3));
    let exact = Timestamp::try_from(time).unwrap_or(Timestamp::MAX);
    let millis = exact.as_second() as f64 * 1e3 + f64::from(exact.subsec_nanosecond()) / 1e6;
    PRINTER
        .timestamp_to_string(&Timestamp::from_millisecond(millis.round() as i64).unwrap_or(exact))
}
