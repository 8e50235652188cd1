//! Starts a command on a model's behalf: without the server's secrets, and in the sandbox.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;
use toolbox_core::{Call, Code, Environment, Result};
use toolbox_workspace::{Root, Workspace, WorkspaceOptions};

use crate::sandbox::{Confinement, Sandbox, SandboxOption};
use crate::{Launch, Variables};

#[derive(Deserialize, JsonSchema)]
pub struct RunnerOptions {
    #[serde(flatten)]
    pub workspace: WorkspaceOptions,
    /// Variables to add to a command's environment. Those of the server are inherited, except for
    /// the ones that look secret.
    #[serde(default)]
    env: BTreeMap<String, String>,
    /// Confines commands. An object tightens or widens the sandbox, `false` turns it off, and
    /// `'auto'` enforces as much as the system can. Default: true.
    sandbox: Option<SandboxOption>,
}

pub struct Launcher {
    workspace: Workspace,
    env: BTreeMap<String, String>,
    sandbox: Option<Sandbox>,
    forbids_network: bool,
}

/// A command that is ready to start.
pub struct Prepared {
    /// The root's key, which on the host is its real path.
    pub root: PathBuf,
    pub launch: Launch,
    /// Absent when the command is not confined. It must be kept until the command has ended.
    pub confinement: Option<Confinement>,
}

impl Launcher {
    pub fn new(options: RunnerOptions) -> Result<Self> {
        let RunnerOptions { mut workspace, env, sandbox } = options;
        for (name, value) in &env {
            if name.is_empty() || name.contains(['=', '\0']) || value.contains('\0') {
                let problem =
                    "cannot be a variable: the name is empty or holds `=`, or there is a NUL";
                return Err(Code::InvalidConfig.error(format!("`env.{name}` {problem}.")));
            }
        }
        // Installing packages is what commands are for.
        workspace.protect_dependencies = false;
        let forbids_network = sandbox.as_ref().is_some_and(SandboxOption::forbids_network);
        let sandbox = Sandbox::new(sandbox, &workspace)?;
        Ok(Self { workspace: Workspace::new(workspace)?, env, sandbox, forbids_network })
    }

    /// What the sandbox permits, as a sentence for the model.
    pub fn limits(&self) -> Option<String> {
        self.sandbox.as_ref().map(Sandbox::limits)
    }

    /// A hint, if `output` of a sandboxed command reads like the sandbox's doing.
    pub fn explain_denial(&self, output: &str) -> Option<String> {
        self.sandbox.as_ref()?.explain(output)
    }

    /// The variables that the user adds.
    pub fn env(&self) -> &BTreeMap<String, String> {
        &self.env
    }

    /// Confines what `plan` makes of the root and the environment. The command may also write in
    /// `scratch`. Blocks.
    pub fn prepare(
        &self,
        call: &Call,
        scratch: Option<PathBuf>,
        plan: impl FnOnce(&Root, Variables) -> Result<Launch>,
    ) -> Result<Prepared> {
        call.check()?;
        let (server, is_in_session) = (call.env()?, call.session().is_some());
        if is_in_session && self.forbids_network {
            return Err(Code::SandboxUnavailable.error(
                "`sandbox.network` is false, which cannot be enforced in a session. The user must \
                 limit the session's own network, and leave that option out.",
            ));
        }
        let root = self.workspace.open(call)?;
        let mut env = match is_in_session {
            true => Variables::of_developer(&Environment::default()),
            false => Variables::of_developer(server),
        };
        self.env.iter().for_each(|(name, value)| env.overrule(name, value));
        let rules = match self.sandbox.as_ref().filter(|_| !is_in_session) {
            Some(sandbox) => sandbox.plan(&root, scratch, server, &self.env, &mut env)?,
            None => None,
        };
        let mut launch = plan(&root, env)?;
        if !is_in_session {
            launch.env.set("PWD", &launch.cwd);
        }
        let confinement = rules.map(|rules| rules.apply(server, &mut launch)).transpose()?;
        Ok(Prepared { root: root.key(), launch, confinement })
    }
}
