//! One page of a walk's results, and what to tell of the rest.

use serde::Serialize;
use toolbox_core::Call;
use toolbox_core::budget::item_size;

use super::totals::Tally;

const PATTERN_MISSED: &str = "No file matches the glob. It is relative to path. To reach subfolders, \
                              use a form such as **/*.{ts,js} or src/**.";
const MAX_COUNTED_ENTRIES: usize = 250_000;
const MAX_COUNTED_MATCHES: usize = 10_000;
/// A store other than the disk takes round trips for what is counted.
const MAX_COUNTED_REMOTELY: usize = 2000;

/// The size of a page, and how far to count beyond it.
#[derive(Clone, Copy)]
pub struct Plan {
    quota: Usage,
    pub(super) max_count: usize,
    /// Whether each entry is one item, so that it can be counted without a visit.
    pub(super) counts_entries: bool,
}

impl Plan {
    pub fn for_entries(limit: Option<usize>, call: &Call) -> Self {
        let quota = Usage { items: limit.unwrap_or(usize::MAX), bytes: call.budget().left() };
        Self { quota, max_count: MAX_COUNTED_ENTRIES, counts_entries: true }
    }

    pub fn for_matches(limit: Option<usize>, call: &Call) -> Self {
        let page = Self::for_entries(limit, call);
        Self { max_count: MAX_COUNTED_MATCHES, counts_entries: false, ..page }
    }

    /// Only the first page has totals, or paging would take quadratic time.
    pub(super) fn fit(&mut self, counts_freely: bool, is_continued: bool) {
        if is_continued {
            self.max_count = 0;
        } else if !counts_freely {
            self.max_count = MAX_COUNTED_REMOTELY;
        }
    }

    /// A page holds one item even past the budget, or paging would never end.
    pub(super) fn is_exceeded_by(self, used: Usage) -> bool {
        used.items > self.quota.items || (used.bytes > self.quota.bytes && used.items > 1)
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    items: usize,
    bytes: usize,
}

impl Usage {
    pub fn add(&mut self, more: Self) {
        self.items += more.items;
        self.bytes = self.bytes.saturating_add(more.bytes);
    }
}

/// What a walk passed over.
#[derive(Default)]
pub struct LeftOut {
    pub(super) ignored: bool,
    pub(super) protected: bool,
    pub binary: bool,
    pub(super) first_unreadable: Option<String>,
    /// There is a pattern, and no file has matched it.
    pub(super) pattern_missed: bool,
}

impl LeftOut {
    pub(super) fn add_unreadable(&mut self, path: &str) {
        if self.first_unreadable.as_deref().is_none_or(|first| path < first) {
            self.first_unreadable = Some(path.to_owned());
        }
    }

    pub(super) fn add(&mut self, visited: &Self) {
        self.binary |= visited.binary;
        visited.first_unreadable.iter().for_each(|path| self.add_unreadable(path));
    }

    /// What the model should know: always what could not be read, and the rest if nothing was found.
    fn notes(&self, found_nothing: bool) -> impl Iterator<Item = String> {
        let reasons = [
            (
                found_nothing && self.ignored,
                "ignored by .gitignore (set includeIgnored to see them)",
            ),
            (found_nothing && self.protected, "protected"),
            (found_nothing && self.binary, "binary"),
            (self.first_unreadable.is_some(), "unreadable, too large or nested too deeply"),
        ];
        let reasons: Vec<_> =
            reasons.iter().filter(|(applies, _)| *applies).map(|it| it.1).collect();
        let left_out = (!reasons.is_empty())
            .then(|| format!("Left out files that are {}.", reasons.join(", or ")));
        let missed = (found_nothing && self.pattern_missed).then(|| PATTERN_MISSED.to_owned());
        missed.into_iter().chain(left_out)
    }
}

/// A result that belongs to one path.
pub trait Located: Serialize + Sized {
    fn path(&self) -> &str;

    /// What it takes of the budget. `before` is the item before it, where that is known.
    fn size(&self, _before: Option<&Self>) -> usize {
        item_size(self)
    }
}

/// The results for a run of neighbouring entries.
pub struct Batch<T> {
    plan: Plan,
    is_past_page: bool,
    items: Vec<(T, Usage)>,
    tally: Tally,
    pub(super) used: Usage,
    /// How many items there are, kept or only counted.
    pub(super) found: usize,
    /// Whether the end of the call stopped it short.
    pub(super) is_interrupted: bool,
    pub left_out: LeftOut,
}

impl<T> Batch<T> {
    pub(super) fn new(plan: Plan, is_past_page: bool) -> Self {
        let (items, tally, used, left_out) = Default::default();
        Self { plan, is_past_page, items, tally, used, found: 0, is_interrupted: false, left_out }
    }

    /// Whether the next item could still be on the page. If not, [`Self::count`] will do.
    pub fn keeps_items(&self) -> bool {
        !self.is_past_page && !self.plan.is_exceeded_by(self.used)
    }

    /// Whether more work on this batch would be wasted.
    pub fn is_full(&self) -> bool {
        !self.keeps_items() && self.found > self.plan.max_count
    }

    pub fn push(&mut self, item: T)
    where
        T: Located,
    {
        self.count();
        if self.keeps_items() {
            let usage = Usage { items: 1, bytes: item.size(self.items.last().map(|it| &it.0)) };
            self.used.add(usage);
            self.items.push((item, usage));
        }
    }

    pub fn count(&mut self) {
        self.found += 1;
    }

    /// Puts all that was found since the last entry down to the one at `path`.
    pub(super) fn close_entry(&mut self, path: &str) {
        if self.plan.max_count > 0 {
            self.tally.add(path, self.found - self.tally.total);
        }
    }
}

/// One page.
pub struct Gathered<T> {
    pub items: Vec<T>,
    /// The first item that did not fit.
    pub following: Option<T>,
    pub notes: Vec<String>,
}

impl<T: Located> Gathered<T> {
    pub(super) fn join(
        batches: Vec<Option<Batch<T>>>,
        plan: Plan,
        mut is_whole: bool,
        left_out: &mut LeftOut,
    ) -> Self {
        let (mut items, mut following) = (Vec::new(), None);
        let (mut used, mut tally) = (Usage::default(), Tally::default());
        for batch in batches.into_iter().flatten() {
            for (item, usage) in batch.items {
                used.add(usage);
                if plan.is_exceeded_by(used) {
                    following.get_or_insert(item);
                    break;
                }
                items.push(item);
            }
            is_whole &= !batch.is_interrupted && tally.total + batch.found <= plan.max_count;
            tally.append(batch.tally, plan.max_count);
            if batch.is_interrupted {
                break;
            }
        }
        let mut notes = Vec::new();
        if let Some(following) = &following {
            // A later page tells of what lies beyond this one.
            left_out.first_unreadable.take_if(|path| path.as_str() > following.path());
            let noun = if plan.counts_entries { "entries" } else { "matches" };
            notes.extend((tally.total > items.len()).then(|| tally.describe(noun, is_whole)));
        }
        notes.extend(left_out.notes(items.is_empty()));
        Self { items, following, notes }
    }
}
