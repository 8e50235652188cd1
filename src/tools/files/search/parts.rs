//! Searches only the parts of a file where the index allows for a match.

use std::fs::File;
use std::io::{self, Seek, SeekFrom};
use std::ops::Range;

use grep_matcher::Matcher;
use grep_regex::RegexMatcher;
use grep_searcher::Searcher;
use toolbox_core::{Checkpoint, Pace};
use toolbox_workspace::fs::fill;
use toolbox_workspace::index::Span;

use super::collector::Collector;
use super::memory::FileMemory;
use super::scanner::search_lines;

/// How far from a piece to look for a byte that no match can hold. As much again is read beyond
/// that, which is more than a preview needs.
const REACH_BYTES: usize = 512;

pub struct PartScanner<'a> {
    pub file: &'a File,
    pub matcher: &'a RegexMatcher,
    pub searcher: &'a mut Searcher,
    pub buffer: &'a mut Vec<u8>,
    pub collector: Collector<'a>,
    pub pace: &'a Pace<'a>,
    pub memory: &'a FileMemory<'a>,
}

impl PartScanner<'_> {
    pub fn scan(mut self, spans: &[Span]) -> io::Result<()> {
        let longest = spans.iter().map(|span| span.bytes.len()).max().unwrap_or(0);
        for span in spans {
            if !self.collector.keeps_searching() {
                break;
            }
            self.collector.lines_before = span.lines_before;
            if span.pieces.is_empty() || !self.scan_long_line(span)? {
                self.memory.hold(longest)?;
                let length = self.read(span.bytes.clone())?;
                let text = &self.buffer[..length];
                search_lines(self.searcher, self.matcher, text, &mut self.collector, self.pace)?;
            }
        }
        Ok(())
    }

    /// Looks for the first match of a long line in its pieces alone. A byte that no match can hold
    /// is a wall, and the text between two walls can be searched by itself. Tells whether there
    /// were such walls, as there are not for `.*`.
    fn scan_long_line(&mut self, span: &Span) -> io::Result<bool> {
        let matcher = self.matcher;
        let is_wall = |byte: &u8| matcher.non_matching_bytes().is_some_and(|it| it.contains(*byte));
        for piece in &span.pieces {
            let start = piece.start.saturating_sub(2 * REACH_BYTES).max(span.bytes.start);
            let end = (piece.end + 2 * REACH_BYTES).min(span.bytes.end);
            let length = self.read(start..end)?;
            if length < end - start {
                return Ok(false);
            }
            let window = &self.buffer[..length];
            let (before, after) = (&window[..piece.start - start], &window[piece.end - start..]);
            let back = before.iter().rev().take(REACH_BYTES).position(is_wall);
            let back = back.or((start == span.bytes.start).then_some(before.len()));
            let on = after.iter().take(REACH_BYTES).position(is_wall);
            let on = on.or((end == span.bytes.end).then_some(after.len()));
            let Some((back, on)) = back.zip(on) else { return Ok(false) };
            let hit = matcher.find_at(window, before.len() - back).ok().flatten();
            if let Some(hit) = hit.filter(|hit| hit.start() < length - after.len() + on) {
                self.collector.add_from_window(window, hit.start()..hit.end());
                break;
            }
        }
        Ok(true)
    }

    /// Gives the number of bytes that are now in the buffer.
    fn read(&mut self, bytes: Range<usize>) -> io::Result<usize> {
        self.pace.check()?;
        self.buffer.resize(self.buffer.len().max(bytes.len()), 0);
        self.file.seek(SeekFrom::Start(bytes.start as u64))?;
        fill(self.file, &mut self.buffer[..bytes.len()])
    }
}
