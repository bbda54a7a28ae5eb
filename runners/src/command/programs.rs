//! What each program is for, and which of its arguments leave the suite whole.

use super::Purpose::{Build, Lint, Test};
use super::wrappers::program;
use super::{Invocation, Purpose};
use crate::text;

/// Arguments known not to narrow a run, separated by spaces. Any other is assumed to. `=` marks a flag with a value.
type Harmless = &'static str;

const ANY: Harmless = "-- -q -qq -v -vv -vvv --quiet --verbose --silent --color --colors --no-color";
const CARGO: Harmless = "--workspace --all --all-features --no-fail-fast --locked --offline --frozen --release \
    --nocapture --no-capture --show-output --include-ignored --color= -j= --jobs= --test-threads= --message-format= \
    --retries= --status-level= --final-status-level= --failure-output= --success-output=";
const CARGO_CHECK: Harmless = "--workspace --all --all-features --all-targets --locked --offline --release \
    --keep-going --color= -j= --jobs= --message-format= -D= -W=";
const PYTEST: Harmless = "-s -l -ra -rA -rf -rs -rfE -sv -vs --tb= -r= -n= --color= --capture= --durations= \
    --junitxml= --junit-xml= --no-header --disable-warnings --showlocals --cov --cov-report= --timeout= --reruns= \
    --ff --strict-markers";
const JEST: Harmless = "--ci --coverage --runInBand -i --no-cache --forceExit --detectOpenHandles --maxWorkers= \
    -w= --reporters= --watchAll=false --passWithNoTests";
const VITEST: Harmless = "run --run --coverage --reporter= --outputFile= --retry= --no-watch --passWithNoTests";
const SCRIPT: Harmless = "-s --run --ci --coverage --runInBand --watchAll=false";
const MAKE: Harmless = "-j -j= -k -s -B --keep-going --no-print-directory";
const JVM: Harmless = "clean test check verify build package install compile assemble -B -o -e -fae -ntp \
    --batch-mode --offline --info --continue --no-daemon --stacktrace --rerun-tasks --console=";

