//! `scratchpad`: notes that belong to one conversation.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::Mutex;
use toolbox_core::budget::text_size;
use toolbox_core::capacity::Charge;
use toolbox_core::{
    Budget, Call, Code, Effect, Fields, Memory, NextCursor, NoOptions, Result, TersePaging, Text,
    Tool, ToolError,
};

const MAX_NOTES: usize = 1_000;
/// Keys and values together. About a million tokens, which is more than a model can read back.
const MAX_BYTES: usize = 4 << 20;
const MAX_KEYS_NAMED: usize = 50;

pub struct Scratchpad;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Input {
    operation: ScratchpadOperation,
    /// For all but "list".
    #[schemars(length(min = 1, max = 256))]
    key: Option<String>,
    /// For "write", which replaces the note.
    value: Option<String>,
    /// From a cut result.
    #[schemars(length(min = 1))]
    cursor: Option<String>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ScratchpadOperation {
    Write,
    Read,
    List,
    Delete,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Output {
    /// From "write" and "delete".
    #[serde(skip_serializing_if = "Option::is_none")]
    success: Option<bool>,
    /// From "read".
    #[serde(skip_serializing_if = "Option::is_none")]
    key: Option<String>,
    /// From "read".
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<String>,
    /// From "list", oldest first. A note that is longer than a page comes in pieces.
    #[serde(skip_serializing_if = "Option::is_none")]
    notes: Option<Vec<ScratchpadNote>>,
    #[serde(flatten)]
    paging: TersePaging<NextCursor>,
}

#[derive(Serialize, JsonSchema)]
pub struct ScratchpadNote {
    /// The note's name.
    key: String,
    /// The note's text.
    value: String,
}

impl Tool for Scratchpad {
    const NAME: &str = "scratchpad";
    const EFFECT: Effect = Effect::Writes;
    const ERRORS: &[Code] =
        &[Code::NotFound, Code::TooLarge, Code::Stale, Code::Unavailable, Code::BadResponse];
    const MEMORY: Memory = Memory::State;
    type Options = NoOptions;
    type Input = Input;
    type Output = Output;

    fn new(_: NoOptions) -> Result<Self> {
        Ok(Self)
    }

    fn description(&self) -> String {
        "Keep temporary notes for later steps, such as findings or a plan.".into()
    }

    async fn run(&self, input: Input, call: &Call) -> Result<Output> {
        let request = Request::try_from(&input)?;
        let state = call.conversation::<Mutex<(Pad, Option<Charge>)>>()?;
        // With a store, the lock only keeps this process's calls from racing each other there.
        let (pad, charge) = &mut *state.lock().await;
        if call.has_callbacks() {
            return in_store(request, call).await;
        }
        let output = pad.answer(request, call.budget());
        charge.get_or_insert_with(|| call.conversation_charge()).set(pad.bytes());
        output
    }

    fn text(result: &Value, text: &mut Text) {
        if let Some(value) = result["value"].as_str() {
            text.line(value);
        } else if result.flag("success") {
            text.line("Done");
        } else if result.items("notes").is_empty() {
            text.remark("No notes");
        }
        for note in result.items("notes") {
            // Quoted, so that no line of a note looks like the next key.
            text.line(format_args!("{}: {}", note["key"], note["value"]));
        }
    }
}

/// An input that has what its operation needs.
#[derive(Clone, Copy)]
enum Request<'a> {
    Write { key: &'a str, value: &'a str },
    Read { key: &'a str, from: Option<Position> },
    List { from: Option<Position> },
    Delete { key: &'a str },
}

impl<'a> TryFrom<&'a Input> for Request<'a> {
    type Error = ToolError;

    fn try_from(input: &'a Input) -> Result<Self> {
        let needed = |field: &str| {
            Code::InvalidInput.error(format!("`{field}` is required for this operation."))
        };
        let key = input.key.as_deref().ok_or_else(|| needed("key"));
        let value = input.value.as_deref().ok_or_else(|| needed("value"));
        let from = input.cursor.as_deref().map(NextCursor::read).transpose();
        Ok(match input.operation {
            ScratchpadOperation::Write => Self::Write { key: key?, value: value? },
            ScratchpadOperation::Read => Self::Read { key: key?, from: from? },
            ScratchpadOperation::List => Self::List { from: from? },
            ScratchpadOperation::Delete => Self::Delete { key: key? },
        })
    }
}

/// Answers from the pad in the user's store. The store refuses a changed pad if another server has
/// saved one since the load, and the change is then made again on that one.
async fn in_store(request: Request<'_>, call: &Call) -> Result<Output> {
    loop {
        let stored: Option<String> = call.ask("load", &[]).await?;
        let mut pad = stored.as_deref().map(Pad::parse).transpose()?.unwrap_or_default();
        let output = pad.answer(request, call.budget())?;
        let only_reads = matches!(request, Request::Read { .. } | Request::List { .. });
        if only_reads || call.ask("save", &[serde_json::json!(pad).to_string().into()]).await? {
            return Ok(output);
        }
    }
}

/// Its JSON, with that of [`Note`], is a stored format. `docs/wrappers.md` describes it.
#[derive(Default, Deserialize, Serialize)]
struct Pad {
    /// In order of `id`.
    notes: Vec<Note>,
    writes: u64,
}

#[derive(Deserialize, Serialize)]
struct Note {
    /// The number of the write that made it, and of the latest.
    id: u64,
    revision: u64,
    key: String,
    value: String,
}

/// A note's `id` and `revision`, and a byte of its value.
#[derive(Clone, Copy, Default, Deserialize, Serialize)]
struct Position(u64, u64, usize);

impl Pad {
    fn parse(json: &str) -> Result<Self> {
        serde_json::from_str(json).map_err(|_| {
            Code::BadResponse.error(
                "The stored notes are damaged, and were left as they are. Work without them, and \
                 tell the user.",
            )
        })
    }

    fn bytes(&self) -> usize {
        let size = |note: &Note| size_of::<Note>() + note.key.len() + note.value.len();
        self.notes.iter().map(size).sum()
    }

    fn answer(&mut self, request: Request, budget: Budget) -> Result<Output> {
        match request {
            Request::Read { key, from } => return self.read(key, from, budget),
            Request::List { from } => return self.list(from, budget),
            Request::Delete { key } => self.delete(key)?,
            Request::Write { key, value } => self.write(key.into(), value.into())?,
        }
        Ok(Output { success: Some(true), ..Output::default() })
    }

    fn write(&mut self, key: String, value: String) -> Result<()> {
        let others = self.notes.iter().filter(|note| note.key != key);
        let (count, bytes) = others.fold((1, key.len() + value.len()), |(count, bytes), note| {
            (count + 1, bytes + note.key.len() + note.value.len())
        });
        if count > MAX_NOTES || bytes > MAX_BYTES {
            return Err(Code::TooLarge.error(format!(
                "There is room for {MAX_NOTES} notes and {} MiB in all. Delete notes that you no \
                 longer need, or write less.",
                MAX_BYTES >> 20
            )));
        }
        self.writes += 1;
        let revision = self.writes;
        match self.notes.iter_mut().find(|note| note.key == key) {
            Some(note) => (note.revision, note.value) = (revision, value),
            None => self.notes.push(Note { id: revision, revision, key, value }),
        }
        Ok(())
    }

    fn delete(&mut self, key: &str) -> Result<()> {
        self.notes.remove(self.index_of(key)?);
        Ok(())
    }

    fn read(&self, key: &str, from: Option<Position>, mut budget: Budget) -> Result<Output> {
        let note = &self.notes[self.index_of(key)?];
        let (piece, rest) = note.piece(from.unwrap_or_default(), &mut budget)?;
        Ok(Output { key: Some(piece.key), value: Some(piece.value), ..continued(rest) })
    }

    fn list(&self, from: Option<Position>, mut budget: Budget) -> Result<Output> {
        let from = from.unwrap_or_default();
        let mut notes = Vec::new();
        let mut rest = None;
        for note in self.notes.iter().filter(|note| note.id >= from.0) {
            // Only a note that has a page to itself is split.
            if !notes.is_empty() && note.overhead() + text_size(&note.value) > budget.left() {
                rest = Some(Position(note.id, note.revision, 0));
            } else {
                let start = if note.id == from.0 { from } else { Position::default() };
                let (piece, cut) = note.piece(start, &mut budget)?;
                notes.push(piece);
                rest = cut;
            }
            if rest.is_some() {
                break;
            }
        }
        Ok(Output { notes: Some(notes), ..continued(rest) })
    }

    fn index_of(&self, key: &str) -> Result<usize> {
        self.notes.iter().position(|note| note.key == key).ok_or_else(|| self.missing(key))
    }

    fn missing(&self, key: &str) -> ToolError {
        let named = self.notes.iter().take(MAX_KEYS_NAMED).map(|note| format!("{:?}", note.key));
        let keys = named.collect::<Vec<_>>().join(", ");
        let advice = match self.notes.len() {
            0 => "There are no notes yet".into(),
            1..=MAX_KEYS_NAMED => format!("The keys are: {keys}"),
            count => format!("List the notes to see all {count} keys. The first are: {keys}"),
        };
        Code::NotFound.error(format!("No note has the key {key:?}. {advice}."))
    }
}

impl Note {
    /// Its size in a result, without its value.
    fn overhead(&self) -> usize {
        r#"{"key":"","value":""},"#.len() + text_size(&self.key)
    }

    /// As much as fits from a position on, and where the rest starts if that is not all.
    fn piece(
        &self,
        Position(_, revision, start): Position,
        budget: &mut Budget,
    ) -> Result<(ScratchpadNote, Option<Position>)> {
        let text = self.value.get(start..).filter(|_| start == 0 || revision == self.revision);
        let text = text.ok_or_else(|| {
            Code::Stale.error("The note changed after that page. Start again without `cursor`.")
        })?;
        budget.spend(self.overhead().min(budget.left()));
        // A character at least, so that paging ends under any budget.
        let end = budget.take_text(text).len().max(text.ceil_char_boundary(1));
        let piece = ScratchpadNote { key: self.key.clone(), value: text[..end].into() };
        Ok((piece, (end < text.len()).then_some(Position(self.id, self.revision, start + end))))
    }
}

fn continued(rest: Option<Position>) -> Output {
    Output { paging: TersePaging::until(rest.as_ref().map(NextCursor::at)), ..Output::default() }
}
