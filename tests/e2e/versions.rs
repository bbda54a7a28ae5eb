//! Old and new programs together, and what each release left on disk. `scripts/freeze-formats` fills `released/`.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    os::unix::{
        fs::PermissionsExt,
        net::{UnixListener, UnixStream},
    },
    path::{Path, PathBuf},
    thread::{self, JoinHandle},
};

use serde_json::{Value, json};

use crate::{
    fixture::{HOOKCTL, Repo, World, answers::strings, eventually, finish},
    text::assert_has,
};

/// Stands in for a daemon of that version until it has been asked one operation, which it gives.
fn daemon_of_version(world: &World, version: &'static str) -> JoinHandle<Value> {
    world.stop_daemon();
    let listener = UnixListener::bind(world.state.join("daemon.sock")).unwrap();
    let serve = move |mut stream: UnixStream| {
        let mut lines = BufReader::new(stream.try_clone().ok()?).lines();
        lines.next()?.ok()?;
        writeln!(stream, "{}", json!({"version": version, "pid": 1, "added_later": true})).ok()?;
        let mut call: Value = serde_json::from_str(&lines.next()?.ok()?).ok()?;
        Some((stream, call["op"].take()))
    };
    thread::spawn(move || {
        let (mut stream, op) = listener.incoming().find_map(|stream| serve(stream.unwrap())).unwrap();
        drop(listener);
        writeln!(stream, "{}", json!({"done": {"text": "From the other version\n", "added_later": 1}})).unwrap();
        op
    })
}

#[test]
fn a_newer_client_replaces_an_older_daemon_and_never_the_reverse() {
    let world = World::new();
    let repo = world.repo("shop");
    let older = daemon_of_version(&world, "0.0.1");
    assert_eq!(repo.entries(), 0);
    assert_eq!(older.join().unwrap(), "stop");
    assert_eq!(world.status()["daemon"]["version"], env!("CARGO_PKG_VERSION"));

    let newer = daemon_of_version(&world, "999.0.0");
    assert_eq!(repo.ctl(&["stats"]).ok(), "From the other version\n");
    assert_eq!(newer.join().unwrap(), "stats");
}

#[test]
fn the_first_releases_requests_are_still_understood() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.note("Spoken to as of old", &["--files", "README.md"]);
    for op in [
        json!({"search": {"query": "spoken", "type": "decision"}}),
        json!({"recall": {"file": "README.md"}}),
        json!({"brief": {"conversation": "one"}}),
        json!({"remind": {"conversation": "one", "files": ["README.md"]}}),
        json!({"tool": {"name": "search_memory", "arguments": {"query": "spoken"}, "agent": "user"}}),
    ] {
        let mut stream = UnixStream::connect(world.state.join("daemon.sock")).unwrap();
        let call = json!({"repo": repo.path, "cwd": repo.path, "format": "text", "op": op});
        writeln!(stream, "{}\n{call}", json!({"version": "0.1.0"})).unwrap();
        let last: Value = serde_json::from_str(&BufReader::new(stream).lines().last().unwrap().unwrap()).unwrap();
        assert_has(last["done"]["text"].as_str().unwrap_or_else(|| panic!("{last}")), &["Spoken to as of old"]);
    }
}

fn releases() -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/e2e/released");
    let releases: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!releases.is_empty());
    releases
}

fn repository_of<'a>(release: &Path, world: &'a World) -> Repo<'a> {
    let repo = world.init("shop");
    finish(repo.command("git").args(["fast-import", "--quiet"]), &fs::read(release.join("history")).unwrap()).ok();
    repo.git(&["reset", "-q", "--hard"]);
    repo
}

fn install_over(state: &Path, repo: &Repo) {
    finish(repo.command("cp").arg("-R").arg(state).arg(&repo.world.state), b"").ok();
    repo.install();
    eventually("the spool drains", || repo.world.queued().is_empty());
}

/// Gives the one failure.
#[track_caller]
fn assert_remembers(repo: &Repo) -> Value {
    let note = &repo.json(&["search", "totals", "--type", "decision"])["results"];
    assert_eq!(strings(note, "message"), ["Totals are whole cents"]);
    assert_eq!((&note[0]["agent"], &note[0]["tags"]), (&json!("codex"), &json!(["money"])));
    assert_eq!((&note[0]["files"][0]["lines"], &note[0]["files"][0]["state"]), (&json!([2, 3]), &json!("changed")));
    let briefing = repo.json(&["recall"]);
    assert_eq!(briefing["entries"][0]["message"], "Never round twice");
    assert_eq!(strings(&briefing["commits"], "agent"), ["gemini", "user"]);
    let diff = &repo.json(&["search", "--type", "git-diff"])["results"][0];
    assert_has(&repo.ctl(&["show", diff["id"].as_str().unwrap()]).ok(), &["+total = 42"]);
    let failures = repo.json(&["failures", "--all"])["failures"].take();
    assert_eq!(strings(&failures, "name"), ["test_sum"]);
    assert_eq!(failures[0]["fix"]["commits"], json!([repo.head()]));
    failures[0].clone()
}

