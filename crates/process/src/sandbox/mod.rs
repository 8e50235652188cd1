//! Confines a command and its descendants. `docs/security.md` says what each system enforces.
//!
//! A [`Sandbox`] is the user's options. For each command it works out a [`Plan`] of [`Rules`], which
//! the system's own module turns into a [`Confinement`].

mod caches;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod enforcer;
mod home;
mod options;
mod private;
mod reach;
mod repository;
mod rules;
#[cfg(any(test, target_os = "macos"))]
mod seatbelt;
mod temporary;
mod toolchains;

use std::collections::BTreeMap;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

#[cfg(target_os = "linux")]
pub use enforcer::Jail;
use enforcer::{Enforcer, Supervision};
use home::Home;
pub use options::SandboxOption;
use options::{SandboxSettings, unavailable};
use private::Private;
use reach::{Network, Target};
use repository::Repository;
use rules::{Area, Areas, Patterns, Rules};
use temporary::Temporary;
pub use temporary::end_temporary;
use toolbox_core::{Code, Environment, Result, ToolError, shortage};
use toolbox_workspace::{Root, WorkspaceOptions};

use crate::{Launch, Variables, system};

const DENIALS: &[&str] =
    &["permission denied", "operation not permitted", "eacces", "eperm", "cross-device link"];
const NETWORK_DENIALS: &[&str] =
    &["resolve server", "name resolution", "eai_again", "enotfound", "connect to"];

pub struct Sandbox {
    settings: SandboxSettings,
    network: Network,
    patterns: Arc<Patterns>,
    is_optional: bool,
}

pub struct Plan {
    enforcer: Enforcer,
    rules: Rules,
    temporary: Arc<Temporary>,
}

/// The sandbox of one command. It must be kept until the command has ended.
pub struct Confinement {
    supervision: Supervision,
    _temporary: Arc<Temporary>,
    /// Keeps the root's state, such as its list of servers, for as long as the command runs.
    _state: Arc<toolbox_core::TypeMap>,
}

impl Sandbox {
    pub fn new(
        option: Option<SandboxOption>,
        workspace: &WorkspaceOptions,
    ) -> Result<Option<Self>> {
        let Some((settings, is_optional)) = SandboxOption::read(option) else { return Ok(None) };
        let invalid = |problem: String| Code::InvalidConfig.error(problem);
        for (name, paths) in [("readable", &settings.readable), ("writable", &settings.writable)] {
            if paths.iter().any(String::is_empty) {
                return Err(invalid(format!("`sandbox.{name}` holds an empty path.")));
            }
        }
        let parse = |text: &String| {
            let forms = "a host, an address or a range, such as localhost:5432 or 10.0.0.0/8";
            Target::parse(text)
                .ok_or_else(|| invalid(format!("`sandbox.reachable`: {text} is not {forms}.")))
        };
        let reachable: Vec<_> = settings.reachable.iter().map(parse).collect::<Result<_>>()?;
        let network = match settings.network {
            None => Network::Guarded(reachable),
            Some(true) => Network::Open,
            Some(false) if reachable.is_empty() => Network::Off,
            Some(false) => {
                return Err(invalid(
                    "`sandbox.reachable` needs a network. Leave out `network: false`.".into(),
                ));
            }
        };
        let patterns =
            Arc::new(Patterns { allow: workspace.allow.clone(), deny: workspace.deny.clone() });
        Ok(Some(Self { settings, network, patterns, is_optional }))
    }

    pub fn limits(&self) -> String {
        let is_widened = !(self.settings.writable.is_empty() && self.settings.readable.is_empty());
        let also = if is_widened { ", folders the user chose" } else { "" };
        let network =
            if matches!(self.network, Network::Off) { " There is no network." } else { "" };
        format!(
            "A sandbox keeps commands to the workspace{also} and $TMPDIR (not /tmp), and hides secrets.{network}"
        )
    }

    /// For the refusals that only the command's own output tells of.
    pub fn explain(&self, output: &str) -> Option<String> {
        let output = output.to_ascii_lowercase();
        let offline = if matches!(self.network, Network::Off) { NETWORK_DENIALS } else { &[] };
        DENIALS.iter().chain(offline).any(|sign| output.contains(sign)).then(|| {
            let options = "`sandbox.readable`, `writable` or `reachable`, or `allow`";
            format!("This may be the sandbox's doing. The user can widen it with {options}.")
        })
    }

