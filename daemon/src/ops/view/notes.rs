//! Notes for a person to look over, and to write.

use hookctl_capture::{agent, prepare::Input};
use hookctl_wire::{
    Result,
    op::{self, EntryState, Search},
};

use crate::{
    answer::{
        Answer,
        view::{Note, View},
    },
    notes::{self, code::Quoter},
    ops::{
        Request,
        capture::{self, Source},
        search,
    },
    store::Filter,
    tree::Tree,
};

/// Counting stops here, so that it costs no more than a few pages of the list.
const COUNTED: usize = 100;

pub fn list(Request { tree, daemon, .. }: &Request, asked: &Search) -> Result<View> {
    // An agent can hide any kind of entry, and a person pin any.
    let filter = Filter { only_notes: asked.state.is_none(), ..search::filter(tree, asked)? };
    let (found, mut quoter) = (search::find(tree, &daemon.meaning, asked, filter)?, Quoter::new(tree));
    let notes = found.results.into_iter().map(|entry| Ok(Note { code: quoter.code_of(&entry)?, entry }));
    Ok(View::Notes { notes: notes.collect::<Result<_>>()?, more: found.more, remarks: found.remarks })
}

pub fn queue(tree: &Tree) -> Result<View> {
    let count = |state| {
        notes::search::newest(tree, &Filter { state: Some(state), ..Filter::default() }, COUNTED).map(|all| all.len())
    };
    Ok(View::Queue {
        changed: count(EntryState::Changed)?,
        gone: count(EntryState::Gone)?,
        hidden: count(EntryState::Hidden)?,
        pinned: count(EntryState::Pinned)?,
        limit: COUNTED,
    })
}

/// Nothing is queued where this fails: the page keeps the text, and its author sees why.
pub fn store(request: &Request, note: &op::Note, pinned: bool, private: bool) -> Result<Answer> {
    let input = Input { pinned, private, ..capture::input_of(note, agent::USER)? };
    let prepared = hookctl_capture::prepare::prepare(request.tree.look.layout(), &request.tree.cwd, input)?;
    Ok(match capture::store(request, prepared.capture, Source::CommandLine, prepared.warnings)? {
        Answer::Captured(it) => View::Noted { id: it.entry.id, known: it.known, warnings: it.warnings }.into(),
        other => other,
    })
}
