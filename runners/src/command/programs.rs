//! What each program is for, and which of its arguments leave the suite whole.

use super::Purpose::{Build, Lint, Test};
use super::arguments::{Harmless, MAKE, is_among, is_whole, operands, stops_early};
use super::wrappers::program;
use super::{Invocation, Purpose, inert, others, tasks};
use crate::text;

const CARGO: Harmless = "--workspace --all --all-features --no-fail-fast --locked --offline --frozen --release \
    --nocapture --no-capture --show-output --include-ignored --color= -j= --jobs= --test-threads= --message-format= \
    --retries= --status-level= --final-status-level= --failure-output= --success-output=";
const CARGO_CHECK: Harmless = "--workspace --all --all-features --all-targets --locked --offline --release \
    --keep-going --color= -j= --jobs= --message-format= -D= -W=";
const PYTEST: Harmless = "-s -l -x -ra -rA -rf -rs -rfE --tb= -r= -n= --color= --capture= --durations= \
    --junitxml= --junit-xml= --no-header --disable-warnings --showlocals --cov --cov-report= --timeout= --reruns= \
    --ff --strict-markers";
const JEST: Harmless = "--ci --coverage --runInBand -i -b --no-cache --forceExit --detectOpenHandles --maxWorkers= \
    -w= --reporters= --watchAll=false --passWithNoTests";
const VITEST: Harmless = "run --run --coverage --reporter= --outputFile= --retry= --no-watch --passWithNoTests";
const JVM: Harmless = "clean test check verify build package install compile assemble -B -o -e -fae -ntp \
    --batch-mode --offline --info --continue --no-daemon --stacktrace --rerun-tasks --console=";

pub fn recognise(words: &[String]) -> Option<Invocation> {
    let (first, rest) = words.split_first()?;
    let mut arguments: Vec<_> = rest.iter().map(String::as_str).filter(|word| !word.starts_with('+')).collect();
    // A package's own file stands for its program: `node_modules/jest/bin/jest.js`.
    let name = text::before(program(first), if first.contains("node_modules/") { "." } else { "@" });
    if inert::runs_nothing(name, &arguments) {
        return None;
    }
    if others::checks_format(name, &arguments) {
        return Some(Invocation { checks_format: true, ..invocation(None, Lint, false, false) });
    }
    let cd = if name == "go" { take_go_folder(&mut arguments) } else { None };
    let found = studied(name, &arguments).or_else(|| {
        let (purpose, whole_suite) = tasks::task(name, &arguments)
            .or_else(|| Some((others::purpose(name, &arguments).or_else(|| tasks::script(first))?, false)))?;
        Some(invocation(None, purpose, whole_suite, stops_early(None, &arguments)))
    })?;
    let is_script = found.tool.is_none() && tasks::script(first).is_some();
    Some(Invocation { cd, sources: if is_script { vec![first.clone()] } else { sources(&arguments) }, ..found })
}

fn sources(arguments: &[&str]) -> Vec<String> {
    const EXTENSIONS: &str = "py js mjs cjs jsx ts tsx rb php sh c cc cpp rs go java";
    let is_source = |path: &&str| path.rsplit_once('.').is_some_and(|(_, end)| is_among(end, EXTENSIONS));
    let paths = operands(arguments, "--config --require").map(|word| text::before(word, "::"));
    paths.filter(is_source).map(str::to_owned).collect()
}

/// `-C` stands first, before or after the subcommand, and is the same as a `cd`.
fn take_go_folder(arguments: &mut Vec<&str>) -> Option<String> {
    let at = arguments.iter().take(2).position(|word| text::before(word, "=") == "-C")?;
    let attached = arguments.remove(at).strip_prefix("-C=");
    attached.or_else(|| (at < arguments.len()).then(|| arguments.remove(at))).map(str::to_owned)
}

