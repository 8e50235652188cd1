//! Reads the records of an Excel 97 workbook for what anydoc passes over.

use std::collections::HashMap;
use std::io::{self, Cursor, Read, Write};
use std::ops::Range;

use cfb::CompoundFile;

use super::{HIDDEN_LINES_NOTE, Sheet, Workbook, dates};
use crate::office::omitted::CHARTS_NOTE;
use crate::office::scripts;

const STREAM: &str = "Workbook";

/// The kinds of record.
const PASSWORD: u16 = 0x002F;
const FONT: u16 = 0x0031;
const COLUMNS: u16 = 0x007D;
const SHEET: u16 = 0x0085;
const STYLE: u16 = 0x00E0;
const TEXT_BOX: u16 = 0x01B6;
const LINK: u16 = 0x01B8;
const ROW: u16 = 0x0208;
const FORMAT: u16 = 0x041E;
const CHART: u16 = 0x1002;

/// Also gives the file anew if it had to be changed. One that cannot be read is left to anydoc.
pub fn prepare(bytes: &[u8]) -> (Workbook, Option<Vec<u8>>) {
    let Ok(mut stream) = read_stream(bytes) else { return Default::default() };
    let (mut workbook, mut hidden) = (Workbook::default(), Vec::new());
    let (mut codes, mut replacements) = (HashMap::new(), Vec::new());
    for (kind, place) in records(&stream) {
        let record = &stream[place.clone()];
        let has_bit = |at: usize, bit: u8| record.get(at).is_some_and(|byte| byte & bit != 0);
        match (kind, record) {
            (PASSWORD, _) => return Default::default(),
            // A type of 0 is a worksheet.
            (SHEET, [_, _, _, _, state, 0, length, name @ ..]) => {
                let name = text(name, (*length).into());
                match state & 3 {
                    0 => workbook.sheets.push(Sheet { name, extras: Vec::new() }),
                    _ => hidden.push(name),
                }
            }
            (FORMAT, [a, b, length, _, code @ ..]) => {
                codes.insert(u16::from_le_bytes([*a, *b]), text(code, (*length).into()));
            }
            (STYLE, [_, _, a, b, ..]) => {
                let id = u16::from_le_bytes([*a, *b]);
                let replacement = dates::replacement(id, codes.get(&id).map(String::as_str));
                replacements.extend(replacement.map(|id| (place.start + 2, id)));
            }
            (FONT, _) => workbook.note(has_bit(8, 3), scripts::LOST_NOTE),
            (CHART, _) => workbook.note(true, CHARTS_NOTE),
            (ROW, _) => workbook.note(has_bit(12, 0x20), HIDDEN_LINES_NOTE),
            (COLUMNS, _) => workbook.note(has_bit(8, 1), HIDDEN_LINES_NOTE),
            // A comment has a text box too.
            (TEXT_BOX | LINK, _) => {
                workbook
                    .note(true, "Comments, text boxes and the addresses of links are left out.");
            }
            _ => {}
        }
    }
    workbook.note_hidden(&hidden);
    for &(at, id) in &replacements {
        stream[at..at + 2].copy_from_slice(&id.to_le_bytes());
    }
    (workbook, (!replacements.is_empty()).then(|| with_stream(&stream).ok()).flatten())
}

fn read_stream(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut stream = Vec::new();
    let mut file = CompoundFile::open(Cursor::new(bytes))?;
    file.open_stream(STREAM)?.take(bytes.len() as u64).read_to_end(&mut stream)?;
    Ok(stream)
}

fn with_stream(stream: &[u8]) -> io::Result<Vec<u8>> {
    let mut file = CompoundFile::create(Cursor::new(Vec::new()))?;
    let mut writer = file.create_stream(STREAM)?;
    writer.write_all(stream)?;
    writer.flush()?;
    drop(writer);
    Ok(file.into_inner().into_inner())
}

/// The kind of each record, and the place of its data.
fn records(stream: &[u8]) -> impl Iterator<Item = (u16, Range<usize>)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let [a, b, c, d] = *stream.get(at..)?.first_chunk()?;
        let place = at + 4..at + 4 + usize::from(u16::from_le_bytes([c, d]));
        at = place.end;
        (at <= stream.len()).then_some((u16::from_le_bytes([a, b]), place))
    })
}

/// `length` characters after a byte that says whether each takes one byte or two.
fn text(bytes: &[u8], length: usize) -> String {
    match bytes {
        [flags, units @ ..] if flags & 1 != 0 => {
            let units = units.as_chunks().0.iter().take(length).map(|it| u16::from_le_bytes(*it));
            String::from_utf16_lossy(&units.collect::<Vec<_>>())
        }
        _ => bytes.iter().skip(1).take(length).map(|&byte| char::from(byte)).collect(),
    }
}
