//! What a conversation has seen of each file, so that a write never destroys anything else.
//!
//! Each read, write and edit gives a `version`: six digits for the path and nine for the content.
//! The evidence is those results in the conversation's own history, so it outlasts the process. A
//! conversation that has a `scope`, or no history, is also remembered here.

use std::collections::HashMap;
use std::ops::Range;
use std::path::PathBuf;

use hashlink::LruCache;
use parking_lot::Mutex;
use toolbox_core::capacity::Charge;
use toolbox_core::{Call, Code, Evidence, Result};
use xxhash_rust::xxh3::xxh3_64;

use crate::Place;
use crate::fs::{FileContent, Version};

const MAX_FILES: usize = 20_000;
/// About what a file's record takes, with its path.
const RECORD_BYTES: usize = 400;

/// A line and a byte in it.
type Position = (u64, u64);
const WHOLE: Range<Position> = (0, 0)..(u64::MAX, 0);

/// The `version` of a result.
pub fn label(place: &Place, version: Version) -> String {
    format!("{}{:09}", path_digits(place), version.0)
}

/// By the path within the root, which is the same on every server.
fn path_digits(place: &Place) -> String {
    format!("{:06}", xxh3_64(place.shown.as_bytes()) % 1_000_000)
}

/// Notes that the conversation was shown `range` of a file, as a read words it, or else all of it.
pub fn record(place: &Place, version: Version, range: Option<&str>, call: &Call) -> Result<()> {
    let memory = call.conversation::<Memory>()?;
    let mut files = memory.0.lock();
    let mut file = files.remove(&place.key()).unwrap_or_default();
    let earlier = file.latest.clone().filter(|(known, _)| *known == version);
    let mut coverage = earlier.map(|(_, coverage)| coverage).unwrap_or_default();
    coverage.add(range);
    let step = call.caller().step;
    file.before_step = file.known_at(step).cloned();
    files.insert(place.key(), Remembered { latest: Some((version, coverage)), step, ..file });
    memory
        .1
        .lock()
        .get_or_insert_with(|| call.conversation_charge())
        .set(files.len() * RECORD_BYTES);
    Ok(())
}

/// An edit shows the agent nothing more, and does not excuse someone else's change.
pub(crate) fn record_edit(place: &Place, old: Version, new: Version, call: &Call) -> Result<()> {
    let memory = call.conversation::<Memory>()?;
    let mut files = memory.0.lock();
    let Some(file) = files.get_mut(&place.key()) else { return Ok(()) };
    if let Some(known) = file.latest.as_mut().filter(|known| known.0 == old) {
        let edited = (new, known.1.after_edit());
        let earlier = std::mem::replace(known, edited);
        if file.step != call.caller().step {
            (file.before_step, file.step) = (Some(earlier), call.caller().step);
        }
    }
    Ok(())
}

/// Fails if overwriting the file, which holds `old`, would destroy something unseen. `is_blind`
/// permits that where the conversation has not read the file at all.
pub(crate) fn check(place: &Place, old: &FileContent, is_blind: bool, call: &Call) -> Result<()> {
    let memory = call.conversation::<Memory>()?;
    let step = call.caller().step;
    let remembered =
        memory.0.lock().get(&place.key()).and_then(|file| file.known_at(step).cloned());
    let (path, history) = (path_digits(place), call.history().unwrap_or_default());
    let mut known = with_history(None, &path, history);
    // Another chat of the scope may have read a later version, which this one has not seen.
    if let Some(remembered) = remembered.filter(|it| known.is_empty() || known.contains_key(&it.0))
    {
        known = with_history(Some(remembered), &path, history);
    }
    let shown = &place.shown;
    match old.versions().find_map(|version| known.get(&version)) {
        Some(coverage) if coverage.is_whole() => Ok(()),
        Some(_) => Err(Code::PartialRead.error(format!(
            "Only a part of {shown} has been read, so overwriting it would lose the rest. Change it \
             with editFile (edit_file) if you have that tool, or first read all of it, in an \
             encoding that leaves no \u{fffd} in the text."
        ))),
        None if !known.is_empty() => Err(Code::Stale.error(format!(
            "{shown} has changed since it was last read. Read it again, then make your change."
        ))),
        None if is_blind || call.history().is_none() => Ok(()),
        None => Err(Code::NotRead.error(format!(
            "{shown} already exists, and this conversation has not read it. Read it first. To \
             discard what it holds, write it with overwrite: true."
        ))),
    }
}

