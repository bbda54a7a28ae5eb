//! The notes on code that has moved into a file from another.

use hookctl_capture::{print::Print, record::Anchor};
use hookctl_wire::Result;

use crate::{
    memory::{entry::Entry, tracking::Marks},
    store::Cited,
    tree::{
        Tree, definitions,
        places::{self, Placed},
        versions,
    },
};

/// How many notes that share lines with the file are looked at.
const CANDIDATES: usize = 100;
/// Code of which more than this share is still in its own file hasn't moved.
const STAYED: f64 = 0.9;
/// Nor has it moved to a file that holds this much less of it than its own.
const FEWER: f64 = 0.25;

/// The anchors made in other files whose code may have come to this one.
fn candidates(tree: &Tree, path: &str, print: &Print, parses: bool) -> Result<Vec<Cited>> {
    let defined = if parses { definitions::of_file(tree, path) } else { Default::default() };
    let names = defined.iter().map(|definition| Marks::landmark_of_name(&definition.name));
    let hashes = Vec::from_iter(print.0.iter().copied().chain(names));
    tree.repo.read(|memory| memory.cited_like(path, &hashes, CANDIDATES))
}

/// Whether an anchor's code has moved into this file. Most are plainly still in their own, which takes no parsing.
fn arrived(tree: &Tree, entry: &Entry, anchor: &Anchor, path: &str, print: &Print) -> Result<Option<Placed>> {
    let own = versions::print(tree, &anchor.path);
    let has_stayed = |own: &Print| {
        anchor.print.as_ref() == Some(own)
            || Marks::of_note(anchor)
                .is_none_or(|marks| marks.share_of_file(own) > STAYED.min(marks.share_of_file(print) + FEWER))
    };
    if own.as_deref().is_some_and(has_stayed) {
        return Ok(None);
    }
    Ok(Some(places::place(tree, anchor, entry.commit.as_deref())?).filter(|now| now.path.as_str() == path))
}

/// The notes on code that has moved into this file, with their places in it. Unless it `parses` the file, this
/// misses code that kept nothing but its name.
pub fn into(tree: &Tree, path: &str, parses: bool) -> Result<Vec<(Cited, Entry, Placed)>> {
    let print = tree.repo.read(|memory| memory.has_landmarks_outside(path))?.then(|| versions::print(tree, path));
    let Some(print) = print.flatten() else { return Ok(Vec::new()) };
    let mut found = Vec::new();
    for cited in candidates(tree, path, &print, parses)? {
        let Some(entry) = super::live_entry(tree, cited.entry)? else { continue };
        let now =
            cited.anchor_in(&entry).map(|anchor| arrived(tree, &entry, anchor, path, &print)).transpose()?.flatten();
        found.extend(now.map(|now| (cited, entry, now)));
    }
    Ok(found)
}
