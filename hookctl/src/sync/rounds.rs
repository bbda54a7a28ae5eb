//! Fetches, merges and pushes until the remote has taken our news.

use std::{
    hash::{BuildHasher, RandomState},
    path::Path,
    thread,
    time::Duration,
};

use hookctl_capture::{
    git::{Attendance, Remote},
    team::{self, Mirror},
};
use hookctl_wire::{
    Error, Result, limits,
    sync::{Exchange, Step, Survey},
};

use super::{Daemon, report::Report};

/// Each lost race means that another clone has got through, so this many can push at once.
const PUSHES: u32 = 30;

pub struct Rounds<'a> {
    daemon: Daemon<'a>,
    survey: &'a Survey,
    attendance: Attendance,
    mirror: Mirror,
    remote: Remote<'a>,
}

impl<'a> Rounds<'a> {
    pub fn new(daemon: Daemon<'a>, root: &'a Path, survey: &'a Survey, attendance: Attendance) -> Self {
        let mirror = Mirror::of(&survey.folder);
        let remote = Remote::new(root, mirror.path().to_owned(), survey, attendance);
        Self { daemon, survey, attendance, mirror, remote }
    }

    /// A mirror that is damaged, too large or holds an erased text is discarded, and then a new one gets a turn.
    pub fn run(self, mut report: Report) -> Result<Report> {
        let had_mirror = self.mirror.exists();
        match self.exchange_all(&mut report) {
            Err(_) if had_mirror && !self.mirror.exists() => self.exchange_all(&mut report),
            outcome => outcome,
        }
        .map(|()| report)
    }

    fn exchange_all(&self, report: &mut Report) -> Result<()> {
        let Survey { tip: merged, has_news, .. } = self.survey;
        // Mostly nobody has pushed since, and the lease finds out if someone has.
        let mut is_guess = *has_news && merged.is_some() && *merged == self.mirror.tip();
        let mut tip = if is_guess { merged.clone() } else { self.remote_tip()? };
        if !has_news && tip.is_some() && tip == *merged {
            return Ok(());
        }
        let mut refusals = 0;
        for pushes in 1..=PUSHES {
            tip = self.fetch(tip)?;
            let exchange = self.exchange(&tip, true, report)?;
            let outcome = match &exchange.commit {
                None if !is_guess => return Ok(()),
                None => Ok(()),
                Some(commit) => match self.check_size().map(|()| self.remote.push(commit, tip.as_deref()))? {
                    Ok(()) => {
                        report.sent = exchange.sent;
                        self.mirror.set_tip(commit)?;
                        return self.exchange(&exchange.commit, false, report).map(drop);
                    }
                    refused => refused,
                },
            };
            let now = self.remote_tip()?;
            if now == tip {
                let Err(said) = outcome else { return Ok(()) };
                // The winner of a race may still hold the remote's lock on the ref.
                refusals += 1;
                if refusals > 3 || !(said.message.contains("lock") || said.message.contains("stale info")) {
                    return Err(self.refusal(&said));
                }
            } else if now.is_some() && now == exchange.commit {
                report.sent = exchange.sent;
            }
            thread::sleep(Duration::from_millis(RandomState::new().hash_one(()) % u64::from(20 * pushes - 19)));
            (tip, is_guess) = (now, false);
        }
        Err(Error::failed(format!("other clones got in ahead of {PUSHES} pushes"))
            .hint("Nothing is lost. Run `hookctl sync` again."))
    }

    fn exchange(&self, tip: &Option<String>, send: bool, report: &mut Report) -> Result<Exchange> {
        let mut exchange: Exchange = self.daemon.ask(Step::Exchange { tip: tip.clone(), send })?;
        report.add(std::mem::take(&mut exchange.intake));
        report.oversized.append(&mut exchange.oversized);
        Ok(exchange)
    }

    fn remote_tip(&self) -> Result<Option<String>> {
        self.remote.tip().map_err(|said| {
            let remedy = match self.attendance {
                Attendance::Nobody => {
                    "It is tried again later. In the background git can't ask for a password or a passphrase: \
                                       use a credential helper or an ssh agent, and run `hookctl sync` once."
                }
                _ => "Nothing is lost. Run `hookctl sync` again once `git fetch` works.",
            };
            Error::failed(format!("can't reach {}:\n{}", self.survey.destination.url, said.message)).hint(remedy)
        })
    }

    /// Brings the mirror to the remote's tip, which may have moved again.
    fn fetch(&self, tip: Option<String>) -> Result<Option<String>> {
        let had = self.mirror.tip();
        if tip.is_none() || had.is_none() {
            self.mirror.discard()?;
            self.mirror.create(&self.survey.object_format)?;
        }
        if tip.is_none() || tip == had {
            return Ok(tip);
        }
        // The remote has just answered, so a failure may well be the mirror's.
        let fetched = self.remote.fetch(had.is_none()).or_else(|said| self.mirror.discard().and(Err(said)));
        fetched.map_err(|said| {
            Error::failed(format!("can't fetch {}:\n{}", self.survey.destination.reference, said.message))
                .hint("Nothing is lost. Run `hookctl sync` again.")
        })?;
        self.check_size()?;
        let tip = self
            .mirror
            .fetched()
            .ok_or_else(|| Error::failed("git fetched nothing").hint("Run `hookctl sync` again."))?;
        self.mirror.set_tip(&tip).map(|()| Some(tip))
    }

    fn check_size(&self) -> Result<()> {
        if self.mirror.packs().iter().sum::<u64>() <= limits::REF_BYTES {
            return Ok(());
        }
        self.mirror.discard()?;
        Err(Error::invalid(format!("{} would be over the limit of 256 MB", self.survey.destination.reference)).hint(
            "Nothing more was stored or sent. Delete the ref on the remote, and each clone puts back what it has.",
        ))
    }

    fn refusal(&self, said: &Error) -> Error {
        let destination = &self.survey.destination;
        let other = match destination.reference.as_str() {
            team::DEFAULT_REF => {
                "If the host takes only branches, have everyone run `git config hookctl.ref refs/heads/hookctl-memory`."
            }
            _ => "`git config hookctl.ref` names another ref; this one must take forced pushes.",
        };
        Error::failed(format!("{} refused {}:\n{}", destination.url, destination.reference, said.message))
            .hint(format!("The team's notes were received, and yours wait here. Check that you may push. {other}"))
    }
}
