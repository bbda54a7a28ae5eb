//! Answers as text, for an agent or a person.

mod briefing;
mod conversation;
mod entry;
mod failure;
mod last_line;
mod tested;
mod writer;

use hookctl_wire::{
    Result,
    message::{Format, Output},
    text::{clean, clip, count},
};

use self::writer::{Reader, Tone, Writer};
use crate::{
    answer::{Answer, Captured, Failures, Found, GitAnswer, RankedFiles, Recall},
    git::short,
    memory::verdict::State,
    page::{Page, Pager, TAIL_BYTES},
};

/// Of a page's tail, what is kept for the line about the next page and the one about the work tree.
const CLOSING_BYTES: usize = 700;

/// For the command line, which an agent's hooks also go through.
pub fn for_client(answer: &Answer, format: Format, is_for_agent: bool) -> Result<Output> {
    let reader = if is_for_agent { Reader::Agent } else { Reader::Person { color: format == Format::Color } };
    let text =
        if format == Format::Json { serde_json::to_string_pretty(answer)? + "\n" } else { write(answer, reader) };
    let remarks = match answer {
        Answer::Captured(captured) => Vec::from_iter(Writer::new(reader).last_line(&captured.failing)),
        _ => Vec::new(),
    };
    let is_no = matches!(answer, Answer::Tested { commands, asked: Some(_), .. } if !tested::has_passed(commands));
    Ok(Output { text, remarks, is_no })
}

/// One page of the answer, within the limit.
pub fn for_agent(answer: &Answer, page: usize) -> Result<String> {
    if let Answer::Git(git) = answer {
        return Ok(with_tail(&git.page, git));
    }
    Ok(with_tail(&Pager::page_of(&write(answer, Reader::Agent), page)?, &GitAnswer::default()))
}

fn with_tail(page: &Page, git: &GitAnswer) -> String {
    let mut tail = Writer::new(Reader::Agent);
    git.remarks.iter().take(5).for_each(|remark| tail.line(clip(remark, 250)));
    let end = TAIL_BYTES - CLOSING_BYTES;
    tail.within(end, |tail| tail.brief_tested(&git.outlook.tested));
    tail.brief_requests(
        &git.requests,
        if git.entries.is_empty() && git.outlook.failing.is_empty() { end } else { end / 3 },
    );
    tail.brief_failures(
        "Failing:",
        &git.outlook,
        if git.entries.is_empty() { tail.text.len() + 900 } else { end / 2 }.min(end),
    );
    tail.within(end, |tail| tail.elsewhere(&git.outlook.elsewhere));
    tail.brief_entries("Notes on these lines:", &Vec::from_iter(&git.entries), end, "`recall_context`");
    if page.number < page.last {
        let total = if page.counted { page.last.to_string() } else { format!("at least {}", page.last) };
        let cut = if page.text.ends_with('\n') { "" } else { "; its last line goes on" };
        tail.line(format!(
            "[Page {} of {total}{cut}. For the next, repeat the call with page={}]",
            page.number,
            page.number + 1
        ));
    }
    tail.work_tree(git.folder.as_deref());
    match (tail.text.is_empty(), page.text.ends_with('\n')) {
        (true, _) => page.text.clone(),
        (false, true) => format!("{}\n{}", page.text, tail.text),
        (false, false) => format!("{}\n\n{}", page.text, tail.text),
    }
}

fn write(answer: &Answer, reader: Reader) -> String {
    let mut out = Writer::new(reader);
    match answer {
        // The command line or the page words these itself, from their JSON.
        Answer::Nothing {}
        | Answer::View(_)
        | Answer::Health { .. }
        | Answer::Installed(_)
        | Answer::Uninstalled { .. }
        | Answer::Exported { .. }
        | Answer::Snapshot(_)
        | Answer::Survey(_)
        | Answer::Outbox(_)
        | Answer::Exchange(_) => {}
        Answer::Git(git) => out.text = with_tail(&git.page, git),
        Answer::Captured(captured) => out.captured(captured),
        Answer::Queued { id, reason } => {
            out.line(format!("Queued {}, to be stored once it can be: {}", short(id), clip(&reason.to_string(), 2000)))
        }
        Answer::Entry(entry) => out.whole_entry(entry),
        Answer::Failure(failure) => out.failure(failure, true),
        Answer::Failures(Failures { failures, elsewhere, folder }) => {
            out.failures(failures);
            if failures.is_empty() {
                out.line("No failures to show.");
            } else if elsewhere.failures > 0 {
                out.gap();
            }
            out.elsewhere(elsewhere);
            out.work_tree(folder.as_deref());
        }
        Answer::Tested { commands, asked, folder } => {
            out.tested(commands, asked.as_deref());
            out.work_tree(folder.as_deref());
        }
        Answer::Recall(recall) => out.recall(recall),
        Answer::Reminder(reminder) => out.reminder(reminder),
        Answer::Briefing(briefing) => out.briefing(briefing),
        Answer::Conversations { conversations, more, recording } => out.conversations(conversations, *more, *recording),
        Answer::ImportedConversations(counts) => out.imported_conversations(counts),
        Answer::Recording { recording: true } => out.line("Conversations in this repository are recorded."),
        Answer::Recording { recording: false } => out
            .line("Conversations in this repository are no longer recorded. `hookctl forget ID` erases one that was."),
        Answer::Search(found) => out.found(found),
        Answer::Files(ranked) => out.ranked(ranked),
        Answer::Stats { entries, by_type, by_agent, open_failures } => {
            out.line(format!("{}, {}", count(*entries, "entry"), count(*open_failures, "open or flaky failure")));
            for (title, counts) in
                [("By type", by_type), ("By agent", by_agent)].into_iter().filter(|(_, counts)| !counts.is_empty())
            {
                out.heading(title);
                counts.iter().for_each(|(name, number)| out.line(format!("{number:7}  {}", clean(name))));
            }
        }
        Answer::Amended { entries, .. } => entries.iter().for_each(|entry| out.amended(entry)),
        Answer::Imported(counts) => {
            out.line(format!(
                "Imported {}, {} and {}; updated {}, skipped {}.",
                count(counts.entries, "entry"),
                count(counts.failures, "failure"),
                count(counts.runs, "run"),
                counts.updated,
                counts.skipped
            ));
        }
        Answer::Pruned { entries, failures, conversations, dry_run } => {
            let verb = if *dry_run { "Would remove" } else { "Removed" };
            out.line(format!(
                "{verb} {} and {}.",
                count(*entries, "run or diff entry"),
                count(*failures, "fixed failure")
            ));
            if *conversations > 0 {
                out.line(format!("{verb} {} that no commit belongs to.", count(*conversations, "conversation")));
            }
        }
    }
    out.text
}

