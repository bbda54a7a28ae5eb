//! A file as the page shows it, and the ways to find one.

use hookctl_capture::{
    git::text,
    paths::{self, Content},
};
use hookctl_wire::{Result, limits, op};

use crate::{
    answer::{
        Answer, Recall,
        view::{Source, View},
    },
    finding::listing,
    ops::{Request, why},
    tree::{Tree, names},
};

const NAMES: usize = 2000;
const PATHS: usize = 50;
/// Of the commits that wrote a file's lines, how many of the newest are named.
const COMMITS: usize = 5000;

pub fn source(tree: &Tree, typed: &str) -> Result<View> {
    let path = names::path(tree, typed)?;
    let name = tree.look.spelling(&path)?;
    let is_folder = tree.look.root().join(&name).symlink_metadata().is_ok_and(|it| it.is_dir());
    let content = match paths::read(tree.look.root(), &name, why::FILE_BYTES) {
        _ if is_folder => {
            let mut names = listing::names_in(tree, &path)?;
            let more = names.len().saturating_sub(NAMES);
            names.truncate(NAMES);
            Source::Folder { names, more }
        }
        Content::Bytes(bytes) if paths::is_binary(&bytes) => Source::Binary,
        Content::Bytes(bytes) => Source::Text { text: text(&bytes) },
        Content::Unread => Source::Unread { limit: why::FILE_BYTES },
        Content::Missing => Source::Missing,
    };
    Ok(View::Source { path, content })
}

/// What `why` says of a whole file's lines, without the notes, which needn't wait for a blame.
pub fn origins(request: &Request, typed: &str) -> Result<Answer> {
    let mut answer = Recall { path: names::path(request.tree, typed)?, ..Recall::default() };
    why::explain(request, &mut answer, (1, u32::MAX), &op::Recall { depth: Some(COMMITS), ..op::Recall::default() })?;
    Ok(Answer::Recall(answer))
}

pub fn paths(tree: &Tree, words: &str) -> Result<View> {
    limits::check_size("query", words, limits::QUERY_BYTES)?;
    let mut paths = listing::holding(tree, words, PATHS + 1)?;
    let more = paths.len() > PATHS;
    paths.truncate(PATHS);
    Ok(View::Paths { paths, more })
}
