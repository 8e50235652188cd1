//! The dispatcher: the one place that repairs input, sets deadlines and contains panics.

use std::any::Any;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use serde_json::Value;
use tokio::runtime::{Builder, Runtime};
use tokio_util::sync::CancellationToken;

use super::definition::Erased;
use super::{
    Call, Code, Conversation, Definition, Environment, Execution, Host, Result, ToolError, validate,
};

/// The workers only shuffle network and pipe bytes. Heavy work goes to blocking threads.
const MAX_WORKERS: usize = 4;

/// Started by the first call, and shared by every JavaScript thread of the process.
static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    Builder::new_multi_thread()
        .worker_threads(cores.min(MAX_WORKERS))
        .thread_name("toolbox")
        .enable_all()
        .build()
        .expect("the process can start threads")
});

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
    /// A snapshot of `process.env`, for a tool that reads it.
    pub env: Option<String>,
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

    /// Starts a call and returns at once. `reply` gets the result, as JSON, on another thread.
    pub fn start(
        self: Arc<Self>,
        request: Request,
        reply: impl FnOnce(Result<String>) + Send + 'static,
    ) {
        let execution = self.definition.execution;
        let started = Instant::now();
        let task = async move {
            let outcome = AssertUnwindSafe(self.dispatch(request, started)).catch_unwind().await;
            reply(outcome.unwrap_or_else(|panic| Err(contained(panic.as_ref()))));
        };
        // Straight to the thread that is needed: going by way of a worker doubles a small call's time.
        match execution {
            Execution::Async => drop(RUNTIME.spawn(task)),
            Execution::Blocking => drop(RUNTIME.spawn_blocking(|| RUNTIME.block_on(task))),
            Execution::Graceful => drop(RUNTIME.spawn_blocking(|| {
                let mut task = Box::pin(task);
                if task.as_mut().now_or_never().is_none() {
                    RUNTIME.spawn(task);
                }
            })),
        }
    }

    async fn dispatch(&self, request: Request, started: Instant) -> Result<String> {
        let Request { input, env, conversation, abort, host } = request;
        let call = Call {
            conversation,
            env: env.map(Environment::parse).unwrap_or_default(),
            host,
            abort,
            started,
            timeout: self.timeout,
            max_output_bytes: self.max_output_bytes,
        };
        call.check()?;
        let checked = self.check_input(&input)?;
        drop(input);
        let run = self.tool.run_json(checked, &call);
        match self.definition.execution {
            Execution::Blocking | Execution::Graceful => run.await,
            Execution::Async => tokio::select! {
                biased;
                outcome = run => outcome,
                error = call.stopped() => Err(error),
            },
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
