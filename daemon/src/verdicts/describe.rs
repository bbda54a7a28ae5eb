//! Verdicts in the shape of answers.

use hookctl_capture::{CommitId, FailureId, record::Status};
use hookctl_runners::{quote, relative};
use hookctl_wire::Result;

use super::{Case, Verdicts};
use crate::{
    answer::{BaseView, FailureView, OlderView, TestedView},
    memory::{
        facts::{Difference, Facts, Fix, LastPass, Remark, Sighting},
        run::Source,
        verdict::{
            Failure, State, Turnaround,
            evidence::{self, Origin},
            tested::Latest,
        },
    },
    tree::patch,
};

const FILES_SINCE: usize = 100;
/// Of a fix's files, how many have their marks kept.
const MARKED_FILES: usize = 30;

/// How much of a failure an answer has room for. Each level costs more than the last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// What the failing run said, and the state.
    Bare,
    /// Whose it is, and where it has been fixed.
    Brief,
    Whole,
}

/// What is known of a failure without a verdict.
pub fn as_seen(facts: &Facts, ids: &[FailureId], shown: Sighting) -> FailureView {
    let (run, failed) = (&facts.runs[shown.run], facts.failed(shown));
    let tallies: Vec<_> = ids.iter().flat_map(|id| facts.tallies(id)).collect();
    FailureView {
        id: failed.id.clone(),
        name: failed.name.clone(),
        file: failed.file.clone(),
        line: failed.line,
        message: failed.message.clone(),
        command: run.command.clone(),
        cwd: run.cwd.clone(),
        count: tallies.iter().fold(0, |sum, tally| tally.1.saturating_add(sum)),
        first_seen: tallies.iter().map(|tally| tally.2).min().unwrap_or(run.at),
        last_seen: run.at,
        run: run.entry.clone(),
        author: run.teammate(),
        ..FailureView::default()
    }
}

/// What is known from runs that are not among the facts.
fn earlier<'a>(failure: &'a Failure, facts: &'a Facts) -> (Option<&'a Difference>, Option<&'a LastPass>) {
    failure.remarks(facts).fold((None, None), |known, remark| match remark {
        Remark::Earlier { fix, last_pass } => (fix.as_ref().or(known.0), last_pass.as_ref().or(known.1)),
        _ => known,
    })
}

impl<'a> Verdicts<'a> {
    pub fn describe(&self, case @ Case { failure, verdict }: Case<'a>, detail: Detail) -> Result<FailureView> {
        let (facts, work) = (self.facts(), &self.work);
        let (run, (file, _)) = (work.run(verdict.shown.run), self.words(case));
        let mut view = FailureView {
            id: self.id(case),
            file: file.cloned(),
            state: evidence::state(failure, verdict, work),
            branch: if verdict.elsewhere { work.branch(verdict.shown.run) } else { run.branch.clone() },
            elsewhere: verdict.elsewhere,
            exact: verdict.exact_run(failure, work).is_some(),
            resolution: failure.resolution(verdict.shown, facts).map(str::to_owned),
            ..as_seen(facts, &failure.ids, verdict.shown)
        };
        if detail == Detail::Bare {
            return Ok(view);
        }
        let fix = self.turnaround(case);
        view.fix = self.fix(case, fix, detail == Detail::Whole)?;
        if view.state != State::Fixed && verdict.state == State::Fixed {
            view.fix_elsewhere = evidence::fix_elsewhere(failure, verdict, work).map(|it| it.0);
        }
        if !verdict.is_failing_here() {
            return Ok(view);
        }
        view.is_back = verdict.state == State::Open && evidence::is_back(failure, verdict.shown, fix, work);
        if verdict.state == State::Open {
            view.fix_elsewhere = evidence::fix_elsewhere(failure, verdict, work).map(|it| it.0);
        }
        if let Some(base) = self.base()? {
            let at_base = evidence::at_base(failure, verdict.shown, base, work);
            let older = at_base.older.map(|(run, has_failed)| OlderView {
                commit: work.run(run).content.commit.clone(),
                status: if has_failed { Status::Fail } else { Status::Pass },
            });
            let is_news = |&run: &usize| !work.is_in_this_worktree(run) || !base.content.is_like(&work.here.content);
            view.origin = at_base.origin;
            view.base = Some(BaseView {
                trunk: self.trunk.clone().unwrap_or_default(),
                commit: base.content.commit.clone(),
                older,
                has_test: at_base.origin != Origin::New || at_base.run.is_some(),
                is_news: at_base.origin == Origin::New || at_base.run.as_ref().is_some_and(is_news),
            });
        }
        if detail == Detail::Whole {
            let last_pass = evidence::last_pass(failure, verdict.shown, work).map(|run| LastPass {
                commit: work.run(run).content.commit.clone(),
                files_since: evidence::files_since(run, work).into_iter().take(FILES_SINCE).collect(),
            });
            view.last_pass =
                last_pass.or_else(|| earlier(failure, facts).1.cloned().filter(|_| run.source == Source::Upgrade));
            view.rerun = evidence::rerun(failure, verdict.shown, work)
                .map(|(command, run)| self.in_folder(command, &work.run(run).cwd));
        }
        Ok(view)
    }

