//! From paths and revisions as typed to what they name.

use hookctl_capture::{git::Layout, paths};
use hookctl_wire::{Error, Result};

use super::View;
use crate::git::{objects, refs};

impl View<'_> {
    pub fn path(&self, typed: &str) -> Result<String> {
        paths::resolve(self.look.root(), &self.cwd, typed)
    }

    /// A path in a question about commits, where a folder that is a link today may have been a real one.
    pub fn past_path(&self, typed: &str) -> Result<String> {
        let today = self.path(typed);
        match paths::as_written(self.look.root(), &self.cwd, typed) {
            Some(written) if today.as_ref() != Ok(&written) && self.is_in_history(&written)? => Ok(written),
            _ => today,
        }
    }

    /// A path that narrows an answer; the root narrows nothing.
    pub fn narrowing(&self, typed: Option<&str>) -> Result<Option<String>> {
        Ok(typed.map(|typed| self.path(typed)).transpose()?.filter(|path| !path.is_empty()))
    }

    pub fn past_narrowing(&self, typed: Option<&str>) -> Result<Option<String>> {
        Ok(typed.map(|typed| self.past_path(typed)).transpose()?.filter(|path| !path.is_empty()))
    }

    pub fn exists(&self, path: &str) -> bool {
        self.look.root().join(path).symlink_metadata().is_ok()
    }

    fn is_in_history(&self, path: &str) -> Result<bool> {
        self.past().map_or(Ok(false), |past| Ok(!past.read(|index| index.changing(path))?.is_empty()))
    }

    /// Refuses a path that is neither in this work tree nor anywhere in the indexed history.
    pub fn check_known(&self, path: &str) -> Result<()> {
        let full = self.look.root().join(path);
        let mut above = full.ancestors().take_while(|&folder| folder != self.look.root()).skip(1);
        let nested = above.find_map(Layout::at);
        if (nested.is_none() && self.exists(path)) || self.is_partial() || self.is_in_history(path)? {
            return Ok(());
        }
        Err(match nested {
            Some(tree) => Error::invalid(format!("{path:?} belongs to another work tree, {}", tree.root.display()))
                .hint("Name that one as `repo`, after `hookctl install` there if it is a submodule."),
            None => Error::invalid(format!("{path:?} is neither in the work tree nor in its history"))
                .hint("Name a file or folder, without wildcards; `locate` finds files by what they are about."),
        })
    }

    /// The commit that a revision names; HEAD's without one.
    pub fn commit(&self, revision: Option<&str>) -> Result<String> {
        let Some(revision) = revision.map(str::trim).filter(|&revision| revision != "HEAD") else {
            let head = self.look.head()?.commit.clone();
            return head.ok_or_else(|| {
                Error::invalid("there is no commit on this branch yet").hint("`git_diff` shows the work so far.")
            });
        };
        refs::check_revision(revision)?;
        match objects::commit(self.look.layout(), &self.look.git, revision)? {
            Some(commit) if commit.bytes().all(|digit| digit.is_ascii_hexdigit()) => Ok(commit),
            _ => Err(self.look.refs()?.unknown(revision)),
        }
    }
}
