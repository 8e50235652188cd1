//! Serialises changes to one real path across every tool and thread of the process. The locks are
//! not a root's own, because one root can lie inside another.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use toolbox_core::{Call, Result, shortage, state};

const ABORT_POLL: Duration = Duration::from_millis(20);

#[derive(Default)]
struct Locks {
    held: Mutex<Vec<PathBuf>>,
    released: Condvar,
}

/// Holds some paths, and all that is under them, until it is dropped.
pub struct PathLock {
    paths: Vec<PathBuf>,
    locks: Arc<Locks>,
}

impl PathLock {
    /// Takes all the paths at once, so that two calls never each wait for the other.
    pub fn acquire(paths: Vec<PathBuf>, call: &Call) -> Result<Self> {
        // After a shortage, the paths may not be those that were meant.
        shortage::check()?;
        let locks = state::process::<Locks>();
        let overlaps = |other: &PathBuf| {
            paths.iter().any(|path| other.starts_with(path) || path.starts_with(other))
        };
        let mut held = locks.held.lock();
        while held.iter().any(overlaps) {
            locks.released.wait_for(&mut held, ABORT_POLL);
            call.check()?;
        }
        held.extend_from_slice(&paths);
        drop(held);
        Ok(Self { paths, locks })
    }
}

impl Drop for PathLock {
    fn drop(&mut self) {
        self.locks.held.lock().retain(|other| !self.paths.contains(other));
        self.locks.released.notify_all();
    }
}
