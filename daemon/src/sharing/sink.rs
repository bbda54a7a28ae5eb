//! Writes records as JSON, SQLite or Markdown.

use std::{
    fs::File,
    io::{BufWriter, Write},
    path::Path,
};

use hookctl_wire::{Result, op::ExportFormat, text::clean};
use serde_json::Value;

use super::{FORMAT, LISTS, VERSION};
use crate::{git::short, store::export::ExportDb};

pub enum Sink {
    /// With whether the list that is open has a record yet.
    Json(BufWriter<File>, bool),
    Sqlite(ExportDb),
    Markdown(BufWriter<File>),
}

impl Sink {
    pub fn new(format: ExportFormat, file: File, path: &Path) -> Result<Self> {
        Ok(match format {
            ExportFormat::Json => Self::Json(BufWriter::new(file), false),
            ExportFormat::Sqlite => Self::Sqlite(ExportDb::create(path, FORMAT, VERSION)?),
            ExportFormat::Markdown => Self::Markdown(BufWriter::new(file)),
        })
    }

    pub fn begin(&mut self, list: &str) -> Result<()> {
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
            Self::Markdown(file) if LISTS[..2].contains(&list) => {
                writeln!(file, "# {}{}\n", list[..1].to_uppercase(), &list[1..])?
            }
            _ => {}
        }
        Ok(())
    }

    pub fn add(&mut self, list: &str, record: Value) -> Result<()> {
        match self {
            Self::Json(file, has_record) => {
                write!(file, "{}\n{record}", if std::mem::replace(has_record, true) { "," } else { "" })?
            }
            Self::Sqlite(db) => db.add(list, &record.to_string())?,
            Self::Markdown(file) if LISTS[..2].contains(&list) && record["hidden"] != true => {
                file.write_all(markdown(&record).as_bytes())?
            }
            Self::Markdown(_) => {}
        }
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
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
        ["created_at", "last_seen", "author", "agent", "branch", "file"].into_iter().filter_map(field).collect();
    facts.extend((record["pinned"] == true).then(|| "pinned".into()));
    facts.extend(
        list("files").map(file).chain(list("tags").filter_map(Value::as_str).map(|tag| format!("#{}", clean(tag)))),
    );
    facts.extend(list("supersedes").filter_map(Value::as_str).map(|old| format!("supersedes {}", short(old))));
    let quoted: String =
        record["message"].as_str().unwrap_or_default().lines().map(|line| format!("> {}\n", clean(line))).collect();
    format!("## {}\n\n{}\n\n{quoted}\n", title.into_iter().flatten().collect::<Vec<_>>().join(" "), facts.join(" · "))
}
