//! Words for a POSIX shell.

use std::path::Path;

use hookctl_wire::{Error, Result};

pub fn quote(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// A path as text that scripts, JSON and unit files can all hold on one line.
pub fn text(path: &Path) -> Result<&str> {
    path.to_str().filter(|text| !text.contains(char::is_control)).ok_or_else(|| {
        Error::invalid(format!("{path:?} can't go in a config file: it isn't UTF-8, or it holds a control character"))
            .hint("Rename it, then run this command again.")
    })
}
