use std::io::Write;

use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::json;

use super::*;

fn text_of(lines: &[Value]) -> String {
    lines.iter().map(|line| format!("{line}\n")).collect()
}

/// The events in few words, and where to go on.
fn read_from(format: Format, path: &Path, offset: u64) -> (Vec<String>, u64) {
    let header = format.header(path).unwrap().unwrap();
    let (mut transcript, mut told) = (Transcript::open(format, path, &header, offset).unwrap(), Vec::new());
    while let Some(events) = transcript.read().unwrap() {
        told.extend(events.into_iter().map(|(_, event)| match event {
            Event::Request(text) => format!("asked {text}"),
            Event::Reply(text) => format!("said {text}"),
            Event::Edit(edit) => format!("edited {} {}", edit.path, edit.added.join("|")),
            other => format!("{other:?}"),
        }));
    }
    (told, transcript.offset())
}

fn read(format: Format, name: &str, content: impl AsRef<[u8]>) -> (Header, Vec<String>) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(&path, content)).unwrap();
    assert_eq!(format.find(folder.path()).0, std::slice::from_ref(&path));
    (format.header(&path).unwrap().unwrap(), read_from(format, &path, 0).0)
}

fn claude(role: &str, content: Value) -> Value {
    json!({"type": role, "cwd": "/shop", "sessionId": "parent", "message": {"content": content}})
}

fn with(mut line: Value, flag: &str) -> Value {
    line[flag] = true.into();
    line
}

fn edit(id: &str) -> Value {
    let input = json!({"file_path": id, "old_string": "", "new_string": "x"});
    claude("assistant", json!([{"type": "tool_use", "id": id, "name": "Edit", "input": input}]))
}