/// The programs whose arguments are known well enough to tell a whole suite.
fn studied(name: &str, arguments: &[&str]) -> Option<Invocation> {
    let (tool, purpose, rest, harmless): (_, _, &[&str], Harmless) = match (name, arguments) {
        ("cargo", all) => match cargo_subcommand(all) {
            ["test" | "t", rest @ ..] if rest.contains(&"--no-run") => (Some("rustc"), Build, rest, ""),
            ["test" | "t", rest @ ..] => (Some("cargo-test"), Test, rest, CARGO),
            ["nextest", "run" | "r", rest @ ..] => (Some("nextest"), Test, rest, CARGO),
            ["build" | "b" | "check" | "c", rest @ ..] => (Some("rustc"), Build, rest, CARGO_CHECK),
            ["clippy", rest @ ..] => (Some("rustc"), Lint, rest, CARGO_CHECK),
            _ => return None,
        },
        ("rustc", rest) if has_source(rest) => (Some("rustc"), Build, rest, ""),
        ("pytest" | "py.test", rest) => (Some("pytest"), Test, rest, PYTEST),
        ("unittest", rest) => (Some("unittest"), Test, rest, "discover -b -f --buffer --locals"),
        ("manage.py" | "django-admin", ["test", rest @ ..]) => (Some("unittest"), Test, rest, "--keepdb --noinput"),
        ("tox" | "nox" | "prove", rest) => (None, Test, rest, ""),
        ("mypy", rest) => (Some("mypy"), Lint, rest, ". --strict --pretty"),
        ("ruff", ["check", rest @ ..]) => (Some("ruff"), Lint, rest, ". --fix --no-cache --output-format="),
        ("flake8" | "pylint" | "pyright" | "rubocop" | "phpstan" | "staticcheck" | "shellcheck", rest)
        | ("golangci-lint", ["run", rest @ ..])
        | ("biome", ["check" | "lint", rest @ ..]) => (None, Lint, rest, ". ./..."),
        ("jest", rest) => (Some("jest"), Test, rest, JEST),
        ("vitest", rest) => (Some("vitest"), Test, rest, VITEST),
        ("mocha", rest) => (Some("mocha"), Test, rest, "-b --exit --reporter= -R= --timeout="),
        ("node" | "tsx", rest) if rest.contains(&"--test") => {
            (Some("node-test"), Test, rest, "--test --test-reporter=")
        }
        ("tap" | "tape", rest) => (Some("tap"), Test, rest, ""),
        ("ava", rest) | ("playwright" | "deno" | "dotnet" | "swift" | "mix", ["test", rest @ ..]) => {
            (None, Test, rest, "")
        }
        ("tsc" | "vue-tsc", rest) => (Some("tsc"), Build, rest, "--noEmit --pretty false true -b --build"),
        ("eslint", rest) => (Some("eslint"), Lint, rest, ". --fix --cache --max-warnings= --format= -f="),
        ("go", ["test", rest @ ..]) if rest.contains(&"-c") => (Some("go-build"), Build, rest, ""),
        ("go", ["test", rest @ ..]) => (Some("go"), Test, rest, "./... -race -cover -json -count= -timeout= -p="),
        ("go", ["build", rest @ ..]) => (Some("go-build"), Build, rest, "./..."),
        ("go", ["vet", rest @ ..]) => (Some("go-build"), Lint, rest, "./..."),
        ("rspec", rest) => (Some("rspec"), Test, rest, "--format= -f= -fd -fp --backtrace"),
        ("phpunit", rest) => (Some("phpunit"), Test, rest, "--testdox --log-junit= --no-coverage"),
        ("ctest", rest) => (Some("ctest"), Test, rest, "--output-on-failure -V --test-dir= -j="),
        ("gcc" | "g++" | "cc" | "c++" | "clang" | "clang++", rest) if has_source(rest) => (Some("cc"), Build, rest, ""),
        ("javac", rest) if has_source(rest) => (Some("javac"), Build, rest, ""),
        ("cmake", ["--build", _, rest @ ..]) => (None, Build, rest, MAKE),
        ("mvn" | "mvnw", rest) => (Some("maven"), jvm_purpose(rest)?, rest, JVM),
        ("gradle" | "gradlew", rest) => (Some("gradle"), jvm_purpose(rest)?, rest, JVM),
        (_, rest) if rest.iter().any(|word| word.starts_with("--gtest_")) => (Some("gtest"), Test, rest, ""),
        _ => return None,
    };
    // Without `./...`, Go takes one package.
    let whole_suite = is_whole(rest, harmless) && (name != "go" || rest.contains(&"./..."));
    Some(invocation(tool, purpose, whole_suite, stops_early(tool, rest)))
}

fn invocation(tool: Option<&'static str>, purpose: Purpose, whole_suite: bool, stops_early: bool) -> Invocation {
    Invocation {
        tool,
        purpose,
        whole_suite,
        stops_early,
        normalized: String::new(),
        cd: None,
        sources: Vec::new(),
        via_hookctl: false,
        recorded_parts: Vec::new(),
        output_filtered: false,
        status_masked: false,
        edits_before: false,
        edits_after: false,
        checks_format: false,
    }
}

/// The arguments from the subcommand on. One that follows `--config` or `-C` may run anything, and isn't looked for.
fn cargo_subcommand<'a>(arguments: &'a [&'a str]) -> &'a [&'a str] {
    match arguments {
        ["--color", _, rest @ ..] => cargo_subcommand(rest),
        [flag, rest @ ..] if flag.starts_with('-') => cargo_subcommand(rest),
        _ => arguments,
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

fn has_source(arguments: &[&str]) -> bool {
    arguments.iter().any(|word| !word.starts_with('-') && text::has_extension(word))
}
