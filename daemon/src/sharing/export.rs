//! `export`: what git can't rebuild, without this machine's folders.

use std::{collections::HashSet, path::Path};

use hookctl_capture::digest;
use hookctl_wire::{Error, Result, op::ExportFormat};
use serde_json::{Value, json};

use super::{FailureRecord, Landings, Selection, machine::Machine, portable::make_portable, runs, sink::Sink};
use crate::{answer::Answer, memory::entry::Entry, tree::Tree};

/// Writes a file in `scratch`, which the client then moves out.
pub fn export(
    tree: &Tree,
    scratch: &Path,
    format: ExportFormat,
    selection: &Selection,
    failures: Vec<FailureRecord>,
    landings_of: impl Fn(&Entry) -> Result<Landings>,
) -> Result<Answer> {
    let (file, path) =
        tempfile::NamedTempFile::new_in(scratch).map_err(|error| Error::file("write in", scratch, error))?.into_parts();
    let mut sink = Sink::new(format, file, &path)?;
    // Output and commands name this machine's folders, which are nobody else's business.
    let machine = Machine::around(tree.look.layout());
    let portable = |mut record: Value| {
        make_portable(&mut record, &machine);
        record
    };
    let (mut entries, mut prints) = (0, HashSet::new());
    let taken = failures.iter().flat_map(|failure| failure.remarks.iter().flat_map(|it| it.keys())).collect();
    let facts =
        if failures.is_empty() && selection.picks_failures() { Default::default() } else { tree.repo.facts()? };
    tree.repo.read(|memory| {
        sink.begin("entries")?;
        memory.each_entry(&selection.filter, |entry| {
            if selection.takes_entry(&entry) {
                let mut record = serde_json::to_value(&entry)?;
                extend(&mut record, &landings_of(&entry)?)?;
                // Many entries saw a file with the same content, so its print is written once and then referred to.
                for (at, file) in entry.files.iter().enumerate() {
                    for (field, print) in [("print", &file.print), ("shape", &file.shape)] {
                        if let Some(digest) = print.as_ref().map(|print| digest(print.to_bytes()))
                            && !prints.insert(digest.clone())
                        {
                            record["files"][at][field] = format!("#{digest}").into();
                        }
                    }
                }
                sink.add("entries", portable(record))?;
                entries += 1;
            }
            Ok(selection.limit.is_none_or(|limit| entries < limit as u64))
        })?;
        sink.begin("failures")?;
        failures.iter().try_for_each(|failure| sink.add("failures", portable(serde_json::to_value(failure)?)))?;
        sink.begin("credits")?;
        let mut credits = memory.credits()?.into_iter().filter(|(_, agent)| selection.takes_credit(agent));
        credits.try_for_each(|(hash, agent)| sink.add("credits", json!({"hash": hash, "agent": agent})))?;
        runs::write(memory, &facts, &*tree.repo.successors()?, &taken, |list, record| match record {
            Some(record) => sink.add(list, portable(record)),
            None => sink.begin(list),
        })
    })?;
    sink.finish()?;
    Ok(Answer::Exported { file: path.keep().map_err(|error| error.error)?, entries, failures: failures.len() as u64 })
}

fn extend(record: &mut Value, landings: &Landings) -> Result<()> {
    if let (Value::Object(fields), Value::Object(more)) = (record, serde_json::to_value(landings)?) {
        fields.extend(more);
    }
    Ok(())
}
