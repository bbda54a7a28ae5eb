//! Finds a note's code in a file, with the help of its definitions: through a formatter, a new name, or a move from
//! another file. Where it can't be told from other code, it is lost.

mod marks;
mod reflow;
#[cfg(test)]
mod tests;

use hookctl_capture::{
    paths::Lines,
    print::{BLANK, Print},
    record::{Anchor, Symbol},
};
use hookctl_definitions::{Code, Definition, around, short_name};

pub use self::marks::Marks;
use super::anchor::{self, State};

/// The share of its marks that a definition must keep: under its own name in another file, under its short name in
/// another class or file, and under another name in the same file or in another.
const MOVED: f64 = 0.15;
const REHOUSED: f64 = 0.5;
const RENAMED: f64 = 0.5;
const MOVED_AND_RENAMED: f64 = 0.75;
/// So many lines, or tokens, are unlikely to be written twice by chance.
const TELLING_LINES: usize = 3;
const TELLING_TOKENS: usize = 8;
/// How many definitions are compared closely.
const COMPARED: usize = 12;

/// A version of a file. Without code, only its lines count.
#[derive(Clone, Copy)]
pub struct File<'a> {
    pub print: &'a Print,
    pub code: Option<&'a Code>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Found {
    /// `None` for a whole file, and for code that is deleted.
    pub lines: Option<Lines>,
    pub state: State,
    /// The share of the note's marks that are there.
    pub likeness: f64,
}

impl Found {
    const LOST: Self = Self { lines: None, state: State::Changed, likeness: 0.0 };

    fn current(lines: Option<Lines>) -> Self {
        Self { lines, state: State::Current, likeness: 1.0 }
    }

    /// Whether this place in another file is likelier than what is `left` in the note's own.
    pub fn outdoes(&self, left: &Self) -> bool {
        self.likeness > left.likeness || *left == Self::LOST || self.state == State::Current
    }

    /// Whether so little is left here that the code may have gone to another file.
    pub fn is_doubtful(&self) -> bool {
        self.state != State::Current && (self.lines.is_none() || self.likeness < REHOUSED)
    }
}

/// The answer where the lines alone settle it, so that the file needn't be parsed.
pub fn undisturbed(anchor: &Anchor, now: &Print) -> Option<Found> {
    let Some(old) = anchor.print.as_ref().filter(|old| !old.0.is_empty() && *old != now) else {
        return Some(Found::current(anchor.lines));
    };
    let lines = anchor::intact(old, now, anchor.lines)?;
    let is_sure = anchor.symbol.as_ref().is_none_or(|symbol| {
        // A definition may have grown at its end, and a line of it may have a twin in another.
        let block = dense(old, symbol.lines);
        !symbol.is_named && copies(old, &block) == 1 && copies(now, &block) == 1
    });
    is_sure.then_some(Found::current(lines))
}

/// In a later version of the note's own file.
pub fn follow(anchor: &Anchor, now: File) -> Found {
    if let Some(found) = undisturbed(anchor, now.print) {
        return found;
    }
    let Some(note) = Note::of(anchor) else {
        let reflowed = anchor.shape.as_ref().zip(now.code).is_some_and(|(shape, code)| reflow::keeps_most(shape, code));
        return if reflowed { Found::current(None) } else { Found::LOST };
    };
    match anchor.symbol.as_ref().zip(now.code) {
        Some((symbol, code)) => note.by_definition(symbol, now, code),
        None => note.by_lines(now),
    }
}

/// In another file, which takes more evidence.
pub fn moved(anchor: &Anchor, other: File) -> Option<Found> {
    let note = Note::of(anchor)?;
    if let Some((symbol, code)) = anchor.symbol.as_ref().zip(other.code)
        && let Some((home, likeness)) = note.home(symbol, other, code, false)
    {
        return Some(note.within(symbol, other, home, likeness));
    }
    let block = dense(note.print, note.lines);
    if Marks::of(anchor, note.lines).telling() < TELLING_LINES || copies(other.print, &block) > 1 {
        return None;
    }
    note.intact(other)
}

/// The name of the definition in which the note's lines lie now.
pub fn symbol_at<'a>(anchor: &Anchor, now: &Print, definitions: &'a [Definition], lines: Lines) -> Option<&'a str> {
    let is_code = |line: &u32| slice(now, (*line, *line)).iter().any(|&hash| hash != BLANK);
    let lines = (lines.0..=lines.1).find(is_code).zip((lines.0..=lines.1).rfind(is_code)).unwrap_or(lines);
    let inner = around(definitions, lines)?;
    // Of several on the same lines, the one that was cited.
    let is_cited =
        |it: &&Definition| it.lines == inner.lines && anchor.symbol.as_ref().is_some_and(|own| own.name == it.name);
    Some(&definitions.iter().find(is_cited).unwrap_or(inner).name)
}

