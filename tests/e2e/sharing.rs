//! Export, import and prune.

use serde_json::{Value, json};

use crate::{
    fixture::{Repo, World},
    text::{assert_has, assert_lacks, pytest},
};

fn teammate<'a>(repo: &Repo<'a>) -> Repo<'a> {
    repo.git(&["clone", "-q", ".", "../mate"]);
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
        assert_eq!(mate.json(&["failures"]), repo.json(&["failures"]));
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
    import(&with("/entries/1/created_at", json!("never")));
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
