//! Where work stands in each worktree: the parts of its briefing, as data.

use hookctl_capture::{
    git::{Layout, text},
    record::Status,
};
use hookctl_wire::Result;

use super::pulse;
use crate::{
    answer::view::{Testing, Uncommitted, View, Work, Worktree},
    conversations,
    ops::Request,
    verdicts,
};

const UNCOMMITTED: usize = 50;

pub fn all(request: &Request) -> View {
    let worktree = |(place, layout): (usize, Layout)| {
        let work = (place < pulse::WORKTREES).then(|| work_in(request, &layout)).transpose();
        Worktree { path: layout.root, problem: work.as_ref().err().cloned(), work: work.ok().flatten() }
    };
    View::Worktrees {
        worktrees: pulse::worktrees(request.tree.look.layout()).into_iter().enumerate().map(worktree).collect(),
    }
}

fn work_in(request: &Request, layout: &Layout) -> Result<Work> {
    let tree = &request.tree.sibling(layout);
    let (status, position) = (&tree.files()?.status, tree.look.position()?);
    let outlook = verdicts::outlook(tree, &request.daemon.verdicts)?;
    let changed = status.changes.iter().map(|(path, change)| (text(&[change.index, change.work]), path));
    let uncommitted = changed.chain(status.untracked.iter().map(|path| ("??".into(), path))).take(UNCOMMITTED);
    Ok(Work {
        branch: position.branch,
        commit: position.commit,
        upstream: status.branch.split_once("...").map(|(_, upstream)| upstream.to_owned()),
        in_progress: tree.look.in_progress()?.to_vec(),
        conversation: conversations::handoff(tree, None, None)?,
        uncommitted: uncommitted.map(|(status, path)| Uncommitted { status, path: text(path) }).collect(),
        uncommitted_count: status.changes.len() + status.untracked.len(),
        testing: testing(outlook.tested.iter().filter(|run| run.exact && run.is_of_tests).map(|run| run.status)),
        tested: outlook.tested.clone(),
        failing: outlook.failing.iter().cloned().map(Into::into).collect(),
        more_failing: outlook.more,
        failing_elsewhere: outlook.elsewhere.failures,
    })
}

/// The worst of the results.
fn testing(exact: impl IntoIterator<Item = Status>) -> Testing {
    let results = Vec::from_iter(exact);
    let order = [(Status::Fail, Testing::Failed), (Status::Unknown, Testing::Unknown), (Status::Pass, Testing::Passed)];
    order.into_iter().find(|(status, _)| results.contains(status)).map_or(Testing::Untested, |(_, testing)| testing)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn content_has_passed_only_if_every_run_on_it_did() {
        assert_eq!(testing([]), Testing::Untested);
        assert_eq!(testing([Status::Pass, Status::Pass]), Testing::Passed);
        assert_eq!(testing([Status::Pass, Status::Unknown]), Testing::Unknown);
        assert_eq!(testing([Status::Pass, Status::Unknown, Status::Fail]), Testing::Failed);
    }
}
