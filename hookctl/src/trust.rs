//! How far a command line lets its output and exit status be believed.

use hookctl_capture::record::EntryKind;
use hookctl_runners::{Invocation, Purpose};

/// Tools that end with one summary of the whole run. The others print one for each package or file, so a filter such
/// as `tail` can drop a failing one and leave what looks like a complete pass.
const ONE_SUMMARY: [&str; 8] = ["pytest", "unittest", "jest", "vitest", "mocha", "rspec", "phpunit", "nextest"];

/// The daemon promotes a terminal capture in which it sees tests.
pub fn kind(invocation: Option<&Invocation>) -> EntryKind {
    if invocation.is_some_and(|it| it.purpose == Purpose::Test) { EntryKind::Test } else { EntryKind::Terminal }
}

pub fn hides_status(invocation: &Invocation) -> bool {
    invocation.output_filtered || invocation.status_masked
}

pub fn may_hide_failures(invocation: &Invocation) -> bool {
    invocation.output_filtered && !invocation.tool.is_some_and(|tool| ONE_SUMMARY.contains(&tool))
}

#[cfg(test)]
mod tests {
    use hookctl_runners::classify;

    use super::*;

    #[test]
    fn a_filter_is_trusted_only_over_a_single_summary() {
        let doubts = |line| classify(line).map(|it| (hides_status(&it), may_hide_failures(&it)));
        assert_eq!(doubts("cargo test"), Some((false, false)));
        assert_eq!(doubts("cargo test | tail"), Some((true, true)));
        assert_eq!(doubts("pytest | tail"), Some((true, false)));
        assert_eq!(doubts("go test ./... || true"), Some((true, false)));
    }
}
