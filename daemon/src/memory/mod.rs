//! What memory holds, and its rules as pure code: where a note's lines are now, and what runs say of a test.

pub mod anchor;
pub mod content;
pub mod conversation;
pub mod edit;
pub mod entry;
pub mod facts;
pub mod merge;
pub mod nearness;
pub mod repository;
pub mod run;
pub mod trace;
pub mod tracking;
pub mod upgrade;
pub mod verdict;
