//! Loads the facts, asks the tree, and applies the rules of `memory::verdict`.

mod describe;
mod judged;
pub mod recording;
mod strips;
pub mod upkeep;

use std::{
    cell::OnceCell,
    collections::BTreeSet,
    hash::Hash,
    sync::{Arc, OnceLock},
};

use foldhash::HashMap;
use hookctl_capture::{CommitId, FailureId, RepoPath};
use hookctl_wire::Result;
use jiff::{SignedDuration, Timestamp};

use self::judged::Judged;
pub use self::{
    describe::{Detail, as_seen},
    judged::Caches,
};
use crate::{
    answer::{Elsewhere, FailureView, Outlook, TestedView},
    memory::{
        content::Content,
        edit::Edit,
        facts::{Facts, Remark, Sighting},
        repository::Repository,
        run::{Failed, Run},
        verdict::{
            self, Failure, Heights, Here, State, Verdict, Work,
            evidence::{self, Base, Origin},
            tested,
        },
    },
    tree::{GitRepository, Tree, content},
};

/// A failure unseen for longer is no longer brought up unasked.
const FRESH: SignedDuration = SignedDuration::from_hours(14 * 24);
/// The causes of failure, and the commands, that an answer which comes unasked has room for.
const BRIEF_CAUSES: usize = 12;
const BRIEF_COMMANDS: usize = 4;

pub struct Verdicts<'a> {
    tree: &'a Tree<'a>,
    repository: &'a GitRepository<'a>,
    judged: &'a Judged,
    /// In place of `judged`'s, once a fault has made this request's verdicts unfit to share.
    unshared: &'a OnceCell<Vec<OnceLock<Arc<Verdict>>>>,
    work: Work<'a>,
    base: OnceCell<Option<Base>>,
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
    fn ask<T>(&self, tree: &Tree, repository: &GitRepository, ask: impl FnOnce(&Verdicts) -> Result<T>) -> Result<T> {
        let (work, trunk) =
            (Work::new(&self.facts, repository, &self.here), tree.look.refs()?.trunk().map(str::to_owned));
        self.heights.get().map(|heights| work.by_height.set(Arc::clone(heights)));
        let (unshared, base) = (&OnceCell::new(), OnceCell::new());
        let verdicts = Verdicts { tree, repository, judged: self, unshared, work, base, trunk };
        let answer = ask(&verdicts).and_then(|answer| repository.check().map(|()| answer))?;
        // Commits that the index lacks are numbered anew from time to time.
        let indexed = tree.past().map_or(0, |past| past.history.graph().len());
        let are_indexed = |heights: &&Heights| heights.last().is_some_and(|&(height, _)| height <= indexed);
        verdicts.work.by_height.get().filter(are_indexed).map(|heights| self.heights.set(Arc::clone(heights)));
        Ok(answer)
    }
}

/// Gives `ask` the verdicts of the work tree as it is now. Where nothing was ever run, the tree isn't looked at.
pub fn ask<T: Default>(tree: &Tree, caches: &Caches, ask: impl FnOnce(&Verdicts) -> Result<T>) -> Result<T> {
    let facts = tree.repo.facts()?;
    if facts.runs.is_empty() {
        return Ok(T::default());
    }
    let (state, known) = (Judged::state(tree)?, Judged::current(tree, caches, &facts)?);
    let repository = GitRepository::open(tree)?;
    let judged = match known {
        Some(judged) => judged,
        None => Judged::new(tree, caches, &repository, (facts, content::here(tree, &repository)?), Some(state))?,
    };
    judged.ask(tree, &repository, ask)
}

