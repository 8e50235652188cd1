//! The system calls that are judged, and where each has its arguments.

use std::path::PathBuf;

use libc::{AT_FDCWD, AT_SYMLINK_FOLLOW, AT_SYMLINK_NOFOLLOW, c_long};

use super::caller::{Caller, Found};
use super::copies::checks_inode;
use super::files::Change;
use super::refusals::Refusal;
use super::supervisor::{Stop, Supervisor, Verdict};

// The libc crate lacks these two on ARM.
const SYS_RENAMEAT: c_long = if cfg!(target_arch = "x86_64") { 264 } else { 38 };
const SYS_FCHMODAT2: c_long = 452;
/// The kernel sends no more in one call.
const MAX_MESSAGES: u64 = 1024;

/// Which arguments name a file.
#[derive(Clone, Copy)]
enum Name {
    Descriptor,
    /// A path at this position.
    Path(usize),
    /// A folder's descriptor at this position, and a path after it.
    At(usize),
}

/// Whether a symlink at the end of the path is followed.
#[derive(Clone, Copy)]
enum Follow {
    Yes,
    No,
    /// As the flags at this position say.
    ByFlags(usize),
}

#[derive(Clone, Copy)]
enum Kind {
    /// The flags follow the path.
    Open(Name),
    #[cfg(target_arch = "x86_64")]
    Creat,
    MakeFolder(Name),
    Make(Name),
    Remove(Name),
    Alter(Name, Follow),
    Rename(Name, Name),
    Link(Name, Name),
    Connect,
    Bind,
    Listen,
    SendTo,
    SendMessages,
}

use Follow::{ByFlags, No, Yes};
use Kind::*;
use Name::{At, Descriptor, Path};

const CALLS: &[(c_long, Kind)] = &[
    (libc::SYS_openat, Open(At(0))),
    (libc::SYS_mkdirat, MakeFolder(At(0))),
    (libc::SYS_mknodat, Make(At(0))),
    (libc::SYS_symlinkat, Make(At(1))),
    (libc::SYS_unlinkat, Remove(At(0))),
    (SYS_RENAMEAT, Rename(At(0), At(2))),
    (libc::SYS_renameat2, Rename(At(0), At(2))),
    (libc::SYS_linkat, Link(At(0), At(2))),
    (libc::SYS_truncate, Alter(Path(0), Yes)),
    (libc::SYS_fchmod, Alter(Descriptor, Yes)),
    (libc::SYS_fchmodat, Alter(At(0), Yes)),
    (SYS_FCHMODAT2, Alter(At(0), ByFlags(3))),
    (libc::SYS_fchown, Alter(Descriptor, Yes)),
    (libc::SYS_fchownat, Alter(At(0), ByFlags(4))),
    (libc::SYS_utimensat, Alter(At(0), ByFlags(3))),
    (libc::SYS_setxattr, Alter(Path(0), Yes)),
    (libc::SYS_lsetxattr, Alter(Path(0), No)),
    (libc::SYS_fsetxattr, Alter(Descriptor, Yes)),
    (libc::SYS_removexattr, Alter(Path(0), Yes)),
    (libc::SYS_lremovexattr, Alter(Path(0), No)),
    (libc::SYS_fremovexattr, Alter(Descriptor, Yes)),
    (libc::SYS_connect, Connect),
    (libc::SYS_bind, Bind),
    (libc::SYS_listen, Listen),
    (libc::SYS_sendto, SendTo),
    (libc::SYS_sendmsg, SendMessages),
    (libc::SYS_sendmmsg, SendMessages),
];

/// Newer architectures have only the calls above.
#[cfg(not(target_arch = "x86_64"))]
const OLD_CALLS: &[(c_long, Kind)] = &[];
#[cfg(target_arch = "x86_64")]
const OLD_CALLS: &[(c_long, Kind)] = &[
    (libc::SYS_open, Open(Path(0))),
    (libc::SYS_creat, Creat),
    (libc::SYS_mkdir, MakeFolder(Path(0))),
    (libc::SYS_mknod, Make(Path(0))),
    (libc::SYS_symlink, Make(Path(1))),
    (libc::SYS_unlink, Remove(Path(0))),
    (libc::SYS_rmdir, Remove(Path(0))),
    (libc::SYS_rename, Rename(Path(0), Path(1))),
    (libc::SYS_link, Link(Path(0), Path(1))),
    (libc::SYS_chmod, Alter(Path(0), Yes)),
    (libc::SYS_chown, Alter(Path(0), Yes)),
    (libc::SYS_lchown, Alter(Path(0), No)),
    (libc::SYS_utime, Alter(Path(0), Yes)),
    (libc::SYS_utimes, Alter(Path(0), Yes)),
    (libc::SYS_futimesat, Alter(At(0), Yes)),
];

