//! The two ends are tested against each other's recorded bytes, with a shell standing in for the child.

use std::{fs, process::Command};

use hookctl_meaning::{Embedder, Model, serve};

use crate::tiny::Tiny;

/// A child that runs `script` in the model's source folder.
fn shell(tiny: &Tiny, script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script]).current_dir(&tiny.source);
    command
}

fn record(tiny: &Tiny, requests: &str) -> hookctl_wire::Result<()> {
    serve(&tiny.models, requests.as_bytes(), fs::File::create(tiny.source.join("answers")).unwrap())
}

#[test]
fn the_child_gives_the_models_vectors_and_ends_on_drop() {
    let tiny = Tiny::installed(1);
    let model = Model::load(&tiny.models).unwrap();
    let request = "\"the build\\nfails\"\n";
    record(&tiny, request).unwrap();
    let script = "echo $$ > pid; head -n 1 answers; head -n 1 > request; tail -n 1 answers; exec sleep 600";
    let mut embedder = Embedder::spawn(shell(&tiny, script)).unwrap();
    assert_eq!(embedder.installed(), model.installed());
    assert_eq!(embedder.embed("the build\nfails"), model.embed("the build\nfails"));
    assert_eq!(fs::read_to_string(tiny.source.join("request")).unwrap(), request);

    let alive = || shell(&tiny, "kill -0 $(cat pid)").output().unwrap().status.success();
    assert!(alive());
    drop(embedder);
    assert!(!alive());
}

#[test]
fn the_reason_that_a_model_wont_load_reaches_the_parent() {
    let tiny = Tiny::new(1);
    let error = record(&tiny, "").unwrap_err();
    assert_eq!(Embedder::spawn(shell(&tiny, "cat answers")).unwrap_err(), error);
}

#[test]
fn a_child_that_dies_or_babbles_gives_errors_from_then_on() {
    let tiny = Tiny::installed(1);
    record(&tiny, "\"cache\"\n").unwrap();
    for script in ["head -n 1 answers", "head -n 1 answers; echo noise; tail -n 1 answers; exec sleep 600"] {
        let mut embedder = Embedder::spawn(shell(&tiny, script)).unwrap();
        for _ in 0..2 {
            assert!(embedder.embed("cache").unwrap_err().message.contains("the process that runs the model"));
        }
    }
    assert!(Embedder::spawn(Command::new(tiny.source.join("absent"))).unwrap_err().message.contains("can't start"));
}
