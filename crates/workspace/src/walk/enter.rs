//! How a walk enters a folder, and which ignore rules it has there.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::contents::Contents;
use super::entry::{Entry, Handle};
use super::git::Repository;
use super::ignored::{self, Rules, Verdict};
use super::listing::Listing;
use super::{Frame, GIT, MAX_DEPTH, Pattern, Walk};
use crate::fs::Folder;

impl Walk<'_> {
    pub(super) fn start(&mut self) -> io::Result<()> {
        if self.base.is_dir() && self.max_depth > 0 {
            let folder = Handle::opened(self.root.fs.open_folder(&self.base.real)?);
            let known = self.view.as_ref().and_then(|view| view.contents_at(&self.path));
            let contents = match known.filter(|known| !known.is_hidden) {
                Some(known) => Arc::clone(known),
                None if self.honours_ignore => self.read(&folder, self.rules_of_base()?)?,
                None => self.read(&folder, Rules::default())?,
            };
            self.enter(folder, contents);
        } else if let Some(found) = self.base.metadata.filter(|_| self.pattern.is_none()) {
            let (folder, name) = self.base.open_parent()?;
            let path = self.base.shown.clone();
            self.only_entry = Some(Entry::new(path, found.kind, Handle::opened(folder), name));
        }
        Ok(())
    }

    /// Enters the folder that is item `at` of the innermost one.
    pub(super) fn descend(&mut self, at: usize, verdict: Verdict) -> io::Result<()> {
        let frame = self.frames.last().filter(|_| self.frames.len() < MAX_DEPTH);
        let Frame { folder, contents: outer, .. } = frame.ok_or(ErrorKind::InvalidFilename)?;
        let folder = folder.child(outer.listing.stored_name(at));
        let contents = match self.view.as_ref().and_then(|view| view.contents(outer.mark(at))) {
            Some(known) => Arc::clone(known),
            None => self.read(&folder, outer.rules.inherited(verdict))?,
        };
        self.enter(folder, contents);
        Ok(())
    }

    fn enter(&mut self, folder: Arc<Handle>, contents: Arc<Contents>) {
        let next = match self.from.strip_prefix(&self.path) {
            Some(rest) => contents.listing.position(rest),
            None if self.from > self.path.as_str() => contents.listing.len(),
            None => 0,
        };
        // A page that resumes in a huge folder must not go over all its names again.
        let may_match = next > 0
            || self.pattern.as_ref().is_none_or(|Pattern { hints, .. }| {
                hints.allow_folder(&self.path[self.base_len..])
                    && hints.allow_any_name(contents.listing.names())
            });
        self.frames.push(Frame { folder, contents, prefix_len: self.path.len(), next, may_match });
    }

    /// Reads the folder at `self.path`, which inherits `rules`.
    fn read(&self, handle: &Handle, mut rules: Rules) -> io::Result<Arc<Contents>> {
        let (folder, prefix) = (handle.folder()?, self.path.as_str());
        let resumes_here = self.from.len() > prefix.len() && self.from.starts_with(prefix);
        let listing = match resumes_here && self.root.fs.is_local() {
            true => Listing::resume(folder, &self.real(prefix))?,
            false => Arc::new(Listing::read(folder)?),
        };
        self.items_passed.fetch_add(listing.len(), Relaxed);
        if self.honours_ignore {
            let [has_git, has_file] =
                [GIT, ignored::FILE_NAME].map(|it| listing.find(it).is_some());
            rules = self.rules_in(folder, prefix, rules, has_git, has_file)?;
        }
        Ok(Arc::new(Contents { listing, rules, marks: Box::default(), is_hidden: false }))
    }

    /// The rules that the base inherits. Where they would hide it or all that is in it they are
    /// dropped, since it was asked for by name.
    fn rules_of_base(&self) -> io::Result<Rules> {
        let (top, top_len) = match self.is_inside_root {
            true => (self.root.real(), 0),
            false => (self.base.real.as_path(), self.base_len),
        };
        let mut rules = self.rules_of_repository(top, &self.path[..top_len])?.unwrap_or_default();
        let mut start = top_len;
        for name in self.path[top_len..].split_inclusive('/') {
            let prefix = &self.path[..start];
            let real = self.root.real().join(prefix);
            if let Ok(folder) = self.root.fs.open_folder(&real) {
                let is_real = self.root.fs.is_local() || self.root.session.is_some();
                let has_git = is_real && folder.metadata(GIT.as_ref()).is_ok();
                rules = self.rules_in(&*folder, prefix, rules, has_git && start > top_len, true)?;
            }
            start += name.len();
            rules = rules.inherited(rules.judge(&self.path[..start - 1], true));
        }
        Ok(if rules.hides_all_in(&self.path) { rules.without_patterns() } else { rules })
    }

    fn rules_of_repository(&self, real: &Path, prefix: &str) -> io::Result<Option<Rules>> {
        match &self.root.session {
            Some(session) => (session.repository(real).map(Repository::from))
                .map(|found| Rules::within(found, real, prefix, |path| session.rule_file(path)))
                .transpose(),
            None if self.root.fs.is_local() => Rules::of_repository(real, prefix, self.env),
            None => Ok(None),
        }
    }

    /// The rules for the entries of the folder at `prefix`. A repository starts afresh, as in git.
    fn rules_in(
        &self,
        folder: &dyn Folder,
        prefix: &str,
        mut rules: Rules,
        has_git: bool,
        has_file: bool,
    ) -> io::Result<Rules> {
        if has_git {
            rules = self.rules_of_repository(&self.real(prefix), prefix)?.unwrap_or(rules);
        }
        // An adapter is promised never to be asked for a protected file.
        let is_open = || !self.root.protects(&self.real(prefix).join(ignored::FILE_NAME), false);
        if has_file && (self.root.fs.is_local() || is_open()) {
            rules.load(folder, prefix)?;
        }
        Ok(rules)
    }
}
