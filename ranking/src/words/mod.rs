//! Search terms, as people type them.
//!
//! Stored text goes through [`Analyzer::terms`] into an FTS5 column with `tokenize='ascii'`, and a question goes
//! through [`Query`]. That tokenizer splits on nothing but our spaces, so every decision about words is made here.

mod analyzer;
mod fold;
mod passage;
mod query;
mod scan;
mod stop;

pub use analyzer::Analyzer;
pub use query::Query;

/// Changes whenever the same text would give different terms, which means that indexes must be rebuilt.
pub const VERSION: u32 = 1;
