//! The dispatcher: the one place that repairs input, sets deadlines and contains panics.

use std::any::Any;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::capacity::Owner;
use crate::definition::Erased;
use crate::json::show_nul;
use crate::{
    Call, Callbacks, Caller, Code, Definition, Effect, Environment, Evidence, Execution, Memory,
    Result, Session, Text, ToolError, TypeMap, schema, shortage, state, validate,
};

/// A tool with its options applied.
pub struct Instance {
    pub definition: &'static Definition,
    pub description: String,
    pub takes_root: bool,
    pub(crate) root: Option<Owner>,
    pub(crate) timeout: Duration,
    pub(crate) chosen_timeout: Option<Duration>,
    pub(crate) max_output_bytes: usize,
    /// Made on first use, which keeps the import quick.
    pub(crate) input_schema: OnceLock<Value>,
    pub(crate) output_schema: OnceLock<Value>,
    pub(crate) tool: Box<dyn Erased>,
}

/// One call as JavaScript makes it.
#[derive(Default)]
pub struct Request {
    /// The model's input, as JSON.
    pub input: String,
    /// For a tool that sets `READS_ENV`.
    pub env: Option<Environment>,
    /// For a tool that sets `MEMORY`.
    pub conversation: Option<Arc<TypeMap>>,
    /// For a tool that sets `READS_HISTORY`.
    pub history: Option<Vec<Evidence>>,
    pub caller: Caller,
    pub abort: CancellationToken,
    /// Cancelled when the JavaScript thread ends.
    pub shutdown: CancellationToken,
    /// Takes the preliminary results of the option `stream`.
    pub updates: Option<Callbacks>,
    /// For a tool that uses [`Call::ask`].
    pub callbacks: Option<Callbacks>,
    pub session: Option<Session>,
    pub is_preview: bool,
}

impl Instance {
    pub fn input_schema(&self) -> &Value {
        self.input_schema.get_or_init(self.definition.input_schema)
    }

    /// The schema that the model is sent.
    pub fn published_schema(&self) -> Value {
        schema::published(self.input_schema().clone())
    }

    /// The model's input, repaired and valid.
    pub fn check_input(&self, json: &str) -> Result<Value> {
        let Definition { json_fields, accept_aliases, .. } = *self.definition;
        validate::input(json, self.input_schema(), json_fields, accept_aliases)
    }

    /// A result as the model reads it. It comes as one line of JSON, with any `content` after it.
    pub fn to_text(&self, stored: &str) -> Result<String> {
        let (json, content) = stored.split_once('\n').unzip();
        let mut result: Value = serde_json::from_str(json.unwrap_or(stored)).map_err(|error| {
            Code::InvalidInput.error(format!("Cannot read the result: {error}."))
        })?;
        if let Some((field, content)) = result.get_mut("content").zip(content) {
            *field = content.into();
        }
        let known = &self.output_schema.get_or_init(self.definition.output_schema)["properties"];
        // A user's own `execute` around ours may give anything, and the model must see all of that.
        if !result.as_object().is_some_and(|all| all.keys().all(|name| known.get(name).is_some())) {
            return Ok(show_nul(match result {
                Value::String(text) => text,
                _ if content.is_some() => result.to_string(),
                _ => stored.to_owned(),
            }));
        }
        let mut text = Text::default();
        (self.definition.text)(&result, &mut text);
        Ok(show_nul(text.with_paging(&result).to_string()))
    }

    /// Starts a call on another thread, where `reply` gets the result as JSON.
    pub fn start(
        self: &Arc<Self>,
        request: Request,
        reply: impl FnOnce(Result<String>) + Send + 'static,
    ) {
        if let Err(error) = state::start() {
            return reply(Err(error));
        }
        let owner = self.owner_of(&request);
        let Request { input, env, conversation, history, abort, callbacks, .. } = request;
        let may_forget = matches!(self.definition.memory, Memory::Files);
        let call = Call {
            conversation: conversation.or_else(|| may_forget.then(Arc::default)),
            history: history.map(Arc::from),
            env: env.map(Arc::new),
            callbacks,
            owner,
            abort,
            started: Instant::now(),
            queued: Duration::ZERO,
            timeout: self.chosen_timeout.unwrap_or(self.timeout),
            chosen_timeout: self.chosen_timeout,
            caller: Arc::new(request.caller),
            shutdown: request.shutdown,
            updates: request.updates,
            session: request.session,
            is_preview: request.is_preview,
            max_output_bytes: self.max_output_bytes,
        };
        let instance = Arc::clone(self);
        let task = |call| async move {
            let outcome = AssertUnwindSafe(instance.dispatch(input, &call)).catch_unwind().await;
            let outcome = outcome.unwrap_or_else(|panic| Err(contained(panic.as_ref())));
            instance.unless_short(outcome).map_err(|error| instance.check_declared(error))
        };
        self.definition.execution.spawn(self.definition.name, call, task, reply);
    }

