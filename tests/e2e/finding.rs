//! Search, related files and locate.

use crate::fixture::{World, answers::strings};

#[test]
fn search_finds_stems_identifiers_and_short_cjk_words() {
    let world = World::new();
    let repo = world.repo("shop");
    let notes = [
        ("retry", "Uploads are retried with backoff"),
        ("parse header", "Call parseHeader before reading"),
        ("锁", "写入前先加锁"),
        ("캐시", "캐시를 비우지 마세요"),
        ("ログ", "監査ログは消さない"),
    ];
    notes.iter().for_each(|(_, message)| drop(repo.note(message, &[])));
    for (query, message) in notes {
        assert_eq!(repo.search(&[query]), [message], "{query}");
    }
    for syntax in ["\"backoff", "backoff*", "(backoff OR", "col:backoff"] {
        assert_eq!(repo.search(&[syntax]), [notes[0].1], "{syntax}");
    }
}

#[test]
fn search_covers_commits_and_forgets_rewritten_ones() {
    let world = World::new();
    let repo = world.repo("shop");
    let hash = repo
        .commit("Speed up\n\nThe walrus was slow.\n\nCo-Authored-By: Claude <noreply@anthropic.com>", &[("a.rs", "")]);
    let found =
        &repo.json(&["search", "walrus", "--agent", "CLAUDE", "--file", "a.rs", "--since", "2.weeks"])["results"];
    assert_eq!((strings(found, "type"), strings(found, "commit")), (vec!["git-commit".to_owned()], vec![hash]));
    assert_eq!(repo.search(&["walrus", "--file", "README.md"]), [""; 0]);
    repo.git(&["commit", "-q", "--amend", "-m", "Speed up"]);
    assert_eq!(repo.search(&["walrus"]), [""; 0]);
    assert_eq!(repo.entries(), 0);
}

#[test]
fn related_files_come_from_commits_and_notes_and_must_exist() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.commit("Add", &[("schema.sql", "")]);
    for version in ["1", "2", "3"] {
        repo.commit("Together", &[("api.rs", version), ("client.ts", version), ("legacy.js", version)]);
    }
    repo.git(&["rm", "-q", "legacy.js"]);
    repo.commit("Remove", &[]);
    repo.note("Keep these in step", &["--files", "api.rs", "schema.sql"]);
    let mut related = strings(&repo.json(&["related", "api.rs"])["files"], "path");
    assert!(!related.contains(&"legacy.js".to_owned()), "{related:?}");
    related.truncate(2);
    related.sort();
    assert_eq!(related, ["client.ts", "schema.sql"]);
    assert_eq!(strings(&repo.json(&["related", "api.rs", "--limit", "1"])["files"], "why").len(), 1);
}

#[test]
fn locate_credits_a_file_with_its_history_under_an_old_name() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.commit("Handle daylight saving in reminders", &[("one.rs", "fn first() {}\n")]);
    repo.commit("Compress thumbnails", &[("two.rs", "fn second() {}\n")]);
    repo.git(&["mv", "one.rs", "three.rs"]);
    repo.commit("Rename", &[]);
    let files = strings(&repo.json(&["locate", "reminders fire late after daylight saving"])["files"], "path");
    assert_eq!(files[0], "three.rs");
    assert!(!files.contains(&"one.rs".to_owned()), "{files:?}");
}
