//! What a daemon has worked out for one state of a repository, and keeps for the next.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::{
    fixture::{Repo, Team, World},
    text::pytest,
};

const PARTS: usize = 3;
const HOMES: [&str; 3] = ["cart.py", "sums.py", "totals.py"];
const TOTAL: &str = "\
def total(items):
    prices = [item.price for item in items]
    log('adding', prices)
    return sum(prices)
";

/// Test `N` fails while `partN.py` doesn't say 0.
fn test(repo: &Repo) {
    let is_sound = |part| std::fs::read_to_string(repo.path.join(format!("part{part}.py"))).unwrap() == "return 0\n";
    let names = Vec::from_iter((0..PARTS).map(|part| format!("test_part{part}")));
    let results =
        names.iter().enumerate().map(|(part, name)| (&**name, if is_sound(part) { "PASSED" } else { "FAILED" }));
    repo.ctl_with_input(&["capture", "test", "--command", "pytest -v"], pytest(&Vec::from_iter(results))).ok();
}

fn put_total(repo: &Repo, home: &str) {
    for file in HOMES {
        repo.write(file, format!("import {}\n{}", &file[..4], if file == home { TOTAL } else { "" }));
    }
}

fn step(repo: &Repo, random: &mut Rng, number: usize) {
    let branches = repo.git_lines(&["branch", "--format=%(refname:short)"]);
    let (part, branch) = (format!("part{}.py", random.usize(..PARTS)), &**random.choice(&branches).unwrap());
    // Git refuses some of these, which is as much a part of a day.
    let git = |args: &[&str]| drop(repo.try_git(args));
    match random.usize(..14) {
        0 | 1 => (repo.write(part, format!("return {number}\n")), test(repo)).1,
        2 | 3 => (repo.write(part, "return 0\n"), test(repo)).1,
        4 | 5 => drop(repo.commit("Go on", &[(&format!("feature{number}.py"), "pass\n")])),
        6 => git(&["switch", "-qc", &format!("topic{number}")]),
        7 => git(&["switch", "-q", branch]),
        8 => git(&["merge", "-q", "-Xtheirs", "--no-edit", branch]),
        9 => (git(&["merge", "-q", "-Xtheirs", "--squash", branch]), git(&["commit", "-qm", "Squash"])).1,
        10 => git(&["branch", "-qD", branch]),
        11 => git(&["commit", "-qa", "--amend", "-m", &format!("Amended {number}")]),
        12 => git(&["checkout", "-q", "."]),
        _ => put_total(repo, random.choice(HOMES).unwrap()),
    }
}

fn answers(repo: &Repo, note: &str) -> Value {
    let failures = repo.json(&["failures", "--all"])["failures"].take();
    let said = |it: &Value| json!([it["name"], it["state"], it["elsewhere"], it["exact"], it["branch"], it["run"]]);
    json!([Vec::from_iter(failures.as_array().unwrap().iter().map(said)), repo.json(&["show", note])["files"]])
}

#[test]
fn a_daemon_that_has_followed_a_day_answers_as_a_new_one_does() {
    let (world, mut random) = (World::new(), Rng::with_seed(1));
    let main = world.repo("shop");
    (0..PARTS).for_each(|part| main.write(format!("part{part}.py"), "return 0\n"));
    put_total(&main, HOMES[0]);
    main.commit("Add", &[("test_shop.py", "def test_part0(): ...\ndef test_part1(): ...\ndef test_part2(): ...\n")]);
    let note = main.note("Totals are in cents", &["--files", "cart.py::total"]);
    let worktrees = [main.worktree("side"), main];
    let mut states = std::collections::BTreeSet::new();
    for number in 1..=90 {
        step(&worktrees[usize::from(random.usize(..4) > 0)], &mut random, number);
        let followed = worktrees.each_ref().map(|repo| answers(repo, &note));
        if number % 5 == 0 {
            world.stop_daemon();
            assert_eq!(followed, worktrees.each_ref().map(|repo| answers(repo, &note)), "step {number}");
        }
        states.extend(followed[1][0].as_array().unwrap().iter().map(|it| format!("{} {}", it[1], it[2])));
        states.insert(followed[1][1][0]["path"].to_string());
    }
    assert!(states.len() >= 6, "the day was too dull to show anything: {states:?}");
}

fn shop_with_a_note(world: &World) -> (Repo<'_>, String) {
    let repo = world.repo("shop");
    put_total(&repo, "cart.py");
    repo.commit("Add", &[]);
    let note = repo.note("Totals are in cents", &["--files", "cart.py::total"]);
    (repo, note)
}

