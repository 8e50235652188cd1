//! What a change would do, as a diff for the person who is asked to approve it.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;
use toolbox_core::{Budget, Call};
use toolbox_documents::charset::Charset;
use toolbox_workspace::fs::FileContent;

use super::edit::diff;

const CUT: &str = "\\ The diff is cut: the change is larger than this.\n";

/// What a tool that changes files gives. Only `preview` in JavaScript asks for the second kind.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Outcome<T> {
    Done(T),
    Previewed(Preview),
}

impl<T: JsonSchema> JsonSchema for Outcome<T> {
    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        T::json_schema(generator)
    }
}

#[derive(Serialize)]
pub struct Preview {
    diff: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
}

impl Preview {
    pub fn new(mut diff: String, is_cut: bool) -> Self {
        if is_cut {
            diff.extend((!diff.is_empty() && !diff.ends_with('\n')).then_some('\n'));
            diff += CUT;
        }
        Self { diff, truncated: is_cut }
    }
}

/// A file's path and its bytes, before or after a change.
#[derive(Clone, Copy, PartialEq)]
pub struct Side<'a> {
    path: &'a str,
    bytes: &'a [u8],
    is_whole: bool,
}

impl<'a> Side<'a> {
    pub fn new(path: &'a str, bytes: &'a [u8]) -> Self {
        Self { path, bytes, is_whole: true }
    }

    pub fn stored(path: &'a str, file: &'a FileContent) -> Self {
        Self { path, bytes: &file.bytes, is_whole: file.stream().is_none() }
    }
}

/// What becomes of one file. A side is absent where there is no file.
#[derive(Clone, Copy)]
pub struct Change<'a>(pub Option<Side<'a>>, pub Option<Side<'a>>);

impl Change<'_> {
    /// The lines that differ, and whether any were cut. A binary file has none.
    pub fn diff(self, budget: Budget) -> Option<(String, bool)> {
        let text = |side: Option<Side>| {
            let bytes = side.map_or(&[][..], |side| side.bytes);
            Some(Charset::of_bytes(bytes)?.decode(bytes).0.into_owned())
        };
        let [old, new] = self.names();
        let (diff, is_cut) = diff::between(&text(self.0)?, &text(self.1)?, [&old, &new], budget);
        Some((diff, is_cut || self.0.is_some_and(|old| !old.is_whole)))
    }

    fn names(self) -> [String; 2] {
        [("a", self.0), ("b", self.1)].map(|(prefix, side)| {
            side.map_or("/dev/null".into(), |side| diff::name(prefix, side.path))
        })
    }

    fn heading(self) -> String {
        let [old, new] = self.names();
        format!("--- {old}\n+++ {new}\n")
    }
}

/// Names every file that changes, also one that has no lines to show. Names get their room first,
/// so that one long file cannot hide the others.
pub struct Previewer {
    /// What is left for lines.
    budget: Budget,
    limit: Budget,
    diff: String,
    is_cut: bool,
}

impl Previewer {
    /// `paths` are those of all the files that will be added.
    pub fn new<'a>(paths: impl IntoIterator<Item = &'a str>, call: &Call) -> Self {
        const AROUND_NAMES: usize = 64;
        let names: usize = paths.into_iter().map(|path| 2 * path.len() + AROUND_NAMES).sum();
        let limit = call.budget();
        let budget = Budget::new(limit.left().saturating_sub(names));
        Self { budget, limit, diff: String::new(), is_cut: false }
    }

    /// Whether a file's content is still worth reading.
    pub fn has_room(&self) -> bool {
        self.budget.left() > 0
    }

    pub fn add(&mut self, change: Change) {
        if change.0 == change.1 {
            return;
        }
        let Some((diff, is_cut)) = change.diff(self.limit) else {
            let [old, new] = change.names();
            return self.diff += &format!("Binary files {old} and {new} differ\n");
        };
        let hunks = diff.find("\n@@").map_or("", |at| &diff[at + 1..]);
        let shown = self.budget.take_text(hunks);
        self.diff.extend([&change.heading(), shown]);
        self.diff.extend((!self.diff.ends_with('\n')).then_some('\n'));
        if is_cut || shown.len() < hunks.len() {
            (self.is_cut, self.budget) = (true, Budget::new(0));
        }
    }

    /// Names something that goes, without its content.
    pub fn add_removal(&mut self, path: &str) {
        self.is_cut |= !self.has_room();
        self.diff += &Change(Some(Side::new(path, &[])), None).heading();
    }

    pub fn finish(mut self) -> Preview {
        let is_cut = self.limit.truncate(&mut self.diff);
        Preview::new(self.diff, self.is_cut || is_cut)
    }
}
