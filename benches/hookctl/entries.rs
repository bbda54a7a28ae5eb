//! How recall and the briefing grow with the number of entries.

use serde_json::{Value, json};

use crate::{
    fixture::{HOOKCTL, Mcp, Repo, World},
    generate,
    measure::{self, median, tool},
    scratch, table,
};

/// The same at both sizes, so each file gathers more notes as the store grows.
const FILES: usize = 200;
/// A name, a tool, and its arguments in each turn.
type Work = (&'static str, &'static str, fn(usize) -> Value);
const WORK: [Work; 7] = [
    ("Recall of a file", "recall_context", |n| json!({"file": generate::file(n)})),
    ("Recall of a folder", "recall_context", |n| json!({"file": format!("d0/e{}", n % 7)})),
    ("Recall of a folder with only old notes", "recall_context", |_| json!({"file": "d0/e7"})),
    ("Briefing", "recall_context", |_| json!({})),
    ("Search", "search_memory", |n| json!({"query": format!("topic{}", 100 + n)})),
    ("Search for two words of each 89th note", "search_memory", |n| json!({"query": format!("{n} {}", n + 41)})),
    ("Search only for words of every note", "search_memory", |_| json!({"query": "retries pile up"})),
];
/// The first tenth of the notes are on the files of the last folder, and no later one is.
const OLD_FILES: usize = 25;

pub fn run(few: usize, many: usize) {
    let worlds = [World::new(), World::new()];
    let [(small, small_import), (large, large_import)] = [fill(&worlds[0], few), fill(&worlds[1], many)];
    table::start(
        &format!("Entries on {FILES} files, in turns"),
        &["Work (medians)", &few.to_string(), &many.to_string(), "Growth"],
    );
    let row = |name, [small, large]: [f64; 2]| {
        table::row(name, &[table::time(small), table::time(large), format!("{:.2}x", large / small)]);
    };
    row("Import", [small_import, large_import]);
    let mut clients: [Mcp; 2] = [small.mcp(), large.mcp()];
    for (name, called, arguments) in WORK {
        let times = Vec::from_iter((0..41).map(|n| clients.each_mut().map(|mcp| tool(mcp, called, arguments(n)))));
        row(name, [0, 1].map(|side| median(&times, |times| times[side])));
    }
    table::row("Daemon's private memory", &worlds.each_ref().map(measure::daemon_memory));
}

/// Also gives the time of the import.
fn fill(world: &World, count: usize) -> (Repo<'_>, f64) {
    let repo = world.init("notes");
    generate::wide_tree(&repo, FILES);
    scratch::install(&repo);
    let head = repo.head();
    let mut random = fastrand::Rng::with_seed(1);
    let entry = |n: usize| {
        let created_at =
            format!("2025-01-{:02}T{:02}:{:02}:{:02}Z", n / 86400 % 28 + 1, n / 3600 % 24, n / 60 % 60, n % 60);
        let message = format!("Decision {n}: keep topic{} apart from topic{}, or retries pile up", n % 997, n % 89);
        let file = if n < count / 10 { FILES - 1 - n % OLD_FILES } else { n % (FILES - OLD_FILES) };
        json!({
            "id": format!("{:032x}", random.u128(..)), "type": "decision", "message": message,
            "agent": format!("agent{}", n % 4), "created_at": created_at, "commit": head, "branch": "main",
            "files": [{"path": generate::file(file), "lines": null}],
        })
        .to_string()
    };
    let entries = (0..count).map(entry).collect::<Vec<_>>().join(",\n");
    repo.write("../export.json", format!(r#"{{"format":"hookctl-export","version":1,"entries":[{entries}]}}"#));
    let import = measure::program(&repo, HOOKCTL, &["import", "../export.json"]);
    assert_eq!(repo.entries(), count as u64);

    repo.write(generate::file(0), "edited\n");
    (repo, import)
}
