//! An open page, as the daemon feels it: a pulse every second, and the view's questions again when that changes.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::TcpStream,
    path::Path,
    process::{Child, Stdio},
};

use serde_json::{Value, json};

use crate::fixture::{HOOKCTL, Repo};

pub struct Page {
    server: Child,
    host: String,
    token: String,
    pulse: String,
}

impl Page {
    pub fn open(repo: &Repo) -> Self {
        let mut server = repo.command(HOOKCTL).args(["ui", "--no-open"]).stdout(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(server.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let (host, token) =
            line.trim().split_once("http://").and_then(|(_, it)| it.split_once("/?token=")).expect(&line);
        Self { host: host.into(), token: token.into(), server, pulse: String::new() }
    }

    /// Gives the number of questions that were answered.
    pub fn poll(&mut self, repo: &Path) -> io::Result<usize> {
        let pulse = self.ask(repo, &json!({"view": "pulse"}))?;
        if std::mem::replace(&mut self.pulse, pulse) == self.pulse {
            return Ok(1);
        }
        let questions = [
            json!({"view": "worktrees"}),
            json!({"view": "queue"}),
            json!({"view": {"strips": {"limit": 50}}}),
            json!({"view": {"notes": {"tags": [], "limit": 20}}}),
            json!({"conversations": {"limit": 20}}),
            json!({"tool": {"name": "recall_context", "arguments": {}, "agent": "user"}}),
        ];
        questions.iter().try_fold(1, |answered, question| self.ask(repo, question).map(|_| answered + 1))
    }

    fn ask(&self, repo: &Path, op: &Value) -> io::Result<String> {
        let (Self { host, token, .. }, body) = (self, json!({"repo": repo, "op": op}).to_string());
        let (mut stream, mut response) = (TcpStream::connect(host)?, String::new());
        let head = format!("POST /api HTTP/1.1\r\nhost: {host}\r\nx-hookctl-token: {token}\r\nconnection: close");
        stream.write_all(format!("{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len()).as_bytes())?;
        stream.read_to_string(&mut response)?;
        match response.split_once("\r\n\r\n") {
            Some((head, answer)) if head.starts_with("HTTP/1.1 200") => Ok(answer.to_owned()),
            other => Err(io::Error::other(format!("{op}: {}", other.map_or(&*response, |(_, answer)| answer)))),
        }
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
