//! Ends the running groups when the host dies, however it dies.
//!
//! One small shell reads the numbers of the groups from a pipe. Only the host holds the other end,
//! so the kernel closes it even after `SIGKILL`. The shell then kills what is listed, with the
//! rest of each session where `/proc` shows that, and exits.

use std::io::{self, PipeWriter, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use parking_lot::Mutex;
use rustix::process::Pid;

/// It runs in the background of a shell that exits at once, so it is no child of the host.
const SCRIPT: &str = r#"# toolbox-native watchdog
trap '' HUP INT TERM
exec 3<&0
while read -r change group; do
  case $change in
    +) groups="$groups $group " ;;
    -) groups="${groups% $group *}${groups#* $group }" ;;
  esac
done <&3 && for group in $groups; do
  kill -s KILL -- "-$group"
  for process in /proc/[0-9]*; do
    read -r stat < "$process/stat" && set -- ${stat##*) } && [ "$4" = "$group" ] &&
      kill -s KILL "${process#/proc/}"
  done
done &
"#;

static WATCHDOG: Mutex<Watchdog> = Mutex::new(Watchdog { pipe: None, groups: Vec::new() });

struct Watchdog {
    pipe: Option<PipeWriter>,
    groups: Vec<Pid>,
}

/// Starts it ahead of a command, so that the command is not unwatched meanwhile.
pub fn ensure() {
    WATCHDOG.lock().ensure();
}

pub fn watch(group: Pid) {
    let mut watchdog = WATCHDOG.lock();
    watchdog.groups.push(group);
    watchdog.tell('+', group);
    watchdog.ensure();
}

pub fn forget(group: Pid) {
    let mut watchdog = WATCHDOG.lock();
    watchdog.groups.retain(|other| *other != group);
    watchdog.tell('-', group);
}

impl Watchdog {
    /// An image without a shell has no watchdog, and can still run programs.
    fn ensure(&mut self) {
        if self.pipe.is_none() {
            self.pipe = start().ok();
            self.groups.clone().into_iter().for_each(|group| self.tell('+', group));
        }
    }

    /// Lets go of a watchdog that someone has killed, so that the next command starts another.
    fn tell(&mut self, change: char, group: Pid) {
        let line = format!("{change} {}\n", group.as_raw_nonzero());
        self.pipe.take_if(|pipe| pipe.write_all(line.as_bytes()).is_err());
    }
}

fn start() -> io::Result<PipeWriter> {
    let (reader, writer) = io::pipe()?;
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", SCRIPT]).env_clear().current_dir("/").process_group(0);
    shell.stdin(reader).stdout(Stdio::null()).stderr(Stdio::null()).status()?;
    Ok(writer)
}
