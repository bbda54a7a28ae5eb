//! `git log`, from the index where it can give git's very answer, and otherwise from git.

use std::{
    collections::{HashMap, HashSet},
    ffi::OsString,
};

use hookctl_capture::{git::literal, paths::Lines};
use hookctl_wire::{Error, Result};
use regex::bytes::{Regex, RegexBuilder};

use super::History;
use crate::{
    git::{
        log::{self, Summary},
        refs::Range,
    },
    worktree::Look,
};

/// Messages are searched a block at a time, as the walk reaches them.
const BLOCK: u32 = 512;

#[derive(Debug, Clone, Default, Hash)]
pub struct Query {
    pub range: Range,
    pub limit: usize,
    pub path: Option<String>,
    pub follow: bool,
    pub author: Option<String>,
    pub grep: Option<String>,
    pub since: Option<i64>,
    pub until: Option<i64>,
    pub contains: Option<String>,
    pub lines: Option<Lines>,
    pub merges: Option<bool>,
}

impl Query {
    /// The index has no contents, and doesn't simplify history or prune a range by date as git does.
    pub fn suits_index(&self) -> bool {
        let is_one_line = |pattern: &Option<String>| pattern.as_ref().is_none_or(|pattern| !pattern.contains('\n'));
        self.range.from.len() == 1
            && (self.range.not.is_empty() || self.since.is_none())
            && !(self.path.is_some() && self.merges == Some(true))
            && !self.follow
            && self.contains.is_none()
            && self.lines.is_none()
            && is_one_line(&self.author)
            && is_one_line(&self.grep)
    }

    /// The newest commits of one tip, with none left out.
    pub fn is_plain(&self) -> bool {
        self.suits_index()
            && self.range.not.is_empty()
            && self.merges != Some(false)
            && [&self.path, &self.author, &self.grep].iter().all(|text| text.is_none())
            && self.since.or(self.until).is_none()
    }

    pub fn ask_git(&self, look: &Look, visit: &mut dyn FnMut(Summary) -> bool) -> Result<()> {
        let mut words = vec![format!("--max-count={}", self.limit.min(i32::MAX as usize)), "-i".into(), "-F".into()];
        words.extend(self.author.iter().map(|author| format!("--author={author}")));
        words.extend(self.grep.iter().map(|text| format!("--grep={text}")));
        words.extend(self.since.map(|time| format!("--max-age={}", time.max(0))));
        words.extend(self.until.map(|time| format!("--min-age={}", time.max(0))));
        let is_plain_path = self.path.is_some() && !self.follow && self.lines.is_none() && self.merges != Some(true);
        words.extend(is_plain_path.then(|| "--full-history".into()));
        words.extend((is_plain_path || self.merges == Some(false)).then(|| "--no-merges".into()));
        words.extend(self.follow.then(|| "--follow".into()));
        let Some(text) = &self.contains else { return self.run(look, words, visit) };
        if self.author.is_none() && self.grep.is_none() && self.lines.is_none() {
            words.retain(|word| word != "-i");
            words.push(format!("-S{text}"));
            return self.run(look, words, visit);
        }
        // `-i` would make `-S` ignore case too, and `-L` silences it before git 2.54, so it is asked for by itself.
        let mut allowed = HashSet::new();
        Self { contains: None, limit: usize::MAX, ..self.clone() }.ask_git(look, &mut |commit| {
            allowed.insert(commit.hash);
            true
        })?;
        let mut left = self.limit;
        let visit_allowed = &mut |commit: Summary| {
            if !allowed.contains(&commit.hash) {
                return true;
            }
            left -= 1;
            visit(commit) && left > 0
        };
        let follow = self.follow || self.lines.is_some();
        Self { author: None, grep: None, lines: None, follow, limit: usize::MAX, ..self.clone() }
            .ask_git(look, visit_allowed)
    }

    fn run(&self, look: &Look, words: Vec<String>, visit: impl FnMut(Summary) -> bool) -> Result<()> {
        let mut arguments: Vec<OsString> = words.into_iter().chain(self.range.arguments()).map(Into::into).collect();
        match (self.path.as_ref().map(|path| look.spelling(path)).transpose()?, self.lines) {
            (Some(path), Some((first, last))) => {
                let last = if last == u32::MAX { String::new() } else { last.to_string() };
                arguments.extend([[format!("-L{first},{last}:").into(), path].into_iter().collect(), "--".into()]);
            }
            (path, _) => arguments.extend(["--".into()].into_iter().chain(path.map(literal))),
        }
        log::summaries(&look.git, arguments, String::new(), visit)
    }
}

fn substring(text: &str) -> Result<Regex> {
    RegexBuilder::new(&regex::escape(text))
        .case_insensitive(true)
        .build()
        .map_err(|error| Error::invalid(error.to_string()))
}

