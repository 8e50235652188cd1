//! Shares the cores among all the walks of the process.
//!
//! Hundreds of busy threads would starve the event loop. So a walk works in short slices, and waits
//! its turn for each in a queue that lets in as many threads as there are cores. Its first slice
//! takes no turn, so a small walk never waits behind large ones.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::sync::LazyLock;
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::tool::{Call, Checkpoint, Result};

const SLICE: Duration = Duration::from_millis(2);
const ABORT_POLL: Duration = Duration::from_millis(50);

static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));
/// The first `CORES` threads are at work.
static QUEUE: Mutex<VecDeque<Thread>> = Mutex::new(VecDeque::new());

/// One thread's share. It must be dropped before the thread waits for another.
pub struct Pace<'a> {
    pub(super) call: &'a Call,
    slice_end: Cell<Instant>,
    turn: RefCell<Option<Turn>>,
}

impl<'a> Pace<'a> {
    pub fn new(call: &'a Call) -> Self {
        Self { call, slice_end: Cell::new(Instant::now() + SLICE), turn: RefCell::new(None) }
    }

    /// How many cores neither this walk nor any other is using or waiting for.
    pub fn idle_cores(&self) -> usize {
        CORES.saturating_sub(QUEUE.lock().len() + usize::from(self.turn.borrow().is_none()))
    }
}

impl Checkpoint for Pace<'_> {
    fn check(&self) -> Result<()> {
        if Instant::now() >= self.slice_end.get() {
            self.turn.take();
            self.call.check()?;
            self.turn.replace(Some(Turn::wait(self.call)?));
            self.slice_end.set(Instant::now() + SLICE);
        }
        Ok(())
    }
}

/// A place in the queue.
struct Turn(Thread);

impl Turn {
    fn wait(call: &Call) -> Result<Self> {
        let turn = Self(thread::current());
        QUEUE.lock().push_back(turn.0.clone());
        while !QUEUE.lock().iter().take(*CORES).any(|thread| thread.id() == turn.0.id()) {
            thread::park_timeout(ABORT_POLL);
            call.check()?;
        }
        Ok(turn)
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
