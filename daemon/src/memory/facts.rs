//! All that verdicts are worked out from. It is a set: neither the order of arrival nor a repeat changes it.

use std::{collections::BTreeMap, sync::Arc};

use foldhash::HashMap;
use hookctl_capture::{CommitId, ContentId, FailureId, RepoPath, RunId, order::Order};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128_with_seed};

use super::{
    content::Content,
    edit::Edit,
    run::{Failed, Run, Source},
};

/// What is known of a failure besides its runs. This is a stored format.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Remark {
    /// The id that 0.1.0 gave it, which it keeps.
    Id(FailureId),
    /// How often it failed in one worktree up to a run, for the runs that are no longer kept.
    Tally { up_to: Order, count: u32, first_seen: Timestamp },
    /// Someone marked these failing runs as dealt with.
    Resolved { runs: Vec<RunId>, message: String },
    /// From runs that are not among the facts.
    Earlier { fix: Option<Difference>, last_pass: Option<LastPass> },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LastPass {
    pub commit: Option<CommitId>,
    pub files_since: Vec<RepoPath>,
}

/// What leads from one content to another, as answers give it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Difference {
    pub commits: Vec<CommitId>,
    pub files: Vec<RepoPath>,
    pub patch: String,
}

/// The change from a failing content to a passing one, kept from when it was first known: git may collect its
/// commits, and another clone may never have them. This is a stored format.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Fix {
    pub failing: ContentId,
    pub passing: ContentId,
    /// `None` where git is to be asked.
    pub edits: Option<Arc<Vec<Edit>>>,
    pub commits: Vec<CommitId>,
    pub files: Vec<RepoPath>,
    /// Left in the store until an answer needs it.
    #[serde(default)]
    pub patch: String,
}

/// One failure in one run, by their places in [`Facts::runs`] and [`Run::failed`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sighting {
    pub run: usize,
    pub at: usize,
}

#[derive(Clone, Default)]
pub struct Facts {
    /// By worktree, and within each in its order.
    pub runs: Vec<Arc<Run>>,
    pub remarks: Arc<Remarks>,
    pub fixes: Arc<Fixes>,
    pub sightings: BTreeMap<FailureId, Vec<Sighting>>,
    /// Sorted: a hash of each name of each run's content, and the run.
    by_content: Vec<(u64, usize)>,
    by_branch: HashMap<Option<String>, Vec<usize>>,
}

/// Each failure's are in the order in which they became known here.
pub type Remarks = BTreeMap<FailureId, Vec<Remark>>;
/// By [`fix_key`].
pub type Fixes = HashMap<u128, Arc<Fix>>;

pub fn fix_key(failing: &ContentId, passing: &ContentId) -> u128 {
    xxh3_128_with_seed(passing.as_bytes(), xxh3_64(failing.as_bytes()))
}

fn hashes(content: &Content) -> impl Iterator<Item = u64> {
    content.names().map(|name| xxh3_64(name.as_bytes()))
}

impl Facts {
    pub fn new(mut runs: Vec<Arc<Run>>, remarks: Arc<Remarks>, fixes: Arc<Fixes>) -> Self {
        runs.sort_by(|a, b| (&a.order, &a.id).cmp(&(&b.order, &b.id)));
        runs.dedup_by(|a, b| a.id == b.id);
        let mut facts = Self { remarks, fixes, ..Self::default() };
        // Thousands of runs have a few commands between them.
        let mut steps = HashMap::default();
        for (number, run) in runs.iter().enumerate() {
            if run.command.is_some() && run.steps.get().is_none() {
                let known = steps.entry((&run.command, &run.tools)).or_insert_with(|| Arc::clone(run.steps()));
                run.steps.get_or_init(|| Arc::clone(known));
            }
            for (at, failed) in run.failed.iter().enumerate() {
                let sighting = Sighting { run: number, at };
                match facts.sightings.get_mut(&failed.id) {
                    Some(earlier) => earlier.push(sighting),
                    None => drop(facts.sightings.insert(failed.id.clone(), vec![sighting])),
                }
            }
            facts.by_content.extend(hashes(&run.content).map(|hash| (hash, number)));
            match facts.by_branch.get_mut(&run.branch) {
                Some(earlier) => earlier.push(number),
                None => drop(facts.by_branch.insert(run.branch.clone(), vec![number])),
            }
        }
        facts.by_content.sort_unstable();
        Self { runs, ..facts }
    }

