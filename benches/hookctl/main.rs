//! Times hookctl beside the git program in the same run, and scores its answers against git's.

mod agreement;
mod anchors;
mod changes;
mod conversations;
mod entries;
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../../tests/e2e/fixture/mod.rs"]
mod fixture;
#[path = "../../tests/e2e/generate.rs"]
mod generate;
mod measure;
mod moves;
mod page;
mod runs;
mod scale;
mod scratch;
mod site;
mod soak;
mod speed;
#[path = "../../tests/e2e/storm.rs"]
mod storm;
mod sync;
mod table;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/e2e/text.rs"]
mod text;
mod verdicts;
mod visitor;
mod vitals;
#[path = "../../tests/e2e/worker.rs"]
mod worker;
mod year;

use std::{env, process::ExitCode, time::Duration};

/// Git can take minutes over one blame in a real repository.
const DEADLINE: Duration = Duration::from_secs(600);

const USAGE: &str = "\
usage: cargo bench --bench hookctl -- MODE

  scale COMMITS FILES  a generated history and a generated wide tree; 0 skips either
  repo CLONE           whether git_log and git_blame agree with git on random files
  speed CLONE          run, search, related, locate and agent-hook
  changes CLONE        the first answer after an edit or a commit, and the cost of a build or rebase; Linux only
  anchors CLONE        whether 500 notes follow their lines through 300 commits
  moves CLONE [N]      whether notes follow the functions that the last 5,000 commits moved between files
  entries [FEW MANY]   recall and the briefing with 1,000 and 100,000 entries
  conversations [N M]  importing 200 transcripts, and the briefing with 10,000; needs python3
  page [FEW MANY]      the page's views with 1,000 and 100,000 entries; needs what scripts/test sets up
  runs [COUNT]         the size of the state after 10,000 runs of one suite
  verdicts CLONE [N]   status and failures after 10,000 runs over 50 branches, and after a restart
  year [WEEKS [keep]]  answers after a busy week and after 50; `keep` only lives them, for a profiler; Linux only
  sync [NOTES]         syncing beside plain git, with 10,000 shared notes
  storm [STEPS SEED]   ten clones that write, correct, erase and sync, with kills and outages
  soak [MINS [steady]] 20 clients in 50 repositories for 20 minutes, with kills; `steady` ones stay one size; Linux only

CLONE is any git repository. It is cloned to a scratch folder and left as it is.";

fn main() -> ExitCode {
    let args: Vec<_> = env::args().skip(1).filter(|arg| arg != "--bench").collect();
    let outcome = run(&args.iter().map(String::as_str).collect::<Vec<_>>());
    outcome.unwrap_or_else(|| {
        table::line(USAGE);
        ExitCode::from(if args.is_empty() { 0 } else { 2 })
    })
}

/// `None` for arguments that name no mode.
fn run(args: &[&str]) -> Option<ExitCode> {
    match *args {
        ["scale", commits, files] => scale::run(commits.parse().ok()?, files.parse().ok()?),
        ["repo", clone] => return Some(agreement::run(clone)),
        ["speed", clone] => speed::run(clone),
        ["changes", clone] => changes::run(clone),
        ["anchors", clone] => anchors::run(clone),
        ["moves", clone] => moves::run(clone, 5_000),
        ["moves", clone, commits] => moves::run(clone, commits.parse().ok()?),
        ["entries"] => entries::run(1_000, 100_000),
        ["entries", few, many] => entries::run(few.parse().ok()?, many.parse().ok()?),
        ["conversations"] => conversations::run(200, 10_000),
        ["conversations", transcripts, many] => conversations::run(transcripts.parse().ok()?, many.parse().ok()?),
        ["page"] => return Some(page::run(1_000, 100_000)),
        ["page", few, many] => return Some(page::run(few.parse().ok()?, many.parse().ok()?)),
        ["runs"] => runs::run(10_000),
        ["runs", count] => runs::run(count.parse().ok()?),
        ["verdicts", clone] => verdicts::run(clone, 10_000),
        ["verdicts", clone, runs] => verdicts::run(clone, runs.parse().ok()?),
        ["year"] => year::run(50),
        ["year", weeks] => year::run(weeks.parse().ok()?),
        ["year", weeks, "keep"] => year::keep(weeks.parse().ok()?),
        ["sync"] => sync::run(10_000),
        ["sync", notes] => sync::run(notes.parse().ok()?),
        ["storm"] => sync::storm(60, 1),
        ["storm", steps, seed] => sync::storm(steps.parse().ok()?, seed.parse().ok()?),
        ["soak"] => return Some(soak::run(50, 20, 20, false)),
        ["soak", minutes] => return Some(soak::run(50, 20, minutes.parse().ok()?, false)),
        ["soak", minutes, "steady"] => return Some(soak::run(50, 20, minutes.parse().ok()?, true)),
        _ => return None,
    }
    Some(ExitCode::SUCCESS)
}
