//! `git_log`.

use hookctl_capture::paths;
use hookctl_wire::{
    Error, Result, limits,
    op::Log,
    text::{clean, head},
};

use super::Request;
use crate::{
    answer::{Answer, GitAnswer},
    dates::{self, Day},
    git::{
        log::Summary,
        refs::{self, Range},
        short,
    },
    history::log::Query,
    tree::{Tree, names},
};

const COMMITS: usize = 20;

/// `hash|author|date|subject`
pub fn commit_line(commit: &Summary) -> String {
    clean(&format!(
        "{}|{}|{}|{}",
        short(&commit.hash),
        commit.author.replace('|', "¦"),
        head(&commit.date, 10),
        commit.subject
    ))
}

pub fn log(request: &Request, log: &Log) -> Result<Answer> {
    let tree = request.tree;
    let query = query(tree, log)?;
    let page = request.paged(("log", &query), None, |pager| {
        let (refs, head) = (tree.look.refs()?, tree.look.head()?);
        let mut any = false;
        each_commit(tree, &query, &mut |commit| {
            let names = refs.decorations(&commit.hash, &head);
            let names = if names.is_empty() { String::new() } else { format!(" [{}]", names.join(", ")) };
            pager.line(commit_line(&commit) + &names);
            any = true;
            !pager.is_full()
        })?;
        if !any {
            query.path.iter().try_for_each(|path| names::check_known(tree, path))?;
            pager.line(if query.range.from.is_empty() { "No commits yet." } else { "No commits match." });
        }
        Ok(())
    })?;
    Ok(Answer::Git(GitAnswer { page, ..GitAnswer::default() }))
}

/// Visits the commits in git's order until `visit` returns false.
pub(super) fn each_commit(tree: &Tree, query: &Query, visit: &mut dyn FnMut(Summary) -> bool) -> Result<()> {
    if query.range.from.is_empty() || query.limit == 0 {
        return Ok(());
    }
    if query.is_plain()
        && let Ok(history) = tree.repo.history(&tree.look)
        && let Ok(Some((recent, below))) = history.recent(&tree.look, &query.range.from[0])
    {
        let rest = Query { limit: query.limit.saturating_sub(recent.len()), ..query.clone() };
        if !recent.into_iter().take(query.limit).all(&mut *visit) {
            return Ok(());
        }
        return history.summaries(&tree.look, &history.log(&tree.look, &rest, below, &[])?, visit);
    }
    let indexed = || {
        let (history, tip) = tree.indexed(&query.range.from[0])?;
        let not: Option<Vec<_>> = query.range.not.iter().map(|commit| Some(tree.indexed(commit)?.1)).collect();
        Some((history, tip, not?))
    };
    match query.suits_index().then(indexed).flatten() {
        Some((history, tip, not)) => history.summaries(&tree.look, &history.log(&tree.look, query, tip, &not)?, visit),
        None => query.ask_git(&tree.look, visit),
    }
}

fn query(tree: &Tree, log: &Log) -> Result<Query> {
    for (what, text) in [("author", &log.author), ("text to grep", &log.grep), ("text to find", &log.contains)] {
        let text = text.as_deref().unwrap_or_default();
        limits::check_size(what, text, limits::QUERY_BYTES)?;
        if text.contains('\0') {
            return Err(Error::invalid(format!("the {what} holds a NUL")).hint("Leave that character out."));
        }
    }
    let range = range(tree, log.revision.as_deref())?;
    let (path, part) = names::past_place(tree, log.path.as_deref())?;
    // Git counts lines in the commit that it starts from, whatever the work tree holds.
    let named = path.as_ref().zip(range.from.first()).map(|(path, tip)| names::lines(tree, path, part, Some(tip)));
    let lines = paths::lines(log.start, log.end)?.or(named.transpose()?.flatten());
    if path.is_none() && (log.follow || lines.is_some()) {
        return Err(Error::invalid("`follow`, `start` and `end` are about one file").hint("Name it as `path`."));
    }
    let seconds = |date: &Option<String>, day| {
        date.as_ref().map(|date| dates::parse(date, day).map(|time| time.as_second())).transpose()
    };
    Ok(Query {
        range,
        limit: log.max_count.unwrap_or(COMMITS),
        path: path.map(String::from),
        // Lines are followed through renames anyway, and git refuses to be asked for both.
        follow: log.follow && lines.is_none(),
        author: log.author.clone(),
        grep: log.grep.clone(),
        since: seconds(&log.since, Day::Start)?,
        until: seconds(&log.until, Day::End)?,
        contains: log.contains.clone(),
        lines,
        merges: log.merges,
    })
}

pub fn history_of_head(tree: &Tree) -> Result<Range> {
    Ok(tree.look.head()?.commit.as_deref().map(Range::of).unwrap_or_default())
}

fn range(tree: &Tree, typed: Option<&str>) -> Result<Range> {
    let Some(typed) = typed.map(str::trim).filter(|&typed| typed != "HEAD") else {
        return history_of_head(tree);
    };
    refs::check_revision(typed)?;
    let side = |revision: &str| names::commit(tree, Some(revision).filter(|revision| !revision.is_empty()));
    if let Some((base, tip)) = typed.split_once("..").filter(|_| !typed.contains([' ', ':'])) {
        let (base, tip_commit) = (side(base)?, side(tip.trim_start_matches('.'))?);
        if !tip.starts_with('.') {
            return Ok(Range::between(Some(&base), &tip_commit));
        }
    }
    side(typed).map(|tip| Range::of(&tip)).or_else(|unknown| Range::parse(&tree.look.git, typed)?.ok_or(unknown))
}
