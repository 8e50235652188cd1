//! Tells when the system is out of descriptors, memory, threads or disk.
//!
//! Much code goes on without a file that it cannot read, as git does without an ignore file. After
//! a shortage that would give a wrong result. So the code that opens files calls [`note`], and
//! whoever runs the work does so under [`watch`], and fails it.

use std::cell::Cell;
use std::error::Error;
use std::fs::File;
use std::io::{self, ErrorKind};

use crate::{Code, Result, ToolError};

/// More than the work that has just failed can have given back.
const PROBED_DESCRIPTORS: usize = 12;
const NO_MEMORY: &str = "The server is out of memory";

thread_local! {
    /// Present under `watch`. It holds what this thread has lacked, if anything.
    static LACKED: Cell<Option<Option<&'static str>>> = const { Cell::new(None) };
}

/// The error to report, if a shortage is among the causes of `error`.
pub fn behind(error: &(dyn Error + 'static)) -> Option<ToolError> {
    io_causes(error).find_map(lack).map(report)
}

fn io_causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a io::Error> {
    std::iter::successors(Some(error), |&cause| beneath(cause))
        .filter_map(|cause| cause.downcast_ref())
}

/// The cause of an error. The `source` of an I/O error skips the error that it wraps.
pub fn beneath<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a (dyn Error + 'static)> {
    match error.downcast_ref::<io::Error>() {
        Some(error) => error.get_ref().map(|inner| inner as _),
        None => error.source(),
    }
}

/// Fails if hardly a descriptor is free, for after a library that does not tell why it failed.
pub fn probe() -> Result<()> {
    let opened: io::Result<Vec<_>> = (0..PROBED_DESCRIPTORS).map(|_| File::open("/")).collect();
    opened.err().as_ref().and_then(lack).map_or(Ok(()), |lack| Err(report(lack)))
}

/// Runs `work`, during which [`check`] fails once a shortage has been noted on this thread.
pub fn watch<T>(work: impl FnOnce() -> T) -> T {
    let outer = LACKED.replace(Some(None));
    let result = work();
    LACKED.set(outer);
    result
}

pub fn note(error: &io::Error) {
    if LACKED.get() == Some(None) {
        LACKED.set(Some(lack(error)));
    }
}

pub fn check() -> Result<()> {
    LACKED.get().flatten().map_or(Ok(()), |lack| Err(report(lack)))
}

/// The error for a thread that could not be started.
pub fn no_thread() -> ToolError {
    report("The server cannot start more threads or processes")
}

/// The error for memory that the system would refuse. It is noted, too.
pub(crate) fn no_memory() -> ToolError {
    note(&ErrorKind::OutOfMemory.into());
    report(NO_MEMORY)
}

fn lack(error: &io::Error) -> Option<&'static str> {
    #[cfg(unix)]
    const NO_DESCRIPTORS: [i32; 2] = [libc::EMFILE, libc::ENFILE];
    /// `ERROR_TOO_MANY_OPEN_FILES` and `WSAEMFILE`.
    #[cfg(not(unix))]
    const NO_DESCRIPTORS: [i32; 2] = [4, 10024];
    match error.kind() {
        ErrorKind::OutOfMemory => Some(NO_MEMORY),
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => Some("The disk is full"),
        _ if NO_DESCRIPTORS.contains(&error.raw_os_error()?) => {
            Some("The server has too many open files")
        }
        _ => None,
    }
}

/// The error for a shortage, which `lack` tells in a sentence without its full stop.
pub fn report(lack: &str) -> ToolError {
    ToolError { retryable: true, ..Code::Io.error(format!("{lack}. Try again later.")) }
}

/// As [`behind`], for the start of a thread or a process, where `EAGAIN` is a shortage too.
pub fn behind_start(error: &io::Error) -> Option<ToolError> {
    let is_refused = io_causes(error).any(|cause| cause.kind() == ErrorKind::WouldBlock);
    behind(error).or_else(|| is_refused.then(no_thread))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shortage_is_found_inside_other_errors() {
        let wrapped = io::Error::other(io::Error::from(ErrorKind::OutOfMemory));
        assert!(behind(&wrapped).is_some_and(|error| error.retryable));
        assert!(behind(&io::Error::from(ErrorKind::NotFound)).is_none());
    }

    #[test]
    fn a_noted_shortage_lasts_as_long_as_its_watch() {
        note(&ErrorKind::OutOfMemory.into());
        watch(|| {
            note(&ErrorKind::NotFound.into());
            assert!(check().is_ok());
            note(&ErrorKind::OutOfMemory.into());
            note(&ErrorKind::NotFound.into());
            assert!(check().is_err());
        });
        assert!(check().is_ok());
    }
}
