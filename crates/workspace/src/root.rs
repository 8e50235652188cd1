//! Resolves the paths that a model names, through every symlink, and judges where they lead.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use toolbox_core::{Call, Code, Result, ToolError};
use toolbox_secrets::names::are_certificates;

use crate::fs::{CallbackFileSystem, Disk, FileSystem, Kind, Metadata, SessionFileSystem};
use crate::names::{self, check_spelling, slashed};
use crate::{Place, Policy, Workspace};

/// Linux's own limit.
const MAX_LINKS: usize = 40;

/// A workspace, opened for one call.
#[derive(Clone)]
pub struct Root<'a> {
    workspace: &'a Workspace,
    real: PathBuf,
    policy: Policy,
    /// The session's `HOME`, or the server's if the call brought its variables.
    home: Option<PathBuf>,
    pub(crate) fs: Arc<dyn FileSystem>,
    /// The same as `fs`, for a call in a session.
    pub(crate) session: Option<Arc<SessionFileSystem>>,
}

impl<'a> Root<'a> {
    pub(crate) fn open(workspace: &'a Workspace, call: &Call) -> Result<Self> {
        if let Some(session) = call.session() {
            let fs = SessionFileSystem::open(session, &workspace.root, call)?;
            let (real, home) = (fs.root.clone(), Some(fs.home.clone()));
            // An absolute pattern goes by the root as the user wrote it, where that is absolute too.
            let named = if workspace.root.has_root() { &workspace.root } else { &real };
            let policy = workspace.patterns.policy(named)?;
            return Ok(Self { workspace, real, policy, home, session: Some(Arc::clone(&fs)), fs });
        }
        let home = call.env().ok().and_then(|env| env.get("HOME")).map(PathBuf::from);
        if call.has_callbacks() {
            let real = normalised(&Path::new("/").join(&workspace.root));
            let fs = Arc::new(CallbackFileSystem::new(&real, call)?);
            return Ok(Self {
                workspace,
                real,
                policy: workspace.policy.clone(),
                home,
                fs,
                session: None,
            });
        }
        let real = dunce::canonicalize(&workspace.root).map_err(|error| {
            let root = workspace.root.display();
            Code::InvalidConfig.error(format!("The tool's root, {root}, cannot be used: {error}."))
        })?;
        let (policy, fs) = (workspace.policy.on_disk(&real), Arc::new(Disk { root: real.clone() }));
        Ok(Self { workspace, real, policy, home, fs, session: None })
    }

    /// The root's absolute path, free of symlinks.
    pub fn real(&self) -> &Path {
        &self.real
    }

    /// Names the root apart from those of every other store.
    pub fn key(&self) -> PathBuf {
        self.fs.key(&self.real)
    }

    /// Fails if the root's session has, which a walk alone would take for unreadable files.
    pub fn check_session(&self) -> Result<()> {
        self.session.as_deref().map_or(Ok(()), SessionFileSystem::check)
    }

    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// Where `path` leads, through every symlink. It need not exist. To save a round trip, an `fs`
    /// adapter is not asked what is there.
    pub fn resolve(&self, path: &str) -> Result<Place> {
        self.locate(path, true)
    }

    /// As [`Self::resolve`], for a file that is to hold `text`. That can make a new one harmless.
    pub fn resolve_for(&self, path: &str, text: &str) -> Result<Place> {
        let mut root = self.clone();
        root.policy.expects_certificates = are_certificates(text);
        root.resolve(path)
    }

    /// As [`Self::resolve`], and on any store the place tells what is there.
    pub fn look_up(&self, path: &str) -> Result<Place> {
        self.describe(self.resolve(path)?)
    }

    /// As [`Self::look_up`], but what it leads to must exist.
    pub fn find(&self, path: &str) -> Result<Place> {
        self.existing(self.look_up(path)?)
    }

    /// As [`Self::look_up`], but a symlink at the end stands for itself.
    pub fn resolve_link(&self, path: &str) -> Result<Place> {
        self.describe(self.locate(path, false)?)
    }

    /// As [`Self::resolve_link`], but what it leads to must exist.
    pub fn find_link(&self, path: &str) -> Result<Place> {
        self.existing(self.resolve_link(path)?)
    }

