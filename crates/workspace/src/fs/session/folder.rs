//! A folder in a session.

use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::sync::Arc;

use super::SessionFileSystem;
use crate::fs::{FileSystem, Folder, Kind, Metadata, Source};

pub struct SessionFolder {
    pub fs: Arc<SessionFileSystem>,
    pub path: PathBuf,
}

impl Folder for SessionFolder {
    fn entries(&self) -> io::Result<Vec<(OsString, Option<Kind>)>> {
        if let Some(entries) = self.fs.known.lock().entries(&self.path) {
            return entries;
        }
        self.fs.prefetch_tree(&self.path, Some(1))?;
        self.fs.known.lock().entries(&self.path).ok_or(ErrorKind::NotFound)?
    }

    fn metadata(&self, name: &OsStr) -> io::Result<Metadata> {
        self.fs.metadata(&self.path.join(name))?.ok_or(ErrorKind::NotFound.into())
    }

    fn open_folder(&self, name: &OsStr) -> io::Result<Arc<dyn Folder>> {
        self.fs.open_folder(&self.path.join(name))
    }

    fn open_file(&self, name: &OsStr) -> io::Result<Source> {
        let path = self.path.join(name);
        let bytes = match self.fs.rule_file(&path) {
            Ok(bytes) => bytes,
            Err(_) => match self.fs.take_searched(&path) {
                Some(bytes) => bytes?,
                None => self.fs.read(&path, u64::MAX)?.bytes,
            },
        };
        Ok(Source::Bytes(bytes))
    }

    fn remove(&self, name: &OsStr, kind: Kind) -> io::Result<()> {
        self.fs.remove(&self.path.join(name), if kind == Kind::Folder { "folder" } else { "file" })
    }
}
