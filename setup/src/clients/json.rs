//! Edits to JSON with comments that leave the rest of the text alone.

use std::fmt::Display;

use jsonc_parser::{
    ParseOptions,
    cst::{CstArray, CstInputValue, CstObject, CstRootNode},
};
use serde_json::Value;

/// Fails with the reason why the file can't be changed safely.
pub type Edit<T = ()> = Result<T, String>;

/// Comments and trailing commas, but none of the further liberties that no client takes.
const DIALECT: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// The text after `change`; the very same text if no setting changed.
pub fn edit(text: &str, change: impl FnOnce(&CstObject) -> Edit) -> Edit<String> {
    let (document, root) = parse(text)?;
    let before = root.to_string();
    change(&root)?;
    Ok(if root.to_string() == before { text.to_owned() } else { document.to_string() })
}

pub fn settings(text: &str) -> Edit<Value> {
    Ok(parse(text)?.1.to_serde_value().unwrap_or_default())
}

fn parse(text: &str) -> Edit<(CstRootNode, CstObject)> {
    let document = CstRootNode::parse(text, &DIALECT).map_err(|error| error.to_string())?;
    let root = document.object_value_or_create().ok_or("it doesn't hold a JSON object")?;
    Ok((document, root))
}

/// The object under `key`, created if need be.
pub fn object(parent: &CstObject, key: &str) -> Edit<CstObject> {
    require_unique(parent, key)?;
    parent.object_value_or_create(key).ok_or_else(|| format!("{key:?} isn't an object"))
}

/// The array under `key`, created if need be.
pub fn array(parent: &CstObject, key: &str) -> Edit<CstArray> {
    require_unique(parent, key)?;
    parent.array_value_or_create(key).ok_or_else(|| format!("{key:?} isn't an array"))
}

/// We would change the first of two, and the client would read the last.
fn require_unique(parent: &CstObject, key: &str) -> Edit {
    let count = parent.properties().iter().filter(|property| property.decoded_name().as_deref() == Some(key)).count();
    if count > 1 { Err(format!("{key:?} appears twice")) } else { Ok(()) }
}

pub fn set(parent: &CstObject, key: &str, value: Value) {
    match parent.get(key) {
        Some(old) if old.value().and_then(|old| old.to_serde_value()).as_ref() == Some(&value) => {}
        Some(old) => old.set_value(input(&value)),
        None => drop(parent.append(key, input(&value))),
    }
}

/// Removes `outer.inner`, and `outer` too if that leaves nothing in it.
pub fn remove_within(parent: &CstObject, outer: &str, inner: &str) {
    let Some(holder) = parent.get(outer) else { return };
    if let Some(object) = holder.object_value()
        && let Some(property) = object.get(inner)
    {
        property.remove();
        if is_blank(&object) {
            holder.remove();
        }
    }
}

/// Whether an object or array holds nothing, not even a comment.
pub fn is_blank(node: &impl Display) -> bool {
    node.to_string().chars().all(|char| char.is_whitespace() || "{}[]".contains(char))
}

pub fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(*value),
        Value::Number(value) => CstInputValue::Number(value.to_string()),
        Value::String(value) => CstInputValue::String(value.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(map) => CstInputValue::Object(map.iter().map(|(key, item)| (key.clone(), input(item))).collect()),
    }
}
