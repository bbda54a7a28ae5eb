//! Times in milliseconds, and sizes.

use std::{fs, process::Stdio, time::Instant};

use serde_json::Value;

use crate::fixture::{Mcp, Repo, World};

pub fn once<T>(act: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    act();
    start.elapsed().as_secs_f64() * 1000.0
}

/// The median of what `sample` gives for each item.
pub fn median<T>(items: impl IntoIterator<Item = T>, sample: impl FnMut(T) -> f64) -> f64 {
    let mut samples: Vec<_> = items.into_iter().map(sample).collect();
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

/// Runs a program with its output discarded.
#[track_caller]
pub fn program(repo: &Repo, program: &str, args: &[&str]) -> f64 {
    let start = Instant::now();
    let output = repo.command(program).args(args).stdout(Stdio::null()).output().unwrap();
    assert!(output.status.success(), "{program} {args:?}: {}", String::from_utf8_lossy(&output.stderr));
    start.elapsed().as_secs_f64() * 1000.0
}

#[track_caller]
pub fn git(repo: &Repo, args: &[&str]) -> f64 {
    program(repo, "git", args)
}

pub fn tool(mcp: &mut Mcp, name: &str, arguments: Value) -> f64 {
    once(|| mcp.call(name, arguments))
}

/// From its lock file: asking the daemon would have it open every repository, and so change what is measured.
pub fn daemon_pid(world: &World) -> Option<u32> {
    let holder: Value = serde_json::from_slice(&fs::read(world.state.join("daemon.lock")).ok()?).ok()?;
    holder["pid"].as_u64()?.try_into().ok()
}

/// Memory that no file backs, which only Linux tells.
pub fn daemon_memory(world: &World) -> String {
    memory(world, "RssAnon:")
}

/// The most that it has held, its program's own pages included.
pub fn peak_memory(world: &World) -> String {
    memory(world, "VmHWM:")
}

fn memory(world: &World, field: &str) -> String {
    let kib = || {
        let status = fs::read_to_string(format!("/proc/{}/status", daemon_pid(world)?)).ok()?;
        status.split_once(field)?.1.split_whitespace().next()?.parse::<f64>().ok()
    };
    kib().map_or("unknown".into(), |kib| format!("{:.1} MiB", kib / 1024.0))
}

pub fn state_size(world: &World) -> String {
    size_of_files(world, "")
}

/// Of the state files whose names have this in them.
pub fn size_of_files(world: &World, name: &str) -> String {
    let files = world.state_files().into_iter().filter(|path| path.to_string_lossy().contains(name));
    let bytes: u64 = files.filter_map(|path| Some(path.metadata().ok()?.len())).sum();
    format!("{:.2} MB", bytes as f64 / 1e6)
}
