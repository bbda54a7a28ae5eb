//! Tells a test from one of the same name in another package, where the runner's output doesn't.

use std::collections::BTreeSet;

use hookctl_wire::Result;

use super::View;
use crate::memory::failure::Failure;

/// The parts of a command line or a path that could be a file's or a folder's name.
fn names(text: &str) -> BTreeSet<&str> {
    let parts = text.split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c));
    parts.filter(|part| !part.starts_with('-') && !part.trim_matches('.').is_empty()).collect()
}

impl View<'_> {
    /// Whether `command` points away from the failure's file, at files that have a test of its name.
    pub fn aims_at_namesake(&self, command: &str, failure: &Failure) -> Result<bool> {
        let (Some(file), Some(name)) = (&failure.file, failure.short_name()) else { return Ok(false) };
        let earlier = names(failure.scope.command.as_deref().unwrap_or_default());
        let places = &(&names(command) - &earlier) - &names(file);
        if places.is_empty() || command.contains(file) {
            return Ok(false);
        }
        // Mocha joins a test's name to its groups' with spaces.
        let word = name.rsplit(' ').next().unwrap_or(name);
        let grep = ["grep", "--quiet", "--untracked", "-I", "--fixed-strings", "-e", word, "--"].map(str::to_owned);
        let places = places.iter().flat_map(|name| [format!(":(glob)**/{name}"), format!(":(glob)**/{name}/**")]);
        Ok(self.look.git.answer(grep.into_iter().chain(places))?.is_some())
    }
}
