//! Prints results as Markdown tables, a row as soon as it is known.

use std::io::{Write, stdout};

pub fn line(text: &str) {
    let _ = writeln!(stdout(), "{text}");
}

pub fn start(title: &str, columns: &[&str]) {
    line(&format!("\n{title}\n"));
    row(columns[0], &columns[1..]);
    line(&format!("|{}", "---|".repeat(columns.len())));
}

pub fn row(name: &str, cells: &[impl AsRef<str>]) {
    let cells: String = cells.iter().map(|cell| format!(" {:>12} |", cell.as_ref())).collect();
    line(&format!("| {name:<52} |{cells}"));
}

pub fn start_comparison(title: &str) {
    start(title, &["Work (medians)", "Baseline", "hookctl", "Speed"]);
}

pub fn compare(name: &str, baseline_ms: f64, our_ms: f64) {
    row(name, &[time(baseline_ms), time(our_ms), format!("{:.2}x", baseline_ms / our_ms)]);
}

pub fn time(ms: f64) -> String {
    if ms < 1000.0 { format!("{ms:.2} ms") } else { format!("{:.2} s", ms / 1000.0) }
}

pub fn share(part: usize, whole: usize) -> [String; 2] {
    [format!("{part} of {whole}"), format!("{:.1}%", 100.0 * part as f64 / whole.max(1) as f64)]
}
