//! Exports and imports.

mod arrivals;
mod export;
mod import;
mod machine;
mod portable;
mod selection;
mod sink;
mod source;

pub use export::export;
pub use import::import;

const FORMAT: &str = "hookctl-export";
const VERSION: u32 = 1;
const LISTS: [&str; 3] = ["entries", "failures", "credits"];
