//! What changes the facts besides a run: resolving by hand, capping, pruning, and keeping what git may collect.

use std::{collections::BTreeSet, sync::Arc, time::Instant};

use hookctl_capture::FailureId;
use hookctl_wire::Result;
use jiff::Timestamp;

use super::{
    Caches, Case, Verdicts, base,
    judged::{Failures, Judged},
};
use crate::{
    memory::{
        facts::{Facts, Remark},
        verdict::{
            capping::{self, Live},
            evidence::Base,
        },
    },
    repos::{Capped, Repo},
    tree::{GitRepository, Tree, content},
};

/// Runs are capped once they have grown by half, and by this weight.
const SLACK: usize = 400;

impl Verdicts<'_> {
    /// Covers the runs that count here, so another branch's own failure stays; or all, for one that is elsewhere.
    pub fn resolve(&self, Case { failure, verdict }: Case, message: String) -> Result<()> {
        let counts = |&run: &usize| verdict.elsewhere || self.work.is_own(run) || self.work.is_here(run);
        let runs = failure.sightings.iter().map(|it| it.run).filter(|run| counts(run) || *run == verdict.shown.run);
        let remark = Remark::Resolved { runs: runs.map(|run| self.work.run(run).id.clone()).collect(), message };
        self.tree.repo.write(|memory| memory.add_remark(&self.facts().failed(verdict.shown).id, &remark))?;
        self.tree.repo.forget_facts();
        Ok(())
    }

    /// Notes the commits with which squashed runs' work came here, which only their own commits can show.
    pub fn note_landings(&self, cases: &[Case]) {
        let runs = cases
            .iter()
            .filter(|it| !it.verdict.elsewhere)
            .flat_map(|it| it.verdict.fix.map(|fix| fix.passing).into_iter().chain([it.verdict.shown.run]));
        for run in runs.filter(|&run| self.work.run(run).content.is_clean() && !self.work.has_commit_of(run)) {
            if let Some((commit, landing)) = self.work.run(run).content.commit.clone().zip(self.work.landing(run)) {
                self.tree.repo.findings.lock().add_landing(commit, landing);
            }
        }
    }
}

/// Stores what this tree's verdicts rest on and git may come to collect.
pub fn keep_evidence(tree: &Tree, caches: &Caches) -> Result<()> {
    let facts = tree.repo.facts()?;
    let fixes = super::ask(tree, caches, |verdicts| {
        let cases = verdicts.cases(|_, _| true);
        verdicts.note_landings(&cases);
        verdicts.new_fixes(&cases)
    })?;
    let _intake = tree.repo.intake.lock();
    if !fixes.is_empty() && has_only_grown(&tree.repo, &facts)? {
        tree.repo.store()?.write(|memory| fixes.iter().try_for_each(|fix| memory.add_fix(fix)))?;
        tree.repo.set_facts(Arc::new(tree.repo.facts()?.with_fixes(fixes)));
    }
    Ok(())
}

/// Captures don't wait for a chore, so an erasure or an import may have changed what that has decided on.
fn has_only_grown(repo: &Repo, since: &Facts) -> Result<bool> {
    Ok(Arc::ptr_eq(&since.remarks, &repo.facts()?.remarks))
}

fn weight(facts: &Facts) -> usize {
    facts.runs.iter().map(|run| capping::weight(run)).sum()
}

pub fn is_due_for_capping(repo: &Repo) -> Result<bool> {
    let last = *repo.capped.lock();
    Ok(last.has_grown && weight(&*repo.facts()?) > last.weight * 3 / 2 + SLACK)
}

