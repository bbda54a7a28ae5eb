//! How recall and the briefing grow with the number of entries.

use serde_json::json;

use crate::{
    fixture::{HOOKCTL, World},
    generate,
    measure::{self, median, tool},
    scratch, table,
};

/// The same at both sizes, so each file gathers more notes as the store grows.
const FILES: usize = 200;
const WORK: [&str; 6] = [
    "Import",
    "Recall of a file",
    "Recall of a folder",
    "Recall of a folder with only old notes",
    "Briefing",
    "Search",
];
/// The first tenth of the notes are on the files of the last folder, and no later one is.
const OLD_FILES: usize = 25;

pub fn run(few: usize, many: usize) {
    let [(small, small_memory), (large, large_memory)] = [few, many].map(measure_with);
    table::start(
        &format!("Entries on {FILES} files"),
        &["Work (medians)", &few.to_string(), &many.to_string(), "Growth"],
    );
    for ((name, small), large) in WORK.iter().zip(small).zip(large) {
        table::row(name, &[table::time(small), table::time(large), format!("{:.2}x", large / small)]);
    }
    table::row("Daemon's private memory", &[small_memory, large_memory, String::new()]);
}

/// The times for `WORK`, and the daemon's memory.
fn measure_with(count: usize) -> ([f64; 6], String) {
    let world = World::new();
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
    let mcp = &mut repo.mcp();
    let times = [
        import,
        median(0..41, |n| tool(mcp, "recall_context", json!({"file": generate::file(n)}))),
        median(0..21, |n| tool(mcp, "recall_context", json!({"file": format!("d0/e{}", n % 7)}))),
        median(0..21, |_| tool(mcp, "recall_context", json!({"file": "d0/e7"}))),
        median(0..41, |_| tool(mcp, "recall_context", json!({}))),
        median(0..41, |n| tool(mcp, "search_memory", json!({"query": format!("topic{}", 100 + n)}))),
    ];
    (times, measure::daemon_memory(&world))
}
