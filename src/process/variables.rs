//! The environment of a child.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::sync::Arc;

use parking_lot::Mutex;

use super::secrets::is_secret;
use crate::tool::Environment;

type Inherited = Arc<BTreeMap<String, OsString>>;

/// The host's last snapshot, with what is inherited of it. Sifting it anew for each command would
/// be a good part of a short one's time.
static LAST: Mutex<Option<(Arc<Environment>, Inherited)>> = Mutex::new(None);

#[derive(Clone, Default)]
pub struct Variables {
    inherited: Inherited,
    /// `None` takes an inherited variable away.
    changes: BTreeMap<String, Option<OsString>>,
}

impl Variables {
    /// The host's variables, except for those that look secret.
    pub fn inherited(host: &Arc<Environment>) -> Self {
        let mut last = LAST.lock();
        last.take_if(|(known, _)| !Arc::ptr_eq(known, host));
        let (_, inherited) = last.get_or_insert_with(|| (Arc::clone(host), without_secrets(host)));
        Self { inherited: Arc::clone(inherited), changes: BTreeMap::new() }
    }

    pub fn get(&self, name: &str) -> Option<&OsStr> {
        let name = key(name);
        let changed = self.changes.get(&name).map(Option::as_ref);
        changed.unwrap_or_else(|| self.inherited.get(&name)).map(OsString::as_os_str)
    }

    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.changes.insert(key(name), Some(value.into()));
    }

    pub fn extend(&mut self, variables: &BTreeMap<String, String>) {
        variables.iter().for_each(|(name, value)| self.set(name, value));
    }

    pub fn remove(&mut self, is_unwanted: impl Fn(&str) -> bool) {
        let names = self.inherited.keys().chain(self.changes.keys());
        let unwanted: Vec<_> = names.filter(|name| is_unwanted(name)).cloned().collect();
        self.changes.extend(unwanted.into_iter().map(|name| (name, None)));
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &OsString)> {
        let kept = self.inherited.iter().filter(|(name, _)| !self.changes.contains_key(*name));
        kept.chain(self.changes.iter().filter_map(|(name, value)| Some((name, value.as_ref()?))))
    }
}

fn without_secrets(host: &Environment) -> Inherited {
    let (secret, plain): (Vec<_>, Vec<_>) =
        host.0.iter().partition(|(name, value)| is_secret(name, value));
    let mut variables: BTreeMap<_, _> =
        plain.into_iter().map(|(name, value)| (key(name), value.into())).collect();
    if secret.iter().any(|(name, _)| name.starts_with("GIT_CONFIG_")) {
        // Git refuses to start when one of the settings that this counts is missing.
        variables.remove("GIT_CONFIG_COUNT");
    }
    Arc::new(variables)
}

/// On Windows, `Path` and `PATH` are one variable.
fn key(name: &str) -> String {
    if cfg!(windows) { name.to_ascii_uppercase() } else { name.to_owned() }
}
