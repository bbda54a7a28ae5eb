//! Makes a fact of a run, and finds what there is to tell whoever ran it.
//!
//! The run's own content does the asking, never today's tree, since the run may come from the spool.

use std::{path::Path, sync::Arc};

use hookctl_capture::{
    WorktreeId,
    order::{self, Order},
    record::{self, Capture, EntryKind, Status},
    snapshot::Snapshot,
};
use hookctl_runners::relative;
use hookctl_wire::Result;

use super::{Caches, Case, Detail, Judged, Verdicts};
use crate::{
    answer::News,
    memory::{
        content::Content,
        entry::{Entry, last_words},
        facts::{Facts, Fix},
        run::{Failed, Run},
        upgrade,
        verdict::{Here, State},
    },
    store::{Memory, Sql},
    tree::{GitRepository, Tree, content},
};

/// How many of the failures that a run fixes are described in full.
const DESCRIBED: usize = 10;

pub struct Recording<'a> {
    run: Arc<Run>,
    snapshot: &'a Snapshot,
    fixes: Vec<Fix>,
    /// With this run, once it has been judged.
    facts: Option<Arc<Facts>>,
    news: News,
}

/// A path in the work tree means the same in another worktree or clone only without the root.
pub fn without_root(text: &str, root: &Path, cwd: &str) -> String {
    let (root, here) = (root.to_string_lossy(), relative(".", cwd));
    let is_in_name = |c: char| c.is_alphanumeric() || "._-".contains(c);
    let (mut out, mut done) = (String::new(), 0);
    for (at, _) in text.match_indices(&*root) {
        if !text[..at].ends_with(|c| is_in_name(c) || c == '/') && !text[at + root.len()..].starts_with(is_in_name) {
            out.extend([&text[done..at], &here]);
            done = at + root.len();
        }
    }
    out + &text[done..]
}

/// A failed test run that no reader knows is one failure, on the files that it was said to be about.
fn unread_failure(heard: &record::Run, entry: &Entry) -> Option<Failed> {
    let is_unread = heard.report.failures.is_empty() && heard.report.tools.is_empty();
    let words = Some(last_words(&heard.report.excerpt)).filter(|words| !words.is_empty());
    let (file, lines) = entry.files.first().map(|file| (file.path.clone(), file.lines)).unzip();
    (is_unread && heard.status == Status::Fail && entry.kind == EntryKind::Test).then(|| Failed {
        file,
        line: lines.flatten().map(|(first, _)| first),
        message: words.unwrap_or(&entry.message).to_owned(),
        ..Failed::default()
    })
}

fn fact(tree: &Tree, capture: &Capture, entry: &Entry, heard: &record::Run, snapshot: &Snapshot) -> Result<Run> {
    let worktree = WorktreeId::of(&tree.repo.id, &snapshot.worktree);
    let order = match &heard.order {
        Some(order) => order.clone(),
        None if capture.format == 1 => Order { worktree, number: upgrade::number(capture.at) },
        None => order::next(&tree.repo.folder, worktree, &mut snapshot.clone())?,
    };
    let mut heard = heard.clone();
    heard.command = heard.command.map(|command| without_root(&command, &capture.root, &heard.cwd));
    for failure in heard.report.failures.iter_mut().chain(&mut heard.report.retried) {
        failure.message = without_root(&failure.message, &capture.root, ".");
    }
    let mut run = Run::of(&heard, unread_failure(&heard, entry));
    (run.id, run.entry, run.at, run.order) = (capture.id.as_str().into(), entry.id.clone(), capture.at, order);
    (run.content, run.branch) = (Content::of(snapshot), snapshot.position.branch.clone());
    (run.author, run.private) = (tree.author(), entry.private);
    (run.stashes, run.newest_stash) = (snapshot.stashes, snapshot.newest_stashes.first().cloned());
    run.files = entry.files.iter().filter(|_| heard.report.tools.is_empty()).map(|file| file.path.clone()).collect();
    Ok(run)
}

