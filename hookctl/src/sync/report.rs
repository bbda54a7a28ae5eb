//! What a sync did or would do, and how syncing stands.

use hookctl_capture::{ago, team};
use hookctl_wire::{
    sync::{Destination, Health, Intake, News, Outbox, Outgoing, Survey, Tally},
    text::{clean, clip, count, head},
};
use serde::Serialize;

/// How much is listed before the question.
const PREVIEWED: usize = 20;

#[derive(Serialize)]
pub struct Report {
    #[serde(flatten)]
    destination: Destination,
    pub sent: Tally,
    #[serde(skip)]
    pub oversized: Vec<String>,
    #[serde(flatten)]
    intake: Intake,
    dry_run: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    auto: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    outgoing: Option<Vec<Outgoing>>,
    last_run_held_back: bool,
}

/// `2 notes and 1 run`
fn listed(Tally { notes, changes, erasures, runs }: Tally) -> Option<String> {
    let parts = [(notes, "note"), (changes, "change"), (erasures, "erasure"), (runs, "run")];
    let mut parts =
        Vec::from_iter(parts.into_iter().filter(|(number, _)| *number > 0).map(|(number, noun)| count(number, noun)));
    let last = parts.pop()?;
    Some(if parts.is_empty() { last } else { format!("{} and {last}", parts.join(", ")) })
}

fn line(Outgoing { id, kind, message }: &Outgoing) -> String {
    let kind = match kind {
        News::Note => "note",
        News::Change => "change",
        News::Erasure => "erasure",
        News::Run => "run",
    };
    format!("  {} {kind:7} {}", head(id, 10), clip(message, 200)).trim_end().to_owned()
}

pub fn preview(Outbox { sent, outgoing }: &Outbox) -> String {
    let Some(all) = listed(*sent) else { return "There is nothing to send yet.".into() };
    let mut lines =
        Vec::from_iter([format!("This sends {all}:")].into_iter().chain(outgoing.iter().take(PREVIEWED).map(line)));
    lines.extend((outgoing.len() > PREVIEWED).then(|| "  `hookctl sync --dry-run` lists the rest.".into()));
    lines.join("\n")
}

impl Report {
    pub fn new(survey: &Survey, auto: bool) -> Self {
        Self { auto: Some(auto), dry_run: false, outgoing: None, ..Self::dry(survey, Outbox::default()) }
    }

    pub fn dry(survey: &Survey, Outbox { sent, outgoing }: Outbox) -> Self {
        let remote = team::without_credentials(&survey.destination.remote);
        Self {
            destination: Destination { remote, ..survey.destination.clone() },
            sent,
            oversized: Vec::new(),
            intake: Intake::default(),
            dry_run: true,
            auto: None,
            outgoing: Some(outgoing),
            last_run_held_back: survey.is_last_run_held_back,
        }
    }

    pub fn add(&mut self, more: Intake) {
        self.intake.received += more.received;
        self.intake.skipped += more.skipped;
        self.intake.newer += more.newer;
        self.intake.problems.extend(more.problems);
    }

    pub fn warnings(&self) -> Vec<String> {
        let Intake { skipped, problems, newer, .. } = &self.intake;
        let skipped = (*skipped > 0)
            .then(|| format!("skipped {} on the ref:\n  {}", count(*skipped, "bad record"), problems.join("\n  ")));
        let newer = (*newer > 0)
            .then(|| format!("left {} for a newer hookctl; upgrade to read it all", count(*newer, "record")));
        let oversized = self.oversized.iter().map(|id| {
            format!(
                "note {} stays here: with the hashes of its files' lines, it is past the limit of 2 MB",
                head(id, 10)
            )
        });
        skipped.into_iter().chain(newer).chain(oversized).collect()
    }

    pub fn describe(&self) -> String {
        let (remote, sent) = (clean(&self.destination.remote), listed(self.sent));
        let mut lines = vec![match (&self.outgoing, sent, listed(self.intake.received)) {
            (Some(_), Some(sent), _) => format!("Would send {sent} to {}:", clean(&self.destination.url)),
            (Some(_), None, _) => "Nothing would be sent.".into(),
            (None, None, None) => format!("Up to date with {remote}."),
            (None, Some(sent), None) => format!("Sent {sent} to {remote}."),
            (None, None, Some(received)) => format!("Received {received} from {remote}."),
            (None, Some(sent), Some(received)) => format!("Sent {sent} to {remote}, and received {received}."),
        }];
        lines.extend(self.outgoing.iter().flatten().map(line));
        if self.last_run_held_back {
            lines.push("The latest run stays here: it saw uncommitted files, or a commit that isn't pushed.".into());
        }
        if self.auto == Some(true) {
            lines.push("It also syncs in the background after each push or fetch.".into());
        }
        lines.join("\n")
    }
}

/// `origin refs/hookctl/memory, automatic; last worked 3 min ago`
pub fn standing(Health { destination, auto, last_success, .. }: &Health) -> String {
    let last = last_success.as_ref().and_then(|time| time.parse().ok());
    let last = last.map_or("hasn't worked yet".into(), |time| format!("last worked {}", ago(time)));
    clean(&format!(
        "{} {}, {}; {last}",
        destination.remote,
        destination.reference,
        if *auto { "automatic" } else { "by hand" }
    ))
}
