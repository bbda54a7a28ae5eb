//! Tells a tool's own output from text that a test printed.

use crate::run::{Kind, Run};

/// The runs that no test runner encloses, in order.
pub fn outermost(mut runs: Vec<Run>) -> Vec<Run> {
    runs.sort_by_key(|run| run.first);
    let printed: Vec<bool> = runs.iter().map(|inner| runs.iter().any(|outer| encloses(outer, inner))).collect();
    runs.into_iter().zip(printed).filter_map(|(run, printed)| (!printed).then_some(run)).collect()
}

fn encloses(outer: &Run, inner: &Run) -> bool {
    if outer.kind != Kind::Tests || outer.tool == inner.tool {
        return false;
    }
    let after_opening = outer.opened.is_some_and(|line| line < inner.first);
    if !outer.ended {
        // The runner may have died, so whatever has a summary of its own may be the next command.
        return after_opening && !inner.ended;
    }
    if inner.first > outer.last {
        return false;
    }
    // A runner with no banner may have begun anywhere, so it answers for the loose errors before its summary.
    let loose = !inner.ended && (inner.kind != Kind::Tests || inner.first > outer.first || !inner.is_open());
    after_opening || loose && outer.opened.is_none_or(|line| line > outer.first || inner.kind == Kind::Crash)
}
