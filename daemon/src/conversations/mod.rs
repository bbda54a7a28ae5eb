//! Agents' conversations: recording and importing them, and finding the one behind a commit.

mod additions;
pub mod commits;
pub mod import;
mod projects;
pub mod recording;

use hookctl_capture::{RepoPath, conversation::name, record::EntryKind};
use hookctl_wire::Result;

pub use self::additions::Caches;
use crate::{
    answer::{ConversationView, Handoff},
    memory::entry::Entry,
    store::{Filter, agent_matches},
    tree::{Tree, places},
};

/// How many of a worktree's newest are looked through for one by a certain agent.
const CANDIDATES: usize = 200;

pub fn newest(tree: &Tree, limit: usize) -> Result<Vec<Entry>> {
    tree.repo.read(|memory| {
        memory.newest_conversations(limit)?.into_iter().filter_map(|n| memory.entry(n).transpose()).collect()
    })
}

/// The newest that edited a file, or anything in a folder, under any of its names.
pub fn on(tree: &Tree, path: &RepoPath, agent: Option<&str>, limit: usize) -> Result<Vec<Entry>> {
    if tree.repo.read(|memory| memory.first_conversation())?.is_none() {
        return Ok(Vec::new());
    }
    let paths = [path.clone()].into_iter().chain(places::earlier_names(tree, path)?).collect();
    let filter =
        Filter { kind: Some(EntryKind::Conversation), agent: agent.map(str::to_owned), paths, ..Filter::default() };
    let mut found = Vec::new();
    tree.repo.read(|memory| {
        memory.each_entry(&filter, |entry| {
            found.push(entry);
            Ok(found.len() < limit)
        })
    })?;
    Ok(found)
}

/// The conversation that whoever asks should know of: this worktree's last.
///
/// `listener` is the asking conversation's key. One that has lost its context gets its own digest back, whatever went
/// on beside it. One that has only just begun is told of the one before.
pub fn handoff(tree: &Tree, listener: Option<&str>, agent: Option<&str>) -> Result<Option<Handoff>> {
    let session = listener.map(|key| name(key.split('/').next().unwrap_or(key)));
    tree.repo.read(|memory| {
        let own = session.as_ref().map(|session| memory.conversation_of(session)).transpose()?.flatten();
        let worktree = tree.look.layout().worktree_name();
        let newest = memory.newest_conversations_in(&worktree, if agent.is_some() { CANDIDATES } else { 2 })?;
        let mut found = Vec::new();
        for n in own.into_iter().chain(newest) {
            let entry = memory.entry(n)?.filter(|entry| agent.is_none_or(|agent| agent_matches(&entry.agent, agent)));
            let Some((entry, digest)) = entry.as_ref().and_then(|entry| Some((entry, entry.conversation()?))) else {
                continue;
            };
            let is_own = own == Some(n);
            if is_own && digest.has_just_begun() {
                continue;
            }
            let (id, agent, branch) = (entry.id.clone(), entry.agent.clone(), entry.branch.clone());
            found.push(Handoff {
                id,
                agent,
                branch,
                conversation: ConversationView { commits: None, ..digest.into() },
                is_own,
                before: None,
            });
            // A bare request may be the asker's own, which a question over MCP doesn't say.
            if found.len() == 2 || listener.is_some() || !digest.has_just_begun() {
                break;
            }
        }
        let mut found = found.into_iter();
        Ok(found.next().map(|last| Handoff { before: found.next().map(Box::new), ..last }))
    })
}
