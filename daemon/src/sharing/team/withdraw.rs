//! What `forget` means for the team's copies.

use hookctl_capture::team::Mirror;
use hookctl_wire::Result;

use crate::{
    answer::Change,
    memory::merge::{Known, Standing},
    tree::Tree,
};

/// Only its author erases a note for everyone.
pub(super) fn forgotten(standing: Standing, is_author: bool) -> Standing {
    if is_author { Standing::erased() } else { Standing { hidden: standing.hidden.turned(true), ..standing } }
}

/// Before the entries or failures with these ids are erased here: notes what the next sync is to do, and tells that.
pub fn withdraw(tree: &Tree, ids: &[String]) -> Result<Option<Change>> {
    let (name, facts) = (tree.author(), tree.repo.facts()?);
    let sightings = ids.iter().filter_map(|id| facts.sightings.get(id.as_str())).flatten();
    let failing = Vec::from_iter(sightings.map(|it| &facts.runs[it.run].id));
    let mut wishes: Vec<(String, Standing)> = Vec::new();
    tree.repo.read(|memory| {
        for id in ids {
            if let Some((entry, known)) = memory.entries_by_id(id)?.pop().zip(memory.standing(id)?) {
                let is_author = known.is_author || entry.author.is_none() || entry.author == name;
                wishes.push((id.clone(), forgotten(known.standing, is_author)));
            }
        }
        let is_hit = |(run, entry, _): &(_, hookctl_capture::EntryId, _)| {
            ids.iter().any(|id| id == &**entry) || failing.contains(&run)
        };
        wishes.extend(memory.sent_runs()?.into_iter().filter(is_hit).map(|(run, ..)| (run.into(), Standing::erased())));
        Ok(())
    })?;
    if wishes.is_empty() {
        return Ok(None);
    }
    tree.repo.write(|memory| {
        wishes.iter().try_for_each(|(id, standing)| {
            memory.set_standing(id, &Known { standing: standing.clone(), ..Known::default() })?;
            memory.set_unsent(id, true)
        })
    })?;
    Mirror::of(&tree.repo.folder).discard()?;
    Ok(Some(if wishes.iter().all(|(_, standing)| standing.erased) { Change::Erased } else { Change::Hidden }))
}
