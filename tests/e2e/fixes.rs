//! Passes that must close a failure, though some of the failing tree lives on in another place.

use serde_json::json;

use crate::{
    failures::{failure, shop, suite},
    fixture::{Repo, World},
};

const BROKEN: &str = "total = None\n";

fn assert_is_here_and_can_be_fixed(repo: &Repo, fixed: &str) {
    assert_eq!((&failure(repo)["state"], &failure(repo)["elsewhere"]), (&json!("open"), &json!(false)));
    repo.write("shop.py", fixed);
    suite(repo, "PASSED");
    assert_eq!(failure(repo)["state"], "fixed");
}

#[test]
fn a_stash_of_other_files_is_no_obstacle() {
    let world = World::new();
    let repo = shop(&world);
    repo.write("shop.py", BROKEN);
    suite(&repo, "FAILED");
    repo.write("src/lib.rs", "tidy\n");
    repo.git(&["stash", "-q", "--", "src"]);
    assert_is_here_and_can_be_fixed(&repo, "total = 41\n");
}

#[test]
fn a_stash_that_was_applied_is_no_obstacle() {
    let world = World::new();
    let repo = shop(&world);
    repo.write("shop.py", BROKEN);
    repo.write("src/lib.rs", "tidy\n");
    suite(&repo, "FAILED");
    repo.git(&["stash", "-q"]);
    repo.git(&["stash", "apply", "-q"]);
    assert_is_here_and_can_be_fixed(&repo, "total = 41\n");
}

#[test]
fn a_like_line_on_another_branch_is_no_obstacle() {
    let world = World::new();
    let repo = shop(&world);
    repo.worktree("side").commit("Other work", &[("shop.py", "import os\ntotal = 41\n")]);
    repo.write("shop.py", format!("import os\n{BROKEN}"));
    suite(&repo, "FAILED");
    assert_is_here_and_can_be_fixed(&repo, "total = 41\n");
}

#[test]
fn stray_prose_in_another_worktree_or_on_another_branch_is_no_obstacle() {
    for is_committed in [false, true] {
        let world = World::new();
        let repo = shop(&world);
        repo.commit("Break", &[("shop.py", BROKEN)]);
        repo.write("notes.txt", "to do\n");
        suite(&repo, "FAILED");
        let side = repo.worktree("side");
        if is_committed {
            repo.git(&["switch", "-qc", "notes"]);
            repo.commit("Take notes", &[]);
        }
        assert_is_here_and_can_be_fixed(&side, "total = 42\n");
    }
}

#[test]
fn a_backup_of_commits_that_are_being_squashed_is_no_obstacle() {
    let world = World::new();
    let repo = shop(&world);
    repo.git(&["switch", "-qc", "discounts"]);
    repo.commit("Break", &[("shop.py", BROKEN)]);
    suite(&repo, "FAILED");
    repo.git(&["branch", "backup"]);
    repo.git(&["reset", "-q", "--soft", "main"]);
    assert_is_here_and_can_be_fixed(&repo, "total = 42\n");
}

#[test]
fn a_fix_that_came_by_the_spool_has_its_patch() {
    let world = World::new();
    let repo = shop(&world);
    suite(&repo, "PASSED");
    world.without_daemon(|| {
        for (text, result) in [(BROKEN, "FAILED"), ("total = 42\n", "PASSED")] {
            repo.write("shop.py", text);
            let log = crate::text::pytest(&[("test_sum", result)]);
            repo.ctl_with_input(&["capture", "test", "--command", "pytest -v"], log).ok();
        }
    });
    let fixed = failure(&repo);
    assert_eq!((&fixed["state"], &fixed["fix"]["files"]), (&json!("fixed"), &json!(["shop.py"])));
    crate::text::assert_has(fixed["fix"]["patch"].as_str().unwrap(), &["-total = None", "+total = 42"]);
}
