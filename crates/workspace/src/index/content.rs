//! Reads a file for the index, and divides it into blocks.

use std::fs::File;
use std::io::{self, Read};

use memchr::{memchr, memchr_iter, memrchr};
use toolbox_core::Checkpoint;
use toolbox_documents::charset::{BINARY_PROBE_BYTES, Charset, line_break};

use super::grams::Signature;
use super::need::MAX_PASSAGE_BYTES;
use crate::fs::fill;

/// A search decodes a file of up to this size whole, and so takes it in the encoding that the index
/// does. It streams a larger one, and may guess another.
pub const DECODED_WHOLE_BYTES: usize = 4 << 20;
pub const MAX_FILE_BYTES: usize = 64 << 20;
const FIRST_READ_BYTES: usize = 64 << 10;
/// A large file holds nearly every gram, so each block of its lines has a signature of its own.
const BLOCK_BYTES: usize = 32 << 10;
/// The signature of a piece reaches into the next, so that any passage lies wholly in one.
const OVERLAP_BYTES: usize = MAX_PASSAGE_BYTES + 4;

pub enum Content {
    Binary,
    /// Every search reads it.
    Unindexed,
    Text {
        blocks: Vec<Block>,
        /// Whether the file's bytes are the text itself, so that a block can be read alone.
        is_plain: bool,
    },
}

pub struct Block {
    pub signature: Signature,
    pub end: End,
    /// Whether it is a piece of one long line, as a source map or a bundle has.
    pub is_piece: bool,
}

/// How many bytes and line breaks there are up to the end of a block.
#[derive(Clone, Copy, Default)]
pub struct End {
    pub offset: u32,
    pub lines: u32,
    pub is_mid_line: bool,
}

impl Content {
    /// `buffer` is only there to be used again.
    pub fn read(
        mut file: &File,
        size: u64,
        buffer: &mut Vec<u8>,
        pace: &dyn Checkpoint,
    ) -> io::Result<Self> {
        let size = usize::try_from(size).unwrap_or(usize::MAX);
        buffer.resize(size.saturating_add(1).clamp(BINARY_PROBE_BYTES, FIRST_READ_BYTES), 0);
        let head = fill(file, buffer)?;
        let has_more = head == buffer.len();
        buffer.truncate(head);
        if Charset::of_head(buffer).is_none() {
            return Ok(Self::Binary);
        }
        if has_more && size <= MAX_FILE_BYTES {
            buffer.reserve_exact(size.saturating_sub(head) + 1);
            file.by_ref().take(MAX_FILE_BYTES as u64).read_to_end(buffer)?;
        }
        let Some(charset) = Charset::of_bytes(buffer).filter(|_| buffer.len() == size) else {
            return Ok(Self::Unindexed);
        };
        let is_utf8 = charset == Charset::UTF_8;
        let (decoded, has_errors) = charset.decode(buffer);
        if size > DECODED_WHOLE_BYTES && !charset.bom && (!is_utf8 || has_errors) {
            return Ok(Self::Unindexed);
        }
        let text = if is_utf8 { &buffer[..] } else { decoded.as_bytes() };
        let is_plain = is_utf8 && line_break(text) == b'\n';
        Ok(Self::Text { blocks: blocks(text, pace)?, is_plain })
    }
}

fn blocks(text: &[u8], pace: &dyn Checkpoint) -> io::Result<Vec<Block>> {
    let (mut blocks, mut end) = (Vec::new(), End::default());
    while let rest @ [_, ..] = &text[end.offset as usize..] {
        pace.check()?;
        let starts_mid_line = end.is_mid_line;
        let length = if starts_mid_line { piece_length(rest) } else { block_length(rest) };
        end.offset += length as u32;
        end.lines += memchr_iter(b'\n', &rest[..length]).count() as u32;
        end.is_mid_line = length < rest.len() && rest[length - 1] != b'\n';
        let overlap = if end.is_mid_line { OVERLAP_BYTES } else { 0 };
        let signature = Signature::of(&rest[..rest.len().min(length + overlap)]);
        blocks.push(Block { signature, end, is_piece: starts_mid_line || end.is_mid_line });
    }
    Ok(blocks)
}

/// Whole lines if they fit, or else the first piece of a long one.
fn block_length(text: &[u8]) -> usize {
    let even_share = text.len() / text.len().div_ceil(BLOCK_BYTES);
    let (share, beyond) = text[..text.len().min(2 * BLOCK_BYTES)].split_at(even_share);
    match memchr(b'\n', beyond) {
        Some(at) => even_share + at + 1,
        None if text.len() <= 2 * BLOCK_BYTES => text.len(),
        None => memrchr(b'\n', share).map_or(even_share, |at| at + 1),
    }
}

fn piece_length(text: &[u8]) -> usize {
    let most = &text[..text.len().min(BLOCK_BYTES)];
    memchr(b'\n', most).map_or(most.len(), |at| at + 1)
}
