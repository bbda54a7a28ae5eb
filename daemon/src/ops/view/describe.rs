//! Stored entries, failures and commits as they stand in the asking work tree.

use hookctl_capture::{agent, record::EntryKind, redact::redact, snapshot::Position};
use hookctl_wire::Result;

use super::{Asking, Tree, View};
use crate::{
    git::log::Summary,
    history::{History, lineage::Past},
    memory::{
        anchor::State,
        entry::{Detail, Entry},
        failure::{self, Failure, TreeRef},
    },
    ops::answer::{CommitView, EntryView, FailureView, FileView},
};

/// For a commit, and for the files of an entry whose changes are traced to commits.
const LISTED_FILES: usize = 20;
/// How far back a commit's rewritten twin is looked for.
const REWRITE_DEPTH: usize = 200;

impl View<'_> {
    /// The successors that have replaced an entry here.
    pub fn superseded_by(&self, id: &str) -> Result<Vec<String>> {
        let mut in_force = Vec::new();
        for (successor, (commit, branch)) in self.read(|memory| memory.successors(id))? {
            in_force.extend((!self.is_elsewhere(&successor, &Position { commit, branch })?).then_some(successor));
        }
        Ok(in_force)
    }

    /// The entry, if recall and search show it.
    pub fn live_entry(&self, n: i64) -> Result<Option<Entry>> {
        let Some(entry) = self.read(|memory| memory.entry(n))?.filter(|entry| !entry.hidden) else { return Ok(None) };
        Ok(self.superseded_by(&entry.id)?.is_empty().then_some(entry))
    }

    /// Unless `whole`, a run's output and a diff's patch are left out.
    pub fn describe(&self, entry: Entry, whole: bool) -> Result<EntryView> {
        let commit = entry.commit.as_deref().map(|commit| self.rewritten_unheard(commit)).transpose()?;
        let mut files = Vec::new();
        for anchor in &entry.files {
            let mut file = self.place(anchor, commit.as_deref())?;
            if file.state != State::Current && files.len() < LISTED_FILES {
                file.changed_by = self.culprits(anchor, &file, commit.as_deref())?;
            }
            files.push(file);
        }
        let (mut results, patch) = match entry.detail {
            Some(Detail::Run(results)) => (Some(results), None),
            Some(Detail::Patch(patch)) => (None, Some(patch).filter(|_| whole)),
            None => (None, None),
        };
        results.iter_mut().filter(|_| !whole).for_each(|results| results.excerpt.clear());
        let position = Position { commit, branch: entry.branch };
        Ok(EntryView {
            elsewhere: self.is_elsewhere(&entry.id, &position)?,
            superseded_by: self.superseded_by(&entry.id)?,
            id: entry.id,
            kind: entry.kind,
            message: entry.message,
            agent: entry.agent,
            tags: entry.tags,
            created_at: entry.created_at,
            commit: position.commit,
            branch: position.branch,
            pinned: entry.pinned,
            files,
            hidden: entry.hidden,
            repeats: entry.repeats,
            author: None,
            passage: None,
            results,
            patch,
        })
    }

    /// Follows an amend or rebase that no hook reported. Both keep a commit's author and date, and mostly its subject.
    fn rewritten_unheard(&self, hash: &str) -> Result<String> {
        let Some(past) = self.past() else { return Ok(hash.to_owned()) };
        let Some(id) = past.history.id(hash)?.filter(|&id| !past.ancestry.contains(id)) else {
            return Ok(hash.to_owned());
        };
        // While a branch still holds it, its twin here is a cherry-pick.
        let refs = self.look.refs()?;
        let tips: Vec<_> = refs.local_tips().map(|tip| past.history.id(tip)).collect::<Result<_>>()?;
        let graph = past.history.graph();
        if tips.into_iter().flatten().any(|tip| graph.reaches(tip, id)(id)) {
            return Ok(hash.to_owned());
        }
        let later = past
            .ancestry
            .newest_first()
            .take(REWRITE_DEPTH)
            .filter(|&other| other > id && graph.author(other) == graph.author(id));
        past.read(|index| {
            let (old, mut same_parents) = (index.commit(id)?, None);
            for other in later {
                let new = index.commit(other)?;
                if new.date == old.date && new.subject == old.subject {
                    return Ok(new.hash);
                }
                let is_amended = new.date == old.date && graph.parents(other) == graph.parents(id);
                if is_amended && index.paths_of(id, LISTED_FILES)? == index.paths_of(other, LISTED_FILES)? {
                    same_parents = Some(new.hash);
                }
            }
            Ok(same_parents.unwrap_or(old.hash))
        })
    }

    pub fn describe_failure(&self, failure: Failure) -> Result<FailureView> {
        let here = TreeRef {
            position: self.look.position()?,
            worktree: self.look.layout().worktree_name(),
            ..TreeRef::default()
        };
        let asking = Asking { at: &here, files: Tree::Folder(self.look.root()) };
        // Its latest sighting here, or else where the latest one's work is.
        let (mut elsewhere, mut branch) = (true, None);
        for seen in failure.sightings.iter().rev() {
            let Some(work) = self.work_lacked(asking, &failure, seen)? else {
                (elsewhere, branch) = (false, seen.position.branch.clone());
                break;
            };
            branch = branch.or(work.branch).or_else(|| seen.position.branch.clone());
        }
        let renamed = self.renamed_file(&failure)?;
        let mut fix = failure.fix;
        for commit in fix.iter_mut().flat_map(|fix| &mut fix.commits) {
            *commit = self.read(|memory| memory.rewritten(commit))?;
        }
        Ok(FailureView {
            elsewhere,
            branch,
            id: failure.id,
            name: failure.name,
            file: renamed.or(failure.file),
            line: failure.line,
            message: failure.message,
            state: failure.state,
            command: failure.command,
            cwd: failure.scope.cwd,
            count: failure.count,
            first_seen: failure.first_seen,
            last_seen: failure.last_seen,
            last_pass: failure.last_pass.filter(|_| failure.state != failure::State::Fixed),
            fix,
            resolution: failure.resolution,
            run: failure.run,
        })
    }

    /// Open failures first, and among equals those of this branch.
    pub fn describe_failures(&self, failures: impl IntoIterator<Item = Failure>) -> Result<Vec<FailureView>> {
        let mut described: Vec<_> =
            failures.into_iter().map(|failure| self.describe_failure(failure)).collect::<Result<_>>()?;
        described.sort_by_key(|failure| (failure.state == failure::State::Fixed, failure.elsewhere, failure.state));
        Ok(described)
    }

    /// What its hook heard, else what its trailers say. Git's answer stands even where memory can't be read.
    fn agent_of(&self, hash: &str, signed: Option<String>) -> String {
        self.read(|memory| memory.credit(hash)).ok().flatten().or(signed).unwrap_or_else(|| agent::USER.into())
    }

    pub fn describe_commit(&self, commit: Summary) -> Result<CommitView> {
        let signed =
            |past: &Past| past.read(|index| index.id(&commit.hash)?.map_or(Ok(None), |id| Ok(index.commit(id)?.agent)));
        let agent = self.agent_of(&commit.hash, self.past().map(signed).transpose()?.flatten());
        Ok(CommitView {
            agent,
            subject: redact(&commit.subject).into_owned(),
            hash: commit.hash,
            author: commit.author,
            date: commit.date,
        })
    }

    /// An indexed commit in the shape of an entry, as search gives it.
    pub fn commit_as_entry(&self, history: &History, id: u32) -> Result<EntryView> {
        let (stored, message, paths) =
            history.db.read(|index| Ok((index.commit(id)?, index.message(id)?, index.paths_of(id, LISTED_FILES)?)))?;
        let agent = self.agent_of(&stored.hash, stored.agent.clone());
        let commit = history.authors(&self.look)?.summary(stored);
        let file = |path: String| FileView {
            state: if self.exists(&path) { State::Current } else { State::Gone },
            path,
            lines: None,
            changed_by: Vec::new(),
        };
        Ok(EntryView {
            id: commit.hash.clone(),
            kind: EntryKind::GitCommit,
            message: message.trim().to_owned(),
            agent,
            tags: Vec::new(),
            created_at: commit.date.parse().unwrap_or_default(),
            commit: Some(commit.hash),
            branch: None,
            elsewhere: self.past().is_some_and(|past| !past.ancestry.contains(id)),
            pinned: false,
            files: paths.into_iter().map(file).collect(),
            hidden: false,
            superseded_by: Vec::new(),
            repeats: 0,
            author: Some(commit.author),
            passage: None,
            results: None,
            patch: None,
        })
    }
}
