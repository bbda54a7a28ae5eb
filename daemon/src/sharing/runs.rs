//! Runs, fixes and failures in an export.
//!
//! A failure's record is what 0.1.0 reads, with its state as it was for whoever exported it. Later versions take only
//! its `remarks`, and work the state out from the runs.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    sync::Arc,
};

use hookctl_capture::{
    FailureId, RunId, WorktreeId, digest,
    redact::MARK,
    snapshot::{Position, Snapshot},
};
use hookctl_wire::{Error, Result, limits};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    checks::{self, BLOB, HASH, ID, decode},
    landings::Landings,
    selection::Selection,
};
use crate::{
    answer::{FailureView, Imported},
    memory::{
        content::Content,
        facts::{Difference, Facts, Fix, Remark, Sighting},
        run::{Failed, Names, Run},
        upgrade::{self, Origin, Record, Scope},
    },
    repos::Successors,
    store::{Memory, Sql},
};

/// Failures and those that passed on retry, of which a run keeps 1,000 each.
const FAILURES: usize = 2001;

#[derive(Serialize, Deserialize)]
pub struct FailureRecord {
    #[serde(flatten)]
    pub record: Record,
    /// Absent from what 0.1.0 wrote.
    pub remarks: Option<BTreeMap<FailureId, Vec<Remark>>>,
}

impl FailureRecord {
    pub fn new(facts: &Facts, ids: &[FailureId], shown: Sighting, view: FailureView) -> Self {
        let (run, failed) = (&facts.runs[shown.run], facts.failed(shown));
        let (tests, skipped) = (run.ran() + run.counts.skipped, run.counts.skipped);
        let record = Record {
            tool: failed.tool.clone(),
            suite: failed.suite.clone(),
            files: run.files.clone(),
            scope: Scope { command: view.command.clone(), cwd: view.cwd, tests, skipped, runner: None },
            sightings: vec![upgrade::Tree {
                snapshot: run.content.id.to_string(),
                position: Position { commit: run.content.commit.clone(), branch: run.branch.clone() },
                is_dirty: !run.content.is_clean(),
                ..Default::default()
            }],
            id: view.id,
            name: view.name,
            file: view.file,
            line: view.line,
            message: view.message,
            command: view.command,
            state: view.state,
            run: view.run,
            count: view.count,
            first_seen: view.first_seen,
            last_seen: view.last_seen,
            last_pass: view.last_pass,
            fix: view.fix,
            resolution: view.resolution,
            ..Record::default()
        };
        Self { record, remarks: Some(ids.iter().map(|id| (id.clone(), facts.remarks_on(id).to_vec())).collect()) }
    }
}

#[derive(Serialize, Deserialize)]
struct RunRecord {
    #[serde(flatten)]
    run: Run,
    #[serde(flatten)]
    landings: Landings,
    #[serde(default)]
    failed: Vec<Failed>,
    /// Most runs of a suite name the same tests, so the names are written once and then known by their digest.
    names_digest: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    names: Option<Names>,
}

/// A record that needs no other.
pub(super) fn whole(run: Run) -> Result<Value> {
    let (failed, names) = (run.failed.to_vec(), Some(Names::clone(&run.names)));
    let names_digest = digest(serde_json::to_vec(&names)?);
    Ok(serde_json::to_value(RunRecord { run, landings: Landings::default(), failed, names_digest, names })?)
}

