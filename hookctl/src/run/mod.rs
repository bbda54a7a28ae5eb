//! `hookctl run`: the command must behave as if it had been run directly, whatever becomes of its capture.
//!
//! One thread passes output on (`relay`), one passes signals on (`child`), one looks at the work tree, and the main
//! thread reads the log (`transcript`).

mod child;
mod outlet;
mod relay;
mod transcript;

use std::{
    ffi::OsString,
    io,
    panic::{self, AssertUnwindSafe},
    process::ExitCode,
    sync::OnceLock,
    thread,
    time::SystemTime,
};

use hookctl_capture::{
    git::Layout,
    outcome::Outcome,
    prepare::{self, Input},
    record::Witness,
    snapshot::Snapshot,
};
use hookctl_runners::{Reader, classify, quote};
use hookctl_wire::{Result, client::Connection, message::Format, op::Op};

use self::{
    child::{Ending, Supervised},
    outlet::Outlets,
};
use crate::{
    console,
    context::{self, Context},
    delivery::{self, Delivery},
    trust,
};

pub fn run(context: Option<Context>, words: &[OsString], agent: Option<String>, quiet: bool) -> ExitCode {
    let recording = context.and_then(|context| {
        let layout = context.layout().ok().filter(|layout| delivery::is_registered(&context.home, layout))?;
        Some((context, layout, Outlets::open().ok()?, io::pipe().ok()?))
    });
    let Some((context, layout, outlets, (ended, running))) = recording else { return child::replace_us(words) };
    let Outlets { streams, stdout, stderr, windows } = outlets;

    let started = SystemTime::now();
    let child = match Supervised::start(words, (stdout, stderr), windows, running) {
        Ok(child) => child,
        Err(error) => return child::not_started(words, &error),
    };
    // Once the daemon has failed to answer, git does.
    let guard = OnceLock::new();
    let look = || {
        let known = guard.get().is_none().then(|| snapshot_from_daemon(&context)).flatten();
        known.or_else(|| Snapshot::take(&layout, guard.get_or_init(|| prepare::guard(&layout).ok()).as_ref()?).ok())
    };
    let (ending, heard) = thread::scope(|scope| {
        let start = scope.spawn(look);
        let (sender, chunks) = relay::channel();
        let relay = scope.spawn(move || relay::pass_on(streams, &ended, &sender));
        // A fault in a log reader must not take the command down with it.
        let log = panic::catch_unwind(AssertUnwindSafe(|| transcript::read(chunks))).ok();
        let mut ending = child.wait();
        ending.interrupted |= !relay.join().unwrap_or(false);
        let trees = look().zip(start.join().ok().flatten());
        (ending, log.zip(trees.map(|(end, start)| start.during(end, &layout.root, started))))
    });
    if let Some((log, snapshot)) = heard
        && let Ok(Delivery::Stored(output)) =
            record(&context, &layout, describe(words, agent, started, &ending, log, snapshot))
        && !quiet
    {
        output.remarks.iter().for_each(|remark| console::remark(remark));
    }
    ending.imitate()
}

fn snapshot_from_daemon(context: &Context) -> Option<Snapshot> {
    let connection = Connection::existing(&context.home, None, delivery::BRIEFLY / 4).ok()?;
    serde_json::from_str(&connection.call(&context.request(Op::Snapshot, Format::Json), drop).ok()?.text).ok()
}

fn describe(
    words: &[OsString],
    agent: Option<String>,
    started: SystemTime,
    ending: &Ending,
    log: Reader,
    snapshot: Snapshot,
) -> Input {
    let command = command_line(words);
    // `sh -c 'pytest | tail'` brings a pipeline in.
    let invocation = classify(&command);
    let outcome = Outcome {
        output: Some(log),
        command: Some(command),
        exit_code: Some(ending.code).filter(|&code| code != 0 || !invocation.as_ref().is_some_and(trust::hides_status)),
        cut_short: ending.interrupted || invocation.as_ref().is_some_and(trust::may_hide_failures),
        witness: Some(Witness { name: "run".into(), call: None, started: started.try_into().ok() }),
        snapshot: Some(snapshot),
        moment: hookctl_capture::folder::Moment::Before,
        ..Outcome::default()
    };
    Input { outcome: Some(outcome), ..Input::new(trust::kind(invocation.as_ref()), context::agent(agent)) }
}

fn record(context: &Context, layout: &Layout, input: Input) -> Result<Delivery> {
    let capture = prepare::prepare(layout, &context.cwd, input)?.capture;
    delivery::deliver(&context.home, layout, capture, |op| {
        delivery::connect_briefly(&context.home)?.call(&context.request(op, Format::Text), drop)
    })
}

/// As a person would type it: `--flag=value` needs no quotes, and redaction knows it better without them.
pub fn command_line(words: &[OsString]) -> String {
    words.iter().map(|word| quote(&word.to_string_lossy()).into_owned()).collect::<Vec<_>>().join(" ")
}
