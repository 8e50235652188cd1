//! `containerTool`: lists, inspects, starts and stops Docker containers, and reads their logs.

mod address;
mod container;
mod engine;
pub mod exec;
mod frames;
mod logs;
mod text;

use address::Address;
use container::{ContainerDetails, ContainerSummary};
use engine::{Docker, Engine};
use hyper::Method;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolbox_core::state::capacity;
use toolbox_core::{
    Call, Code, Definition, Effect, Fields, NextCursor, Result, TersePaging, Text, Tool,
};

pub static TOOLS: &[Definition] = &[Definition::of::<ContainerTool>()];

const DEFAULT_TAIL: u32 = 100;
/// Docker takes any start of an id, so that `db` could mean a container whose id is `db41…`.
const MIN_ID_PREFIX: usize = 6;

pub struct ContainerTool(Engine);

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Options {
    /// The path of the daemon's socket, or a `unix://`, `npipe://` or `tcp://` address. Default:
    /// `DOCKER_HOST`, then the current context, then the usual places.
    #[schemars(length(min = 1))]
    docker_socket: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Input {
    operation: ContainerOperation,
    /// A name or id. For all but "list".
    #[schemars(length(min = 1, max = 255))]
    container_id: Option<String>,
    /// For "list": stopped ones too.
    #[serde(default)]
    all: bool,
    /// For "logs": how many last lines, up to 100000. Default 100.
    #[schemars(range(min = 1, max = 100_000))]
    tail: Option<u32>,
    /// From a cut result.
    #[schemars(length(min = 1))]
    cursor: Option<String>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum ContainerOperation {
    List,
    Start,
    Stop,
    Logs,
    Inspect,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Output {
    /// From `list`, sorted by name.
    #[serde(skip_serializing_if = "Option::is_none")]
    containers: Option<Vec<ContainerSummary>>,
    /// From `start` and `stop`. Always true: a failure throws.
    #[serde(skip_serializing_if = "Option::is_none")]
    success: Option<bool>,
    /// From `logs`: both output streams, oldest line first, without colour codes. Long logs lose
    /// their start.
    #[serde(skip_serializing_if = "Option::is_none")]
    logs: Option<String>,
    /// From `inspect`.
    #[serde(skip_serializing_if = "Option::is_none")]
    container: Option<ContainerDetails>,
    #[serde(flatten)]
    paging: TersePaging<NextCursor>,
}

impl Tool for ContainerTool {
    const NAME: &str = "container_tool";
    const EFFECT: Effect = Effect::Destroys;
    const ERRORS: &[Code] = &[
        Code::NotFound,
        Code::AmbiguousMatch,
        Code::Unavailable,
        Code::PermissionDenied,
        Code::BadResponse,
        Code::Io,
    ];
    const READS_ENV: bool = true;
    /// A container has 10 seconds to stop, or 30 on Windows, unless it asks for more.
    const TIMEOUT: std::time::Duration = std::time::Duration::from_secs(60);
    type Options = Options;
    type Input = Input;
    type Output = Output;

    fn new(options: Options) -> Result<Self> {
        let address = options.docker_socket.map(|text| Address::parse(&text, "`dockerSocket`"));
        Ok(Self(Engine::new(address.transpose()?)))
    }

    fn description(&self) -> String {
        "Work with existing Docker containers. Stopping one interrupts what it serves. Cannot \
         create or remove them, or run commands in them."
            .into()
    }

    async fn run(&self, input: Input, call: &Call) -> Result<Output> {
        let id = match input.operation {
            ContainerOperation::List => "",
            _ => checked_id(input.container_id.as_deref())?,
        };
        let _connection = capacity().connections.take(1, call).await?;
        self.0.with(call, async |docker| operate(docker, &input, id, call).await).await
    }

    fn text(result: &Value, text: &mut Text) {
        text::write(result, text);
    }
}

async fn require_whole_name(docker: &Docker, id: &str) -> Result<()> {
    if (1..MIN_ID_PREFIX).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        let container = docker.inspect(id).await?;
        if container.text("Name").trim_start_matches('/') != id {
            return Err(engine::no_such_container(id));
        }
    }
    Ok(())
}

async fn operate(docker: &Docker, input: &Input, id: &str, call: &Call) -> Result<Output> {
    require_whole_name(docker, id).await?;
    let done = Output { success: Some(true), ..Output::default() };
    Ok(match input.operation {
        ContainerOperation::List => list(docker, input, call).await?,
        ContainerOperation::Start => docker.about(id, Method::POST, "start").await.map(|_| done)?,
        ContainerOperation::Stop => docker.about(id, Method::POST, "stop").await.map(|_| done)?,
        ContainerOperation::Logs => {
            let tail = input.tail.unwrap_or(DEFAULT_TAIL);
            let (logs, paging) = logs::read(docker, id, tail, call.budget()).await?;
            Output { logs: Some(logs), paging, ..Output::default() }
        }
        ContainerOperation::Inspect => {
            let mut container = ContainerDetails::from(&docker.inspect(id).await?);
            let paging = TersePaging::default().cut_if(container.cut_to(call.budget()));
            Output { container: Some(container), paging, ..Output::default() }
        }
    })
}

async fn list(docker: &Docker, input: &Input, call: &Call) -> Result<Output> {
    let from: String =
        input.cursor.as_deref().map(NextCursor::read).transpose()?.unwrap_or_default();
    let listed = docker.list(input.all).await?;
    let mut containers: Vec<_> = listed.iter().map(ContainerSummary::from).collect();
    containers.retain(|container| container.name >= from);
    containers.sort_by(|a, b| a.name.cmp(&b.name));
    let mut budget = call.budget();
    // A page holds one container even past the budget, or paging would never end.
    let kept = containers.iter().take_while(|container| budget.admit(container)).count().max(1);
    let next = containers.get(kept).map(|following| NextCursor::at(&following.name));
    containers.truncate(kept);
    Ok(Output {
        containers: Some(containers),
        paging: TersePaging::until(next),
        ..Output::default()
    })
}

/// Only what Docker allows in a name, so that nothing in it has a meaning in a URL.
fn checked_id(id: Option<&str>) -> Result<&str> {
    let advice = "Use the \"list\" operation to find the container's name";
    let id = id.ok_or_else(|| {
        Code::InvalidInput.error(format!("This operation needs `containerId`. {advice}."))
    })?;
    let name = id.trim().strip_prefix('/').unwrap_or(id.trim());
    let is_valid = name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte));
    is_valid.then_some(name).ok_or_else(|| {
        Code::InvalidInput.error(format!("`containerId` \"{id}\" is no name or id. {advice}."))
    })
}
