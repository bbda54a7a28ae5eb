//! Progress on stderr: one line that is redrawn on a terminal, and a line now and then in a log.

use std::{
    env,
    io::{self, IsTerminal, Write},
    time::{Duration, Instant},
};

use hookctl_wire::text;

const ERASE_LINE: &str = "\r\x1b[K";

/// Erases itself when dropped.
pub struct Meter {
    redraws: bool,
    shown: Option<Instant>,
}

impl Meter {
    pub fn new() -> Self {
        Self {
            redraws: io::stderr().is_terminal() && env::var_os("TERM").is_none_or(|term| term != "dumb"),
            shown: None,
        }
    }

    pub fn show(&mut self, line: &str) {
        let pause = if self.redraws { Duration::from_millis(100) } else { Duration::from_secs(3) };
        if self.shown.is_some_and(|shown| shown.elapsed() < pause) {
            return;
        }
        self.shown = Some(Instant::now());
        let line = text::clip(line, 78);
        let drawn = if self.redraws { format!("{ERASE_LINE}{line}") } else { line + "\n" };
        let _ = io::stderr().write_all(drawn.as_bytes());
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        if self.redraws && self.shown.is_some() {
            let _ = io::stderr().write_all(ERASE_LINE.as_bytes());
        }
    }
}
