//! Conversations as text: the handoff, a digest, and the requests behind commits and lines.

use hookctl_capture::{CommitId, paths::Lines};
use hookctl_wire::text::{clean, clip, count};

use super::writer::{Tone, Writer, ago, in_quotes, some_of};
use crate::{
    answer::{Behind, ConversationView, EntryView, Handoff, ImportedConversations, Recall, Writing},
    git::short,
};

const HANDOFF_BYTES: usize = 1000;
const MESSAGE_BYTES: usize = 1200;
const REQUEST_BYTES: usize = 600;

fn open_items(conversation: &ConversationView) -> Vec<&str> {
    conversation.todos.iter().filter(|todo| !todo.done).map(|todo| todo.text.as_str()).collect()
}

fn ranges(lines: &[Lines]) -> String {
    let range = |&(first, last): &Lines| if first == last { first.to_string() } else { format!("{first}-{last}") };
    let noun = if matches!(lines, [(first, last)] if first == last) { "line" } else { "lines" };
    format!("{noun} {}", some_of(lines.iter().map(range), 8))
}

impl Writer {
    /// Each part gets the same room, and as much as the others leave.
    pub fn handoff(&self, handoff: &Handoff) -> String {
        let written = |each| {
            let mut out = Self::new(self.reader);
            out.brief_conversation(
                if handoff.is_own { "This conversation" } else { "Last conversation here" },
                handoff,
                each,
            );
            handoff.before.iter().for_each(|before| out.brief_conversation("Before that", before, each));
            out.text
        };
        (1..=40).rev().map(|step| written(step * 20)).find(|text| text.len() <= HANDOFF_BYTES).unwrap_or_default()
    }

    fn brief_conversation(
        &mut self,
        title: &str,
        Handoff { id, agent, branch, conversation, .. }: &Handoff,
        each: usize,
    ) {
        let branch = branch.as_ref().map_or(String::new(), |branch| format!(" on {}", clip(branch, 40)));
        self.line(format!(
            "{} {} ({}{branch}, {}; {} gives all of it)",
            self.paint(Tone::Heading, &format!("{title}:")),
            self.paint(Tone::Notable, short(id)),
            clip(agent, 30),
            ago(conversation.updated_at),
            self.way("get_memory", "show ID"),
        ));
        if let [task, later @ ..] = &conversation.requests[..] {
            self.line(format!("- Task: {}", in_quotes(task, each)));
            later.last().iter().for_each(|latest| self.line(format!("- Latest request: {}", in_quotes(latest, each))));
        }
        let open = open_items(conversation);
        if !open.is_empty() {
            let (items, mut room) = (open.iter().map(|item| in_quotes(item, each.min(120))), each * 3 / 2);
            let fits = |item: &String| room.checked_sub(item.len() + 2).inspect(|left| room = *left).is_some();
            let shown = items.clone().take_while(fits).count().max(1);
            self.line(format!("- Still to do: {}", some_of(items, shown)));
        }
        match &conversation.reply {
            Some(reply) if conversation.is_answered => self.line(format!("- Last reply: {}", in_quotes(reply, each))),
            Some(reply) => self.line(format!("- Last reply, before that request: {}", in_quotes(reply, each))),
            None => self.line("- It hadn't replied yet."),
        }
    }

    pub fn conversations(&mut self, conversations: &[EntryView], more: bool, recording: bool) {
        for entry in conversations {
            self.gap();
            self.listed_entry(entry);
        }
        if conversations.is_empty() && recording {
            self.line("No conversations yet. `hookctl connect CLIENT` records new ones, and");
            self.line("`hookctl conversations import` reads past ones.");
        }
        let more = more.then(|| "There are more; raise the limit to see them.".to_owned());
        let off = (!recording).then(|| "Conversations are off here; `hookctl conversations on` resumes.".to_owned());
        self.remarks(more.iter().chain(&off));
    }

    /// Under its task, in a list.
    pub fn conversation_summary(&mut self, conversation: &ConversationView) {
        let mut facts = vec![count(conversation.requests.len(), "request")];
        facts.extend(
            Some(open_items(conversation).len()).filter(|&open| open > 0).map(|open| format!("{open} still to do")),
        );
        if let Some(commits @ [_, ..]) = conversation.commits.as_deref() {
            facts.push(format!("committed in {}", some_of(commits.iter().map(|it| short(it).into()), 4)));
        }
        self.line(self.paint(Tone::Quiet, &format!("  {}", facts.join("; "))));
    }

