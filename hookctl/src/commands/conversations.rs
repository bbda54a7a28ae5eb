//! `hookctl conversations`.

use std::path::{Path, PathBuf};

use hookctl_wire::{
    Home, Result,
    op::{ClientFolders, ImportMode, Op},
};
use serde::Deserialize;

use crate::{
    args::ConversationsAction,
    context::{self, Context},
};

pub fn run(context: &Context, limit: Option<usize>, action: Option<ConversationsAction>) -> Result<()> {
    context.relay(match action {
        None => Op::Conversations { limit },
        Some(ConversationsAction::Import { dry_run }) => Op::ImportConversations {
            folders: folders()?,
            mode: if dry_run { ImportMode::Count } else { ImportMode::Store },
        },
        Some(ConversationsAction::Off) => Op::RecordConversations { recording: false },
        Some(ConversationsAction::On) => Op::RecordConversations { recording: true },
    })
}

pub fn import() -> Result<Op> {
    Ok(Op::ImportConversations { folders: folders()?, mode: ImportMode::Store })
}

/// How many of this repository's conversations the agents' transcripts hold that memory doesn't.
pub fn importable(context: &Context) -> Result<usize> {
    #[derive(Deserialize)]
    struct Counts {
        imported: usize,
    }
    if !hookctl_capture::conversation::is_recorded(&context.home, &context.layout()?) {
        return Ok(0);
    }
    context
        .fetch(Op::ImportConversations { folders: folders()?, mode: ImportMode::Glance })
        .map(|it: Counts| it.imported)
}

/// Found here, because the daemon doesn't have this person's variables.
fn folders() -> Result<ClientFolders> {
    let environment = context::environment()?;
    let folder = |variable, usual: &str| -> Result<PathBuf> {
        let set = environment.variable(variable).map(|value| Home::absolute(Path::new(value))).transpose()?;
        Ok(set.unwrap_or_else(|| environment.home().join(usual)))
    };
    Ok(ClientFolders {
        claude_code: folder("CLAUDE_CONFIG_DIR", ".claude")?,
        codex: folder("CODEX_HOME", ".codex")?,
        gemini: folder("GEMINI_CLI_HOME", "")?.join(".gemini"),
        opencode: folder("XDG_DATA_HOME", ".local/share")?.join("opencode"),
    })
}
