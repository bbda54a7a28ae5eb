//! Carries where an entry's or a run's work went. Another clone never gets a squashed or rebased commit, so it couldn't
//! find that out.

use hookctl_capture::{CommitId, EntryId, snapshot::Position};
use serde::{Deserialize, Serialize};

use crate::{
    memory::{entry::Entry, trace::Trace},
    repos::Successors,
    store::{Memory, NextCommit, Sql},
};

/// These stand beside the other fields of an entry or a run.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Landings {
    /// The commit that the work went into, where the record is older than that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_commit: Option<CommitId>,
    /// Other commits that hold the work.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub landed_in: Vec<CommitId>,
    /// What its commit was before an amend or a rebase, and so in an earlier export.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rewritten_from: Vec<CommitId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace: Option<Trace>,
}

impl Landings {
    /// As far as the store knows, without what its commit was before.
    pub fn of(entry: &Entry, memory: &Memory, successors: &Successors) -> Sql<Self> {
        let next_commit = memory.next_commit(&entry.id)?.and_then(|it| it.next);
        let work = next_commit.as_ref().or(entry.commit.as_ref());
        let trace = work.map(|commit| memory.trace(commit)).transpose()?.flatten();
        let landed_in = work.into_iter().flat_map(|commit| successors.of(commit)).collect();
        Ok(Self { next_commit, landed_in, rewritten_from: Vec::new(), trace })
    }

    pub(super) fn holders(&self) -> impl Iterator<Item = &CommitId> {
        self.next_commit.iter().chain(&self.landed_in)
    }

    pub(super) fn hashes(&self) -> impl Iterator<Item = &CommitId> {
        self.holders().chain(&self.rewritten_from).chain(self.trace.as_ref().map(|trace| &trace.base))
    }

    pub(super) fn store_for_entry(&self, memory: &Memory, entry: &EntryId, made: &Position) -> Sql<()> {
        if let Some(awaited) = NextCommit::after(made).filter(|_| self.next_commit.is_some())
            && memory.next_commit(entry)?.is_none_or(|known| known.next.is_none())
        {
            memory.set_next_commit(entry, Some(&NextCommit { next: self.next_commit.clone(), ..awaited }))?;
        }
        made.commit
            .iter()
            .try_for_each(|new| self.rewritten_from.iter().try_for_each(|old| memory.rewrite(old, new)))?;
        self.store(memory, self.next_commit.as_ref().or(made.commit.as_ref()))
    }

    pub(super) fn store(&self, memory: &Memory, work: Option<&CommitId>) -> Sql<()> {
        work.zip(self.trace.as_ref()).iter().try_for_each(|(work, trace)| memory.add_trace(work, trace))?;
        work.iter().try_for_each(|work| self.landed_in.iter().try_for_each(|landed| memory.add_landing(work, landed)))
    }
}
