//! `hookctl model`. It runs here and not in the daemon, which has neither the caller's proxy settings nor any network.

use hookctl_wire::{Result, text};
use serde_json::json;

use crate::{args::ModelAction, context::Context, progress::Meter};

pub fn run(context: &Context, action: ModelAction) -> Result<()> {
    match action {
        ModelAction::Install { source } => install(context, &source.unwrap_or_default()),
        ModelAction::Remove => {
            let removed = hookctl_meaning::remove(&context.home.models())?;
            let text =
                if removed { "Removed the model; search goes by words alone." } else { "No model is installed." };
            context.report(&json!({"changed": removed}), text)
        }
    }
}

fn install(context: &Context, source: &str) -> Result<()> {
    context.home.create()?;
    let mut meter = Meter::new();
    let megabytes = |bytes: u64| bytes as f64 / 1e6;
    let model = hookctl_meaning::install(source, &context.home.models(), &mut |file, done, size| {
        let total = size.map(|size| format!(" of {:.1}", megabytes(size))).unwrap_or_default();
        meter.show(&format!("{file}: {:.1}{total} MB", megabytes(done)));
    })?;
    drop(meter);
    context
        .report(&model, format!("Installed {}. Search now goes by meaning as well as words.", text::clean(&model.name)))
}
