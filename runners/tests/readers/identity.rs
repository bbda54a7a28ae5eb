//! A test keeps its suite and name across output styles and folders.

use std::collections::BTreeSet;

use crate::support::Fixture;

#[test]
fn styles_of_one_run_name_the_same_failures() {
    let groups: [&[&str]; 8] = [
        &["pytest-verbose.log", "pytest-line.log", "pytest-xdist.log", "pytest-subfolder.log", "pytest-junit.xml"],
        &["unittest-verbose.log", "unittest-discover.log"],
        &["cargo-all.log", "cargo-quiet.log", "nextest-retries.log"],
        &["go-verbose.log", "go-json.log"],
        &["mocha-spec.log", "mocha-dot.log", "mocha-tap.log", "mocha-xunit.xml"],
        &["node-spec.log", "node-tap.log", "node-junit.xml"],
        &["vitest-verbose.log", "vitest-junit.xml"],
        &["maven.log", "maven-reruns.log", "maven-junit.xml", "gradle.log"],
    ];
    let failed = |file: &str| -> BTreeSet<_> {
        let report = Fixture::named(file).report();
        // nextest runs no doc tests.
        let failures = report.failures.into_iter().chain(report.retried).filter(|f| !f.suite.ends_with("::doc"));
        failures.filter_map(|failure| Some((failure.suite, failure.name?))).filter(|(_, name)| name != "luck").collect()
    };
    for group in groups {
        assert!(!failed(group[0]).is_empty());
        group.iter().for_each(|file| assert_eq!(failed(file), failed(group[0]), "{file}"));
    }
}

#[test]
fn one_name_in_two_crates_is_two_tests() {
    let report = Fixture::named("cargo-all.log").report();
    assert!(report.failures.iter().any(|test| test.suite == "core_kit" && test.name.as_deref() == Some("sums")));
    assert!(report.passes.iter().any(|test| test.suite == "web" && test.name == "sums"));
}

#[test]
fn suites_that_are_reported_as_a_whole_have_their_tests_names() {
    let logs: [(&str, &[&str]); 5] = [
        ("pytest-line.log", &["tests/test_tax.py"]),
        ("jest-no-stack-pass.log", &["q.spec.js"]),
        ("vitest-pass.log", &["v/q.test.ts"]),
        ("go-verbose.log", &["example.com/shop/cart", "example.com/shop/web"]),
        ("pytest-quiet-pass.log", &[]),
    ];
    for (file, suites) in logs {
        assert_eq!(Fixture::named(file).report().suites, suites, "{file}");
    }
}
