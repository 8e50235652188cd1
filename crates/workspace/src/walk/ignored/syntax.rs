//! Rewrites a line of a `.gitignore` for the `ignore` crate, whose globs differ from git's in
//! braces, classes and white space at the end.

use std::str::Chars;

type Test = fn(&char) -> bool;

const NAMED_CLASSES: &[(&str, Test)] = &[
    ("alnum", char::is_ascii_alphanumeric),
    ("alpha", char::is_ascii_alphabetic),
    ("blank", |letter| matches!(letter, ' ' | '\t')),
    ("cntrl", char::is_ascii_control),
    ("digit", char::is_ascii_digit),
    ("graph", char::is_ascii_graphic),
    ("lower", char::is_ascii_lowercase),
    ("print", |letter| matches!(letter, ' '..='~')),
    ("punct", char::is_ascii_punctuation),
    ("space", char::is_ascii_whitespace),
    ("upper", char::is_ascii_uppercase),
    ("xdigit", char::is_ascii_hexdigit),
];

/// `None` for a line with which git matches nothing.
pub fn translate(line: &str) -> Option<String> {
    let (mut rest, mut glob) = (line.chars(), String::new());
    while let Some(letter) = rest.next() {
        let literal = match letter {
            ' ' if rest.clone().all(|letter| letter == ' ') => break,
            '*' if glob.ends_with("**") && !glob.ends_with("\\**") => continue,
            '[' => {
                glob += &class(&mut rest)?;
                continue;
            }
            '\\' => rest.next()?,
            '{' | '}' => letter,
            _ if letter.is_whitespace() => letter,
            _ => {
                glob.push(letter);
                continue;
            }
        };
        // The crate trims white space at the end, such as that of `Icon\r` for macOS.
        let is_last = || rest.clone().all(|letter| letter == ' ' || letter == '/');
        match literal {
            _ if literal.is_whitespace() && is_last() => glob.extend(['{', literal, '}']),
            '\\' => glob += "[\\]",
            '*' | '?' | '[' | '{' | '}' | '!' | '#' => glob.extend(['\\', literal]),
            _ => glob.push(literal),
        }
    }
    Some(glob)
}

/// Reads a class from after its `[`, and lists its members. The crate knows no escape in a class
/// and no `[:digit:]`, and lets `[!a]` match a slash.
fn class(rest: &mut Chars) -> Option<String> {
    let is_negated = rest.as_str().starts_with(['!', '^']) && rest.next().is_some();
    let (mut ranges, mut tests) = (Vec::new(), Vec::new());
    let unescaped =
        |letter, rest: &mut Chars| if letter == '\\' { rest.next() } else { Some(letter) };
    loop {
        let inside = rest.as_str().strip_prefix("[:").and_then(|it| it.split_once(']'));
        if let Some((name, after)) = inside.and_then(|it| Some((it.0.strip_suffix(':')?, it.1))) {
            tests.push(NAMED_CLASSES.iter().find(|(known, _)| *known == name)?.1);
            *rest = after.chars();
            continue;
        }
        let letter = rest.next()?;
        if letter == ']' && ranges.len() + tests.len() > 0 {
            break;
        }
        let first = unescaped(letter, rest)?;
        let is_range = rest.as_str().starts_with('-') && !rest.as_str().starts_with("-]");
        let last = if is_range { unescaped(rest.nth(1)?, rest)? } else { first };
        ranges.push(first..=last.max(first));
    }
    let has = |letter: &char| {
        is_negated
            != (ranges.iter().any(|it| it.contains(letter)) || tests.iter().any(|it| it(letter)))
    };
    // A `]` is a member only at the start, where `!` and `^` are not. No name holds a NUL.
    let mut glob = String::from(if has(&']') { "[]" } else { "[\0" });
    glob.extend(('\x01'..='\x7f').filter(|letter| has(letter) && !"]-/".contains(*letter)));
    if is_negated {
        glob.extend(['\u{80}', '-', char::MAX]);
    } else {
        let wide = ranges.iter().filter(|range| !range.end().is_ascii());
        glob.extend(wide.flat_map(|range| [*range.start().max(&'\u{80}'), '-', *range.end()]));
    }
    Some(glob + if has(&'-') { "-]" } else { "]" })
}
