//! Cuts one page from a stream of UTF-8: whole lines, unless one line alone is over the budget.

use std::io::{self, BufRead, Read};

use memchr::{memchr, memchr_iter, memrchr};
use toolbox_core::{Budget, Code, Result, ToolError};
use toolbox_documents::charset::line_break;

const SKIP_BYTES: u64 = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Position {
    /// From 1.
    pub line: u64,
    /// Bytes into the line.
    pub column: u64,
}

impl Position {
    pub const START: Self = Self { line: 1, column: 0 };

    pub fn parse(line: u64, cursor: Option<&str>) -> Result<Self> {
        let start = Self { line, column: 0 };
        let Some(cursor) = cursor else { return Ok(start) };
        let parse = |(line, column): (&str, &str)| {
            let column = u64::try_from(column.parse::<i64>().ok()?).ok()?;
            Some(Self { line: line.parse().ok()?, column })
        };
        let resumed = cursor.split_once(':').and_then(parse).ok_or_else(bad_cursor)?;
        // A caller that merges each `next` into its last input still carries an earlier cursor.
        Ok(if resumed.line < start.line { start } else { resumed })
    }

    pub fn cursor(self) -> Option<String> {
        (self.column > 0).then(|| format!("{}:{}", self.line, self.column))
    }
}

pub struct Page {
    pub text: String,
    /// The line that the text ends in or with.
    pub last_line: u64,
    pub next: Option<Position>,
}

impl Page {
    /// `None` if the page, or the start of its first line, is not valid UTF-8.
    pub fn cut(
        reader: &mut dyn BufRead,
        from: Position,
        limit: Option<usize>,
        mut budget: Budget,
    ) -> io::Result<Option<Self>> {
        let newline = line_break(reader.fill_buf()?);
        skip_lines(reader, from, newline)?;
        if !skip_columns(reader, from.column)? {
            return Ok(None);
        }
        // A few bytes past the budget show whether its last character is whole.
        let bytes = take_lines(reader, limit, budget.left().saturating_add(4), newline)?;
        let has_more = !reader.fill_buf()?.is_empty();
        let available = match simdutf8::compat::from_utf8(&bytes) {
            Ok(text) => text,
            Err(error) if has_more && error.error_len().is_none() => {
                str::from_utf8(&bytes[..error.valid_up_to()]).map_err(io::Error::other)?
            }
            Err(_) => return Ok(None),
        };
        let mut text = budget.take_text(available);
        if text.len() < available.len() {
            let whole_lines = memrchr(newline, text.as_bytes()).map(|last| last + 1);
            text = &available
                [..whole_lines.unwrap_or(text.len().max(available.ceil_char_boundary(1)))];
        }
        let breaks = memchr_iter(newline, text.as_bytes()).count() as u64;
        let next = (has_more || text.len() < bytes.len()).then(|| match breaks {
            0 => Position { column: from.column + text.len() as u64, ..from },
            lines => Position { line: from.line + lines, column: 0 },
        });
        let last_line = from.line + breaks - u64::from(text.as_bytes().last() == Some(&newline));
        Ok(Some(Self { text: text.to_owned(), last_line, next }))
    }

    /// Such as `10-20 of 300`. A place inside a long line is written as in a cursor.
    pub fn span(&self, from: Position, total: Option<u64>) -> String {
        let first = from.cursor().unwrap_or_else(|| from.line.to_string());
        let last =
            self.next.and_then(Position::cursor).unwrap_or_else(|| self.last_line.to_string());
        format!("{first}-{last}{}", total.map(|total| format!(" of {total}")).unwrap_or_default())
    }
}

pub fn count_lines(reader: &mut dyn BufRead) -> io::Result<u64> {
    let newline = line_break(reader.fill_buf()?);
    let (mut breaks, mut last) = (0, newline);
    while let chunk @ [.., end] = reader.fill_buf()? {
        (breaks, last) = (breaks + memchr_iter(newline, chunk).count() as u64, *end);
        let length = chunk.len();
        reader.consume(length);
    }
    Ok(breaks + u64::from(last != newline))
}

pub fn bad_cursor() -> ToolError {
    Code::InvalidInput.error("`cursor` does not fit this file. Leave it out, and read by `offset`.")
}

/// Consumes the lines before `target`.
fn skip_lines(reader: &mut dyn BufRead, target: Position, newline: u8) -> io::Result<()> {
    let (mut line, mut in_line) = (1, false);
    while line < target.line {
        let chunk = reader.fill_buf()?;
        let Some(&last) = chunk.last() else { break };
        // Counting is many times faster than visiting each break.
        let breaks = (memchr_iter(newline, chunk).count() as u64).min(target.line - line);
        line += breaks;
        let reached = || memchr_iter(newline, chunk).nth(breaks as usize - 1);
        let used = (line == target.line).then(reached).flatten().map_or(chunk.len(), |at| at + 1);
        in_line = line < target.line && last != newline;
        reader.consume(used);
    }
    if target.line > 1 && reader.fill_buf()?.is_empty() {
        let lines = line - 1 + u64::from(in_line);
        let message =
            format!("`offset` {} is past the end: the file has {lines} lines.", target.line);
        return Err(Code::InvalidInput.error(message).into());
    }
    Ok(())
}

/// Consumes the start of a line, and tells whether it was UTF-8. If not, the earlier pages were
/// decoded, and `column` does not count the bytes as they are here.
fn skip_columns(reader: &mut dyn BufRead, column: u64) -> io::Result<bool> {
    let (mut left, mut piece) = (column, Vec::new());
    while left > 0 {
        match reader.take(left.min(SKIP_BYTES)).read_to_end(&mut piece)? {
            0 if piece.is_empty() => return Err(bad_cursor().into()),
            0 => break,
            count => left -= count as u64,
        }
        match simdutf8::compat::from_utf8(&piece) {
            Ok(_) => piece.clear(),
            Err(error) if error.error_len().is_none() => drop(piece.drain(..error.valid_up_to())),
            Err(_) => break,
        }
    }
    Ok(piece.is_empty())
}

fn take_lines(
    reader: &mut dyn BufRead,
    mut lines_left: Option<usize>,
    max_bytes: usize,
    newline: u8,
) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while lines_left != Some(0) && bytes.len() < max_bytes {
        let chunk = reader.fill_buf()?;
        let mut chunk = &chunk[..chunk.len().min(max_bytes - bytes.len())];
        if chunk.is_empty() {
            break;
        }
        if let Some(lines) = &mut lines_left
            && let Some(end) = memchr(newline, chunk)
        {
            chunk = &chunk[..=end];
            *lines -= 1;
        }
        let used = chunk.len();
        bytes.extend_from_slice(chunk);
        reader.consume(used);
    }
    Ok(bytes)
}
