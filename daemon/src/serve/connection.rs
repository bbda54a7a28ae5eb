//! One client: the handshake, and then MCP or a single call.

use std::{io, sync::Arc, time::Duration};

use hookctl_wire::{
    Error, Result, VERSION, limits,
    message::{self, Call, Format, Hello, Output, Reply, Welcome},
    op::Op,
};
use interprocess::local_socket::tokio::Stream;
use rmcp::ServiceExt;
use tokio::{
    io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader},
    sync::Notify,
    time::timeout,
};

use super::{call::ToolCall, mcp, shortcut::Shortcut, transport::Messages, work::Work};
use crate::{
    ops::{self, Caller, Daemon},
    render,
};

/// How long a client may take over sending its request or reading the reply.
const CLIENT_TIME: Duration = Duration::from_secs(60);
const HEARTBEAT: Duration = Duration::from_millis(200);
const HELLO_BYTES: usize = 64 * 1024;

async fn receive<T: serde::de::DeserializeOwned>(
    reader: &mut (impl AsyncBufRead + Unpin),
    limit: usize,
) -> io::Result<T> {
    let mut line = Vec::new();
    timeout(CLIENT_TIME, reader.take(limit as u64).read_until(b'\n', &mut line)).await??;
    Ok(serde_json::from_slice(&line)?)
}

async fn send(writer: &mut (impl AsyncWrite + Unpin), value: &impl serde::Serialize) -> io::Result<()> {
    timeout(CLIENT_TIME, writer.write_all(&message::encode(value)?)).await?
}

pub async fn serve(stream: Stream, daemon: Arc<Daemon>, stop: Arc<Notify>) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    let hello: Hello = receive(&mut stream, HELLO_BYTES).await?;
    // A client that only posts a call has left by now, and its call still counts.
    let _ = send(&mut stream, &Welcome { version: VERSION.into(), pid: std::process::id() }).await;
    if let Some(session) = hello.mcp {
        let server = mcp::Server::new(daemon, session);
        let shortcut = Arc::new(Shortcut::new(server.clone()));
        let running = server.serve(Messages::start(stream, Arc::clone(&shortcut))?).await.map_err(io::Error::other)?;
        shortcut.peer.get_or_init(|| running.peer().clone());
        return running.waiting().await.map(drop).map_err(io::Error::other);
    }
    let call: Call = match receive(&mut stream, limits::LINE_BYTES).await {
        Ok(call) => call,
        Err(error) => {
            let refusal = Error::failed(format!("the daemon can't read the request: {error}"))
                .hint("Run `hookctl daemon restart`.");
            return send(&mut stream, &Reply::Failed(refusal)).await;
        }
    };
    if matches!(call.op, Op::Stop) {
        send(&mut stream, &Reply::Done(Output::default())).await?;
        stop.notify_one();
        return Ok(());
    }
    let caller = Caller { cwd: Some(call.cwd.clone()), ..Caller::at(call.repo.clone()) };
    let progress = Arc::clone(&caller.progress);
    let mut work = Work::start(move |cancel| answer(&daemon, Caller { cancel, ..caller }, call));
    loop {
        match timeout(HEARTBEAT, work.result()).await {
            Ok(result) => return send(&mut stream, &result.map_or_else(Reply::Failed, Reply::Done)).await,
            // If the client has left, this fails, and dropping the work cancels it.
            Err(_) => {
                let so_far = progress.lock().clone();
                send(&mut stream, &Reply::Working(so_far)).await?;
            }
        }
    }
}

pub fn answer(daemon: &Daemon, caller: Caller, call: Call) -> Result<Output> {
    let Op::Tool { name, arguments, agent } = call.op else {
        let (caller, is_for_agent) =
            (Caller { wants_json: call.format == Format::Json, ..caller }, call.op.is_for_agent());
        return render::for_client(&ops::run(daemon, &caller, call.op)?, call.format, is_for_agent);
    };
    let arguments = serde_json::from_value::<Option<_>>(arguments).map_err(|_| {
        Error::invalid("the arguments are not a JSON object").hint("Write them as '{\"name\": \"value\"}'.")
    })?;
    let tool = ToolCall::decode(&name, arguments.unwrap_or_default())?;
    let repo = tool.repo.as_ref().map_or(caller.repo.clone(), |repo| call.cwd.join(repo));
    Ok(Output { text: tool.answer(daemon, Caller { repo, agent, ..caller })?, ..Output::default() })
}
