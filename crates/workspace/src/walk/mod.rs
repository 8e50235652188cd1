//! Walks a tree in path order, under the policy, git's ignore rules and a pattern.
//!
//! Because the order is fixed, a page can stop as soon as it is full, and the next one can skip
//! whole folders to resume. [`Walk`] reads folders, and [`Walk::gather`] spreads the work on their
//! entries over threads. Folders are held by handle, and symlinks are never followed. Where the root
//! has an [index](crate::index), a walk takes its listings from there, and skips what cannot match.

pub(crate) mod contents;
mod enter;
mod entry;
mod gather;
mod git;
mod hints;
pub(crate) mod ignored;
pub(crate) mod listing;
mod page;
mod pattern;
pub(crate) mod recent;
mod settings;
pub(crate) mod stamp;
mod step;
mod survey;
mod totals;
mod tracked;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use contents::Contents;
pub use entry::Entry;
use entry::Handle;
use page::LeftOut;
pub use page::{Batch, Gathered, Located, Plan};
use pattern::Pattern;
use toolbox_core::{Environment, Result};
pub use totals::quoted;

use crate::index::{IndexedRoot, Needle, Scope, View};
use crate::{Place, Root};

/// Each level holds a file descriptor.
pub const MAX_DEPTH: usize = 200;
pub(crate) const GIT: &str = ".git";

/// What to walk, in the words of a tool's input.
#[derive(Default)]
pub struct Selection<'a> {
    pub path: Option<&'a str>,
    pub pattern: Option<&'a str>,
    pub recursive: bool,
    /// The most levels below `path`. More than one implies `recursive`.
    pub depth: Option<usize>,
    pub include_ignored: bool,
    /// Skips every path that sorts before this one.
    pub from: &'a str,
    /// Lets the walk skip entries that cannot hold this.
    pub needle: Option<Needle<'a>>,
}

impl Selection<'_> {
    /// How many levels to walk, and whether ignore rules count. The walk starts `skipped` levels
    /// below `path`, where the pattern names folders outright.
    fn reach(&self, pattern: Option<&Pattern>, skipped: usize) -> (usize, bool) {
        let recursive = self.recursive || self.depth > Some(1);
        let depth = pattern.and_then(Pattern::depth).or(recursive.then_some(usize::MAX));
        let most = self.depth.map_or(usize::MAX, |most| most.saturating_sub(skipped));
        (depth.unwrap_or(1).min(most), depth.is_some() && !self.include_ignored)
    }
}

pub struct Walk<'a> {
    root: &'a Root<'a>,
    env: &'a Environment,
    view: Option<View>,
    items_passed: &'a AtomicUsize,
    base: Place,
    is_inside_root: bool,
    /// How much of each path is the base's.
    base_len: usize,
    pattern: Option<Pattern>,
    only_folders: bool,
    max_depth: usize,
    honours_ignore: bool,
    from: &'a str,
    /// The base, where that is a file.
    only_entry: Option<Entry>,
    /// The folders that the walk is in, the innermost last.
    frames: Vec<Frame>,
    /// The path of the item that the walk is at.
    path: String,
    left_out: LeftOut,
}

struct Frame {
    folder: Arc<Handle>,
    contents: Arc<Contents>,
    /// How much of each path is this folder's.
    prefix_len: usize,
    next: usize,
    /// False where the pattern can match nothing here, and only subfolders are of interest.
    may_match: bool,
}

impl<'a> Walk<'a> {
    pub fn new(indexed: &'a IndexedRoot<'a>, selection: &Selection<'a>) -> Result<Self> {
        if let Some(session) = &indexed.root.session {
            survey::survey(session, indexed, selection)?;
        }
        let mut walk = Self::unstarted(indexed, selection)?;
        walk.start().map_err(|error| walk.base.failed(error))?;
        Ok(walk)
    }

    fn unstarted(indexed: &'a IndexedRoot<'a>, selection: &Selection<'a>) -> Result<Self> {
        let root = &indexed.root;
        let mut base = root.find(selection.path.unwrap_or("."))?;
        let (mut pattern, mut skipped) = (None, 0);
        // As in a shell, `packages/*/` lists folders. A search wants what they hold.
        let folders =
            selection.pattern.filter(|it| it.ends_with("*/") && selection.needle.is_none());
        let text = folders.map(|it| it.trim_end_matches('/')).or(selection.pattern);
        if let Some(text) = text.filter(|_| base.is_dir()) {
            let is_folder = |path: &str| root.look_up(path).is_ok_and(|place| place.is_dir());
            let (narrowed, rest) = Pattern::narrow(&base.shown, text, is_folder)?;
            let narrowed = root.look_up(&narrowed)?;
            skipped = narrowed.real.strip_prefix(&base.real).map_or(0, |it| it.iter().count());
            (base, pattern) = (narrowed, Some(rest));
        }
        let (max_depth, honours_ignore) = selection.reach(pattern.as_ref(), skipped);
        let prefix = if base.shown == "." { String::new() } else { format!("{}/", base.shown) };
        let is_inside_root = base.real.starts_with(root.real());
        let view = match is_inside_root && base.is_dir() && max_depth > 1 {
            true => indexed.view(Scope { base: &prefix, max_depth }, selection.needle)?,
            false => None,
        };
        Ok(Self {
            root,
            env: indexed.call.env()?,
            view,
            items_passed: &indexed.items_passed,
            base_len: prefix.len(),
            max_depth,
            honours_ignore,
            from: selection.from,
            only_entry: None,
            frames: Vec::new(),
            path: prefix,
            left_out: LeftOut { pattern_missed: pattern.is_some(), ..LeftOut::default() },
            is_inside_root,
            base,
            pattern,
            only_folders: folders.is_some(),
        })
    }

    fn real(&self, path: &str) -> PathBuf {
        match self.is_inside_root {
            true => self.root.real().join(path),
            false => self.base.real.join(&path[self.base_len..]),
        }
    }
}
