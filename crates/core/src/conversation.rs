//! What conversations weigh. JavaScript holds them, and its collector cannot see their size.

use std::sync::Arc;

use crate::capacity::Charge;
use crate::state::capacity;
use crate::{Call, TypeMap};

/// Marks a conversation that has a `scope`.
#[derive(Default)]
struct Named;

pub fn start(is_named: bool) -> Arc<TypeMap> {
    let conversation = TypeMap::default();
    if is_named {
        conversation.get::<Named>();
    }
    Arc::new(conversation)
}

/// Frees what a conversation holds, without waiting for the collector.
pub fn end(conversation: &TypeMap) {
    conversation.clear();
    capacity().note_freed_memory();
}

/// What the conversations hold that end with their runs.
pub fn bytes_of_runs() -> usize {
    capacity().runs.total()
}

/// Whether the conversations that have a `scope` hold more than they may.
pub fn scopes_are_full() -> bool {
    capacity().scopes.total() > capacity().sizes.scope_bytes
}

impl Call {
    /// Counts the size of something that is kept in the call's conversation. Keep it beside that.
    pub fn conversation_charge(&self) -> Charge {
        match self.conversation.as_ref().is_some_and(|values| values.has::<Named>()) {
            true => capacity().scopes.charge(),
            false => capacity().runs.charge(),
        }
    }
}
