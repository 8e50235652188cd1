//! The environment of a child.

use std::ffi::{OsStr, OsString};
use std::sync::Arc;

use parking_lot::Mutex;

use super::secrets::is_secret;
use crate::tool::Environment;

/// The host's last variables, with what is inherited of them. Sifting them anew for each command
/// would be a good part of a short one's time.
static LAST: Mutex<Option<(Arc<Environment>, Variables)>> = Mutex::new(None);

/// Sorted by name.
#[derive(Clone, Default)]
pub struct Variables(Vec<Arc<Variable>>);

struct Variable {
    name: String,
    value: OsString,
    /// As `execve` takes it. `None` if it holds a NUL.
    #[cfg(target_os = "linux")]
    assignment: Option<std::ffi::CString>,
}

impl Variables {
    /// The host's variables, except for those that look secret.
    pub fn inherited(host: &Arc<Environment>) -> Self {
        let mut last = LAST.lock();
        last.take_if(|(known, _)| !Arc::ptr_eq(known, host));
        last.get_or_insert_with(|| (Arc::clone(host), without_secrets(host))).1.clone()
    }

    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.find(&key(name)).ok().map(|at| self.0[at].value.as_os_str())
    }

    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        let variable = Arc::new(Variable::new(key(name), value.into()));
        match self.find(&variable.name) {
            Ok(at) => self.0[at] = variable,
            Err(at) => self.0.insert(at, variable),
        }
    }

    /// As `set`, but no other spelling keeps its value where npm, which reads any, could take that.
    pub fn overrule(&mut self, name: &str, value: impl AsRef<OsStr>) {
        if name.to_ascii_lowercase().starts_with("npm_config_") {
            for twin in self.0.iter_mut().filter(|other| other.name.eq_ignore_ascii_case(name)) {
                *twin = Arc::new(Variable::new(twin.name.clone(), value.as_ref().into()));
            }
        }
        self.set(name, value.as_ref());
    }

    pub fn remove(&mut self, is_unwanted: impl Fn(&str) -> bool) {
        self.0.retain(|variable| !is_unwanted(&variable.name));
    }

    #[cfg(not(target_os = "linux"))]
    pub fn iter(&self) -> impl Iterator<Item = (&String, &OsString)> {
        self.0.iter().map(|variable| (&variable.name, &variable.value))
    }

    /// `None` if a variable holds a NUL.
    #[cfg(target_os = "linux")]
    pub fn assignments(&self) -> Option<Vec<&std::ffi::CString>> {
        self.0.iter().map(|variable| variable.assignment.as_ref()).collect()
    }

    fn find(&self, name: &str) -> Result<usize, usize> {
        self.0.binary_search_by_key(&name, |variable| &variable.name)
    }
}

impl Variable {
    fn new(name: String, value: OsString) -> Self {
        #[cfg(target_os = "linux")]
        let assignment = [name.as_bytes(), b"=", value.as_encoded_bytes()].concat();
        Self {
            #[cfg(target_os = "linux")]
            assignment: std::ffi::CString::new(assignment).ok(),
            name,
            value,
        }
    }
}

fn without_secrets(host: &Environment) -> Variables {
    let (secret, plain): (Vec<_>, Vec<_>) =
        host.0.iter().partition(|(name, value)| is_secret(name, value));
    let mut variables = Variables::default();
    plain.into_iter().for_each(|(name, value)| variables.set(name, value));
    if secret.iter().any(|(name, _)| name.starts_with("GIT_CONFIG_")) {
        // Git refuses to start when one of the settings that this counts is missing.
        variables.remove(|name| name == "GIT_CONFIG_COUNT");
    }
    variables
}

/// On Windows, `Path` and `PATH` are one variable.
fn key(name: &str) -> String {
    if cfg!(windows) { name.to_ascii_uppercase() } else { name.to_owned() }
}
