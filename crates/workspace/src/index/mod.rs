//! An index in memory that lets a walk skip the folders and files where nothing can match.
//!
//! It never gives a result. The walk still asks the policy about each entry, and the searcher still
//! reads each match from the disk. Whatever the index is not sure of, the walk treats as it would
//! without one.
//!
//! The [`tree`] holds each folder's listing, and [`filters`] a signature of each file's [`grams`].
//! [`build`] fills both in the background. Each query first has [`refresh`] find what has changed,
//! then works out its [`need`], and takes a [`view`] to walk with.

mod budget;
mod build;
mod content;
mod filters;
mod grams;
mod need;
mod parts;
mod refresh;
mod tree;
mod view;
#[cfg_attr(not(target_os = "linux"), path = "unwatched.rs")]
mod watch;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use budget::{Quota, Slot};
pub use content::DECODED_WHOLE_BYTES;
pub use need::Needle;
use need::Needs;
use parking_lot::Mutex;
pub use parts::{Parts, Span};
pub(crate) use refresh::Scope;
use schemars::JsonSchema;
use serde::Deserialize;
use toolbox_core::{Call, Result};
use tree::Tree;
pub(crate) use view::{Candidates, Flags, View};

use crate::{Root, Workspace, WorkspaceOptions};

/// After this long without the index, a query scans.
const LOCK_WAIT: Duration = Duration::from_millis(100);
/// How long a query spends on listing changed folders. It reads the rest from the disk as it goes.
const REFRESH_TIME: Duration = Duration::from_millis(5);
/// Reading this much takes about as long as opening a file.
const BYTES_PER_ITEM: usize = 8 << 10;

/// Where a listing or a search works, and what it must leave alone.
#[derive(Deserialize, JsonSchema)]
pub struct WalkOptions {
    #[serde(flatten)]
    workspace: WorkspaceOptions,
    /// Whether a large root that is walked again gets an index in memory. Results are the same
    /// either way. Default: true.
    index: Option<bool>,
}

/// A workspace for the tools that walk it.
pub struct IndexedWorkspace {
    workspace: Arc<Workspace>,
    /// Tools with one policy share an index. `None` if the index is off.
    policy_key: Option<u64>,
}

impl IndexedWorkspace {
    pub fn new(WalkOptions { workspace, index }: WalkOptions) -> Result<Self> {
        let policy = (&workspace.allow, &workspace.deny, workspace.protect_dependencies);
        let key = BuildHasherDefault::<DefaultHasher>::new().hash_one(policy);
        let policy_key = (index != Some(false) && cfg!(unix)).then_some(key);
        Ok(Self { workspace: Arc::new(Workspace::new(workspace)?), policy_key })
    }

    /// The tool must set `READS_ENV`, which tells where the user's git settings are.
    pub fn open<'a>(&'a self, call: &'a Call) -> Result<IndexedRoot<'a>> {
        let root = self.workspace.open(call)?;
        let (slot, items_passed, is_searched) = Default::default();
        Ok(IndexedRoot { root, call, workspace: self, slot, items_passed, is_searched })
    }
}

/// A root, opened for one call. When the call ends, the index starts on whatever it has to do.
pub struct IndexedRoot<'a> {
    pub root: Root<'a>,
    pub(crate) call: &'a Call,
    workspace: &'a IndexedWorkspace,
    /// Set by the first walk that an index could serve.
    slot: OnceLock<Arc<Slot>>,
    pub(crate) items_passed: AtomicUsize,
    is_searched: AtomicBool,
}

impl IndexedRoot<'_> {
    /// Notes a text that a search has read, since a few large files earn an index as many small
    /// ones do. One huge file does not.
    pub fn count_text(&self, bytes: usize) {
        self.items_passed.fetch_add(bytes.min(DECODED_WHOLE_BYTES) / BYTES_PER_ITEM, Relaxed);
    }

    /// What the index knows, with every change up to now taken into account.
    pub(crate) fn view(&self, scope: Scope, needle: Option<Needle>) -> Result<Option<View>> {
        let Self { root, call, .. } = self;
        let Some(key) = self.workspace.policy_key.filter(|_| root.fs.is_local()) else {
            return Ok(None);
        };
        self.is_searched.fetch_or(needle.is_some(), Relaxed);
        let Some(index) = self.slot.get_or_init(|| Slot::of(root.real(), key)).index() else {
            return Ok(None);
        };
        let need = needle.and_then(Needs::of);
        let Some(mut tree) = index.tree.try_lock_for(LOCK_WAIT) else { return Ok(None) };
        tree.find_changes(root, scope, need.is_some(), call)?;
        let end = Instant::now() + REFRESH_TIME;
        while Instant::now() < end && tree.refresh_next(root, call.env()?) {}
        index.record_use(&tree);
        Ok(Some(View::new(&tree, need.as_ref())))
    }
}

impl Drop for IndexedRoot<'_> {
    fn drop(&mut self) {
        if let Some((slot, env)) = self.slot.get().zip(self.call.env().ok())
            && let Some(index) = slot.record_call(*self.items_passed.get_mut(), env)
        {
            index.is_searched.fetch_or(*self.is_searched.get_mut(), Relaxed);
            build::start(&index, &self.workspace.workspace, &self.root, env);
        }
    }
}

struct Index {
    tree: Mutex<Tree>,
    /// The process's caps, as they were set when this index began.
    cap: Quota,
    /// What the tree takes, for other indexes to read without its lock.
    bytes: AtomicUsize,
    watches: AtomicUsize,
    /// A root that is only listed needs no signatures.
    is_searched: AtomicBool,
    is_building: AtomicBool,
}

impl Index {
    fn new(cap: Quota) -> Self {
        let mut tree = Tree::new();
        (tree.max_bytes, tree.watcher.max_watches) = (cap.bytes, cap.watches);
        let (bytes, watches, is_searched, is_building) = Default::default();
        Self { tree: Mutex::new(tree), cap, bytes, watches, is_searched, is_building }
    }
}
