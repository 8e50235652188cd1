//! One job: whose it is, its input, how far it has been read, and its end.

use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::io::AsyncWriteExt;
use tokio::task::block_in_place;
use tokio::time::{sleep, sleep_until, timeout};
use toolbox_core::budget::clip;
use toolbox_core::{Call, Code, Result};

use super::{Jobs, Places};
use crate::running::Input;
use crate::{Command, Outcome};

/// How long a job gets to answer its start or some input.
const MOMENT: Duration = Duration::from_millis(500);
/// An answer is taken as complete after a pause of this length.
const PAUSE: Duration = Duration::from_millis(50);
const INPUT_PATIENCE: Duration = Duration::from_secs(5);
const END_OF_INPUT: char = '\u{4}';
const MAX_LABEL_CHARS: usize = 200;

pub struct Job {
    pub id: String,
    /// The start of its command line, masked.
    pub label: String,
    pub command: Arc<Command>,
    /// Cancelled to end the job, and when the JavaScript thread that started it ends.
    pub(super) life: Call,
    pub(super) starter: Arc<()>,
    pub(super) places: Mutex<Option<Places>>,
    /// Whether its session has no way to send it input.
    pub(super) lacks_input: AtomicBool,
    scope: Option<String>,
    conversation: Arc<Conversation>,
    input: tokio::sync::Mutex<Option<Input>>,
    usage: Mutex<Usage>,
}

/// Stands for a conversation, by its address.
#[derive(Default)]
struct Conversation;

struct Usage {
    last: Instant,
    /// The calls that are waiting on the job now.
    calls: usize,
    /// Where the output that no result has shown begins.
    unread: usize,
    /// Where a wait begins to look. The job's first output counts until the next result, because a
    /// model asks to wait for `ready` without checking whether it has just seen that.
    unawaited: usize,
}

/// Keeps a job from expiring.
pub struct Use<'a>(&'a Job);

impl Job {
    pub(super) fn new(
        starter: &Jobs,
        command: Arc<Command>,
        call: &Call,
        label: &str,
        input: Option<Input>,
    ) -> Result<Self> {
        let last = Instant::now();
        let label = command.transcript.lock().mask.apply(label.as_bytes());
        Ok(Self {
            // The hasher's keys are random, and its output does not give them away.
            id: format!("job_{:010x}", RandomState::new().hash_one(last) >> 24),
            label: clip(&label, MAX_LABEL_CHARS).into_owned(),
            command,
            life: call.detached(),
            starter: Arc::clone(&starter.identity),
            places: Mutex::default(),
            lacks_input: AtomicBool::new(false),
            scope: call.caller().scope.clone(),
            conversation: call.conversation()?,
            input: input.into(),
            usage: Usage { last, calls: 0, unread: 0, unawaited: 0 }.into(),
        })
    }

    pub fn enter(&self) -> Use<'_> {
        self.usage.lock().calls += 1;
        Use(self)
    }

    /// Where the output that no result has shown begins.
    pub fn unread(&self) -> usize {
        self.usage.lock().unread
    }

    /// Where a wait for some text begins to look.
    pub fn unawaited(&self) -> usize {
        self.usage.lock().unawaited
    }

    pub fn mark_read(&self, end: usize) {
        let mut usage = self.usage.lock();
        usage.unread = usage.unread.max(end);
        usage.unawaited = usage.unread;
    }

    /// Writes to the job's input. Ctrl-D at the end of `text` closes that.
    pub async fn send(&self, text: &str) -> Result<()> {
        if self.lacks_input.load(Relaxed) {
            return Err(Code::InvalidInput.error(
                "This session's `spawn` has no `stdin`, so a job takes no input. Give the text as \
                 `stdin` when you start the command.",
            ));
        }
        let rest = text.strip_suffix(END_OF_INPUT);
        let closed = || Code::InvalidInput.error("The job has ended, or its input is closed.");
        let write = async {
            let mut input = self.input.lock().await;
            let pipe =
                input.as_mut().filter(|_| self.command.exit().is_none()).ok_or_else(closed)?;
            pipe.write_all(rest.unwrap_or(text).as_bytes()).await.map_err(|_| closed())?;
            pipe.flush().await.map_err(|_| closed())?;
            input.take_if(|_| rest.is_some());
            Ok(())
        };
        let stuck = "The job does not read its input. It may have got a part of the text.";
        timeout(INPUT_PATIENCE, write).await.unwrap_or_else(|_| Err(Code::Timeout.error(stuck)))
    }

    /// Waits a moment for output after `from`, and then for a pause in it.
    pub async fn settle(&self, from: usize, call: &Call) -> Result<()> {
        let answered = async {
            let mut changes = self.command.changes();
            if self.command.log_end() == from {
                let _ = changes.changed().await;
            }
            while timeout(PAUSE, changes.changed()).await.is_ok() {}
        };
        let call = call.within(MOMENT);
        tokio::select! {
            () = answered => Ok(()),
            ended = self.command.await_end(&call) => ended,
        }
    }

    /// Ends the job's processes, and forgets the job.
    pub async fn stop(&self) {
        self.life.cancel();
        self.command.ended().await;
        self.release().await;
        super::remove(self);
    }

    /// Frees what only a running job needs.
    pub(super) async fn release(&self) {
        self.places.lock().take();
        self.input.lock().await.take();
    }

    pub(super) async fn first_output(&self, call: &Call) -> Result<Outcome> {
        let _use = self.enter();
        self.settle(0, call).await?;
        let (outcome, end) = block_in_place(|| self.command.first_outcome())?;
        self.usage.lock().unread = end;
        Ok(outcome)
    }

    /// Stops the job once it is idle, or its thread has ended.
    pub(super) async fn expire(self: Arc<Self>, idle_time: Duration) {
        let idle = async {
            loop {
                let Usage { last, calls, .. } = *self.usage.lock();
                match calls {
                    0 if last.elapsed() >= idle_time => break,
                    0 => sleep_until((last + idle_time).into()).await,
                    _ => sleep(idle_time).await,
                }
            }
        };
        tokio::select! {
            () = idle => {}
            _ = self.life.stopped() => {}
        }
        self.stop().await;
    }

    pub(super) fn last_use(&self) -> Instant {
        self.usage.lock().last
    }

    pub(super) fn is_reachable(&self, root: &Path, call: &Call) -> bool {
        self.command.root == root && self.scope == call.caller().scope
    }

    /// A later turn is another run, and knows its jobs by its history.
    pub(super) fn is_of_conversation(&self, call: &Call) -> bool {
        self.scope.is_some()
            || call.caller().job_ids.contains(&self.id)
            || call.conversation().is_ok_and(|own| Arc::ptr_eq(&own, &self.conversation))
    }
}

impl Drop for Use<'_> {
    fn drop(&mut self) {
        let mut usage = self.0.usage.lock();
        usage.calls -= 1;
        usage.last = Instant::now();
    }
}
