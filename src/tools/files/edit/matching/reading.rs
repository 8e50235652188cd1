//! Reads new text whose match starts after its line's indentation.
//!
//! Nearly always the later lines bring the file's own indentation, and go in as they are. But a
//! model that left it out of the first line may have left it out of all. They are moved in only
//! where they nest well that way, and could not stand where they are.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use toolbox_core::{Code, Result};

use super::indent::{Indenter, Pair, width};
use super::nesting::{CONTINUED, Level, OUTDENTED, Site, code_lines, pattern};
use crate::tools::files::edit::lines::{self, Line, is_space};

const MAX_INDENT_BYTES: usize = 256;

static BRANCH: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:if|for|while|with|try|else|elif|except|finally)(?-u:\b).*:$"));
static LATER_BRANCH: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:else|elif .*|except(?: .*)?|finally):$"));
static HERE_DOCUMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r#"<<[-~]?['"]?[A-Z_]{2}"#));
static YAML_ENTRY: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^(?:- |[-.\w"'$]+:(?: |$))"#));

/// Words that end a block, each with the words that must come before it in that block.
const BLOCK_ENDS: &[(&str, &[&str])] = &[
    ("fi", &["if", "elif", "else"]),
    ("done", &["for", "while", "until", "do"]),
    ("esac", &["case"]),
    ("#else", &["#if", "#ifdef", "#ifndef", "#elif"]),
    ("#endif", &["#if", "#ifdef", "#ifndef", "#elif", "#else"]),
];

pub enum Reading {
    AsGiven,
    /// The new text takes the place of the line's indentation too.
    FromLineStart,
    /// The new text, with its later lines moved in by the line's indentation.
    Shifted(String),
    /// The first line has a part of its indentation, and the new text builds on that mistake.
    Loose,
}

/// What stands before `start` in its line, if that is only indentation.
pub fn indent_before(text: &str, start: usize) -> Option<&str> {
    let near = text.floor_char_boundary(start.saturating_sub(MAX_INDENT_BYTES));
    let line_start = near + text[near..start].trim_end_matches(is_space).len();
    let starts_line = line_start == 0 || text[..line_start].ends_with(['\n', '\r']);
    Some(&text[line_start..start]).filter(|indent| starts_line && !indent.is_empty())
}

/// How to read `new`, for a match of `old` at `range`.
pub fn read(text: &str, range: &Range<usize>, old: &str, new: &str) -> Result<Reading> {
    let old_first = lines::split(old).next().filter(|line| !line.is_blank());
    let Some((old_first, prefix)) = old_first.zip(indent_before(text, range.start)) else {
        return Ok(Reading::AsGiven);
    };
    let is_block = old.ends_with('\n');
    if new.is_empty() {
        // The indentation would otherwise be added to that of the next line.
        let next = text[range.end..].trim_start_matches(is_space);
        let is_left = is_block && !next.is_empty() && !next.starts_with(['\n', '\r']);
        return Ok(if is_left { Reading::FromLineStart } else { Reading::AsGiven });
    }
    let later = |text| lines::split(text).filter(|line| !line.is_blank()).skip(1);
    let is_one_line = later(old).next().is_none();
    if is_one_line && later(new).next().is_none() {
        return Ok(Reading::AsGiven);
    }
    let site = Site::new(text, range.start - prefix.len()..range.end);
    let faults = |text: &str| site.faults(&[prefix, text].concat());
    let indent = [prefix, old_first.indent()].concat();
    if lines::split(new).next().is_some_and(|first| first.indent() == indent) {
        let is_better = site.faults(new) < faults(new);
        return Ok(if is_better { Reading::FromLineStart } else { Reading::AsGiven });
    }
    if !is_one_line {
        let has_slip = |line: Line| line.indent() == old_first.indent();
        let is_slip = !old_first.indent().is_empty() && !later(old).any(has_slip);
        let builds_on_it = is_slip && (faults(new) > faults(old) || later(new).any(has_slip));
        return Ok(if builds_on_it { Reading::Loose } else { Reading::AsGiven });
    }
    let pair = Pair { model: old_first.indent(), file: &indent };
    let Some((typed, shifted)) = Typed::relative(new, pair.model).zip(shift(new, pair, &site))
    else {
        return Ok(Reading::AsGiven);
    };
    let parents = site.parents(width(&indent));
    // Rust's `where` clause ends at a brace that stands level with it.
    let is_body =
        typed.levels[1].core == "{" && parents.first().is_some_and(|it| it.core == "where");
    if is_body || typed.ends_outer_block() || typed.goes_on_with_outer_list(&parents) {
        return Ok(Reading::AsGiven);
    }
    let verdict = typed.judge(&site, width(&indent), is_block, faults(&shifted).cmp(&faults(new)));
    // A line that had no body, such as a bare key in YAML, may as well get a neighbour as a child.
    let is_bare = old_first.core().ends_with(':')
        && site.next().is_none_or(|next| next.width <= width(&indent));
    let fits_as_given = is_bare && typed.levels[1].width == width(&indent);
    match verdict.filter(|&shifts| !(shifts && fits_as_given)) {
        Some(true) => Ok(Reading::Shifted(shifted)),
        Some(false) => Ok(Reading::AsGiven),
        None => Err(Code::NoMatch.error(format!(
            "Line {} is indented, but the next line of the new text is not, so it is unclear where \
             that belongs. Start both texts with the first line's indentation.",
            lines::number_at(text, range.start)
        ))),
    }
}

/// New text that could be indented relative to its first line.
struct Typed<'a> {
    levels: Vec<Level<'a>>,
    /// Whether the second line comes right after the first.
    is_tight: bool,
}

impl<'a> Typed<'a> {
    fn relative(new: &'a str, margin: &str) -> Option<Self> {
        let levels: Vec<_> =
            code_lines(new).filter(|line| !line.is_blank()).map(Level::from).collect();
        let [first, second, ..] = levels[..] else { return None };
        let count = |signs: [char; 2]| first.core.matches(signs).count();
        // The end of a statement that began above stands at no level of its own.
        let is_tail = !first.closes() && count([')', ']']) > count(['(', '[']);
        let may_nest =
            first.opens() || CONTINUED.is_match(first.core) && !first.core.starts_with("- ");
        let is_relative = !is_tail
            && !HERE_DOCUMENT.is_match(first.core)
            && (second.width == first.width || may_nest && !first.core.ends_with(','))
            && levels.iter().all(|line| line.width >= width(margin));
        let is_tight = lines::split(new).nth(1).is_some_and(|line| !line.is_blank());
        is_relative.then_some(Self { levels, is_tight })
    }

    /// Whether a line at the margin ends a block that the text did not begin. Such a line lies further
    /// out than the first, so it has its true indentation.
    fn ends_outer_block(&self) -> bool {
        let word = |line: &Level<'a>| line.core.split([' ', ';']).next().unwrap_or_default();
        let (mut brackets, mut has_angle, mut begun) = (0_usize, false, Vec::new());
        self.levels.windows(2).any(|pair| {
            let (above, line) = (pair[0], pair[1]);
            brackets = above.core.bytes().fold(brackets, |open, byte| match byte {
                b'(' | b'[' | b'{' => open + 1,
                b')' | b']' | b'}' => open.saturating_sub(1),
                _ => open,
            });
            let holds =
                |starts: &[&str]| above.core.split([' ', ';']).any(|it| starts.contains(&it));
            begun
                .extend(BLOCK_ENDS.iter().filter(|(_, starts)| holds(starts)).map(|(end, _)| *end));
            has_angle |= above.core.contains('<');
            let ends_generics =
                line.core.starts_with('>') && above.core.ends_with(',') && !has_angle;
            let is_end = BLOCK_ENDS.iter().any(|(end, _)| *end == word(&line));
            line.width == self.levels[0].width
                && ((line.closes() && brackets == 0)
                    || ends_generics
                    || (is_end && !begun.contains(&word(&line))))
        })
    }

    /// Whether the second line is the next item of a list that the first line lies inside.
    fn goes_on_with_outer_list(&self, parents: &[Level]) -> bool {
        let (first, second) = (self.levels[0], self.levels[1]);
        ["* ", "- ", "+ "].iter().any(|bullet| {
            let is_item = |line: &Level| line.core.starts_with(bullet);
            let is_sibling = |parent: &Level| parent.width == second.width && is_item(parent);
            is_item(&second) && !is_item(&first) && parents.iter().any(is_sibling)
        })
    }

    /// Whether to move the later lines in. `None` where it is unclear.
    fn judge(&self, site: &Site, indent: isize, is_block: bool, faults: Ordering) -> Option<bool> {
        let (first, second) = (self.levels[0], self.levels[1]);
        let parents = site.parents(indent);
        if second.width > first.width {
            return Some(faults.is_lt());
        }
        if LATER_BRANCH.is_match(second.core) {
            let continues =
                |parent: &Level| parent.width == second.width && BRANCH.is_match(parent.core);
            return (parents.is_empty() || parents.iter().any(continues)).then_some(false);
        }
        if faults.is_ne() {
            return Some(faults.is_lt());
        }
        // A branch at the margin would take in the rest of the block that it interrupts.
        let last_at_margin = self.levels.iter().rfind(|line| line.width == first.width)?;
        let block_goes_on = site.next().is_some_and(|next| next.width > first.width);
        if block_goes_on && BRANCH.is_match(last_at_margin.core) && !parents.is_empty() {
            return Some(true);
        }
        let opener = parents.first().filter(|parent| parent.opens()).map(|parent| parent.core);
        let is_in_comment = first.core.starts_with('*')
            && parents.first().is_some_and(|it| it.core.starts_with("/*"));
        let is_list = first.core.starts_with("- ") && second.core.starts_with("- ");
        let is_expected = (OUTDENTED.is_match(second.core) && !is_list) || second.is_label();
        match opener {
            _ if is_expected => Some(false),
            Some(opener) if !opener.ends_with(':') => Some(true),
            _ if is_in_comment && second.core.starts_with('*') => Some(true),
            _ if !self.is_tight => Some(false),
            _ if first.core.ends_with([',', ';']) && block_goes_on => Some(true),
            None => Some(false),
            Some(_) if first.core.starts_with("- ") && !is_list => Some(false),
            // A new key at the margin is as usual in YAML as a new statement there is rare in Python.
            Some(_) => (is_block && (is_list || !YAML_ENTRY.is_match(first.core))).then_some(true),
        }
    }
}

fn shift(new: &str, pair: Pair, site: &Site) -> Option<String> {
    let new: Vec<_> = lines::split(new).collect();
    let indenter = Indenter::new(vec![pair], &new, &site.sample());
    let mut shifted = [new[0].body, new[0].ending].concat();
    for line in &new[1..] {
        let indent = if line.is_blank() { "".into() } else { indenter.translate(*line)? };
        shifted.extend([&indent, &line.body[line.indent().len()..], line.ending]);
    }
    Some(shifted)
}
