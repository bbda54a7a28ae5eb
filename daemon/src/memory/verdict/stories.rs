//! Each rule, as a short story about `test_part0` in the model.

use hookctl_runners::{Report, Test};

use super::{
    evidence,
    model::{Model, SUITE},
};

/// `open`, `fixed` or `flaky`, and `elsewhere` or `exact` if it is.
fn said(model: &Model) -> String {
    let say = model.judge(&model.facts(), 0, |failure, verdict, work| {
        let place = [(verdict.elsewhere, " elsewhere"), (verdict.exact_run(failure, work).is_some(), " exact")]
            .into_iter()
            .find(|it| it.0);
        format!("{}{}", evidence::state(failure, verdict, work).name(), place.map_or("", |it| it.1))
    });
    say.unwrap()
}

/// Broken in `main`'s last commit, and seen to be.
fn broken() -> Model {
    let mut model = Model::new();
    model.set(0, 1).commit().test();
    model
}

#[test]
fn a_fix_holds_through_further_edits_until_it_is_discarded_stashed_or_reverted() {
    let mut model = broken();
    assert_eq!(said(model.set(0, 0)), "open");
    assert_eq!(said(model.test()), "fixed exact");
    assert_eq!(said(model.write("part0.py", "return int() + 0\n")), "fixed");
    assert_eq!(said(model.set(0, 0).stash()), "open exact");
    assert_eq!(said(model.pop().commit()), "fixed exact");
    assert_eq!(said(model.revert().write("other.py", "x")), "open");
}

#[test]
fn discarding_a_fix_of_a_second_breakage_leads_back_to_the_first() {
    let mut model = Model::new();
    model.set(0, 1).commit().set(0, 2).test().set(0, 0).test();
    assert_eq!(said(model.discard()), "open elsewhere");
}

#[test]
fn scratch_files_and_attempts_that_did_not_help_are_no_part_of_a_fix() {
    let mut model = broken();
    model.write("part1.py", "return 0\nprint()\n").test().set(0, 0).write("scratch.py", "x").test();
    assert_eq!(said(model.set(1, 0).remove("scratch.py")), "fixed");
}

#[test]
fn a_part_of_a_fix_that_a_later_pass_did_without_is_no_longer_needed() {
    let mut model = broken();
    model
        .write("part0.py", "return 0\n")
        .write("part1.py", "return 0\nprint()\n")
        .write("part2.py", "return 0\nx\ny\n")
        .test();
    assert_eq!(said(model.set(1, 0)), "open");
    assert_eq!(said(model.test().write("other.py", "x")), "fixed");
}

#[test]
fn a_fix_on_a_branch_comes_with_its_merge_or_its_squash() {
    for land in [Model::merge, Model::squash] {
        let mut model = broken();
        model.switch("repair").set(0, 0).test().commit().switch("main").write("other.py", "x").commit();
        assert_eq!(said(&model), "open");
        let elsewhere = model
            .judge(&model.facts(), 0, |failure, it, work| evidence::fix_elsewhere(failure, it, work).unwrap().0)
            .unwrap();
        assert_eq!((elsewhere.branch.as_str(), &elsewhere.commits[..]), ("repair", &["2".into()][..]));
        assert_eq!(said(land(&mut model, "repair")), "fixed");
        assert_eq!(said(model.write("part0.py", "return int() + 0\n").commit()), "fixed");
        assert_eq!(said(model.set(0, 1).commit()), "open");
        assert!(
            model.judge(&model.facts(), 0, |failure, _, work| evidence::earlier_fix(failure, work)).unwrap().is_some()
        );
    }
}

#[test]
fn a_failure_on_a_branch_comes_with_its_work_whatever_passed_meanwhile() {
    for land in [Model::merge, Model::squash] {
        let mut model = Model::new();
        model.switch("risky").set(0, 1).test().commit().switch("main").write("other.py", "x").commit().test();
        assert_eq!(said(&model), "open elsewhere");
        assert_eq!(said(land(&mut model, "risky")), "open");
    }
}

#[test]
fn a_failure_and_its_fix_survive_a_rebase_and_an_amend() {
    let mut model = Model::new();
    model.write("other.py", "x").commit().enter(1).set(0, 1).commit().test().rebase("main");
    assert_eq!(said(&model), "open");
    assert_eq!(said(model.set(0, 0).amend().test().write("more.py", "x").amend()), "fixed");
}

#[test]
fn an_edit_that_was_undone_is_fixed_but_one_that_was_stashed_is_not_over() {
    let mut model = Model::new();
    assert_eq!(said(model.set(0, 1).test().discard()), "open elsewhere");
    assert_eq!(said(model.test()), "fixed exact");
    assert_eq!(said(model.enter(1)), "fixed elsewhere");
    assert_eq!(said(model.enter(0).set(0, 2)), "fixed");
    assert_eq!(said(model.test().stash().test().pop().set(0, 3)), "open");
}

#[test]
fn a_pass_on_older_work_fixes_nothing() {
    let mut model = broken();
    model.enter(1).test().merge("main").write("other.py", "x");
    assert_eq!(said(&model), "open");
}

