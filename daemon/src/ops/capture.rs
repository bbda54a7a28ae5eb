//! Stores a capture, exactly once.

use hookctl_capture::{
    agent,
    paths::is_within,
    prepare::{self, Input},
    record::{Body, Capture, Draft, EntryKind},
    snapshot::Snapshot,
};
use hookctl_ranking::words::Analyzer;
use hookctl_wire::{Error, Result, op::Note, text::count};
use jiff::Timestamp;
use serde::Deserialize;

use super::{Request, entries, overlap};
use crate::{
    answer::{Answer, Captured, News},
    memory::{
        content::Content,
        entry::{Detail, Entry, Results},
        repository::Repository,
    },
    notes::{self, next_commit, saving},
    sharing::team,
    tree::{GitRepository, Tree, patch},
    verdicts::recording::Recording,
};

/// Where a capture comes from decides what it may do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    CommandLine,
    Mcp,
    /// Nobody is there to correct it, so a note is kept even if what it supersedes can't be found.
    Spool,
}

pub fn nudge(Request { daemon, tree, .. }: &Request) -> Answer {
    daemon.repos.index_soon(&tree.repo, tree.look.layout(), None);
    // A squash may have brought work here whose own commits git will collect.
    tree.repo.has_chores.store(true, std::sync::atomic::Ordering::Relaxed);
    // A nudge is a hint. What it can't settle is tried again when someone asks.
    if let Err(error) = next_commit::settle_all(tree).and_then(|()| tree.repo.save_findings()) {
        tracing::warn!(repo = tree.repo.id, "notes weren't matched with their commits: {}", error.message);
    }
    Answer::Nothing {}
}

pub fn receive(request: &Request, record: &serde_json::Value) -> Result<Answer> {
    store(request, Capture::deserialize(record)?, Source::CommandLine, Vec::new())
}

pub fn input_of(note: &Note, agent: &str) -> Result<Input> {
    let kind = note.kind.as_deref().map_or(Ok(EntryKind::Decision), str::parse)?;
    if !kind.is_note() {
        return Err(
            Error::invalid(format!("a {kind} is captured, not remembered")).hint("Use the type decision or message.")
        );
    }
    Ok(Input {
        message: Some(note.message.clone()),
        files: note.files.clone(),
        tags: note.tags.clone(),
        supersedes: note.supersedes.clone(),
        ..Input::new(kind, agent.to_owned())
    })
}

pub fn remember(request: &Request, note: &Note) -> Result<Answer> {
    let input = input_of(note, &request.caller.agent)?;
    let prepared = prepare::prepare(request.tree.look.layout(), &request.tree.cwd, input)?;
    store(request, prepared.capture.clone(), Source::Mcp, prepared.warnings)
        .or_else(|obstacle| super::queue::note(request, prepared.capture, obstacle))
}

pub fn store(request: &Request, mut capture: Capture, source: Source, mut warnings: Vec<String>) -> Result<Answer> {
    let tree = request.tree;
    capture.at = Timestamp::from_microsecond(capture.at.as_microsecond()).unwrap_or(capture.at);
    if let Body::Entry(draft) = &mut capture.body
        && draft.run.as_mut().is_some_and(|run| !overlap::keep_unheard(&tree.repo.intake.lock(), run))
    {
        return Ok(Answer::Nothing {});
    }
    match &capture.body {
        Body::Commit(hash) => tree.repo.write(|memory| memory.add_credit(hash, &capture.agent).map(drop))?,
        Body::Rewrite(pairs) => {
            tree.repo.write(|memory| pairs.iter().try_for_each(|(old, new)| memory.rewrite(old, new)))?;
            tree.repo.findings.lock().reload();
        }
        Body::Conversation(batch) => {
            return crate::conversations::recording::hear(tree, &capture, batch).map(|()| Answer::Nothing {});
        }
        Body::Entry(draft) => {
            let (entry, known, news) = store_entry(request, &capture, draft, source)?;
            if source == Source::Spool {
                return Ok(Answer::Nothing {});
            }
            // From now on there is something for a fresh clone to adopt. The note is safe whether or not this works.
            if let Some(past) = tree.past().filter(|_| entry.kind.is_note())
                && let Err(error) = request.daemon.repos.note_identity(&tree.repo.id, &tree.look, past)
            {
                tracing::warn!(repo = tree.repo.id, "its root commit wasn't noted: {}", error.message);
            }
            warnings.extend(about_privacy(tree, draft, &entry)?.map(str::to_owned));
            warnings.extend(
                news.fault.map(|fault| format!("the run is stored, but its verdicts can't be told now: {fault}")),
            );
            let returned = news.failing.iter().filter(|failure| failure.is_back).cloned().collect();
            let (entry, failing, fixed) = (notes::describe(tree, entry, true)?, news.failing, news.fixed);
            return Ok(Answer::Captured(Box::new(Captured { entry, known, returned, failing, fixed, warnings })));
        }
    }
    Ok(nudge(request))
}

