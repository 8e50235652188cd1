//! Finds a folder's repository, and the files that git takes ignore rules from.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use toolbox_core::{Environment, shortage};

use super::settings::Settings;
use super::tracked::Tracked;
use crate::fs::RemoteRepository;

const MAX_CONFIG_BYTES: u64 = 4 << 20;

pub struct Repository {
    /// The top of the working tree.
    pub top: PathBuf,
    /// The user's global ignore file and `info/exclude`, the weaker first.
    pub exclude_files: Vec<PathBuf>,
    pub tracked: Arc<Tracked>,
    pub ignores_case: bool,
}

impl Repository {
    /// The repository that `folder` is the top of, or lies in.
    pub fn around(folder: &Path, env: &Environment) -> Option<Self> {
        let (top, own) = folder.ancestors().find_map(|top| Some((top, git_folder(top)?)))?;
        // A linked worktree has an index of its own, and shares the rest.
        let common = read_text(&own.join("commondir")).map(|path| own.join(path.trim_end()));
        let common = common.as_ref().unwrap_or(&own);
        let settings = Settings::of(&own, common, env);
        let global = settings.excludes_file.map(|path| top.join(path));
        let hash_bytes = if settings.is_sha256 { 32 } else { 20 };
        Some(Self {
            top: top.to_owned(),
            exclude_files: global.into_iter().chain([common.join("info/exclude")]).collect(),
            tracked: Tracked::read(&own, hash_bytes, settings.ignores_case),
            ignores_case: settings.ignores_case,
        })
    }
}

impl From<RemoteRepository> for Repository {
    fn from(remote: RemoteRepository) -> Self {
        let RemoteRepository { top, exclude_files, tracked, ignores_case, .. } = remote;
        let tracked = Arc::new(Tracked::of(tracked, ignores_case));
        Self { top, exclude_files, tracked, ignores_case }
    }
}

/// In a submodule or a linked worktree, `.git` is a file that names the folder.
fn git_folder(top: &Path) -> Option<PathBuf> {
    let path = top.join(".git");
    if path.metadata().ok()?.is_dir() {
        return Some(path);
    }
    Some(top.join(read_text(&path)?.strip_prefix("gitdir:")?.trim()))
}

/// Where git ignores case, it does so only for ASCII.
pub fn folded(text: &str, ignores_case: bool) -> Cow<'_, str> {
    if ignores_case { text.to_ascii_lowercase().into() } else { text.into() }
}

pub fn read_text(path: &Path) -> Option<String> {
    Some(String::from_utf8_lossy(&read_file(path, MAX_CONFIG_BYTES).ok()?).into_owned())
}

/// Reads a regular file. A repository's settings can name a pipe or a device, too.
pub fn read_file(path: &Path, max_bytes: u64) -> io::Result<Vec<u8>> {
    if !path.metadata()?.is_file() {
        return Err(ErrorKind::InvalidInput.into());
    }
    read_all(File::open(path).inspect_err(shortage::note)?, max_bytes)
}

pub fn read_all(file: File, max_bytes: u64) -> io::Result<Vec<u8>> {
    let size = file.metadata()?.len();
    if size > max_bytes {
        return Err(ErrorKind::FileTooLarge.into());
    }
    let mut bytes = Vec::with_capacity(size as usize + 1);
    file.take(max_bytes).read_to_end(&mut bytes).inspect_err(shortage::note).map(|_| bytes)
}
