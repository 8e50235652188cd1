//! Documents that are being read a page at a time. The process has one store, so that its size is
//! bounded however many tools and conversations there are.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use toolbox_convert::Facts;
use toolbox_core::{Cache, state};

#[derive(Default)]
pub struct Document {
    /// Where the redirects ended.
    pub url: String,
    pub title: Option<String>,
    pub content_type: String,
    pub content: String,
    pub facts: Facts,
    pub notes: Vec<String>,
}

type Documents = Cache<Key, Document>;

#[derive(Default)]
struct OwnerCount(AtomicU64);

/// A tool or a conversation. Its documents go when it does.
pub struct Owner(u64);

impl Default for Owner {
    fn default() -> Self {
        Self(state::process::<OwnerCount>().0.fetch_add(1, Ordering::Relaxed))
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        state::process::<Documents>().remove_where(|key| key.owners.contains(&self.0));
    }
}

#[derive(PartialEq, Eq, Hash)]
pub struct Key {
    owners: [u64; 2],
    version: u64,
}

impl Key {
    /// The tool is a part of the key because each has its own allowlist and headers.
    pub fn new(tool: &Owner, conversation: &Owner, version: u64) -> Self {
        Self { owners: [tool.0, conversation.0], version }
    }
}

pub fn get(key: &Key) -> Option<Arc<Document>> {
    state::process::<Documents>().get(key)
}

pub fn keep(key: Key, document: &Arc<Document>) {
    let bytes = document.content.capacity() + document.url.len();
    state::process::<Documents>().insert(key, Arc::clone(document), bytes);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn documents_go_with_their_conversation() {
        let (tool, conversation) = (Owner::default(), Owner::default());
        let key = Key::new(&tool, &conversation, 1);
        keep(Key::new(&tool, &conversation, 1), &Arc::default());
        assert!(get(&key).is_some());
        drop(conversation);
        assert!(get(&key).is_none());
    }
}
