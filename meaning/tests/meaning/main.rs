//! One test program, since each one links the whole inference library.

mod child;
mod hub;
mod install;
mod model;
mod tiny;
mod vector;
