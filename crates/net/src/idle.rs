//! Bounds the connections that stay open between requests. A client can limit them only for each
//! origin, so a model that visits many sites would use up the server's descriptors.

use std::time::{Duration, Instant};

use hashlink::LinkedHashMap;
use parking_lot::Mutex;
use toolbox_core::state::capacity;
use url::{Origin, Url};

pub const IDLE_TIMEOUT: Duration = Duration::from_secs(30);

pub fn most_per_origin() -> usize {
    capacity().sizes.connections / 8
}

/// The origins that may have idle connections, the one used longest ago first.
#[derive(Default)]
pub struct KeptOrigins(Mutex<LinkedHashMap<Origin, Instant>>);

impl KeptOrigins {
    /// Whether the connection of a request to `url` may stay open.
    pub fn admit(&self, url: &Url) -> bool {
        let (mut origins, origin) = (self.0.lock(), url.origin());
        // A client looks for idle connections once in each timeout.
        while origins.front().is_some_and(|(_, used)| used.elapsed() > 2 * IDLE_TIMEOUT) {
            origins.pop_front();
        }
        let is_admitted = origins.contains_key(&origin)
            || origins.len() < capacity().sizes.idle_connections / most_per_origin();
        if is_admitted {
            origins.insert(origin, Instant::now());
        }
        is_admitted
    }
}
