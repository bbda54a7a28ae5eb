//! The hookctl command line. The daemon does the work and words most answers; this crate reads what only the caller's
//! process can see (its streams, variables and work tree), and edits the settings of other programs.

mod args;
mod commands;
mod console;
mod context;
mod delivery;
mod doctor;
mod hooks;
mod progress;
mod question;
mod run;
mod sync;
mod trust;

use std::{env, process::ExitCode};

pub use hookctl_setup::Templates;

pub fn main(templates: Templates) -> ExitCode {
    if hooks::intercept(env::args_os().skip(1), &templates) {
        return ExitCode::SUCCESS;
    }
    commands::dispatch(args::parse(), templates).unwrap_or_else(|error| {
        console::error(&error);
        ExitCode::FAILURE
    })
}