impl History {
    /// The ids of the commits that git would list, where `tip` and `not` are the query's range.
    pub fn log(&self, look: &Look, query: &Query, tip: u32, not: &[u32]) -> Result<Vec<u32>> {
        let changing = query.path.as_ref().map(|path| self.db.read(|index| index.changing(path))).transpose()?;
        let by_author = match &query.author {
            Some(author) => {
                let (pattern, authors) = (substring(author)?, self.authors(look)?);
                Some(authors.0.iter().map(|ident| pattern.is_match(ident.as_bytes())).collect::<Vec<_>>())
            }
            None => None,
        };
        // The first few of a walk cost less than working out a whole ancestry.
        let ancestry = (query.since.is_none() && !query.is_plain()).then(|| self.ancestry(tip));
        let graph = self.graph();
        let excluded: Vec<_> = not.iter().map(|&base| graph.reaches(base, 0)).collect();
        let order: Box<dyn Iterator<Item = u32>> = match (changing, &ancestry) {
            (None, Some(ancestry)) => Box::new(ancestry.newest_first()),
            (Some(changing), Some(ancestry)) => Box::new(ancestry.arrange(changing).into_iter()),
            (changing, None) => {
                let changing: Option<HashSet<_>> = changing.map(HashSet::from_iter);
                Box::new(
                    graph.walk(tip, query.since).filter(move |id| changing.as_ref().is_none_or(|ids| ids.contains(id))),
                )
            }
        };
        let candidates = order.filter(|&id| {
            !excluded.iter().any(|reaches| reaches(id))
                && query.until.is_none_or(|until| graph.committed(id) <= until)
                && (query.merges != Some(false) || graph.parents(id).len() < 2)
                && by_author.as_ref().is_none_or(|matching| matching.get(graph.author(id) as usize - 1) == Some(&true))
        });
        let Some(text) = &query.grep else { return Ok(candidates.take(query.limit).collect()) };
        let (mut found, doubtful) = self.grep(text, candidates, query.limit)?;
        drop(graph);
        if !doubtful.is_empty() {
            let input = doubtful.values().map(|hash| format!("{hash}\n")).collect();
            let matching =
                log::collect(&look.git, ["--no-walk", "--stdin", "-i", "-F", &format!("--grep={text}")], input)?;
            let matching: HashSet<_> = matching.into_iter().map(|commit| commit.hash).collect();
            found.retain(|id| doubtful.get(id).is_none_or(|hash| matching.contains(hash)));
        }
        found.truncate(query.limit);
        Ok(found)
    }

    /// The matches, among them those whose stored message isn't git's own; and the hashes of these.
    fn grep(
        &self,
        text: &str,
        candidates: impl Iterator<Item = u32>,
        limit: usize,
    ) -> Result<(Vec<u32>, HashMap<u32, String>)> {
        let pattern = substring(text)?;
        self.db.read(|index| {
            let (mut searched, mut hits) = (HashSet::new(), HashMap::new());
            let (mut found, mut doubtful) = (Vec::new(), HashMap::new());
            for id in candidates {
                if searched.insert(id / BLOCK) {
                    let start = id - id % BLOCK;
                    index.each_message(start..start + BLOCK, |id, altered, message| {
                        hits.extend((altered || pattern.is_match(message)).then_some((id, altered)));
                    })?;
                }
                let Some(&altered) = hits.get(&id) else { continue };
                found.push(id);
                if altered {
                    doubtful.insert(id, index.commit(id)?.hash);
                } else if found.len() - doubtful.len() == limit {
                    break;
                }
            }
            Ok((found, doubtful))
        })
    }

    /// Visits commits as git shows them, unredacted, until `visit` returns false.
    pub fn summaries(&self, look: &Look, ids: &[u32], mut visit: impl FnMut(Summary) -> bool) -> Result<()> {
        let authors = self.authors(look)?;
        for ids in ids.chunks(BLOCK as usize) {
            let commits =
                self.db.read(|index| ids.iter().map(|&id| index.commit(id)).collect::<Result<Vec<_>, _>>())?;
            let altered: String =
                commits.iter().filter(|commit| commit.altered).map(|commit| format!("{}\n", commit.hash)).collect();
            let originals = if altered.is_empty() {
                Vec::new()
            } else {
                log::collect(&look.git, ["--no-walk", "--stdin"], altered)?
            };
            for commit in commits {
                let original = originals.iter().find(|original| original.hash == commit.hash).cloned();
                if !visit(original.unwrap_or_else(|| authors.summary(commit))) {
                    return Ok(());
                }
            }
        }
        Ok(())
    }
}
