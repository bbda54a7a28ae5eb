//! Splits bytes into the lines that a terminal would have left on screen.

use bstr::ByteSlice;

/// A longer line is handed on in pieces, so that no line has to fit in memory.
const PIECE: usize = 16 * 1024;
const ESCAPE: u8 = 0x1b;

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
    /// Text before a carriage return: it stands unless something overwrites it.
    held: Vec<u8>,
    continued: bool,
    plain: String,
}

impl Splitter {
    pub fn feed(&mut self, bytes: &[u8], take: &mut impl FnMut(Piece)) {
        let (mut start, mut coloured) = (0, false);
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
                emit(segment, coloured, false, &mut self.plain, take);
            } else {
                self.append(segment, take);
                self.hold();
                if ends_line {
                    self.end_line(take);
                }
            }
            (start, coloured) = (at + 1 + usize::from(crlf), false);
        }
        self.append(&bytes[start..], take);
    }

    pub fn finish(&mut self, take: &mut impl FnMut(Piece)) {
        if !self.is_idle() {
            self.hold();
            self.end_line(take);
        }
    }

    fn is_idle(&self) -> bool {
        self.partial.is_empty() && self.held.is_empty() && !self.continued
    }

    fn append(&mut self, bytes: &[u8], take: &mut impl FnMut(Piece)) {
        for part in bytes.chunks(PIECE) {
            self.partial.extend_from_slice(part);
            while self.partial.len() > PIECE {
                let cut = (PIECE - 3..=PIECE).rfind(|&at| self.partial[at] & 0xc0 != 0x80).unwrap_or(PIECE);
                let head = &self.partial[..cut];
                emit(head, memchr::memchr(ESCAPE, head).is_some(), self.continued, &mut self.plain, take);
                self.partial.drain(..cut);
                self.held.clear();
                self.continued = true;
            }
        }
    }

    fn hold(&mut self) {
        if self.held.is_empty() || anstream::adapter::strip_bytes(&self.partial).next().is_some() {
            std::mem::swap(&mut self.held, &mut self.partial);
        }
        self.partial.clear();
    }

    fn end_line(&mut self, take: &mut impl FnMut(Piece)) {
        emit(&self.held, self.held.contains(&ESCAPE), self.continued, &mut self.plain, take);
        self.held.clear();
        self.continued = false;
    }
}

#[inline]
fn emit(bytes: &[u8], coloured: bool, continued: bool, plain: &mut String, take: &mut impl FnMut(Piece)) {
    let decoded = bytes.to_str_lossy();
    let mut text = &*decoded;
    if coloured {
        plain.clear();
        plain.extend(anstream::adapter::strip_str(text));
        text = plain;
    }
    if !continued {
        text = without_timestamp(text.strip_prefix('\u{feff}').unwrap_or(text));
    }
    take(Piece { text, continued });
}

/// Drops the UTC time that GitHub Actions, Azure and Jenkins (in brackets) put before every line.
#[inline]
fn without_timestamp(text: &str) -> &str {
    let stamp = text.strip_prefix('[').unwrap_or(text);
    let bytes = stamp.as_bytes();
    if bytes.len() < 20 || bytes[10] != b'T' || bytes[4] != b'-' || bytes[13] != b':' || bytes[16] != b':' {
        return text;
    }
    let digits = bytes[17..].iter().take_while(|byte| byte.is_ascii_digit() || **byte == b'.').count();
    let Some(rest) = stamp[17 + digits..].strip_prefix('Z') else { return text };
    let rest = rest.strip_prefix(']').unwrap_or(rest);
    rest.strip_prefix(' ').unwrap_or(rest)
}
