//! Runs a command on a model's behalf: without secrets, in the sandbox, with bounded output.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::watch::Receiver;
use tokio::task::block_in_place;
use toolbox_core::{Call, Result, state};
use toolbox_secrets::Secrets;
use toolbox_workspace::Root;

use crate::launcher::{Launcher, RunnerOptions};
use crate::running::Running;
use crate::{Command, Launch, Outcome, Variables, queue, sandbox};

/// Updates come more slowly as a command goes on, which bounds their sum.
const MIN_UPDATE_INTERVAL: Duration = Duration::from_millis(100);
const MAX_UPDATE_INTERVAL: Duration = Duration::from_secs(2);
/// A screen shows little, and each update is sent whole.
const MAX_UPDATE_BYTES: usize = 8_000;

pub struct Runner {
    launcher: Launcher,
    /// The root of its last command, and its share in that root's `TMPDIR`.
    used: Mutex<Option<(PathBuf, Arc<()>)>>,
}

/// Counts the runners that have used a root and are not closed.
#[derive(Default)]
struct Users(Arc<()>);

impl Runner {
    pub fn new(options: RunnerOptions) -> Result<Self> {
        Ok(Self { launcher: Launcher::new(options)?, used: Mutex::default() })
    }

    /// Removes the root's `TMPDIR`, unless another runner still uses it. Blocks.
    pub fn close(&self) {
        let Some((root, share)) = self.used.lock().take() else { return };
        drop(share);
        if Arc::strong_count(&state::root(&root).get::<Users>().0) == 1 {
            sandbox::end_temporary(&root);
        }
    }

    /// What the sandbox permits, as a sentence for the model.
    pub fn limits(&self) -> Option<String> {
        self.launcher.limits()
    }

    /// A hint, if `output` of a sandboxed command reads like the sandbox's doing.
    pub fn explain_denial(&self, output: &str) -> Option<String> {
        self.launcher.explain_denial(output)
    }

    /// Runs what `plan` makes of the root and the environment. The command may also write in
    /// `scratch`. If the call takes updates, `update` gets the output so far and the size to fit it
    /// in. Both closures may block.
    pub async fn run(
        &self,
        call: &Call,
        scratch: Option<PathBuf>,
        plan: impl FnOnce(&Root, Variables) -> Result<Launch> + Send,
        update: impl Fn(Outcome, usize) + Send,
    ) -> Result<Outcome> {
        let asked = Instant::now();
        let _turn = queue::turn(call).await?;
        let starting = queue::turn_to_start(call).await?;
        let call = &call.after_queue(asked);
        let (command, running) = block_in_place(|| self.start(call, scratch, plan))?;
        drop(starting);
        let changes = command.changes();
        tokio::select! {
            biased;
            ended = command.follow(running, call) => ended?,
            () = send_updates(&command, changes, call, update), if call.takes_updates() => {}
        }
        let has_timed_out = command.exit().is_some_and(|exit| exit.timeout.is_some());
        if let Some(note) = call.queue_note().filter(|_| has_timed_out) {
            command.add_note(note);
        }
        block_in_place(|| command.outcome()).map_err(|error| {
            error.code.error(format!("The command ran, but its output is withheld. {error}"))
        })
    }

    /// Blocks.
    pub(crate) fn start(
        &self,
        call: &Call,
        scratch: Option<PathBuf>,
        plan: impl FnOnce(&Root, Variables) -> Result<Launch>,
    ) -> Result<(Arc<Command>, Running)> {
        let prepared = self.launcher.prepare(call, scratch, plan)?;
        let share = Arc::clone(&state::root(&prepared.root).get::<Users>().0);
        *self.used.lock() = Some((prepared.root.clone(), share));
        let mut secrets = Secrets::default();
        secrets.add_withheld(call.env()?.0.iter());
        secrets.add_variables(self.launcher.env().iter());
        Command::start(prepared, secrets, call)
    }
}

/// Never ends.
async fn send_updates(
    command: &Arc<Command>,
    mut changes: Receiver<()>,
    call: &Call,
    update: impl Fn(Outcome, usize),
) {
    let started = Instant::now();
    while changes.changed().await.is_ok() {
        let interval = (started.elapsed() / 50).clamp(MIN_UPDATE_INTERVAL, MAX_UPDATE_INTERVAL);
        tokio::time::sleep(interval).await;
        changes.mark_unchanged();
        // Output that cannot be masked is not shown. The result then says why.
        if let Ok(outcome) = block_in_place(|| command.outcome()) {
            update(outcome, MAX_UPDATE_BYTES.min(call.budget().left()));
        }
    }
    std::future::pending().await
}
