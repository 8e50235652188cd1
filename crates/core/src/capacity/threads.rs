//! The threads that blocking work runs on. The pools bound how many there are.
//!
//! Tokio's own would do, but when the system refuses a thread it queues the work without a word,
//! and a call would hang past its deadline. Here the thread that came to rest last also goes first,
//! so a burst's other threads end, and give back their memory, even while calls go on.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{self, ThreadId};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::oneshot;

use crate::state::runtime;
use crate::{Result, shortage};

const KEEP_ALIVE: Duration = Duration::from_secs(10);

/// Gives what is left to do once its thread counts as free: to pass on the result.
pub type Work = Box<dyn FnOnce() -> Finish + Send>;
pub type Finish = Box<dyn FnOnce()>;

/// The threads at rest, the latest last.
#[derive(Default)]
pub struct Threads(Mutex<Vec<(ThreadId, SyncSender<Work>)>>);

impl Threads {
    /// A thread for one piece of work, which must not panic.
    pub(crate) fn hire(&'static self) -> io::Result<impl FnOnce(Work)> {
        let resting = self.0.lock().pop();
        let inbox = resting.map_or_else(|| self.start(), |(_, inbox)| Ok(inbox))?;
        Ok(move |work| drop(inbox.send(work)))
    }

    /// Runs `work`, which goes on if the future is dropped.
    pub async fn run<T: Send + 'static>(
        &'static self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T> {
        let (sender, receiver) = oneshot::channel();
        self.hire().map_err(|_| shortage::no_thread())?(Box::new(move || {
            let outcome = catch_unwind(AssertUnwindSafe(work));
            Box::new(move || drop(sender.send(outcome)))
        }));
        let outcome = receiver.await.expect("a hired thread does its work");
        Ok(outcome.unwrap_or_else(|panic| resume_unwind(panic)))
    }

    fn start(&'static self) -> io::Result<SyncSender<Work>> {
        let (inbox, queue) = mpsc::sync_channel(1);
        let own = inbox.clone();
        thread::Builder::new()
            .name("toolbox-call".into())
            .spawn(move || self.serve(&own, &queue))?;
        Ok(inbox)
    }

    fn serve(&self, inbox: &SyncSender<Work>, queue: &Receiver<Work>) {
        let (_context, id) = (runtime().enter(), thread::current().id());
        loop {
            if let Ok(work) = queue.recv_timeout(KEEP_ALIVE) {
                let finish = work();
                self.0.lock().push((id, inbox.clone()));
                finish();
            } else if self.0.lock().extract_if(.., |(other, _)| *other == id).count() > 0 {
                // A thread that is not in the list has just been hired.
                return;
            }
        }
    }
}
