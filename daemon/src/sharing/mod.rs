//! Exports, imports and the team's ref.

mod checks;
mod export;
mod import;
mod landings;
mod machine;
mod portable;
mod runs;
mod selection;
mod sink;
mod source;
pub mod team;

pub use export::export;
pub use import::import;
pub use landings::Landings;
pub use runs::FailureRecord;
pub use selection::Selection;

const FORMAT: &str = "hookctl-export";
/// Lists and fields are only ever added, so that an older hookctl can read what it knows of a newer export.
const VERSION: u32 = 1;
const LISTS: [&str; 5] = ["entries", "failures", "credits", "runs", "fixes"];
