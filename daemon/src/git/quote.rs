//! File names as git prints them with `core.quotePath` off.

use std::{borrow::Cow, fmt::Write};

/// As in a patch's header.
pub fn path(name: &str) -> Cow<'_, str> {
    if name.contains(|c: char| c.is_ascii_control() || c == '"' || c == '\\') {
        quoted(name).into()
    } else {
        name.into()
    }
}

/// As in `status --short`, which also quotes a name for its spaces.
pub fn word(name: &str) -> Cow<'_, str> {
    if name.contains(' ') { quoted(name).into() } else { path(name) }
}

fn quoted(name: &str) -> String {
    let mut out = String::from('"');
    for c in name.chars() {
        let _ = match c {
            '"' | '\\' => write!(out, "\\{c}"),
            '\x07'..='\r' => write!(out, "\\{}", b"abtnvfr"[c as usize - 7] as char),
            c if c.is_ascii_control() => write!(out, "\\{:03o}", c as u8),
            c => write!(out, "{c}"),
        };
    }
    out + "\""
}
