//! `git_log`.

use hookctl_capture::paths;
use hookctl_wire::{
    Error, Result, limits,
    op::Log,
    text::{clean, head},
};

use super::{
    answer::{Answer, GitAnswer},
    view::View,
};
use crate::{
    dates::{self, Day},
    git::{
        log::Summary,
        refs::{self, Range},
        short,
    },
    history::log::Query,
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

pub fn log(view: &View, log: &Log) -> Result<Answer> {
    let query = query(view, log)?;
    let page = view.paged(("log", &query), None, |pager| {
        let (refs, head) = (view.look.refs()?, view.look.head()?);
        let mut any = false;
        each_commit(view, &query, &mut |commit| {
            let names = refs.decorations(&commit.hash, &head);
            let names = if names.is_empty() { String::new() } else { format!(" [{}]", names.join(", ")) };
            pager.line(commit_line(&commit) + &names);
            any = true;
            !pager.is_full()
        })?;
        if !any {
            query.path.iter().try_for_each(|path| view.check_known(path))?;
            pager.line(if query.range.from.is_empty() { "No commits yet." } else { "No commits match." });
        }
        Ok(())
    })?;
    Ok(Answer::Git(GitAnswer { page, ..GitAnswer::default() }))
}

/// Visits the commits in git's order until `visit` returns false.
pub(super) fn each_commit(view: &View, query: &Query, visit: &mut dyn FnMut(Summary) -> bool) -> Result<()> {
    if query.range.from.is_empty() || query.limit == 0 {
        return Ok(());
    }
    let indexed = || {
        let (history, tip) = view.indexed(&query.range.from[0])?;
        let not: Option<Vec<_>> = query.range.not.iter().map(|commit| Some(view.indexed(commit)?.1)).collect();
        Some((history, tip, not?))
    };
    match query.suits_index().then(indexed).flatten() {
        Some((history, tip, not)) => history.summaries(&view.look, &history.log(&view.look, query, tip, &not)?, visit),
        None => query.ask_git(&view.look, visit),
    }
}

fn query(view: &View, log: &Log) -> Result<Query> {
    for (what, text) in [("author", &log.author), ("text to grep", &log.grep), ("text to find", &log.contains)] {
        let text = text.as_deref().unwrap_or_default();
        limits::check_size(what, text, limits::QUERY_BYTES)?;
        if text.contains('\0') {
            return Err(Error::invalid(format!("the {what} holds a NUL")).hint("Leave that character out."));
        }
    }
    let (path, lines) = (view.past_narrowing(log.path.as_deref())?, paths::lines(log.start, log.end)?);
    if path.is_none() && (log.follow || lines.is_some()) {
        return Err(Error::invalid("`follow`, `start` and `end` are about one file").hint("Name it as `path`."));
    }
    let seconds = |date: &Option<String>, day| {
        date.as_ref().map(|date| dates::parse(date, day).map(|time| time.as_second())).transpose()
    };
    Ok(Query {
        range: range(view, log.revision.as_deref())?,
        limit: log.max_count.unwrap_or(COMMITS),
        path,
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

fn range(view: &View, typed: Option<&str>) -> Result<Range> {
    let Some(typed) = typed.map(str::trim).filter(|&typed| typed != "HEAD") else {
        return Ok(view.look.head()?.commit.as_deref().map(Range::of).unwrap_or_default());
    };
    refs::check_revision(typed)?;
    let side = |revision: &str| view.commit(Some(revision).filter(|revision| !revision.is_empty()));
    if let Some((base, tip)) = typed.split_once("..").filter(|_| !typed.contains([' ', ':'])) {
        let (base, tip_commit) = (side(base)?, side(tip.trim_start_matches('.'))?);
        if !tip.starts_with('.') {
            return Ok(Range::between(Some(&base), &tip_commit));
        }
    }
    side(typed).map(|tip| Range::of(&tip)).or_else(|unknown| Range::parse(&view.look.git, typed)?.ok_or(unknown))
}
