//! Loads the facts, asks the tree, and applies the rules of `memory::verdict`.

mod describe;
pub mod recording;
mod strips;
pub mod upkeep;

use std::{
    collections::BTreeSet,
    hash::Hash,
    sync::{Arc, OnceLock},
};

use foldhash::HashMap;
use hookctl_capture::{FailureId, RepoPath};
use hookctl_wire::Result;
use jiff::{SignedDuration, Timestamp};

pub use self::describe::{Detail, as_seen};
use crate::{
    answer::{Elsewhere, FailureView, Outlook, TestedView},
    cache::{Cache, Key},
    memory::{
        content::Content,
        facts::Facts,
        repository::Repository,
        run::{Failed, Run},
        verdict::{
            self, Failure, Here, State, Verdict, Work,
            evidence::{self, Base, Origin},
            tested,
        },
    },
    repos::Successors,
    tree::{GitRepository, Tree, content, places},
};

/// A failure unseen for longer is no longer brought up unasked.
const FRESH: SignedDuration = SignedDuration::from_hours(14 * 24);
/// The causes of failure, and the commands, that an answer which comes unasked has room for.
const BRIEF_CAUSES: usize = 12;
const BRIEF_COMMANDS: usize = 4;

pub type Caches = Cache<Arc<Judged>>;

/// The verdicts of one work tree in one state, each worked out when first asked for.
pub struct Judged {
    state: Option<(Key, Arc<Successors>)>,
    facts: Arc<Facts>,
    here: Here,
    failures: Vec<(Failure, OnceLock<Verdict>)>,
    outlook: OnceLock<Arc<Outlook>>,
}

pub struct Verdicts<'a> {
    tree: &'a Tree<'a>,
    repository: &'a GitRepository<'a>,
    judged: &'a Judged,
    work: Work<'a>,
    base: std::cell::OnceCell<Option<Base>>,
    trunk: Option<String>,
}

/// A failure with its verdict here.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub failure: &'a Failure,
    pub verdict: &'a Verdict,
}

