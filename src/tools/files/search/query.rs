//! Reads a query as literal text or as a regular expression.

use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use serde::{Deserialize, Serialize};
use toolbox_core::{Code, Result};

use super::{Input, Position};

const MAX_REGEX_BYTES: usize = 32 << 20;
/// The matcher looks for a longer literal as it would for an expression.
const MAX_QUICK_BYTES: usize = 64;
/// These are operators bare in our syntax, and after a backslash in grep's.
const SWAPPED_IN_GREP: [char; 7] = ['|', '(', ')', '{', '}', '+', '?'];
const OTHER_OPERATORS: [char; 6] = ['\\', '.', '*', '[', '^', '$'];
const GREP_OR: &str = "\\|";

#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize)]
pub enum Syntax {
    // One letter each, because the model copies them in a cursor.
    #[default]
    #[serde(rename = "l")]
    Literal,
    #[serde(rename = "r")]
    Regex,
    /// The basic regular expressions of grep.
    #[serde(rename = "g")]
    Grep,
}

impl Syntax {
    pub fn given(regex: bool) -> Self {
        if regex { Self::Regex } else { Self::Literal }
    }
}

/// What every thread of one search needs to know.
pub struct Query {
    pub syntax: Syntax,
    /// Literal, or in the matcher's own syntax.
    pub text: String,
    pub matcher: RegexMatcher,
    /// Whether no text can make it slow. It then needs no checkpoints within a file, which cost a
    /// copy of the file and a count of its lines.
    pub is_quick: bool,
    pub multiline: bool,
    /// Whether a line break in the query stands for CRLF too.
    pub folds_crlf: bool,
    pub context: usize,
    pub files_only: bool,
    pub(super) from: Position,
}

impl Query {
    pub(super) fn new(input: &Input, syntax: Syntax, from: Position) -> Result<Self> {
        let mut text = input.query.replace("\r\n", "\n");
        if syntax == Syntax::Grep {
            text = from_grep(&text);
        }
        let is_literal = syntax == Syntax::Literal;
        let multiline = input.multiline || text.contains('\n');
        let mut builder = RegexMatcherBuilder::new();
        builder
            .fixed_strings(is_literal)
            .case_insensitive(input.ignore_case)
            .word(input.whole_word)
            .multi_line(true)
            .crlf(true)
            .size_limit(MAX_REGEX_BYTES);
        if multiline {
            builder.line_terminator(None);
        }
        let matcher = builder.build(&text).map_err(|error| {
            let advice = match error.kind() {
                grep_regex::ErrorKind::NotAllowed(_) => {
                    "Set multiline to match across lines, or to find CRLF endings with \\r\\n"
                }
                _ => "Fix it, or leave regex out to search for the literal text",
            };
            Code::InvalidInput.error(format!("Cannot use `query`: {error}\n{advice}."))
        })?;
        Ok(Self {
            syntax,
            matcher,
            is_quick: is_literal
                && !(input.ignore_case || input.whole_word)
                && text.len() <= MAX_QUICK_BYTES,
            multiline,
            folds_crlf: multiline && (is_literal || !text.contains("\\r")),
            context: input.context,
            files_only: input.files_only,
            from,
            text,
        })
    }

    /// The other readings of a query that has no literal match. One that matches empty text, as
    /// `a || b` does, would match every line.
    pub(super) fn guesses(input: &Input) -> impl Iterator<Item = Self> {
        let text = &input.query;
        let has_operator = text.contains(SWAPPED_IN_GREP) || text.contains(OTHER_OPERATORS);
        let syntaxes = [(Syntax::Regex, has_operator), (Syntax::Grep, text.contains(GREP_OR))];
        (syntaxes.into_iter().filter(|(_, may_be_meant)| *may_be_meant))
            .flat_map(|(syntax, _)| Self::new(input, syntax, Position::default()))
            .filter(|query| !query.matcher.is_match(b"").unwrap_or(true))
    }

    /// Tells of a guess, or of a likely reason that nothing matched.
    pub(super) fn note(&self, input: &Input, found_nothing: bool) -> Option<&'static str> {
        let text = &input.query;
        let looks_like_regex = ["|", ".*", "\\"].iter().any(|sign| text.contains(sign));
        let is_invalid = || Self::new(input, Syntax::Regex, Position::default()).is_err();
        match (input.regex, self.syntax, found_nothing) {
            (None, Syntax::Regex, false) => Some("Matched as a regular expression, not literally."),
            (None, Syntax::Grep, false) => {
                Some("Matched as a regular expression in grep's syntax, not literally.")
            }
            (None, Syntax::Literal, true) if looks_like_regex && is_invalid() => Some(
                "The query was taken literally, as it does not work as a regular expression. \
                 Set regex to see why.",
            ),
            (Some(true), _, true) if text.contains(GREP_OR) => Some(
                "In this regular expression syntax, \\| is a literal bar. Write a|b for either.",
            ),
            _ => None,
        }
    }
}

fn from_grep(text: &str) -> String {
    let (mut regex, mut characters) = (String::new(), text.chars().peekable());
    while let Some(character) = characters.next() {
        match (character, characters.next_if(|_| character == '\\')) {
            (_, Some(operator)) if SWAPPED_IN_GREP.contains(&operator) => regex.push(operator),
            (_, Some(escaped)) => regex.extend(['\\', escaped]),
            (plain, None) if SWAPPED_IN_GREP.contains(&plain) => regex.extend(['\\', plain]),
            (other, None) => regex.push(other),
        }
    }
    regex
}
