//! `sync --auto`: starts `hookctl sync` after a push or fetch, and again at growing intervals while that fails.

use std::{
    collections::HashMap,
    path::Path,
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use hookctl_capture::{
    git::Layout,
    team::{self, Agreement, Attempt},
};
use hookctl_wire::{Home, Result, lifecycle};

use super::Daemon;

const FIRST_WAIT: Duration = Duration::from_secs(5);
const LONGEST_WAIT: Duration = Duration::from_secs(3600);

/// By repository.
pub type Schedule = HashMap<String, Turn>;

#[derive(Default)]
pub struct Turn {
    running: Option<Child>,
    /// The traffic at which one was last started here, and when that one ended.
    tried: Option<(String, Instant)>,
    failures: u32,
}

fn wait_after(failures: u32) -> Duration {
    FIRST_WAIT.saturating_mul(2u32.saturating_pow(failures.saturating_sub(1))).min(LONGEST_WAIT)
}

impl Turn {
    /// New traffic shows that the remote is there, so it ends any wait.
    fn is_due(&self, last: &Attempt, traffic: &str, now: Instant) -> bool {
        let is_owed = last.error.is_some() || last.traffic != traffic;
        let is_waiting = |(tried, at): &(String, Instant)| tried == traffic && now < *at + wait_after(self.failures);
        is_owed && !self.tried.as_ref().is_some_and(is_waiting)
    }

    fn reap(&mut self) {
        let Some(status) = self.running.as_mut().and_then(|child| child.try_wait().transpose()) else { return };
        self.failures = if status.is_ok_and(|status| status.success()) { 0 } else { self.failures + 1 };
        self.tried.iter_mut().for_each(|(_, at)| *at = Instant::now());
        self.running = None;
    }
}

pub fn tend(daemon: &Daemon) {
    let mut schedule = daemon.auto_syncs.lock();
    schedule.values_mut().for_each(Turn::reap);
    for record in daemon.repos.registered().unwrap_or_default() {
        let folder = daemon.home.repo(&record.id);
        let Some(agreement) = Agreement::read(&folder).filter(|it| it.auto && record.is_in_place()) else { continue };
        let Some(traffic) = Layout::at(&record.path).map(|layout| team::traffic(&layout)) else { continue };
        let turn = schedule.entry(record.id.clone()).or_default();
        if turn.running.is_none() && turn.is_due(&Attempt::read(&folder), &traffic, Instant::now()) {
            turn.tried = Some((traffic, Instant::now()));
            match start(&daemon.home, &record.path, &agreement) {
                Ok(child) => turn.running = Some(child),
                Err(error) => {
                    turn.failures += 1;
                    tracing::warn!(repo = record.id, "a sync could not be started: {}", error.message);
                }
            }
        }
    }
}

fn start(home: &Home, root: &Path, agreement: &Agreement) -> Result<Child> {
    let mut sync = Command::new(lifecycle::sibling("hookctl")?);
    sync.args(["sync", "--background"]).current_dir(root).envs(&agreement.environment).env(Home::VARIABLE, home.path());
    Ok(sync.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?)
}

#[cfg(test)]
mod tests {
    use hookctl_wire::Error;

    use super::*;

    #[test]
    fn a_remote_that_is_away_is_tried_ever_more_rarely_until_git_reaches_it() {
        let (start, failed) = (Instant::now(), Attempt { error: Some(Error::failed("away")), ..Attempt::default() });
        let turn = |failures| Turn { running: None, tried: Some((String::new(), start)), failures };
        let after = |seconds| start + Duration::from_secs(seconds);
        for (failures, wait) in [(1, 5), (2, 10), (4, 40), (1000, 3600)] {
            assert_eq!([wait - 1, wait].map(|it| turn(failures).is_due(&failed, "", after(it))), [false, true]);
        }
        assert!(turn(9).is_due(&failed, "a fetch", start));
        assert!(!turn(0).is_due(&Attempt::default(), "", after(9999)));
    }
}
