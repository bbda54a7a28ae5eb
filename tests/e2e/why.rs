//! Which commits belong to a conversation, and why lines are as they are.

use serde_json::{Value, json};

use crate::{
    conversations::{imported, steady},
    fixture::{Repo, Transcript, World, answers::strings},
    text::{assert_has, assert_lacks, pytest, source},
};

#[track_caller]
fn commits_of(repo: &Repo, session: &str) -> Value {
    imported(repo).into_iter().find(|it| it["session"] == session).unwrap()["commits"].clone()
}

#[test]
fn a_commit_stays_its_conversations_through_amend_rebase_and_squash() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.git(&["switch", "-qc", "topic"]);
    Transcript::new(&repo, "first").asked("Add prices").added("prices.rs", &source("price", 3));
    let made = repo.commit("wip", &[]);
    assert_eq!(commits_of(&repo, "first"), json!([made]));
    let handoff = &repo.json(&["recall"])["conversation"];
    assert_eq!((&handoff["session"], handoff.get("commits")), (&json!("first"), None));
    repo.git(&["commit", "-q", "--amend", "-m", "Prices"]);
    assert_eq!(commits_of(&repo, "first"), json!([repo.head()]));

    repo.git(&["switch", "-q", "main"]);
    repo.commit("Meanwhile", &[("other.rs", &source("other", 2))]);
    repo.git(&["rebase", "-q", "main", "topic"]);
    assert_eq!(commits_of(&repo, "first"), json!([repo.head()]));

    Transcript::new(&repo, "second").asked("Add taxes").added("taxes.rs", &source("tax", 40));
    repo.commit("Taxes", &[]);
    repo.commit("By hand", &[("hand.rs", &source("hand", 500))]);
    repo.git(&["switch", "-q", "main"]);
    repo.git(&["merge", "-q", "--squash", "topic"]);
    let squash = repo.commit("All of it", &[]);
    repo.git(&["branch", "-qD", "topic"]);
    assert_eq!([commits_of(&repo, "first"), commits_of(&repo, "second")], [json!([squash]), json!([squash])]);
    assert_has(&repo.mcp().call("git_show", json!({"path": "prices.rs"})), &["Add prices", "Add taxes"]);
    let why = repo.ctl(&["why", "prices.rs:2"]).ok();
    assert!(why.contains("Add prices") && !why.contains("Add taxes"), "{why}");
}

#[test]
fn lines_that_were_there_or_were_only_moved_or_spaced_are_nobodys() {
    let world = World::new();
    let repo = world.repo("shop");
    let (old, new) = (source("old", 20), source("new", 2));
    repo.commit("By hand", &[("a.rs", &old)]);
    Transcript::new(&repo, "rewriter").asked("Add two").wrote("a.rs", &format!("{old}{new}"));
    let made = repo.commit("Two more", &[]);
    repo.commit("Format", &[("a.rs", &format!("{old}{new}").replace(" = ", "="))]);
    repo.write("src/b.rs", "");
    repo.git(&["mv", "a.rs", "src/a.rs"]);
    repo.commit("Move", &[]);
    assert_eq!(commits_of(&repo, "rewriter"), json!([made]));
    assert_lacks(&repo.ctl(&["why", "src/a.rs:1-20"]).ok(), &["Add two"]);
    assert_has(&repo.ctl(&["why", "src/a.rs:21"]).ok(), &["Add two"]);
}

#[test]
fn why_gives_commits_requests_notes_and_what_was_fixed() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.commit("Begin the cart", &[("cart.rs", &source("old", 2)), ("test_shop.py", "")]);
    let run = |result| repo.ctl_with_input(&["capture", "test"], pytest(&[("test_sum", result)])).ok();
    run("FAILED");
    let talk = Transcript::new(&repo, "fixer");
    talk.asked("Look at the cart").said("The sum is off.").asked("Repair the sum").added("cart.rs", &source("sum", 2));
    let fix = repo.commit("Repair\n\nThe first item was skipped.", &[]);
    run("PASSED");
    repo.note("Sums are in cents", &["--files", "cart.rs:3-4"]);
    talk.asked("Now add shipping").added("cart.rs", &source("shipping", 1));
    imported(&repo);

    let why = repo.ctl(&["why", "cart.rs:3-5"]).ok();
    insta::assert_snapshot!(steady(why.split("\nNotes").next().unwrap()), @r"
    Uncommitted: line 5
      asked of claude-code in conversation ID:
      > Now add shipping
      which began with:
      > Look at the cart

    ID|Ada Tester|TODAY|Repair
      wrote lines 3-4
      > The first item was skipped.
      asked of claude-code in conversation ID:
      > Repair the sum
      which began with:
      > Look at the cart
    ");
    assert_has(&why, &["Sums are in cents", "Fixed failures", "test_sum"]);
    assert_eq!(repo.ctl(&["recall", "cart.rs:3-5"]).ok(), why);
    assert_eq!(strings(&repo.json(&["why", "cart.rs:4"])["commits"], "hash"), [fix]);
    assert_has(&repo.ctl(&["why", "cart.rs"]).ok(), &["Begin the cart", "Repair the sum"]);
    assert_lacks(&repo.ctl(&["why", "cart.rs:1"]).ok(), &["Repair", "test_sum", "cents"]);

    let mcp = &mut repo.mcp();
    assert_has(&mcp.call("recall_context", json!({"file": "cart.rs", "start": 3, "end": 3})), &["Repair the sum"]);
    let blame = mcp.call("git_blame", json!({"file": "cart.rs", "start": 3, "end": 3}));
    insta::assert_snapshot!(steady(blame.split("\n\n").nth(1).unwrap().split("Notes").next().unwrap()), @r#"
    Requests behind these commits (`get_memory` gives the conversation):
    - ID: "Repair the sum" (claude-code, conversation ID; task "Look at the cart")
    "#);
}

#[test]
fn why_takes_any_file_and_says_what_is_wrong_with_anything_else() {
    let world = World::new();
    let repo = world.init("shop");
    repo.install();
    Transcript::new(&repo, "founder").asked("Begin").added("src/a.rs", &source("first", 2));
    imported(&repo);
    assert_has(&repo.ctl(&["why", "src/a.rs"]).ok(), &["Uncommitted: lines 1-2", "> Begin"]);
    repo.commit("First", &[]);
    repo.write("untracked.rs", source("new", 3));
    assert_has(&repo.ctl(&["why", "untracked.rs:2-9"]).ok(), &["Uncommitted: lines 2-3"]);
    assert_has(&repo.ctl(&["why", "src/a.rs:2-9"]).ok(), &["wrote line 2", "> Begin"]);
    for (place, cause) in
        [("src", "is a folder"), ("src/a.rs:3", "has 2 lines"), ("no.rs:1", "neither in the work tree")]
    {
        let refused = repo.ctl(&["why", place]);
        assert!(refused.code == Some(1) && refused.stderr.contains(cause), "{place}: {}", refused.stderr);
    }
    assert_has(&repo.ctl(&["recall", "src/a.rs:3"]).ok(), &["First", "has 2 lines"]);
}
