//! This clone's side of one note.

use hookctl_capture::EntryId;

use crate::{
    memory::{
        entry::Entry,
        merge::{Held, Known, Seen},
    },
    repos::Successors,
    sharing::Landings,
    store::{Memory, Sql},
};

pub struct Ours {
    pub held: Held,
    pub seen: Seen,
    pub landings: Landings,
    /// It has been sent or received before.
    pub is_known: bool,
    pub is_author: bool,
}

impl Ours {
    pub fn without_entry(Known { standing, seen, is_author }: Known) -> Self {
        Self { held: Held { entry: None, standing }, seen, landings: Landings::default(), is_known: true, is_author }
    }
}

pub struct Reader<'a> {
    /// Git's `user.name`.
    pub name: Option<&'a String>,
    pub successors: &'a Successors,
}

impl Reader<'_> {
    /// `None` for an entry that never leaves, and so is never changed from outside either. One from before authors were
    /// recorded is ours unless the ref's copy has an `author`.
    pub fn read(&self, memory: &Memory, id: &EntryId, author: Option<&String>) -> Sql<Option<Ours>> {
        let known = memory.standing(id)?;
        let Some(mut entry) = memory.entries_by_id(id)?.pop() else {
            return Ok(Some(Ours { is_known: known.is_some(), ..Ours::without_entry(known.unwrap_or_default()) }));
        };
        if !entry.is_shareable() {
            return Ok(None);
        }
        // Erasing a note here unlinks its successors, which is no reason to bring it back for the others.
        for old in known.iter().flat_map(|known| known.standing.predecessors()) {
            if !entry.supersedes.contains(old) && memory.is_erased(old)? {
                entry.supersedes.push(old.clone());
            }
        }
        let landings = Landings::of(&entry, memory, self.successors)?;
        let is_author = entry.author.as_ref().or(author).is_none_or(|author| Some(author) == self.name);
        let Known { standing, seen, is_author } =
            Known::caught_up(known.as_ref(), &entry, Seen::of(&entry, landings.holders()), is_author);
        Ok(Some(Ours {
            held: Held { entry: Some(entry), standing },
            seen,
            landings,
            is_known: known.is_some(),
            is_author,
        }))
    }

    /// Of an entry that has just been stored with these landings, which `successors` doesn't have yet.
    pub fn seen(&self, memory: &Memory, entry: &Entry, arrived: &Landings) -> Sql<Seen> {
        Ok(Seen::of(entry, Landings::of(entry, memory, self.successors)?.holders().chain(&arrived.landed_in)))
    }
}