fn about_privacy(tree: &Tree, draft: &Draft, entry: &Entry) -> Result<Option<&'static str>> {
    Ok(match (draft.private, entry.private) {
        (true, false) => Some("the team has this note already, so it isn't private; `hookctl forget` takes it back"),
        (true, true) if tree.repo.read(|memory| memory.standing(&entry.id))?.is_some() => {
            Some("an earlier sync tried to send this note; if that got through, `hookctl forget` takes it back")
        }
        (false, true) if entry.kind.is_note() => Some(
            "it is private, like the note that it repeats or replaces; to share it, `hookctl forget` it and store it anew",
        ),
        _ => None,
    })
}

/// Gives the entry as stored, whether it was there before, and what there is to tell of a run.
fn store_entry(request: &Request, capture: &Capture, draft: &Draft, source: Source) -> Result<(Entry, bool, News)> {
    let tree = request.tree;
    let mut heard = tree.repo.intake.lock();
    let echo = draft.run.as_ref().and_then(|run| overlap::echo_of(&mut heard, run, capture.at));
    if let Some(earlier) = tree.repo.read(|memory| memory.receipt(&capture.id))?.or(echo) {
        let entry = tree.repo.read(|memory| memory.entries_by_id(&earlier))?.pop();
        let entry =
            entry.ok_or_else(|| Error::invalid("this capture was stored before, and has been removed since"))?;
        return Ok((entry, true, News::default()));
    }
    let mut entry = entry_of(tree, capture, draft)?;
    match draft.supersedes.as_deref().map(|old| entries::replaceable(request, old, source == Source::Mcp)) {
        Some(Err(_)) if source == Source::Spool => {}
        None => {}
        Some(old) => {
            let old = old?;
            if entry.files.is_empty() && entry.kind.is_note() {
                entry.files = saving::inherited_places(tree, &old, source == Source::Spool)?;
            }
            // A correction mostly repeats what it corrects.
            entry.private |= old.private;
            entry.supersedes.push(old.id);
        }
    }
    let twin = tree.repo.read(|memory| memory.twin(&entry))?;
    let earlier_position = twin.as_ref().map(Entry::position);
    let known = twin.is_some();
    if let Some(twin) = twin {
        if source == Source::Mcp {
            saving::refuse_to_revive(tree, &twin)?;
        }
        entry.private =
            twin.private || (entry.private && !tree.repo.read(|memory| team::is_on_ref(memory, &twin.id))?);
        saving::fold(tree, &mut entry, twin)?;
    }
    let has_moved = earlier_position != Some(entry.position());
    // Failing to tell which commit it belongs to is no reason to refuse a note.
    let awaited = has_moved.then(|| next_commit::to_await(tree, &entry.position())).map(|awaited| {
        awaited.inspect_err(|error| tracing::warn!("a note counts from where it was made: {}", error.message)).ok()?
    });
    let run = draft.run.as_ref().zip(draft.snapshot.as_ref());
    let recording = run.map(|(run, snapshot)| Recording::new(tree, capture, &entry, run, snapshot)).transpose()?;
    let recording = match recording {
        Some(recording) if source != Source::Spool => Some(recording.judged(tree, &request.daemon.verdicts)?),
        unjudged => unjudged,
    };
    tree.repo.write(|memory| {
        memory.reinstate(&entry.id)?;
        memory.put(&entry, &mut Analyzer::new())?;
        awaited.iter().try_for_each(|awaited| memory.set_next_commit(&entry.id, awaited.as_ref()))?;
        recording.iter().try_for_each(|recording| recording.save(memory))?;
        if let Some(series) = entry.series().filter(|_| !known) {
            memory.cap_runs(&series)?;
        }
        if let Some(commit) =
            entry.commit.as_ref().filter(|_| entry.kind == EntryKind::GitCommit && entry.agent != agent::USER)
        {
            memory.add_credit(commit, &entry.agent)?;
        }
        memory.add_receipt(&capture.id, &entry.id)
    })?;
    draft.run.iter().for_each(|run| overlap::note(&mut heard, run, capture.at, &entry.id));
    let news = recording.map(|recording| recording.finish(tree)).unwrap_or_default();
    Ok((entry, known, news))
}