/// The calls that always wait for the supervisor.
pub fn judged() -> impl Iterator<Item = c_long> {
    CALLS.iter().chain(OLD_CALLS).map(|(call, _)| *call)
}

pub fn judge(supervisor: &Supervisor, caller: &Caller, call: c_long) -> Verdict {
    let Supervisor { files, sockets, refusals, .. } = supervisor;
    let args = caller.args;
    let has = |at: usize, flag: i32| args[at] as i32 & flag != 0;
    let change = |name, follow, change| match find(caller, name, follow)? {
        Some(found) => files.change(caller, &found, change),
        None => Ok(()),
    };
    let open = |name, flags: i32| {
        let is_new = flags & (libc::O_CREAT | libc::O_EXCL) == libc::O_CREAT | libc::O_EXCL;
        let found = find(caller, name, flags & libc::O_NOFOLLOW == 0 && !is_new)?;
        found.map_or(Ok(()), |found| match files.open(caller, &found, flags, refusals) {
            Err(Stop::Opens(copy)) if checks_inode(caller) => Err(Stop::OpensAs(found.path, copy)),
            verdict => verdict,
        })
    };
    let kind = match CALLS.iter().chain(OLD_CALLS).find(|(known, _)| *known == call) {
        Some((_, kind)) => *kind,
        None if call == libc::SYS_ioctl => Alter(Descriptor, Yes),
        None if call == libc::SYS_kill => return files.others.signal(caller.args[0] as i32),
        // The filter asks about `socket` only when there is no network.
        None => return Err(Stop::Refused(Refusal::Offline, String::new())),
    };
    match kind {
        Open(name @ Path(_)) => open(name, args[1] as i32),
        Open(name) => open(name, args[2] as i32),
        #[cfg(target_arch = "x86_64")]
        Creat => open(Path(0), libc::O_CREAT | libc::O_WRONLY | libc::O_TRUNC),
        MakeFolder(name) => change(name, false, Change::MakeFolder),
        Make(name) => change(name, false, Change::Make),
        Remove(name) => change(name, false, Change::Remove),
        Alter(name, ByFlags(at)) => change(name, !has(at, AT_SYMLINK_NOFOLLOW), Change::Alter),
        Alter(name, follow) => change(name, matches!(follow, Yes), Change::Alter),
        Link(from, to) => {
            // A second name would give the file away, as moving it would.
            change(from, call == libc::SYS_linkat && has(4, AT_SYMLINK_FOLLOW), Change::Link)?;
            change(to, false, Change::Make)
        }
        Rename(from, to) => {
            let Some((from, to)) = find(caller, from, false)?.zip(find(caller, to, false)?) else {
                return Ok(());
            };
            if call == libc::SYS_renameat2 && has(4, libc::RENAME_EXCHANGE as i32) {
                files.rename(caller, &to, &from)?;
            }
            files.rename(caller, &from, &to)
        }
        Connect => sockets.connect(files, caller, args[1], args[2]),
        SendTo => sockets.connect(files, caller, args[4], args[5]),
        Bind => sockets.bind(files, caller),
        Listen => sockets.remember(caller),
        SendMessages => {
            let count = if call == libc::SYS_sendmsg { 1 } else { (args[2] as u32).into() };
            (0..count.min(MAX_MESSAGES)).try_for_each(|index| {
                // Each message starts with the address of its receiver, and the length of that.
                let (mut name, mut length) = ([0; 8], [0; 4]);
                let message = args[1].wrapping_add(index * size_of::<libc::mmsghdr>() as u64);
                caller.read(message, &mut name)?;
                caller.read(message.wrapping_add(8), &mut length)?;
                sockets.connect(
                    files,
                    caller,
                    u64::from_ne_bytes(name),
                    u32::from_ne_bytes(length).into(),
                )
            })
        }
    }
}

fn find(caller: &Caller, name: Name, follow: bool) -> Verdict<Option<Found>> {
    let args = caller.args;
    let (folder, address) = match name {
        Descriptor => (args[0] as i32, 0),
        Path(at) => (AT_FDCWD, args[at]),
        At(at) => (args[at] as i32, args[at + 1]),
    };
    let path = if address == 0 { PathBuf::new() } else { caller.text(address)? };
    Ok(caller.resolve(folder, &path, follow)?)
}
