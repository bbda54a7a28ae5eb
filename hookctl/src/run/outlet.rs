//! What the command writes to: a pseudo-terminal where our own stream is a terminal, and otherwise a pipe.

use std::{
    fs::File,
    io::{self, IsTerminal},
    os::{
        fd::{AsFd, OwnedFd},
        unix::fs::MetadataExt,
    },
};

use rustix::{
    fs::{Mode, OFlags},
    io::FdFlags,
    pty::{self, OpenptFlags},
    termios::{self, OptionalActions, OutputModes},
};

pub struct Outlets {
    /// One, where our stdout and stderr are the same file: only that keeps their lines in order.
    pub streams: Vec<Stream>,
    pub stdout: OwnedFd,
    pub stderr: OwnedFd,
    pub windows: Vec<Window>,
}

/// Our end of what the command writes to, and where that is bound for.
pub struct Stream {
    pub source: File,
    pub sink: File,
}

/// A pseudo-terminal that follows the size of a real one.
pub struct Window(Stream);

impl Outlets {
    pub fn open() -> io::Result<Self> {
        let out = File::from(io::stdout().as_fd().try_clone_to_owned()?);
        let err = File::from(io::stderr().as_fd().try_clone_to_owned()?);
        let identity = |file: &File| file.metadata().map(|metadata| (metadata.dev(), metadata.ino()));
        let are_one = identity(&out)? == identity(&err)?;
        let (mut streams, mut windows) = (Vec::new(), Vec::new());
        let mut lead_to = |sink: File| -> io::Result<OwnedFd> {
            let (source, inlet) = if sink.is_terminal() {
                let (source, inlet) = terminal_like(&sink)?;
                windows.push(Window(Stream { source: source.try_clone()?.into(), sink: sink.try_clone()? }));
                (source, inlet)
            } else {
                io::pipe().map(|(source, inlet)| (source.into(), inlet.into()))?
            };
            streams.push(Stream { source: source.into(), sink });
            Ok(inlet)
        };
        let stdout = lead_to(out)?;
        let stderr = if are_one { stdout.try_clone()? } else { lead_to(err)? };
        windows.iter().for_each(Window::resize);
        Ok(Self { streams, stdout, stderr, windows })
    }
}

impl Window {
    pub fn resize(&self) {
        let _ = termios::tcgetwinsize(&self.0.sink).and_then(|size| termios::tcsetwinsize(&self.0.source, size));
    }
}

fn terminal_like(real: &File) -> io::Result<(OwnedFd, OwnedFd)> {
    let ours = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
    rustix::io::fcntl_setfd(&ours, FdFlags::CLOEXEC)?;
    pty::grantpt(&ours)?;
    pty::unlockpt(&ours)?;
    let name = pty::ptsname(&ours, Vec::new())?;
    let theirs = rustix::fs::open(name, OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty())?;
    let mut settings = termios::tcgetattr(real)?;
    // The real terminal translates line ends; doing it here too would double them.
    settings.output_modes.remove(OutputModes::OPOST);
    termios::tcsetattr(&theirs, OptionalActions::Now, &settings)?;
    Ok((ours, theirs))
}
