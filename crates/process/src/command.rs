//! A command that has started: what it has printed, the secrets to hide in that, and how it ended.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::watch;
use toolbox_core::{Call, Code, Result, Session, ToolError};
use toolbox_secrets::{Mask, Secrets};

use crate::launcher::Prepared;
use crate::output::{Excerpt, Sink, Transcript};
use crate::running::Running;
use crate::sandbox::Confinement;
use crate::{Exit, remote};

/// How long a session gets to tell what secrets it has now.
const SECRETS_PATIENCE: Duration = Duration::from_secs(10);

pub struct Command {
    pub(crate) root: PathBuf,
    pub(crate) transcript: Mutex<Transcript>,
    /// Whether it runs in our sandbox, or in a session.
    pub sandboxed: bool,
    /// Whether it runs in our sandbox.
    pub is_confined: bool,
    secrets: Mutex<(Secrets, SecretFiles)>,
    confinement: Mutex<Option<Confinement>>,
    /// What an ended sandbox refused, or how a session failed, until the model is told.
    notes: Mutex<Vec<String>>,
    exit: OnceLock<Exit>,
    /// Signals more output, and the end.
    changes: watch::Sender<()>,
}

/// Where the files are that a command could print secrets from.
enum SecretFiles {
    Host {
        cwd: PathBuf,
        /// Whether the sandbox keeps the root's `.env` files from it, which spares a search.
        is_blind: bool,
    },
    Session(Session),
    /// In a session that an ended command has let go of, after a last look that may have failed.
    Final(Option<ToolError>),
}

impl SecretFiles {
    /// Blocks.
    fn read(&self, secrets: &mut Secrets, root: &Path) -> Result<()> {
        match self {
            Self::Host { cwd, is_blind } => {
                secrets.read_way(root, cwd)?;
                if *is_blind { Ok(()) } else { secrets.read_tree(root) }
            }
            Self::Session(session) => {
                remote::read_secrets(secrets, session, &Call::default().within(SECRETS_PATIENCE))
            }
            Self::Final(failure) => failure.clone().map_or(Ok(()), Err),
        }
    }
}

/// A command's output at one moment.
pub struct Outcome {
    /// Absent while the command runs.
    pub exit: Option<Exit>,
    pub stdout: Excerpt,
    pub stderr: Excerpt,
    /// Every secret that is known by now.
    pub mask: Arc<Mask>,
    pub command: Arc<Command>,
}

impl Command {
    /// `secrets` are those of the variables. Blocks.
    pub(crate) fn start(
        prepared: Prepared,
        mut secrets: Secrets,
        call: &Call,
    ) -> Result<(Arc<Self>, Running)> {
        let Prepared { root, launch, confinement } = prepared;
        // Read now as well as afterwards, because the command may move the files.
        let files = match call.session() {
            Some(session) => {
                remote::read_secrets(&mut secrets, session, call)?;
                SecretFiles::Session(session.clone())
            }
            None => {
                secrets.read_way(&root, &launch.cwd)?;
                let is_blind = confinement.as_ref().is_some_and(Confinement::hides_secrets);
                SecretFiles::Host { cwd: launch.cwd.clone(), is_blind }
            }
        };
        let transcript = Transcript::new(call.budget().left(), Arc::new(secrets.mask()?));
        let running = launch.start(call)?;
        let command = Self {
            root,
            transcript: transcript.into(),
            sandboxed: confinement.is_some() || call.session().is_some(),
            is_confined: confinement.is_some(),
            secrets: (secrets, files).into(),
            confinement: confinement.into(),
            notes: Mutex::default(),
            exit: OnceLock::new(),
            changes: watch::Sender::new(()),
        };
        Ok((Arc::new(command), running))
    }