/// In the order of each group's first case.
fn grouped<'a, K: Hash + Eq>(cases: &[Case<'a>], key: impl Fn(Case<'a>) -> Result<K>) -> Result<Vec<Vec<Case<'a>>>> {
    let (mut groups, mut places) = (Vec::<Vec<Case>>::new(), HashMap::default());
    for &case in cases {
        let place = *places.entry(key(case)?).or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(case);
    }
    Ok(groups)
}

fn failures_in(tree: &Tree, facts: &Facts) -> Result<Vec<Failure>> {
    let (mut known, mut fault) = (HashMap::<RepoPath, _>::default(), None);
    let failures = verdict::failures(facts, |path, run| {
        let find = || {
            places::renamed(tree, path, facts.runs[run].content.commit.as_ref()).map_err(|error| fault = Some(error))
        };
        known.entry(path.clone()).or_insert_with(find).clone().ok()?
    });
    fault.map_or(Ok(failures), Err)
}

/// The fork point from the trunk. On the trunk itself, commits that haven't been pushed are one's own.
fn base(tree: &Tree, repository: &GitRepository, here: &Here) -> Result<Option<Content>> {
    let refs = tree.look.refs()?;
    let Some((trunk, head)) = refs.trunk().zip(here.content.commit.as_ref()) else { return Ok(None) };
    let mut tips: Vec<_> = refs.tips_named(|name| name == trunk).collect();
    if here.branch.as_deref() == Some(trunk) && tips.iter().any(|(_, is_remote)| *is_remote) {
        tips.retain(|(_, is_remote)| *is_remote);
    }
    let forks = tips.into_iter().filter_map(|(tip, _)| repository.fork(tip, head));
    let latest = forks.reduce(|one, other| if repository.is_ancestor(&one, &other) { other } else { one });
    Ok(latest.map(|commit| repository.identified(Content::clean(Some(commit)))))
}

impl Judged {
    fn new(tree: &Tree, facts: Arc<Facts>, here: Here) -> Result<Self> {
        let failures = failures_in(tree, &facts)?.into_iter().map(|failure| (failure, OnceLock::new())).collect();
        Ok(Self { state: None, facts, here, failures, outlook: OnceLock::new() })
    }

    fn state(tree: &Tree) -> Result<(Key, Arc<Successors>)> {
        Ok((Key::of((&tree.look.version, &tree.files()?.version, tree.is_partial())), tree.repo.successors()?))
    }

    fn cached(tree: &Tree, caches: &Caches, facts: &Arc<Facts>) -> Result<Option<Arc<Self>>> {
        let (key, successors) = Self::state(tree)?;
        let is_current = |judged: &Arc<Self>| {
            Arc::ptr_eq(&judged.facts, facts)
                && judged.state.as_ref().is_some_and(|it| it.0 == key && Arc::ptr_eq(&it.1, &successors))
        };
        Ok(caches.get(Key::of(tree.look.root())).filter(is_current))
    }

    fn ask<T>(&self, tree: &Tree, repository: &GitRepository, ask: impl FnOnce(&Verdicts) -> Result<T>) -> Result<T> {
        let (work, trunk) =
            (Work::new(&self.facts, repository, &self.here), tree.look.refs()?.trunk().map(str::to_owned));
        let answer = ask(&Verdicts { tree, repository, judged: self, work, base: Default::default(), trunk })?;
        repository.check().map(|()| answer)
    }
}

/// Gives `ask` the verdicts of the work tree as it is now. Where nothing was ever run, the tree isn't looked at.
pub fn ask<T: Default>(tree: &Tree, caches: &Caches, ask: impl FnOnce(&Verdicts) -> Result<T>) -> Result<T> {
    let facts = tree.repo.facts()?;
    if facts.runs.is_empty() {
        return Ok(T::default());
    }
    let (state, known) = (Judged::state(tree)?, Judged::cached(tree, caches, &facts)?);
    let repository = GitRepository::open(tree)?;
    let judged = match known {
        Some(judged) => judged,
        None => Arc::new(Judged { state: Some(state), ..Judged::new(tree, facts, content::here(tree, &repository)?)? }),
    };
    let (key, answer) = (Key::of(tree.look.root()), judged.ask(tree, &repository, ask));
    match &answer {
        Ok(_) => caches.put_for(Some(&tree.files()?.version), key, Arc::clone(&judged), judged.failures.len() * 350),
        // A verdict that a fault has touched must not outlive it.
        Err(_) => caches.remove(key),
    }
    answer
}

/// What is worth saying unasked: what is failing here, how much elsewhere, and whether this content has been tested.
pub fn outlook(tree: &Tree, caches: &Caches) -> Result<Arc<Outlook>> {
    let known = Judged::cached(tree, caches, &tree.repo.facts()?)?.and_then(|judged| judged.outlook.get().cloned());
    known.map_or_else(|| ask(tree, caches, |verdicts| verdicts.outlook()), Ok)
}

/// Whether any failure has been seen in a file for which `is_asked`. This costs no look at the work tree.
pub fn has_any_in(tree: &Tree, is_asked: impl Fn(&RepoPath) -> bool) -> Result<bool> {
    let facts = tree.repo.facts()?;
    let mut latest = facts.sightings.values().filter_map(|sightings| sightings.last());
    Ok(latest.any(|&it| facts.failed(it).file.iter().chain(&facts.runs[it.run].files).any(&is_asked)))
}

impl<'a> Verdicts<'a> {
    pub fn facts(&self) -> &'a Facts {
        &self.judged.facts
    }

    /// The failures that `is_wanted` by their latest words, the most pressing first.
    pub fn cases(&self, is_wanted: impl Fn(&Failed, &Run) -> bool) -> Vec<Case<'a>> {
        let has_wanted_words = |failure: &Failure| {
            let last = failure.sightings[failure.sightings.len() - 1];
            failure
                .moved
                .iter()
                .chain([self.facts().failed(last)])
                .any(|failed| is_wanted(failed, self.work.run(last.run)))
        };
        self.cases_where(has_wanted_words)
    }

    fn cases_where(&self, is_wanted: impl Fn(&Failure) -> bool) -> Vec<Case<'a>> {
        let wanted = self.judged.failures.iter().filter(|(failure, _)| is_wanted(failure));
        let mut cases: Vec<_> = wanted.map(|it| self.case(it)).collect();
        cases.sort_by_key(|Case { verdict, .. }| {
            let order = (std::cmp::Reverse(self.work.run(verdict.shown.run).at), verdict.shown);
            (verdict.state == State::Fixed, verdict.elsewhere, verdict.state, order)
        });
        cases
    }

    fn case(&self, (failure, known): &'a (Failure, OnceLock<Verdict>)) -> Case<'a> {
        Case { failure, verdict: known.get_or_init(|| verdict::verdict(failure, &self.work)) }
    }

    /// The failures that have an id which starts with these digits.
    pub fn by_id(&self, prefix: &str) -> Vec<Case<'a>> {
        self.cases_where(|failure| failure.known_ids(self.facts()).any(|id| id.starts_with(prefix)))
    }

    pub fn id(&self, case: Case) -> FailureId {
        case.failure.known_ids(self.facts()).next().cloned().unwrap_or_default()
    }

    /// As it was last shown here, under the name that its file has now.
    pub fn words(&self, case: Case<'a>) -> (Option<&'a RepoPath>, &'a Failed) {
        let failed = self.facts().failed(case.verdict.shown);
        (case.failure.moved.as_ref().unwrap_or(failed).file.as_ref(), failed)
    }

    /// The open and flaky failures that are recent, and whose file and branch are still there.
    pub fn pressing(&self) -> Vec<Case<'a>> {
        let (now, mut exists) = (Timestamp::now(), HashMap::default());
        let mut cases = self.cases(|_, _| true);
        cases.retain(|&case @ Case { verdict, .. }| {
            let run = self.work.run(verdict.shown.run);
            let is_other = |branch: String| {
                let is_ours = self.work.is_own(verdict.shown.run) && run.branch.as_ref() == Some(&branch);
                !is_ours && self.repository.tip(&branch).is_some()
            };
            let has_file = |file: &'a RepoPath| *exists.entry(file).or_insert_with(|| self.tree.exists(file.as_str()));
            verdict.state != State::Fixed
                && now.duration_since(run.at) < FRESH
                && match verdict.elsewhere {
                    true => self.work.branch(verdict.shown.run).is_some_and(is_other),
                    false => self.words(case).0.is_none_or(has_file),
                }
        });
        cases
    }

    /// One broken fixture fails a whole suite in the same way, which is worth telling only once.
    pub fn by_cause(&self, cases: &[Case<'a>]) -> Result<Vec<Vec<Case<'a>>>> {
        let cause = |Case { verdict, .. }| {
            let (failed, fix) = (self.facts().failed(verdict.shown), verdict.fix.map(|fix| fix.passing));
            Ok((verdict.state, verdict.elsewhere, verdict.shown.run, fix, &failed.file, failed.line, &failed.message))
        };
        let mut groups = Vec::new();
        for alike in grouped(cases, cause)? {
            let is_told_together = alike.len() > 1 && alike[0].verdict.is_failing_here();
            groups.extend(if is_told_together { grouped(&alike, |case| self.story(case))? } else { vec![alike] });
        }
        Ok(groups)
    }

    /// What would be said of a failure that is failing here, and so must be true of those that are told with it.
    fn story(&self, Case { failure, verdict }: Case) -> Result<(Option<Origin>, Option<String>)> {
        let origin = self.base()?.map(|base| evidence::at_base(failure, verdict.shown, base, &self.work).origin);
        Ok((origin, evidence::fix_elsewhere(failure, verdict, &self.work).map(|it| it.0.branch)))
    }

    /// The first few causes, each with the number of failures that share it.
    pub fn briefly(&self, cases: &[Case<'a>]) -> Result<(Vec<FailureView>, usize)> {
        let groups = self.by_cause(cases)?;
        let (first, rest) = groups.split_at(groups.len().min(BRIEF_CAUSES));
        let describe = |group: &Vec<Case<'a>>| {
            Ok(FailureView { alike: group.len() - 1, ..self.describe(group[0], Detail::Brief)? })
        };
        Ok((first.iter().map(describe).collect::<Result<_>>()?, rest.iter().map(Vec::len).sum()))
    }

    pub fn elsewhere(&self, cases: &[Case]) -> Elsewhere {
        let branches: BTreeSet<_> = cases.iter().filter_map(|it| self.work.branch(it.verdict.shown.run)).collect();
        Elsewhere { failures: cases.len(), branches: branches.into_iter().collect() }
    }

    fn outlook(&self) -> Result<Arc<Outlook>> {
        let (elsewhere, here): (Vec<_>, Vec<_>) = self.pressing().into_iter().partition(|it| it.verdict.elsewhere);
        let (failing, more) = self.briefly(&here)?;
        let mut latest = tested::latest(&self.work, Run::is_check).peekable();
        let mut shown = Vec::from_iter(std::iter::from_fn(|| latest.next_if(|it| it.exact)).take(BRIEF_COMMANDS));
        if !shown.iter().any(|it| self.work.run(it.run).is_of_tests()) {
            shown.extend(tested::latest(&self.work, Run::is_of_tests).next());
        }
        let tested = shown.into_iter().map(|it| self.describe_run(it)).collect();
        let outlook = Arc::new(Outlook { failing, more, elsewhere: self.elsewhere(&elsewhere), tested });
        self.repository.check()?;
        Ok(Arc::clone(self.judged.outlook.get_or_init(|| outlook)))
    }

    /// The latest run here of each command that `is_wanted`.
    pub fn tested(&self, is_wanted: impl Fn(&Run) -> bool) -> Vec<TestedView> {
        tested::latest(&self.work, is_wanted).map(|it| self.describe_run(it)).collect()
    }

    /// The files whose change fixed it, or may have broken it.
    pub fn suspects(&self, Case { failure, verdict }: Case) -> Vec<RepoPath> {
        let fix =
            verdict.fix.or_else(|| verdict.is_failing_here().then(|| evidence::earlier_fix(failure, &self.work))?);
        let fixed_by =
            fix.filter(|_| !verdict.elsewhere).and_then(|fix| fix.edits(&self.work)).filter(|edits| edits.len() <= 10);
        let last_pass =
            verdict.is_failing_here().then(|| evidence::last_pass(failure, verdict.shown, &self.work)).flatten();
        let changed = last_pass.map(|run| evidence::files_since(run, &self.work)).filter(|files| files.len() <= 5);
        fixed_by
            .iter()
            .flat_map(|edits| edits.iter())
            .map(|edit| edit.path.clone())
            .chain(changed.unwrap_or_default())
            .collect()
    }

    fn base(&self) -> Result<Option<&Base>> {
        if self.base.get().is_none() {
            let base = base(self.tree, self.repository, &self.judged.here)?;
            self.base.get_or_init(|| base.map(|base| Base::new(base, self.facts())));
        }
        Ok(self.base.get().and_then(Option::as_ref))
    }
}
