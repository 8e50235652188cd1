//! A tool with its types erased, so that one list can hold them all.

use std::pin::Pin;
use std::sync::OnceLock;
use std::time::Duration;

use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::capacity::Owner;
use crate::{
    Aliases, Call, Code, Effect, Execution, Instance, Memory, Result, Text, Tool, json, schema,
    validate,
};

const DEFAULT_OUTPUT_BYTES: usize = 50_000;
/// What any tool can fail with.
const COMMON_ERRORS: &[Code] = &[
    Code::InvalidInput,
    Code::InvalidConfig,
    Code::TooLarge,
    Code::Timeout,
    Code::Unavailable,
    Code::Io,
    Code::Internal,
];

/// One entry of the registry.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Definition {
    pub name: &'static str,
    pub(crate) effect: Effect,
    pub(crate) memory: Memory,
    reads_history: bool,
    reads_env: bool,
    #[serde(skip)]
    errors: &'static [Code],
    #[serde(skip)]
    pub(crate) json_fields: &'static [&'static str],
    #[serde(skip)]
    pub(crate) accept_aliases: fn(&mut Aliases),
    #[serde(skip)]
    pub(crate) text: fn(&Value, &mut Text),
    #[serde(skip)]
    pub(crate) output_schema: fn() -> Value,
    #[serde(skip)]
    pub(crate) execution: Execution,
    #[serde(skip)]
    pub(crate) input_schema: fn() -> Value,
    #[serde(skip)]
    options_schema: fn() -> Value,
    #[serde(skip)]
    create: fn(&'static Self, Value) -> Result<Instance>,
    #[serde(skip)]
    document: fn() -> Value,
}

impl Definition {
    pub const fn of<T: Tool>() -> Self {
        Self {
            name: T::NAME,
            effect: T::EFFECT,
            memory: T::MEMORY,
            reads_history: T::READS_HISTORY,
            errors: T::ERRORS,
            json_fields: T::JSON_FIELDS,
            accept_aliases: T::accept_aliases,
            text: T::text,
            output_schema: || schema::named::<T::Output>(true),
            reads_env: T::READS_ENV,
            execution: T::EXECUTION,
            input_schema: input_schema::<T>,
            options_schema: schema::portable::<Options<T::Options>>,
            create: create::<T>,
            document: document::<T>,
        }
    }

    /// Checks the user's options, given as JSON, and creates the tool.
    pub fn create(&'static self, options: &str) -> Result<Instance> {
        let mut options = serde_json::from_str(options)
            .map_err(|error| Code::InvalidConfig.error(format!("Invalid options: {error}.")))?;
        let schema = (self.options_schema)();
        validate::options(&mut options, &schema)?;
        let takes_root = schema["properties"].get("root").is_some();
        let root =
            takes_root.then(|| Owner::of(options["root"].as_str().or(options["cwd"].as_str())));
        Ok(Instance { takes_root, root, ..(self.create)(self, options)? })
    }

    pub(crate) fn declares(&self, code: Code) -> bool {
        self.errors.contains(&code) || COMMON_ERRORS.contains(&code)
    }

    /// What the typings and the reference page are generated from.
    pub fn document(&self) -> Value {
        (self.document)()
    }
}

/// The native options that every tool takes.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Limits {
    /// How long a call may take, in milliseconds. Default: 30,000, or the tool's own.
    #[schemars(range(min = 1, max = 2_147_483_647))]
    timeout_ms: Option<u64>,
    /// The most bytes of payload in one result, counted as JSON. Default: 50,000.
    #[schemars(range(min = 1, max = 268_435_456))]
    max_output_bytes: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
struct Options<Own> {
    #[serde(flatten)]
    own: Own,
    #[serde(flatten)]
    limits: Limits,
}

fn create<T: Tool>(definition: &'static Definition, options: Value) -> Result<Instance> {
    let Options { own, limits } = validate::typed(options, Code::InvalidConfig)?;
    let tool = T::new(own)?;
    Ok(Instance {
        definition,
        description: tool.description(),
        takes_root: false,
        root: None,
        timeout: T::TIMEOUT,
        chosen_timeout: limits.timeout_ms.map(Duration::from_millis),
        max_output_bytes: limits.max_output_bytes.unwrap_or(DEFAULT_OUTPUT_BYTES),
        input_schema: OnceLock::new(),
        output_schema: OnceLock::new(),
        tool: Box::new(tool),
    })
}

fn input_schema<T: Tool>() -> Value {
    let mut schema = schema::portable::<T::Input>();
    // The type's own doc comment is for programmers. The model has the tool's description.
    schema.as_object_mut().map(|root| root.shift_remove("description"));
    schema
}

fn document<T: Tool>() -> Value {
    json!({
        "name": T::NAME,
        "effect": T::EFFECT,
        "errors": T::ERRORS,
        "timeoutMs": T::TIMEOUT.as_millis(),
        "options": schema::named::<T::Options>(false),
        "input": schema::named::<T::Input>(false),
        "result": schema::named::<T::Output>(true),
    })
}

type JsonFuture<'a> = Pin<Box<dyn Future<Output = Result<String>> + Send + 'a>>;

/// [`Tool::run`] from a checked value to one line of JSON, with any [`Tool::content`] after it.
pub(crate) trait Erased: Send + Sync {
    fn run_json<'a>(&'a self, input: Value, call: &'a Call) -> JsonFuture<'a>;
    fn close(&self) -> BoxFuture<'_, ()>;
    fn has_jobs(&self) -> bool;
}

impl<T: Tool> Erased for T {
    fn close(&self) -> BoxFuture<'_, ()> {
        Box::pin(Tool::close(self))
    }

    fn has_jobs(&self) -> bool {
        Tool::has_jobs(self)
    }

    fn run_json<'a>(&'a self, input: Value, call: &'a Call) -> JsonFuture<'a> {
        Box::pin(async move {
            let mut output = self.run(validate::typed(input, Code::InvalidInput)?, call).await?;
            let content = T::content(&mut output).map(std::mem::take);
            let json = json::to_string(&output)?;
            Ok(match content {
                Some(content) => [&json, "\n", &json::show_nul(content)].concat(),
                None => json,
            })
        })
    }
}
