//! Many clients at work in many repositories, with the daemon killed under them, and every answer checked.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    process::ExitCode,
    sync::{
        Mutex,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

use fastrand::Rng;
use rustix::process::Signal;
use serde_json::json;

use crate::{
    fixture::{World, eventually, signal},
    site::Site,
    table,
    visitor::Page,
    vitals,
};

const SAMPLES: u32 = 20;
/// The daemon is killed in this many of the first intervals; the rest show whether one daemon levels off.
const WITH_KILLS: u32 = 6;
const KILLS_AN_INTERVAL: u32 = 3;
/// One repository in this many has a teammate.
const SYNCED: usize = 3;
const PAUSE: Duration = Duration::from_millis(1500);
const IDLE: Duration = Duration::from_secs(30);

#[derive(Default)]
struct Tally {
    steps: AtomicUsize,
    wrong: AtomicUsize,
    page_answers: AtomicUsize,
    are_kills_over: AtomicBool,
}

/// With `steady`, each repository's files and branches stay one size, so what goes on growing is the daemon's doing.
pub fn run(repos: usize, clients: usize, minutes: u64, steady: bool) -> ExitCode {
    let (world, team) = (World::new(), World::new());
    let site =
        |number: usize| Mutex::new(Site::new(&world, number, number.is_multiple_of(SYNCED).then_some(&team), steady));
    let (sites, tally): (Vec<_>, _) = ((0..repos).map(site).collect(), Tally::default());
    let (length, started) = (Duration::from_secs(minutes * 60), Instant::now());
    vitals::start_table(&format!("{repos} repositories and {clients} clients"));
    thread::scope(|scope| {
        for seed in 0..clients {
            let (world, sites, tally) = (&world, &sites, &tally);
            scope.spawn(move || client(world, sites, tally, Rng::with_seed(seed as u64), started + length));
        }
        scope.spawn(|| watch(&world, repos, &tally, started + length));
        for sample in 1..=SAMPLES {
            tally.are_kills_over.store(sample > WITH_KILLS, Relaxed);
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
            Ok(site) => site.step(mcp, &mut random, !tally.are_kills_over.load(Relaxed)),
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

/// Someone who keeps the page open, and turns to another repository twice a minute.
fn watch(world: &World, repos: usize, tally: &Tally, end: Instant) {
    let mut page = Page::open(&world.at("repo0"));
    for second in (0..).take_while(|_| Instant::now() < end) {
        let is_daemon_safe = tally.are_kills_over.load(Relaxed);
        match page.poll(&world.root.join(format!("repo{}", second / 30 % repos))) {
            Ok(answered) => drop(tally.page_answers.fetch_add(answered, Relaxed)),
            Err(error) if is_daemon_safe => {
                table::line(&format!("The page got an error: {error}"));
                tally.wrong.fetch_add(1, Relaxed);
            }
            Err(_) => {}
        }
        thread::sleep(Duration::from_secs(1));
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
        ("Requests typed", sites.iter().map(|site| site.requests.len()).sum::<usize>().to_string()),
        ("Syncs", sites.iter().map(|site| site.syncs).sum::<usize>().to_string()),
        ("Answers to the page", tally.page_answers.load(Relaxed).to_string()),
        ("Repositories with anything lost or doubled", damaged.to_string()),
        ("Processor time in 30 idle seconds", table::time(idle)),
    ] {
        table::row(name, &[value]);
    }
    ExitCode::from(u8::from(wrong + damaged > 0))
}
