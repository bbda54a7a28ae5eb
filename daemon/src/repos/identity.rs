//! Recognises a clone of a repository that is no longer there.

use std::fs;

use hookctl_capture::{
    git::{Git, Layout, Settings},
    registry::Record,
};
use hookctl_wire::Result;

use super::Repos;
use crate::{git::refs::TRUNKS, history::lineage::Past, worktree::Look};

/// The record of a vanished repository with this one's root commit and origin.
///
/// Unless it is being installed, a folder must show that it was meant to be that repository: it stands in the same
/// place, or it carries our hook, as one that was moved to another disk does.
pub fn vanished_twin(records: &[Record], layout: &Layout, installing: bool) -> Result<Option<Record>> {
    let mentions_us =
        |file: &str| fs::read_to_string(layout.common_dir.join(file)).is_ok_and(|text| text.contains("git-hook"));
    let mut vanished: Vec<_> =
        records.iter().filter(|record| record.root_commit.is_some() && !record.is_in_place()).collect();
    vanished.retain(|record| {
        installing
            || record.common_dir == layout.common_dir
            || mentions_us("hooks/post-commit")
            || mentions_us("config")
    });
    if vanished.is_empty() {
        return Ok(None);
    }
    vanished.sort_by_key(|record| record.common_dir != layout.common_dir);
    let git = Git::at(&layout.root);
    let origin = origin(&Settings::read(&git)?);
    for record in vanished.into_iter().filter(|record| record.origin == origin) {
        if let Some(root) = &record.root_commit
            && git.answer(["cat-file", "-e", root])?.is_some()
        {
            return Ok(Some(record.clone()));
        }
    }
    Ok(None)
}

fn origin(settings: &Settings) -> Option<String> {
    settings.get("remote.origin.url").map(|url| without_access(&url))
}

/// The same for HTTPS and SSH, and free of credentials.
fn without_access(url: &str) -> String {
    let address = url.split_once("://").map_or(url, |(_, address)| address);
    let (host, path) = address.split_once('/').unwrap_or((address, ""));
    let host = host.rsplit('@').next().unwrap_or_default().replacen(':', "/", 1);
    let whole = format!("{host}/{}", path.split('?').next().unwrap_or_default());
    whole.trim_end_matches('/').trim_end_matches(".git").to_owned()
}

impl Repos {
    /// Keeps a repository's record true to its present root commit and origin.
    pub fn note_identity(&self, id: &str, look: &Look, past: &Past) -> Result<()> {
        let root = past.history.graph().first_parents(past.ancestry.tip()).last().unwrap_or_default();
        let (root, origin) = (past.read(|index| index.commit(root))?.hash, origin(&*look.settings()?));
        // An orphan branch has a root of its own, which a fresh clone may lack.
        let (head, refs) = (look.head()?, look.refs()?);
        let is_aside = TRUNKS
            .iter()
            .find(|trunk| refs.branch(trunk).is_some())
            .is_some_and(|&trunk| head.branch.as_deref() != Some(trunk));
        self.change(|registry| {
            if let Some(record) = registry.repos.iter_mut().find(|record| record.id == id) {
                record.root_commit = record.root_commit.take().filter(|_| is_aside).or(Some(root));
                record.origin = origin;
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_origin_is_the_same_however_it_is_reached() {
        for url in [
            "https://user:secret@example.com/team/app.git",
            "git@example.com:team/app",
            "ssh://git@example.com/team/app.git/",
        ] {
            assert_eq!(without_access(url), "example.com/team/app");
        }
    }
}
