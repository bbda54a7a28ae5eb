//! What memory holds about a file, some lines or a folder: asked for, added to a git answer, or before an edit.

use std::{
    cmp::Reverse,
    collections::HashSet,
    path::{Path, PathBuf},
};

use hookctl_capture::paths::{self, Lines, is_within};
use hookctl_wire::{Result, op};

use super::{
    answer::{Answer, CommitView, EntryView, FailureView, GitAnswer, Recall},
    briefing, git_log, related,
    view::View,
};
use crate::{
    cache::Key,
    git::refs::Range,
    history::log::Query,
    memory::failure::{Failure, State},
    store::{Place, agent_matches},
};

const DEPTH: usize = 10;
/// How many of a path's newest notes are looked through for those on certain lines, or by a certain agent.
const CANDIDATES: usize = 2000;
/// The notes that a git answer or a reminder has room for.
const ASIDE: usize = 6;
/// The files of one page that notes are looked for in.
const ASIDE_FILES: usize = 60;

/// What is asked about. No lines means all of it.
pub struct Subject<'a> {
    pub path: &'a str,
    pub lines: Vec<Lines>,
    pub agent: Option<&'a str>,
    pub with_runs: bool,
}

impl<'a> Subject<'a> {
    pub fn notes_on(path: &'a str) -> Self {
        Self { path, lines: Vec::new(), agent: None, with_runs: false }
    }

    fn touches(&self, (first, last): Lines) -> bool {
        self.lines.is_empty() || self.lines.iter().any(|asked| asked.0 <= last && first <= asked.1)
    }
}

pub fn recall(view: &View, asked: &op::Recall) -> Result<Answer> {
    let Some(typed) = &asked.file else { return briefing::briefing(view, asked.depth, asked.agent.as_deref()) };
    let (path, lines) = paths::resolve_with_lines(view.look.root(), &view.cwd, typed)?;
    let lines = Vec::from_iter(paths::lines(asked.start, asked.end)?.or(lines));
    let depth = asked.depth.unwrap_or(DEPTH).min(1 << 20);
    let subject = Subject { path: &path, with_runs: lines.is_empty(), lines, agent: asked.agent.as_deref() };

    let mut entries = entries_on(view, &subject, depth + 1)?;
    let mut failures =
        view.describe_failures(failures_on(view, &subject, view.read(|memory| memory.failures(true))?, true)?)?;
    let more = entries.len() > depth || failures.len() > depth;
    entries.truncate(depth);
    failures.truncate(depth);
    let commits = commits_on(view, &path, subject.agent, depth)?;
    let is_file = !view.look.root().join(&path).is_dir();
    let related = if is_file { related::ranked(view, &path, depth.min(5))? } else { Vec::new() };
    let related = related.into_iter().filter(|file| !file.guess).map(Into::into).collect();
    let remarks = view.check_known(&path).err().map(|unknown| format!("{}.", unknown.message)).into_iter().collect();
    Ok(Answer::Recall(Recall { path, entries, failures, commits, related, more, remarks, folder: view.folder() }))
}

pub fn commits_on(view: &View, path: &str, agent: Option<&str>, depth: usize) -> Result<Vec<CommitView>> {
    let range = view.look.head()?.commit.as_deref().map(Range::of).unwrap_or_default();
    let limit = if agent.is_some() { CANDIDATES } else { depth };
    let mut found = Vec::new();
    git_log::each_commit(
        view,
        &Query { range, limit, path: Some(path.to_owned()).filter(|path| !path.is_empty()), ..Query::default() },
        &mut |commit| {
            found.push(commit);
            true
        },
    )?;
    let commits = found.into_iter().map(|commit| view.describe_commit(commit));
    commits
        .filter(|commit| {
            commit.as_ref().map_or(true, |commit| agent.is_none_or(|agent| agent_matches(&commit.agent, agent)))
        })
        .take(depth)
        .collect()
}

/// The most useful first: pinned, on this branch, written down and not just observed, precise, still true, and new.
///
/// Only the newest few are ranked, so the cost doesn't follow the size of the store.
pub fn entries_on(view: &View, subject: &Subject, limit: usize) -> Result<Vec<EntryView>> {
    if !view.read(|memory| memory.has_anchors())? {
        return Ok(Vec::new());
    }
    let (path, enough) = (subject.path, limit + limit.min(10));
    let earlier = view.earlier_names(path)?;
    let above = Path::new(path).ancestors().skip(1).filter_map(Path::to_str);
    let mut places: Vec<_> =
        [path].into_iter().chain(earlier.iter().map(String::as_str)).chain(above).map(Place::File).collect();
    places.extend((!view.look.root().join(path).is_file()).then_some(Place::Folder(path)));
    let fetched = if subject.lines.is_empty() && subject.agent.is_none() { enough * 4 } else { CANDIDATES.max(enough) };
    let mut candidates = view.read(|memory| {
        let mut cited = Vec::new();
        for notes in [true, false].into_iter().filter(|&notes| notes || subject.with_runs) {
            for &place in &places {
                cited.extend(memory.cited_at(place, notes, fetched)?.into_iter().map(|cited| (true, !notes, cited)));
            }
        }
        let pinned = memory.cited_by_pinned()?.into_iter();
        cited.extend(
            pinned
                .filter(|it| is_within(&it.path, path) || is_within(path, &it.path) || earlier.contains(&it.path))
                .map(|it| (false, false, it)),
        );
        Ok(cited)
    })?;
    candidates.sort_by_key(|(unpinned, is_run, cited)| {
        (*unpinned, *is_run, !is_within(&cited.path, path), Reverse(cited.created))
    });

    let (mut found, mut taken) = (Vec::new(), HashSet::new());
    for (unpinned, is_run, cited) in candidates {
        if found.len() == enough {
            break;
        }
        let Some(entry) = (!taken.contains(&cited.entry)).then(|| view.live_entry(cited.entry)).transpose()?.flatten()
        else {
            continue;
        };
        // What a reader understood of a run is told by its failures.
        let is_told = entry.results().is_some_and(|results| !results.commented && !results.failures.is_empty());
        let anchor = entry.files.iter().find(|file| file.path == cited.path && file.lines == cited.lines);
        let Some(anchor) =
            anchor.filter(|_| !is_told && subject.agent.is_none_or(|agent| agent_matches(&entry.agent, agent)))
        else {
            continue;
        };
        let now = view.place(anchor, entry.commit.as_deref())?;
        let is_inside = is_within(&now.path, path);
        // A file that has moved on is still what someone who uses its old name means.
        let has_left = is_within(&cited.path, path) && !view.exists(path);
        if (is_inside || has_left || is_within(path, &now.path)) && now.lines.is_none_or(|lines| subject.touches(lines))
        {
            let is_vague = !is_inside || (now.lines.is_none() && !subject.lines.is_empty());
            found.push((
                (
                    unpinned,
                    view.is_elsewhere(&entry.id, &entry.position())?,
                    is_run,
                    is_vague,
                    now.state,
                    Reverse(cited.created),
                ),
                entry,
            ));
            taken.insert(cited.entry);
        }
    }
    found.sort_by_key(|(rank, _)| *rank);
    found.into_iter().take(limit).map(|(_, entry)| view.describe(entry, false)).collect()
}

