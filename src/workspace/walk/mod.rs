//! Walks a tree in path order, under the policy, `.gitignore` files and a pattern.
//!
//! Because the order is fixed, a page can stop as soon as it is full, and the next one can skip
//! whole folders to resume. [`Walk`] reads folders, and [`Walk::gather`] spreads the work on their
//! entries over threads. Folders are held by handle, and symlinks are never followed.

mod adapter;
mod gather;
mod ignored;
mod pace;
mod pattern;

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;

use cap_fs_ext::DirExt;
use cap_std::fs::{Dir, FileType, Metadata};

pub use adapter::AdapterWalk;
pub use gather::{Batch, Gathered, LeftOut, Quota};
use ignored::IgnoreRules;
pub use pace::Pace;
use pattern::Pattern;

use super::place::open_unfollowed;
use super::{Place, Root};
use crate::tool::Result;

/// Each level holds a file descriptor.
pub const MAX_DEPTH: usize = 200;

/// What to walk, in the words of a tool's input.
#[derive(Default)]
pub struct Selection<'a> {
    pub path: Option<&'a str>,
    pub pattern: Option<&'a str>,
    pub recursive: bool,
    pub include_ignored: bool,
    /// Skips every path that sorts before this one.
    pub from: &'a str,
}

impl Selection<'_> {
    /// How many levels to walk, and whether `.gitignore` files count.
    fn reach(&self, pattern: Option<&Pattern>) -> (usize, bool) {
        let depth = pattern.and_then(Pattern::depth).or(self.recursive.then_some(usize::MAX));
        (depth.unwrap_or(1), depth.is_some() && !self.include_ignored)
    }
}

pub struct Entry {
    /// Relative to the root, with `/`.
    pub path: String,
    pub kind: FileType,
    folder: Arc<Dir>,
    name: OsString,
}

impl Entry {
    pub fn name(&self) -> &str {
        self.path.rsplit_once('/').map_or(&self.path, |(_, name)| name)
    }

    /// Of the entry itself, not of a symlink's target.
    pub fn metadata(&self) -> io::Result<Metadata> {
        self.folder.symlink_metadata(&self.name)
    }

    pub fn open(&self) -> io::Result<File> {
        open_unfollowed(&self.folder, Path::new(&self.name))
    }
}

pub struct Walk<'a> {
    root: &'a Root<'a>,
    base: Place,
    /// How much of each path is the base's.
    base_len: usize,
    pattern: Option<Pattern>,
    max_depth: usize,
    ignore: Option<IgnoreRules>,
    from: &'a str,
    /// What is still to do, with the next step last.
    pending: Vec<Step>,
    left_out: LeftOut,
}

/// A folder takes two steps, as `a` and as `a/`, because `a.txt` sorts between them.
struct Step {
    entry: Entry,
    depth: usize,
}

impl<'a> Walk<'a> {
    pub fn new(root: &'a Root<'a>, selection: &Selection<'a>) -> Result<Self> {
        let mut base = root.find(selection.path.unwrap_or("."))?;
        let mut pattern = None;
        if let Some(text) = selection.pattern.filter(|_| base.is_dir()) {
            let is_folder = |path: &str| root.resolve(path).is_ok_and(|place| place.is_dir());
            let (narrowed, rest) = Pattern::narrow(&base.shown, text, is_folder)?;
            (base, pattern) = (root.resolve(&narrowed)?, Some(rest));
        }
        let (max_depth, honours_ignore) = selection.reach(pattern.as_ref());
        let prefix = if base.shown == "." { String::new() } else { format!("{}/", base.shown) };
        let mut walk = Self {
            root,
            base_len: prefix.len(),
            max_depth,
            ignore: honours_ignore.then(|| IgnoreRules::above(root, &base)),
            from: selection.from,
            pending: Vec::new(),
            left_out: LeftOut { pattern_missed: pattern.is_some(), ..LeftOut::default() },
            base,
            pattern,
        };
        walk.start(&prefix).map_err(|error| walk.base.failed(error))?;
        Ok(walk)
    }

