//! Works out which grams a text must hold for a regular expression to match in it.

use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Class, Hir, HirKind, Repetition};

use super::grams::{self, FOLDS_TO_ASCII};

/// The most spellings of one passage that are followed side by side.
const MAX_SPELLINGS: usize = 16;
pub const MAX_PASSAGE_BYTES: usize = 128;
const MAX_CLASS_MEMBERS: usize = 2 * MAX_SPELLINGS;

/// What a search looks for.
#[derive(Clone, Copy)]
pub struct Needle<'a> {
    pub text: &'a str,
    pub is_literal: bool,
    pub ignores_case: bool,
    pub spans_lines: bool,
}

impl Needle<'_> {
    /// Texts in lower-case ASCII, of which every match holds one in some case, and in any encoding
    /// that extends ASCII. `None` if any text could match.
    pub(crate) fn passages(self) -> Option<Vec<String>> {
        Needs::of(self)?.of_piece.passages()
    }
}

/// Conditions that every match meets.
pub struct Needs {
    /// In a block of whole lines.
    pub of_lines: Need,
    /// In at least one piece of a long line.
    pub of_piece: Need,
}

impl Needs {
    /// `None` if any text could match.
    pub fn of(needle: Needle) -> Option<Self> {
        let Needle { text, is_literal, ignores_case, spans_lines } = needle;
        // The group is there in the searcher too, where it makes `a)|(b` valid.
        let pattern = if is_literal { regex_syntax::escape(text) } else { format!("(?:{text})") };
        let mut parser = ParserBuilder::new();
        parser.utf8(false).multi_line(true).crlf(true).case_insensitive(ignores_case);
        let hir = parser.build().parse(&pattern).ok()?;
        // `\A` and `\z` would match at the edges of each block.
        if hir.properties().look_set().contains_anchor_haystack() {
            return None;
        }
        let whole = Planner::plan(&hir);
        let of_piece = whole.one_passage();
        let of_lines = if spans_lines { of_piece.clone() } else { whole };
        (of_piece.strength() > 0).then_some(Self { of_lines, of_piece })
    }
}

#[derive(Clone)]
pub enum Need {
    /// Those of one passage, and that passage.
    Grams(Vec<u32>, Vec<u8>),
    All(Vec<Need>),
    OneOf(Vec<Need>),
}

impl Need {
    /// Which of 64 texts, among `columns`, meet the condition. `row` tells which have a gram.
    pub fn select(&self, columns: u64, row: &impl Fn(u32) -> u64) -> u64 {
        let narrow = |left: u64| Some(left).filter(|&left| left != 0);
        let left = match self {
            // Several rows at a time, so that their waits for memory overlap.
            Self::Grams(grams, _) => grams.chunks(6).try_fold(columns, |left, grams| {
                narrow(grams.iter().fold(left, |left, &gram| left & row(gram)))
            }),
            Self::All(needs) => {
                needs.iter().try_fold(columns, |left, need| narrow(need.select(left, row)))
            }
            Self::OneOf(needs) => {
                Some(needs.iter().fold(0, |found, need| found | need.select(columns, row)))
            }
        };
        left.unwrap_or(0)
    }

    /// Asks only for the most telling passage, where the others may lie in other blocks.
    fn one_passage(&self) -> Self {
        match self {
            Self::Grams(..) => self.clone(),
            Self::OneOf(needs) => Self::OneOf(needs.iter().map(Self::one_passage).collect()),
            Self::All(needs) => (needs.iter().map(Self::one_passage))
                .max_by_key(Self::strength)
                .unwrap_or(Self::All(Vec::new())),
        }
    }

    fn passages(&self) -> Option<Vec<String>> {
        match self {
            Self::Grams(_, passage) => {
                let runs = passage.split(|byte| !(b' '..=b'~').contains(byte));
                let longest = runs.max_by_key(|run| run.len()).filter(|run| !run.is_empty())?;
                Some(vec![String::from_utf8_lossy(longest).into_owned()])
            }
            Self::All(needs) => needs.iter().find_map(Self::passages),
            Self::OneOf(needs) => {
                Some(needs.iter().map(Self::passages).collect::<Option<Vec<_>>>()?.concat())
            }
        }
    }

    /// The fewest grams that meet the condition.
    fn strength(&self) -> usize {
        match self {
            Self::Grams(grams, _) => grams.len(),
            Self::All(needs) => needs.iter().map(Self::strength).sum(),
            Self::OneOf(needs) => needs.iter().map(Self::strength).min().unwrap_or(0),
        }
    }
}

