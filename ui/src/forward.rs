//! Passes the page's operations on to the daemon, if they are among those that the page may use.

use std::path::PathBuf;

use hookctl_wire::{
    Error, Home, Kind, Result,
    client::{Absence, Connection, PATIENCE},
    message::{Call, Format},
    op::Op,
    view::View,
};
use serde::Deserialize;
use serde_json::json;
use tokio::sync::oneshot;

#[derive(Clone)]
pub struct Daemon {
    pub home: Home,
    /// For a request that names none.
    pub folder: PathBuf,
}

#[derive(Deserialize)]
pub struct Asked {
    repo: Option<PathBuf>,
    op: Op,
    /// The person has asked for a stopped daemon to be started.
    #[serde(default)]
    start: bool,
}

#[derive(Debug, PartialEq, Eq)]
enum Effect {
    Reads,
    Changes,
}

/// `None` for what the page has no business with, such as naming a file to import or purging a repository.
fn effect(op: &Op) -> Option<Effect> {
    match op {
        Op::Amend { .. } | Op::Resolve { .. } | Op::View(View::Note { .. }) => Some(Effect::Changes),
        Op::Tool { name, .. } if name == "recall_context" || name == "git_show" => Some(Effect::Reads),
        Op::Status
        | Op::View(_)
        | Op::Search(_)
        | Op::Show { .. }
        | Op::Recall(_)
        | Op::Related { .. }
        | Op::Conversations { .. } => Some(Effect::Reads),
        _ => None,
    }
}

impl Daemon {
    /// The answer, as JSON. Dropping this cancels a read.
    pub async fn answer(&self, asked: Asked) -> Result<String> {
        let effect = effect(&asked.op).ok_or_else(|| {
            Error::invalid("the page may not use this operation").hint("Use the `hookctl` command for it.")
        })?;
        let (daemon, (sender, receiver)) = (self.clone(), oneshot::channel());
        tokio::task::spawn_blocking(move || {
            let answer = daemon.call(asked, &effect, || effect == Effect::Reads && sender.is_closed());
            let _ = sender.send(answer);
        });
        receiver.await.unwrap_or_else(|_| Err(Error::failed("hookctl hit a bug in this request")))
    }

    fn call(
        &self,
        Asked { repo, op, start }: Asked,
        effect: &Effect,
        is_abandoned: impl Fn() -> bool,
    ) -> Result<String> {
        let (repo, is_text) = (repo.unwrap_or_else(|| self.folder.clone()), matches!(op, Op::Tool { .. }));
        let call = Call { cwd: repo.clone(), repo, format: Format::Json, op };
        let go_on = |_| if is_abandoned() { Err(Error::failed("the page has moved on")) } else { Ok(()) };
        let output = self.connect(start || *effect == Effect::Changes)?.call_while(&call, go_on)?;
        Ok(if is_text { json!({"text": output.text}).to_string() } else { output.text })
    }

    /// An open page reads all the time, and would otherwise undo every `hookctl daemon stop`.
    fn connect(&self, may_start: bool) -> Result<Connection> {
        match Connection::existing(&self.home, None, PATIENCE) {
            Ok(connection) if !connection.is_outdated() => Ok(connection),
            Err(Absence::NotRunning) if !may_start => Err(Error::new(Kind::Unreachable, "the daemon is stopped")
                .hint("Start it here, or with `hookctl daemon start`.")),
            Ok(_) | Err(Absence::NotRunning) => Connection::open(&self.home, None),
            Err(absence) => Err(absence.into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_listed_operations_are_forwarded() {
        let effect = |op| effect(&serde_json::from_value(op).unwrap());
        let tool = |name| json!({"tool": {"name": name, "arguments": {}, "agent": "user"}});
        assert_eq!(effect(tool("recall_context")), Some(Effect::Reads));
        assert_eq!(effect(json!({"view": {"note": {"message": "Why"}}})), Some(Effect::Changes));
        for op in [
            json!("stop"),
            json!({"install": {"wait": false}}),
            json!({"uninstall": {"purge": true}}),
            json!({"import": {"file": "notes.json", "filter": {}}}),
            json!({"capture": {}}),
            tool("forget"),
        ] {
            assert_eq!(effect(op.clone()), None, "{op}");
        }
    }
}
