//! Superscripts and subscripts. anydoc drops that formatting, so 10³ would read as 103.
//!
//! Their text is put between private characters before it is parsed, which become `^` and `_` after.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::LazyLock;

use memchr::memmem;
use regex::bytes::{Captures, Regex};
use toolbox_documents::html::script_marks;

use super::package::Package;
use super::xml::{attribute, elements};
use crate::Format;
use crate::failure::Outcome;

const RAISED: &str = "\u{f8f1}";
const LOWERED: &str = "\u{f8f2}";
const END: &str = "\u{f8f3}";

/// In Word, Excel and PowerPoint: a run's shift, the tags up to its text, and the text.
static RUN: LazyLock<Regex> = LazyLock::new(|| {
    let shift = r#"(?:vertAlign (?:w:)?val="(su[a-z]+)"|<a:rPr [^<>]*baseline="(-?)[1-9])"#;
    let properties =
        r"(?:<(?:w:|a:)?[a-su-zA-Z][^<>]*>|</(?:w:|a:)?(?:rPr|[a-oqs-z][A-Za-z]*)>|\s)*";
    compile(&format!(r"(?-u){shift}[^<>]*>{properties}<(?:w:|a:)?t(?: [^<>]*)?>([^<]+)"))
});
/// In OpenDocument: a span's style, and its text.
static SPAN: LazyLock<Regex> =
    LazyLock::new(|| compile(r#"(?-u)<text:span text:style-name="([^"]*)">([^<]+)"#));

/// In a book: the kind of shift, and its text.
static ELEMENT: LazyLock<Regex> =
    LazyLock::new(|| compile(r"(?-u)<(su[pb])(?: [^<>]*[^/<>])?>([^<]+)"));

/// For the formats whose scripts cannot be marked.
pub const LOST_NOTE: &str = "Superscripts and subscripts read as plain text, so 102 may be 10^2.";

fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

pub fn mark(package: &mut Package, format: Format) -> Outcome<()> {
    let (names, sign) = match format {
        Format::Docx => (
            ["document", "footnotes", "endnotes"].map(|it| format!("word/{it}.xml")).into(),
            "vertAlign",
        ),
        Format::Xlsx => (vec!["xl/sharedStrings.xml".into()], "vertAlign"),
        Format::Pptx => (package.parts_in("slides"), "baseline="),
        Format::Odt | Format::Odp | Format::Ods => (vec!["content.xml".into()], "text-position"),
        Format::Epub => (package.web_pages(), "<su"),
        _ => return Ok(()),
    };
    for name in names {
        let mut part = package.read(&name)?;
        if memmem::find(&part, sign.as_bytes()).is_some() {
            part = match format {
                Format::Odt | Format::Odp | Format::Ods => mark_spans(&part),
                Format::Epub => mark_elements(&part),
                _ => mark_runs(&part),
            };
        }
        if !part.is_empty() {
            package.replace(name, part);
        }
    }
    Ok(())
}

pub fn mark_runs(part: &[u8]) -> Vec<u8> {
    let mark = |run: &Captures| {
        let shift = run.get(1).or(run.get(2)).map(|shift| shift.as_bytes());
        enclose(run, 3, matches!(shift, Some(b"subscript" | b"-")))
    };
    RUN.replace_all(part, mark).into_owned()
}

fn mark_elements(part: &[u8]) -> Vec<u8> {
    ELEMENT
        .replace_all(part, |found: &Captures| enclose(found, 2, &found[1] == b"sub"))
        .into_owned()
}

fn mark_spans(part: &[u8]) -> Vec<u8> {
    let shift_of = |(style, inside)| {
        let position = attribute(&elements(inside, "text-properties").next()?.0, "text-position")?;
        let is_lowered = position.starts_with("sub") || position.starts_with('-');
        Some((attribute(&style, "name")?.into_bytes(), is_lowered))
            .filter(|_| !position.starts_with('0'))
    };
    let shifts: HashMap<_, _> = elements(part, "style").filter_map(shift_of).collect();
    let mark = |span: &Captures| match shifts.get(&span[1]) {
        Some(&is_lowered) => enclose(span, 2, is_lowered),
        None => span[0].to_vec(),
    };
    SPAN.replace_all(part, mark).into_owned()
}

/// The match, with marks around its last group.
fn enclose(found: &Captures, last: usize, is_lowered: bool) -> Vec<u8> {
    let (all, text) = (&found[0], &found[last]);
    let start = if is_lowered { LOWERED } else { RAISED };
    [&all[..all.len() - text.len()], start.as_bytes(), text, END.as_bytes()].concat()
}

/// Marked text as a page's would be written: `10^3`, `x_(i+1)`.
pub fn spell(text: &str) -> Cow<'_, str> {
    if !text.contains(END) {
        return text.into();
    }
    let mut spelled = String::new();
    let mut pieces = text.split(END).peekable();
    while let Some(piece) = pieces.next() {
        let mark = if piece.contains(LOWERED) { LOWERED } else { RAISED };
        let (before, script) = piece.split_once(mark).unwrap_or((piece, ""));
        let mut script = script.to_owned();
        // An editor can split one script into several runs.
        while let Some(more) = pieces.next_if(|next| next.starts_with(mark)) {
            script.push_str(&more[mark.len()..]);
        }
        let (open, close) = if script.trim().is_empty() {
            ("", "")
        } else {
            script_marks(mark == RAISED, Some(script.trim()))
        };
        let space = if script.ends_with(' ') { " " } else { "" };
        spelled.extend([before, open, script.trim(), close, space]);
    }
    spelled.into()
}
