//! What becomes of an entry that is stored a second time, or in the place of another.

use hookctl_capture::{anchoring, record::Anchor};
use hookctl_wire::{Error, Result};

use crate::{
    git::short,
    memory::{anchor::State, entry::Entry},
    tree::{Tree, places, recovery, versions},
};

pub fn refuse_if_pinned(entry: &Entry) -> Result<()> {
    if !entry.pinned {
        return Ok(());
    }
    Err(Error::invalid("that entry is pinned: it is a person's standing rule")
        .hint("Follow it, or ask them to change it with the `hookctl` command."))
}

/// Stating an entry again brings it back, which an agent may not do where a pinned rule is on either side.
pub fn refuse_to_revive(tree: &Tree, twin: &Entry) -> Result<()> {
    for successor in super::superseded_by(tree, &twin.id)? {
        if twin.pinned || tree.repo.read(|memory| memory.entries_by_id(&successor))?.iter().any(|entry| entry.pinned) {
            return Err(Error::invalid(format!(
                "a person has replaced that note, or its pinned rule, with {}",
                short(&successor)
            ))
            .hint("Follow the newer one, or ask them to change it with the `hookctl` command."));
        }
    }
    Ok(())
}

/// The places of an entry, for a successor that names none. They are taken as they are now, which is what its author
/// sees. A successor that `has_waited` may not have seen a change, so a changed place stays changed.
pub fn inherited_places(tree: &Tree, old: &Entry, has_waited: bool) -> Result<Vec<Anchor>> {
    let inherit = |anchor: &Anchor| {
        let now = places::place(tree, anchor, old.commit.as_deref())?;
        let is_seen = now.state == State::Current || (now.state == State::Changed && !has_waited);
        let length = versions::print(tree, &now.path).map_or(0, |print| print.0.len());
        if is_seen && !now.is_lost && length >= now.lines.map_or(1, |(first, _)| first as usize) {
            return anchoring::at(tree.look.root(), &now.path, now.lines, anchor.name().is_some());
        }
        Ok(Anchor { path: now.path, ..recovery::complete(tree, anchor, old.commit.as_deref())?.into_owned() })
    };
    old.files.iter().map(inherit).collect()
}

/// A repeated run takes its twin's place. A note that is stated again keeps its author and date, but is in force once
/// more and is about the code as it is now.
pub fn fold(tree: &Tree, entry: &mut Entry, twin: Entry) -> Result<()> {
    entry.supersedes.retain(|old| *old != twin.id);
    entry.pinned |= twin.pinned;
    // One that replaces something here is our own word, whoever had it first.
    entry.arrived = twin.arrived && entry.supersedes.is_empty();
    if entry.kind.is_run() {
        (entry.repeats, entry.created_at) = (twin.repeats.saturating_add(1), entry.created_at.max(twin.created_at));
    } else {
        if super::is_elsewhere(tree, &twin.id, &twin.position())? {
            // Stated on two branches, it holds from where they part.
            if let Some((ours, theirs)) = entry.commit.as_ref().zip(twin.commit.as_ref())
                && let Some(fork) = tree.look.git.answer(["merge-base", ours.as_str(), theirs])?
            {
                (entry.commit, entry.branch) = (Some(fork.into()), None);
            }
        } else if entry.files == twin.files {
            (entry.commit, entry.branch) = (twin.commit, twin.branch);
        }
        (entry.agent, entry.author, entry.created_at) = (twin.agent, twin.author, twin.created_at);
    }
    entry.id = twin.id;
    Ok(())
}
