//! `hookctl sync`: asks before anything first leaves, and keeps a record of how each sync went.

pub mod report;
mod rounds;

use std::{fs::File, path::Path};

use hookctl_capture::{
    git::Attendance,
    registry::Registry,
    team::{self, Agreement, Attempt},
};
use hookctl_wire::{
    Error, Result,
    client::{Connection, PATIENCE},
    lifecycle,
    message::Format,
    op::Op,
    platform,
    sync::{Destination, Outbox, Step, Survey},
    text::clean,
};
use serde::de::DeserializeOwned;

use self::{report::Report, rounds::Rounds};
use crate::{args::SyncOptions, console, context::Context, question::Consent};

/// The daemon's side of a sync.
#[derive(Clone, Copy)]
struct Daemon<'a> {
    context: &'a Context,
    /// It has started us, and so isn't started again if it has been stopped since.
    is_parent: bool,
}

impl Daemon<'_> {
    fn outbox(self, survey: &Survey) -> Result<Outbox> {
        let last = Attempt::read(&survey.folder).place;
        self.ask(Step::List { afresh: last != Some(survey.destination.place()) })
    }

    fn ask<T: DeserializeOwned>(self, step: Step) -> Result<T> {
        if !self.is_parent {
            return self.context.fetch(Op::Sync(step));
        }
        let connection = Connection::existing(&self.context.home, None, PATIENCE)?;
        Ok(serde_json::from_str(&connection.call(&self.context.request(Op::Sync(step), Format::Json), drop)?.text)?)
    }
}

pub fn run(context: &Context, options: &SyncOptions) -> Result<()> {
    let (daemon, layout) = (Daemon { context, is_parent: options.background }, context.layout()?);
    let folder = || Ok::<_, Error>(context.home.repo(Registry::load(&context.home)?.id_of(&layout)?));
    if options.no_auto {
        return stop_auto(context, &folder()?);
    }
    if options.dry_run {
        let survey: Survey = daemon.ask(Step::Survey)?;
        let report = Report::dry(&survey, daemon.outbox(&survey)?);
        return context.report(&report, report.describe());
    }
    platform::keep_files_private();
    let attendance = match options.background {
        true => Attendance::Nobody,
        false if Consent::new(false).is_possible() => Attendance::Terminal,
        false => Attendance::Script,
    };
    // A clone that has moved, or that adopts a memory, is known only once the daemon has seen it.
    let folder = folder().or_else(|_| daemon.ask::<Survey>(Step::Survey).map(|survey| survey.folder))?;
    let (_turn, traffic) = (wait_for_turn(&folder)?, team::traffic(&layout));
    let outcome = daemon.ask(Step::Survey).and_then(|survey: Survey| {
        let auto = agree(daemon, &survey, options, attendance)?;
        let report = Rounds::new(daemon, &layout.root, &survey, attendance).run(Report::new(&survey, auto))?;
        Ok((report, survey.destination.place()))
    });
    Attempt::record(&folder, traffic, outcome.as_ref().map(|(_, place)| place.as_str()))?;
    let (report, _) = outcome?;
    report.warnings().iter().for_each(|warning| console::warn(warning));
    context.report(&report, report.describe())
}

/// One sync of a repository at a time. The lock ends with its process.
fn wait_for_turn(folder: &Path) -> Result<File> {
    let path = folder.join("sync.lock");
    let lock = lifecycle::open_lock(&path)?;
    if !lifecycle::wait_until(PATIENCE, || lock.try_lock().is_ok()) {
        console::remark("Waiting for another sync of this repository to end.");
        lock.lock().map_err(|error| Error::file("lock", &path, error))?;
    }
    Ok(lock)
}

fn stop_auto(context: &Context, folder: &Path) -> Result<()> {
    Agreement::read(folder).map(|agreement| Agreement { auto: false, ..agreement }.save(folder)).transpose()?;
    context.report(&serde_json::json!({"auto": false}), "This repository syncs only when you run `hookctl sync`.")
}

/// Tells whether syncing is automatic. An agreement holds for one address, so a changed remote gets nothing unasked.
fn agree(daemon: Daemon, survey: &Survey, options: &SyncOptions, attendance: Attendance) -> Result<bool> {
    let Destination { url, reference, .. } = &survey.destination;
    let earlier = Agreement::read(&survey.folder);
    let is_agreed = options.yes || earlier.as_ref().is_some_and(|it| it.destination.url == *url);
    if !is_agreed && attendance != Attendance::Terminal {
        return Err(Error::invalid(format!(
            "sharing this repository's memory with {} hasn't been confirmed",
            clean(url)
        ))
        .hint("Nothing was sent. `hookctl sync --dry-run` lists what would leave, and `hookctl sync --yes` agrees."));
    }
    if !is_agreed {
        console::remark(&report::preview(&daemon.outbox(survey)?));
        let question = format!("Share notes and test results with everyone who can read {url}, as {reference}?");
        if !Consent::Asked.ask_warily(&clean(&question)) {
            return Err(Error::invalid("nothing was shared").hint("`hookctl capture --private` keeps a note here."));
        }
    }
    let auto = options.auto || earlier.is_some_and(|it| it.auto);
    if !options.background {
        let environment = if auto { Agreement::environment() } else { Default::default() };
        let remote = team::without_credentials(&survey.destination.remote);
        Agreement { destination: Destination { remote, ..survey.destination.clone() }, auto, environment }
            .save(&survey.folder)?;
    }
    Ok(auto)
}
