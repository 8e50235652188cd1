//! Reads the operators of a content stream, with their places, so that some can be rewritten.

use std::ops::Range;

use memchr::memmem;

pub struct Operator<'a> {
    pub name: &'a [u8],
    /// With its operands.
    pub place: Range<usize>,
    /// Its first numbers. The rest are 0.
    pub numbers: [f32; 6],
    /// Its last operand that is a name, such as `/F1`.
    pub resource: &'a [u8],
    /// About how many bytes its strings hold.
    pub text_bytes: usize,
}

pub fn operators(content: &[u8]) -> impl Iterator<Item = Operator<'_>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let (first, mut numbers, mut count) = (at, [0.0; 6], 0);
        let (mut resource, mut text_bytes) = (&content[..0], 0);
        loop {
            let (start, rest) = (at, content.get(at + 1..)?);
            let until = |ends: fn(&u8) -> bool| rest.iter().position(ends).unwrap_or(rest.len());
            at += 1 + match content[start] {
                b'(' => string_length(rest),
                b'<' if rest.starts_with(b"<") => 1,
                b'<' => until(|byte| *byte == b'>'),
                b'%' => until(|byte| b"\r\n".contains(byte)),
                byte if byte != b'/' && ends_word(&byte) => 0,
                _ => until(ends_word),
            };
            let token = &content[start..at.min(content.len())];
            match token[0] {
                b'(' => text_bytes += token.len().saturating_sub(2),
                b'<' => text_bytes += token.len() / 2,
                b'/' => resource = token,
                b'0'..=b'9' | b'+' | b'-' | b'.' if count < numbers.len() => {
                    numbers[count] = str::from_utf8(token).ok()?.parse().unwrap_or(0.0);
                    count += 1;
                }
                b'A'..=b'Z' | b'a'..=b'z' | b'\'' | b'"' => {
                    if token == b"ID" {
                        // The bytes of an inline image follow.
                        at += memmem::find(&content[at..], b"EI")?;
                    }
                    let place = first..at;
                    return Some(Operator { name: token, place, numbers, resource, text_bytes });
                }
                _ => {}
            }
        }
    })
}

fn ends_word(byte: &u8) -> bool {
    *byte <= b' ' || matches!(byte, b'(' | b')' | b'<' | b'>' | b'[' | b']' | b'/' | b'%')
}

/// The length of a string from after its `(`, with its `)`.
fn string_length(rest: &[u8]) -> usize {
    let (mut depth, mut at) = (1, 0);
    while depth > 0 && at < rest.len() {
        match rest[at] {
            b'\\' => at += 1,
            b'(' => depth += 1,
            b')' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    at
}
