//! A diff as git gave it, and its pages: each a stretch of the list of files and one of the patch.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::hash::{Hash, Hasher};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};

use serde::{Deserialize, Serialize};
use toolbox_core::budget::text_size;
use toolbox_core::{Budget, Call, Code};
use toolbox_secrets::Mask;
use xxhash_rust::xxh3::Xxh3;

use super::ChangedFile;
use super::parse::{self, Change};

/// A diff past one of these sizes is worth keeping between its pages.
const LARGE_FILES: usize = 1_000;
const LARGE_BYTES: u64 = 1 << 20;

/// Files listed, bytes of patch shown, and a fingerprint of the changes that those count in.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Position(usize, usize, u32);

pub struct Report {
    changes: Vec<Change>,
    notes: Vec<String>,
    mask: Mask,
    patch: BufReader<File>,
    /// Only the parts of the patch that begin with one of these are shown.
    headings: HashSet<Vec<u8>>,
    fingerprint: u32,
    /// For some lines of the shown patch: how much of it is before them, and their place in the file.
    bookmarks: BTreeMap<usize, u64>,
}

pub struct Page {
    pub files: Vec<ChangedFile>,
    pub diff: String,
    pub next: Option<Position>,
    pub notes: Vec<String>,
}

impl Report {
    /// `patch` stands at its start.
    pub fn new(
        mut patch: BufReader<File>,
        changes: Vec<Change>,
        notes: Vec<String>,
        mask: Mask,
    ) -> io::Result<Self> {
        let mut hasher = Xxh3::new();
        changes.hash(&mut hasher);
        let headings: HashSet<_> = changes.iter().flat_map(Change::headings).collect();
        let (start, mut line, mut is_visible) = (patch.stream_position()?, Vec::new(), false);
        // A cursor shows the fingerprint, so the parts that are hidden stay out of it.
        while patch.read_until(b'\n', &mut line)? > 0 {
            is_visible =
                if parse::is_heading(&line) { headings.contains(&line) } else { is_visible };
            if is_visible {
                hasher.update(&line);
            }
            line.clear();
        }
        Ok(Self {
            headings,
            fingerprint: hasher.finish() as u32,
            bookmarks: [(0, start)].into(),
            changes,
            notes,
            mask,
            patch,
        })
    }

    pub fn is_large(&self) -> bool {
        self.changes.len() > LARGE_FILES
            || self.patch.get_ref().metadata().is_ok_and(|file| file.len() > LARGE_BYTES)
    }

    /// Whether `position` counts in these changes.
    pub fn has(&self, position: Position) -> bool {
        position.2 == self.fingerprint
    }

    pub fn page(&mut self, from: Option<Position>, call: &Call) -> io::Result<Page> {
        let from = from.unwrap_or(Position(0, 0, self.fingerprint));
        if !self.has(from) {
            let advice = "Leave `cursor` out to start again";
            let problem = "The changes are no longer those that the cursor was for";
            return Err(Code::Stale.error(format!("{problem}. {advice}.")).into());
        }
        let Position(listed, shown, current) = from;
        let limit = call.budget().left();
        let text = self.read_text(shown, call)?;

        // The list has a right to half of the budget, and gets what the patch does not need.
        let share = limit - text_size(&text).min(limit / 2);
        let mut budget = Budget::new(share);
        let unlisted = self.changes.get(listed..).unwrap_or_default();
        let fitting = unlisted.iter().map(ChangedFile::from).take_while(|file| budget.admit(file));
        let mut files: Vec<_> = fitting.collect();
        let mut diff = Budget::new(limit - share + budget.left()).take_text(&text);
        if diff.len() < text.len() {
            diff = diff.rfind('\n').map_or(diff, |end| &diff[..=end]);
        }
        if files.is_empty() && diff.is_empty() {
            // However small the budget is, paging moves on.
            files.extend(unlisted.first().map(ChangedFile::from));
            diff = &text[..text.ceil_char_boundary(1)];
        }
        let has_more = files.len() < unlisted.len() || diff.len() < text.len();
        let next = has_more.then(|| Position(listed + files.len(), shown + diff.len(), current));
        let notes = self.notes.iter().cloned().chain(self.mask.note([diff])).collect();
        Ok(Page { files, diff: diff.to_owned(), next, notes })
    }

    /// The shown patch after its first `skip` bytes, up to a little more than a page.
    fn read_text(&mut self, skip: usize, call: &Call) -> io::Result<String> {
        let bookmark = self.bookmarks.range(..=skip).next_back();
        let (mut shown, mut offset) = bookmark.map_or((0, 0), |(&shown, &offset)| (shown, offset));
        self.patch.seek(SeekFrom::Start(offset))?;
        let (mut text, mut line, mut latest) = (String::new(), Vec::new(), None);
        // A bookmark is at the start of the patch, which is a heading, or on a line that is shown.
        let mut is_visible = shown > 0;
        while text.len() <= call.budget().left() && self.patch.read_until(b'\n', &mut line)? > 0 {
            if parse::is_heading(&line) {
                call.check()?;
                is_visible = self.headings.contains(&line);
            }
            if is_visible {
                latest = (shown <= skip).then_some((shown, offset)).or(latest);
                let line = self.mask.apply(&line);
                text += &line[line.ceil_char_boundary(skip.saturating_sub(shown))..];
                shown += line.len();
            }
            offset += line.len() as u64;
            line.clear();
        }
        self.bookmarks.extend(latest);
        Ok(text)
    }
}
