//! The three programs together, against real git, each test in a scratch home with a daemon of its own.

mod agent_hook;
mod agent_runs;
mod agent_talk;
mod amend;
mod backups;
mod branches;
mod briefing;
mod capture_input;
mod conversations;
mod crashes;
mod daemon;
mod definitions;
mod differential;
mod doubt;
mod failures;
mod finding;
mod first_answer;
mod fixes;
mod fixture;
mod freshness;
#[allow(dead_code, reason = "the benchmark uses the rest")]
mod generate;
mod git_names;
mod git_tools;
mod install;
mod installers;
mod kept;
mod left_out;
mod limits;
mod mcp;
mod moves;
mod notes;
mod remotes;
mod review;
mod run;
#[cfg(target_os = "linux")]
mod scarcity;
mod secrets;
mod setup;
mod sharing;
mod spool;
#[allow(dead_code, reason = "the benchmark uses the rest")]
mod storm;
mod surface;
mod team;
mod text;
mod upheaval;
mod verdicts;
mod versions;
mod why;
mod worker;

/// Reached only by a hang, even on a loaded machine.
const DEADLINE: std::time::Duration = std::time::Duration::from_secs(60);
