//! `hookctl daemon`.

use std::{
    fs,
    io::{self, Write},
    thread,
    time::Duration,
};

use hookctl_wire::{Error, Result, client::Connection, lifecycle, message::Welcome, text};
use serde_json::json;

use crate::{args::DaemonAction, console, context::Context};

pub fn run(context: &Context, action: DaemonAction) -> Result<()> {
    match action {
        DaemonAction::Start => start(context),
        DaemonAction::Restart => lifecycle::stop(&context.home).and_then(|_| start(context)),
        DaemonAction::Stop => {
            let stopped = lifecycle::stop(&context.home)?;
            let text = if stopped { "The daemon has stopped." } else { "The daemon was not running." };
            context.report(&json!({"running": false, "changed": stopped}), text)
        }
        DaemonAction::Logs { lines, follow } => logs(context, lines, follow),
    }
}

fn start(context: &Context) -> Result<()> {
    let Welcome { version, pid } = Connection::open(&context.home, None)?.daemon;
    let text = format!("The daemon is running (pid {pid}, version {}).", text::clean(&version));
    context.report(&json!({"running": true, "pid": pid, "version": version}), text)
}

fn logs(context: &Context, count: usize, follow: bool) -> Result<()> {
    let file = context.home.log();
    // The log caps itself, so reading it whole is cheap. A line that is still being written waits for the next look.
    let read = || match fs::read(&file) {
        Ok(bytes) => Ok(String::from_utf8_lossy(&bytes).rsplit_once('\n').map_or("", |(whole, _)| whole).to_owned()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
        Err(error) => Err(Error::file("read", &file, error)),
    };
    let mut seen = read()?;
    let lines: Vec<_> = seen.lines().collect();
    let last = &lines[lines.len().saturating_sub(count)..];
    if last.is_empty() && !context.json {
        console::remark(&format!("There is nothing in {} yet.", file.display()));
    }
    context.report(&json!({"file": file.to_string_lossy(), "lines": last}), console::clean_lines(&last.join("\n")))?;
    if !follow || context.json {
        return Ok(());
    }
    loop {
        thread::sleep(Duration::from_millis(300));
        let now = read()?;
        for line in now.strip_prefix(&seen).unwrap_or(&now).lines().filter(|line| !line.is_empty()) {
            if let Err(error) = writeln!(io::stdout(), "{}", text::clean(line)) {
                return console::written(Err(error));
            }
        }
        seen = now;
    }
}
