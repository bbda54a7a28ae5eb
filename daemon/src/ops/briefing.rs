//! "Where did we leave off?"

use hookctl_capture::{paths::is_within, record::EntryKind};
use hookctl_wire::Result;

use super::{
    answer::{Answer, Briefing, EntryView, Neighbour, Recall},
    failures,
    recall::{self, Subject},
    view::View,
};
use crate::{cache::Key, store::agent_matches};

const NOTES: usize = 8;
/// Messages beyond the newest few come after every decision.
const MESSAGES: usize = 2;
const COMMITS: usize = 4;
const PINNED: usize = 50;
const FILES_IN_HAND: usize = 20;
const NEIGHBOURS: usize = 12;

/// Unless it is `resumed`, what the conversation was told is gone from its context, so its files' notes are due again.
pub fn start_conversation(view: &View, conversation: &str, resumed: bool) -> Result<Answer> {
    if !resumed {
        let key = Key::of(conversation);
        view.daemon.conversations.put(key, view.daemon.conversations.get(key).map_or(0, |starts| starts + 1), 0);
    }
    briefing(view, None, None)
}

pub fn briefing(view: &View, depth: Option<usize>, agent: Option<&str>) -> Result<Answer> {
    let status = &view.files()?.status;
    let in_hand: Vec<_> = status.paths().take(1000).collect();
    let memory = Recall {
        entries: notes(view, &in_hand, depth.unwrap_or(NOTES).min(100), agent)?,
        failures: failures::pressing(view)?,
        commits: recall::commits_on(view, "", agent, depth.unwrap_or(COMMITS))?,
        folder: view.folder(),
        ..Recall::default()
    };
    Ok(Answer::Briefing(Box::new(Briefing {
        memory,
        branch: status.branch.clone(),
        in_progress: view.look.in_progress()?.to_vec(),
        uncommitted: status.change_lines().chain(status.untracked_lines()).take(FILES_IN_HAND).collect(),
        uncommitted_count: status.changes.len() + status.untracked.len(),
        worktrees: neighbours(view, &in_hand),
    })))
}

/// Pinned rules, then the notes on the files in hand, then the latest, this branch's before others'.
fn notes(view: &View, in_hand: &[String], depth: usize, agent: Option<&str>) -> Result<Vec<EntryView>> {
    let mut notes = Vec::new();
    for n in view.read(|memory| memory.pinned())?.into_iter().take(PINNED) {
        notes.extend(view.live_entry(n)?.map(|entry| view.describe(entry, false)).transpose()?);
    }
    let room = notes.len() + depth;
    let is_new = |notes: &[EntryView], id: &str| notes.iter().all(|note| note.id != id);
    for path in in_hand.iter().take(FILES_IN_HAND) {
        if notes.len() < room {
            for note in recall::entries_on(view, &Subject { agent, ..Subject::notes_on(path) }, 3)? {
                notes.extend((!note.elsewhere && is_new(&notes, &note.id)).then_some(note));
            }
        }
    }
    let mut latest = Vec::new();
    for kind in [EntryKind::Decision, EntryKind::Message] {
        for (place, n) in view
            .read(|memory| memory.newest_of(kind, depth * if agent.is_some() { 50 } else { 3 }))?
            .into_iter()
            .enumerate()
        {
            if let Some(entry) = view.live_entry(n)?.filter(|entry| {
                is_new(&notes, &entry.id) && agent.is_none_or(|agent| agent_matches(&entry.agent, agent))
            }) {
                let can_wait = kind == EntryKind::Message && place >= MESSAGES;
                latest.push(((view.is_elsewhere(&entry.id, &entry.position())?, can_wait), entry));
            }
        }
    }
    latest.sort_by_key(|(rank, entry)| (*rank, std::cmp::Reverse(entry.created_at)));
    notes.truncate(room);
    for (_, entry) in latest.into_iter().take(room - notes.len()) {
        notes.push(view.describe(entry, false)?);
    }
    Ok(notes)
}

/// A worktree is changing a file if it has uncommitted edits to it, or commits that this one lacks. One that can't be
/// read is left out.
fn neighbours(view: &View, in_hand: &[String]) -> Vec<Neighbour> {
    let others = view.look.layout().worktrees().into_iter().filter(|tree| tree.root != view.look.root());
    let neighbour = |layout: hookctl_capture::git::Layout| {
        let look = view.daemon.repos.tree(&layout).look(&view.look.cancel);
        let (ours, theirs) = (view.look.position().ok()?, look.position().ok()?);
        let committed = |base: &Option<String>, tip: &Option<String>| {
            let (base, tip) = base.as_ref().zip(tip.as_ref()).filter(|(base, tip)| base != tip)?;
            let listing = view
                .look
                .git
                .output(["diff", "--name-only", "--no-renames", "-z", &format!("{base}...{tip}"), "--"])
                .ok()?;
            Some(hookctl_capture::git::fields(&listing).take(1000).map(hookctl_capture::git::text).collect::<Vec<_>>())
        };
        let changing: Vec<_> = look
            .files()
            .ok()?
            .status
            .paths()
            .take(1000)
            .chain(committed(&ours.commit, &theirs.commit).unwrap_or_default())
            .collect();
        let mut files: Vec<_> =
            in_hand.iter().cloned().chain(committed(&theirs.commit, &ours.commit).unwrap_or_default()).collect();
        files.retain(|file| changing.iter().any(|other| is_within(file, other) || is_within(other, file)));
        files.sort();
        files.dedup();
        (!files.is_empty()).then_some(Neighbour { path: layout.root, branch: theirs.branch, files })
    };
    others.take(NEIGHBOURS).filter_map(neighbour).collect()
}
