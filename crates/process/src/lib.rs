//! Runs programs, and leaves none behind.
//!
//! A [`Launch`] says what to start. It becomes a process group, or a job on Windows, that ends with
//! the command, the call or the server. A [`Runner`] is what runs commands for a model: it keeps
//! secrets from them, confines them in the sandbox, and bounds their [`output`]. A
//! [`Command`] that outlives its call is one of the [`jobs`]. A call that has a session does all of
//! this there.

#[cfg(any(test, windows))]
mod batch;
mod command;
pub mod jobs;
mod launch;
mod launcher;
pub mod machine;
pub mod output;
mod queue;
mod remote;
mod runner;
mod running;
#[cfg_attr(not(any(target_os = "linux", target_os = "macos")), path = "sandbox/unsupported.rs")]
mod sandbox;
mod scratch;
mod variables;

#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

pub use command::{Command, Outcome};
pub use launch::Launch;
pub use launcher::RunnerOptions;
pub use runner::Runner;
pub use running::Exit;
pub use scratch::Scratch;
pub use variables::Variables;
