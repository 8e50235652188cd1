//! Closes long runs of empty rows in a sheet. anydoc builds every cell between the first and the last,
//! so one stray cell at the bottom would put a workbook past its limit.

use std::sync::LazyLock;

use memchr::memmem;
use regex::bytes::{Captures, Regex};

/// A shorter run costs little.
pub const MIN_GAP: u32 = 1000;

/// The row's number in a row or a cell, or both numbers of merged cells.
static PLACE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r#"(?-u)(<(row|c|mergeCell) (?:[^<>]* )?r(?:ef)?="[A-Z]*)(\d+)(?:(:[A-Z]+)(\d+))?"#;
    Regex::new(pattern).expect("the pattern is valid")
});

pub fn close(sheet: &mut Vec<u8>) {
    let last = memmem::rfind(sheet, b"<row ").and_then(|at| PLACE.captures(&sheet[at..]));
    let last = last.map_or(0, |place| number(&place[3]));
    if last as usize <= memmem::find_iter(sheet, b"<row ").count() + MIN_GAP as usize {
        return;
    }
    let places = PLACE.captures_iter(sheet).filter(|place| &place[2] != b"mergeCell");
    let mut rows: Vec<_> = places.map(|place| number(&place[3])).collect();
    rows.sort_unstable();
    // Each gap keeps its first row. With it go the rows dropped before it, and those that it drops.
    let (mut gaps, mut dropped) = (Vec::new(), 0);
    for pair in rows.windows(2).filter(|pair| pair[1] - pair[0] > MIN_GAP) {
        let length = pair[1] - pair[0] - 2;
        gaps.push((pair[0] + 1, dropped, length));
        dropped += length;
    }
    let moved = |digits: &[u8]| {
        let row = number(digits);
        let gap = gaps[..gaps.partition_point(|gap| gap.0 < row)].last();
        let up = gap.map_or(0, |&(first, before, length)| before + length.min(row - first));
        (row - up).to_string().into_bytes()
    };
    let renumber = |place: &Captures| {
        let end = place.get(5).map(|row| [&place[4], &*moved(row.as_bytes())].concat());
        [&place[1], &*moved(&place[3]), &*end.unwrap_or_default()].concat()
    };
    *sheet = PLACE.replace_all(sheet, renumber).into_owned();
}

fn number(digits: &[u8]) -> u32 {
    String::from_utf8_lossy(digits).parse().unwrap_or(0)
}
