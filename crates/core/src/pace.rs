//! Shares the cores among all the walks of the process.
//!
//! Hundreds of busy threads would starve the event loop. So a walk works in short slices, and waits
//! its turn for each in a queue that lets in as many threads as there are cores. Its first slice
//! takes no turn, so a small walk never waits behind large ones.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::sync::Arc;
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::capacity::Reserved;
use crate::state::{self, cores};
use crate::{Call, Checkpoint, Result};

const SLICE: Duration = Duration::from_millis(2);
/// Work in the background still gets about a quarter of a core when all are busy.
const BACKGROUND_PAUSE: Duration = Duration::from_millis(6);
const ABORT_POLL: Duration = Duration::from_millis(50);

/// The first `cores()` threads are at work.
#[derive(Default)]
struct Queue(Mutex<VecDeque<Thread>>);

/// One thread's share. It must be dropped before the thread waits for another.
pub struct Pace<'a> {
    pub call: &'a Call,
    /// Work that mostly waits takes no turns, or a slow store would hold up every walk of the disk.
    uses_cores: bool,
    is_background: bool,
    slice_end: Cell<Instant>,
    turn: RefCell<Option<Turn>>,
}

impl<'a> Pace<'a> {
    pub fn new(call: &'a Call, uses_cores: bool) -> Self {
        let slice_end = Cell::new(Instant::now() + SLICE);
        Self { call, uses_cores, is_background: false, slice_end, turn: RefCell::new(None) }
    }

    /// For work that no call waits for. It takes no turns, and pauses while every core has one.
    pub fn in_background(call: &'a Call) -> Self {
        Self { is_background: true, ..Self::new(call, true) }
    }

    /// As [`Call::reserve_blocking`]. The turn is given up first, since those who hold the memory
    /// need turns to finish.
    pub fn reserve(&self, bytes: usize) -> Result<Reserved> {
        self.turn.take();
        self.slice_end.set(Instant::now());
        self.call.reserve_blocking(bytes)
    }

    /// How many cores neither this walk nor any other is using or waiting for.
    pub fn idle_cores(&self) -> usize {
        let queued = state::process::<Queue>().0.lock().len();
        cores().saturating_sub(queued + usize::from(self.turn.borrow().is_none()))
    }
}

impl Checkpoint for Pace<'_> {
    fn check(&self) -> Result<()> {
        if !self.uses_cores {
            return self.call.check();
        }
        if Instant::now() >= self.slice_end.get() {
            self.turn.take();
            self.call.check()?;
            if !self.is_background {
                self.turn.replace(Some(Turn::wait(self.call)?));
            } else if state::process::<Queue>().0.lock().len() >= cores() {
                thread::sleep(BACKGROUND_PAUSE);
            }
            self.slice_end.set(Instant::now() + SLICE);
        }
        Ok(())
    }
}

/// A place in the queue.
struct Turn {
    thread: Thread,
    queue: Arc<Queue>,
}

impl Turn {
    fn wait(call: &Call) -> Result<Self> {
        let turn = Self { thread: thread::current(), queue: state::process() };
        turn.queue.0.lock().push_back(turn.thread.clone());
        while !turn.queue.0.lock().iter().take(cores()).any(|other| other.id() == turn.thread.id())
        {
            thread::park_timeout(ABORT_POLL);
            call.check()?;
        }
        Ok(turn)
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let mut queue = self.queue.0.lock();
        queue.retain(|other| other.id() != self.thread.id());
        if let Some(admitted) = queue.get(cores() - 1) {
            admitted.unpark();
        }
    }
}
