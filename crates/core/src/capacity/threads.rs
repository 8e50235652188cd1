//! The threads that blocking work runs on. The pools bound how many there are.
//!
//! Tokio's own would do, but when the system refuses a thread it queues the work without a word,
//! and a call would hang past its deadline. Here the thread that came to rest last also goes first,
//! so a burst's other threads end, and give back their memory, even while calls go on.

use std::io;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{self, ThreadId};
use std::time::Duration;

use parking_lot::Mutex;

use crate::state::runtime;

const KEEP_ALIVE: Duration = Duration::from_secs(10);

/// Gives what is left to do once its thread counts as free: to pass on the result.
pub type Work = Box<dyn FnOnce() -> Finish + Send>;
pub type Finish = Box<dyn FnOnce()>;

/// The threads at rest, the latest last.
#[derive(Default)]
pub struct Threads(Mutex<Vec<(ThreadId, SyncSender<Work>)>>);

impl Threads {
    /// A thread for one piece of work, which must not panic.
    pub fn hire(&'static self) -> io::Result<impl FnOnce(Work)> {
        let resting = self.0.lock().pop();
        let inbox = resting.map_or_else(|| self.start(), |(_, inbox)| Ok(inbox))?;
        Ok(move |work| drop(inbox.send(work)))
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
