//! Changes outside the tracked files that must show in the very next answer.

use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::json;

use crate::{
    fixture::{
        Mcp, Repo, World,
        answers::{git_log, git_status, our_log, our_status},
    },
    text::assert_has,
};

/// The change must alter git's status, or it would prove nothing.
#[track_caller]
fn assert_seen<T>(repo: &Repo, mcp: &mut Mcp, change: impl FnOnce() -> T) {
    let before = our_status(mcp);
    change();
    assert_ne!(git_status(repo), before);
    assert_eq!(our_status(mcp), git_status(repo));
}

#[test]
fn ignore_files_and_config_outside_the_tree() {
    let world = World::new();
    let (repo, home) = (world.repo("shop"), world.at("home"));
    ["a.log", "b.tmp", "c.bak"].iter().for_each(|name| repo.write(name, ""));
    let mcp = &mut repo.mcp();
    assert_seen(&repo, mcp, || home.write(".config/git/ignore", "*.log\n"));
    assert_seen(&repo, mcp, || repo.write(".git/info/exclude", "*.tmp\n"));
    home.write("mine", "*.bak\n");
    assert_seen(&repo, mcp, || repo.git(&["config", "--global", "core.excludesFile", "~/mine"]));
    assert_seen(&repo, mcp, || home.write("mine", "*.log\n"));
    assert_seen(&repo, mcp, || fs::set_permissions(repo.path.join("README.md"), fs::Permissions::from_mode(0o755)));
    repo.git(&["config", "include.path", "~/included"]);
    assert_seen(&repo, mcp, || home.write("included", "[core]\nfileMode = false\n"));
}

#[test]
fn folders_that_are_or_were_ignored() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.commit("Add", &[("vendor/lib/kept.c", "")]);
    repo.commit("Ignore", &[(".gitignore", "vendor/\nout/\n"), ("out/deep/a.o", "")]);
    let mcp = &mut repo.mcp();
    assert_seen(&repo, mcp, || repo.write("vendor/lib/kept.c", "edited"));
    assert_seen(&repo, mcp, || repo.git(&["add", "-f", "out/deep/a.o"]));
    assert_seen(&repo, mcp, || repo.write("out/deep/a.o", "rebuilt"));
    assert_seen(&repo, mcp, || repo.write(".gitignore", ""));
    assert_seen(&repo, mcp, || repo.write("vendor/lib/new.c", ""));
}

#[test]
fn work_inside_a_submodule() {
    let world = World::new();
    let repo = world.repo("shop");
    world.init("library").commit("Begin", &[("src/a.c", "a\n")]);
    repo.git(&["submodule", "add", "-q", &world.path("library"), "lib"]);
    repo.commit("Add a submodule", &[]);
    let (inner, mcp) = (world.at("shop/lib"), &mut repo.mcp());
    assert_seen(&repo, mcp, || inner.write("src/a.c", "edited\n"));
    assert_seen(&repo, mcp, || inner.git(&["checkout", "-q", "."]));
    assert_seen(&repo, mcp, || inner.commit("Only a ref moves", &[]));
    assert_has(&mcp.call("git_diff", json!({})), &[&format!("+Subproject commit {}", inner.head())]);
}

#[test]
fn fetches_and_a_deepened_shallow_clone() {
    let world = World::new();
    let origin = world.init("origin");
    (0..3).for_each(|number| drop(origin.commit("Step", &[("a.txt", &number.to_string())])));
    world.at("").git(&["clone", "-q", "--depth=1", &format!("file://{}", world.path("origin")), "shop"]);
    let repo = world.at("shop");
    repo.install();
    let mcp = &mut repo.mcp();
    assert_eq!(our_log(mcp, json!({"path": "a.txt"})).len(), 1);
    origin.commit("Upstream moves", &[]);
    assert_seen(&repo, mcp, || repo.git(&["fetch", "-q", "--unshallow"]));
    assert_eq!(our_log(mcp, json!({"path": "a.txt"})), git_log(&repo, &["--", "a.txt"]));
    assert_has(&mcp.call("git_branches", json!({})), &["origin/main", "behind 1", "Upstream moves"]);
    repo.git(&["pack-refs", "--all"]);
    assert_seen(&repo, mcp, || repo.git(&["branch", "--unset-upstream"]));
    assert_seen(&repo, mcp, || repo.git(&["switch", "-q", "--detach"]));
}

#[test]
fn a_worktree_inside_its_bare_repository() {
    let world = World::new();
    world.init("origin").commit("Begin", &[("a.txt", "a\n")]);
    world.at("").git(&["clone", "-q", "--bare", "origin", "shop.git"]);
    world.at("shop.git").git(&["worktree", "add", "-q", "main", "main"]);
    let repo = world.at("shop.git/main");
    repo.install();
    let mcp = &mut repo.mcp();
    assert_seen(&repo, mcp, || repo.write("Cargo.lock", ""));
    assert_seen(&repo, mcp, || repo.write("new/deep/a.txt", ""));
    assert_seen(&repo, mcp, || fs::remove_file(repo.path.join("new/deep/a.txt")));
}

#[test]
fn changes_that_arrive_through_links() {
    let world = World::new();
    let (repo, home) = (world.repo("shop"), world.at("home"));
    fs::hard_link(repo.path.join("README.md"), repo.path.join("twin.md")).unwrap();
    repo.commit("Add a second name", &[]);
    repo.write("a.log", "");
    home.write("excluded", "");
    fs::remove_file(repo.path.join(".git/info/exclude")).unwrap();
    std::os::unix::fs::symlink(home.path.join("excluded"), repo.path.join(".git/info/exclude")).unwrap();
    let mcp = &mut repo.mcp();
    assert_seen(&repo, mcp, || home.write("excluded", "*.log\n"));
    assert_seen(&repo, mcp, || repo.write("twin.md", "edited\n"));
}

#[test]
fn a_home_that_is_a_repository_never_shows_the_state_folder() {
    let world = World::new();
    let repo = world.repo("home");
    repo.note("Kept out of git", &[]);
    assert_eq!([our_status(&mut repo.mcp()), git_status(&repo)], [["## main"]; 2]);
}

#[test]
fn edits_after_the_scratch_folder_is_deleted() {
    let world = World::new();
    let repo = world.repo("shop");
    let mcp = &mut repo.mcp();
    assert_seen(&repo, mcp, || repo.write("first.txt", "new\n"));
    fs::remove_dir_all(world.state.join("scratch")).unwrap();
    assert_seen(&repo, mcp, || repo.write("README.md", "edited\n"));
    assert_seen(&repo, mcp, || repo.write("second.txt", "new\n"));
}

#[test]
fn attributes_in_a_folder_that_is_not_watched_yet() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.commit("Add", &[("gen/a.c", "int a;\n")]);
    let mcp = &mut repo.mcp();
    assert_has(&mcp.call("git_show", json!({})), &["+int a;"]);
    repo.write("gen/.gitattributes", "*.c linguist-generated\n");
    assert_has(&mcp.call("git_show", json!({})), &["generated, left out"]);
}

#[test]
fn replacements_that_are_switched_off() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.commit("Second", &[("a.rs", "a\n")]);
    repo.git(&["replace", "--graft", "HEAD"]);
    let mcp = &mut repo.mcp();
    assert_eq!(our_log(mcp, json!({})).len(), 1);
    repo.git(&["config", "core.useReplaceRefs", "false"]);
    assert_eq!(our_log(mcp, json!({})).len(), 2);
}
