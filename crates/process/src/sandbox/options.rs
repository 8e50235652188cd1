//! The option `sandbox`.

use schemars::JsonSchema;
use serde::Deserialize;
use toolbox_core::{Code, ToolError};

/// Whether and how commands are confined.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum SandboxOption {
    Switch(bool),
    Mode(SandboxMode),
    Settings(SandboxSettings),
}

/// `'auto'` enforces as much as the system can, which may be nothing.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum SandboxMode {
    Auto,
}

/// Tightens or widens the sandbox.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(not(any(target_os = "linux", target_os = "macos")), expect(dead_code))]
pub struct SandboxSettings {
    /// `false` refuses every connection, and `true` permits all. Default: public addresses, the
    /// servers that commands start, and the resolver, proxy and package registries in effect.
    pub network: Option<bool>,
    /// More addresses that commands may connect to, such as `'localhost:5432'` or `'10.0.0.0/8'`.
    #[serde(default)]
    pub reachable: Vec<String>,
    /// More folders or files that commands may read. They must exist. A relative path starts at the
    /// root, and `~/` at the home folder.
    #[serde(default)]
    pub readable: Vec<String>,
    /// As `readable`, and commands may also change them.
    #[serde(default)]
    pub writable: Vec<String>,
    /// `true` lets commands reach any Unix socket, such as Docker's. Default: false.
    #[serde(default)]
    pub unix_sockets: bool,
}

impl SandboxOption {
    pub fn forbids_network(&self) -> bool {
        matches!(self, Self::Settings(SandboxSettings { network: Some(false), .. }))
    }

    /// The settings, and whether what cannot be enforced is done without. Nothing for `false`.
    pub fn read(option: Option<Self>) -> Option<(SandboxSettings, bool)> {
        match option {
            Some(Self::Switch(false)) => None,
            Some(Self::Switch(true)) | None => Some((SandboxSettings::default(), false)),
            Some(Self::Mode(SandboxMode::Auto)) => Some((SandboxSettings::default(), true)),
            Some(Self::Settings(settings)) => Some((settings, false)),
        }
    }
}

pub fn unavailable(reason: &str) -> ToolError {
    Code::SandboxUnavailable.error(format!(
        "Commands need a sandbox, but {reason}. The user can give the option `session` a remote \
         sandbox, or set `sandbox` to 'auto', which enforces what it can."
    ))
}
