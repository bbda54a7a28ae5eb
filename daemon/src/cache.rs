//! Two kinds of cache: one value that lasts until something changes, and many that share a budget.

use std::{
    hash::Hash,
    sync::{
        Arc, Weak,
        atomic::{AtomicU64, Ordering},
    },
};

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
        self.renewed(epoch, |_| compute().map(Arc::new))
    }

    /// `compute` gets the last value, with its epoch.
    pub fn renewed(
        &self,
        epoch: u64,
        compute: impl FnOnce(Option<&(u64, Arc<T>)>) -> Result<Arc<T>>,
    ) -> Result<Arc<T>> {
        let mut slot = self.0.lock();
        if let Some((_, value)) = slot.as_ref().filter(|(computed, _)| *computed >= epoch) {
            return Ok(Arc::clone(value));
        }
        let value = compute(slot.as_ref())?;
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

/// One state of something that changes, unlike any other. It is over once its last clone is dropped.
#[derive(Debug, Clone, Hash)]
pub struct Version(Arc<u64>);

impl Version {
    pub fn fresh() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(Arc::new(NEXT.fetch_add(1, Ordering::Relaxed)))
    }
}

/// Counts the calls of [`fit`]. It tells which of two caches' values was used last.
static CLOCK: AtomicU64 = AtomicU64::new(0);

/// Drops what was used longest ago once its values outweigh the budget.
pub struct Cache<V> {
    budget: usize,
    held: Mutex<Held<V>>,
}

struct Held<V> {
    slots: LruCache<Key, Slot<V>>,
    total: usize,
}

struct Slot<V> {
    value: V,
    weight: usize,
    used: u64,
    /// The version without which nobody will ask for the value again.
    needs: Option<Weak<u64>>,
}

impl<V: Clone> Cache<V> {
    /// What a slot costs beside its value.
    const OVERHEAD: usize = 160;

    pub fn new(budget: usize) -> Self {
        Self { budget, held: Mutex::new(Held { slots: LruCache::unbounded(), total: 0 }) }
    }

    pub fn get(&self, key: Key) -> Option<V> {
        let mut held = self.held.lock();
        let slot = held.slots.get_mut(&key)?;
        slot.used = CLOCK.load(Ordering::Relaxed);
        Some(slot.value.clone())
    }

    pub fn put(&self, key: Key, value: V, bytes: usize) {
        self.put_for(None, key, value, bytes);
    }

    /// `find` gives the value with its bytes, or `None` for a lack that may not last.
    pub fn get_or(&self, key: Key, find: impl FnOnce() -> Option<(V, usize)>) -> Option<V> {
        self.get(key).or_else(|| {
            let (value, bytes) = find()?;
            self.put(key, value.clone(), bytes);
            Some(value)
        })
    }

    pub fn remove(&self, key: Key) {
        let Held { slots, total } = &mut *self.held.lock();
        *total -= slots.pop(&key).map_or(0, |slot| slot.weight);
    }

    /// With a version, the value is swept once that is over.
    pub fn put_for(&self, version: Option<&Version>, key: Key, value: V, bytes: usize) {
        let (used, needs) = (CLOCK.load(Ordering::Relaxed), version.map(|it| Arc::downgrade(&it.0)));
        let slot = Slot { value, weight: bytes + Self::OVERHEAD, used, needs };
        let Held { slots, total } = &mut *self.held.lock();
        *total += slot.weight;
        *total -= slots.put(key, slot).map_or(0, |replaced| replaced.weight);
        while *total > self.budget
            && let Some((_, dropped)) = slots.pop_lru()
        {
            *total -= dropped.weight;
        }
    }
}

/// What can be done to a cache without knowing what it holds.
pub trait Upkeep {
    fn bytes(&self) -> usize;

    /// Drops the values of versions that are over. Left alone, they would fill the budget and push out useful ones.
    fn sweep(&self);

    /// When its least recently used value was used.
    fn oldest(&self) -> Option<u64>;

    fn drop_oldest(&self);
}

/// Drops what was used longest ago, from whichever cache has it, until all of them together are within `budget`.
pub fn fit(caches: &[&dyn Upkeep], budget: usize) {
    CLOCK.fetch_add(1, Ordering::Relaxed);
    while caches.iter().map(|cache| cache.bytes()).sum::<usize>() > budget
        && let Some((_, cache)) = caches.iter().filter_map(|it| Some((it.oldest()?, it))).min_by_key(|it| it.0)
    {
        cache.drop_oldest();
    }
}

impl<V> Upkeep for Cache<V> {
    fn bytes(&self) -> usize {
        self.held.lock().total
    }

    fn sweep(&self) {
        let Held { slots, total } = &mut *self.held.lock();
        let is_over = |slot: &Slot<V>| slot.needs.as_ref().is_some_and(|version| version.strong_count() == 0);
        let over: Vec<_> = slots.iter().filter(|(_, slot)| is_over(slot)).map(|(key, _)| *key).collect();
        *total -= over.iter().filter_map(|key| slots.pop(key)).map(|slot| slot.weight).sum::<usize>();
    }

    fn oldest(&self) -> Option<u64> {
        self.held.lock().slots.peek_lru().map(|(_, slot)| slot.used)
    }

    fn drop_oldest(&self) {
        let Held { slots, total } = &mut *self.held.lock();
        *total -= slots.pop_lru().map_or(0, |(_, slot)| slot.weight);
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

    #[test]
    fn caches_that_are_too_large_together_lose_what_was_used_longest_ago() {
        let (letters, numbers) = (Cache::new(9000), Cache::new(9000));
        let tick = |budget| fit(&[&letters, &numbers], budget);
        for n in 1..=3 {
            letters.put(Key::of(n), 'a', 1000);
            tick(9000);
            numbers.put(Key::of(n), n, 1000);
            tick(9000);
        }
        letters.get(Key::of(1));
        tick(3500);
        assert_eq!([1, 2, 3].map(|n| letters.get(Key::of(n))), [Some('a'), None, Some('a')]);
        assert_eq!([1, 2, 3].map(|n| numbers.get(Key::of(n))), [None, None, Some(3)]);
    }

    #[test]
    fn a_sweep_drops_only_the_values_of_past_versions() {
        let (cache, past, present) = (Cache::new(9000), Version::fresh(), Version::fresh());
        cache.put_for(Some(&past), Key::of(1), 'a', 1000);
        cache.put_for(Some(&present), Key::of(2), 'b', 1000);
        cache.put(Key::of(3), 'c', 1000);
        drop(past);
        cache.sweep();
        assert_eq!([1, 2, 3].map(|n| cache.get(Key::of(n))), [None, Some('b'), Some('c')]);
        assert_eq!(cache.bytes(), 2 * (1000 + Cache::<char>::OVERHEAD));
    }
}
