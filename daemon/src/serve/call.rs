//! A tool call: its arguments as models really send them, and its answer as an agent gets it.

use hookctl_wire::{
    Error, Result, limits,
    op::Op,
    text::{clip, head},
};
use serde_json::{Map, Value, json};

use super::tools::{TOOLS, Tool, Type};
use crate::{
    ops::{self, Caller, Daemon},
    render,
};

pub struct ToolCall {
    op: Op,
    pub repo: Option<String>,
    page: usize,
    /// Some clients add arguments of their own, so an unknown one is pointed out and not refused.
    ignored: Option<String>,
}

pub fn find(name: &str) -> Result<&'static Tool> {
    TOOLS.iter().find(|tool| tool.name == name || (tool.name, name) == ("git_branch", "git_branches")).ok_or_else(
        || {
            Error::invalid(format!("there is no tool {:?}", clip(name, 80)))
                .hint(format!("The tools are {}.", TOOLS.map(|tool| tool.name).join(", ")))
        },
    )
}

impl ToolCall {
    pub fn decode(name: &str, mut given: Map<String, Value>) -> Result<Self> {
        let tool = find(name)?;
        let mut arguments = Map::new();
        if name == "git_branches" {
            arguments.insert("remote".into(), true.into());
        }
        for (parameter, kind, _) in tool.parameters().chain([("page", Type::Number, "")]) {
            match given.remove(parameter).filter(|value| !value.is_null() && value != "") {
                Some(value) => drop(arguments.insert(parameter.into(), coerce(parameter, kind, value)?)),
                None if kind == Type::Needed => {
                    return Err(Error::invalid(format!("`{parameter}` is missing or empty")).hint(usage(tool)));
                }
                None => {}
            }
        }
        let page = arguments.get("page").and_then(Value::as_u64).unwrap_or(1) as usize;
        if page == 0 {
            return Err(Error::invalid("there is no page 0").hint("Pages count from 1."));
        }
        let unknown = Vec::from_iter(given.into_iter().map(|(name, _)| name)).join(", ");
        Ok(Self {
            repo: arguments.get("repo").and_then(Value::as_str).map(str::to_owned),
            page,
            ignored: (!unknown.is_empty()).then(|| format!("[Ignored: {}. {}]", clip(&unknown, 60), usage(tool))),
            op: serde_json::from_value(json!({tool.op: arguments}))?,
        })
    }

    pub fn answer(self, daemon: &Daemon, caller: Caller) -> Result<String> {
        let caller = Caller { page: self.page, cwd: None, ..caller };
        let text = render::for_agent(&ops::run(daemon, &caller, self.op)?, self.page)?;
        let ignored = self.ignored.filter(|note| text.len() + note.len() < limits::ANSWER_BYTES);
        Ok(ignored.into_iter().fold(text, |text, note| text + "\n" + &note))
    }
}

/// An error may repeat what was sent, so it is capped like any answer.
pub fn explain(error: &Error) -> String {
    let hint = error.hint.as_deref().map_or(String::new(), |hint| format!("\n{}", head(hint, 12_000)));
    format!("{}{hint}", clip(&error.message, 2000))
}

fn usage(tool: &Tool) -> String {
    format!("{} takes {}.", tool.name, tool.parameters().map(|(name, ..)| name).collect::<Vec<_>>().join(", "))
}

fn coerce(name: &str, kind: Type, value: Value) -> Result<Value> {
    let text = |value: &Value| match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    };
    let list = |items: &[Value]| items.iter().map(text).collect::<Option<Vec<_>>>().map(Value::from);
    let (coerced, wanted) = match (kind, &value) {
        (Type::Text | Type::Needed | Type::OneOf(_), _) => (text(&value).map(Value::from), "a string"),
        (Type::Number, _) => {
            let number = text(&value)
                .and_then(|text| text.trim().parse::<f64>().ok())
                .filter(|number| *number >= 0.0 && number.fract() == 0.0);
            (number.map(|number| Value::from(number as u32)), "a whole number, not negative")
        }
        (Type::Flag, Value::Bool(_)) => (Some(value.clone()), ""),
        (Type::Flag, _) => {
            let flag = text(&value).and_then(|text| match text.trim().to_lowercase().as_str() {
                "true" | "1" | "yes" => Some(true),
                "false" | "0" | "no" => Some(false),
                _ => None,
            });
            (flag.map(Value::from), "true or false")
        }
        (Type::List, Value::Array(items)) => (list(items), "a list of strings"),
        (Type::List, _) => {
            let split = |text: String| match serde_json::from_str::<Vec<Value>>(&text) {
                Ok(items) => list(&items),
                Err(_) => Some(text.split(',').map(str::trim).filter(|item| !item.is_empty()).collect()),
            };
            (text(&value).and_then(split), "a list of strings")
        }
    };
    coerced.ok_or_else(|| {
        Error::invalid(format!("`{name}` is {}", clip(&value.to_string(), 100))).hint(format!("It must be {wanted}."))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decode(name: &str, arguments: Value) -> Result<Value> {
        let call = ToolCall::decode(name, serde_json::from_value(arguments).unwrap())?;
        Ok(serde_json::to_value(call.op).unwrap())
    }

    #[test]
    fn numbers_flags_and_lists_may_arrive_as_strings() {
        let log = decode("git_log", json!({"max_count": "5", "follow": "True", "ref": 1234567, "path": null})).unwrap();
        assert_eq!(
            [&log["git_log"]["max_count"], &log["git_log"]["follow"], &log["git_log"]["ref"]],
            [&json!(5), &json!(true), &json!("1234567")]
        );
        for tags in [json!("a, b"), json!("[\"a\",\"b\"]"), json!(["a", "b"])] {
            assert_eq!(decode("search_memory", json!({"tags": tags})).unwrap()["search"]["tags"], json!(["a", "b"]));
        }
        assert_eq!(decode("git_log", json!({"max_count": -1})).unwrap_err().message, "`max_count` is -1");
    }

    #[test]
    fn every_parameter_reaches_its_operation() {
        for tool in &TOOLS {
            let sample = |kind| match kind {
                Type::Number => json!(7),
                Type::Flag => json!(true),
                Type::List => json!(["x"]),
                _ => json!("x"),
            };
            let arguments: Map<_, _> =
                tool.parameters().map(|(name, kind, _)| (name.to_owned(), sample(kind))).collect();
            let op = decode(tool.name, arguments.clone().into()).unwrap();
            for (name, value) in arguments.iter().filter(|(name, _)| !["page", "repo"].contains(&name.as_str())) {
                assert_eq!(&op[tool.op][name], value, "{} {name}", tool.name);
            }
        }
    }
}
