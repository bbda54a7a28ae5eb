//! Arguments with which a runner runs nothing: it prints its version, a list or a plan, or tends its own files.

use super::arguments::is_among;
use crate::text;

const EVERYWHERE: &str = "--help -h -help --version --collect-only --co --fixtures --listTests --list --list-tests -list \
    --init --showConfig --print-config --dry-run --gtest_list_tests --show-only";

/// Programs, their flags and their subcommands. A letter means something else to each: `-v` is jest's version, but
/// makes pytest verbose.
const BY_PROGRAM: &[(&str, &str, &str)] = &[
    (
        "pytest py.test",
        "-V -VV --markers --collectonly --funcargs --fixtures-per-test --setup-plan --setup-only --cache-show",
        "",
    ),
    (
        "tox",
        "-l -a -lv -av --listenvs --listenvs-all --showconfig --help-ini --notest",
        "list l config c devenv d depends de exec e quickstart q schema",
    ),
    ("nox", "-l --list-sessions --install-only", ""),
    ("hatch", "--show", ""),
    ("mypy", "-V", ""),
    ("ruff", "--show-files --show-settings", ""),
    ("flake8", "--bug-report", ""),
    ("pylint", "--long-help --help-msg --list-msgs --list-msgs-enabled --generate-rcfile --generate-toml-config", ""),
    ("pyright", "--createstub", ""),
    ("jest", "-v --clearCache", ""),
    ("vitest", "-v --clearCache", "list init"),
    ("mocha", "-V --list-interfaces --list-reporters", "init"),
    ("tap", "-v --versions", "help version list config plugin"),
    ("tsc vue-tsc", "-v -? --all --listFilesOnly --clean --dry", ""),
    ("eslint", "-v --env-info --inspect-config", ""),
    ("stylelint", "-v", ""),
    ("oxlint", "-V --rules", ""),
    ("npm", "-v", ""),
    ("turbo", "--dry --graph", ""),
    ("go", "-n", ""),
    ("staticcheck", "-version -explain -list-checks", ""),
    ("rspec", "-v", ""),
    ("rubocop", "-v -V --verbose-version -L --list-target-files --show-cops --auto-gen-config", ""),
    ("rake", "-V -T --tasks -D --describe -P --prereqs -W --where -n", ""),
    (
        "phpunit pest",
        "--list-suites --list-groups --list-test-files --list-tests-xml --check-version --generate-configuration --migrate-configuration",
        "",
    ),
    ("phpstan", "-V", "help list clear-result-cache dump-parameters diagnose"),
    ("prove", "-V -D --dry -H --man", ""),
    ("shellcheck", "-V --list-optional", ""),
    ("zig", "-l --list-steps --fetch", ""),
    ("ctest", "-N --print-labels --list-presets", ""),
    ("gcc g++ cc c++ clang clang++", "-E -M -MM -###", ""),
    ("make gmake", "-v -n --just-print --recon -q --question -qp -pq -np -pn -t --touch", ""),
    ("ninja", "-n -t", ""),
    ("just", "-V -l -n -s --show --summary --dump --evaluate", ""),
    ("task", "-l -a --list-all -n --dry --summary --status", ""),
    ("mvn mvnw", "-v", ""),
    ("gradle gradlew", "-v -m", "help tasks dependencies dependencyInsight"),
];

pub fn runs_nothing(program: &str, arguments: &[&str]) -> bool {
    let has = |arguments: &[&str], flags| arguments.iter().any(|word| is_among(text::before(word, "="), flags));
    // What follows `--` is for another program: `npm test -- -v`.
    let own = arguments.split(|word| *word == "--").next().unwrap_or_default();
    has(arguments, EVERYWHERE)
        || matches!((program, own), ("swift", ["test", "list" | "-l", ..]) | ("dotnet", ["test", .., "-t"]))
        || BY_PROGRAM.iter().any(|(programs, flags, subcommands)| {
            is_among(program, programs) && (has(own, flags) || own.first().is_some_and(|it| is_among(it, subcommands)))
        })
}
