//! Random days of work in the model, in which the truth is known at every step.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use fastrand::Rng;
use hookctl_capture::CommitId;
use jiff::Timestamp;

use super::{
    Failure, Here, Progress, RefChanges, State, Verdict, Work,
    capping::{self, Live},
    evidence::{self, Base, Origin},
    failures,
    model::{Model, PARTS, SUITE, value},
    reads::Reads,
    verdict,
};
use crate::memory::{facts::Facts, repository::Repository};

const STEPS: usize = 60;
const SEEDS: u64 = 400;

/// Every breakage has a number of its own. Gives the tests that were run.
fn step(model: &mut Model, random: &mut Rng, number: u32) -> Vec<usize> {
    let (part, is_home) = (random.usize(..PARTS), model.current == 0);
    let topics: Vec<_> = model.branches.keys().filter(|name| name.starts_with("topic")).cloned().collect();
    let topic = random.choice(topics);
    let commit = |model: &mut Model| _ = model.write(&format!("feature{number}.py"), &format!("{number}\n")).commit();
    match random.usize(..30) {
        0..4 => _ = model.set(part, number),
        4..8 => _ = model.set(part, 0),
        8..10 => commit(model),
        10 => _ = model.discard(),
        11 => _ = model.enter(1 - model.current),
        12 => _ = model.stash().test().pop(),
        13 if model.head() > 0 && model.tree().branch != "main" => _ = model.amend(),
        14 => _ = model.discard().revert(),
        15..20 => {
            commit(model);
            match (random.usize(..6), topic.filter(|_| is_home)) {
                (0, _) if is_home => model.switch("main").switch(&format!("topic{number}")),
                (1, Some(topic)) => model.switch(&topic),
                (2, Some(topic)) => model.switch("main").merge(&topic),
                (3, Some(topic)) => model.switch("main").squash(&topic),
                (4, _) if is_home => model.switch("main").squash("side"),
                _ if model.tree().branch != "main" => model.rebase("main"),
                _ => model,
            };
        }
        _ => {
            let (command, parts) = match random.usize(..3) {
                0 => (format!("pytest -k part{part}"), vec![part]),
                1 => (format!("pytest {SUITE}::test_part{part}"), vec![part]),
                _ => ("pytest".into(), Vec::from_iter(0..PARTS)),
            };
            model.run(&command, &parts, |_| ());
            return parts;
        }
    }
    Vec::new()
}

fn base_of(model: &Model, facts: &Facts) -> Base {
    let fork = model.fork_from("main");
    Base::new(model.content(fork, model.files_at(fork)), facts)
}

/// All that an answer says of each test in the current worktree.
fn answers(model: &Model, facts: &Facts) -> Vec<Option<String>> {
    let base = base_of(model, facts);
    let answer = |part| {
        model.judge(facts, part, |failure, it, work| {
            let id = |run: usize| &work.run(run).id;
            let origin = it.is_failing_here().then(|| evidence::at_base(failure, it.shown, &base, work).origin);
            let fix = it.fix.filter(|_| !it.elsewhere).map(|fix| (id(fix.failing.run), id(fix.passing)));
            format!(
                "{:?}",
                (
                    evidence::state(failure, it, work),
                    it.elsewhere,
                    it.exact_run(failure, work).is_some(),
                    id(it.shown.run),
                    fix,
                    origin
                )
            )
        })
    };
    (0..PARTS).map(answer).collect()
}

#[test]
fn no_verdict_is_false() {
    for seed in 0..60 {
        let (mut model, mut random, mut seen) = (Model::new(), Rng::with_seed(seed), BTreeSet::new());
        for number in 1..=STEPS as u32 {
            let ran = step(&mut model, &mut random, number);
            let (facts, base) = (model.facts(), model.fork_from("main"));
            for part in 0..PARTS {
                let (now, at_base) = (value(&model.tree().files, part), value(model.files_at(base), part));
                let (has_run, story) = (ran.contains(&part), format!("seed {seed}, step {number}, part {part}"));
                seen.extend((has_run && now > 0).then_some(now));
                let judged = model.judge(&facts, part, |failure, verdict, work| {
                    let state = evidence::state(failure, verdict, work);
                    assert_ne!(state, State::Flaky, "{story}");
                    assert!(state != State::Fixed || !seen.contains(&now), "{story}: broken, and called fixed");
                    assert!(
                        !has_run || verdict.is_failing_here() == (now > 0),
                        "{story}: not what the run has just shown"
                    );
                    if has_run && now > 0 {
                        assert_eq!(facts.failed(verdict.shown).message, format!("assert {now} == 0"), "{story}");
                        match evidence::at_base(failure, verdict.shown, &base_of(&model, &facts), work).origin {
                            Origin::New => assert_eq!(at_base, 0, "{story}"),
                            Origin::Inherited => assert_ne!(at_base, 0, "{story}"),
                            Origin::Unknown => {}
                        }
                    }
                });
                assert!(judged.is_some() || !has_run || now == 0, "{story}");
            }
        }
    }
}

