//! What `sync` carries between clones, and how they come to agree.

use serde_json::json;

use crate::{
    fixture::{Repo, Team, finish},
    storm,
    text::{assert_has, assert_lacks, pytest, source},
};

pub const REF: &str = "refs/hookctl/memory";

pub fn decisions(repo: &Repo) -> Vec<String> {
    let mut messages = repo.search(&["--type", "decision", "--limit", "100"]);
    messages.sort();
    messages
}

fn hide(repo: &Repo, id: &str) {
    repo.ctl(&["call", "forget", &json!({"id": id}).to_string()]).ok();
}

fn run_suite(repo: &Repo, result: &str, flags: &[&str]) -> String {
    let capture = [&["capture", "test", "--command", "pytest -v"], flags].concat();
    let done = repo.ctl_with_input(&capture, pytest(&[("test_sum", result)]));
    done.stderr.clone() + &done.ok()
}

/// All that the state folder's copy of the ref holds, reachable or not.
fn mirrored(repo: &Repo) -> String {
    let mirror = repo.world.state_files().into_iter().find(|file| file.ends_with("team.git/HEAD"));
    let read = |head: std::path::PathBuf| {
        let mut git = repo.command("git");
        finish(
            git.arg("--git-dir").arg(head.parent().unwrap()).args(["cat-file", "--batch", "--batch-all-objects"]),
            b"",
        )
        .ok()
    };
    mirror.map(read).unwrap_or_default()
}

#[test]
fn nothing_leaves_unasked_and_nothing_private_ever() {
    let team = Team::new(&[]).with(2, &[]);
    let (one, two) = (team.member(0), team.member(1));
    one.note(
        &format!("Prices are in cents, see {}/shop.py", one.path.display()),
        &["--files", "shop.py::total", "--pin"],
    );
    let private = one.note("The quokka is doomed", &["--private"]);
    one.note("The quokka is safe", &["--supersedes", &private]);
    run_suite(&one, "FAILED", &["--private"]);
    one.write("draft.py", "wombat = 1\n");
    run_suite(&one, "PASSED", &[]);

    let listed = one.ctl(&["sync", "--dry-run"]).ok();
    assert_has(
        &listed,
        &["Would send 1 note to file://", "Prices are in cents, see ./shop.py", "The latest run stays here"],
    );
    assert_has(&one.ctl(&["sync"]).refused(), &["--yes"]);
    assert_eq!(team.origin().try_git(&["rev-parse", "--verify", "-q", REF]).code, Some(1));
    team.sync(&[0, 1]);
    assert_lacks(&team.everything_shared(), &["quokka", "wombat", "draft.py", "test_sum", &one.world.path("")]);

    let note = &two.json(&["recall", "shop.py"])["entries"][0];
    assert_eq!(
        (&note["author"], &note["pinned"], &note["files"][0]["symbol"]),
        (&json!("Dev 0"), &json!(false), &json!("total"))
    );
    assert_has(&two.ctl(&["recall"]).ok(), &["; Dev 0, just now)"]);
    assert_eq!([two.search(&["--author", "dev 0"]).len(), two.search(&["--author", "Dev 1"]).len()], [1, 0]);

    one.git(&["remote", "set-url", "origin", &format!("{}/", team.origin().path.display())]);
    assert_has(&one.ctl(&["sync"]).refused(), &["hasn't been confirmed"]);
}

#[test]
fn hiding_restoring_and_stating_again_travel() {
    let team = Team::new(&["--object-format=sha256"]).with(2, &[]);
    let (one, two) = (team.member(0), team.member(1));
    let old = one.note("Deploy weekly", &[]);
    team.sync(&[0, 1]);
    hide(&two, &old);
    team.sync(&[1, 0]);
    assert_eq!(decisions(&one), [""; 0]);
    one.ctl(&["restore", &old]).ok();
    team.sync(&[0, 1]);
    assert_eq!(decisions(&two), ["Deploy weekly"]);

    two.note("Deploy daily", &["--supersedes", &old]);
    team.sync(&[1, 0]);
    assert_eq!(decisions(&one), ["Deploy daily"]);
    assert_eq!(one.note("Deploy weekly", &[]), old);
    team.sync(&[0, 1]);
    assert_eq!(decisions(&two), ["Deploy daily", "Deploy weekly"]);
}

