//! What a running tool knows about its call.

use std::any::Any;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::Deserialize;
use tokio_util::sync::CancellationToken;

use crate::capacity::Owner;
use crate::{Budget, Callbacks, Caller, Code, Environment, Result, Session, ToolError, TypeMap};

/// The context of one call. Clone it to move it to another thread.
#[derive(Clone)]
pub struct Call {
    pub(crate) conversation: Option<Arc<TypeMap>>,
    pub(crate) history: Option<Arc<[Evidence]>>,
    pub(crate) env: Option<Arc<Environment>>,
    pub(crate) callbacks: Option<Callbacks>,
    pub(crate) updates: Option<Callbacks>,
    pub(crate) session: Option<Session>,
    pub(crate) is_preview: bool,
    pub(crate) owner: Owner,
    pub(crate) caller: Arc<Caller>,
    pub(crate) abort: CancellationToken,
    pub(crate) shutdown: CancellationToken,
    pub(crate) started: Instant,
    /// How much of its time it has spent waiting for its turn.
    pub(crate) queued: Duration,
    pub(crate) timeout: Duration,
    pub(crate) chosen_timeout: Option<Duration>,
    pub(crate) max_output_bytes: usize,
}

impl Call {
    /// The whole output budget.
    pub fn budget(&self) -> Budget {
        Budget::new(self.max_output_bytes)
    }

    /// The server's variables, for a tool that sets `READS_ENV`.
    pub fn env(&self) -> Result<&Arc<Environment>> {
        self.env.as_ref().ok_or_else(|| Code::Internal.error("The tool does not set READS_ENV."))
    }

    /// The conversation's `T`, made on first use, for a tool that sets `MEMORY`.
    pub fn conversation<T: Any + Default + Send + Sync>(&self) -> Result<Arc<T>> {
        let values = self.conversation.as_ref();
        Ok(values.ok_or_else(|| Code::Internal.error("The tool does not set MEMORY."))?.get())
    }

    /// What earlier results say of files, for a tool that sets `READS_HISTORY`. `None` for a call
    /// that comes from a program and not from a model.
    pub fn history(&self) -> Option<&[Evidence]> {
        self.history.as_deref()
    }

    /// Whether the call must only tell what it would change.
    pub fn is_preview(&self) -> bool {
        self.is_preview
    }

    /// When JavaScript made the call.
    pub fn started(&self) -> Instant {
        self.started
    }

    pub fn deadline(&self) -> Instant {
        self.started + self.timeout
    }

    /// The same call with a deadline that is no later than `timeout` after its start.
    pub fn within(&self, timeout: Duration) -> Self {
        Self { timeout: self.timeout.min(timeout), ..self.clone() }
    }

    /// The same call, now that it has its turn after waiting from `since`.
    pub fn after_queue(&self, since: Instant) -> Self {
        Self { queued: self.queued + since.elapsed(), ..self.clone() }
    }

    /// A sentence for a call that has run out of time, if a queue took a good part of that.
    pub fn queue_note(&self) -> Option<String> {
        let (queued, limit) = (self.queued.as_millis(), self.timeout.as_millis());
        (queued > limit / 4).then(|| {
            format!("The server is busy: {queued} of the {limit} ms went on waiting for a turn.")
        })
    }

    /// Fails once the call is aborted or past its deadline. Blocking loops poll this, because
    /// dropping a future does not stop a thread.
    pub fn check(&self) -> Result<()> {
        if self.abort.is_cancelled() {
            Err(aborted())
        } else if Instant::now() >= self.deadline() {
            Err(self.timed_out())
        } else {
            Ok(())
        }
    }

    /// Waits for an abort or the deadline. The error's code is `Timeout` for the latter.
    pub async fn stopped(&self) -> ToolError {
        tokio::select! {
            biased;
            () = self.abort.cancelled() => aborted(),
            () = tokio::time::sleep_until(self.deadline().into()) => self.timed_out(),
        }
    }

    /// Whose share of the process's capacity the call uses.
    pub(crate) fn owner(&self) -> Owner {
        self.owner
    }

    fn timed_out(&self) -> ToolError {
        if let Some(note) = self.queue_note() {
            return Code::Timeout.error(format!("{note} Try again."));
        }
        let limit = self.timeout.as_millis();
        Code::Timeout.error(format!("No result within {limit} ms. Ask for less, or try again."))
    }
}

/// One earlier result's word that the model has seen a file, or changed it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Evidence {
    pub version: String,
    /// What an edit started from.
    pub previous_version: Option<String>,
    /// The part that a read showed, unless that was all.
    pub range: Option<String>,
}

/// Where blocking work learns that it must end. It may also be made to wait there.
pub trait Checkpoint {
    fn check(&self) -> Result<()>;
}

impl Checkpoint for Call {
    fn check(&self) -> Result<()> {
        Call::check(self)
    }
}

/// Users never see this: JavaScript rejects with the signal's own reason.
fn aborted() -> ToolError {
    Code::Internal.error("The call was aborted.")
}

/// A call with no practical limits, for clean-up that must outlast its own call, and for tests.
impl Default for Call {
    fn default() -> Self {
        Environment::default().into()
    }
}

impl From<Environment> for Call {
    fn from(env: Environment) -> Self {
        Self {
            conversation: Some(Arc::default()),
            env: Some(Arc::new(env)),
            history: None,
            callbacks: None,
            updates: None,
            session: None,
            is_preview: false,
            owner: Owner::default(),
            caller: Arc::default(),
            abort: CancellationToken::new(),
            shutdown: CancellationToken::new(),
            chosen_timeout: None,
            started: Instant::now(),
            queued: Duration::ZERO,
            timeout: Duration::from_secs(3600),
            max_output_bytes: usize::MAX,
        }
    }
}