    /// The commits that its description names as its fix.
    pub fn fixing_commits(&self, case: Case) -> Result<Vec<CommitId>> {
        Ok(self.fix(case, self.turnaround(case), false)?.map_or(Vec::new(), |fix| fix.commits))
    }

    fn turnaround(&self, Case { failure, verdict }: Case) -> Option<Turnaround> {
        verdict.fix.or_else(|| (!verdict.elsewhere).then(|| evidence::earlier_fix(failure, &self.work))?)
    }

    fn fix(&self, case: Case, runs: Option<Turnaround>, with_patch: bool) -> Result<Option<Difference>> {
        let (facts, work) = (self.facts(), &self.work);
        let (earlier, signature) = (earlier(case.failure, facts).0, facts.failed(case.verdict.shown).signature());
        // 0.1.0 kept a failure's fix, but not the run that first passed.
        let is_upgraded = |fix: &Turnaround| {
            let is_old = |run: usize| work.run(run).source == Source::Upgrade;
            is_old(fix.failing.run)
                && facts.after(fix.failing.run).any(|it| is_old(it) && work.run(it).names.ran.has(signature))
        };
        match runs.filter(|fix| earlier.is_none() || !is_upgraded(fix)) {
            Some(fix) => self.difference(fix, with_patch).map(Some),
            None => earlier.map(|fix| self.rewritten(fix)).transpose(),
        }
    }

    /// One command for the asker's folder, so that it can also follow `hookctl run --`.
    fn in_folder(&self, command: String, folder: &str) -> String {
        let asker = self.tree.cwd.strip_prefix(self.tree.look.root()).unwrap_or(&self.tree.cwd).to_string_lossy();
        match relative(folder, &asker).as_str() {
            "." => command,
            folder => format!("sh -c {}", quote(&format!("cd {} && {command}", quote(folder)))),
        }
    }

    fn rewritten(&self, fix: &Difference) -> Result<Difference> {
        let successors = self.tree.repo.successors()?;
        Ok(Difference {
            commits: fix.commits.iter().map(|commit| successors.rewritten(commit)).collect(),
            ..fix.clone()
        })
    }

    fn difference(&self, runs: Turnaround, with_patch: bool) -> Result<Difference> {
        let (work, kept) = (&self.work, self.facts().fix(runs.failing.run, runs.passing));
        let branch = work
            .run(runs.passing)
            .branch
            .as_ref()
            .filter(|_| !work.is_here(runs.passing) && !work.is_own(runs.passing));
        let mut commits = evidence::commits(runs, work.head(), work);
        if commits.is_empty()
            && let Some(tip) = branch.and_then(|branch| work.repository.tip(branch))
        {
            commits = evidence::commits(runs, Some(&tip), work);
        }
        let Some(kept) = kept else {
            let Some(edits) = runs.edits(work) else {
                return Ok(Difference {
                    commits,
                    files: Vec::new(),
                    patch: "(git doesn't have one of the two commits)\n".into(),
                });
            };
            let patch = if with_patch { patch::of(&edits, work.repository)? } else { String::new() };
            return Ok(Difference { commits, files: edits.iter().map(|edit| edit.path.clone()).collect(), patch });
        };
        let patch = with_patch.then(|| self.tree.repo.read(|memory| memory.patch(kept))).transpose()?.flatten();
        let kept = Difference {
            commits: kept.commits.clone(),
            files: kept.files.clone(),
            patch: patch.unwrap_or_else(|| kept.patch.clone()),
        };
        Ok(if commits.is_empty() { self.rewritten(&kept)? } else { Difference { commits, ..kept } })
    }

    /// The fixes that verdicts here rest on and that the store lacks, while their commits and texts can be read.
    pub(super) fn new_fixes(&self, cases: &[Case]) -> Result<Vec<Fix>> {
        let mut fixes: Vec<Fix> = Vec::new();
        for runs in cases.iter().filter_map(|case| case.verdict.fix) {
            let [failing, passing] = [runs.failing.run, runs.passing].map(|run| self.work.run(run).content.id.clone());
            let is_kept = self.facts().fix(runs.failing.run, runs.passing).is_some()
                || fixes.iter().any(|fix| (&fix.failing, &fix.passing) == (&failing, &passing));
            if let Some(edits) = (!is_kept).then(|| runs.edits(&self.work)).flatten() {
                edits.iter().take(MARKED_FILES).for_each(|edit| _ = edit.marks(self.work.repository));
                let Difference { commits, files, patch } = self.difference(runs, true)?;
                fixes.push(Fix { failing, passing, edits: Some(edits), commits, files, patch });
            }
        }
        Ok(fixes)
    }

    pub(super) fn describe_run(&self, Latest { run: number, exact }: Latest) -> TestedView {
        let run = self.work.run(number);
        let files = if exact { Vec::new() } else { evidence::files_since(number, &self.work) };
        TestedView {
            command: run.command.clone().unwrap_or_else(|| run.tools.join(", ")),
            cwd: run.cwd.clone(),
            // Output with a part cut out may have lost a failure.
            status: if run.cut_short && run.status == Status::Pass { Status::Unknown } else { run.status },
            exact,
            at: run.at,
            changed: files.len(),
            files_since: files.into_iter().take(FILES_SINCE).collect(),
            is_of_tests: run.is_of_tests(),
            run: run.entry.clone(),
            author: run.teammate(),
        }
    }
}
