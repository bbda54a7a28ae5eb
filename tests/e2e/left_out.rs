//! Runs that end well without having run the failing test, and fixes that are taken back in roundabout ways.

use std::fs;

use serde_json::{Value, json};

use crate::{
    failures::{capture, failure, shop, suite},
    fixture::{Repo, World},
};

const TESTS: &str = "def test_sum():\n    assert total == 42\n";

/// A plain run of pytest, with one line of marks for each file. An `F` is `test_sum`.
fn progress(repo: &Repo, command: &str, files: &[(&str, &str)]) {
    let lines = String::from_iter(files.iter().map(|(file, marks)| format!("{file} {marks}  [100%]\n")));
    let count = |mark| files.iter().map(|(_, marks)| marks.matches(mark).count()).sum::<usize>();
    let listed = "===== short test summary info =====\nFAILED test_shop.py::test_sum - assert 41 == 42\n";
    let counts = format!("{} failed, {} passed, {} skipped", count('F'), count('.'), count('s'));
    let log = format!(
        "===== test session starts =====\n\n{lines}\n{}===== {counts} in 0.04s =====\n",
        listed.repeat(count('F'))
    );
    capture(repo, command, &log, &count('F').to_string());
}

fn state(repo: &Repo) -> Value {
    failure(repo)["state"].take()
}

#[test]
fn skips_are_counted_in_the_tests_own_file_and_a_file_that_is_not_listed_did_not_run() {
    let world = World::new();
    let repo = shop(&world);
    repo.commit("Add", &[("test_shop.py", TESTS), ("test_other.py", "pass\n")]);
    progress(&repo, "pytest", &[("test_other.py", ".s"), ("test_shop.py", "F.")]);
    progress(&repo, "pytest test_shop.py", &[("test_shop.py", "s.")]);
    assert_eq!(state(&repo), "open");
    repo.write("pytest.ini", "[pytest]\naddopts = --ignore=test_shop.py\n");
    progress(&repo, "pytest", &[("test_other.py", ".s")]);
    assert_eq!(state(&repo), "open");
    repo.write("pytest.ini", "");
    progress(&repo, "pytest", &[("test_other.py", ".sss"), ("test_shop.py", "..")]);
    assert_eq!(state(&repo), "fixed");
}

#[test]
fn a_skip_that_go_does_not_print_and_a_filter_over_its_packages_fix_nothing() {
    let world = World::new();
    let repo = world.repo("shop");
    let source = |first| format!("package shop\n\nfunc TestSum(t *testing.T) {{\n\t{first}\n}}\n");
    repo.commit("Add", &[("go.mod", "module shop\n"), ("sum_test.go", &source("t.Fail()"))]);
    capture(
        &repo,
        "go test ./...",
        "--- FAIL: TestSum (0.00s)\n    sum_test.go:4: no\nFAIL\nFAIL\tshop\t0.100s\n",
        "1",
    );
    for (first, command, expected) in [
        ("t.Skip()", "go test ./...", "open"),
        ("t.Log()", "go test ./... | tail -1", "open"),
        ("t.Log()", "go test ./...", "fixed"),
    ] {
        repo.write("sum_test.go", source(first));
        capture(&repo, command, "ok  \tshop\t0.100s\n", "0");
        assert_eq!(repo.json(&["failures", "--all"])["failures"][0]["state"], expected, "{first} {command}");
    }
}

#[test]
fn discovery_does_not_pass_a_test_outside_any_package() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.commit("Add", &[("slow/test_x.py", TESTS)]);
    let (bar, line) = ("=".repeat(70), "-".repeat(70));
    let trace = "Traceback (most recent call last):\n  File \"slow/test_x.py\", line 2, in test_sum\nAssertionError";
    let end = format!("\n{line}\nRan 1 test in 0.001s\n\n");
    let log = format!("F\n{bar}\nFAIL: test_sum (slow.test_x.T.test_sum)\n{line}\n{trace}\n{end}FAILED (failures=1)\n");
    capture(&repo, "python -m unittest slow/test_x.py", &log, "1");
    for (file, expected) in [("other.py", "open"), ("slow/__init__.py", "fixed")] {
        repo.write(file, "");
        capture(&repo, "python -m unittest", &format!(".{end}OK\n"), "0");
        assert_eq!(state(&repo), expected);
    }
}

#[test]
fn the_status_of_a_later_command_is_not_the_runners() {
    let world = World::new();
    let repo = shop(&world);
    capture(&repo, "pytest > /dev/null; echo $?", "1\n", "0");
    assert_eq!(repo.ctl(&["tested", "--", "pytest"]).code, Some(1));
}

