//! Recognises a clone of a repository that is no longer there, and that repository if it turns up again.

use std::fs;

use hookctl_capture::{
    git::{Git, Layout, Settings},
    registry::{Record, unregistered},
};
use hookctl_wire::{
    Result,
    platform::{self, Stamp},
};

use super::{Repo, Repos};
use crate::{git::refs::TRUNKS, history::lineage::Past, worktree::Look};

const PREDECESSORS: usize = 8;

pub fn new_record(layout: &Layout) -> Result<Record> {
    Ok(Record {
        id: hookctl_capture::new_id(),
        path: layout.worktrees().first().map_or(&layout.root, |main| &main.root).clone(),
        common_dir: layout.common_dir.clone(),
        identity: platform::identity(&layout.common_dir).ok_or_else(|| unregistered(layout))?,
        predecessors: Vec::new(),
        root_commit: None,
        origin: None,
        registered: true,
    })
}

/// The record of a folder that carries on with the memory of `earlier`.
pub fn succeeding(earlier: Record, folder: Record) -> Record {
    let Record { id, root_commit, origin, mut predecessors, identity, registered, .. } = earlier;
    if registered && identity != folder.identity {
        predecessors.insert(0, identity);
        predecessors.truncate(PREDECESSORS);
    }
    Record { id, root_commit, origin, predecessors, ..folder }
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
    /// The record of a vanished repository with this one's root commit and origin.
    ///
    /// Unless it is being installed, a folder must show that it was meant to be that repository: it stands in the same
    /// place, or it carries our hook, as one that was moved to another disk does.
    pub(super) fn vanished_twin(
        &self,
        mut records: Vec<Record>,
        layout: &Layout,
        installing: bool,
    ) -> Result<Option<Record>> {
        let mentions_us =
            |file: &str| fs::read_to_string(layout.common_dir.join(file)).is_ok_and(|text| text.contains("git-hook"));
        let is_in_its_place = |record: &Record| record.common_dir == layout.common_dir;
        records.retain(|record| {
            record.root_commit.is_some()
                && !record.is_in_place()
                && (installing || is_in_its_place(record) || mentions_us("hooks/post-commit") || mentions_us("config"))
        });
        if records.is_empty() {
            return Ok(None);
        }
        records.sort_by_key(|record| !is_in_its_place(record));
        let git = Git::at(&layout.root);
        let origin = origin(&Settings::read(&git)?);
        // A shallow clone lacks its root, so its origin has to speak for it.
        let is_vouched_for = origin.is_some() && layout.common_dir.join("shallow").exists();
        for record in records.into_iter().filter(|record| record.origin == origin) {
            // Projects that began as one template share a root, and often have no origin to tell them apart.
            let tip = (origin.is_none() && !is_in_its_place(&record)).then(|| self.open(&record.id).last_tip());
            let Some(commit) = tip.flatten().or(record.root_commit.clone()) else { continue };
            if is_vouched_for || git.answer(["cat-file", "-e", &commit])?.is_some() {
                return Ok(Some(record));
            }
        }
        Ok(None)
    }

    /// A folder whose memory went to a fresh clone while it was merely moved gets it back: as a copy, if that clone is
    /// still there.
    pub(super) fn take_back(&self, layout: &Layout) -> Result<()> {
        let successor = || self.with_registry(|registry| Ok(registry.successor_of(layout).cloned()));
        let Some(source) = successor()?.map(|record| self.open(&record.id)) else { return Ok(()) };
        let _intake = source.intake.lock();
        let Some(successor) = successor()? else { return Ok(()) };
        let mut record = new_record(layout)?;
        if successor.is_in_place() {
            self.open(&record.id).start_as_copy_of(&source)?;
            record = Record { root_commit: successor.root_commit, origin: successor.origin, ..record };
        } else {
            record = succeeding(successor, record);
        }
        self.change(|registry| {
            let identity = record.identity.clone();
            registry.put(record);
            registry.repos.iter_mut().for_each(|record| record.predecessors.retain(|it| *it != identity));
        })
    }

    /// Follows a change of remote at once: the next thing to happen may be a fresh clone from there.
    pub fn note_origin(&self, repo: &Repo, look: &Look) -> Result<()> {
        let stamp = Stamp::of(&look.layout().common_dir.join("config"));
        if *repo.config_seen.lock() != stamp {
            let origin = origin(&*look.settings()?);
            self.change(|registry| {
                registry.repos.iter_mut().filter(|it| it.id == repo.id).for_each(|it| it.origin.clone_from(&origin));
            })?;
            *repo.config_seen.lock() = stamp;
        }
        Ok(())
    }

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
