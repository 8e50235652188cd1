//! Serialises changes to one real path across every tool and thread of the process.

use std::path::{Path, PathBuf};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use crate::tool::{Call, Result};

const ABORT_POLL: Duration = Duration::from_millis(20);

static HELD: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
static RELEASED: Condvar = Condvar::new();

/// Holds a path, and all that is under it, until it is dropped.
pub struct PathLock<'a>(&'a Path);

impl<'a> PathLock<'a> {
    pub fn acquire(real: &'a Path, call: &Call) -> Result<Self> {
        let mut held = HELD.lock();
        while held.iter().any(|other| other.starts_with(real) || real.starts_with(other)) {
            RELEASED.wait_for(&mut held, ABORT_POLL);
            call.check()?;
        }
        held.push(real.to_owned());
        Ok(Self(real))
    }
}

impl Drop for PathLock<'_> {
    fn drop(&mut self) {
        HELD.lock().retain(|other| other != self.0);
        RELEASED.notify_all();
    }
}