impl Writer {
    fn captured(&mut self, captured: &Captured) {
        let entry = &captured.entry;
        let verb = if captured.known && entry.results.is_none() { "Already stored" } else { "Stored" };
        let outcome = entry
            .results
            .as_ref()
            .map_or(String::new(), |results| format!(": {}", format!("{:?}", results.status).to_lowercase()));
        self.line(format!("{verb} {} {}{outcome}", entry.kind, self.paint(Tone::Notable, short(&entry.id))));
        let failures = entry.results.as_ref().map_or(&[][..], |results| &results.failures);
        for failure in failures.iter().take(10) {
            self.line(format!(
                "  {} {}",
                self.paint(Tone::Bad, "failed"),
                failure::title(failure.name.as_deref(), failure.file.as_deref(), failure.line)
            ));
        }
        if failures.len() > 10 {
            self.line(format!("  and {} more; see {}", failures.len() - 10, self.way("test_failures", "failures")));
        }
        for fixed in captured.fixed.iter().take(10) {
            self.line(format!("  {} {}", self.paint(Tone::Good, "fixed"), failure::title_of(fixed)));
        }
        captured.warnings.iter().for_each(|warning| self.line(format!("Warning: {}.", clean(warning))));
    }

    fn recall(&mut self, recall: &Recall) {
        let is_of_lines = self.writings(recall);
        let (fixed, failing): (Vec<_>, Vec<_>) = recall.failures.iter().partition(|it| it.state == State::Fixed);
        if !failing.is_empty() {
            self.heading("Failures");
            self.failures(failing);
        }
        let (conversations, notes): (Vec<_>, Vec<_>) = recall.entries.iter().partition(|it| it.conversation.is_some());
        self.heading(if notes.is_empty() { "No notes" } else { "Notes" });
        notes.iter().for_each(|entry| self.listed_entry(entry));
        if !conversations.is_empty() {
            self.heading("Conversations");
            conversations.iter().for_each(|entry| self.listed_entry(entry));
        }
        if !fixed.is_empty() {
            self.heading("Fixed failures");
            self.failures(fixed);
        }
        if recall.elsewhere.failures > 0 {
            self.gap();
            self.elsewhere(&recall.elsewhere);
        }
        if !recall.commits.is_empty() && !is_of_lines {
            self.heading("Commits");
            recall.commits.iter().for_each(|commit| self.commit(commit, 200));
        }
        if !recall.related.is_empty() {
            self.heading("Related files");
            recall.related.iter().for_each(|file| self.line(clean(&format!("{}: {}", file.path, file.why))));
        }
        let more = recall.more.then(|| "There is more; raise the depth to see it.".to_owned());
        self.remarks(recall.remarks.iter().chain(&more));
        self.work_tree(recall.folder.as_deref());
    }

    fn found(&mut self, found: &Found) {
        for entry in &found.results {
            self.gap();
            self.listed_entry(entry);
        }
        if found.results.is_empty() {
            self.line("Nothing found.");
        }
        let more = found.more.then(|| "There are more results; raise the limit to see them.".to_owned());
        self.remarks(more.iter().chain(&found.remarks));
    }

    fn ranked(&mut self, ranked: &RankedFiles) {
        for file in &ranked.files {
            self.line(format!(
                "{}  {}",
                clean(&file.path),
                self.paint(Tone::Quiet, &clean(&format!("{:.2}, {}", file.score, file.why)))
            ));
        }
        if ranked.files.is_empty() {
            self.line("No file found.");
        }
        if let Some(symbols) = ranked.symbols.as_ref().filter(|symbols| !symbols.is_empty()) {
            self.line("");
            self.line("Definitions:");
            for symbol in symbols {
                let details =
                    format!("lines {}-{}, {:.2}, {}", symbol.lines.0, symbol.lines.1, symbol.score, symbol.why);
                let place = format!("{}::{}", symbol.path, symbol.name);
                self.line(format!("{}  {}", clean(&place), self.paint(Tone::Quiet, &clean(&details))));
            }
        }
        self.remarks(&ranked.partial.then(|| "Indexing is still under way, so this answer is partial.".to_owned()));
        self.work_tree(ranked.folder.as_deref());
    }

    fn remarks<'a>(&mut self, remarks: impl IntoIterator<Item = &'a String>) {
        for (at, remark) in remarks.into_iter().enumerate() {
            if at == 0 {
                self.gap();
            }
            self.line(self.paint(Tone::Quiet, &clean(remark)));
        }
    }
}
