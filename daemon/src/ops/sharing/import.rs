//! `import`: all of a file or nothing, and the same again changes nothing.

use std::{fs, path::Path};

use hookctl_capture::{print::Print, redact::redact_in_place};
use hookctl_ranking::words::Analyzer;
use hookctl_wire::{Error, Kind, Result, limits, op::Search};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::{arrivals::Arrivals, selection::Selection, source};
use crate::{
    memory::{entry::Entry, failure::Failure},
    ops::{
        answer::{Answer, Imported},
        view::View,
    },
    store::{Memory, Sql},
};

pub fn import(view: &View, file: &Path, search: &Search) -> Result<Answer> {
    let metadata = fs::metadata(file).map_err(|error| Error::file("read", file, error))?;
    let refused = |why: &str| Error::invalid(format!("{} can't be imported: {why}", file.display()));
    if !metadata.is_file() || metadata.len() > limits::IMPORT_BYTES {
        let why = if metadata.is_file() { "it is over the limit of 256 MB" } else { "it is not a regular file" };
        return Err(
            refused(why).hint("Nothing was stored. `hookctl export` takes filters, to write a large memory in parts.")
        );
    }
    // Closing any descriptor of a live database would cancel this process's locks on it.
    let stores = view.repo.folder.parent().and_then(|folder| folder.canonicalize().ok());
    if stores.is_some_and(|stores| file.canonicalize().is_ok_and(|file| file.starts_with(stores))) {
        return Err(refused("it is part of hookctl's own store").hint("Write an export with `hookctl export`."));
    }
    let selection = Selection::new(view, search)?;
    let _intake = view.repo.intake.lock();
    let imported = view.write(|memory| {
        let known = memory.failures(true)?.into_iter().map(|failure| (failure.signature(), failure)).collect();
        let mut importer = Importer {
            memory,
            selection,
            limit: search.limit,
            known,
            analyzer: Analyzer::new(),
            counts: Imported::default(),
        };
        let mut number = 0;
        source::read(file, &mut |list, record| {
            number += 1;
            view.look.cancel.check()?;
            importer.add(list, record).map_err(|fault| {
                let error = fault.explain(&view.repo.folder.join("memory.db"), "Run `hookctl doctor`.");
                Error { message: format!("record {number}: {}", error.message), ..error }
            })
        })?;
        memory.sweep()?;
        Ok(importer.counts)
    });
    imported.map(Answer::Imported).map_err(|error| match error.kind {
        Kind::Invalid => refused(&error.message)
            .hint(error.hint.unwrap_or("Nothing was stored. Give a JSON or SQLite file from `hookctl export`.".into())),
        _ => error,
    })
}

struct Importer<'a> {
    memory: &'a Memory<'a>,
    selection: Selection,
    limit: Option<usize>,
    /// The failures that were here before, each with its signature.
    known: Vec<(u64, Failure)>,
    analyzer: Analyzer,
    counts: Imported,
}

fn decode<'a, T: Deserialize<'a>>(record: impl Deserializer<'a>) -> Result<T> {
    serde_path_to_error::deserialize(record).map_err(|error| Error::invalid(error.to_string()))
}

/// Ids and hashes become git's arguments and the store's keys.
fn check_hex<'a>(texts: impl IntoIterator<Item = &'a mut String>, lengths: &[usize]) -> Result<()> {
    texts.into_iter().try_for_each(|text| {
        text.make_ascii_lowercase();
        let is_hex = lengths.contains(&text.len()) && text.bytes().all(|digit| digit.is_ascii_hexdigit());
        if is_hex {
            Ok(())
        } else {
            Err(Error::invalid(format!("{:?} is not {} hex digits", hookctl_wire::text::head(text, 80), lengths[0])))
        }
    })
}

fn arrivals_of(record: &Value) -> Result<Arrivals> {
    let mut arrivals: Arrivals = decode(record)?;
    check_hex(arrivals.hashes(), &[40, 64]).map(|()| arrivals)
}

fn check_paths<'a>(paths: impl IntoIterator<Item = &'a String>) -> Result<()> {
    match paths.into_iter().find(|path| {
        path.starts_with('/') || path.contains('\0') || path.split('/').any(|part| part == ".." || part == ".git")
    }) {
        Some(path) => Err(Error::invalid(format!("the path {path:?} is not inside the work tree"))),
        None => Ok(()),
    }
}

/// Changes every string in a record.
fn each_string(value: &mut Value, change: &impl Fn(&mut String)) {
    match value {
        Value::String(text) => change(text),
        Value::Array(items) => items.iter_mut().for_each(|item| each_string(item, change)),
        Value::Object(fields) => fields.values_mut().for_each(|field| each_string(field, change)),
        _ => {}
    }
}

