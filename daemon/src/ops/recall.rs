//! What memory holds about a file, some lines or a folder: asked for, or added to a git answer.

use std::sync::Arc;

use hookctl_capture::{
    RepoPath,
    paths::{self, Lines, is_within},
};
use hookctl_wire::{Result, op};

use super::{Request, briefing, git_log, why};
use crate::{
    answer::{Answer, CommitView, EntryView, GitAnswer, Outlook, Recall},
    conversations,
    finding::{commits, related},
    git::refs::Range,
    history::log::Query,
    notes::{
        self,
        cited::{Subject, entries_on},
    },
    store::agent_matches,
    tree::{Tree, names, places},
    verdicts::{self, Case, Detail, Verdicts},
};

pub const DEPTH: usize = 10;
/// How many commits are looked through for those by a certain agent.
const CANDIDATES: usize = 2000;
/// The notes that a git answer has room for.
const ASIDE: usize = 6;
/// The files of one page that notes are looked for in.
const ASIDE_FILES: usize = 60;

pub fn recall(request: &Request, asked: &op::Recall) -> Result<Answer> {
    let Some(typed) = &asked.file else {
        return briefing::briefing(request, None, asked.depth, asked.agent.as_deref());
    };
    let tree = request.tree;
    let (path, lines) = names::place(tree, typed)?;
    let lines = paths::lines(asked.start, asked.end)?.or(lines);
    let mut answer = of_place(request, path, Vec::from_iter(lines), asked)?;
    // Notes may be on lines that aren't there, or not yet.
    if let Some(Err(error)) = lines.map(|lines| why::explain(request, &mut answer, lines, asked)) {
        answer.remarks.push(format!("Which commits wrote these lines is unknown: {}.", error.message));
    }
    Ok(Answer::Recall(answer))
}

pub fn of_place(request: &Request, path: RepoPath, lines: Vec<Lines>, asked: &op::Recall) -> Result<Recall> {
    let tree = request.tree;
    let depth = asked.depth.unwrap_or(DEPTH).min(1 << 20);
    let subject =
        Subject { path: &path, with_runs: lines.is_empty(), lines, agent: asked.agent.as_deref(), is_parsed: true };

    let mut entries = entries_on(tree, &subject, depth + 1)?;
    let has_failures = !tree.repo.facts()?.sightings.is_empty();
    let find = |verdicts: &Verdicts| {
        let is_subject = names_of(tree, &path)?;
        let is_involved = |case| subject.lines.is_empty() && verdicts.suspects(case, &is_subject);
        let may_be_on = |failure: &_| subject.lines.is_empty() || verdicts.was_seen_in(failure, &is_subject);
        let mut cases =
            verdicts.cases_where(may_be_on, |case| is_on(verdicts, case, &subject, &is_subject) || is_involved(case));
        let is_counted = |case: &mut Case| case.verdict.elsewhere && !request.caller.wants_json;
        let elsewhere: Vec<_> = cases.extract_if(.., is_counted).filter(|case| !case.verdict.is_fixed()).collect();
        let failures = cases.iter().take(depth).map(|&case| verdicts.describe(case, Detail::Whole));
        Ok((failures.collect::<Result<_>>()?, verdicts.elsewhere(&elsewhere), cases.len()))
    };
    let found = has_failures.then(|| verdicts::ask(tree, &request.daemon.verdicts, find)).transpose()?;
    let (failures, elsewhere, all_failures) = found.unwrap_or_default();
    let talks = subject
        .with_runs
        .then(|| conversations::on(tree, &path, subject.agent, depth + 1))
        .transpose()?
        .unwrap_or_default();
    let more = entries.len() > depth || all_failures > depth || talks.len() > depth;
    entries.truncate(depth);
    for conversation in talks.into_iter().take(depth) {
        entries.push(notes::describe(tree, conversation, false)?);
    }
    let commits = commits_in(tree, git_log::history_of_head(tree)?, &path, subject.agent, depth)?;
    let is_file = !tree.look.root().join(&path).is_dir();
    let related = if is_file { related::ranked(tree, &path, depth.min(5)) } else { Ok(Vec::new()) };
    let mut remarks = Vec::new();
    let related = super::unless_unreadable("Related files are", related, &mut remarks);
    let related = related.into_iter().filter(|file| !file.guess).map(Into::into).collect();
    remarks.extend(names::check_known(tree, &path).err().map(|unknown| format!("{}.", unknown.message)));
    Ok(Recall {
        path,
        entries,
        failures,
        elsewhere,
        commits,
        related,
        more,
        remarks,
        uncommitted_lines: None,
        folder: tree.folder(),
    })
}

