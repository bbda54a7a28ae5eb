//! Work in one repository, a branch at a time. A branch has 20 commits, 200 runs, 6 conversations and 10 notes.

use std::fmt::Write;

use fastrand::Rng;
use hookctl_capture::snapshot::Position;
use hookctl_transcripts::{Edit, Event, Todo};
use jiff::{SignedDuration, Timestamp};

use super::{
    courier::Courier,
    project::{self, FUNCTIONS, LINES_OF_A_FUNCTION, MODULES, Module, source_path, test_path},
};
use crate::fixture::{Repo, World, finish};

pub const BRANCHES_A_WEEK: usize = 10;
const COMMITS: usize = 20;
const CONVERSATIONS: usize = 6;
const MODULES_OF_A_BRANCH: usize = 4;
const TOPICS: [&str; 8] = ["rounding", "discounts", "retries", "taxes", "refunds", "currencies", "limits", "stock"];
const A_COMMIT: SignedDuration = SignedDuration::from_secs(7 * 24 * 3600 / (BRANCHES_A_WEEK * COMMITS) as i64);

pub struct Life<'a> {
    pub repo: Repo<'a>,
    second: Repo<'a>,
    /// As they are on the trunk.
    modules: Vec<Module>,
    /// Those that the last branch changed.
    pub in_hand: Vec<usize>,
    random: Rng,
    clock: Timestamp,
    edits: u32,
}

/// What leads to one commit: three edits to a function, of which the first may break tests until the second.
struct Task {
    at: Timestamp,
    module: usize,
    function: usize,
    edit: u32,
    texts: [String; 3],
    failing: Vec<usize>,
    /// The branch ends before the tests pass again.
    is_given_up: bool,
}

impl<'a> Life<'a> {
    /// It is dated so that that many weeks end now.
    pub fn begin(world: &'a World, weeks: usize) -> Self {
        let (repo, modules) = (world.init("shop"), vec![Module::default(); MODULES]);
        for (number, module) in modules.iter().enumerate() {
            repo.write(source_path(number), module.source(number));
            repo.write(test_path(number), project::tests(number));
        }
        let clock = Timestamp::now() - A_COMMIT * (weeks * BRANCHES_A_WEEK * COMMITS) as i32;
        let second = world.at("second");
        let (random, in_hand) = (Rng::with_seed(1), Vec::new());
        let mut life = Self { repo, second, modules, in_hand, random, clock: clock - A_COMMIT, edits: 0 };
        life.git(&["add", "-A"]);
        life.git(&["commit", "-qm", "Begin"]);
        life.git(&["worktree", "add", "-q", "--detach", "../second"]);
        life.repo.install();
        life.clock = clock;
        life
    }

    /// Of ten branches, six are merged, three squashed, and one is given up with failing tests. Every fourth is made
    /// in a second worktree, and all but every seventh are deleted afterwards. The last stays checked out.
    pub fn work_on_a_branch(&mut self, number: usize, is_last: bool) {
        let (name, is_given_up) = (format!("topic{number}"), number % 10 == 4);
        let worktree = if number % 4 == 2 && !is_last { self.second.clone() } else { self.repo.clone() };
        let mut modules = self.modules.clone();
        self.in_hand = (0..MODULES_OF_A_BRANCH).map(|_| self.random.usize(..MODULES)).collect();
        let tasks = Vec::from_iter((1..=COMMITS).map(|at| self.task(&mut modules, is_given_up && at == COMMITS)));
        let commits = self.commit(&name, &tasks);
        worktree.git(&["switch", "-q", &name]);
        let courier = Courier::new(&worktree);
        for (at, task) in tasks.iter().enumerate() {
            let position =
                |at: usize| Position { commit: Some(commits[at].as_str().into()), branch: Some(name.clone()) };
            task.talk(&courier, &format!("{name}-{}", at * CONVERSATIONS / COMMITS));
            task.test(&courier, position(at), position(at + 1));
            if at % 2 == 0 {
                task.note(&courier);
            }
        }
        // Any request waits until the spool has been stored.
        worktree.ctl(&["tested"]).ok();
        if is_last {
            return;
        }
        worktree.git(&["switch", "-q", if worktree.path == self.repo.path { "main" } else { "--detach" }]);
        if !is_given_up {
            self.modules = modules;
            self.git(&["merge", "-q", "--no-commit", if number % 10 % 3 == 2 { "--squash" } else { "--no-ff" }, &name]);
            self.git(&["commit", "-qm", &format!("Land {name}")]);
        }
        if !number.is_multiple_of(7) {
            self.git(&["branch", "-qD", &name]);
        }
    }

