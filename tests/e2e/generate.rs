//! Large repositories, made through `git fast-import`. The benchmark shares them.

use std::{
    io::{self, BufWriter, Write},
    process::Stdio,
};

use fastrand::Rng;

use crate::fixture::Repo;

/// Each number below this has a file, an author and a word that only two early commits have.
pub const RARITIES: usize = 5;
const BLOBS: usize = 997;
const VERBS: [&str; 8] = ["Fix", "Add", "Remove", "Simplify", "Document", "Test", "Rework", "Inline"];
const NOUNS: [&str; 8] = ["parser", "cache", "socket", "index", "option", "buffer", "walker", "report"];

pub fn rare_file(number: usize) -> String {
    format!("rare/file{number}.c")
}

pub fn rare_author(number: usize) -> String {
    format!("Seldom Seen{number}")
}

pub fn rare_word(number: usize) -> &'static str {
    ["quasar", "nebula", "pulsar", "comet", "aurora"][number]
}

pub fn file(number: usize) -> String {
    format!("d{}/e{}/f{number}.c", number / 1000, number / 25 % 40)
}

/// Fills `main` with that many commits by a thousand authors, one in twenty a merge, and checks it out.
pub fn history(repo: &Repo, commits: usize) {
    import(repo, |out| {
        let mut random = Rng::with_seed(1);
        let mut versions = vec![0; (commits / 20).max(10)];
        let (mut tip, mut side) = (0, (0, String::new()));
        for number in 1..=commits {
            let mark = BLOBS + number;
            let mut author = format!("Author {}", skewed(&mut random, 1000));
            let (verb, noun) = (VERBS[random.usize(..8)], NOUNS[random.usize(..8)]);
            let mut message = format!("{verb} the {noun} of unit{}\n\nStep {number}.\n", random.usize(..5000));
            let mut changes = String::new();
            for _ in 0..random.usize(1..=3) {
                let chosen = skewed(&mut random, versions.len());
                versions[chosen] += 1;
                changes += &format!("M 644 :{} {}\n", (chosen + versions[chosen]) % BLOBS + 1, file(chosen));
            }
            if number <= 2 * RARITIES {
                author = rare_author(number % RARITIES);
                message += rare_word(number % RARITIES);
                changes += &format!("M 644 :{number} {}\n", rare_file(number % RARITIES));
            }
            let is_side = number % 20 == 17 && number + 2 <= commits;
            header(out, if is_side { "side" } else { "main" }, mark, &author, &message)?;
            if is_side {
                write!(out, "from :{tip}\n{changes}")?;
                side = (mark, changes);
                continue;
            }
            match number % 20 {
                19 => write!(out, "merge :{}\n{}", side.0, side.1)?,
                _ => out.write_all(changes.as_bytes())?,
            }
            tip = mark;
        }
        Ok(())
    });
}

/// Makes one commit of that many files on `main`, and checks it out.
pub fn wide_tree(repo: &Repo, files: usize) {
    import(repo, |out| {
        header(out, "main", BLOBS + 1, "Author 0", "Fill the tree")?;
        (0..files).try_for_each(|number| writeln!(out, "M 644 :{} {}", number % BLOBS + 1, file(number)))
    });
}

/// Low numbers come up most, as a few files and people account for most commits.
fn skewed(random: &mut Rng, count: usize) -> usize {
    (random.f64().powi(3) * count as f64) as usize
}

fn header(out: &mut dyn Write, branch: &str, mark: usize, author: &str, message: &str) -> io::Result<()> {
    let (email, time) = (author.replace(' ', "."), 1_000_000_000 + mark * 600);
    writeln!(out, "commit refs/heads/{branch}\nmark :{mark}\ncommitter {author} <{email}@example.com> {time} +0000")?;
    writeln!(out, "data {}\n{message}", message.len())
}

/// Files take their content from a fixed stock of blobs, which spares git most of its work.
fn import(repo: &Repo, commits: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
    let args = ["-c", "pack.compression=1", "fast-import", "--quiet"];
    let mut git = repo.command("git").args(args).stdin(Stdio::piped()).spawn().unwrap();
    let mut out = BufWriter::with_capacity(1 << 16, git.stdin.take().unwrap());
    for mark in 1..=BLOBS {
        let content = format!("int value = {mark};\n");
        writeln!(out, "blob\nmark :{mark}\ndata {}\n{content}", content.len()).unwrap();
    }
    commits(&mut out).and_then(|()| out.flush()).unwrap();
    drop(out);
    assert!(git.wait().unwrap().success());
    assert!(
        repo.command("git").args(["-c", "checkout.workers=0", "reset", "-q", "--hard"]).status().unwrap().success()
    );
}