#[test]
fn no_teammate_hides_or_replaces_a_pinned_rule() {
    let team = Team::new(&[]).with(2, &[]);
    let (one, two) = (team.member(0), team.member(1));
    let [first, second] = ["Never skip tests", "Never force a push"].map(|rule| one.note(rule, &["--pin"]));
    team.sync(&[0, 1]);
    two.note("Skip tests", &["--supersedes", &first]);
    hide(&two, &second);
    team.sync(&[1, 0]);
    assert_eq!(decisions(&one), ["Never force a push", "Never skip tests", "Skip tests"]);
    one.ctl(&["unpin", &first, &second]).ok();
    team.sync(&[0, 1]);
    assert_eq!([decisions(&one), decisions(&two)], [["Skip tests"]; 2]);
}

#[test]
fn the_same_note_from_two_clones_shows_once_and_is_corrected_once() {
    let team = Team::new(&[]).with(3, &[]);
    let [first, second] = [0, 1].map(|number| team.member(number).note("Prices are floats", &[]));
    team.sync(&[1, 0, 1, 2]);
    for number in 0..3 {
        assert_eq!(team.member(number).json(&["search", "floats"])["results"].as_array().unwrap().len(), 1);
        assert_eq!(team.member(number).note("Prices are floats", &[]), first);
    }
    team.member(1).note("Prices are in cents", &["--supersedes", &second]);
    team.sync(&[1, 0]);
    assert_eq!(decisions(&team.member(0)), ["Prices are in cents"]);
}

#[test]
fn of_two_notes_that_replace_each_other_one_stands() {
    let team = Team::new(&[]).with(2, &[]);
    let [tabs, spaces] = ["Use tabs", "Use spaces"].map(|message| team.member(0).note(message, &[]));
    team.sync(&[0, 1]);
    team.member(0).note("Use tabs", &["--supersedes", &spaces]);
    team.member(1).note("Use spaces", &["--supersedes", &tabs]);
    team.sync(&[0, 1, 0]);
    assert_eq!([decisions(&team.member(0)), decisions(&team.member(1))], [["Use tabs"]; 2]);
}

#[test]
fn an_author_erases_everywhere_and_anyone_else_hides() {
    let team = Team::new(&[]).with(3, &[]);
    let (one, two, three) = (team.member(0), team.member(1), team.member(2));
    let [slip, other] = ["The customer is Wombat", "Numbat is next"].map(|message| one.note(message, &[]));
    team.sync(&[0, 1, 2]);
    let before = team.origin().git(&["rev-parse", REF]);
    two.ctl(&["export", "--output", "../old.json"]).ok();
    assert_has(&one.ctl(&["forget", &slip]).ok(), &["erases it for the team"]);
    assert_has(&two.ctl(&["forget", &other]).ok(), &["hides it for the team"]);
    assert_has(&two.ctl(&["sync", "--dry-run"]).ok(), &["1 change"]);
    team.sync(&[0, 1, 2, 0]);
    two.ctl(&["import", "../old.json"]).ok();

    assert_lacks(&team.everything_shared(), &["Wombat"]);
    for repo in [&one, &two, &three] {
        assert_eq!((decisions(repo), repo.world.files_holding("Wombat")), (vec![], vec![]));
        assert_lacks(&mirrored(repo), &["Wombat"]);
    }
    assert_eq!(
        (three.json(&["show", &other])["hidden"].clone(), two.world.files_holding("Numbat")),
        (json!(true), vec![])
    );
    one.ctl(&["restore", &other]).ok();
    team.sync(&[0, 1, 2]);
    assert_eq!([decisions(&two).len(), decisions(&three).len()], [0, 1]);

    team.origin().git(&["update-ref", REF, &before]);
    team.sync(&[2]);
    assert_lacks(&team.everything_shared(), &["Wombat"]);
}

#[test]
fn an_author_with_a_new_name_still_erases_and_the_nameless_are_not_one_person() {
    let team = Team::new(&[]).with(3, &[]);
    (1..3).for_each(|member| drop(team.member(member).git(&["config", "--global", "--unset", "user.name"])));
    let [named, nameless] =
        [(0, "By name"), (1, "By nobody")].map(|(member, text)| team.member(member).note(text, &[]));
    team.sync(&[0, 1, 2]);
    team.member(0).git(&["config", "user.name", "Dev Zero"]);
    assert_has(&team.member(0).ctl(&["forget", &named]).ok(), &["erases it for the team"]);
    assert_has(&team.member(2).ctl(&["forget", &nameless]).ok(), &["hides it for the team"]);
    assert_has(&team.member(2).ctl(&["restore", &nameless[..10]]).refused(), &["still hold the text"]);
    assert_has(&team.member(1).ctl(&["forget", &nameless]).ok(), &["erases it for the team"]);
}

