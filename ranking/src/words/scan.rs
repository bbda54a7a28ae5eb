//! Cuts text into lower-case words, not yet stemmed.

use std::ops::Range;

use unicode_normalization::char::is_combining_mark;

use super::fold::fold;

/// Longer words are cut here: the rest distinguishes nothing and would bloat the index.
const MAX_WORD_BYTES: usize = 64;

/// Stands for the punctuation in a date or a version, so that `1.23` and `12.3` stay apart.
const NUMBER_JOINT: char = '·';

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// A word, or one part of an identifier.
    Word,
    /// The parts of an identifier, date or version, joined.
    Whole,
    /// A character of a script written without spaces, out of a run of this many.
    Character { run: usize },
    /// Two neighbours in such a run. Pairs find a word of any length with no dictionary.
    Pair,
}

#[derive(Debug, Clone, Copy)]
pub struct Token<'a> {
    pub text: &'a str,
    pub form: Form,
    /// Where it starts in the scanned text, roughly if folding changed lengths.
    pub at: usize,
}

/// Holds buffers between calls, so that ASCII text is scanned without allocating.
#[derive(Default)]
pub struct Scanner {
    parts: Vec<Range<usize>>,
    word: String,
}

impl Scanner {
    pub fn scan(&mut self, text: &str, mut emit: impl FnMut(Token<'_>)) {
        let mut at = 0;
        while let Some(gap) = text.as_bytes()[at..].iter().position(|b| b.is_ascii_alphanumeric() || !b.is_ascii()) {
            at += gap;
            let rest = &text[at..];
            let Some(first) = rest.chars().next() else { return };
            // Most of any text is plain lower-case words, which need none of the rules.
            let plain = rest.bytes().take_while(u8::is_ascii_lowercase).count();
            let ends = matches!(rest.as_bytes().get(plain), Some(b' ' | b'\n' | b',' | b'.' | b':' | b'(' | b')'));
            at += if ends && plain <= MAX_WORD_BYTES {
                emit(Token { text: &rest[..plain], form: Form::Word, at });
                plain
            } else if is_spaced_letter(first) {
                self.spaced(rest, at, &mut emit)
            } else if is_unspaced(first) {
                unspaced(rest, at, &mut emit)
            } else {
                first.len_utf8()
            };
        }
    }

    /// Emits the word or identifier that `text` starts with, and returns its length.
    fn spaced(&mut self, text: &str, at: usize, emit: &mut impl FnMut(Token<'_>)) -> usize {
        let (word, rest) = text.split_at(identifier_len(text));
        if let Some((name, suffix)) = language(word, rest) {
            emit(Token { text: name, form: Form::Word, at });
            return word.len() + suffix;
        }
        let ending = contraction(rest);
        if ending.ends_with(['t', 'T']) {
            self.identifier(&fold(&format!("{word}t")), at, emit);
        } else if word.is_ascii() {
            self.identifier(word, at, emit);
        } else {
            self.identifier(&fold(word), at, emit);
        }
        word.len() + ending.len()
    }

    fn identifier(&mut self, text: &str, at: usize, emit: &mut impl FnMut(Token<'_>)) {
        split(text, &mut self.parts);
        let compound = self.parts.len() > 1;
        for part in &self.parts {
            // The lone letters and digits of `s3` or `x_y` would match everywhere.
            if !compound || part.len() > 1 {
                self.word.clear();
                push_lower(&mut self.word, &text[part.clone()]);
                emit(Token { text: &self.word, form: Form::Word, at: at + part.start });
            }
        }
        if compound {
            self.word.clear();
            for part in self.parts.iter().map(|part| &text[part.clone()]) {
                let is_digit = |c: char| c.is_ascii_digit();
                if self.word.len() < MAX_WORD_BYTES && self.word.ends_with(is_digit) && part.starts_with(is_digit) {
                    self.word.push(NUMBER_JOINT);
                }
                push_lower(&mut self.word, part);
            }
            emit(Token { text: &self.word, form: Form::Whole, at });
        }
    }
}

/// Emits each character and each pair of the run that `text` starts with, and returns its length.
fn unspaced(text: &str, at: usize, emit: &mut impl FnMut(Token<'_>)) -> usize {
    let len = text.find(|c| !is_unspaced(c)).unwrap_or(text.len());
    let mut folded = fold(&text[..len]);
    folded.retain(is_unspaced);
    let run = folded.chars().count();
    let mut previous = None;
    for (start, c) in folded.char_indices() {
        let end = start + c.len_utf8();
        if let Some(previous) = previous.replace(start) {
            emit(Token { text: &folded[previous..end], form: Form::Pair, at: at + previous });
        }
        emit(Token { text: &folded[start..end], form: Form::Character { run }, at: at + start });
    }
    len
}

/// An identifier runs on through `_` and `-`, and a number through `.` and `/` as well.
fn identifier_len(text: &str) -> usize {
    let bytes = text.as_bytes();
    let mut end = 0;
    loop {
        end += bytes[end..].iter().take_while(|b| b.is_ascii_alphanumeric()).count();
        let digit_at = |i: usize| bytes.get(i).is_some_and(u8::is_ascii_digit);
        let joint = match bytes.get(end) {
            Some(b'_') => bytes[end..].iter().take_while(|&&b| b == b'_').count(),
            Some(b'-') => 1,
            Some(b'.' | b'/') if digit_at(end - 1) && digit_at(end + 1) => 1,
            Some(0x80..) => 0,
            _ => return end,
        };
        match text[end + joint..].chars().next() {
            Some(c) if is_spaced_letter(c) => end += joint + c.len_utf8(),
            _ => return end,
        }
    }
}

/// Finds the parts of an identifier, between punctuation, changes of case, and letters and digits.
fn split(text: &str, parts: &mut Vec<Range<usize>>) {
    parts.clear();
    if is_hash(text) {
        return parts.push(0..text.len());
    }
    let (mut start, mut previous) = (0, None);
    for (at, c) in text.char_indices() {
        let letter = is_spaced_letter(c);
        if let Some(before) = previous
            && (!letter || starts_part(before, c, &text[at + c.len_utf8()..]))
        {
            parts.push(start..at);
            start = at;
        }
        if previous.is_none() {
            start = at;
        }
        previous = letter.then_some(c);
    }
    if previous.is_some() {
        parts.push(start..text.len());
    }
}

fn starts_part(before: char, c: char, rest: &str) -> bool {
    if before.is_ascii_digit() != c.is_ascii_digit() {
        return true;
    }
    if !c.is_uppercase() {
        // The `v` of `UUIDv7`.
        return c == 'v' && before.is_uppercase() && rest.starts_with(|c: char| c.is_ascii_digit());
    }
    // `HTTPServer` breaks before its last capital, but `URLs` and `IPv6` don't.
    let rest = rest.strip_prefix(['s', 'v']).unwrap_or(rest);
    !before.is_uppercase() || rest.starts_with(char::is_lowercase)
}

/// A hash has no parts worth finding.
fn is_hash(text: &str) -> bool {
    text.len() >= 7 && text.bytes().all(|b| b.is_ascii_hexdigit()) && text.bytes().any(|b| b.is_ascii_digit())
}

/// Names that punctuation alone tells from a plain letter, with that punctuation's length.
fn language(word: &str, rest: &str) -> Option<(&'static str, usize)> {
    match (word, rest.as_bytes()) {
        ("c" | "C", [b'+', b'+', ..]) => Some(("cpp", 2)),
        ("g" | "G", [b'+', b'+', ..]) => Some(("gpp", 2)),
        ("c" | "C", [b'#', ..]) => Some(("csharp", 1)),
        ("f" | "F", [b'#', ..]) => Some(("fsharp", 1)),
        _ => None,
    }
}

/// The `'t` or `'s` that `rest` starts with, if any. Other apostrophes are quotes.
fn contraction(rest: &str) -> &str {
    let Some(after) = rest.strip_prefix(['\'', '’']) else { return "" };
    let len = after.bytes().take_while(u8::is_ascii_alphanumeric).count();
    let known = ["s", "t", "d", "m", "ll", "re", "ve"].iter().any(|ending| ending.eq_ignore_ascii_case(&after[..len]));
    if known { &rest[..rest.len() - after.len() + len] } else { "" }
}

fn push_lower(word: &mut String, part: &str) {
    if part.is_ascii() {
        let start = word.len();
        word.push_str(&part[..part.len().min(MAX_WORD_BYTES.saturating_sub(start))]);
        return word[start..].make_ascii_lowercase();
    }
    for c in part.chars() {
        match c {
            _ if word.len() >= MAX_WORD_BYTES => return,
            _ if c.is_ascii() => word.push(c.to_ascii_lowercase()),
            _ => word.extend(c.to_lowercase()),
        }
    }
}

#[inline]
fn is_spaced_letter(c: char) -> bool {
    if c.is_ascii() {
        c.is_ascii_alphanumeric()
    } else {
        !is_unspaced(c) && (c.is_alphanumeric() || is_combining_mark(c))
    }
}

/// Scripts in which spaces don't delimit words. Korean has spaces, but attaches particles to its words.
pub fn is_unspaced(c: char) -> bool {
    is_han(c)
        || matches!(c,
            '\u{e01}'..='\u{e3a}' | '\u{e40}'..='\u{e4e}' | '\u{e81}'..='\u{ecd}' // Thai, Lao
            | '\u{3041}'..='\u{309a}' | '\u{309d}'..='\u{309f}' // Hiragana
            | '\u{30a1}'..='\u{30fa}' | '\u{30fc}'..='\u{30ff}' | '\u{ff66}'..='\u{ff9f}' // Katakana
            | '\u{1100}'..='\u{11ff}' | '\u{3131}'..='\u{318e}' | '\u{ac00}'..='\u{d7a3}') // Hangul
}

pub fn is_han(c: char) -> bool {
    matches!(c,
        '\u{3005}'..='\u{3007}' | '\u{3400}'..='\u{4dbf}' | '\u{4e00}'..='\u{9fff}' | '\u{f900}'..='\u{faff}'
        | '\u{20000}'..='\u{323af}')
}
