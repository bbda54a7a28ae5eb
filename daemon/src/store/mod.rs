//! All SQL. Each repository has two databases: `memory.db` holds what only we know, and `index.db` what git can
//! rebuild.

mod anchors;
pub mod backup;
mod commits;
mod db;
mod documents;
mod entries;
pub mod export;
mod failures;
mod index;
mod memory;
mod search;
mod sequels;
mod tidy;

pub use anchors::Place;
pub use db::Sql;
pub use failures::snapshot_digest;
pub use index::{Index, IndexDb, Node, Stored};
pub use memory::{Memory, Store};
pub use search::{Filter, agent_matches};
pub use sequels::Sequel;
