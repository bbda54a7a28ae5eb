//! Command lines as agents type them.

use hookctl_runners::{Purpose, classify};

#[test]
fn other_commands_are_ignored() {
    let lines =
        ["cat test.log", "echo pytest", "git commit -m \"cargo test\"", "npm ci", "pytest --version", "make clean"];
    for line in
        lines.into_iter().chain(["cat <<'E' >run\npytest\nE", "pip install pytest", "ls # ; pytest", "pytest '"])
    {
        assert_eq!(classify(line), None, "{line}");
    }
}

#[test]
fn runners_are_found_behind_launchers() {
    for (line, tool, purpose, whole_suite) in [
        ("uv run pytest -q --tb short", Some("pytest"), Purpose::Test, true),
        ("python3 -m unittest -k empty", Some("unittest"), Purpose::Test, false),
        ("cargo +nightly test parse", Some("cargo-test"), Purpose::Test, false),
        ("cargo clippy -- -D warnings", Some("rustc"), Purpose::Lint, true),
        ("bash -lc 'go test ./...'", Some("go"), Purpose::Test, true),
        ("go test", Some("go"), Purpose::Test, false),
        ("npm run test:unit", None, Purpose::Test, false),
        ("npm test", None, Purpose::Test, true),
        ("make -j4", None, Purpose::Build, true),
        ("./gradlew test --tests Cart", Some("gradle"), Purpose::Test, false),
        ("ruff check . && bundle exec rspec", Some("rspec"), Purpose::Test, true),
    ] {
        let found = classify(line).unwrap();
        assert_eq!((found.tool, found.purpose, found.whole_suite), (tool, purpose, whole_suite), "{line}");
    }
}

#[test]
fn decoration_is_set_apart() {
    let found = classify("cd 'my api' && CI=1 timeout 60 hookctl run -- pytest -x -k 'a or b' 2>&1 | tail -5").unwrap();
    assert_eq!((&*found.normalized, found.cd.as_deref()), ("pytest -x -k 'a or b'", Some("my api")));
    assert!(found.via_hookctl && found.output_filtered && found.stops_early && !found.status_masked);
    let found = classify("pytest 2>&1 || true").unwrap();
    assert!(found.status_masked && !found.output_filtered);
}

#[test]
fn variables_and_launchers_may_narrow_a_run() {
    let found = classify("CI=1 T=one env DB=pg make test").unwrap();
    assert_eq!((&*found.normalized, found.whole_suite), ("T=one DB=pg make test", false));
    assert_eq!(classify("cd a && uv run --directory=api pytest").unwrap().cd.as_deref(), Some("a/api"));
    assert!(!classify("uv run --package api pytest").unwrap().whole_suite);
}

#[test]
fn edits_around_the_runner_are_noticed() {
    let edits = |line| classify(line).map(|found| (found.edits_before, found.edits_after)).unwrap();
    assert_eq!(edits("git stash -q && pytest; git stash pop"), (true, true));
    assert_eq!(edits("sed -i s/a/b/ m.py && sh -c 'pytest | sed -n 1p'"), (true, false));
    assert_eq!(edits("pytest && git commit -am Done"), (false, false));
}