    /// Whether the policy protects an absolute path.
    pub fn protects(&self, real: &Path, is_dir: bool) -> bool {
        self.policy_for(real).protects(&self.policy_path(real), is_dir)
    }

    /// Whether the policy keeps an absolute path from being deleted with a folder around it.
    pub(crate) fn keeps(&self, real: &Path, is_dir: bool) -> bool {
        self.policy_for(real).keeps(&self.policy_path(real), is_dir)
    }

    /// The error for a place where nothing is, with the names near it.
    pub fn missing(&self, place: &Place) -> ToolError {
        let near = self.near_paths(&place.real);
        let advice = match near.is_empty() {
            true => "List its folder to see what is there.".into(),
            false => format!("Did you mean {}?", near.join(" or ")),
        };
        Code::NotFound.error(format!("{} does not exist. {advice}", place.shown))
    }

    /// Whether the folder of a new file exists. Fails where a file is in the way, which a flat
    /// store would not notice.
    pub(crate) fn has_folder_for(&self, place: &Place) -> io::Result<bool> {
        let folders = place.real.ancestors().skip(1).take_while(|folder| *folder != self.real);
        let mut is_parent = true;
        for folder in folders {
            match self.fs.metadata(folder)? {
                Some(found) if found.kind == Kind::Folder => break,
                Some(_) => return Err(ErrorKind::NotADirectory.into()),
                None => is_parent = false,
            }
        }
        Ok(is_parent)
    }

    fn locate(&self, path: &str, follow_last: bool) -> Result<Place> {
        check_spelling(path)?;
        let path = &*names::expanded(path, self.home.as_deref())?;
        let (real, metadata) = match self.fs.has_symlinks() {
            true => self.trace(path, follow_last)?,
            false => (self.spell_out(path)?, None),
        };
        self.check(&real, metadata.is_some_and(|found| found.kind == Kind::Folder), path)?;
        Ok(self.place(real, metadata))
    }

    fn describe(&self, mut place: Place) -> Result<Place> {
        if !self.fs.has_symlinks() {
            place.metadata = self.fs.metadata(&place.real).map_err(|error| place.failed(error))?;
            self.check(&place.real, place.is_dir(), &place.shown)?;
        }
        Ok(place)
    }

    fn check(&self, real: &Path, is_dir: bool, asked: &str) -> Result<()> {
        if !self.admits(real) {
            return Err(outside(asked));
        }
        self.policy_for(real).check(&self.policy_path(real), is_dir, asked)
    }

    /// Judges a path by its text first, so that the store never hears of one that is refused.
    fn spell_out(&self, path: &str) -> Result<PathBuf> {
        // An adapter over a Windows disk would follow `..\..` out of the root.
        if path.contains('\\') {
            return Err(Code::InvalidInput.error(format!("Write {path} with forward slashes.")));
        }
        let typed = normalised(&self.real.join(path));
        self.check(&typed, false, path)?;
        let Ok(below) = typed.strip_prefix(&self.real) else { return Ok(typed) };
        Ok(below.iter().fold(self.real.clone(), |folder, name| {
            folder.join(self.lookalike(&folder, name).as_deref().unwrap_or(name))
        }))
    }

