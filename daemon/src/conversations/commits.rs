//! Ties commits and conversations together. Nothing of that is stored, so an amend, a rebase or a squash needs no
//! hook, and no git process is started for a commit or a conversation.

use std::{cmp::Reverse, collections::hash_map, rc::Rc, sync::Arc};

use foldhash::{HashMap, HashSet};
use hookctl_capture::{CommitId, conversation::LineHash};
use hookctl_wire::{Error, Result};
use jiff::Timestamp;

use super::{Caches, additions};
use crate::{
    answer::{Behind, EntryView},
    git::odb::Odb,
    history::History,
    memory::conversation::{
        Digest,
        authorship::{Addition, Claim, Mark},
    },
    store::Sql,
    tree::{STILL_INDEXING, Tree},
};

/// Of the commits that changed a conversation's files after it began, how many of the earliest are looked at.
const CANDIDATES: usize = 500;
/// How many requests are named for one commit.
const REQUESTS: usize = 3;
/// How much earlier than a conversation's first event one of its commits may be dated, in seconds.
const SLACK: i64 = 3;

/// Answers for one request.
pub struct Authors<'a> {
    tree: &'a Tree<'a>,
    caches: &'a Caches,
    odb: Odb,
    /// When the earliest conversation began, in seconds.
    since: i64,
    claims: HashMap<CommitId, Rc<[Claim]>>,
}

impl<'a> Authors<'a> {
    /// `None` where there is no conversation.
    pub fn open(tree: &'a Tree<'a>, caches: &'a Caches) -> Result<Option<Self>> {
        let Some(since) = tree.repo.read(|memory| memory.first_conversation())? else { return Ok(None) };
        let odb = Odb::open(tree.look.layout(), tree.look.head()?.commit.as_ref())?;
        Ok(Some(Self { tree, caches, odb, since: since / 1_000_000 - SLACK, claims: HashMap::default() }))
    }

    fn marks(&self, addition: &Addition) -> Result<Vec<Mark>> {
        // In the table's order, a large commit reads each page once.
        let lines = std::collections::BTreeSet::from_iter(addition.lines.keys());
        let of_lines = |memory: &crate::store::Memory| -> Sql<Vec<_>> {
            lines.iter().map(|&&line| memory.marks(line, addition.deadline())).collect()
        };
        Ok(self.tree.repo.read(of_lines)?.concat())
    }

    fn claims(&mut self, hash: &CommitId) -> Result<Rc<[Claim]>> {
        if let Some(known) = self.claims.get(hash) {
            return Ok(Rc::clone(known));
        }
        let Some(commit) = self.odb.commit(hash)?.filter(|commit| commit.committed >= self.since) else {
            return Ok(Rc::default());
        };
        let addition = additions::of(&self.odb, self.caches, &commit)?;
        let mut marks = self.marks(&addition)?;
        // A rewrite that is in doubt still counts if the commit leaves all of its lines in the file.
        let rewrites: HashMap<_, _> = marks.iter().filter_map(|mark| Some((mark.rewrite?, *mark))).collect();
        let doubtful: Vec<_> = rewrites.into_iter().filter(|(_, mark)| addition.doubts(mark, &marks)).collect();
        let held = if doubtful.is_empty() { HashSet::default() } else { additions::all_lines(&self.odb, &commit)? };
        for (rewrite, _) in doubtful {
            if !self.tree.repo.read(|memory| memory.rewritten_file(rewrite))?.iter().all(|line| held.contains(line)) {
                marks.retain(|mark| mark.rewrite != Some(rewrite));
            }
        }
        Ok(Rc::clone(self.claims.entry(hash.clone()).or_insert(addition.claims(&marks).into())))
    }

    /// The requests behind a commit, or behind these of its lines if a conversation wrote any of them.
    pub fn behind(&mut self, commit: &CommitId, lines: &HashMap<LineHash, usize>) -> Result<Vec<Behind>> {
        let claims = self.claims(commit)?.concat();
        let narrowed: Claim = claims.iter().filter(|(mark, _)| lines.contains_key(&mark.line)).copied().collect();
        self.requests(if narrowed.is_empty() { &claims } else { &narrowed })
    }

    pub fn behind_uncommitted(&self, lines: HashMap<LineHash, usize>) -> Result<Vec<Behind>> {
        let addition = Addition { authored: i64::MAX, committed: i64::MAX, lines };
        self.requests(&addition.claims(&self.marks(&addition)?).concat())
    }

    /// Those that led to the most come first.
    fn requests(&self, marks: &Claim) -> Result<Vec<Behind>> {
        let (mut entries, mut found) = (HashMap::default(), Vec::<(usize, Behind)>::new());
        for (mark, weight) in marks {
            let entry = match entries.entry(mark.conversation) {
                hash_map::Entry::Occupied(known) => known.into_mut(),
                hash_map::Entry::Vacant(new) => {
                    new.insert(self.tree.repo.read(|memory| memory.entry(mark.conversation))?)
                }
            };
            let Some((entry, digest)) =
                entry.as_ref().filter(|it| !it.hidden).and_then(|it| Some((it, it.conversation()?)))
            else {
                continue;
            };
            let request = digest.request_at(Timestamp::from_microsecond(mark.at).unwrap_or_default());
            match found.iter_mut().find(|(_, it)| it.conversation == entry.id && it.request == request) {
                Some((sum, _)) => *sum += weight,
                None if request.is_empty() => {}
                None => {
                    let (conversation, agent, task) = (entry.id.clone(), entry.agent.clone(), digest.task().to_owned());
                    found.push((*weight, Behind { conversation, agent, request: request.to_owned(), task }));
                }
            }
        }
        found.sort_by_key(|(weight, _)| Reverse(*weight));
        Ok(found.into_iter().take(REQUESTS).map(|(_, behind)| behind).collect())
    }
}

