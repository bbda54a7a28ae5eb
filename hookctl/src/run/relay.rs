//! Passes the command's output on as it comes, with a copy for the transcript.

use std::{
    fs::File,
    io::{self, IsTerminal, PipeReader, Read, Write},
    os::fd::AsFd,
    process::{Command, Stdio},
    sync::mpsc::{self, Receiver, SyncSender},
    time::{Duration, Instant},
};

use hookctl_wire::platform;
use rustix::event::{PollFd, PollFlags};

use super::outlet::Stream;

/// How long output may trail the command's end, as it does through `exec > >(tee log)`.
const GRACE: Duration = Duration::from_millis(100);
/// No pipe holds more, so anything beyond it was written after the command's end.
const BACKLOG_BYTES: usize = 1024 * 1024;

/// Which stream, and what it carried.
pub type Chunk = (usize, Vec<u8>);

/// Bounded, so that a slow transcript holds the command back instead of filling memory.
pub fn channel() -> (SyncSender<Chunk>, Receiver<Chunk>) {
    mpsc::sync_channel(32)
}

/// Returns once the command has ended and its output is through. Tells whether all of that could be written.
pub fn pass_on(streams: Vec<Stream>, ended: &PipeReader, copies: &SyncSender<Chunk>) -> bool {
    let mut streams = streams.into_iter();
    let mut streams = [streams.next(), streams.next()];
    let mut buffer = vec![0; 128 * 1024];
    let (mut deadline, mut trailing, mut whole) = (None::<Instant>, 0, true);
    while streams.iter().any(Option::is_some) {
        let wait = deadline.map_or(Duration::from_secs(3600), |end| end.saturating_duration_since(Instant::now()));
        let [first, second] = streams.each_ref().map(|stream| stream.as_ref().map(|it| &it.source as &dyn AsFd));
        let end = deadline.is_none().then_some(ended as &dyn AsFd);
        let Ok([ready @ .., has_ended]) = platform::readable([first, second, end], wait) else { return false };
        if deadline.is_some() && wait.is_zero() && (ready == [false; 2] || trailing > 2 * BACKLOG_BYTES) {
            break;
        }
        for (index, slot) in streams.iter_mut().enumerate().filter(|(index, _)| ready[*index]) {
            let Some(stream) = slot else { continue };
            match stream.source.read(&mut buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                // A pseudo-terminal reports its end as an error.
                Ok(0) | Err(_) => *slot = None,
                Ok(length) => {
                    if write_all(&stream.sink, &buffer[..length]).is_err() {
                        // Closing our end gives the command the broken pipe that it would have met.
                        (*slot, whole) = (None, false);
                    }
                    let _ = copies.send((index, buffer[..length].to_vec()));
                    trailing += if deadline.is_some() { length } else { 0 };
                }
            }
        }
        if has_ended {
            deadline = Some(Instant::now() + GRACE);
        }
    }
    streams.into_iter().flatten().for_each(keep_open);
    whole
}

/// Node and others leave a shared stream non-blocking.
fn write_all(mut sink: &File, mut bytes: &[u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        match sink.write(bytes) {
            Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
            Ok(length) => bytes = &bytes[length..],
            Err(error) if matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted) => {
                let _ = rustix::event::poll(&mut [PollFd::new(sink, PollFlags::OUT)], None);
            }
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// A server that the command left in the background would die at its next write if nobody read the stream. Its output
/// goes on to a terminal or a file, but not to a pipe, whose reader is waiting for the end.
fn keep_open(Stream { source, sink }: Stream) {
    let is_lasting = sink.is_terminal() || sink.metadata().is_ok_and(|metadata| metadata.is_file());
    let sink = if is_lasting { sink.into() } else { Stdio::null() };
    platform::hide_descriptors_from_children();
    let _ = Command::new("cat").current_dir("/").stdin(source).stdout(sink).stderr(Stdio::null()).spawn();
}