    /// Makes the root's private folders and points `env` to them, except where the `user` has set a
    /// variable. Gives nothing where an optional sandbox cannot be had.
    pub fn plan(
        &self,
        root: &Root,
        scratch: Option<PathBuf>,
        server: &Environment,
        user: &BTreeMap<String, String>,
        env: &mut Variables,
    ) -> Result<Option<Plan>> {
        let Some(enforcer) = self.require(Enforcer::detect().map_err(failed)?)? else {
            return Ok(None);
        };
        self.require(enforcer.shortfall().map_or(Ok(()), Err))?;
        let (policy, root) = (root.policy().clone(), root.real());
        let home = Home::of(server);
        let stores = home.credential_stores();
        let mut areas = self.chosen_areas(root, &home, &stores)?;

        let private = Private::provide(root, &home, server, env).map_err(|error| match is_shortage(&error) {
            true => failed(error),
            false => Code::Io.error(format!("Cannot make the sandbox's private folders: {error}. Set TMPDIR to a writable folder.")),
        })?;
        if let Some(sockets) = server.get("XDG_RUNTIME_DIR").filter(|_| self.settings.unix_sockets)
        {
            env.set("XDG_RUNTIME_DIR", sockets);
        }
        user.iter().for_each(|(name, value)| env.overrule(name, value));
        areas.extend(toolchains::areas(root, &home, &stores, env));
        private.add_programs(env);
        areas.extend(private.areas().chain(scratch.map(|path| (path, Area::Private))));
        areas.extend(stores.into_iter().map(|path| (path, Area::Hidden)));

        let repository =
            Repository::around(root, server.get("PATH").unwrap_or(system::DEFAULT_PATH));
        areas.extend(repository.iter().flat_map(Repository::areas));
        let areas = Areas::new(areas);
        let is_writable =
            |it: &Repository| areas.of(&it.common).is_some_and(|it| it.1.is_writable());
        if repository.as_ref().is_some_and(|it| !is_writable(it)) {
            // `git status` would try to refresh the index.
            env.set("GIT_OPTIONAL_LOCKS", "0");
        }
        let rules = Rules {
            root: root.to_owned(),
            areas,
            policy,
            patterns: Arc::clone(&self.patterns),
            repository,
            network: self.network.clone(),
            unix_sockets: self.settings.unix_sockets,
            records: private.own,
        };
        Ok(Some(Plan { enforcer, rules, temporary: private.temporary }))
    }

    /// The root, and the paths in the options.
    fn chosen_areas(
        &self,
        root: &Path,
        home: &Home,
        stores: &[PathBuf],
    ) -> Result<Vec<(PathBuf, Area)>> {
        let mut areas = vec![(root.to_owned(), Area::Writable)];
        for path in &self.settings.writable {
            areas.push((resolve("writable", path, root, home)?, Area::Writable));
        }
        // Such a folder also holds the shell's start-up files, which run unconfined.
        for (folder, _) in &areas {
            if let Some(store) = stores.iter().find(|store| store.starts_with(folder)) {
                let (store, folder) = (store.display(), folder.display());
                let problem = format!("it cannot hide {store} inside {folder}, which is writable");
                self.require::<()>(Err(format!("{problem}. Choose a narrower folder")))?;
            }
        }
        for path in &self.settings.readable {
            areas.push((resolve("readable", path, root, home)?, Area::Readable));
        }
        Ok(areas)
    }

    /// Under `'auto'`, what cannot be had is done without.
    fn require<T>(&self, part: std::result::Result<T, String>) -> Result<Option<T>> {
        match part {
            Err(reason) if !self.is_optional => Err(unavailable(&reason)),
            part => Ok(part.ok()),
        }
    }
}

impl Plan {
    pub fn apply(mut self, server: &Arc<Environment>, launch: &mut Launch) -> Result<Confinement> {
        if let Some(packages) = launch.packages.clone() {
            self.rules.areas = self.rules.areas.with(packages, Area::System);
        }
        let state = toolbox_core::state::root(&self.rules.root);
        let supervision = self.enforcer.confine(self.rules, server, launch).map_err(failed)?;
        Ok(Confinement { supervision, _temporary: self.temporary, _state: state })
    }
}

impl Confinement {
    /// Whether the command cannot read the secrets in the root's files, so that its output needs no
    /// search for them.
    pub fn hides_secrets(&self) -> bool {
        self.supervision.hides_secrets()
    }

    /// Sentences for the model on what was refused since the last time that this was asked, and
    /// which option widens it.
    pub fn refusals(&self) -> Vec<String> {
        self.supervision.refusals()
    }
}

/// The error for a sandbox that could not be set up. A shortage is no reason to turn it off.
pub fn failed(error: io::Error) -> ToolError {
    shortage::behind_start(&error)
        .unwrap_or_else(|| unavailable(&format!("the system refused it: {error}")))
}

fn is_shortage(error: &io::Error) -> bool {
    shortage::behind_start(error).is_some()
}

fn resolve(option: &str, path: &str, root: &Path, home: &Home) -> Result<PathBuf> {
    let refuse =
        |problem: &str| Code::InvalidConfig.error(format!("`sandbox.{option}`: {problem}."));
    let spelled = root.join(home.expand(path));
    let real = dunce::canonicalize(&spelled)
        .map_err(|error| refuse(&format!("{path} cannot be used: {error}")))?;
    let first_step = spelled.strip_prefix(root).ok().and_then(|below| below.components().next());
    if matches!(first_step, Some(Component::Normal(_))) && !real.starts_with(root) {
        let problem = "leaves the root by a link that a command could redirect. Name its target";
        return Err(refuse(&format!("{path} {problem}")));
    }
    Ok(real)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_auto_does_without_a_sandbox() {
        let lacking = |option| {
            let sandbox =
                Sandbox::new(serde_json::from_str(option).unwrap(), &WorkspaceOptions::default())
                    .unwrap()
                    .unwrap();
            sandbox.require::<()>(Err("there is none".into()))
        };
        assert!(lacking(r#""auto""#).unwrap().is_none());
        for option in ["null", "true", r#"{"network":false}"#] {
            let error = lacking(option).unwrap_err();
            assert_eq!(error.code, Code::SandboxUnavailable);
            assert!(error.message.contains("`sandbox`"));
        }
    }
}
