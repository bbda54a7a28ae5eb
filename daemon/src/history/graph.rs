//! The commit graph in memory, and git's order of walking it.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BinaryHeap},
};

use crate::store::Node;

/// Commits are numbered so that parents come before their children.
#[derive(Debug, Default)]
pub struct Graph {
    parents: Vec<u32>,
    /// Where each commit's parents end in `parents`.
    ends: Vec<u32>,
    committed: Vec<i64>,
    authors: Vec<u32>,
}

impl Graph {
    pub fn push(&mut self, node: Node) {
        self.parents.extend(node.parents);
        self.ends.push(self.parents.len() as u32);
        self.committed.push(node.committed);
        self.authors.push(node.author);
    }

    pub fn len(&self) -> u32 {
        self.ends.len() as u32
    }

    pub fn parents(&self, id: u32) -> &[u32] {
        let start = id.checked_sub(1).map_or(0, |previous| self.ends[previous as usize]);
        &self.parents[start as usize..self.ends[id as usize] as usize]
    }

    pub fn committed(&self, id: u32) -> i64 {
        self.committed[id as usize]
    }

    pub fn author(&self, id: u32) -> u32 {
        self.authors[id as usize]
    }

    /// The tip, its first parent, and so on to a root.
    pub fn first_parents(&self, tip: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(tip), |&id| self.parents(id).first().copied())
    }

    /// Replays git's queue: the newest commit first, ties in the order of their discovery. Sorting by time is not the
    /// same, because clocks disagree. Like git, this doesn't look behind a commit that is older than `since`.
    pub fn walk(&self, tip: u32, since: Option<i64>) -> impl Iterator<Item = u32> {
        let (mut seen, mut discovered) = (vec![false; tip as usize + 1], 0u32);
        let mut queue = BinaryHeap::from([(self.committed(tip), Reverse(0), tip)]);
        std::iter::from_fn(move || {
            let (_, _, id) = queue.pop().filter(|&(time, ..)| since.is_none_or(|since| time >= since))?;
            for &parent in self.parents(id) {
                if !std::mem::replace(&mut seen[parent as usize], true) {
                    discovered += 1;
                    queue.push((self.committed(parent), Reverse(discovered), parent));
                }
            }
            Some(id)
        })
    }

    /// The commits that only one of two tips has. `None` if they are more than `limit`.
    pub fn apart(&self, one: u32, other: u32, limit: usize) -> Option<Vec<u32>> {
        const BOTH: u8 = 3;
        let (mut waiting, mut found) = (BTreeMap::from([(one, 1)]), Vec::new());
        *waiting.entry(other).or_default() |= 2;
        while waiting.values().any(|&sides| sides != BOTH) && found.len() <= limit {
            let (id, sides) = waiting.pop_last()?;
            found.extend((sides != BOTH).then_some(id));
            self.parents(id).iter().for_each(|&parent| *waiting.entry(parent).or_default() |= sides);
        }
        (found.len() <= limit).then_some(found)
    }

    /// A test for being `tip` or its ancestor, valid for commits from `floor` up. The higher that is, the less it costs.
    pub fn reaches(&self, tip: u32, floor: u32) -> impl Fn(u32) -> bool + use<> {
        let mut reached = vec![false; (tip + 1).saturating_sub(floor) as usize];
        reached.last_mut().into_iter().for_each(|tip| *tip = true);
        for id in (floor..=tip).rev() {
            if reached[(id - floor) as usize] {
                self.parents(id)
                    .iter()
                    .filter(|&&parent| parent >= floor)
                    .for_each(|parent| reached[(parent - floor) as usize] = true);
            }
        }
        move |id| id.checked_sub(floor).and_then(|at| reached.get(at as usize)) == Some(&true)
    }
}

/// One tip's history, in git's order.
#[derive(Debug, Clone)]
pub struct Ancestry {
    /// Oldest first, so that a new commit is appended.
    order: Vec<u32>,
    /// By commit: its place in `order` counted from 1, or 0 if it isn't there.
    places: Vec<u32>,
}

impl Ancestry {
    pub fn of(graph: &Graph, tip: u32) -> Self {
        let empty = Self { order: Vec::new(), places: Vec::new() };
        empty.with(graph.walk(tip, None).collect())
    }

    /// The history of `tip`, if only commits with one parent lead from there to this one's tip.
    pub fn extended(&self, graph: &Graph, tip: u32) -> Option<Self> {
        let between: Vec<_> =
            graph.first_parents(tip).take_while(|&id| id > self.tip() && graph.parents(id).len() == 1).collect();
        (graph.parents(*between.last()?) == [self.tip()]).then(|| self.clone().with(between))
    }

    fn with(mut self, newest_first: Vec<u32>) -> Self {
        self.places.reserve_exact(newest_first[0] as usize + 1 - self.places.len());
        self.places.resize(newest_first[0] as usize + 1, 0);
        self.order.reserve_exact(newest_first.len());
        for id in newest_first.into_iter().rev() {
            self.order.push(id);
            self.places[id as usize] = self.order.len() as u32;
        }
        self
    }

    pub fn tip(&self) -> u32 {
        self.places.len() as u32 - 1
    }

    pub fn len(&self) -> usize {
        self.order.len()
    }

    pub fn contains(&self, id: u32) -> bool {
        self.age(id).is_some()
    }

    /// How many commits git lists before this one.
    pub fn age(&self, id: u32) -> Option<u32> {
        self.places.get(id as usize).filter(|&&place| place > 0).map(|place| self.order.len() as u32 - place)
    }

    pub fn newest_first(&self) -> impl Iterator<Item = u32> {
        self.order.iter().rev().copied()
    }

    /// Those of `ids` that are in this history, once each, in git's order.
    pub fn arrange(&self, mut ids: Vec<u32>) -> Vec<u32> {
        ids.retain(|&id| self.contains(id));
        ids.sort_unstable_by_key(|&id| self.age(id));
        ids.dedup();
        ids
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn random_graph(seed: u64) -> Graph {
        let (mut random, mut graph) = (fastrand::Rng::with_seed(seed), Graph::default());
        for id in 0..60u32 {
            let count = [1, 1, 1, 2][random.usize(..4)].min(id);
            let parents = (0..count).map(|_| random.u32(id.saturating_sub(3)..id)).collect();
            graph.push(Node { parents, committed: i64::from(id / 4) + random.i64(..3).rem_euclid(3), author: 1 });
        }
        graph
    }

    #[test]
    fn two_tips_are_apart_by_the_commits_that_only_one_of_them_reaches() {
        for seed in 0..30 {
            let (graph, one, other) = (random_graph(seed), 59 - seed as u32, 45);
            let (first, second) = (graph.reaches(one, 0), graph.reaches(other, 0));
            let apart = Vec::from_iter((0..60).rev().filter(|&id| first(id) != second(id)));
            assert_eq!(graph.apart(one, other, 60).as_ref(), Some(&apart), "seed {seed}");
            assert!(apart.is_empty() || graph.apart(one, other, apart.len() - 1).is_none());
        }
    }

    #[test]
    fn shortcuts_agree_with_a_whole_walk() {
        for graph in (0..20).map(random_graph) {
            for (older, tip) in (0..60).flat_map(|tip| (0..tip).map(move |older| (older, tip))) {
                let whole = Ancestry::of(&graph, tip);
                assert_eq!(graph.reaches(tip, older)(older), whole.contains(older));
                if let Some(extended) = Ancestry::of(&graph, older).extended(&graph, tip) {
                    assert_eq!((extended.order, extended.places), (whole.order, whole.places));
                }
            }
        }
    }
}
