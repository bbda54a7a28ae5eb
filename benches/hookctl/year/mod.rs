//! The same questions after a busy week and after a busy year, each in a repository and a daemon of its own.

mod courier;
mod life;
mod project;

use std::{fs, thread, time::Duration};

use serde_json::{Value, json};

use self::{
    life::{BRANCHES_A_WEEK, Life},
    project::{FUNCTIONS, LINES_OF_A_FUNCTION, source_path, test_path},
};
use crate::{
    fixture::{Mcp, World},
    measure::{self, median, once, tool},
    scratch, table, vitals,
};

/// The daemon's chores start after three quiet seconds.
const PAUSE: Duration = Duration::from_secs(5);
const QUESTIONS: [&str; 4] = ["Briefing", "Recall of a file", "test_failures", "Why, for a function"];

/// What has happened since the last question.
#[derive(Clone, Copy)]
enum Change {
    Nothing,
    Edit,
    Run,
    Commit,
    Switch,
    /// And then as long as the quickest model takes to reply.
    SwitchAndPause,
    Restart,
    /// As a conversation starts: the briefing, and then a model's first reply.
    RestartAndBriefing,
}

const CHANGES: [(Change, &str, usize); 8] = [
    (Change::Nothing, "with nothing changed", 11),
    (Change::Edit, "after an edit", 7),
    (Change::Run, "after an edit and a run", 5),
    (Change::Commit, "after a commit", 5),
    (Change::Switch, "after a switch", 4),
    (Change::SwitchAndPause, "after a switch and a pause", 4),
    (Change::Restart, "after a restart", 1),
    (Change::RestartAndBriefing, "after a restart, a briefing and 3 s", 1),
];

/// Someone on the last branch, with one test failing.
struct Asker<'a> {
    life: Life<'a>,
    mcp: Mcp,
    edits: usize,
}

/// Leaves the folder and its daemon for a profiler.
pub fn keep(weeks: usize) {
    let world = World::new();
    drop(Asker::new(live(&world, weeks)));
    table::line(&format!("\nKept {}. Its daemon is running.", world.root.display()));
    std::mem::forget(world);
}

pub fn run(weeks: usize) {
    let worlds = [World::new(), World::new()];
    let mut askers = [(&worlds[0], 1), (&worlds[1], weeks)].map(|(world, weeks)| Asker::new(live(world, weeks)));
    worlds.iter().for_each(settle);
    table::start("In turns", &["Work (medians)", "1 week", &format!("{weeks} weeks"), "Growth"]);
    let mut memory = <[[String; 2]; 2]>::default();
    for (change, when, turns) in CHANGES {
        if matches!(change, Change::Restart) {
            compare(&mut askers, "One capture, after an edit", 15, |asker, _| (asker.edit(), once(|| asker.test())).1);
            memory[0] = worlds.each_ref().map(measure::daemon_memory);
            worlds.iter().for_each(settle);
            memory[1] = worlds.each_ref().map(measure::daemon_memory);
        }
        for (question, name) in QUESTIONS.iter().enumerate() {
            compare(&mut askers, &format!("{name}, {when}"), turns, |asker, turn| {
                asker.change(change);
                asker.ask(question, turn)
            });
        }
    }
    table::row("Daemon's private memory, before the restarts", &memory[0]);
    table::row("The same at rest", &memory[1]);
    let mut row = |name, figure: &dyn Fn(&mut Asker) -> String| {
        table::row(name, &[figure(&mut askers[0]), figure(&mut askers[1]), String::new()]);
    };
    row("The store", &|asker| measure::size_of_files(asker.life.repo.world, "memory.db"));
    row("All state, with the index and backups", &|asker| measure::state_size(asker.life.repo.world));
    row("Open on other branches; a week leaves 2", &|asker| {
        let failures = asker.life.repo.json(&["failures"])["failures"].take();
        failures.as_array().unwrap().iter().filter(|it| it["elsewhere"] == true).count().to_string()
    });
    row("Commits made", &|asker| asker.life.repo.git(&["rev-list", "--count", "--all", "--reflog"]));
    for (name, kind) in [("Notes", "decision"), ("Conversations", "conversation")] {
        table::row(
            name,
            &Vec::from_iter(askers.iter().map(|it| it.life.repo.json(&["stats"])["by_type"][kind].to_string())),
        );
    }
    for (name, rows) in [("Runs kept", "runs"), ("Fixes kept", "fixes")] {
        table::row(name, &Vec::from_iter(worlds.iter().map(|world| count(world, rows))));
    }
}

fn count(world: &World, rows: &str) -> String {
    let store = rusqlite::Connection::open(world.state_file("memory.db")).unwrap();
    store.query_row(&format!("SELECT count(*) FROM {rows}"), [], |row| row.get::<_, i64>(0)).unwrap().to_string()
}

