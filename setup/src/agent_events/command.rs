//! A shell command's output and end, out of each client's wrapping.

use serde_json::Value;

use super::{Action, decoded, text};
use crate::clients::Client;

struct Run {
    output: String,
    exit_code: Option<i32>,
    interrupted: bool,
}

pub fn read(sender: Client, payload: &Value, input: &Value) -> Option<Action> {
    let command = text(input, &["command"])?.to_owned();
    if input["run_in_background"] == true || input["is_background"] == true {
        return None;
    }
    let response = &payload["tool_response"];
    let Run { output, exit_code, interrupted } = match (text(payload, &["error", "error_message"]), sender) {
        (Some(error), _) => failure(error, payload)?,
        (None, Client::Gemini) => gemini(response)?,
        (None, Client::Cursor) => fields(&decoded(&payload["tool_output"]), None)?,
        // Claude Code sends this event only for success. A status that it chose to forgive comes with a note.
        (None, Client::ClaudeCode) => {
            fields(response, response.get("returnCodeInterpretation").is_none().then_some(0))?
        }
        (None, _) => fields(response, None)?,
    };
    Some(Action::Command { command, output, exit_code, interrupted })
}

/// Bare output, or an object with a field for each part.
fn fields(response: &Value, implied_code: Option<i32>) -> Option<Run> {
    if let Some(output) = response.as_str() {
        return Some(Run { output: output.to_owned(), exit_code: implied_code, interrupted: false });
    }
    if !response.is_object() || text(response, &["backgroundTaskId"]).is_some() {
        return None;
    }
    let streams = [text(response, &["stdout", "output"]), text(response, &["stderr"])];
    let interrupted = response["interrupted"] == true;
    let code = ["exitCode", "exit_code"].iter().find_map(|key| response[key].as_i64()?.try_into().ok());
    Some(Run {
        output: streams.into_iter().flatten().collect::<Vec<_>>().join("\n"),
        exit_code: code.or(implied_code.filter(|_| !interrupted)),
        interrupted,
    })
}

/// A failure event has one string: a line with the exit code, if the command got that far, then its output.
fn failure(error: &str, payload: &Value) -> Option<Run> {
    if payload["failure_type"] == "permission_denied" {
        return None;
    }
    let (first, rest) = error.split_once('\n').unwrap_or((error, ""));
    let labels = ["Exit code ", "Command failed with exit code ", "Command exited with non-zero status code "];
    let exit_code = labels.iter().find_map(|label| first.strip_prefix(label)?.trim().parse().ok());
    let output = if exit_code.is_some() { rest } else { error };
    let timed_out = payload["failure_type"] == "timeout" || output.starts_with("Command timed out");
    Some(Run { output: output.to_owned(), exit_code, interrupted: timed_out || payload["is_interrupt"] == true })
}

/// Gemini CLI passes on the text that it wrote for the model: `Output: …`, then labelled lines, inside a tag.
fn gemini(response: &Value) -> Option<Run> {
    let content = response["llmContent"].as_str()?;
    let content = match content.strip_prefix("<untrusted_context").and_then(|tagged| tagged.split_once('\n')) {
        Some((_, inner)) => inner.rsplit_once("\n</untrusted_context>").map_or(inner, |(inner, _)| inner),
        None => content,
    };
    if content.starts_with("Command was cancelled") || content.starts_with("Command was automatically cancelled") {
        let output = content.split_once('\n').map_or("", |(_, output)| output);
        return Some(Run { output: output.to_owned(), exit_code: None, interrupted: true });
    }
    // Anything else is a command that went to the background or never started.
    let mut output = content.strip_prefix("Output: ")?;
    let mut take = |label: &str| {
        let (before, last) = output.rsplit_once('\n')?;
        let value = last.strip_prefix(label)?;
        output = before;
        Some(value)
    };
    let [_, _, signal, code] = ["Process Group PGID: ", "Background PIDs: ", "Signal: ", "Exit Code: "].map(&mut take);
    let interrupted = signal.is_some();
    let exit_code = code.map_or((!interrupted).then_some(0), |code| code.parse().ok());
    Some(Run { output: if output == "(empty)" { "" } else { output }.to_owned(), exit_code, interrupted })
}
