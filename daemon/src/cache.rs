//! Two kinds of cache: one value that lasts until something changes, and many that share a budget.

use std::{hash::Hash, sync::Arc};

use hookctl_wire::Result;
use lru::LruCache;
use parking_lot::Mutex;
use xxhash_rust::xxh3::Xxh3Default;

/// A value that holds for an epoch. Callers that arrive while it is being computed wait, and share it.
pub struct Memo<T>(Mutex<Option<(u64, Arc<T>)>>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<T> Memo<T> {
    pub fn get(&self, epoch: u64, compute: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        let mut slot = self.0.lock();
        if let Some((_, value)) = slot.as_ref().filter(|(computed, _)| *computed >= epoch) {
            return Ok(Arc::clone(value));
        }
        let value = Arc::new(compute()?);
        *slot = Some((epoch, Arc::clone(&value)));
        Ok(value)
    }
}

/// A digest of everything that determines a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key(u128);

impl Key {
    pub fn of(inputs: impl Hash) -> Self {
        let mut hasher = Xxh3Default::new();
        inputs.hash(&mut hasher);
        Self(hasher.digest128())
    }

    /// Spreads keys evenly over `slots` places.
    pub fn slot(self, slots: usize) -> usize {
        (self.0 % slots as u128) as usize
    }
}

/// Drops what was used longest ago once its values outweigh the budget.
pub struct Cache<V> {
    budget: usize,
    held: Mutex<Held<V>>,
}

struct Held<V> {
    /// Each with its weight.
    values: LruCache<Key, (V, usize)>,
    total: usize,
}

impl<V: Clone> Cache<V> {
    /// What an entry costs beside its value.
    const OVERHEAD: usize = 160;

    pub fn new(budget: usize) -> Self {
        Self { budget, held: Mutex::new(Held { values: LruCache::unbounded(), total: 0 }) }
    }

    pub fn get(&self, key: Key) -> Option<V> {
        self.held.lock().values.get(&key).map(|(value, _)| value.clone())
    }

    pub fn put(&self, key: Key, value: V, bytes: usize) {
        let weight = bytes + Self::OVERHEAD;
        let Held { values, total } = &mut *self.held.lock();
        *total += weight;
        *total -= values.put(key, (value, weight)).map_or(0, |(_, replaced)| replaced);
        while *total > self.budget
            && let Some((_, (_, dropped))) = values.pop_lru()
        {
            *total -= dropped;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_recently_used_value_goes_first() {
        let cache = Cache::new(2500);
        cache.put(Key::of(1), 'a', 1000);
        cache.put(Key::of(2), 'b', 1000);
        cache.get(Key::of(1));
        cache.put(Key::of(3), 'c', 1000);
        assert_eq!([1, 2, 3].map(|n| cache.get(Key::of(n))), [Some('a'), None, Some('c')]);
    }
}
