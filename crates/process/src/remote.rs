//! A program that runs in a session. `js/sessions/process.ts` is the far side.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream};
use toolbox_core::{Call, Code, Result, Session, ToolError};
use toolbox_secrets::{Secrets, is_secrets_file};
use toolbox_workspace::slashed;

use crate::output::Sink;
use crate::running::{CHUNK_BYTES, Input};
use crate::{Exit, Launch};

/// How long a session gets to end a program, and to hand over the last of its output.
const KILL_PATIENCE: Duration = Duration::from_secs(3);

/// The session ends the program once the call, and any job, has let go of the line.
pub struct RemoteProcess {
    session: Session,
    id: u32,
    takes_input: bool,
    /// What a job is sent, on its way to the session.
    input: Option<DuplexStream>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Started {
    id: u32,
    takes_input: bool,
}

#[derive(Deserialize)]
struct Output {
    /// The stream and the size of each piece of the answer's bytes.
    chunks: Vec<(u8, usize)>,
    end: Option<End>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct End {
    code: Option<i32>,
    had_leftovers: bool,
    is_cut: bool,
}

impl RemoteProcess {
    /// Blocks.
    pub fn start(launch: Launch, session: &Session, call: &Call) -> Result<Self> {
        let request = describe(&launch)?;
        let (Started { id, takes_input }, _) =
            session.ask(call, "start", &request, launch.stdin)?;
        Ok(Self { session: session.clone(), id, takes_input, input: None })
    }

    pub fn take_input(&mut self) -> Option<Input> {
        let (writer, reader) = self.takes_input.then(|| tokio::io::duplex(CHUNK_BYTES))?;
        self.input = Some(reader);
        Some(Box::new(writer))
    }

    /// Feeds the sinks until the program exits, the call stops or the session fails.
    pub async fn finish(
        mut self,
        call: &Call,
        stdout: &mut impl Sink,
        stderr: &mut impl Sink,
    ) -> (Exit, Option<ToolError>) {
        let input = self.input.take();
        let mut output = std::pin::pin!(self.transfer(stdout, stderr));
        let stop = tokio::select! {
            biased;
            end = &mut output => return match end {
                Ok(End { code, had_leftovers, is_cut }) => {
                    (Exit { code, had_leftovers, is_cut, ..Exit::default() }, None)
                }
                Err(error) => (Exit::default(), Some(error)),
            },
            stop = call.stopped() => stop,
            never = self.feed(input) => match never {},
        };
        drop(self.session.send::<IgnoredAny>("kill", &json!({ "id": self.id }), Vec::new()));
        match tokio::time::timeout(KILL_PATIENCE, output).await {
            Ok(Ok(_)) if stop.code == Code::Timeout => {
                (Exit { timeout: Some(stop), ..Exit::default() }, None)
            }
            Ok(Ok(_)) => (Exit::default(), Some(stop)),
            Ok(Err(error)) => (Exit::default(), Some(error)),
            Err(_) => {
                let problem = "The session did not answer when asked to end the command, which may \
                               still be running";
                (Exit::default(), Some(Code::Unavailable.error(format!("{problem}."))))
            }
        }
    }

    async fn transfer(&self, stdout: &mut impl Sink, stderr: &mut impl Sink) -> Result<End> {
        loop {
            let asked = self.session.send("output", &json!({ "id": self.id }), Vec::new());
            let (Output { chunks, end }, bytes) = asked.await?;
            let mut rest = &bytes[..];
            for (stream, size) in chunks {
                let chunk = rest.split_off(..size).unwrap_or_default();
                if stream == 0 { stdout.push(chunk) } else { stderr.push(chunk) }
            }
            if let Some(end) = end {
                return Ok(end);
            }
        }
    }

    async fn feed(&self, input: Option<DuplexStream>) -> std::convert::Infallible {
        if let Some(mut input) = input {
            loop {
                let mut bytes = Vec::with_capacity(CHUNK_BYTES);
                let ends = input.read_buf(&mut bytes).await.unwrap_or(0) == 0;
                let request = json!({ "id": self.id, "ends": ends });
                if self.session.send::<IgnoredAny>("input", &request, bytes).await.is_err() || ends
                {
                    break;
                }
            }
            let _ = input.shutdown().await;
        }
        std::future::pending().await
    }
}

/// Runs a program to its end, and gives its exit code and exactly what it printed. Blocks.
pub fn capture(launch: Launch, session: &Session, call: &Call) -> Result<(i32, [Vec<u8>; 2])> {
    let request = describe(&launch)?;
    let ((code, size), mut stdout) =
        session.ask::<(_, usize)>(call, "capture", &request, launch.stdin)?;
    let stderr = stdout.split_off(size.min(stdout.len()));
    Ok((code, [stdout, stderr]))
}

fn describe(launch: &Launch) -> Result<Value> {
    let args: Vec<_> = launch.args.iter().map(|arg| arg.to_string_lossy()).collect();
    let env: BTreeMap<_, _> =
        launch.env.iter().map(|(name, value)| (name, value.to_string_lossy())).collect();
    if launch.name.contains('\0') || args.iter().any(|arg| arg.contains('\0')) {
        return Err(launch.failed(std::io::ErrorKind::InvalidInput.into()));
    }
    Ok(json!({
        "program": Some(&launch.name).filter(|name| !name.is_empty()),
        "args": args,
        "cwd": slashed(&launch.cwd),
        "env": env,
        "keepsInput": launch.keeps_input,
    }))
}

/// Adds the secrets of the files in the root that the call has opened. Blocks.
pub fn read_secrets(secrets: &mut Secrets, session: &Session, call: &Call) -> Result<()> {
    let (files, bytes) =
        session.ask::<Vec<(String, usize)>>(call, "secrets", &json!({}), Vec::new())?;
    let mut rest = &bytes[..];
    for (path, size) in files {
        let content = rest.split_off(..size).unwrap_or_default();
        if is_secrets_file(&path) {
            secrets.add_file(&path, content);
        }
    }
    Ok(())
}
