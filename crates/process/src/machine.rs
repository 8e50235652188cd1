//! The files that a tool needs in order to run a program, on the machine where the call works: the
//! host, or its session. The path policy does not apply to them. Each function blocks.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;
use serde_json::json;
use toolbox_core::{Call, Code, Result};
use toolbox_secrets::Secrets;
use toolbox_workspace::{Root, slashed};

use crate::{Scratch, remote};

/// Those of `paths` that exist, in their order.
pub fn existing(mut paths: Vec<PathBuf>, call: &Call) -> Result<Vec<PathBuf>> {
    let Some(session) = call.session() else {
        paths.retain(|path| path.exists());
        return Ok(paths);
    };
    let paths: Vec<_> = paths.iter().map(|path| slashed(path)).collect();
    Ok(session.ask(call, "existing", &json!({ "paths": paths }), Vec::new())?.0)
}

/// A regular file of at most `max_bytes`. A program may have put anything at the path.
pub fn read(path: &Path, max_bytes: u64, call: &Call) -> Result<Option<Vec<u8>>> {
    let Some(session) = call.session() else {
        let file = path.symlink_metadata().ok().filter(|it| it.is_file() && it.len() <= max_bytes);
        return Ok(file.and_then(|_| fs::read(path).ok()));
    };
    let (exists, bytes) =
        session.ask(call, "read", &json!({ "path": slashed(path) }), Vec::new())?;
    Ok(Some(bytes).filter(|bytes| exists && bytes.len() as u64 <= max_bytes))
}

/// Writes a file in a scratch folder, and makes the folders above it.
pub fn write(path: &Path, bytes: &[u8], call: &Call) -> Result<()> {
    let Some(session) = call.session() else {
        let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
        return folder.and_then(|()| fs::write(path, bytes)).map_err(Scratch::failed);
    };
    let request = json!({ "path": slashed(path) });
    session.ask::<IgnoredAny>(call, "write", &request, bytes.to_vec()).map(drop)
}

/// Copies a file, if there is one, into a scratch folder. The copy keeps its time.
pub fn copy(from: &Path, to: &Path, call: &Call) -> Result<()> {
    let Some(session) = call.session() else {
        let Ok(original) = from.metadata() else { return Ok(()) };
        if !original.is_file() {
            return Err(Code::Io.error(format!("{} is not a file.", from.display())));
        }
        let copied = File::create_new(to).and_then(|mut file| {
            io::copy(&mut File::open(from)?, &mut file)?;
            file.set_modified(original.modified()?)
        });
        return copied.map_err(Scratch::failed);
    };
    let request = json!({ "from": slashed(from), "to": slashed(to) });
    session.ask::<IgnoredAny>(call, "copy", &request, Vec::new()).map(drop)
}

/// Adds the secrets of the files in `root` and below it.
pub fn read_secrets(secrets: &mut Secrets, root: &Root, call: &Call) -> Result<()> {
    match call.session() {
        Some(session) => remote::read_secrets(secrets, session, call),
        None => secrets.read_tree(root.real()),
    }
}
