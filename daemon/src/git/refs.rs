//! Branches and tags, and revisions as typed.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    fs,
};

use hookctl_capture::{
    CommitId, digest,
    git::{Git, Layout, text},
    snapshot::Position,
};
use hookctl_wire::{Error, Result, limits};

/// The names that projects give their main line of work.
pub const TRUNKS: [&str; 5] = ["main", "master", "trunk", "develop", "dev"];

const ORIGIN_HEAD: &str = "refs/remotes/origin/HEAD";

#[derive(Debug, Clone, Default)]
pub struct Refs {
    /// Full name to commit, with tags peeled.
    tips: BTreeMap<String, CommitId>,
    names: HashMap<CommitId, Vec<String>>,
    remotes: BTreeSet<String>,
    /// The branch that `origin/HEAD` names.
    default_branch: Option<String>,
    /// Differs whenever a ref does.
    pub digest: String,
    /// Changes when the same commits come to have other parents: shallow boundaries, grafts and replacements.
    pub grafts: String,
    /// Whether some commit has other parents or words than its object says. A shallow boundary aside.
    pub has_replacements: bool,
    /// The commits whose parents git doesn't go on to.
    pub shallow: Vec<CommitId>,
}

/// A branch's name, and its remote's unless it is local.
fn short_name(full: &str) -> Option<(&str, Option<&str>)> {
    let remote = || full.strip_prefix("refs/remotes/")?.split_once('/').map(|(remote, name)| (name, Some(remote)));
    full.strip_prefix("refs/heads/").map(|name| (name, None)).or_else(remote)
}

impl Refs {
    pub fn read(layout: &Layout, git: &Git) -> Result<Self> {
        // `show-ref` fails where there is no ref at all.
        let listing = git.attempt(["show-ref", "--dereference"])?.stdout;
        let mut refs = Self { digest: digest(&listing), ..Self::default() };
        for (hash, name) in text(&listing).lines().filter_map(|line| line.split_once(' ')) {
            refs.tips.insert(name.trim_end_matches("^{}").to_owned(), hash.into());
        }
        refs.remotes = refs.tips.keys().filter_map(|full| short_name(full)?.1.map(str::to_owned)).collect();
        let files = ["shallow", "info/grafts"].map(|file| fs::read(layout.common_dir.join(file)).unwrap_or_default());
        refs.shallow = text(&files[0]).lines().map(CommitId::from).collect();
        let mut grafts = files.concat();
        for (name, hash) in &refs.tips {
            let shown = match name.splitn(3, '/').collect::<Vec<_>>()[..] {
                [_, "heads" | "remotes", branch] => branch.to_owned(),
                [_, "tags", tag] => format!("tag: {tag}"),
                [_, "replace", replaced] => {
                    grafts.extend([replaced, hash.as_str()].concat().bytes());
                    continue;
                }
                _ => continue,
            };
            refs.names.entry(hash.clone()).or_default().push(shown);
        }
        refs.has_replacements = layout.common_dir.join("info/grafts").exists();
        if refs.tips.keys().any(|name| name.starts_with("refs/replace/")) {
            refs.has_replacements = true;
            grafts.extend(git.attempt(["config", "--type=bool", "core.useReplaceRefs"])?.stdout);
        }
        refs.grafts = digest(grafts);
        if refs.tips.contains_key(ORIGIN_HEAD) {
            let target = match fs::read(layout.common_dir.join(ORIGIN_HEAD)) {
                Ok(file) => Some(text(file.trim_ascii_end())),
                // In a reftable, only git can read it.
                Err(_) => git.answer(["symbolic-ref", "--quiet", ORIGIN_HEAD])?,
            };
            refs.default_branch =
                target.and_then(|target| Some(target.split_once("refs/remotes/origin/")?.1.to_owned()));
        }
        Ok(refs)
    }

