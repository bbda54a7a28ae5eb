//! Hiding, erasing, restoring and pinning.

use hookctl_capture::FailureId;
use hookctl_wire::{Error, Result, op::Amendment};

use super::{
    Request,
    entries::{self, Item},
    failures,
};
use crate::{
    answer::{Amended, Answer, Change, FailureView},
    git::short,
    notes::{self, saving::refuse_if_pinned},
    sharing::team,
    verdicts,
};

/// An agent's `forget`.
pub fn hide(request: &Request, typed: &str) -> Result<Answer> {
    let Item::Entry(entry) = entries::find(request, typed)? else { return failures::resolve(request, typed, None) };
    refuse_if_pinned(&entry)?;
    request.tree.repo.write(|memory| memory.set_hidden(&entry.id, true))?;
    Ok(vec![Amended::new(&entry.id, Change::Hidden)].into())
}

pub fn amend(request: &Request, action: Amendment, typed: &[String]) -> Result<Answer> {
    let _intake = request.tree.repo.intake.lock();
    let mut items: Vec<Item> = Vec::new();
    for typed in typed {
        let item = entries::find(request, typed).or_else(|unknown| explain(request, typed, unknown))?;
        items.extend(items.iter().all(|known| known.id() != item.id()).then_some(item));
    }
    match action {
        Amendment::Erase => erase(request, &items),
        Amendment::Restore => change(request, &items, Change::Restored),
        Amendment::Pin => change(request, &items, Change::Pinned),
        Amendment::Unpin => change(request, &items, Change::Unpinned),
    }
    .map(Answer::from)
}

/// An earlier attempt to erase may have removed the entry and then failed to rewrite the file.
fn explain(Request { tree, .. }: &Request, typed: &str, unknown: Error) -> Result<Item> {
    let id = entries::prefix(typed)?;
    if !tree.repo.read(|memory| Ok(memory.is_erased(&id)? && memory.entries_by_id(&id)?.is_empty()))? {
        return Err(unknown);
    }
    tree.repo.store()?.compact()?;
    let hint = match tree.repo.read(|memory| memory.is_only_hidden_for_team(&id))? {
        true => "Only its author can erase it for the team, so their ref, and its copy here, still hold the text.",
        false => "None of its text is left on disk.",
    };
    Err(Error::invalid(format!("{id} has been erased already")).hint(hint))
}

fn known_ids(Request { tree, daemon, .. }: &Request, failure: &FailureView) -> Result<Vec<FailureId>> {
    verdicts::ask(tree, &daemon.verdicts, |all| {
        Ok(all.by_id(&failure.id).iter().flat_map(|it| it.failure.known_ids(all.facts())).cloned().collect())
    })
}

fn change(request: &Request, items: &[Item], how: Change) -> Result<Vec<Amended>> {
    let (tree, mut reopened) = (request.tree, Vec::new());
    for item in items {
        match item {
            Item::Failure(failure) if how == Change::Restored => reopened.extend(known_ids(request, failure)?),
            Item::Failure(failure) => {
                return Err(Error::invalid(format!("{} is a failure, which can't be pinned", short(&failure.id)))
                    .hint("Nothing was changed. Write the rule down with `hookctl capture decision --pin`."));
            }
            Item::Entry(_) => {}
        }
    }
    tree.repo.write(|memory| {
        reopened.iter().try_for_each(|id| memory.remove_resolutions(id))?;
        items.iter().try_for_each(|item| match (item, how) {
            (Item::Entry(entry), Change::Restored) => memory.set_hidden(&entry.id, false),
            (Item::Entry(entry), Change::Pinned) => memory.set_pinned(&entry.id, true, false),
            // The pin may have outweighed a teammate's hiding it.
            (Item::Entry(entry), _) if entry.pinned => {
                let is_hidden = memory.standing(&entry.id)?.is_some_and(|known| known.standing.hidden.is_on());
                memory.set_pinned(&entry.id, false, is_hidden)
            }
            _ => Ok(()),
        })
    })?;
    if !reopened.is_empty() {
        tree.repo.forget_facts();
    }
    let amended = |item: &Item| {
        let superseded_by = match item {
            Item::Entry(entry) if how != Change::Unpinned => notes::superseded_by(tree, &entry.id)?,
            _ => Vec::new(),
        };
        Ok(Amended { superseded_by, ..Amended::new(item.id(), how) })
    };
    items.iter().map(amended).collect()
}

fn erase(request: &Request, items: &[Item]) -> Result<Vec<Amended>> {
    let (tree, mut all, mut erased) = (request.tree, Vec::new(), Vec::new());
    for item in items {
        let mut ids = match item {
            // What is done to a private note never reaches the team.
            Item::Entry(entry) if entry.private => Vec::new(),
            Item::Entry(entry) => tree.repo.read(|memory| memory.with_twins(&entry.id))?,
            Item::Failure(failure) => known_ids(request, failure)?.into_iter().map(Into::into).collect(),
        };
        ids.push(item.id().to_owned());
        erased.push(Amended { for_team: team::withdraw(tree, &ids)?, ..Amended::new(item.id(), Change::Erased) });
        all.extend(ids);
    }
    let outcome = tree.repo.store()?.erase(&Vec::from_iter(all.iter().map(String::as_str)));
    tree.repo.forget_facts();
    outcome?;
    for (item, erased) in items.iter().zip(&mut erased) {
        if let Item::Failure(failure) = item {
            erased.quoted_in = tree.repo.read(|memory| memory.entries_by_id(&failure.run))?.pop().map(|run| run.id);
        }
    }
    Ok(erased)
}
