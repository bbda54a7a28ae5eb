//! A Python project of 100 modules with 20 functions each, a test for every function, and what pytest says of it.

use std::fmt::Write;

pub const MODULES: usize = 100;
pub const FUNCTIONS: usize = 20;
pub const LINES_OF_A_FUNCTION: usize = 7;

/// For each function, the edits that last wrote its three changing lines.
#[derive(Clone, Default)]
pub struct Module(pub [[u32; 3]; FUNCTIONS]);

pub fn source_path(module: usize) -> String {
    format!("shop/area{}/part{module}.py", module / 10)
}

pub fn test_path(module: usize) -> String {
    format!("tests/test_part{module}.py")
}

pub fn line(module: usize, function: usize, place: usize, edit: u32) -> String {
    format!("    total = rule_{module}_{function}_{place}(order, total, limit={edit})")
}

impl Module {
    pub fn source(&self, module: usize) -> String {
        let function = |(number, edits): (usize, &[u32; 3])| {
            let body = [0, 1, 2].map(|place| line(module, number, place, edits[place])).join("\n");
            format!(
                "def step_{number}(order):\n    total = order.base({module}, {number})\n{body}\n    return total\n\n"
            )
        };
        self.0.iter().enumerate().map(function).collect()
    }
}

pub fn tests(module: usize) -> String {
    let test =
        |number| format!("def test_step_{number}():\n    assert part{module}.step_{number}(ORDER) == {number}\n\n");
    (0..FUNCTIONS).map(test).collect()
}

/// What `pytest -q` prints for that many tests, of which these in one module fail because of an edit.
pub fn pytest(ran: usize, module: usize, failing: &[usize], edit: u32) -> String {
    let (path, mut log) = (test_path(module), "F".repeat(failing.len()) + &".".repeat(FUNCTIONS) + " [100%]\n");
    if failing.is_empty() {
        return log + &format!("{ran} passed in 0.52s\n");
    }
    log += "=========== FAILURES ===========\n";
    for test in failing {
        let _ = write!(
            log,
            "___________ test_step_{test} ___________\n\n    def test_step_{test}():\n\
             >       assert part{module}.step_{test}(ORDER) == {test}\nE       assert {edit} == {test}\n\n\
             {path}:{}: AssertionError\n",
            test * 3 + 2
        );
    }
    log += "=========== short test summary info ===========\n";
    for test in failing {
        let _ = writeln!(log, "FAILED {path}::test_step_{test} - assert {edit} == {test}");
    }
    log + &format!("{} failed, {} passed in 0.52s\n", failing.len(), ran - failing.len())
}
