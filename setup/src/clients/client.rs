//! The clients that `connect` knows.

use std::{fmt, str::FromStr};

use hookctl_wire::Error;

use super::{Options, Scope};

pub const RECORDED: &str = "In repositories where hookctl is installed, a connected agent's conversations are recorded \
    on this machine: what you type, the agent's last reply, its to-do list and the files that it edits, with secrets \
    redacted. They are never exported or synced. `hookctl conversations off` stops that in a repository.";
pub const RESTART: &str = "Restart the client to load the change.";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Client {
    ClaudeCode,
    ClaudeDesktop,
    Codex,
    Cursor,
    Gemini,
    Vscode,
    Windsurf,
    Zed,
    Continue,
    Opencode,
}

impl Client {
    pub const ALL: [Self; 10] = [
        Self::ClaudeCode,
        Self::ClaudeDesktop,
        Self::Codex,
        Self::Cursor,
        Self::Gemini,
        Self::Vscode,
        Self::Windsurf,
        Self::Zed,
        Self::Continue,
        Self::Opencode,
    ];

    /// As on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::ClaudeDesktop => "claude-desktop",
            Self::Codex => "codex",
            Self::Cursor => "cursor",
            Self::Gemini => "gemini",
            Self::Vscode => "vscode",
            Self::Windsurf => "windsurf",
            Self::Zed => "zed",
            Self::Continue => "continue",
            Self::Opencode => "opencode",
        }
    }

    pub fn has_project_scope(self) -> bool {
        self != Self::ClaudeDesktop
    }

    /// opencode's come as a plugin.
    pub fn has_hooks(self) -> bool {
        matches!(self, Self::ClaudeCode | Self::Codex | Self::Cursor | Self::Gemini | Self::Opencode)
    }

    pub(super) fn next_steps(self, options: &Options) -> Vec<String> {
        let in_project = options.scope != Scope::User;
        let steps = [
            (self.has_hooks() && !options.no_hooks, RECORDED),
            (true, RESTART),
            (self == Self::ClaudeCode && in_project, "Claude Code asks once before it starts a project's server."),
            (self == Self::ClaudeDesktop, "Claude Desktop has no current folder: name the repository in your prompt."),
            (self == Self::Codex && in_project, "Codex reads a project's settings only once you trust the project."),
            (self == Self::Codex && !options.no_hooks, "Codex keeps new hooks off until you trust them in /hooks."),
            (self == Self::Gemini, "Gemini CLI starts servers only in folders that you have trusted."),
            (in_project, "These files name paths on this machine; check them before you commit them."),
        ];
        steps.into_iter().filter(|(applies, _)| *applies).map(|(_, step)| step.to_owned()).collect()
    }
}

impl fmt::Display for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Client {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::ALL.into_iter().find(|client| client.name().eq_ignore_ascii_case(name)).ok_or_else(|| {
            Error::invalid(format!("no client is called {name:?}"))
                .hint(format!("Choose one of {}.", Self::ALL.map(Self::name).join(", ")))
        })
    }
}