/// An anchor with lines.
struct Note<'a> {
    anchor: &'a Anchor,
    print: &'a Print,
    lines: Lines,
}

impl<'a> Note<'a> {
    fn of(anchor: &'a Anchor) -> Option<Self> {
        let (print, (first, last)) = (anchor.print.as_ref()?, anchor.lines?);
        Some(Self { anchor, print, lines: (first, last.min(print.0.len() as u32).max(first)) })
    }

    /// Its lines, wherever they are in the file and however they are laid out.
    fn intact(&self, now: File) -> Option<Found> {
        let as_they_were = anchor::intact(self.print, now.print, Some(self.lines)).map(Found::current);
        as_they_were.or_else(|| self.reflowed(now, whole(self.print), whole(now.print)))
    }

    fn by_lines(&self, now: File) -> Found {
        self.intact(now).unwrap_or_else(|| {
            let (lines, state) = anchor::follow(self.print, now.print, Some(self.lines));
            let likeness = lines.map_or(0.0, |lines| Marks::of(self.anchor, self.lines).share(now, lines));
            Found { lines, state, likeness }
        })
    }

    fn by_definition(&self, symbol: &Symbol, now: File, code: &Code) -> Found {
        let home = self.home(symbol, now, code, true);
        let at_home = home.map_or(Found::LOST, |(home, likeness)| self.within(symbol, now, home, likeness));
        if at_home.state == State::Current || (home.is_some() && symbol.is_named) {
            return at_home;
        }
        // The lines may have been taken out into another definition, or theirs folded into its caller.
        let Some(loose @ Found { lines: Some(lines), .. }) = self.intact(now) else { return at_home };
        let block = dense(self.print, self.lines);
        let is_namesake =
            around(&code.definitions, lines).is_some_and(|it| it.short_name() == short_name(&symbol.name));
        let tokens = self.anchor.shape.as_ref().map_or(0, |shape| reflow::length(slice(shape, self.lines)));
        let is_telling = block.len() >= TELLING_LINES || tokens >= TELLING_TOKENS;
        let none_is_missing = copies(now.print, &block).max(1) >= copies(self.print, &block);
        if none_is_missing && (is_telling || (is_namesake && home.is_none())) { loose } else { at_home }
    }

