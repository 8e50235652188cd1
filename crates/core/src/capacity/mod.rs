//! The process's one budget of threads, memory, descriptors and disk.
//!
//! [`Sizes`] divides it. Work borrows from a [`Pool`], and queues when that is used up. What is kept
//! between calls has a size to stay under.
//!
//! Work takes from the pools in the order of [`Capacity`]'s fields, and holds at most one loan from
//! each. So no two calls wait for each other.

mod meter;
mod pool;
mod sizes;
mod system;
mod threads;

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

pub use meter::{Charge, Meter};
pub use pool::{Loan, Owner, Pool};
pub use sizes::Sizes;
pub use threads::Threads;

use crate::state::capacity;
use crate::{Call, Result, shortage};

/// Work that needs less memory than this does not ask for it. The number of threads bounds its sum.
pub const SMALL_WORK_BYTES: usize = 4 << 20;
const TRIMMED_BYTES: usize = 32 << 20;
const COMPUTE_THREADS: usize = 16;
const LAUNCH_THREADS: usize = 16;

pub struct Capacity {
    /// Threads for calls that read or change a few files on the disk.
    pub(crate) file_calls: Pool,
    /// Threads for calls that go through a whole tree. They are apart, as they can take long.
    pub(crate) walks: Pool,
    /// Places for the calls on a session's commands, which block a thread only now and then.
    pub(crate) remote_commands: Pool,
    /// Threads for calls that wait for a session or an adapter, which may never answer.
    pub remote_calls: Pool,
    pub commands: Pool,
    /// Threads that set up commands on this machine.
    pub launches: Pool,
    pub connections: Pool,
    /// Bytes of replies.
    pub downloads: Pool,
    /// Bytes for [`Call::reserve`]. A transaction locks its paths before this.
    work: Pool,
    /// Threads for [`Call::blocking`].
    compute: Pool,
    pub converters: Pool,

    pub sizes: Sizes,
    /// Bytes of disk.
    pub logs: Meter,
    /// Bytes of memory in conversations that have a `scope`, and in the others.
    pub(crate) scopes: Meter,
    pub(crate) runs: Meter,
    /// For work that holds a loan of a thread or a connection.
    pub threads: Threads,
    /// Apart, so that few threads ever do the work that leaves much memory with the allocator.
    compute_threads: Threads,
    has_freed_memory: AtomicBool,
}

impl Capacity {
    pub(crate) fn of_process() -> Self {
        system::limit_arenas();
        let sizes = Sizes::of_process();
        let per_remote = sizes.remote_calls.div_ceil(4);
        Self {
            file_calls: Pool::new("other calls on files to end", sizes.file_calls),
            walks: Pool::new("other searches, listings and diffs to end", sizes.walks),
            remote_calls: Pool::new("other calls on remote files to end", sizes.remote_calls)
                .with_most_per_owner(per_remote),
            remote_commands: Pool::new("other remote commands to end", 4 * sizes.remote_calls)
                .with_most_per_owner(2 * per_remote),
            commands: Pool::new("other commands to end, so this one did not start", sizes.commands),
            launches: Pool::new("other commands to start, so this one did not", LAUNCH_THREADS),
            connections: Pool::new(
                "other requests to end, so this one was not sent",
                sizes.connections,
            ),
            downloads: Pool::new("memory for the reply", sizes.download_bytes),
            work: Pool::new("memory", sizes.work_bytes),
            compute: Pool::new("a thread", COMPUTE_THREADS),
            converters: Pool::new("other documents to be converted", sizes.converters),
            sizes,
            logs: Meter::default(),
            scopes: Meter::default(),
            runs: Meter::default(),
            threads: Threads::default(),
            compute_threads: Threads::default(),
            has_freed_memory: AtomicBool::new(false),
        }
    }

    /// Has the next sweep hand freed memory back to the system.
    pub(crate) fn note_freed_memory(&self) {
        self.has_freed_memory.store(true, Relaxed);
    }

    pub(crate) fn trim_memory(&self) {
        if self.has_freed_memory.swap(false, Relaxed) {
            system::trim_memory();
        }
    }
}

/// Memory that is set aside for some work, until it is dropped.
#[must_use]
pub struct Reserved(Option<Loan>);

impl Reserved {
    /// Work that is larger than the pool runs alone. It is refused if the system would not map its
    /// memory, because an allocation that fails ends the process.
    fn of(bytes: usize, loan: Loan) -> Result<Self> {
        match system::free_address_space() {
            Some(free) if free < bytes as u64 => Err(shortage::no_memory()),
            _ => Ok(Self(Some(loan))),
        }
    }
}

impl Drop for Reserved {
    fn drop(&mut self) {
        match &self.0 {
            // The next in the queue may be on another thread, which could not use what this freed.
            Some(loan) if loan.amount() >= TRIMMED_BYTES && capacity().work.has_queue() => {
                system::trim_memory()
            }
            Some(_) => capacity().note_freed_memory(),
            None => {}
        }
    }
}

impl Call {
    /// Waits for memory, before work that needs about `bytes` of it.
    pub async fn reserve(&self, bytes: usize) -> Result<Reserved> {
        if bytes < SMALL_WORK_BYTES {
            return Ok(Reserved(None));
        }
        Reserved::of(bytes, capacity().work.take(bytes, self).await?)
    }

    /// As [`Self::reserve`], on a thread that may block.
    pub fn reserve_blocking(&self, bytes: usize) -> Result<Reserved> {
        if bytes < SMALL_WORK_BYTES {
            return Ok(Reserved(None));
        }
        Reserved::of(bytes, capacity().work.take_blocking(bytes, self)?)
    }

    /// Runs blocking or CPU-heavy `work` off the shared runtime.
    pub async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Call) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (loan, call) = (capacity().compute.take(1, self).await?, self.clone());
        let work = move || {
            let _loan = loan;
            call.check().and_then(|()| work(&call))
        };
        capacity().compute_threads.run(work).await?
    }
}
