//! `hookctl ui`.

use std::{
    env,
    process::{Command, Stdio},
    thread,
};

use hookctl_ui::Addresses;
use hookctl_wire::{Result, client::Connection};
use serde_json::json;

use crate::{console, context::Context};

const OPENER: &str = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };

pub fn run(context: &Context, port: u16, opens: bool) -> Result<()> {
    // The page is also where to learn that something is wrong, so it opens without a daemon too.
    let obstacle = Connection::open(&context.home, None).err();
    hookctl_ui::serve(context.home.clone(), context.repo.clone(), port, |Addresses { lasting, single_use }| {
        console::verbatim(&if context.json { json!({"url": lasting}).to_string() } else { lasting })?;
        obstacle.iter().for_each(|error| console::warn(&error.to_string()));
        console::remark(
            "The page is at that address until you press Ctrl-C. Whoever has it can read and change memory.",
        );
        if opens {
            thread::spawn(move || open(&single_use));
        }
        Ok(())
    })
}

/// Some openers end only when the browser does.
fn open(address: &str) {
    let chosen = env::var("BROWSER").unwrap_or_default();
    let has_opened = |command: &str| {
        let mut words = command.split_whitespace();
        let Some(program) = words.next() else { return false };
        let mut browser = Command::new(program);
        browser.args(words.filter(|word| *word != "%s")).arg(address);
        // Ctrl-C is for the server, and mustn't close a browser that was started for it.
        hookctl_wire::platform::lead_group(&mut browser);
        browser.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status().is_ok_and(|it| it.success())
    };
    if !chosen.split(':').chain([OPENER]).any(has_opened) {
        console::warn("no browser could be started; open the address yourself, or set BROWSER");
    }
}
