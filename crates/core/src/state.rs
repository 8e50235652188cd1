//! The one owner of all that outlives a call. No other code keeps changing state in a `static`.
//!
//! State has one of three lifetimes: the [`process`], a [`root`], or a conversation, which
//! JavaScript holds. Each is a [`TypeMap`], so a crate adds state by asking for a type of its own.
//! That type must cap its own size, and free what it holds when it is dropped.

use std::any::Any;
use std::panic::catch_unwind;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::{Duration, Instant};

use hashlink::LinkedHashMap;
use parking_lot::Mutex;
use tokio::runtime::{Builder, Runtime};

use crate::capacity::Capacity;
use crate::{Result, ToolError, TypeMap, shortage};

/// The workers only shuffle network and pipe bytes. Heavy work goes to blocking threads.
const MAX_WORKERS: usize = 4;
const MAX_IDLE_ROOTS: usize = 1024;
const SWEEP_INTERVAL: Duration = Duration::from_secs(10);

/// Shared by every JavaScript thread of the process. Its parts are made on first use, so that
/// importing the package starts no thread.
static STATE: State = State {
    runtime: OnceLock::new(),
    starting: Mutex::new(()),
    capacity: LazyLock::new(Capacity::of_process),
    cores: LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from)),
    values: LazyLock::new(TypeMap::default),
    roots: LazyLock::new(Mutex::default),
    sweepers: Mutex::new(Vec::new()),
};

struct State {
    runtime: OnceLock<Runtime>,
    starting: Mutex<()>,
    capacity: LazyLock<Capacity>,
    cores: LazyLock<usize>,
    values: LazyLock<TypeMap>,
    roots: LazyLock<Mutex<Roots>>,
    sweepers: Mutex<Vec<fn()>>,
}

/// Starts the runtime, unless it is running. After a shortage, the next call tries again.
pub(crate) fn start() -> Result<&'static Runtime> {
    if let Some(runtime) = STATE.runtime.get() {
        return Ok(runtime);
    }
    let _turn = STATE.starting.lock();
    if let Some(runtime) = STATE.runtime.get() {
        return Ok(runtime);
    }
    // The limits are read from files, and are then kept.
    shortage::probe()?;
    LazyLock::force(&STATE.capacity);
    let workers = cores().min(MAX_WORKERS);
    let build = || {
        let mut builder = Builder::new_multi_thread();
        let runtime =
            builder.worker_threads(workers).thread_name("toolbox").enable_all().build()?;
        // This keeps one of tokio's blocking threads for good. With none, a `block_in_place` that
        // the system refuses a thread would panic, and take its worker down.
        runtime.spawn_blocking(keep_sweeping);
        Ok(runtime)
    };
    // Tokio panics when it gets no thread.
    let built = catch_unwind(build).map_err(|_| shortage::no_thread())?;
    let runtime = built.map_err(|error| ToolError::io("the event queue", error))?;
    Ok(STATE.runtime.get_or_init(|| runtime))
}

fn keep_sweeping() {
    loop {
        std::thread::sleep(SWEEP_INTERVAL.min(capacity().sizes.idle_time));
        let _ = catch_unwind(sweep);
    }
}

/// Ends what is no longer in use.
fn sweep() {
    let paths: Vec<_> = STATE.roots.lock().0.keys().cloned().collect();
    let deleted: Vec<_> =
        paths.iter().filter(|path| matches!(path.try_exists(), Ok(false))).collect();
    let evicted = STATE.roots.lock().evict(Instant::now(), |path| deleted.contains(&path));
    if !evicted.is_empty() {
        capacity().note_freed_memory();
    }
    drop(evicted);
    let sweepers = STATE.sweepers.lock().clone();
    sweepers.iter().for_each(|sweeper| sweeper());
    capacity().trim_memory();
}

/// Has `sweeper` run every few seconds from now on, on a thread that may block.
pub fn on_each_sweep(sweeper: fn()) {
    STATE.sweepers.lock().push(sweeper);
}

/// The threads that all calls share.
pub fn runtime() -> &'static Runtime {
    start().expect("the process can start threads")
}

/// The process's budget of threads, memory, descriptors and disk.
pub fn capacity() -> &'static Capacity {
    &STATE.capacity
}

/// How many threads may do heavy work at once.
pub fn cores() -> usize {
    *STATE.cores
}

/// The process's `T`, made on first use.
pub fn process<T: Any + Default + Send + Sync>() -> Arc<T> {
    STATE.values.get()
}

/// The state of the root with this real path. It lasts for as long as anyone holds it, and then
/// until the root is deleted or has been idle too long, or newer roots need its place.
pub fn root(real: &Path) -> Arc<TypeMap> {
    let mut roots = STATE.roots.lock();
    let state = roots.touch(real, Instant::now());
    if roots.0.len() > MAX_IDLE_ROOTS {
        drop_later(roots.evict(Instant::now(), |_| false));
    }
    state
}

/// Dropping a root's state may remove folders, which must not hold up a call.
fn drop_later(evicted: Vec<Arc<TypeMap>>) {
    if !evicted.is_empty() {
        runtime().spawn_blocking(|| drop(evicted));
    }
}

/// Each root's state with the time of its last use, oldest first.
#[derive(Default)]
struct Roots(LinkedHashMap<PathBuf, (Arc<TypeMap>, Instant)>);

impl Roots {
    fn touch(&mut self, real: &Path, now: Instant) -> Arc<TypeMap> {
        let state = self.0.remove(real).map(|(state, _)| state).unwrap_or_default();
        self.0.insert(real.to_owned(), (Arc::clone(&state), now));
        state
    }

    fn evict(&mut self, now: Instant, is_deleted: impl Fn(&PathBuf) -> bool) -> Vec<Arc<TypeMap>> {
        let excess = self.0.len().saturating_sub(MAX_IDLE_ROOTS);
        let mut evicted = Vec::new();
        self.0.retain_with_order(|path, (state, last_use)| {
            let is_due = evicted.len() < excess
                || now - *last_use >= capacity().sizes.idle_time
                || is_deleted(path);
            let stays = !is_due || Arc::strong_count(state) > 1;
            if !stays {
                evicted.push(Arc::clone(state));
            }
            stays
        });
        evicted
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_idle_root_ends_unless_it_is_held() {
        let (mut roots, start) = (Roots::default(), Instant::now());
        let held = roots.touch(Path::new("held"), start);
        let idle = Arc::downgrade(&roots.touch(Path::new("idle"), start));
        assert!(roots.evict(start + capacity().sizes.idle_time / 2, |_| false).is_empty());
        roots.evict(start + capacity().sizes.idle_time, |_| false);
        assert!(idle.upgrade().is_none());
        assert!(Arc::ptr_eq(&held, &roots.touch(Path::new("held"), start)));
    }

    #[test]
    fn a_deleted_root_ends_at_the_next_sweep() {
        let [kept, deleted] =
            [".", "no such folder"].map(|path| Arc::downgrade(&root(Path::new(path))));
        sweep();
        assert_eq!([kept, deleted].map(|state| state.upgrade().is_some()), [true, false]);
    }

    #[test]
    fn past_the_cap_the_root_used_longest_ago_goes() {
        let (mut roots, now) = (Roots::default(), Instant::now());
        for number in (0..MAX_IDLE_ROOTS).chain([0, MAX_IDLE_ROOTS]) {
            roots.touch(Path::new(&number.to_string()), now);
        }
        assert_eq!(roots.evict(now, |_| false).len(), 1);
        assert_eq!(["0", "1"].map(|name| roots.0.contains_key(Path::new(name))), [true, false]);
    }
}
