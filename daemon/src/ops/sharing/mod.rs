//! Exports and imports.

mod export;
mod import;
mod selection;
mod sink;
mod source;

pub use export::export;
pub use import::import;
use serde_json::Value;

const FORMAT: &str = "hookctl-export";
const VERSION: u32 = 1;
const LISTS: [&str; 3] = ["entries", "failures", "credits"];

/// Changes every string in a record.
fn each_string(value: &mut Value, change: &impl Fn(&mut String)) {
    match value {
        Value::String(text) => change(text),
        Value::Array(items) => items.iter_mut().for_each(|item| each_string(item, change)),
        Value::Object(fields) => fields.values_mut().for_each(|field| each_string(field, change)),
        _ => {}
    }
}
