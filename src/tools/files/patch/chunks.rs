//! Applies one file's chunks to its text, with the matching of an edit.

use std::collections::BTreeSet;

use toolbox_core::{Call, Code, Result};

use super::parse::Chunk;
use crate::tools::files::edit::lines;
use crate::tools::files::edit::matching::{self, Choice, Edit, Edited};

/// The new text, and whether any chunk had to be adapted to the file.
pub fn apply(original: &str, chunks: &[Chunk], call: &Call) -> Result<(String, bool)> {
    // Chunks are whole lines, so the last one gets a break for as long as they are applied.
    let had_break = original.is_empty() || original.ends_with(['\n', '\r']);
    let ending = lines::endings(original).at(original.len());
    let mut text = [original, if had_break { "" } else { ending.unwrap_or("\n") }].concat();
    let (mut from, mut added_lines, mut is_adapted) = (0, 0, false);
    for (index, chunk) in chunks.iter().enumerate() {
        call.check()?;
        let line = chunk.line.map(|line| line.saturating_add_signed(added_lines));
        let edited = Locator { text: &text, chunk, from, line }.apply(ending);
        let edited =
            edited.map_err(|it| it.code.error(format!("Chunk {} failed. {it}", index + 1)))?;
        added_lines +=
            chunk.new.lines().count().cast_signed() - chunk.old.lines().count().cast_signed();
        // The next chunk's context may overlap this one's.
        (from, text) = (edited.last.start + 1, edited.text);
        is_adapted |= edited.is_adapted;
    }
    if !chunks.iter().rev().find_map(|chunk| chunk.ends_in_break).unwrap_or(had_break) {
        let last = lines::split(&text).filter(|line| !line.ending.is_empty()).last();
        text.truncate(last.map_or(text.len(), lines::Line::end));
    }
    Ok((text, is_adapted))
}

/// All that tells where one chunk goes.
struct Locator<'a> {
    text: &'a str,
    chunk: &'a Chunk,
    /// Chunks come in order, so this one starts here or later.
    from: usize,
    line: Option<usize>,
}

impl Locator<'_> {
    fn apply(&self, ending: Option<&str>) -> Result<Edited> {
        let Chunk { old, new, .. } = self.chunk;
        let anchors = self.anchors();
        if old.is_empty() {
            let at = self.insertion_point(&anchors)?;
            let new = ending.map_or(self.chunk.verbatim.clone(), |it| new.replace('\n', it));
            let text = [&self.text[..at], &new, &self.text[at..]].concat();
            let last = at..at + new.len();
            return Ok(Edited { text, replacements: 1, last, is_adapted: false, was_made: false });
        }
        let names_a_line = |anchor: &String| anchor.contains(char::is_alphanumeric);
        let is_adrift = anchors.is_empty() && self.chunk.anchors.iter().any(names_a_line);
        if is_adrift && !self.chunk.has_context {
            let message = "Its `@@` line is not in the file. Correct it, or add lines of context.";
            return Err(Code::NoMatch.error(message));
        }
        let pick = |starts: &[usize]| self.pick(starts, &anchors);
        let edited = matching::apply(self.text, &Edit { old, new, choice: Choice::Pick(&pick) })?;
        if anchors.first().is_some_and(|anchor| edited.last.end <= anchor.start) {
            return Err(
                Code::NoMatch.error("Its lines are in the file, but not below its `@@` line.")
            );
        }
        Ok(Edited { is_adapted: edited.is_adapted || is_adrift, ..edited })
    }

    /// The lines that the innermost anchor may be. One that is not in the file narrows nothing.
    fn anchors(&self) -> Vec<lines::Line<'_>> {
        let mut found: Vec<lines::Line> = Vec::new();
        for anchor in &self.chunk.anchors {
            let below = |after: usize| {
                let all = lines::split(self.text).filter(move |line| line.start >= after);
                let (same, others): (Vec<_>, Vec<_>) = all
                    .filter(|line| line.body.contains(anchor))
                    .partition(|line| line.core() == anchor);
                if same.is_empty() { others } else { same }
            };
            found = match found[..] {
                [] => below(0),
                [only] => below(only.end()).into_iter().take(1).collect(),
                [first, ..] => below(first.end()),
            };
        }
        found
    }

    fn pick(&self, starts: &[usize], anchors: &[lines::Line]) -> Option<usize> {
        let line_start =
            self.line.and_then(|line| lines::split(self.text).nth(line.checked_sub(1)?));
        if let Some(index) = line_start
            .and_then(|line| starts.iter().position(|at| (line.start..=line.end()).contains(at)))
        {
            return Some(index);
        }
        if self.chunk.is_at_end {
            return Some(starts.len() - 1);
        }
        let first_below =
            |anchor: &lines::Line| starts.partition_point(|&at| at < anchor.start.max(self.from));
        let candidates: BTreeSet<_> = match anchors {
            [] => (starts.partition_point(|&at| at < self.from)..starts.len()).collect(),
            _ => anchors.iter().map(first_below).filter(|&index| index < starts.len()).collect(),
        };
        candidates.first().copied().filter(|_| candidates.len() == 1)
    }

    /// Where lines without any context go: after a given line or anchor, or else at the end.
    fn insertion_point(&self, anchors: &[lines::Line]) -> Result<usize> {
        let point = match (self.line, anchors) {
            (Some(line), _) => lines::split(self.text).nth(line).map(|next| next.start),
            (None, [only]) => Some(only.end() + only.ending.len()),
            (None, _) => self.chunk.anchors.is_empty().then_some(self.text.len()),
        };
        point.ok_or_else(|| {
            Code::NoMatch
                .error("Its `@@` line names no one place in the file. Add lines of context.")
        })
    }
}
