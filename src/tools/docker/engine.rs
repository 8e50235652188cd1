//! Requests to the Docker daemon, in an API version that it agrees to, and their failures.
//!
//! Replies are read as plain JSON. Podman and newer daemons send values that a typed client refuses.

use std::io::{self, ErrorKind};
use std::path::Path;

use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::client::conn::http1::{SendRequest, handshake};
use hyper::http::request::Builder;
use hyper::upgrade::Upgraded;
use hyper::{Method, Request, Response};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use toolbox_core::{Call, Code, Fields, Result, ToolError, shortage};

use super::address::Address;

/// The newest API whose specification the tests cover.
const NEWEST_VERSION: Version = (1, 52);
/// A list of 10,000 containers has about 20 MB.
const MAX_REPLY_BYTES: usize = 64 << 20;

type Version = (u32, u32);
type Sender = SendRequest<Full<Bytes>>;

pub struct Engine {
    given: Option<Address>,
    /// Asking for the version takes the daemon longer than most operations.
    negotiated: Mutex<Option<Docker>>,
}

impl Engine {
    pub fn new(given: Option<Address>) -> Self {
        Self { given, negotiated: Mutex::default() }
    }

    pub async fn with<T>(
        &self,
        call: &Call,
        work: impl AsyncFnOnce(&Docker) -> Result<T>,
    ) -> Result<T> {
        let find = |call: &Call| Address::find(call.env()?, |path| Path::new(path).exists());
        let address = match &self.given {
            Some(address) => address.clone(),
            None => call.blocking(find).await?,
        };
        let known = self.negotiated.lock().clone().filter(|known| known.address == address);
        let docker = match known {
            Some(docker) => docker,
            None => Docker::negotiate(address).await?,
        };
        let outcome = work(&docker).await;
        // After a failure, the daemon may be one of another version.
        *self.negotiated.lock() = outcome.is_ok().then_some(docker);
        outcome
    }
}

/// A daemon. Each request has a connection of its own, which closes when the request is dropped.
#[derive(Clone)]
pub struct Docker {
    address: Address,
    version: Version,
}

impl Docker {
    async fn negotiate(address: Address) -> Result<Self> {
        let docker = Self { address, version: NEWEST_VERSION };
        let facts = docker.json(docker.send(Method::GET, "/version", "").await?).await?;
        let numbers = facts.text("ApiVersion").split_once('.');
        let offered = numbers.and_then(|(major, minor)| major.parse().ok().zip(minor.parse().ok()));
        let offered = offered.ok_or_else(|| docker.unreadable("no API version"))?;
        Ok(Self { version: NEWEST_VERSION.min(offered), ..docker })
    }

    pub async fn list(&self, all: bool) -> Result<Vec<Value>> {
        let path = self.path(&format!("containers/json?all={all}"));
        match self.json(self.send(Method::GET, &path, "").await?).await? {
            Value::Array(containers) => Ok(containers),
            _ => Err(self.unreadable("unexpected JSON")),
        }
    }

    pub async fn inspect(&self, id: &str) -> Result<Value> {
        let details = self.json(self.about(id, Method::GET, "json").await?).await?;
        Some(details).filter(Value::is_object).ok_or_else(|| self.unreadable("unexpected JSON"))
    }

    /// Sends a request about one container. `id` must hold nothing with a meaning in a URL.
    pub async fn about(&self, id: &str, method: Method, end: &str) -> Result<Response<Incoming>> {
        self.send(method, &self.path(&format!("containers/{id}/{end}")), id).await
    }

    /// Starts a program in a container. Gives the id of its run, and the connection to its streams.
    pub async fn exec(&self, id: &str, settings: &Value) -> Result<(String, Upgraded)> {
        let post =
            |end: &str| Request::post(self.path(end)).header("content-type", "application/json");
        let create = post(&format!("containers/{id}/exec"));
        let created = self.json(self.exchange(create, settings.to_string(), id).await?).await?;
        let run = created.text("Id");
        let start = post(&format!("exec/{run}/start")).header("connection", "Upgrade");
        let start = start.header("upgrade", "tcp");
        let started = self.exchange(start, json!({ "Tty": false }).to_string(), id).await?;
        let connection = hyper::upgrade::on(started).await;
        Ok((run.to_owned(), connection.map_err(|_| self.unreadable("no stream for the command"))?))
    }

    pub async fn inspect_exec(&self, run: &str) -> Result<Value> {
        self.json(self.send(Method::GET, &self.path(&format!("exec/{run}/json")), run).await?).await
    }

