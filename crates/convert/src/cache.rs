//! Recent conversions, so that the next part of a document costs none.
//!
//! An entry is found only by the file's own bytes, so a caller gets nothing that it could not have
//! converted itself.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use toolbox_core::{Cache, state};

use crate::{Converted, Request};

/// Keyed at random, so that no one can make a file that passes for another.
#[derive(Default)]
struct Hasher(RandomState);

pub fn key(bytes: &[u8], request: Request) -> u64 {
    state::process::<Hasher>().0.hash_one((bytes, request))
}

pub fn get(key: u64) -> Option<Arc<Converted>> {
    state::process::<Cache<u64, Converted>>().get(&key)
}

pub fn keep(key: u64, document: &Arc<Converted>) {
    let bytes = document.text.capacity();
    state::process::<Cache<u64, Converted>>().insert(key, Arc::clone(document), bytes);
}

#[cfg(test)]
mod tests {
    use toolbox_core::Call;

    use crate::{Container, Request, convert};

    #[test]
    fn the_same_bytes_are_converted_once() {
        let read = |source: &str| {
            let json = format!(r#"{{"cells":[{{"cell_type":"raw","source":"{source}"}}]}}"#);
            let request =
                Request { container: Container::Notebook, pages: None, shows_images: false };
            convert(json.into(), "a.ipynb", request, &Call::default()).unwrap()
        };
        let first = read("one");
        assert!(std::sync::Arc::ptr_eq(&first, &read("one")));
        assert!(read("two").text.contains("two"));
    }
}
