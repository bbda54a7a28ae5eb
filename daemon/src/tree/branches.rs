//! Whether one line of work contains another's: by merge, by rebase or by squash.

use std::collections::HashSet;

use hookctl_capture::{CommitId, snapshot::Position};
use hookctl_wire::Result;

use super::{GitRepository, Tree, traces};
use crate::{
    cache::Key,
    memory::{content::Content, repository::Repository},
};

/// A note made there is about the project, not about whatever is committed next.
pub fn is_on_a_main_line(tree: &Tree, position: &Position) -> Result<bool> {
    let refs = tree.look.refs()?;
    Ok(position.branch.as_ref().is_some_and(|branch| refs.is_main_line(branch)))
}

/// For an answer that holds until a ref moves.
pub fn remembered(tree: &Tree, inputs: impl std::hash::Hash, decide: impl FnOnce() -> Result<bool>) -> Result<bool> {
    let key = Key::of((&tree.repo.id, &tree.look.version, inputs));
    let answer = tree.caches.containment.get(key).map_or_else(decide, Ok)?;
    tree.caches.containment.put_for(Some(&tree.look.version), key, answer, 0);
    Ok(answer)
}

/// Whether HEAD has the work that was at this position.
pub fn contains(tree: &Tree, work: &Position) -> Result<bool> {
    let asking = tree.look.position()?;
    let own_branch = work.branch.as_ref().filter(|_| work.branch == asking.branch);
    let is_lasting = || is_on_a_main_line(tree, work);
    let Some(commit) = work.commit.as_ref() else { return Ok(true) };
    if asking.commit.as_ref() == Some(commit) || (own_branch.is_some() && is_lasting()?) {
        return Ok(true);
    }
    let Some(head) = &asking.commit else { return Ok(own_branch.is_some()) };
    let successors = tree.repo.successors()?;
    let commit = successors.rewritten(commit);
    remembered(tree, (head, &commit, successors.of(&commit), &work.branch, own_branch), || {
        let repository = GitRepository::open(tree)?;
        let is_held = || own_branch.map_or(Ok(false), |name| has_held(tree, &repository, name, &commit));
        // A name that has been used again says nothing of where the work ended.
        let tip = work.branch.as_ref().filter(|_| own_branch.is_none()).and_then(|branch| repository.tip(branch));
        let has_landed = || match repository.has_objects_of(&commit) {
            // Git no longer has the commit, or never had. On a main line it has been rewritten, and is here in some form.
            false => Ok(is_lasting()? || traces::has_landed(tree, &repository, &commit, head)?),
            true => has_landed(tree, &repository, &commit, tip, head),
        };
        let is_contained = repository.rules().holds(Some(head), Some(&commit)) || is_held()? || has_landed()?;
        repository.check().map(|()| is_contained)
    })
}

/// False only where the commit was on an earlier branch of that name. One from someone else's clone is unknown.
fn has_held(tree: &Tree, repository: &GitRepository, branch: &str, commit: &CommitId) -> Result<bool> {
    let tips = tips_of(tree, branch)?;
    Ok(tips.is_empty()
        || repository.height(commit).is_none()
        || tips.iter().take(500).any(|tip| repository.is_ancestor(commit, tip)))
}

fn has_landed(
    tree: &Tree,
    git: &GitRepository,
    commit: &CommitId,
    tip: Option<CommitId>,
    head: &CommitId,
) -> Result<bool> {
    let repository = git.rules();
    let Some(base) = repository.fork(commit, head) else { return Ok(false) };
    let [start, own, here] = [&base, commit, head].map(|commit| Content::clean(Some(commit.clone())));
    let last_step = repository.last_step(&own).unwrap_or_default();
    // A squash holds the branch as it ended, which may differ much from how it was at the commit.
    let end = tip.map_or_else(|| last_descendant(tree, commit), |tip| Ok(Some(tip)))?;
    let later_end = end.filter(|end| end != commit && repository.is_ancestor(commit, end));
    for end in [own].into_iter().chain(later_end.map(|end| Content::clean(Some(end)))) {
        let all = repository.differences(&start, &end).unwrap_or_default();
        let (all, mut last_step) = (Vec::from_iter(all.iter()), Vec::from_iter(last_step.iter()));
        last_step.retain(|edit| edit.is_in(repository.file(&end, &edit.path).as_ref(), repository));
        let has_arrived = |edits| repository.has_arrived(edits, Some(&base), &here);
        if has_arrived(&all) && (last_step.is_empty() || has_arrived(&last_step)) {
            let landing = repository.landing(&all, Some(&base), head).unwrap_or_else(|| head.clone());
            tree.repo.findings.lock().add_landing(commit.clone(), landing);
            return Ok(true);
        }
    }
    Ok(false)
}

/// The index still has a deleted branch's commits.
fn last_descendant(tree: &Tree, commit: &CommitId) -> Result<Option<CommitId>> {
    let Some(history) = tree.past().map(|past| &past.history) else { return Ok(None) };
    let Some(id) = history.id(commit)? else { return Ok(None) };
    let mut descendants = HashSet::from([id]);
    let graph = history.graph();
    for later in id + 1..graph.len() {
        descendants.extend(graph.parents(later).iter().any(|parent| descendants.contains(parent)).then_some(later));
    }
    let last = descendants.into_iter().max();
    last.map(|last| history.hash(last)).transpose()
}

/// One move of a ref.
pub struct Move {
    pub name: String,
    pub to: CommitId,
    pub message: String,
}

/// Newest first.
pub fn reflog(tree: &Tree, refs: &str) -> Result<Vec<Move>> {
    let log = ["log", "--walk-reflogs", "--no-show-signature", "-5000", "--format=%gD %H %gs", refs, "--"];
    let read = |line: &str| {
        let (selector, rest) = line.split_once(' ')?;
        let (hash, message) = rest.split_once(' ').unwrap_or((rest, ""));
        Some(Move { name: selector.rsplit_once("@{")?.0.to_owned(), to: hash.into(), message: message.to_owned() })
    };
    Ok(tree.look.git.answer(log)?.unwrap_or_default().lines().filter_map(read).collect())
}

/// The commits that a branch has been at since it was last created, newest first.
pub fn tips_of(tree: &Tree, branch: &str) -> Result<Vec<CommitId>> {
    let moves = reflog(tree, &format!("refs/heads/{branch}"))?;
    let since_reset = moves.split_inclusive(|it| it.message.starts_with("branch: Reset to")).next();
    Ok(since_reset.unwrap_or_default().iter().map(|it| it.to.clone()).collect())
}
