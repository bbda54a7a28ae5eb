//! The life of a failure.

use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::{Value, json};

use crate::{
    fixture::{Repo, World},
    text::{assert_has, assert_lacks, pytest},
};

const CARGO_FAILURE: &str = "     Running unittests src/lib.rs (target/debug/deps/shop-405da419c10cf7d3)

running 2 tests
test tests::adds ... ok
test tests::rounds ... FAILED

failures:

---- tests::rounds stdout ----

thread 'tests::rounds' panicked at src/lib.rs:3:9:
off by a cent

failures:
    tests::rounds

test result: FAILED. 1 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s
";
const BUILD_ERROR: &str = "error[E0425]: cannot find value `cents` in this scope
 --> src/lib.rs:2:5
  |
2 |     cents
  |     ^^^^^ not found in this scope

error: could not compile `shop` (lib test) due to 1 previous error
";

pub fn shop(world: &World) -> Repo<'_> {
    let repo = world.repo("shop");
    repo.commit("Add", &[("shop.py", "total = 41\n"), ("test_shop.py", "pass\n"), ("src/lib.rs", "a\nb\nc\n")]);
    repo
}

pub fn capture(repo: &Repo, command: &str, output: &str, exit_code: &str) -> Value {
    repo.json(&["capture", "test", "--command", command, "--output", output, "--exit-code", exit_code])
}

/// Runs the whole suite, with this result for `test_sum`.
pub fn suite(repo: &Repo, result: &str) {
    let log = pytest(&[("test_empty", "PASSED"), ("test_sum", result)]);
    capture(repo, "pytest -v", &log, if result == "FAILED" { "1" } else { "0" });
}

#[track_caller]
pub fn failure(repo: &Repo) -> Value {
    let mut all = repo.json(&["failures", "test_sum", "--all"])["failures"].take();
    assert_eq!(all.as_array().unwrap().len(), 1, "{all}");
    all[0].take()
}

#[test]
fn a_fix_holds_committed_and_uncommitted_work_and_stays_when_the_failure_is_back() {
    let world = World::new();
    let repo = shop(&world);
    suite(&repo, "FAILED");
    let commit = repo.commit("Count the last item", &[("shop.py", "total = 42\n")]);
    repo.write("rates.py", "vat = 0\n");
    suite(&repo, "PASSED");
    let fixed = failure(&repo);
    assert_eq!(fixed["state"], "fixed");
    assert_eq!((&fixed["fix"]["commits"], &fixed["fix"]["files"]), (&json!([commit]), &json!(["rates.py", "shop.py"])));
    assert_has(fixed["fix"]["patch"].as_str().unwrap(), &["-total = 41", "+total = 42", "+vat = 0"]);

    repo.write("rates.py", "vat = -1\n");
    suite(&repo, "FAILED");
    let back = failure(&repo);
    assert_eq!((&back["id"], &back["state"], &back["fix"]), (&fixed["id"], &json!("open"), &fixed["fix"]));
    assert_eq!(back["last_pass"], json!({"commit": commit, "files_since": ["rates.py"]}));
    assert_has(&repo.ctl(&["show", back["id"].as_str().unwrap()]).ok(), &["+total = 42"]);
}

#[test]
fn a_build_error_is_a_nameless_failure_and_fixes_no_test() {
    let world = World::new();
    let repo = shop(&world);
    let run = capture(&repo, "cargo test | tail -40", CARGO_FAILURE, "0");
    assert_eq!((&run["status"], &run["passed"], &run["failed"]), (&json!("fail"), &json!(1), &json!(1)));
    capture(&repo, "cargo test", BUILD_ERROR, "101");
    let open = repo.json(&["failures"])["failures"].take();
    let mut places: Vec<_> =
        open.as_array().unwrap().iter().map(|f| (f["line"].as_u64(), f["name"].as_str())).collect();
    places.sort();
    assert_eq!(places, [(Some(2), None), (Some(3), Some("tests::rounds"))]);
    let mcp = &mut repo.mcp();
    assert_has(&mcp.call("git_blame", json!({"file": "src/lib.rs", "start": 3, "end": 3})), &["tests::rounds"]);
    assert_has(&mcp.call("git_status", json!({})), &["tests::rounds"]);
}

#[test]
fn two_flips_on_the_same_content_are_flaky_until_ten_passes() {
    let world = World::new();
    let repo = shop(&world);
    ["PASSED", "FAILED", "PASSED"].iter().for_each(|result| suite(&repo, result));
    assert_eq!(failure(&repo)["state"], "flaky");
    (0..8).for_each(|_| suite(&repo, "PASSED"));
    assert_eq!(failure(&repo)["state"], "flaky");
    suite(&repo, "PASSED");
    assert_eq!(failure(&repo)["state"], "fixed");
}

#[test]
fn an_agent_resolves_a_failure_and_prune_removes_it_only_then() {
    let world = World::new();
    let repo = shop(&world);
    suite(&repo, "FAILED");
    repo.ctl(&["prune", "--older-than", "2999-01-01"]).ok();
    let mcp = &mut repo.mcp();
    mcp.call("forget", json!({"id": failure(&repo)["id"]}));
    assert_lacks(&mcp.call("test_failures", json!({})), &["test_sum"]);
    assert_has(&mcp.call("test_failures", json!({"all": true})), &["test_sum"]);
    repo.ctl(&["prune", "--older-than", "2999-01-01"]).ok();
    assert_eq!(repo.json(&["failures", "--all"])["failures"], json!([]));
}

