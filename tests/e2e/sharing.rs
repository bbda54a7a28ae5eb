//! Export, import and prune.

use std::fs;

use serde_json::{Value, json};

use crate::{
    failures::{capture, failure, shop, suite},
    fixture::{Repo, World},
    notes::is_elsewhere,
    text::{assert_has, assert_lacks, pytest},
};

fn teammate<'a>(repo: &Repo<'a>) -> Repo<'a> {
    repo.git(&["clone", "-q", "--no-local", ".", "../mate"]);
    let mate = repo.world.at("mate");
    mate.install();
    mate
}

#[test]
fn an_export_saved_with_a_bom_and_crlf_imports_once_with_its_failures() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.commit("Add", &[("test_shop.py", "pass\n")]);
    let old = repo.note("Deploy weekly", &[]);
    repo.note("Deploy daily", &["--supersedes", &old]);
    repo.ctl_with_input(&["capture", "test"], pytest(&[("test_sum", "FAILED")]) + &world.path("shop/test_shop.py"))
        .ok();
    let export = repo.ctl(&["export", "--format", "json"]).ok();
    assert_lacks(&export, &[&world.path("")]);

    let mate = teammate(&repo);
    mate.write("../shared.json", format!("\u{feff}{}", export.replace('\n', "\r\n")));
    for _ in 0..2 {
        mate.ctl(&["import", "../shared.json"]).ok();
        assert_eq!(mate.entries(), repo.entries());
        assert_eq!(mate.search(&["deploy"]), ["Deploy daily"]);
        let mut failures = repo.json(&["failures"]);
        failures["failures"][0]["author"] = "Ada Tester".into();
        assert_eq!(mate.json(&["failures"]), failures);
    }
}

#[test]
fn a_bad_or_newer_export_is_refused_whole() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.note("First", &["--files", "README.md"]);
    repo.note("Second", &["--files", "README.md"]);
    let export = repo.ctl(&["export", "--format", "json"]).ok();
    let with = |pointer, value| {
        let mut export: Value = serde_json::from_str(&export).unwrap();
        *export.pointer_mut(pointer).unwrap() = value;
        export.to_string()
    };
    let mate = teammate(&repo);
    let import = |content: &str| {
        mate.write("../shared.json", content);
        let complaint = mate.ctl(&["import", "../shared.json"]).refused();
        assert_eq!(mate.entries(), 0, "{complaint}");
        complaint
    };
    assert_has(&import(&with("/version", json!(999))), &["newer"]);
    assert_has(&import(&with("/entries/1/files/0/path", json!("../outside"))), &["outside"]);
    assert_has(&import(&with("/entries/1/created_at", json!("never"))), &["record 2", "created_at"]);
    import(&with("/entries/1/message", json!("x".repeat(70_000))));
    import(&with("/format", json!("another-tool")));
    import(&export[..export.len() - 20]);
    import("SQLite format 3\0 and nothing more");
    import("");
}

#[test]
fn export_and_import_take_filters() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.note("Wanted", &["--tags", "api", "--agent", "codex"]);
    repo.note("Other tag", &["--tags", "ui", "--agent", "codex"]);
    repo.note("Other agent", &["--tags", "api", "--agent", "gemini"]);
    repo.ctl(&["export", "--format", "sqlite", "--tags", "api", "--output", "../shared.db"]).ok();
    let mate = teammate(&repo);
    mate.ctl(&["import", "../shared.db", "--agent", "codex"]).ok();
    assert_eq!(mate.search(&["--type", "decision"]), ["Wanted"]);
}

#[test]
fn prune_removes_only_old_runs_and_diffs() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.write("README.md", "edited\n");
    repo.ctl(&["capture", "git-diff"]).ok();
    repo.ctl(&["capture", "message", "--message", "Approved"]).ok();
    repo.ctl(&["run", "--", "echo", "noise"]).ok();
    repo.ctl(&["prune", "--older-than", "soon"]).refused();
    repo.ctl(&["prune", "--older-than", "30d"]).ok();
    assert_eq!(repo.entries(), 3);
    repo.ctl(&["prune", "--older-than", "2999-01-01"]).ok();
    assert_eq!((repo.entries(), repo.search(&["approved"])), (1, vec!["Approved".to_owned()]));
}

