//! Reads `git blame`.

use std::{
    collections::HashMap,
    ffi::{OsStr, OsString},
    io::{BufRead, BufReader},
    sync::Arc,
};

use hookctl_capture::{
    git::{Git, text},
    paths::Lines,
};
use hookctl_wire::Result;
use jiff::{Timestamp, tz::Offset};

use super::log::Summary;

/// Who last changed each line, without the lines themselves.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Blame {
    /// In the order of the file.
    pub runs: Vec<Run>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Run {
    pub commit: Arc<Summary>,
    pub first: u32,
    pub count: u32,
    /// Where git stopped early: the file's name and the run's first line in that commit.
    pub boundary: Option<(String, u32)>,
}

pub struct Question<'a> {
    pub path: &'a OsStr,
    /// `None` for the work tree.
    pub commit: Option<&'a str>,
    /// Hashes of commits to look through, one a line.
    pub ignored: &'a str,
    /// `None` for the whole file.
    pub lines: Option<Lines>,
}

impl Blame {
    /// With `stop`, lines that are older than that commit are left at its door.
    pub fn read(git: &Git, question: &Question, stop: Option<&str>) -> Result<Self> {
        let fixed =
            ["blame", "-w", "-M", "--incremental", "--root", "--no-textconv", "--no-progress", "--no-ignore-revs-file"];
        let mut arguments: Vec<OsString> = fixed.map(Into::into).into();
        arguments.extend((!question.ignored.is_empty()).then(|| "--ignore-revs-file=/dev/stdin".into()));
        arguments.extend(question.lines.map(|(first, last)| format!("-L{first},{last}").into()));
        arguments.extend(stop.map(|commit| format!("^{commit}").into()));
        arguments.extend(question.commit.map(Into::into));
        arguments.extend(["--".into(), question.path.to_owned()]);
        let mut output = BufReader::new(git.feed(arguments, question.ignored.into())?);
        let blame = Self::parse(&mut output)?;
        output.into_inner().finish()?;
        Ok(blame)
    }

    /// Each record is `HASH SOURCE FIRST COUNT`, the commit's details if it is new, and last the file's name.
    pub fn parse(output: &mut impl BufRead) -> Result<Self> {
        let mut commits: HashMap<String, (Arc<Summary>, bool)> = HashMap::new();
        let (mut runs, mut record) = (Vec::new(), Vec::<String>::new());
        for line in output.split(b'\n') {
            let line = text(&line?);
            let Some(name) = line.strip_prefix("filename ") else {
                record.push(line);
                continue;
            };
            let words: Vec<_> = record.first().map_or("", String::as_str).split(' ').collect();
            if let [hash, source, first, count] = words[..]
                && let (Ok(source), Ok(first), Ok(count)) = (source.parse(), first.parse::<u32>(), count.parse())
                && first > 0
                && first.checked_add(count).is_some()
            {
                let details = || (Arc::new(summary(hash, &record)), record.iter().any(|line| line == "boundary"));
                let (commit, is_boundary) = commits.entry(hash.to_owned()).or_insert_with(details);
                runs.push(Run {
                    commit: Arc::clone(commit),
                    first,
                    count,
                    boundary: is_boundary.then(|| (name.to_owned(), source)),
                });
            }
            record.clear();
        }
        runs.sort_by_key(|run| run.first);
        Ok(Self { runs })
    }

    pub fn lines(&self) -> u32 {
        self.runs.last().map_or(0, |run| run.first + run.count - 1)
    }
}

fn summary(hash: &str, record: &[String]) -> Summary {
    let value = |key: &str| record.iter().find_map(|line| line.strip_prefix(key)).unwrap_or_default();
    let time =
        value("author-time ").parse().ok().and_then(|seconds| Timestamp::from_second(seconds).ok()).unwrap_or_default();
    let zone: i32 = value("author-tz ").parse::<i16>().unwrap_or(0).into();
    let offset = Offset::from_seconds(zone / 100 * 3600 + zone % 100 * 60).unwrap_or(Offset::UTC);
    let is_uncommitted = hash.bytes().all(|digit| digit == b'0');
    Summary {
        hash: hash.to_owned(),
        author: value("author ").to_owned(),
        date: time.display_with_offset(offset).to_string(),
        subject: if is_uncommitted { "Uncommitted change" } else { value("summary ") }.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_with_impossible_lines_is_left_out() {
        let output = "ab 1 1 2\nfilename a\nab 1 0 0\nfilename a\nab 1 4294967295 9\nfilename a\n";
        let blame = Blame::parse(&mut output.as_bytes()).unwrap();
        assert_eq!((blame.runs.len(), blame.lines()), (1, 2));
    }
}
