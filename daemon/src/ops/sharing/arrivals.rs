//! Carries where an entry's or a failure's work went. Another clone never gets a squashed or rebased commit, so it
//! couldn't find that out.

use hookctl_capture::snapshot::Position;
use hookctl_wire::Result;
use serde::{Deserialize, Serialize};

use crate::{
    memory::failure::TreeRef,
    ops::view::View,
    store::{Memory, Sequel, Sql},
};

/// These stand beside the other fields of an entry or a sighting.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Arrivals {
    /// The commit that the work went into, where the record is older than that.
    #[serde(skip_serializing_if = "Option::is_none")]
    next_commit: Option<String>,
    /// Other commits that hold the work.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    landed_in: Vec<String>,
}

impl Arrivals {
    pub fn of_entry(view: &View, id: &str, made: &Position) -> Result<Self> {
        // Asking is what finds them. Memory can be exported even where git can't read the repository.
        let _ = view.is_elsewhere(id, made);
        let next_commit = view.read(|memory| memory.sequel(id))?.and_then(|sequel| sequel.next);
        Ok(Self { landed_in: landings(view, next_commit.as_ref().or(made.commit.as_ref()))?, next_commit })
    }

    /// The snapshot stays behind, so the sighting moves to the commit that took its edits.
    pub fn of_sighting(view: &View, seen: &mut TreeRef) -> Result<Self> {
        if let (Ok(work), Ok(here)) = (view.work_of_tree(seen), view.look.position()) {
            let _ = view.contains(&here, &work);
            seen.position = work;
        }
        Ok(Self { next_commit: None, landed_in: landings(view, seen.position.commit.as_ref())? })
    }

    pub fn hashes(&mut self) -> impl Iterator<Item = &mut String> {
        self.next_commit.iter_mut().chain(&mut self.landed_in)
    }

    pub fn store(&self, memory: &Memory, owner: &str, made: &Position) -> Sql<()> {
        if let Some(sequel) = Sequel::after(made).filter(|_| self.next_commit.is_some())
            && memory.sequel(owner)?.is_none()
        {
            memory.set_sequel(owner, Some(&Sequel { next: self.next_commit.clone(), ..sequel }))?;
        }
        let Some(work) = self.next_commit.as_ref().or(made.commit.as_ref()) else { return Ok(()) };
        self.landed_in.iter().try_for_each(|landed| memory.add_landing(work, landed))
    }
}

fn landings(view: &View, commit: Option<&String>) -> Result<Vec<String>> {
    let Some(commit) = commit else { return Ok(Vec::new()) };
    view.read(|memory| {
        let rewritten = memory.rewritten(commit)?;
        let mut landings = memory.landings(&rewritten)?;
        landings.extend(Some(rewritten).filter(|rewritten| rewritten != commit));
        Ok(landings)
    })
}
