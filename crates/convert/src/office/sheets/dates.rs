//! The date formats that anydoc does not know: East Asian and Thai ones, and those with a letter
//! outside quotes. It would show the number of the day, so their cells get a format that it knows.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

use crate::office::xml::{attribute, elements};

/// Built-in formats.
const DATE: u16 = 14;
const TIME: u16 = 21;
const DATE_AND_TIME: u16 = 22;
const DURATION: u16 = 46;

static STYLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u)(<(?:\w+:)?xf [^<>]*?numFmtId=")(\d+)"#).expect("the pattern is valid")
});
/// The parts of a format's code that do not tell a date from a number.
static LITERAL: LazyLock<regex::Regex> = LazyLock::new(|| {
    regex::Regex::new(r#"(?i)"[^"]*"|\[[^\]]*\]|[\\_*].|general|am/pm|a/p|\.0+"#)
        .expect("the pattern is valid")
});

/// The format to use in the place of the one with this id. `code` is the workbook's own for it.
pub fn replacement(id: u16, code: Option<&str>) -> Option<u16> {
    let Some(code) = code else {
        return match id {
            32 | 33 | 75 | 76 | 78 | 80 => Some(TIME),
            79 => Some(DURATION),
            // Some of these are a date in one language and a time in another.
            27..=36 | 50..=58 | 71..=81 => Some(DATE_AND_TIME),
            _ => None,
        };
    };
    let is_duration = code.to_ascii_lowercase().contains("[h");
    let code = LITERAL.replace_all(code, "").to_ascii_lowercase();
    let code = code.split(';').next()?;
    let has = |parts: &[&str]| parts.iter().any(|part| code.contains(part));
    // Such as `g` and `e` for an era and its year, `aaa` for a weekday, or a bare `年`.
    let is_unknown = code.contains(|it: char| it.is_alphabetic() && !"ymdhs".contains(it));
    let is_date = has(&["yy", "m", "dd", "h", "aaa", "gg"]) && !has(&["0", "#", "?", "@"]);
    (is_unknown && is_date).then(|| match (has(&["y", "d", "e", "b", "aaa"]), has(&["h", "s"])) {
        _ if is_duration => DURATION,
        (true, true) => DATE_AND_TIME,
        (false, true) => TIME,
        (_, false) => DATE,
    })
}

/// The styles of an `xlsx` workbook, with each [`replacement`] made.
pub fn standardise(styles: &[u8]) -> Vec<u8> {
    let codes: HashMap<_, _> = elements(styles, "numFmt")
        .filter_map(|(tag, _)| attribute(&tag, "numFmtId").zip(attribute(&tag, "formatCode")))
        .collect();
    let replace = |style: &Captures| {
        let id = String::from_utf8_lossy(&style[2]);
        match id.parse().ok().and_then(|it| replacement(it, codes.get(&*id).map(String::as_str))) {
            Some(id) => [&style[1], id.to_string().as_bytes()].concat(),
            None => style[0].to_vec(),
        }
    };
    STYLE.replace_all(styles, replace).into_owned()
}