    /// All but its task, which is the entry's message. What the next agent needs comes before the history.
    pub fn whole_conversation(&mut self, conversation: &ConversationView) {
        if !conversation.todos.is_empty() {
            self.heading("To do");
        }
        for todo in &conversation.todos {
            self.line(format!("  [{}] {}", if todo.done { 'x' } else { ' ' }, in_quotes(&todo.text, 400)));
        }
        if let Some(reply) = &conversation.reply {
            self.heading(if conversation.is_answered { "Last reply" } else { "Last reply, before the latest request" });
            self.quote(reply, usize::MAX);
        }
        for (place, request) in conversation.requests.iter().enumerate().skip(1) {
            self.heading(&format!("Request {}", place + 1));
            self.quote(request, usize::MAX);
        }
        self.gap();
        if conversation.is_cut {
            self.line("Earlier requests were shortened or dropped, to keep it within 64 KB.");
        }
        if let Some(commits @ [_, ..]) = conversation.commits.as_deref() {
            self.line(format!("Commits: {}", some_of(commits.iter().map(|it| short(it).into()), 100)));
        }
        self.line(format!("Session {}, last heard at {:.0}", clean(&conversation.session), conversation.updated_at));
    }

    pub fn imported_conversations(&mut self, counts: &ImportedConversations) {
        self.line(match counts {
            ImportedConversations { dry_run: true, imported, .. } => {
                format!("Would import {}.", count(*imported, "conversation"))
            }
            ImportedConversations { read: 0, .. } => "No transcript of this repository has anything new.".into(),
            ImportedConversations { imported, updated, read, .. } => format!(
                "Imported {} and updated {updated}, from {}.",
                count(*imported, "conversation"),
                count(*read, "transcript")
            ),
        });
        counts.problems.iter().for_each(|problem| self.line(format!("Warning: {}.", clean(problem))));
    }

    /// After a git answer, as many as end by byte `end`.
    pub fn brief_requests(&mut self, requests: &[(CommitId, Behind)], end: usize) {
        let each =
            (end.saturating_sub(self.text.len()) / requests.len().clamp(1, 4) / 2).saturating_sub(60).clamp(80, 300);
        let way = self.way("get_memory", "show ID");
        let title = format!("Requests behind these commits ({way} gives the conversation):");
        self.list(&title, requests, end, "`recall_context` with the lines", <[_]>::len, |writer, (commit, behind)| {
            let Behind { conversation, agent, request, task } = behind;
            let task = if task == request { String::new() } else { format!("; task {}", in_quotes(task, each)) };
            let (request, agent) = (in_quotes(request, each), clip(agent, 30));
            writer.line(format!(
                "- {}: {request} ({agent}, conversation {}{task})",
                short(commit),
                short(conversation)
            ));
        });
    }

    /// Tells whether the answer is about lines, so that this was its list of commits.
    pub fn writings(&mut self, recall: &Recall) -> bool {
        if let Some(writing) = &recall.uncommitted_lines {
            self.heading(&format!("Uncommitted: {}", ranges(&writing.lines)));
            self.requests(writing);
        }
        for (commit, writing) in recall.commits.iter().filter_map(|it| Some((it, it.writing.as_ref()?))) {
            self.gap();
            self.commit(commit, 200);
            self.line(format!("  wrote {}", ranges(&writing.lines)));
            let body = writing.message.as_deref().and_then(|message| message.split_once("\n\n"));
            if body.is_some_and(|(_, body)| self.quote(body, MESSAGE_BYTES)) {
                self.line(format!("  (cut; {} gives all of it)", self.way("git_show", "show HASH")));
            }
            self.requests(writing);
        }
        recall.uncommitted_lines.is_some() || recall.commits.iter().any(|commit| commit.writing.is_some())
    }

    fn requests(&mut self, writing: &Writing) {
        for Behind { conversation, agent, request, task } in &writing.requests {
            let id = self.paint(Tone::Notable, short(conversation));
            self.line(format!("  asked of {} in conversation {id}:", clip(agent, 30)));
            let mut is_cut = self.quote(request, REQUEST_BYTES);
            if task != request {
                self.line("  which began with:");
                is_cut |= self.quote(task, REQUEST_BYTES / 2);
            }
            if is_cut {
                self.line(format!("  (cut; {} gives all of it)", self.way("get_memory", "show ID")));
            }
        }
    }
}
