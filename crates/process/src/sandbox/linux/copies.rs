//! Gives a command a copy in memory in the place of the file that it opens.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::path::PathBuf;

use rustix::fs::{MemfdFlags, Mode, OFlags, SealFlags, fcntl_add_seals, memfd_create, open};

use super::caller::Caller;

/// A call that waits for its answer.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub listener: BorrowedFd<'a>,
    pub id: u64,
}

/// The copies that are still due, by thread.
///
/// GNU `cp` skips a file whose descriptor has another inode than its path. So it first gets a
/// descriptor of the real file that can neither read nor write. Its next judged call opens the
/// target, and the copy then takes that descriptor's place.
#[derive(Default)]
pub struct DueCopies(HashMap<u32, Due>);

struct Due {
    descriptor: i32,
    path: PathBuf,
    content: Vec<u8>,
}

/// Whether the caller is one of the programs that are built on GNU's `cp`.
pub fn checks_inode(caller: &Caller) -> bool {
    fs::read_link(caller.entry("exe")).is_ok_and(|it| it.ends_with("cp") || it.ends_with("install"))
}

impl Request<'_> {
    /// Gives the caller a descriptor of `content`, and tells its number there.
    pub fn give_copy(self, content: &[u8]) -> io::Result<i32> {
        self.add(in_memory(content)?.as_fd(), None)
    }

    fn add(self, file: BorrowedFd, number: Option<i32>) -> io::Result<i32> {
        let request = libc::seccomp_notif_addfd {
            id: self.id,
            flags: number.map_or(0, |_| libc::SECCOMP_ADDFD_FLAG_SETFD as u32),
            srcfd: file.as_raw_fd() as u32,
            newfd: number.unwrap_or(0) as u32,
            newfd_flags: 0,
        };
        let listener = self.listener.as_raw_fd();
        // SAFETY: this request reads a structure of this type.
        let number = unsafe { libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_ADDFD, &request) };
        if number < 0 { Err(io::Error::last_os_error()) } else { Ok(number) }
    }
}

impl DueCopies {
    /// As [`Request::give_copy`], for a caller that [`checks_inode`].
    pub fn promise(
        &mut self,
        request: Request,
        caller: &Caller,
        path: PathBuf,
        content: Vec<u8>,
    ) -> io::Result<i32> {
        // On Linux both access bits together give neither right, but take both permissions.
        let flags = OFlags::ACCMODE | OFlags::CLOEXEC | OFlags::NOFOLLOW | OFlags::NONBLOCK;
        let Ok(file) = open(&path, flags, Mode::empty()) else {
            return request.give_copy(&content);
        };
        let descriptor = request.add(file.as_fd(), None)?;
        self.0.insert(caller.thread, Due { descriptor, path, content });
        Ok(descriptor)
    }

    /// Puts the caller's copy in place, unless it has closed the file.
    pub fn deliver(&mut self, request: Request, caller: &Caller) -> io::Result<()> {
        let Some(Due { descriptor, path, content }) = self.0.remove(&caller.thread) else {
            return Ok(());
        };
        if fs::read_link(caller.entry(format_args!("fd/{descriptor}"))).is_ok_and(|it| it == path) {
            request.add(in_memory(&content)?.as_fd(), Some(descriptor))?;
        }
        Ok(())
    }
}

fn in_memory(content: &[u8]) -> io::Result<File> {
    let mut file =
        File::from(memfd_create("copy", MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?);
    file.write_all(content)?;
    file.rewind()?;
    fcntl_add_seals(&file, SealFlags::WRITE | SealFlags::GROW | SealFlags::SHRINK)?;
    Ok(file)
}
