//! The host's variables.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Deserialize;

use super::{Code, Result};

/// The last snapshot with its JSON. The next is nearly always the same.
static LAST: Mutex<Option<(String, Arc<Environment>)>> = Mutex::new(None);

/// `process.env` at the moment of the call. Rust's own `getenv` misses changes made on Bun and in
/// workers.
#[derive(Default, Deserialize)]
pub struct Environment(pub BTreeMap<String, String>);

impl Environment {
    pub(super) fn parse(json: String) -> Result<Arc<Self>> {
        let mut last = LAST.lock();
        if let Some((_, known)) = last.as_ref().filter(|(text, _)| *text == json) {
            return Ok(Arc::clone(known));
        }
        let parsed = serde_json::from_str(&json).map_err(|_| {
            Code::InvalidConfig.error("`process.env` holds a value that is not text.")
        })?;
        Ok(Arc::clone(&last.insert((json, Arc::new(parsed))).1))
    }

    /// The variable's value, unless it is unset or empty.
    pub fn get(&self, name: &str) -> Option<&str> {
        let value = if cfg!(windows) {
            self.0.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value)
        } else {
            self.0.get(name)
        };
        value.map(String::as_str).filter(|value| !value.is_empty())
    }
}
