//! Files in a remote sandbox. `js/sessions/` answers the questions, by running scripts there.
//!
//! A round trip costs far more than what it carries. So each answer tells more than was asked, and
//! the call remembers it: one trip describes every folder on the way to a path, or a whole tree.

mod folder;
mod known;
mod search;

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use folder::SessionFolder;
pub(crate) use known::RemoteRepository;
use known::{Described, Known};
use parking_lot::Mutex;
use search::Search;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use toolbox_core::{Call, Code, Result, Session, ToolError};

use super::{Draft, FileContent, FileSystem, Folder, Kind, Metadata, Version};
use crate::names::slashed;

/// A file travels whole.
const MAX_FILE_BYTES: u64 = 32 << 20;
/// What each step of a change gets to end, or to be undone, after the call's deadline.
const GRACE: Duration = Duration::from_secs(2);

/// A session, for one call on a thread that may block.
pub struct SessionFileSystem {
    own: Weak<Self>,
    session: Session,
    call: Call,
    /// The real path of the root.
    pub root: PathBuf,
    pub home: PathBuf,
    /// How much content one answer may carry.
    max_batch_bytes: u64,
    known: Mutex<Known>,
    search: Mutex<Search>,
    is_changing: AtomicBool,
    is_in_doubt: AtomicBool,
    failure: OnceLock<ToolError>,
}

/// How much of a tree one listing takes in.
pub struct Reach<'a> {
    pub depth: Option<usize>,
    /// The names of folders that are not entered.
    pub skipped: &'a [&'a str],
    /// Whether to skip those that the root's `.gitignore` names outright, too.
    pub skips_ignored: bool,
}

impl SessionFileSystem {
    pub fn open(session: &Session, root: &Path, call: &Call) -> Result<Arc<Self>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Opened {
            root: PathBuf,
            home: PathBuf,
            max_batch_bytes: u64,
            tag: String,
        }
        let request = json!({ "root": slashed(root) });
        let (opened, records) = session.ask::<Opened>(call, "open", &request, Vec::new())?;
        let mut known = Known::default();
        known.learn(&opened.tag, &records);
        Ok(Arc::new_cyclic(|own| Self {
            own: Weak::clone(own),
            session: session.clone(),
            call: call.clone(),
            root: opened.root,
            home: opened.home,
            max_batch_bytes: opened.max_batch_bytes,
            known: known.into(),
            search: Mutex::default(),
            is_changing: AtomicBool::new(false),
            is_in_doubt: AtomicBool::new(false),
            failure: OnceLock::new(),
        }))
    }

    /// Fails if the session has. A walk would take that for a file that cannot be read, and go on.
    pub fn check(&self) -> Result<()> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    /// Learns what is at these paths, on the way to them, and where their symlinks lead.
    pub fn inspect(&self, paths: &[PathBuf]) -> Result<()> {
        let (tag, records) = self.ask::<String>("inspect", json!({ "paths": texts(paths) }))?;
        self.known.lock().learn(&tag, &records);
        Ok(())
    }

    /// Learns what is in these folders, and at the paths `also`.
    pub fn list(&self, folders: &[PathBuf], reach: &Reach, also: &[PathBuf]) -> Result<()> {
        let request = json!({
            "folders": texts(folders),
            "depth": reach.depth,
            "skipped": reach.skipped,
            "skipsIgnored": reach.skips_ignored,
            "also": texts(also),
        });
        let (tag, records) = self.ask::<String>("list", request)?;
        self.known.lock().learn_trees(&texts(folders), reach.depth, &tag, &records);
        Ok(())
    }

    /// The known files and folders with this name.
    pub fn named(&self, name: &str) -> Vec<(PathBuf, Metadata)> {
        self.known.lock().named(name)
    }

    /// Fetches those of these ignore files, and of the repositories around these folders, that are
    /// not known yet.
    pub fn fetch_rules(&self, mut files: Vec<PathBuf>, mut folders: Vec<PathBuf>) -> Result<()> {
        let known = self.known.lock();
        files.retain(|path| known.rule_file(path).is_none());
        folders.retain(|path| !known.has_asked_for_repository(path));
        drop(known);
        if !files.is_empty() || !folders.is_empty() {
            let request = json!({ "files": texts(&files), "folders": texts(&folders) });
            let (rules, bytes) = self.ask("rules", request)?;
            self.known.lock().learn_rules(&folders, rules, &bytes);
        }
        Ok(())
    }

    /// The repository that [`Self::fetch_rules`] found around `folder`.
    pub fn repository(&self, folder: &Path) -> Option<RemoteRepository> {
        self.known.lock().repository(folder)
    }

    pub fn rule_file(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.known.lock().rule_file(path).map(<[u8]>::to_vec).ok_or(ErrorKind::NotFound.into())
    }

    /// Runs `walk` with each folder that is not listed yet taken as empty, and gives those folders.
    pub fn unlisted_during<T>(&self, walk: impl FnOnce() -> T) -> (T, Vec<PathBuf>) {
        self.known.lock().unlisted = Some(Vec::new());
        let outcome = walk();
        (outcome, self.known.lock().unlisted.take().unwrap_or_default())
    }

    fn describe(&self, path: &Path) -> io::Result<Option<Described>> {
        if let Some(described) = self.known.lock().describe(path) {
            return Ok(described);
        }
        self.inspect(&[path.to_owned()])?;
        let unknown = || io::Error::other("the session cannot describe it");
        self.known.lock().describe(path).ok_or_else(unknown)
    }

    fn remove(&self, path: &Path, what: &str) -> io::Result<()> {
        self.change::<IgnoredAny>("remove", path, json!({ "what": what })).map(drop)
    }

    fn change<T: DeserializeOwned>(
        &self,
        name: &'static str,
        path: &Path,
        mut request: Value,
    ) -> io::Result<T> {
        self.is_changing.store(true, Relaxed);
        self.known.lock().forget(path);
        request["path"] = json!(slashed(path));
        let answer = self.ask(name, request);
        self.is_in_doubt.store(answer.as_ref().is_err_and(|error| error.retryable), Relaxed);
        Ok(answer?.0)
    }

    fn ask<T: DeserializeOwned>(&self, name: &'static str, request: Value) -> Result<(T, Vec<u8>)> {
        self.ask_with(name, request, Vec::new())
    }

    fn ask_with<T: DeserializeOwned>(
        &self,
        name: &'static str,
        request: Value,
        bytes: Vec<u8>,
    ) -> Result<(T, Vec<u8>)> {
        // An abort must not leave a change under way, or keep one from being undone.
        let unabortable = self.is_changing.load(Relaxed).then(|| self.call.finishing(GRACE));
        let call = unabortable.as_ref().unwrap_or(&self.call);
        self.session.ask(call, name, &request, bytes).inspect_err(|error| {
            if matches!(error.code, Code::Unavailable | Code::InvalidConfig | Code::BadResponse) {
                self.failure.get_or_init(|| error.clone());
            }
        })
    }
}

