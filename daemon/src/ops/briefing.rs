//! "Where did we leave off?"

use hookctl_capture::{
    git::{Layout, fields, text},
    paths::is_within,
    snapshot::Position,
};
use hookctl_wire::Result;

use super::{Request, recall};
use crate::{
    answer::{Answer, Briefing, Neighbour, Recall},
    cache::Key,
    git::refs::Range,
    notes,
    tree::Tree,
    verdicts::{self, Detail},
};

const NOTES: usize = 8;
const COMMITS: usize = 4;
const FILES_IN_HAND: usize = 20;
const NEIGHBOURS: usize = 12;

/// Unless it is `resumed`, what the conversation was told is gone from its context, so its files' notes are due again.
pub fn start_conversation(request: &Request, conversation: &str, resumed: bool) -> Result<Answer> {
    if !resumed {
        let key = Key::of(conversation);
        request.daemon.conversations.put(key, request.daemon.conversations.get(key).map_or(0, |starts| starts + 1), 0);
    }
    briefing(request, Some(conversation), None, None)
}

/// `listener` is the key of the conversation that asks, if that is known.
pub fn briefing(
    request: &Request,
    listener: Option<&str>,
    depth: Option<usize>,
    agent: Option<&str>,
) -> Result<Answer> {
    let (tree, caches) = (request.tree, &request.daemon.verdicts);
    let status = &tree.files()?.status;
    let in_hand: Vec<_> = status.paths().take(1000).collect();
    let every_failure = || {
        verdicts::ask(tree, caches, |all| {
            all.pressing().into_iter().map(|it| all.describe(it, Detail::Whole)).collect()
        })
    };
    let commits = |range| recall::commits_in(tree, range, "", agent, depth.unwrap_or(COMMITS));
    let own = own_commits(tree)?.map(commits).transpose()?.filter(|own| !own.is_empty());
    let mut remarks = Vec::new();
    let worktrees = neighbours(tree, &in_hand, &mut remarks);
    Ok(Answer::Briefing(Box::new(Briefing {
        conversation: crate::conversations::handoff(tree, listener, agent)?,
        are_commits_own: own.is_some(),
        memory: Recall {
            entries: notes::briefing::notes(
                tree,
                &in_hand[..in_hand.len().min(FILES_IN_HAND)],
                depth.unwrap_or(NOTES).min(100),
                agent,
            )?,
            failures: if request.caller.wants_json { every_failure()? } else { Vec::new() },
            commits: own.map_or_else(|| commits(super::git_log::history_of_head(tree)?), Ok)?,
            remarks,
            folder: tree.folder(),
            ..Recall::default()
        },
        outlook: verdicts::outlook(tree, caches)?,
        branch: status.branch.clone(),
        in_progress: tree.look.in_progress()?.to_vec(),
        uncommitted: status.change_lines().chain(status.untracked_lines()).take(FILES_IN_HAND).collect(),
        uncommitted_count: status.changes.len() + status.untracked.len(),
        worktrees,
    })))
}

/// What this branch has and the trunk lacks. `None` on the trunk itself.
fn own_commits(tree: &Tree) -> Result<Option<Range>> {
    let (refs, position) = (tree.look.refs()?, tree.look.position()?);
    let trunk = refs.trunk().filter(|&trunk| position.branch.as_deref() != Some(trunk));
    let range = |(head, trunk): (hookctl_capture::CommitId, &str)| Range {
        not: refs.tips_named(|name| name == trunk).map(|(tip, _)| tip.to_string()).collect(),
        ..Range::of(&head)
    };
    Ok(position.commit.zip(trunk).map(range))
}

/// A worktree is changing a file if it has uncommitted edits to it, or commits that this one lacks.
fn neighbours(tree: &Tree, in_hand: &[String], remarks: &mut Vec<String>) -> Vec<Neighbour> {
    let others = tree.look.layout().worktrees().into_iter().filter(|other| other.root != tree.look.root());
    let neighbour = |layout: &Layout| {
        let other = tree.sibling(layout);
        let (ours, theirs) = (tree.look.position()?, other.look.position()?);
        let mut changing: Vec<_> = other.files()?.status.paths().take(1000).collect();
        changing.extend(committed(tree, &ours, &theirs)?);
        let mut files = [in_hand.to_vec(), committed(tree, &theirs, &ours)?].concat();
        files.retain(|file| changing.iter().any(|other| is_within(file, other) || is_within(other, file)));
        files.sort();
        files.dedup();
        Ok((!files.is_empty()).then(|| Neighbour { path: layout.root.clone(), branch: theirs.branch, files }))
    };
    let or_remark = |layout: Layout| {
        let unread = |error: hookctl_wire::Error| {
            format!("The worktree {} can't be read: {}.", layout.root.display(), error.message)
        };
        neighbour(&layout).map_err(|error| remarks.push(unread(error))).ok()?
    };
    others.take(NEIGHBOURS).filter_map(or_remark).collect()
}

/// The files that `tip` has changed since it parted from `base`. None where their histories are unrelated.
fn committed(tree: &Tree, base: &Position, tip: &Position) -> Result<Vec<String>> {
    let Some((base, tip)) = base.commit.as_ref().zip(tip.commit.as_ref()).filter(|(base, tip)| base != tip) else {
        return Ok(Vec::new());
    };
    let listing =
        tree.look.git.attempt(["diff", "--name-only", "--no-renames", "-z", &format!("{base}...{tip}"), "--"])?;
    Ok(fields(&listing.stdout).take(1000).map(text).collect())
}
