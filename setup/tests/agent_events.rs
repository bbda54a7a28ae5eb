use hookctl_setup::{
    agent_events::{Action, Event, parse, reply},
    clients::Client::{self, ClaudeCode, Codex, Cursor, Gemini},
};
use serde_json::{Value, json};

fn event(client: Client, name: &str, mut payload: Value) -> Option<Event> {
    for (key, value) in [("session_id", "s1"), ("cwd", "/repo"), ("hook_event_name", name)] {
        payload.as_object_mut().unwrap().entry(key).or_insert(value.into());
    }
    parse(client, payload.to_string().as_bytes())
}

fn shell(client: Client, name: &str, mut payload: Value) -> Option<Action> {
    payload["tool_name"] = if client == Gemini { "run_shell_command" } else { "Bash" }.into();
    payload["tool_input"]["command"] = "make test".into();
    event(client, name, payload).map(|event| event.action)
}

fn ran(output: &str, exit_code: Option<i32>, interrupted: bool) -> Option<Action> {
    Some(Action::Command { command: "make test".into(), output: output.into(), exit_code, interrupted })
}

#[test]
fn only_a_resumed_conversation_keeps_its_context() {
    for (source, fresh_context) in [("startup", true), ("compact", true), ("clear", true), ("resume", false)] {
        let start = event(ClaudeCode, "SessionStart", json!({"source": source})).unwrap();
        assert_eq!(start.action, Action::Start { fresh_context });
    }
}

#[test]
fn claude_code_commands() {
    let done = |response| shell(ClaudeCode, "PostToolUse", json!({"tool_response": response}));
    assert_eq!(done(json!({"stdout": "a", "stderr": "b"})), ran("a\nb", Some(0), false));
    assert_eq!(done(json!({"stdout": "a", "interrupted": true})), ran("a", None, true));
    assert_eq!(done(json!({"stdout": "", "backgroundTaskId": "b1"})), None);
    let failed = |error| shell(ClaudeCode, "PostToolUseFailure", json!({"error": error}));
    assert_eq!(failed("Exit code 2\nExit code 3"), ran("Exit code 3", Some(2), false));
    assert_eq!(failed("Exit code 143\nCommand timed out"), ran("Command timed out", Some(143), true));
    let background = json!({"tool_input": {"run_in_background": true}, "tool_response": {}});
    assert_eq!(shell(ClaudeCode, "PostToolUse", background), None);
}

#[test]
fn codex_gives_output_without_a_status() {
    assert_eq!(shell(Codex, "PostToolUse", json!({"tool_response": "Exit code 1"})), ran("Exit code 1", None, false));
}

#[test]
fn gemini_commands() {
    let done = |text: &str| {
        let content = format!("<untrusted_context source=\"shell\">\n{text}\n</untrusted_context>");
        shell(Gemini, "AfterTool", json!({"tool_response": {"llmContent": content}}))
    };
    assert_eq!(done("Output: a\nExit Code: 2\nProcess Group PGID: 9"), ran("a", Some(2), false));
    assert_eq!(done("Output: Exit Code: 2\nok\nProcess Group PGID: 9"), ran("Exit Code: 2\nok", Some(0), false));
    assert_eq!(done("Output: (empty)\nSignal: 9"), ran("", None, true));
    assert_eq!(done("Command was cancelled by user. Below is the output:\na"), ran("a", None, true));
    assert_eq!(done("Command moved to background (PID: 9)."), None);
}

#[test]
fn cursor_is_recognised_behind_claude_codes_hooks() {
    let payload = json!({
        "cursor_version": "3.0", "conversation_id": "c1", "cwd": "", "workspace_roots": ["/work"], "tool_use_id": "t1",
        "tool_name": "Shell", "tool_input": {"command": "make test", "working_directory": "sub"},
        "tool_output": json!({"exitCode": 1, "output": "a"}).to_string(),
    });
    let seen = event(ClaudeCode, "postToolUse", payload.clone()).unwrap();
    assert_eq!(Some(&seen), event(Cursor, "postToolUse", payload).as_ref());
    assert_eq!((&*seen.agent, &*seen.conversation, seen.cwd.to_str()), ("cursor", "c1", Some("/work/sub")));
    assert_eq!(reply(&seen, "hi"), r#"{"additional_context":"hi"}"#);
    assert_eq!(Some(seen.action), ran("a", Some(1), false));
    assert_eq!(
        shell(Cursor, "postToolUseFailure", json!({"error_message": "no", "failure_type": "permission_denied"})),
        None
    );
}

#[test]
fn edits_count_when_the_client_accepts_context() {
    let write = || json!({"tool_name": "Write", "tool_input": {"file_path": "a.py"}});
    let edit = event(ClaudeCode, "PreToolUse", write()).unwrap();
    assert_eq!(edit.action, Action::Edit { files: vec!["/repo/a.py".into()] });
    let expected = json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "additionalContext": "hi"}});
    assert_eq!(reply(&edit, "hi"), expected.to_string());
    assert_eq!(event(Cursor, "preToolUse", write()), None);
    assert_eq!(event(Cursor, "postToolUse", write()).unwrap().action, edit.action);

    let patch = "*** Begin Patch\n*** Update File: a b\n+*** Add File: no\n*** Add File: /c\n*** End Patch";
    let edit = event(Codex, "PreToolUse", json!({"tool_name": "apply_patch", "tool_input": {"command": patch}}));
    assert_eq!(edit.unwrap().action, Action::Edit { files: vec!["/repo/a b".into(), "/c".into()] });
}

#[test]
fn output_cut_inside_a_character_is_still_read() {
    let payload = br#"{"session_id": "s", "cwd": "/", "hook_event_name": "PostToolUse", "tool_name": "Bash",
        "tool_input": {"command": "make test"}, "tool_response": "\\ud800 \ud83d"}"#;
    assert_eq!(parse(Codex, payload).map(|event| event.action), ran("\\ud800 \u{fffd}", None, false));
}

#[test]
fn anything_else_is_nothing() {
    for stdin in ["", "not json\\", "[]", "{}", "1", r#"{"hook_event_name": "SessionStart"}"#] {
        assert_eq!(parse(ClaudeCode, stdin.as_bytes()), None);
    }
    assert_eq!(event(Client::Zed, "SessionStart", json!({})), None);
    assert_eq!(event(ClaudeCode, "PreToolUse", json!({"tool_name": "Read", "tool_input": {"file_path": "a"}})), None);
}
