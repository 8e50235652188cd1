//! Translates a model's indentation into the file's.

use std::collections::{BTreeSet, HashMap};

use super::lines::Line;

/// Only a common measure for tabs and spaces. A tab still comes out as a tab.
const TAB_WIDTH: isize = 4;

/// The indentation of one line, as the model wrote it and as the file has it.
#[derive(Clone, Copy)]
struct Pair<'a> {
    model: &'a str,
    file: &'a str,
}

pub struct Indenter<'a> {
    /// For each old line, its own pair or the nearest one before it.
    by_line: Vec<Option<Pair<'a>>>,
    by_indent: HashMap<&'a str, Pair<'a>>,
    uses_tabs: bool,
    /// A step of `model_step` columns in the model's text is one of `file_step` in the file.
    model_step: isize,
    file_step: isize,
}

impl<'a> Indenter<'a> {
    /// `matched` holds the file's text for each line of `old`.
    pub fn new(file: &[Line], matched: &[Line<'a>], old: &[Line<'a>], new: &[Line]) -> Self {
        // A first line without indentation may start anywhere in a line, so it tells nothing.
        let tells = |index: usize| {
            !old[index].core().is_empty() && (index > 0 || !old[0].indent().is_empty())
        };
        let pair =
            |index: usize| Pair { model: old[index].indent(), file: matched[index].indent() };
        let pairs: Vec<_> = (0..old.len()).filter(|&index| tells(index)).map(pair).collect();
        let by_line = (0..old.len()).scan(pairs.first().copied(), |nearest, index| {
            *nearest = tells(index).then(|| pair(index)).or(*nearest);
            Some(*nearest)
        });
        let indents =
            pairs.iter().map(|pair| pair.file).chain(file.iter().map(|line| line.indent()));
        let uses_tabs =
            { indents }.find(|indent| width(indent) > 1).is_some_and(|it| it.starts_with('\t'));
        let (model_step, file_step) = observed_steps(&pairs).unwrap_or_else(|| {
            let model_step = smallest_step(old.iter().chain(new));
            let is_verbatim =
                pairs.iter().all(|pair| pair.model == pair.file && !pair.file.is_empty());
            let file_step = if uses_tabs { Some(TAB_WIDTH) } else { commonest_step(file) };
            (model_step, file_step.filter(|_| !is_verbatim).unwrap_or(model_step))
        });
        Self {
            by_line: by_line.collect(),
            by_indent: pairs.iter().rev().map(|&pair| (pair.model, pair)).collect(),
            uses_tabs,
            model_step,
            file_step,
        }
    }

    /// Whether any matched line showed how the two sides relate.
    pub fn is_informed(&self) -> bool {
        !self.by_indent.is_empty()
    }

    /// A new line, indented for its place beside the old line at index `near`.
    pub fn adapt(&self, line: Line, near: usize) -> String {
        let Some(nearest) = self.by_line[near].filter(|_| !line.body.is_empty()) else {
            return line.body.to_owned();
        };
        let (indent, rest) = line.body.split_at(line.indent().len());
        let known =
            Some(&nearest).filter(|pair| pair.model == indent).or(self.by_indent.get(indent));
        if let Some(pair) = known {
            return [pair.file, rest].concat();
        }
        // An odd column is alignment, as in a block comment, and is not scaled.
        let shift = width(indent) - width(nearest.model);
        let scaled = (shift - shift % 2) * self.file_step / self.model_step + shift % 2;
        let columns = (width(nearest.file) + scaled).max(0);
        let tabs = if self.uses_tabs { columns / TAB_WIDTH } else { 0 };
        "\t".repeat(tabs as usize) + &" ".repeat((columns - tabs * TAB_WIDTH) as usize) + rest
    }
}

fn width(indent: &str) -> isize {
    indent.bytes().map(|byte| if byte == b'\t' { TAB_WIDTH } else { 1 }).sum()
}

/// The step on each side, where the matched lines have two levels to show it.
fn observed_steps(pairs: &[Pair]) -> Option<(isize, isize)> {
    let steps = pairs.windows(2).map(|pair| {
        let step = |side: fn(&Pair) -> isize| (side(&pair[1]) - side(&pair[0])).abs();
        (step(|pair| width(pair.model)), step(|pair| width(pair.file)))
    });
    steps.filter(|&(model, file)| model > 1 && file > 1).min()
}

fn smallest_step<'a>(lines: impl Iterator<Item = &'a Line<'a>>) -> isize {
    let filled = lines.filter(|line| !line.core().is_empty());
    let levels: BTreeSet<_> = filled.map(|line| width(line.indent()) / 2 * 2).chain([0]).collect();
    let steps = levels.iter().zip(levels.iter().skip(1)).map(|(outer, inner)| inner - outer);
    steps.fold(TAB_WIDTH, isize::min)
}

fn commonest_step(file: &[Line]) -> Option<isize> {
    let levels =
        file.iter().filter(|line| !line.core().is_empty()).map(|line| width(line.indent()));
    let mut counts = [0_usize; 9];
    for (outer, inner) in levels.clone().zip(levels.skip(1)) {
        if let step @ 2..=8 = inner - outer {
            counts[step as usize] += 1;
        }
    }
    (2..=8)
        .rev()
        .filter(|&step| counts[step as usize] > 0)
        .max_by_key(|&step| counts[step as usize])
}
