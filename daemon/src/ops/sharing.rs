//! `export` and `import`.

use std::path::Path;

use hookctl_wire::{
    Result,
    op::{ExportFormat, Search},
};

use super::{Request, search};
use crate::{
    answer::{Answer, FailureView},
    memory::{entry::Entry, facts::Facts},
    notes::{self, next_commit},
    sharing::{self, FailureRecord, Landings, Selection},
    tree::Tree,
    verdicts::{self, Case, Detail, Verdicts, upkeep},
};

pub fn export(request: &Request, format: ExportFormat, search: &Search) -> Result<Answer> {
    let (tree, caches) = (request.tree, &request.daemon.verdicts);
    let selection = Selection::new(notes::search::settled(tree, search::filter(tree, search)?)?, search);
    let judged = upkeep::keep_evidence(tree, caches).and_then(|()| {
        verdicts::ask(tree, caches, |verdicts| {
            let cases = verdicts.cases(|failed, run| selection.takes_failure(failed, run));
            cases.into_iter().map(|case| judged(verdicts, case)).collect()
        })
    });
    let failures = match despite_git(tree, judged)? {
        Some(failures) => failures,
        None => unjudged(&*tree.repo.facts()?, &selection),
    };
    let scratch = request.daemon.home.scratch();
    sharing::export(tree, &scratch, format, &selection, failures, |entry| landings_of(tree, entry))
}

pub fn import(tree: &Tree, file: &Path, search: &Search) -> Result<Answer> {
    let selection = Selection::new(search::filter(tree, search)?, search);
    let is_in_state = |entry: &Entry| notes::stale::passes(tree, &selection.filter, entry);
    // Indexing inside the import's transaction would hold the store for as long as it takes.
    search.state.and_then(|_| tree.past());
    sharing::import(&tree.repo, file, &selection, &is_in_state, &tree.look.cancel)
}

/// An export is how memory is rescued from a repository that git can't read, and it needs git only for details.
pub(super) fn despite_git<T>(tree: &Tree, result: Result<T>) -> Result<Option<T>> {
    tree.look.cancel.check()?;
    Ok(result.inspect_err(|error| tracing::warn!("sharing without what git knows: {error}")).ok())
}

pub(super) fn landings_of(tree: &Tree, entry: &Entry) -> Result<Landings> {
    // Asking is what finds them.
    despite_git(tree, notes::is_elsewhere(tree, &entry.id, &entry.position()))?;
    let (next_commit, successors) = (next_commit::of(tree, &entry.id)?.and_then(|it| it.next), tree.repo.successors()?);
    Ok(Landings {
        landed_in: next_commit.iter().chain(&entry.commit).take(1).flat_map(|commit| successors.of(commit)).collect(),
        rewritten_from: entry.commit.iter().flat_map(|commit| successors.predecessors(commit)).collect(),
        next_commit,
        trace: None,
    })
}

fn judged<'a>(verdicts: &Verdicts<'a>, case: Case<'a>) -> Result<FailureRecord> {
    let view = FailureView { state: case.verdict.state, ..verdicts.describe(case, Detail::Whole)? };
    Ok(FailureRecord::new(verdicts.facts(), &case.failure.ids, case.verdict.shown, view))
}

/// Each failure as it was last seen.
fn unjudged(facts: &Facts, selection: &Selection) -> Vec<FailureRecord> {
    let latest = facts.sightings.iter().filter_map(|(id, sightings)| Some((id, *sightings.last()?)));
    let taken = latest.filter(|&(_, last)| selection.takes_failure(facts.failed(last), &facts.runs[last.run]));
    let record = |(id, last)| {
        let ids = std::slice::from_ref(id);
        FailureRecord::new(facts, ids, last, verdicts::as_seen(facts, ids, last))
    };
    taken.map(record).collect()
}