#[test]
fn each_releases_store_and_spool_open_whole() {
    for release in releases() {
        let world = World::new();
        let repo = repository_of(&release, &world);
        install_over(&release.join("state"), &repo);
        let failure = assert_remembers(&repo);
        assert_eq!((&failure["state"], &failure["count"], repo.entries()), (&json!("open"), &json!(2), 8));
        assert_eq!(repo.search(&["tax", "--type", "decision"]), ["Tax is per line"]);
    }
}

#[test]
fn each_releases_exports_import_whole() {
    for release in releases() {
        for export in ["export.json", "export.sqlite"] {
            let world = World::new();
            let repo = repository_of(&release, &world);
            repo.install();
            repo.ctl(&["import", release.join(export).to_str().unwrap()]).ok();
            assert_eq!((&assert_remembers(&repo)["state"], repo.entries()), (&json!("fixed"), 7));
        }
    }
}

/// 0.1.0 had neither sync nor conversations.
fn releases_with_a_team() -> Vec<PathBuf> {
    let releases = Vec::from_iter(releases().into_iter().filter(|release| !release.ends_with("0.1.0")));
    assert!(!releases.is_empty());
    releases
}

/// With the release's ref on a remote.
fn clone_of_the_team<'a>(release: &Path, world: &'a World) -> Repo<'a> {
    let (repo, remote) = (repository_of(release, world), world.at("team.git"));
    world.at("").git(&["init", "-q", "--bare", "team.git"]);
    finish(remote.command("git").args(["fast-import", "--quiet"]), &fs::read(release.join("team/ref")).unwrap()).ok();
    repo.git(&["remote", "add", "team", &world.path("team.git")]);
    repo.git(&["config", "hookctl.remote", "team"]);
    repo.git(&["push", "-q", "team", "main"]);
    repo
}

#[track_caller]
fn assert_knows_what_was_shared(repo: &Repo) {
    let notes = &repo.json(&["search", "--type", "decision"])["results"];
    assert_eq!(strings(notes, "message"), ["Tax is whole cents"]);
    assert_eq!((&notes[0]["author"], &notes[0]["tags"]), (&json!("Test"), &json!(["money"])));
    assert_eq!((&notes[0]["files"][0]["lines"], &notes[0]["files"][0]["state"]), (&json!([3, 3]), &json!("current")));
    assert_eq!(repo.search(&["--state", "hidden"]), ["Totals are cached"]);
    let failure = &repo.json(&["failures"])["failures"][0];
    assert_eq!((&failure["name"], &failure["exact"], &failure["count"]), (&json!("test_sum"), &json!(true), &json!(1)));
}

#[test]
fn each_releases_team_ref_is_received_whole() {
    for release in releases_with_a_team() {
        let world = World::new();
        let repo = clone_of_the_team(&release, &world);
        repo.install();
        repo.ctl(&["sync", "--yes"]).ok();
        assert_knows_what_was_shared(&repo);
    }
}

#[test]
fn each_releases_conversations_open_whole_and_its_synced_store_has_nothing_new_to_send() {
    for release in releases_with_a_team() {
        let world = World::new();
        let repo = clone_of_the_team(&release, &world);
        install_over(&release.join("team/state"), &repo);
        let talk = &repo.json(&["conversations"])["conversations"][0];
        assert_eq!(talk["requests"], json!(["Add a discount", "Use ten percent"]));
        assert_eq!(talk["todos"], json!([{"text": "Pick a rate", "done": false}]));
        assert_eq!(talk["reply"], "The rate is undecided.");

        let shared = || world.at("team.git").git(&["rev-parse", "refs/hookctl/memory"]);
        let before = shared();
        repo.ctl(&["sync", "--yes"]).ok();
        assert_eq!(shared(), before);
        assert_knows_what_was_shared(&repo);
    }
}

#[test]
fn each_releases_git_hook_still_works_and_can_be_removed() {
    for release in releases() {
        let world = World::new();
        let repo = world.repo("shop");
        let (hook, programs) = (repo.path.join(".git/hooks/post-commit"), Path::new(HOOKCTL).parent().unwrap());
        let script = fs::read_to_string(release.join("post-commit")).unwrap();
        repo.write(&hook, script.replace("@BIN@", programs.to_str().unwrap()));
        fs::set_permissions(&hook, fs::Permissions::from_mode(0o755)).unwrap();
        finish(repo.command("git").args(["commit", "--allow-empty", "-m", "Tune"]).env("GEMINI_CLI", "1"), b"").ok();
        eventually("the commit is credited", || repo.search(&["--agent", "gemini"]) == ["Tune"]);
        repo.ctl(&["uninstall"]).ok();
        assert!(!hook.exists());
    }
}
