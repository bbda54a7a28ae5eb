//! `hookctl status`. It is what people run when something is wrong, so every fault becomes part of the report.

use std::fs;

use hookctl_capture::{
    backups,
    registry::{Record, Registry},
    spool, team,
};
use hookctl_meaning::Installed;
use hookctl_setup::hooks::{self, Report, State};
use hookctl_wire::{
    Error, Home, Result,
    client::{Absence, Connection},
    lifecycle::Holder,
    message::Format,
    op::{Op, RepoHealth},
    text::{clean, count},
};
use serde::{Deserialize, Serialize};

use crate::{
    console::{self, BAD, GOOD, STRONG},
    context::Context,
    delivery::BRIEFLY,
};

/// The daemon's answer to `Status` and `Check`.
#[derive(Deserialize)]
pub struct Health {
    pub repos: Vec<RepoHealth>,
    #[serde(default)]
    cached_bytes: u64,
}

#[derive(Default, Serialize)]
struct Status {
    daemon: Daemon,
    repos: Vec<Repo>,
    spool: usize,
    model: Option<Installed>,
    problems: Vec<Error>,
}

#[derive(Default, Serialize)]
struct Daemon {
    running: bool,
    pid: Option<u32>,
    version: Option<String>,
    answering: bool,
    cached_bytes: u64,
}

#[derive(Serialize)]
struct Repo {
    #[serde(flatten)]
    health: RepoHealth,
    hooks: bool,
    hooks_detail: Option<Report>,
}

pub fn run(context: &Context) -> Result<()> {
    let home = &context.home;
    let mut status = Status { spool: spool::waiting(home).len(), ..Status::default() };
    let live = status.ask_daemon(context);
    let repos = live.unwrap_or_else(|| status.read_registry(home));
    status.repos = repos.into_iter().map(with_hooks).collect();
    status.model = status.noting(hookctl_meaning::installed(&home.models())).flatten();
    context.report(&status, status.describe())
}

impl Status {
    fn noting<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.problems.extend((!self.problems.contains(&error)).then_some(error))).ok()
    }

    fn ask_daemon(&mut self, context: &Context) -> Option<Vec<RepoHealth>> {
        match Connection::existing(&context.home, None, BRIEFLY * 2) {
            Ok(connection) => {
                let (pid, version) = (Some(connection.daemon.pid), Some(connection.daemon.version.clone()));
                self.daemon = Daemon { running: true, pid, version, answering: true, cached_bytes: 0 };
                let answer = connection.call(&context.request(Op::Status, Format::Json), drop);
                let health: Health = self.noting(answer.and_then(|output| Ok(serde_json::from_str(&output.text)?)))?;
                self.daemon.cached_bytes = health.cached_bytes;
                Some(health.repos)
            }
            Err(absence) => {
                let holder = Holder::current(&context.home)?;
                let absence = if matches!(absence, Absence::NotRunning) { Absence::Silent } else { absence };
                self.problems.push(holder.refuse_if_foreign(&context.home).err().unwrap_or_else(|| absence.into()));
                let (pid, version) = (Some(holder.pid), Some(holder.version));
                self.daemon = Daemon { running: true, pid, version, answering: false, cached_bytes: 0 };
                None
            }
        }
    }

    fn read_registry(&mut self, home: &Home) -> Vec<RepoHealth> {
        let watcher = if self.daemon.running { "unknown" } else { "stopped" };
        let records = self.noting(Registry::load(home)).into_iter().flat_map(|registry| registry.repos);
        let health = |record: Record| RepoHealth {
            commits: last_indexed(home, &record).unwrap_or(0),
            missing: !record.is_in_place(),
            watcher: watcher.into(),
            problems: Vec::from_iter(backups::check_store(&home.repo(&record.id)).err()),
            sync: team::health(&home.repo(&record.id)),
            path: record.path,
            ..RepoHealth::default()
        };
        records.filter(|record| record.registered).map(health).collect()
    }

    fn describe(&self) -> String {
        let daemon = match &self.daemon {
            Daemon { pid: Some(pid), version: Some(version), answering, .. } => {
                let (style, state) = if *answering { (GOOD, "running") } else { (BAD, "running, but not reachable") };
                format!("{style}{state}{style:#} (pid {pid}, version {})", clean(version))
            }
            _ => "not running; it starts when needed".into(),
        };
        let spool = if self.spool == 0 { "empty".into() } else { count(self.spool, "capture") + " queued" };
        let model = self.model.as_ref().map_or_else(|| "none".into(), |model| clean(&model.name));
        let mut lines = vec![format!("daemon  {daemon}\nspool   {spool}\nmodel   {model}")];
        lines.extend(self.problems.iter().map(|problem| describe_problem(problem, "")));
        lines.extend(self.repos.iter().map(Repo::describe));
        if self.repos.is_empty() && self.problems.is_empty() {
            lines.push("\nNo repository is registered. Run `hookctl install` in one.".into());
        }
        lines.join("\n")
    }
}

impl Repo {
    fn describe(&self) -> String {
        let RepoHealth { path, commits, indexing, watcher, missing, problems, sync, .. } = &self.health;
        let mut lines = vec![format!("\n{STRONG}{}{STRONG:#}", console::path(path))];
        if *missing {
            lines.push(
                "  missing: use hookctl where it is now, or run `hookctl uninstall --repo` with this path".into(),
            );
        } else {
            let hooks = match &self.hooks_detail {
                Some(Report { state, reason: Some(reason), .. }) => format!("{state} ({})", clean(reason)),
                Some(report) => report.state.to_string(),
                None => "unknown".into(),
            };
            lines.push(format!(
                "  index    {}{}",
                count(*commits, "commit"),
                if *indexing { ", indexing" } else { "" }
            ));
            lines.push(format!("  watcher  {}\n  hooks    {hooks}", clean(watcher)));
        }
        lines.extend(sync.iter().map(|sync| format!("  sync     {}", crate::sync::report::standing(sync))));
        let problems = sync.iter().flat_map(|sync| &sync.error).chain(problems);
        lines.extend(problems.map(|problem| describe_problem(problem, "  ")));
        lines.join("\n")
    }
}

fn describe_problem(problem: &Error, indent: &str) -> String {
    let text = console::clean_lines(&problem.to_string()).replace('\n', &format!("\n{indent}         "));
    format!("{indent}{BAD}problem{BAD:#}  {text}")
}

fn with_hooks(health: RepoHealth) -> Repo {
    let hooks_detail = (!health.missing).then(|| hooks::inspect(&health.path).ok()).flatten();
    Repo { health, hooks: hooks_detail.as_ref().is_some_and(|report| report.state == State::Installed), hooks_detail }
}

/// The daemon leaves `TIP COUNT` beside the store, which only it may open.
fn last_indexed(home: &Home, record: &Record) -> Option<u64> {
    fs::read_to_string(home.repo(&record.id).join("indexed")).ok()?.split_whitespace().nth(1)?.parse().ok()
}
