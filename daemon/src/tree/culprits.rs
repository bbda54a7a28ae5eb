//! The commits responsible for a changed or deleted anchor.

use hookctl_capture::{CommitId, print::Print, record::Anchor};
use hookctl_wire::Result;

use super::{
    Tree,
    places::{Placed, changes_since},
    recovery,
    versions::{self, Parser, Source},
};
use crate::{
    cache::Key,
    memory::{
        anchor::{self, State},
        tracking::{self, File, Marks},
    },
};

const CULPRITS: usize = 3;
/// How many of the commits that changed the lines are parsed, to tell whether they changed the code.
const PARSED: usize = 5;

/// Of one version of a file: the share of a note's lines that it holds, and a digest of what has become of its code
/// there, unless that is as it was.
pub type Reading = (f64, Option<Key>);

/// Newest first.
pub fn of(tree: &Tree, anchor: &Anchor, now: &Placed, base: Option<&str>) -> Result<Vec<CommitId>> {
    let suspects = changes_since(tree, &[&now.path, &anchor.path], base)?;
    let Some(last) = suspects.first() else { return Ok(Vec::new()) };
    let blobs = tree.blobs();
    if now.state == State::Gone {
        return Ok(Vec::from_iter(versions::print_at(tree, &blobs, last, &now.path)?.is_none().then(|| last.clone())));
    }
    let anchor = if anchor.lines.is_some() {
        recovery::complete(tree, anchor, base)?
    } else {
        std::borrow::Cow::Borrowed(anchor)
    };
    let (marks, empty) = (Marks::of_note(&anchor), Print::default());
    let old = anchor.print.as_ref().unwrap_or(&empty);
    let share = |print: &Print| marks.as_ref().map_or_else(|| anchor::kept(old, print), |it| it.share_of_file(print));
    let of_anchor = Key::of(&*anchor);
    let read = |commit: &CommitId, path: &str, parses: bool| {
        let rule = |print: &Print, parse: Parser| {
            let code = if parses { parse()? } else { None };
            Ok((share(print), reading(&anchor, File { print, code: code.as_deref() })))
        };
        Source::Commit(&blobs, commit).judge(tree, path, (&tree.caches.readings, (of_anchor, parses)), rule)
    };

    // Going forward, a commit is responsible if what the note is about reads differently after it.
    let (mut before, mut changes) = (None, Vec::new());
    for commit in suspects.into_iter().rev() {
        let mut holders = Vec::new();
        for path in [&anchor.path].into_iter().chain(Some(&now.path).filter(|path| **path != anchor.path)) {
            holders.extend(read(&commit, path, false)?.map(|(share, reading)| (share, path, reading)));
        }
        let Some((_, path, after)) = holders.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)) else { continue };
        if after.is_none() {
            changes.clear();
        } else if after != before {
            changes.push((commit, path));
        }
        before = after;
    }
    if anchor.shape.is_some() {
        // One more is parsed than can be named, only for the next to be compared with.
        let unparsed = changes.len().saturating_sub(PARSED);
        let (mut before, mut real) = (None, Vec::new());
        for (at, (commit, path)) in changes.into_iter().enumerate().skip(unparsed) {
            let after = read(&commit, path, true)?.and_then(|(_, reading)| reading);
            if after.is_none() {
                real.clear();
            } else if after != before && (unparsed == 0 || at > unparsed) {
                real.push((commit, path));
            }
            before = after;
        }
        changes = real;
    }
    Ok(changes.into_iter().rev().take(CULPRITS).map(|(commit, _)| commit).collect())
}

fn reading(anchor: &Anchor, file: File) -> Option<Key> {
    let found = tracking::follow(anchor, file);
    Some(match (found.state, found.lines, file.code) {
        (State::Current, ..) => return None,
        (_, Some((first, last)), Some(code)) => {
            let tokens = code.tokens.iter().filter(|token| (first..=last).contains(&token.line));
            Key::of(Vec::from_iter(tokens.map(|token| token.hash)))
        }
        (_, Some((first, last)), None) => Key::of(file.print.0.get(first as usize - 1..last as usize)),
        (_, None, _) if anchor.lines.is_some() => Key::of("deleted"),
        (_, None, _) => Key::of(anchor.print.as_ref().map(|old| anchor::kept(old, file.print).to_bits())),
    })
}