/// Finds conversations' commits among those that HEAD or a branch holds.
struct Finder<'a> {
    authors: Authors<'a>,
    history: Arc<History>,
    is_held: Vec<bool>,
    /// By path: the held commits that changed it, with their times.
    changing: HashMap<String, Vec<(i64, u32)>>,
}

impl<'a> Finder<'a> {
    /// Other branches count as far as they have been indexed.
    fn open(tree: &'a Tree<'a>, caches: &'a Caches) -> Result<Option<Self>> {
        let Some(authors) = Authors::open(tree, caches)? else { return Ok(None) };
        let (history, refs) = (tree.history()?, tree.look.refs()?);
        let mut tips = Vec::from_iter(tree.past().map(|past| past.ancestry.tip()));
        // A remote's branch may still hold what has been amended here.
        for (_, tip) in refs.local_branches() {
            tips.extend(history.id(tip)?);
        }
        let graph = history.graph();
        let mut is_held = vec![false; graph.len() as usize];
        while let Some(id) = tips.pop() {
            if is_held.get_mut(id as usize).is_some_and(|seen| !std::mem::replace(seen, true)) {
                tips.extend(graph.parents(id));
            }
        }
        drop(graph);
        Ok(Some(Self { authors, history, is_held, changing: HashMap::default() }))
    }

    /// The earliest `limit`, oldest first. `n` is the conversation's number.
    fn commits(&mut self, n: i64, digest: &Digest, limit: usize) -> Result<Vec<CommitId>> {
        let (mut candidates, since) = (Vec::new(), digest.started().as_second() - SLACK);
        for path in &digest.files {
            if !self.changing.contains_key(path.as_str()) {
                let (ids, graph) = (self.history.db.read(|index| index.changing(path))?, self.history.graph());
                let held = ids.into_iter().filter(|&id| self.is_held.get(id as usize) == Some(&true));
                self.changing.insert(path.to_string(), held.map(|id| (graph.committed(id), id)).collect());
            }
            candidates.extend(self.changing[path.as_str()].iter().filter(|(time, _)| *time >= since));
        }
        candidates.sort_unstable();
        candidates.dedup();
        let mut found = Vec::new();
        for (_, id) in candidates.into_iter().take(CANDIDATES) {
            self.authors.tree.look.cancel.check()?;
            let hash = self.history.db.read(|index| index.commit(id))?.hash.into();
            let is_its = self.authors.claims(&hash)?.iter().any(|claim| claim[0].0.conversation == n);
            found.extend(is_its.then_some(hash));
            if found.len() == limit {
                break;
            }
        }
        Ok(found)
    }
}

/// Fills in the commits of the entries that are conversations.
pub fn add_to<'v>(tree: &Tree, caches: &Caches, views: impl IntoIterator<Item = &'v mut EntryView>) -> Result<()> {
    let views: Vec<_> =
        views.into_iter().filter(|view| view.conversation.is_some() && !view.files.is_empty()).collect();
    if views.is_empty() {
        return Ok(());
    }
    let (refs, branches) = (tree.look.refs()?, HashSet::from_iter(views.iter().filter_map(|it| it.branch.as_deref())));
    for (_, tip) in refs.local_branches().filter(|(name, _)| branches.contains(name)) {
        tree.indexed(tip);
    }
    let Some(mut finder) = Finder::open(tree, caches)? else { return Ok(()) };
    for view in views {
        let stored = tree.repo.read(|memory| memory.numbered_conversation(&view.id))?;
        if let Some(((n, digest), conversation)) = stored.zip(view.conversation.as_mut()) {
            conversation.commits = Some(finder.commits(n, &digest, usize::MAX)?);
        }
    }
    Ok(())
}

/// Counts, and unless `dry_run` removes, the conversations that ended before `cutoff` and have no commit.
pub fn prune(tree: &Tree, caches: &Caches, cutoff: Timestamp, dry_run: bool) -> Result<usize> {
    let old = tree.repo.read(|memory| memory.conversations_before(cutoff))?;
    if old.is_empty() {
        return Ok(0);
    }
    let unindexed = tree.look.refs()?.local_branches().filter(|(_, tip)| tree.indexed(tip).is_none()).count();
    if unindexed > 0 || tree.is_partial() {
        return Err(Error::failed(format!(
            "old conversations can't be told from those with commits. {STILL_INDEXING}"
        ))
        .hint("Nothing was removed. Try again once `hookctl status` shows that indexing is done."));
    }
    let Some(mut finder) = Finder::open(tree, caches)? else { return Ok(0) };
    let mut doomed = Vec::new();
    for n in old {
        let entry = tree.repo.read(|memory| memory.entry(n))?;
        if let Some(digest) = entry.as_ref().and_then(|entry| entry.conversation()) {
            doomed.extend(finder.commits(n, digest, 1)?.is_empty().then_some(n));
        }
    }
    if !dry_run {
        tree.repo.write(|memory| memory.remove_conversations(&doomed))?;
    }
    Ok(doomed.len())
}
