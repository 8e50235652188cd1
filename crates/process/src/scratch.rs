//! A folder for one call's temporary files, which no other user can read.
//!
//! The call holds a lock on it. A folder without a lock was left by a server that was killed, and
//! the next server removes it.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::Duration;

use serde::de::IgnoredAny;
use serde_json::json;
use tempfile::TempDir;
use toolbox_core::{Call, Code, Result, ToolError, shortage};

const PREFIX: &str = "toolbox-native-scratch-";
/// How long a session gets to remove the folder.
const REMOVAL_PATIENCE: Duration = Duration::from_secs(2);

/// Dropping it removes the folder.
pub struct Scratch {
    real: PathBuf,
    owner: Owner,
}

enum Owner {
    Host { _folder: TempDir, _lock: Option<File> },
    Session(Call),
}

impl Scratch {
    /// On the machine where the call works. Blocks.
    pub fn new(call: &Call) -> Result<Self> {
        if let Some(session) = call.session() {
            let (real, _) = session.ask(call, "scratch", &json!({}), Vec::new())?;
            return Ok(Self { real, owner: Owner::Session(call.clone()) });
        }
        static SWEEP: Once = Once::new();
        SWEEP.call_once(sweep);
        Self::create().map_err(Self::failed)
    }

    /// Its path, free of symlinks.
    pub fn path(&self) -> &Path {
        &self.real
    }

    pub fn failed(error: io::Error) -> ToolError {
        shortage::behind(&error)
            .unwrap_or_else(|| Code::Io.error(format!("Cannot use a temporary folder: {error}.")))
    }

    fn create() -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        builder.prefix(PREFIX);
        loop {
            let folder = builder.tempdir()?;
            let lock = File::open(folder.path()).ok().filter(|folder| folder.lock().is_ok());
            // Another server's sweep may have come before the lock.
            if folder.path().exists() {
                let real = dunce::canonicalize(folder.path())?;
                return Ok(Self { real, owner: Owner::Host { _folder: folder, _lock: lock } });
            }
        }
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if let Owner::Session(call) = &self.owner
            && let Some(session) = call.session()
        {
            let request = json!({ "path": self.real, "what": "tree" });
            let briefly = Call::default().within(REMOVAL_PATIENCE);
            let _ = session.ask::<IgnoredAny>(&briefly, "remove", &request, Vec::new());
        }
    }
}

fn sweep() {
    for entry in std::env::temp_dir().read_dir().into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(PREFIX)
            && entry.file_type().is_ok_and(|kind| kind.is_dir())
            && let Ok(folder) = File::open(entry.path())
            && folder.try_lock().is_ok()
        {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
