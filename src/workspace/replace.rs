//! Atomic writes: a reader, or the disk after a crash, has the whole old file or the whole new one.

use std::fs::{File, Metadata};
use std::io::{self, Write};
use std::path::Path;

use cap_std::fs::Dir;
use cap_tempfile::TempFile;

use super::Place;
use crate::tool::{Call, Code, Result};

impl Place {
    /// Puts `bytes` here, with the mode and owner of the `old` file. The caller holds the lock.
    pub fn replace(&self, bytes: &[u8], old: Option<&Metadata>, call: &Call) -> Result<Metadata> {
        let (folder, name) = self.open_parent().map_err(|error| self.failed(error))?;
        // A rename needs only the folder's permission, so it would overrule the file's.
        if old.is_some_and(|old| old.permissions().readonly() || !may_write(&folder, name)) {
            let message = format!("{} is read-only. Ask the user before changing it.", self.shown);
            return Err(Code::PermissionDenied.error(message));
        }
        let write = || {
            let draft = TempFile::new(&folder)?;
            let mut file = draft.as_file().try_clone()?.into_std();
            if let Some(old) = old {
                keep_owner(&file, old);
                file.set_permissions(old.permissions())?;
            }
            file.write_all(bytes)?;
            file.sync_data()?;
            call.check()?;
            draft.replace(name)?;
            file.metadata()
        };
        write().map_err(|error: io::Error| self.failed(error))
    }
}

#[cfg(unix)]
fn may_write(folder: &Dir, name: &Path) -> bool {
    use rustix::fs::{Access, AtFlags, accessat};
    accessat(folder, name, Access::WRITE_OK, AtFlags::empty()) != Err(rustix::io::Errno::ACCESS)
}

#[cfg(unix)]
fn keep_owner(file: &File, old: &Metadata) {
    use std::os::unix::fs::{MetadataExt, fchown};
    // Only root may give a file away, but a member of the group may still keep that.
    let _ = fchown(file, Some(old.uid()), Some(old.gid()))
        .or_else(|_| fchown(file, None, Some(old.gid())));
}

#[cfg(not(unix))]
fn may_write(_: &Dir, _: &Path) -> bool {
    true
}

#[cfg(not(unix))]
fn keep_owner(_: &File, _: &Metadata) {}
