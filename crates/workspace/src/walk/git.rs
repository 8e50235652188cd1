//! Finds a folder's repository, and the files that git takes ignore rules from.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use toolbox_core::{Environment, shortage};

use super::tracked::Tracked;
use crate::fs::RemoteRepository;

const MAX_CONFIG_BYTES: u64 = 4 << 20;
const MAX_INCLUDE_DEPTH: usize = 3;

pub struct Repository {
    /// The top of the working tree.
    pub top: PathBuf,
    /// The user's global ignore file and `info/exclude`, the weaker first.
    pub exclude_files: Vec<PathBuf>,
    pub tracked: Arc<Tracked>,
}

impl Repository {
    /// The repository that `folder` is the top of, or lies in.
    pub fn around(folder: &Path, env: &Environment) -> Option<Self> {
        let (top, own) = folder.ancestors().find_map(|top| Some((top, git_folder(top)?)))?;
        // A linked worktree has an index of its own, and shares the rest.
        let common = read_text(&own.join("commondir")).map(|path| own.join(path.trim_end()));
        let common = common.as_ref().unwrap_or(&own);
        let home = env.get("HOME").or(env.get("USERPROFILE")).map(Path::new);
        let xdg = env.get("XDG_CONFIG_HOME").map(PathBuf::from);
        let xdg = xdg.or_else(|| Some(home?.join(".config")));

        let mut config = Config { home, excludes_file: None, is_sha256: false };
        let system = env.get("GIT_CONFIG_SYSTEM").unwrap_or("/etc/gitconfig");
        let system = env.get("GIT_CONFIG_NOSYSTEM").is_none().then(|| system.into());
        let global = match env.get("GIT_CONFIG_GLOBAL") {
            Some(path) => [Some(path.into()), None],
            None => [
                xdg.as_ref().map(|xdg| xdg.join("git/config")),
                home.map(|home| home.join(".gitconfig")),
            ],
        };
        for path in system.into_iter().chain(global.into_iter().flatten()) {
            config.read(&path, 0);
        }
        config.read(&common.join("config"), 0);

        let global = config.excludes_file.map(|path| top.join(path));
        let global = global.or_else(|| Some(xdg?.join("git/ignore")));
        Some(Self {
            top: top.to_owned(),
            exclude_files: global.into_iter().chain([common.join("info/exclude")]).collect(),
            tracked: Tracked::read(&own, if config.is_sha256 { 32 } else { 20 }),
        })
    }
}

impl From<RemoteRepository> for Repository {
    fn from(RemoteRepository { top, exclude_files, tracked, .. }: RemoteRepository) -> Self {
        Self { top, exclude_files, tracked: Arc::new(Tracked::of(tracked)) }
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

/// The two settings that a walk needs. A later file overrules an earlier one.
struct Config<'a> {
    home: Option<&'a Path>,
    excludes_file: Option<PathBuf>,
    is_sha256: bool,
}

impl Config<'_> {
    fn read(&mut self, path: &Path, depth: usize) {
        let mut section = String::new();
        for mut line in read_text(path).unwrap_or_default().lines().map(str::trim) {
            if let Some((name, rest)) = line.strip_prefix('[').and_then(|it| it.split_once(']')) {
                (section, line) = (name.trim().to_ascii_lowercase(), rest);
            }
            let Some((key, value)) = line.split_once('=') else { continue };
            match (section.as_str(), key.trim().to_ascii_lowercase().as_str()) {
                ("core", "excludesfile") => self.excludes_file = Some(self.path_in(value)),
                ("extensions", "objectformat") => self.is_sha256 = unquoted(value) == "sha256",
                ("include", "path") if depth < MAX_INCLUDE_DEPTH => {
                    self.read(&path.with_file_name("").join(self.path_in(value)), depth + 1);
                }
                _ => {}
            }
        }
    }

    fn path_in(&self, value: &str) -> PathBuf {
        let value = unquoted(value);
        match self.home.zip(value.strip_prefix("~/")) {
            Some((home, below)) => home.join(below),
            None => value.into(),
        }
    }
}

/// A setting's value without its quotes, escapes and comment.
fn unquoted(value: &str) -> String {
    let (mut text, mut is_quoted, mut characters) = (String::new(), false, value.chars());
    while let Some(character) = characters.next() {
        match character {
            '"' => is_quoted = !is_quoted,
            '\\' => text.extend(characters.next()),
            '#' | ';' if !is_quoted => break,
            other => text.push(other),
        }
    }
    text.trim().to_owned()
}

fn read_text(path: &Path) -> Option<String> {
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
