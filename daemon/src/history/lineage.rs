//! Files through their renames.

use std::{collections::BTreeSet, sync::Arc};

use hookctl_wire::Result;

use super::{Ancestry, History};
use crate::store::{Index, Sql};

/// The most names that are followed back for one question, which a large folder could otherwise make endless.
const NAMES: usize = 2000;

/// The index, seen from one tip.
#[derive(Clone)]
pub struct Past {
    pub history: Arc<History>,
    pub ancestry: Arc<Ancestry>,
}

impl Past {
    pub fn read<T>(&self, act: impl FnOnce(&Index) -> Sql<T>) -> Result<T> {
        self.history.db.read(act)
    }

    /// The commits that changed any of these files or folders, in git's order.
    pub fn changing<'a>(&self, paths: impl IntoIterator<Item = &'a str>) -> Result<Vec<u32>> {
        let ids = self.read(|index| paths.into_iter().map(|path| index.changing(path)).collect::<Sql<Vec<_>>>())?;
        Ok(self.ancestry.arrange(ids.concat()))
    }

    /// Those of `ids` that are not in the history of `base`. All of them, if the index doesn't know it.
    pub fn after(&self, base: Option<&str>, mut ids: Vec<u32>) -> Result<Vec<u32>> {
        if let Some((base, &floor)) =
            base.map(|hash| self.history.id(hash)).transpose()?.flatten().zip(ids.iter().min())
        {
            let reaches = self.history.graph().reaches(base, floor);
            ids.retain(|&id| !reaches(id));
        }
        Ok(ids)
    }

    /// The paths from which a file, or the files in a folder, came here.
    pub fn former_names(&self, path: &str) -> Result<BTreeSet<String>> {
        self.read(|index| {
            let (mut names, mut waiting) = (BTreeSet::new(), vec![(path.to_owned(), u32::MAX)]);
            while let Some((name, before)) = waiting.pop().filter(|_| names.len() < NAMES) {
                for rename in index.renames_to(&name)? {
                    let counts = rename.commit < before && self.ancestry.contains(rename.commit);
                    if counts
                        && !hookctl_capture::paths::is_within(&rename.old, path)
                        && names.insert(rename.old.clone())
                    {
                        waiting.push((rename.old, rename.commit));
                    }
                }
            }
            Ok(names)
        })
    }

    /// The names that the file at `path` in commit `base` went on to have, in order.
    pub fn later_names(&self, path: &str, base: Option<&str>) -> Result<Vec<String>> {
        let (mut names, mut floor) = (Vec::<String>::new(), 0);
        loop {
            let mut renames = self.read(|index| index.renames_from(names.last().map_or(path, String::as_str)))?;
            renames.retain(|rename| rename.commit >= floor && self.ancestry.contains(rename.commit));
            let first = self.after(base, renames.iter().map(|rename| rename.commit).collect())?.into_iter().min();
            let Some(rename) = renames.into_iter().find(|rename| Some(rename.commit) == first) else {
                return Ok(names);
            };
            floor = rename.commit + 1;
            names.push(rename.new);
        }
    }
}
