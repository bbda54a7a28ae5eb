//! What an agent's lifecycle hooks send, and what they accept in reply.
//!
//! Payloads are read leniently: clients add and rename fields often, and one that we don't understand must come to
//! nothing, never to an error.

mod command;
mod edit;

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::clients::Client;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Event {
    pub conversation: String,
    /// Where the command ran, or else where the agent is working.
    pub cwd: PathBuf,
    /// The real sender, which differs from the configured client when Cursor runs Claude Code's hooks.
    pub agent: String,
    /// The same for every hook that reports one tool call.
    pub call_id: Option<String>,
    pub action: Action,
    /// The client's name for the event, which a reply must repeat.
    pub name: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Action {
    /// `fresh_context` is false when the conversation resumes with what it was told before.
    Start { fresh_context: bool },
    /// The paths are joined to `cwd`.
    Edit { files: Vec<PathBuf> },
    /// Codex reports no exit code.
    Command { command: String, output: String, exit_code: Option<i32>, interrupted: bool },
}

/// `None` for anything that hookctl has no use for, a command left in the background included.
pub fn parse(client: Client, stdin: &[u8]) -> Option<Event> {
    let payload = read_json(stdin)?;
    let sender = if payload.get("cursor_version").is_some() { Client::Cursor } else { client };
    if !sender.has_hooks() {
        return None;
    }
    let name = payload["hook_event_name"].as_str()?;
    let input = &decoded(&payload["tool_input"]);
    let mut cwd = PathBuf::from(text(&payload, &["cwd"]).or(payload["workspace_roots"][0].as_str())?);
    let is_shell = matches!(payload["tool_name"].as_str(), Some("Bash" | "Shell" | "run_shell_command"));
    // An edit counts at the one moment when the sender passes context on; at any other, its notes would be lost.
    let edits_at = match sender {
        Client::Cursor => "posttooluse",
        Client::Gemini => "aftertool",
        _ => "pretooluse",
    };
    let action = match &*name.to_ascii_lowercase() {
        "sessionstart" => {
            Action::Start { fresh_context: !matches!(payload["source"].as_str(), Some("resume" | "fork")) }
        }
        "posttooluse" | "posttoolusefailure" | "aftertool" if is_shell => {
            cwd.extend(text(input, &["workdir", "working_directory", "dir_path", "cwd"]));
            command::read(sender, &payload, input)?
        }
        moment if moment == edits_at => edit::read(payload["tool_name"].as_str()?, input, &cwd)?,
        _ => return None,
    };
    Some(Event {
        conversation: text(&payload, &["conversation_id", "session_id"])?.to_owned(),
        cwd,
        agent: sender.name().to_owned(),
        call_id: text(&payload, &["tool_use_id"]).map(str::to_owned),
        action,
        name: name.to_owned(),
    })
}

/// The JSON that gives `context` to the model. It decides nothing, so the client's own permission checks still apply.
pub fn reply(event: &Event, context: &str) -> String {
    if event.agent == Client::Cursor.name() {
        json!({"additional_context": context}).to_string()
    } else {
        json!({"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": context}}).to_string()
    }
}

fn read_json(stdin: &[u8]) -> Option<Value> {
    let text = String::from_utf8_lossy(stdin);
    let text = text.trim_start_matches('\u{feff}');
    serde_json::from_str(text).or_else(|_| serde_json::from_str(&without_surrogates(text))).ok()
}

/// JavaScript clients cut long output in the middle of a surrogate pair, which strict JSON readers refuse.
fn without_surrogates(json: &str) -> String {
    let mut kept = String::with_capacity(json.len());
    let mut rest = json;
    while let Some((before, escape)) = rest.split_once('\\') {
        kept.push_str(before);
        let unit = escape.strip_prefix('u').and_then(|hex| u16::from_str_radix(hex.get(..4)?, 16).ok());
        let length = if matches!(unit, Some(0xD800..=0xDFFF)) {
            kept.push(char::REPLACEMENT_CHARACTER);
            "uD800".len()
        } else {
            let length = escape.chars().next().map_or(0, char::len_utf8);
            kept.extend(["\\", &escape[..length]]);
            length
        };
        rest = &escape[length..];
    }
    kept + rest
}

/// The first of these fields that holds some text.
fn text<'a>(object: &'a Value, keys: &[&str]) -> Option<&'a str> {
    keys.iter().find_map(|key| object[key].as_str().filter(|text| !text.is_empty()))
}

/// Cursor sends some objects as JSON inside a string.
fn decoded(value: &Value) -> Value {
    let inner = value.as_str().and_then(|text| read_json(text.as_bytes())).filter(Value::is_object);
    inner.unwrap_or_else(|| value.clone())
}
