//! Ancestry for any number of commits without a git process: from the index, and for the few that it lacks, from
//! their objects.

use std::{
    collections::{BTreeSet, BinaryHeap},
    sync::{Arc, Weak},
};

use foldhash::{HashMap, HashSet};
use hookctl_capture::CommitId;
use hookctl_wire::Result;

use crate::{cache::Key, git::odb::Odb, history::History};

/// Commits that aren't indexed are numbered from here on, parents first, as the index numbers its own.
pub const UNINDEXED: u32 = 1 << 30;
/// How many of them are read. Beyond that, history is taken to end.
const READ_COMMITS: usize = 3000;
const DESCENDANTS_BYTES: usize = 1 << 20;

#[derive(Default)]
pub struct Commits {
    history: Weak<History>,
    /// A digest of the refs when these were looked for.
    refs: Option<Key>,
    /// How many the index had then. It may grow meanwhile, and no commit may have two numbers.
    indexed: u32,
    /// Of the commits that the index lacks; `None` where git does too.
    numbers: HashMap<CommitId, Option<u32>>,
    unindexed: Vec<(CommitId, Vec<u32>)>,
    /// For a commit, a bit for each later one: whether that descends from it. They are filled in as far as asked.
    descendants: HashMap<u32, (u32, Vec<u64>)>,
    descendants_bytes: usize,
}

impl Commits {
    /// Forgets what a fetch, or more indexing, may have made untrue.
    pub fn refresh(&mut self, refs: Key, history: Option<&Arc<History>>) {
        let current = history.map_or_else(Weak::new, Arc::downgrade);
        if !self.history.ptr_eq(&current) {
            *self = Self { history: current, ..Self::default() };
        }
        let indexed = history.map_or(0, |history| history.graph().len());
        if (self.refs, self.indexed) != (Some(refs), indexed) {
            (self.refs, self.indexed) = (Some(refs), indexed);
            (self.numbers, self.unindexed) = Default::default();
        }
    }

    pub fn bytes(&self) -> usize {
        (self.numbers.len() + self.unindexed.len()) * 100 + self.descendants_bytes
    }

    /// As [`Self::number`], where that needs none of git's objects.
    pub fn known(&self, commit: &CommitId) -> Result<Option<Option<u32>>> {
        match (self.numbers.get(commit), self.history.upgrade()) {
            (None, Some(history)) => Ok(history.id(commit)?.filter(|&id| id < self.indexed).map(Some)),
            (number, _) => Ok(number.copied()),
        }
    }

    /// `None` for a commit that neither the index nor git has.
    pub fn number(&mut self, commit: &CommitId, odb: &Odb) -> Result<Option<u32>> {
        let (mut waiting, mut opened) = (vec![commit.clone()], HashMap::<_, Vec<CommitId>>::default());
        while let Some(next) = waiting.pop() {
            if self.known(&next)?.is_some() {
                continue;
            }
            let number = if let Some(parents) = opened.get(&next) {
                let parents = parents.iter().filter_map(|it| self.known(it).map(Option::flatten).transpose());
                self.unindexed.push((next.clone(), parents.collect::<Result<_>>()?));
                Some(UNINDEXED + self.unindexed.len() as u32 - 1)
            } else if let Some(read) = odb.commit(&next)? {
                let parents =
                    if self.unindexed.len() + opened.len() < READ_COMMITS { read.parents } else { Vec::new() };
                waiting.extend([next.clone()].into_iter().chain(parents.iter().rev().cloned()));
                opened.insert(next, parents);
                continue;
            } else {
                None
            };
            self.numbers.insert(next, number);
        }
        Ok(self.known(commit)?.flatten())
    }

    pub fn hash(&self, number: u32) -> Result<Option<CommitId>> {
        match number.checked_sub(UNINDEXED) {
            Some(at) => Ok(Some(self.unindexed[at as usize].0.clone())),
            None => self.history.upgrade().map(|history| history.hash(number)).transpose(),
        }
    }

    pub fn parents(&self, number: u32) -> Vec<u32> {
        match number.checked_sub(UNINDEXED) {
            Some(at) => self.unindexed[at as usize].1.clone(),
            None => self.history.upgrade().map(|it| it.graph().parents(number).to_vec()).unwrap_or_default(),
        }
    }

    /// The commits that aren't indexed among `tip` and its ancestors, and the indexed ones at which those end.
    pub fn beyond_the_index(&self, tip: u32) -> (BTreeSet<u32>, BTreeSet<u32>) {
        let (mut seen, mut waiting) = (BTreeSet::new(), vec![tip]);
        while let Some(next) = waiting.pop() {
            if seen.insert(next) && next >= UNINDEXED {
                waiting.extend(self.parents(next));
            }
        }
        (seen.split_off(&UNINDEXED), seen)
    }

    pub fn is_ancestor(&mut self, earlier: u32, later: u32) -> bool {
        if later <= earlier {
            return later == earlier;
        }
        if later >= UNINDEXED {
            let (unindexed, ends) = self.beyond_the_index(later);
            return unindexed.contains(&earlier) || ends.into_iter().any(|end| self.is_ancestor(earlier, end));
        }
        if self.descendants_bytes > DESCENDANTS_BYTES {
            (self.descendants, self.descendants_bytes) = Default::default();
        }
        let (reached, bits) = self.descendants.entry(earlier).or_insert_with(|| (earlier, vec![1]));
        let has = |bits: &[u64], id: u32| {
            id.checked_sub(earlier).is_some_and(|at| bits[at as usize / 64] >> (at % 64) & 1 == 1)
        };
        if *reached < later
            && let Some(history) = self.history.upgrade()
        {
            let graph = history.graph();
            self.descendants_bytes += (later - *reached) as usize / 8 + if *reached == earlier { 80 } else { 0 };
            bits.resize((later - earlier) as usize / 64 + 1, 0);
            for id in *reached + 1..=later {
                let (at, descends) = (id - earlier, graph.parents(id).iter().any(|&parent| has(bits, parent)));
                bits[at as usize / 64] |= u64::from(descends) << (at % 64);
            }
            *reached = later;
        }
        later <= *reached && has(bits, later)
    }

    /// Walks down from `tip`, the highest first, and not beyond the commits for which `stops`. Gives those that it
    /// passed, at most `limit`, and the highest at which it stopped.
    pub fn walk(
        &mut self,
        tip: u32,
        limit: usize,
        mut stops: impl FnMut(&mut Self, u32) -> bool,
    ) -> (Vec<u32>, Option<u32>) {
        let (mut waiting, mut seen) = (BinaryHeap::from([tip]), HashSet::default());
        let (mut passed, mut end) = (Vec::new(), None);
        while let Some(next) = waiting.pop().filter(|_| passed.len() < limit) {
            if stops(self, next) {
                end = end.or(Some(next));
            } else {
                passed.push(next);
                waiting.extend(self.parents(next).into_iter().filter(|&parent| seen.insert(parent)));
            }
        }
        (passed, end)
    }
}
