//! A root's `TMPDIR`. It ends with the root's state, or with the server.
//!
//! A server keeps those of its roots in one folder, which it locks. The watchdog removes that folder
//! when the server dies. If both are killed, the lock is free, and the next server removes it.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tempfile::TempDir;
use toolbox_core::state;

use super::caches::Hold;
use crate::system::watchdog;

const PREFIX: &str = "tmp-";

/// One command's hold on the root's private folders.
pub struct Temporary {
    current: Arc<RootFolder>,
    _caches: Hold,
}

struct RootFolder {
    folder: TempDir,
    server: Arc<ServerFolder>,
}

struct ServerFolder {
    folder: TempDir,
    _lock: File,
}

/// The root's current folder.
#[derive(Default)]
struct Current(Mutex<Option<Arc<RootFolder>>>);

/// More than one only if the server changes its own `TMPDIR`.
#[derive(Default)]
struct ServerFolders(Mutex<Vec<Weak<ServerFolder>>>);

impl Temporary {
    /// `caches` is the lock on the root's other folders, which lasts as long.
    pub fn of(root: &Path, base: &Path, caches: Hold) -> io::Result<Self> {
        Ok(Self { current: RootFolder::of(root, base)?, _caches: caches })
    }

    pub fn path(&self) -> &Path {
        self.current.folder.path()
    }
}

impl RootFolder {
    /// The root's folder under `base`. It is made anew if someone has removed it.
    fn of(root: &Path, base: &Path) -> io::Result<Arc<Self>> {
        let current = state::root(root).get::<Current>();
        let mut current = current.0.lock();
        if let Some(found) =
            current.as_ref().filter(|it| it.server.is_in(base) && it.folder.path().is_dir())
        {
            return Ok(Arc::clone(found));
        }
        let server = ServerFolder::under(base)?;
        let folder = new_folder("", server.folder.path())?;
        Ok(Arc::clone(current.insert(Arc::new(Self { folder, server }))))
    }
}

/// Removes the root's folder, once the commands that use it have ended. The next one gets another.
pub fn end_temporary(root: &Path) {
    state::root(root).get::<Current>().0.lock().take();
}

impl ServerFolder {
    fn under(base: &Path) -> io::Result<Arc<Self>> {
        let all = state::process::<ServerFolders>();
        let mut all = all.0.lock();
        all.retain(|folder| folder.strong_count() > 0);
        if let Some(found) = all.iter().filter_map(Weak::upgrade).find(|it| it.is_in(base)) {
            return Ok(found);
        }
        // No other server may see the new folder before it is locked.
        let turn = File::open(base)?;
        turn.lock()?;
        let abandoned = abandoned(base)?;
        if !abandoned.is_empty() {
            state::runtime().spawn_blocking(|| {
                abandoned.into_iter().for_each(|it| drop(fs::remove_dir_all(it)))
            });
        }
        let folder = new_folder(PREFIX, base)?;
        let lock = File::open(folder.path())?;
        lock.lock_shared()?;
        watchdog::remove_at_end(folder.path());
        let made = Arc::new(Self { folder, _lock: lock });
        all.push(Arc::downgrade(&made));
        Ok(made)
    }

    fn is_in(&self, base: &Path) -> bool {
        self.folder.path().parent() == Some(base) && self.folder.path().is_dir()
    }
}

impl Drop for ServerFolder {
    fn drop(&mut self) {
        watchdog::forget_folder(self.folder.path());
    }
}

/// The name is short, because the path of a Unix socket in it has about 100 bytes.
fn new_folder(prefix: &str, parent: &Path) -> io::Result<TempDir> {
    let owner_only = std::os::unix::fs::PermissionsExt::from_mode(0o700);
    tempfile::Builder::new().prefix(prefix).rand_bytes(5).permissions(owner_only).tempdir_in(parent)
}

fn abandoned(base: &Path) -> io::Result<Vec<PathBuf>> {
    let entries = base.read_dir()?.flatten();
    let folders =
        entries.filter(|it| it.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes()));
    let is_free = |path: &PathBuf| File::open(path).is_ok_and(|folder| folder.try_lock().is_ok());
    Ok(folders.map(|entry| entry.path()).filter(is_free).collect())
}
