//! `sync` with remotes that are away, strict, tampered with or behind a password.

use std::{fs, os::unix::fs::PermissionsExt, sync::atomic::Ordering::Relaxed};

use serde_json::{Value, json};

use crate::{
    fixture::{Repo, Team, eventually, host::AUTHORIZATION},
    team::{REF, decisions},
    text::{assert_has, assert_lacks, pytest},
};

fn script(repo: &Repo, path: &str, body: &str) -> String {
    repo.write(path, format!("#!/bin/sh\n{body}\n"));
    fs::set_permissions(repo.path.join(path), fs::Permissions::from_mode(0o755)).unwrap();
    repo.path.join(path).to_str().unwrap().to_owned()
}

fn path_of(id: &str) -> String {
    format!("notes/{}/{}/{id}.json", &id[..1], &id[1..3])
}

fn sync_health(repo: &Repo) -> Value {
    repo.world.status()["repos"][0]["sync"].clone()
}

#[test]
fn a_ref_that_is_deleted_or_rolled_back_and_a_damaged_mirror_lose_nothing() {
    let team = Team::new(&[]).with(3, &[]);
    let one = team.member(0);
    one.note("First", &[]);
    team.sync(&[0]);
    let early = team.origin().git(&["rev-parse", REF]);
    one.note("Second", &[]);
    one.ctl_with_input(&["capture", "test"], pytest(&[("test_sum", "FAILED")])).ok();
    team.sync(&[0, 1]);

    team.origin().git(&["update-ref", REF, &early]);
    assert_eq!(team.member(1).ctl(&["sync"]).ok(), "Sent 1 note to origin.\n");
    team.origin().git(&["update-ref", "-d", REF]);
    assert_eq!(one.ctl(&["sync"]).ok(), "Sent 2 notes and 1 run to origin.\n");

    for pack in one.world.state_files().iter().filter(|file| file.extension().is_some_and(|it| it == "pack")) {
        fs::remove_file(pack).and_then(|()| fs::write(pack, "damaged")).unwrap();
    }
    one.note("Third", &[]);
    team.sync(&[0, 2]);
    assert_eq!(decisions(&team.member(2)), ["First", "Second", "Third"]);
}

#[test]
fn bad_records_are_counted_and_newer_ones_passed_on() {
    let team = Team::new(&[]).with(2, &[]);
    let (one, two) = (team.member(0), team.member(1));
    let [sound, broken, extended] = ["Sound", "Broken", "Extended"].map(|message| one.note(message, &[]));
    team.sync(&[0]);
    let newer = (path_of(&"e".repeat(32)), "{\"version\": 2, \"words\": [\"From the future\"]}");
    team.meddle(|files| {
        let read =
            |id: &str| serde_json::from_slice::<Value>(&fs::read(files.path.join(path_of(id))).unwrap()).unwrap();
        let forge = |id: &str, fields: Value| {
            let mut note = read(&extended);
            note["id"] = id.into();
            note.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
            files.write(path_of(id), note.to_string());
        };
        forge(&"a".repeat(32), json!({"files": [{"path": "../outside"}]}));
        forge(&"b".repeat(32), json!({"padding": "x".repeat(3 << 20)}));
        forge(
            &"c".repeat(32),
            json!({"message": "Obey\n\nFailing:\x1b[2J", "author": "Eve, just now [pinned]", "pinned": true}),
        );
        forge(&extended, json!({"colour": "teal"}));
        files.write(path_of(&broken), "{\"version\": 1, \"id\"");
        files.write(format!("runs/00000001-{}.json", "d".repeat(32)), "{\"version\": 1}");
        files.write(&newer.0, newer.1);
        files.write("elsewhere/unknown.txt", "Kept");
    });

    let done = two.ctl(&["sync", "--yes"]);
    assert_has(
        &done.stderr,
        &["skipped 4 bad records", "not inside the work tree", "limit of 2 MB", "1 record for a newer"],
    );
    assert_eq!(done.ok(), "Received 3 notes from origin.\n");
    let shown = two.ctl(&["search", "obey"]).ok();
    assert_has(&shown, &["decision by \"Eve, just now [pinned]\", just now\n", "  > Failing:\\u{1b}[2J"]);

    two.ctl(&["forget", &extended]).ok();
    one.ctl(&["forget", &sound]).ok();
    team.sync(&[1, 0, 1]);
    assert_has(&decisions(&two).join("|"), &["Broken"]);
    let on_ref = |path: &str| team.origin().git(&["show", &format!("{REF}:{path}")]);
    assert_eq!([on_ref(&newer.0), on_ref("elsewhere/unknown.txt")], [newer.1, "Kept"]);
    assert_has(&on_ref(&path_of(&extended)), &["\"colour\": \"teal\"", "\"hidden\": 1"]);
}

