//! Repositories and state that are moved, deleted or broken while they are in use.

use std::fs;

use serde_json::json;

use crate::{
    fixture::{World, answers::assert_agrees_with_git, eventually, is_alive},
    text::{assert_has, source},
};

#[test]
fn a_moved_repository_keeps_its_notes_and_its_answers_fresh() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.note("Travels along", &["--files", "README.md"]);
    let mcp = &mut repo.mcp();
    assert_agrees_with_git(&repo, mcp, None, "before");
    let moved = world.at("moved");
    fs::rename(&repo.path, &moved.path).unwrap();
    mcp.repo = Some(moved.path.clone());
    moved.commit("After the move", &[("a.rs", "a\n")]);
    moved.write("a.rs", "b\n");
    assert_agrees_with_git(&moved, mcp, Some("a.rs".into()), "moved");
    assert_has(&mcp.call("recall_context", json!({"file": "README.md"})), &["Travels along"]);

    fs::rename(&moved.path, &repo.path).unwrap();
    mcp.repo = None;
    assert_agrees_with_git(&repo, mcp, Some("a.rs".into()), "moved back");
}

#[test]
fn a_repository_that_is_deleted_and_cloned_again_in_place_is_the_same_one() {
    let world = World::new();
    let origin = world.init("origin");
    origin.commit("Begin", &[("a.rs", "a\n")]);
    let clone = || world.at("").git(&["clone", "-q", "origin", "shop"]);
    clone();
    let repo = world.at("shop");
    repo.install();
    repo.commit("Never pushed", &[("a.rs", "local\n")]);
    let mcp = &mut repo.mcp();
    mcp.call("remember", json!({"message": "Outlives the folder"}));

    fs::remove_dir_all(&repo.path).unwrap();
    assert_has(&mcp.refused("git_status", json!({})), &[&world.path("shop")]);
    assert_eq!(world.status()["repos"][0]["missing"], true);
    origin.commit("Meanwhile", &[("a.rs", "upstream\n")]);
    clone();
    assert_agrees_with_git(&repo, mcp, Some("a.rs".into()), "cloned again");
    assert_has(&mcp.call("search_memory", json!({"query": "outlives"})), &["Outlives the folder"]);
}

#[test]
fn collecting_a_notes_commit_takes_neither_the_note_nor_its_place() {
    let world = World::new();
    let repo = world.repo("shop");
    let doomed = repo.commit("First try", &[("a.rs", &source("a", 9))]);
    let id = repo.note("On lines three and four", &["--files", "a.rs:3-4"]);
    let mcp = &mut repo.mcp();
    assert_agrees_with_git(&repo, mcp, Some("a.rs".into()), "before");
    repo.git(&["reset", "-q", "HEAD~"]);
    repo.commit("Second try", &[("a.rs", &(source("top", 2) + &source("a", 9)))]);
    fs::remove_file(repo.path.join(".git/ORIG_HEAD")).unwrap();
    repo.git(&["reflog", "expire", "--expire=now", "--all"]);
    repo.git(&["gc", "-q", "--prune=now"]);
    assert_ne!(repo.try_git(&["cat-file", "-e", &doomed]).code, Some(0));

    assert_agrees_with_git(&repo, mcp, Some("a.rs".into()), "collected");
    mcp.refused("git_show", json!({"ref": doomed}));
    assert_eq!(repo.json(&["show", &id])["files"][0], json!({"path": "a.rs", "lines": [5, 6], "state": "current"}));
}

#[test]
fn one_broken_repository_hurts_no_other() {
    let world = World::new();
    let (broken, healthy) = (world.repo("broken"), world.repo("healthy"));
    broken.note("Still readable", &[]);
    let (pid, mcp) = (world.daemon(), &mut healthy.mcp());
    for (file, garbage) in [(".git/index", "garbage"), (".git/refs/heads/main", "garbage"), (".git/config", "[core")] {
        broken.write(file, garbage);
        assert_has(&mcp.refused("git_status", json!({"repo": broken.path})), &["git"]);
        healthy.commit(file, &[("a.rs", file)]);
        assert_agrees_with_git(&healthy, mcp, Some("a.rs".into()), file);
        assert_eq!(world.status()["repos"].as_array().unwrap().len(), 2);
    }
    assert_eq!(world.daemon(), pid);
    assert_has(&broken.ctl(&["export", "--format", "json"]).ok(), &["Still readable"]);
}

#[test]
fn after_the_state_folder_is_deleted_nothing_is_acknowledged_into_the_void() {
    let world = World::new();
    let repo = world.repo("shop");
    let (pid, mcp) = (world.daemon().unwrap(), &mut repo.mcp());
    fs::rename(&world.state, world.root.join("bin")).unwrap();
    assert_has(&mcp.refused("remember", json!({"message": "Too late"})), &["hookctl install"]);
    eventually("the daemon exits", || !is_alive(pid));
    repo.install();
    mcp.call("remember", json!({"message": "A new start"}));
    assert_eq!(repo.search(&["--type", "decision"]), ["A new start"]);
}
