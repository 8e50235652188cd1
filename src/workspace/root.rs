//! Resolves the paths that a model names, through every symlink, and judges where they lead.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::fs::FileType;
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use super::{Place, Policy, Workspace, names};
use crate::tool::{Code, Result, ToolError};

/// Linux's own limits.
const MAX_LINKS: usize = 40;
const MAX_PATH_BYTES: usize = 4096;

/// A workspace whose root has been found on disk.
pub struct Root<'a> {
    workspace: &'a Workspace,
    real: PathBuf,
}

impl<'a> Root<'a> {
    pub(super) fn new(workspace: &'a Workspace, real: PathBuf) -> Self {
        Self { workspace, real }
    }

    /// The root's absolute path, free of symlinks.
    pub fn real(&self) -> &Path {
        &self.real
    }

    pub fn policy(&self) -> &'a Policy {
        &self.workspace.policy
    }

    /// Where `path` leads, through every symlink. It need not exist.
    pub fn resolve(&self, path: &str) -> Result<Place> {
        self.locate(path, true)
    }

    /// As [`Self::resolve`], but what it leads to must exist.
    pub fn find(&self, path: &str) -> Result<Place> {
        self.existing(self.locate(path, true)?)
    }

    /// As [`Self::find`], but a symlink at the end stands for itself.
    pub fn find_link(&self, path: &str) -> Result<Place> {
        self.existing(self.locate(path, false)?)
    }

    /// Whether the policy protects an absolute path.
    pub fn protects(&self, real: &Path, is_dir: bool) -> bool {
        self.policy().protects(&self.policy_path(real), is_dir)
    }

    fn locate(&self, path: &str, follow_last: bool) -> Result<Place> {
        check_spelling(path)?;
        let mut real = self.real.clone();
        let mut kind = None;
        let mut links = 0;
        let mut pending: VecDeque<_> = steps(Path::new(path)).collect();
        if pending.is_empty() {
            pending.push_back(".".into());
        }
        while let Some(step) = pending.pop_front() {
            if step == ".." {
                real.pop();
            } else if step != "." {
                real.push(&step);
            }
            // Outside the root, even the kind of failure would tell what is there.
            kind = self.inspect(&mut real).map_err(|error| match self.admits(&real) {
                true => ToolError::io(path, error),
                false => outside(path),
            })?;
            if kind.is_some_and(|kind| kind.is_symlink()) && (follow_last || !pending.is_empty()) {
                links += 1;
                self.follow(&mut real, &mut pending, links, path)?;
            }
        }
        if !self.admits(&real) {
            return Err(outside(path));
        }
        let is_dir = kind.is_some_and(|kind| kind.is_dir());
        self.policy().check(&self.policy_path(&real), is_dir, path)?;
        Ok(self.place(real, kind))
    }

    /// Replaces the link at `real` with the steps to its target.
    fn follow(
        &self,
        real: &mut PathBuf,
        pending: &mut VecDeque<OsString>,
        links: usize,
        asked: &str,
    ) -> Result<()> {
        if self.admits(real) {
            // A protected name stays protected when it is a link to an ordinary one.
            let mut spelled = real.clone();
            spelled.extend(pending.iter().take_while(|step| *step != ".."));
            self.policy().check(&self.policy_path(&spelled), spelled.is_dir(), asked)?;
        }
        if links > MAX_LINKS {
            return Err(Code::InvalidInput.error(format!("{asked} leads into a loop of symlinks.")));
        }
        let target = real.read_link().map_err(|error| ToolError::io(asked, error))?;
        real.pop();
        for step in steps(dunce::simplified(&target)).rev() {
            pending.push_front(step);
        }
        Ok(())
    }

    /// What is at `real`, whose last name is corrected to the one on disk.
    fn inspect(&self, real: &mut PathBuf) -> io::Result<Option<FileType>> {
        let mut found = real.symlink_metadata();
        if found.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound) {
            let folder = real.parent().filter(|folder| self.admits(folder));
            let name = real.file_name().filter(|name| names::can_have_lookalike(name));
            let twin = folder
                .zip(name)
                .and_then(|(at, name)| names::lookalike(names::in_folder(at), name));
            let Some(twin) = twin else { return Ok(None) };
            real.set_file_name(twin);
            found = real.symlink_metadata();
        }
        let kind = found?.file_type();
        if cfg!(not(target_os = "linux")) && !kind.is_symlink() {
            // One file has many spellings there: other cases, and short names such as `ENV~1`.
            *real = dunce::canonicalize(&real)?;
        }
        Ok(Some(kind))
    }

    fn admits(&self, real: &Path) -> bool {
        !self.workspace.confine || real.starts_with(&self.real)
    }

    /// Outside the root, patterns apply from the top of the disk.
    fn policy_path<'p>(&self, real: &'p Path) -> Cow<'p, str> {
        let top = || real.ancestors().last().and_then(|top| real.strip_prefix(top).ok());
        slashed(real.strip_prefix(&self.real).ok().or_else(top).unwrap_or(real))
    }

    pub(super) fn place(&self, real: PathBuf, kind: Option<FileType>) -> Place {
        let (anchor, shown) = match real.strip_prefix(&self.real) {
            Ok(below) => (self.real.as_path(), slashed(below).into_owned()),
            Err(_) => {
                let top = real.ancestors().last().unwrap_or(&real);
                let same_disk = self.real.starts_with(top);
                let relative = pathdiff::diff_paths(&real, &self.real).filter(|_| same_disk);
                (top, slashed(relative.as_deref().unwrap_or(&real)).into_owned())
            }
        };
        let shown = if shown.is_empty() { ".".into() } else { shown };
        Place { anchor: anchor.to_owned(), shown, real, kind }
    }

    fn existing(&self, place: Place) -> Result<Place> {
        if place.kind.is_some() {
            return Ok(place);
        }
        Err(not_found(&place.shown, &self.near_paths(&place.real)))
    }

    /// Existing paths like the first part of `real` that is missing.
    fn near_paths(&self, real: &Path) -> Vec<String> {
        let missing = real.ancestors().take_while(|path| !path.exists()).last();
        let folder = missing.and_then(Path::parent).filter(|folder| self.admits(folder));
        let Some((folder, name)) = folder.zip(missing.and_then(Path::file_name)) else {
            return Vec::new();
        };
        let similar = names::similar(names::in_folder(folder), name, |name| {
            !self.protects(&folder.join(name), true)
        });
        similar.into_iter().map(|name| self.place(folder.join(name), None).shown).collect()
    }
}

