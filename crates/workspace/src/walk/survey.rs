//! Fetches what a walk in a session will need, in a number of round trips that does not grow with
//! the tree.
//!
//! The session lists the tree without the folders that look ignored. A rehearsal of the walk then
//! shows which of those it enters after all, and which files it opens. So the policy and the ignore
//! rules are applied by the walker alone, and no script is ever given a protected file.

use std::path::PathBuf;

use toolbox_core::{Call, Result};

use super::{Entry, GIT, Selection, Walk, ignored};
use crate::fs::{Kind, Reach, SessionFileSystem};
use crate::index::{IndexedRoot, Needle};

const PACKAGES: &str = "node_modules";
/// An entry takes at least this much of a page, which bounds the symlinks that are followed.
const MIN_ENTRY_BYTES: usize = 80;

pub(super) fn survey<'a>(
    session: &SessionFileSystem,
    indexed: &'a IndexedRoot<'a>,
    selection: &Selection<'a>,
) -> Result<()> {
    let (root, first) = (&indexed.root, Walk::unstarted(indexed, selection)?);
    if !first.base.is_dir() || first.max_depth == 0 {
        return Ok(());
    }
    let skips_packages = first.honours_ignore || root.policy().protects(PACKAGES, true);
    let mut reach = Reach {
        depth: Some(first.max_depth).filter(|&depth| depth <= super::MAX_DEPTH),
        skipped: if skips_packages { &[GIT, PACKAGES] } else { &[GIT] },
        skips_ignored: first.honours_ignore,
    };
    let (mut folders, mut above) = (vec![first.base.real.clone()], first.rule_files_above());
    loop {
        session.list(&folders, &reach, &std::mem::take(&mut above))?;
        if first.honours_ignore {
            first.fetch_rules(session)?;
        }
        let rehearsal = Walk::unstarted(indexed, selection)?;
        let (entries, unlisted) = session.unlisted_during(|| rehearsal.all_entries(indexed));
        let entries = entries?;
        if unlisted.is_empty() {
            return first.announce(session, &entries, selection.needle, indexed.call);
        }
        (folders, reach.skipped, reach.skips_ignored) = (unlisted, &[GIT], false);
    }
}

impl Walk<'_> {
    /// Where the folders between the root and the base could have rules.
    fn rule_files_above(&self) -> Vec<PathBuf> {
        let folders = self.base.real.ancestors().skip(1);
        let folders = folders.filter(|it| self.honours_ignore && it.starts_with(self.root.real()));
        folders.flat_map(|folder| [GIT, ignored::FILE_NAME].map(|name| folder.join(name))).collect()
    }

    fn fetch_rules(&self, session: &SessionFileSystem) -> Result<()> {
        let files = session.named(ignored::FILE_NAME).into_iter();
        let files =
            files.filter(|(path, it)| it.kind == Kind::File && !self.root.protects(path, false));
        let top = if self.is_inside_root { self.root.real() } else { &self.base.real };
        let nested =
            session.named(GIT).into_iter().filter_map(|(mut git, _)| git.pop().then_some(git));
        let folders = nested.filter(|folder| folder != top).chain([top.to_owned()]);
        session.fetch_rules(files.map(|(path, _)| path).collect(), folders.collect())
    }

    fn all_entries(mut self, indexed: &IndexedRoot) -> Result<Vec<Entry>> {
        self.start().map_err(|error| self.base.failed(error))?;
        let mut entries = Vec::new();
        while !self.is_done() {
            indexed.call.check()?;
            entries.extend(self.next_entry());
        }
        Ok(entries)
    }

    /// A search opens the files, and a listing follows the symlinks.
    fn announce(
        &self,
        session: &SessionFileSystem,
        all: &[Entry],
        needle: Option<Needle>,
        call: &Call,
    ) -> Result<()> {
        let Some(needle) = needle else {
            let page = all.iter().take(2 + call.budget().left() / MIN_ENTRY_BYTES);
            let links = page.filter(|it| it.kind == Kind::Symlink).map(|it| self.real(&it.path));
            let links: Vec<_> = links.collect();
            return if links.is_empty() { Ok(()) } else { session.inspect(&links) };
        };
        let sized = |file: &Entry| Some((self.real(&file.path), file.metadata().ok()?.size));
        let files = all.iter().filter(|it| it.kind == Kind::File).filter_map(sized).collect();
        session.begin_search(files, needle.passages().as_deref())
    }
}
