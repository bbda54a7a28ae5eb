//! Passes that must not close a failure.

use serde_json::json;

use crate::{
    failures::{capture, failure, shop, suite},
    fixture::World,
    text::{assert_has, pytest},
};

#[test]
fn a_skip_a_narrower_run_and_a_run_cut_short_leave_it_open() {
    let world = World::new();
    let repo = shop(&world);
    suite(&repo, "FAILED");
    repo.write("shop.py", "total = 0\n");
    let others = pytest(&[("test_empty", "PASSED")]);
    suite(&repo, "SKIPPED");
    assert_eq!(failure(&repo)["state"], "open");
    capture(&repo, "pytest -v test_shop.py::test_empty", &others, "0");
    assert_eq!(failure(&repo)["state"], "open");
    capture(&repo, "pytest -v", others.split("\n=====").next().unwrap(), "137");
    assert_eq!(failure(&repo)["state"], "open");
    capture(&repo, "pytest -v", &others, "0");
    assert_eq!(failure(&repo)["state"], "fixed");
}

#[test]
fn a_pass_on_a_branch_without_the_failing_work_fixes_nothing() {
    let world = World::new();
    let repo = shop(&world);
    repo.git(&["switch", "-qc", "discounts"]);
    repo.commit("Add discounts", &[("shop.py", "total = 40\n")]);
    suite(&repo, "FAILED");
    repo.git(&["switch", "-q", "main"]);
    suite(&repo, "PASSED");
    let seen = failure(&repo);
    assert_eq!(
        (&seen["state"], &seen["elsewhere"], &seen["branch"]),
        (&json!("open"), &json!(true), &json!("discounts"))
    );
    repo.git(&["merge", "-q", "discounts"]);
    assert_eq!(failure(&repo)["elsewhere"], false);
}

#[test]
fn a_pass_in_a_worktree_without_the_failing_edit_fixes_nothing() {
    let world = World::new();
    let repo = shop(&world);
    let side = repo.worktree("side");
    side.write("shop.py", "total = None\n");
    suite(&side, "FAILED");
    suite(&repo, "PASSED");
    assert_eq!((&failure(&repo)["state"], &failure(&repo)["elsewhere"]), (&json!("open"), &json!(true)));
    assert_eq!(failure(&side)["elsewhere"], false);
}

#[test]
fn a_pass_with_the_failing_edit_stashed_fixes_nothing_even_after_a_commit() {
    let world = World::new();
    let repo = shop(&world);
    repo.write("shop.py", "total = None\n");
    suite(&repo, "FAILED");
    repo.git(&["stash", "-q"]);
    repo.commit("Something else", &[("other.py", "")]);
    suite(&repo, "PASSED");
    assert_eq!(failure(&repo)["state"], "open");
}

#[test]
fn a_pass_after_the_failing_commit_moved_to_another_branch_fixes_nothing() {
    let world = World::new();
    let repo = shop(&world);
    repo.commit("Break", &[("shop.py", "total = None\n")]);
    suite(&repo, "FAILED");
    repo.git(&["branch", "later"]);
    repo.git(&["reset", "-q", "--hard", "HEAD~"]);
    suite(&repo, "PASSED");
    assert_eq!((&failure(&repo)["state"], &failure(&repo)["elsewhere"]), (&json!("open"), &json!(true)));
}

#[test]
fn a_command_that_tested_another_tree_is_kept_and_fixes_nothing() {
    let world = World::new();
    let repo = shop(&world);
    suite(&repo, "FAILED");
    world.init("other");
    for command in ["git stash && pytest -v; git stash pop", "cd $OTHER && pytest -v", "cd ../other && pytest -v"] {
        let before = repo.entries();
        let done = repo.ctl_with_input(&["capture", "test", "--command", command], pytest(&[("test_sum", "PASSED")]));
        assert_has(&done.stderr, &["fixes no failure"]);
        assert_eq!((&failure(&repo)["state"], repo.entries()), (&json!("open"), before + 1), "{command}");
    }
}

#[test]
fn a_run_without_the_failing_runs_variables_fixes_only_what_it_names() {
    let world = World::new();
    let repo = shop(&world);
    capture(&repo, "SLOW=1 pytest -v", &pytest(&[("test_sum", "FAILED")]), "1");
    repo.write("shop.py", "total = 42\n");
    let dots = "===== test session starts =====\ncollected 1 item\n\ntest_shop.py .\n\n===== 1 passed in 0.04s =====\n";
    capture(&repo, "pytest", dots, "0");
    assert_eq!(failure(&repo)["state"], "open");
    capture(&repo, "SLOW=1 pytest -v", dots, "0");
    assert_eq!(failure(&repo)["state"], "fixed");
}

#[test]
fn a_log_without_results_fixes_nothing_and_says_so() {
    let world = World::new();
    let repo = shop(&world);
    suite(&repo, "FAILED");
    repo.write("shop.py", "total = 42\n");
    for log in ["", "Done.\n"] {
        assert_has(&repo.ctl_with_input(&["capture", "test"], log).stderr, &["no test results", "--status"]);
        assert_eq!(failure(&repo)["state"], "open");
    }
    assert_eq!(repo.ctl_with_input(&["capture", "test"], pytest(&[("test_sum", "PASSED")])).stderr, "");
}
