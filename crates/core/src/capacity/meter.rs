//! Counts the bytes of what is kept, and so cannot wait for room.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

#[derive(Default)]
pub struct Meter(AtomicUsize);

impl Meter {
    pub fn total(&self) -> usize {
        self.0.load(Relaxed)
    }

    pub fn charge(&'static self) -> Charge {
        Charge { meter: self, bytes: 0 }
    }
}

/// One holder's part of a meter's total, until it is dropped.
pub struct Charge {
    meter: &'static Meter,
    bytes: usize,
}

impl Charge {
    pub fn set(&mut self, bytes: usize) {
        self.meter.0.fetch_add(bytes.wrapping_sub(self.bytes), Relaxed);
        self.bytes = bytes;
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.set(0);
    }
}