    /// Follows a path, a step at a time.
    fn trace(&self, path: &str, follow_last: bool) -> Result<(PathBuf, Option<Metadata>)> {
        let mut real = self.real.clone();
        let mut metadata = None;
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
            metadata = self.inspect(&mut real).map_err(|error| match self.admits(&real) {
                true => ToolError::io(path, error),
                false => self.check_session().err().unwrap_or_else(|| outside(path)),
            })?;
            let is_link = metadata.is_some_and(|found| found.kind == Kind::Symlink);
            if is_link && (follow_last || !pending.is_empty()) {
                links += 1;
                self.follow(&mut real, &mut pending, links, path)?;
            }
        }
        Ok((real, metadata))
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
            // A session would take a trip to tell whether it is a folder, so both must pass there.
            let kinds = if self.fs.is_local() { [spelled.is_dir(); 2] } else { [false, true] };
            let (policy, path) = (self.policy_for(&spelled), self.policy_path(&spelled));
            kinds.into_iter().try_for_each(|is_dir| policy.check(&path, is_dir, asked))?;
        }
        if links > MAX_LINKS {
            return Err(Code::InvalidInput.error(format!("{asked} leads into a loop of symlinks.")));
        }
        let target = self.fs.read_link(real).map_err(|error| ToolError::io(asked, error))?;
        real.pop();
        for step in steps(dunce::simplified(&target)).rev() {
            pending.push_front(step);
        }
        Ok(())
    }

    /// What is at `real`, whose last name is corrected to the one on disk.
    fn inspect(&self, real: &mut PathBuf) -> io::Result<Option<Metadata>> {
        let mut found = self.fs.metadata(real)?;
        if found.is_none()
            && let Some((folder, name)) = real.parent().zip(real.file_name())
            && let Some(stored) = self.lookalike(folder, name)
        {
            real.set_file_name(stored);
            found = self.fs.metadata(real)?;
        }
        if cfg!(not(target_os = "linux"))
            && self.fs.is_local()
            && found.is_some_and(|it| it.kind != Kind::Symlink)
        {
            // One file has many spellings there: other cases, and short names such as `ENV~1`.
            *real = dunce::canonicalize(&real)?;
        }
        Ok(found)
    }

    fn lookalike(&self, folder: &Path, name: &OsStr) -> Option<OsString> {
        names::can_have_lookalike(name).then(|| names::lookalike(self.names_in(folder), name))?
    }

    /// Gives none for a folder that is out of bounds, or cannot be listed.
    fn names_in(&self, folder: &Path) -> impl Iterator<Item = OsString> + use<> {
        let entries = self.admits(folder).then(|| self.fs.open_folder(folder)?.entries());
        entries.into_iter().flatten().flatten().map(|(name, _)| name)
    }

    fn admits(&self, real: &Path) -> bool {
        !self.workspace.confine || real.starts_with(&self.real)
    }

    fn policy_for(&self, real: &Path) -> Cow<'_, Policy> {
        match real.ancestors().last() {
            Some(top) if self.fs.is_local() && !real.starts_with(&self.real) => {
                Cow::Owned(self.policy.on_disk(top))
            }
            _ => Cow::Borrowed(&self.policy),
        }
    }

    /// Outside the root, patterns apply from the top of the disk.
    fn policy_path<'p>(&self, real: &'p Path) -> Cow<'p, str> {
        let top = || real.ancestors().last().and_then(|top| real.strip_prefix(top).ok());
        slashed(real.strip_prefix(&self.real).ok().or_else(top).unwrap_or(real))
    }

    fn place(&self, real: PathBuf, metadata: Option<Metadata>) -> Place {
        let shown = match real.strip_prefix(&self.real) {
            Ok(below) => slashed(below).into_owned(),
            Err(_) => {
                let same_disk = self.real.starts_with(real.ancestors().last().unwrap_or(&real));
                let relative = pathdiff::diff_paths(&real, &self.real).filter(|_| same_disk);
                slashed(relative.as_deref().unwrap_or(&real)).into_owned()
            }
        };
        let shown = if shown.is_empty() { ".".into() } else { shown };
        Place { shown, real, metadata, fs: Arc::clone(&self.fs) }
    }

    fn existing(&self, place: Place) -> Result<Place> {
        if place.metadata.is_some() { Ok(place) } else { Err(self.missing(&place)) }
    }

    /// Existing paths like the first part of `real` that is missing.
    fn near_paths(&self, real: &Path) -> Vec<String> {
        let is_missing =
            |path: &&Path| self.admits(path) && matches!(self.fs.metadata(path), Ok(None));
        let missing = real.ancestors().skip(1).take_while(is_missing).last().unwrap_or(real);
        let Some((folder, name)) = missing.parent().zip(missing.file_name()) else {
            return Vec::new();
        };
        let is_open = |name: &OsStr| !self.protects(&folder.join(name), true);
        let similar = names::similar(self.names_in(folder), name, is_open);
        similar.into_iter().map(|name| self.place(folder.join(name), None).shown).collect()
    }
}

/// An absolute path without `.` and `..`, going by its text alone.
fn normalised(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(normal.pop()),
            part => normal.push(part),
        }
    }
    normal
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

fn outside(path: &str) -> ToolError {
    Code::OutsideRoot.error(format!(
        "{path} leads outside the workspace. Use a path inside it, relative to its root."
    ))
}
