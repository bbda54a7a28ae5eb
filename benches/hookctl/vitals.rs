//! What the daemon holds of the machine, as Linux's `/proc` tells it.

use std::{fs, path::PathBuf};

use crate::{fixture::World, measure, table};

fn listing(world: &World, folder: &str) -> Vec<PathBuf> {
    let entries = measure::daemon_pid(world).and_then(|pid| fs::read_dir(format!("/proc/{pid}/{folder}")).ok());
    entries.into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

pub fn start_table(title: &str) {
    let columns = ["When", "Memory", "Cached", "Descriptors", "Threads", "Watches", "Write-ahead logs", "Log"];
    table::start(title, &columns);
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
    let (memory, wal, log) = (measure::daemon_memory(world), size("db-wal"), size("daemon.log"));
    let cached = world.status()["daemon"]["cached_bytes"].as_f64().unwrap_or(0.0) / f64::from(1 << 20);
    table::row(when, &[memory, format!("{cached:.1} MiB"), descriptors, threads, watches, wal, log]);
}

/// In milliseconds, which the kernel counts in tens.
pub fn processor_time(pid: u32) -> f64 {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
    stat.split(' ').skip(13).take(4).map(|ticks| ticks.parse::<f64>().unwrap() * 10.0).sum()
}
