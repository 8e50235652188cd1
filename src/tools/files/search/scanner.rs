//! Feeds one file at a time to the searcher, as UTF-8.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Seek};

use grep_matcher::{LineTerminator, Match, Matcher, NoCaptures};
use grep_regex::RegexMatcher;
use grep_searcher::{Searcher, SearcherBuilder};
use toolbox_core::{Call, Checkpoint, Pace, Result, ToolError};
use toolbox_documents::charset::{Charset, LateDecoder, Polled, line_break};
use toolbox_workspace::fs::{Kind, Source, fill};
use toolbox_workspace::index::{DECODED_WHOLE_BYTES, IndexedRoot};
use toolbox_workspace::walk::{Batch, Entry};

use super::collector::Collector;
use super::memory::{FileMemory, MAX_HELD_BYTES};
use super::parts::PartScanner;
use super::{Query, SearchMatch};

/// Enough for most source files, and all that is read of a binary one.
const FIRST_READ_BYTES: usize = 64 << 10;

/// One thread's searcher and buffer.
pub struct Scanner<'a> {
    query: &'a Query,
    /// A copy, because threads that share one contend for its cache.
    matcher: RegexMatcher,
    searcher: Searcher,
    buffer: Vec<u8>,
    root: &'a IndexedRoot<'a>,
    call: &'a Call,
}

impl<'a> Scanner<'a> {
    pub fn new(query: &'a Query, root: &'a IndexedRoot<'a>, call: &'a Call) -> Self {
        let (searcher, buffer) = (new_searcher(query), vec![0; FIRST_READ_BYTES]);
        Self { query, matcher: query.matcher.clone(), searcher, buffer, root, call }
    }

    pub fn scan(
        &mut self,
        entry: &Entry,
        batch: &mut Batch<SearchMatch>,
        pace: &Pace,
    ) -> io::Result<()> {
        if entry.kind != Kind::File {
            return Ok(());
        }
        pace.check()?;
        let memory = FileMemory::new(pace);
        let outcome = self.scan_file(entry, batch, pace, &memory);
        if memory.is_used() {
            (self.searcher, self.buffer) = (new_searcher(self.query), vec![0; FIRST_READ_BYTES]);
        }
        outcome
    }

    fn scan_file(
        &mut self,
        entry: &Entry,
        batch: &mut Batch<SearchMatch>,
        pace: &Pace,
        memory: &FileMemory,
    ) -> io::Result<()> {
        let source = entry.open()?;
        if let (Source::File(file), Some(parts), false) =
            (&source, &entry.parts, self.query.multiline)
            && let Some(spans) = parts.spans(file, self.query.context)
        {
            let Self { query, matcher, searcher, buffer, call, .. } = self;
            let collector = Collector::new(query, matcher, &entry.path, batch, call);
            let parts = PartScanner { file, matcher, searcher, buffer, collector, pace, memory };
            return parts.scan(&spans);
        }
        let (bytes, stream) = match &source {
            Source::Bytes(bytes) => (&bytes[..], None),
            Source::File(file) => {
                let (length, is_whole) = self.load(file, memory)?;
                (&self.buffer[..length], (!is_whole).then_some(file))
            }
        };
        let charset = match stream.is_none() {
            true => Charset::of_bytes(bytes),
            false if Charset::of_head(bytes).is_none() => None,
            false if self.query.multiline => return Err(io::ErrorKind::FileTooLarge.into()),
            false => Charset::of_head(bytes),
        };
        let Some(charset) = charset else {
            batch.left_out.binary = true;
            return Ok(());
        };
        let mut collector =
            Collector::new(self.query, &self.matcher, &entry.path, batch, self.call);
        let Some(mut file) = stream else {
            self.root.count_text(bytes.len());
            let decoded = (charset != Charset::UTF_8).then(|| charset.decode(bytes).0);
            let text = decoded.as_ref().map_or(bytes, |text| text.as_bytes());
            let text = with_plain_breaks(text, self.query.folds_crlf);
            if self.query.multiline {
                return self.searcher.search_slice(
                    Paced(&self.matcher, pace),
                    &text,
                    &mut collector,
                );
            }
            if self.query.is_quick && text.len() <= DECODED_WHOLE_BYTES {
                return self.searcher.search_slice(&self.matcher, &text, &mut collector);
            }
            return search_lines(&mut self.searcher, &self.matcher, &text, &mut collector, pace);
        };
        let size = size_of_file(file)?;
        self.root.count_text(size);
        if charset.bom {
            file.rewind()?;
            let text = charset.decoder(Polled(file, pace));
            return self.searcher.search_reader(
                &self.matcher,
                memory.stream(text, size),
                &mut collector,
            );
        }
        let text = memory.stream(LateDecoder::new(file, pace)?, size);
        self.searcher.search_reader(&self.matcher, text, &mut collector)
    }

