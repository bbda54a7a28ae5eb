//! Commits that say little about where work happens.

use std::sync::LazyLock;

use regex::Regex;

static BOT: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bbot\b|dependabot|renovate|github-actions|pre-commit-ci"));

static UPKEEP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\b(release\b|bump|deps?\b|v?\d+\.\d+\.\d+|(update|upgrade)\b(?u:.*)\b(dependenc|requirements))")
});

/// Whether a commit is a bot's, a release or a dependency update. `author` may be a name, an address or both.
pub fn is_chore(author: &str, subject: &str) -> bool {
    BOT.is_match(author) || UPKEEP.is_match(subject)
}

/// Word boundaries are ASCII, since Unicode ones put the regex engine on its slow path.
fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?i-u){source}")).expect("the patterns are constant")
}
