//! The host's variables.

use std::collections::BTreeMap;
use std::iter;
use std::sync::Arc;

use parking_lot::Mutex;

/// The last snapshot with its text. The next is nearly always the same.
static LAST: Mutex<Option<(String, Arc<Environment>)>> = Mutex::new(None);

/// `process.env` at the moment of the call. Rust's own `getenv` misses changes made on Bun and in
/// workers.
#[derive(Default)]
pub struct Environment(pub BTreeMap<String, String>);

impl Environment {
    /// `text` has names and values by turns, each ended by a NUL.
    pub(super) fn parse(text: String) -> Arc<Self> {
        let mut last = LAST.lock();
        if let Some((_, known)) = last.as_ref().filter(|(earlier, _)| *earlier == text) {
            return Arc::clone(known);
        }
        let mut parts = text.split('\0').map(str::to_owned);
        let variables = iter::from_fn(|| parts.next().zip(parts.next())).collect();
        Arc::clone(&last.insert((text, Arc::new(Self(variables)))).1)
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
