//! Works out the files that the ref lacks. A note stays unsent until it has been read back from the ref, so a push
//! that fails, or whose sender dies, loses nothing.

use std::{cell::RefCell, collections::HashMap};

use hookctl_capture::EntryId;
use hookctl_wire::{
    Result, limits,
    sync::{News, Outgoing, Tally},
    text::{count, head},
};

use super::{
    Settle,
    objects::Objects,
    ours::{Ours, Reader},
    record::{self, Note, Record, Slot},
    runs::{self, KEPT, Plan},
};
use crate::{
    git::short,
    memory::merge::{Known, merge},
    sharing::machine::Machine,
    store::{Memory, Sql},
    tree::Tree,
};

const BATCH: usize = 200;
const LISTED_BYTES: usize = 300;

pub struct Parcel {
    pub path: String,
    /// `None` removes the file.
    pub content: Option<Vec<u8>>,
    pub summary: Option<Outgoing>,
}

impl Parcel {
    fn new(slot: &Slot, id: &str, kind: News, (content, message): (Vec<u8>, String)) -> Self {
        let summary = Outgoing { id: id.to_owned(), kind, message: head(&message, LISTED_BYTES).to_owned() };
        Self { path: slot.path(), content: Some(content), summary: Some(summary) }
    }
}

type Post<'a> = &'a mut dyn FnMut(Parcel) -> Result<()>;

#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    /// Nothing is written.
    List,
    /// The same, for a ref that holds nothing.
    ListAfresh,
    Send(Settle<'a>),
}

pub struct Sender<'a> {
    tree: &'a Tree<'a>,
    objects: Option<&'a Objects<'a>>,
    purpose: Purpose<'a>,
    signature: String,
    machine: Machine,
    pub oversized: RefCell<Vec<String>>,
}

impl<'a> Sender<'a> {
    pub fn new(tree: &'a Tree, objects: Option<&'a Objects>, purpose: Purpose<'a>) -> Self {
        let (signature, machine) = (super::signature(tree), Machine::around(tree.look.layout()));
        Self { tree, objects, purpose, signature, machine, oversized: RefCell::default() }
    }

    fn is_sending(&self) -> bool {
        matches!(self.purpose, Purpose::Send(_))
    }

    fn is_afresh(&self) -> bool {
        matches!(self.purpose, Purpose::ListAfresh)
    }

    pub fn run(&self, post: Post) -> Result<Tally> {
        let (mut tally, mut after) = (Tally::default(), EntryId::default());
        let mut post = |parcel: Parcel| {
            parcel.summary.iter().for_each(|summary| tally.count(summary.kind));
            post(parcel)
        };
        loop {
            let ids = self.tree.repo.read(|memory| match self.is_afresh() {
                true => memory.unsent_or_shared(&after, BATCH),
                false => memory.unsent(&after, BATCH),
            })?;
            let Some(last) = ids.last().cloned() else { break };
            self.tree.look.cancel.check()?;
            self.notes(&ids, &mut post)?;
            after = last;
        }
        self.runs(&mut post)?;
        Ok(tally)
    }

    fn in_store(&self, act: impl FnOnce(&Memory) -> Sql<()>) -> Result<()> {
        if self.is_sending() { self.tree.repo.write(act) } else { self.tree.repo.read(act) }
    }

    fn notes(&self, ids: &[EntryId], post: Post) -> Result<()> {
        let (mut entries, mut blobs) = (Vec::new(), Vec::new());
        self.tree.repo.read(|memory| {
            ids.iter().try_for_each(|id| {
                entries.extend(memory.entries_by_id(id)?.pop());
                blobs.extend(
                    memory
                        .ref_file(&Slot::Note(id.clone()).path())?
                        .filter(|_| !self.is_afresh())
                        .map(|blob| (id, blob)),
                );
                Ok(())
            })
        })?;
        if let Purpose::Send(settle) = self.purpose {
            settle(&std::mem::take(&mut entries))?;
        }
        let mut files = self.objects.map(|objects| objects.blobs(blobs.iter().map(|(_, blob)| blob))).transpose()?;
        let mut on_ref = HashMap::new();
        for (id, _) in blobs {
            let file = files.as_mut().map(|files| files.next()).transpose()?.and_then(Result::ok);
            on_ref.insert(id, file.and_then(|bytes| Record::read(&Slot::Note(id.clone()), &bytes).ok()));
        }
        let (successors, name) = (self.tree.repo.successors()?, self.tree.author());
        let reader = Reader { name: name.as_ref(), successors: &successors };
        self.in_store(|memory| {
            for id in ids {
                let (kind, theirs) = match on_ref.remove(id) {
                    Some(Some(Record::Note(note))) => (News::Change, Some(*note)),
                    Some(Some(Record::Newer)) => (News::Change, None),
                    Some(_) => (News::Change, Some(Note::default())),
                    None => (News::Note, Some(Note::default())),
                };
                let author = theirs.as_ref().and_then(|note| note.held.entry.as_ref()?.author.as_ref());
                let ours = reader.read(memory, id, author)?.or(self.erased_run(memory, id)?);
                let known = ours.as_ref().map(|it| Known {
                    standing: it.held.standing.clone(),
                    seen: it.seen.clone(),
                    is_author: it.is_author,
                });
                let parcel = ours.zip(theirs).map(|(ours, theirs)| self.parcel(id, kind, ours, theirs)).transpose()?;
                match (parcel.flatten(), known, self.is_sending()) {
                    // What is done to it from now on must count as later than what is sent.
                    (Some(parcel), Some(known), true) => memory.set_standing(id, &known).and(Ok(post(parcel)?))?,
                    (Some(parcel), ..) => post(parcel)?,
                    (None, _, true) => memory.set_unsent(id, false)?,
                    (None, ..) => {}
                }
            }
            Ok(())
        })
    }