fn day(seed: u64, steps: usize) -> (Model, Rng) {
    let (mut model, mut random) = (Model::new(), Rng::with_seed(seed));
    (1..=steps as u32).for_each(|number| drop(step(&mut model, &mut random, number)));
    (model, random)
}

#[test]
fn any_order_of_arrival_any_duplicate_and_any_clock_give_the_same_answers() {
    for seed in 100..160 {
        let (mut model, mut random) = day(seed, STEPS);
        let mut arrivals: Vec<_> =
            model.runs.iter().chain(model.runs.iter().filter(|_| random.bool())).cloned().collect();
        random.shuffle(&mut arrivals);
        let mut facts = Facts::default();
        for mut run in arrivals {
            Arc::make_mut(&mut run).at = Timestamp::from_second(random.i64(0..4_000_000_000)).unwrap();
            facts = facts.with_runs([facts.runs.clone(), vec![run]].concat());
        }
        for worktree in 0..2 {
            model.enter(worktree);
            assert_eq!(answers(&model, &facts), answers(&model, &model.facts()), "seed {seed}");
        }
    }
}

#[test]
fn capping_drops_runs_and_changes_no_live_worktrees_answer() {
    let (mut all, mut left) = (0, 0);
    for seed in 200..215 {
        let (mut model, _) = day(seed, 3 * STEPS);
        let facts = model.facts();
        let trees = [0, 1].map(|worktree| (model.enter(worktree).here(), base_of(&model, &facts)));
        let live =
            trees.map(|(here, base)| Live { here, base: Some(base), repository: &model, renamed: Default::default() });
        let kept = capping::keep(&facts, &live, |_| true);
        let capped = facts.with_runs(kept.iter().map(|&run| Arc::clone(&facts.runs[run])).collect());
        (all, left) = (all + facts.runs.len(), left + kept.len());
        for worktree in 0..2 {
            model.enter(worktree);
            assert_eq!(answers(&model, &capped), answers(&model, &facts), "seed {seed}");
        }
    }
    assert!(left * 3 < all * 2, "{left} of {all} runs are left");
}

/// What else may happen to a repository between two questions.
fn stir(model: &mut Model, random: &mut Rng, number: u32) {
    let is_free = |name: &&String| name.starts_with("topic") && model.worktrees.iter().all(|it| it.branch != **name);
    let topic = random.choice(Vec::from_iter(model.branches.keys().filter(is_free).cloned()));
    match (random.usize(..12), topic) {
        (0, Some(topic)) => _ = model.branches.remove(&topic),
        (1, Some(topic)) => _ = model.branches.insert(topic, random.usize(..=model.head())),
        (2, _) => _ = model.branches.insert(format!("topic{number}b"), random.usize(..=model.head())),
        (3, _) if model.current == 0 => _ = model.switch(&format!("topic{number}c")),
        (4, _) if model.head() > 0 => {
            let (old, new) = (model.here().content.commit, model.amend().here().content.commit);
            model.rewrites.extend(old.zip(new));
        }
        _ => {}
    }
}

/// One worktree's verdicts, and all that they were worked out from.
struct Asked {
    facts: Facts,
    here: Here,
    branches: BTreeMap<String, CommitId>,
    rewrites: usize,
    verdicts: Vec<(Failure, Arc<Verdict>)>,
}

