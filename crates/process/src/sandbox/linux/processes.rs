//! Keeps a command from the other processes of the server's user.

use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::{SystemTime, UNIX_EPOCH};

use parking_lot::Mutex;
use rustix::io::Errno;
use rustix::process::Pid;
use toolbox_core::state;

use super::caller::{Caller, Found};
use super::supervisor::Verdict;
use crate::system::Mark;

pub struct OtherProcesses {
    own: OnceLock<Option<Mark>>,
    running: Arc<Running>,
    /// In seconds.
    started: i64,
}

/// The marks of the root's commands.
#[derive(Default)]
struct Running(Mutex<Vec<Mark>>);

impl OtherProcesses {
    pub fn new(root: &Path) -> Self {
        let started =
            SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |it| it.as_secs() as i64);
        Self { own: OnceLock::new(), running: state::root(root).get(), started }
    }

    /// Learns the command's mark from its first call.
    pub fn meet(&self, caller: &Caller) {
        self.own.get_or_init(|| {
            mark_of(caller.thread as i32).inspect(|mark| self.running.0.lock().push(*mark))
        });
    }

    /// Whether a path in `/proc` is the command line of a process that is not the root's. Such a
    /// line can hold a password. `ps` shows the program's name instead.
    pub fn is_strangers_command(&self, path: &Path) -> bool {
        let number = || path.iter().nth(2)?.to_str()?.parse().ok();
        let is_ours = |pid| mark_of(pid).is_some_and(|mark| self.running.0.lock().contains(&mark));
        path.ends_with("cmdline") && number().is_some_and(|pid| !is_ours(pid))
    }

    /// A terminal that is older than the command is someone else's. The disk's clock lags a little.
    pub fn is_strangers_terminal(&self, found: &Found) -> bool {
        found.path.parent() == Some(Path::new("/dev/pts"))
            && !found.path.ends_with("ptmx")
            && found.stat.is_some_and(|stat| stat.st_ctime < self.started - 1)
    }

    /// Judges `kill`, because before Linux 6.12 Landlock lets `pkill node` end the server.
    pub fn signal(&self, target: i32) -> Verdict {
        // A group is judged by its leader. If that is gone, only the kernel knows who is left.
        let is_gone = || !Path::new(&format!("/proc/{}", target.unsigned_abs())).exists();
        let is_own = || mark_of(target).is_some_and(|mark| self.own.get() == Some(&Some(mark)));
        if target != -1 && (target == 0 || is_own() || is_gone()) {
            Ok(())
        } else {
            Err(Errno::PERM.into())
        }
    }
}

impl Drop for OtherProcesses {
    fn drop(&mut self) {
        self.running.0.lock().retain(|mark| self.own.get() != Some(&Some(*mark)));
    }
}

fn mark_of(process: i32) -> Option<Mark> {
    Mark::of(Pid::from_raw(process.checked_abs()?)?)
}
