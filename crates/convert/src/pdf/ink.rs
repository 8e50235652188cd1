//! Text that the layout library takes for hidden.
//!
//! It can spell every word of white text backwards, if that runs from right to left. Painted black,
//! the same page comes out in reading order. And it drops a scan's invisible text layer if that has
//! under 40 letters, but reads the same text when it is visible.

use std::sync::LazyLock;

use regex::bytes::Regex;

/// The operators that choose a white fill.
static WHITE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?-u)\b(?:1(?:\.0*)?\s+g|(?:1(?:\.0*)?\s+){3}(?:rg|scn?))\b";
    Regex::new(pattern).expect("the pattern is valid")
});

/// The operator that makes text invisible.
static INVISIBLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)\b3\s+Tr\b").expect("the pattern is valid"));

/// How to change the text of a page before it is laid out.
#[derive(Clone, Copy, PartialEq)]
pub enum Ink {
    Unchanged,
    Darkened,
    Revealed,
}

impl Ink {
    pub fn apply(self, content: &mut [u8]) {
        match self {
            Self::Unchanged => {}
            Self::Darkened => set_to_zero(content, &WHITE),
            Self::Revealed => set_to_zero(content, &INVISIBLE),
        }
    }
}

pub fn has_invisible_text(content: &[u8]) -> bool {
    INVISIBLE.is_match(content)
}

/// Hebrew, Arabic and their neighbours, and their presentation forms.
pub fn has_right_to_left(text: &str) -> bool {
    text.contains(
        |c| matches!(c, '\u{590}'..='\u{8ff}' | '\u{fb1d}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}'),
    )
}

/// Sets the operands of each of these operators to 0, but not the "1 g" in a string.
fn set_to_zero(content: &mut [u8], operators: &Regex) {
    let places: Vec<_> = operators.find_iter(content).map(|found| found.range()).collect();
    let (mut at, mut depth) = (0, 0_usize);
    for place in places {
        while at < place.start {
            match content[at] {
                b'\\' => at += 1,
                b'(' => depth += 1,
                b')' => depth = depth.saturating_sub(1),
                _ => {}
            }
            at += 1;
        }
        if depth == 0 {
            content[place]
                .iter_mut()
                .filter(|byte| byte.is_ascii_digit())
                .for_each(|byte| *byte = b'0');
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_operators_change() {
        let mut content = *br"1 g (add (\)) 1 g salt) Tj 1 1.0 1 rg 11 g";
        super::Ink::Darkened.apply(&mut content);
        assert_eq!(&content, br"0 g (add (\)) 1 g salt) Tj 0 0.0 0 rg 11 g");
    }
}
