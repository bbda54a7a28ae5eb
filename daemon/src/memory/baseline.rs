//! A past run, kept so that a new failure can say when it last passed.

use hookctl_capture::digest;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    coverage::Coverage,
    failure::{Failure, TreeRef},
};

/// Beyond this, a suite's passing tests are only counted.
const NAMED_PASSES: usize = 5000;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Baseline {
    pub at: Timestamp,
    /// The run's entry.
    pub run: String,
    pub tree: TreeRef,
    pub coverage: Coverage,
}

impl Baseline {
    pub fn new(at: Timestamp, run: String, tree: TreeRef, mut coverage: Coverage) -> Self {
        if coverage.passes.len() > NAMED_PASSES {
            (coverage.passes, coverage.every_pass_named) = Default::default();
        }
        Self { at, run, tree, coverage }
    }

    /// A later run with the same key tells all that this one does.
    pub fn key(&self) -> String {
        let Coverage { scope, tools, others, complete, status, .. } = &self.coverage;
        digest(
            serde_json::json!([
                scope.command,
                scope.cwd,
                scope.skipped,
                tools,
                others,
                complete,
                status,
                self.tree.position.branch
            ])
            .to_string(),
        )
    }

    /// Where passes are listed, a test that isn't among them didn't exist yet.
    pub fn had_passing(&self, failure: &Failure) -> bool {
        match failure.name.is_some() && self.coverage.every_pass_named {
            true => self.coverage.names_as_passing(failure),
            false => self.coverage.clears(failure, 0),
        }
    }
}
