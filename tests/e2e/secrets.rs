//! No way in lets a recognised secret reach the disk.

use std::path::PathBuf;

use serde_json::json;

use crate::{
    fixture::World,
    text::{assert_has, pytest},
};

/// In two parts, so that scanners pass over this file.
fn token(tail: &str) -> String {
    format!("{}-x7Kq2mZ9vB4nR8tY1wLp{tail}", "glpat")
}

#[track_caller]
fn assert_not_on_disk(world: &World) {
    assert_eq!(world.files_holding("x7Kq2mZ9vB4nR8tY1wLp"), Vec::<PathBuf>::new());
    assert_eq!(world.files_holding("x7kq2mz9vb4nr8ty1wlp"), Vec::<PathBuf>::new());
}

#[test]
fn notes_their_tags_and_the_lines_they_cite() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.commit("Add", &[("settings.py", &format!("a = 1\nkey = '{}'\n", token("A")))]);
    let mcp = &mut repo.mcp();
    mcp.call(
        "remember",
        json!({"message": format!("Use {}", token("B")), "tags": [token("C")], "files": ["settings.py:1-2"]}),
    );
    mcp.refused("git_log", json!({"ref": token("D")}));
    assert_not_on_disk(&world);
    let entry = &repo.json(&["recall", "settings.py"])["entries"][0];
    assert_eq!((&entry["message"], &entry["files"][0]["state"]), (&json!("Use [REDACTED]"), &json!("current")));
    assert_has(&mcp.call("git_show", json!({"ref": "HEAD"})), &[&token("A")]);
}

#[test]
fn commands_failures_fixes_and_resolutions() {
    let world = World::new();
    let repo = world.repo("shop");
    let command = format!("pytest --key {}", token("A"));
    let capture = |log: String| repo.ctl_with_input(&["capture", "test", "--command", &command], log).ok();
    capture(pytest(&[("test_sum", "FAILED"), ("test_tax", "FAILED")]).replace("42", &token("B")));
    repo.write("settings.py", token("C"));
    capture(pytest(&[("test_sum", "PASSED"), ("test_tax", "FAILED")]));
    let open = &repo.json(&["failures"])["failures"][0];
    repo.ctl(&["resolve", open["id"].as_str().unwrap(), "--message", &token("D")]).ok();
    assert_eq!(repo.ctl(&["run", "--", "echo", &token("E")]).ok(), token("E") + "\n");
    assert_not_on_disk(&world);
}

#[test]
fn imports() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.note("Use PLACEHOLDER", &[]);
    repo.write("../shared.json", repo.ctl(&["export", "--format", "json"]).ok().replace("PLACEHOLDER", &token("A")));
    let other = world.repo("other");
    other.ctl(&["import", "../shared.json"]).ok();
    assert_eq!(other.search(&["--type", "decision"]), ["Use [REDACTED]"]);
    assert_not_on_disk(&world);
}
