//! An agent's line such as `hookctl run -- a; pytest b` is heard twice: `a` by `hookctl run`, then all of it by the hook.

use std::collections::HashSet;

use hookctl_capture::record::{Body, Capture, Run};
use hookctl_runners::classify;
use hookctl_wire::Result;
use serde::Deserialize;
use serde_json::Value;

use super::{answer::Answer, capture, view::View};

/// Stores a capture, less what `hookctl run` has reported of it.
pub fn receive(view: &View, record: &Value) -> Result<Answer> {
    let mut heard = Capture::deserialize(record)?;
    if let Body::Entry(draft) = &mut heard.body
        && let Some(run) = &mut draft.run
        && let entries @ [_, ..] = &recorded_entries(view, run)[..]
    {
        let has_more = subtract(view, run, entries)?;
        return if has_more { capture::receive(view, &serde_json::to_value(heard)?) } else { Ok(Answer::Nothing {}) };
    }
    capture::receive(view, record)
}

/// The latest entry that `hookctl run` made for each part of the line that went through it.
fn recorded_entries(view: &View, run: &Run) -> Vec<String> {
    let is_from_hook = run.witness.as_ref().is_some_and(|witness| witness.name != "run");
    let Some(line) = run.command.as_deref().filter(|_| is_from_hook).and_then(classify) else { return Vec::new() };
    let heard = view.repo.intake.lock();
    let mut runs: Vec<_> = heard.iter().filter(|earlier| earlier.witness.name == "run").collect();
    let entry_of = |part: &String| {
        let at = runs.iter().position(|earlier| earlier.command.as_ref().is_some_and(|it| it.starts_with(part)))?;
        Some(runs.remove(at).entry.clone())
    };
    line.recorded_parts.iter().rev().filter_map(entry_of).collect()
}

/// Tells whether anything is left of the run. Nothing is, where `a && b` stopped at `a`.
fn subtract(view: &View, run: &mut Run, entries: &[String]) -> Result<bool> {
    let (mut counted, mut parts) = (view.read(|memory| memory.failures(false))?, Vec::new());
    counted.retain(|failure| entries.contains(&failure.run));
    for id in entries {
        parts.extend(view.read(|memory| memory.entries_by_id(id))?.pop().and_then(|entry| entry.results().cloned()));
    }
    let counted: HashSet<_> = counted.into_iter().map(|it| (it.suite, it.name, it.file, it.line)).collect();
    let report = &mut run.report;
    for failures in [&mut report.failures, &mut report.retried] {
        failures.retain(|it| !counted.contains(&(it.suite.clone(), it.name.clone(), it.file.clone(), it.line)));
    }
    // A test that failed in one part isn't fixed by passing in another.
    report.passes.retain(|test| {
        !counted.iter().any(|(suite, name, ..)| *suite == test.suite && name.as_ref() == Some(&test.name))
    });
    let is_told = !report.tools.is_empty()
        && report.failures.is_empty()
        && report.passed == parts.iter().map(|part| part.passed).sum::<u64>()
        && report.tools.iter().all(|tool| parts.iter().any(|part| part.tools.contains(tool)));
    Ok(!is_told)
}