/// With `through_fixes`, also the failures that a change to the subject once fixed or may have caused.
fn failures_on(
    view: &View,
    subject: &Subject,
    mut failures: Vec<Failure>,
    through_fixes: bool,
) -> Result<Vec<Failure>> {
    if failures.is_empty() {
        return Ok(failures);
    }
    let earlier = view.earlier_names(subject.path)?;
    let is_subject = |path: &String| is_within(path, subject.path) || earlier.contains(path);
    failures.retain(|failure| {
        let suspects = failure
            .last_pass
            .iter()
            .filter(|pass| failure.state == State::Open && pass.files_since.len() <= 5)
            .flat_map(|pass| &pass.files_since);
        let mut involved =
            failure.fix.iter().filter(|fix| fix.files.len() <= 10).flat_map(|fix| &fix.files).chain(suspects);
        (failure.paths().any(is_subject) && failure.line.is_none_or(|line| subject.touches((line, line))))
            || (through_fixes && subject.lines.is_empty() && involved.any(is_subject))
    });
    Ok(failures)
}

/// The notes and open failures on several subjects, each once.
fn aside(view: &View, subjects: &[Subject]) -> Result<(Vec<EntryView>, Vec<FailureView>)> {
    let (mut entries, mut failures): (Vec<EntryView>, Vec<Failure>) = Default::default();
    let open = view.read(|memory| memory.failures(false))?;
    for subject in subjects {
        for entry in entries_on(view, subject, ASIDE)? {
            entries.extend(entries.iter().all(|known| known.id != entry.id).then_some(entry));
        }
        let nearby =
            open.iter().filter(|failure| failures.iter().all(|known| known.id != failure.id)).cloned().collect();
        failures.extend(failures_on(view, subject, nearby, false)?);
    }
    entries.sort_by_key(|entry| (!entry.pinned, entry.elsewhere, entry.files.iter().all(|file| file.lines.is_none())));
    let mut failures = view.describe_failures(failures)?;
    failures.retain(|failure| !failure.elsewhere);
    Ok((entries, failures))
}

/// Adds the notes and failures on the page's lines. Git's answer stands even where memory can't be read.
pub fn with_memory(view: &View, answer: GitAnswer) -> Answer {
    let mut subjects: Vec<Subject> = Vec::new();
    for (path, lines) in &answer.page.spans {
        match subjects.last_mut() {
            Some(subject) if subject.path == path => subject.lines.push(*lines),
            _ => subjects.push(Subject { lines: vec![*lines], ..Subject::notes_on(path) }),
        }
    }
    subjects.truncate(ASIDE_FILES);
    let (entries, failures) = aside(view, &subjects).unwrap_or_default();
    Answer::Git(GitAnswer { entries, failures, ..answer })
}

/// What an agent should know before it first edits these files in a conversation.
pub fn remind(view: &View, conversation: &str, files: &[PathBuf]) -> Result<Answer> {
    let starts = view.daemon.conversations.get(Key::of(conversation));
    let key = |path: &String| Key::of(("reminded", conversation, starts, view.look.root(), path));
    let mut paths: Vec<_> = files.iter().filter_map(|file| view.path(file.to_str()?).ok()).collect();
    paths.retain(|path| view.daemon.reminded.get(key(path)) != Some(true));
    let mark = |is_told| paths.iter().for_each(|path| view.daemon.reminded.put(key(path), is_told, 0));
    mark(true);
    let subjects: Vec<_> = paths.iter().take(ASIDE_FILES).map(|path| Subject::notes_on(path)).collect();
    // A hook that has given up waiting told the agent nothing, so the next edit tries again.
    let (entries, failures) = aside(view, &subjects)
        .and_then(|found| view.look.cancel.check().map(|()| found))
        .inspect_err(|_| mark(false))?;
    Ok(Answer::Reminder(Recall { path: paths.join(", "), entries, failures, ..Recall::default() }))
}
