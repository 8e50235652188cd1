//! The diff that shows the model what its edit did.

use similar::TextDiff;
use toolbox_core::Budget;
use toolbox_core::budget::excerpt;

use super::DIFF_TIME;

const MAX_LISTED_SPANS: usize = 20;
const MAX_LINE_BYTES: usize = 1000;

/// A unified diff within the budget, and whether anything was cut from it.
pub fn unified(old: &str, new: &str, shown: &str, budget: Budget) -> (String, bool) {
    between(old, new, [&name("a", shown), &name("b", shown)], budget)
}

/// A path as a diff's heading has it. A line break in it could pass for a line of the diff.
pub fn name(side: &str, path: &str) -> String {
    let name = format!("{side}/{path}");
    if path.contains(char::is_control) { format!("{name:?}") } else { name }
}

/// As [`unified`], with a name for each side.
pub fn between(old: &str, new: &str, names: [&str; 2], mut budget: Budget) -> (String, bool) {
    let diff = TextDiff::configure().timeout(DIFF_TIME).diff_lines(old, new);
    let whole = diff.unified_diff().header(names[0], names[1]).to_string();
    if { budget }.take_text(&whole).len() == whole.len() {
        return (whole, false);
    }
    (budget.take_text(&narrowed(&whole)).to_owned(), true)
}

/// A diff without the two lines that name its file.
pub fn hunks(diff: &str) -> &str {
    diff.find("\n@@").map_or(diff, |at| &diff[at + 1..])
}

/// Where a diff's changes are in the new file, such as `lines 3, 10-12`.
pub fn changed_lines(diff: &str) -> String {
    let mut spans: Vec<(usize, usize)> = Vec::new();
    let mut number = 1;
    for line in hunks(diff).split('\n') {
        if let Some((_, new)) = line.strip_prefix("@@").and_then(|header| header.split_once('+')) {
            let first = new.split([',', ' ']).next().and_then(|first| first.parse().ok());
            number = first.unwrap_or(1).max(1);
        } else if line.starts_with(['-', '+']) {
            match spans.last_mut().filter(|(_, last)| last + 1 >= number) {
                Some((_, last)) if line.starts_with('+') => *last = number,
                Some(_) => {}
                None => spans.push((number, number)),
            }
        }
        number += usize::from(line.starts_with([' ', '+']));
    }
    let name = |&(first, last): &(usize, usize)| {
        if first == last { first.to_string() } else { format!("{first}-{last}") }
    };
    let names: Vec<_> = spans.iter().take(MAX_LISTED_SPANS).map(name).collect();
    let noun = if matches!(spans[..], [(first, last)] if first == last) { "line" } else { "lines" };
    match spans.len() - names.len() {
        0 => format!("{noun} {}", names.join(", ")),
        more => format!("{noun} {} and {more} more places", names.join(", ")),
    }
}

/// Cuts each long line down to where it starts to differ, or a minified file's would hide the edit.
fn narrowed(diff: &str) -> String {
    let lines: Vec<_> =
        diff.split_terminator('\n').filter(|line| !line.starts_with('\\')).collect();
    let is_change = |line: &str| line.starts_with(['-', '+']);
    let mut text = String::new();
    for run in lines.chunk_by(|a, b| is_change(a) && is_change(b)) {
        let (removed, added) = run.split_at(run.partition_point(|line| line.starts_with('-')));
        for (own, others) in [(removed, added), (added, removed)] {
            for (index, line) in own.iter().enumerate() {
                let twin = others.get(index).map_or("", |twin| twin).bytes().skip(1);
                let same = line.bytes().skip(1).zip(twin).take_while(|(a, b)| a == b).count();
                let (sign, body) = line.split_at(line.ceil_char_boundary(1));
                text.extend([sign, &excerpt(body.as_bytes(), same..same, MAX_LINE_BYTES), "\n"]);
            }
        }
    }
    text
}
