//! Raised and lowered text, as in 10³ and CO₂.
//!
//! The layout library takes it for a script only if it is small and near its line. Otherwise it reads
//! `103`, or moves the digit to another line. So it is made that small and near.

use std::ops::Range;

use memchr::memmem;

use super::operators::{Operator, operators};

/// The largest script that the library knows, as a share of the size of its line.
const MAX_RATIO: f32 = 0.74;
/// The farthest that it looks from a line, in points.
const MAX_SHIFT: f32 = 4.8;
const MAX_SCRIPT_BYTES: usize = 12;
/// These bound the memory that a stream takes.
const MAX_SCRIPTS: usize = 20_000;
const MAX_SAVED_STATES: usize = 256;

/// What places text on the page. Its methods give sizes and places in the units of the page.
#[derive(Clone, Copy)]
struct State<'a> {
    page: Matrix,
    line: Matrix,
    font: &'a [u8],
    font_size: f32,
    leading: f32,
    rise: f32,
}

/// One that neither turns nor slants. Any other has a `height` of 0.
#[derive(Clone, Copy)]
struct Matrix {
    width: f32,
    height: f32,
    x: f32,
    y: f32,
}

/// An operator that shows text.
#[derive(Clone)]
struct Shown<'a> {
    state: State<'a>,
    place: Range<usize>,
    bytes: usize,
}

pub fn tighten(content: &mut Vec<u8>) {
    if memmem::find(content, b"Tf").is_none() {
        return;
    }
    let (mut changed, mut copied) = (Vec::new(), 0);
    for (script, base) in scripts(content) {
        let State { font, font_size, rise, .. } = script.state;
        let (size, shift) = (base.size(), script.state.y() - base.y());
        let reach = MAX_SHIFT.min(0.35 * size);
        let new_size = font_size * (MAX_RATIO * size / script.state.size()).min(1.0);
        let new_rise = rise + (shift.clamp(-reach, reach) - shift) / script.state.scale();
        let set =
            |size, rise| [b" ", font, format!(" {size:.3} Tf {rise:.3} Ts ").as_bytes()].concat();
        changed.extend(&content[copied..script.place.start]);
        changed.extend(
            [&set(new_size, new_rise), &content[script.place.clone()], &set(font_size, rise)]
                .concat(),
        );
        copied = script.place.end;
    }
    if copied > 0 {
        changed.extend(&content[copied..]);
        *content = changed;
    }
}

/// Each script that the library would miss, with the state of the text that it follows.
fn scripts(content: &[u8]) -> Vec<(Shown<'_>, State<'_>)> {
    let (mut scripts, mut base, mut run) = (Vec::new(), None::<Shown>, Vec::<Shown>::new());
    let mut texts = shown_texts(content).peekable();
    while let Some(shown) = texts.next().filter(|_| scripts.len() < MAX_SCRIPTS) {
        let state = shown.state;
        if run.len() > MAX_SCRIPT_BYTES {
            run.pop();
        }
        run.push(shown);
        let next = texts.peek().map(|next| next.state);
        if next.is_some_and(|next| next.is_level_with(&state) && next.size() == state.size()) {
            continue;
        }
        match base.as_ref().filter(|base| is_script(&run, base, next)).map(|base| base.state) {
            Some(base)
                if state.size() > 0.75 * base.size()
                    || (state.y() - base.y()).abs() > MAX_SHIFT =>
            {
                scripts.extend(run.drain(..).map(|shown| (shown, base)));
            }
            Some(_) => {}
            None => base = run.pop(),
        }
        run.clear();
    }
    scripts
}

/// Whether `run`, of one size and height, is a script of `base`. The text at `next` follows it.
fn is_script(run: &[Shown], base: &Shown, next: Option<State>) -> bool {
    let (state, size) = (run[0].state, base.state.size());
    let is_smaller = (0.4..0.97).contains(&(state.size() / size));
    let is_aside = state.size() <= size && next.is_some_and(|it| it.is_level_with(&base.state));
    // The widths of the letters are unknown here, but hardly any is wider than it is high.
    let is_near = (0.0..=size * base.bytes as f32).contains(&(state.x() - base.state.x()));
    (is_smaller || is_aside)
        && is_near
        && (0.15..0.65).contains(&((state.y() - base.state.y()).abs() / size))
        && run.iter().map(|shown| shown.bytes).sum::<usize>() <= MAX_SCRIPT_BYTES
}

fn shown_texts(content: &[u8]) -> impl Iterator<Item = Shown<'_>> {
    let (page, line) = (Matrix::IDENTITY, Matrix::IDENTITY);
    let mut state = State { page, line, font: &[], font_size: 0.0, leading: 0.0, rise: 0.0 };
    let mut saved = Vec::new();
    operators(content).filter_map(move |Operator { name, place, numbers, resource, text_bytes }| {
        let [first, second, ..] = numbers;
        match name {
            b"q" if saved.len() < MAX_SAVED_STATES => saved.push(state),
            b"Q" => state = saved.pop().unwrap_or(state),
            b"cm" => state.page = Matrix::of(numbers).within(state.page),
            b"BT" => state.line = Matrix::IDENTITY,
            b"Tm" => state.line = Matrix::of(numbers),
            b"Tf" => (state.font, state.font_size) = (resource, first),
            b"TL" => state.leading = first,
            b"Ts" => state.rise = first,
            b"Td" => state.move_line(first, second),
            b"TD" => {
                state.leading = -second;
                state.move_line(first, second);
            }
            b"T*" | b"'" | b"\"" => state.move_line(0.0, -state.leading),
            _ => {}
        }
        (text_bytes > 0 && state.size().is_normal() && matches!(name, b"Tj" | b"TJ" | b"'" | b"\""))
            .then_some(Shown { state, place, bytes: text_bytes })
    })
}

impl State<'_> {
    fn move_line(&mut self, x: f32, y: f32) {
        self.line = Matrix { x, y, ..Matrix::IDENTITY }.within(self.line);
    }

    fn scale(&self) -> f32 {
        self.line.height * self.page.height
    }

    fn size(&self) -> f32 {
        (self.font_size * self.scale()).abs()
    }

    /// Where the line, or its last placed part, starts.
    fn x(&self) -> f32 {
        self.line.within(self.page).x
    }

    fn y(&self) -> f32 {
        self.line.within(self.page).y + self.rise * self.scale()
    }

    fn is_level_with(&self, other: &Self) -> bool {
        (self.y() - other.y()).abs() < 0.02 * self.size()
    }
}

impl Matrix {
    const IDENTITY: Self = Self { width: 1.0, height: 1.0, x: 0.0, y: 0.0 };

    fn of([width, b, c, height, x, y]: [f32; 6]) -> Self {
        Self { width, height: if b == 0.0 && c == 0.0 { height } else { 0.0 }, x, y }
    }

    fn within(self, outer: Self) -> Self {
        Self {
            width: self.width * outer.width,
            height: self.height * outer.height,
            x: self.x * outer.width + outer.x,
            y: self.y * outer.height + outer.y,
        }
    }
}
