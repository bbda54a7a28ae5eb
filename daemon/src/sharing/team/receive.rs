//! Merges the files that have changed on the ref, a few hundred to a transaction. A repeat changes nothing, so a merge
//! that is cut off is simply made again.

use std::collections::HashSet;

use hookctl_capture::{EntryId, team};
use hookctl_ranking::words::Analyzer;
use hookctl_wire::{
    Error, Kind, Result,
    sync::{Intake, News},
    text::clip,
};

use super::{
    objects::{Change, Objects, SIGN},
    ours::{Ours, Reader},
    record::{Note, Record, Slot},
    withdraw::forgotten,
};
use crate::{
    cache::Key,
    memory::merge::{Held, Known, merge},
    sharing::{Selection, runs},
    store::{Fault, Memory, Sql},
    tree::Tree,
};

const BATCH_FILES: usize = 500;
const BATCH_BYTES: usize = 4 << 20;
const PROBLEMS: usize = 5;

struct Arrival {
    slot: Slot,
    /// `None` for a file that is gone.
    content: Option<(String, Result<Record>)>,
}

pub fn receive(tree: &Tree, objects: &Objects, tip: Option<&str>) -> Result<Intake> {
    let (mut intake, last) = (Intake::default(), tree.repo.read(|memory| memory.ref_tip())?);
    if tip.is_some() && last.as_deref() == tip {
        return Ok(intake);
    }
    let changes = last.as_deref().zip(tip).and_then(|(last, tip)| objects.changes(last, tip));
    let mut changes = changes.map_or_else(|| compare_all(tree, objects, tip), Ok)?;
    refuse_other_content(tree, &changes, tip)?;
    let sign = changes.iter().find(|(path, _)| path == SIGN).cloned();
    changes.retain(|(path, _)| Slot::of(path).is_some());

    let mut blobs = objects.blobs(changes.iter().flat_map(|(_, blob)| blob))?;
    let (mut batch, mut bytes) = (Vec::new(), 0);
    for (slot, blob) in changes.into_iter().filter_map(|(path, blob)| Some((Slot::of(&path)?, blob))) {
        if batch.len() == BATCH_FILES || bytes > BATCH_BYTES {
            store(tree, objects, std::mem::take(&mut batch), &mut intake, |memory| memory.set_ref_tip(None))?;
            bytes = 0;
        }
        let file = blob.as_ref().map(|_| blobs.next()).transpose()?;
        bytes += file.iter().flatten().map(Vec::len).sum::<usize>();
        let content = blob.zip(file.map(|file| file.and_then(|bytes| Record::read(&slot, &bytes))));
        batch.push(Arrival { slot, content });
    }
    store(tree, objects, batch, &mut intake, |memory| {
        sign.iter().try_for_each(|(path, blob)| memory.set_ref_file(path, blob.as_deref()))?;
        memory.set_ref_tip(tip)
    })?;
    Ok(intake)
}

fn compare_all(tree: &Tree, objects: &Objects, tip: Option<&str>) -> Result<Vec<Change>> {
    let (mut changes, mut present, store) = (Vec::new(), HashSet::new(), tree.repo.store()?);
    if let Some(tip) = tip {
        objects.each_file(tip, |path, blob| {
            present.insert(Key::of(&path));
            let is_known = store.read(|memory| memory.ref_file(&path))?.as_deref() == Some(blob);
            changes.extend((!is_known).then(|| (path, Some(blob.to_owned()))));
            Ok(())
        })?;
    }
    let gone = |path: String| changes.extend((!present.contains(&Key::of(&path))).then_some((path, None)));
    store.read(|memory| memory.each_ref_file("", gone))?;
    Ok(changes)
}

/// An erasure rewrites the ref's history, so a slip in `hookctl.ref` must never lead to a branch of code.
fn refuse_other_content(tree: &Tree, changes: &[Change], tip: Option<&str>) -> Result<()> {
    let reference = team::reference(&*tree.look.settings()?)?;
    let sign = match changes.iter().find(|(path, _)| path == SIGN) {
        Some((_, blob)) => blob.clone(),
        None => tree.repo.read(|memory| memory.ref_file(SIGN))?,
    };
    if tip.is_none() || sign.is_some() || reference.starts_with("refs/hookctl/") {
        return Ok(());
    }
    Err(Error::invalid(format!("{reference} holds something other than a hookctl memory"))
        .hint("It was left as it is. Name an unused ref, as in `git config hookctl.ref refs/heads/hookctl-memory`."))
}