    /// With these runs as well.
    #[must_use]
    pub fn with_more(&self, new: Vec<Arc<Run>>) -> Self {
        for run in new.iter().filter(|run| run.command.is_some()) {
            let is_alike = |other: &&Arc<Run>| (&other.command, &other.tools) == (&run.command, &run.tools);
            self.runs.iter().rfind(is_alike).map(|other| run.steps.get_or_init(|| Arc::clone(other.steps())));
        }
        self.with_runs([self.runs.clone(), new].concat())
    }

    #[must_use]
    pub fn with_runs(&self, runs: Vec<Arc<Run>>) -> Self {
        Self::new(runs, Arc::clone(&self.remarks), Arc::clone(&self.fixes))
    }

    #[must_use]
    pub fn with_fixes(&self, new: Vec<Fix>) -> Self {
        let mut fixes = Fixes::clone(&self.fixes);
        fixes.extend(
            new.into_iter()
                .map(|fix| (fix_key(&fix.failing, &fix.passing), Arc::new(Fix { patch: String::new(), ..fix }))),
        );
        Self { fixes: Arc::new(fixes), ..self.clone() }
    }

    pub fn failed(&self, sighting: Sighting) -> &Failed {
        &self.runs[sighting.run].failed[sighting.at]
    }

    /// The runs on exactly this content, in order.
    pub fn on(&self, content: &Content) -> Vec<usize> {
        let named = |hash| {
            let from = &self.by_content[self.by_content.partition_point(|it| it.0 < hash)..];
            from.iter().take_while(move |it| it.0 == hash).map(|it| it.1)
        };
        let mut runs: Vec<_> = hashes(content).flat_map(named).collect();
        runs.retain(|&run| self.runs[run].content.is_exactly(content));
        runs.sort_unstable();
        runs.dedup();
        runs
    }

    pub fn on_branch(&self, branch: &Option<String>) -> &[usize] {
        self.by_branch.get(branch).map_or(&[], Vec::as_slice)
    }

    /// Those that runs were made on.
    pub fn branches(&self) -> impl Iterator<Item = &str> {
        self.by_branch.keys().filter_map(Option::as_deref)
    }

    /// The runs of the same worktree after this one, in order.
    pub fn after(&self, run: usize) -> impl Iterator<Item = usize> {
        (run + 1..self.runs.len()).take_while(move |&it| self.runs[it].order.worktree == self.runs[run].order.worktree)
    }

    pub fn fix(&self, failing: usize, passing: usize) -> Option<&Fix> {
        self.fixes.get(&fix_key(&self.runs[failing].content.id, &self.runs[passing].content.id)).map(|fix| &**fix)
    }

    pub fn remarks_on(&self, id: &FailureId) -> &[Remark] {
        self.remarks.get(id).map_or(&[], Vec::as_slice)
    }

    /// For each worktree that has seen a failure: the last run counted, the count, and when it first failed there.
    pub fn tallies(&self, id: &FailureId) -> Vec<(Order, u32, Timestamp)> {
        let mut tallies: Vec<(Order, u32, Timestamp)> = Vec::new();
        for remark in self.remarks_on(id) {
            if let Remark::Tally { up_to, count, first_seen } = remark {
                tallies.push((up_to.clone(), *count, *first_seen));
            }
        }
        tallies.sort_by(|a, b| (&a.0.worktree, b.0.number, b.1).cmp(&(&b.0.worktree, a.0.number, a.1)));
        tallies.dedup_by(|a, b| a.0.worktree == b.0.worktree);
        let runs = self.sightings.get(id).into_iter().flatten().map(|it| &self.runs[it.run]);
        for run in runs.filter(|run| run.source != Source::Upgrade) {
            match tallies.iter_mut().find(|(up_to, ..)| up_to.worktree == run.order.worktree) {
                Some((up_to, ..)) if up_to.number >= run.order.number => {}
                Some(tally) => *tally = (run.order.clone(), tally.1.saturating_add(1), tally.2.min(run.at)),
                None => tallies.push((run.order.clone(), 1, run.at)),
            }
        }
        tallies
    }
}
