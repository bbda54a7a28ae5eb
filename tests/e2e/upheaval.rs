//! Repositories and state that are moved, deleted or broken while they are in use.

use std::fs;

use serde_json::json;

use crate::{
    fixture::{Repo, World, answers::assert_agrees_with_git, eventually, is_alive},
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
    assert_eq!(
        repo.json(&["show", &id])["files"][0],
        json!({"path": "a.rs", "lines": [5, 6], "symbol": null, "state": "current"})
    );
}

#[test]
fn one_broken_repository_hurts_no_other() {
    let world = World::new();
    let (broken, healthy) = (world.repo("broken"), world.repo("healthy"));
    broken.note("Still readable", &[]);
    crate::failures::suite(&broken, "FAILED");
    let (pid, mcp) = (world.daemon(), &mut healthy.mcp());
    for (file, garbage) in [(".git/index", "garbage"), (".git/refs/heads/main", "garbage"), (".git/config", "[core")] {
        broken.write(file, garbage);
        assert_has(&mcp.refused("git_status", json!({"repo": broken.path})), &["git"]);
        healthy.commit(file, &[("a.rs", file)]);
        assert_agrees_with_git(&healthy, mcp, Some("a.rs".into()), file);
        assert_eq!(world.status()["repos"].as_array().unwrap().len(), 2);
    }
    assert_eq!(world.daemon(), pid);
    assert_has(&broken.ctl(&["export", "--format", "json"]).ok(), &["Still readable", "test_sum"]);
}

#[test]
fn a_history_that_has_lost_a_blob_is_still_indexed() {
    let world = World::new();
    let (repo, text) = (world.init("shop"), "A line that stays\n".repeat(9));
    repo.commit("Begin", &[("old.txt", &text)]);
    let lost = repo.git(&["rev-parse", "HEAD:old.txt"]);
    repo.git(&["rm", "-q", "old.txt"]);
    repo.commit("Rename and edit", &[("new.txt", &(text + "And another\n"))]);
    repo.commit("Count in cents", &[("a.rs", "a\n")]);
    fs::remove_file(repo.path.join(".git/objects").join(&lost[..2]).join(&lost[2..])).unwrap();
    repo.install();
    assert_eq!(repo.search(&["cents"]), ["Count in cents"]);
    assert_eq!(world.status()["repos"][0]["commits"], 3);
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

/// An upstream with two commits, and a way to clone it with these flags.
fn upstream<'a>(world: &'a World) -> impl Fn(&str, &[&str]) -> Repo<'a> {
    let origin = world.init("origin");
    origin.commit("Begin", &[("a.rs", "a\n")]);
    origin.commit("Go on", &[("a.rs", "b\n")]);
    move |name, flags| {
        let url = format!("file://{}", world.path("origin"));
        world.at("").git(&[&["clone", "-q"], flags, &[&url, name]].concat());
        world.at(name)
    }
}

const DECISIONS: &[&str] = &["--type", "decision"];

#[test]
fn a_clone_from_a_changed_remote_or_a_shallow_one_adopts_the_memory() {
    let world = World::new();
    let clone = upstream(&world);
    let first = clone("first", &[]);
    first.git(&["remote", "set-url", "origin", "../elsewhere"]);
    first.install();
    first.note("Kept", &[]);
    first.git(&["remote", "set-url", "origin", &format!("file://{}", world.path("origin"))]);
    first.mcp().call("git_branch", json!({}));
    fs::remove_dir_all(&first.path).unwrap();
    let second = clone("second", &["--depth=1"]);
    second.install();
    assert_eq!(second.search(DECISIONS), ["Kept"]);
}

#[test]
fn a_moved_repository_gets_its_memory_back_from_a_clone_that_adopted_it() {
    let world = World::new();
    let clone = upstream(&world);
    let (first, moved) = (clone("shop", &[]), world.at("shop.old"));
    first.install();
    first.note("From before", &[]);
    fs::rename(&first.path, &moved.path).unwrap();
    let second = clone("shop", &[]);
    assert_eq!(second.search(DECISIONS), ["From before"]);
    assert_eq!(moved.search(DECISIONS), ["From before"]);
    moved.note("Only here", &[]);
    assert_eq!(moved.search(DECISIONS), ["Only here", "From before"]);
    assert_eq!(second.search(DECISIONS), ["From before"]);
}

#[test]
fn folders_that_take_turns_in_one_place_keep_one_memory() {
    let world = World::new();
    let clone = upstream(&world);
    let (repo, spare) = (clone("shop", &[]), world.path("spare"));
    repo.install();
    fs::rename(&repo.path, &spare).unwrap();
    clone("shop", &[]).note("From the stand-in", &[]);
    fs::remove_dir_all(&repo.path).unwrap();
    fs::rename(&spare, &repo.path).unwrap();
    assert_eq!(repo.search(DECISIONS), ["From the stand-in"]);
    assert_eq!(world.status()["repos"].as_array().unwrap().len(), 1);
}

#[test]
fn projects_from_one_template_share_nothing() {
    let world = World::new();
    let clone = upstream(&world);
    let [first, second] = ["first", "second"].map(|name| clone(name, &[]));
    for repo in [&first, &second] {
        repo.git(&["remote", "remove", "origin"]);
    }
    first.commit("Its own work", &[("b.rs", "b\n")]);
    first.install();
    first.note("Private", &[]);
    fs::remove_dir_all(&first.path).unwrap();
    second.install();
    assert_eq!(second.entries(), 0);
}

#[test]
fn a_queued_note_is_in_the_first_answer_after_a_move() {
    let world = World::new();
    let (repo, moved) = (world.repo("shop"), world.at("moved"));
    world.without_daemon(|| drop(repo.ctl(&["capture", "decision", "--message", "Queued"]).ok()));
    fs::rename(&repo.path, &moved.path).unwrap();
    world.at("").ctl(&["daemon", "start"]).ok();
    eventually("the note is found waiting", || !world.files_holding("has to wait").is_empty());
    assert_eq!(moved.search(DECISIONS), ["Queued"]);
}

#[test]
fn a_shim_outlives_the_folder_that_it_started_in() {
    let world = World::new();
    let (repo, folder) = (world.repo("shop"), world.at("shop/new"));
    folder.write("a.rs", "a\n");
    let mcp = &mut folder.mcp();
    fs::remove_dir_all(&folder.path).unwrap();
    assert_agrees_with_git(&repo, mcp, None, "its folder is gone");
}

#[test]
fn a_moved_submodule_is_listed_where_it_is() {
    let world = World::new();
    let _ = upstream(&world);
    let outer = world.init("outer");
    outer.git(&["submodule", "add", "-q", "../origin", "sub"]);
    world.at("outer/sub").install();
    outer.git(&["mv", "sub", "lib"]);
    assert_eq!(world.at("outer/lib").entries(), 0);
    assert_eq!(world.status()["repos"][0]["path"], world.path("outer/lib"));
}
