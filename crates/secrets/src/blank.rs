//! A file of settings without its secrets, for the tools that must load it.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::recognise::{KEY_BYTES, is_secret};

/// A line, or all the lines of a quoted value or of a key.
static ENTRY: LazyLock<Regex> = LazyLock::new(|| {
    let start = r"([ \t#;\x{feff}]*(?:export[ \t]+)?([^\s=]+?)(?:[ \t]*=[ \t]*|:[ \t]+))?";
    let key = r".*-----BEGIN(?s:.*?)(?:-----END|\z)";
    let quoted = r#""(?:\\(?s:.)|[^"\\])*"|'[^']*'|`[^`]*`"#;
    Regex::new(&format!("(?mR)^{start}((?:{key}|{quoted})?.*)")).expect("the pattern is valid")
});

/// Empties each secret value of `name=value` lines, and each other line that holds a secret.
pub fn blanked(text: &str) -> String {
    let blank = |entry: &Captures| {
        let [start, name, value] = [1, 2, 3].map(|at| entry.get(at).map_or("", |it| it.as_str()));
        if has_key(name) && name.contains(char::is_lowercase) && !name.starts_with("//") {
            String::new()
        } else if holds_secret(name, value) || (has_key(value) && !is_location(value)) {
            let quotes = if value.starts_with('"') && !name.is_empty() { "\"\"" } else { "" };
            [start, quotes].concat()
        } else {
            entry[0].to_owned()
        }
    };
    ENTRY.replace_all(text, blank).into_owned()
}

/// A `${NAME}` reference is no secret.
pub fn holds_secret(name: &str, value: &str) -> bool {
    let mut parts = value.trim().trim_matches(['"', '\'']).split("${");
    let first = parts.next();
    let after_reference = |part| {
        let (name, rest) = str::split_once(part, '}')?;
        name.chars().all(|c| c.is_ascii_alphanumeric() || "_?".contains(c)).then_some(rest)
    };
    let rest = parts.map(|part| after_reference(part).unwrap_or(part));
    let literal: String = first.into_iter().chain(rest).collect();
    // npm puts a registry's address before the name, as in `//host/:_authToken`.
    !literal.is_empty() && is_secret(name.rsplit(':').next().unwrap_or(name), &literal)
}

/// Long text that mixes letters and digits is taken for a key, whatever its name.
fn has_key(text: &str) -> bool {
    text.split(|c: char| !c.is_ascii_alphanumeric() && !"+-".contains(c)).any(|word| {
        word.len() >= KEY_BYTES
            && word.bytes().filter(u8::is_ascii_digit).count() > 1
            && word.contains(char::is_alphabetic)
    })
}

/// A path, or an address without one: a webhook has its key in the path.
fn is_location(value: &str) -> bool {
    let value = value.trim_matches(['"', '\'']);
    match value.split_once("://") {
        Some((_, rest)) => {
            !rest.contains([' ', '@']) && !rest.split_once('/').is_some_and(|it| has_key(it.1))
        }
        None => ["~/", "./", "../"].iter().any(|start| value.starts_with(start)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_and_references_stay() {
        let text = "\u{feff}# Notes\r\nMODE=dev\r\nexport PORT = 3000\nAPI_KEY=${OTHER}\n\n\
                    DB=\"postgres://app:${PW}@db/app\"\n//a.test/:_authToken=${NPM_TOKEN}\n\
                    HOST=https://shop-1234567890123456789.test/v1\nGREETING=\"two\nlines\"\nKEY=\n";
        assert_eq!(blanked(text), text);
    }

    #[test]
    fn secrets_go_however_they_are_written() {
        for (text, expected) in [
            ("A_KEY=canary\r\nB=1", "A_KEY=\r\nB=1"),
            ("export TOKEN = 'can\nary' # old\nB=1", "export TOKEN = \nB=1"),
            ("SECRET=\"can\\\"\nary\"\nB=1", "SECRET=\"\"\nB=1"),
            ("# PASSWORD=canary", "# PASSWORD="),
            ("DB=postgres://app:canary@db/app", "DB="),
            ("PASSWORD=${OTHER:-canary}", "PASSWORD="),
            ("//a.test/:_authToken=canary", "//a.test/:_authToken="),
            ("npmAuthToken: canary==", "npmAuthToken: "),
            ("STRIPE=9f8a7canary6b5c4d3e2f1a0", "STRIPE="),
            ("# it was 9f8a7canary6b5c4d3e2f1a0", ""),
            ("HOOK=https://a.test/9f8a7canary6b5c4d3e2f1a0", "HOOK="),
            ("PEM=-----BEGIN KEY-----\ncanary=\n-----END PRIVATE KEY-----\nB=1", "PEM=\nB=1"),
            ("[url \"https://me:canary@a.test/\"]", ""),
        ] {
            assert_eq!(blanked(text), expected);
        }
    }
}
