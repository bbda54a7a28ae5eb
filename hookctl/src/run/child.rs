//! Starts the command, passes signals on to it, and ends the way it did.
//!
//! It stays in our process group, so the terminal's Ctrl-C and Ctrl-Z, and its own reads of the terminal, need no help.

use std::{
    ffi::OsString,
    io::{self, PipeWriter},
    os::{
        fd::OwnedFd,
        unix::process::{CommandExt, ExitStatusExt},
    },
    process::{Child, Command, ExitCode, ExitStatus},
    sync::mpsc::{self, Receiver},
    thread,
};

use hookctl_wire::Error;
use rustix::{
    io::Errno,
    process::{self, Pid, Resource, Rlimit, Signal},
};
use signal_hook::{
    consts::{SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGWINCH},
    iterator::{SignalsInfo, exfiltrator::WithOrigin},
    low_level::{
        emulate_default_handler,
        siginfo::{Cause, Origin},
    },
};

use super::outlet::Window;
use crate::console;

const WATCHED: [i32; 9] = [SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH];
const STOPPING: [i32; 3] = [SIGINT, SIGQUIT, SIGTERM];

pub struct Supervised(Receiver<Ending>);

pub struct Ending {
    /// As a shell would report it.
    pub code: i32,
    signal: Option<i32>,
    /// It was killed or asked to stop, so its output may be incomplete whatever its exit status.
    pub interrupted: bool,
}

impl Supervised {
    /// `running` is closed once the command has ended.
    pub fn start(
        words: &[OsString],
        (stdout, stderr): (OwnedFd, OwnedFd),
        windows: Vec<Window>,
        running: PipeWriter,
    ) -> io::Result<Self> {
        let mut signals = SignalsInfo::<WithOrigin>::new([SIGWINCH])?;
        let spawn = |mut command: Command| command.stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn();
        let mut child = match spawn(command(words)) {
            Err(error) if Errno::from_io_error(&error) == Some(Errno::NOEXEC) => spawn(through_shell(words)),
            spawned => spawned,
        }?;
        // Only now: a handler set earlier would undo, for the command, what `nohup` or a shell chose to ignore.
        WATCHED.into_iter().try_for_each(|signal| signals.add_signal(signal))?;
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || {
            let _ = sender.send(supervise(&mut child, &mut signals, &windows));
            drop((running, windows));
            for origin in signals.forever().filter(|origin| STOPPING.contains(&origin.signal)) {
                die_by(origin.signal);
            }
        });
        Ok(Self(receiver))
    }

    pub fn wait(self) -> Ending {
        self.0.recv().unwrap_or_else(|_| Ending::new(None, true))
    }
}

impl Ending {
    fn new(status: Option<ExitStatus>, interrupted: bool) -> Self {
        let signal = status.and_then(|status| status.signal());
        let code = status.and_then(|status| status.code()).or(signal.map(|signal| 128 + signal)).unwrap_or(1);
        Self { code, signal, interrupted: interrupted || signal.is_some() }
    }

    /// A shell stops a loop only if its command died of Ctrl-C, not if it exited with 130.
    pub fn imitate(self) -> ExitCode {
        self.signal.into_iter().for_each(die_by);
        ExitCode::from(self.code as u8)
    }
}

/// Where nothing would be recorded, there is no reason to stay.
pub fn replace_us(words: &[OsString]) -> ExitCode {
    not_started(words, &command(words).exec())
}

pub fn not_started(words: &[OsString], cause: &io::Error) -> ExitCode {
    let (code, cause, hint) = match cause.kind() {
        io::ErrorKind::NotFound => {
            (127, "command not found".into(), "Check its name and PATH; for shell syntax, use sh -c.")
        }
        _ => (126, cause.to_string(), "Check that it is an executable file."),
    };
    console::error(&Error::failed(format!("hookctl can't run {}: {cause}", words[0].display())).hint(hint));
    ExitCode::from(code)
}

fn command(words: &[OsString]) -> Command {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    command
}

/// A script without a `#!` line runs only from a shell.
fn through_shell(words: &[OsString]) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", r#"exec "$@""#, "sh"]).args(words);
    command
}

/// One thread both signals and reaps, so a signal never goes to a process id that has been reused.
fn supervise(child: &mut Child, signals: &mut SignalsInfo<WithOrigin>, windows: &[Window]) -> Ending {
    let mut interrupted = false;
    loop {
        if let Some(status) = child.try_wait().transpose() {
            interrupted |= signals.pending().filter(|origin| STOPPING.contains(&origin.signal)).count() > 0;
            return Ending::new(status.ok(), interrupted);
        }
        for origin in signals.wait().filter(|origin| origin.signal != SIGCHLD) {
            interrupted |= STOPPING.contains(&origin.signal);
            if origin.signal == SIGWINCH {
                windows.iter().for_each(Window::resize);
            }
            if let Some(signal) = Signal::from_named_raw(origin.signal).filter(|_| !is_keystroke(&origin)) {
                let _ = process::kill_process(Pid::from_child(child), signal);
            }
        }
    }
}

/// The terminal sends these to the whole group, and a second Ctrl-C makes many runners skip their clean-up.
fn is_keystroke(origin: &Origin) -> bool {
    let has_no_sender = cfg!(target_os = "macos") && origin.process.is_none_or(|sender| sender.pid == 0);
    matches!(origin.signal, SIGINT | SIGQUIT) && (origin.cause == Cause::Kernel || has_no_sender)
}

fn die_by(signal: i32) {
    // A core file of ours would overwrite the command's.
    let _ = process::setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    let _ = emulate_default_handler(signal);
}
