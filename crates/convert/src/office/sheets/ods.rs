//! Prepares the content of an OpenDocument workbook for anydoc.

use std::ops::Range;
use std::sync::LazyLock;

use quick_xml::Reader;
use quick_xml::escape::escape;
use quick_xml::events::{BytesStart, Event};
use regex::bytes::Regex;

use super::{FORMULAS_NOTE, Sheet, Workbook, gaps, text_box};
use crate::failure::Outcome;
use crate::office::package::Package;
use crate::office::xml::{attribute, elements, unescaped};

static TAG: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("(?-u)<[^<>]*>").expect("the pattern is valid"));

#[derive(Default)]
struct Survey {
    workbook: Workbook,
    /// The last row and column that have been passed, counted from 1.
    row: u64,
    column: u64,
    /// What to put in the place of parts of the content, in order.
    changes: Vec<(Range<usize>, String)>,
}

pub fn prepare(package: &mut Package) -> Outcome<Workbook> {
    let content = package.read("content.xml")?;
    let mut survey = Survey::default();
    survey.read(&content);
    let (mut changed, mut copied) = (Vec::with_capacity(content.len()), 0);
    for (range, text) in survey.changes {
        changed.extend([&content[copied..range.start], text.as_bytes()].concat());
        copied = range.end;
    }
    changed.extend(&content[copied..]);
    if !changed.is_empty() {
        package.replace("content.xml".into(), changed);
    }
    Ok(survey.workbook)
}

impl Survey {
    /// Stops at damage, which anydoc then reports.
    fn read(&mut self, content: &[u8]) -> Option<()> {
        let mut reader = Reader::from_reader(content);
        reader.config_mut().check_end_names = false;
        loop {
            let start = reader.buffer_position() as usize;
            let (tag, is_empty) = match reader.read_event().ok()? {
                Event::Start(tag) => (tag, false),
                Event::Empty(tag) => (tag, true),
                Event::Eof => return Some(()),
                _ => continue,
            };
            // The XML inside the element, and the place of the whole.
            let whole = |reader: &mut Reader<&[u8]>| {
                let inside = if is_empty { 0..0 } else { reader.read_to_end(tag.name()).ok()? };
                let inside = content.get(inside.start as usize..inside.end as usize)?;
                Some((inside, start..reader.buffer_position() as usize))
            };
            match tag.local_name().as_ref() {
                b"table" => {
                    let name = attribute(&tag, "name").unwrap_or_default();
                    self.workbook.sheets.push(Sheet { name, extras: Vec::new() });
                    self.row = 0;
                }
                b"shapes" => self.add_shapes(whole(&mut reader)?.0),
                b"table-row" => {
                    let count = count(&tag, "number-rows-repeated");
                    (self.row, self.column) = (self.row.saturating_add(count), 0);
                    if count > gaps::MIN_GAP.into() {
                        let (inside, place) = whole(&mut reader)?;
                        if elements(inside, "table-cell")
                            .all(|(cell, inside)| is_blank(&cell, inside))
                        {
                            self.changes.push((place, "<table:table-row/>".into()));
                        }
                    }
                }
                b"table-cell" | b"covered-table-cell" => {
                    let (inside, place) = whole(&mut reader)?;
                    self.add_cell(&tag, inside, place);
                    self.column =
                        self.column.saturating_add(count(&tag, "number-columns-repeated"));
                }
                _ => {}
            }
        }
    }

    fn add_cell(&mut self, cell: &BytesStart, inside: &[u8], place: Range<usize>) {
        if let Some((_, comment)) = elements(inside, "annotation").next() {
            let place = format!("{}{}", letters(self.column), self.row);
            self.add_lines([format!("Comment on {place}: {}", text(comment))]);
        }
        self.add_shapes(inside);
        let formula = attribute(cell, "formula").filter(|_| is_blank(cell, inside));
        self.workbook.note(formula.is_some(), FORMULAS_NOTE);
        let formula = formula.map(|it| it[it.find('=').unwrap_or(0)..].into());
        // As a cell shows it, a date does not say whether the day or the month comes first.
        let date =
            attribute(cell, "date-value").map(|it| it.replace("T00:00:00", "").replace('T', " "));
        if let Some(text) = date.or(formula) {
            let [tag, name] = [cell, cell.name().into_inner()].map(String::from_utf8_lossy);
            self.changes
                .push((place, format!("<{tag}><text:p>{}</text:p></{name}>", escape(text))));
        }
    }

    fn add_shapes(&mut self, xml: &[u8]) {
        let shapes = elements(xml, "custom-shape").chain(elements(xml, "text-box"));
        self.add_lines(shapes.filter_map(|(_, inside)| text_box(&text(inside))));
    }

    fn add_lines(&mut self, lines: impl IntoIterator<Item = String>) {
        if let Some(sheet) = self.workbook.sheets.last_mut() {
            sheet.extras.extend(lines);
        }
    }
}

fn is_blank(cell: &BytesStart, inside: &[u8]) -> bool {
    inside.is_empty() && attribute(cell, "value-type").is_none()
}

fn count(tag: &BytesStart, name: &str) -> u64 {
    attribute(tag, name).and_then(|count| count.parse().ok()).unwrap_or(1)
}

/// The paragraphs in `xml`, on one line.
fn text(xml: &[u8]) -> String {
    let paragraphs = elements(xml, "p").map(|(_, it)| unescaped(&TAG.replace_all(it, b"")));
    paragraphs.collect::<Vec<_>>().join(" ")
}

/// The name of a column, counted from 0.
fn letters(column: u64) -> String {
    let before = (column / 26).checked_sub(1).map(letters).unwrap_or_default();
    format!("{before}{}", char::from(b'A' + (column % 26) as u8))
}
