//! Tools whose output has no reader and whose arguments aren't studied, so that no run of theirs is a whole suite.

use super::Purpose::{self, Build, Lint, Test};
use super::arguments::{is_among, operands};

/// Programs and their subcommands; none where the program does only that.
const PURPOSES: &[(&str, &str, Purpose)] = &[
    ("bazel bazelisk buck2 pants", "test coverage", Test),
    ("artisan cabal dart dune flutter forge gleam hatch lein meson ng react-scripts stack zig", "test", Test),
    ("rails", "test t spec test:all test:system test:models test:controllers test:integration", Test),
    ("setup.py x.py", "test", Test),
    ("cypress", "run", Test),
    ("dune", "runtest", Test),
    ("behave bats cucumber gotestsum jasmine nose2 pest", "", Test),
    (
        "bazel bazelisk buck2 cabal dotnet dune flutter forge gleam hatch poetry setup.py stack swift uv x.py",
        "build",
        Build,
    ),
    ("astro next ng nuxt parcel react-scripts vite", "build", Build),
    ("dart lein meson mix", "compile", Build),
    ("zig", "build-exe build-lib build-obj", Build),
    ("astro deno", "check", Lint),
    ("deno next ng pants", "lint", Lint),
    ("dart flutter", "analyze", Lint),
    ("mix", "credo dialyzer", Lint),
    ("biome", "ci", Lint),
    ("pre-commit lefthook", "run", Lint),
    ("actionlint clang-tidy hadolint oxlint phpcs stylelint svelte-check yamllint", "", Lint),
];

/// Formatters, their subcommand, and the flags with which they check files instead of rewriting them.
const FORMAT_CHECKS: &[(&str, &str, &str)] = &[
    ("cargo deno zig", "fmt", "--check"),
    ("black rustfmt", "", "--check"),
    ("isort", "", "--check --check-only -c"),
    ("prettier", "", "--check -c --list-different -l"),
    ("ruff", "format", "--check --diff"),
    ("gofmt", "", "-l -d"),
    ("dotnet", "format", "--verify-no-changes"),
    ("mix", "format", "--check-formatted"),
    ("dart", "format", "--set-exit-if-changed"),
    ("terraform", "fmt", "-check"),
];

pub fn purpose(program: &str, arguments: &[&str]) -> Option<Purpose> {
    let operands: Vec<_> = operands(arguments, "--summary --prefix -p").collect();
    match (program, &operands[..]) {
        ("zig", ["build"] | ["build", "install"]) => Some(Build),
        // The other steps are the project's own, such as `run`.
        ("zig", ["build", steps @ ..]) => steps.iter().any(|step| step.starts_with("test")).then_some(Test),
        ("sbt" | "sbtn", commands) => sbt(commands),
        _ => PURPOSES
            .iter()
            .find(|(programs, subcommands, _)| is_among(program, programs) && starts_with(arguments, subcommands))
            .map(|(.., purpose)| *purpose),
    }
}

pub fn checks_format(program: &str, arguments: &[&str]) -> bool {
    let rewrites = arguments.iter().any(|word| is_among(word, "-w --write"));
    !rewrites
        && FORMAT_CHECKS.iter().any(|(programs, subcommand, flags)| {
            is_among(program, programs)
                && starts_with(arguments, subcommand)
                && arguments.iter().any(|word| is_among(word, flags))
        })
}

fn starts_with(arguments: &[&str], subcommands: &str) -> bool {
    subcommands.is_empty() || operands(arguments, "").next().is_some_and(|word| is_among(word, subcommands))
}

/// Each operand is a command line of sbt's own: `clean`, `core/test`, `"testOnly *Cart"`.
fn sbt(commands: &[&str]) -> Option<Purpose> {
    let tasks = commands.iter().flat_map(|line| line.split(';'));
    let tasks: Vec<_> = tasks.filter_map(|task| task.split_whitespace().next()?.rsplit(['/', ':']).next()).collect();
    [("test testOnly testQuick", Test), ("compile package assembly", Build), ("scalafmtCheck scalafmtCheckAll", Lint)]
        .into_iter()
        .find_map(|(names, purpose)| tasks.iter().any(|task| is_among(task, names)).then_some(purpose))
}