fn store(
    tree: &Tree,
    objects: &Objects,
    batch: Vec<Arrival>,
    intake: &mut Intake,
    finish: impl FnOnce(&Memory) -> Sql<()>,
) -> Result<()> {
    let (repo, name, _intake) = (&tree.repo, tree.author(), tree.repo.intake.lock());
    tree.look.cancel.check()?;
    intake.received.erasures += erase(tree, objects, &batch)?;
    let (facts, successors, everything) = (repo.facts()?, repo.successors()?, Selection::default());
    let reader = Reader { name: name.as_ref(), successors: &successors };
    let (mut has_runs, mut has_landings) = (false, false);
    let stored = repo.write(|memory| {
        let (mut runs, mut analyzer) = (None, Analyzer::new());
        for Arrival { slot, content } in batch {
            memory.set_ref_file(&slot.path(), content.as_ref().map(|(blob, _)| blob.as_str()))?;
            let outcome = match (content.map(|(_, record)| record), &slot) {
                (Some(Ok(Record::Newer)), _) => {
                    intake.newer += 1;
                    Ok(())
                }
                (Some(Ok(Record::Note(note))), Slot::Note(id)) => {
                    has_landings |= note.landings.holders().next().is_some();
                    let news = take(memory, &reader, id, &note, &mut analyzer)?;
                    news.into_iter().for_each(|news| intake.received.count(news));
                    Ok(())
                }
                (Some(Ok(Record::Run(run))), _) => {
                    match runs.get_or_insert_with(|| runs::Reader::new(memory, &everything, &facts)).add_run(run) {
                        Err(Fault::Other(error)) if error.kind == Kind::Invalid => Err(error),
                        added => Ok(added?),
                    }
                }
                // Whoever has the note puts it back.
                (lost, slot) => {
                    if let Slot::Note(id) = slot {
                        memory
                            .set_unsent(id, memory.standing(id)?.is_some() || !memory.entries_by_id(id)?.is_empty())?;
                    }
                    lost.transpose().map(drop)
                }
            };
            if let Err(error) = outcome {
                intake.skipped += 1;
                let problem = || format!("{}: {}", slot.path(), clip(&error.message, 200));
                intake.problems.extend((intake.problems.len() < PROBLEMS).then(problem));
            }
        }
        let added = runs.map_or(0, |runs| runs.added_runs());
        (intake.received.runs, has_runs) = (intake.received.runs + added, added > 0);
        finish(memory)
    });
    if has_runs || has_landings {
        repo.forget_facts();
        repo.capped.lock().has_grown |= has_runs;
    }
    stored
}

/// Takes what its author has erased off this disk, before the erasure counts as merged. Gives how many were here.
fn erase(tree: &Tree, objects: &Objects, batch: &[Arrival]) -> Result<u64> {
    let erased = batch.iter().filter_map(|arrival| match arrival {
        Arrival { slot: Slot::Note(id), content: Some((_, Ok(Record::Note(note)))) } => {
            note.held.standing.erased.then_some(id.as_str())
        }
        _ => None,
    });
    let (mut here, mut was_mirrored) = (Vec::new(), false);
    tree.repo.read(|memory| {
        for id in erased {
            let is_here = memory.entries_by_id(id)?.pop().map_or(memory.has_foreign_run(id)?, |it| it.is_shareable());
            here.extend(is_here.then_some(id));
            was_mirrored = was_mirrored || is_here || memory.standing(id)?.is_some() || memory.ref_tip()?.is_some();
        }
        Ok(())
    })?;
    if !here.is_empty() {
        let outcome = tree.repo.store()?.erase(&here);
        tree.repo.forget_facts();
        outcome?;
    }
    if was_mirrored {
        objects.prune()?;
    }
    Ok(here.len() as u64)
}

fn take(memory: &Memory, reader: &Reader, id: &EntryId, theirs: &Note, analyzer: &mut Analyzer) -> Sql<Option<News>> {
    let author = theirs.held.entry.as_ref().and_then(|entry| entry.author.as_ref());
    let Some(Ours { held: mut ours, mut seen, is_known, is_author, .. }) = reader.read(memory, id, author)? else {
        // The entry of a run of ours has the id under which that run was erased.
        return memory.set_unsent(id, false).map(|()| None);
    };
    let is_forgotten = ours.entry.is_none() && memory.is_erased(id)?;
    if is_forgotten && !is_known {
        ours.standing = forgotten(theirs.held.standing.clone(), author.is_some() && author == reader.name);
    }
    let has_moved = ours.entry.is_none() || theirs.held.standing.revision > ours.standing.revision;
    let Held { entry, standing } = merge(ours.clone(), &theirs.held);
    let mut news = None;
    match entry {
        None => memory.add_tombstone(id)?,
        // Its successors still replace what it replaced.
        Some(entry) if is_forgotten => entry.supersedes.iter().try_for_each(|old| memory.add_succession(old, id))?,
        Some(entry) => {
            if ours.entry.as_ref() != Some(&entry) {
                let ended = standing.supersedes.keys().filter(|old| !entry.supersedes.contains(old));
                ended.into_iter().try_for_each(|old| memory.end_succession(old, id))?;
                memory.put(&entry, analyzer)?;
            }
            if has_moved {
                theirs.landings.store_for_entry(memory, id, &entry.position())?;
                seen = reader.seen(memory, &entry, &theirs.landings)?;
            }
            news = if ours.entry.is_none() {
                Some(News::Note)
            } else {
                (standing != ours.standing).then_some(News::Change)
            };
        }
    }
    memory.set_unsent(id, standing != theirs.held.standing)?;
    memory.set_standing(id, &Known { standing, seen, is_author }).map(|()| news)
}
