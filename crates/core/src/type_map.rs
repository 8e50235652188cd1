//! A store that the owner of some state can hold without knowing the types in it.

use std::any::Any;
use std::sync::Arc;

use parking_lot::Mutex;

/// Holds one value of each type that is asked for.
#[derive(Default)]
pub struct TypeMap(Mutex<Vec<Arc<dyn Any + Send + Sync>>>);

impl TypeMap {
    /// The map's `T`, made on first use. `T::default` must not use this map, which is locked.
    pub fn get<T: Any + Default + Send + Sync>(&self) -> Arc<T> {
        let mut values = self.0.lock();
        let found = values.iter().find(|value| value.is::<T>());
        found.and_then(|value| Arc::clone(value).downcast().ok()).unwrap_or_else(|| {
            let value = Arc::new(T::default());
            values.push(value.clone());
            value
        })
    }

    pub(crate) fn has<T: Any>(&self) -> bool {
        self.0.lock().iter().any(|value| value.is::<T>())
    }

    pub(crate) fn clear(&self) {
        let values = std::mem::take(&mut *self.0.lock());
        drop(values);
    }
}