    /// A run is erased under its id, which its entry may still have here.
    fn erased_run(&self, memory: &Memory, id: &EntryId) -> Sql<Option<Ours>> {
        Ok(memory.standing(id)?.filter(|known| known.standing.erased).map(Ours::without_entry))
    }

    fn parcel(&self, id: &EntryId, kind: News, ours: Ours, theirs: Note) -> Result<Option<Parcel>> {
        let (slot, is_there) = (Slot::Note(id.clone()), theirs.held.entry.is_some() || theirs.held.standing.erased);
        let mut held = merge(theirs.held.clone(), &ours.held);
        if is_there && held.standing == theirs.held.standing {
            return Ok(None);
        }
        let Some(entry) = held.entry.take() else {
            let (erasure, hiding) = (held.standing.erased, self.objects.is_none() && kind == News::Change);
            let file = (record::write_erasure(id)?, if erasure { String::new() } else { "(hidden)".into() });
            return Ok(
                (erasure || hiding).then(|| Parcel::new(&slot, id, if erasure { News::Erasure } else { kind }, file))
            );
        };
        let is_ahead =
            ours.held.entry.is_some() && (!is_there || held.standing.revision > theirs.held.standing.revision);
        let note =
            Note { held, landings: if is_ahead { ours.landings } else { theirs.landings }, unknown: theirs.unknown };
        let file = record::write_note(entry, note, &self.signature, &self.machine)?;
        // One that no clone would read back would be sent for ever.
        let is_readable = file.0.len() <= limits::RECORD_BYTES && Record::read(&slot, &file.0).is_ok();
        if !is_readable {
            self.oversized.borrow_mut().push(id.to_string());
        }
        Ok(is_readable.then(|| Parcel::new(&slot, id, kind, file)))
    }

    fn runs(&self, post: Post) -> Result<()> {
        let Plan { due, on_ref, .. } = Plan::new(self.tree, self.is_afresh())?;
        let (mut sent, mut turn) = (Vec::new(), runs::last_turn(&on_ref));
        let last = turn + due.len() as u64;
        for run in &due {
            turn += 1;
            let (file, command) = record::write_run(run, &self.signature, &self.machine)?;
            let fits = file.len() <= limits::RECORD_BYTES;
            sent.push((run, if fits { turn } else { 0 }));
            if fits && turn + KEPT > last {
                let (commit, failed) = (run.content.commit.as_deref().map_or("", short), run.failed.len());
                let failures =
                    if failed == 0 { String::new() } else { format!(", with {}", count(failed, "failure message")) };
                let message = format!("{command} {} at {commit}{failures}", run.status.verb());
                post(Parcel::new(&Slot::Run(turn, run.id.clone()), &run.id, News::Run, (file, message)))?;
            }
        }
        for (turn, id) in on_ref {
            let is_erased =
                || self.tree.repo.read(|memory| memory.standing(&id)).map(|it| it.is_some_and(|it| it.standing.erased));
            if turn + KEPT <= last || is_erased()? {
                post(Parcel { path: Slot::Run(turn, id.clone()).path(), content: None, summary: None })?;
            }
        }
        if !self.is_sending() || sent.is_empty() {
            return Ok(());
        }
        self.tree.repo.write(|memory| {
            sent.iter().try_for_each(|(run, turn)| memory.add_sent_run(&run.id, &run.entry, *turn))?;
            memory.sweep_sent_runs(last.saturating_sub(KEPT))
        })
    }
}
