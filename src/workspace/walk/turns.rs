//! Shares the cores among all the walks of the process.
//!
//! Hundreds of busy threads would starve the event loop. So a long walk works a batch at a time,
//! and waits its turn for each, in a queue that lets in as many threads as there are cores.

use std::collections::VecDeque;
use std::sync::LazyLock;
use std::thread::{self, Thread};
use std::time::Duration;

use parking_lot::Mutex;

use crate::tool::{Call, Result};

const ABORT_POLL: Duration = Duration::from_millis(50);

static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));
/// The first `CORES` threads are at work.
static QUEUE: Mutex<VecDeque<Thread>> = Mutex::new(VecDeque::new());

/// The right to keep a core busy, until it is dropped.
pub struct Turn(Thread);

impl Turn {
    pub fn wait(call: &Call) -> Result<Self> {
        let turn = Self(thread::current());
        QUEUE.lock().push_back(turn.0.clone());
        while !QUEUE.lock().iter().take(*CORES).any(|thread| thread.id() == turn.0.id()) {
            thread::park_timeout(ABORT_POLL);
            call.check()?;
        }
        Ok(turn)
    }

    /// How many cores no walk is using or waiting for.
    pub fn idle_cores() -> usize {
        CORES.saturating_sub(QUEUE.lock().len())
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let mut queue = QUEUE.lock();
        queue.retain(|thread| thread.id() != self.0.id());
        if let Some(admitted) = queue.get(*CORES - 1) {
            admitted.unpark();
        }
    }
}
