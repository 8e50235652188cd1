//! The environment of a child.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};

use super::secrets::is_secret;
use crate::tool::Environment;

#[derive(Clone, Default)]
pub struct Variables(BTreeMap<String, OsString>);

impl Variables {
    /// The host's variables, except for those that look secret.
    pub fn inherited(host: &Environment) -> Self {
        let mut variables = Self::default();
        let mut has_gap = false;
        for (name, value) in &host.0 {
            if is_secret(name, value) {
                has_gap |= name.starts_with("GIT_CONFIG_");
            } else {
                variables.set(name, value);
            }
        }
        if has_gap {
            // Git refuses to start when one of the settings that this counts is missing.
            variables.0.remove("GIT_CONFIG_COUNT");
        }
        variables
    }

    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.0.get(&key(name)).map(OsString::as_os_str)
    }

    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.0.insert(key(name), value.into());
    }

    pub fn remove(&mut self, is_unwanted: impl Fn(&str) -> bool) {
        self.0.retain(|name, _| !is_unwanted(name));
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &OsString)> {
        self.0.iter()
    }
}

/// On Windows, `Path` and `PATH` are one variable.
fn key(name: &str) -> String {
    if cfg!(windows) { name.to_ascii_uppercase() } else { name.to_owned() }
}
