//! Paths and revisions that name something other than a plain file or commit.

use std::os::unix::fs::symlink;

use serde_json::json;

use crate::{
    fixture::{
        World,
        answers::{git_log, git_status, our_log, our_status},
    },
    text::{assert_has, assert_lacks},
};

#[test]
fn history_is_found_under_a_folder_that_has_become_a_link() {
    let world = World::new();
    let repo = world.repo("shop");
    let written = repo.commit("Write", &[("old/f", "first\n")]);
    repo.git(&["mv", "old", "new"]);
    symlink("new", repo.path.join("old")).unwrap();
    repo.commit("Move", &[]);
    repo.commit("Edit", &[("new/f", "second\n")]);
    let mcp = &mut repo.mcp();
    assert_eq!(our_log(mcp, json!({"path": "old/f"})), git_log(&repo, &["--", "old/f"]));
    assert_has(&mcp.call("git_show", json!({"ref": written, "path": "old/f"})), &["+first"]);
    assert_eq!(mcp.call("git_show", json!({"ref": format!("{written}:old/f")})).trim(), "first");
    assert_has(&mcp.call("git_blame", json!({"ref": written, "file": "old/f"})), &["1: first"]);
    assert_has(&mcp.call("git_blame", json!({"file": "old/f"})), &["1: second"]);
}

#[test]
fn a_path_in_a_submodule_is_never_said_to_be_unchanged() {
    let world = World::new();
    world.init("library").commit("Begin", &[("f", "a\n")]);
    let repo = world.repo("shop");
    repo.git(&["submodule", "add", "-q", "../library", "sub"]);
    repo.commit("Embed", &[]);
    repo.write("sub/f", "edited\n");
    let mcp = &mut repo.mcp();
    for tool in ["git_diff", "git_log"] {
        assert_has(&mcp.refused(tool, json!({"path": "sub/f"})), &[&world.path("shop/sub"), "`repo`"]);
    }
    assert_has(&mcp.refused("git_show", json!({"ref": "HEAD:sub"})), &["is a submodule"]);
}

#[test]
fn the_sides_of_a_conflict_are_shown_from_the_index() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.commit("Base", &[("f", "base\n")]);
    repo.git(&["switch", "-qc", "side"]);
    repo.commit("Theirs", &[("f", "theirs\n")]);
    repo.git(&["switch", "-q", "main"]);
    repo.commit("Ours", &[("f", "ours\n")]);
    repo.try_git(&["merge", "side"]);
    let mcp = &mut repo.mcp();
    for (name, text) in [(":1:f", "base"), (":2:f", "ours"), (":3:f", "theirs"), (":README.md", "# Read me")] {
        assert_eq!(mcp.call("git_show", json!({"ref": name})).trim(), text);
    }
    assert_has(&mcp.refused("git_show", json!({"ref": ":f"})), &["stage 0", ":2:PATH"]);
    assert_has(&mcp.call("git_show", json!({"ref": ":/Theirs"})), &["+theirs"]);
}

#[test]
fn an_annotated_tag_shows_its_message_and_a_range_may_hold_a_date() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.git(&["tag", "-m", "First release", "-m", "It works.", "v1"]);
    repo.git(&["tag", "plain"]);
    repo.commit("Later", &[("f", "f\n")]);
    let mcp = &mut repo.mcp();
    let shown = mcp.call("git_show", json!({"ref": "v1"}));
    assert_has(&shown, &["Tag v1 by Ada Tester", "    First release\n", "    It works.\n", "+# Read me"]);
    assert_lacks(&mcp.call("git_show", json!({"ref": "plain"})), &["Tag "]);
    let range = "main@{1 hour ago}..main";
    assert_eq!(our_log(mcp, json!({"ref": range})), git_log(&repo, &[range]));
}

#[test]
fn an_untracked_binary_is_shown_when_named_and_hidden_as_git_hides_it() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.write("b.bin", "\0\x01");
    let mcp = &mut repo.mcp();
    assert_has(&mcp.call("git_diff", json!({"path": "b.bin"})), &["Binary files /dev/null and b/b.bin differ"]);
    assert_lacks(&mcp.call("git_diff", json!({})), &["Binary files"]);
    repo.git(&["config", "status.showUntrackedFiles", "No"]);
    // Before 2.45, git takes this value only in lower case.
    if repo.try_git(&["status"]).code == Some(0) {
        assert_eq!(our_status(mcp), git_status(&repo));
    }
}
