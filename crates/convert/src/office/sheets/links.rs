//! The links of an `xlsx` sheet. One on a cell of text is written into that cell, as Markdown.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use memchr::memmem;
use regex::bytes::{Captures, Regex};

use super::xlsx::text_cell;
use crate::office::xml::{attribute, elements, runs, unescaped};

/// A cell of text: its attributes, its place, its kind and its content.
static TEXT_CELL: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?s-u)<c( r="(\w+)"[^<>]* t="(s|str|inlineStr)"[^<>/]*)>(.*?)</c>"#;
    Regex::new(pattern).expect("the pattern is valid")
});
/// A cell whose formula links to a fixed address: its place, and the address.
static FORMULA: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?-u)<c r="(\w+)"[^<>]*><f>HYPERLINK\((?:"|&quot;)([^"<#]+?)(?:"|&quot;)[,)]"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// Addresses outside the workbook, by the cell or range that has the link.
pub type Links = BTreeMap<String, String>;

/// The target of each relationship in a `.rels` part, by its id.
pub fn targets(related: &[u8]) -> HashMap<String, String> {
    elements(related, "Relationship")
        .filter_map(|(link, _)| attribute(&link, "Id").zip(attribute(&link, "Target")))
        .collect()
}

pub fn of(sheet: &[u8], related: &[u8]) -> Links {
    let mut links = Links::new();
    if let Some(start) = memmem::rfind(sheet, b"<hyperlinks>") {
        let targets = targets(related);
        links.extend(elements(&sheet[start..], "hyperlink").filter_map(|(link, _)| {
            let target = targets.get(&attribute(&link, "id")?)?;
            let fragment = attribute(&link, "location").map(|it| format!("#{it}"));
            Some((attribute(&link, "ref")?, target.clone() + &fragment.unwrap_or_default()))
        }));
    }
    if memmem::find(sheet, b"<f>HYPERLINK(").is_some() {
        links.extend(FORMULA.captures_iter(sheet).map(|it| (unescaped(&it[1]), unescaped(&it[2]))));
    }
    links
}

/// The texts that cells refer to by number.
pub fn strings(part: &[u8]) -> Vec<String> {
    let starts = memmem::find_iter(part, b"<si");
    starts
        .map(|at| elements(&part[at..], "si").next().map_or_else(String::new, |it| shown(it.1)))
        .collect()
}

/// The text of a string, without the guide to its pronunciation.
fn shown(string: &[u8]) -> String {
    runs(&string[..memmem::find(string, b"<rPh").unwrap_or(string.len())], "t")
}

/// Writes the links into their cells, and gives a line for each of the others.
pub fn show(mut links: Links, sheet: &mut Vec<u8>, strings: &[String]) -> Vec<String> {
    if links.is_empty() {
        return Vec::new();
    }
    let mut linked = |cell: &Captures| {
        let place = str::from_utf8(&cell[2]).ok().filter(|place| links.contains_key(*place))?;
        let text = match &cell[3] {
            b"s" => strings.get(runs(&cell[4], "v").parse::<usize>().ok()?)?.clone(),
            b"str" => runs(&cell[4], "v"),
            _ => shown(&cell[4]),
        };
        let address = links.remove(place)?;
        let is_plain = address.trim_start_matches("mailto:").trim_end_matches('/')
            == text.trim_end_matches('/');
        let link = quick_xml::escape::escape(format!("[{text}]({address})"));
        (!is_plain).then(|| text_cell(&cell[1], link.as_bytes()))
    };
    let replace = |cell: &Captures| linked(cell).unwrap_or_else(|| cell[0].to_vec());
    *sheet = TEXT_CELL.replace_all(sheet, replace).into_owned();
    links.iter().map(|(place, address)| format!("Link on {place}: {address}")).collect()
}
