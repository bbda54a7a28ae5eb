//! `hookctl capture`.

use std::{
    fs::File,
    io::{self, IsTerminal, Read},
    path::Path,
    time::Duration,
};

use encoding_rs_io::DecodeReaderBytesBuilder;
use hookctl_capture::{
    outcome::Outcome,
    prepare::{self, Input, Prepared},
};
use hookctl_runners::{Reader, classify};
use hookctl_wire::{Error, Result, platform};
use serde_json::json;

use crate::{
    args::{Capture, RunDetails},
    console,
    context::{self, Context},
    delivery::{self, Delivery},
    trust,
};

const UNREAD_LOG: &str = "stdin was not read, because --message was given; add `--from -` to capture both";
const EMPTY_LOG: &str = "no test results: the log is empty, so give --status or --exit-code for a verdict; \
                         if the runner prints to stderr, add `2>&1` before the pipe";
/// How long the other end of a pipe gets to show that it has a log. An agent's shell may leave it open and idle.
const PIPE_TIME: Duration = Duration::from_millis(200);

/// A log as it was read.
struct Log {
    reader: Reader,
    is_blank: bool,
}

pub fn run(context: &Context, options: Capture) -> Result<()> {
    let layout = context.layout()?;
    let Capture { kind, message, agent, files, tags, supersedes, pin, private, run } = options;
    let (outcome, mishap) = match kind.is_run() {
        true => outcome(run, message.is_some()).map(|(outcome, mishap)| (Some(outcome), mishap))?,
        false => (None, None),
    };
    let input =
        Input { kind, agent: context::agent(agent), message, files, tags, supersedes, pinned: pin, private, outcome };
    let Prepared { capture, mut warnings } = prepare::prepare(&layout, &context.cwd, input)?;
    warnings.extend(mishap.map(str::to_owned));
    let id = capture.id.clone();
    let delivery = delivery::deliver(&context.home, &layout, capture, |op| context.call(op, context.format()))?;
    warnings.iter().for_each(|warning| console::warn(warning));
    match delivery {
        Delivery::Stored(output) => context::present(&output),
        Delivery::Queued(obstacle) => context.report(
            &json!({"id": id, "queued": true, "reason": obstacle.message}),
            format!(
                "The capture is queued, and the daemon will store it later: {}",
                console::clean_lines(&obstacle.to_string())
            ),
        ),
    }
}

/// With a warning, if it isn't what the caller will have meant.
fn outcome(details: RunDetails, has_message: bool) -> Result<(Outcome, Option<&'static str>)> {
    let RunDetails { output, from, status, exit_code, command, commit } = details;
    let from_stdin =
        || read_log(io::stdin().lock()).map_err(|error| Error::failed(format!("can't read stdin: {error}")));
    let output = match (output, from) {
        (Some(text), _) => Some(read_log(platform::bytes(&text))?),
        (_, Some(file)) if file == Path::new("-") => Some(from_stdin()?),
        (_, Some(file)) => Some(File::open(&file).and_then(read_log).map_err(|error| {
            Error::file("read", &file, error).hint("Give --from a log or a JUnit XML file, or pipe the output in.")
        })?),
        _ if has_message => None,
        _ if !io::stdin().is_terminal() => Some(from_stdin()?),
        _ if status.is_some() || exit_code.is_some() => None,
        _ => {
            return Err(Error::invalid("there is nothing to capture")
                .hint("Pipe a log in, pass --from FILE, --output TEXT or --message TEXT, or use `hookctl run`."));
        }
    };
    let mishap = match &output {
        None => (has_message && platform::has_input(&io::stdin(), PIPE_TIME)).then_some(UNREAD_LOG),
        Some(log) => (log.is_blank && status.is_none() && exit_code.is_none()).then_some(EMPTY_LOG),
    };
    let output = output.filter(|_| mishap.is_none()).map(|log| log.reader);
    let invocation = command.as_deref().and_then(classify);
    let exit_code = exit_code.filter(|&code| code != 0 || !invocation.as_ref().is_some_and(trust::hides_status));
    let cut_short = invocation.as_ref().is_some_and(trust::may_hide_failures);
    Ok((Outcome { output, command, commit, status, exit_code, cut_short, ..Outcome::default() }, mishap))
}

/// PowerShell saves logs as UTF-16, which its byte order mark reveals. Anything else passes as it is.
fn read_log(source: impl Read) -> io::Result<Log> {
    let mut decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source);
    let (mut log, mut buffer) = (Log { reader: Reader::new(), is_blank: true }, vec![0; 128 * 1024]);
    loop {
        match decoded.read(&mut buffer) {
            Ok(0) => return Ok(log),
            Ok(length) => {
                log.is_blank = log.is_blank && buffer[..length].trim_ascii().is_empty();
                log.reader.feed(&buffer[..length]);
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}
