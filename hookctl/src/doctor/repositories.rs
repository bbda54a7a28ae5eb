//! Checks of the repositories: their stores, watchers, hooks and queued captures.

use std::{fs, path::Path, time::Duration};

use hookctl_capture::{git::Layout, registry::Registry, spool};
use hookctl_setup::hooks::{self, State};
use hookctl_wire::{
    Error, Home, Kind, Result, lifecycle,
    op::{Op, RepoHealth},
    text::count,
};

use super::findings::Findings;
use crate::{
    commands::{install, status::Health},
    context::Context,
    delivery,
};

pub fn stores_and_watchers(context: &Context, findings: &mut Findings) {
    let repos = match context.fetch::<Health>(Op::Check) {
        Ok(health) => health.repos,
        Err(error) => return findings.fault("store", error),
    };
    for RepoHealth { path, commits, missing, problems, .. } in &repos {
        if let Some(denial) = denial(&context.home, path, *missing) {
            findings.fault("store", denial);
            continue;
        }
        let path = path.display();
        for problem in problems {
            findings.fault("store", Error { message: format!("{path}: {}", problem.message), ..problem.clone() });
        }
        if *missing {
            let remedy = "Use hookctl where it is now, or run `hookctl uninstall --repo` with this path.";
            findings.note("store", format!("{path} has moved or is gone"), Some(remedy.into()));
        } else if problems.is_empty() {
            findings.ok("store", format!("{path}: sound, {} indexed", count(*commits, "commit")));
        }
    }
    watchers(&repos, findings);
    syncs(&repos, findings);
}

/// Goes by the last attempt, since only `sync` may use the network.
fn syncs(repos: &[RepoHealth], findings: &mut Findings) {
    for (path, sync) in repos.iter().filter_map(|repo| Some((repo.path.display(), repo.sync.as_ref()?))) {
        let standing = format!("{path}: {}", crate::sync::report::standing(sync));
        let failed = |error: Error| Error { message: format!("{standing}\n{}", error.message), ..error };
        findings.check("sync", sync.error.clone().map(failed).map_or(Ok(standing.clone()), Err));
    }
}

/// To a daemon that is kept out of a folder, it may seem to have gone.
fn denial(home: &Home, path: &Path, seems_missing: bool) -> Option<Error> {
    match Layout::find(path) {
        Err(error) => Some(error).filter(|error| error.kind != Kind::Unregistered),
        Ok(layout) => (seems_missing && layout.root == path && delivery::is_registered(home, &layout))
            .then(|| Error::denied(path, "this command can read it, but the daemon can't")),
    }
}

fn watchers(repos: &[RepoHealth], findings: &mut Findings) {
    let unwatched: Vec<_> = repos.iter().filter(|repo| repo.recomputing).collect();
    for repo in &unwatched {
        let detail = format!("{}: answers are right but slower, {}", repo.path.display(), repo.watcher);
        if repo.at_watch_limit {
            let remedy = "Raise it with `sudo sysctl fs.inotify.max_user_watches=524288 \
                          fs.inotify.max_user_instances=512`, then run `hookctl daemon restart`.";
            findings.fault("watcher", Error::failed(detail).hint(remedy));
        } else {
            findings.note("watcher", detail, None);
        }
    }
    if unwatched.is_empty() {
        let limit = fs::read_to_string("/proc/sys/fs/inotify/max_user_watches");
        let limit = limit.map(|limit| format!(" of {} folders", limit.trim())).unwrap_or_default();
        findings.ok("watcher", format!("within the watch limit{limit}"));
    }
}

pub fn hooks(context: &Context, findings: &mut Findings) {
    let inspect = || {
        let layout = context.layout()?;
        Registry::load(&context.home)?.id_of(&layout)?;
        Ok::<_, Error>((hooks::inspect(&layout.root)?, install::wants_hooks(&context.home, &layout)))
    };
    let (report, wanted) = match inspect() {
        Ok(found) => found,
        Err(error) if error.kind == Kind::Unregistered => return findings.note("hooks", error.message, error.hint),
        Err(error) => return findings.fault("hooks", error),
    };
    let reason = report.reason.unwrap_or_default();
    match report.state {
        State::Installed => findings.ok("hooks", hooks::HOOKS.join(", ")),
        State::Skipped => findings.note("hooks", reason, report.remedy),
        State::Missing if !wanted => {
            findings.note("hooks", "none were asked for; commits are still indexed".into(), report.remedy);
        }
        State::Missing | State::Partial => {
            findings.fault("hooks", Error { hint: report.remedy, ..Error::failed(reason) })
        }
    }
}

pub fn spool(home: &Home, has_daemon: bool) -> Result<String> {
    // A daemon that has only just started is still storing them.
    let patience = Duration::from_secs(if has_daemon { 3 } else { 0 });
    lifecycle::wait_until(patience, || spool::waiting(home).is_empty());
    let mut captures = Vec::new();
    for file in spool::waiting(home) {
        match spool::read(&file) {
            Ok(capture) => captures.push(capture),
            Err(error) if file.exists() => return Err(error),
            Err(_) => {}
        }
    }
    let Some(oldest) = captures.first() else { return Ok("empty".into()) };
    let (number, root) = (count(captures.len(), "capture"), oldest.root.display());
    Err(Error::failed(format!("{number} not stored yet, the oldest from {root}")).hint(format!(
        "Mend any other fault and run `hookctl install` there; or, to give them up, empty {}.",
        home.spool().display()
    )))
}
