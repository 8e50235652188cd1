//! Finds the folders that have changed, and lists them again.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::Arc;

use cap_fs_ext::DirExt;
use cap_std::ambient_authority;
use cap_std::fs::Dir;
use toolbox_core::{Call, Environment, Result, shortage};

use super::tree::{Guard, ROOT, Tree, Watched};
use super::watch::is_on_local_disk;
use crate::Root;
use crate::fs::{Folder, Kind, Source};
use crate::walk::contents::{Contents, Mark};
use crate::walk::ignored::{FILE_NAME, Rules, Verdict};
use crate::walk::listing::Listing;
use crate::walk::stamp::Stamp;
use crate::walk::{GIT, MAX_DEPTH};

/// The part of the tree that a walk covers.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    /// Ends in a slash, or is empty for the root.
    pub base: &'a str,
    pub max_depth: usize,
}

impl Scope<'_> {
    /// The folders above count too, for their rules.
    fn depends_on(&self, folder: &str) -> bool {
        match folder.strip_prefix(self.base) {
            Some(below) => below.matches('/').count() < self.max_depth,
            None => self.base.starts_with(folder),
        }
    }
}

impl Tree {
    /// Marks as dirty every folder in `scope` where anything has changed. Without `checks_files`,
    /// only the names in it are vouched for.
    pub fn find_changes(
        &mut self,
        root: &Root,
        scope: Scope,
        checks_files: bool,
        call: &Call,
    ) -> Result<()> {
        self.take_events();
        // A move of a folder above the root gives no event.
        let top = open_folder(root.real(), "").ok();
        if !self.is_same_folder(ROOT, top.as_ref().and_then(|top| stamp(top, "."))) {
            self.mark_dirty(ROOT);
        }
        let in_scope = |id: &&u32| scope.depends_on(&self.folders[**id as usize].path);
        let mut changed = Vec::new();
        for &id in self.repositories.iter().filter(in_scope) {
            let record = &self.folders[id as usize];
            let now =
                Rules::of_repository(&root.real().join(&record.path), &record.path, call.env()?);
            let now = now.map(|rules| rules.map(|rules| rules.git_fingerprint));
            changed.extend((now.ok() != Some(record.git_fingerprint)).then_some(id));
        }
        for &id in self.polled.iter().filter(in_scope) {
            call.check()?;
            let is_same = top.as_ref().is_some_and(|top| self.stamps_hold(top, id, checks_files));
            changed.extend((!is_same).then_some(id));
        }
        changed.into_iter().for_each(|id| self.mark_dirty(id));
        Ok(())
    }

    pub fn take_events(&mut self) {
        let Some(changes) = self.watcher.changes() else {
            // Listing a folder compares the stamps of its files, so their signatures can stay.
            let listed = (0..).zip(self.contents.iter()).filter(|(_, contents)| contents.is_some());
            let paths = listed.map(|(id, _)| (self.folders[id as usize].path.clone(), id));
            return self.dirty.extend(paths);
        };
        for watched in changes {
            match watched {
                Watched::Folder(id) | Watched::IgnoreFile(id) => self.mark_dirty(id),
                Watched::File(id) => {
                    self.forget_file(id);
                    self.mark_dirty(self.files[id as usize].folder);
                }
            }
        }
    }

    fn is_same_folder(&self, id: u32, now: Option<Stamp>) -> bool {
        let known = self.folders[id as usize].guard.zip(now);
        known.is_some_and(|(guard, now)| guard.stamp.identity == now.identity)
    }

    /// Checks what has no watch in one folder.
    fn stamps_hold(&self, top: &Dir, id: u32, checks_files: bool) -> bool {
        let record = &self.folders[id as usize];
        let opened = top.open_dir(Path::new(".").join(&record.path));
        let (Ok(folder), Some(contents)) = (opened, &self.contents[id as usize]) else {
            return false;
        };
        let holds = |guard: &Option<Guard>, watched, name: &str| {
            guard.is_none_or(|it| self.is_watched(&it, watched) || it.holds(stamp(&folder, name)))
        };
        holds(&record.guard, Watched::Folder(id), ".")
            && holds(&record.ignore_guard, Watched::IgnoreFile(id), FILE_NAME)
            && (contents.files().filter(|_| checks_files))
                .all(|(id, name)| holds(&self.files[id as usize].guard, Watched::File(id), name))
    }

    /// Lists the first dirty folder again. Tells whether there was one.
    pub fn refresh_next(&mut self, root: &Root, env: &Environment) -> bool {
        let Some((_, id)) = self.dirty.pop_first() else { return false };
        self.release_folder(id);
        // A walk then meets the same failure on the disk, and reports it.
        if self.list(id, root, env).is_err() || shortage::check().is_err() {
            self.close_folder(id);
        }
        true
    }