    /// What the note's definition has become, and how like it that is.
    fn home<'c>(&self, symbol: &Symbol, now: File, code: &'c Code, is_own_file: bool) -> Option<(&'c Definition, f64)> {
        let (marks, all) = (Marks::of(self.anchor, symbol.lines), Marks::all(self.anchor, symbol.lines));
        let kinship =
            |it: &Definition| u8::from(it.name == symbol.name) + u8::from(it.short_name() == short_name(&symbol.name));
        // A formatter may have changed every line, so namesakes are compared whatever their lines.
        let lines_only = File { code: None, ..now };
        let mut nearest =
            Vec::from_iter(code.definitions.iter().map(|it| (kinship(it), marks.share(lines_only, it.lines), it)));
        nearest.retain(|&(kinship, share, _)| kinship > 0 || share > 0.0);
        nearest.sort_by(|a, b| (b.0 == 2).cmp(&(a.0 == 2)).then(b.1.total_cmp(&a.1)).then(b.0.cmp(&a.0)));

        let size = dense(self.print, symbol.lines).len();
        let judged = nearest.into_iter().take(COMPARED).filter_map(|(kinship, _, it)| {
            // Of a function with near twins, only the name may be its own, so the lines that they share count too.
            let shared = if kinship == 2 && !is_own_file { all.share(now, it.lines) } else { 0.0 };
            let likeness = marks.share(now, it.lines).max(if shared >= REHOUSED { shared } else { 0.0 });
            // A class isn't its method under a new name, nor a caller the function that it took in.
            let is_as_large =
                dense(now.print, it.lines).len() <= 2 * size + 2 && !holds_alike(code, it, &marks, now, likeness);
            let fits = match (kinship, is_own_file) {
                (2, true) => likeness > 0.0 || !marks.is_neighbour(now.print, it.lines),
                // A class's name and its method's together are evidence enough.
                (2, false) if symbol.name.contains('.') => true,
                (2, false) => likeness >= REHOUSED || (likeness >= MOVED && marks.kept(likeness) > 1),
                _ if marks.telling() == 0 => false,
                (1, true) => likeness >= REHOUSED,
                (1, false) => likeness >= REHOUSED && (marks.kept(likeness) > 1 || likeness == 1.0),
                (_, true) => is_as_large && likeness >= RENAMED && (size <= TELLING_LINES || marks.kept(likeness) > 1),
                (_, false) => is_as_large && likeness >= MOVED_AND_RENAMED && marks.kept(likeness) >= TELLING_LINES,
            };
            // A definition cited by name stays with that name while the file has it.
            let keeps_name = is_own_file && symbol.is_named && kinship == 2;
            let score = likeness + f64::from(kinship) * 0.25 + f64::from(u8::from(keeps_name));
            fits.then_some((score, it, likeness))
        });
        let distance = |it: &Definition| it.lines.0.abs_diff(symbol.lines.0);
        let best = judged.max_by(|a, b| a.0.total_cmp(&b.0).then(distance(b.1).cmp(&distance(a.1))));
        best.map(|(_, home, likeness)| (home, likeness))
    }

    /// The cited lines, inside what their definition has become.
    fn within(&self, symbol: &Symbol, now: File, home: &Definition, likeness: f64) -> Found {
        if symbol.is_named {
            let is_same = dense(self.print, symbol.lines) == dense(now.print, home.lines)
                || (self.anchor.shape.as_ref().zip(now.code)).is_some_and(|(shape, code)| {
                    reflow::is_same(slice(shape, symbol.lines), reflow::tokens(code, home.lines))
                });
            let state = if is_same { State::Current } else { State::Changed };
            return Found { lines: Some(home.lines), state, likeness };
        }
        // Blank lines around the definition may have been cited with it.
        let (start, end) = symbol.lines;
        let inside = (self.lines.0.clamp(start, end), self.lines.1.clamp(start, end));
        let part = |print, lines| Print(slice(print, lines).to_vec());
        let relative = (inside.0 - start + 1, inside.1 - start + 1);
        let (lines, state) =
            anchor::follow(&part(self.print, symbol.lines), &part(now.print, home.lines), Some(relative));
        let lines = lines.map(|(first, last)| (first + home.lines.0 - 1, last + home.lines.0 - 1));
        if state == State::Current {
            return Found { lines: lines.map(|lines| self.with_margins(now.print, inside, lines)), state, likeness };
        }
        let changed = Found { lines: if inside == symbol.lines { Some(home.lines) } else { lines }, state, likeness };
        self.reflowed(now, symbol.lines, home.lines).map_or(changed, |found| Found { likeness, ..found })
    }

    /// Adds the blank lines that were cited around `inside`, as far as there are any now.
    fn with_margins(&self, now: &Print, inside: Lines, (first, last): Lines) -> Lines {
        let is_blank = |line: &u32| slice(now, (*line, *line)) == [BLANK];
        let before = (1..first).rev().take(inside.0.saturating_sub(self.lines.0) as usize).take_while(is_blank).last();
        let after = (last + 1..).take(self.lines.1.saturating_sub(inside.1) as usize).take_while(is_blank).last();
        (before.unwrap_or(first), after.unwrap_or(last))
    }

    /// The cited code, if what were the lines `was` and are the lines `is` hold it in another layout.
    fn reflowed(&self, now: File, was: Lines, is: Lines) -> Option<Found> {
        let code = now.code?;
        let (first, last) = reflow::find(self.anchor.shape.as_ref()?, self.lines, was, reflow::tokens(code, is))?;
        // A closing bracket that a formatter added has no token, but goes with the line that it ends.
        let is_layout =
            |&line: &u32| dense(now.print, (line, line)).len() == 1 && reflow::tokens(code, (line, line)).is_empty();
        Some(Found::current(Some((first, (last + 1..=is.1).take_while(is_layout).last().unwrap_or(last)))))
    }
}

/// Whether a definition inside this one holds as many of the marks.
fn holds_alike(code: &Code, outer: &Definition, marks: &Marks, now: File, likeness: f64) -> bool {
    let mut inner = code.definitions.iter().filter(|it| outer.holds(it.lines) && it.lines != outer.lines);
    inner.any(|it| marks.share(now, it.lines) >= likeness)
}

fn whole(print: &Print) -> Lines {
    (1, print.0.len() as u32)
}

/// As many of these lines as there are.
fn slice(print: &Print, (first, last): Lines) -> &[u32] {
    print.0.get(first.saturating_sub(1) as usize..print.0.len().min(last as usize)).unwrap_or_default()
}

fn dense(print: &Print, lines: Lines) -> Vec<u32> {
    slice(print, lines).iter().copied().filter(|&line| line != BLANK).collect()
}

fn copies(print: &Print, block: &[u32]) -> usize {
    dense(print, whole(print)).windows(block.len().max(1)).filter(|window| *window == block).count()
}
