//! A command as a job object. Only the server holds the job, so its processes die with the server.

use std::io::{self, Write};
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap, CreationFlags, JobObject, KillOnDrop};
use tempfile::TempPath;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};

use crate::Launch;
use crate::batch;
use crate::output::Sink;
use crate::running::CHUNK_BYTES;

pub const DEFAULT_PATH: &str = r"C:\Windows\System32;C:\Windows";
/// `ERROR_BAD_EXE_FORMAT`.
pub const NOT_A_PROGRAM: i32 = 193;
const CREATE_NO_WINDOW: u32 = 0x0800_0000;

/// How long the job's processes get to die, and so to close the pipes.
const SETTLE: Duration = Duration::from_millis(500);

pub struct Pipes {
    pub stdin: Option<ChildStdin>,
    pub stdout: ChildStdout,
    pub stderr: ChildStderr,
}

pub struct Group {
    job: Box<dyn ChildWrapper>,
    _script: Option<TempPath>,
}

/// The standard library runs a `.cmd` or `.bat` file through cmd.exe, and escapes its arguments.
pub fn spawn(launch: &Launch) -> io::Result<(Group, Pipes)> {
    let mut command = Command::new(&launch.program);
    command.args(&launch.args).current_dir(&launch.cwd).env_clear().envs(launch.env.iter());
    // Given an empty pipe, a program such as ripgrep would search that and not the folder.
    command.stdin(if launch.stdin.is_empty() { Stdio::null() } else { Stdio::piped() });
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let text = launch.cmd_text.as_deref().map(str::trim);
    let script = text.filter(|text| batch::is_needed(text)).map(batch_file).transpose()?;
    if let Some(text) = text {
        let call = script.as_ref().map(|path| format!("\"{}\"", path.display()));
        // With /s, cmd.exe only takes off the outer pair of quotes.
        command.raw_arg(format!("/d /s /c \"{}\"", call.as_deref().unwrap_or(text)));
    }
    let mut command = CommandWrap::from(command);
    command.wrap(CreationFlags(CREATE_NO_WINDOW)).wrap(KillOnDrop).wrap(JobObject);
    let mut job = command.spawn()?;
    let (stdout, stderr) =
        job.stdout().take().zip(job.stderr().take()).ok_or(io::ErrorKind::BrokenPipe)?;
    let pipes = Pipes { stdin: job.stdin().take(), stdout, stderr };
    Ok((Group { job, _script: script }, pipes))
}

fn batch_file(text: &str) -> io::Result<TempPath> {
    let mut file = tempfile::Builder::new().suffix(".cmd").tempfile()?;
    let is_batch = |line: &str| {
        let program = line.split_whitespace().next().and_then(|word| which::which(word).ok());
        program.is_some_and(|path| {
            path.extension().is_some_and(|end| {
                end.eq_ignore_ascii_case("cmd") || end.eq_ignore_ascii_case("bat")
            })
        })
    };
    file.write_all(batch::script(text, is_batch).as_bytes())?;
    Ok(file.into_temp_path())
}

impl Group {
    pub async fn leader_exited(&mut self) {
        let _ = self.job.inner_mut().wait().await;
    }

    /// Windows has no way to ask a program that has no console.
    pub async fn ask_to_end(&mut self) {}

    /// Kills what is left of the job, and gives the leader's status.
    pub async fn end(&mut self) -> Option<ExitStatus> {
        let _ = self.job.start_kill();
        tokio::time::timeout(SETTLE, self.job.inner_mut().wait()).await.ok()?.ok()
    }

    /// The job does not tell what it held, so none are reported.
    pub fn had_leftovers(&self) -> bool {
        false
    }
}

/// No process can leave the job, so the pipe closes as soon as they have all died.
pub async fn drain(mut pipe: impl AsyncRead + Unpin, sink: &mut impl Sink) {
    let _ = tokio::time::timeout(SETTLE, pump(&mut pipe, sink)).await;
}

pub async fn pump(pipe: &mut (impl AsyncRead + Unpin), sink: &mut impl Sink) {
    let mut chunk = Vec::with_capacity(CHUNK_BYTES);
    while pipe.read_buf(&mut chunk).await.is_ok_and(|count| count > 0) {
        sink.push(&chunk);
        chunk.clear();
    }
}

pub fn signal_name(_: ExitStatus) -> Option<String> {
    None
}
