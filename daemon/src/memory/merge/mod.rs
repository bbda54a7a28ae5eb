//! Merges two clones' copies of an entry, for import and for sync alike.
//!
//! What can change about an entry is its [`Standing`]. Each part of that only ever rises, and a merge takes the higher,
//! so neither the order of merges nor a repeat matters, and no clock is asked. These are stored formats.

#[cfg(test)]
mod properties;

use std::collections::BTreeMap;

use hookctl_capture::{CommitId, EntryId, digest};
use serde::{Deserialize, Serialize};

use super::entry::Entry;

/// How often something has been turned on or off. Whoever has seen more of that knows better.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Switch(u32);

impl Switch {
    pub fn is_on(self) -> bool {
        self.0 % 2 == 1
    }

    #[must_use]
    pub fn turned(self, on: bool) -> Self {
        Self(self.0.saturating_add(u32::from(on != self.is_on())))
    }
}

/// Of an entry's commit, branch and anchors. The digest settles which of two made at once stands.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Revision {
    number: u32,
    digest: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Standing {
    pub revision: Revision,
    pub hidden: Switch,
    pub supersedes: BTreeMap<EntryId, Switch>,
    /// By its author. Nothing else is kept of it then.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub erased: bool,
}

impl Standing {
    pub fn erased() -> Self {
        Self { erased: true, ..Self::default() }
    }

    fn joined(mut self, theirs: &Self) -> Self {
        if self.erased || theirs.erased {
            return Self::erased();
        }
        for (old, &switch) in &theirs.supersedes {
            let ours = self.supersedes.entry(old.clone()).or_default();
            *ours = switch.max(*ours);
        }
        Self { revision: self.revision.max(theirs.revision.clone()), hidden: self.hidden.max(theirs.hidden), ..self }
    }

    /// With what has been done to the entry here since. A pin outweighs a hiding in this clone alone.
    fn caught_up(mut self, entry: &Entry) -> Self {
        if !entry.pinned {
            self.hidden = self.hidden.turned(entry.hidden);
        }
        entry.supersedes.iter().for_each(|old| _ = self.supersedes.entry(old.clone()).or_default());
        self.supersedes.iter_mut().for_each(|(old, switch)| *switch = switch.turned(entry.supersedes.contains(old)));
        self
    }

    pub fn predecessors(&self) -> impl Iterator<Item = &EntryId> {
        self.supersedes.iter().filter(|(_, switch)| switch.is_on()).map(|(old, _)| old)
    }
}

/// Digests of where an entry is, by which a change to that is noticed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Seen {
    anchors: String,
    work: String,
}

impl Seen {
    /// `holders` are the other commits that hold its work.
    pub fn of<'a>(entry: &'a Entry, holders: impl IntoIterator<Item = &'a CommitId>) -> Self {
        let holders = std::collections::BTreeSet::from_iter(holders);
        let short = |value: serde_json::Value| digest(value.to_string())[..16].to_owned();
        Self {
            anchors: short(serde_json::json!([entry.files, entry.branch])),
            work: short(serde_json::json!([entry.commit, holders])),
        }
    }
}

/// An entry when it was last sent or received.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Known {
    pub standing: Standing,
    pub seen: Seen,
    /// Its author is this clone's user, whatever their name has become since.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_author: bool,
}

impl Known {
    /// Anyone may state a note again, on the code as it is now. Only its author's clone says where its work has gone:
    /// another's rebase of the same commits may never be pushed.
    pub fn caught_up(known: Option<&Self>, entry: &Entry, seen: Seen, is_author: bool) -> Self {
        let is_author = is_author || known.is_some_and(|known| known.is_author);
        let has_moved = known.is_some_and(|known| known.seen.anchors != seen.anchors)
            || (is_author && known.is_none_or(|known| known.seen != seen));
        let mut standing = known.map(|known| known.standing.clone()).unwrap_or_default().caught_up(entry);
        if has_moved {
            let digest = format!("{}{}", seen.anchors, seen.work);
            standing.revision = Revision { number: standing.revision.number.saturating_add(1), digest };
        }
        Self { standing: standing.joined(&Standing::default()), seen, is_author }
    }
}

/// What one clone has of an entry. Of one that was erased there, it has only the standing.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Held {
    pub entry: Option<Entry>,
    pub standing: Standing,
}

impl Held {
    /// `past` is its standing when it was last sent or received. An export knows none.
    pub fn new(entry: Entry, past: Option<Standing>) -> Self {
        Self { standing: past.unwrap_or_default().caught_up(&entry), entry: Some(entry) }
    }
}

/// Our words and their author stay as they are, whatever the other copy says.
pub fn merge(ours: Held, theirs: &Held) -> Held {
    let has_moved = theirs.standing.revision > ours.standing.revision;
    let standing = ours.standing.joined(&theirs.standing);
    let entry = match (ours.entry, &theirs.entry) {
        _ if standing.erased => None,
        (Some(ours), Some(theirs)) => {
            // A run that was repeated has the latest output.
            let words = if theirs.repeats > ours.repeats { theirs } else { &ours };
            let place = if has_moved { theirs } else { words };
            Some(Entry {
                author: ours.author.clone().or_else(|| theirs.author.clone()),
                pinned: ours.pinned || theirs.pinned,
                commit: place.commit.clone(),
                branch: place.branch.clone(),
                files: place.files.clone(),
                ..words.clone()
            })
        }
        (ours, theirs) => ours.or_else(|| theirs.clone()),
    };
    let stood = |entry: Entry| Entry {
        hidden: standing.hidden.is_on() && !entry.pinned,
        supersedes: standing.predecessors().filter(|old| **old != entry.id).cloned().collect(),
        ..entry
    };
    Held { entry: entry.map(stood), standing }
}