impl<'a> Recording<'a> {
    /// The caller holds the repository's `intake` from here to [`Self::finish`].
    pub fn new(
        tree: &Tree,
        capture: &Capture,
        entry: &Entry,
        heard: &record::Run,
        snapshot: &'a Snapshot,
    ) -> Result<Self> {
        let mut run = fact(tree, capture, entry, heard, snapshot)?;
        // The index keeps a commit's place in history after git has collected it.
        run.content.commit.iter().for_each(|commit| drop(tree.indexed(commit)));
        let repository = GitRepository::open(tree)?;
        run.content = content::as_git_sees(tree, &repository, run.content)?;
        Ok(Self { run: Arc::new(run), snapshot, fixes: Vec::new(), facts: None, news: News::default() })
    }

    /// Finds what to tell whoever ran it. Where nobody waits for that, a chore keeps the fixes that it shows.
    pub fn judged(self, tree: &Tree, caches: &Caches) -> Result<Self> {
        let (run, repository) = (&self.run, GitRepository::open(tree)?);
        repository.learn(self.snapshot);
        let facts = Arc::new(tree.repo.facts()?.with_more(vec![Arc::clone(run)]));
        let here =
            Here { content: run.content.clone(), branch: run.branch.clone(), worktree: run.order.worktree.clone() };
        // The run is worth keeping though nothing can be said of it now.
        let (fixes, news) = Judged::new(tree, caches, &repository, (Arc::clone(&facts), here), None)
            .and_then(|judged| judged.ask(tree, &repository, |verdicts| verdicts.news_of(run)))
            .unwrap_or_else(|error| (Vec::new(), News { fault: Some(error.message), ..News::default() }));
        Ok(Self { fixes, facts: Some(facts), news, ..self })
    }

    pub fn save(&self, memory: &Memory) -> Sql<()> {
        memory.put_run(&self.run)?;
        memory.add_texts(self.snapshot)?;
        self.fixes.iter().try_for_each(|fix| memory.add_fix(fix))
    }

    /// Once it is saved.
    pub fn finish(self, tree: &Tree) -> News {
        match self.facts {
            Some(facts) if self.fixes.is_empty() => tree.repo.set_facts(facts),
            Some(facts) => tree.repo.set_facts(Arc::new(facts.with_fixes(self.fixes))),
            None => tree.repo.add_run(self.run),
        }
        tree.repo.capped.lock().has_grown = true;
        self.news
    }
}

impl Verdicts<'_> {
    fn news_of(&self, run: &Run) -> Result<(Vec<Fix>, News)> {
        let is_it = |number: usize| self.work.run(number).id == run.id;
        let number = self.facts().runs.partition_point(|it| (&it.order, &it.id) < (&run.order, &run.id));
        // A verdict that has outlasted the run neither shows it nor is fixed by it.
        let unjudged = self.failures().filter(|&(at, _)| self.judged.verdicts[at].get().is_none());
        let concerned = unjudged.filter(|(_, failure)| {
            let concerns_us = |run| self.work.is_here(run) || self.work.may_be_undone(run);
            failure.sightings.iter().any(|&it| failure.outcome(number, it, &self.work).is_some() && concerns_us(it.run))
        });
        let cases = self.in_order(concerned.map(|it| self.case(it)).collect());
        let is_fixed = |case: &&Case| !case.verdict.elsewhere && case.verdict.fix.is_some_and(|fix| is_it(fix.passing));
        let fixed: Vec<_> = cases.iter().filter(is_fixed).copied().collect();
        let failing = cases
            .iter()
            .filter(|case| case.verdict.is_failing_here() && case.failure.sightings.iter().any(|it| it.run == number));
        let described = fixed.iter().filter(|case| case.verdict.state == State::Fixed).enumerate();
        let news = News {
            failing: failing.map(|&case| self.describe(case, Detail::Brief)).collect::<Result<_>>()?,
            fixed: described
                .map(|(at, &case)| self.describe(case, if at < DESCRIBED { Detail::Whole } else { Detail::Bare }))
                .collect::<Result<_>>()?,
            fault: None,
        };
        Ok((self.new_fixes(&fixed)?, news))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_root_itself_is_taken_out() {
        let command = "/app/.venv/bin/pytest /app/api/tests --rootdir=/app /apple/x /srv/app/y";
        let relative = "../.venv/bin/pytest ../api/tests --rootdir=.. /apple/x /srv/app/y";
        assert_eq!(without_root(command, Path::new("/app"), "api"), relative);
    }
}