#[test]
fn code_that_was_lost_is_found_once_a_commit_brings_it_back_elsewhere() {
    let world = World::new();
    let (repo, note) = shop_with_a_note(&world);
    let place = || {
        let file = &repo.json(&["show", &note])["files"][0];
        json!([file["path"], file["lines"]])
    };
    put_total(&repo, "");
    let without = repo.commit("Drop", &[]);
    assert_eq!(place(), json!(["cart.py", null]));
    for home in ["sums.py", "totals.py"] {
        put_total(&repo, home);
        repo.commit("Move", &[]);
        assert_eq!(place(), json!([home, [2, 5]]));
    }
    repo.write("totals.py", "");
    repo.git(&["commit", "-q", "--allow-empty", "-m", "Meanwhile"]);
    assert_eq!(place(), json!(["cart.py", null]));
    repo.git(&["checkout", "-q", "."]);
    assert_eq!(place(), json!(["totals.py", [2, 5]]));
    repo.git(&["switch", "-q", "--detach", &without]);
    assert_eq!(place(), json!(["cart.py", null]));
}

#[test]
fn code_in_a_file_that_was_renamed_at_the_first_look_is_found_once_that_is_undone() {
    let world = World::new();
    let (repo, note) = shop_with_a_note(&world);
    put_total(&repo, "sums.py");
    repo.commit("Move", &[]);
    repo.git(&["mv", "sums.py", "money.py"]);
    assert_eq!(repo.json(&["show", &note])["files"][0]["path"], "money.py");
    repo.git(&["reset", "-q", "--hard"]);
    assert_eq!(repo.json(&["show", &note])["files"][0]["path"], "sums.py");
}

fn state(repo: &Repo) -> Value {
    let failure = &repo.json(&["failures", "--all"])["failures"][0];
    json!([failure["state"], failure["elsewhere"]])
}

#[test]
fn a_teammates_pass_counts_once_its_commit_is_pulled() {
    let team = Team::new(&[]).with(2, &[]);
    let (one, two) = (team.member(0), team.member(1));
    one.commit("Test", &[("test_shop.py", "def test_sum(): ...\ndef test_tax(): ...\n")]);
    let log = pytest(&[("test_sum", "FAILED"), ("test_tax", "PASSED")]);
    one.ctl_with_input(&["capture", "test", "--command", "pytest -v test_shop.py"], log).ok();
    one.commit("Go on", &[("a.py", "pass\n")]);
    one.git(&["push", "-q"]);

    two.git(&["pull", "-q"]);
    two.git(&["rm", "-q", "test_shop.py"]);
    two.commit("Drop the tests", &[]);
    two.ctl_with_input(&["capture", "test", "--command", "pytest -q"], ". [100%]\n1 passed in 0.04s\n").ok();
    two.commit("Go on", &[("b.py", "pass\n")]);
    two.git(&["push", "-q"]);
    team.sync(&[1, 0]);
    assert_eq!(state(&one), json!(["open", false]));
    one.git(&["pull", "-q"]);
    assert_eq!(state(&one), json!(["fixed", false]));
}

#[test]
fn a_squash_whose_blob_a_partial_clone_lacked_is_found_once_that_is_fetched() {
    let world = World::new();
    let text = |first: &str, last: &str| format!("{first}\nb\nc\nd\n{last}\n");
    let origin = world.init("origin");
    origin.commit("Add", &[("part.py", &text("a", "e")), ("test_shop.py", "def test_sum(): ...\n")]);
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    world.at("").git(&["clone", "-q", "--filter=blob:none", &format!("file://{}", world.path("origin")), "shop"]);
    let repo = world.at("shop");
    repo.install();
    repo.git(&["switch", "-qc", "topic"]);
    repo.commit("Break", &[("part.py", &text("broken", "e"))]);
    repo.ctl_with_input(&["capture", "test", "--command", "pytest -v"], pytest(&[("test_sum", "FAILED")])).ok();
    origin.commit("Squash", &[("part.py", &text("broken", "other"))]);
    origin.commit("Go on", &[("part.py", &text("rewritten", "other"))]);
    repo.git(&["switch", "-q", "main"]);
    repo.git(&["pull", "-q"]);
    assert_eq!(state(&repo), json!(["open", true]));
    repo.git(&["log", "-p"]);
    repo.write("part.py", text("rewritten", "edited"));
    assert_eq!(state(&repo), json!(["open", false]));
}
