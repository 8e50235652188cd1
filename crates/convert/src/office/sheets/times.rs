//! Times whose format shows parts of a second, such as lap times. anydoc rounds them to seconds.

use std::collections::HashMap;
use std::sync::LazyLock;

use jiff::Span;
use jiff::civil::{Date, date};
use regex::bytes::{Captures, Regex};

use crate::office::xml::{attribute, elements, has_flag};

/// The built-in format `mm:ss.0`.
const TENTHS: &str = "47";

/// A cell with a style and a number: its attributes, the style, and the number.
static CELL: LazyLock<Regex> = LazyLock::new(|| {
    let formula = r"(?:<f[^<>]*>(?:[^<]*</f>)?)?";
    let pattern =
        format!(r#"(?-u)<c( (?:[^<>]* )?s="(\d+)"[^<>]*)>{formula}<v>([\d.Ee-]+)</v></c>"#);
    Regex::new(&pattern).expect("the pattern is valid")
});

pub struct Styles {
    /// For each style of such a time, its decimal places and whether its hours go on past a day.
    formats: HashMap<Vec<u8>, (usize, bool)>,
    /// The day from which the workbook counts.
    epoch: Date,
}

impl Styles {
    pub fn of(workbook: &[u8], styles: &[u8]) -> Self {
        let mut formats = HashMap::from([(TENTHS.to_owned(), (1, false))]);
        formats.extend(elements(styles, "numFmt").filter_map(|(tag, _)| {
            let code = attribute(&tag, "formatCode")?.to_ascii_lowercase();
            let (before, after) = code.split_once("s.0")?;
            let places = 1 + after.bytes().take(2).take_while(|&byte| byte == b'0').count();
            Some((
                attribute(&tag, "numFmtId")?,
                (places, ["[h", "[m", "[s"].iter().any(|it| before.contains(it))),
            ))
        }));
        let list = elements(styles, "cellXfs").next().map_or(&[][..], |(_, inside)| inside);
        let used = elements(list, "xf").enumerate().filter_map(|(index, (tag, _))| {
            Some((index.to_string().into_bytes(), *formats.get(&attribute(&tag, "numFmtId")?)?))
        });
        let is_1904 = has_flag(workbook, "workbookPr", "date1904");
        let epoch = if is_1904 { date(1904, 1, 1) } else { date(1899, 12, 30) };
        Self { formats: used.collect(), epoch }
    }

    /// Turns the cells of these styles into text.
    pub fn spell(&self, sheet: &mut Vec<u8>) {
        if !self.formats.is_empty() {
            let spell = |cell: &Captures| self.cell(cell).unwrap_or_else(|| cell[0].to_vec());
            *sheet = CELL.replace_all(sheet, spell).into_owned();
        }
    }

    fn cell(&self, cell: &Captures) -> Option<Vec<u8>> {
        let &(places, is_duration) = self.formats.get(&cell[2])?;
        let mut attributes = cell[1].split(u8::is_ascii_whitespace);
        let is_number = attributes.all(|it| !it.starts_with(b"t=") || it == br#"t="n""#);
        let days: f64 = str::from_utf8(&cell[3]).ok()?.parse().ok()?;
        let scale = 10_u64.pow(places as u32);
        let ticks = (days * 86_400.0 * scale as f64).round() as u64;
        let (seconds, part) = (ticks / scale, ticks % scale);
        let hours = if is_duration { seconds / 3600 } else { seconds / 3600 % 24 };
        let mut day = String::new();
        if !is_duration && seconds >= 86_400 {
            // Excel counts a 29 February 1900, so the days before it lie one later.
            let days = (seconds / 86_400) as i64;
            let is_early = self.epoch.year() < 1900 && days < 60;
            let since = Span::new().try_days(days + i64::from(is_early)).ok()?;
            day = format!("{} ", self.epoch.checked_add(since).ok()?);
        }
        let time =
            format!("{day}{hours:02}:{:02}:{:02}.{part:0places$}", seconds / 60 % 60, seconds % 60);
        (is_number && days >= 0.0).then(|| super::xlsx::text_cell(&cell[1], time.as_bytes()))
    }
}