pub fn recognise(words: &[String]) -> Option<Invocation> {
    let (first, rest) = words.split_first()?;
    let arguments: Vec<_> = rest.iter().map(String::as_str).filter(|word| !word.starts_with('+')).collect();
    let inert = "--help -h --version --collect-only --co --fixtures --listTests --list --list-tests -list --init \
        --showConfig --print-config --dry-run --gtest_list_tests --show-only";
    if arguments.iter().any(|argument| is_among(argument, inert)) {
        return None;
    }
    let name = text::before(program(first), "@");
    let (tool, purpose, rest, harmless): (_, _, &[&str], Harmless) = match (name, &arguments[..]) {
        ("cargo", all) => match &all[all.iter().position(|word| !word.starts_with('-'))?..] {
            ["test" | "t", rest @ ..] if rest.contains(&"--no-run") => (Some("rustc"), Build, rest, ""),
            ["test" | "t", rest @ ..] => (Some("cargo-test"), Test, rest, CARGO),
            ["nextest", "run" | "r", rest @ ..] => (Some("nextest"), Test, rest, CARGO),
            ["build" | "b" | "check" | "c", rest @ ..] => (Some("rustc"), Build, rest, CARGO_CHECK),
            ["clippy", rest @ ..] => (Some("rustc"), Lint, rest, CARGO_CHECK),
            _ => return None,
        },
        ("rustc", rest) if has_source(rest) => (Some("rustc"), Build, rest, ""),
        ("pytest" | "py.test", rest) => (Some("pytest"), Test, rest, PYTEST),
        ("unittest", rest) => (Some("unittest"), Test, rest, "discover -b --buffer --locals"),
        ("manage.py" | "django-admin", ["test", rest @ ..]) => (Some("unittest"), Test, rest, "--keepdb --noinput"),
        (script, _) if script.starts_with("test_") && script.ends_with(".py") => (None, Test, &["one file"], ""),
        ("tox" | "nox" | "prove", rest) => (None, Test, rest, ""),
        ("mypy", rest) => (Some("mypy"), Lint, rest, ". --strict --pretty"),
        ("ruff", ["check", rest @ ..]) => (Some("ruff"), Lint, rest, ". --fix --no-cache --output-format="),
        ("flake8" | "pylint" | "pyright" | "rubocop" | "phpstan" | "staticcheck" | "shellcheck", rest)
        | ("golangci-lint", ["run", rest @ ..])
        | ("biome", ["check" | "lint", rest @ ..]) => (None, Lint, rest, ". ./..."),
        ("jest", rest) => (Some("jest"), Test, rest, JEST),
        ("vitest", rest) if !matches!(rest, ["list" | "init", ..]) => (Some("vitest"), Test, rest, VITEST),
        ("mocha", rest) => (Some("mocha"), Test, rest, "--exit --reporter= -R= --timeout="),
        ("node" | "tsx", rest) if rest.contains(&"--test") => {
            (Some("node-test"), Test, rest, "--test --test-reporter=")
        }
        ("tap" | "tape", rest) => (Some("tap"), Test, rest, ""),
        ("ava", rest) | ("playwright" | "deno" | "dotnet" | "swift" | "mix", ["test", rest @ ..]) => {
            (None, Test, rest, "")
        }
        ("tsc" | "vue-tsc", rest) => (Some("tsc"), Build, rest, "--noEmit --pretty false true -b --build"),
        ("eslint", rest) => (Some("eslint"), Lint, rest, ". --fix --cache --max-warnings= --format= -f="),
        ("go", ["test", rest @ ..]) => (Some("go"), Test, rest, "./... -race -cover -json -count= -timeout= -p="),
        ("go", ["build", rest @ ..]) => (Some("go-build"), Build, rest, "./..."),
        ("go", ["vet", rest @ ..]) => (Some("go-build"), Lint, rest, "./..."),
        ("rspec", rest) => (Some("rspec"), Test, rest, "--format= -f= -fd -fp --backtrace"),
        ("phpunit", rest) => (Some("phpunit"), Test, rest, "--testdox --log-junit= --no-coverage"),
        ("ctest", rest) if !rest.contains(&"-N") => {
            (Some("ctest"), Test, rest, "--output-on-failure -V --test-dir= -j=")
        }
        ("gcc" | "g++" | "cc" | "c++" | "clang" | "clang++", rest) if has_source(rest) => (Some("cc"), Build, rest, ""),
        ("javac", rest) if has_source(rest) => (Some("javac"), Build, rest, ""),
        ("cmake", ["--build", _, rest @ ..]) => (None, Build, rest, MAKE),
        ("mvn" | "mvnw", rest) => (Some("maven"), jvm_purpose(rest)?, rest, JVM),
        ("gradle" | "gradlew", rest) => (Some("gradle"), jvm_purpose(rest)?, rest, JVM),
        (
            "npm" | "pnpm" | "yarn" | "bun" | "composer" | "make" | "gmake" | "ninja" | "just" | "task" | "rake",
            rest,
        ) => {
            return task(name, rest);
        }
        (_, rest) if rest.iter().any(|word| word.starts_with("--gtest_")) => (Some("gtest"), Test, rest, ""),
        _ => return None,
    };
    // Without `./...`, Go takes one package.
    let whole_suite = is_whole(rest, harmless) && (name != "go" || rest.contains(&"./..."));
    let stops_early = stops_early(rest)
        || tool == Some("unittest") && rest.contains(&"-f")
        || name == "mocha" && rest.contains(&"-b");
    Some(invocation(tool, purpose, whole_suite, stops_early))
}

fn invocation(tool: Option<&'static str>, purpose: Purpose, whole_suite: bool, stops_early: bool) -> Invocation {
    Invocation {
        tool,
        purpose,
        whole_suite,
        stops_early,
        normalized: String::new(),
        cd: None,
        via_hookctl: false,
        output_filtered: false,
        status_masked: false,
        edits_before: false,
        edits_after: false,
    }
}

