//! Takes the trace of a branch's work, and looks for a teammate's in HEAD's history.

use hookctl_capture::{CommitId, print::Print};
use hookctl_wire::Result;

use super::{GitRepository, Tree, versions::print_at};
use crate::memory::{
    content::Content,
    repository::Repository,
    trace::{self, Trace},
};

/// How many of the commits that changed its first file are looked into.
const SUSPECTS: usize = 30;

/// `None` where the remote's trunk has the commit, so that everyone gets it, or the work adds no line.
pub fn of(tree: &Tree, commit: &CommitId) -> Result<Option<Trace>> {
    let (refs, repository) = (tree.look.refs()?, GitRepository::open(tree)?);
    let trunks = refs.tips_named(|name| Some(name) == refs.trunk());
    let fork = trunks.max_by_key(|(_, is_remote)| *is_remote).and_then(|(tip, _)| repository.fork(commit, tip));
    let Some(base) = fork.filter(|base| base != commit) else { return Ok(None) };
    let [start, end] = [&base, commit].map(|commit| Content::clean(Some(commit.clone())));
    let (blobs, mut trace) = (tree.blobs(), Trace { base, added: Default::default() });
    for edit in repository.differences(&start, &end).unwrap_or_default().iter().take(trace::FILES) {
        let before = print_at(tree, &blobs, &trace.base, &edit.path)?.unwrap_or_default();
        let added = print_at(tree, &blobs, commit, &edit.path)?.map(|after| trace::added(&before, &after));
        trace.added.extend(added.filter(|lines| *lines != Print::default()).map(|lines| (edit.path.clone(), lines)));
    }
    Ok(Some(trace).filter(|trace| !trace.added.is_empty()))
}

/// Whether the work of a commit that git lacks has reached `head`. This is evidence enough for a note, and not for a
/// verdict, so it is never kept as a landing.
pub fn has_landed(tree: &Tree, repository: &GitRepository, commit: &CommitId, head: &CommitId) -> Result<bool> {
    let Some(trace) = tree.repo.read(|memory| memory.trace(commit))? else { return Ok(false) };
    let (blobs, base) = (tree.blobs(), Some(&trace.base).filter(|base| repository.height(base).is_some()));
    let since = trace.added.keys().take(1).flat_map(|path| repository.changing(path, base, head, SUSPECTS));
    for commit in [head.clone()].into_iter().chain(since) {
        let files = trace.added.keys().map(|path| print_at(tree, &blobs, &commit, path)).collect::<Result<Vec<_>>>()?;
        if trace.is_in(files.iter().map(Option::as_deref)) {
            return Ok(true);
        }
    }
    Ok(false)
}