    pub fn unreadable(&self, problem: &str) -> ToolError {
        let address = &self.address;
        Code::BadResponse.error(format!("{address} does not answer as Docker does: {problem}."))
    }

    fn path(&self, end: &str) -> String {
        let (major, minor) = self.version;
        format!("/v{major}.{minor}/{end}")
    }

    async fn send(&self, method: Method, path: &str, id: &str) -> Result<Response<Incoming>> {
        self.exchange(Request::builder().method(method).uri(path), String::new(), id).await
    }

    async fn exchange(&self, head: Builder, body: String, id: &str) -> Result<Response<Incoming>> {
        let host = match &self.address {
            Address::Local(_) => "docker",
            Address::Tcp(host) => host,
        };
        let exchange = async {
            let request = head.header("host", host).body(body.into()).map_err(io::Error::other)?;
            self.connect().await?.send_request(request).await.map_err(io::Error::other)
        };
        let response = exchange.await.map_err(|error| self.unreachable(&error))?;
        // A 304 says that the container is in that state already, and a 101 opens an exec's streams.
        let status = response.status().as_u16();
        if response.status().is_success() || matches!(status, 101 | 304) {
            return Ok(response);
        }
        let body = self.bytes(response).await?;
        let (json, text) = (serde_json::from_slice::<Value>(&body), String::from_utf8_lossy(&body));
        let message = json.as_ref().ok().and_then(|json| json["message"].as_str());
        Err(self.refusal(status, message.unwrap_or(&text).trim(), id))
    }

    async fn connect(&self) -> io::Result<Sender> {
        match &self.address {
            Address::Tcp(host) => over(TcpStream::connect(host).await?).await,
            #[cfg(unix)]
            Address::Local(path) => over(tokio::net::UnixStream::connect(path).await?).await,
            #[cfg(windows)]
            Address::Local(path) => loop {
                const ERROR_PIPE_BUSY: i32 = 231;
                match tokio::net::windows::named_pipe::ClientOptions::new().open(path) {
                    Err(error) if error.raw_os_error() == Some(ERROR_PIPE_BUSY) => {
                        tokio::time::sleep(std::time::Duration::from_millis(20)).await;
                    }
                    pipe => break over(pipe?).await,
                }
            },
        }
    }

    async fn bytes(&self, response: Response<Incoming>) -> Result<Bytes> {
        let body = Limited::new(response.into_body(), MAX_REPLY_BYTES).collect().await;
        Ok(body.map_err(|error| self.unreachable(&io::Error::other(error)))?.to_bytes())
    }

    async fn json(&self, response: Response<Incoming>) -> Result<Value> {
        // The parser's own message could quote the reply, which can hold secrets.
        serde_json::from_slice(&self.bytes(response).await?)
            .map_err(|_| self.unreadable("unexpected JSON"))
    }

    fn refusal(&self, status: u16, message: &str, id: &str) -> ToolError {
        let says = |words| message.to_lowercase().contains(words);
        let code = match status {
            _ if says("multiple ids") => Code::AmbiguousMatch,
            404 if id.is_empty() => return self.unreadable("HTTP 404"),
            // Starting a container whose network is gone gives a 404 too.
            404 if says("no such container") => return no_such_container(id),
            404 => Code::NotFound,
            401 | 403 => Code::PermissionDenied,
            400 | 409 => Code::InvalidInput,
            502..=504 => Code::Unavailable,
            _ => Code::Io,
        };
        code.error(format!("Docker refused (HTTP {status}): {message}"))
    }

    pub fn unreachable(&self, error: &io::Error) -> ToolError {
        if let Some(shortage) = shortage::behind(error) {
            return shortage;
        }
        let address = &self.address;
        if error.kind() == ErrorKind::PermissionDenied {
            return Code::PermissionDenied.error(format!(
                "This process may not use the Docker socket {address}. Ask the user for access, \
                 which the group `docker` usually gives."
            ));
        }
        Code::Unavailable.error(format!(
            "The Docker daemon does not answer at {address} ({error}). Ask the user to start \
             Docker, or to check `dockerSocket` and DOCKER_HOST."
        ))
    }
}

async fn over(stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static) -> io::Result<Sender> {
    let (sender, connection) = handshake(TokioIo::new(stream)).await.map_err(io::Error::other)?;
    tokio::spawn(connection.with_upgrades());
    Ok(sender)
}

pub fn no_such_container(id: &str) -> ToolError {
    Code::NotFound.error(format!(
        "There is no container {id}. Use the \"list\" operation with all: true to see the names."
    ))
}
