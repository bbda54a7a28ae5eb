//! What the daemon holds of the machine, as Linux's `/proc` tells it.

use std::{fs, path::PathBuf};

use crate::{fixture::World, measure, table};

fn listing(world: &World, folder: &str) -> Vec<PathBuf> {
    let entries = world.daemon().and_then(|pid| fs::read_dir(format!("/proc/{pid}/{folder}")).ok());
    entries.into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

pub fn start_table(title: &str) {
    table::start(title, &["When", "Memory", "Descriptors", "Threads", "Watches", "Write-ahead logs", "Log"]);
}

pub fn row(world: &World, when: &str) {
    let descriptors = listing(world, "fdinfo");
    let watches = |info| fs::read_to_string(info).map_or(0, |text| text.matches("inotify wd:").count());
    let size = |part: &str| {
        let files = world.state_files().into_iter().filter(|file| file.to_string_lossy().contains(part));
        format!("{:.2} MB", files.filter_map(|file| Some(file.metadata().ok()?.len())).sum::<u64>() as f64 / 1e6)
    };
    let counts = [descriptors.len(), listing(world, "task").len(), descriptors.iter().map(watches).sum()];
    let [descriptors, threads, watches] = counts.map(|count| count.to_string());
    table::row(
        when,
        &[measure::daemon_memory(world), descriptors, threads, watches, size("db-wal"), size("daemon.log")],
    );
}

/// In milliseconds, which the kernel counts in tens. It takes a process id, since asking for that wakes the daemon.
pub fn processor_time(pid: u32) -> f64 {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
    stat.split(' ').skip(13).take(4).map(|ticks| ticks.parse::<f64>().unwrap() * 10.0).sum()
}
