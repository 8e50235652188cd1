//! Runs a program in a container, for `dockerSession`.

use std::time::Duration;

use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;
use serde_json::Value;
use tokio::io::{AsyncReadExt, AsyncWriteExt, ReadHalf, WriteHalf};
use tokio::sync::Mutex;
use toolbox_core::{Call, Code, Fields, Result};

use super::frames::Frames;
use super::{Address, Docker, Engine, checked_id, require_whole_name};

const READ_BYTES: usize = 1 << 20;
const STDOUT: u8 = 1;
const EXIT_POLL: Duration = Duration::from_millis(5);

type Connection = TokioIo<Upgraded>;

pub struct Container {
    engine: Engine,
    id: String,
}

/// A running program. Dropping it closes the connection, and with that the program's input.
pub struct Exec {
    docker: Docker,
    id: String,
    output: Mutex<(ReadHalf<Connection>, Frames)>,
    input: Mutex<WriteHalf<Connection>>,
}

impl Container {
    pub fn new(name: &str, socket: Option<&str>) -> Result<Self> {
        let unusable =
            |_| Code::InvalidConfig.error(format!("`container` {name:?} is no name or id."));
        let id = checked_id(Some(name)).map_err(unusable)?.to_owned();
        let address = socket.map(|text| Address::parse(text, "`dockerSocket`")).transpose()?;
        Ok(Self { engine: Engine::new(address), id })
    }

    /// `settings` is the body of Docker's request to create an exec.
    pub async fn exec(&self, settings: &Value, call: &Call) -> Result<Exec> {
        let start = async |docker: &Docker| {
            require_whole_name(docker, &self.id).await?;
            let (id, connection) = docker.exec(&self.id, settings).await?;
            let (output, input) = tokio::io::split(TokioIo::new(connection));
            let output = (output, Frames::default()).into();
            Ok(Exec { docker: docker.clone(), id, output, input: input.into() })
        };
        self.engine.with(call, start).await
    }
}

impl Exec {
    /// What has come of each stream, or `None` at their end. Can be dropped without loss.
    pub async fn read(&self) -> Result<Option<[Vec<u8>; 2]>> {
        let (connection, frames) = &mut *self.output.lock().await;
        let mut bytes = Vec::with_capacity(READ_BYTES);
        let count = connection.read_buf(&mut bytes).await;
        if count.map_err(|error| self.docker.unreachable(&error))? == 0 {
            return Ok(None);
        }
        let mut streams = [Vec::new(), Vec::new()];
        match frames.feed(&bytes, |stream, it| streams[usize::from(stream != STDOUT)].extend(it)) {
            true => Ok(Some(streams)),
            false => Err(self.docker.unreadable("broken output")),
        }
    }

    /// Without `bytes`, closes the input.
    pub async fn write(&self, bytes: Option<Vec<u8>>) -> Result<()> {
        let mut input = self.input.lock().await;
        let written = match bytes {
            Some(bytes) => input.write_all(&bytes).await,
            None => input.shutdown().await,
        };
        written.map_err(|error| self.docker.unreachable(&error))
    }

    /// The output can end a moment before the daemon knows the code.
    pub async fn exit_code(&self) -> Result<i64> {
        let mut pause = EXIT_POLL;
        loop {
            let state = self.docker.inspect_exec(&self.id).await?;
            if let Some(code) = state["ExitCode"].as_i64().filter(|_| !state.flag("Running")) {
                return Ok(code);
            }
            tokio::time::sleep(pause).await;
            pause = (2 * pause).min(100 * EXIT_POLL);
        }
    }
}