/// A package script or a target, known only by its name.
fn task(runner: &str, arguments: &[&str]) -> Option<Invocation> {
    let is_make = matches!(runner, "make" | "gmake" | "ninja");
    if is_make && arguments.contains(&"-n") {
        return None;
    }
    let valued = "-C -f --prefix --filter -F --workspace -w --cwd --dir workspace";
    let is_name = |at: &usize| {
        let word = arguments[*at];
        !word.starts_with('-')
            && !word.contains('=')
            && word.parse::<u32>().is_err()
            && !is_among(word, "run run-script workspace")
            && (*at == 0 || !is_among(arguments[at - 1], valued))
    };
    let names = (0..arguments.len()).filter(is_name).map(|at| arguments[at]);
    let names: Vec<_> = names.take(if is_make { usize::MAX } else { 1 }).collect();
    let purposes = names.iter().filter(|name| runner != "npm" || **name != "ci").filter_map(|name| task_purpose(name));
    let purpose = purposes.min_by_key(|purpose| *purpose != Test).or((is_make && names.is_empty()).then_some(Build))?;
    let plain = "run run-script clean all t test tests check spec build lint typecheck";
    let rest: Vec<_> = arguments
        .iter()
        .copied()
        .filter(|word| !(is_among(word, plain) && (names.contains(word) || word.starts_with("run"))))
        .collect();
    Some(invocation(None, purpose, is_whole(&rest, if is_make { MAKE } else { SCRIPT }), stops_early(arguments)))
}

fn task_purpose(name: &str) -> Option<Purpose> {
    let has = |words| name.split([':', '-', '_', '.']).any(|part| is_among(part, words));
    if has("watch clean install setup update deploy publish") {
        None
    } else if has("lint typecheck types clippy vet mypy eslint ruff") || name == "type-check" {
        Some(Lint)
    } else if has("test tests spec e2e unittest pytest coverage") || is_among(name, "t check ci verify") {
        Some(Test)
    } else {
        has("build compile all tsc").then_some(Build)
    }
}

fn jvm_purpose(arguments: &[&str]) -> Option<Purpose> {
    let has = |goals| arguments.iter().any(|word| is_among(word.rsplit(':').next().unwrap_or(word), goals));
    let skips = arguments.iter().any(|word| text::starts_with_any(word, &["-DskipTests", "-Dmaven.test.skip"]))
        || arguments.windows(2).any(|pair| pair == ["-x", "test"]);
    if has("test check verify build package install integration-test")
        || arguments.iter().any(|word| word.ends_with("Test") && !word.starts_with('-'))
    {
        Some(if skips { Build } else { Test })
    } else {
        has("compile test-compile assemble compileJava compileKotlin classes jar").then_some(Build)
    }
}

fn is_whole(arguments: &[&str], harmless: Harmless) -> bool {
    let mut arguments = arguments.iter().peekable();
    while let Some(argument) = arguments.next() {
        let valued = || harmless.split_whitespace().filter_map(|flag| flag.strip_suffix('='));
        let attached =
            |flag: &str| argument.strip_prefix(flag).is_some_and(|value| value.starts_with('=') || flag.len() == 2);
        if valued().any(|flag| flag == *argument) {
            arguments.next_if(|value| !value.starts_with('-'));
        } else if !is_among(argument, harmless) && !is_among(argument, ANY) && !valued().any(attached) {
            return false;
        }
    }
    true
}

fn stops_early(arguments: &[&str]) -> bool {
    let flags =
        ["--maxfail", "--exitfirst", "--bail", "-failfast", "--failfast", "--fail-fast", "--stop-on-", "--max-fail"];
    let has_x =
        |word: &str| word.strip_prefix('-').is_some_and(|f| f.contains('x') && f.chars().all(|c| "xvsql".contains(c)));
    arguments.iter().any(|word| text::starts_with_any(word, &flags) || has_x(word))
}

fn has_source(arguments: &[&str]) -> bool {
    arguments.iter().any(|word| !word.starts_with('-') && text::has_extension(word))
}

fn is_among(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}
