//! What conversations weigh. JavaScript holds them, and its collector cannot see their size.

use std::sync::{Arc, Weak};

use hashlink::LinkedHashMap;
use parking_lot::Mutex;

use crate::capacity::Charge;
use crate::state::{self, capacity};
use crate::{Call, TypeMap};

/// Marks a conversation that has a `scope`.
#[derive(Default)]
struct Named;

/// The conversations that have a `scope`, by address, with the one used longest ago first. They share
/// their memory across JavaScript threads, so they must share this order too.
struct Scopes(Mutex<LinkedHashMap<usize, Weak<TypeMap>>>);

impl Default for Scopes {
    fn default() -> Self {
        // A worker thread that ends leaves its own behind.
        state::on_each_sweep(|| {
            state::process::<Self>().0.lock().retain(|_, scope| scope.strong_count() > 0);
        });
        Self(Mutex::default())
    }
}

/// Before each call with a `scope`. Empties the other scopes used longest ago, while all hold too much.
pub fn use_scope(conversation: &Arc<TypeMap>) {
    conversation.get::<Named>();
    let (scopes, address) = (state::process::<Scopes>(), Arc::as_ptr(conversation).addr());
    let mut scopes = scopes.0.lock();
    scopes.remove(&address);
    while capacity().scopes.total() > capacity().sizes.scope_bytes
        && let Some((_, oldest)) = scopes.pop_front()
    {
        oldest.upgrade().inspect(|oldest| empty(oldest));
    }
    scopes.insert(address, Arc::downgrade(conversation));
}

/// Frees what a scope holds, without waiting for the collector.
pub fn end_scope(conversation: &Arc<TypeMap>) {
    state::process::<Scopes>().0.lock().remove(&Arc::as_ptr(conversation).addr());
    empty(conversation);
}

fn empty(conversation: &TypeMap) {
    conversation.clear();
    capacity().note_freed_memory();
}

/// What the conversations hold that end with their runs.
pub fn bytes_of_runs() -> usize {
    capacity().runs.total()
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
