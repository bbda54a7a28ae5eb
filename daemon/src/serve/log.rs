//! The daemon's log: two files of bounded size, with no secrets in them.

use std::{
    io::{self, Write},
    sync::Mutex,
};

use file_rotate::{ContentLimit, FileRotate, compression::Compression, suffix::AppendCount};
use hookctl_capture::redact::redact;
use hookctl_wire::Home;
use tracing::Level;
use tracing_subscriber::{filter::Targets, layer::SubscriberExt, util::SubscriberInitExt};

const FILE_BYTES: usize = 1024 * 1024;

struct Redacting(FileRotate<AppendCount>);

impl Write for Redacting {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.0.write_all(redact(&String::from_utf8_lossy(line)).as_bytes()).map(|()| line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Libraries' messages are left out, since they may quote a request.
pub fn start(home: &Home) {
    let file = FileRotate::new(
        home.log(),
        AppendCount::new(1),
        ContentLimit::BytesSurpassed(FILE_BYTES),
        Compression::None,
        None,
    );
    let layer = tracing_subscriber::fmt::layer()
        .with_target(false)
        .log_internal_errors(false)
        .with_writer(Mutex::new(Redacting(file)));
    tracing_subscriber::registry().with(layer).with(Targets::new().with_target("hookctl_daemon", Level::INFO)).init();
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!("panic at {}", panic.location().map(ToString::to_string).unwrap_or_default())
    }));
}
