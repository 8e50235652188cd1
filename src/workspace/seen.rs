//! What an agent has seen of each file, so that a write never destroys any other part of a file
//! that it has read.

use std::fs::Metadata;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::SystemTime;

use hashlink::LruCache;
use parking_lot::Mutex;
use xxhash_rust::xxh3::xxh3_64;

use crate::tool::{Call, Code, Result};

/// Files up to this size are read whole, and known by their content.
pub const WHOLE_FILE_BYTES: u64 = 8 << 20;
const MAX_RECORDS: usize = 20_000;

/// The latest record of each file from any conversation. It carries the protection between turns.
static LATEST: LazyLock<Records> = LazyLock::new(Records::default);

/// Tells one state of a file from another.
#[derive(Clone, Copy, PartialEq)]
pub enum Version {
    /// Sees a change within one tick of the clock, and is not fooled by a mere `touch`.
    Content(u64),
    Stamp(u64, Option<SystemTime>),
}

impl Version {
    /// `bytes` is the whole content, which a file over [`WHOLE_FILE_BYTES`] can leave empty.
    pub fn of(metadata: &Metadata, bytes: &[u8]) -> Self {
        match metadata.len() {
            0..=WHOLE_FILE_BYTES => Self::of_content(bytes),
            size => Self::Stamp(size, metadata.modified().ok()),
        }
    }

    pub fn of_content(bytes: &[u8]) -> Self {
        Self::Content(xxh3_64(bytes))
    }
}

/// One read: a range of the file's text or bytes.
pub struct Sight {
    /// The encoding, as ranges in two encodings do not add up.
    pub view: &'static str,
    pub range: Range<u64>,
    pub reaches_end: bool,
}

#[derive(Clone)]
struct Record {
    version: Version,
    view: &'static str,
    /// Sorted and apart. The end of the file counts as `u64::MAX`.
    ranges: Vec<Range<u64>>,
}

impl Record {
    fn new(version: Version, whole: bool) -> Self {
        Self { version, view: "", ranges: whole.then_some(0..u64::MAX).into_iter().collect() }
    }

    fn is_whole(&self) -> bool {
        self.ranges.first() == Some(&(0..u64::MAX))
    }

    fn add(&mut self, Sight { view, range, reaches_end }: Sight) {
        if view != self.view && !self.is_whole() {
            (self.view, self.ranges) = (view, Vec::new());
        }
        self.ranges.push(range.start..if reaches_end { u64::MAX } else { range.end });
        self.ranges.sort_by_key(|range| range.start);
        self.ranges.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            if touches {
                kept.end = kept.end.max(next.end);
            }
            touches
        });
    }
}

struct Records(Mutex<LruCache<PathBuf, Record>>);

impl Default for Records {
    fn default() -> Self {
        Self(Mutex::new(LruCache::new(MAX_RECORDS)))
    }
}

/// One conversation's record of one file.
pub struct Seen<'a> {
    own: Arc<Records>,
    real: &'a Path,
    /// Whether another conversation's record stands in for a missing one.
    falls_back: bool,
}

impl<'a> Seen<'a> {
    pub fn of(real: &'a Path, call: &Call) -> Self {
        Self { own: call.conversation.state(), real, falls_back: true }
    }

    /// For a path that may name another file in another conversation.
    pub fn apart(self, is_apart: bool) -> Self {
        Self { falls_back: !is_apart, ..self }
    }

    pub fn read(&self, version: Version, sight: Sight) {
        // Held throughout, so that parallel reads of two pages both count.
        let mut own = self.own.0.lock();
        let earlier = own.remove(self.real).filter(|record| record.version == version);
        let mut record = earlier.unwrap_or_else(|| Record::new(version, false));
        record.add(sight);
        LATEST.0.lock().insert(self.real.to_owned(), record.clone());
        own.insert(self.real.to_owned(), record);
    }

    pub fn wrote(&self, version: Version) {
        self.keep(Record::new(version, true));
    }

    /// An edit shows the agent nothing more, and does not excuse someone else's change.
    pub fn edited(&self, before: Version, after: Version) {
        if let Some(record) = self.record().filter(|record| record.version == before) {
            self.keep(Record::new(after, record.is_whole()));
        }
    }

    /// Fails if overwriting the file, now at `version`, would destroy something unseen.
    pub fn check_overwrite(&self, version: Version, shown: &str) -> Result<()> {
        match self.record() {
            Some(record) if record.version != version => Err(Code::Stale.error(format!(
                "{shown} has changed since it was last read. Read it again, then make your change."
            ))),
            Some(record) if !record.is_whole() => Err(Code::PartialRead.error(format!(
                "Only a part of {shown} has been read, so overwriting it would lose the rest. \
                 Change it with editFile (edit_file) if you have that tool, or first read all of it, in an encoding \
                 that leaves no \u{fffd} in the text."
            ))),
            _ => Ok(()),
        }
    }

    fn record(&self) -> Option<Record> {
        let find = |records: &Records| records.0.lock().get(self.real).cloned();
        find(&self.own).or_else(|| self.falls_back.then(|| find(&LATEST))?)
    }

    fn keep(&self, record: Record) {
        for records in [&*self.own, &*LATEST] {
            records.0.lock().insert(self.real.to_owned(), record.clone());
        }
    }
}
