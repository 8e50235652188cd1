//! Commands that outlive their call: those in the background, and those whose log is still wanted.
//!
//! A job belongs to a root and a scope. Within those its id is all that a call needs, so the id
//! works in any later turn, and cannot be guessed.

mod job;
mod reading;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

pub use job::Job;
use parking_lot::Mutex;
pub use reading::{Found, Page};
use tokio::sync::{OwnedSemaphorePermit, RwLock, Semaphore};
use tokio::task::block_in_place;
use toolbox_core::budget::clip;
use toolbox_core::state::capacity;
use toolbox_core::{Call, Code, Result, ToolError, TypeMap, shortage, state};
use toolbox_workspace::Root;

use crate::running::Input;
use crate::{Command, Launch, Outcome, Runner, Variables, queue};

const MAX_RUNNING_IN_ROOT: usize = 32;
/// Past this, or the process's share for logs, the log that was used longest ago goes.
const MAX_ENDED_IN_ROOT: usize = 64;

/// Every job of the process, oldest first.
struct Table {
    jobs: Mutex<Vec<Arc<Job>>>,
    places: Arc<Semaphore>,
}

impl Default for Table {
    fn default() -> Self {
        let places = Arc::new(Semaphore::new(capacity().sizes.jobs));
        Self { jobs: Mutex::default(), places }
    }
}

struct RootPlaces(Arc<Semaphore>);

impl Default for RootPlaces {
    fn default() -> Self {
        let half = capacity().sizes.jobs.div_ceil(2);
        Self(Arc::new(Semaphore::new(MAX_RUNNING_IN_ROOT.min(half))))
    }
}

/// What a running job counts against.
struct Places {
    _permits: [OwnedSemaphorePermit; 2],
    /// The root's count lasts only while its state is held.
    _root_state: Arc<TypeMap>,
}

/// Starts the jobs of one tool, and can end them all.
pub struct Jobs {
    /// A job ends when no call has named it for this long.
    idle_time: Duration,
    identity: Arc<()>,
    /// When it was last closed. A start holds this until its job is in the table.
    closed: RwLock<Option<Instant>>,
}

impl Jobs {
    pub fn new(idle_time: Duration) -> Self {
        Self { idle_time, identity: Arc::default(), closed: RwLock::default() }
    }

    /// Starts what `plan` makes as a job, and gives its first output. `label` is for lists.
    pub async fn start(
        &self,
        runner: &Runner,
        call: &Call,
        label: &str,
        plan: impl FnOnce(&Root, Variables) -> Result<Launch> + Send,
    ) -> Result<(Arc<Job>, Outcome)> {
        let (mut places, mut takes_input) = (None, false);
        let plan = |root: &Root, env| {
            let root_state = state::root(&root.key());
            let in_root = take_place(&root_state.get::<RootPlaces>().0).ok_or_else(root_is_full)?;
            let in_process =
                take_place(&state::process::<Table>().places).ok_or_else(server_is_full)?;
            places = Some(Places { _permits: [in_root, in_process], _root_state: root_state });
            let mut launch = plan(root, env)?;
            takes_input = launch.stdin.is_empty();
            launch.keeps_input = takes_input;
            Ok(launch)
        };
        let turns = (queue::turn(call).await?, queue::turn_to_start(call).await?);
        let closed = self.closed.read().await;
        let (command, mut running) = block_in_place(|| runner.start(call, None, plan))?;
        drop(turns);
        let input = takes_input.then(|| running.take_input()).flatten();
        let lacks_input = takes_input && input.is_none();
        let job = self.enter(command, call, label, input)?;
        job.lacks_input.store(lacks_input, Relaxed);
        *job.places.lock() = places;
        // `close` can overtake a call that was made before it.
        if closed.is_some_and(|closed| call.started() <= closed) {
            job.life.cancel();
        }
        drop(closed);
        let followed = Arc::clone(&job);
        state::runtime().spawn(async move {
            let ended = followed.command.follow(running, &followed.life).await;
            // A stop is no news, but a session that has failed is.
            if let Some(failure) = ended.err().filter(|error| error.code != Code::Internal) {
                followed.command.add_note(failure.message);
            }
            followed.release().await;
            trim(&followed.command.root);
        });
        let first = job.first_output(call).await;
        if first.is_err() {
            // The model never learns the id.
            job.stop().await;
        }
        Ok((job, first?))
    }

