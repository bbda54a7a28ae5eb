//! Agents' transcripts. The first byte picks a client and a kind of file, and the rest is that file.

use std::{fs, path::Path};

use hookctl_capture::{conversation::Cleaner, git::Layout};
use hookctl_transcripts::{Event, Format, Timed, Transcript, opencode};
use serde_json::{Value, json};

use crate::Site;

/// One more, beyond these, is a row of opencode's database.
const FILES: [(Format, &str); 5] = [
    (Format::ClaudeCode, "talk.jsonl"),
    (Format::Codex, "talk.jsonl"),
    (Format::Gemini, "talk.jsonl"),
    (Format::Gemini, "talk.json"),
    (Format::Codex, "talk.jsonl.zst"),
];
const DIGEST_BYTES: usize = 64 * 1024;

/// No edit or reply is lost by reading a file as it grows. Any events make a digest that fits, names nothing outside
/// the work tree, and holds no terminal sequence. Other control characters are spelled out when they are shown.
pub fn check(site: &Site, bytes: &[u8]) {
    let Some((&kind, bytes)) = bytes.split_first() else { return };
    let events = match FILES.get(usize::from(kind) % (FILES.len() + 1)) {
        Some(&(format, name)) => of_file(format, &site.root.with_file_name(name), bytes),
        None => of_row(bytes),
    };
    let layout = Layout::at(&site.root).unwrap();
    let cleaner = Cleaner::new(&layout);
    let clean = |(at, event)| Some((at, cleaner.clean(&site.root, event)?));
    let events: Vec<_> = events.into_iter().filter_map(clean).collect();
    for (_, event) in &events {
        if let Event::Edit(edit) = event {
            assert!(!edit.path.starts_with('/') && !edit.path.split('/').any(|part| part == ".."), "{edit:?}");
        }
    }
    let (stored, shown) = hookctl_daemon::fuzzing::digest(&events);
    assert!(stored.len() <= DIGEST_BYTES, "{} bytes", stored.len());
    assert!(!shown.iter().any(|text| text.contains('\x1b')), "{shown:?}");
}

fn of_file(format: Format, path: &Path, bytes: &[u8]) -> Vec<Timed> {
    fs::write(path, bytes).unwrap();
    let Ok(Some(header)) = format.header(path) else { return Vec::new() };
    let read = |offset| {
        let mut transcript = Transcript::open(format, path, &header, offset).unwrap();
        let events: Vec<_> = std::iter::from_fn(|| transcript.read().ok()?).flatten().collect();
        (events, transcript.offset())
    };
    let (whole, end) = read(0);
    assert!(end <= bytes.len() as u64);
    fs::write(path, &bytes[..bytes.len() / 2]).unwrap();
    let (early, offset) = read(0);
    fs::write(path, bytes).unwrap();
    let (late, _) = read(offset);
    for (_, event) in whole.iter().filter(|(_, event)| matches!(event, Event::Edit(_) | Event::Reply(_))) {
        assert!(early.iter().chain(&late).any(|(_, other)| other == event), "{event:?} is lost");
    }
    whole
}

fn of_row(bytes: &[u8]) -> Vec<Timed> {
    let row: Value = serde_json::from_slice(bytes).unwrap_or_default();
    let parts = row["parts"].as_array().cloned().unwrap_or_default();
    let events = opencode::events(row["role"].as_str().unwrap_or_default(), &row, &parts);
    events.into_iter().map(|event| (Default::default(), event)).collect()
}

pub fn seeds(_: &Site) -> Vec<Vec<u8>> {
    let lines = |lines: &[Value]| String::from_iter(lines.iter().map(|line| format!("{line}\n"))).into_bytes();
    let (gemini, codex) = (gemini(), lines(&codex()));
    let start = json!({"sessionId": "s", "projectHash": "abc"});
    let edit = json!({"type": "tool", "tool": "edit", "state": {"status": "completed", "input": {"filePath": "shop.py", "newString": "x = 1"}}});
    // A Zstandard frame with one block that isn't compressed.
    let frame =
        [&[0x28, 0xb5, 0x2f, 0xfd, 0, 0x38], &((codex.len() as u32) << 3 | 1).to_le_bytes()[..3], &codex].concat();
    let files = [
        lines(&claude()),
        codex,
        [lines(&[start]), lines(&gemini)].concat(),
        lines(&[json!({"sessionId": "s", "projectHash": "abc", "messages": gemini})]),
        frame,
        lines(&[json!({"role": "assistant", "parts": [edit, {"type": "text", "text": "Done"}]})]),
    ];
    files.into_iter().zip(0..).map(|(file, kind)| [vec![kind], file].concat()).collect()
}

fn claude() -> Vec<Value> {
    let line = |role: &str, content: Value| json!({"type": role, "cwd": "/shop", "gitBranch": "main", "timestamp": "2026-06-01T12:00:00Z", "message": {"content": content}});
    let calls = [
        ("Edit", json!({"file_path": "shop.py", "old_string": "a\nb", "new_string": "a\nc"})),
        ("Write", json!({"file_path": "src/../new.py", "content": "x = 1\n"})),
        ("TodoWrite", json!({"todos": [{"content": "Test", "status": "pending"}]})),
        ("TaskCreate", json!({"subject": "Commit"})),
        ("TaskUpdate", json!({"taskId": "1", "status": "completed"})),
    ];
    let call = |(name, input)| {
        [
            line("assistant", json!([{"type": "tool_use", "id": name, "name": name, "input": input}])),
            line("user", json!([{"type": "tool_result", "tool_use_id": name, "is_error": false, "content": "ok"}])),
        ]
    };
    let asked = [
        "Fix é <system-reminder>x</system-reminder>",
        "<command-name>/fix</command-name><command-args>it</command-args>",
    ];
    let said = line("assistant", json!([{"type": "text", "text": "Done"}]));
    asked
        .map(|text| line("user", json!(text)))
        .into_iter()
        .chain(calls.into_iter().flat_map(call))
        .chain([said])
        .collect()
}

fn codex() -> Vec<Value> {
    let line = |kind: &str, payload| json!({"type": kind, "timestamp": "2026-06-01T12:00:00Z", "payload": payload});
    let item = |payload| line("response_item", payload);
    let patch = "*** Begin Patch\n*** Update File: shop.py\n*** Move to: b.py\n@@\n-a\n+b\n*** Add File: c.py\n+x\n*** End Patch";
    let plan = json!({"plan": [{"step": "Test", "status": "completed"}]}).to_string();
    vec![
        line("session_meta", json!({"id": "s", "cwd": "/shop", "git": {"branch": "main"}})),
        item(json!({"type": "message", "role": "user", "content": [{"text": "Fix it"}]})),
        line("event_msg", json!({"type": "user_message", "message": "Fix it"})),
        item(json!({"type": "custom_tool_call", "call_id": "a", "name": "apply_patch", "input": patch})),
        item(json!({"type": "custom_tool_call_output", "call_id": "a", "output": "Exit code: 0"})),
        item(json!({"type": "function_call", "call_id": "b", "name": "update_plan", "arguments": plan})),
        item(json!({"type": "message", "role": "assistant", "content": [{"text": "Done"}]})),
    ]
}

fn gemini() -> Vec<Value> {
    let call = json!({"name": "replace", "status": "success", "args": {"file_path": "shop.py", "new_string": "x"}});
    vec![
        json!({"type": "user", "timestamp": "2026-06-01T12:00:00Z", "content": [{"text": "Long"}], "displayContent": [{"text": "/fix"}]}),
        json!({"type": "gemini", "content": "Done", "toolCalls": [call]}),
    ]
}
