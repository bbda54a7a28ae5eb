//! `export`: what git can't rebuild, as JSON, SQLite or Markdown.

use std::{
    collections::HashSet,
    fs::File,
    io::{BufWriter, Write},
};

use hookctl_capture::{digest, paths::is_within};
use hookctl_ranking::words::Query;
use hookctl_wire::{
    Error, Home, Result,
    op::{ExportFormat, Search},
    text::clean,
};
use serde_json::{Value, json};

use super::{answer::Answer, search, view::View};
use crate::{
    git::short,
    memory::{entry::Entry, failure::Failure},
    store::{Filter, export::ExportDb},
};

pub const FORMAT: &str = "hookctl-export";
pub const VERSION: u32 = 1;
pub const LISTS: [&str; 3] = ["entries", "failures", "credits"];

/// `search`'s filters, applied to whole records.
pub struct Selection {
    pub filter: Filter,
    query: Option<Query>,
}

impl Selection {
    pub fn new(view: &View, search: &Search) -> Result<Self> {
        let query = search.query.as_deref().filter(|text| !text.trim().is_empty()).map(Query::new);
        Ok(Self { filter: Filter { with_hidden: true, ..search::filter(view, search)? }, query })
    }

    fn matches(&self, text: impl FnOnce() -> String) -> bool {
        self.query.as_ref().is_none_or(|query| query.closeness(&text()) > 0.0)
    }

    pub fn takes_entry(&self, entry: &Entry) -> bool {
        self.filter.accepts(entry) && self.matches(|| entry.searchable())
    }

    /// Failures have no agent or tags, and go with runs.
    pub fn takes_failure(&self, failure: &Failure) -> bool {
        let Filter { kind, agent, tags, paths, since, .. } = &self.filter;
        kind.is_none_or(|kind| kind.is_run())
            && agent.is_none()
            && tags.is_empty()
            && (paths.is_empty() || failure.paths().any(|file| paths.iter().any(|path| is_within(file, path))))
            && since.is_none_or(|since| failure.last_seen >= since)
            && self.matches(|| format!("{} {}", failure.name.as_deref().unwrap_or_default(), failure.message))
    }

    pub fn takes_credit(&self, agent: &str) -> bool {
        self.filter.kind.is_none_or(|kind| kind == hookctl_capture::record::EntryKind::GitCommit)
            && self.filter.accepts_agent(agent)
    }
}

/// Changes every string in a record.
pub fn each_string(value: &mut Value, change: &impl Fn(&mut String)) {
    match value {
        Value::String(text) => change(text),
        Value::Array(items) => items.iter_mut().for_each(|item| each_string(item, change)),
        Value::Object(fields) => fields.values_mut().for_each(|field| each_string(field, change)),
        _ => {}
    }
}

enum Sink {
    /// With whether the list that is open has a record yet.
    Json(BufWriter<File>, bool),
    Sqlite(ExportDb),
    Markdown(BufWriter<File>),
}

impl Sink {
    fn begin(&mut self, list: &str) -> Result<()> {
        match self {
            Self::Json(file, has_record) => {
                let opening = if list == LISTS[0] {
                    format!("{{\"format\": \"{FORMAT}\", \"version\": {VERSION}")
                } else {
                    "\n]".into()
                };
                *has_record = false;
                write!(file, "{opening},\n\"{list}\": [")?;
            }
            Self::Markdown(file) if list != "credits" => {
                writeln!(file, "# {}{}\n", list[..1].to_uppercase(), &list[1..])?
            }
            _ => {}
        }
        Ok(())
    }

    fn add(&mut self, list: &str, record: Value) -> Result<()> {
        match self {
            Self::Json(file, has_record) => {
                write!(file, "{}\n{record}", if std::mem::replace(has_record, true) { "," } else { "" })?
            }
            Self::Sqlite(db) => db.add(list, &record.to_string())?,
            Self::Markdown(file) if list != "credits" && record["hidden"] != true => {
                file.write_all(markdown(&record).as_bytes())?
            }
            Self::Markdown(_) => {}
        }
        Ok(())
    }

    fn finish(self) -> Result<()> {
        match self {
            Self::Json(mut file, _) => Ok(file.write_all(b"\n]}\n").and_then(|()| file.flush())?),
            Self::Sqlite(db) => db.finish(),
            Self::Markdown(mut file) => Ok(file.flush()?),
        }
    }
}

fn markdown(record: &Value) -> String {
    let field = |name: &str| record[name].as_str().map(|text| clean(text).replace('<', "\\<"));
    let list = |name: &str| record[name].as_array().into_iter().flatten();
    let title = [field("type").or(field("state")), field("name"), field("id").map(|id| short(&id).to_owned())];
    let file = |file: &Value| match (file["path"].as_str().or(file.as_str()).unwrap_or_default(), &file["lines"]) {
        (path, Value::Array(lines)) if lines.len() == 2 => format!("`{}:{}-{}`", clean(path), lines[0], lines[1]),
        (path, _) => format!("`{}`", clean(path)),
    };
    let mut facts: Vec<_> =
        ["created_at", "last_seen", "agent", "branch", "file"].into_iter().filter_map(field).collect();
    facts.extend((record["pinned"] == true).then(|| "pinned".into()));
    facts.extend(
        list("files").map(file).chain(list("tags").filter_map(Value::as_str).map(|tag| format!("#{}", clean(tag)))),
    );
    facts.extend(list("supersedes").filter_map(Value::as_str).map(|old| format!("supersedes {}", short(old))));
    let quoted: String =
        record["message"].as_str().unwrap_or_default().lines().map(|line| format!("> {}\n", clean(line))).collect();
    format!("## {}\n\n{}\n\n{quoted}\n", title.into_iter().flatten().collect::<Vec<_>>().join(" "), facts.join(" · "))
}

pub fn export(view: &View, format: ExportFormat, search: &Search) -> Result<Answer> {
    let selection = Selection::new(view, search)?;
    let scratch = view.daemon.home.scratch();
    let (file, path) = tempfile::NamedTempFile::new_in(&scratch)
        .map_err(|error| Error::file("write in", &scratch, error))?
        .into_parts();
    let mut sink = match format {
        ExportFormat::Json => Sink::Json(BufWriter::new(file), false),
        ExportFormat::Sqlite => Sink::Sqlite(ExportDb::create(&path, FORMAT, VERSION)?),
        ExportFormat::Markdown => Sink::Markdown(BufWriter::new(file)),
    };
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
