//! Kills, damage, and stores from the future.

use std::{fs, sync::Mutex, thread};

use rusqlite::Connection;
use rustix::process::Signal;
use serde_json::json;

use crate::{
    fixture::{
        World,
        answers::{git_log, our_log},
        eventually, signal,
    },
    generate,
    text::assert_has,
};

#[test]
fn every_acknowledged_capture_is_stored_once_despite_kills() {
    let world = World::new();
    let repo = world.repo("shop");
    let acknowledged = Mutex::new(Vec::new());
    let write = |writer: usize| {
        for number in 0..20 {
            let message = format!("Note {number} of writer {writer}");
            repo.ctl(&["capture", "message", "--message", &message]).ok();
            acknowledged.lock().unwrap().push(message);
            if number % 7 == writer + 2 {
                world.daemon().into_iter().for_each(|pid| signal(pid, Signal::KILL));
            }
        }
    };
    thread::scope(|scope| (0..3).for_each(|writer| drop(scope.spawn(move || write(writer)))));
    let mut acknowledged = acknowledged.into_inner().unwrap();
    eventually("the spool drains", || {
        let stats = repo.ctl(&["stats", "--json"]).stdout;
        serde_json::from_str::<serde_json::Value>(&stats).is_ok_and(|stats| stats["entries"].as_u64() >= Some(60))
    });
    let mut stored = repo.search(&["--type", "message", "--limit", "200"]);
    stored.sort();
    acknowledged.sort();
    assert_eq!(stored, acknowledged);
}

#[test]
fn indexing_answers_meanwhile_and_resumes_after_a_kill() {
    let world = World::new();
    let repo = world.init("long");
    generate::history(&repo, 3000);
    let file = generate::file(3);
    let expected = git_log(&repo, &["-50", "--full-history", "--no-merges", "--", &file]);
    repo.ctl(&["install", "--no-hooks", "--no-wait"]).ok();
    for _ in 0..2 {
        assert_eq!(our_log(&mut repo.mcp(), json!({"path": file, "max_count": 50})), expected);
        world.end_daemon(Signal::KILL);
    }
    repo.install();
    let status = &world.status()["repos"][0];
    assert_eq!((&status["commits"], &status["indexing"]), (&json!(3000), &json!(false)));
    assert_eq!(our_log(&mut repo.mcp(), json!({"path": file, "max_count": 50})), expected);
    assert_eq!(repo.search(&[generate::rare_word(1)]).len(), 2);
}

#[test]
fn a_newer_store_is_refused_untouched() {
    let world = World::new();
    let (repo, store) = (world.repo("shop"), world.state_file("memory.db"));
    let healthy = world.repo("other");
    repo.note("From the future", &[]);
    world.stop_daemon();
    Connection::open(&store).unwrap().pragma_update(None, "user_version", 9999).unwrap();
    let before = fs::read(&store).unwrap();

    assert_has(&repo.ctl(&["search", "future"]).refused(), &["newer"]);
    repo.ctl(&["status"]).ok();
    let doctor = repo.ctl(&["doctor"]);
    assert_eq!(doctor.code, Some(1));
    assert_has(&(doctor.stdout + &doctor.stderr), &["newer"]);
    assert_eq!(healthy.entries(), 0);
    world.stop_daemon();
    assert!(fs::read(&store).unwrap() == before, "the store was changed");
}

#[test]
fn a_damaged_index_is_rebuilt_and_notes_stay() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.commit("Polish the telescope", &[("a.txt", "a\n")]);
    repo.note("Keep the lens dry", &[]);
    world.stop_daemon();
    let index = world.state_file("index.db");
    fs::write(&index, [0xA5; 8192]).unwrap();
    let _ = fs::remove_file(index.with_file_name("index.db-wal"));
    eventually("the commit is found again", || repo.search(&["telescope"]) == ["Polish the telescope"]);
    assert_eq!(repo.search(&["lens"]), ["Keep the lens dry"]);
}

#[test]
fn a_damaged_store_is_kept_and_the_way_that_it_names_restores_it() {
    let world = World::new();
    let (repo, store) = (world.repo("shop"), world.state_file("memory.db"));
    repo.note("Backed up", &[]);
    let backups = store.with_file_name("backups");
    let backup =
        || world.state_files().into_iter().find(|file| file.starts_with(&backups) && file.extension().is_some());
    eventually("there is a backup", || backup().is_some());
    world.stop_daemon();
    // A daemon that stops while it is still backing up leaves its log, from which SQLite would mend the file.
    let _ = fs::remove_file(store.with_file_name("memory.db-wal"));
    fs::write(&store, [0xA5; 8192]).unwrap();

    assert_has(&repo.ctl(&["search", "backed"]).refused(), &["damaged", backups.to_str().unwrap()]);
    assert_eq!(our_log(&mut repo.mcp(), json!({})), git_log(&repo, &[]));
    repo.ctl(&["capture", "decision", "--message", "Queued meanwhile"]).ok();
    world.stop_daemon();
    assert!(fs::read(&store).unwrap() == [0xA5; 8192], "the store was changed");

    fs::copy(backup().unwrap(), &store).unwrap();
    assert_eq!(repo.search(&["--type", "decision"]), ["Queued meanwhile", "Backed up"]);
}