    /// Keeps the log of a command that has ended.
    pub fn keep(&self, command: &Arc<Command>, call: &Call, label: &str) -> Result<Arc<Job>> {
        command.transcript.lock().keep_only_log();
        let job = self.enter(Arc::clone(command), call, label, None)?;
        trim(&command.root);
        Ok(job)
    }

    /// Whether every job that this has started is gone, with its log.
    pub fn is_empty(&self) -> bool {
        Arc::strong_count(&self.identity) == 1
    }

    /// Stops each job that this has started or is starting, and drops its log.
    pub async fn close(&self) {
        let now = Instant::now();
        *self.closed.write().await = Some(now);
        let own = select(|job| Arc::ptr_eq(&job.starter, &self.identity));
        own.iter().for_each(|job| job.life.cancel());
        for job in own {
            job.stop().await;
        }
    }

    fn enter(
        &self,
        command: Arc<Command>,
        call: &Call,
        label: &str,
        input: Option<Input>,
    ) -> Result<Arc<Job>> {
        let job = Arc::new(Job::new(self, command, call, label, input)?);
        state::process::<Table>().jobs.lock().push(Arc::clone(&job));
        state::runtime().spawn(Arc::clone(&job).expire(self.idle_time));
        Ok(job)
    }
}

/// The job with this id, if it is of the call's root and scope.
pub fn find(root: &Path, call: &Call, id: &str) -> Result<Arc<Job>> {
    select(|job| job.id == id.trim() && job.is_reachable(root, call)).pop().ok_or_else(|| {
        let reasons =
            "it is unknown, was stopped or has expired. The operation list shows the rest";
        Code::NotFound.error(format!("There is no job {}: {reasons}.", clip(id, 100)))
    })
}

/// The jobs of the call's conversation.
pub fn list(root: &Path, call: &Call) -> Vec<Arc<Job>> {
    select(|job| job.is_reachable(root, call) && job.is_of_conversation(call))
}

fn select(is_wanted: impl Fn(&Job) -> bool) -> Vec<Arc<Job>> {
    state::process::<Table>().jobs.lock().iter().filter(|job| is_wanted(job)).cloned().collect()
}

fn remove(job: &Job) {
    state::process::<Table>().jobs.lock().retain(|other| other.id != job.id);
}

fn take_place(places: &Arc<Semaphore>) -> Option<OwnedSemaphorePermit> {
    Arc::clone(places).try_acquire_owned().ok()
}

fn root_is_full() -> ToolError {
    Code::TooLarge.error("No more jobs can run in this workspace at once. Stop one first.")
}

/// The jobs may all be other users', so the model may have none to stop.
fn server_is_full() -> ToolError {
    shortage::report("The server is running as many jobs as it can")
}

/// Drops the logs of ended jobs that are past a cap, now that `root` has one more.
fn trim(root: &Path) {
    let mut ended = select(|job| job.command.exit().is_some());
    ended.sort_by_cached_key(|job| std::cmp::Reverse(job.last_use()));
    // The other half of the disk for logs is for commands that are running.
    let (most, most_bytes) = (capacity().sizes.logs, capacity().sizes.log_bytes / 2);
    let (mut count, mut in_root, mut bytes) = (0, 0, 0);
    for job in ended {
        let is_in_root = job.command.root == root;
        let size = job.command.transcript.lock().log.disk_bytes();
        if count == most
            || (is_in_root && in_root == MAX_ENDED_IN_ROOT)
            || bytes + size > most_bytes
        {
            job.life.cancel();
            remove(&job);
        } else {
            (count, in_root, bytes) = (count + 1, in_root + usize::from(is_in_root), bytes + size);
        }
    }
}
