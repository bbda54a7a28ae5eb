//! Ancestry for any number of commits without a git process: from the index, and for the few that it lacks, from
//! their objects.

use std::{
    collections::{BTreeSet, BinaryHeap},
    sync::{Arc, Weak},
};

use foldhash::{HashMap, HashSet};
use hookctl_capture::CommitId;
use hookctl_wire::Result;

use crate::{git::odb::Odb, history::History};

/// Commits that aren't indexed are numbered from here on, parents first, as the index numbers its own.
const UNINDEXED: u32 = 1 << 30;
/// How many of them are read. Beyond that, history is taken to end.
const READ_COMMITS: usize = 3000;

#[derive(Default)]
pub struct Commits {
    history: Weak<History>,
    numbers: HashMap<CommitId, Option<u32>>,
    /// Of indexed ones.
    hashes: HashMap<u32, CommitId>,
    unindexed: Vec<(CommitId, Vec<u32>)>,
    /// For a commit, a bit for each later one: whether that descends from it. They are filled in as far as asked.
    descendants: HashMap<u32, (u32, Vec<u64>)>,
}

impl Commits {
    /// Forgets what a fetch, or more indexing, may have made untrue.
    pub fn refresh(&mut self, history: Option<&Arc<History>>) {
        let current = history.map_or_else(Weak::new, Arc::downgrade);
        if !self.history.ptr_eq(&current) {
            *self = Self { history: current, ..Self::default() };
        }
        self.numbers.retain(|_, number| number.is_some_and(|number| number < UNINDEXED));
        self.unindexed.clear();
    }

    pub fn is_of(&self, history: Option<&Arc<History>>) -> bool {
        self.history.ptr_eq(&history.map_or_else(Weak::new, Arc::downgrade))
    }

    pub fn bytes(&self) -> usize {
        (self.numbers.len() + self.hashes.len() + self.unindexed.len()) * 100
            + self.descendants.values().map(|it| 60 + it.1.len() * 8).sum::<usize>()
    }

    pub fn known(&self, commit: &CommitId) -> Option<Option<u32>> {
        self.numbers.get(commit).copied()
    }

    /// `None` for a commit that neither the index nor git has.
    pub fn number(&mut self, commit: &CommitId, odb: &Odb) -> Result<Option<u32>> {
        let history = self.history.upgrade();
        let (mut waiting, mut opened) = (vec![commit.clone()], HashMap::default());
        while let Some(next) = waiting.pop() {
            if self.numbers.contains_key(&next) {
                continue;
            }
            let number = if let Some(parents) = opened.get(&next) {
                let parents: &Vec<CommitId> = parents;
                self.unindexed.push((next.clone(), parents.iter().filter_map(|it| self.known(it)?).collect()));
                Some(UNINDEXED + self.unindexed.len() as u32 - 1)
            } else if let Some(number) = history.as_ref().map(|history| history.id(&next)).transpose()?.flatten() {
                Some(number)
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
        Ok(self.known(commit).flatten())
    }

    pub fn hash(&mut self, number: u32) -> Result<Option<CommitId>> {
        if let Some(at) = number.checked_sub(UNINDEXED) {
            return Ok(Some(self.unindexed[at as usize].0.clone()));
        }
        if let (false, Some(history)) = (self.hashes.contains_key(&number), self.history.upgrade()) {
            self.hashes.insert(number, history.db.read(|index| index.commit(number))?.hash.into());
        }
        Ok(self.hashes.get(&number).cloned())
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
        let (reached, bits) = self.descendants.entry(earlier).or_insert_with(|| (earlier, vec![1]));
        let has = |bits: &[u64], id: u32| {
            id.checked_sub(earlier).is_some_and(|at| bits[at as usize / 64] >> (at % 64) & 1 == 1)
        };
        if *reached < later
            && let Some(history) = self.history.upgrade()
        {
            let graph = history.graph();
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
