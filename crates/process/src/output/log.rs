//! All that a command printed, up to a cap past which its middle is overwritten.
//!
//! A long log moves to a file that has no name. So no other user or command can open it, and it
//! goes with the server, however that ends.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use toolbox_core::capacity::Charge;
use toolbox_core::state::capacity;
use toolbox_secrets::MAX_SECRET_BYTES;

const MAX_MEMORY_BYTES: usize = 64 << 10;
const HEAD_BYTES: usize = 16 << 20;
/// The tail is a ring after the head.
const TAIL_BYTES: usize = 48 << 20;
/// Kept on both sides of what is read, so that a secret across the edge is seen whole.
const MARGIN: usize = MAX_SECRET_BYTES;

#[derive(Default)]
pub struct Log {
    file: Option<File>,
    charge: Option<Charge>,
    /// What has not gone to the file yet.
    recent: Vec<u8>,
    /// How many bytes have gone to the file.
    written: usize,
    /// Why the log ends early.
    pub failure: Option<io::Error>,
}

/// A part of the log, before it is masked.
pub struct Stretch {
    /// Its place in the log.
    pub place: Range<usize>,
    /// With the margins.
    pub bytes: Vec<u8>,
    /// Its place in `bytes`.
    pub shown: Range<usize>,
}

impl Log {
    pub fn append(&mut self, bytes: &[u8]) {
        if self.failure.is_none() {
            self.recent.extend_from_slice(bytes);
            if self.recent.len() > MAX_MEMORY_BYTES {
                self.failure = self.write_recent().err();
            }
        }
    }

    /// The position after the last byte that can be read.
    pub fn end(&self) -> usize {
        self.written + self.recent.len() - if self.failure.is_some() { MARGIN } else { 0 }
    }

    pub fn disk_bytes(&self) -> usize {
        self.written.min(HEAD_BYTES + TAIL_BYTES)
    }

    /// The middle that is no longer kept.
    pub fn gap(&self) -> Option<Range<usize>> {
        // A write that failed may have overwritten as much as it held.
        let overwritten = self.written + self.recent.len();
        (overwritten > HEAD_BYTES + TAIL_BYTES)
            .then(|| HEAD_BYTES - MARGIN..overwritten - TAIL_BYTES + MARGIN)
    }

    /// Up to `most` bytes at `from`, or after the gap. They end with a line if more follow.
    pub fn read(&mut self, from: usize, most: usize) -> io::Result<Stretch> {
        let (start, limit) = match self.gap() {
            Some(gap) if from < gap.start => (from, gap.start),
            Some(gap) => (from.max(gap.end).min(self.end()), self.end()),
            None => (from.min(self.end()), self.end()),
        };
        let end = limit.min(start.saturating_add(most));
        let first = start.saturating_sub(MARGIN);
        let bytes = self.bytes(first..(end + MARGIN).min(self.written + self.recent.len()))?;
        let mut shown = start - first..end - first;
        if end < limit {
            let is_inside_character = |at: &usize| bytes[*at] & 0xC0 == 0x80;
            let more = (shown.end..bytes.len()).take(3).take_while(is_inside_character).count();
            let line = memchr::memrchr(b'\n', &bytes[shown.clone()]);
            shown.end = line.map_or(shown.end + more, |at| shown.start + at + 1);
        }
        Ok(Stretch { place: start..first + shown.end, bytes, shown })
    }

    fn bytes(&mut self, range: Range<usize>) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; range.len()];
        let stored = range.start.min(self.written)..range.end.min(self.written);
        let (older, newer) = bytes.split_at_mut(stored.len());
        if let Some(file) = &mut self.file {
            for (offset, part) in parts(stored) {
                file.seek(SeekFrom::Start(offset))?;
                file.read_exact(&mut older[part])?;
            }
        }
        let skipped = range.start.saturating_sub(self.written);
        newer.copy_from_slice(&self.recent[skipped..skipped + newer.len()]);
        Ok(bytes)
    }

    fn write_recent(&mut self) -> io::Result<()> {
        let size = (self.written + self.recent.len()).min(HEAD_BYTES + TAIL_BYTES);
        if size > self.disk_bytes() && capacity().logs.total() >= capacity().sizes.log_bytes {
            return Err(io::Error::other("the server's room for logs is used up"));
        }
        self.charge.get_or_insert_with(|| capacity().logs.charge()).set(size);
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        for (offset, part) in parts(self.written..self.written + self.recent.len()) {
            file.seek(SeekFrom::Start(offset))?;
            file.write_all(&self.recent[part])?;
        }
        self.written += self.recent.len();
        self.recent.clear();
        Ok(())
    }
}

/// Splits a range of the log where the ring wraps. Gives each part's offset in the file, and its
/// place in the range.
fn parts(range: Range<usize>) -> impl Iterator<Item = (u64, Range<usize>)> {
    let mut at = range.start;
    std::iter::from_fn(move || {
        let offset = at.checked_sub(HEAD_BYTES).map_or(at, |past| HEAD_BYTES + past % TAIL_BYTES);
        let start = at - range.start;
        at = range.end.min(at + HEAD_BYTES + TAIL_BYTES - offset);
        (at - range.start > start).then_some((offset as u64, start..at - range.start))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn past_the_cap_the_head_and_the_tail_read_as_they_were_written() {
        let block = |number: usize| format!("{number:>9}\n").repeat(1000).into_bytes();
        let mut log = Log::default();
        (0..12_000).for_each(|number| log.append(&block(number)));
        let (mut at, mut total) = (0, 0);
        while at < log.end() {
            let Stretch { place, bytes, shown } = log.read(at, 999_999).unwrap();
            for sample in (0..place.len()).step_by(997) {
                let position = place.start + sample;
                let line = format!("{:>9}\n", position / 10_000);
                assert_eq!(bytes[shown.start + sample], line.as_bytes()[position % 10]);
            }
            (at, total) = (place.end, total + place.len());
        }
        assert_eq!((at, total + log.gap().unwrap().len()), (120_000_000, 120_000_000));
        assert_eq!(log.file.unwrap().metadata().unwrap().len(), 64 << 20);
    }
}
