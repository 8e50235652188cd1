//! Where files are kept: on the [`Disk`], in a session, or behind the user's callbacks.
//!
//! A [`FileSystem`] only does I/O. The policy, the walker and every file tool are written once,
//! above it. Its paths are absolute, and have passed the policy.

mod attributes;
mod callbacks;
mod disk;
mod replace;
mod session;
mod writers;

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use callbacks::CallbackFileSystem;
pub(crate) use disk::Disk;
pub use disk::fill;
use jiff::Timestamp;
pub(crate) use session::{Reach, RemoteRepository, SessionFileSystem};
use toolbox_core::Call;
use xxhash_rust::xxh3::xxh3_64;

/// Files up to this size are read whole, and known by their content.
pub const WHOLE_FILE_BYTES: u64 = 8 << 20;

pub trait FileSystem: Send + Sync {
    /// Whether this is the machine's own disk. Any other store takes round trips.
    fn is_local(&self) -> bool;

    /// Whether a path must be followed a step at a time, with [`Self::read_link`].
    fn has_symlinks(&self) -> bool {
        self.is_local()
    }

    fn read_link(&self, _path: &Path) -> io::Result<PathBuf> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Names a file in locks and records, apart from the files of every other store.
    fn key(&self, path: &Path) -> PathBuf;

    /// What is at `path`, without following a last symlink. `None` if nothing is.
    fn metadata(&self, path: &Path) -> io::Result<Option<Metadata>>;

    /// Reads a regular file. Of one over `max_bytes`, it may read only the start.
    fn read(&self, path: &Path, max_bytes: u64) -> io::Result<FileContent>;

    fn open_folder(&self, path: &Path) -> io::Result<Arc<dyn Folder>>;

    /// Announces that a tree will be listed down to `depth`, so that one round trip can serve.
    fn prefetch_tree(&self, _path: &Path, _depth: Option<usize>) -> io::Result<()> {
        Ok(())
    }

    /// Whether the last change, which failed, may have been made all the same, or may yet be.
    fn is_in_doubt(&self) -> bool {
        false
    }

    /// Removes a folder with all that is in it, where the store can do that in one step.
    fn remove_tree(&self, _path: &Path) -> Option<io::Result<()>> {
        None
    }

    /// Creates a folder and its parents, where they are missing.
    fn create_folders(&self, path: &Path) -> io::Result<()>;

    /// Gives `None`, and changes nothing, if the draft's `old` is no longer what is there.
    fn replace(&self, path: &Path, draft: Draft, call: &Call) -> io::Result<Option<Version>>;
}

/// An open folder. None of its methods follows a symlink.
pub trait Folder: Send + Sync {
    /// Each name, with its kind where the listing tells that.
    fn entries(&self) -> io::Result<Vec<(OsString, Option<Kind>)>>;

    fn metadata(&self, name: &OsStr) -> io::Result<Metadata>;

    /// Announces the next calls of [`Self::metadata`], so that one round trip can serve many.
    fn prefetch(&self, _names: &mut dyn Iterator<Item = &OsStr>) -> io::Result<()> {
        Ok(())
    }

    fn open_folder(&self, name: &OsStr) -> io::Result<Arc<dyn Folder>>;

    fn open_file(&self, name: &OsStr) -> io::Result<Source>;

    /// Does the slow part of [`FileSystem::replace`], where the store can, and changes no file yet.
    fn prepare<'a>(&'a self, _name: &'a OsStr, _: Draft<'a>) -> io::Result<Option<Prepared<'a>>> {
        Ok(None)
    }

    /// Removes a file, a symlink or an empty folder.
    fn remove(&self, name: &OsStr, kind: Kind) -> io::Result<()>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
    Symlink,
    /// A pipe, a socket or a device.
    Other,
}

#[derive(Clone, Copy)]
pub struct Metadata {
    pub kind: Kind,
    pub size: u64,
    /// Not every store keeps times.
    pub modified: Option<Timestamp>,
}

/// A file as a walk opens it.
pub enum Source {
    File(File),
    Bytes(Vec<u8>),
}

/// A file as it was when it was read.
pub struct FileContent {
    pub metadata: Metadata,
    pub version: Version,
    /// All of the file, or the start of one that [`Self::stream`] gives.
    pub bytes: Vec<u8>,
    is_whole: bool,
    /// Only the disk has one.
    file: Option<File>,
    /// The permissions of a file in a session.
    mode: Option<u32>,
}

impl FileContent {
    /// The open file, if it was too large to be read whole.
    pub fn stream(&self) -> Option<&File> {
        self.file.as_ref().filter(|_| !self.is_whole)
    }

    /// Each version that a saved chat can know this content by. An older one has only the size and
    /// the time of a large file on the disk.
    pub(crate) fn versions(&self) -> impl Iterator<Item = Version> {
        let is_large = self.file.is_some() && self.metadata.size > WHOLE_FILE_BYTES;
        let older = is_large.then(|| Version::of(disk::size_and_time(self.metadata).as_bytes()));
        [self.version].into_iter().chain(older)
    }
}

/// A file's next content.
#[derive(Clone, Copy)]
pub struct Draft<'a> {
    pub bytes: &'a [u8],
    /// What it takes the place of.
    pub old: Option<&'a FileContent>,
    /// The file whose mode, owner and attributes it gets.
    pub like: Option<&'a FileContent>,
}

/// The rest of [`FileSystem::replace`]. Dropping it discards the draft.
pub type Prepared<'a> = Box<dyn FnOnce(&Call) -> io::Result<Option<Version>> + 'a>;

/// Tells one state of a file from another. It is saved in users' chats, so the hash must not change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Version(pub(crate) u32);

impl Version {
    /// A hash of the content sees a change within one tick of the clock, and ignores a mere `touch`.
    fn of(bytes: &[u8]) -> Self {
        Self((xxh3_64(bytes) % 1_000_000_000) as u32)
    }
}
