//! "Is it tested?"

use hookctl_capture::record::Status;
use hookctl_wire::text::{clean, clip, count};

use super::writer::{Tone, Writer, ago, for_teammate, some_of};
use crate::answer::TestedView;

/// Whether the one command that was asked about passed on exactly this content.
pub fn has_passed(commands: &[TestedView]) -> bool {
    commands.first().is_some_and(|run| run.exact && run.status == Status::Pass)
}

fn title(run: &TestedView, bytes: usize) -> String {
    let folder = if run.cwd == "." { String::new() } else { format!(" in {}", clip(&run.cwd, 60)) };
    format!("`{}`{folder}", clip(&run.command, bytes))
}

fn outcome(run: &TestedView) -> String {
    format!("{}{}", run.status.verb(), for_teammate(run.author.as_ref()))
}

fn since(run: &TestedView, shown: usize) -> String {
    let files = run.files_since.iter().take(shown).map(|file| clip(file, 60));
    match run.changed {
        0 => "not on exactly this content".into(),
        changed if changed <= shown => format!("changed since: {}", some_of(files, shown)),
        changed => format!("{} changed since: {}, …", count(changed, "file"), some_of(files, shown)),
    }
}

impl Writer {
    pub fn tested(&mut self, commands: &[TestedView], asked: Option<&str>) {
        for run in commands {
            let tone = if run.status == Status::Pass { Tone::Good } else { Tone::Bad };
            let content = if run.exact { " on exactly this content".into() } else { format!("; {}", since(run, 6)) };
            self.line(format!("{} {} {}{content}.", title(run, 200), self.paint(tone, &outcome(run)), ago(run.at)));
        }
        match asked {
            _ if !commands.is_empty() => {}
            Some(command) => self
                .line(format!("No run of `{0}` has been seen here. `hookctl run -- {0}` records one.", clean(command))),
            None => self.line("No run has been seen here. `hookctl run -- COMMAND` records one."),
        }
    }

    /// One line, or none where nothing was ever run here.
    pub fn brief_tested(&mut self, runs: &[TestedView]) {
        let exact = runs.iter().filter(|run| run.exact).map(|run| format!("{} {}", title(run, 50), outcome(run)));
        let exact = some_of(exact, 3);
        if runs.iter().any(|run| run.exact && run.is_of_tests) {
            return self.line(format!("Tested on exactly this content: {exact}."));
        }
        let earlier = runs.iter().find(|run| !run.exact);
        let earlier = earlier.map(|run| format!(" {} {} before; {}.", title(run, 50), outcome(run), since(run, 2)));
        let others = (!exact.is_empty()).then(|| format!(" On exactly this content: {exact}."));
        if !runs.is_empty() {
            self.line(format!("Not tested as it is.{}{}", earlier.unwrap_or_default(), others.unwrap_or_default()));
        }
    }
}