fn live(world: &World, weeks: usize) -> Life<'_> {
    let (mut life, mut took) = (Life::begin(world, weeks), 0.0);
    let columns = ["Weeks", "Took", "Daemon's processor time", "Memory", "At rest", "The store", "Runs kept"];
    table::start(&format!("{} branches, each with 20 commits and 200 runs", weeks * BRANCHES_A_WEEK), &columns);
    for week in 1..=weeks {
        took += once(|| {
            for branch in (week - 1) * BRANCHES_A_WEEK..week * BRANCHES_A_WEEK {
                life.work_on_a_branch(branch, branch + 1 == weeks * BRANCHES_A_WEEK);
            }
            life.repo.git(&["repack", "-qd", "--geometric=2"]);
        });
        if week % weeks.div_ceil(10) == 0 || week == weeks {
            let at_work = measure::daemon_memory(world);
            settle(world);
            let busy = vitals::processor_time(measure::daemon_pid(world).unwrap());
            let store = measure::size_of_files(world, "memory.db");
            let sizes = [at_work, measure::daemon_memory(world), store, count(world, "runs")];
            table::row(&week.to_string(), &[&[took, busy].map(table::time)[..], &sizes].concat());
        }
    }
    life
}

/// Waits until the daemon has done its chores.
fn settle(world: &World) {
    let (pid, mut before) = (measure::daemon_pid(world).unwrap(), 0.0);
    while vitals::processor_time(pid) > before + 50.0 {
        before = vitals::processor_time(pid);
        thread::sleep(PAUSE);
    }
}

fn compare(askers: &mut [Asker; 2], name: &str, turns: usize, sample: impl Fn(&mut Asker, usize) -> f64) {
    let times = Vec::from_iter((0..turns).map(|turn| askers.each_mut().map(|asker| sample(asker, turn))));
    let [week, year] = [0, 1].map(|side| median(&times, |times| times[side]));
    table::row(name, &[table::time(week), table::time(year), format!("{:.2}x", year / week)]);
}

impl<'a> Asker<'a> {
    fn new(life: Life<'a>) -> Self {
        let mut asker = Self { mcp: life.repo.mcp(), life, edits: 0 };
        scratch::settle(&asker.life.repo);
        asker.change(Change::Run);
        let failing = asker.life.repo.json(&["failures"]);
        let mut here = failing["failures"].as_array().unwrap().iter().filter(|it| it["elsewhere"] == false);
        assert_eq!((here.next().map(|it| &it["name"]), here.next()), (Some(&json!("test_step_0")), None));
        asker
    }

    fn edit(&mut self) {
        self.edits += 1;
        let (repo, path) = (&self.life.repo, source_path(self.life.in_hand[0]));
        repo.write(&path, fs::read_to_string(repo.path.join(&path)).unwrap() + &format!("EDIT_{} = 1\n", self.edits));
    }

    fn test(&self) {
        let module = self.life.in_hand[0];
        let (log, command) = (project::pytest(FUNCTIONS, module, &[0], 0), format!("pytest -q {}", test_path(module)));
        self.life.repo.ctl_with_input(&["capture", "test", "--command", &command, "--exit-code", "1"], log).ok();
    }

    fn change(&mut self, change: Change) {
        if matches!(change, Change::Edit | Change::Run | Change::Commit) {
            self.edit();
        }
        let repo = &self.life.repo;
        match change {
            Change::Nothing | Change::Edit => {}
            Change::Run => self.test(),
            Change::Commit => drop(repo.git(&["commit", "-qam", "Go on"])),
            Change::Switch | Change::SwitchAndPause => drop(repo.git(&["switch", "-q", "-"])),
            Change::Restart | Change::RestartAndBriefing => drop(repo.ctl(&["daemon", "restart"]).ok()),
        }
        match change {
            Change::SwitchAndPause => thread::sleep(Duration::from_millis(300)),
            Change::RestartAndBriefing => {
                self.ask(0, 0);
                thread::sleep(Duration::from_secs(3));
            }
            _ => {}
        }
    }

    fn ask(&mut self, question: usize, turn: usize) -> f64 {
        let file = source_path(self.life.in_hand[turn % self.life.in_hand.len()]);
        let first = turn % FUNCTIONS * LINES_OF_A_FUNCTION + 1;
        let (name, arguments): (_, Value) = match question {
            0 => ("recall_context", json!({})),
            1 => ("recall_context", json!({"file": file})),
            2 => ("test_failures", json!({})),
            _ => ("recall_context", json!({"file": file, "start": first, "end": first + 5})),
        };
        tool(&mut self.mcp, name, arguments)
    }
}
