//! Values that are dear to work out, kept within the process's budget.

use std::hash::Hash;
use std::sync::Arc;
use std::time::Instant;

use hashlink::LinkedHashMap;
use parking_lot::Mutex;

use crate::state::{self, capacity};

const MAX_VALUES: usize = 1024;

/// The most recently used values of one type. [`state::process`] gives the process's.
pub struct Cache<K, V>(Mutex<LinkedHashMap<K, Entry<V>>>);

struct Entry<V> {
    value: Arc<V>,
    bytes: usize,
    last_use: Instant,
}

impl<K: Hash + Eq + Send + 'static, V: Send + Sync + 'static> Default for Cache<K, V> {
    fn default() -> Self {
        state::on_each_sweep(|| state::process::<Self>().expire(Instant::now()));
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq, V> Cache<K, V> {
    pub fn get(&self, key: &K) -> Option<Arc<V>> {
        let mut entries = self.0.lock();
        let entry = entries.to_back(key)?;
        entry.last_use = Instant::now();
        Some(Arc::clone(&entry.value))
    }

    /// Those used longest ago make room. A value that is too large on its own is not kept.
    pub fn insert(&self, key: K, value: Arc<V>, bytes: usize) {
        let most = capacity().sizes.cache_bytes;
        if bytes > most {
            return;
        }
        let mut entries = self.0.lock();
        entries.insert(key, Entry { value, bytes, last_use: Instant::now() });
        let mut total: usize = entries.values().map(|entry| entry.bytes).sum();
        while (total > most || entries.len() > MAX_VALUES)
            && let Some((_, oldest)) = entries.pop_front()
        {
            total -= oldest.bytes;
        }
    }

    pub fn remove_where(&self, is_over: impl Fn(&K) -> bool) {
        self.0.lock().retain(|key, _| !is_over(key));
    }

    fn expire(&self, now: Instant) {
        let mut entries = self.0.lock();
        let is_idle = |entry: &Entry<V>| now - entry.last_use >= capacity().sizes.idle_time;
        while entries.front().is_some_and(|(_, oldest)| is_idle(oldest)) {
            entries.pop_front();
            capacity().note_freed_memory();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_value_used_longest_ago_makes_room_and_idle_ones_end() {
        let (cache, sizes) = (Cache::<u8, ()>(Mutex::default()), &capacity().sizes);
        cache.insert(1, Arc::default(), sizes.cache_bytes / 2);
        cache.insert(2, Arc::default(), sizes.cache_bytes / 2);
        cache.get(&1);
        cache.insert(3, Arc::default(), 2);
        cache.insert(4, Arc::default(), sizes.cache_bytes + 1);
        cache.expire(Instant::now());
        assert_eq!([1, 2, 3, 4].map(|key| cache.get(&key).is_some()), [true, false, true, false]);
        cache.expire(Instant::now() + sizes.idle_time);
        assert!(cache.0.lock().is_empty());
    }
}
