//! Decides which roots have an index, and keeps all of them within the process's caps.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use hashlink::LruCache;
use parking_lot::Mutex;
use toolbox_core::state::capacity;
use toolbox_core::{Environment, state};

use super::Index;
use super::tree::Tree;
use super::watch::default_max_watches;

/// A plain scan of fewer names takes a few milliseconds.
const MIN_ITEMS: usize = 2000;
const MAX_POLICIES_PER_ROOT: usize = 4;
const MAX_DEFAULT_WATCHES: usize = 500_000;

#[derive(Clone, Copy)]
pub struct Quota {
    pub bytes: usize,
    pub watches: usize,
}

impl Quota {
    /// What all the indexes of the process may take together.
    pub fn of_process(env: &Environment) -> Self {
        let number = |name| env.get(name).and_then(|text| text.parse::<usize>().ok());
        let bytes = number("TOOLBOX_INDEX_MB").map(|megabytes| megabytes.saturating_mul(1 << 20));
        let default_watches = || default_max_watches().min(MAX_DEFAULT_WATCHES);
        let watches = number("TOOLBOX_INDEX_WATCHES").unwrap_or_else(default_watches);
        Self { bytes: bytes.unwrap_or(capacity().sizes.index_bytes), watches }
    }
}

/// The place for the index of one root under one policy. It ends with the root's state.
#[derive(Default)]
pub struct Slot(Mutex<Use>);

#[derive(Default)]
struct Use {
    calls: usize,
    is_large: bool,
    index: Option<Arc<Index>>,
}

struct Slots(Mutex<LruCache<u64, Arc<Slot>>>);

impl Default for Slots {
    fn default() -> Self {
        Self(Mutex::new(LruCache::new(MAX_POLICIES_PER_ROOT)))
    }
}

/// Every index of the process, the one used longest ago first.
#[derive(Default)]
struct ByLastUse(Mutex<VecDeque<Weak<Slot>>>);

impl Slot {
    pub fn of(root: &Path, policy: u64) -> Arc<Self> {
        let slots = state::root(root).get::<Slots>();
        let mut slots = slots.0.lock();
        let slot = slots.get(&policy).cloned().unwrap_or_default();
        slots.insert(policy, Arc::clone(&slot));
        slot
    }

    pub fn index(&self) -> Option<Arc<Index>> {
        self.0.lock().index.clone()
    }

    /// Notes a call that passed `items` names. Gives the index, if the root has earned one.
    pub fn record_call(self: &Arc<Self>, items: usize, env: &Environment) -> Option<Arc<Index>> {
        let index = {
            let mut used = self.0.lock();
            used.calls += 1;
            used.is_large |= items >= MIN_ITEMS;
            let new = || Arc::new(Index::new(Quota::of_process(env)));
            (used.calls > 1 && used.is_large).then(|| used.index.get_or_insert_with(new).clone())?
        };
        let (all, own) = (state::process::<ByLastUse>(), Arc::downgrade(self));
        let mut all = all.0.lock();
        all.retain(|slot| slot.strong_count() > 0 && !slot.ptr_eq(&own));
        all.push_back(own);
        Some(index)
    }
}

impl Index {
    /// What this index may take. When that is nearly used up, those used longer ago are ended.
    pub(super) fn make_room(&self) -> Quota {
        let all = state::process::<ByLastUse>();
        loop {
            let mut all = all.0.lock();
            let (mut room, mut oldest) = (self.cap, None);
            let mut is_older = true;
            for (at, slot) in all.iter().enumerate() {
                let Some(other) = slot.upgrade().and_then(|slot| slot.index()) else { continue };
                if std::ptr::eq(&*other, self) {
                    is_older = false;
                    continue;
                }
                room.bytes = room.bytes.saturating_sub(other.bytes.load(Relaxed));
                room.watches = room.watches.saturating_sub(other.watches.load(Relaxed));
                oldest = oldest.or(is_older.then_some(at));
            }
            let is_tight = all.len() > capacity().sizes.indexes
                || self.bytes.load(Relaxed) >= room.bytes
                || (self.watches.load(Relaxed) >= room.watches && room.watches < self.cap.watches);
            // An index that is no longer in the list has been ended itself.
            let Some(oldest) = oldest.filter(|_| is_tight && !is_older) else { return room };
            let ended = all.remove(oldest).and_then(|slot| slot.upgrade());
            let ended = ended.map(|slot| std::mem::take(&mut *slot.0.lock()));
            // Closing many watches takes a while, so the list is let go first.
            drop(all);
            drop(ended);
        }
    }

    pub(super) fn record_use(&self, tree: &Tree) {
        self.bytes.store(tree.bytes(), Relaxed);
        self.watches.store(tree.watcher.count(), Relaxed);
    }
}
