//! Failures with their tests' latest results, in the shape of an answer.

use std::collections::BTreeMap;

use hookctl_wire::Result;

use super::{Case, Detail, Verdicts};
use crate::{
    answer::{
        FailureView,
        view::{Group, Strip, Strips, TestResult},
    },
    memory::verdict::{
        State, evidence,
        strip::{self, Cell},
    },
};

/// More failures than this with one cause would bury the others.
const LISTED_ALIKE: usize = 3;

impl<'a> Verdicts<'a> {
    pub fn strips(&self, cases: &[Case<'a>], limit: usize, apart: bool) -> Result<Strips> {
        let mut groups = BTreeMap::<Group, Vec<Case>>::new();
        for &case in cases {
            let group = match (evidence::state(case.failure, case.verdict, &self.work), case.verdict.elsewhere) {
                (State::Open, false) => Group::Open,
                (State::Flaky, false) => Group::Flaky,
                (State::Open | State::Flaky, true) => Group::Elsewhere,
                (State::Fixed, _) => Group::Fixed,
            };
            groups.entry(group).or_default().push(case);
        }
        let mut rows = Vec::new();
        for (&group, cases) in &groups {
            for alike in self.by_cause(cases)? {
                let size = if apart || alike.len() <= LISTED_ALIKE { 1 } else { alike.len() };
                rows.extend(alike.chunks(size).map(|told| (group, told[0], told.len() - 1)));
            }
        }
        let recent = strip::recent_runs(self.facts());
        let strip = |&(group, case, alike): &(Group, Case<'a>, usize)| {
            let cause = FailureView { alike, ..self.describe(case, Detail::Brief)? }.into();
            Ok(Strip { group, cause, results: self.results(case, &recent)? })
        };
        Ok(Strips {
            failures: rows.iter().take(limit).map(strip).collect::<Result<_>>()?,
            counts: groups.iter().map(|(&group, cases)| (group, cases.len())).collect(),
            more: rows.len() > limit,
        })
    }

    fn results(&self, Case { failure, verdict }: Case<'a>, recent: &[usize]) -> Result<Vec<TestResult>> {
        self.tree.look.cancel.check()?;
        let base = self.base()?;
        let result = |Cell { run: number, mark, is_flip }| {
            let run = self.work.run(number);
            TestResult {
                mark,
                at: run.at,
                branch: run.branch.clone(),
                commit: run.content.commit.clone(),
                uncommitted: !run.content.is_clean(),
                flipped: is_flip,
                on_base: base.is_some_and(|base| base.runs.contains(&number)),
            }
        };
        let cells = strip::of(failure, verdict.shown, verdict.fix.map(|fix| fix.passing), recent, &self.work);
        Ok(cells.into_iter().map(result).collect())
    }
}
