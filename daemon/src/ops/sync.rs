//! The daemon's part of `sync`.

use std::collections::BTreeMap;

use hookctl_wire::{Result, sync::Step};

use super::sharing::{despite_git, landings_of};
use crate::{
    answer::Answer,
    memory::entry::Entry,
    notes::next_commit,
    sharing::team,
    tree::{Tree, branches, traces},
};

pub fn step(tree: &Tree, step: &Step) -> Result<Answer> {
    Ok(match step {
        Step::Survey => {
            // A note that was waiting for its commit is news once it has it.
            next_commit::settle_all(tree).and_then(|()| tree.repo.save_findings())?;
            Answer::Survey(team::survey(tree)?)
        }
        Step::List { afresh } => Answer::Outbox(team::list(tree, *afresh)?),
        Step::Exchange { tip, send } => {
            let settle = |entries: &[Entry]| settle(tree, entries);
            Answer::Exchange(team::exchange(tree, tip.as_deref(), send.then_some(&settle))?)
        }
    })
}

/// Stores what teammates will need to tell whether they have the work of these notes.
fn settle(tree: &Tree, entries: &[Entry]) -> Result<()> {
    let mut traces = BTreeMap::new();
    for entry in entries.iter().filter(|entry| !entry.arrived) {
        if !branches::is_on_a_main_line(tree, &entry.position())?
            && let Some(work) = landings_of(tree, entry)?.next_commit.or_else(|| entry.commit.clone())
            && !traces.contains_key(&work)
        {
            traces.insert(work.clone(), despite_git(tree, traces::of(tree, &work))?.flatten());
        }
    }
    let traces = Vec::from_iter(traces.iter().filter_map(|(work, trace)| Some((work, trace.as_ref()?))));
    if !traces.is_empty() {
        tree.repo.write(|memory| traces.iter().try_for_each(|(work, trace)| memory.add_trace(work, trace)))?;
    }
    tree.repo.save_findings()
}
