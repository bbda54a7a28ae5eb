//! Who is at work, as far as the environment or a commit reveals it.

/// The agent when nothing says otherwise.
pub const USER: &str = "user";

/// A variable that an agent sets for the commands it runs. Editors come last: a terminal agent may run inside one.
const VARIABLES: &[(&str, &str)] = &[
    ("CLAUDECODE", "claude-code"),
    ("CODEX_THREAD_ID", "codex"),
    ("CODEX_SANDBOX", "codex"),
    ("GEMINI_CLI", "gemini"),
    ("OPENCODE", "opencode"),
    ("CURSOR_AGENT", "cursor"),
    ("COPILOT_AGENT", "copilot"),
];

/// How agents sign commits. Addresses, where a person could have the same name.
const SIGNATURES: &[(&str, &str)] = &[
    ("noreply@anthropic.com", "claude-code"),
    ("claude code", "claude-code"),
    ("codex", "codex"),
    ("gemini", "gemini"),
    ("opencode", "opencode"),
    ("cursoragent@", "cursor"),
    ("copilot", "copilot"),
    ("aider.chat", "aider"),
    ("devin-ai", "devin"),
];

pub fn from_environment(variable: impl Fn(&str) -> Option<String>) -> Option<String> {
    let set = |name| variable(name).filter(|value| !value.is_empty() && value != "0");
    let known = VARIABLES.iter().find(|(name, _)| set(name).is_some()).map(|(_, agent)| (*agent).to_owned());
    known.or_else(|| set("AI_AGENT")?.split('_').next().map(str::to_owned))
}

/// Reads the author and the trailers.
pub fn from_commit(author: &str, message: &str) -> Option<&'static str> {
    let is_trailer = |line: &&str| {
        let key = line.split_once(':').map_or("", |(key, _)| key);
        ["co-authored-by", "assisted-by", "generated-by"].iter().any(|name| key.eq_ignore_ascii_case(name))
    };
    let trailers = message.lines().rev().take(20).filter(is_trailer);
    trailers
        .chain([author])
        .map(str::to_lowercase)
        .find_map(|signature| SIGNATURES.iter().find(|(mark, _)| signature.contains(mark)).map(|(_, agent)| *agent))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markers_name_the_agent() {
        let with = |name: &str, value: &str| from_environment(|asked| (asked == name).then(|| value.to_owned()));
        assert_eq!(with("CLAUDECODE", "1").as_deref(), Some("claude-code"));
        assert_eq!(with("AI_AGENT", "amp_1.2_main").as_deref(), Some("amp"));
        assert_eq!(with("CODEX_HOME", "/x"), None);
    }

    #[test]
    fn trailers_name_the_agent_and_prose_does_not() {
        let author = "Claude Martin <claude@example.com>";
        assert_eq!(from_commit(author, "Fix\n\nCo-Authored-By: Claude <noreply@anthropic.com>"), Some("claude-code"));
        assert_eq!(from_commit(author, "Add codex support\n\nNote: copilot too"), None);
    }
}