    /// Takes in the output until the program exits or `call` stops.
    pub(crate) async fn follow(self: &Arc<Self>, running: Running, call: &Call) -> Result<()> {
        let is_remote = matches!(running, Running::Remote(_));
        let (exit, abort) = running.finish(call, &mut Stream(self, 0), &mut Stream(self, 1)).await;
        self.transcript.lock().finish();
        if let Some(confinement) = self.confinement.lock().take() {
            self.notes.lock().extend(confinement.refusals());
            tokio::task::block_in_place(|| drop(confinement));
        }
        if is_remote {
            let has_failed = abort.as_ref().is_some_and(|error| error.code == Code::Unavailable);
            tokio::task::block_in_place(|| self.leave_session(has_failed));
        }
        self.exit.get_or_init(|| exit);
        self.changes.send_replace(());
        abort.map_or(Ok(()), Err)
    }

    /// A log that is kept must not hold the line open. Blocks.
    fn leave_session(&self, has_failed: bool) {
        let (secrets, files) = &mut *self.secrets.lock();
        let last_look = if has_failed { Ok(()) } else { files.read(secrets, &self.root) };
        *files = SecretFiles::Final(last_look.err());
    }

    pub(crate) fn add_note(&self, note: String) {
        self.notes.lock().push(note);
    }

    /// Absent while the command runs.
    pub fn exit(&self) -> Option<&Exit> {
        self.exit.get()
    }

    pub(crate) fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    pub(crate) async fn ended(&self) {
        let _ = self.changes().wait_for(|()| self.exit().is_some()).await;
    }

    /// Looks for secrets again, because the command may have written new ones. Blocks.
    pub fn refresh_mask(&self) -> Result<Arc<Mask>> {
        let (secrets, files) = &mut *self.secrets.lock();
        files.read(secrets, &self.root)?;
        let mask = Arc::new(secrets.mask()?);
        self.transcript.lock().mask = Arc::clone(&mask);
        Ok(mask)
    }

    /// Blocks.
    pub(crate) fn outcome(self: &Arc<Self>) -> Result<Outcome> {
        let exit = self.exit().cloned();
        let mask = self.refresh_mask()?;
        let [stdout, stderr] = self.transcript.lock().excerpts();
        Ok(Outcome { exit, stdout, stderr, mask, command: Arc::clone(self) })
    }

    /// As [`Self::outcome`], with the place in the log up to which it shows the output. From then on
    /// only the log is kept.
    pub(crate) fn first_outcome(self: &Arc<Self>) -> Result<(Outcome, usize)> {
        let exit = self.exit().cloned();
        let mask = self.refresh_mask()?;
        let mut transcript = self.transcript.lock();
        transcript.flush();
        let [stdout, stderr] = transcript.excerpts();
        transcript.keep_only_log();
        let outcome = Outcome { exit, stdout, stderr, mask, command: Arc::clone(self) };
        Ok((outcome, transcript.log.end()))
    }

    /// Sentences on what the sandbox has refused since the last time that this was asked.
    pub fn take_refusals(&self) -> Vec<String> {
        let refusals = self.confinement.lock().as_ref().map(Confinement::refusals);
        self.notes.lock().drain(..).chain(refusals.into_iter().flatten()).collect()
    }

    /// How many frames of redrawn lines are left out of its output.
    pub fn folded_frames(&self) -> usize {
        self.transcript.lock().folded()
    }
}

impl Outcome {
    /// Cleans text that the command wrote to its scratch folder, as its output was cleaned.
    pub fn clean(&self, text: &str, limit: usize) -> Excerpt {
        Excerpt::of(text, limit, &self.mask)
    }

    /// Both streams within `limit` bytes, and whether either was cut. Each has a right to half, and
    /// gets what the other does not need.
    pub fn fit(&self, limit: usize) -> ([String; 2], bool) {
        let for_stderr = self.stderr.size().min(limit - self.stdout.size().min(limit / 2));
        let (stdout, is_stdout_cut) = self.stdout.fit(limit - for_stderr);
        let (stderr, is_stderr_cut) = self.stderr.fit(for_stderr);
        ([stdout, stderr], is_stdout_cut || is_stderr_cut)
    }
}

/// One of a command's two streams, by its number.
struct Stream<'a>(&'a Command, usize);

impl Sink for Stream<'_> {
    fn push(&mut self, bytes: &[u8]) {
        self.0.transcript.lock().push(self.1, bytes);
        self.0.changes.send_replace(());
    }
}