impl Importer<'_> {
    fn add(&mut self, list: &str, mut record: Value) -> Sql<()> {
        each_string(&mut record, &redact_in_place);
        match list {
            "entries" => self.add_entry(record),
            "failures" => self.add_failure(record),
            _ => {
                #[derive(Deserialize)]
                struct Credit {
                    hash: String,
                    agent: String,
                }
                let mut credit: Credit = decode(record)?;
                check_hex([&mut credit.hash], &[40, 64])?;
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
        for print in files.filter_map(|file| file.get_mut("print")).filter(|print| print.is_string()) {
            match print.as_str().and_then(|text| text.strip_prefix('#')) {
                Some(digest) => *print = serde_json::to_value(self.memory.print(digest)?.unwrap_or_default())?,
                // A later entry may refer to it, even if this one is skipped.
                None => drop(self.memory.put_print(&decode::<Print>(&*print)?)?),
            }
        }
        let arrivals = arrivals_of(&record)?;
        let mut entry: Entry = decode(record)?;
        check_hex([&mut entry.id].into_iter().chain(&mut entry.supersedes), &[32])?;
        check_hex(&mut entry.commit, &[40, 64])?;
        check_paths(entry.files.iter().map(|file| &file.path))?;
        entry
            .files
            .iter()
            .filter_map(|file| file.lines)
            .try_for_each(|(first, last)| hookctl_capture::paths::lines(Some(first), Some(last)).map(drop))?;
        // Redaction's marks can be longer than what they replace.
        limits::check_size(
            "message",
            &entry.message.replace(hookctl_capture::redact::MARK, ""),
            limits::MESSAGE_BYTES,
        )?;
        limits::check_count("files", entry.files.len(), limits::FILES)?;
        limits::check_count("tags", entry.tags.len(), limits::TAGS)?;
        let is_wanted =
            self.selection.takes_entry(&entry) && self.limit.is_none_or(|limit| self.counts.entries < limit as u64);
        let is_erased = self.memory.is_erased(&entry.id)? || self.memory.is_erased(&entry.digest())?;
        if is_wanted && !is_erased {
            arrivals.store(self.memory, &entry.id, &entry.position())?;
        }
        if !is_wanted || is_erased || !self.memory.entries_by_id(&entry.id)?.is_empty() {
            self.counts.skipped += 1;
            return Ok(());
        }
        let Some(mut twin) = self.memory.twin(&entry)?.filter(|_| entry.kind.is_note()) else {
            self.counts.entries += 1;
            return self.memory.put(&entry, &mut self.analyzer);
        };
        // The same note was made here too, and stands in for this one.
        self.counts.skipped += 1;
        self.memory.redirect_successors(&entry.id, &twin.id)?;
        twin.pinned |= entry.pinned;
        twin.supersedes.extend(entry.supersedes.into_iter().filter(|old| *old != twin.id));
        self.memory.put(&twin, &mut self.analyzer)
    }

    fn add_failure(&mut self, record: Value) -> Sql<()> {
        let sightings = record["sightings"].as_array().into_iter().flatten();
        let arrivals: Vec<_> = sightings.map(arrivals_of).collect::<Result<_>>()?;
        let mut failure: Failure = decode(record)?;
        check_hex([&mut failure.id], &[32])?;
        check_hex(failure.sightings.iter_mut().flat_map(|seen| &mut seen.position.commit), &[40, 64])?;
        check_paths(failure.paths())?;
        if failure.sightings.is_empty() {
            return Err(Error::invalid("a failure has no sightings").into());
        }
        let is_wanted = self.selection.takes_failure(&failure) && !self.memory.is_erased(&failure.id)?;
        for (seen, arrivals) in failure.sightings.iter().zip(arrivals).filter(|_| is_wanted) {
            arrivals.store(self.memory, &seen.snapshot, &seen.position)?;
        }
        if !is_wanted || !self.memory.failures_by_id(&failure.id)?.is_empty() {
            self.counts.skipped += 1;
            return Ok(());
        }
        let signature = failure.signature();
        if let Some((_, ours)) =
            self.known.iter_mut().find(|(known, ours)| *known == signature && ours.is_same_as(&failure))
        {
            // What was seen here stands, but how someone else fixed it is worth having.
            self.counts.skipped += 1;
            ours.fix = ours.fix.take().or(failure.fix);
            return self.memory.put_failure(ours);
        }
        self.counts.failures += 1;
        self.memory.put_failure(&failure)
    }
}