    /// The same refs after some local branches have moved, as they do with a commit. `None` where only git can tell.
    pub fn with_moved(&self, layout: &Layout, branches: &[String]) -> Option<Self> {
        let mut refs = self.clone();
        for name in branches {
            let (new, shown) = (loose(layout, name)?, name.strip_prefix("refs/heads/")?);
            let old = refs.tips.insert(name.clone(), new.clone())?;
            let is_link =
                |other: &String| fs::read(layout.common_dir.join(other)).is_ok_and(|it| it.starts_with(b"ref:"));
            // A link to the branch has moved too. Names that share a commit are listed in git's order.
            if new != old
                && (refs.names.contains_key(&new) || refs.tips.iter().any(|(other, tip)| *tip == old && is_link(other)))
            {
                return None;
            } else if new != old {
                refs.names.get_mut(&old)?.retain(|other| other != shown);
                refs.names.retain(|_, names| !names.is_empty());
                refs.digest = digest([&refs.digest, name.as_str(), &new].concat());
                refs.names.insert(new, vec![shown.to_owned()]);
            }
        }
        Some(refs)
    }

    /// The tip of a local branch, or else of a remote branch of that name.
    pub fn branch(&self, name: &str) -> Option<&CommitId> {
        let of_remote = |remote: &String| self.tips.get(&format!("refs/remotes/{remote}/{name}"));
        self.tips.get(&format!("refs/heads/{name}")).or_else(|| self.remotes.iter().find_map(of_remote))
    }

    pub fn has_local_branch(&self, name: &str) -> bool {
        self.tips.contains_key(&format!("refs/heads/{name}"))
    }

    /// The names under which a local or remote branch is not as it was in `old`.
    pub fn changed_since<'a>(&'a self, old: &'a Self) -> BTreeSet<&'a str> {
        let unlike =
            |one: &'a Self, other: &'a Self| one.tips.iter().filter(|(it, tip)| other.tips.get(*it) != Some(tip));
        unlike(self, old).chain(unlike(old, self)).filter_map(|(full, _)| Some(short_name(full)?.0)).collect()
    }

    pub fn has_branches_of(&self, remote: &str) -> bool {
        self.tips.range(format!("refs/remotes/{remote}/")..format!("refs/remotes/{remote}0")).next().is_some()
    }

    pub fn has_tag(&self, name: &str) -> bool {
        self.tips.contains_key(&format!("refs/tags/{name}"))
    }

    /// What `origin/HEAD` names, else the first of the usual names that exists.
    pub fn trunk(&self) -> Option<&str> {
        self.default_branch.as_deref().or_else(|| TRUNKS.into_iter().find(|name| self.branch(name).is_some()))
    }

    /// Whether it is the trunk, or has a name that projects give a lasting line of work.
    pub fn is_main_line(&self, branch: &str) -> bool {
        TRUNKS.contains(&branch) || self.default_branch.as_deref() == Some(branch)
    }

    /// Each with whether it is a remote's.
    pub fn tips_named(&self, is_named: impl Fn(&str) -> bool) -> impl Iterator<Item = (&CommitId, bool)> {
        self.tips.iter().filter_map(move |(full, tip)| {
            short_name(full).filter(|(name, _)| is_named(name)).map(|(_, remote)| (tip, remote.is_some()))
        })
    }

    pub fn local_branches(&self) -> impl Iterator<Item = (&str, &CommitId)> {
        self.tips.iter().filter_map(|(name, tip)| Some((name.strip_prefix("refs/heads/")?, tip)))
    }

    /// What `git log --decorate` would print beside a commit.
    pub fn decorations(&self, commit: &str, head: &Position) -> Vec<String> {
        let mut names = self.names.get(commit).cloned().unwrap_or_default();
        if head.commit.as_deref() == Some(commit) {
            names.retain(|name| Some(name) != head.branch.as_ref());
            names.insert(0, head.branch.as_ref().map_or("HEAD".into(), |branch| format!("HEAD -> {branch}")));
        }
        names
    }