#[test]
fn a_fix_is_undone_under_its_files_new_name() {
    let world = World::new();
    let repo = shop(&world);
    suite(&repo, "FAILED");
    repo.commit("Repair", &[("shop.py", "total = 42\n")]);
    suite(&repo, "PASSED");
    repo.git(&["mv", "shop.py", "store.py"]);
    repo.commit("Rename", &[]);
    assert_eq!(state(&repo), "fixed");
    repo.commit("Undo", &[("store.py", "total = 41\n")]);
    assert_eq!(state(&repo), "open");
}

#[test]
fn a_fix_may_be_a_deleted_file_or_a_new_picture() {
    let world = World::new();
    let repo = shop(&world);
    suite(&repo, "FAILED");
    repo.write("expected.png", b"\x89PNG\0");
    suite(&repo, "PASSED");
    fs::remove_file(repo.path.join("expected.png")).unwrap();
    assert_eq!(state(&repo), "open");
    repo.git(&["rm", "-q", "src/lib.rs"]);
    let deletion = repo.commit("Delete", &[]);
    repo.commit("Tidy", &[("shop.py", "total = 41  # cents\n")]);
    suite(&repo, "PASSED");
    repo.git(&["revert", "--no-edit", &deletion]);
    assert_eq!(state(&repo), "open");
}

#[test]
fn a_fix_elsewhere_outlasts_another_wording_and_a_prune_but_not_being_discarded() {
    let world = World::new();
    let repo = shop(&world);
    suite(&repo, "FAILED");
    let side = repo.worktree("side");
    side.write("shop.py", "total = 42\n");
    suite(&side, "PASSED");
    assert_eq!(failure(&repo)["fix_elsewhere"], json!({"branch": "side", "commits": []}));
    side.git(&["restore", "."]);
    assert_eq!(failure(&repo)["fix_elsewhere"], json!(null));
    let fix = side.commit("Repair", &[("shop.py", "total = 42\n")]);
    repo.commit("Tidy", &[("src/lib.rs", "tidy\n")]);
    capture(&repo, "pytest", &crate::text::pytest(&[("test_sum", "FAILED")]).replace("41 ==", "order 7: 41 =="), "1");
    assert_eq!(failure(&repo)["fix_elsewhere"], json!({"branch": "side", "commits": [fix]}));
    repo.git(&["switch", "-q", "--detach", "side"]);
    repo.ctl(&["prune", "--older-than", "2999-01-01"]).ok();
    repo.git(&["switch", "-q", "main"]);
    assert_eq!(state(&repo), "open");
}

#[test]
fn a_skip_that_a_verbose_run_named_is_not_new_in_a_quiet_one() {
    let world = World::new();
    let repo = shop(&world);
    capture(&repo, "pytest -v", &crate::text::pytest(&[("test_later", "SKIPPED"), ("test_sum", "FAILED")]), "1");
    repo.write("shop.py", "total = 42\n");
    capture(&repo, "pytest -q", "s.  [100%]\n1 passed, 1 skipped in 0.04s\n", "0");
    assert_eq!(state(&repo), "fixed");
}

#[test]
fn a_focus_on_another_of_mochas_tests_fixes_nothing() {
    let world = World::new();
    let repo = world.repo("shop");
    let source = |first| format!("describe('cart', () => {{\n  {first}('rounds', f)\n  it('adds up', g)\n}})\n");
    repo.commit("Add", &[("test/cart.js", &source("it")), ("test/tax.js", "it('taxes', f)\n")]);
    let failed = "\n\n  cart\n    ✔ rounds\n    1) adds up\n\n  ✔ taxes\n\n  2 passing (6ms)\n  1 failing\n\n  1) cart\n       \
        adds up:\n     AssertionError: 41 == 42\n      at Context.<anonymous> (test/cart.js:3:30)\n\n\n\n";
    capture(&repo, "mocha", failed, "1");
    let state_after = |(file, text): (&str, &str), command, marks: &str| {
        repo.git(&["checkout", "-q", "."]);
        repo.write(file, text);
        let count = marks.matches(['✔', '.']).count();
        capture(&repo, command, &format!("\n\n  {marks}\n\n  {count} passing (2ms)\n\n"), "0");
        repo.json(&["failures", "--all"])["failures"][0]["state"].take()
    };
    assert_eq!(state_after(("test/cart.js", &source("it.only")), "mocha", "cart\n    ✔ rounds"), "open");
    assert_eq!(state_after(("test/cart.js", &source("it.only")), "mocha -R dot", "."), "open");
    assert_eq!(state_after(("test/tax.js", "it.only('taxes', f)\n"), "mocha", "✔ taxes"), "open");
    assert_eq!(state_after(("cart.js", "const total = 42\n"), "mocha -R dot", "..."), "fixed");
}
