//! What anydoc leaves out of a workbook: the name of a lone or empty sheet, formulas that were never
//! calculated, comments, and the fact that something is hidden.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::LazyLock;

use anydoc::model::{Block, Inline, inlines_to_plain_text};
use memchr::{memchr_iter, memmem};
use regex::bytes::{Captures, Regex};
use toolbox_core::budget::clip;

use super::package::Package;
use super::xml::{attribute, elements, has_flag};
use super::{Parts, gaps, times};
use crate::failure::{Failure, Outcome};

/// A sheet is read up to about 400,000 cells. anydoc refuses one that has many more.
const MAX_SHEET_TAGS: usize = 1_600_000;
const MAX_SHEET_BYTES: usize = 48 << 20;
const MAX_NAMES_CHARS: usize = 300;

/// A cell with a formula and no value, as programs write it: its attributes, and the formula.
static UNCALCULATED: LazyLock<Regex> = LazyLock::new(|| formula_with("<v ?/>|<v></v>"));
/// The same in a workbook that asks to be calculated when it opens, where 0 stands for no value.
static UNCALCULATED_OR_ZERO: LazyLock<Regex> = LazyLock::new(|| formula_with("<v ?/>|<v>0?</v>"));
static HIDDEN_LINES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u)<(?:row|col) [^<>]*hidden="(?:1|true)""#).expect("the pattern is valid")
});

#[derive(Default)]
pub struct Workbook {
    /// The visible sheets in order. Empty for the binary formats.
    names: Vec<String>,
    /// The comments on the cells of each.
    comments: Vec<Vec<String>>,
    pub notes: Vec<String>,
}

pub fn prepare_xlsx(package: &mut Package) -> Outcome<Workbook> {
    let (mut workbook, mut hidden) = (Workbook::default(), Vec::new());
    let main = package.read("xl/workbook.xml")?;
    let links = package.read("xl/_rels/workbook.xml.rels")?;
    let parts: HashMap<_, _> = elements(&links, "Relationship")
        .filter_map(|(link, _)| attribute(&link, "Id").zip(attribute(&link, "Target")))
        .collect();
    for (sheet, _) in elements(&main, "sheet") {
        let Some(name) = attribute(&sheet, "name") else { continue };
        if attribute(&sheet, "state").is_some_and(|state| state != "visible") {
            hidden.push(name);
            continue;
        }
        let part = attribute(&sheet, "id").and_then(|id| parts.get(&id));
        workbook.comments.push(part.map_or(Ok(Vec::new()), |part| comments(package, part))?);
        workbook.names.push(name);
    }
    let is_stale = has_flag(&main, "calcPr", "fullCalcOnLoad");
    let uncalculated = if is_stale { &UNCALCULATED_OR_ZERO } else { &UNCALCULATED };
    let times = times::Styles::of(&main, &package.read_and_keep("xl/styles.xml")?);
    let (mut is_cut, mut hides_lines, mut has_formulas) = (false, false, false);
    for name in package.parts_in("worksheets") {
        let mut sheet = package.read_start(&name, MAX_SHEET_BYTES)?;
        is_cut |= keep_first_rows(&mut sheet)?;
        hides_lines |= memmem::find(&sheet, b"hidden=").is_some() && HIDDEN_LINES.is_match(&sheet);
        if memmem::find(&sheet, b"</f>").is_some()
            && let Cow::Owned(shown) = uncalculated.replace_all(&sheet, show_formula)
        {
            (sheet, has_formulas) = (shown, true);
        }
        times.spell(&mut sheet);
        gaps::close(&mut sheet);
        package.replace(name, sheet);
    }
    let hidden = clip(&hidden.join(", "), MAX_NAMES_CHARS).into_owned();
    let notes = [
        (!hidden.is_empty(), &*format!("Hidden sheets are left out: {hidden}.")),
        (hides_lines, "Hidden rows and columns are left out."),
        (has_formulas, "A formula that was saved without its result is shown as =FORMULA."),
        (is_cut, "A sheet is too long, and only its first rows are here."),
    ];
    workbook.notes =
        notes.iter().filter(|(applies, _)| *applies).map(|(_, note)| (*note).into()).collect();
    Ok(workbook)
}

/// The comments of the sheet that the workbook links to as `target`.
fn comments(package: &mut Package, target: &str) -> Outcome<Vec<String>> {
    let file = target.rsplit('/').next().unwrap_or_default();
    let links = package.read(&format!("xl/worksheets/_rels/{file}.rels"))?;
    let link = elements(&links, "Relationship")
        .find(|(link, _)| attribute(link, "Type").is_some_and(|it| it.ends_with("/comments")));
    let Some(target) = link.and_then(|(link, _)| attribute(&link, "Target")) else {
        return Ok(Vec::new());
    };
    let part = package.read(target.replacen("..", "xl", 1).trim_start_matches('/'))?;
    let comment = |(tag, inside)| {
        let text: String =
            elements(inside, "t").map(|(_, it)| String::from_utf8_lossy(it)).collect();
        let text = quick_xml::escape::unescape(&text).unwrap_or(Cow::Borrowed(&text));
        Some(format!("Comment on {}: {text}", attribute(&tag, "ref")?))
    };
    Ok(elements(&part, "comment").filter_map(comment).collect())
}

pub fn survey_ods(package: &mut Package) -> Outcome<Workbook> {
    let content = package.read_and_keep("content.xml")?;
    let names = elements(&content, "table").filter_map(|(sheet, _)| attribute(&sheet, "name"));
    Ok(Workbook { names: names.collect(), ..Default::default() })
}

impl Workbook {
    /// Each sheet under its name. anydoc heads a sheet only if there are several.
    pub fn split(&self, blocks: Vec<Block>) -> Parts {
        let heading = |name: &str| Block::heading(2, vec![Inline::plain(name)]);
        let mut sheets: Parts = self.names.iter().map(|name| vec![heading(name)]).collect();
        let places: HashMap<&str, usize> = self.names.iter().map(String::as_str).zip(0..).collect();
        let mut current = 0;
        for block in blocks {
            if let Block::Heading { content, .. } = &block {
                let name = inlines_to_plain_text(content);
                current = places.get(&*name).copied().unwrap_or(sheets.len());
                if current < sheets.len() {
                    continue;
                }
            }
            match sheets.get_mut(current) {
                Some(sheet) => sheet.push(block),
                None => sheets.push(vec![block]),
            }
        }
        for (sheet, comments) in sheets.iter_mut().zip(&self.comments) {
            sheet.extend(comments.iter().map(|it| Block::Paragraph(vec![Inline::plain(it)])));
        }
        sheets
    }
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
