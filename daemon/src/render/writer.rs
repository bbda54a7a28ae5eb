//! The pieces that every text answer is made of.

pub use hookctl_capture::ago;
use hookctl_wire::text::{clean, head};

/// Who reads the answer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reader {
    Agent,
    Person { color: bool },
}

#[derive(Clone, Copy)]
pub enum Tone {
    Heading = 1,
    Quiet = 2,
    Bad = 31,
    Good = 32,
    Notable = 33,
}

pub struct Writer {
    pub text: String,
    pub reader: Reader,
}

impl Writer {
    pub fn new(reader: Reader) -> Self {
        Self { text: String::new(), reader }
    }

    pub fn paint(&self, tone: Tone, text: &str) -> String {
        if self.reader == (Reader::Person { color: true }) {
            format!("\x1b[{}m{text}\x1b[0m", tone as u8)
        } else {
            text.to_owned()
        }
    }

    /// Other people's text must have been cleaned.
    pub fn line(&mut self, line: impl AsRef<str>) {
        self.text.extend([line.as_ref(), "\n"]);
    }

    pub fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    pub fn heading(&mut self, title: &str) {
        self.gap();
        self.line(self.paint(Tone::Heading, title));
    }

    /// Stored text, each line behind a mark, so that none can pass for ours. Tells whether it was cut at `bytes`.
    pub fn quote(&mut self, text: &str, bytes: usize) -> bool {
        let (text, mut shown) = (text.trim_end(), 0);
        for line in head(text, bytes).lines() {
            if shown > bytes {
                break;
            }
            let line = format!("  > {}", clean(line));
            shown += line.len().min(bytes / 10 + 4);
            self.line(line.trim_end());
        }
        text.len() > bytes || shown > bytes
    }

    /// Adds what `write` produces only if the whole stays within `bytes`, and tells whether it did.
    pub fn within(&mut self, bytes: usize, write: impl FnOnce(&mut Self)) -> bool {
        let before = self.text.len();
        write(self);
        let fits = self.text.len() <= bytes;
        if !fits {
            self.text.truncate(before);
        }
        fits
    }

    /// The way to do something, for this reader.
    pub fn way(&self, tool: &str, command: &str) -> String {
        if self.reader == Reader::Agent { format!("`{tool}`") } else { format!("`hookctl {command}`") }
    }
}

/// `a, b and 3 more`
pub fn some_of(items: impl IntoIterator<Item = String>, shown: usize) -> String {
    let items: Vec<_> = items.into_iter().collect();
    match items.len().checked_sub(shown) {
        Some(left @ 1..) => format!("{} and {left} more", items[..shown].join(", ")),
        _ => items.join(", "),
    }
}

/// A stored name, such as an author's or a tag. One with our own punctuation in it is quoted, so it can't pass for a mark.
pub fn name(text: &str, bytes: usize) -> String {
    match text.contains(['[', ']', '(', ')', '"', ',', ';']) {
        true => in_quotes(text, bytes),
        false => hookctl_wire::text::clip(text, bytes),
    }
}

/// ` for NAME`, where a run was a teammate's.
pub fn for_teammate(author: Option<&String>) -> String {
    author.map_or(String::new(), |author| format!(" for {}", name(author, 40)))
}

/// Stored text within a line. It can't close its own quote.
pub fn in_quotes(text: &str, bytes: usize) -> String {
    format!("\"{}\"", hookctl_wire::text::clip(&text.replace("\\\"", "\"").replace('"', "\\\""), bytes))
}
