//! Finds and reads a project's `.env` files and git settings. What cannot be read is an error,
//! because a secret that goes unseen here would go unmasked.

use std::collections::{HashMap, VecDeque};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use toolbox_core::{Code, Result, ToolError, state};

use crate::git;
use crate::names::is_env_file;

const MAX_FILE_BYTES: u64 = 16 << 20;
/// The Linux source tree has about 5,000.
const MAX_FOLDERS: usize = 200_000;
/// The folders past these are listed anew in each search, which bounds a root's memory.
const MAX_KEPT_LISTINGS: usize = 20_000;
/// Dependencies, toolchains and caches.
#[rustfmt::skip]
pub const SKIPPED_FOLDERS: &[&str] = &[
    "node_modules", "site-packages", "target", "vendor", "venv", "__pycache__", ".bun", ".cache",
    ".cargo", ".gradle", ".hg", ".local", ".m2", ".npm", ".nvm", ".pnpm-store", ".rustup", ".svn",
    ".tox", ".turbo", ".venv", ".yarn",
];
/// The kernel's, which a root of `/` holds.
const SYSTEM_FOLDERS: &[&str] = &["/dev", "/proc", "/sys"];
/// Within this time, a coarse clock can give two changes of a folder the same time.
const CLOCK_TICK: Duration = Duration::from_secs(2);

/// The folders of a root's last search. One whose time is unchanged need not be listed again.
#[derive(Default)]
struct Listings(Mutex<HashMap<PathBuf, (SystemTime, Listing)>>);

#[derive(Default)]
struct Listing {
    files: Vec<PathBuf>,
    folders: Vec<PathBuf>,
    has_git: bool,
}

impl Listing {
    /// The files with secrets. Git's are found anew, as a folder's time says nothing of them.
    fn files(&self, folder: &Path) -> impl Iterator<Item = PathBuf> {
        let settings = self.has_git.then(|| git::settings_files(&folder.join(".git")));
        self.files.iter().cloned().chain(settings.into_iter().flatten())
    }
}

/// Whether the secrets of this file are masked in output: it is an `.env` file, or holds git's
/// settings. A name alone tells the first. The second takes a path, such as `.git/config`.
pub fn is_secrets_file(path: impl AsRef<Path>) -> bool {
    let path = path.as_ref();
    let is_in_git = || path.iter().any(|step| step == ".git");
    path.file_name().is_some_and(|name| {
        is_env_file(&name.to_string_lossy()) || (git::is_settings_name(name) && is_in_git())
    })
}

pub fn in_folder(folder: &Path) -> Result<Vec<PathBuf>> {
    Ok(or_absent(list(folder), folder)?.unwrap_or_default().files(folder).collect())
}

/// The settings of the repository that starts above `root`, if there is one.
pub fn above(root: &Path) -> Vec<PathBuf> {
    let nearest = root.ancestors().map(|folder| folder.join(".git")).find(|it| it.exists());
    let outer = nearest.filter(|it| !it.starts_with(root));
    outer.map(|it| git::settings_files(&it)).unwrap_or_default()
}

pub fn in_tree(root: &Path) -> Result<Vec<PathBuf>> {
    search(root, MAX_FOLDERS)
}

fn search(root: &Path, max_folders: usize) -> Result<Vec<PathBuf>> {
    let listings = state::root(root).get::<Listings>();
    let mut listings = listings.0.lock();
    let mut known = std::mem::take(&mut *listings);
    let settled = SystemTime::now() - CLOCK_TICK;
    let (mut files, mut pending) = (Vec::new(), VecDeque::from([root.to_owned()]));
    for _ in 0..max_folders {
        let Some(folder) = pending.pop_front() else { break };
        let time = folder.metadata().and_then(|folder| folder.modified());
        let Some(time) = or_absent(time, &folder)? else { continue };
        let listing = match known.remove(&folder) {
            Some((then, listing)) if then == time => Some(listing),
            _ => or_absent(list(&folder), &folder)?,
        };
        let Some(listing) = listing else { continue };
        files.extend(listing.files(&folder));
        pending.extend(listing.folders.iter().cloned());
        if time < settled && listings.len() < MAX_KEPT_LISTINGS {
            listings.insert(folder, (time, listing));
        }
    }
    if !pending.is_empty() {
        return Err(Code::TooLarge.error(format!(
            "The root has over {max_folders} folders, too many to search for the secrets to mask. \
             Ask the user for a narrower root."
        )));
    }
    Ok(files)
}

/// The file's bytes, or nothing if no command could read it either.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    // Some password managers serve `.env` as a FIFO, which would block.
    let Some(file) = path.metadata().ok().filter(fs::Metadata::is_file) else {
        return Ok(Vec::new());
    };
    if file.len() > MAX_FILE_BYTES {
        let problem = "is over 16 MiB, too large to mask its secrets. Ask the user to move it";
        return Err(Code::TooLarge.error(format!("{} {problem}.", path.display())));
    }
    Ok(or_absent(fs::read(path), path)?.unwrap_or_default())
}

fn list(folder: &Path) -> io::Result<Listing> {
    let mut listing = Listing::default();
    for entry in folder.read_dir()? {
        let entry = entry?;
        let name = entry.file_name();
        let name = name.to_string_lossy();
        if is_env_file(&name) {
            listing.files.push(entry.path());
        } else if name == ".git" {
            listing.has_git = true;
        } else if entry.file_type().is_ok_and(|kind| kind.is_dir())
            && !SKIPPED_FOLDERS.contains(&&*name)
            && !SYSTEM_FOLDERS.iter().any(|system| entry.path() == Path::new(system))
        {
            listing.folders.push(entry.path());
        }
    }
    Ok(listing)
}

/// What is gone, or closed to this user, holds nothing that a command could print.
fn or_absent<T>(outcome: io::Result<T>, path: &Path) -> Result<Option<T>> {
    use ErrorKind::{InvalidFilename, NotADirectory, NotFound, PermissionDenied};
    outcome.map(Some).or_else(|error| match error.kind() {
        NotFound | NotADirectory | PermissionDenied | InvalidFilename => Ok(None),
        _ => Err(ToolError::io(&format!("{} to mask its secrets", path.display()), error)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tree_is_searched_whole_or_refused() {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir_all(root.path().join("a/.b")).unwrap();
        fs::write(root.path().join("a/.b/.env"), "").unwrap();
        assert_eq!(search(root.path(), 3).unwrap(), [root.path().join("a/.b/.env")]);
        assert_eq!(search(root.path(), 2).unwrap_err().code, Code::TooLarge);
    }
}
