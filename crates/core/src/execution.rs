//! The threads that calls run on.

use std::time::Instant;

use crate::capacity::{Loan, Owner};
use crate::state::{capacity, runtime};
use crate::{Call, Result, shortage};

/// Where `run` is driven, and who ends it on an abort or at the deadline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Execution {
    /// On the shared runtime, so it must not block. The dispatcher drops it.
    Async,
    /// On the shared runtime too, but it awaits [`crate::Call::stopped`] itself, to clean up first.
    Graceful,
    /// On a thread of its own, so it may block. It polls [`crate::Call::check`] to end itself.
    Blocking,
    /// As `Blocking`, for work on a whole tree. Calls on single files never queue behind it.
    Walking,
}

impl Execution {
    /// Runs `task` once it has its turn, and gives its outcome to `reply`.
    pub(crate) fn spawn<Task: Future<Output = Result<String>> + Send + 'static>(
        self,
        tool: &str,
        call: Call,
        task: impl FnOnce(Call) -> Task + Send + 'static,
        reply: impl FnOnce(Result<String>) + Send + 'static,
    ) {
        // A root's tools count apart, so that its listing does not wait for its searches.
        let of_tool = Owner::of((call.owner(), tool));
        let (pool, owner) = match self {
            Self::Async | Self::Graceful if call.session().is_some() => {
                return drop(runtime().spawn(async move {
                    let since = Instant::now();
                    match capacity().remote_commands.take(1, &call).await {
                        Ok(_loan) => reply(task(call.after_queue(since)).await),
                        Err(error) => reply(Err(error)),
                    }
                }));
            }
            Self::Async | Self::Graceful => {
                return drop(runtime().spawn(async move { reply(task(call).await) }));
            }
            _ if call.is_remote() => (&capacity().remote_calls, call.owner()),
            Self::Blocking => (&capacity().file_calls, of_tool),
            Self::Walking => (&capacity().walks, of_tool),
        };
        match pool.request(owner, 1) {
            // Straight to its thread: going by way of a worker doubles a small call's time.
            Ok(loan) => on_thread(loan, task(call), reply),
            Err(ticket) => drop(runtime().spawn(async move {
                match ticket.wait(&call).await {
                    Ok(loan) => on_thread(loan, task(call.after_queue(call.started())), reply),
                    Err(error) => reply(Err(error)),
                }
            })),
        }
    }
}

fn on_thread(
    loan: Loan,
    task: impl Future<Output = Result<String>> + Send + 'static,
    reply: impl FnOnce(Result<String>) + Send + 'static,
) {
    match capacity().threads.hire() {
        Ok(run) => run(Box::new(move || {
            let outcome = shortage::watch(|| runtime().block_on(task));
            Box::new(move || {
                drop(loan);
                reply(outcome);
            })
        })),
        Err(_) => reply(Err(shortage::no_thread())),
    }
}
