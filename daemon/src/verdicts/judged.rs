//! A work tree's verdicts from one request to the next.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use hookctl_capture::{CommitId, RepoPath};
use hookctl_wire::Result;

use crate::{
    answer::Outlook,
    cache::{Cache, Key},
    memory::{
        facts::Facts,
        verdict::{self, Failure, Heights, Here, Progress, Verdict},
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
    pub verdicts: Vec<OnceLock<Verdict>>,
    pub heights: OnceLock<Heights>,
    pub outlook: OnceLock<Arc<Outlook>>,
}

/// What verdicts take for granted of the repository, apart from this branch's own tip.
struct Setting {
    refs: Key,
    successors: Arc<Successors>,
    /// Another branch is at HEAD.
    is_head_shared: bool,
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
    fn of(tree: &Tree, here: &Here) -> Result<Self> {
        let (refs, is_other) = (tree.look.refs()?, |name: &str| Some(name) != here.branch.as_deref());
        let tips = Vec::from_iter(refs.branch_tips().filter(|(name, _)| is_other(name)));
        let history = tree.past().map(|past| Arc::as_ptr(&past.history));
        // A run from the spool, or a log, may be on a commit that its branch isn't at.
        let own = here.branch.as_ref().and_then(|name| refs.branch(name));
        let astray = own.filter(|&tip| Some(tip) != here.content.commit.as_ref());
        Ok(Self {
            refs: Key::of((&tips, astray, own.is_some(), &refs.grafts, history)),
            successors: tree.repo.successors()?,
            is_head_shared: tips.iter().any(|(_, tip)| Some(*tip) == here.content.commit.as_ref()),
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
        Ok(caches.get(Self::key(tree)).filter(is_current))
    }

    pub fn state(tree: &Tree) -> Result<Key> {
        Ok(Key::of((&tree.look.version, &tree.files()?.version, tree.is_partial())))
    }

    fn key(tree: &Tree) -> Key {
        Key::of(tree.look.root())
    }

    /// Starts with those of the work tree's last verdicts that still stand.
    pub fn new(
        tree: &Tree,
        caches: &Caches,
        repository: &GitRepository,
        (facts, here): (Arc<Facts>, Here),
        state: Option<Key>,
    ) -> Result<Arc<Self>> {
        let setting = Setting::of(tree, &here)?;
        let last = caches.get(Self::key(tree)).filter(|last| {
            last.setting.refs == setting.refs
                && Arc::ptr_eq(&last.setting.successors, &setting.successors)
                && (last.here.content.commit == here.content.commit || !setting.is_head_shared)
        });
        let last = last
            .as_deref()
            .and_then(|last| Some((last, Progress::between((&last.facts, &last.here), (&facts, &here), repository)?)));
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
        Ok(Arc::new(Self { state, setting, facts, here, failures, verdicts, heights, outlook: OnceLock::new() }))
    }

    fn carried(&self, progress: &Progress, failures: &[Failure]) -> Vec<OnceLock<Verdict>> {
        let (old, places) = (&self.failures.all, std::cell::OnceCell::new());
        let carry = |(at, failure): (usize, &Failure)| {
            let by_id = || HashMap::from_iter(old.iter().enumerate().map(|(at, failure)| (&failure.ids[0], at)));
            let is_in_place = old.get(at).is_some_and(|it| std::ptr::eq(it, failure) || it.ids == failure.ids);
            let at = if is_in_place { at } else { *places.get_or_init(by_id).get(&failure.ids[0])? };
            progress.carry(self.verdicts[at].get()?, &old[at], failure)
        };
        failures.iter().enumerate().map(|it| carry(it).map(OnceLock::from).unwrap_or_default()).collect()
    }

    /// A verdict that a fault has touched must not outlive it.
    pub fn keep_if(self: &Arc<Self>, is_sound: bool, tree: &Tree, caches: &Caches) {
        match is_sound {
            true => {
                caches.put(Self::key(tree), Arc::clone(self), self.verdicts.len() * 450 + self.facts.runs.len() * 200)
            }
            false if caches.get(Self::key(tree)).is_some_and(|kept| Arc::ptr_eq(&kept, self)) => {
                caches.remove(Self::key(tree));
            }
            false => {}
        }
    }
}
