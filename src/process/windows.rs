//! A command as a job object. Only the host holds the job, so its processes die with the host.

use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::process::{ExitStatus, Stdio};
use std::time::Duration;
use std::{io, ptr};

use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
use windows_sys::Win32::Foundation::{ERROR_BAD_EXE_FORMAT, HANDLE, INVALID_HANDLE_VALUE};
use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, TH32CS_SNAPTHREAD, THREADENTRY32, Thread32First, Thread32Next,
};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation,
    SetInformationJobObject, TerminateJobObject,
};
use windows_sys::Win32::System::Threading::{
    CREATE_NO_WINDOW, CREATE_SUSPENDED, OpenThread, ResumeThread, THREAD_SUSPEND_RESUME,
};

use super::Launch;
use super::output::Sink;
use super::running::CHUNK_BYTES;

pub const DEFAULT_PATH: &str = r"C:\Windows\System32;C:\Windows";
pub const NOT_A_PROGRAM: i32 = ERROR_BAD_EXE_FORMAT.cast_signed();

/// How long the job's processes get to die, and so to close the pipes.
const SETTLE: Duration = Duration::from_millis(500);

pub struct Pipes {
    pub stdin: Option<ChildStdin>,
    pub stdout: ChildStdout,
    pub stderr: ChildStderr,
}

pub struct Group {
    job: OwnedHandle,
    leader: Child,
}

/// The standard library runs a `.cmd` or `.bat` file through cmd.exe, and escapes its arguments.
pub fn spawn(launch: &Launch) -> io::Result<(Group, Pipes)> {
    let mut command = Command::new(&launch.program);
    command.args(&launch.args).current_dir(&launch.cwd).env_clear().envs(launch.env.iter());
    // Given an empty pipe, a program such as ripgrep would search that and not the folder.
    command.stdin(if launch.stdin.is_empty() { Stdio::null() } else { Stdio::piped() });
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    if let Some(text) = &launch.verbatim {
        command.raw_arg(text);
    }
    // Suspended, so that it starts nothing before it is in the job.
    command.creation_flags(CREATE_SUSPENDED | CREATE_NO_WINDOW).kill_on_drop(true);

    let job = new_job()?;
    let mut leader = command.spawn()?;
    let (Some(id), Some(process), Some(stdout), Some(stderr)) =
        (leader.id(), leader.raw_handle(), leader.stdout.take(), leader.stderr.take())
    else {
        return Err(io::ErrorKind::BrokenPipe.into());
    };
    // SAFETY: both handles are open.
    check(unsafe { AssignProcessToJobObject(job.as_raw_handle(), process) })?;
    resume(id)?;
    let pipes = Pipes { stdin: leader.stdin.take(), stdout, stderr };
    Ok((Group { job, leader }, pipes))
}

impl Group {
    pub async fn leader_exited(&mut self) {
        let _ = self.leader.wait().await;
    }

    /// Windows has no way to ask a program that has no console.
    pub async fn ask_to_end(&mut self) {}

    /// Kills what is left of the job, and gives the leader's status.
    pub async fn end(&mut self, _: &Pipes) -> Option<ExitStatus> {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.job.as_raw_handle(), 1) };
        tokio::time::timeout(SETTLE, self.leader.wait()).await.ok()?.ok()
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

fn new_job() -> io::Result<OwnedHandle> {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
    let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
    // SAFETY: the handle is new, and the structure is of the class and size that are given.
    unsafe {
        let job = own(CreateJobObjectW(ptr::null(), ptr::null()))?;
        let limits = ptr::from_ref(&limits).cast();
        check(SetInformationJobObject(job.as_raw_handle(), class, limits, size))?;
        Ok(job)
    }
}

/// The standard library keeps the handle of the first thread to itself, so this looks it up.
fn resume(process: u32) -> io::Result<()> {
    let mut entry =
        THREADENTRY32 { dwSize: size_of::<THREADENTRY32>() as u32, ..Default::default() };
    // SAFETY: the handles are new, and the entry states its own size.
    unsafe {
        let threads = own(CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0))?;
        check(Thread32First(threads.as_raw_handle(), &mut entry))?;
        while entry.th32OwnerProcessID != process {
            check(Thread32Next(threads.as_raw_handle(), &mut entry))?;
        }
        let thread = own(OpenThread(THREAD_SUSPEND_RESUME, 0, entry.th32ThreadID))?;
        check((ResumeThread(thread.as_raw_handle()) != u32::MAX).into())
    }
}

/// # Safety
/// `handle` must be what a call that creates one has just returned.
unsafe fn own(handle: HANDLE) -> io::Result<OwnedHandle> {
    check((!handle.is_null() && handle != INVALID_HANDLE_VALUE).into())?;
    // SAFETY: it is valid, and nothing else owns it.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

fn check(succeeded: i32) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
