//! Files behind the user's `fs` adapter. `js/toolkits/file-adapter.ts` answers the questions.

use std::collections::{BTreeMap, HashMap};
use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::task::block_in_place;
use toolbox_core::{Call, Result, state};

use super::{Draft, FileContent, FileSystem, Folder, Kind, Metadata, Source, Version};
use crate::names::slashed;

/// How many entries the adapter is asked about at once, as each may take a round trip.
const STAT_BATCH: usize = 32;

/// The adapter, for one call on a thread that may block.
#[derive(Clone)]
pub struct CallbackFileSystem {
    call: Call,
    root: Arc<Path>,
    /// Tells this adapter from the others of the process.
    id: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stat {
    is_directory: bool,
    size: u64,
    /// In milliseconds since 1970.
    modified: Option<i64>,
}

/// A folder's names, each with the paths below it. Only a flat store, which lists whole trees, gives
/// any of those. An empty one marks a folder and no more.
type Children = BTreeMap<String, Vec<String>>;

impl CallbackFileSystem {
    pub fn new(root: &Path, call: &Call) -> Result<Self> {
        let id = ask(call, "id", &[])?;
        Ok(Self { call: call.clone(), root: root.into(), id })
    }

    fn ask<T: DeserializeOwned>(&self, callback: &str, path: &Path) -> io::Result<T> {
        Ok(ask(&self.call, callback, &[json!(slashed(path))])?)
    }

    fn children(&self, folder: &Path) -> io::Result<Children> {
        self.ask("readdir", folder).map(children_of)
    }

    /// Whether the folder above names `path`. The root's own folder is out of bounds.
    fn is_listed(&self, path: &Path) -> io::Result<bool> {
        match path.parent().zip(path.file_name()).filter(|_| *path != *self.root) {
            Some((folder, name)) => {
                Ok(self.children(folder)?.contains_key(&*name.to_string_lossy()))
            }
            None => Ok(true),
        }
    }

    fn folder(&self, path: PathBuf, children: Children) -> Arc<dyn Folder> {
        let (children, stats) = (Mutex::new(children), Mutex::default());
        Arc::new(CallbackFolder { fs: self.clone(), path, children, stats })
    }
}

impl FileSystem for CallbackFileSystem {
    fn is_local(&self) -> bool {
        false
    }

    fn key(&self, path: &Path) -> PathBuf {
        format!("adapter-{}{}", self.id, slashed(path)).into()
    }

    fn metadata(&self, path: &Path) -> io::Result<Option<Metadata>> {
        let stat: Option<Stat> = self.ask("stat", path)?;
        // A flat store lists nothing for a missing folder, just as others do for an empty one.
        let is_missing = stat.as_ref().is_some_and(|stat| stat.is_directory)
            && !self.is_listed(path)?
            && self.children(path)?.is_empty();
        Ok(stat.filter(|_| !is_missing).map(Metadata::from))
    }

    fn read(&self, path: &Path, _: u64) -> io::Result<FileContent> {
        #[derive(Deserialize)]
        struct Sent {
            data: String,
            binary: bool,
            modified: Option<i64>,
        }
        let Some(Sent { data, binary, modified }) = self.ask("read", path)? else {
            let is_folder = self.is_listed(path)?;
            return Err(
                if is_folder { ErrorKind::IsADirectory } else { ErrorKind::NotFound }.into()
            );
        };
        let bytes = if binary { BASE64_STANDARD.decode(data) } else { Ok(data.into_bytes()) };
        let bytes = bytes.map_err(io::Error::other)?;
        let metadata = Stat { is_directory: false, size: bytes.len() as u64, modified }.into();
        let version = Version::of(&bytes);
        Ok(FileContent { metadata, version, bytes, is_whole: true, file: None, mode: None })
    }

    fn open_folder(&self, path: &Path) -> io::Result<Arc<dyn Folder>> {
        Ok(self.folder(path.to_owned(), Children::new()))
    }

    fn create_folders(&self, path: &Path) -> io::Result<()> {
        self.ask("mkdir", path)
    }

