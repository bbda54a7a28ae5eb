//! Adds events to the stored conversation, whether a hook or a transcript gave them.

use hookctl_capture::{
    conversation::{self, Batch, Written},
    print::Print,
    record::{Anchor, Capture, EntryKind},
    snapshot::Position,
};
use hookctl_ranking::words::Analyzer;
use hookctl_transcripts::Event;
use hookctl_wire::Result;
use jiff::Timestamp;

use crate::{
    memory::{
        conversation::{Digest, Source, id},
        entry::{Detail, Entry},
    },
    store::{Memory, Sql},
    tree::Tree,
};

/// Clean events of one conversation.
pub struct Update {
    pub agent: String,
    pub author: Option<String>,
    pub session: String,
    pub worktree: String,
    /// As much of it as is known.
    pub position: Position,
    pub events: Vec<(Timestamp, Event<Written>)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    None,
    Began,
    Continued,
}

pub fn hear(tree: &Tree, capture: &Capture, batch: &Batch) -> Result<()> {
    if conversation::is_off(&tree.repo.folder) {
        return Ok(());
    }
    // A queued capture may have outlived its worktree.
    let is_here = tree.look.layout().worktree_name() == batch.worktree;
    let update = Update {
        agent: capture.agent.clone(),
        author: tree.author(),
        session: batch.session.clone(),
        worktree: batch.worktree.clone(),
        position: if is_here { tree.look.position()? } else { Position::default() },
        events: batch.events.iter().map(|event| (capture.at, event.clone())).collect(),
    };
    tree.repo.write(|memory| update.apply(memory, Source::Hook(batch.turn), &mut Analyzer::new()).map(drop))
}

impl Update {
    /// Applying it again changes nothing, and neither does applying it to a conversation that was forgotten.
    pub fn apply(&self, memory: &Memory, source: Source, analyzer: &mut Analyzer) -> Sql<Effect> {
        let id = id(&self.agent, &self.session);
        if self.events.is_empty() || memory.is_erased(&id)? {
            return Ok(Effect::None);
        }
        let known = memory.entries_by_id(&id)?.pop();
        let before =
            known.as_ref().and_then(Entry::conversation).cloned().unwrap_or_else(|| Digest::new(&self.session));
        // It is where it last spoke. An edit may be a subagent's in a worktree of its own, and a transcript only tells
        // where it began.
        let has_spoken = self.events.iter().any(|(at, event)| !event.is_edit() && *at >= before.updated());
        let worktree = memory.worktree_of(&id)?.filter(|_| source == Source::Transcript || !has_spoken);
        let position = match &known {
            Some(known) if worktree.is_some() && known.position() != Position::default() => known.position(),
            _ => self.position.clone(),
        };
        let digest = before.clone().fold(source, &self.events);
        let (updated, is_changed) = (digest.updated(), digest != before);
        if is_changed {
            let anchor = |path: &_| Anchor {
                path: Clone::clone(path),
                lines: None,
                print: Some(Print::default()),
                symbol: None,
                shape: None,
            };
            let entry = Entry {
                id: id.clone(),
                kind: EntryKind::Conversation,
                message: digest.task().to_owned(),
                agent: self.agent.clone(),
                author: self.author.clone(),
                private: false,
                arrived: false,
                tags: Vec::new(),
                created_at: digest.started(),
                commit: position.commit,
                branch: position.branch,
                pinned: known.as_ref().is_some_and(|known| known.pinned),
                hidden: known.as_ref().is_some_and(|known| known.hidden),
                repeats: 0,
                files: digest.files.iter().map(anchor).collect(),
                supersedes: Vec::new(),
                detail: Some(Detail::Conversation(digest.into())),
            };
            memory.put(&entry, analyzer)?;
        }
        let n = memory.put_conversation(&id, &self.session, worktree.as_ref().unwrap_or(&self.worktree), updated)?;
        for (at, event) in &self.events {
            if let Event::Edit(written) = event {
                memory.add_written(n, *at, written)?;
            }
        }
        Ok(match known {
            None => Effect::Began,
            Some(_) if is_changed => Effect::Continued,
            Some(_) => Effect::None,
        })
    }
}
