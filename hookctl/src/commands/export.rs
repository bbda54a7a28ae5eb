//! `hookctl export`. The daemon writes inside the state folder; only this process may reach the caller's files.

use std::{
    ffi::OsStr,
    fs::{self, File},
    io::{self, IsTerminal, Write},
    path::{Path, PathBuf},
};

use hookctl_wire::{
    Error, Result,
    op::{ExportFormat, Op, Search},
    text::count,
};
use serde::Deserialize;
use serde_json::json;

use crate::{args::FileFormat, console, context::Context};

#[derive(Deserialize)]
struct Exported {
    file: PathBuf,
    entries: u64,
    failures: u64,
}

pub fn run(context: &Context, format: Option<FileFormat>, output: Option<&Path>, filter: Search) -> Result<()> {
    let output = output.filter(|path| *path != Path::new("-"));
    let format = match (format, output.and_then(Path::extension).and_then(OsStr::to_str)) {
        (Some(FileFormat::Sqlite), _) | (None, Some("db" | "sqlite" | "sqlite3")) => ExportFormat::Sqlite,
        (Some(FileFormat::Markdown), _) | (None, Some("md" | "markdown")) => ExportFormat::Markdown,
        _ => ExportFormat::Json,
    };
    if format == ExportFormat::Sqlite && output.is_none() && io::stdout().is_terminal() {
        return Err(Error::invalid("a SQLite export can't be shown on a terminal").hint("Add --output FILE."));
    }
    let Exported { file, entries, failures } = context.fetch(Op::Export { format, filter })?;
    // Unlinked at once, so that no copy stays behind however we end.
    let opened = File::open(&file);
    let _ = fs::remove_file(&file);
    let mut export = opened.map_err(|error| Error::file("read", &file, error))?;

    let Some(output) = output else {
        if io::stdout().is_terminal() {
            return console::untrusted(&io::read_to_string(export)?);
        }
        let mut stdout = io::stdout().lock();
        return console::written(io::copy(&mut export, &mut stdout).and_then(|_| stdout.flush()));
    };
    let copied = File::create(output).and_then(|mut target| io::copy(&mut export, &mut target));
    copied.map_err(|error| Error::file("write", output, error))?;
    context.report(
        &json!({"file": output.to_string_lossy(), "entries": entries, "failures": failures}),
        format!(
            "Exported {} and {} to {}.",
            count(entries, "entry"),
            count(failures, "failure"),
            console::path(output)
        ),
    )
}
