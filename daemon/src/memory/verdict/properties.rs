//! Random days of work in the model, in which the truth is known at every step.

use std::{collections::BTreeSet, sync::Arc};

use fastrand::Rng;
use jiff::Timestamp;

use super::{
    Failure, Here, Progress, State, Verdict, Work,
    capping::{self, Live},
    evidence::{self, Base, Origin},
    failures,
    model::{Model, PARTS, SUITE, value},
    reads::Reads,
    verdict,
};
use crate::memory::{facts::Facts, repository::Repository};

const STEPS: usize = 60;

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

#[test]
fn a_verdict_that_is_carried_over_is_the_one_that_would_be_worked_out() {
    let (mut carried, mut over_runs, mut over_commits) = (0, 0, 0);
    for seed in 300..400 {
        let (mut model, mut random) = (Model::new(), Rng::with_seed(seed));
        let (mut last, mut facts) = (None::<(Facts, Here, Vec<_>, Vec<(Failure, Verdict)>)>, Facts::default());
        for number in 1..=2 * STEPS as u32 {
            step(&mut model, &mut random, number);
            facts = facts.with_runs(model.runs.clone());
            let (here, mut others) = (model.here(), Repository::branches(&model));
            others.retain(|(name, _)| Some(name) != here.branch.as_ref());
            let is_shared = others.iter().any(|(_, tip)| Some(tip) == here.content.commit.as_ref());
            let work = Work::new(&facts, &model, &here);
            let judged = failures(&facts, |_, _| None).into_iter().map(|it| (verdict(&it, &work), it));
            let mut now: Vec<_> = judged.map(|(verdict, failure)| (failure, verdict)).collect();
            if let Some((old, was, branches, verdicts)) = &last
                && *branches == others
                && (was.content.commit == here.content.commit || !is_shared)
                && let Some(progress) = Progress::between((old, was), (&facts, &here), &model)
            {
                for (failure, fresh) in &mut now {
                    let earlier = verdicts.iter().find(|(it, _)| it.ids == failure.ids);
                    let Some(kept) = earlier.and_then(|(it, verdict)| progress.carry(verdict, it, failure)) else {
                        continue;
                    };
                    let said = |it: &Verdict| Verdict { reads: Reads::default(), ..it.clone() };
                    assert_eq!(said(&kept), said(fresh), "seed {seed}, step {number}");
                    *fresh = kept;
                    carried += 1;
                    over_runs += usize::from(progress.has_new_runs());
                    over_commits += usize::from(was.content.commit != here.content.commit);
                }
            }
            last = Some((facts.clone(), here, others, now));
        }
    }
    assert!(carried > 1000 && over_runs > 200 && over_commits > 50, "{carried}, {over_runs}, {over_commits}");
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
