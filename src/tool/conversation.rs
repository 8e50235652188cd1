//! State that lasts for one conversation, so that a server's users never see each other's.

use std::any::Any;
use std::sync::Arc;

use parking_lot::Mutex;

/// Holds one value of each type that tools ask for. JavaScript decides how long it lives.
#[derive(Default)]
pub struct Conversation {
    states: Mutex<Vec<Arc<dyn Any + Send + Sync>>>,
}

impl Conversation {
    /// This conversation's `T`, made on first use.
    pub fn state<T: Any + Default + Send + Sync>(&self) -> Arc<T> {
        let mut states = self.states.lock();
        states.iter().find_map(|state| Arc::clone(state).downcast().ok()).unwrap_or_else(|| {
            let state = Arc::new(T::default());
            states.push(state.clone());
            state
        })
    }
}