/// Gives `add` each run and then each fix, with the name of its list. Only the `taken` failures are in them.
pub fn write(
    memory: &Memory,
    facts: &Facts,
    successors: &Successors,
    taken: &BTreeSet<&FailureId>,
    mut add: impl FnMut(&str, Option<Value>) -> Result<()>,
) -> Sql<()> {
    // The id of a file with a weak password in it could be matched by guessing, and so could ids made from that.
    let mut hidden = HashMap::new();
    for Content { id, edits, tree, .. } in facts.runs.iter().map(|run| &run.content) {
        for blob in edits.iter().filter_map(|edit| Some(&edit.version.as_ref()?.blob)) {
            if let Some(text) = memory.text(blob)?.filter(|text| text.contains(MARK)) {
                hidden.insert(blob.to_string(), digest(&text));
                hidden.extend(tree.iter().map(|tree| (tree.to_string(), digest(&text))));
                hidden.insert(id.to_string(), String::new());
            }
        }
    }
    let without_secrets = |mut record: Value, hidden: &HashMap<String, String>| {
        checks::each_string(&mut record, "", &|_, text| {
            hidden.get(text).into_iter().for_each(|it| it.clone_into(text))
        });
        record
    };
    let (mut written, mut failing) = (HashSet::new(), HashSet::new());
    add("runs", None)?;
    for run in &facts.runs {
        let mut run = run.without(|failed| !taken.contains(&failed.id));
        failing.extend((!run.failed.is_empty()).then(|| run.content.id.clone()));
        if hidden.contains_key(run.content.id.as_str()) {
            let Content { commit, edits, .. } = decode(without_secrets(serde_json::to_value(&run.content)?, &hidden))?;
            let content = Content::new(commit, edits, false);
            hidden.insert(std::mem::replace(&mut run.content, content).id.into(), run.content.id.to_string());
        }
        let names_digest = digest(serde_json::to_vec(&*run.names)?);
        let record = RunRecord {
            landings: Landings {
                landed_in: run.content.commit.iter().flat_map(|it| successors.of(it)).collect(),
                ..Landings::default()
            },
            failed: run.failed.to_vec(),
            names: written.insert(names_digest.clone()).then(|| Names::clone(&run.names)),
            names_digest,
            run,
        };
        add("runs", Some(serde_json::to_value(record)?))?;
    }
    add("fixes", None)?;
    let fixes = BTreeMap::from_iter(facts.fixes.values().map(|fix| ((&fix.failing, &fix.passing), &**fix)));
    for fix in fixes.into_values().filter(|fix| failing.contains(&fix.failing)) {
        let fix = Fix { patch: memory.patch(fix)?.unwrap_or_default(), ..fix.clone() };
        add("fixes", Some(without_secrets(serde_json::to_value(fix)?, &hidden)))?;
    }
    Ok(())
}

pub struct Reader<'a> {
    memory: &'a Memory<'a>,
    selection: &'a Selection,
    before: &'a Facts,
    /// The [`detail`] of each run that is here, and whether it was run here.
    known: HashMap<RunId, (usize, bool)>,
    names: HashMap<String, Arc<Names>>,
    old_records: Vec<Record>,
    new_failures: BTreeSet<FailureId>,
    runs: u64,
}

/// An export of 0.1.0 has no snapshots, and says nothing of how one failure's runs were ordered among another's.
struct Exported(FailureId);

impl Origin for Exported {
    fn snapshot(&self, _: &str) -> Option<Snapshot> {
        None
    }

    fn worktree(&self, name: &str) -> WorktreeId {
        WorktreeId::of(&self.0, name)
    }
}

/// A filtered export lacks some of a run's failures, and one by 0.1.0 lacks its edits.
fn detail(run: &Run) -> usize {
    run.failed.len() + run.content.edits.len()
}

fn check_difference(Difference { commits, files, .. }: &Difference) -> Result<()> {
    checks::hex(commits, HASH).and_then(|()| checks::paths(files))
}

impl<'a> Reader<'a> {
    pub fn new(memory: &'a Memory<'a>, selection: &'a Selection, before: &'a Facts) -> Self {
        let known = before.runs.iter().map(|run| (run.id.clone(), (detail(run), run.is_local))).collect();
        let (names, old_records, new_failures) = Default::default();
        Self { memory, selection, before, known, names, old_records, new_failures, runs: 0 }
    }

    pub fn add_failure(&mut self, value: Value) -> Sql<()> {
        let landings =
            value["sightings"].as_array().into_iter().flatten().map(decode::<Landings>).collect::<Result<Vec<_>>>()?;
        let FailureRecord { record, remarks } = decode(value)?;
        checks::hex([&record.id], ID)?;
        checks::hex(record.sightings.iter().flat_map(|seen| &seen.position.commit), HASH)?;
        checks::hex(landings.iter().flat_map(Landings::hashes), HASH)?;
        checks::paths(record.file.iter().chain(&record.files))?;
        record.fix.iter().try_for_each(check_difference)?;
        if record.sightings.is_empty() {
            return Err(Error::invalid("a failure has no sightings").into());
        }
        let Some(remarks) = remarks else {
            for (seen, landings) in record.sightings.iter().zip(landings) {
                landings.store(self.memory, seen.position.commit.as_ref())?;
            }
            self.old_records.extend((!self.memory.is_erased(&record.id)?).then_some(record));
            return Ok(());
        };
        // Those of a failure that no stored run has are swept at the end.
        remarks.iter().try_for_each(|(id, remarks)| remarks.iter().try_for_each(|remark| self.add_remark(id, remark)))
    }

