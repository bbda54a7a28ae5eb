//! `export`: what git can't rebuild, without this machine's folders.

use std::collections::HashSet;

use hookctl_capture::digest;
use hookctl_wire::{
    Error, Home, Result,
    op::{ExportFormat, Search},
};
use serde_json::{Value, json};

use super::{each_string, selection::Selection, sink::Sink};
use crate::ops::{answer::Answer, view::View};

pub fn export(view: &View, format: ExportFormat, search: &Search) -> Result<Answer> {
    let selection = Selection::new(view, search)?;
    let scratch = view.daemon.home.scratch();
    let (file, path) = tempfile::NamedTempFile::new_in(&scratch)
        .map_err(|error| Error::file("write in", &scratch, error))?
        .into_parts();
    let mut sink = Sink::new(format, file, &path)?;
    // Output and commands name this machine's folders, which are nobody else's business.
    let mut folders: Vec<_> =
        view.look.layout().worktrees().into_iter().map(|tree| (tree.root.display().to_string(), ".")).collect();
    folders.extend(
        Home::user_folder().ok().map(|home| (home.display().to_string(), "~")).filter(|(home, _)| home.len() > 1),
    );
    folders.sort_by_key(|(folder, _)| std::cmp::Reverse(folder.len()));
    let portable = |mut record: Value| {
        each_string(&mut record, &|text| {
            folders.iter().for_each(|(folder, mark)| *text = without_folder(text, folder, mark))
        });
        record
    };
    let (mut entries, mut failures, mut prints) = (0, 0, HashSet::new());
    view.read(|memory| {
        sink.begin("entries")?;
        memory.each_entry(&selection.filter, |entry| {
            if selection.takes_entry(&entry) {
                let mut record = serde_json::to_value(&entry)?;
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
        for failure in memory.failures(true)?.iter().filter(|failure| selection.takes_failure(failure)) {
            sink.add("failures", portable(serde_json::to_value(failure)?))?;
            failures += 1;
        }
        sink.begin("credits")?;
        let mut credits = memory.credits()?.into_iter().filter(|(_, agent)| selection.takes_credit(agent));
        Ok(credits.try_for_each(|(hash, agent)| sink.add("credits", json!({"hash": hash, "agent": agent})))?)
    })?;
    sink.finish()?;
    Ok(Answer::Exported { file: path.keep().map_err(|error| error.error)?, entries, failures })
}

/// Replaces the folder where it starts a path, and isn't just a part of a longer one.
fn without_folder(text: &str, folder: &str, mark: &str) -> String {
    let in_name = |c: char| c.is_alphanumeric() || "_-".contains(c);
    let (mut out, mut done) = (String::new(), 0);
    for (at, _) in text.match_indices(folder) {
        if !text[..at].ends_with(in_name) && !text[at + folder.len()..].starts_with(in_name) {
            out.extend([&text[done..at], mark]);
            done = at + folder.len();
        }
    }
    out + &text[done..]
}