#[test]
fn reports_that_are_missing_broken_or_binary_never_pass() {
    let world = World::new();
    let repo = shop(&world);
    assert_has(&repo.ctl(&["capture", "test", "--from", "absent.xml"]).refused(), &["absent.xml"]);
    assert_eq!(repo.entries(), 0);
    for content in [&b"<testsuite tests=\"2\"><testcase name=\"a\"/><testca"[..], b"\0\xff\xfe\x01binary"] {
        repo.write("../report.xml", content);
        assert_ne!(repo.json(&["capture", "test", "--from", "../report.xml"])["status"], "pass");
    }
    repo.write(
        "../report.xml",
        r#"<testsuite><testcase name="test_sum"><failure message="short"/></testcase></testsuite>"#,
    );
    repo.ctl(&["capture", "test", "--from", "../report.xml"]).ok();
    assert_eq!(failure(&repo)["message"], "short");
}

#[test]
fn failures_of_one_cause_are_told_once() {
    let world = World::new();
    let repo = shop(&world);
    let case = |name| format!(r#"<testcase classname="shop" name="{name}"><error message="no database"/></testcase>"#);
    let report = format!("<testsuite>{}</testsuite>", ["one", "two", "three"].map(case).concat());
    capture(&repo, "pytest", &report, "1");
    let listed = repo.ctl(&["failures"]).ok();
    assert_has(&listed, &["one", "two", "three"]);
    assert_eq!(listed.matches("no database").count(), 1, "{listed}");
    assert_has(&repo.ctl(&["recall"]).ok(), &["and 2 more alike"]);
}

#[test]
fn a_change_of_mode_or_of_a_secret_is_a_change_and_no_sign_of_flakiness() {
    let world = World::new();
    let repo = shop(&world);
    for (result, mode) in [("PASSED", 0o644), ("FAILED", 0o755), ("PASSED", 0o644)] {
        fs::set_permissions(repo.path.join("shop.py"), fs::Permissions::from_mode(mode)).unwrap();
        suite(&repo, result);
    }
    assert_eq!((&failure(&repo)["state"], &failure(&repo)["fix"]["files"]), (&json!("fixed"), &json!(["shop.py"])));
    for (number, result) in ["PASSED", "FAILED", "PASSED", "FAILED"].iter().enumerate() {
        repo.write("shop.py", format!("password = \"Zk39fLq0pW{number}\"\n"));
        suite(&repo, result);
    }
    assert_eq!(failure(&repo)["state"], "open");
}

#[test]
fn erasing_a_failure_names_the_run_that_quotes_it_and_can_be_repeated() {
    let world = World::new();
    let repo = shop(&world);
    let run = capture(&repo, "pytest -v", &pytest(&[("test_sum", "FAILED")]), "1");
    let id = failure(&repo)["id"].as_str().unwrap().to_owned();
    assert_eq!(repo.json(&["forget", &id])["quoted_in"], run["id"]);
    assert_has(&repo.ctl(&["forget", &id]).refused(), &["erased already"]);
}

#[test]
fn the_commit_that_recorded_the_broken_edit_is_no_part_of_the_fix() {
    let world = World::new();
    let repo = shop(&world);
    repo.write("shop.py", "total = 0\n");
    suite(&repo, "FAILED");
    repo.commit("Break", &[("shop.py", "total = 0\n")]);
    let fix = repo.commit("Fix", &[("shop.py", "total = 42\n")]);
    suite(&repo, "PASSED");
    assert_eq!(failure(&repo)["fix"]["commits"], json!([fix]));
}

#[test]
fn a_failure_follows_its_file_through_a_rename() {
    let world = World::new();
    let repo = shop(&world);
    suite(&repo, "FAILED");
    let id = failure(&repo)["id"].take();
    for (old, new) in [("test_shop.py", "test_cart.py"), ("test_cart.py", "test_till.py")] {
        repo.git(&["mv", old, new]);
        if new == "test_cart.py" {
            repo.commit("Rename", &[]);
        }
        assert_has(&repo.ctl(&["recall"]).ok(), &["test_sum"]);
        assert_eq!(failure(&repo)["file"], new);
        capture(&repo, "pytest -v", &pytest(&[("test_sum", "FAILED")]).replace("test_shop.py", new), "1");
        assert_eq!((&failure(&repo)["id"], &failure(&repo)["state"]), (&id, &json!("open")));
    }
}

#[test]
fn errors_that_differ_only_in_a_digit_or_their_line_are_fixed_one_by_one() {
    let world = World::new();
    let repo = shop(&world);
    let errors = [
        "shop.py:1: error: Name \"x1\" is not defined  [name-defined]",
        "shop.py:2: error: Name \"x2\" is not defined  [name-defined]",
        "shop.py:3: error: Argument 1 has the wrong type  [arg-type]",
        "shop.py:4: error: Argument 2 has the wrong type  [arg-type]",
        "shop.py:5: error: Argument 2 has the wrong type  [arg-type]",
    ];
    for fixed in 0..errors.len() {
        let left = &errors[fixed..];
        repo.write("shop.py", "x\n".repeat(10 - fixed));
        let summary = format!("Found {} errors in 1 file (checked 1 source file)", left.len());
        capture(&repo, "mypy .", &format!("{}\n{summary}\n", left.join("\n")), "1");
        let open = repo.json(&["failures"])["failures"].take();
        let mut open: Vec<_> =
            open.as_array().unwrap().iter().map(|it| format!("{} {}", it["line"], it["count"])).collect();
        open.sort();
        assert_eq!(open, Vec::from_iter((fixed + 1..=5).map(|line| format!("{line} {}", fixed + 1))));
    }
}
