//! Works ahead: when a work tree that was asked about lately changes, its last questions are asked again, so that the
//! caches have the answers.

use std::{
    collections::HashMap,
    mem::discriminant,
    sync::{Arc, Weak},
    time::{Duration, Instant},
};

use hookctl_capture::git::Layout;
use hookctl_wire::op::{Log, Op};

use super::{Caller, Daemon, Request, in_repository};
use crate::{tree::Tree, worktree::Worktree};

const LATELY: Duration = Duration::from_secs(5 * 60);
/// A burst of changes has ended once there has been none for this long.
const QUIET: Duration = Duration::from_millis(20);
/// What may be spent after each request. Beyond it, work takes one part in `THRIFT` of the time.
const ALLOWANCE: Duration = Duration::from_millis(400);
const THRIFT: u32 = 50;

pub type Interests = HashMap<Layout, Interest>;

pub struct Interest {
    worktree: Weak<Worktree>,
    /// The last of each kind.
    questions: Vec<Op>,
    asked: Instant,
    /// Since it was asked.
    spent: Duration,
}

/// When work may start on a change.
fn due(change: Instant, asked: Instant, spent: Duration) -> Instant {
    (change + QUIET).max(asked + spent.saturating_sub(ALLOWANCE) * THRIFT)
}

/// The questions that are cheap, and that work out what a change is likely to have outdated of this one's answer.
fn worth_repeating(op: &Op, tree: &Tree) -> Vec<Op> {
    match op {
        Op::GitDiff(_) | Op::GitLog(Log { follow: false, grep: None, contains: None, start: None, end: None, .. }) => {
            vec![op.clone()]
        }
        Op::Capture(_) | Op::Nudge => Vec::new(),
        // A status judges only the recent failures.
        _ if tree.has_read_files() => vec![Op::Failures { test: None, all: false }, Op::GitStatus {}],
        _ => Vec::new(),
    }
}

pub fn note(daemon: &Daemon, op: &Op, tree: &Tree) {
    let latest = worth_repeating(op, tree);
    if latest.is_empty() {
        return;
    }
    let (worktree, mut interests) = (tree.look.worktree(), daemon.interests.lock());
    let earlier = interests.remove(&worktree.layout);
    let is_waited_for = earlier.as_ref().is_some_and(|earlier| earlier.spent <= ALLOWANCE);
    // The first question, often a briefing, has needed few of the verdicts that the next may.
    if earlier.is_none() {
        worktree.activity.hear(false);
    }
    let mut questions = earlier.map(|earlier| earlier.questions).unwrap_or_default();
    questions.retain(|other| latest.iter().all(|question| discriminant(other) != discriminant(question)));
    questions.extend(latest);
    let interest =
        Interest { worktree: Arc::downgrade(worktree), questions, asked: Instant::now(), spent: Duration::ZERO };
    interests.insert(worktree.layout.clone(), interest);
    if !is_waited_for {
        daemon.repos.bell.ring();
    }
}

/// It will have more changes in a moment, and its last one is heard.
fn is_git_at_work(layout: &Layout) -> bool {
    layout.git_dir.join("index.lock").exists() || layout.rebase_folder().is_some()
}

/// Does the work that is due, or else waits for some.
pub fn turn(daemon: &Daemon) {
    let mut interests = daemon.interests.lock();
    interests.retain(|_, interest| interest.asked.elapsed() < LATELY && interest.worktree.strong_count() > 0);
    let changed = interests.values().filter_map(|interest| {
        let worktree = interest.worktree.upgrade()?;
        Some((due(worktree.activity.last_change()?, interest.asked, interest.spent), worktree, &interest.questions))
    });
    let next =
        changed.min_by_key(|(due, ..)| *due).map(|(due, worktree, questions)| (due, worktree, questions.clone()));
    drop(interests);
    let started = Instant::now();
    let (worktree, questions) = match next {
        Some((due, worktree, questions)) if due <= started => (worktree, questions),
        next => return daemon.repos.bell.wait(next.map_or(LATELY, |(due, ..)| due - started)),
    };
    let (cancel, layout) = (worktree.activity.begin_work(), &worktree.layout);
    let Some(repo) = (!is_git_at_work(layout)).then(|| daemon.repos.of_open_tree(layout)).flatten() else { return };
    let tree = Tree::of(&daemon.repos, &daemon.trees, repo, Arc::clone(&worktree).look(&cancel));
    let caller = Caller { cancel, ..Caller::at(layout.root.clone()) };
    // Whoever asks will meet any fault again, and hear of it.
    for op in questions.iter().rev().take_while(|_| caller.cancel.check().is_ok()) {
        drop(in_repository(&Request { daemon, caller: &caller, tree: &tree }, op));
    }
    daemon.interests.lock().get_mut(layout).into_iter().for_each(|interest| interest.spent += started.elapsed());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_that_nobody_uses_takes_a_fiftieth_of_the_time() {
        let (asked, second) = (Instant::now(), Duration::from_secs(1));
        assert_eq!(due(asked + second, asked, ALLOWANCE), asked + second + QUIET);
        assert_eq!(due(asked + second, asked, ALLOWANCE + second), asked + second * 50);
    }
}
