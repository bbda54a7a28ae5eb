//! Makes other people's text safe to show: it can't steer a terminal or pass for an answer's own structure.

use std::fmt::Write;

/// Controls, the separators that some programs break lines at, and the marks that reorder what follows.
fn is_unsafe(c: char) -> bool {
    (c.is_control() && c != '\t') || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// One line, with anything unsafe spelled out.
pub fn clean(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unsafe(c) {
            let _ = write!(out, "{}", c.escape_default());
        } else {
            out.push(c);
        }
    }
    out
}

/// The start of a text as one line of at most `bytes`, with an ellipsis if that isn't all.
pub fn clip(text: &str, bytes: usize) -> String {
    let start = head(text.trim(), bytes.saturating_mul(4));
    let line = clean(&start.split_whitespace().collect::<Vec<_>>().join(" "));
    if line.len() <= bytes && start.len() == text.trim().len() {
        return line;
    }
    format!("{}…", head(&line, bytes.saturating_sub('…'.len_utf8())).trim_end())
}

/// The start of `text`, at most `bytes` long.
pub fn head(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// The end of `text`, at most `bytes` long.
pub fn tail(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}

/// `1 file`, `2 files`.
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    match (number.try_into().unwrap_or(u64::MAX), noun.strip_suffix('y')) {
        (1, _) => format!("1 {noun}"),
        (number, Some(stem)) if !stem.ends_with('a') => format!("{number} {stem}ies"),
        (number, _) => format!("{number} {noun}s"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unsafe_characters_are_spelled_out() {
        assert_eq!(clean("a\x1b[2J\r\n\u{9b}\u{202e}é\t"), "a\\u{1b}[2J\\r\\n\\u{9b}\\u{202e}é\t");
    }

    #[test]
    fn clipping_keeps_to_its_budget() {
        assert_eq!(clip(" two\n lines ", 20), "two lines");
        assert_eq!(clip("界界界界界", 10), "界界…");
    }
}