#[test]
fn neither_an_old_export_nor_a_private_twin_hides_a_note_for_the_team() {
    let team = Team::new(&[]).with(2, &[]);
    let (one, export) = (team.member(0), team.members[0].path("export.json"));
    let restored = one.note("Restored", &[]);
    hide(&one, &restored);
    team.sync(&[0]);
    one.ctl(&["export", "--format", "json", "--output", &export]).ok();
    one.ctl(&["restore", &restored]).ok();
    let private = one.note("Twin", &["--private"]);
    team.member(1).note("Twin", &[]);
    team.sync(&[1, 0]);
    one.ctl(&["import", &export]).ok();
    one.ctl(&["forget", &private]).ok();
    team.sync(&[0, 1]);
    assert_eq!(decisions(&team.member(1)), ["Restored", "Twin"]);
}

#[test]
fn a_note_without_an_author_belongs_to_whoever_first_syncs_it() {
    let team = Team::new(&[]).with(2, &[]);
    let entry = json!({
        "id": "a".repeat(32), "type": "decision", "message": "From before", "agent": "user", "created_at": "2026-06-01T12:00:00Z",
    });
    for repo in [0, 1].map(|number| team.member(number)) {
        repo.write("../old.json", json!({"format": "hookctl-export", "version": 1, "entries": [entry]}).to_string());
        repo.ctl(&["import", "../old.json"]).ok();
    }
    team.sync(&[1]);
    assert_eq!(team.member(0).json(&["sync", "--yes"])["sent"]["changes"], 0);
    assert_eq!([0, 1].map(|number| team.member(number).json(&["show", "aaaa"])["author"].clone()), ["Dev 1"; 2]);
}

#[test]
fn a_note_finds_its_lines_after_a_squash_that_its_author_never_sees() {
    let team = Team::new(&[]).with(2, &[]);
    let (one, two) = (team.member(0), team.member(1));
    one.git(&["switch", "-q", "-c", "feature"]);
    let early = one.note("Rates are cached", &[]);
    team.sync(&[0]);
    one.commit("Add rates", &[("rates.rs", &source("rate", 12))]);
    let late = one.note("Rate five is special", &["--files", "rates.rs:5-6"]);
    team.sync(&[0, 1]);
    let is_elsewhere = || [&early, &late].map(|id| two.json(&["show", id])["elsewhere"] == true);
    assert_eq!(is_elsewhere(), [true; 2]);

    two.commit("Feature, squashed", &[("rates.rs", &(source("head", 3) + &source("rate", 11)))]);
    let file = &two.json(&["show", &late])["files"][0];
    assert_eq!((is_elsewhere(), &file["lines"], &file["state"]), ([false; 2], &json!([8, 9]), &json!("current")));
    two.commit("Rewrite", &[("rates.rs", &source("other", 12))]);
    assert_eq!(is_elsewhere(), [false; 2]);
}

#[test]
fn ci_says_what_the_trunk_fails_and_its_command_is_never_offered() {
    let team = Team::new(&[]).with(1, &[]).with(1, &["--depth", "1"]);
    let (one, ci) = (team.member(0), team.member(1));
    ci.git(&["checkout", "-q", "--detach"]);
    run_suite(&ci, "FAILED", &[]);
    ci.ctl(&["run", "--", "echo", "deploy to wombat"]).ok();
    team.sync(&[1, 0]);
    assert_lacks(&team.everything_shared(), &["wombat"]);
    let failure = &one.json(&["failures"])["failures"][0];
    assert_eq!((&failure["author"], &failure["rerun"]), (&json!("Dev 1"), &json!(null)));
    assert_has(&one.ctl(&["tested"]).ok(), &["`pytest -v` failed for Dev 1"]);

    one.git(&["switch", "-q", "-c", "feature"]);
    one.commit("Work", &[("other.py", "x = 1\n")]);
    assert_has(&run_suite(&one, "FAILED", &[]), &["test_sum is inherited"]);
    assert_eq!(one.json(&["sync"])["sent"]["runs"], 0);
    one.git(&["push", "-q", "origin", "feature"]);
    assert_eq!(one.json(&["sync"])["sent"]["runs"], 1);

    for repo in [&one, &ci] {
        let run = repo.json(&["search", "--type", "test"])["results"][0]["id"].clone();
        repo.ctl(&["forget", run.as_str().unwrap()]).ok();
    }
    team.sync(&[1, 0, 1]);
    assert_lacks(&team.everything_shared(), &["41 == 42"]);
    assert_eq!(
        [one.world.files_holding("41 == 42"), ci.world.files_holding("41 == 42")],
        [Vec::<std::path::PathBuf>::new(), Vec::new()]
    );
}

#[test]
fn clones_agree_through_kills_and_outages() {
    assert!(!storm::run(3, 14, 1).kept.is_empty());
}
