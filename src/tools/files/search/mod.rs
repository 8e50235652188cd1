//! `searchText`: finds lines in the files of a tree, on ripgrep's engine.

mod aliases;
mod collector;
mod memory;
mod parts;
mod query;
mod scanner;
mod text;

use query::{Query, Syntax};
use scanner::Scanner;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolbox_core::{
    Aliases, Call, Code, Effect, Execution, NextCursor, Pace, Paging, Result, Text, Tool,
};
use toolbox_workspace::index::{IndexedRoot, IndexedWorkspace, Needle, WalkOptions};
use toolbox_workspace::walk::{Batch, Entry, Gathered, Located, Plan, Selection, Walk};

pub struct SearchText(IndexedWorkspace);

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Input {
    #[schemars(length(min = 1, max = 10_000))]
    query: String,
    regex: Option<bool>,
    #[serde(default)]
    ignore_case: bool,
    #[serde(default)]
    whole_word: bool,
    #[serde(default)]
    multiline: bool,
    #[schemars(length(min = 1))]
    path: Option<String>,
    #[schemars(length(min = 1, max = 4096))]
    glob: Option<String>,
    /// Lines, at most 100
    #[serde(default)]
    #[schemars(range(max = 100))]
    context: usize,
    #[serde(default)]
    files_only: bool,
    #[serde(default)]
    include_ignored: bool,
    #[schemars(range(min = 1))]
    limit: Option<usize>,
    #[schemars(length(min = 1))]
    cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    /// One for each matching line, sorted by path and line.
    matches: Vec<SearchMatch>,
    #[serde(flatten)]
    paging: Paging<NextCursor>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SearchMatch {
    /// Relative to the root, with `/`.
    path: String,
    /// The line that the match starts on, from 1.
    line: u64,
    /// The matching line or lines. A long one is cut to about 300 bytes around the match.
    preview: String,
    /// The line that the match ends on, where it spans more lines than `preview` shows.
    #[serde(skip_serializing_if = "Option::is_none")]
    end_line: Option<u64>,
    /// The lines before, when `context` is set.
    #[serde(skip_serializing_if = "Option::is_none")]
    before: Option<Vec<String>>,
    /// The lines after, when `context` is set.
    #[serde(skip_serializing_if = "Option::is_none")]
    after: Option<Vec<String>>,
}

impl Located for SearchMatch {
    fn path(&self) -> &str {
        &self.path
    }
}

/// The path and line of the first match to report, and how the first page read the query.
#[derive(Clone, Default, Deserialize, Serialize)]
struct Position(String, u64, #[serde(default)] Syntax);

impl Tool for SearchText {
    const NAME: &str = "search_text";
    const EFFECT: Effect = Effect::Reads;
    const ERRORS: &[Code] =
        &[Code::NotFound, Code::OutsideRoot, Code::ProtectedPath, Code::PermissionDenied];
    const EXECUTION: Execution = Execution::Walking;
    const READS_ENV: bool = true;
    type Options = WalkOptions;
    type Input = Input;
    type Output = Output;

    fn new(options: WalkOptions) -> Result<Self> {
        IndexedWorkspace::new(options).map(Self)
    }

    fn description(&self) -> String {
        "Search file contents. query is literal, or a regex if that finds nothing".into()
    }

    async fn run(&self, input: Input, call: &Call) -> Result<Output> {
        let from: Position =
            input.cursor.as_deref().map(NextCursor::read).transpose()?.unwrap_or_default();
        let syntax = input.regex.map_or(from.2, Syntax::given);
        let mut query = Query::new(&input, syntax, from)?;
        let root = self.0.open(call)?;
        let mut page = search(&root, &input, &query, call)?;
        if page.items.is_empty() && input.regex.is_none() && input.cursor.is_none() {
            for guess in Query::guesses(&input) {
                (page, query) = (search(&root, &input, &guess, call)?, guess);
                if !page.items.is_empty() {
                    break;
                }
            }
        }
        let note = query.note(&input, page.items.is_empty());
        let position = |found: SearchMatch| Position(found.path, found.line, query.syntax);
        let next = page.following.map(|found| NextCursor::at(&position(found)));
        let paging = Paging::until(next).noting(note).noting(page.notes);
        Ok(Output { matches: page.items, paging })
    }

    fn text(result: &Value, text: &mut Text) {
        text::write(result, text);
    }

    fn accept_aliases(aliases: &mut Aliases) {
        aliases::accept(aliases);
    }
}

fn search(
    root: &IndexedRoot,
    input: &Input,
    query: &Query,
    call: &Call,
) -> Result<Gathered<SearchMatch>> {
    let selection = Selection {
        path: input.path.as_deref(),
        pattern: input.glob.as_deref(),
        recursive: true,
        depth: None,
        include_ignored: input.include_ignored,
        from: &query.from.0,
        needle: Some(Needle {
            text: &query.text,
            is_literal: query.syntax == Syntax::Literal,
            ignores_case: input.ignore_case,
            spans_lines: query.multiline,
        }),
    };
    let plan = Plan::for_matches(input.limit, call);
    let page = Walk::new(root, &selection)?.gather(plan, call, || {
        let mut scanner = Scanner::new(query, root, call);
        move |entry: &Entry, batch: &mut Batch<_>, pace: &Pace| scanner.scan(entry, batch, pace)
    })?;
    root.root.check_session().map(|()| page)
}
