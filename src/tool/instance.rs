//! The dispatcher: the one place that repairs input, sets deadlines and contains panics.

use std::any::Any;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::definition::Erased;
use super::environment::Snapshot;
use super::{Call, Code, Conversation, Definition, Execution, Host, Result, ToolError, validate};

/// A tool with its options applied.
pub struct Instance {
    pub definition: &'static Definition,
    pub description: String,
    pub(super) timeout: Duration,
    pub(super) max_output_bytes: usize,
    /// Made on first use, which keeps the import quick.
    pub(super) input_schema: OnceLock<Value>,
    pub(super) tool: Box<dyn Erased>,
}

/// One call as the host makes it.
#[derive(Default)]
pub struct Request {
    /// The model's input, as JSON.
    pub input: String,
    pub conversation: Arc<Conversation>,
    pub abort: CancellationToken,
    /// For a tool that uses [`Call::ask`].
    pub host: Option<Host>,
}

impl Instance {
    pub fn input_schema(&self) -> &Value {
        self.input_schema.get_or_init(self.definition.input_schema)
    }

    /// The model's input, repaired and valid.
    pub fn check_input(&self, json: &str) -> Result<Value> {
        validate::input(json, self.input_schema(), self.definition.json_fields)
    }

    /// Starts a call on another thread, where `reply` gets the result as JSON. `read_env` runs on
    /// this one, and a thread that may block is woken first, so that the two overlap.
    pub fn start(
        self: &Arc<Self>,
        request: Request,
        read_env: impl FnOnce() -> Result<String>,
        reply: impl FnOnce(Result<String>) + Send + 'static,
    ) {
        let Request { input, conversation, abort, host } = request;
        let env = Arc::new(Snapshot::default());
        let call = Call {
            conversation,
            env: Arc::clone(&env),
            host,
            abort,
            started: Instant::now(),
            timeout: self.timeout,
            max_output_bytes: self.max_output_bytes,
        };
        let instance = Arc::clone(self);
        let task = async move {
            let outcome = AssertUnwindSafe(instance.dispatch(input, &call)).catch_unwind().await;
            reply(outcome.unwrap_or_else(|panic| Err(contained(panic.as_ref()))));
        };
        let Definition { execution, reads_env, .. } = *self.definition;
        let undeclared = || Err(Code::Internal.error("The tool does not set READS_ENV."));
        let deliver_env = || env.deliver(if reads_env { read_env() } else { undeclared() });
        if execution.starts_on_own_thread() {
            execution.spawn(task);
            deliver_env();
        } else {
            // The shared runtime must never wait for a JavaScript thread.
            deliver_env();
            execution.spawn(task);
        }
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
    use crate::tool::{Effect, NoOptions, Tool};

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
            instance.start(
                request,
                || unreachable!(),
                move |outcome| sender.send(outcome).unwrap(),
            );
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
