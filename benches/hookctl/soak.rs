//! Many clients at work in many repositories, with the daemon killed under them, and every answer checked.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    process::ExitCode,
    sync::{
        Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

use fastrand::Rng;
use rustix::process::Signal;
use serde_json::json;

use crate::{
    fixture::{Mcp, World, answers::assert_agrees_with_git, eventually, signal},
    table,
    text::pytest,
    vitals,
    worker::Worker,
};

const SAMPLES: u32 = 20;
/// The daemon is killed in this many of the first intervals; the rest show whether one daemon levels off.
const WITH_KILLS: u32 = 6;
const KILLS_AN_INTERVAL: u32 = 3;
const PAUSE: Duration = Duration::from_millis(1500);
const IDLE: Duration = Duration::from_secs(30);

/// A repository, with what has been acknowledged there.
struct Site<'a> {
    worker: Worker<'a>,
    notes: Vec<String>,
    failed_runs: u64,
}

#[derive(Default)]
struct Tally {
    steps: AtomicUsize,
    wrong: AtomicUsize,
}

pub fn run(repos: usize, clients: usize, minutes: u64) -> ExitCode {
    let world = World::new();
    let site = |number: usize| {
        let repo = world.repo(&format!("repo{number}"));
        repo.ctl(&["install"]).ok();
        Mutex::new(Site { worker: Worker::new(repo, number as u64), notes: Vec::new(), failed_runs: 0 })
    };
    let (sites, tally): (Vec<_>, _) = ((0..repos).map(site).collect(), Tally::default());
    let (length, started) = (Duration::from_secs(minutes * 60), Instant::now());
    vitals::start_table(&format!("{repos} repositories and {clients} clients"));
    thread::scope(|scope| {
        for seed in 0..clients {
            let (world, sites, tally) = (&world, &sites, &tally);
            scope.spawn(move || client(world, sites, tally, Rng::with_seed(seed as u64), started + length));
        }
        for sample in 1..=SAMPLES {
            for left in (0..KILLS_AN_INTERVAL).rev() {
                world.daemon().into_iter().filter(|_| sample <= WITH_KILLS).for_each(|pid| signal(pid, Signal::KILL));
                let due = length / SAMPLES * sample - length / SAMPLES / KILLS_AN_INTERVAL * left;
                thread::sleep(due.saturating_sub(started.elapsed()));
            }
            vitals::row(
                &world,
                &format!("{:.0} s, {} steps", started.elapsed().as_secs_f64(), tally.steps.load(Relaxed)),
            );
        }
    });
    let sites: Vec<_> = sites.into_iter().map(|site| site.into_inner().unwrap()).collect();
    report(&world, &sites, &tally)
}

fn client(world: &World, sites: &[Mutex<Site>], tally: &Tally, mut random: Rng, end: Instant) {
    let mcp = &mut world.at("").mcp();
    while Instant::now() < end {
        let number = random.usize(..sites.len());
        mcp.repo = Some(world.root.join(format!("repo{number}")));
        let mut turn = sites[number].try_lock();
        let outcome = catch_unwind(AssertUnwindSafe(|| match &mut turn {
            Ok(site) => site.step(mcp, &mut random),
            // Another client is changing this repository, so there is no one right answer; asking must not spoil theirs.
            Err(_) => ["git_status", "git_diff", "git_log", "recall_context"].iter().for_each(|tool| {
                let _ = mcp.attempt(tool, &json!({}));
            }),
        }));
        tally.steps.fetch_add(usize::from(turn.is_ok()), Relaxed);
        tally.wrong.fetch_add(usize::from(outcome.is_err()), Relaxed);
        drop(turn);
        thread::sleep(PAUSE.mul_f64(random.f64() * 2.0));
    }
}

impl Site<'_> {
    fn step(&mut self, mcp: &mut Mcp, random: &mut Rng) {
        let (action, file, repo) = (self.worker.act(), self.worker.file(&["--cached"]), &self.worker.repo);
        assert_agrees_with_git(repo, mcp, file.clone(), &format!("{action} in {}", repo.path.display()));
        let (note, files) = (format!("Note {}", random.u64(..)), Vec::from_iter(file.as_deref()));
        match random.usize(..8) {
            0 => {
                mcp.call("remember", json!({"message": note, "files": files}));
                self.notes.push(note);
            }
            1 => {
                repo.ctl(&[&["capture", "decision", "--message", &note, "--files"], &files[..]].concat()).ok();
                self.notes.push(note);
            }
            2 | 3 => {
                let fails = random.bool();
                let log = pytest(&[("test_sum", if fails { "FAILED" } else { "PASSED" })]);
                repo.ctl_with_input(&["run", "--", "cat"], log).ok();
                self.failed_runs += u64::from(fails);
            }
            4 => drop(mcp.call("recall_context", json!({"file": file}))),
            5 => drop(mcp.call("search_memory", json!({"query": "step note"}))),
            6 => drop(mcp.call("locate", json!({"task": "lookup first"}))),
            _ => drop(mcp.call("test_failures", json!({}))),
        }
    }

    fn is_whole(&self) -> bool {
        let repo = &self.worker.repo;
        let (mut stored, mut sent) = (repo.search(&["--type", "decision", "--limit", "100000"]), self.notes.clone());
        stored.sort();
        sent.sort();
        let failures = repo.json(&["failures", "--all"]);
        stored == sent && failures["failures"][0]["count"].as_u64().unwrap_or(0) == self.failed_runs
    }
}

fn report(world: &World, sites: &[Site], tally: &Tally) -> ExitCode {
    eventually("the spool drains", || world.queued().is_empty());
    let damaged = sites.iter().filter(|site| !site.is_whole()).count();
    let pid = world.daemon().unwrap();
    thread::sleep(IDLE);
    let before = vitals::processor_time(pid);
    thread::sleep(IDLE);
    let idle = vitals::processor_time(pid) - before;
    vitals::row(world, "Idle");

    let wrong = tally.wrong.load(Relaxed);
    table::start("Outcome", &["Figure", "Value"]);
    for (name, value) in [
        ("Steps, each compared with git", tally.steps.load(Relaxed).to_string()),
        ("Steps with a wrong answer or an error", wrong.to_string()),
        ("Kills", (WITH_KILLS * KILLS_AN_INTERVAL).to_string()),
        ("Notes acknowledged", sites.iter().map(|site| site.notes.len()).sum::<usize>().to_string()),
        ("Failing runs acknowledged", sites.iter().map(|site| site.failed_runs).sum::<u64>().to_string()),
        ("Repositories with anything lost or doubled", damaged.to_string()),
        ("Processor time in 30 idle seconds", table::time(idle)),
    ] {
        table::row(name, &[value]);
    }
    ExitCode::from(u8::from(wrong + damaged > 0))
}
