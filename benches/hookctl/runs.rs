//! How much state many runs of one suite leave behind.

use crate::{
    fixture::World,
    measure::{self, median, once},
    table,
};

const TESTS: usize = 100;

pub fn run(count: usize) {
    let world = World::new();
    let repo = world.repo("suite");
    repo.commit("Add the suite", &[("tests/test_all.py", &"pass\n".repeat(TESTS)), ("app.py", "")]);
    let before = measure::state_size(&world);
    // As in real work: an edit every fifth run, and a test that breaks for ten runs in every fifty.
    let took = median(0..count.max(1), |number| {
        if number % 5 == 0 {
            repo.write("app.py", format!("version = {number}\n"));
        }
        let failing = (number % 50 < 10).then_some(number / 50 % TESTS);
        let args =
            ["capture", "test", "--command", "pytest -v", "--exit-code", if failing.is_some() { "1" } else { "0" }];
        once(|| repo.ctl_with_input(&args, log(number, failing)).ok())
    });
    table::start(&format!("{count} runs of {TESTS} tests"), &["Figure", "Value"]);
    table::row("State before", &[before]);
    table::row("State after", &[measure::state_size(&world)]);
    table::row("Entries kept", &[repo.entries().to_string()]);
    table::row("One capture (median)", &[table::time(took)]);
    table::row("Daemon's private memory", &[measure::daemon_memory(&world)]);
}

fn log(run: usize, failing: Option<usize>) -> String {
    let mut log = format!("===== test session starts =====\ncollected {TESTS} items\n\n");
    for test in 0..TESTS {
        let result = if failing == Some(test) { "FAILED" } else { "PASSED" };
        log += &format!("tests/test_all.py::test_{test} {result} [{:>3}%]\n", (test + 1) * 100 / TESTS);
    }
    let seconds = run as f64 / 100.0;
    log + &match failing {
        Some(test) => format!(
            "\n===== short test summary info =====\nFAILED tests/test_all.py::test_{test} - assert {run} == -1\n\
             ===== 1 failed, {} passed in {seconds:.2}s =====\n",
            TESTS - 1
        ),
        None => format!("\n===== {TESTS} passed in {seconds:.2}s =====\n"),
    }
}
