//! Single entries by id, and the store as a whole: `show`, `forget`, `stats` and `prune`.

use hookctl_wire::{Error, Result, text::clip};

use super::{
    answer::{Answer, Removal},
    failures,
    view::View,
};
use crate::{
    dates::{self, Day},
    git::{objects, short},
    memory::{entry::Entry, failure::Failure},
};

const SHORTEST_ID: usize = 4;

pub enum Item {
    Entry(Box<Entry>),
    Failure(Box<Failure>),
}

fn unknown(typed: &str) -> Error {
    Error::invalid(format!("no entry or failure has the id {:?}", clip(typed, 80)))
        .hint("Search, recall and the list of failures show ids.")
}

fn prefix(typed: &str) -> Result<String> {
    let id = typed.trim().trim_matches(['[', ']', '#']).to_ascii_lowercase();
    if id.len() >= SHORTEST_ID && id.bytes().all(|digit| digit.is_ascii_hexdigit()) {
        Ok(id)
    } else {
        Err(unknown(typed))
    }
}

fn lookup(view: &View, typed: &str) -> Result<Option<Item>> {
    let id = prefix(typed)?;
    let (entries, failures) = view.read(|memory| Ok((memory.entries_by_id(&id)?, memory.failures_by_id(&id)?)))?;
    if entries.len() + failures.len() > 1 {
        return Err(
            Error::invalid(format!("several ids start with {id}")).hint("Give more of it; `--json` shows whole ids.")
        );
    }
    Ok(entries
        .into_iter()
        .map(|it| Item::Entry(it.into()))
        .chain(failures.into_iter().map(|it| Item::Failure(it.into())))
        .next())
}

pub fn find(view: &View, typed: &str) -> Result<Item> {
    lookup(view, typed)?.ok_or_else(|| unknown(typed))
}

fn refuse_if_pinned(entry: &Entry) -> Result<()> {
    if !entry.pinned {
        return Ok(());
    }
    Err(Error::invalid("that entry is pinned: it is a person's standing rule")
        .hint("Follow it, or ask them to change it with the `hookctl` command."))
}

/// Stating an entry again brings it back, which an agent may not do where a pinned rule is on either side.
pub fn refuse_to_revive(view: &View, twin: &Entry) -> Result<()> {
    for successor in view.superseded_by(&twin.id)? {
        if twin.pinned || view.read(|memory| memory.entries_by_id(&successor))?.iter().any(|entry| entry.pinned) {
            return Err(Error::invalid(format!(
                "a person has replaced that note, or its pinned rule, with {}",
                short(&successor)
            ))
            .hint("Follow the newer one, or ask them to change it with the `hookctl` command."));
        }
    }
    Ok(())
}

/// The whole id of an entry that is to be superseded.
pub fn replaceable(view: &View, typed: &str, by_agent: bool) -> Result<String> {
    let Item::Entry(entry) = find(view, typed)? else {
        return Err(
            Error::invalid(format!("{typed} is a failure, which can't be superseded")).hint("Resolve it instead.")
        );
    };
    if by_agent {
        refuse_if_pinned(&entry)?;
    }
    Ok(entry.id)
}

pub fn show(view: &View, typed: &str) -> Result<Answer> {
    Ok(match lookup(view, typed)? {
        Some(Item::Entry(entry)) => Answer::Entry(view.describe(*entry, true)?.into()),
        Some(Item::Failure(failure)) => Answer::Failure(view.describe_failure(*failure)?.into()),
        None => {
            // Search gives commits as entries, with their hashes for ids.
            let commit = objects::commit(view.look.layout(), &view.look.git, &prefix(typed)?)?;
            let (history, id) = commit.and_then(|commit| view.indexed(&commit)).ok_or_else(|| unknown(typed))?;
            Answer::Entry(view.commit_as_entry(&history, id)?.into())
        }
    })
}

pub fn hide(view: &View, typed: &str) -> Result<Answer> {
    let Item::Entry(entry) = find(view, typed)? else { return failures::resolve(view, typed, None) };
    refuse_if_pinned(&entry)?;
    view.write(|memory| memory.hide(&entry.id))?;
    Ok(Answer::Removed { id: entry.id, how: Removal::Hidden, quoted_in: None })
}

pub fn erase(view: &View, typed: &str) -> Result<Answer> {
    let _intake = view.repo.intake.lock();
    let (id, run) = match lookup(view, typed)? {
        Some(Item::Entry(entry)) => (entry.id, None),
        Some(Item::Failure(failure)) => (failure.id, Some(failure.run)),
        None => {
            // An earlier attempt may have removed the entry and then failed to rewrite the file.
            let id = prefix(typed)?;
            if view.read(|memory| memory.is_erased(&id))? {
                view.repo.store()?.compact()?;
                return Err(
                    Error::invalid(format!("{id} has been erased already")).hint("None of its text is left on disk.")
                );
            }
            return Err(unknown(typed));
        }
    };
    view.repo.store()?.erase(&id)?;
    let quoted_in = run.map(|run| view.read(|memory| memory.entries_by_id(&run))).transpose()?;
    Ok(Answer::Removed {
        id,
        how: Removal::Erased,
        quoted_in: quoted_in.and_then(|mut runs| runs.pop()).map(|run| run.id),
    })
}

pub fn stats(view: &View) -> Result<Answer> {
    let (by_type, by_agent, failures) =
        view.read(|memory| Ok((memory.count_by_type()?, memory.count_by_agent()?, memory.failures(false)?)))?;
    Ok(Answer::Stats { entries: by_type.values().sum(), by_type, by_agent, open_failures: failures.len() })
}

pub fn prune(view: &View, older_than: &str, dry_run: bool) -> Result<Answer> {
    let cutoff = dates::parse(older_than, Day::Start)?;
    let _intake = view.repo.intake.lock();
    let (entries, failures) = view.write(|memory| memory.prune(cutoff, dry_run))?;
    if !dry_run && entries + failures > 0 {
        view.repo.store()?.compact()?;
    }
    Ok(Answer::Pruned { entries, failures, dry_run })
}