pub fn commits_in(tree: &Tree, range: Range, path: &str, agent: Option<&str>, depth: usize) -> Result<Vec<CommitView>> {
    let limit = if agent.is_some() { CANDIDATES } else { depth };
    let query = Query { range, limit, path: Some(path.to_owned()).filter(|path| !path.is_empty()), ..Query::default() };
    let mut found = Vec::new();
    git_log::each_commit(tree, &query, &mut |commit| {
        found.push(commit);
        true
    })?;
    let is_wanted = |commit: &CommitView| agent.is_none_or(|agent| agent_matches(&commit.agent, agent));
    let described = found.into_iter().map(|commit| commits::describe(tree, commit));
    described.filter(|commit| commit.as_ref().map_or(true, is_wanted)).take(depth).collect()
}

/// A test for a path being this one, below it, or an earlier name of either.
fn names_of<'a>(tree: &Tree, subject: &'a str) -> Result<impl Fn(&RepoPath) -> bool + use<'a>> {
    let earlier = places::earlier_names(tree, subject)?;
    Ok(move |path: &RepoPath| is_within(path, subject) || earlier.contains(path))
}

fn is_on<'a>(
    verdicts: &Verdicts<'a>,
    case: Case<'a>,
    subject: &Subject,
    is_subject: impl Fn(&RepoPath) -> bool,
) -> bool {
    let ((file, failed), run) = (verdicts.words(case), &verdicts.facts().runs[case.verdict.shown.run]);
    file.into_iter().chain(&run.files).any(is_subject) && failed.line.is_none_or(|line| subject.touches((line, line)))
}

/// The notes and open failures on several subjects, each once.
fn aside(request: &Request, subjects: &[Subject]) -> Result<(Vec<EntryView>, Arc<Outlook>)> {
    let mut entries = Vec::<EntryView>::new();
    for subject in subjects {
        for entry in entries_on(request.tree, subject, ASIDE)? {
            entries.extend(entries.iter().all(|known| known.id != entry.id).then_some(entry));
        }
    }
    entries.sort_by_key(|entry| (!entry.pinned, entry.elsewhere, entry.files.iter().all(|file| file.lines.is_none())));
    Ok((entries, Arc::new(failing_on(request, subjects)?)))
}

pub fn failing_on(request: &Request, subjects: &[Subject]) -> Result<Outlook> {
    let (tree, mut failing) = (request.tree, Vec::new());
    let has_failures = !tree.repo.facts()?.sightings.is_empty();
    for subject in subjects.iter().filter(|_| has_failures) {
        let is_subject = names_of(tree, subject.path)?;
        if verdicts::has_any_in(tree, &is_subject)? {
            failing.push((subject, is_subject));
        }
    }
    let find = |verdicts: &Verdicts| {
        let is_asked = |path: &RepoPath| failing.iter().any(|(_, is_subject)| is_subject(path));
        let mut cases = verdicts.cases(|failed, run| failed.file.iter().chain(&run.files).any(is_asked));
        cases.retain(|&case| {
            case.verdict.is_failing_here()
                && failing.iter().any(|(subject, names)| is_on(verdicts, case, subject, names))
        });
        verdicts.briefly(&cases)
    };
    let found = (!failing.is_empty()).then(|| verdicts::ask(tree, &request.daemon.verdicts, find)).transpose()?;
    let (failing, more) = found.unwrap_or_default();
    Ok(Outlook { failing, more, ..Outlook::default() })
}

/// Adds the notes and failures on the page's lines.
pub fn with_memory(request: &Request, mut answer: GitAnswer) -> Answer {
    let mut subjects: Vec<Subject> = Vec::new();
    for (path, lines) in &answer.page.spans {
        match subjects.last_mut() {
            Some(subject) if subject.path == path => subject.lines.push(*lines),
            _ => subjects.push(Subject { lines: vec![*lines], ..Subject::notes_on(path) }),
        }
    }
    subjects.truncate(ASIDE_FILES);
    let (entries, outlook) = super::unless_unreadable("Memory is", aside(request, &subjects), &mut answer.remarks);
    Answer::Git(GitAnswer { entries, outlook, ..answer })
}
