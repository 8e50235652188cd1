//! The host's helper processes, which all of its databases share.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::Deserialize;
use tokio::sync::Semaphore;
use toolbox_core::{Call, Code, Result, shortage, state};

use crate::{Failure, Query, Rows};

/// Further queries wait their turn.
const MAX_HELPERS: usize = 8;
/// A helper ends after between one and two of these without a query.
const IDLE_TIME: Duration = Duration::from_secs(30);

type Answer = std::result::Result<Rows, Failure>;

/// How to start a process that calls [`serve`](crate::serve).
#[derive(Deserialize)]
pub struct Launch {
    program: PathBuf,
    args: Vec<String>,
    /// All that it gets. The host's `NODE_OPTIONS` would load the application's code into it.
    env: BTreeMap<String, String>,
}

/// Must come before the first query. Starts nothing.
pub fn set_launch(launch: Launch) {
    state::process::<OnceLock<Launch>>().get_or_init(|| launch);
}

struct Pool {
    turns: Semaphore,
    /// With the time of their last use, oldest first.
    idle: Mutex<Vec<(Helper, Instant)>>,
}

impl Default for Pool {
    fn default() -> Self {
        state::runtime().spawn(async {
            loop {
                tokio::time::sleep(IDLE_TIME).await;
                let pool = state::process::<Pool>();
                let is_due = |(_, used): &mut (Helper, Instant)| used.elapsed() >= IDLE_TIME;
                let ended: Vec<_> = pool.idle.lock().extract_if(.., is_due).collect();
                drop(ended);
            }
        });
        Self { turns: Semaphore::new(MAX_HELPERS), idle: Mutex::default() }
    }
}

pub async fn ask(query: &Query, call: &Call) -> Result<Answer> {
    let line: Arc<str> = format!("{}\n", serde_json::json!(query)).into();
    let pool = state::process::<Pool>();
    let _turn = pool.turns.acquire().await;
    loop {
        let waiting = pool.idle.lock().pop();
        let is_new = waiting.is_none();
        let Helper { process, mut pipes } = match waiting {
            Some((helper, _)) => helper,
            None => call.blocking(|_| Helper::start()).await?,
        };
        let line = Arc::clone(&line);
        // `process` stays here. Dropped with this future, it ends the helper and so the wait.
        match call.blocking(move |_| Ok(pipes.exchange(&line).map(|it| (it, pipes)))).await? {
            Ok((answer, pipes)) => {
                pool.idle.lock().push((Helper { process, pipes }, Instant::now()));
                return Ok(answer);
            }
            Err(_) if is_new => {
                return Err(Code::Io.error(
                    "The process that runs SQLite ended without an answer. It may have run out \
                     of memory, so try a smaller query.",
                ));
            }
            // Something may have ended it while it was idle, and a read is safe to repeat.
            Err(_) => {}
        }
    }
}

struct Helper {
    process: Process,
    pipes: Pipes,
}

impl Helper {
    fn start() -> Result<Self> {
        let launch = state::process::<OnceLock<Launch>>();
        let Launch { program, args, env } =
            launch.get().ok_or_else(|| Code::Internal.error("The SQLite helper is not set up."))?;
        let mut command = Command::new(program);
        command.args(args).env_clear().envs(env);
        // Bun would load the settings and scripts of the application's folder.
        command.current_dir(program.parent().unwrap_or(program));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        #[cfg(windows)]
        {
            const CREATE_NO_WINDOW: u32 = 0x0800_0000;
            std::os::windows::process::CommandExt::creation_flags(&mut command, CREATE_NO_WINDOW);
        }
        let mut child = command.spawn().map_err(|error| {
            shortage::behind_start(&error).unwrap_or_else(|| {
                Code::Io.error(format!("Cannot start the process that runs SQLite: {error}."))
            })
        })?;
        let (input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        let output = BufReader::with_capacity(64 << 10, output);
        Ok(Self { process: Process(child), pipes: Pipes { input, output } })
    }
}

struct Pipes {
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

impl Pipes {
    fn exchange(&mut self, question: &str) -> io::Result<Answer> {
        self.input.write_all(question.as_bytes())?;
        let mut answer = String::new();
        self.output.read_line(&mut answer)?;
        Ok(serde_json::from_str(&answer)?)
    }
}

struct Process(Child);

impl Drop for Process {
    /// Waits, so that the database is unlocked by the time that the caller hears of a timeout.
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = tokio::task::block_in_place(|| self.0.wait());
    }
}
