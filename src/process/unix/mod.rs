//! A command as a session of its own, with no terminal to prompt on.
//!
//! Children are awaited without `SIGCHLD`, whose handler belongs to the host.

mod session;
#[cfg(target_os = "linux")]
mod vfork;
mod watchdog;

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use rustix::io::{Errno, retry_on_intr};
use rustix::process::{self, Pid, Signal, WaitId, WaitIdOptions, WaitOptions};
use tokio::net::unix::pipe::{Receiver, Sender};
#[cfg(target_os = "linux")]
use vfork::start;

use super::Launch;
use super::output::Sink;

pub const DEFAULT_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

/// How long programs get to remove their lock files after `SIGTERM`.
const GRACE: Duration = Duration::from_millis(500);
/// How long killed programs get to vanish.
const SETTLE: Duration = Duration::from_millis(500);
/// Enough for `ls` or `cat`.
const SHORT_RUN_MS: libc::c_int = 2;
/// Beside a run of this length, a search of all processes costs next to nothing.
const LONG_RUN: Duration = Duration::from_millis(50);
/// The most that a pipe can be made to hold, by default.
const MAX_PIPE_BYTES: u64 = 1 << 20;

pub struct Pipes {
    pub stdin: Option<Sender>,
    pub stdout: Receiver,
    pub stderr: Receiver,
}

pub struct Group {
    leader: Pid,
    /// Whether the leader was seen to exit while it was being started.
    has_exited: bool,
    status: Option<ExitStatus>,
    /// From then on its number may be another group's, so it is never signalled again.
    is_gone: bool,
    started: Instant,
    /// Whether to search the session for other groups, such as the one that `timeout` makes. That
    /// takes a good part of the time of a short program.
    may_have_strays: bool,
}

pub fn spawn(launch: &Launch) -> io::Result<(Group, Pipes)> {
    let (stdin, stdout, stderr) = (io::pipe()?, io::pipe()?, io::pipe()?);
    let feed = (!launch.stdin.is_empty()).then_some(stdin.1);
    watchdog::ensure();
    let leader = start(launch, [stdin.0.into(), stdout.1.into(), stderr.1.into()])?;
    watchdog::watch(leader);
    let may_have_strays = launch.args.first().is_some_and(|flag| flag == "-c" || flag == "-lc");
    let started = Instant::now();
    let mut group =
        Group { leader, has_exited: false, status: None, is_gone: false, started, may_have_strays };
    let pipes = Pipes {
        stdin: feed.map(|pipe| Sender::from_owned_fd(pipe.into())).transpose()?,
        stdout: Receiver::from_owned_fd(stdout.0.into())?,
        stderr: Receiver::from_owned_fd(stderr.0.into())?,
    };
    group.has_exited = pipes.stdin.is_none() && exits_at_once(leader);
    Ok((group, pipes))
}

/// Waits a moment on this thread. A short program is then over before the runtime is involved,
/// whose hand-overs between threads would be much of its time.
fn exits_at_once(leader: Pid) -> bool {
    exit_handle(leader).is_some_and(|handle| poll(&handle, libc::POLLIN, SHORT_RUN_MS) != 0)
}

/// A descriptor that becomes readable when the process exits.
#[cfg(target_os = "linux")]
fn exit_handle(pid: Pid) -> Option<OwnedFd> {
    process::pidfd_open(pid, process::PidfdFlags::empty()).ok()
}

#[cfg(not(target_os = "linux"))]
fn exit_handle(_: Pid) -> Option<OwnedFd> {
    None
}

#[cfg(not(target_os = "linux"))]
fn start(launch: &Launch, [stdin, stdout, stderr]: [OwnedFd; 3]) -> io::Result<Pid> {
    use std::os::unix::process::CommandExt;

    let mut command = std::process::Command::new(&launch.program);
    command.arg0(&launch.name).args(&launch.args).current_dir(&launch.cwd);
    command.env_clear().envs(launch.env.iter()).stdin(stdin).stdout(stdout).stderr(stderr);
    // SAFETY: `setsid` is async-signal-safe, and the closure allocates nothing.
    unsafe { command.pre_exec(|| Ok(process::setsid().map(drop)?)) };
    Ok(Pid::from_child(&command.spawn()?))
}

impl Group {
    /// Leaves the leader unreaped, which keeps the group's number from being reused.
    pub async fn leader_exited(&mut self) {
        let leader = self.leader;
        if self.has_exited {
            return;
        }
        if let Some(handle) = exit_handle(leader)
            // SAFETY: an owned descriptor stays open, and the same, for as long as it is held.
            && let Ok(handle) = unsafe { tokio::io::unix::AsyncFd::register(handle) }
            && handle.readable().await.is_ok()
        {
            return;
        }
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        let wait = move || retry_on_intr(|| process::waitid(WaitId::Pid(leader), options)).is_ok();
        let _ = tokio::task::spawn_blocking(wait).await;
    }

