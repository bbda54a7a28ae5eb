//! Single entries by id, and the store as a whole: `show`, `stats` and `prune`.

use hookctl_wire::{Error, Result, text::clip};

use super::Request;
use crate::{
    answer::{Answer, FailureView},
    dates::{self, Day},
    finding::commits,
    git::objects,
    memory::{entry::Entry, facts::Remark},
    notes::{self, saving::refuse_if_pinned},
    verdicts::{self, Detail, upkeep},
};

const SHORTEST_ID: usize = 4;

pub enum Item {
    Entry(Box<Entry>),
    Failure(Box<FailureView>),
}

impl Item {
    pub fn id(&self) -> &str {
        match self {
            Self::Entry(entry) => &entry.id,
            Self::Failure(failure) => &failure.id,
        }
    }
}

fn unknown(typed: &str) -> Error {
    Error::invalid(format!("no entry or failure has the id {:?}", clip(typed, 80)))
        .hint("Search, recall and the list of failures show ids.")
}

pub fn prefix(typed: &str) -> Result<String> {
    let id = typed.trim().trim_matches(['[', ']', '#']).to_ascii_lowercase();
    if id.len() >= SHORTEST_ID && id.bytes().all(|digit| digit.is_ascii_hexdigit()) {
        Ok(id)
    } else {
        Err(unknown(typed))
    }
}

fn lookup(request: &Request, typed: &str) -> Result<Option<Item>> {
    let id = prefix(typed)?;
    let (entries, facts) = (request.tree.repo.read(|memory| memory.entries_by_id(&id))?, request.tree.repo.facts()?);
    let has_had = |remark: &Remark| matches!(remark, Remark::Id(old) if old.starts_with(&id));
    let failures =
        match facts.sightings.keys().any(|it| it.starts_with(&id) || facts.remarks_on(it).iter().any(has_had)) {
            true => verdicts::ask(request.tree, &request.daemon.verdicts, |all| {
                all.by_id(&id).into_iter().map(|case| all.describe(case, Detail::Whole)).collect()
            })?,
            false => Vec::new(),
        };
    if entries.len() + failures.len() > 1 {
        return Err(
            Error::invalid(format!("several ids start with {id}")).hint("Give more of it; `--json` shows whole ids.")
        );
    }
    Ok(entries
        .into_iter()
        .map(|it| Item::Entry(it.into()))
        .chain(failures.into_iter().map(|it| Item::Failure(it.into())))
        .next())
}

pub fn find(request: &Request, typed: &str) -> Result<Item> {
    lookup(request, typed)?.ok_or_else(|| unknown(typed))
}

/// An entry that is to be superseded.
pub fn replaceable(request: &Request, typed: &str, by_agent: bool) -> Result<Entry> {
    let Item::Entry(entry) = find(request, typed)? else {
        return Err(
            Error::invalid(format!("{typed} is a failure, which can't be superseded")).hint("Resolve it instead.")
        );
    };
    if by_agent {
        refuse_if_pinned(&entry)?;
    }
    Ok(*entry)
}

pub fn show(request: &Request, typed: &str) -> Result<Answer> {
    let tree = request.tree;
    Ok(match lookup(request, typed)? {
        Some(Item::Entry(entry)) => Answer::Entry(notes::describe(tree, *entry, true)?.into()),
        Some(Item::Failure(failure)) => Answer::Failure(failure),
        None => {
            // Search gives commits as entries, with their hashes for ids.
            let commit = objects::commit(tree.look.layout(), &tree.look.git, &prefix(typed)?)?;
            let (history, id) = commit.and_then(|commit| tree.indexed(&commit)).ok_or_else(|| unknown(typed))?;
            Answer::Entry(commits::as_entry(tree, &history, id)?.into())
        }
    })
}

pub fn stats(request: &Request) -> Result<Answer> {
    let tree = request.tree;
    let (by_type, by_agent) = tree.repo.read(|memory| Ok((memory.count_by_type()?, memory.count_by_agent()?)))?;
    let count =
        |all: &verdicts::Verdicts| Ok(all.cases(|_, _| true).iter().filter(|it| !it.verdict.is_fixed()).count());
    let open_failures = verdicts::ask(tree, &request.daemon.verdicts, count)?;
    Ok(Answer::Stats { entries: by_type.values().sum(), by_type, by_agent, open_failures })
}

pub fn prune(Request { tree, daemon, .. }: &Request, older_than: &str, dry_run: bool) -> Result<Answer> {
    let cutoff = dates::parse(older_than, Day::Start)?;
    let conversations = crate::conversations::commits::prune(tree, &daemon.additions, cutoff, dry_run)?;
    let _intake = tree.repo.intake.lock();
    let failures = upkeep::prune(tree, cutoff, dry_run)?;
    let entries = tree.repo.write(|memory| memory.prune(cutoff, dry_run))?;
    if !dry_run && entries + failures + conversations > 0 {
        tree.repo.store()?.compact()?;
    }
    Ok(Answer::Pruned { entries, failures, conversations, dry_run })
}
