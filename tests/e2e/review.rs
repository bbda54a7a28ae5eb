//! `search --state`: the entries that are worth a person's look.

use serde_json::json;

use crate::{
    fixture::{Repo, World},
    text::{assert_has, pytest, source},
};

/// One note in each state, and one whose lines have only moved.
fn reviewed(world: &World) -> Repo<'_> {
    let repo = world.repo("shop");
    let [a, b, c] = ["a", "b", "c"].map(|stem| source(stem, 9));
    repo.commit("Add", &[("a.rs", &a), ("b.rs", &b), ("c.rs", &c), ("test_shop.py", "def test_sum(): pass\n")]);
    repo.note("Kept rule", &["--files", "a.rs", "--pin"]);
    repo.note("Moved rule", &["--files", "b.rs:7-8"]);
    repo.note("Changed rule", &["--files", "a.rs", "b.rs:2-3", "--tags", "tax"]);
    repo.note("Gone rule", &["--files", "c.rs"]);
    let hidden = repo.note("Hidden rule", &["--files", "c.rs"]);
    repo.mcp().call("forget", json!({"id": hidden}));
    repo.ctl_with_input(&["capture", "test", "--files", "c.rs"], pytest(&[("test_sum", "FAILED")])).ok();
    repo.git(&["rm", "-q", "c.rs"]);
    repo.commit("Rework the rule", &[("b.rs", &format!("// New\n{}", b.replace("lookup(\"b\", 2)", "other()")))]);
    repo
}

#[test]
fn each_state_has_its_own_entries_with_or_without_other_filters() {
    let world = World::new();
    let repo = reviewed(&world);
    for (state, note) in
        [("changed", "Changed rule"), ("gone", "Gone rule"), ("hidden", "Hidden rule"), ("pinned", "Kept rule")]
    {
        assert_eq!(repo.search(&["--state", state]), [note]);
        assert_eq!(repo.search(&["rule", "--state", state, "--type", "decision"]), [note]);
    }
    assert_eq!(repo.search(&["--state", "changed", "--tags", "tax"]), ["Changed rule"]);
    assert!(repo.search(&["--state", "changed", "--tags", "other"]).is_empty());
    assert_eq!(repo.search(&["--state", "gone", "--type", "test"]).len(), 1);
    assert_has(&repo.ctl(&["search", "--state", "stale"]).refused(), &["changed", "gone", "hidden"]);

    repo.git(&["checkout", "-q", "HEAD~", "--", "b.rs", "c.rs"]);
    assert!(repo.search(&["--state", "changed"]).is_empty() && repo.search(&["--state", "gone"]).is_empty());
}

#[test]
fn export_and_import_take_a_state() {
    let world = World::new();
    let repo = reviewed(&world);
    for state in ["changed", "gone", "hidden"] {
        let counts = repo.json(&["export", "--state", state, "--output", "../some.json"]);
        assert_eq!([&counts["entries"], &counts["failures"]], [1, 0], "{state}");
    }
    repo.ctl(&["export", "--output", "../all.json"]).ok();
    world.at("").git(&["clone", "-q", "shop", "copy"]);
    let copy = world.at("copy");
    copy.install();
    assert_eq!(copy.json(&["import", "../all.json", "--state", "gone"])["entries"], 1);
    assert_eq!(copy.search(&["--type", "decision"]), ["Gone rule"]);
}

#[test]
fn the_queue_is_what_a_look_at_every_note_would_give() {
    let world = World::new();
    let repo = world.repo("shop");
    let (mut mcp, text) = (repo.mcp(), source("a", 50));
    repo.commit("Add", &[("many.rs", &text), ("few.rs", &source("b", 9))]);
    for line in 1..=45 {
        let files = [format!("many.rs:{line}"), format!("few.rs:{}", line % 3 + 1)];
        mcp.call("remember", json!({"message": format!("Note {line}"), "files": &files[..1 + line % 2]}));
    }
    repo.write("many.rs", text.replace("0);", "0) + 1;"));
    repo.write("few.rs", source("b", 9).replace("2);", "2) + 1;"));
    repo.note("On the new text", &["--files", "many.rs:10", "few.rs:2"]);

    let all = repo.json(&["search", "--type", "decision", "--limit", "100"]);
    let is_changed =
        |it: &&serde_json::Value| it["files"].as_array().unwrap().iter().any(|it| it["state"] == "changed");
    let changed = all["results"].as_array().unwrap().iter().filter(is_changed);
    let expected = Vec::from_iter(changed.map(|it| it["message"].as_str().unwrap()));
    assert_eq!(expected.len(), 12);
    assert_eq!(repo.search(&["--state", "changed", "--limit", "100"]), expected);
    assert_eq!(repo.search(&["--state", "changed", "--limit", "3"]), expected[..3]);
}
