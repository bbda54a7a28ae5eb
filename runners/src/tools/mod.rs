//! One reader for each tool.

mod cargo_test;
mod go_test;
mod jest;
mod junit;
mod nextest;
mod pytest;
mod rustc;
mod stack;
mod unittest;

use crate::dispatch::Tool;

pub fn all() -> Vec<Box<dyn Tool>> {
    vec![
        Box::<cargo_test::CargoTest>::default(),
        Box::<go_test::GoTest>::default(),
        Box::<jest::Jest>::default(),
        Box::<junit::Junit>::default(),
        Box::<nextest::Nextest>::default(),
        Box::<pytest::Pytest>::default(),
        Box::<rustc::Rustc>::default(),
        Box::<unittest::Unittest>::default(),
    ]
}
