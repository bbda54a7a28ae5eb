//! `forget`, `restore`, `pin` and `unpin`.

use serde_json::json;

use crate::{
    fixture::World,
    text::{assert_has, pytest},
};

#[test]
fn nothing_changes_unless_every_id_is_known() {
    let world = World::new();
    let repo = world.repo("shop");
    let [first, second] = ["First", "Second"].map(|message| repo.note(message, &[]));
    for command in ["forget", "pin"] {
        assert_has(&repo.ctl(&[command, &first, "ffffffff"]).refused(), &["ffffffff"]);
    }
    assert_eq!((repo.entries(), &repo.json(&["show", &first])["pinned"]), (2, &json!(false)));
    let answer = repo.json(&["forget", &first, &second[..8], &first]);
    assert_eq!(
        (&answer["id"], &answer["how"], &answer["entries"][1]["id"]),
        (&json!(first), &json!("erased"), &json!(second))
    );
    assert_eq!((repo.entries(), world.files_holding("Second")), (0, vec![]));
}

#[test]
fn what_an_agent_forgot_comes_back() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.commit("Add", &[("test_shop.py", "pass\n")]);
    repo.ctl_with_input(&["capture", "test"], pytest(&[("test_sum", "FAILED")])).ok();
    let failure = repo.json(&["failures"])["failures"][0]["id"].as_str().unwrap().to_owned();
    let [hidden, rule] = ["Hidden", "Rule"].map(|message| repo.note(message, &[]));
    let mut mcp = repo.mcp();
    [&failure, &hidden, &rule].iter().for_each(|id| drop(mcp.call("forget", json!({"id": id}))));

    assert_has(&repo.ctl(&["pin", &failure]).refused(), &["is a failure"]);
    repo.ctl(&["restore", &failure, &hidden]).ok();
    repo.ctl(&["pin", &rule]).ok();
    assert_eq!(repo.search(&["--type", "decision"]), ["Rule", "Hidden"]);
    assert_eq!(repo.json(&["failures"])["failures"][0]["state"], "open");
    assert_has(&repo.ctl(&["call", "forget", &json!({"id": rule}).to_string()]).refused(), &["pinned"]);

    repo.note("Successor", &["--supersedes", &hidden]);
    assert_has(&repo.ctl(&["restore", &hidden]).ok(), &["which supersedes it"]);
}