#[test]
fn what_two_people_both_saw_is_kept_once_and_what_one_erased_stays_away() {
    let world = World::new();
    let repo = shop(&world);
    let mate = teammate(&repo);
    for tree in [&repo, &mate] {
        tree.note("Deploy daily", &[]);
        tree.note("Deploy quietly", &[]);
        suite(tree, "FAILED");
    }
    mate.ctl(&["forget", &mate.note("Deploy quietly", &[])]).ok();
    repo.commit("Fix", &[("shop.py", "total = 42\n")]);
    suite(&repo, "PASSED");
    repo.ctl(&["export", "--format", "json", "--output", "../shared.json"]).ok();
    mate.ctl(&["import", "../shared.json"]).ok();
    assert_eq!(mate.search(&["deploy"]), ["Deploy daily"]);
    assert_eq!((&failure(&mate)["state"], &failure(&mate)["count"]), (&json!("open"), &json!(2)));
    assert_eq!(failure(&mate)["fix_elsewhere"]["commits"], failure(&repo)["fix"]["commits"]);
}

#[test]
fn an_imported_failure_gets_the_fix_that_is_made_here() {
    let world = World::new();
    let repo = shop(&world);
    suite(&repo, "FAILED");
    repo.ctl(&["export", "--format", "json", "--output", "../shared.json"]).ok();
    let mate = teammate(&repo);
    mate.ctl(&["import", "../shared.json"]).ok();
    let commit = mate.commit("Fix", &[("shop.py", "total = 42\n")]);
    suite(&mate, "PASSED");
    let fix = &failure(&mate)["fix"];
    assert_eq!((&fix["commits"], &fix["files"]), (&json!([commit]), &json!(["shop.py"])));
}

#[test]
fn the_live_store_is_no_export() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.note("Kept", &[]);
    assert_has(&repo.ctl(&["import", world.state_file("memory.db").to_str().unwrap()]).refused(), &["own store"]);
}

#[test]
fn no_format_holds_this_machines_paths_and_each_keeps_routes_and_code() {
    let world = World::new();
    let repo = shop(&world);
    let side = repo.worktree("side");
    let log = format!(
        "Traceback (most recent call last):\n  File \"{}\", line 1, in <module>\n  \
         File \"/usr/lib/python3.12/json/decoder.py\", line 3, in decode\n\
         ValueError: /api/users wrote /tmp/pytest-of-ada/pytest-0/test_a0/out.csv\n",
        world.path("side/src/lib.rs")
    );
    capture(&side, "/opt/python/bin/python3 -m pytest", &log, "1");
    repo.git(&["worktree", "remove", "../side"]);
    let code = "#!/usr/bin/env python\ncache = '/tmp/shop/cache'\n";
    repo.write("shop.py", code);
    repo.ctl(&["capture", "git-diff"]).ok();
    // These two become the same text.
    let old = repo.note(&format!("Build with {}", world.path("old/cc")), &[]);
    repo.note(&format!("Build with {}", world.path("new/cc")), &["--supersedes", &old]);
    repo.note("The service logs to /var/log/shop/app.log", &[]);

    for name in ["shared.json", "shared.db", "shared.md"] {
        repo.ctl(&["export", "--output", &world.path(name)]).ok();
        let export = String::from_utf8_lossy(&fs::read(world.path(name)).unwrap()).into_owned();
        assert_lacks(&export, &[&world.path(""), "/usr/lib", "pytest-of-ada", "/opt/"]);
        assert_has(&export, &["/api/users wrote .../out.csv", ".../python3 -m pytest", "/var/log/shop/app.log"]);
        if name != "shared.md" {
            assert_has(&export, &[".../src/lib.rs", ".../decoder.py", "+#!/usr/bin/env python", "'/tmp/shop/cache'"]);
        }
    }

    let (mate, ours) = (teammate(&repo), repo.ctl(&["export"]).ok());
    mate.ctl(&["import", "../shared.json"]).ok();
    assert_eq!(mate.search(&["build", "--type", "decision"]), ["Build with .../cc"]);
    let theirs = mate.ctl(&["export"]).ok();
    for (tree, before) in [(&mate, theirs), (&repo, ours)] {
        for name in ["../shared.json", "../shared.db"] {
            tree.ctl(&["import", name]).ok();
            assert_eq!(tree.ctl(&["export"]).ok(), before);
        }
    }
}

