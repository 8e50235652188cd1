//! The threads that calls run on.

use std::sync::LazyLock;

use futures_util::FutureExt;
use tokio::runtime::{Builder, Runtime};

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

/// Where `run` is driven, and who ends it on an abort or at the deadline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Execution {
    /// On the shared runtime, so it must not block. The dispatcher drops it.
    Async,
    /// On the shared runtime too, but it awaits [`super::Call::stopped`] itself, to clean up first.
    Graceful,
    /// As `Graceful`, but on a thread that may block until it first waits.
    Eager,
    /// On a thread of its own, so it may block. It polls [`super::Call::check`] to end itself.
    Blocking,
}

impl Execution {
    pub(super) fn starts_on_own_thread(self) -> bool {
        matches!(self, Self::Eager | Self::Blocking)
    }

    /// Straight to the thread that is needed: going by way of a worker doubles a small call's time.
    pub(super) fn spawn(self, task: impl Future<Output = ()> + Send + 'static) {
        match self {
            Self::Async | Self::Graceful => drop(RUNTIME.spawn(task)),
            Self::Blocking => drop(RUNTIME.spawn_blocking(|| RUNTIME.block_on(task))),
            Self::Eager => drop(RUNTIME.spawn_blocking(|| {
                let mut task = Box::pin(task);
                if task.as_mut().now_or_never().is_none() {
                    RUNTIME.spawn(task);
                }
            })),
        }
    }
}