    fn start(&mut self, prefix: &str) -> io::Result<()> {
        if self.base.is_dir() {
            self.enter(self.base.open_dir()?, prefix, 1)?;
        } else if self.pattern.is_none() {
            let (folder, name) = self.base.open_parent()?;
            let (path, kind) =
                (self.base.shown.clone(), folder.symlink_metadata(name)?.file_type());
            let entry = Entry { path, kind, folder: Arc::new(folder), name: name.into() };
            self.pending.push(Step { entry, depth: 0 });
        }
        Ok(())
    }

    fn is_done(&self) -> bool {
        self.pending.is_empty()
    }

    /// Takes one step, which may or may not yield an entry.
    fn step(&mut self) -> Option<Entry> {
        let Step { entry, depth } = self.pending.pop()?;
        if depth == 0 {
            return Some(entry);
        }
        if let Some(path) = entry.path.strip_suffix('/') {
            let excludes = |pattern: &Pattern| pattern.excludes_folder(&path[self.base_len..]);
            if !self.pattern.as_ref().is_some_and(excludes)
                && self.admits(path, true, false)
                && self.descend(&entry, depth).is_err()
            {
                self.left_out.unreadable += 1;
            }
            return None;
        }
        let pattern = self.pattern.as_ref();
        let wanted = pattern.is_none_or(|pattern| pattern.matches(&entry.path[self.base_len..]));
        let is_named = pattern.is_some_and(Pattern::is_literal);
        self.left_out.pattern_missed &= !wanted || entry.kind.is_dir();
        (wanted && self.admits(&entry.path, entry.kind.is_dir(), is_named)).then_some(entry)
    }

    fn admits(&mut self, path: &str, is_dir: bool, is_named: bool) -> bool {
        let protected = if self.base.anchor == self.root.real() {
            self.root.policy().protects_entry(path, is_dir)
        } else {
            self.root.protects(&self.base.real.join(&path[self.base_len..]), is_dir)
        };
        let ignored = || self.ignore.as_mut().is_some_and(|rules| rules.ignores(path, is_dir));
        if protected {
            self.left_out.protected += 1;
        } else if !is_named && { ignored }() {
            self.left_out.ignored += 1;
        } else {
            return true;
        }
        false
    }

    fn descend(&mut self, entry: &Entry, depth: usize) -> io::Result<()> {
        if depth >= MAX_DEPTH {
            return Err(io::ErrorKind::InvalidFilename.into());
        }
        self.enter(entry.folder.open_dir_nofollow(&entry.name)?, &entry.path, depth + 1)
    }

    fn enter(&mut self, folder: Dir, prefix: &str, depth: usize) -> io::Result<()> {
        let folder = Arc::new(folder);
        let mut steps = Vec::new();
        for child in folder.entries()? {
            let child = child?;
            let name = child.file_name();
            let kind = match child.file_type()? {
                // Some file systems leave the kind out of their listings.
                kind if kind == FileType::unknown() => {
                    child.metadata().map_or(kind, |it| it.file_type())
                }
                kind => kind,
            };
            if let Some(rules) = self.ignore.as_mut().filter(|_| name == ignored::FILE_NAME) {
                rules.load(&folder, prefix);
            }
            let path = [prefix, &name.to_string_lossy()].concat();
            let step = |path, name| Step {
                entry: Entry { path, kind, folder: folder.clone(), name },
                depth,
            };
            if kind.is_dir() && depth < self.max_depth {
                let inside = format!("{path}/");
                if inside.as_str() >= self.from || self.from.starts_with(&inside) {
                    steps.push(step(inside, name.clone()));
                }
            }
            if path.as_str() >= self.from {
                steps.push(step(path, name));
            }
        }
        steps.sort_unstable_by(|a, b| {
            b.entry.path[prefix.len()..].cmp(&a.entry.path[prefix.len()..])
        });
        self.pending.append(&mut steps);
        Ok(())
    }
}
