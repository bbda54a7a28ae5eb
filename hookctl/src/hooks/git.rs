//! `hookctl git-hook`: passes on the two things that git won't remember, who made a commit and what it replaced.

use std::{env, io};

use hookctl_capture::{
    CommitId,
    git::{Git, Layout},
    prepare,
    record::Body,
    registry::Registry,
    team::Agreement,
};
use hookctl_wire::{
    client::{Connection, PATIENCE},
    message::Format,
    op::Op,
    platform,
};

use crate::{
    context::{self, Context},
    delivery,
};

pub fn run(hook: &str) -> Option<()> {
    let _ = platform::start_session();
    let context = Context::new(None, false).ok()?;
    let layout = context.layout().ok()?;
    if let Ok(folder) = Registry::load(&context.home).and_then(|all| Ok(context.home.repo(all.id_of(&layout)?))) {
        Agreement::note_ssh_agent(&folder);
    }
    let body = match hook {
        "post-rewrite" => rewritten(&io::read_to_string(io::stdin()).ok()?).map(Body::Rewrite),
        _ => context::detected_agent().and_then(|_| commit_just_made(&layout, hook)).map(Body::Commit),
    };
    let send = |op| Connection::existing(&context.home, None, PATIENCE)?.call(&context.request(op, Format::Text), drop);
    let Some(body) = body else { return send(Op::Nudge).ok().map(drop) };
    let capture = prepare::envelope(&layout, &context::agent(None), body);
    delivery::deliver(&context.home, &layout, capture, send).ok().map(drop)
}

fn rewritten(input: &str) -> Option<Vec<(CommitId, CommitId)>> {
    let pair = |line: &str| {
        let mut hashes = line.split_whitespace().filter(|word| word.bytes().all(|byte| byte.is_ascii_hexdigit()));
        Some((hashes.next()?.into(), hashes.next()?.into()))
    };
    Some(input.lines().filter_map(pair).collect::<Vec<_>>()).filter(|pairs| !pairs.is_empty())
}

/// The hook runs in the background, so HEAD may have moved on; its reflog still has the commit.
fn commit_just_made(layout: &Layout, hook: &str) -> Option<CommitId> {
    let git = Git::at(&layout.root);
    let mut moves = git.answer(["log", "--walk-reflogs", "-n", "16", "--format=%H %at %gs", "HEAD", "--"]).ok()??;
    // `git commit` tells its hooks the author date, as `@SECONDS ZONE`.
    let date = env::var("GIT_AUTHOR_DATE").ok();
    let authored = date.as_deref().and_then(|date| date.strip_prefix('@')?.split(' ').next());
    if moves.is_empty() && authored.is_some() && layout.branch_being_rebased().is_none() {
        moves = git.answer(["log", "-n", "1", "--format=%H %at commit", "HEAD", "--"]).ok()??;
    }
    new_work(&moves, hook, authored).map(CommitId::from)
}

/// Finds the hook's own move among `HASH SECONDS ACTION` lines, newest first. Picks and fast-forwards only bring in
/// someone else's work.
fn new_work<'a>(moves: &'a str, hook: &str, authored: Option<&str>) -> Option<&'a str> {
    let mut moves = moves.lines().filter_map(|line| {
        let (hash, rest) = line.split_once(' ')?;
        let (time, action) = rest.split_once(' ')?;
        Some((hash, time, action))
    });
    let is = |action: &str, names: &[&str]| names.iter().any(|name| action.starts_with(name));
    if hook == "post-merge" {
        let (hash, _, action) = moves.find(|(.., action)| is(action, &["merge", "pull"]))?;
        return action.contains(": Merge made by").then_some(hash);
    }
    let (hash, _, action) = moves.find(|(_, time, action)| {
        !is(action, &["checkout", "reset"]) && authored.is_none_or(|authored| authored == *time)
    })?;
    (is(action, &["commit", "revert"]) && !is(action, &["commit (cherry-pick)"])).then_some(hash)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_commit_is_found_after_head_has_moved() {
        let moves =
            "c 30 commit: Later\nb 20 checkout: moving from x to y\nb 20 commit (amend): Ours\na 10 commit: Old";
        assert_eq!(new_work(moves, "post-commit", Some("20")), Some("b"));
        assert_eq!(new_work(moves, "post-commit", None), Some("c"));
        assert_eq!(new_work(moves, "post-commit", Some("99")), None);
    }

    #[test]
    fn other_peoples_work_is_not_credited() {
        assert_eq!(new_work("b 10 rebase (pick): Theirs\na 10 commit: Theirs", "post-commit", Some("10")), None);
        assert_eq!(new_work("b 20 pull: Fast-forward", "post-merge", None), None);
        assert_eq!(new_work("b 20 merge x: Merge made by the 'ort' strategy.", "post-merge", None), Some("b"));
    }

    #[test]
    fn rewrites_are_pairs_of_hashes() {
        assert_eq!(rewritten("aa bb extra\nnonsense\n"), Some(vec![("aa".into(), "bb".into())]));
        assert_eq!(rewritten(""), None);
    }
}
