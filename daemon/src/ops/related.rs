//! `related`: the files that change with a given one.

use std::{collections::HashMap, sync::Arc};

use hookctl_ranking::{File, FileId, Ranked, related};
use hookctl_wire::{Error, Result};
use parking_lot::MutexGuard;

use super::{
    answer::{Answer, RankedFiles},
    view::View,
};
use crate::{
    history::{History, lineup::Lineup},
    store::Place,
};

pub const RESULTS: usize = 10;
const ENTRIES: usize = 50;
/// Ids for files that git doesn't track count down from here, clear of those for files that are only staged.
pub const UNTRACKED: FileId = FileId::MIN / 2;

impl View<'_> {
    /// The tracked files and their history, up to date.
    pub fn lineup(&self) -> Result<(MutexGuard<'_, Lineup>, Arc<History>)> {
        let history =
            self.past().map_or_else(|| self.repo.history(&self.look), |past| Ok(Arc::clone(&past.history)))?;
        let mut lineup = self.repo.lineup.lock();
        lineup.refresh(&self.look, &history, self.past().map(|past| &*past.ancestry))?;
        Ok((lineup, history))
    }
}

pub fn related(view: &View, typed: &str, limit: Option<usize>) -> Result<Answer> {
    let path = view.path(typed)?;
    if view.look.root().join(&path).is_dir() {
        return Err(Error::invalid(format!("{typed:?} is a folder")).hint("Name one file; recall takes folders."));
    }
    view.check_known(&path)?;
    let files = ranked(view, &path, limit.unwrap_or(RESULTS))?.into_iter().map(Into::into).collect();
    Ok(Answer::Files(RankedFiles { files, partial: view.is_partial(), folder: view.folder() }))
}

pub fn ranked(view: &View, path: &str, limit: usize) -> Result<Vec<Ranked>> {
    let earlier = view.earlier_names(path)?;
    let names = || earlier.iter().map(String::as_str).chain([path]);
    let groups = view.read(|memory| {
        let mut groups = Vec::new();
        for name in names() {
            for cited in memory.cited_at(Place::File(name), true, ENTRIES)? {
                groups.extend(Some(memory.paths_of(cited.entry)?).filter(|paths| paths.len() > 1));
            }
        }
        Ok(groups)
    })?;
    let own = view.past().map(|past| past.changing(names())).transpose()?.unwrap_or_default();
    let (lineup, history) = view.lineup()?;
    let mut commits = lineup.recent();
    // Beyond the tracked files: the target itself, and what entries name, under the ids of their present names.
    let mut others: HashMap<&str, FileId> = HashMap::new();
    history.db.read(|index| {
        if let Some(past) = view.past() {
            for &id in own.iter().take(related::OWN_COMMITS as usize).filter(|&&id| !lineup.is_recent(id)) {
                commits.push(lineup.commit(index, &past.ancestry, id)?);
            }
        }
        for name in groups.iter().flatten().map(String::as_str).chain([path]).filter(|name| lineup.find(name).is_none())
        {
            let id = index.path_id(name)?.map_or(UNTRACKED - others.len() as FileId, |id| lineup.present_id(id));
            others.entry(name).or_insert(id);
        }
        Ok(())
    })?;
    let id_of = |name: &str| lineup.find(name).map_or_else(|| others[name], |file| file.id);
    let target = File { id: id_of(path), path, text_bytes: 0 };
    let group_ids = |paths: &Vec<String>| {
        paths.iter().map(|name| if earlier.contains(name) { target.id } else { id_of(name) }).collect()
    };
    let groups: Vec<Vec<FileId>> = groups.iter().map(group_ids).collect();
    let untracked =
        others.iter().filter(|(_, id)| **id <= UNTRACKED).map(|(path, &id)| File { id, path, text_bytes: 0 });
    let files: Vec<_> = lineup
        .tracked
        .iter()
        .map(|file| File { id: file.id, path: &file.path, text_bytes: 0 })
        .chain(untracked)
        .collect();
    // Looking at the few best on disk costs less than a status would.
    let mut ranked = related::rank(&target, &files, &commits, &groups, limit.saturating_add(20));
    ranked.retain(|file| view.look.root().join(&file.path).is_file());
    ranked.truncate(limit);
    Ok(ranked)
}
