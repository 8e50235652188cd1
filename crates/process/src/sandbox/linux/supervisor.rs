//! The thread that answers one command's system calls.
//!
//! It reads a call's arguments, judges them, and lets the kernel go on. A program that changes them
//! in between gets no further than Landlock permits.

use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{io, mem};

use rustix::io::Errno;
use toolbox_core::Environment;

use super::caller::Caller;
use super::calls;
use super::copies::{DueCopies, Request};
use super::files::Files;
use super::refusals::{Refusal, Refusals};
use super::sockets::Sockets;
use crate::Variables;
use crate::sandbox::rules::Rules;

/// Before Linux 6.11 a dead process holds its filter until it is reaped, which may be never.
const CHECK_FOR_END_MS: i32 = 2000;
/// Runs the supervisor on the core of the caller, which waits for it anyway. Needs Linux 6.6.
const SYNC_WAKE_UP: usize = 1;

pub struct Supervisor {
    pub files: Files,
    pub sockets: Sockets,
    pub refusals: Refusals,
    has_ended: AtomicBool,
}

/// Why a call does not go on as it was made.
pub enum Stop {
    /// It fails as it would without the sandbox, or because it cannot be judged.
    Fails(Errno),
    /// It is refused, and the model is told about this path or address.
    Refused(Refusal, String),
    /// It opens a file with this content instead.
    Opens(Vec<u8>),
    /// As `Opens`, for a program that checks that it has opened the file at this path.
    OpensAs(PathBuf, Vec<u8>),
}

pub type Verdict<T = ()> = Result<T, Stop>;

impl From<Errno> for Stop {
    fn from(errno: Errno) -> Self {
        Self::Fails(errno)
    }
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Fails(Errno::from_io_error(&error).unwrap_or(Errno::ACCESS))
    }
}

impl Supervisor {
    pub fn new(rules: Rules, server: &Arc<Environment>, env: &Variables) -> Self {
        Self {
            sockets: Sockets::new(&rules.root, server, env),
            files: Files::new(rules, server),
            refusals: Refusals::default(),
            has_ended: AtomicBool::new(false),
        }
    }

    pub fn start(self: Arc<Self>, listener: OwnedFd) -> io::Result<()> {
        // SAFETY: this request takes a plain number.
        unsafe {
            libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, SYNC_WAKE_UP)
        };
        let thread = std::thread::Builder::new().name("toolbox-sandbox".into());
        thread.spawn(move || self.serve(&listener)).map(drop)
    }

    pub fn end(&self) {
        self.has_ended.store(true, Ordering::Relaxed);
        self.files.created.settle();
    }

    fn serve(&self, listener: &OwnedFd) {
        let mut copies = DueCopies::default();
        while !self.has_ended.load(Ordering::Relaxed) {
            let mut entry =
                libc::pollfd { fd: listener.as_raw_fd(), events: libc::POLLIN, revents: 0 };
            // SAFETY: one entry is given, as the count says.
            unsafe { libc::poll(&mut entry, 1, CHECK_FOR_END_MS) };
            if entry.revents & libc::POLLIN != 0 {
                self.answer(listener, &mut copies);
            } else if entry.revents & libc::POLLHUP != 0 {
                return;
            }
        }
    }

    /// Each request fails, harmlessly, if the caller has been killed meanwhile.
    fn answer(&self, listener: &OwnedFd, copies: &mut DueCopies) {
        // SAFETY: the structure holds only numbers, and the kernel wants them zeroed.
        let mut call: libc::seccomp_notif = unsafe { mem::zeroed() };
        // SAFETY: this request fills in a structure of this type.
        if unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut call) }
            != 0
        {
            return;
        }
        let caller = Caller { thread: call.pid, args: call.data.args };
        self.files.others.meet(&caller);
        let mut reply = libc::seccomp_notif_resp { id: call.id, val: 0, error: 0, flags: 0 };
        let request = Request { listener: listener.as_fd(), id: call.id };
        let mut opens = |descriptor: io::Result<i32>| match descriptor {
            Ok(descriptor) => reply.val = descriptor.into(),
            Err(error) => reply.error = -error.raw_os_error().unwrap_or(libc::EIO),
        };
        let delivered = copies.deliver(request, &caller).map_err(Stop::from);
        match delivered.and_then(|()| calls::judge(self, &caller, call.data.nr.into())) {
            Ok(()) => reply.flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32,
            Err(Stop::Fails(errno)) => reply.error = -errno.raw_os_error(),
            Err(Stop::Refused(refusal, subject)) => {
                self.refusals.add(refusal, subject);
                reply.error = -libc::EACCES;
            }
            Err(Stop::Opens(content)) => opens(request.give_copy(&content)),
            Err(Stop::OpensAs(path, content)) => {
                opens(copies.promise(request, &caller, path, content));
            }
        }
        // SAFETY: this request reads a structure of this type.
        unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &reply) };
    }
}
