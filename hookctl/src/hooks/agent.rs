//! `hookctl agent-hook`. It runs on every edit and shell command of an agent, so it starts no program unless there is
//! a run to capture or git hooks to look after.

use std::{
    env,
    io::{self, IsTerminal, Read, Write},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::mpsc,
    thread,
    time::Duration,
};

use hookctl_capture::{
    git::Layout,
    outcome::{Outcome, is_of_outside_files, run_folder},
    prepare::{self, Input},
    record::Witness,
};
use hookctl_runners::{Reader, classify};
use hookctl_setup::{
    Templates,
    agent_events::{self, Action, Event},
};
use hookctl_wire::{
    Result,
    client::Absence,
    lifecycle,
    message::{Format, Output},
    op::Op,
    platform,
};

use crate::{
    commands::install,
    console,
    context::Context,
    delivery::{self, BRIEFLY},
    trust,
};

/// Clients cut a command's output far below this.
const EVENT_BYTES: u64 = 128 * 1024 * 1024;
/// Set for the copy of this process that makes a capture.
const DETACHED: &str = "HOOKCTL_CAPTURING";
/// The daemon's second, and a little for looking at the work tree.
const CAPTURE_TIME: Duration = Duration::from_millis(1500);

pub fn run(client: &str, templates: &Templates) -> Option<()> {
    let stdin = Some(io::stdin()).filter(|stdin| !stdin.is_terminal())?;
    let mut payload = Vec::new();
    stdin.take(EVENT_BYTES).read_to_end(&mut payload).ok()?;
    let event = agent_events::parse(client.parse().ok()?, &payload)?;
    let conversation = event.conversation.clone();
    let answered = match &event.action {
        Action::Start { fresh_context } => {
            tell(&event, &event.cwd, Op::Brief { conversation, resumed: !fresh_context })
        }
        Action::Edit { files } => {
            let files: Vec<_> = files.iter().filter_map(|file| resolved(file)).collect();
            let folder = files.first()?.ancestors().find(|folder| folder.is_dir())?.to_owned();
            tell(&event, &folder, Op::Remind { conversation, files })
        }
        Action::Command { command, output, exit_code, interrupted } => {
            capture(&event, &payload, command, output, *exit_code, *interrupted)
        }
    };
    if may_follow_a_hook_manager(&event.action) && env::var_os(DETACHED).is_none() {
        let (context, layout) = registered(&event.cwd)?;
        install::restore_hooks(&context.home, &layout, templates).ok()?;
    }
    answered
}

/// Before git 2.54, husky and lefthook displace our git hooks whenever they install theirs, as at `npm install`. An
/// agent's commits are the ones that need a hook, so they are put back before it can make any.
fn may_follow_a_hook_manager(action: &Action) -> bool {
    const WORDS: [&str; 6] = ["install", "ci", "i", "prepare", "husky", "lefthook"];
    match action {
        Action::Start { .. } => true,
        Action::Command { command, .. } => command.split_whitespace().any(|word| WORDS.contains(&word)),
        Action::Edit { .. } => false,
    }
}

/// With the links in its folders resolved, as a repository's root is. The file and its folders need not exist yet.
fn resolved(file: &Path) -> Option<PathBuf> {
    let folder = file.ancestors().skip(1).find(|folder| folder.is_dir())?;
    Some(folder.canonicalize().ok()?.join(file.strip_prefix(folder).ok()?))
}

fn registered(folder: &Path) -> Option<(Context, Layout)> {
    let context = Context::at(&folder.canonicalize().ok()?).ok()?;
    let layout = context.layout().ok()?;
    delivery::is_registered(&context.home, &layout).then_some((context, layout))
}

fn tell(event: &Event, folder: &Path, op: Op) -> Option<()> {
    let (context, _) = registered(folder)?;
    let answer = ask(&context, op).ok().filter(|answer| !answer.text.trim().is_empty())?;
    console::verbatim(&agent_events::reply(event, &answer.text)).ok()
}

fn capture(
    event: &Event,
    payload: &[u8],
    command: &str,
    output: &str,
    exit_code: Option<i32>,
    interrupted: bool,
) -> Option<()> {
    let invocation = classify(command).filter(|invocation| !invocation.via_hookctl)?;
    let (context, layout) = registered(run_folder(&event.cwd, &invocation).as_ref().unwrap_or(&event.cwd))?;
    if is_of_outside_files(&layout.root, &event.cwd, &invocation) {
        return None;
    }
    if env::var_os(DETACHED).is_none() {
        return hand_over(payload);
    }
    let _ = platform::start_session();
    let mut reader = Reader::new();
    reader.feed(output.as_bytes());
    // The daemon takes out what `hookctl run` has reported of this line, and the exit status may be that part's too.
    let is_shared = !invocation.recorded_parts.is_empty();
    let outcome = Outcome {
        output: Some(reader),
        command: Some(command.to_owned()),
        exit_code: exit_code.filter(|_| !is_shared && !trust::hides_status(&invocation)),
        cut_short: interrupted || is_shared || trust::may_hide_failures(&invocation),
        witness: Some(Witness { name: event.agent.clone(), call: event.call_id.clone(), started: None }),
        ..Outcome::default()
    };
    let input = Input { outcome: Some(outcome), ..Input::new(trust::kind(Some(&invocation)), event.agent.clone()) };
    let prepared = prepare::prepare(&layout, &event.cwd.canonicalize().ok()?, input).ok()?;
    delivery::deliver(&context.home, &layout, prepared.capture, |op| ask(&context, op)).ok().map(drop)
}

/// Looking at a huge work tree can take long, so a copy of this process captures, and is left to it if it is slow.
fn hand_over(payload: &[u8]) -> Option<()> {
    platform::hide_descriptors_from_children();
    let mut copy = Command::new(env::current_exe().ok()?);
    copy.args(env::args_os().skip(1)).env(DETACHED, "1");
    let mut copy = copy.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()?;
    copy.stdin.take()?.write_all(payload).ok()?;
    lifecycle::wait_until(CAPTURE_TIME, || !matches!(copy.try_wait(), Ok(None))).then_some(())
}

/// One deadline covers starting the daemon, connecting and its work; the thread ends with the process.
fn ask(context: &Context, op: Op) -> Result<Output> {
    let (home, call) = (context.home.clone(), context.request(op, Format::Text));
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send(delivery::connect_briefly(&home).and_then(|daemon| daemon.call(&call, drop))));
    receiver.recv_timeout(BRIEFLY).unwrap_or_else(|_| Err(Absence::Silent.into()))
}
