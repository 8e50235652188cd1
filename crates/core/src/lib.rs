//! What a tool is, and what every call of one shares.
//!
//! A tool implements [`Tool`]. The registry holds it as a [`Definition`], which knows its schemas
//! and creates an [`Instance`] from a user's options. The instance dispatches calls: it repairs
//! the input, sets the deadline, contains panics and serialises the result.

mod aliases;
pub mod budget;
mod cache;
mod call;
mod callbacks;
pub mod capacity;
pub mod conversation;
mod definition;
mod environment;
mod error;
mod execution;
mod instance;
mod json;
mod lasting;
mod pace;
mod paging;
pub mod schema;
pub mod session;
pub mod shortage;
pub mod state;
mod text;
mod type_map;
pub mod validate;

use std::time::Duration;

pub use aliases::Aliases;
pub use budget::Budget;
pub use cache::Cache;
pub use call::{Call, Checkpoint, Evidence};
pub use callbacks::Callbacks;
pub use definition::{Definition, Limits};
pub use environment::Environment;
pub use error::{Code, Result, ToolError};
pub use execution::Execution;
pub use instance::{Instance, Request};
pub use lasting::Caller;
pub use pace::Pace;
pub use paging::{NextCursor, NextOffset, Paging, TersePaging};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
pub use session::Session;
pub use text::{Fields, Text};
pub use type_map::TypeMap;

/// A tool, declared once. Its types give its JSON Schema, TypeScript types and reference page.
pub trait Tool: Sized + Send + Sync + 'static {
    /// The default name that the model sees.
    const NAME: &str;
    const EFFECT: Effect;
    /// The codes that `run` can fail with, for the reference page. The tests check the list.
    const ERRORS: &[Code];
    const EXECUTION: Execution = Execution::Async;
    /// What `run` uses [`Call::conversation`] for.
    const MEMORY: Memory = Memory::None;
    /// Text fields of the input that often hold JSON. An object or array there becomes its text.
    const JSON_FIELDS: &[&str] = &[];
    /// Whether `run` uses [`Call::env`]. A snapshot costs as much as a small read, so it is opt-in.
    const READS_ENV: bool = false;
    /// Whether `run` uses [`Call::history`], which takes a search of the messages.
    const READS_HISTORY: bool = false;
    /// The deadline, unless the user sets `timeoutMs`.
    const TIMEOUT: Duration = Duration::from_secs(30);

    /// What the user configures, beside the options that every tool takes.
    type Options: DeserializeOwned + JsonSchema;
    /// What the model sends. The doc comments on its fields are the model's prompt.
    type Input: DeserializeOwned + JsonSchema + Send;
    type Output: Serialize + JsonSchema;

    /// Checks the options. Does no I/O, because ready tools are created on import.
    fn new(options: Self::Options) -> Result<Self>;

    /// What the model reads about the tool, in at most 1,024 characters.
    fn description(&self) -> String;

    fn run(
        &self,
        input: Self::Input,
        call: &Call,
    ) -> impl Future<Output = Result<Self::Output>> + Send;

    /// Ends what the tool's calls have left running.
    fn close(&self) -> impl Future<Output = ()> + Send {
        async {}
    }

    /// Whether `close` has a job to end.
    fn has_jobs(&self) -> bool {
        false
    }

    /// Writes a result as the model reads it. Its `note`, `next` and `truncated` are added after.
    fn text(result: &Value, text: &mut Text);

    /// Turns other products' field names into this tool's.
    fn accept_aliases(_: &mut Aliases) {}

    /// The output's `content` field, if it is most of the result. It then crosses to JavaScript
    /// as it is: escaping and parsing it would nearly double the time of a full page.
    fn content(_: &mut Self::Output) -> Option<&mut String> {
        None
    }
}

/// The options of a tool that has none of its own.
#[derive(serde::Deserialize, JsonSchema)]
pub struct NoOptions {}

/// What a tool keeps in its conversation.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Memory {
    None,
    /// Only what no result depends on.
    Cache,
    State,
    /// Which jobs are its own. The tool also gets [`Call::caller`].
    Jobs,
    /// What it has shown of files. A conversation that has a history needs no memory of that.
    Files,
}

/// The most that a call can do to the world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Effect {
    Reads,
    Writes,
    Destroys,
}
