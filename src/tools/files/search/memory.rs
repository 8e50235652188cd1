//! Sets memory aside for a file that the search must hold much of.

use std::cell::OnceCell;
use std::io::{self, Read};

use toolbox_core::capacity::{Reserved, SMALL_WORK_BYTES};
use toolbox_core::{Pace, Result};

/// The longest line, and the largest file for a search across lines.
pub const MAX_HELD_BYTES: usize = 256 << 20;
/// The searcher's buffer triples as it grows.
const GROWTH: usize = 3;
/// A buffer, the searcher's copy, and one that is decoded or has other line breaks.
const COPIES: usize = 1 + GROWTH;

/// One file's memory. It is asked for once, since to hold some and wait for more could deadlock.
pub struct FileMemory<'a> {
    pace: &'a Pace<'a>,
    reserved: OnceCell<Reserved>,
}

impl<'a> FileMemory<'a> {
    pub fn new(pace: &'a Pace<'a>) -> Self {
        Self { pace, reserved: OnceCell::new() }
    }

    /// Before `bytes` of the file are read at once.
    pub fn hold(&self, bytes: usize) -> Result<()> {
        self.reserve(bytes.saturating_mul(COPIES))
    }

    /// A reader for a file of `size` bytes that reserves nothing until a long line comes.
    pub fn stream<R>(&'a self, text: R, size: usize) -> Stream<'a, R> {
        Stream { text, memory: self, most: size.saturating_mul(GROWTH).min(MAX_HELD_BYTES) }
    }

    /// Whether buffers have grown, and must be freed before this is dropped.
    pub fn is_used(&self) -> bool {
        self.reserved.get().is_some()
    }

    fn reserve(&self, bytes: usize) -> Result<()> {
        if bytes >= SMALL_WORK_BYTES && !self.is_used() {
            let _ = self.reserved.set(self.pace.reserve(bytes)?);
        }
        Ok(())
    }
}

pub struct Stream<'a, R> {
    text: R,
    memory: &'a FileMemory<'a>,
    most: usize,
}

impl<R: Read> Read for Stream<'_, R> {
    /// The searcher offers what is free of its buffer, which shows how far that has grown.
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if buffer.len() >= SMALL_WORK_BYTES / COPIES {
            self.memory.reserve(self.most)?;
        }
        self.text.read(buffer)
    }
}
