//! The files that a task will probably touch.
//!
//! The weights assume three FTS5 tables, each with `tokenize='ascii'` and the default `detail=full`, filled through
//! [`Analyzer::terms`]. They must be separate, since `bm25` discounts by the length of the whole row.
//!
//! | Table | A row for | Columns | Score |
//! |---|---|---|---|
//! | content | each file with no NUL in its first 8,000 bytes | its first [`MAX_TEXT_BYTES`] | `bm25(content)` |
//! | paths | each file | its path | `bm25(paths)` |
//! | messages | each commit but merges | subject, body | `bm25(messages, 3, 1)` |
//!
//! Each is asked for [`Query::fts`] of the task, and gives its best [`HITS`] rows. Scores count only against the best
//! of their table, so the near-zero values that `bm25` gives in a tiny repository work as well as any.

mod wording;

use self::wording::Wording;
use crate::{
    Commit, File, FileId, MAX_COMMIT_SIZE, Ranked,
    history::{Tally, divided},
    ranked::{self, damped},
    words::{Analyzer, Query},
};

/// How many rows to take from each table.
pub const HITS: usize = 200;

/// How much of a file to index.
pub const MAX_TEXT_BYTES: usize = 512 << 10;

const CONTENT: f32 = 2.02;
/// For the cube of the content's score, which sets the best few apart.
const BEST_CONTENT: f32 = 1.19;
const PATH: f32 = 1.6;
const VOTES: f32 = 0.97;
const RECENT_VOTES: f32 = 0.32;
/// For being busier than it used to be.
const TREND: f32 = 0.44;
/// BM25 discounts long files, but more of the work happens in them.
const SIZE: f32 = 0.33;
const CHORE_DISCOUNT: f32 = 0.3;

const MAX_SUBJECT_BYTES: usize = 72;

/// Scores are `bm25` as SQLite gives it, or negated: only the magnitude counts.
#[derive(Debug, Clone, Copy, Default)]
pub struct Evidence<'a> {
    /// Every file that exists now.
    pub files: &'a [File<'a>],
    /// The newest [`RECENT_COMMITS`](crate::RECENT_COMMITS), merges left out.
    pub recent: &'a [Commit],
    pub content: &'a [(FileId, f64)],
    pub paths: &'a [(FileId, f64)],
    pub messages: &'a [Message],
}

/// A commit whose message matches the task.
#[derive(Debug, Clone)]
pub struct Message {
    pub commit: Commit,
    pub bm25: f64,
    /// To quote as a reason. It may be empty.
    pub subject: String,
}

/// The best `limit` of the files that anything in `evidence` ties to `task`.
pub fn rank(task: &str, evidence: &Evidence<'_>, limit: usize) -> Vec<Ranked> {
    let files = evidence.files;
    let tally = Tally::new(files);
    let matches = |hits: &[(FileId, f64)]| {
        against_best(tally.sum(hits.iter().map(|(id, bm25)| (std::slice::from_ref(id), magnitude(*bm25)))))
    };
    let (content, path) = (matches(evidence.content), matches(evidence.paths));
    let votes = votes_of(&tally, evidence.messages, |relevance, _| relevance.powi(4));
    let recent_votes =
        votes_of(&tally, evidence.messages, |relevance, commit| relevance.powi(3) * commit.freshness(500.0));
    let activity = |half_life| tally.activity(evidence.recent, |commit| say(commit) * commit.freshness(half_life));
    let (lately, formerly) = (activity(100.0), activity(1000.0));

    let query = Query::new(task);
    let wording = Wording::new(task, &query, files);
    let candidates = (0..files.len())
        .filter(|&index| content[index] + path[index] + votes[index] > 0.0 || wording.spells_out(index));
    let mut analyzer = Analyzer::new();
    let scores = candidates.map(|index| {
        let matched = CONTENT * content[index] + BEST_CONTENT * content[index].powi(3) + PATH * path[index];
        let voted = VOTES * damped(votes[index], 0.05) + RECENT_VOTES * damped(recent_votes[index], 0.05);
        let trend = TREND * (damped(lately[index], 0.001) - damped(formerly[index], 0.001));
        let size = SIZE * damped(files[index].text_bytes.min(MAX_TEXT_BYTES as u64) as f32, 1000.0);
        (index, matched + voted + trend + size + wording.bonus(index, &mut analyzer))
    });

    ranked::best(files, scores.collect(), limit, |index| {
        let mut reasons = Vec::new();
        if wording.spells_out(index) {
            reasons.push("named in the task".to_owned());
        } else if path[index] > 0.0 {
            reasons.push("path matches".to_owned());
        }
        match content[index] {
            1.0 => reasons.push("content matches best".into()),
            0.5.. => reasons.push("content matches".into()),
            0.0 => {}
            _ => reasons.push("content matches a little".into()),
        }
        reasons.extend(precedent(&query, evidence.messages, files[index].id));
        (reasons, false)
    })
}

/// How much a commit says about each of its files.
fn say(commit: &Commit) -> f32 {
    match commit.size {
        size @ 1..=MAX_COMMIT_SIZE => (if commit.chore { CHORE_DISCOUNT } else { 1.0 }) / (size as f32).sqrt(),
        _ => 0.0,
    }
}

/// Each matching commit votes for its files, by `weight` of its relevance against the best.
fn votes_of(tally: &Tally, messages: &[Message], weight: impl Fn(f32, &Commit) -> f32) -> Vec<f32> {
    let relevance = against_best(messages.iter().map(|message| magnitude(message.bm25)).collect());
    let votes = messages
        .iter()
        .zip(relevance)
        .map(|(Message { commit, .. }, relevance)| (commit.files.as_slice(), weight(relevance, commit) * say(commit)));
    against_best(tally.sum(votes))
}

/// Quotes the commit that speaks most for a file.
fn precedent(query: &Query, messages: &[Message], id: FileId) -> Option<String> {
    let vote = |message: &Message| f64::from(magnitude(message.bm25)).powi(4) * f64::from(say(&message.commit));
    let voters = messages.iter().filter(|message| message.commit.files.contains(&id) && vote(message) > 0.0);
    let best = voters.clone().max_by(|a, b| vote(a).total_cmp(&vote(b)))?;
    let subject = query.passage(&best.subject, MAX_SUBJECT_BYTES).replace('"', "'");
    let commits = match voters.count() {
        1 => "1 similar commit".to_owned(),
        count => format!("{count} similar commits"),
    };
    Some(if subject.is_empty() {
        format!("changed by {commits}")
    } else {
        format!("changed by {commits} (\"{subject}\")")
    })
}

/// Never zero, so that a match counts as one however little `bm25` makes of it.
fn magnitude(bm25: f64) -> f32 {
    (bm25.abs() as f32).max(1e-9)
}

fn against_best(values: Vec<f32>) -> Vec<f32> {
    divided(values.iter().copied().fold(0.0, f32::max), values)
}