    /// An adapter cannot compare and swap, and `old` was read a moment ago, so it is not read again.
    fn replace(&self, path: &Path, draft: Draft, _: &Call) -> io::Result<Option<Version>> {
        let bytes = draft.bytes;
        let (callback, data) = match str::from_utf8(bytes) {
            Ok(text) => ("writeText", json!(text)),
            Err(_) => ("writeBytes", json!(BASE64_STANDARD.encode(bytes))),
        };
        ask::<()>(&self.call, callback, &[json!(slashed(path)), data])?;
        Ok(Some(Version::of(bytes)))
    }
}

struct CallbackFolder {
    fs: CallbackFileSystem,
    path: PathBuf,
    /// Empty until it is listed, unless a flat store has told them with the folder above.
    children: Mutex<Children>,
    /// `None` for an entry that the adapter could not describe.
    stats: Mutex<HashMap<OsString, Option<Metadata>>>,
}

impl CallbackFolder {
    fn paths_below(&self, name: &OsStr) -> Vec<String> {
        self.children.lock().get(&*name.to_string_lossy()).cloned().unwrap_or_default()
    }
}

impl Folder for CallbackFolder {
    fn entries(&self) -> io::Result<Vec<(OsString, Option<Kind>)>> {
        let mut children = self.children.lock();
        if children.is_empty() {
            *children = self.fs.children(&self.path)?;
        }
        let folders = children.iter().filter(|(_, below)| !below.is_empty());
        let folder = Metadata { kind: Kind::Folder, size: 0, modified: None };
        self.stats.lock().extend(folders.map(|(name, _)| (name.into(), Some(folder))));
        let kind = |below: &[String]| (!below.is_empty()).then_some(Kind::Folder);
        Ok(children.iter().map(|(name, below)| (name.into(), kind(below))).collect())
    }

    fn metadata(&self, name: &OsStr) -> io::Result<Metadata> {
        self.prefetch(&mut [name].into_iter())?;
        let known = self.stats.lock().get(name).copied().flatten();
        known.ok_or_else(|| io::Error::other("the adapter lists it, but cannot describe it"))
    }

    fn prefetch(&self, names: &mut dyn Iterator<Item = &OsStr>) -> io::Result<()> {
        let mut stats = self.stats.lock();
        let Some(first) = names.next().filter(|name| !stats.contains_key(*name)) else {
            return Ok(());
        };
        let mut batch: Vec<_> = names.take(STAT_BATCH - 1).chain([first]).collect();
        batch.sort_unstable();
        batch.dedup();
        let paths = batch.iter().map(|name| json!(slashed(&self.path.join(name)))).collect();
        let found: Vec<Option<Stat>> = ask(&self.fs.call, "statAll", &[paths])?;
        let found = found.into_iter().map(|stat| stat.map(Metadata::from));
        stats.extend(batch.into_iter().map(OsStr::to_owned).zip(found));
        Ok(())
    }

    fn open_folder(&self, name: &OsStr) -> io::Result<Arc<dyn Folder>> {
        Ok(self.fs.folder(self.path.join(name), children_of(self.paths_below(name))))
    }

    fn open_file(&self, name: &OsStr) -> io::Result<Source> {
        Ok(Source::Bytes(self.fs.read(&self.path.join(name), u64::MAX)?.bytes))
    }

    fn remove(&self, _: &OsStr, _: Kind) -> io::Result<()> {
        Err(io::Error::new(ErrorKind::Unsupported, "an `fs` adapter cannot delete"))
    }
}

impl From<Stat> for Metadata {
    fn from(Stat { is_directory, size, modified }: Stat) -> Self {
        let modified = modified.and_then(|millis| Timestamp::from_millisecond(millis).ok());
        let kind = if is_directory { Kind::Folder } else { Kind::File };
        Self { kind, size, modified }
    }
}

fn ask<T: DeserializeOwned>(call: &Call, callback: &str, arguments: &[Value]) -> Result<T> {
    block_in_place(|| state::runtime().block_on(call.ask(callback, arguments)))
}

/// Groups paths that are relative to one folder by their first name.
fn children_of(paths: Vec<String>) -> Children {
    let mut children = Children::new();
    for path in &paths {
        let mut parts = path.splitn(2, '/');
        if let Some(name) = parts.next().filter(|name| !matches!(*name, "" | "." | "..")) {
            children.entry(name.into()).or_default().extend(parts.next().map(str::to_owned));
        }
    }
    children
}
