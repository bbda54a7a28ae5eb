//! The team's ref: merging what it holds, and committing what it lacks. The command line fetches and pushes.

mod objects;
mod ours;
mod receive;
mod record;
mod runs;
mod send;
mod withdraw;

use hookctl_capture::{
    EntryId,
    team::{self, Mirror},
};
use hookctl_wire::{
    Result,
    sync::{Exchange, Outbox, Outgoing, Survey},
};

#[cfg(feature = "fuzzing")]
pub use self::record::{Record, Slot};
pub use self::withdraw::withdraw;
use self::{
    objects::Objects,
    send::{Purpose, Sender},
};
use crate::{
    memory::entry::Entry,
    store::{Memory, Sql},
    tree::Tree,
};

/// Finds out where a note's work has gone, and keeps that in the store.
pub type Settle<'a> = &'a dyn Fn(&[Entry]) -> Result<()>;

/// The name that is written on the ref, even where git has no `user.name`.
fn signature(tree: &Tree) -> String {
    tree.author().unwrap_or_else(|| "unknown".into())
}

pub fn is_on_ref(memory: &Memory, id: &EntryId) -> Sql<bool> {
    Ok(memory.ref_file(&record::Slot::Note(id.clone()).path())?.is_some())
}

pub fn survey(tree: &Tree) -> Result<Survey> {
    let settings = tree.look.settings()?;
    let destination = team::destination(&settings, &tree.look.git)?;
    let (tip, unsent) = tree.repo.read(|memory| Ok((memory.ref_tip()?, memory.unsent("", 1)?)))?;
    let runs = runs::Plan::new(tree, false)?;
    Ok(Survey {
        destination,
        source: team::source(&settings),
        folder: tree.repo.folder.clone(),
        object_format: settings.object_format(),
        tip,
        has_news: !unsent.is_empty() || !runs.due.is_empty(),
        is_last_run_held_back: runs.is_last_held_back,
    })
}

/// What would leave, if the ref is still as it was last seen, or `afresh` if it is empty.
pub fn list(tree: &Tree, afresh: bool) -> Result<Outbox> {
    let (mut outgoing, objects) = (Vec::<Outgoing>::new(), Objects::of(tree));
    let is_at_hand = Mirror::of(&tree.repo.folder).tip().is_some();
    let purpose = if afresh { Purpose::ListAfresh } else { Purpose::List };
    let sent = Sender::new(tree, is_at_hand.then_some(&objects), purpose).run(&mut |parcel| {
        outgoing.extend(parcel.summary);
        Ok(())
    })?;
    Ok(Outbox { sent, outgoing })
}

pub fn exchange(tree: &Tree, tip: Option<&str>, settle: Option<Settle>) -> Result<Exchange> {
    // An earlier client may have been killed while its request goes on.
    let _turn = tree.repo.syncing.lock();
    let objects = Objects::of(tree);
    let mut exchange = Exchange { intake: receive::receive(tree, &objects, tip)?, ..Exchange::default() };
    objects.keep_few_packs()?;
    if let Some(settle) = settle {
        let (mut draft, sender) = (objects.draft()?, Sender::new(tree, Some(&objects), Purpose::Send(settle)));
        exchange.sent = sender.run(&mut |parcel| draft.put(&parcel.path, parcel.content.as_deref()))?;
        exchange.oversized = sender.oversized.take();
        if exchange.sent != Default::default() {
            // Only a commit without a parent takes a text out of the history.
            exchange.commit = Some(draft.commit(tip, exchange.sent.erasures == 0)?);
        }
    }
    Ok(exchange)
}