    /// Names the refs that are most like what was typed.
    pub fn unknown(&self, revision: &str) -> Error {
        let names: Vec<_> = self.names.values().flatten().map(|name| name.trim_start_matches("tag: ")).collect();
        let mut offered = closest(revision, names);
        if offered.is_empty() {
            offered = self.tips.keys().filter_map(|name| name.strip_prefix("refs/heads/")).take(8).collect();
        }
        let error = Error::invalid(format!("{revision:?} names no commit in this repository"));
        match offered.is_empty() {
            true => error.hint("Give a branch, a tag, a hash or a form like HEAD~2."),
            false => error.hint(format!(
                "Give a branch, a tag, a hash or a form like HEAD~2. Some refs: {}.",
                offered.join(", ")
            )),
        }
    }
}

/// The commit of a ref that has a file of its own, and is no link.
pub fn loose(layout: &Layout, name: &str) -> Option<CommitId> {
    let file = fs::read(layout.common_dir.join(name)).ok()?;
    let hash = file.trim_ascii_end();
    ([40, 64].contains(&hash.len()) && hash.iter().all(u8::is_ascii_hexdigit)).then(|| text(hash).to_lowercase().into())
}

/// Refuses what git could take for an option.
pub fn check_revision(revision: &str) -> Result<()> {
    limits::check_size("revision", revision, limits::NAME_BYTES)?;
    if revision.split_whitespace().any(|word| word.starts_with('-')) || revision.contains(char::is_control) {
        return Err(Error::invalid(format!("{revision:?} is not a revision"))
            .hint("Give a branch, a tag or a hash; options are not accepted."));
    }
    Ok(())
}

/// Braces, as in `main@{1 hour ago}` and `HEAD^{/fix: a}`, may hold any character.
pub fn split_outside_braces(typed: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    typed.split(move |c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == separator && depth == 0
    })
}

/// The commits in the history of `from` but not in that of `not`.
#[derive(Debug, Clone, Default, Hash)]
pub struct Range {
    pub from: Vec<String>,
    pub not: Vec<String>,
}

impl Range {
    pub fn of(tip: &str) -> Self {
        Self { from: vec![tip.to_owned()], not: Vec::new() }
    }

    pub fn between(base: Option<&str>, tip: &str) -> Self {
        Self { not: base.into_iter().map(str::to_owned).collect(), ..Self::of(tip) }
    }

    /// Reads `A..B`, `A...B`, `A^!` and `B ^A`. `None` if git knows no such commits.
    pub fn parse(git: &Git, typed: &str) -> Result<Option<Self>> {
        let revisions = split_outside_braces(typed, ' ').filter(|word| !word.is_empty());
        let words = ["rev-parse", "--revs-only"].into_iter().chain(revisions).chain(["--"]);
        let Some(listing) = git.answer(words)? else { return Ok(None) };
        let mut range = Self::default();
        for line in listing.lines().filter(|&line| line != "--") {
            let (side, object) =
                line.strip_prefix('^').map_or((&mut range.from, line), |object| (&mut range.not, object));
            match git.answer(["rev-parse", "--verify", "--quiet", &format!("{object}^{{commit}}")])? {
                Some(commit) => side.push(commit),
                None => return Ok(None),
            }
        }
        Ok(Some(range).filter(|range| !range.from.is_empty()))
    }

    pub fn arguments(&self) -> impl Iterator<Item = String> {
        self.from.iter().cloned().chain(self.not.iter().map(|commit| format!("^{commit}")))
    }
}

/// The five names that are most like what was typed, if any are.
fn closest<'a>(typed: &str, names: Vec<&'a str>) -> Vec<&'a str> {
    let scored = names.into_iter().map(|name| (strsim::jaro(typed, name), name));
    let mut alike: Vec<_> = scored.filter(|(score, _)| *score > 0.75).collect();
    alike.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    alike.into_iter().take(5).map(|(_, name)| name).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mistyped_ref_brings_the_like_ones_first() {
        let names = || vec!["release", "feature/logout", "main", "feature/login"];
        assert_eq!(closest("mian", names()), ["main"]);
        assert_eq!(closest("feature/logn", names()), ["feature/login", "feature/logout"]);
        assert!(closest("xyz", names()).is_empty());
    }
}
