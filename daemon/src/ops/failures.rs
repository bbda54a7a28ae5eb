//! `failures`, `resolve` and `tested`.

use hookctl_capture::{
    folder::{Moment, run_folder},
    redact::tidy,
};
use hookctl_wire::{Error, Result, limits};

use super::{
    Request,
    entries::{self, Item},
};
use crate::{
    answer::{Amended, Answer, Change, FailureView, Failures},
    memory::{
        run::{Failed, Run, steps_of},
        verdict::tested::is_run_of,
    },
    verdicts::{self, Case, Detail, recording::without_root},
};

/// In text, how many causes of failure are told in full. The others get a line each.
const TOLD_IN_FULL: usize = 40;

/// Whether a failure is of the test that someone has typed a part of.
pub fn is_named(test: Option<&str>) -> impl Fn(&Failed, &Run) -> bool {
    let test = test.map(str::to_lowercase);
    move |failed, _| {
        test.as_ref().is_none_or(|test| {
            let name = failed.name.as_ref().unwrap_or(&failed.message);
            let spellings = [format!("{}::{name}", failed.suite), failed.file.clone().unwrap_or_default().into()];
            spellings.iter().any(|spelling| spelling.to_lowercase().contains(test))
                || test.ends_with(&name.to_lowercase())
        })
    }
}

pub fn list(request: &Request, test: Option<&str>, all: bool) -> Result<Answer> {
    limits::check_size("test's name", test.unwrap_or_default(), limits::QUERY_BYTES)?;
    let (is_asked, is_json) = (is_named(test), request.caller.wants_json);
    let listed = verdicts::ask(request.tree, &request.daemon.verdicts, |verdicts| {
        let is_asked = |failure: &_| test.is_none() || verdicts.has_words(failure, &is_asked);
        let mut cases = verdicts.cases_where(is_asked, |case| all || !case.verdict.is_fixed());
        let is_counted = |case: &mut Case| case.verdict.elsewhere && !is_json && !all && test.is_none();
        let elsewhere = verdicts.elsewhere(&Vec::from_iter(cases.extract_if(.., is_counted)));
        let mut failures = Vec::new();
        for (number, alike) in verdicts.by_cause(&cases)?.into_iter().enumerate() {
            for (place, &case) in alike.iter().enumerate() {
                let is_whole = is_json || (place == 0 && number < TOLD_IN_FULL);
                let view = verdicts.describe(case, if is_whole { Detail::Whole } else { Detail::Bare })?;
                failures.push(FailureView { is_like_the_last: place > 0, ..view });
            }
        }
        Ok(Failures { failures, elsewhere, folder: None })
    })?;
    Ok(Answer::Failures(Failures { folder: request.tree.folder(), ..listed }))
}

pub fn resolve(request: &Request, typed: &str, message: Option<&str>) -> Result<Answer> {
    limits::check_size("message", message.unwrap_or_default(), limits::MESSAGE_BYTES)?;
    let _intake = request.tree.repo.intake.lock();
    let Item::Failure(failure) = entries::find(request, typed)? else {
        return Err(Error::invalid(format!("{typed} is an entry, not a failure"))
            .hint("`hookctl failures` lists what can be resolved."));
    };
    verdicts::ask(request.tree, &request.daemon.verdicts, |verdicts| {
        verdicts
            .by_id(&failure.id)
            .into_iter()
            .try_for_each(|case| verdicts.resolve(case, tidy(message.unwrap_or_default())))
    })?;
    Ok(vec![Amended::new(&failure.id, Change::Resolved)].into())
}

pub fn tested(request: &Request, command: Option<&str>) -> Result<Answer> {
    limits::check_size("command", command.unwrap_or_default(), limits::QUERY_BYTES)?;
    let tree = request.tree;
    let moved_to = command.and_then(|line| run_folder(&tree.cwd, Moment::Before, line));
    let folder = moved_to
        .as_ref()
        .unwrap_or(&tree.cwd)
        .strip_prefix(tree.look.root())
        .map_or("..".into(), |it| it.to_string_lossy());
    let cwd = if folder.is_empty() { "." } else { &folder };
    let asked = command.map(|command| without_root(&tidy(command), tree.look.root(), cwd));
    let is_wanted = |run: &Run| match &asked {
        Some(command) => run.command.is_some() && is_run_of(run, &steps_of(Some(command), &run.tools, false), cwd),
        None => run.is_check(),
    };
    let commands = verdicts::ask(tree, &request.daemon.verdicts, |verdicts| Ok(verdicts.tested(is_wanted)))?;
    Ok(Answer::Tested { commands, asked, folder: tree.folder() })
}