/// What is worth saying unasked: what is failing here, how much elsewhere, and whether this content has been tested.
pub fn outlook(tree: &Tree, caches: &Caches) -> Result<Arc<Outlook>> {
    let known = Judged::current(tree, caches, &tree.repo.facts()?)?.and_then(|judged| judged.outlook.get().cloned());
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
        self.cases_where(|failure| self.has_words(failure, &is_wanted), |_| true)
    }

    pub fn has_words(&self, failure: &Failure, is_wanted: impl Fn(&Failed, &Run) -> bool) -> bool {
        let last = failure.sightings[failure.sightings.len() - 1];
        let mut words = failure.moved.iter().chain([self.facts().failed(last)]);
        words.any(|failed| is_wanted(failed, self.work.run(last.run)))
    }

    /// Whether any run has placed it in a file that `is_meant`, or that is its file's name now.
    pub fn was_seen_in(&self, failure: &Failure, is_meant: impl Fn(&RepoPath) -> bool) -> bool {
        let files = |&it: &Sighting| self.facts().failed(it).file.iter().chain(&self.work.run(it.run).files);
        failure.moved.iter().flat_map(|moved| &moved.file).chain(failure.sightings.iter().flat_map(files)).any(is_meant)
    }

    /// Only the failures that `is_asked` are judged. The most pressing come first.
    pub fn cases_where(
        &self,
        is_asked: impl Fn(&Failure) -> bool,
        is_wanted: impl Fn(Case<'a>) -> bool,
    ) -> Vec<Case<'a>> {
        let asked = self.failures().filter(|(_, failure)| is_asked(failure));
        self.in_order(asked.map(|it| self.case(it)).filter(|&case| is_wanted(case)).collect())
    }

    fn in_order(&self, mut cases: Vec<Case<'a>>) -> Vec<Case<'a>> {
        cases.sort_by_cached_key(|Case { verdict, .. }| {
            let order = (std::cmp::Reverse(self.work.run(verdict.shown.run).at), verdict.shown);
            (verdict.state == State::Fixed, verdict.elsewhere, verdict.state, order)
        });
        cases
    }

    /// Each with its place.
    fn failures(&self) -> impl Iterator<Item = (usize, &'a Failure)> + use<'a> {
        self.judged.failures.all.iter().enumerate()
    }

    fn case(&self, (at, failure): (usize, &'a Failure)) -> Case<'a> {
        let shared = &self.judged.verdicts;
        let verdict = shared[at].get().unwrap_or_else(|| {
            let verdict = verdict::verdict(failure, &self.work).into();
            let unshared = || self.unshared.get_or_init(|| vec![OnceLock::new(); shared.len()]);
            let slots = if self.repository.has_fault() { unshared() } else { shared };
            slots[at].get_or_init(|| verdict)
        });
        Case { failure, verdict }
    }

    /// The failures that have an id which starts with these digits.
    pub fn by_id(&self, prefix: &str) -> Vec<Case<'a>> {
        self.cases_where(|failure| failure.known_ids(self.facts()).any(|id| id.starts_with(prefix)), |_| true)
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
        let since = now - FRESH;
        let is_recent = |failure: &Failure| failure.sightings.iter().any(|it| self.work.run(it.run).at > since);
        let mut cases = self.cases_where(is_recent, |case| !case.verdict.is_fixed());
        cases.retain(|&case @ Case { verdict, .. }| {
            let run = self.work.run(verdict.shown.run);
            let is_other = |branch: String| {
                let is_ours = self.work.is_own(verdict.shown.run) && run.branch.as_ref() == Some(&branch);
                !is_ours && self.repository.tip(&branch).is_some()
            };
            let has_file = |file: &'a RepoPath| *exists.entry(file).or_insert_with(|| self.tree.exists(file.as_str()));
            run.at > since
                && match verdict.elsewhere {
                    true => verdict.branch.clone().is_some_and(is_other),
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
        let branches: BTreeSet<_> = cases.iter().filter_map(|it| it.verdict.branch.clone()).collect();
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

    /// Whether a change to a file that `is_meant` fixed it, or may have broken it.
    pub fn suspects(&self, Case { failure, verdict }: Case, is_meant: impl Fn(&RepoPath) -> bool) -> bool {
        let has_fixed = |edits: &[Edit]| edits.len() <= 10 && edits.iter().any(|edit| is_meant(&edit.path));
        let had_fixed = || evidence::earlier_fix(failure, &self.work).and_then(|fix| fix.edits(&self.work));
        let has_changed = |run| {
            let files = evidence::files_since(run, &self.work);
            files.len() <= 5 && files.iter().any(&is_meant)
        };
        let may_have_broken = || {
            (verdict.fix.is_none() && had_fixed().is_some_and(|edits| has_fixed(&edits)))
                || evidence::last_pass(failure, verdict.shown, &self.work).is_some_and(has_changed)
        };
        !verdict.elsewhere
            && (verdict.fix_edits(&self.work).is_some_and(has_fixed) || (!verdict.is_fixed() && may_have_broken()))
    }

    /// The fixed failures that may name one of these commits as their fix, which only describing them can tell. Such
    /// a commit changes one of the fix's files, and the failing run didn't have it.
    pub fn perhaps_fixed_by(&self, commits: &[&CommitId]) -> Vec<Case<'a>> {
        let repository = self.repository.rules();
        let steps = commits.iter().map(|&it| (it, repository.last_step(&Content::clean(Some(it.clone())))));
        let steps: Vec<_> = steps.collect();
        let may_be_it = |Case { verdict, .. }| {
            // Without a pass it was resolved by hand, and may show an earlier fix.
            let Some(fix) = verdict.fix else { return true };
            let (edits, failing) = (verdict.fix_edits(&self.work), &self.work.run(fix.failing.run).content.commit);
            steps.iter().any(|(commit, step)| {
                let share_a_file = |(step, edits): (&Arc<Vec<Edit>>, &[Edit])| {
                    edits.iter().any(|edit| step.iter().any(|own| own.path == edit.path))
                };
                step.as_ref().zip(edits).is_none_or(share_a_file)
                    && !failing.as_ref().is_some_and(|failing| repository.is_ancestor(commit, failing))
            })
        };
        let is_earlier = |remark: &Remark| matches!(remark, Remark::Earlier { .. });
        let upgraded = self.facts().remarks.iter().filter(|(_, remarks)| remarks.iter().any(is_earlier));
        let upgraded = BTreeSet::from_iter(upgraded.map(|(id, _)| id));
        let is_upgraded = |case: Case| case.failure.ids.iter().any(|id| upgraded.contains(id));
        self.cases_where(|_| true, |case| case.verdict.is_fixed() && (may_be_it(case) || is_upgraded(case)))
    }

    fn base(&self) -> Result<Option<&Base>> {
        if self.base.get().is_none() {
            let base = base(self.tree, self.repository, &self.judged.here)?;
            self.base.get_or_init(|| base.map(|base| Base::new(base, self.facts())));
        }
        Ok(self.base.get().and_then(Option::as_ref))
    }
}
