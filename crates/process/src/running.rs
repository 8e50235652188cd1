//! Sees a started program to its end.

use std::process::ExitStatus;

use tokio::io::{AsyncWrite, AsyncWriteExt};
use toolbox_core::{Call, Code, ToolError};

use crate::output::Sink;
use crate::remote::RemoteProcess;
use crate::system::{self, Group, Pipes, pump};

/// What a pipe holds on Linux.
pub(crate) const CHUNK_BYTES: usize = 64 << 10;

pub(crate) type Input = Box<dyn AsyncWrite + Send + Unpin>;

/// Dropping it kills the program and its descendants.
pub enum Running {
    Local(LocalProcess),
    Remote(RemoteProcess),
}

pub struct LocalProcess {
    pub(crate) group: Group,
    pub(crate) pipes: Pipes,
    pub(crate) stdin: Vec<u8>,
}

#[derive(Clone, Default)]
pub struct Exit {
    /// Absent when a signal ended the program.
    pub code: Option<i32>,
    pub signal: Option<String>,
    /// The error for a caller that has no use for the output so far.
    pub timeout: Option<ToolError>,
    /// Whether processes that it had left in the background were ended.
    pub had_leftovers: bool,
    /// Whether its session has dropped a part of its output.
    pub is_cut: bool,
}

impl Running {
    /// Takes the program's input, which then stays open. The launch's `stdin` is not sent.
    pub(crate) fn take_input(&mut self) -> Option<Input> {
        match self {
            Self::Local(local) => local.pipes.stdin.take().map(|pipe| Box::new(pipe) as Input),
            Self::Remote(remote) => remote.take_input(),
        }
    }

    /// Feeds the sinks until the program exits or the call stops, then ends the whole group. Also
    /// gives the abort, or the failure of a session.
    pub(crate) async fn finish(
        self,
        call: &Call,
        stdout: &mut impl Sink,
        stderr: &mut impl Sink,
    ) -> (Exit, Option<ToolError>) {
        match self {
            Self::Local(local) => local.finish(call, stdout, stderr).await,
            Self::Remote(remote) => remote.finish(call, stdout, stderr).await,
        }
    }
}

impl LocalProcess {
    async fn finish(
        self,
        call: &Call,
        stdout: &mut impl Sink,
        stderr: &mut impl Sink,
    ) -> (Exit, Option<ToolError>) {
        let Self { mut group, mut pipes, stdin } = self;
        let feed = async {
            if let Some(mut pipe) = pipes.stdin.take() {
                // A program need not read its input.
                let _ = pipe.write_all(&stdin).await;
                let _ = pipe.flush().await;
            }
        };
        // The end of the pipes decides nothing: a program can close them early, and a descendant
        // that left the group can hold them for ever.
        let transfer = async {
            tokio::join!(feed, pump(&mut pipes.stdout, stdout), pump(&mut pipes.stderr, stderr));
            std::future::pending().await
        };
        let supervise = async {
            let stop = tokio::select! {
                biased;
                () = group.leader_exited() => None,
                stop = call.stopped() => Some(stop),
            };
            if stop.is_some() {
                group.ask_to_end().await;
            }
            stop
        };
        let mut stop = tokio::select! {
            biased;
            stop = supervise => stop,
            never = transfer => never,
        };
        let status = group.end().await;
        system::drain(pipes.stdout, stdout).await;
        system::drain(pipes.stderr, stderr).await;
        let exit = Exit {
            code: status.as_ref().and_then(ExitStatus::code),
            signal: status.and_then(system::signal_name),
            timeout: stop.take_if(|stop| stop.code == Code::Timeout),
            had_leftovers: group.had_leftovers(),
            is_cut: false,
        };
        (exit, stop)
    }
}