#[test]
fn where_work_cannot_order_two_runs_their_worktree_does_and_else_the_failure_counts() {
    for (worktree, wanted) in [(0, "fixed"), (1, "open")] {
        let mut model = broken();
        model.switch("repair").switch("main").write("other.py", "x").commit().test().switch("repair");
        model.enter(worktree).merge("repair").set(0, 0).commit().test();
        let branch = model.tree().branch.clone();
        assert_eq!(said(model.enter(0).switch("main").merge(&branch)), wanted);
    }
    let mut model = broken();
    model.enter(1).merge("main").run("pytest -q", &[0, 1, 2], |report| report.failures.clear());
    assert_eq!(said(&model), "open exact");
}

#[test]
fn two_flips_on_one_content_are_flaky_until_ten_passes_in_a_row() {
    let pass = |model: &mut Model| _ = model.run("pytest -q", &[0, 1, 2], |report| report.failures.clear());
    let mut model = broken();
    pass(&mut model);
    assert_eq!(said(&model), "fixed exact");
    assert_eq!(said(model.test()), "flaky exact");
    (0..9).for_each(|_| pass(&mut model));
    assert_eq!(said(&model), "flaky exact");
    pass(&mut model);
    assert_eq!(said(&model), "fixed exact");
    assert_eq!(said(model.test()), "open exact");
    assert_eq!(
        said(Model::new().set(0, 1).run("pytest", &[0], |it| it.retried = std::mem::take(&mut it.failures))),
        "flaky exact"
    );
}

#[test]
fn another_question_neither_fixes_it_nor_makes_it_flaky() {
    let mut model = broken();
    for _ in 0..2 {
        model.run("DB=none pytest", &[0, 1, 2], |report| report.failures.clear()).test();
    }
    assert_eq!(said(model.set(0, 0).run("DB=none pytest", &[0, 1, 2], |_| ())), "open");
}

/// Whether this run, after the repair, passes the test.
fn passes(command: &str, parts: &[usize], change: fn(&mut Report)) -> bool {
    said(broken().set(0, 0).run(command, parts, change)) == "fixed exact"
}

fn named(part: usize) -> Test {
    Test { tool: "pytest".into(), suite: SUITE.into(), name: format!("test_part{part}"), ..Test::default() }
}

#[test]
fn a_run_passes_what_it_names_and_what_its_selection_includes() {
    assert!(passes("python -m pytest -xvs", &[0, 1, 2], |_| ()));
    assert!(passes("pytest -k 'part0 or part1'", &[0, 1], |it| it.deselected = 1));
    assert!(passes("pytest test_parts.py::test_part0", &[0], |_| ()));
    assert!(passes("pytest --lf", &[0], |it| it.deselected = 2));
    assert!(passes("pytest test_parts.py test_extras.py -m 'not slow'", &[0, 1, 2], |it| it.deselected = 1));
    assert!(passes("pytest -q", &[0, 1, 2], |it| (it.skipped, it.skips) = (1, vec![named(9)])));
    assert!(passes("./check", &[0], |it| (it.complete, it.passes) = (false, vec![named(0)])));
}

#[test]
fn a_cut_a_crash_a_narrower_run_and_a_skip_that_may_be_it_pass_nothing() {
    assert!(!passes("pytest -q", &[0, 1, 2], |it| it.complete = false));
    assert!(!passes("pytest -q", &[0, 1, 2], |it| it.tools = vec!["jest".into()]));
    assert!(!passes("pytest -k part1", &[1], |it| it.deselected = 2));
    assert!(!passes("pytest test_other.py", &[0, 1, 2], |_| ()));
    assert!(!passes("./check", &[0, 1, 2], |_| ()));
    assert!(!passes("pytest -q", &[1, 2], |it| (it.skipped, it.skips) = (1, vec![named(0)])));
    assert!(!passes("pytest -q", &[1, 2], |it| it.skipped = 1));
    assert!(!passes("pytest -q", &[1, 2], |it| it.deselected = 1));
    assert!(!passes("pytest -v test_parts.py", &[1, 2], |it| it.passes = vec![named(1), named(2)]));
}

#[test]
fn an_unnamed_skip_stands_in_the_way_only_of_a_test_that_is_marked() {
    for (marked, wanted) in [(1, "fixed exact"), (0, "open")] {
        let mut model = Model::new();
        model.set(0, 1).commit().run("pytest test_parts.py::test_part0", &[0], |_| ()).set(0, 0);
        let source = model.tree().files[SUITE]
            .replace(&format!("def test_part{marked}"), &format!("@pytest.mark.skip\ndef test_part{marked}"));
        assert_eq!(said(model.write(SUITE, &source).run("pytest -q", &[1 - marked, 2], |it| it.skipped = 1)), wanted);
    }
}

#[test]
fn a_breakage_that_its_branch_mended_casts_no_doubt_on_an_earlier_fix() {
    let mut model = broken();
    let with_feature = |value: u32| format!("return {value}\ndef feature():\n    first()\n    second()\n    third()\n");
    model.set(0, 0).test().commit().switch("topic").write("part0.py", &with_feature(0)).commit();
    model.write("part0.py", &with_feature(7)).test().write("part0.py", &with_feature(0)).test();
    assert_eq!(said(model.switch("main").merge("topic").write("other.py", "x")), "fixed");
}