#[test]
fn another_clone_learns_where_a_branchs_work_went() {
    let world = World::new();
    let repo = shop(&world);
    let (squashed, open) = (repo.worktree("squashed"), repo.worktree("open"));
    squashed.commit("Round", &[("round.py", "digits = 2\n")]);
    let (landed, planned) = (squashed.note("Round to cents", &[]), open.note("Totals may be missing", &[]));
    open.write("shop.py", "total = None\n");
    suite(&open, "FAILED");
    open.commit("Try", &[]);
    repo.git(&["merge", "-q", "--squash", "squashed"]);
    repo.commit("Squashed", &[]);
    repo.git(&["worktree", "remove", squashed.path.to_str().unwrap()]);
    repo.git(&["branch", "-qD", "squashed"]);
    repo.ctl(&["export", "--output", "../shared.json"]).ok();

    let mate = teammate(&repo);
    mate.ctl(&["import", "../shared.json"]).ok();
    suite(&mate, "PASSED");
    assert_eq!([&landed, &planned].map(|id| is_elsewhere(&mate, id)), [false, true]);
    assert_eq!((&failure(&mate)["state"], &failure(&mate)["elsewhere"]), (&json!("open"), &json!(true)));
    mate.git(&["merge", "-q", "--no-edit", "origin/open"]);
    assert_eq!((is_elsewhere(&mate, &planned), &failure(&mate)["elsewhere"]), (false, &json!(false)));
}

#[test]
fn a_path_in_a_tests_name_or_in_someones_comment_is_exported_as_it_is() {
    let world = World::new();
    let repo = shop(&world);
    let log = pytest(&[("test_open[/usr/bin/shop]", "FAILED")]);
    repo.ctl_with_input(&["capture", "test"], log).ok();
    repo.write("shop.py", "total = 42\n");
    repo.ctl(&["capture", "git-diff", "--message", "Log to /var/log/shop.log"]).ok();
    let export: Value = serde_json::from_str(&repo.ctl(&["export", "--format", "json"]).ok()).unwrap();
    assert_eq!(export["failures"][0]["name"], "test_open[/usr/bin/shop]");
    assert_has(&export["entries"].to_string(), &["Log to /var/log/shop.log"]);
}

#[test]
fn a_second_import_brings_what_happened_since_the_first() {
    let world = World::new();
    let repo = shop(&world);
    let mate = teammate(&repo);
    let share = || {
        repo.ctl(&["export", "--output", "../shared.json"]).ok();
        mate.git(&["pull", "-q"]);
        mate.ctl(&["import", "../shared.json"]).ok();
    };
    let note = repo.note("Deploy daily", &[]);
    suite(&repo, "FAILED");
    share();
    assert_eq!((&failure(&mate)["state"], mate.search(&["deploy"]).len()), (&json!("open"), 1));
    repo.mcp().call("forget", json!({"id": note}));
    repo.commit("Fix", &[("shop.py", "total = 42\n")]);
    suite(&repo, "PASSED");
    share();
    assert_eq!((&failure(&mate)["state"], mate.search(&["deploy"]).len()), (&json!("fixed"), 0));
    assert_eq!((&failure(&mate)["fix"], &failure(&mate)["count"]), (&failure(&repo)["fix"], &json!(1)));
}