type Spellings = Vec<Vec<u8>>;

/// Reads an expression from left to right.
struct Planner {
    /// Every way to spell the passage since the last part that has too many.
    passage: Spellings,
    needs: Vec<Need>,
}

impl Planner {
    fn plan(hir: &Hir) -> Need {
        let mut planner = Self { passage: vec![Vec::new()], needs: Vec::new() };
        planner.read(hir);
        planner.end_passage();
        planner.needs.retain(|need| need.strength() > 0);
        planner.needs.sort_by_key(|need| std::cmp::Reverse(need.strength()));
        Need::All(planner.needs)
    }

    fn read(&mut self, hir: &Hir) {
        match hir.kind() {
            HirKind::Concat(parts) => parts.iter().for_each(|part| self.read(part)),
            HirKind::Capture(group) => self.read(&group.sub),
            // The first repeat joins what comes before, and the last what comes after.
            HirKind::Repetition(Repetition { min: 1.., sub, .. }) => {
                self.read(sub);
                self.end_passage();
                spellings(sub).into_iter().for_each(|last| self.extend(last));
            }
            kind => match (spellings(hir), kind) {
                (Some(more), _) => self.extend(more),
                (None, HirKind::Alternation(choices)) => {
                    self.end_passage();
                    self.needs.push(Need::OneOf(choices.iter().map(Self::plan).collect()));
                }
                (None, _) => self.end_passage(),
            },
        }
    }

    fn extend(&mut self, more: Spellings) {
        if !append(&mut self.passage, &more) {
            self.end_passage();
            self.passage = more;
        }
    }

    /// No gram spans a line break, because a search takes CR, LF and CRLF for one another.
    fn end_passage(&mut self) {
        let need = |spelling: Vec<u8>| {
            let lines = spelling.split(|byte| matches!(byte, b'\r' | b'\n'));
            let passages = lines.flat_map(|line| line.chunks(MAX_PASSAGE_BYTES));
            Need::All(
                passages
                    .map(|passage| Need::Grams(grams::hashes(passage), passage.into()))
                    .collect(),
            )
        };
        let passage = std::mem::replace(&mut self.passage, vec![Vec::new()]);
        self.needs.push(Need::OneOf(passage.into_iter().map(need).collect()));
    }
}

/// All that an expression can match, if that is little.
fn spellings(hir: &Hir) -> Option<Spellings> {
    let mut all = match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => vec![Vec::new()],
        HirKind::Literal(literal) => vec![literal.0.to_vec()],
        HirKind::Class(class) => members(class)?,
        HirKind::Capture(group) => spellings(&group.sub)?,
        HirKind::Repetition(Repetition { max: Some(1), sub, .. }) => {
            [spellings(sub)?, vec![Vec::new()]].concat()
        }
        HirKind::Repetition(_) => return None,
        HirKind::Alternation(choices) => {
            choices.iter().map(spellings).collect::<Option<Vec<_>>>()?.concat()
        }
        HirKind::Concat(parts) => parts.iter().try_fold(vec![Vec::new()], |mut all, part| {
            append(&mut all, &spellings(part)?).then_some(all)
        })?,
    };
    all.iter_mut().for_each(|spelling| spelling.make_ascii_lowercase());
    all.sort_unstable();
    all.dedup();
    (1..=MAX_SPELLINGS).contains(&all.len()).then_some(all)
}

fn members(class: &Class) -> Option<Spellings> {
    let members: Spellings = match class {
        Class::Unicode(class) => (class.iter().flat_map(|range| range.start()..=range.end()))
            .filter(|member| !FOLDS_TO_ASCII.contains(member))
            .map(|member| member.to_string().into_bytes())
            .take(MAX_CLASS_MEMBERS + 1)
            .collect(),
        Class::Bytes(class) => {
            class.iter().flat_map(|range| range.start()..=range.end()).map(|it| vec![it]).collect()
        }
    };
    (members.len() <= MAX_CLASS_MEMBERS).then_some(members)
}

/// Follows each of `starts` with each of `ends`, unless that gives too many.
fn append(starts: &mut Spellings, ends: &Spellings) -> bool {
    match ends.as_slice() {
        [only] => starts.iter_mut().for_each(|start| start.extend(only)),
        _ if starts.len() * ends.len() > MAX_SPELLINGS => return false,
        _ => {
            let join = |start: &Vec<u8>, end: &Vec<u8>| [&start[..], end].concat();
            let all = starts.iter().flat_map(|start| ends.iter().map(move |end| join(start, end)));
            *starts = all.collect();
        }
    }
    true
}
