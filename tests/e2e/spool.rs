//! Captures made while no daemon can be reached.

use std::{fs, path::PathBuf};

use crate::{
    fixture::{Repo, World, eventually},
    text::{assert_has, pytest, source},
};

/// A folder in the socket's place keeps any daemon from starting.
fn without_daemon(world: &World, act: impl FnOnce()) {
    world.stop_daemon();
    let socket = world.state.join("daemon.sock");
    let _ = fs::remove_file(&socket);
    fs::create_dir(&socket).unwrap();
    act();
    fs::remove_dir(&socket).unwrap();
}

fn queued(world: &World) -> Vec<(PathBuf, Vec<u8>)> {
    world.at("home").contents(".hookctl/spool")
}

fn drain(repo: &Repo) {
    repo.ctl(&["daemon", "start"]).ok();
    eventually("the spool drains", || queued(repo.world).is_empty());
}

#[test]
fn a_queued_run_counts_once_even_if_its_file_comes_back() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.commit("Add a test", &[("test_shop.py", "")]);
    without_daemon(&world, || {
        let done = repo.ctl_with_input(&["capture", "test", "--command", "pytest"], pytest(&[("test_sum", "FAILED")]));
        assert_eq!(done.code, Some(0));
        assert_has(&(done.stdout + &done.stderr).to_lowercase(), &["queued"]);
    });
    let files = queued(&world);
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
    without_daemon(&world, || {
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
    without_daemon(&world, || {
        let _ = fs::remove_dir(world.state.join("spool"));
        fs::write(world.state.join("spool"), "not a folder").unwrap();
        assert_eq!(repo.ctl(&["capture", "decision", "--message", "Nowhere to go"]).code, Some(1));
        assert_eq!(repo.ctl(&["run", "--", "echo", "unharmed"]).ok(), "unharmed\n");
    });
}