fn steps(path: &Path) -> impl DoubleEndedIterator<Item = OsString> {
    // A Windows drive comes as two parts, and `C:` alone would mean that drive's current folder.
    let top = path.ancestors().last().unwrap_or(path);
    path.components().filter_map(move |part| match part {
        Component::Prefix(_) => None,
        Component::RootDir => Some(top.as_os_str().to_owned()),
        name => Some(name.as_os_str().to_owned()),
    })
}

pub(super) fn slashed(path: &Path) -> Cow<'_, str> {
    let text = path.to_string_lossy();
    if cfg!(windows) { text.replace('\\', "/").into() } else { text }
}

pub(super) fn check_spelling(path: &str) -> Result<()> {
    // Windows drops a final dot or space, and reads a colon as a stream of another file.
    let is_alias = |name: &OsStr| {
        name.to_str().is_some_and(|name| name.contains(':') || name.ends_with(['.', ' ']))
    };
    let mut parts = Path::new(path).components();
    let problem = if path.len() > MAX_PATH_BYTES {
        "is longer than 4,096 bytes"
    } else if path.contains('\0') {
        "holds a NUL character"
    } else if cfg!(windows) && parts.any(|part| matches!(part, Component::Normal(n) if is_alias(n)))
    {
        "has a name that holds a colon, or ends in a dot or a space"
    } else {
        return Ok(());
    };
    Err(Code::InvalidInput.error(format!("The path {problem}.")))
}

pub(super) fn not_found(shown: &str, near: &[String]) -> ToolError {
    let advice = match near.is_empty() {
        true => "List its folder to see what is there.".into(),
        false => format!("Did you mean {}?", near.join(" or ")),
    };
    Code::NotFound.error(format!("{shown} does not exist. {advice}"))
}

pub(super) fn outside(path: &str) -> ToolError {
    Code::OutsideRoot.error(format!(
        "{path} leads outside the workspace. Use a path inside it, relative to its root."
    ))
}
