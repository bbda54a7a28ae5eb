//! Embedding in a child process, whose memory is certain to come back when it ends.
//!
//! Each message is a line of JSON. The child first says which model it loaded, or why it couldn't; then it answers
//! each text with a vector or an error.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    path::Path,
    process::{Child, Command, Stdio},
    sync::mpsc::{self, Receiver, RecvTimeoutError},
    thread,
    time::Duration,
};

use hookctl_wire::{Error, Result};
use serde::{Serialize, de::DeserializeOwned};

use crate::{Installed, Model, inference::readable_part};

/// Long enough to load a large model from a cold disk on a busy machine.
const DEADLINE: Duration = Duration::from_secs(60);

/// The child's side. It returns when `stdin` closes, so it never outlives its parent.
pub fn serve(models_dir: &Path, stdin: impl Read, mut stdout: impl Write) -> Result<()> {
    let model = Model::load(models_dir);
    send(&mut stdout, &model.as_ref().map(Model::installed))?;
    let model = model?;
    for line in BufReader::new(stdin).lines() {
        let text: String = serde_json::from_str(&line?)?;
        send(&mut stdout, &model.embed(&text))?;
    }
    Ok(())
}

/// The parent's side. Dropping it ends the child.
#[derive(Debug)]
pub struct Embedder {
    process: Process,
    model: Installed,
}

impl Embedder {
    /// Starts `command`, which must run [`serve`], and waits until it has loaded the model.
    pub fn spawn(mut command: Command) -> Result<Self> {
        // Embedding is background work, and a sentence is too small to gain from more threads.
        command.env("RAYON_NUM_THREADS", "1");
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().map_err(|error| {
            Error::failed(format!("can't start {} to run the model: {error}", command.get_program().display()))
                .hint("Run `hookctl daemon restart`.")
        })?;
        let (sender, lines) = mpsc::channel();
        let mut process = Process { child, lines };
        // A pipe can't be read with a deadline, but a channel can.
        let stdout = process.child.stdout.take();
        thread::Builder::new().name("embedder".into()).spawn(move || {
            let lines = stdout.into_iter().flat_map(|stdout| BufReader::new(stdout).lines());
            lines.map_while(io::Result::ok).try_for_each(|line| sender.send(line))
        })?;
        let model = process.receive()?;
        Ok(Self { process, model })
    }

    /// The model that the child loaded, which an install may have replaced on disk since.
    pub fn installed(&self) -> &Installed {
        &self.model
    }

    /// As [`Model::embed`]. After an error, drop this and spawn another.
    pub fn embed(&mut self, text: &str) -> Result<Vec<f32>> {
        let sent = self.process.child.stdin.as_mut().map(|stdin| send(stdin, &readable_part(text)));
        match sent {
            Some(Ok(())) => self.process.receive(),
            _ => Err(self.process.give_up("has ended")),
        }
    }
}

#[derive(Debug)]
struct Process {
    child: Child,
    lines: Receiver<String>,
}

impl Process {
    fn receive<T: DeserializeOwned>(&mut self) -> Result<T> {
        match self.lines.recv_timeout(DEADLINE) {
            Ok(line) => serde_json::from_str(&line).unwrap_or_else(|_| Err(self.give_up("gave an unreadable answer"))),
            Err(RecvTimeoutError::Timeout) => Err(self.give_up("didn't answer in time")),
            Err(RecvTimeoutError::Disconnected) => Err(self.give_up("has ended")),
        }
    }

    /// Ends the child, so that a late answer can't be taken for that of the next text.
    fn give_up(&mut self, what: &str) -> Error {
        let status = self.end().map(|status| format!(" ({status})")).unwrap_or_default();
        Error::failed(format!("the process that runs the model {what}{status}"))
            .hint("See `hookctl daemon logs`. If memory is short, run `hookctl model remove`.")
    }

    fn end(&mut self) -> io::Result<std::process::ExitStatus> {
        self.child.stdin = None;
        self.child.kill()?;
        self.child.wait()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.end();
    }
}

fn send(to: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    to.write_all(&line)?;
    to.flush()
}