    fn task(&mut self, modules: &mut [Module], is_given_up: bool) -> Task {
        let (module, function) =
            (self.in_hand[self.random.usize(..MODULES_OF_A_BRANCH)], self.random.usize(..FUNCTIONS));
        let (at, edit) = (self.clock, self.edits + 1);
        (self.clock, self.edits) = (at + A_COMMIT, edit + 2);
        let texts = [(0, edit), (0, edit + 1), (1 + edit as usize % 2, edit + 2)].map(|(place, edit)| {
            modules[module].0[function][place] = edit;
            modules[module].source(module)
        });
        let broken = if is_given_up { 2 } else { [0, 0, 0, 1, 1, 2][self.random.usize(..6)] };
        let failing = (0..broken).map(|next| (function + next) % FUNCTIONS).collect();
        Task { at, module, function, edit, texts, failing, is_given_up }
    }

    /// Gives the commit that the branch starts from, and then its own.
    fn commit(&self, branch: &str, tasks: &[Task]) -> Vec<String> {
        let (base, mut stream) = (self.repo.git(&["rev-parse", "main"]), String::new());
        for (number, task) in tasks.iter().enumerate() {
            let (message, text) = (task.subject(), &task.texts[if task.is_given_up { 0 } else { 2 }]);
            let (time, from) = (task.moment(12).as_second(), format!("from {base}\n"));
            let _ = write!(
                stream,
                "commit refs/heads/{branch}\nmark :1\ncommitter Ada Tester <ada@example.com> {time} +0000\n\
                 data {}\n{message}\n{}M 644 inline {}\ndata {}\n{text}\nget-mark :1\n",
                message.len(),
                if number == 0 { &from } else { "" },
                source_path(task.module),
                text.len(),
            );
        }
        let marks = finish(self.repo.command("git").args(["fast-import", "--quiet"]), stream.as_bytes()).ok();
        [base].into_iter().chain(marks.lines().map(str::to_owned)).collect()
    }

    fn git(&self, args: &[&str]) {
        let date = format!("{} +0000", self.clock.as_second());
        let dates = ["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"].map(|name| (name, &date));
        finish(self.repo.command("git").args(args).envs(dates), b"").ok();
    }
}

impl Task {
    fn moment(&self, step: i32) -> Timestamp {
        self.at + A_COMMIT / 16 * step
    }

    fn topic(&self) -> &'static str {
        TOPICS[self.edit as usize % TOPICS.len()]
    }

    fn subject(&self) -> String {
        format!("Rework {} in step {} of part {}", self.topic(), self.function, self.module)
    }

    fn talk(&self, courier: &Courier, session: &str) {
        let (subject, edit) = (self.subject(), self.edit);
        let added = vec![
            project::line(self.module, self.function, 0, edit + 1),
            project::line(self.module, self.function, 1 + edit as usize % 2, edit + 2),
        ];
        let events = vec![
            Event::Request(format!(
                "{subject}, as ticket {edit} asks. {}",
                "Keep old orders' totals as they are. ".repeat(6)
            )),
            Event::Todos(
                ["Change", "Test", "Commit"].map(|it| Todo { text: format!("{it}: {subject}"), done: true }).into(),
            ),
            Event::Edit(Edit { path: source_path(self.module), added, is_rewrite: false }),
            Event::Reply(format!(
                "Done: {subject}. {}",
                "The limit now comes from the order, and the tests pass. ".repeat(12)
            )),
        ];
        courier.talk(self.moment(0), session, events);
    }

    /// Ten runs: three after each edit, and the suite once they are committed.
    fn test(&self, courier: &Courier, before: Position, after: Position) {
        let own = format!("pytest -q {}", test_path(self.module));
        let commands =
            [&own, &own, "pytest -q", &own, "ruff check", "pytest -q", &own, &own, "ruff check", "pytest -q"];
        for (step, command) in commands.into_iter().enumerate() {
            let edit = if self.is_given_up { 0 } else { step / 3 };
            let ran = if command == own { FUNCTIONS } else { FUNCTIONS * MODULES };
            let log = match command {
                "ruff check" => "All checks passed!\n".to_owned(),
                _ => project::pytest(ran, self.module, if edit == 0 { &self.failing } else { &[] }, self.edit),
            };
            match step {
                9 => courier.run(self.moment(13), after.clone(), None, command, &log),
                _ => {
                    let edited = (source_path(self.module), self.texts[edit].clone());
                    courier.run(self.moment(step as i32 + 1), before.clone(), Some(edited), command, &log);
                }
            }
        }
    }

    fn note(&self, courier: &Courier) {
        let (path, first) = (source_path(self.module), self.function * LINES_OF_A_FUNCTION + 1);
        let place = match self.edit % 4 {
            0 => path,
            1 => format!("{path}::step_{}", self.function),
            _ => format!("{path}:{}-{}", first + 1, first + 4),
        };
        let message =
            format!("Ticket {}: {} are applied before the limit, or old orders change", self.edit, self.topic());
        courier.note(self.moment(14), message, place);
    }
}
