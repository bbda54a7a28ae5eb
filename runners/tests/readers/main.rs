//! One test program, so that the crate is linked once.

mod commands;
mod fixtures;
mod identity;
mod limits;
mod properties;
mod support;