    fn list(&mut self, id: u32, root: &Root, env: &Environment) -> io::Result<()> {
        let path = self.folders[id as usize].path.clone();
        let folder = open_folder(root.real(), &path)?;
        let old = self.contents[id as usize].clone();
        if !is_on_local_disk(&folder) || (old.is_none() && self.bytes() >= self.max_bytes) {
            return Err(ErrorKind::Unsupported.into());
        }
        let now = |name| stamp(&folder, name).ok_or(ErrorKind::NotFound);
        let watch = self.watcher.add(&folder, Watched::Folder(id));
        self.folders[id as usize].guard =
            Some(self.guard(watch, now("."), Watched::Folder(id), id)?);
        let listing = Listing::read(&folder)?;

        let mut rules = self.folders[id as usize].inherited.clone();
        let is_hidden = rules.hides_all_in(&path);
        if id == ROOT || listing.find(GIT).is_some() {
            let own = Rules::of_repository(&root.real().join(&path), &path, env)?;
            self.folders[id as usize].git_fingerprint = own.as_ref().map(|it| it.git_fingerprint);
            self.repositories.insert(id);
            rules = own.unwrap_or(rules);
        }
        if listing.find(FILE_NAME).is_some() {
            let watched = Watched::IgnoreFile(id);
            let watch = match folder.open_file(FILE_NAME.as_ref()) {
                Ok(Source::File(file)) if file.metadata()?.is_file() => {
                    self.watcher.add(&file, watched)
                }
                _ => None,
            };
            self.folders[id as usize].ignore_guard =
                Some(self.guard(watch, now(FILE_NAME), watched, id)?);
            rules.load(&folder, &path)?;
        }

        let mut item_path = path.clone();
        let marks = (0..listing.len()).map(|at| {
            let name = listing.name(at);
            item_path.replace_range(path.len().., name);
            let old = old.as_ref().map_or(Mark::Unknown, |old| old.mark_of(name));
            match judge(root, &rules, &listing, at, &item_path) {
                None => Mark::Unknown,
                Some((_, Verdict::Ignored)) => Mark::Ignored,
                Some((Kind::File, _)) => self.file_mark(old, id, || stamp(&folder, name)),
                Some((_, verdict)) if name.ends_with('/') => {
                    let now = || stamp(&folder, name.trim_end_matches('/'));
                    self.folder_mark(old, id, &item_path, rules.inherited(verdict), now)
                }
                Some(_) => Mark::Plain,
            }
        });
        let (marks, listing) = (marks.collect(), Arc::new(listing));
        self.set_contents(id, Some(Contents { listing, rules, marks, is_hidden }));
        Ok(())
    }

    /// Makes the guard of something in `folder`, which from then on is polled if it has no watch.
    pub fn guard(
        &mut self,
        watch: Option<i32>,
        stamp: std::result::Result<Stamp, ErrorKind>,
        watched: Watched,
        folder: u32,
    ) -> io::Result<Guard> {
        match (watch, stamp) {
            (Some(watch), Err(_)) => self.watcher.remove(watch, watched),
            (None, Ok(_)) => drop(self.polled.insert(folder)),
            _ => {}
        }
        Ok(Guard::new(watch, stamp?))
    }

    fn file_mark(&mut self, old: Mark, folder: u32, now: impl Fn() -> Option<Stamp>) -> Mark {
        let Mark::File(id) = old else { return Mark::File(self.add_file(folder)) };
        match self.files[id as usize].guard {
            Some(guard) if guard.holds(now()) => {
                self.polled.extend((!self.is_watched(&guard, Watched::File(id))).then_some(folder));
            }
            _ => self.forget_file(id),
        }
        old
    }

    fn folder_mark(
        &mut self,
        old: Mark,
        parent: u32,
        path: &str,
        rules: Rules,
        now: impl Fn() -> Option<Stamp>,
    ) -> Mark {
        let id = if let Mark::Folder(id) = old { id } else { self.add_folder(path.into(), parent) };
        let is_same = self.folders[id as usize].inherited.is_same_as(&rules)
            && matches!(old, Mark::Folder(_))
            && self.is_same_folder(id, now());
        if !is_same {
            self.folders[id as usize].inherited = rules;
            self.mark_dirty(id);
        }
        Mark::Folder(id)
    }
}

/// `None` for an item that the index leaves alone, and each walk must judge for itself. So what is
/// protected is never read.
fn judge(
    root: &Root,
    rules: &Rules,
    listing: &Listing,
    at: usize,
    path: &str,
) -> Option<(Kind, Verdict)> {
    let kind = listing.kind(at)?;
    let (name, path) = (listing.name(at).trim_end_matches('/'), path.trim_end_matches('/'));
    let is_dir = kind == Kind::Folder;
    let is_left_alone = name == GIT
        // Such a name may stand for bytes that are not UTF-8.
        || name.contains(char::REPLACEMENT_CHARACTER)
        || (is_dir && path.matches('/').count() >= MAX_DEPTH / 2)
        || root.policy().protects_entry(path, is_dir);
    (!is_left_alone).then(|| (kind, rules.judge(path, is_dir)))
}

/// Opens the folder at `path` below `root`, through no symlink.
pub fn open_folder(root: &Path, path: &str) -> io::Result<Dir> {
    let top = Dir::open_ambient_dir(root, ambient_authority())?;
    path.split_terminator('/').try_fold(top, |folder, name| folder.open_dir_nofollow(name))
}

fn stamp(folder: &Dir, name: &str) -> Option<Stamp> {
    folder.symlink_metadata(name).ok().map(|metadata| Stamp::of(&metadata))
}