    pub async fn ask_to_end(&mut self) {
        self.may_have_strays = true;
        self.signal(Signal::TERM);
        self.signal_strays(Some(Signal::TERM));
        self.await_gone(GRACE, None).await;
    }

    /// Kills what is left of the session, and gives the leader's status.
    pub async fn end(&mut self, pipes: &Pipes) -> Option<ExitStatus> {
        self.may_have_strays |= self.started.elapsed() >= LONG_RUN || pipes.are_held();
        self.signal(Signal::KILL);
        self.await_gone(SETTLE, Some(Signal::KILL)).await;
        self.status
    }

    fn signal(&self, signal: Signal) {
        if !self.is_gone {
            let _ = process::kill_process_group(self.leader, signal);
        }
    }

    /// Tells whether the session has other groups that are alive, and sends them `signal`.
    fn signal_strays(&self, signal: Option<Signal>) -> bool {
        if self.is_gone || !self.may_have_strays {
            return false;
        }
        let mut groups = session::living_groups(self.leader).unwrap_or_default();
        groups.remove(&self.leader);
        if let Some(signal) = signal {
            for &group in &groups {
                let _ = process::kill_process_group(group, signal);
            }
        }
        !groups.is_empty()
    }

    async fn await_gone(&mut self, patience: Duration, for_strays: Option<Signal>) {
        let deadline = Instant::now() + patience;
        while !self.is_gone {
            let has_strays = self.signal_strays(for_strays);
            // The whole group, because a host that is process 1 of a container inherits orphans.
            while let Ok(Some((pid, status))) = process::waitpgid(self.leader, WaitOptions::NOHANG)
            {
                if pid == self.leader {
                    self.status = Some(ExitStatus::from_raw(status.as_raw()));
                }
            }
            self.is_gone =
                !has_strays && process::test_kill_process_group(self.leader) == Err(Errno::SRCH);
            if self.is_gone || Instant::now() >= deadline || self.has_only_zombies() {
                break;
            }
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
    }

    /// Dead orphans stay in the group until init reaps them, which in a container can be never.
    fn has_only_zombies(&self) -> bool {
        self.status.is_some()
            && session::living_groups(self.leader).is_some_and(|groups| groups.is_empty())
    }
}

impl Pipes {
    /// Whether some process can still write to the output.
    fn are_held(&self) -> bool {
        !(is_orphaned(&self.stdout) && is_orphaned(&self.stderr))
    }
}

/// Whether the other end of a pipe is closed.
fn is_orphaned(pipe: &impl AsRawFd) -> bool {
    poll(pipe, 0, 0) & (libc::POLLHUP | libc::POLLERR) != 0
}

fn poll(file: &impl AsRawFd, events: libc::c_short, milliseconds: libc::c_int) -> libc::c_short {
    let mut entry = libc::pollfd { fd: file.as_raw_fd(), events, revents: 0 };
    // SAFETY: one entry is given, as the count says.
    unsafe { libc::poll(&mut entry, 1, milliseconds) };
    entry.revents
}

impl Drop for Group {
    fn drop(&mut self) {
        self.may_have_strays = true;
        self.signal(Signal::KILL);
        self.signal_strays(Some(Signal::KILL));
        let leader = self.leader;
        watchdog::forget(leader);
        if !self.is_gone {
            // A process with much memory, or stuck on a disk, takes a while to die.
            let reap = move || {
                while retry_on_intr(|| process::waitpgid(leader, WaitOptions::empty())).is_ok() {}
            };
            let _ = std::thread::Builder::new().spawn(reap);
        }
    }
}

/// Takes what the pipe holds now, without waiting for its other end to close.
pub async fn drain(pipe: Receiver, sink: &mut impl Sink) {
    // Past tokio, which may not have heard yet that there is something to read.
    let Ok(pipe): io::Result<OwnedFd> = pipe.into_nonblocking_fd() else { return };
    let mut rest = Vec::new();
    let _ = File::from(pipe).take(MAX_PIPE_BYTES).read_to_end(&mut rest);
    sink.push(&rest);
}

pub fn signal_name(status: ExitStatus) -> Option<String> {
    let name = match status.signal()? {
        libc::SIGABRT => "ABRT",
        libc::SIGALRM => "ALRM",
        libc::SIGBUS => "BUS",
        libc::SIGFPE => "FPE",
        libc::SIGHUP => "HUP",
        libc::SIGILL => "ILL",
        libc::SIGINT => "INT",
        libc::SIGKILL => "KILL",
        libc::SIGPIPE => "PIPE",
        libc::SIGQUIT => "QUIT",
        libc::SIGSEGV => "SEGV",
        libc::SIGSYS => "SYS",
        libc::SIGTERM => "TERM",
        libc::SIGTRAP => "TRAP",
        libc::SIGUSR1 => "USR1",
        libc::SIGUSR2 => "USR2",
        libc::SIGXCPU => "XCPU",
        libc::SIGXFSZ => "XFSZ",
        number => return Some(format!("SIG{number}")),
    };
    Some(format!("SIG{name}"))
}
