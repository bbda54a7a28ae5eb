//! Which runs travel: ours that test, build or lint a clean commit that the remote has.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    sync::Arc,
};

use hookctl_capture::{CommitId, RunId, git::text, record::EntryKind, team};
use hookctl_wire::Result;

use super::record::{RUNS, Slot};
use crate::{
    memory::run::{Run, Source},
    tree::{GitRepository, Tree, branches},
};

/// The ref keeps the runs of this many turns, so that CI never has more to fetch.
pub const KEPT: u64 = 500;

pub struct Plan {
    /// In their order.
    pub due: Vec<Arc<Run>>,
    pub on_ref: Vec<(u64, RunId)>,
    /// Our latest run can't leave, since it saw uncommitted or unpushed work.
    pub is_last_held_back: bool,
}

fn may_travel(run: &Run) -> bool {
    run.is_local && !run.private && run.source != Source::Upgrade && run.cwd != ".."
}

impl Plan {
    /// `afresh` takes the ref for empty.
    pub fn new(tree: &Tree, afresh: bool) -> Result<Self> {
        let (facts, mut on_ref) = (tree.repo.facts()?, Vec::new());
        let mut due = tree.repo.read(|memory| {
            memory.each_ref_file(RUNS, |path| {
                if let Some(Slot::Run(turn, id)) = Slot::of(&path).filter(|_| !afresh) {
                    on_ref.push((turn, id));
                }
            })?;
            let (present, last) = (HashSet::<_>::from_iter(on_ref.iter().map(|it| &it.1)), last_turn(&on_ref));
            let sent = HashMap::<_, _>::from_iter(memory.sent_runs()?.into_iter().map(|(id, _, turn)| (id, turn)));
            let mut due = Vec::new();
            for run in facts.runs.iter().filter(|run| may_travel(run) && !present.contains(&run.id)) {
                // One that has gone before its time was lost with the ref, or its push failed.
                let is_owed = match sent.get(&run.id) {
                    Some(&turn) => turn > 0 && turn + KEPT > last && memory.standing(&run.id)?.is_none(),
                    None => {
                        run.is_check() || memory.entries_by_id(&run.entry)?.iter().any(|it| it.kind == EntryKind::Test)
                    }
                };
                due.extend(is_owed.then(|| Arc::clone(run)));
            }
            Ok(due)
        })?;
        let is_clean = |run: &Run| run.content.is_clean() && run.content.exact;
        let commits = due.iter().filter(|run| is_clean(run)).flat_map(|run| run.content.commit.clone()).collect();
        let pushed = pushed(tree, commits)?;
        let can_leave =
            |run: &Arc<Run>| is_clean(run) && run.content.commit.as_ref().is_some_and(|it| pushed.contains(it));
        let newest = facts.runs.iter().filter(|run| may_travel(run)).max_by_key(|run| run.order.number);
        let is_last_held_back = due.iter().any(|run| !can_leave(run) && newest.is_some_and(|it| it.id == run.id));
        due.retain(can_leave);
        due.sort_by_key(|run| run.order.number);
        Ok(Self { due, on_ref, is_last_held_back })
    }
}

pub fn last_turn(on_ref: &[(u64, RunId)]) -> u64 {
    on_ref.iter().map(|(turn, _)| *turn).max().unwrap_or(0)
}

/// Those that the remote's branches had when it was last fetched or pushed to.
fn pushed(tree: &Tree, mut commits: BTreeSet<CommitId>) -> Result<BTreeSet<CommitId>> {
    if commits.is_empty() {
        return Ok(commits);
    }
    let (settings, refs) = (tree.look.settings()?, tree.look.refs()?);
    // The memory may be kept in another repository than the code.
    let remote = Some(team::remote(&settings)).filter(|remote| refs.has_branches_of(remote));
    let branches = format!("--remotes={}", remote.as_deref().unwrap_or("origin"));
    let (all, unpushed) = (commits.clone(), std::cell::OnceCell::new());
    let mut fault = None;
    commits.retain(|commit| {
        let is_pushed = branches::remembered(tree, (&branches, commit), || {
            let unpushed = unpushed.get_or_init(|| unpushed_among(tree, &all, &branches));
            Ok(!unpushed.as_ref().map_err(Clone::clone)?.contains(commit))
        });
        is_pushed.map_err(|error| fault = Some(error)).unwrap_or(false)
    });
    fault.map_or(Ok(commits), Err)
}

fn unpushed_among(tree: &Tree, commits: &BTreeSet<CommitId>, branches: &str) -> Result<HashSet<CommitId>> {
    let repository = GitRepository::open(tree)?;
    let (present, collected): (Vec<_>, Vec<_>) = commits.iter().partition(|commit| repository.has_objects_of(commit));
    let input = String::from_iter(present.iter().flat_map(|commit| [commit.as_str(), "\n"]));
    let listed = text(&tree.look.git.feed(["rev-list", "--stdin", "--not", branches], input.into_bytes())?.output()?);
    Ok(listed.lines().map(CommitId::from).chain(collected.into_iter().cloned()).collect())
}