    fn add_remark(&self, id: &FailureId, remark: &Remark) -> Sql<()> {
        match remark {
            Remark::Id(old) => checks::hex([old], ID)?,
            Remark::Earlier { fix, .. } => fix.iter().try_for_each(check_difference)?,
            Remark::Resolved { message, .. } => checks::size("message", message, limits::MESSAGE_BYTES)?,
            Remark::Tally { .. } => {}
        }
        // Ours may differ from theirs only in the paths that an export shortens.
        let is_ours = |ours: &Remark| match (ours, remark) {
            (Remark::Resolved { runs: a, .. }, Remark::Resolved { runs: b, .. }) => a == b,
            (a, b) => matches!((a, b), (Remark::Earlier { .. }, Remark::Earlier { .. })),
        };
        if !self.before.remarks_on(id).iter().any(is_ours) {
            self.memory.add_remark(id, remark)?;
        }
        Ok(())
    }

    pub fn add_run(&mut self, value: Value) -> Sql<()> {
        let RunRecord { mut run, landings, failed, names_digest, names } = decode(value)?;
        self.names.extend(names.map(|names| (names_digest.clone(), Arc::new(names))));
        run.names = self
            .names
            .get(&names_digest)
            .cloned()
            .ok_or_else(|| Error::invalid("a run refers to names that no earlier run gave"))?;
        limits::check_count("failures", failed.len(), FAILURES)?;
        limits::check_count("uncommitted files", run.content.edits.len(), hookctl_capture::snapshot::FILES)?;
        checks::hex([&run.id], ID)
            .and(checks::hex([&run.entry], ID))
            .and(checks::hex(failed.iter().map(|it| &it.id), ID))?;
        checks::hex(run.content.commit.iter().chain(landings.hashes()), HASH)?;
        checks::hex(run.content.edits.iter().filter_map(|edit| Some(&edit.version.as_ref()?.blob)), BLOB)?;
        let sources =
            Vec::from_iter(failed.iter().filter_map(Failed::source_file).filter(|path| !path.starts_with(['/', '.'])));
        checks::paths(failed.iter().flat_map(|it| &it.file).chain(&sources).chain(&run.files))?;
        checks::paths(run.content.edits.iter().map(|edit| &edit.path))?;
        let Content { commit, edits, tree, exact, .. } = run.content;
        (run.content, run.failed) = (Content { tree, ..Content::new(commit, edits, exact) }, Arc::new(failed));
        if self.selection.takes_runs() {
            landings.store(self.memory, run.content.commit.as_ref())?;
        }
        self.store(&run)
    }

    /// A run that is here already is replaced only by a fuller copy.
    fn store(&mut self, run: &Run) -> Sql<()> {
        let mut unwanted = BTreeSet::new();
        for failed in run.failed.iter() {
            let is_erased = !self.before.sightings.contains_key(&failed.id) && self.memory.is_erased(&failed.id)?;
            unwanted.extend((is_erased || !self.selection.takes_failure(failed, run)).then_some(&failed.id));
        }
        let mut run = run.without(|failed| unwanted.contains(&failed.id));
        run.is_local = false;
        let is_new = self.known.get(&run.id).is_none_or(|&(ours, is_local)| !is_local && ours < detail(&run));
        if is_new && self.selection.takes_runs() && !self.memory.is_erased(&run.entry)? {
            let unknown =
                run.failed.iter().map(|it| it.id.clone()).filter(|id| !self.before.sightings.contains_key(id));
            self.new_failures.extend(unknown);
            self.runs += 1;
            self.memory.put_run(&run)?;
        }
        Ok(())
    }

    pub fn added_runs(&self) -> u64 {
        self.runs
    }

    pub fn add_fix(&self, value: Value) -> Sql<()> {
        let fix: Fix = decode(value)?;
        checks::hex(&fix.commits, HASH)?;
        checks::paths(fix.files.iter().chain(fix.edits.iter().flat_map(|edits| edits.iter()).map(|edit| &edit.path)))?;
        self.memory.add_fix(&fix)
    }

    pub fn finish(mut self, counts: &mut Imported) -> Sql<()> {
        for upgraded in upgrade::failures(&std::mem::take(&mut self.old_records), |record| Exported(record.id.clone()))
        {
            upgraded.runs.iter().try_for_each(|run| self.store(run))?;
            upgraded.remarks.iter().try_for_each(|remark| self.memory.add_remark(&upgraded.id, remark).map(drop))?;
            upgraded.fix.iter().try_for_each(|fix| self.memory.add_fix(fix))?;
        }
        (counts.failures, counts.runs) = (self.new_failures.len() as u64, self.runs);
        Ok(())
    }
}