    fn owner_of(&self, request: &Request) -> Owner {
        let own = || Owner::of(std::ptr::from_ref(self));
        let conversation = || request.conversation.as_ref().map(|it| Owner::of(Arc::as_ptr(it)));
        match &request.session {
            Some(session) => Owner::of(&session.id),
            // Adapters can have one root and yet be different stores.
            None if request.callbacks.is_some() => own(),
            None => self.root.or_else(conversation).unwrap_or_else(own),
        }
    }

    /// What was worked out after a shortage cannot be trusted. But a change that was made must be
    /// reported, and so must one that failed part of the way through.
    fn unless_short(&self, outcome: Result<String>) -> Result<String> {
        let must_stand = match &outcome {
            Ok(_) => self.definition.effect != Effect::Reads,
            Err(error) => error.code == Code::Io,
        };
        if must_stand { outcome } else { shortage::check().and(outcome) }
    }

    /// Whether a call is under way, or `close` has a job to end.
    pub fn is_busy(self: &Arc<Self>) -> bool {
        Arc::strong_count(self) > 1 || self.tool.has_jobs()
    }

    /// Ends what the tool's calls have left running, and then calls `done` on another thread.
    pub fn close(self: &Arc<Self>, done: impl FnOnce() + Send + 'static) {
        let instance = Arc::clone(self);
        state::runtime().spawn(async move {
            instance.tool.close().await;
            done();
        });
    }

    /// The tests set this variable, so that they fail on a code that the reference leaves out.
    fn check_declared(&self, error: ToolError) -> ToolError {
        if self.definition.declares(error.code)
            || std::env::var_os("TOOLBOX_CHECK_ERRORS").is_none()
        {
            return error;
        }
        let name = self.definition.name;
        Code::Internal.error(format!("The ERRORS of {name} lack {:?}: {error}", error.code))
    }

    async fn dispatch(&self, input: String, call: &Call) -> Result<String> {
        call.check()?;
        let checked = self.check_input(&input)?;
        drop(input);
        let run = self.tool.run_json(checked, call);
        if self.definition.execution != Execution::Async {
            return run.await;
        }
        tokio::select! {
            biased;
            outcome = run => outcome,
            error = call.stopped() => Err(error),
        }
    }
}

fn contained(panic: &(dyn Any + Send)) -> ToolError {
    // A formatted message can quote the data that was being handled, so only literals pass.
    let detail = panic.downcast_ref::<&str>().unwrap_or(&"see the server's error output");
    Code::Internal.error(format!("The tool hit a fault of its own ({detail}). Try another way."))
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;
    use crate::{Effect, NoOptions, Tool};

    struct Probe<const BLOCKING: bool>;

    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Input {
        panic: bool,
    }

    impl<const BLOCKING: bool> Tool for Probe<BLOCKING> {
        const NAME: &str = "probe";
        const EFFECT: Effect = Effect::Reads;
        const ERRORS: &[Code] = &[];
        const EXECUTION: Execution = if BLOCKING { Execution::Blocking } else { Execution::Async };
        type Options = NoOptions;
        type Input = Input;
        type Output = ();

        fn new(_: NoOptions) -> Result<Self> {
            Ok(Self)
        }

        fn description(&self) -> String {
            "Panics, or never ends.".into()
        }

        fn text(_: &serde_json::Value, _: &mut crate::Text) {}

        async fn run(&self, input: Input, call: &Call) -> Result<()> {
            assert!(!input.panic, "asked to");
            if !BLOCKING {
                std::future::pending::<()>().await;
            }
            loop {
                call.check()?;
                std::thread::yield_now();
            }
        }
    }

    static PROBES: [Definition; 2] =
        [Definition::of::<Probe<true>>(), Definition::of::<Probe<false>>()];

    fn failures(options: &str, input: &str, abort: bool) -> Vec<ToolError> {
        let run = |definition: &'static Definition| {
            let (sender, receiver) = mpsc::channel();
            let request = Request { input: input.into(), ..Request::default() };
            let signal = request.abort.clone();
            let instance = Arc::new(definition.create(options).unwrap());
            instance.start(request, move |outcome| sender.send(outcome).unwrap());
            if abort {
                signal.cancel();
            }
            receiver.recv().unwrap().unwrap_err()
        };
        PROBES.iter().map(run).collect()
    }

    #[test]
    fn a_panic_becomes_an_internal_error() {
        for error in failures("{}", r#"{"panic":true}"#, false) {
            assert_eq!(error.code, Code::Internal);
            assert!(error.message.contains("asked to"));
        }
    }

    #[test]
    fn an_error_that_the_tool_does_not_declare_is_found() {
        assert!(PROBES[0].declares(Code::Timeout) && !PROBES[0].declares(Code::NotFound));
    }

    #[test]
    fn the_deadline_ends_the_work() {
        for error in failures(r#"{"timeoutMs":5}"#, r#"{"panic":false}"#, false) {
            assert_eq!((error.code, error.retryable), (Code::Timeout, true));
        }
    }

    #[test]
    fn an_abort_ends_the_work() {
        for error in failures("{}", r#"{"panic":false}"#, true) {
            assert!(error.message.contains("aborted"));
        }
    }
}