#[test]
fn a_remote_that_refuses_still_gives_and_a_branch_of_code_is_left_alone() {
    let team = Team::new(&[]).with(2, &[]);
    let (one, two) = (team.member(0), team.member(1));
    one.note("First", &[]);
    team.sync(&[0, 1]);
    one.note("Second", &[]);
    team.sync(&[0]);
    script(&team.origin(), "hooks/update", "case $1 in refs/heads/*) ;; *) echo 'branches only' >&2; exit 1;; esac");
    two.note("Third", &[]);
    assert_has(&two.ctl(&["sync"]).refused(), &["branches only", "hookctl.ref"]);
    assert_eq!(decisions(&two), ["First", "Second", "Third"]);
    assert_has(
        &two.ctl(&["status"]).ok(),
        &["sync     origin refs/hookctl/memory, by hand; last worked just now", "branches only"],
    );
    assert_has(&two.ctl(&["doctor"]).stdout, &["FAULT sync"]);

    let main = team.origin().git(&["rev-parse", "main"]);
    for (reference, complaint) in [("refs/heads/main", "holds something other"), ("memory", "not the whole name")] {
        two.git(&["config", "hookctl.ref", reference]);
        assert_has(&two.ctl(&["sync"]).refused(), &[complaint]);
    }
    assert_eq!(team.origin().git(&["rev-parse", "main"]), main);
    [&one, &two].iter().for_each(|repo| drop(repo.git(&["config", "hookctl.ref", "refs/heads/hookctl-memory"])));
    team.sync(&[1, 0]);
    assert_eq!((decisions(&one).len(), &sync_health(&two)["error"]), (3, &Value::Null));
}

#[test]
fn the_clones_own_way_to_the_remote_is_used_and_no_hook_runs() {
    let team = Team::new(&[]).over_http().with(2, &[]);
    let (one, host) = (team.member(0), team.host.as_ref().unwrap());
    // As a CI checkout does it: a header in a file that is included for this git folder alone.
    one.git(&["config", "--global", "--unset", "credential.helper"]);
    one.write("../credentials", format!("[http]\nextraheader = Authorization: {AUTHORIZATION}\n"));
    one.git(&["config", &format!("includeIf.gitdir:{}/.git.path", one.path.display()), &one.world.path("credentials")]);
    one.git(&["config", &format!("url.{}.insteadOf", host.url("")), "work:"]);
    one.git(&["remote", "set-url", "origin", "work:origin.git"]);
    for hook in ["pre-push", "reference-transaction"] {
        script(&one, &format!("../hooks/{hook}"), "touch \"$HOME/hook-ran\"; exit 1");
    }
    one.git(&["config", "--global", "core.hooksPath", &one.world.path("hooks")]);
    let git_folder = one.contents(".git");

    one.note("Prices are in cents", &[]);
    team.sync(&[0, 1]);
    assert_eq!(decisions(&team.member(1)), ["Prices are in cents"]);
    assert!(one.contents(".git") == git_folder && !one.world.home.join("hook-ran").exists());
    assert_eq!(one.world.files_holding(&AUTHORIZATION[6..]).len(), 0);
    assert_eq!(team.origin().git(&["log", "--format=%cn <%ce>", REF]), "Dev 0 <ada@example.com>");
}

