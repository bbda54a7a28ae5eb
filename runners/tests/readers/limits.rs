//! Output that is huge, broken or unknown.

use hookctl_runners::{Place, Report, Verdict};

use crate::support::Fixture;

fn read(log: impl AsRef<[u8]>) -> Report {
    Fixture::named("pytest-verbose.log").read(log.as_ref().chunks(4096))
}

#[test]
fn unknown_output_keeps_its_ends_and_the_files_it_names() {
    let middle = "filler\n".repeat(60_000) + &"é".repeat(99_000);
    let report = read(format!("first\n{middle}\nchoked near shop/tax.py:2"));
    assert_eq!((report.verdict, report.complete), (None, false));
    assert!(report.excerpt.len() <= 64_000 && report.excerpt.starts_with("first\n"));
    assert!(report.excerpt.ends_with("\nchoked near shop/tax.py:2\n"));
    assert_eq!(report.mentions, [Place { file: "shop/tax.py".into(), line: Some(2) }]);
}

#[test]
fn too_many_failures_make_a_run_incomplete() {
    let cases: String =
        (0..1500).map(|n| format!("<testcase name='t{n}'><failure message='no'/></testcase>")).collect();
    let report = read(format!("<testsuite>{cases}</testsuite>"));
    assert_eq!((report.failures.len(), report.failed, report.complete), (1000, 1500, false));
}

#[test]
fn broken_xml_never_passes() {
    for xml in ["<testsuite><testcase name='a'/>", "<testsuite><testcase name='a'></testsuite>", "<testsuite na"] {
        let report = read(xml);
        assert!(report.problem.is_some() && report.verdict.is_none() && !report.complete, "{xml}");
    }
}

#[test]
fn a_failing_summary_counts_alone() {
    let summaries = [
        "1 failed, 2 passed in 0.1s",
        "test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out",
        "FAILED (failures=1)",
        "Tests:       1 failed, 1 total",
        "FAIL\texample.com/a\t0.1s\nFAIL",
        "2 examples, 1 failure",
    ];
    for summary in summaries {
        let report = read(summary);
        assert_eq!((report.verdict, report.complete), (Some(Verdict::Fail), false), "{summary}");
    }
}
