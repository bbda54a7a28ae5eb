//! All SQL. Each repository has two databases: `memory.db` holds what only we know, and `index.db` what git can
//! rebuild.

mod anchors;
pub mod backup;
mod citations;
mod commits;
mod conversations;
mod db;
mod documents;
mod entries;
pub mod export;
mod facts;
mod index;
mod landmarks;
mod matches;
mod memory;
mod next_commits;
mod opencode;
mod search;
mod team;
mod tidy;
mod upgrade;

pub use anchors::{Cited, Place};
pub use citations::Citation;
pub use conversations::Bookmark;
pub use db::{Fault, Sql};
pub use index::{Index, IndexDb, Node, Stored};
pub use memory::{Memory, Store};
pub use next_commits::NextCommit;
pub use opencode::OpencodeDb;
pub use search::{Filter, agent_matches};
