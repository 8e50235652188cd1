//! Judges what a command does to files.

use std::fs;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use rustix::fs::FileType;
use rustix::io::Errno;
use toolbox_core::Environment;
use toolbox_secrets::blanked;
use toolbox_secrets::names::is_env_file;
use toolbox_workspace::Policy;

use super::caller::{Caller, Found};
use super::created::CreatedFiles;
use super::git;
use super::processes::OtherProcesses;
use super::refusals::{Refusal, Refusals};
use super::ruleset::{DEVICES, SHARED_MEMORY};
use super::supervisor::{Stop, Verdict};
use crate::sandbox::repository::Git;
use crate::sandbox::rules::{Area, Rules, is_within};
use crate::system::DEFAULT_PATH;

const MAX_SETTINGS_BYTES: i64 = 1 << 20;
/// What a package may read of its repository though git does not track it.
const GENERATED: &[&str] = &[
    "node_modules",
    ".venv",
    "venv",
    "vendor",
    ".yarn",
    ".pnp.cjs",
    ".pnp.loader.mjs",
    "build",
    "dist",
    "generated",
    "lib",
    "out",
    "target",
    ".next",
    ".nuxt",
    ".svelte-kit",
    ".turbo",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    Make,
    MakeFolder,
    /// Of content, mode, owner, times or attributes.
    Alter,
    Remove,
    /// Gives the file another name, or moves it.
    Link,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Protection {
    Ordinary,
    Protected,
    /// Named by the option `deny`.
    Denied,
}

pub struct Files {
    pub rules: Rules,
    pub created: CreatedFiles,
    pub others: OtherProcesses,
    server: Arc<Environment>,
    git: OnceLock<Git>,
}

impl Files {
    pub fn new(rules: Rules, server: &Arc<Environment>) -> Self {
        let created = CreatedFiles::new(&rules.root, &rules.records);
        let others = OtherProcesses::new(&rules.root);
        Self { rules, created, others, server: Arc::clone(server), git: OnceLock::new() }
    }

    pub fn git(&self) -> &Git {
        self.git.get_or_init(|| {
            Git::find(self.server.get("PATH").unwrap_or(DEFAULT_PATH), &self.rules.root)
        })
    }

    pub fn open(&self, caller: &Caller, found: &Found, flags: i32, notes: &Refusals) -> Verdict {
        let is_device = || {
            !is_within(&found.path, SHARED_MEMORY.as_ref())
                && DEVICES.iter().any(|it| is_within(&found.path, it.as_ref()))
        };
        let creates = flags & libc::O_CREAT != 0;
        match found.stat {
            None if creates => self.change(caller, found, Change::Make),
            None => Err(Errno::NOENT.into()),
            Some(_) if creates && flags & libc::O_EXCL != 0 => Err(Errno::EXIST.into()),
            Some(_) if self.others.is_strangers_terminal(found) => Err(Errno::ACCESS.into()),
            // A link that is not followed is not opened.
            Some(_) if found.is(FileType::Symlink) || is_device() => Ok(()),
            Some(_) if flags & (libc::O_ACCMODE | libc::O_TRUNC) != 0 => {
                self.change(caller, found, Change::Alter)
            }
            Some(_) => self.read(caller, found, notes),
        }
    }

    fn read(&self, caller: &Caller, found: &Found, notes: &Refusals) -> Verdict {
        let path = found.path.as_path();
        let closed = || match self.is_lookup(caller, path) {
            true => Err(Errno::ACCESS.into()),
            false => Err(self.refuse(Refusal::Read, path)),
        };
        let Some((top, area)) = self.rules.areas.of(path) else {
            let is_shared = is_within(path, SHARED_MEMORY.as_ref())
                && (found.is_dir() || self.created.has(path));
            return if is_shared { Ok(()) } else { closed() };
        };
        match area {
            Area::Private => return Ok(()),
            Area::Hidden => return closed(),
            Area::Settings => return self.without_secrets(found, None),
            // A server that runs as root could read `/etc/shadow`.
            Area::System
                if top == Path::new("/etc")
                    && found.stat.is_some_and(|it| it.st_mode & 0o004 == 0) =>
            {
                return closed();
            }
            Area::System if top == Path::new("/proc") && self.others.is_strangers_command(path) => {
                return Err(Stop::Opens(Vec::new()));
            }
            Area::System if is_settings(path) && !found.is_dir() => {
                return self.without_secrets(found, None);
            }
            Area::System => return Ok(()),
            Area::Repository if !self.is_shared_part(caller, found) => return closed(),
            Area::Repository | Area::Readable | Area::Writable => {}
        }
        // Names are no secret, and a walk must not fail at a protected folder.
        if found.is_dir() {
            return Ok(());
        }
        if let Some(place) = git::Place::of(self, top, path, false) {
            return place.read(self, caller, found, notes);
        }
        match self.protection(top, found, false) {
            Protection::Ordinary => Ok(()),
            _ if self.created.has(path) => Ok(()),
            Protection::Denied => Err(self.refuse(Refusal::Denied, path)),
            Protection::Protected if git::is_committed(self, found) => Ok(()),
            Protection::Protected
                if is_settings(path) || found.link.as_deref().is_some_and(is_settings) =>
            {
                match git::is_git(caller) {
                    true => git::read_settings(self, caller, found, notes),
                    false => self.without_secrets(found, Some(notes)),
                }
            }
            Protection::Protected => Err(self.refuse(Refusal::Protected, path)),
        }
    }

    /// The content of a file of settings. One that cannot be judged is refused.
    pub fn settings_bytes(&self, found: &Found) -> Verdict<Vec<u8>> {
        // Some password managers serve `.env` as a FIFO, which would block.
        let is_small_file = found.is(FileType::RegularFile)
            && found.stat.is_some_and(|it| it.st_size <= MAX_SETTINGS_BYTES);
        let bytes = is_small_file.then(|| fs::read(&found.path)).transpose()?;
        // Text in another encoding, such as UTF-16, has NULs.
        let bytes = bytes.filter(|bytes| !bytes.contains(&0));
        bytes.ok_or_else(|| self.refuse(Refusal::Protected, &found.path))
    }

    /// Opens a blanked copy, if the file holds a secret.
    pub fn without_secrets(&self, found: &Found, notes: Option<&Refusals>) -> Verdict {
        let bytes = self.settings_bytes(found)?;
        let text = String::from_utf8_lossy(&bytes);
        let copy = blanked(&text);
        if copy == text {
            return Ok(());
        }
        notes.inspect(|notes| notes.add(Refusal::Blanked, self.shown(&found.path)));
        Err(Stop::Opens(copy.into_bytes()))
    }

    /// Whether a file of the repository around the root is tracked, generated or git's own.
    fn is_shared_part(&self, caller: &Caller, found: &Found) -> bool {
        let Some(repository) = &self.rules.repository else { return false };
        let is_generated = |path: &Path| {
            GENERATED.iter().chain(&[".git"]).any(|name| path.ends_with(name))
                && path.parent().is_some_and(|folder| repository.tracks(folder))
        };
        repository.tracks(&found.path)
            || is_within(&found.path, &repository.common)
            || found.path.ancestors().any(is_generated)
            // `git status` lists untracked files.
            || ((found.is_dir() || found.path.ends_with(".gitignore")) && git::is_git(caller))
    }

    pub fn change(&self, caller: &Caller, found: &Found, change: Change) -> Verdict {
        let is_new = matches!(change, Change::Make | Change::MakeFolder);
        match found.stat {
            Some(_) if is_new => Err(Errno::EXIST.into()),
            None if !is_new => Err(Errno::NOENT.into()),
            _ => match self.permit(caller, found, change) {
                // A missing folder is the plainer answer, and `mkdir -p` goes by it.
                Err(_) if is_new && found.path.parent().is_some_and(|it| !it.exists()) => {
                    Err(Errno::NOENT.into())
                }
                verdict => verdict,
            },
        }
    }

    fn permit(&self, caller: &Caller, found: &Found, change: Change) -> Verdict {
        let path = found.path.as_path();
        let is_dir = found.is_dir() || change == Change::MakeFolder;
        let top = match self.rules.areas.of(path) {
            Some((_, Area::Private)) => return Ok(()),
            Some((top, Area::Writable)) => top,
            None if is_within(path, SHARED_MEMORY.as_ref())
                && (found.stat.is_none() || self.created.has(path)) =>
            {
                self.created.touch(path);
                return Ok(());
            }
            // Landlock's own answer, on which `ln` and package managers copy instead.
            Some((_, area)) if change == Change::Link && area != Area::Hidden => {
                return Err(Errno::XDEV.into());
            }
            _ => return Err(self.refuse(Refusal::Write, path)),
        };
        if let Some(place) = git::Place::of(self, top, path, is_dir) {
            return place.change(self, caller, found, change);
        }
        let refusal = match self.protection(top, found, is_dir) {
            Protection::Ordinary => return Ok(()),
            // It has to be empty, or what is in it is judged too.
            Protection::Protected if is_dir && change == Change::Remove => return Ok(()),
            Protection::Protected => Refusal::Protected,
            Protection::Denied => Refusal::Denied,
        };
        let is_free = match (found.stat, path.parent()) {
            (None, Some(folder)) => {
                self.protection_of(top, folder, true) == Protection::Ordinary
                    || self.created.has(folder)
                    || !folder.exists()
            }
            // A checkout replaces what is committed, and loses nothing by that.
            _ => {
                self.created.has(path)
                    || (refusal == Refusal::Protected
                        && git::is_git(caller)
                        && git::is_committed(self, found))
            }
        };
        if !is_free {
            return Err(self.refuse(refusal, path));
        }
        if found.stat.is_none() || !is_dir {
            self.created.touch(path);
        }
        Ok(())
    }

    pub fn rename(&self, caller: &Caller, from: &Found, to: &Found) -> Verdict {
        if from.stat.is_none() {
            return Err(Errno::NOENT.into());
        }
        let place = self.rules.areas.of(&to.path).filter(|(_, area)| *area == Area::Writable);
        let place = place.and_then(|(top, _)| git::Place::of(self, top, &to.path, from.is_dir()));
        self.permit(caller, from, Change::Remove)?;
        match place {
            Some(place) if place.is_commit_of(from) => return place.commit(self, from),
            _ if to.stat.is_some() => self.permit(caller, to, Change::Alter)?,
            _ => self.permit(
                caller,
                to,
                if from.is_dir() { Change::MakeFolder } else { Change::Make },
            )?,
        }
        // What is in a folder moves with it, and could lose its protection under another path.
        let is_guarded = |path: &Path| {
            !is_dependency(path)
                && self.rules.areas.of(path).is_some_and(|it| it.1 != Area::Private)
        };
        if !from.is_dir()
            || from.path.ends_with(".git")
            || !(is_guarded(&from.path) || is_guarded(&to.path))
        {
            return Ok(());
        }
        for entry in from.path.read_dir()? {
            let name = entry?.file_name();
            let target = Found::new(to.path.join(&name), None);
            self.rename(caller, &Found::at(from.path.join(name))?, &target)?;
        }
        Ok(())
    }

    /// A protected name stays protected when it is a link to an ordinary one.
    fn protection(&self, top: &Path, found: &Found, is_dir: bool) -> Protection {
        match (self.protection_of(top, &found.path, is_dir), &found.link) {
            (Protection::Ordinary, Some(link))
                if is_within(link, top) && !self.created.has(link) =>
            {
                self.protection_of(top, link, is_dir)
            }
            (protection, _) => protection,
        }
    }

    /// How the policy judges a path in the area that starts at `top`.
    pub fn protection_of(&self, top: &Path, path: &Path, is_dir: bool) -> Protection {
        let below = path.strip_prefix(top).unwrap_or(path);
        let (policy, name) = (&self.rules.policy, below.to_string_lossy());
        if policy.denies(&name, is_dir) {
            Protection::Denied
        } else if !is_dependency(below) && policy.on_disk(top).protects(&name, is_dir) {
            Protection::Protected
        } else {
            Protection::Ordinary
        }
    }

    pub fn refuse(&self, refusal: Refusal, path: &Path) -> Stop {
        // Programs try to write these in passing, and do without.
        let is_routine =
            is_within(path, "/proc".as_ref()) || path.iter().any(|it| it == "__pycache__");
        match refusal == Refusal::Write && is_routine {
            true => Errno::ACCESS.into(),
            false => Stop::Refused(refusal, self.shown(path)),
        }
    }

    /// Tools look for settings above the project, in dot folders and in the system's, and do without.
    /// The model is not told of that, unless the command names the file.
    fn is_lookup(&self, caller: &Caller, path: &Path) -> bool {
        let is_usual = path.parent().is_none_or(|folder| is_within(&self.rules.root, folder))
            || path.iter().any(|step| step.as_encoded_bytes().starts_with(b"."))
            || ["/dev", "/run"].iter().any(|folder| is_within(path, folder.as_ref()));
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        let is_named = |word: &[u8]| word.strip_suffix(b"/").unwrap_or(word).ends_with(name);
        is_usual
            && (name.is_empty()
                || !caller.command_line().split(|byte| b"\0 '\"".contains(byte)).any(is_named))
    }

    pub fn shown(&self, path: &Path) -> String {
        path.strip_prefix(&self.rules.root).unwrap_or(path).display().to_string()
    }
}

/// Whether tools load the file as `name=value` lines.
fn is_settings(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    name == ".npmrc" || is_env_file(&name)
}

fn is_dependency(path: &Path) -> bool {
    path.iter().any(|step| Policy::PACKAGE_FOLDERS.iter().any(|name| step == *name))
}
