//! Hands each line to the few readers that it may concern, so that ordinary lines cost next to nothing.

use crate::excerpt::Excerpt;
use crate::lines::Piece;
use crate::run::{Run, Runs};
use crate::{text, tools};

pub struct Line<'a> {
    /// Without trailing white space.
    pub text: &'a str,
    /// Without indentation either.
    pub body: &'a str,
    /// As it came, for formats in which white space counts.
    pub raw: &'a str,
    pub previous: &'a str,
    /// From 1.
    pub number: u64,
}

impl Line<'_> {
    pub fn indent(&self) -> usize {
        self.text.len() - self.body.len()
    }
}

/// A kind of line that wakes a reader.
pub enum Cue {
    /// Begins with this, after any indentation.
    Prefix(&'static str),
    /// Begins with a number that stands alone, as in `3 passed` or `1) title`.
    Count,
    /// Begins with a file name and a position in it.
    Place,
    Indented,
    /// Ends with an upper-case result, such as `FAILED`.
    Result,
}

/// The reader of one tool. All of them see the same lines, unaware of each other.
pub trait Tool: Send {
    fn cues(&self) -> &'static [Cue];

    fn read(&mut self, line: &Line, runs: &mut Runs);

    /// Whether it needs the next line, cue or not.
    fn is_awake(&self) -> bool;

    /// Takes more of a line that was too long to hand over whole.
    fn read_more(&mut self, _text: &str, _runs: &mut Runs) {}

    /// Records the run in progress, if any, and starts afresh.
    fn close(&mut self, runs: &mut Runs);
}

/// One bit for each reader.
type Readers = u32;

pub struct Dispatcher {
    tools: Vec<Box<dyn Tool>>,
    /// Indexed by first byte.
    prefixes: Vec<Vec<(&'static [u8], Readers)>>,
    on_count: Readers,
    on_place: Readers,
    on_indent: Readers,
    on_result: Readers,
    awake: Readers,
    lines: u64,
    runs: Runs,
    excerpt: Excerpt,
}

impl Default for Dispatcher {
    fn default() -> Self {
        let tools = tools::all();
        let mut prefixes = vec![Vec::new(); 256];
        let (mut on_count, mut on_place, mut on_indent, mut on_result) = (0, 0, 0, 0);
        for (index, tool) in tools.iter().enumerate() {
            let bit = 1 << index;
            for cue in tool.cues() {
                match cue {
                    Cue::Prefix(prefix) => prefixes[usize::from(prefix.as_bytes()[0])].push((prefix.as_bytes(), bit)),
                    Cue::Count => on_count |= bit,
                    Cue::Place => on_place |= bit,
                    Cue::Indented => on_indent |= bit,
                    Cue::Result => on_result |= bit,
                }
            }
        }
        let (runs, excerpt) = Default::default();
        Self { tools, prefixes, on_count, on_place, on_indent, on_result, awake: 0, lines: 0, runs, excerpt }
    }
}

impl Dispatcher {
    #[inline]
    pub fn take(&mut self, piece: Piece) {
        if piece.continued {
            return each(self.awake).for_each(|index| self.tools[index].read_more(piece.text, &mut self.runs));
        }
        self.lines += 1;
        let text = piece.text.trim_ascii_end();
        let body = text.trim_ascii_start();
        let readers = self.awake | self.cued(body) | if body.len() < text.len() { self.on_indent } else { 0 };
        if readers != 0 {
            let line = Line { text, body, raw: piece.text, previous: self.excerpt.last_line(), number: self.lines };
            self.awake = 0;
            for index in each(readers) {
                self.tools[index].read(&line, &mut self.runs);
                self.awake |= Readers::from(self.tools[index].is_awake()) << index;
            }
        }
        self.excerpt.push(piece.text);
    }

    pub fn finish(mut self) -> (Vec<Run>, String) {
        self.runs.lines = self.lines;
        self.tools.iter_mut().for_each(|tool| tool.close(&mut self.runs));
        (self.runs.into_vec(), self.excerpt.finish())
    }

    #[inline]
    fn cued(&self, body: &str) -> Readers {
        let bytes = body.as_bytes();
        let [first, second, ..] = *bytes else { return 0 };
        let mut readers = 0;
        for (prefix, bit) in &self.prefixes[usize::from(first)] {
            if prefix.get(1).is_none_or(|byte| *byte == second) && bytes.starts_with(prefix) {
                readers |= bit;
            }
        }
        if first.is_ascii_digit()
            && matches!(bytes.iter().find(|b| !b.is_ascii_digit()), Some(b' ' | b')' | b'%' | b'/'))
        {
            readers |= self.on_count;
        }
        if bytes.ends_with(b"ED") {
            readers |= self.on_result;
        }
        if let Some(at) = memchr::memchr2(b':', b'(', bytes)
            && text::has_extension(&body[..at])
        {
            readers |= self.on_place;
        }
        readers
    }
}

fn each(mut readers: Readers) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = readers.trailing_zeros() as usize;
        readers &= readers.checked_sub(1)?;
        Some(index)
    })
}
