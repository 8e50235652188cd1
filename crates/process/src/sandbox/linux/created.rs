//! The protected files and folders that a root's commands made themselves, and may use freely.
//!
//! A file stops being theirs when someone else changes it, as when the user puts real keys into the
//! `.env` that a command copied from an example.

use std::collections::{HashMap, HashSet};
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use serde::{Deserialize, Serialize};
use toolbox_core::state;

const MAX_ENTRIES: usize = 20_000;
/// While a command still runs, a change this long after it opened the file is taken for its own.
const WRITING_TIME: Duration = Duration::from_secs(30);

/// One command's view of the root's record.
pub struct CreatedFiles {
    record: Arc<Record>,
    /// Keeps the record for the next server.
    file: PathBuf,
    touched: Mutex<HashSet<PathBuf>>,
}

/// Read from the file on first use.
#[derive(Default)]
struct Record(Mutex<Option<HashMap<PathBuf, Entry>>>);

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Entry {
    Touched(SystemTime),
    Settled { inode: u64, time: Option<SystemTime>, size: u64 },
}

impl Entry {
    /// A folder changes with what is in it, so only its birth counts.
    fn of(found: &Metadata) -> Self {
        let (time, size) =
            if found.is_dir() { (found.created(), 0) } else { (found.modified(), found.len()) };
        Self::Settled { inode: found.ino(), time: time.ok(), size }
    }

    fn fits(self, found: &Metadata) -> bool {
        match (self, Self::of(found)) {
            (Self::Touched(at), Self::Settled { time, .. }) => {
                time.is_none_or(|time| time <= at + WRITING_TIME)
            }
            (known, now) => known == now,
        }
    }
}

impl CreatedFiles {
    pub fn new(root: &Path, records: &Path) -> Self {
        Self {
            record: state::root(root).get(),
            file: records.join("made.json"),
            touched: Mutex::default(),
        }
    }

    pub fn has(&self, path: &Path) -> bool {
        let entry = self.entries().get(path).copied();
        entry.is_some_and(|entry| path.symlink_metadata().is_ok_and(|found| entry.fits(&found)))
    }

    /// Notes that the command is about to make `path`, or to change what is already its own.
    pub fn touch(&self, path: &Path) {
        let mut entries = self.entries();
        if entries.len() < MAX_ENTRIES || entries.contains_key(path) {
            entries.insert(path.to_owned(), Entry::Touched(SystemTime::now()));
            drop(entries);
            self.touched.lock().insert(path.to_owned());
        }
    }

    /// Records what the command left, now that it has ended.
    pub fn settle(&self) {
        let touched = std::mem::take(&mut *self.touched.lock());
        if touched.is_empty() {
            return;
        }
        let mut entries = self.entries();
        entries.retain(|path, entry| {
            let is_own = touched.contains(path);
            let Some(found) = path.symlink_metadata().ok().filter(|found| entry.fits(found)) else {
                // Another command may be about to make it.
                return !is_own && matches!(entry, Entry::Touched(_));
            };
            if is_own {
                *entry = Entry::of(&found);
            }
            true
        });
        let settled = entries.iter().filter(|(_, entry)| matches!(entry, Entry::Settled { .. }));
        // If this fails, the files are protected again after a restart.
        if let Ok(text) = serde_json::to_vec(&settled.collect::<HashMap<_, _>>()) {
            let _ = fs::write(&self.file, text);
        }
    }

    fn entries(&self) -> MappedMutexGuard<'_, HashMap<PathBuf, Entry>> {
        let load = || serde_json::from_slice(&fs::read(&self.file).ok()?).ok();
        MutexGuard::map(self.record.0.lock(), |it| {
            it.get_or_insert_with(|| load().unwrap_or_default())
        })
    }
}
