//! `export`: what git can't rebuild, without this machine's folders.

use std::collections::HashSet;

use hookctl_capture::digest;
use hookctl_wire::{
    Error, Result,
    op::{ExportFormat, Search},
};
use serde_json::{Value, json};

use super::{arrivals::Arrivals, machine::Machine, portable::make_portable, selection::Selection, sink::Sink};
use crate::ops::{answer::Answer, view::View};

pub fn export(view: &View, format: ExportFormat, search: &Search) -> Result<Answer> {
    let selection = Selection::new(view, search)?;
    let scratch = view.daemon.home.scratch();
    let (file, path) = tempfile::NamedTempFile::new_in(&scratch)
        .map_err(|error| Error::file("write in", &scratch, error))?
        .into_parts();
    let mut sink = Sink::new(format, file, &path)?;
    // Output and commands name this machine's folders, which are nobody else's business.
    let others = view.look.layout().worktrees().into_iter().map(|tree| tree.root);
    let machine = Machine::new(&[view.look.root().to_owned()].into_iter().chain(others).collect::<Vec<_>>());
    let portable = |mut record: Value| {
        make_portable(&mut record, &machine);
        record
    };
    let (mut entries, mut failures, mut prints) = (0, 0, HashSet::new());
    view.read(|memory| {
        sink.begin("entries")?;
        memory.each_entry(&selection.filter, |entry| {
            if selection.takes_entry(&entry) {
                let mut record = serde_json::to_value(&entry)?;
                extend(&mut record, &Arrivals::of_entry(view, &entry.id, &entry.position())?)?;
                // Many entries saw a file with the same content, so its print is written once and then referred to.
                for (at, digest) in entry
                    .files
                    .iter()
                    .enumerate()
                    .filter_map(|(at, file)| Some((at, digest(file.print.as_ref()?.to_bytes()))))
                {
                    if !prints.insert(digest.clone()) {
                        record["files"][at]["print"] = format!("#{digest}").into();
                    }
                }
                sink.add("entries", portable(record))?;
                entries += 1;
            }
            Ok(search.limit.is_none_or(|limit| entries < limit as u64))
        })?;
        sink.begin("failures")?;
        for mut failure in memory.failures(true)?.into_iter().filter(|failure| selection.takes_failure(failure)) {
            let arrivals = failure.sightings.iter_mut().map(|seen| Arrivals::of_sighting(view, seen));
            let (arrivals, mut record) = (arrivals.collect::<Result<Vec<_>>>()?, serde_json::to_value(failure)?);
            for (at, arrivals) in arrivals.iter().enumerate() {
                extend(&mut record["sightings"][at], arrivals)?;
            }
            sink.add("failures", portable(record))?;
            failures += 1;
        }
        sink.begin("credits")?;
        let mut credits = memory.credits()?.into_iter().filter(|(_, agent)| selection.takes_credit(agent));
        Ok(credits.try_for_each(|(hash, agent)| sink.add("credits", json!({"hash": hash, "agent": agent})))?)
    })?;
    sink.finish()?;
    Ok(Answer::Exported { file: path.keep().map_err(|error| error.error)?, entries, failures })
}

fn extend(record: &mut Value, arrivals: &Arrivals) -> Result<()> {
    if let (Value::Object(fields), Value::Object(more)) = (record, serde_json::to_value(arrivals)?) {
        fields.extend(more);
    }
    Ok(())
}
