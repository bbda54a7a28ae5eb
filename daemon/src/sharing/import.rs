//! `import`: all of a file or nothing, and the same again changes nothing.

use std::{fs, path::Path};

use hookctl_capture::{CommitId, git::Cancel, print::Print};
use hookctl_ranking::words::Analyzer;
use hookctl_wire::{Error, Kind, Result, limits};
use serde::Deserialize;
use serde_json::Value;

use super::{
    Landings, Selection,
    checks::{self, HASH, decode},
    runs, source,
};
use crate::{
    answer::{Answer, Imported},
    memory::{
        entry::Entry,
        merge::{Held, merge},
    },
    repos::Repo,
    store::{Memory, Sql},
};

/// Whether an entry's code has changed or is gone, if that is asked for, which only the work tree can tell.
type IsInState<'a> = &'a dyn Fn(&Entry) -> Result<bool>;

pub fn import(
    repo: &Repo,
    file: &Path,
    selection: &Selection,
    is_in_state: IsInState,
    cancel: &Cancel,
) -> Result<Answer> {
    let metadata = fs::metadata(file).map_err(|error| Error::file("read", file, error))?;
    let refused = |why: &str| Error::invalid(format!("{} can't be imported: {why}", file.display()));
    if !metadata.is_file() || metadata.len() > limits::IMPORT_BYTES {
        let why = if metadata.is_file() { "it is over the limit of 256 MB" } else { "it is not a regular file" };
        return Err(
            refused(why).hint("Nothing was stored. `hookctl export` takes filters, to write a large memory in parts.")
        );
    }
    // Closing any descriptor of a live database would cancel this process's locks on it.
    let stores = repo.folder.parent().and_then(|folder| folder.canonicalize().ok());
    if stores.is_some_and(|stores| file.canonicalize().is_ok_and(|file| file.starts_with(stores))) {
        return Err(refused("it is part of hookctl's own store").hint("Write an export with `hookctl export`."));
    }
    let _intake = repo.intake.lock();
    let facts = repo.facts()?;
    let imported = repo.write(|memory| {
        let runs = runs::Reader::new(memory, selection, &facts);
        let mut importer =
            Importer { memory, selection, is_in_state, runs, analyzer: Analyzer::new(), counts: Imported::default() };
        let mut number = 0;
        source::read(file, &mut |list, record| {
            number += 1;
            cancel.check()?;
            importer.add(list, record).map_err(|fault| {
                let error = fault.explain(&repo.folder.join("memory.db"), "Run `hookctl doctor`.");
                Error { message: format!("record {number}: {}", error.message), ..error }
            })
        })?;
        importer.runs.finish(&mut importer.counts)?;
        memory.sweep()?;
        Ok(importer.counts)
    });
    repo.forget_facts();
    repo.capped.lock().has_grown = true;
    imported.map(Answer::Imported).map_err(|error| match error.kind {
        Kind::Invalid => refused(&error.message)
            .hint(error.hint.unwrap_or("Nothing was stored. Give a JSON or SQLite file from `hookctl export`.".into())),
        _ => error,
    })
}

struct Importer<'a> {
    memory: &'a Memory<'a>,
    selection: &'a Selection,
    is_in_state: IsInState<'a>,
    runs: runs::Reader<'a>,
    analyzer: Analyzer,
    counts: Imported,
}

impl Importer<'_> {
    fn add(&mut self, list: &str, mut record: Value) -> Sql<()> {
        checks::tidy(&mut record);
        match list {
            "entries" => self.add_entry(record),
            "failures" => self.runs.add_failure(record),
            "runs" => self.runs.add_run(record),
            "fixes" => self.runs.add_fix(record),
            _ => {
                #[derive(Deserialize)]
                struct Credit {
                    hash: CommitId,
                    agent: String,
                }
                let credit: Credit = decode(record)?;
                checks::hex([&credit.hash], HASH)?;
                if self.selection.takes_credit(&credit.agent) {
                    self.memory.add_credit(&credit.hash, &credit.agent).map(drop)
                } else {
                    Ok(())
                }
            }
        }
    }

    fn add_entry(&mut self, mut record: Value) -> Sql<()> {
        let files = record.get_mut("files").and_then(Value::as_array_mut).into_iter().flatten();
        let fields = files.filter_map(Value::as_object_mut).flatten();
        for (_, print) in
            fields.filter(|(name, value)| ["print", "shape"].contains(&name.as_str()) && value.is_string())
        {
            match print.as_str().and_then(|text| text.strip_prefix('#')) {
                Some(digest) => *print = serde_json::to_value(self.memory.print(digest)?.unwrap_or_default())?,
                // A later entry may refer to it, even if this one is skipped.
                None => drop(self.memory.put_print(&decode::<Print>(&*print)?)?),
            }
        }
        let landings: Landings = decode(&record)?;
        let entry: Entry = decode(record)?;
        checks::entry(&entry, &landings)?;
        let is_wanted = self.selection.takes_entry(&entry)
            && (self.is_in_state)(&entry)?
            && self.selection.limit.is_none_or(|limit| self.counts.entries < limit as u64);
        let is_erased = self.memory.is_erased(&entry.id)? || self.memory.is_erased(&entry.digest())?;
        if !is_wanted || is_erased {
            self.counts.skipped += 1;
            return Ok(());
        }
        landings.store_for_entry(self.memory, &entry.id, &entry.position())?;
        // The same note may have been made here too, and then stands in for this one.
        let twin = || self.memory.twin(&entry).map(|twin| twin.filter(|_| entry.kind.is_note()));
        let Some(ours) = self.memory.entries_by_id(&entry.id)?.pop().map_or_else(twin, |same| Ok(Some(same)))? else {
            self.counts.entries += 1;
            return self.memory.put(&entry, &mut self.analyzer);
        };
        let mut theirs = entry;
        if ours.id != theirs.id {
            self.memory.redirect_successors(&theirs.id, &ours.id)?;
            (theirs.hidden, theirs.repeats) = (false, 0);
        }
        let past = self.memory.standing(&ours.id)?.map(|known| known.standing);
        let Some(merged) = merge(Held::new(ours.clone(), past), &Held::new(theirs, None)).entry else { return Ok(()) };
        *if merged == ours { &mut self.counts.skipped } else { &mut self.counts.updated } += 1;
        if merged == ours { Ok(()) } else { self.memory.put(&merged, &mut self.analyzer) }
    }
}
