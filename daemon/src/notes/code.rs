//! The code that a note cites, as it is now, and how that differs from what its author saw.

use std::{collections::HashMap, rc::Rc};

use hookctl_capture::{
    RepoPath,
    git::text,
    paths::{self, Content, Lines},
    print::{FILE_BYTES, Print},
    record::Anchor,
};
use hookctl_wire::{Result, text::head};

use crate::{
    answer::{EntryView, FileView, view::Code},
    git::objects::{self, Blobs},
    memory::anchor::State,
    tree::Tree,
};

/// Of a note's files, how many are quoted.
const FILES: usize = 3;
const CITED_LINES: usize = 24;
/// What is shown of a file that is cited whole.
const OPENING_LINES: usize = 6;
const CONTEXT: u32 = 1;
const LINE_BYTES: usize = 400;
const PATCH_LINES: usize = 120;

/// Reads each file once.
pub struct Quoter<'a> {
    tree: &'a Tree<'a>,
    texts: HashMap<RepoPath, Rc<str>>,
}

fn readable(content: Content) -> Option<Vec<u8>> {
    if let Content::Bytes(bytes) = content { Some(bytes).filter(|it| !paths::is_binary(it)) } else { None }
}

impl<'a> Quoter<'a> {
    pub fn new(tree: &'a Tree<'a>) -> Self {
        Self { tree, texts: HashMap::new() }
    }

    pub fn code_of(&mut self, note: &EntryView) -> Result<Vec<Code>> {
        let files = &note.files[..if note.kind.is_note() { note.files.len().min(FILES) } else { 0 }];
        let is_stale = |file: &FileView| file.state != State::Current;
        let stored = files.iter().any(is_stale).then(|| self.tree.repo.read(|memory| memory.entries_by_id(&note.id)));
        let stored = stored.transpose()?.and_then(|mut entries| entries.pop());
        let mut quoted = Vec::new();
        for (place, file) in files.iter().enumerate() {
            let now = self.text(&file.path);
            let (mut code, is_lost) = (Code::default(), file.lines.as_ref().is_some_and(|it| it.lines.is_none()));
            let lines = file.lines.as_ref().and_then(|excerpt| excerpt.lines);
            if !is_lost {
                code = quote(&now, lines);
            }
            if let Some(anchor) = stored.as_ref().and_then(|it| it.files.get(place)).filter(|_| is_stale(file))
                && let Some(then) = self.text_seen(anchor, note.commit.as_deref())
            {
                code.patch = Some(patch((&then, anchor.lines), (if is_lost { "" } else { &now }, lines))?);
            }
            quoted.push(code);
        }
        Ok(quoted)
    }

    fn text(&mut self, path: &RepoPath) -> Rc<str> {
        let read = || readable(paths::read(self.tree.look.root(), path, FILE_BYTES)).map(|it| text(&it));
        Rc::clone(self.texts.entry(path.clone()).or_insert_with(|| read().unwrap_or_default().into()))
    }

    /// Only hashes of it were kept, so this is `None` where the file had uncommitted edits, or git has lost the commit.
    fn text_seen(&self, anchor: &Anchor, commit: Option<&str>) -> Option<String> {
        let blobs = Blobs::open(self.tree.look.layout(), &self.tree.look.git);
        let bytes = readable(blobs.read(commit?, &anchor.path, FILE_BYTES).ok()?)?;
        (anchor.print.as_ref() == Some(&Print::of(&bytes))).then(|| text(&bytes))
    }
}

fn between(text: &str, (first, last): Lines) -> impl Iterator<Item = &str> {
    text.lines().take(last as usize).skip(first.saturating_sub(1) as usize)
}

fn quote(text: &str, cited: Option<Lines>) -> Code {
    let (shown, room) = match cited {
        Some((first, last)) => ((first.saturating_sub(CONTEXT).max(1), last.saturating_add(CONTEXT)), CITED_LINES),
        None => ((1, u32::MAX), OPENING_LINES),
    };
    let lines = Vec::from_iter(between(text, shown).take(room).map(|line| head(line, LINE_BYTES).to_owned()));
    let rest = (shown.0 + lines.len() as u32, cited.map_or(u32::MAX, |(_, last)| last));
    Code { first: shown.0, left_out: between(text, rest).count(), lines, patch: None }
}

/// The hunks between two parts of files, under the numbers that their lines have in the whole files.
fn patch(old: (&str, Option<Lines>), new: (&str, Option<Lines>)) -> Result<String> {
    let [(old, old_start), (new, new_start)] = [old, new].map(|(text, lines)| {
        let lines = lines.unwrap_or((1, u32::MAX));
        (String::from_iter(between(text, lines).flat_map(|line| [line, "\n"])), lines.0.saturating_sub(1))
    });
    let moved = |range: &str, by: u32| {
        let (start, length) = range.split_once(',').unwrap_or((range, "1"));
        format!("{},{length}", start.parse().unwrap_or(0) + by)
    };
    let (hunks, mut patch) = (objects::hunks(&old, &new)?, String::new());
    for line in hunks.lines().take(PATCH_LINES) {
        match line.strip_prefix("@@ -").and_then(|rest| rest.split_once(" @@")?.0.split_once(" +")) {
            Some((old, new)) => patch += &format!("@@ -{} +{} @@", moved(old, old_start), moved(new, new_start)),
            None => patch += head(line, LINE_BYTES),
        }
        patch.push('\n');
    }
    patch.extend(hunks.lines().nth(PATCH_LINES).map(|_| format!("(cut at {PATCH_LINES} lines)\n")));
    Ok(patch)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quotation_is_bounded_and_counts_the_cited_lines_that_it_leaves_out() {
        let text = String::from_iter((1..=100).map(|number| format!("line {number}\r\n")));
        let summary = |cited| {
            let code = quote(&text, cited);
            (code.first, code.lines.last().cloned(), code.left_out)
        };
        assert_eq!(summary(Some((1, 2))), (1, Some("line 3".into()), 0));
        assert_eq!(summary(Some((10, 50))), (9, Some("line 32".into()), 18));
        assert_eq!(summary(None), (1, Some("line 6".into()), 94));
        assert_eq!(summary(Some((200, u32::MAX))), (199, None, 0));
    }

    #[test]
    fn a_patch_has_the_files_own_line_numbers() {
        let moved = patch(("a\nb\nc\n", Some((2, 3))), ("x\ny\na\nb\nC\n", Some((4, 5))));
        assert_eq!(moved.unwrap(), "@@ -2,2 +4,2 @@\n b\n-c\n+C\n");
        assert_eq!(patch(("a\nb\n", Some((2, 2))), ("", None)).unwrap(), "@@ -2,1 +0,0 @@\n-b\n");
    }
}
