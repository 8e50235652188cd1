//! Prepares the parts of an `xlsx` workbook for anydoc.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::LazyLock;

use memchr::{memchr_iter, memmem};
use regex::bytes::{Captures, Regex};

use super::{
    FORMULAS_NOTE, HIDDEN_LINES_NOTE, Sheet, Workbook, dates, gaps, links, text_box, times,
};
use crate::failure::{Failure, Outcome};
use crate::office::package::Package;
use crate::office::scripts;
use crate::office::xml::{attribute, elements, has_flag, runs, text};

/// A sheet is read up to about 400,000 cells. anydoc refuses one that has many more.
const MAX_SHEET_TAGS: usize = 1_600_000;
const MAX_SHEET_BYTES: usize = 48 << 20;

/// A cell with a formula and no value, as programs write it: its attributes, and the formula.
static UNCALCULATED: LazyLock<Regex> = LazyLock::new(|| formula_with("<v ?/>|<v></v>"));
/// The same in a workbook that asks to be calculated when it opens, where 0 stands for no value.
static UNCALCULATED_OR_ZERO: LazyLock<Regex> = LazyLock::new(|| formula_with("<v ?/>|<v>0?</v>"));
static HIDDEN_LINES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u)<(?:row|col) [^<>]*hidden="(?:1|true)""#).expect("the pattern is valid")
});

pub fn prepare(package: &mut Package) -> Outcome<Workbook> {
    let (mut workbook, mut hidden, mut places) = (Workbook::default(), Vec::new(), HashMap::new());
    let main = package.read("xl/workbook.xml")?;
    // The binary form, `xlsb`, has no such part.
    let unread = "Hidden sheets, rows and columns, comments, links and text boxes are left out.";
    workbook.note(main.is_empty(), unread);
    workbook.note(main.is_empty(), scripts::LOST_NOTE);
    let parts = links::targets(&package.read("xl/_rels/workbook.xml.rels")?);
    for (sheet, _) in elements(&main, "sheet") {
        let Some(name) = attribute(&sheet, "name") else { continue };
        if attribute(&sheet, "state").is_some_and(|state| state != "visible") {
            hidden.push(name);
            continue;
        }
        let part = attribute(&sheet, "id").and_then(|id| parts.get(&id));
        places.extend(part.map(|part| (file_name(part), workbook.sheets.len())));
        workbook.sheets.push(Sheet { name, extras: Vec::new() });
    }
    workbook.note_hidden(&hidden);
    let is_stale = has_flag(&main, "calcPr", "fullCalcOnLoad");
    let uncalculated = if is_stale { &UNCALCULATED_OR_ZERO } else { &UNCALCULATED };
    let styles = package.read("xl/styles.xml")?;
    let times = times::Styles::of(&main, &styles);
    if !styles.is_empty() {
        package.replace("xl/styles.xml".into(), dates::standardise(&styles));
    }
    let mut strings = None;
    for name in package.parts_in("worksheets") {
        let mut sheet = package.read_start(&name, MAX_SHEET_BYTES)?;
        let is_cut = keep_first_rows(&mut sheet)?;
        let hides = memmem::find(&sheet, b"hidden=").is_some() && HIDDEN_LINES.is_match(&sheet);
        workbook.note(hides, HIDDEN_LINES_NOTE);
        if memmem::find(&sheet, b"</f>").is_some()
            && let Cow::Owned(shown) = uncalculated.replace_all(&sheet, show_formula)
        {
            sheet = shown;
            workbook.note(true, FORMULAS_NOTE);
        }
        if memmem::find(&sheet, b"vertAlign").is_some() {
            sheet = scripts::mark_runs(&sheet);
        }
        workbook.note(is_cut, "A sheet is too long, and only its first rows are here.");
        if let Some(&place) = places.get(file_name(&name)) {
            let related =
                package.read(&format!("xl/worksheets/_rels/{}.rels", file_name(&name)))?;
            let links = links::of(&sheet, &related);
            if !links.is_empty() && strings.is_none() {
                strings = Some(links::strings(&package.read("xl/sharedStrings.xml")?));
            }
            let mut extras = links::show(links, &mut sheet, strings.as_deref().unwrap_or_default());
            extras.extend(comments(&read_related(package, &related, "/comments")?));
            let drawing = read_related(package, &related, "/drawing")?;
            extras.extend(elements(&drawing, "txBody").filter_map(|it| text_box(&text(it.1))));
            workbook.note(elements(&drawing, "chart").next().is_some(), "Charts are left out.");
            workbook.sheets[place].extras = extras;
        }
        times.spell(&mut sheet);
        gaps::close(&mut sheet);
        package.replace(name, sheet);
    }
    Ok(workbook)
}

fn file_name(part: &str) -> &str {
    part.rsplit('/').next().unwrap_or_default()
}

/// The part of this kind among those that a sheet relates to, or nothing.
fn read_related(package: &mut Package, related: &[u8], kind: &str) -> Outcome<Vec<u8>> {
    let link = elements(related, "Relationship")
        .find(|(link, _)| attribute(link, "Type").is_some_and(|it| it.ends_with(kind)));
    match link.and_then(|(link, _)| attribute(&link, "Target")) {
        Some(target) => package.read(target.replacen("..", "xl", 1).trim_start_matches('/')),
        None => Ok(Vec::new()),
    }
}

fn comments(part: &[u8]) -> impl Iterator<Item = String> {
    elements(part, "comment").filter_map(|(tag, inside)| {
        Some(format!("Comment on {}: {}", attribute(&tag, "ref")?, runs(inside, "t")))
    })
}

/// Ends a sheet that is too long after a whole row, and tells whether it did.
fn keep_first_rows(sheet: &mut Vec<u8>) -> Outcome<bool> {
    let last_tag = memchr_iter(b'<', sheet).nth(MAX_SHEET_TAGS);
    let Some(limit) = last_tag.or((sheet.len() == MAX_SHEET_BYTES).then_some(MAX_SHEET_BYTES))
    else {
        return Ok(false);
    };
    let end = memmem::rfind(&sheet[..limit], b"</row>");
    let too_large = || Failure::TooLarge("a sheet of it is too large".into());
    sheet.truncate(end.ok_or_else(too_large)?);
    sheet.extend(b"</row></sheetData></worksheet>");
    Ok(true)
}

fn formula_with(value: &str) -> Regex {
    let pattern =
        format!(r"(?-u)<c( [^<>]*)?>\s*<f(?: [^<>]*[^/<>])?>([^<]+)</f>\s*(?:{value})?\s*</c>");
    Regex::new(&pattern).expect("the pattern is valid")
}

fn show_formula(cell: &Captures) -> Vec<u8> {
    let attributes = cell.get(1).map_or(&[][..], |found| found.as_bytes());
    text_cell(attributes, &[b"=", &cell[2]].concat())
}

/// A cell of plain text, in the place of the one with these attributes.
pub fn text_cell(attributes: &[u8], text: &[u8]) -> Vec<u8> {
    let place = attributes.split(u8::is_ascii_whitespace).find(|it| it.starts_with(b"r="));
    [b"<c ", place.unwrap_or_default(), br#" t="str"><v>"#, text, b"</v></c>"].concat()
}
