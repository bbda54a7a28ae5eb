//! Tool calls that wait for their results, since one that failed or was refused did nothing.

use jiff::Timestamp;
use serde_json::Value;

use super::Timed;
use crate::tool_call;

/// More than any client runs at once.
const WAITING: usize = 64;

#[derive(Default)]
pub struct Calls(Vec<Call>);

pub struct Call {
    pub id: String,
    pub at: Timestamp,
    pub name: String,
    pub input: Value,
}

impl Call {
    pub fn events(self, response: &Value) -> Vec<Timed> {
        tool_call(&self.name, &self.input, response).into_iter().map(|event| (self.at, event)).collect()
    }
}

impl Calls {
    /// Keeps a call that is of any use. Gives the events of those that it can't wait for any longer.
    pub fn begin(&mut self, call: Call) -> Vec<Timed> {
        let given_up = if self.0.len() == WAITING { self.unanswered() } else { Vec::new() };
        self.0.extend((!tool_call(&call.name, &call.input, &Value::Null).is_empty()).then_some(call));
        given_up
    }

    /// Where ids repeat, an earlier call's result has been lost.
    pub fn end(&mut self, id: &Value) -> Option<Call> {
        Some(self.0.remove(self.0.iter().rposition(|call| *id == call.id)?))
    }

    /// A conversation may be cut off between an edit and its result, so these count as done.
    pub fn unanswered(&mut self) -> Vec<Timed> {
        self.0.drain(..).flat_map(|call| call.events(&Value::Null)).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