/// Gives `decide` every worktree that exists, as it is now.
fn with_worktrees<T>(tree: &Tree, facts: &Facts, decide: impl FnOnce(&[Live]) -> T) -> Result<T> {
    let trees: Vec<_> = tree.look.layout().worktrees().iter().map(|layout| tree.sibling(layout)).collect();
    let repositories = trees.iter().map(GitRepository::open).collect::<Result<Vec<_>>>()?;
    let mut worktrees = Vec::new();
    for (tree, repository) in trees.iter().zip(&repositories) {
        let here = content::here(tree, repository)?;
        let moves = Failures::new(tree, facts)?.all.into_iter().filter_map(|it| Some((it.ids, it.moved?.file?)));
        let moved = moves.flat_map(|(ids, file)| {
            ids.into_iter()
                .filter_map(move |id| Some((facts.failed(facts.sightings[&id][0]).source_file()?, file.clone())))
        });
        worktrees.push(Live {
            base: base(tree, repository, &here)?.map(|base| Base::new(base, facts)),
            here,
            repository,
            renamed: moved.filter(|(old, new)| old != new).collect(),
        });
    }
    let decision = decide(&worktrees);
    repositories.iter().try_for_each(GitRepository::check).map(|()| decision)
}

/// Drops the other runs, and keeps their count.
fn keep_only(repo: &Repo, facts: &Facts, kept: &BTreeSet<usize>) -> Result<()> {
    let dropped = || (0..facts.runs.len()).filter(|run| !kept.contains(run)).map(|run| &facts.runs[run]);
    let counted: BTreeSet<_> = dropped().flat_map(|run| run.failed.iter().map(|failed| &failed.id)).collect();
    repo.write(|memory| {
        for id in counted {
            memory.remove_tallies(id)?;
            for (up_to, count, first_seen) in facts.tallies(id) {
                memory.add_remark(id, &Remark::Tally { up_to, count, first_seen })?;
            }
        }
        dropped().try_for_each(|run| memory.remove_run(&run.id))?;
        memory.sweep_runs()
    })?;
    repo.forget_facts();
    Ok(())
}

/// Captures go on while it is decided. A run that arrives meanwhile stays, and so does all that it may depend on
/// but the runs that had been superseded before it.
pub fn cap(tree: &Tree, caches: &Caches) -> Result<()> {
    let (facts, started) = (tree.repo.facts()?, Instant::now());
    *tree.repo.capped.lock() = Capped { weight: weight(&facts), has_grown: false };
    let kept = with_worktrees(tree, &facts, |worktrees| {
        let newest = capping::newest(&facts, worktrees);
        capping::keep(&facts, worktrees, |run| !newest.contains(&run))
    })?;
    tracing::info!(
        repo = tree.repo.id,
        "{} of {} runs stay; deciding took {:.1?}",
        kept.len(),
        facts.runs.len(),
        started.elapsed()
    );
    let _intake = tree.repo.intake.lock();
    if has_only_grown(&tree.repo, &facts)? {
        keep_only(&tree.repo, &facts, &kept)?;
        tree.repo.note_capping(kept.iter().map(|&run| capping::weight(&facts.runs[run])).sum());
        tree.look.layout().worktrees().iter().for_each(|layout| Judged::forget(&layout.root, caches));
    }
    Ok(())
}

/// Counts, and unless `dry_run` removes, the failures last seen before `cutoff` that are fixed in every worktree and on every branch.
/// Older runs that no verdict rests on go with them. The caller holds the repository's `intake`.
pub fn prune(tree: &Tree, cutoff: Timestamp, dry_run: bool) -> Result<usize> {
    let facts = tree.repo.facts()?;
    let is_old = |id: &FailureId| facts.sightings[id].iter().all(|it| facts.runs[it.run].at < cutoff);
    let fixed = with_worktrees(tree, &facts, |worktrees| {
        let branches = Vec::from_iter(worktrees.iter().take(1).flat_map(Live::branches));
        &capping::fixed_everywhere(&facts, worktrees) & &capping::fixed_everywhere(&facts, &branches)
    })?;
    let fixed: BTreeSet<_> = fixed.into_iter().filter(is_old).collect();
    if !dry_run {
        tree.repo.write(|memory| memory.withdraw(&facts, &fixed))?;
        tree.repo.forget_facts();
        let facts = tree.repo.facts()?;
        let kept = with_worktrees(tree, &facts, |worktrees| {
            capping::keep(&facts, worktrees, |run| facts.runs[run].at < cutoff)
        })?;
        keep_only(&tree.repo, &facts, &kept)?;
    }
    Ok(fixed.len())
}
