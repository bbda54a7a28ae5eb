//! Which files a tool call edits.

use std::path::Path;

use serde_json::Value;

use super::{Action, text};

pub fn read(tool: &str, input: &Value, cwd: &Path) -> Option<Action> {
    let names: Vec<&str> = match tool {
        "Edit" | "MultiEdit" | "Write" | "NotebookEdit" | "replace" | "write_file" => {
            text(input, &["file_path", "notebook_path", "path"]).into_iter().collect()
        }
        "apply_patch" => text(input, &["command"]).or(input.as_str())?.lines().filter_map(patched_file).collect(),
        _ => return None,
    };
    let mut files: Vec<_> = names.into_iter().map(|name| cwd.join(name)).collect();
    files.dedup();
    (!files.is_empty()).then_some(Action::Edit { files })
}

/// A patch's content lines start with a space, `+` or `-`, so they can't pass for these.
fn patched_file(line: &str) -> Option<&str> {
    let (verb, name) = line.strip_prefix("*** ")?.split_once(": ")?;
    matches!(verb, "Add File" | "Update File" | "Delete File" | "Move to").then(|| name.trim())
}
