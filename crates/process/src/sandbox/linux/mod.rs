//! Landlock as the floor, and a supervisor for what Landlock cannot say.
//!
//! Landlock grants whole folders. A seccomp filter also stops each call that names a file or an
//! address until a thread of the server has judged it. Neither needs a namespace or a privilege.

mod caller;
mod calls;
mod copies;
mod created;
mod files;
mod filter;
mod git;
mod processes;
mod refusals;
mod ruleset;
mod servers;
mod services;
mod sockets;
mod supervisor;
#[cfg(test)]
mod tests;

use std::os::fd::{AsRawFd, OwnedFd};
use std::sync::{Arc, OnceLock};
use std::{fs, io, ptr};

use filter::Filter;
use landlock::ABI;
use rustix::process;
use rustix::thread::{self, CapabilitySet};
use supervisor::Supervisor;
use toolbox_core::{Environment, state};

use super::rules::Rules;
use crate::Launch;

/// What root keeps: enough to work on files that are another user's, as in a mounted volume.
/// Several of the others would let it read the server's environment.
const KEPT_CAPABILITIES: CapabilitySet = CapabilitySet::CHOWN
    .union(CapabilitySet::DAC_OVERRIDE)
    .union(CapabilitySet::FOWNER)
    .union(CapabilitySet::FSETID)
    .union(CapabilitySet::SETUID)
    .union(CapabilitySet::SETGID)
    .union(CapabilitySet::NET_BIND_SERVICE);

const ASK_FOR_VERSION: u32 = 1;

#[derive(Clone)]
pub struct Enforcer {
    abi: ABI,
    /// Why there can be no supervisor.
    lack: Option<&'static str>,
    /// Yama lets a process read the memory of its descendants only, so orphans must stay such.
    keeps_orphans: bool,
}

/// What the kernel offers, once that is known.
#[derive(Default)]
struct Detected(OnceLock<Enforcer>);

/// Restrictions that are ready for a child to take on.
pub struct Jail {
    ruleset: OwnedFd,
    filter: Filter,
    keeps_orphans: bool,
    supervisor: Option<Arc<Supervisor>>,
}

/// The server's side of a confined command.
pub struct Supervision(Option<Arc<Supervisor>>);

impl Enforcer {
    /// The outer error is one that may pass, such as a lack of descriptors.
    pub fn detect() -> io::Result<Result<Self, String>> {
        let detected = state::process::<Detected>();
        if let Some(known) = detected.0.get() {
            return Ok(Ok(known.clone()));
        }
        let call = libc::SYS_landlock_create_ruleset;
        // SAFETY: with this flag, the call reads no memory and creates nothing.
        let version = unsafe { libc::syscall(call, ptr::null::<u8>(), 0_usize, ASK_FOR_VERSION) };
        Ok(Self::at(ABI::from(version as i32))?.inspect(|it| drop(detected.0.set(it.clone()))))
    }

    fn at(abi: ABI) -> io::Result<Result<Self, String>> {
        if abi == ABI::Unsupported {
            return Ok(Err("Landlock (Linux 5.13 and later) is absent or turned off, as under gVisor and on AWS Lambda".into()));
        }
        let yama = match fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope") {
            Err(error) if super::is_shortage(&error) => return Err(error),
            scope => scope.ok().and_then(|scope| scope.trim().parse().ok()).unwrap_or(0),
        };
        let may_trace = thread::capabilities(None)?.effective.contains(CapabilitySet::SYS_PTRACE);
        let lack = match Filter::can_supervise() {
            Err(error) if super::is_shortage(&error) => return Err(error),
            Err(_) => {
                Some("seccomp notifications are refused or in use, as inside another sandbox")
            }
            Ok(()) if yama > 2 || (yama == 2 && !may_trace) => {
                Some("kernel.yama.ptrace_scope is above 1")
            }
            Ok(()) if !fs::exists("/proc/self/fd")? => Some("/proc is not mounted"),
            Ok(()) => None,
        };
        Ok(Ok(Self { abi, lack, keeps_orphans: yama == 1 && !may_trace }))
    }

    /// What this system cannot enforce, and why.
    pub fn shortfall(&self) -> Option<String> {
        self.lack.map(|reason| {
            format!("it cannot guard protected files and addresses, because {reason}")
        })
    }

    pub fn confine(
        &self,
        rules: Rules,
        server: &Arc<Environment>,
        launch: &mut Launch,
    ) -> io::Result<Supervision> {
        let is_supervised = self.lack.is_none();
        let ruleset = ruleset::build(&rules, self.abi, is_supervised)?;
        let filter = Filter::new(&rules, self.abi, is_supervised);
        let supervisor =
            is_supervised.then(|| Arc::new(Supervisor::new(rules, server, &launch.env)));
        let keeps_orphans = self.keeps_orphans && is_supervised;
        launch.jail = Some(Jail { ruleset, filter, keeps_orphans, supervisor: supervisor.clone() });
        Ok(Supervision(supervisor))
    }
}

impl Jail {
    /// Confines the calling process for good, and gives the descriptor for [`Self::supervise`]. It
    /// runs in a child that shares the server's memory, so it makes system calls and nothing else.
    pub fn enter(&self) -> io::Result<Option<OwnedFd>> {
        // This also keeps root from regaining its capabilities when it executes a program.
        thread::set_no_new_privs(true)?;
        let mut sets = thread::capabilities(None)?;
        sets.effective &= KEPT_CAPABILITIES;
        sets.permitted &= KEPT_CAPABILITIES;
        sets.inheritable &= KEPT_CAPABILITIES;
        thread::set_capabilities(None, sets)?;
        if self.keeps_orphans {
            process::set_child_subreaper(Some(process::getpid()))?;
        }
        // SAFETY: the call takes a descriptor, which is open, and flags.
        let result =
            unsafe { libc::syscall(libc::SYS_landlock_restrict_self, self.ruleset.as_raw_fd(), 0) };
        if result == 0 { self.filter.install() } else { Err(io::Error::last_os_error()) }
    }

    /// Starts to answer the command's calls. Without an answer, each of them fails.
    pub fn supervise(&self, listener: OwnedFd) -> io::Result<()> {
        self.supervisor.clone().map_or(Ok(()), |supervisor| supervisor.start(listener))
    }
}

impl Supervision {
    pub fn hides_secrets(&self) -> bool {
        self.0.is_some()
    }

    pub fn refusals(&self) -> Vec<String> {
        self.0.as_ref().map(|supervisor| supervisor.refusals.take()).unwrap_or_default()
    }
}

impl Drop for Supervision {
    fn drop(&mut self) {
        self.0.iter().for_each(|supervisor| supervisor.end());
    }
}
