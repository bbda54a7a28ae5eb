//! A running git process, which ends at its deadline, on cancellation, or when its reader loses interest.

use std::{
    io::{self, Read, Write},
    os::fd::AsFd,
    process::{Child, ChildStderr, ChildStdout, Command, Output, Stdio},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use hookctl_wire::{Error, Result, platform};

use super::Git;

const LOOK_UP_EVERY: Duration = Duration::from_millis(10);
const COMPLAINT_BYTES: usize = 2000;

/// Set when nobody waits for a request's answer any more.
#[derive(Debug, Clone, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    pub fn set(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn check(&self) -> Result<()> {
        if self.0.load(Ordering::Relaxed) { Err(Error::failed("the request was cancelled")) } else { Ok(()) }
    }
}

/// Reads as git's stdout.
pub struct Running {
    child: Child,
    stdout: Option<ChildStdout>,
    stderr: Option<ChildStderr>,
    complaint: Vec<u8>,
    cancel: Cancel,
    started: Instant,
    deadline: Duration,
}

impl Running {
    pub(super) fn spawn(mut command: Command, input: Vec<u8>, cancel: Cancel, deadline: Duration) -> io::Result<Self> {
        if !input.is_empty() {
            command.stdin(Stdio::piped());
        }
        let mut child = platform::lead_group(&mut command).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        if let Some(mut stdin) = child.stdin.take() {
            thread::spawn(move || stdin.write_all(&input));
        }
        let (stdout, stderr) = (child.stdout.take(), child.stderr.take());
        Ok(Self { child, stdout, stderr, complaint: Vec::new(), cancel, started: Instant::now(), deadline })
    }

    /// The rest of the output, with the exit status.
    pub fn collect(mut self) -> Result<Output> {
        let mut stdout = Vec::new();
        self.read_to_end(&mut stdout)?;
        Ok(Output { status: self.child.wait()?, stdout, stderr: std::mem::take(&mut self.complaint) })
    }

    /// The rest of the output, or git's complaint if it failed.
    pub fn output(self) -> Result<Vec<u8>> {
        let output = self.collect()?;
        if output.status.success() { Ok(output.stdout) } else { Err(Git::complaint(&output.stderr)) }
    }

    /// Call after reading to the end: output that stops early looks like output that is complete.
    pub fn finish(self) -> Result<()> {
        self.output().map(drop)
    }

    fn check_time(&self) -> io::Result<()> {
        self.cancel.check().map_err(io::Error::other)?;
        if self.started.elapsed() > self.deadline {
            let seconds = self.deadline.as_secs();
            return Err(io::Error::other(format!(
                "git was stopped after {seconds} s; ask about a narrower range or path"
            )));
        }
        Ok(())
    }
}

impl Read for Running {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !buffer.is_empty() && (self.stdout.is_some() || self.stderr.is_some()) {
            self.check_time()?;
            let pipes =
                [self.stdout.as_ref().map(|pipe| pipe as &dyn AsFd), self.stderr.as_ref().map(|pipe| pipe as _)];
            let [out, err] = platform::readable(pipes, LOOK_UP_EVERY)?;
            if let Some(stderr) = self.stderr.as_mut().filter(|_| err) {
                let mut chunk = [0; COMPLAINT_BYTES];
                let length = stderr.read(&mut chunk)?;
                // Git's last words name the cause; warnings come before them.
                self.complaint.extend_from_slice(&chunk[..length]);
                self.complaint.drain(..self.complaint.len().saturating_sub(COMPLAINT_BYTES));
                if length == 0 {
                    self.stderr = None;
                }
            }
            if let Some(stdout) = self.stdout.as_mut().filter(|_| out) {
                match stdout.read(buffer)? {
                    0 => self.stdout = None,
                    length => return Ok(length),
                }
            }
        }
        Ok(0)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            platform::kill_group(self.child.id());
            let _ = self.child.wait();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sleeper(cancel: &Cancel, deadline: Duration) -> Running {
        let mut command = Command::new("sleep");
        command.arg("600");
        Running::spawn(command, Vec::new(), cancel.clone(), deadline).unwrap()
    }

    #[test]
    fn a_deadline_ends_the_child() {
        let error = sleeper(&Cancel::default(), Duration::ZERO).finish().unwrap_err();
        assert!(error.message.contains("was stopped"), "{error}");
    }

    #[test]
    fn cancelling_ends_the_child() {
        let cancel = Cancel::default();
        let running = sleeper(&cancel, Duration::MAX);
        cancel.set();
        assert_eq!(running.finish().unwrap_err().message, "the request was cancelled");
    }
}
