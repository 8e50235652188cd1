//! The host's variables, and how they reach a call.

use std::collections::BTreeMap;
use std::iter;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::Result;

/// The last variables with their text. The next are nearly always the same.
static LAST: Mutex<Option<(String, Arc<Environment>)>> = Mutex::new(None);

/// `process.env` at the moment of the call. Rust's own `getenv` misses changes made on Bun and in
/// workers.
#[derive(Default)]
pub struct Environment(pub BTreeMap<String, String>);

impl Environment {
    /// `text` has names and values by turns, each ended by a NUL.
    fn parse(text: String) -> Arc<Self> {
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

/// A call's [`Environment`], which the JavaScript thread reads while the call gets under way.
#[derive(Default)]
pub(super) struct Snapshot(OnceLock<Result<Arc<Environment>>>);

impl Snapshot {
    pub fn of(env: Environment) -> Self {
        Self(Ok(Arc::new(env)).into())
    }

    pub fn deliver(&self, text: Result<String>) {
        self.0.get_or_init(|| text.map(Environment::parse));
    }

    pub fn wait(&self) -> Result<&Arc<Environment>> {
        self.0.wait().as_ref().map_err(Clone::clone)
    }

    /// Rather than wait, starts `work` on the last variables, and repeats it if they have changed.
    pub fn anticipate<T>(&self, work: impl Fn(&Arc<Environment>) -> Result<T>) -> Result<T> {
        let last = || LAST.lock().as_ref().map(|(_, env)| Arc::clone(env));
        let guess = self.0.get().is_none().then(last).flatten();
        let early = guess.map(|guess| (work(&guess), guess));
        let env = self.wait()?;
        match early {
            Some((outcome, guess)) if Arc::ptr_eq(&guess, env) => outcome,
            _ => work(env),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tool::Code;

    #[test]
    fn work_on_earlier_variables_is_never_the_outcome() {
        let outcome = |text: Result<String>| {
            Snapshot::default().deliver(Ok("A\0old\0".into()));
            let snapshot = Snapshot::default();
            snapshot.anticipate(|env| {
                snapshot.deliver(text.clone());
                Ok(env.0["A"].clone())
            })
        };
        assert_eq!(outcome(Ok("A\0new\0".into())).unwrap(), "new");
        assert_eq!(outcome(Err(Code::Io.error("unreadable"))).unwrap_err().code, Code::Io);
    }
}
