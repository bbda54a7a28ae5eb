//! A work tree's verdicts from one request to the next.

use std::{
    path::Path,
    sync::{Arc, OnceLock, Weak},
};

use foldhash::HashMap;
use hookctl_capture::{CommitId, RepoPath};
use hookctl_wire::Result;

use crate::{
    answer::Outlook,
    cache::{Cache, Key},
    git::refs::Refs,
    history::History,
    memory::{
        facts::Facts,
        verdict::{self, Failure, Heights, Here, Progress, RefChanges, Verdict, Work},
    },
    repos::Successors,
    tree::{GitRepository, Tree, places},
};

/// Each work tree's latest.
pub type Caches = Cache<Arc<Judged>>;

/// The verdicts of one work tree in one state, each worked out when first asked for.
pub struct Judged {
    /// Of the work tree. `None` for the content of a run, which may be another by now.
    state: Option<Key>,
    setting: Setting,
    pub facts: Arc<Facts>,
    pub here: Here,
    pub failures: Arc<Failures>,
    /// One for each failure.
    pub verdicts: Vec<OnceLock<Arc<Verdict>>>,
    pub heights: OnceLock<Heights>,
    pub outlook: OnceLock<Arc<Outlook>>,
}

/// What verdicts have taken for granted of the repository.
struct Setting {
    refs: Arc<Refs>,
    successors: Arc<Successors>,
    history: Weak<History>,
}

/// Every failure, under the names that their files have in one work tree.
pub struct Failures {
    pub all: Vec<Failure>,
    /// For each file, the commit that its name was followed from, and its new name.
    renames: HashMap<RepoPath, (Option<CommitId>, Option<RepoPath>)>,
}

impl Failures {
    pub fn new(tree: &Tree, facts: &Facts) -> Result<Self> {
        let (mut renames, mut fault) = (HashMap::<RepoPath, (_, Option<_>)>::default(), None);
        let all = verdict::failures(facts, |path, run| {
            if let Some((_, name)) = renames.get(path) {
                return name.clone();
            }
            let commit = &facts.runs[run].content.commit;
            let name = places::renamed(tree, path, commit.as_ref()).map_err(|error| fault = Some(error)).ok()?;
            renames.insert(path.clone(), (commit.clone(), name.clone()));
            name
        });
        fault.map_or(Ok(Self { all, renames }), Err)
    }

    fn have_same_names(&self, tree: &Tree) -> bool {
        let mut renames = self.renames.iter();
        renames.all(|(path, (commit, name))| places::renamed(tree, path, commit.as_ref()).is_ok_and(|it| it == *name))
    }
}

impl Setting {
    fn of(tree: &Tree) -> Result<Self> {
        let history = tree.past().map_or_else(Weak::new, |past| Arc::downgrade(&past.history));
        Ok(Self { refs: tree.look.refs()?, successors: tree.repo.successors()?, history })
    }

    /// `None` where history itself has changed.
    fn since(&self, old: &Self, facts: &Facts) -> Option<RefChanges> {
        let (refs, has_moved) = (&self.refs, self.refs.digest != old.refs.digest);
        let matters = |name: &&str| {
            let is_local = refs.has_local_branch(name) || old.refs.has_local_branch(name);
            is_local || !facts.on_branch(&Some((*name).to_owned())).is_empty()
        };
        let changed = if has_moved { refs.changed_since(&old.refs) } else { Default::default() };
        let branches = changed.into_iter().filter(matters).map(|name| {
            let is_same_kind = refs.has_local_branch(name) == old.refs.has_local_branch(name);
            (name.to_owned(), old.refs.branch(name).cloned(), is_same_kind)
        });
        let branches = branches.filter(|(name, old, is_same_kind)| !is_same_kind || old.as_ref() != refs.branch(name));
        let rewritten = self.successors.gained_since(&old.successors)?;
        (self.history.ptr_eq(&old.history) && refs.grafts == old.refs.grafts).then(|| RefChanges {
            has_moved,
            branches: branches.map(|(name, old, _)| (name, old)).collect(),
            rewritten,
        })
    }
}

impl Judged {
    /// Of the work tree as it is now, if it has been asked about in that state.
    pub fn current(tree: &Tree, caches: &Caches, facts: &Arc<Facts>) -> Result<Option<Arc<Self>>> {
        let (state, successors) = (Self::state(tree)?, tree.repo.successors()?);
        let is_current = |judged: &Arc<Self>| {
            Arc::ptr_eq(&judged.facts, facts)
                && judged.state == Some(state)
                && Arc::ptr_eq(&judged.setting.successors, &successors)
        };
        Ok(caches.get(Self::key(tree.look.root())).filter(is_current))
    }

    pub fn state(tree: &Tree) -> Result<Key> {
        Ok(Key::of((&tree.look.version, &tree.files()?.version, tree.is_partial())))
    }

    fn key(root: &Path) -> Key {
        Key::of(root)
    }

    /// Starts with those of the work tree's last verdicts that still stand.
    pub fn new(
        tree: &Tree,
        caches: &Caches,
        repository: &GitRepository,
        (facts, here): (Arc<Facts>, Here),
        state: Option<Key>,
    ) -> Result<Arc<Self>> {
        let (setting, last) = (Setting::of(tree)?, caches.get(Self::key(tree.look.root())));
        let last = last.as_deref().and_then(|last| {
            let (changes, work) = (setting.since(&last.setting, &facts)?, Work::new(&facts, repository, &here));
            Some((last, Progress::between((&last.facts, &last.here), &work, &changes)?))
        });
        let with_same_runs = last.as_ref().filter(|(_, progress)| !progress.has_new_runs()).map(|(last, _)| last);
        let failures = match with_same_runs.filter(|last| last.failures.have_same_names(tree)) {
            Some(last) => Arc::clone(&last.failures),
            None => Arc::new(Failures::new(tree, &facts)?),
        };
        let heights = with_same_runs.map(|last| last.heights.clone()).unwrap_or_default();
        let verdicts = match &last {
            Some((last, progress)) => last.carried(progress, &failures.all),
            None => vec![OnceLock::new(); failures.all.len()],
        };
        repository.check()?;
        let bytes = verdicts.len() * 600 + facts.runs.len() * 100;
        let judged =
            Arc::new(Self { state, setting, facts, here, failures, verdicts, heights, outlook: OnceLock::new() });
        // At once, so that a request shares the work that is being done ahead of it.
        caches.put(Self::key(tree.look.root()), Arc::clone(&judged), bytes);
        Ok(judged)
    }

    fn carried(&self, progress: &Progress, failures: &[Failure]) -> Vec<OnceLock<Arc<Verdict>>> {
        let (old, places) = (&self.failures.all, std::cell::OnceCell::new());
        let carry = |(at, failure): (usize, &Failure)| {
            let by_id = || HashMap::from_iter(old.iter().enumerate().map(|(at, failure)| (&failure.ids[0], at)));
            let is_in_place = old.get(at).is_some_and(|it| std::ptr::eq(it, failure) || it.ids == failure.ids);
            let at = if is_in_place { at } else { *places.get_or_init(by_id).get(&failure.ids[0])? };
            progress.carry(self.verdicts[at].get()?, &old[at], failure)
        };
        failures.iter().enumerate().map(|it| carry(it).map(OnceLock::from).unwrap_or_default()).collect()
    }

    /// Its verdicts would keep runs in memory that are gone.
    pub fn forget(root: &Path, caches: &Caches) {
        caches.remove(Self::key(root));
    }
}
