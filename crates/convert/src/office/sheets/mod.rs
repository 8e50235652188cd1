//! What anydoc leaves out of a workbook: the name of a lone or empty sheet, formulas that were never
//! calculated, comments, links, text boxes, some dates, and the fact that something is hidden.

mod dates;
mod gaps;
mod links;
pub mod ods;
mod times;
pub mod xls;
pub mod xlsx;

use std::collections::HashMap;

use anydoc::model::{Block, Inline, inlines_to_plain_text};
use toolbox_core::budget::clip;

use super::Parts;

const MAX_NAMES_CHARS: usize = 300;
const HIDDEN_LINES_NOTE: &str = "Hidden rows and columns are left out.";
const FORMULAS_NOTE: &str = "A formula that was saved without its result is shown as =FORMULA.";

#[derive(Default)]
pub struct Workbook {
    /// The sheets that are shown, in order.
    sheets: Vec<Sheet>,
    pub notes: Vec<String>,
}

struct Sheet {
    name: String,
    /// The lines that follow its table, such as comments.
    extras: Vec<String>,
}

impl Workbook {
    fn note(&mut self, applies: bool, note: &str) {
        if applies && !self.notes.iter().any(|known| known == note) {
            self.notes.push(note.into());
        }
    }

    fn note_hidden(&mut self, sheets: &[String]) {
        let names = sheets.join(", ");
        let note = format!("Hidden sheets are left out: {}.", clip(&names, MAX_NAMES_CHARS));
        self.note(!sheets.is_empty(), &note);
    }

    /// Each sheet under its name. anydoc heads a sheet only if there are several.
    pub fn split(&self, blocks: Vec<Block>) -> Parts {
        let heading = |name: &str| Block::heading(2, vec![Inline::plain(name)]);
        let mut sheets: Parts =
            self.sheets.iter().map(|sheet| vec![heading(&sheet.name)]).collect();
        let places: HashMap<&str, usize> =
            self.sheets.iter().map(|sheet| &*sheet.name).zip(0..).collect();
        let mut current = 0;
        for block in blocks {
            if let Block::Heading { content, .. } = &block {
                let name = inlines_to_plain_text(content);
                current = places.get(&*name).copied().unwrap_or(sheets.len());
                if current < sheets.len() {
                    continue;
                }
            }
            match sheets.get_mut(current) {
                Some(sheet) => sheet.push(block),
                None => sheets.push(vec![block]),
            }
        }
        for (sheet, Sheet { extras, .. }) in sheets.iter_mut().zip(&self.sheets) {
            sheet.extend(extras.iter().map(|it| Block::Paragraph(vec![Inline::plain(it)])));
        }
        sheets
    }
}

/// The line for a text box, unless it is empty.
fn text_box(text: &str) -> Option<String> {
    (!text.trim().is_empty()).then(|| format!("Text box: {text}"))
}