    /// Reads the file, or the start of a large or binary one, into the buffer. Gives the number of
    /// bytes, and whether that was all of it.
    fn load(&mut self, file: &File, memory: &FileMemory) -> io::Result<(usize, bool)> {
        let head = fill(file, &mut self.buffer[..FIRST_READ_BYTES])?;
        if head < FIRST_READ_BYTES {
            return Ok((head, true));
        }
        let limit = if self.query.multiline || line_break(&self.buffer[..head]) == b'\r' {
            MAX_HELD_BYTES
        } else {
            DECODED_WHOLE_BYTES
        };
        let size = size_of_file(file)?.max(head);
        if size > limit || Charset::of_head(&self.buffer).is_none() {
            return Ok((head, false));
        }
        memory.hold(size)?;
        if self.buffer.len() < size {
            self.buffer.resize(size, 0);
        }
        Ok((head + fill(file, &mut self.buffer[head..size])?, true))
    }
}

fn new_searcher(query: &Query) -> Searcher {
    SearcherBuilder::new()
        .line_terminator(LineTerminator::crlf())
        .multi_line(query.multiline)
        .before_context(query.context)
        .after_context(query.context)
        .bom_sniffing(false)
        .heap_limit(Some(MAX_HELD_BYTES))
        .build()
}

fn size_of_file(file: &File) -> io::Result<usize> {
    Ok(usize::try_from(file.metadata()?.len()).unwrap_or(usize::MAX))
}

/// A long text is searched in pieces, so that a slow expression can be stopped on the way.
pub fn search_lines(
    searcher: &mut Searcher,
    matcher: &RegexMatcher,
    text: &[u8],
    collector: &mut Collector,
    pace: &Pace,
) -> io::Result<()> {
    match text.len() <= FIRST_READ_BYTES {
        true => searcher.search_slice(matcher, text, collector),
        false => searcher.search_reader(matcher, Polled(text, pace), collector),
    }
}

/// A search across lines may try many matches before it reports one, so each try is a checkpoint.
struct Paced<'a>(&'a RegexMatcher, &'a Pace<'a>);

impl Matcher for Paced<'_> {
    type Captures = NoCaptures;
    type Error = ToolError;

    fn find_at(&self, text: &[u8], from: usize) -> Result<Option<Match>> {
        self.1.check()?;
        Ok(self.0.find_at(text, from).ok().flatten())
    }

    fn new_captures(&self) -> Result<NoCaptures> {
        Ok(NoCaptures::new())
    }
}

/// Turns line endings into LF where the searcher would otherwise miss them: lone CRs always, and
/// CRLF when the query itself can hold a line break.
fn with_plain_breaks(text: &[u8], folds_crlf: bool) -> Cow<'_, [u8]> {
    if line_break(text) == b'\r' {
        text.iter().map(|&byte| if byte == b'\r' { b'\n' } else { byte }).collect()
    } else if folds_crlf && text.contains(&b'\r') {
        let is_kept = |(at, _): &(usize, &u8)| !text[*at..].starts_with(b"\r\n");
        text.iter().enumerate().filter(is_kept).map(|(_, &byte)| byte).collect()
    } else {
        text.into()
    }
}