/// The number of files, and the patch, of the uncommitted change to the files that a draft cites.
fn uncommitted_change(tree: &Tree, draft: &Draft, snapshot: &Snapshot) -> Result<(usize, String)> {
    let repository = GitRepository::open(tree)?;
    repository.learn(snapshot);
    let all = repository.differences(&Content::clean(snapshot.position.commit.clone()), &Content::of(snapshot));
    let mut edits = all.as_deref().cloned().unwrap_or_default();
    edits.retain(|edit| draft.files.iter().any(|cited| is_within(&edit.path, &cited.path)));
    let patch = patch::of(&edits, &repository)?;
    repository.check().map(|()| (edits.len(), patch))
}

fn entry_of(tree: &Tree, capture: &Capture, draft: &Draft) -> Result<Entry> {
    let successors = tree.repo.successors()?;
    let commit = draft.position.commit.as_ref().map(|commit| successors.rewritten(commit));
    let (mut kind, message) = (draft.kind, draft.message.clone());
    let (message, detail) = match (&draft.run, &draft.snapshot) {
        (Some(run), _) => {
            if run.witness.is_some()
                && run.report.passed + run.report.failed > 0
                && run.report.failures.iter().all(|failure| failure.name.is_some())
            {
                kind = EntryKind::Test;
            }
            let results = Results::of(run, message.is_some());
            (message.unwrap_or_else(|| results.summary()), Some(Detail::Run(results)))
        }
        (None, Some(snapshot)) => {
            let (files, patch) = uncommitted_change(tree, draft, snapshot)?;
            (
                message.unwrap_or_else(|| format!("Uncommitted change to {}", count(files, "file"))),
                Some(Detail::Patch(patch)),
            )
        }
        (None, None) => {
            let subject = || {
                crate::git::log::commit(&tree.look.git, commit.as_deref().unwrap_or("HEAD"))
                    .map(|commit| hookctl_capture::redact::tidy(&commit.subject))
            };
            (message.map_or_else(subject, Ok)?, None)
        }
    };
    let (tags, files, branch, pinned) =
        (draft.tags.clone(), draft.files.clone(), draft.position.branch.clone(), draft.pinned);
    Ok(Entry {
        id: capture.id.clone(),
        kind,
        message,
        agent: capture.agent.clone(),
        author: tree.author(),
        private: draft.private,
        arrived: false,
        tags,
        created_at: capture.at,
        commit,
        branch,
        pinned,
        hidden: false,
        repeats: 0,
        files,
        supersedes: Vec::new(),
        detail,
    })
}
