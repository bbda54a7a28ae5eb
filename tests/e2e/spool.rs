//! Captures made while no daemon can be reached.

use std::fs;

use rustix::process::Signal;

use crate::{
    fixture::{Repo, World, eventually, program, signal},
    text::{assert_has, pytest, source},
};

fn drain(repo: &Repo) {
    repo.ctl(&["daemon", "start"]).ok();
    eventually("the spool drains", || repo.world.queued().is_empty());
}

#[test]
fn a_queued_run_counts_once_even_if_its_file_comes_back() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.commit("Add a test", &[("test_shop.py", "")]);
    world.without_daemon(|| {
        let done = repo.ctl_with_input(&["capture", "test", "--command", "pytest"], pytest(&[("test_sum", "FAILED")]));
        assert_eq!(done.code, Some(0));
        assert_has(&(done.stdout + &done.stderr).to_lowercase(), &["queued"]);
    });
    let files = world.at("home").contents(".hookctl/spool");
    assert_eq!(files.len(), 1);
    drain(&repo);

    // As after a crash between storing the capture and deleting its file.
    world.stop_daemon();
    fs::write(&files[0].0, &files[0].1).unwrap();
    drain(&repo);
    assert_eq!(repo.json(&["failures"])["failures"][0]["count"], 1);
    assert_eq!(repo.entries(), 1);
}

#[test]
fn a_queued_note_is_redacted_and_keeps_its_view_of_the_work_tree() {
    let world = World::new();
    let repo = world.repo("shop");
    let head = repo.commit("Add", &[("a.rs", &source("a", 20))]);
    world.without_daemon(|| {
        repo.ctl(&["capture", "decision", "--message", "Use mysql://root:pl4inw0rds@db", "--files", "a.rs:3-4"]).ok();
    });
    assert!(world.files_holding("pl4inw0rds").is_empty());
    repo.commit("Move the lines", &[("a.rs", &(source("header", 2) + &source("a", 20)))]);
    drain(&repo);
    let entry = &repo.json(&["recall", "a.rs"])["entries"][0];
    assert_eq!(entry["commit"], head);
    assert_eq!(entry["files"][0]["lines"], serde_json::json!([5, 6]));
}

#[test]
fn capture_fails_when_the_spool_does_too_and_run_does_not() {
    let world = World::new();
    let repo = world.repo("shop");
    world.without_daemon(|| {
        let _ = fs::remove_dir(world.state.join("spool"));
        fs::write(world.state.join("spool"), "not a folder").unwrap();
        assert_eq!(repo.ctl(&["capture", "decision", "--message", "Nowhere to go"]).code, Some(1));
        assert_eq!(repo.ctl(&["run", "--", "echo", "unharmed"]).ok(), "unharmed\n");
    });
}

#[test]
fn kills_while_it_drains_lose_and_double_nothing() {
    const RUNS: usize = 40;
    let world = World::new();
    let repo = world.repo("shop");
    let log = pytest(&[("test_sum", "FAILED")]);
    world.without_daemon(|| (0..RUNS).for_each(|_| drop(repo.ctl_with_input(&["capture", "test"], &log).ok())));
    while let left @ 1.. = world.queued().len() {
        let mut daemon = world.command(program("hookctld")).spawn().unwrap();
        eventually("one more is stored", || world.queued().len() < left);
        signal(daemon.id(), Signal::KILL);
        daemon.wait().unwrap();
    }
    assert_eq!(repo.json(&["failures"])["failures"][0]["count"], RUNS);
}
