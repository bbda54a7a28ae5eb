//! `failures` and `resolve`.

use hookctl_capture::redact::tidy;
use hookctl_wire::{Error, Result, limits};
use jiff::{SignedDuration, Timestamp};

use super::{
    answer::{Answer, FailureView, Removal},
    entries::{self, Item},
    view::View,
};

/// A failure unseen for longer is no longer brought up unasked.
const FRESH: SignedDuration = SignedDuration::from_hours(14 * 24);

pub fn list(view: &View, test: Option<&str>, all: bool) -> Result<Answer> {
    limits::check_size("test's name", test.unwrap_or_default(), limits::QUERY_BYTES)?;
    let mut failures = view.read(|memory| memory.failures(all))?;
    if let Some(test) = test.map(str::to_lowercase) {
        failures.retain(|failure| {
            let name = failure.name.as_ref().unwrap_or(&failure.message);
            let spellings = [format!("{}::{name}", failure.suite), failure.file.clone().unwrap_or_default()];
            spellings.iter().any(|spelling| spelling.to_lowercase().contains(&test))
                || test.ends_with(&name.to_lowercase())
        });
    }
    Ok(Answer::Failures { failures: view.describe_failures(failures)? })
}

/// The open and flaky failures that are worth mentioning unasked.
pub fn pressing(view: &View) -> Result<Vec<FailureView>> {
    let mut failures = view.read(|memory| memory.failures(false))?;
    failures.retain(|failure| Timestamp::now().duration_since(failure.last_seen) < FRESH);
    let mut failures = view.describe_failures(failures)?;
    failures.retain(|failure| failure.file.as_ref().is_none_or(|file| view.exists(file)));
    if failures.iter().any(|failure| failure.elsewhere) {
        let refs = view.look.refs()?;
        failures.retain(|failure| {
            !failure.elsewhere || failure.branch.as_ref().is_some_and(|branch| refs.branch(branch).is_some())
        });
    }
    Ok(failures)
}

pub fn resolve(view: &View, typed: &str, message: Option<&str>) -> Result<Answer> {
    limits::check_size("message", message.unwrap_or_default(), limits::MESSAGE_BYTES)?;
    let _intake = view.repo.intake.lock();
    let Item::Failure(mut failure) = entries::find(view, typed)? else {
        return Err(Error::invalid(format!("{typed} is an entry, not a failure"))
            .hint("`hookctl failures` lists what can be resolved."));
    };
    failure.resolve(Timestamp::now(), tidy(message.unwrap_or_default()));
    view.write(|memory| memory.put_failure(&failure))?;
    Ok(Answer::Removed { id: failure.id, how: Removal::Resolved, quoted_in: None })
}
