//! Answers go to stdout, and everything else to stderr. A reader that has left is not an error.

use std::{
    io::{self, IsTerminal, Write},
    path::Path,
};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use hookctl_wire::{Error, Result, text};
use serde::Serialize;

pub const STRONG: Style = Style::new().bold();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const NOTABLE: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

pub fn has_color() -> bool {
    AutoStream::choice(&io::stdout()) != ColorChoice::Never
}

/// Our own wording, whose styles are dropped where colour is unwanted.
pub fn say(text: impl AsRef<str>) -> Result<()> {
    write_line(anstream::stdout().lock(), text.as_ref())
}

/// Text that is already in its final form.
pub fn verbatim(text: &str) -> Result<()> {
    write_line(io::stdout().lock(), text)
}

/// Text that may hold anything: exact for a program, but unable to steer a terminal.
pub fn untrusted(text: &str) -> Result<()> {
    if io::stdout().is_terminal() { verbatim(&clean_lines(text)) } else { verbatim(text) }
}

pub fn json(value: &impl Serialize) -> Result<()> {
    verbatim(&serde_json::to_string_pretty(value)?)
}

pub fn remark(text: &str) {
    let _ = write_line(io::stderr().lock(), &clean_lines(text));
}

pub fn warn(text: &str) {
    labelled(NOTABLE, "warning", text);
}

pub fn error(error: &Error) {
    labelled(BAD, "error", &error.to_string());
}

pub fn path(path: &Path) -> String {
    text::clean(&path.to_string_lossy())
}

pub fn clean_lines(text: &str) -> String {
    text.lines().map(text::clean).collect::<Vec<_>>().join("\n")
}

/// What a write to stdout came to.
pub fn written(result: io::Result<()>) -> Result<()> {
    match result {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::failed(format!("can't write the output: {error}")).hint("Check where it is redirected to."))
        }
        _ => Ok(()),
    }
}

fn labelled(style: Style, label: &str, text: &str) {
    let _ = write_line(anstream::stderr().lock(), &format!("{style}{label}:{style:#} {}", clean_lines(text)));
}

fn write_line(mut stream: impl Write, text: &str) -> Result<()> {
    let end = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    written(stream.write_all([text, end].concat().as_bytes()).and_then(|()| stream.flush()))
}
