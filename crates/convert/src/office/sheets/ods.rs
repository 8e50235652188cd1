//! Prepares the content of an OpenDocument workbook for anydoc.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use quick_xml::Reader;
use quick_xml::escape::escape;
use quick_xml::events::{BytesStart, Event};
use regex::bytes::Regex;

use super::{FORMULAS_NOTE, HIDDEN_LINES_NOTE, Sheet, Workbook, gaps, text_box};
use crate::failure::Outcome;
use crate::office::package::Package;
use crate::office::xml::{attribute, elements, unescaped};

const REPEATS: &str = "number-columns-repeated";

static TAG: LazyLock<Regex> = LazyLock::new(|| compile("(?-u)<[^<>]*>"));
static HIDDEN: LazyLock<Regex> = LazyLock::new(|| compile(r#"visibility="(?:collapse|filter)""#));
static SPAN: LazyLock<Regex> =
    LazyLock::new(|| compile(r#"(?-u)table:number-(?:rows|columns)-spanned="\d+""#));

fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

#[derive(Default)]
struct Survey {
    workbook: Workbook,
    /// The last row and column that have been passed, counted from 1.
    row: u64,
    column: u64,
    /// Those of this sheet, in order and counted from 0.
    hidden_columns: Vec<Range<u64>>,
    hidden_sheets: Vec<String>,
    /// The styles that hide a sheet.
    hiding_styles: HashSet<String>,
    /// What to put in the place of parts of the content, in order.
    changes: Vec<(Range<usize>, String)>,
}

pub fn prepare(package: &mut Package) -> Outcome<Workbook> {
    let mut content = package.read("content.xml")?;
    if HIDDEN.is_match(&content) {
        // A merged cell would reach into the lines that move up when a hidden one goes.
        content = SPAN.replace_all(&content, b"").into_owned();
    }
    let mut survey = Survey::default();
    survey.read(&content);
    survey.workbook.note_hidden(&survey.hidden_sheets);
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
                b"style" if attribute(&tag, "family").is_some_and(|it| it == "table") => {
                    let mut properties = elements(whole(&mut reader)?.0, "table-properties");
                    if properties
                        .any(|(it, _)| attribute(&it, "display").is_some_and(|it| it == "false"))
                    {
                        self.hiding_styles.extend(attribute(&tag, "name"));
                    }
                }
                b"table" => {
                    let name = attribute(&tag, "name").unwrap_or_default();
                    if attribute(&tag, "style-name")
                        .is_some_and(|it| self.hiding_styles.contains(&it))
                    {
                        self.hidden_sheets.push(name);
                        self.changes.push((whole(&mut reader)?.1, String::new()));
                    } else {
                        self.workbook.sheets.push(Sheet { name, extras: Vec::new() });
                        (self.row, self.column, self.hidden_columns) = (0, 0, Vec::new());
                    }
                }
                b"shapes" => self.add_shapes(whole(&mut reader)?.0),
                b"table-column" => {
                    let columns = self.next_columns(&tag);
                    self.workbook.note(is_hidden(&tag), HIDDEN_LINES_NOTE);
                    self.hidden_columns.extend(is_hidden(&tag).then_some(columns));
                }
                b"table-row" => {
                    let count = count(&tag, "number-rows-repeated");
                    (self.row, self.column) = (self.row.saturating_add(count), 0);
                    if is_hidden(&tag) {
                        self.workbook.note(true, HIDDEN_LINES_NOTE);
                        self.changes.push((whole(&mut reader)?.1, String::new()));
                    } else if count > gaps::MIN_GAP.into() {
                        let mut ahead = reader.clone();
                        let (inside, place) = whole(&mut ahead)?;
                        if elements(inside, "table-cell")
                            .all(|(cell, inside)| is_blank(&cell, inside))
                        {
                            self.changes.push((place, "<table:table-row/>".into()));
                            reader = ahead;
                        }
                    }
                }
                b"table-cell" | b"covered-table-cell" => {
                    let (inside, place) = whole(&mut reader)?;
                    let changed = self.add_cell(&tag, inside);
                    self.changes.extend(changed.map(|xml| (place, xml)));
                }
                _ => {}
            }
        }
    }

    /// Passes the columns that a cell or a column stands for.
    fn next_columns(&mut self, tag: &BytesStart) -> Range<u64> {
        let start = self.column;
        self.column = start.saturating_add(count(tag, REPEATS));
        start..self.column
    }

    fn count_hidden(&self, columns: &Range<u64>) -> u64 {
        let first = self.hidden_columns.partition_point(|hidden| hidden.end <= columns.start);
        let met = self.hidden_columns[first..].iter().take_while(|it| it.start < columns.end);
        met.map(|hidden| hidden.end.min(columns.end) - hidden.start.max(columns.start)).sum()
    }

    /// Gives the cell anew if it has to change.
    fn add_cell(&mut self, cell: &BytesStart, inside: &[u8]) -> Option<String> {
        let columns = self.next_columns(cell);
        let hidden = self.count_hidden(&columns);
        let shown = (columns.end - columns.start).saturating_sub(hidden);
        if hidden > 0 && shown == 0 {
            return Some(String::new());
        }
        if let Some((_, comment)) = elements(inside, "annotation").next() {
            let place = format!("{}{}", letters(columns.start), self.row);
            self.add_lines([format!("Comment on {place}: {}", text(comment))]);
        }
        self.add_shapes(inside);
        let formula = attribute(cell, "formula").filter(|_| is_blank(cell, inside));
        self.workbook.note(formula.is_some(), FORMULAS_NOTE);
        let formula = formula.map(|it| it[it.find('=').unwrap_or(0)..].into());
        // As a cell shows it, a date does not say whether the day or the month comes first.
        let date =
            attribute(cell, "date-value").map(|it| it.replace("T00:00:00", "").replace('T', " "));
        let inside = match date.or(formula) {
            Some(text) => format!("<text:p>{}</text:p>", escape(text)).into(),
            None if hidden > 0 => String::from_utf8_lossy(inside),
            None => return None,
        };
        let [tag, name] = [cell, cell.name().into_inner()].map(String::from_utf8_lossy);
        let [all, shown] = [shown + hidden, shown].map(|count| format!("{REPEATS}=\"{count}\""));
        Some(format!("<{}>{inside}</{name}>", tag.replace(&all, &shown)))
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

fn is_hidden(line: &BytesStart) -> bool {
    attribute(line, "visibility").is_some_and(|it| it != "visible")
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
