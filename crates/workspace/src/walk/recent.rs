//! Keeps what walks would otherwise work out again and again.

use std::hash::Hash;
use std::sync::Arc;

use toolbox_core::{Cache, shortage, state};

/// A value that the process keeps the most recently used of. Its key covers all that it depends on,
/// so a kept value is never out of date.
pub trait Recent: Send + Sync + Sized + 'static {
    type Key: Hash + Eq + Send;

    fn bytes(&self) -> usize;

    fn recall(key: &Self::Key) -> Option<Arc<Self>> {
        state::process::<Cache<Self::Key, Self>>().get(key)
    }

    fn keep(self, key: Self::Key) -> Arc<Self> {
        let value = Arc::new(self);
        // After a shortage, it may have been made without a file that it needs.
        if shortage::check().is_ok() {
            state::process::<Cache<Self::Key, Self>>().insert(
                key,
                Arc::clone(&value),
                value.bytes(),
            );
        }
        value
    }
}
