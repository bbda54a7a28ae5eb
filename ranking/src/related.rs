//! The files that change with a given one.
//!
//! The weights assume these inputs, none of which needs FTS5:
//!
//! - `files`: every file that exists now.
//! - `commits`: the newest [`RECENT_COMMITS`](crate::RECENT_COMMITS), and the newest [`OWN_COMMITS`] of those that
//!   changed the target, each commit once and in any order. Merges are left out. Commits of one file or of more than
//!   [`MAX_COMMIT_SIZE`] count for nothing here, and may be left out too.

use crate::{
    Commit, File, FileId, MAX_COMMIT_SIZE, Ranked,
    history::{Tally, divided},
    names,
    ranked::{self, damped},
};

/// How far back a file's own history is worth loading.
pub const OWN_COMMITS: u32 = 300;

const TOGETHER: f32 = 1.42;
const BUSY: f32 = 0.52;
const NEAR: f32 = 1.23;
const SAME_NAME: f32 = 1.69;
const SIMILAR_NAME: f32 = 0.4;

/// The age at which a commit counts half. The decay is slow after that, since old pairs mostly still hold.
const HALF_WEIGHT_AGE: f32 = 300.0;

/// Added to the weight of a file's history, so that one old commit doesn't read as a certainty.
const DOUBT: f32 = 0.25;

/// Shorter names turn up inside others by accident.
const MIN_NAME_PART: usize = 4;

/// The best `limit` files to change along with `target`, which needn't be among `files`.
///
/// `entries` holds the files of each entry that names the target. One counts like the newest commit.
pub fn rank(
    target: &File<'_>,
    files: &[File<'_>],
    commits: &[Commit],
    entries: &[Vec<FileId>],
    limit: usize,
) -> Vec<Ranked> {
    let own = |commit: &&Commit| (2..=MAX_COMMIT_SIZE).contains(&commit.size) && commit.files.contains(&target.id);
    let own: Vec<_> = commits.iter().filter(own).collect();
    let entries: Vec<_> = entries.iter().filter(|files| files.len() > 1 && files.contains(&target.id)).collect();

    let tally = Tally::new(files);
    let together = together(&tally, &own, &entries);
    let busy = tally.activity(commits, |commit| match commit.size {
        2..=30 => commit.freshness(HALF_WEIGHT_AGE) / commit.size.max(4) as f32,
        _ => 0.0,
    });
    let near = nearness(target, files);
    let likeness = likeness(target, files);
    // One `index.js` among hundreds says little about another.
    let namesakes = likeness.iter().filter(|&&likeness| likeness == Likeness::Same).count() as f32;
    let beside = |index: usize| names::split(files[index].path).0 == names::split(target.path).0;

    let score = |index: usize| {
        let name = match likeness[index] {
            Likeness::Same => SAME_NAME / namesakes.sqrt(),
            Likeness::Similar => SIMILAR_NAME,
            Likeness::None => 0.0,
        };
        TOGETHER * damped(together[index], 0.01) + BUSY * damped(busy[index], 0.003) + NEAR * near[index] + name
    };
    let linked =
        |index: usize| together[index] > 0.0 || likeness[index] != Likeness::None || near[index] > 0.0 || beside(index);
    let candidates = (0..files.len()).filter(|&index| files[index].id != target.id && linked(index));

    ranked::best(files, candidates.map(|index| (index, score(index))).collect(), limit, |index| {
        let file = &files[index];
        let mut reasons = Vec::new();
        match own.iter().filter(|commit| commit.files.contains(&file.id)).count() {
            0 => {}
            1 => reasons.push("changed together in 1 commit".to_owned()),
            count => reasons.push(format!("changed together in {count} commits")),
        }
        match entries.iter().filter(|files| files.contains(&file.id)).count() {
            0 => {}
            1 => reasons.push("named together in 1 entry".to_owned()),
            count => reasons.push(format!("named together in {count} entries")),
        }
        let guess = reasons.is_empty() && likeness[index] != Likeness::Same;
        let paired = names::is_test(file.path) != names::is_test(target.path);
        match likeness[index] {
            Likeness::Same if paired => reasons.push("test and source of one name".into()),
            Likeness::Same => reasons.push("same name".into()),
            Likeness::Similar => reasons.push("similar name".into()),
            Likeness::None => {}
        }
        if reasons.is_empty() {
            reasons.push(if beside(index) { "same folder" } else { "nearby folder" }.into());
        }
        (reasons, guess)
    })
}

/// For each file, the weighted share of the target's commits and entries that it was in.
fn together(tally: &Tally, commits: &[&Commit], entries: &[&Vec<FileId>]) -> Vec<f32> {
    let weight = |commit: &Commit| 1.0 / (1.0 + commit.age as f32 / HALF_WEIGHT_AGE) / commit.size as f32;
    let groups = commits.iter().map(|commit| (commit.files.as_slice(), weight(commit)));
    let groups = groups.chain(entries.iter().map(|files| (files.as_slice(), 1.0 / files.len() as f32)));
    divided(DOUBT + groups.clone().map(|(_, weight)| weight).sum::<f32>(), tally.sum(groups))
}

/// For each file, from 0 to 1, how small a part of the tree holds both it and the target.
fn nearness(target: &File<'_>, files: &[File<'_>]) -> Vec<f32> {
    let depths: Vec<_> = files.iter().map(|file| names::shared_depth(file.path, target.path)).collect();
    let all = files.len() as f32;
    let by_depth: Vec<_> = (0..=target.path.matches('/').count())
        .map(|depth| depths.iter().filter(|&&shared| shared >= depth).count().max(1))
        .map(|within| (all / within as f32).ln() / all.max(2.0).ln())
        .collect();
    depths.into_iter().map(|depth| by_depth[depth]).collect()
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Likeness {
    Same,
    /// One name holds the other.
    Similar,
    None,
}

fn likeness(target: &File<'_>, files: &[File<'_>]) -> Vec<Likeness> {
    let own = names::subject(target.path);
    let holds =
        |long: &str, short: &str| short.len() >= MIN_NAME_PART && long.len() > short.len() && long.contains(short);
    let likeness = |file: &File<'_>| match names::subject(file.path) {
        other if other == own && file.id != target.id => Likeness::Same,
        other if holds(&own, &other) || holds(&other, &own) => Likeness::Similar,
        _ => Likeness::None,
    };
    files.iter().map(likeness).collect()
}
