//! Splits bytes into the lines that a terminal would have left on screen.

use std::borrow::Cow;
use std::mem::take;

use bstr::ByteSlice;

use crate::escapes::{self, ESCAPE};
use crate::prefix;

/// A longer line is handed on in pieces, so that no line has to fit in memory.
const PIECE: usize = 16 * 1024;
/// The most text that waits for a line feed to show what its carriage returns mean.
const UNDECIDED: usize = 64 * 1024;

/// A line, or part of a very long one, without colours or line ending.
#[derive(Clone, Copy)]
pub struct Piece<'a> {
    pub text: &'a str,
    /// It carries on from the piece before.
    pub continued: bool,
}

#[derive(Default)]
pub struct Splitter {
    partial: Vec<u8>,
    /// Text that carriage returns ended: either lines, or drawings of one line of which the last stands.
    returned: Vec<u8>,
    continued: bool,
    seen_line_feed: bool,
    plain: String,
}

impl Splitter {
    pub fn feed(&mut self, bytes: &[u8], give: &mut impl FnMut(Piece)) {
        let (mut start, mut coloured) = (0, false);
        // Checking a whole chunk is several times faster than checking its lines.
        let valid = str::from_utf8(bytes).or_else(|error| str::from_utf8(&bytes[..error.valid_up_to()])).unwrap_or("");
        for at in memchr::memchr3_iter(b'\n', b'\r', ESCAPE, bytes) {
            if at < start {
                continue;
            }
            if bytes[at] == ESCAPE {
                coloured = true;
                continue;
            }
            let segment = &bytes[start..at];
            let crlf = bytes[at..].starts_with(b"\r\n");
            let ends_line = crlf || bytes[at] == b'\n';
            if ends_line && self.is_idle() && segment.len() <= PIECE {
                let text = valid.get(start..at).map_or_else(|| segment.to_str_lossy(), Cow::Borrowed);
                emit(&text, coloured, false, &mut self.plain, give);
            } else {
                self.append(segment, give);
                // The line feed of a CRLF that two chunks share adds nothing.
                if bytes[at] == b'\r' || !self.partial.is_empty() {
                    self.carriage_return(give);
                }
                if ends_line {
                    self.seen_line_feed = true;
                    self.release(give);
                }
            }
            self.seen_line_feed |= ends_line;
            (start, coloured) = (at + 1 + usize::from(crlf), false);
        }
        self.append(&bytes[start..], give);
    }

    pub fn finish(&mut self, give: &mut impl FnMut(Piece)) {
        if !self.partial.is_empty() {
            self.carriage_return(give);
        }
        if !self.returned.is_empty() {
            self.release(give);
        }
    }

    fn is_idle(&self) -> bool {
        self.partial.is_empty() && self.returned.is_empty() && !self.continued
    }

    fn append(&mut self, bytes: &[u8], give: &mut impl FnMut(Piece)) {
        for part in bytes.chunks(PIECE) {
            self.partial.extend_from_slice(part);
            while self.partial.len() > PIECE {
                if !self.returned.is_empty() {
                    self.release(give);
                }
                // Neither a character nor a colour code may be cut in two.
                let cut = (PIECE - 32..PIECE).rfind(|&at| self.partial[at] == ESCAPE);
                let cut = cut.or_else(|| (PIECE - 3..=PIECE).rfind(|&at| self.partial[at] & 0xc0 != 0x80));
                let head = &self.partial[..cut.unwrap_or(PIECE)];
                emit(&head.to_str_lossy(), head.contains(&ESCAPE), self.continued, &mut self.plain, give);
                self.partial.drain(..head.len());
                self.continued = true;
            }
        }
    }

    fn carriage_return(&mut self, give: &mut impl FnMut(Piece)) {
        if self.returned.len() > UNDECIDED && !self.partial.is_empty() {
            self.release(give);
        }
        self.returned.append(&mut self.partial);
        if self.returned.len() < 2 * UNDECIDED {
            self.returned.push(b'\r');
        }
    }

    fn release(&mut self, give: &mut impl FnMut(Piece)) {
        let returned = self.returned.strip_suffix(b"\r").unwrap_or(&self.returned);
        let parts = || returned.split(|byte| *byte == b'\r');
        let mut continued = take(&mut self.continued);
        let mut show = |line: &[u8]| {
            emit(&line.to_str_lossy(), line.contains(&ESCAPE), take(&mut continued), &mut self.plain, give)
        };
        if self.seen_line_feed && returned.contains(&b'\r') && are_drawings(parts()) {
            show(parts().rfind(|part| escapes::shown(part).next().is_some()).unwrap_or_default());
        } else {
            parts().for_each(show);
        }
        self.returned.clear();
    }
}

/// Drawings of progress begin with the same word, until the text that replaces them. Lines vary more.
fn are_drawings<'a>(parts: impl Iterator<Item = &'a [u8]> + Clone) -> bool {
    let word = |part: &'a [u8]| {
        escapes::shown(part).skip_while(|byte| !byte.is_ascii_alphabetic()).take_while(u8::is_ascii_alphabetic)
    };
    let drawn = parts.filter(|part| escapes::shown(part).any(|byte| byte != b' '));
    drawn.clone().zip(drawn.skip(1)).filter(|(old, new)| !word(old).eq(word(new))).nth(1).is_none()
}

#[inline]
fn emit(text: &str, coloured: bool, continued: bool, plain: &mut String, give: &mut impl FnMut(Piece)) {
    let mut text = text;
    if coloured {
        escapes::render(text, plain);
        text = plain;
    }
    if !continued {
        text = prefix::without_ci_marks(text);
    }
    give(Piece { text, continued });
}