#[test]
fn claude_code_gives_what_was_typed_and_what_was_done() {
    let result = |id: &str, is_error: bool, told: &str| {
        claude("user", json!([{"type": "tool_result", "tool_use_id": id, "is_error": is_error, "content": told}]))
    };
    let lines = [
        json!({"type": "summary", "data": 7}),
        claude("user", json!("Fix it")),
        with(claude("user", json!("A skill's text")), "isMeta"),
        edit("refused"),
        result("refused", true, "The user doesn't want this. To tell you how to proceed, the user said:\nNot there"),
        json!({"type": "progress", "data": {"message": claude("user", json!("A subagent's orders"))}}),
        json!({"type": "progress", "data": {"message": edit("delegated")}}),
        json!({"type": "progress", "data": {"message": result("delegated", false, "ok")}}),
        claude("assistant", json!([{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": "Done"}])),
        with(claude("assistant", json!([{"type": "text", "text": "Limit reached"}])), "isApiErrorMessage"),
        edit("cut-off"),
    ];
    let (header, told) = read(Format::ClaudeCode, "projects/-shop/own.jsonl", text_of(&lines));
    assert_eq!(header.session, "own");
    assert_eq!(told, ["asked Fix it", "asked Not there", "edited delegated x", "said Done", "edited cut-off x"]);

    let (header, told) = read(Format::ClaudeCode, "projects/-shop/parent/subagents/agent-1.jsonl", text_of(&lines));
    assert_eq!((&*header.session, told.len()), ("parent", 2));
}

#[test]
fn a_result_is_that_of_the_latest_call_with_its_id() {
    let mut again = edit("first");
    again["message"]["content"][0]["input"]["file_path"] = "second".into();
    let refusal = claude("user", json!([{"type": "tool_result", "tool_use_id": "first", "is_error": true}]));
    let (_, told) = read(Format::ClaudeCode, "projects/-shop/own.jsonl", text_of(&[edit("first"), again, refusal]));
    assert_eq!(told, ["edited first x"]);
}

#[test]
fn a_half_written_line_is_read_once_it_is_whole_and_a_rewritten_file_from_its_start() {
    let folder = tempfile::tempdir().unwrap();
    let (path, second) = (folder.path().join("a.jsonl"), text_of(&[claude("user", json!("Two"))]));
    fs::write(&path, text_of(&[claude("user", json!("One"))]) + &second[..20]).unwrap();
    let (told, offset) = read_from(Format::ClaudeCode, &path, 0);
    assert_eq!(told, ["asked One"]);
    fs::File::options().append(true).open(&path).unwrap().write_all(&second.as_bytes()[20..]).unwrap();
    assert_eq!(read_from(Format::ClaudeCode, &path, offset).0, ["asked Two"]);
    fs::write(&path, text_of(&[claude("user", json!("Another"))])).unwrap();
    assert_eq!(read_from(Format::ClaudeCode, &path, offset).0, ["asked Another"]);
}

#[test]
fn codex_gives_each_prompt_once_whether_compressed_or_not() {
    let line = |kind: &str, payload: Value| json!({"type": kind, "payload": payload});
    let sent = |role: &str, text: &str| {
        line("response_item", json!({"type": "message", "role": role, "content": [{"text": text}]}))
    };
    let patch = |id: &str, output: &str| {
        let input = format!("*** Begin Patch\n*** Add File: {id}\n+x\n*** End Patch");
        [
            line(
                "response_item",
                json!({"type": "custom_tool_call", "call_id": id, "name": "apply_patch", "input": input}),
            ),
            line("response_item", json!({"type": "custom_tool_call_output", "call_id": id, "output": output})),
        ]
    };
    let start =
        [line("session_meta", json!({"id": "s", "cwd": "/shop"})), sent("user", "Injected"), sent("user", "Fix it")];
    let rest =
        [&patch("a", "Exit code: 0")[..], &patch("b", "apply_patch verification failed"), &[sent("assistant", "Done")]];
    for event in [
        json!({"type": "user_message", "message": "Fix it"}),
        json!({"type": "item_completed", "item": {"type": "UserMessage", "content": [{"text": "Fix it"}]}}),
        json!({"type": "unknown"}),
    ] {
        let halves = [text_of(&start) + &text_of(&[line("event_msg", event)]), text_of(&rest.concat())];
        let expected = ["asked Fix it", "edited a x", "said Done"];
        assert_eq!(read(Format::Codex, "sessions/2026/01/02/rollout-s.jsonl", halves.concat()).1, expected);
        let frames = halves.map(|half| compress_to_vec(half.as_bytes(), CompressionLevel::Fastest)).concat();
        assert_eq!(read(Format::Codex, "archived_sessions/rollout-s.jsonl.zst", frames).1, expected);
    }
}

#[test]
fn gemini_gives_the_same_of_lines_and_of_one_value() {
    let call = |status| json!({"name": "replace", "status": status, "args": {"file_path": status, "new_string": "x"}});
    let messages = [
        json!({"type": "user", "content": [{"text": "<session_context>\nx\n</session_context>"}]}),
        json!({"type": "user", "content": [{"text": "Expanded"}], "displayContent": [{"text": "/fix"}]}),
        json!({"type": "gemini", "content": "Done", "toolCalls": [call("success"), call("cancelled")]}),
        json!({"type": "user", "content": [{"functionResponse": {}}, {"text": "A tool's output"}]}),
    ];
    let expected = ["asked /fix", "said Done", "edited success x"];
    let lines = text_of(&[json!({"sessionId": "s", "projectHash": "abc"})]) + &text_of(&messages);
    let (header, told) = read(Format::Gemini, "tmp/shop/chats/session-1.jsonl", lines);
    assert_eq!((header.project, told), (Project::Hashed("abc".into()), expected.map(String::from).into()));
    let value = format!("{:#}", json!({"sessionId": "s", "projectHash": "abc", "messages": messages}));
    assert_eq!(read(Format::Gemini, "tmp/shop/chats/session-1.json", value).1, expected);
}