impl Asked {
    fn changes(&self, model: &Model) -> RefChanges {
        let names = BTreeSet::from_iter(self.branches.keys().chain(model.branches.keys()));
        let old = names.into_iter().map(|name| (name.clone(), self.branches.get(name).cloned()));
        let rewritten = model.rewrites.keys().filter(|_| model.rewrites.len() != self.rewrites).cloned().collect();
        RefChanges {
            has_moved: false,
            branches: old.filter(|(name, old)| *old != model.tip(name)).collect(),
            rewritten,
        }
    }
}

#[test]
fn a_verdict_that_is_carried_over_is_the_one_that_would_be_worked_out() {
    let mut carried = BTreeMap::<_, usize>::new();
    for seed in 300..SEEDS {
        let (mut model, mut random) = (Model::new(), Rng::with_seed(seed));
        let (mut asked, mut facts) = ([None::<Asked>, None], Facts::default());
        for number in 1..=2 * STEPS as u32 {
            step(&mut model, &mut random, number);
            stir(&mut model, &mut random, number);
            let (current, asker) = (model.current, random.usize(..2));
            let here = model.enter(asker).here();
            model.enter(current);
            facts = facts.with_runs(model.runs.clone());
            let work = Work::new(&facts, &model, &here);
            let judged = failures(&facts, |_, _| None).into_iter().map(|it| (Arc::new(verdict(&it, &work)), it));
            let mut verdicts: Vec<_> = judged.map(|(verdict, failure)| (failure, verdict)).collect();
            if let Some(last) = &asked[asker] {
                let changes = last.changes(&model);
                let progress = Progress::between((&last.facts, &last.here), &work, &changes).unwrap();
                for (failure, fresh) in &mut verdicts {
                    let earlier = last.verdicts.iter().find(|(it, _)| it.ids == failure.ids);
                    let Some(kept) = earlier.and_then(|(it, verdict)| progress.carry(verdict, it, failure)) else {
                        continue;
                    };
                    let said = |it: &Verdict| Verdict { reads: Reads::default(), ..it.clone() };
                    assert_eq!(said(&kept), said(fresh), "seed {seed}, step {number}");
                    *fresh = kept;
                    let kinds = [
                        ("runs", progress.has_new_runs()),
                        ("commits", last.here.content.commit != here.content.commit),
                        ("switches", last.here.branch != here.branch),
                        ("other branches", changes.branches.iter().any(|it| Some(&it.0) != here.branch.as_ref())),
                    ];
                    kinds.into_iter().for_each(|(kind, is_it)| *carried.entry(kind).or_default() += usize::from(is_it));
                }
            }
            let branches = Repository::branches(&model).into_iter().collect();
            let (facts, here, rewrites) = (facts.clone(), here.clone(), model.rewrites.len());
            asked[asker] = Some(Asked { facts, here, branches, rewrites, verdicts });
        }
    }
    assert!(carried.values().all(|&count| count > 50), "{carried:?}");
}

#[test]
fn a_deleted_branch_keeps_only_the_runs_that_it_left_failing() {
    let mut model = Model::new();
    for number in 1..=8 {
        let name = format!("topic{number}");
        model.switch(&name).set(0, number).test().set(0, 0).write(&format!("feature{number}.py"), "x\n");
        model.test().commit().switch("main").merge(&name).branches.remove(&name);
    }
    model.switch("given-up").set(1, 9).commit().test().switch("main").branches.remove("given-up");
    let facts = model.facts();
    let base = Some(base_of(&model, &facts));
    let live = [Live { here: model.here(), base, repository: &model, renamed: Default::default() }];
    assert_eq!(Vec::from_iter(capping::keep(&facts, &live, |_| true)), [14, 15, 16]);
}

#[test]
fn a_failing_run_of_a_deleted_branch_stays_only_with_the_pass_that_ended_it() {
    let mut model = Model::new();
    model.switch("given-up").set(0, 1).test().set(0, 0).write("feature.py", "x\n").test().commit();
    model.switch("main").set(0, 2).test().set(0, 0).test().branches.remove("given-up");
    let facts = model.facts();
    let live = [Live { here: model.here(), base: None, repository: &model, renamed: Default::default() }];
    assert_eq!(Vec::from_iter(capping::keep(&facts, &live, |run| run != 0)), [0, 1, 2, 3]);
}