impl FileSystem for SessionFileSystem {
    fn is_local(&self) -> bool {
        false
    }

    fn is_in_doubt(&self) -> bool {
        self.is_in_doubt.load(Relaxed)
    }

    fn has_symlinks(&self) -> bool {
        true
    }

    fn key(&self, path: &Path) -> PathBuf {
        format!("session-{}{}", self.session.id, slashed(path)).into()
    }

    fn metadata(&self, path: &Path) -> io::Result<Option<Metadata>> {
        Ok(self.describe(path)?.map(|described| described.metadata))
    }

    fn read_link(&self, path: &Path) -> io::Result<PathBuf> {
        if self.known.lock().target(path).is_none() {
            self.inspect(&[path.to_owned()])?;
        }
        self.known.lock().target(path).ok_or(ErrorKind::NotFound.into())
    }

    fn read(&self, path: &Path, _: u64) -> io::Result<FileContent> {
        let Described { metadata, mode } = self.describe(path)?.ok_or(ErrorKind::NotFound)?;
        let bytes = match metadata.kind {
            Kind::File if metadata.size > MAX_FILE_BYTES => {
                let message = "The file is over 32 MiB, too large to read or change in a session. \
                               Use a command.";
                return Err(Code::TooLarge.error(message).into());
            }
            Kind::File => match self.ask("read", json!({ "path": slashed(path) }))? {
                (true, bytes) => bytes,
                (false, _) => return Err(ErrorKind::NotFound.into()),
            },
            _ => Vec::new(),
        };
        let (metadata, version) =
            (Metadata { size: bytes.len() as u64, ..metadata }, Version::of(&bytes));
        Ok(FileContent { metadata, version, bytes, is_whole: true, file: None, mode: Some(mode) })
    }

    fn open_folder(&self, path: &Path) -> io::Result<Arc<dyn Folder>> {
        let fs = self.own.upgrade().ok_or(ErrorKind::NotFound)?;
        Ok(Arc::new(SessionFolder { fs, path: path.to_owned() }))
    }

    fn prefetch_tree(&self, path: &Path, depth: Option<usize>) -> io::Result<()> {
        let reach = Reach { depth, skipped: &[], skips_ignored: false };
        Ok(self.list(&[path.to_owned()], &reach, &[])?)
    }

    /// [`Self::replace`] makes them in the same trip.
    fn create_folders(&self, _: &Path) -> io::Result<()> {
        Ok(())
    }

    /// The bytes go to a temporary file first, so a session that dies leaves the old file whole.
    fn replace(&self, path: &Path, draft: Draft, _: &Call) -> io::Result<Option<Version>> {
        let (upload, _) = self.ask_with::<Value>("draft", json!({}), draft.bytes.to_vec())?;
        let request = json!({
            "upload": upload,
            "exists": draft.old.is_some(),
            "mode": draft.like.and_then(|like| like.mode),
        });
        let is_replaced: bool = self.change("replace", path, request)?;
        Ok(is_replaced.then(|| Version::of(draft.bytes)))
    }

    fn remove_tree(&self, path: &Path) -> Option<io::Result<()>> {
        Some(self.remove(path, "tree"))
    }
}

fn texts(paths: &[PathBuf]) -> Vec<String> {
    paths.iter().map(|path| slashed(path).into_owned()).collect()
}
