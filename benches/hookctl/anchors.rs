//! Whether notes follow their lines through real history, judged by `git blame --reverse`.

use std::{collections::HashMap, fs};

use fastrand::Rng;
use serde_json::{Value, json};

use crate::{
    fixture::{Repo, World},
    scratch, table,
};

const NOTES: usize = 500;
const COMMITS: usize = 300;

struct Note {
    id: String,
    path: String,
    first: usize,
    last: usize,
    text: Vec<String>,
}

/// For each line of the old file, its path and number at the tip, if it lasted.
type Fates = Vec<Option<(String, usize)>>;

pub fn run(source: &str) {
    let world = World::new();
    let repo = scratch::clone(&world, source);
    let chain = repo.git_lines(&["rev-list", "--first-parent", &format!("-{}", COMMITS + 1), "HEAD"]);
    let (tip, start) = (&chain[0], &chain[chain.len() - 1]);
    repo.git(&["reset", "-q", "--hard", start]);
    scratch::install(&repo);
    let notes = place_notes(&repo, tip);
    repo.git(&["merge", "-q", "--ff-only", tip]);

    let mut fates = HashMap::new();
    let (mut surviving, mut found, mut misplaced) = (0, 0, Vec::new());
    for note in &notes {
        let fates = fates.entry(&note.path).or_insert_with(|| read_fates(&repo, start, tip, &note.path));
        let shown = repo.json(&["show", &note.id])["files"][0].take();
        let is_right = match survivor(&fates[note.first - 1..note.last]) {
            Some((path, lines)) => {
                let is_there = shown["path"] == path && shown["lines"] == json!(lines);
                surviving += 1;
                found += usize::from(is_there && shown["state"] == "current");
                is_there
            }
            // Blame loses lines that were moved or reindented; a note is right to follow them.
            None => shown_text(&repo, &shown).is_some_and(|text| text == note.text),
        };
        if shown["state"] == "current" && !is_right {
            misplaced.push(format!("Misplaced: {}:{}-{} is shown as {shown}", note.path, note.first, note.last));
        }
    }
    let title = format!("Notes on files that change in the {} commits up to {tip:.12}", chain.len() - 1);
    table::start(&title, &["Ranges of 1 to 12 lines", "Count", "Share"]);
    table::row("Survive, by git blame --reverse", &table::share(surviving, notes.len()));
    table::row("Survivors current in the right place", &table::share(found, surviving));
    table::row("Shown as current in a wrong place", &table::share(misplaced.len(), notes.len()));
    misplaced.iter().for_each(|line| table::line(line));
}

/// Only on files that are going to change, since the others test nothing.
fn place_notes(repo: &Repo, tip: &str) -> Vec<Note> {
    let changing = repo.git_lines(&["diff", "--name-only", "--no-renames", "HEAD", tip]);
    let mut files = scratch::shuffled_files(repo);
    files.retain(|file| changing.contains(file));
    assert!(!files.is_empty(), "no text file changes in these commits");
    let mut random = Rng::with_seed(1);
    let place = |(number, path): (usize, &String)| {
        let lines = squeezed_lines(repo, path).unwrap();
        let first = random.usize(1..=lines.len());
        let last = lines.len().min(first + random.usize(..12));
        let id = repo.note(&format!("Note {number}"), &["--files", &format!("{path}:{first}-{last}")]);
        Note { id, path: path.clone(), first, last, text: lines[first - 1..last].to_vec() }
    };
    files.iter().cycle().take(NOTES).enumerate().map(place).collect()
}

fn read_fates(repo: &Repo, start: &str, tip: &str, path: &str) -> Fates {
    let range = format!("{start}..{tip}");
    let blame = repo.git(&["blame", "--reverse", "--first-parent", "--line-porcelain", &range, "--", path]);
    let (mut fates, mut number) = (Vec::new(), None);
    for line in blame.lines() {
        if let Some(numbers) = line.strip_prefix(tip) {
            number = numbers.split_whitespace().next().and_then(|number| number.parse().ok());
        } else if let Some(path) = line.strip_prefix("filename ") {
            fates.push(number.take().map(|number| (path.to_owned(), number)));
        }
    }
    fates
}

/// A range survives if all its lines do, still side by side.
fn survivor(fates: &[Option<(String, usize)>]) -> Option<(&str, [usize; 2])> {
    let (path, first) = fates[0].as_ref()?;
    let is_whole = fates.iter().zip(*first..).all(|(fate, number)| *fate == Some((path.clone(), number)));
    is_whole.then_some((path, [*first, first + fates.len() - 1]))
}

fn shown_text(repo: &Repo, shown: &Value) -> Option<Vec<String>> {
    let line = |end: usize| shown["lines"][end].as_u64().map(|number| number as usize);
    Some(squeezed_lines(repo, shown["path"].as_str()?)?.get(line(0)? - 1..line(1)?)?.to_vec())
}

fn squeezed_lines(repo: &Repo, path: &str) -> Option<Vec<String>> {
    let bytes = fs::read(repo.path.join(path)).ok()?;
    Some(String::from_utf8_lossy(&bytes).lines().map(|line| line.split_whitespace().collect()).collect())
}
