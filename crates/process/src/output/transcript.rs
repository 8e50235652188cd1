//! A command's output as it arrives: the ends of each stream, and one log of both.

use std::sync::Arc;

use toolbox_secrets::Mask;

use super::redraws::Lines;
use super::{Ends, EscapeFilter, Excerpt, Log};

pub struct Transcript {
    streams: [Stream; 2],
    /// It takes whole lines, so that one stream cannot split a secret in the other.
    pub log: Log,
    /// The secrets that are known so far.
    pub mask: Arc<Mask>,
}

struct Stream {
    filter: EscapeFilter,
    lines: Lines,
    ends: Ends,
}

impl Transcript {
    pub fn new(limit: usize, mask: Arc<Mask>) -> Self {
        let stream = |_| Stream {
            filter: EscapeFilter::default(),
            lines: Lines::default(),
            ends: Ends::new(limit),
        };
        Self { streams: std::array::from_fn(stream), log: Log::default(), mask }
    }

    /// `stream` is 0 for the standard output, and 1 for errors.
    pub fn push(&mut self, stream: usize, bytes: &[u8]) {
        let Stream { filter, lines, ends } = &mut self.streams[stream];
        let mut emit = both(ends, &mut self.log);
        filter.feed(bytes, |text| lines.feed(text, &mut emit));
        if lines.is_full() {
            lines.flush(|line| unfinished(&self.mask, line), &mut emit);
        }
    }

    /// Passes on the lines that have not ended, such as a prompt.
    pub fn flush(&mut self) {
        for Stream { lines, ends, .. } in &mut self.streams {
            lines.flush(|line| unfinished(&self.mask, line), &mut both(ends, &mut self.log));
        }
    }

    /// Passes on the rest, once the command has ended.
    pub fn finish(&mut self) {
        for Stream { lines, ends, .. } in &mut self.streams {
            lines.finish(&mut both(ends, &mut self.log));
        }
    }

    /// The lines that have not ended, unmasked.
    pub fn open_lines(&self) -> [Vec<u8>; 2] {
        self.streams.each_ref().map(|stream| {
            let mut line = Vec::new();
            stream.lines.clone().flush(|_| 0, &mut |bytes| line.extend_from_slice(bytes));
            line
        })
    }

    /// Both streams as they stand. Looking changes nothing of the final result.
    pub fn excerpts(&self) -> [Excerpt; 2] {
        self.streams.each_ref().map(|stream| {
            let (mut lines, mut ends) = (stream.lines.clone(), stream.ends.clone());
            lines.flush(|line| unfinished(&self.mask, line), &mut |bytes| ends.push(bytes));
            ends.finish(&self.mask)
        })
    }

    /// Frees the ends of the streams, once only the log will be read.
    pub fn keep_only_log(&mut self) {
        self.streams.iter_mut().for_each(|stream| stream.ends = Ends::new(0));
    }

    /// How many frames of redrawn lines have been dropped.
    pub fn folded(&self) -> usize {
        self.streams.iter().map(|stream| stream.lines.folded).sum()
    }
}

fn both<'a>(ends: &'a mut Ends, log: &'a mut Log) -> impl FnMut(&[u8]) + 'a {
    |bytes| {
        ends.push(bytes);
        log.append(bytes);
    }
}

/// The bytes at the end of `line` that may be the start of a secret, or of a character.
fn unfinished(mask: &Mask, line: &[u8]) -> usize {
    let end = &line[line.len().saturating_sub(3)..];
    let of_character = end.utf8_chunks().last().map(|chunk| chunk.invalid());
    let of_character = of_character.filter(|bytes| bytes.first().is_some_and(|&byte| byte >= 0xC0));
    mask.unfinished(line).max(of_character.map_or(0, <[u8]>::len))
}