fn with_history(
    remembered: Option<SeenVersion>,
    path: &str,
    history: &[Evidence],
) -> HashMap<Version, Coverage> {
    let mut known: HashMap<_, _> = remembered.into_iter().collect();
    let parse = |label: &str| label.strip_prefix(path)?.parse().ok().map(Version);
    let mut edits: HashMap<Version, Vec<Version>> = HashMap::new();
    for evidence in history {
        let Some(version) = parse(&evidence.version) else { continue };
        match &evidence.previous_version {
            Some(old) => {
                parse(old).into_iter().for_each(|old| edits.entry(old).or_default().push(version))
            }
            None => known.entry(version).or_default().add(evidence.range.as_deref()),
        }
    }
    // The edits of one step may have run in any order, so they are followed as links.
    let mut pending: Vec<_> = known.keys().copied().collect();
    while let Some(old) = pending.pop() {
        let carried = known[&old].after_edit();
        for &new in edits.get(&old).into_iter().flatten() {
            if known.get(&new).is_none_or(|own| carried.is_whole() && !own.is_whole()) {
                known.insert(new, carried.clone());
                pending.push(new);
            }
        }
    }
    known
}

type SeenVersion = (Version, Coverage);

#[derive(Default)]
struct Remembered {
    latest: Option<SeenVersion>,
    /// The model's step that gave `latest`.
    step: Option<u64>,
    before_step: Option<SeenVersion>,
}

impl Remembered {
    /// A model writes all calls of a step before it gets any of their results.
    fn known_at(&self, step: Option<u64>) -> Option<&SeenVersion> {
        if step.is_some() && step == self.step { &self.before_step } else { &self.latest }.as_ref()
    }
}

/// The latest version of each file that one conversation was shown.
struct Memory(Mutex<LruCache<PathBuf, Remembered>>, Mutex<Option<Charge>>);

impl Default for Memory {
    fn default() -> Self {
        Self(Mutex::new(LruCache::new(MAX_FILES)), Mutex::default())
    }
}

/// The parts of one version that were shown, sorted and apart. Lines and bytes do not add up.
#[derive(Clone, Default)]
struct Coverage {
    lines: Vec<Range<Position>>,
    bytes: Vec<Range<Position>>,
}

impl Coverage {
    fn is_whole(&self) -> bool {
        self.lines.first() == Some(&WHOLE) || self.bytes.first() == Some(&WHOLE)
    }

    /// An edit moves the lines, so only a whole file stays known.
    fn after_edit(&self) -> Self {
        Self { lines: self.is_whole().then_some(WHOLE).into_iter().collect(), bytes: Vec::new() }
    }

    /// A range in any other words, such as a garbled one, covers nothing.
    fn add(&mut self, range: Option<&str>) {
        let (spans, span) = match range.map(|range| range.split_once(' ').unwrap_or_default()) {
            None => (&mut self.lines, Some(WHOLE)),
            Some(("lines", span)) => (&mut self.lines, parse_span(span)),
            Some(("bytes", span)) => (&mut self.bytes, parse_span(span)),
            Some(_) => return,
        };
        spans.extend(span);
        spans.sort_by_key(|span| span.start);
        spans.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            if touches {
                kept.end = kept.end.max(next.end);
            }
            touches
        });
    }
}

/// Reads `10-20 of 300`, counted from 1. `10:500` is a place inside a long line.
fn parse_span(text: &str) -> Option<Range<Position>> {
    let (span, total) = text.split_once(" of ").unwrap_or((text, ""));
    let position = |text: &str| -> Option<(u64, Option<u64>)> {
        let (line, column) = text.split_once(':').unwrap_or((text, ""));
        Some((line.parse::<u64>().ok()?.checked_sub(1)?, column.parse().ok()))
    };
    let (first, last) = span.split_once('-')?;
    let (line, column) = position(first)?;
    let end = match position(last)? {
        _ if last == total => WHOLE.end,
        (line, Some(column)) => (line, column),
        (line, None) => (line + 1, 0),
    };
    Some((line, column.unwrap_or(0))..end)
}
