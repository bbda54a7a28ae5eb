//! Clones that write, correct, erase and sync at random over HTTP, while they are killed and the host comes and goes.
//! The benchmark shares it.

use std::{collections::BTreeSet, process::Stdio, sync::atomic::Ordering::Relaxed, thread, time::Duration};

use fastrand::Rng;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::fixture::{HOOKCTL, Repo, Team, answers::strings, signal};

#[derive(Default)]
pub struct Log {
    /// Each with its id.
    pub kept: Vec<(String, String)>,
    pub erased: Vec<String>,
    pub syncs: usize,
    pub failed_syncs: usize,
    pub kills: usize,
}

fn work(team: &Team, number: usize, steps: usize, mut random: Rng) -> Log {
    let (repo, host, mut log) = (team.member(number), team.host.as_ref().unwrap(), Log::default());
    for step in 0..steps {
        let message = format!("Decision x{number}x{step}x");
        let anyones = random.choice(strings(&repo.json(&["search", "--type", "decision"])["results"], "id"));
        match (random.usize(..20), anyones) {
            (0..3, Some(old)) => log.kept.push((repo.note(&message, &["--supersedes", &old]), message)),
            (3, Some(id)) => drop(repo.ctl(&["call", "forget", &json!({"id": id}).to_string()]).ok()),
            (4, _) => {
                let hidden = memory(&repo).into_iter().filter(|entry| entry["hidden"] == true).collect::<Vec<_>>();
                random
                    .choice(hidden)
                    .iter()
                    .for_each(|it| drop(repo.ctl(&["restore", it["id"].as_str().unwrap()]).ok()));
            }
            (5..7, _) if !log.kept.is_empty() => {
                let (id, message) = log.kept.swap_remove(random.usize(..log.kept.len()));
                repo.ctl(&["forget", &id]).ok();
                log.erased.push(message);
            }
            (7..13, _) => {
                host.is_away.store(random.usize(..8) == 0, Relaxed);
                log.syncs += 1;
                log.failed_syncs += usize::from(repo.ctl(&["sync", "--yes"]).code != Some(0));
            }
            (13..16, _) => {
                let (daemon, mut sync) = (repo.world.daemon(), repo.command(HOOKCTL));
                let mut sync =
                    sync.args(["sync", "--yes"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
                // Not a wait for anything: it only picks the moment.
                thread::sleep(Duration::from_millis(random.u64(..400)));
                let victims =
                    [vec![sync.id()], Vec::from_iter(daemon), daemon.into_iter().chain([sync.id()]).collect()];
                victims[random.usize(..3)].iter().for_each(|&pid| signal(pid, Signal::KILL));
                sync.wait().unwrap();
                log.kills += 1;
            }
            _ => log.kept.push((repo.note(&message, &["--files", "shop.py:1-2"]), message)),
        }
    }
    log
}

/// What must be the same in every clone, hidden and superseded notes included.
fn memory(repo: &Repo) -> Vec<Value> {
    let export: Value = serde_json::from_str(&repo.ctl(&["export", "--type", "decision"]).ok()).unwrap();
    let mut entries = export["entries"].as_array().unwrap().clone();
    entries.sort_by_key(|entry| entry["id"].to_string());
    let fields = ["id", "message", "author", "hidden", "created_at", "commit"];
    entries.iter().map(|entry| fields.iter().map(|name| (*name, entry[name].clone())).collect()).collect()
}

/// Panics unless all end with the same memory, which has every note that wasn't erased and no trace of one that was.
pub fn run(clones: usize, steps: usize, seed: u64) -> Log {
    let team = &Team::new(&[]).over_http().with(clones, &[]);
    let logs: Vec<_> = thread::scope(|scope| {
        let start =
            |number: usize| scope.spawn(move || work(team, number, steps, Rng::with_seed(seed * 100 + number as u64)));
        Vec::from_iter((0..clones).map(start)).into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    team.host.as_ref().unwrap().is_away.store(false, Relaxed);
    (0..3).for_each(|_| team.sync(&Vec::from_iter(0..clones)));
    let mut all = Log::default();
    for log in logs {
        all.kept.extend(log.kept);
        all.erased.extend(log.erased);
        (all.syncs, all.failed_syncs, all.kills) =
            (all.syncs + log.syncs, all.failed_syncs + log.failed_syncs, all.kills + log.kills);
    }
    let live = |repo: &Repo| repo.search(&["--type", "decision", "--limit", "100000"]);
    let (first, shared) = (team.member(0), team.everything_shared());
    let stored = BTreeSet::from_iter(strings(&memory(&first).into(), "message"));
    assert_eq!(stored, all.kept.iter().map(|(_, message)| message.clone()).collect(), "seed {seed}");
    for repo in (0..clones).map(|number| team.member(number)) {
        assert_eq!((memory(&repo), live(&repo)), (memory(&first), live(&first)), "seed {seed}");
        assert_eq!(repo.ctl(&["sync"]).ok(), "Up to date with origin.\n");
        for message in &all.erased {
            assert!(
                !shared.contains(message) && repo.world.files_holding(message).is_empty(),
                "seed {seed}: {message}"
            );
        }
    }
    all
}