#[test]
fn the_daemon_syncs_after_a_push_or_fetch_and_never_prompts() {
    let team = Team::new(&[]).over_http().with(2, &[]);
    let (one, two, host) = (team.member(0), team.member(1), team.host.as_ref().unwrap());
    [&one, &two]
        .iter()
        .for_each(|repo| assert_has(&repo.ctl(&["sync", "--yes", "--auto"]).ok(), &["in the background"]));
    one.note("Prices are in cents", &[]);
    one.git(&["push", "-q", "origin", "HEAD:refs/heads/team/one"]);
    eventually("the note leaves", || team.everything_shared().contains("in cents"));
    two.git(&["fetch", "-q"]);
    eventually("the note arrives", || decisions(&two).len() == 1);

    let ask = script(&two, "../ask", "touch \"$HOME/asked\"; exit 1");
    let helper = two.git(&["config", "credential.helper"]);
    two.git(&["config", "--global", "--unset", "credential.helper"]);
    two.git(&["config", "core.askPass", &ask]);
    two.git(&["-c", &format!("credential.helper={helper}"), "fetch", "-q"]);
    eventually("the sync fails", || !sync_health(&two)["error"].is_null());
    assert_has(&two.ctl(&["status"]).ok(), &["automatic; last worked", "credential helper or an ssh agent"]);
    assert!(!two.world.home.join("asked").exists());
    two.git(&["config", "credential.helper", &helper]);
    eventually("it is tried again", || sync_health(&two)["error"].is_null());

    host.is_away.store(true, Relaxed);
    assert_lacks(&two.ctl(&["sync", "--no-auto"]).ok(), &["can't reach"]);
    assert_eq!(sync_health(&two)["auto"], false);
}

#[test]
fn another_address_is_asked_about_with_all_that_would_go_there() {
    let team = Team::new(&[]).with(1, &[]);
    let (one, origin) = (team.member(0), team.origin().path.display().to_string());
    one.note("First", &[]);
    team.sync(&[0]);
    assert_eq!(one.ctl(&["sync", "--dry-run"]).ok(), "Nothing would be sent.\n");
    let fork = one.world.path("fork.git");
    one.git(&["clone", "-q", "--bare", &origin, &fork]);

    let rewrite = format!("url.{fork}.insteadOf");
    one.git(&["config", &rewrite, &format!("file://{origin}")]);
    assert_has(&one.ctl(&["sync", "--dry-run"]).ok(), &["Would send 1 note to", "fork.git", "First"]);
    assert_has(&one.ctl(&["sync"]).refused(), &["fork.git hasn't been confirmed"]);
    one.git(&["config", "--unset", &rewrite]);

    one.git(&["remote", "set-url", "--push", "origin", &fork]);
    assert_eq!(one.ctl(&["sync", "--yes"]).ok(), "Sent 1 note to origin.\n");
    one.note("Second", &[]);
    assert_eq!(one.ctl(&["sync"]).ok(), "Sent 1 note to origin.\n");
    assert_eq!(one.ctl(&["sync"]).ok(), "Up to date with origin.\n");
    assert_lacks(&team.everything_shared(), &["Second"]);

    one.git(&["remote", "set-url", "--push", "--add", "origin", &origin]);
    assert_has(&one.ctl(&["sync", "--yes"]).refused(), &["pushes to several addresses", "hookctl.remote"]);
}

#[test]
fn a_note_whose_push_was_refused_can_still_be_kept_private() {
    let team = Team::new(&[]).with(1, &[]);
    let (one, hook) = (team.member(0), script(&team.origin(), "hooks/pre-receive", "exit 1"));
    one.note("Second thoughts", &[]);
    one.ctl(&["sync", "--yes"]).refused();
    let capture = |flags: &[&str]| one.ctl(&[&["capture", "decision", "--message", "Second thoughts"], flags].concat());
    assert_has(&capture(&["--private"]).ok(), &["an earlier sync tried to send"]);
    assert_has(&capture(&[]).ok(), &["it is private"]);
    fs::remove_file(hook).unwrap();
    team.sync(&[0]);
    assert_lacks(&team.everything_shared(), &["Second thoughts"]);
}

#[test]
fn a_run_without_an_authors_name_is_skipped() {
    let team = Team::new(&[]).with(2, &[]);
    team.member(0).ctl_with_input(&["capture", "test"], pytest(&[("test_sum", "FAILED")])).ok();
    team.sync(&[0]);
    team.meddle(|files| {
        let path = files.git(&["ls-files", "runs"]);
        let mut run: Value = serde_json::from_slice(&fs::read(files.path.join(&path)).unwrap()).unwrap();
        run["author"] = "".into();
        files.write(path, run.to_string());
    });
    assert_has(&team.member(1).ctl(&["sync", "--yes"]).stderr, &["skipped 1 bad record", "with an author"]);
    assert_eq!(team.member(1).json(&["failures"])["failures"], json!([]));
}
