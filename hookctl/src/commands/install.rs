//! `hookctl install` and `uninstall`.

use std::{fs, path::PathBuf};

use hookctl_capture::{git::Layout, registry::Registry};
use hookctl_setup::{
    Templates,
    hooks::{self, Report, State},
};
use hookctl_wire::{
    Error, Home, Result,
    op::Op,
    text::{self, count},
};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    console::{self, STRONG},
    context::{self, Context},
};

#[derive(Serialize, Deserialize)]
pub struct Installed {
    path: PathBuf,
    commits: u64,
    indexing: bool,
    entries: u64,
    adopted: Option<PathBuf>,
    #[serde(default)]
    problems: Vec<Error>,
    #[serde(skip_deserializing)]
    hooks: bool,
    #[serde(skip_deserializing)]
    hooks_detail: Option<Report>,
    #[serde(skip_deserializing)]
    pub conversations_to_import: usize,
}

#[derive(Deserialize)]
struct Uninstalled {
    changed: bool,
}

pub fn install(context: &Context, templates: &Templates, with_hooks: bool, wait: bool) -> Result<()> {
    let installed = register(context, templates, with_hooks, wait)?;
    context.report(&installed, format!("{}\n{}", installed.summary(with_hooks), next_steps(&installed)))
}

/// Warns of what went wrong on the way, and prints nothing else.
pub fn register(context: &Context, templates: &Templates, with_hooks: bool, wait: bool) -> Result<Installed> {
    let layout = context.layout()?;
    let mut installed: Installed = context.fetch(Op::Install { wait })?;
    remember_hook_choice(&context.home, &layout, with_hooks);
    match if with_hooks { add_hooks(&layout, templates) } else { hooks::inspect(&layout.root) } {
        Ok(report) => {
            installed.hooks = report.state == State::Installed;
            installed.hooks_detail = Some(report);
        }
        Err(error) => {
            let message = format!("commits are still indexed, but git hooks are not in place: {}", error.message);
            installed.problems.push(Error { message, ..error });
        }
    }
    match super::conversations::importable(context) {
        Ok(found) => installed.conversations_to_import = found,
        Err(error) => {
            let message = format!("past conversations weren't looked for: {}", error.message);
            installed.problems.push(Error { message, ..error });
        }
    }
    installed.problems.iter().for_each(|problem| console::warn(&problem.to_string()));
    Ok(installed)
}

pub fn uninstall(context: &Context, purge: bool) -> Result<()> {
    // Each half is done even where the other can't be.
    let layout = context.layout().ok();
    let unhooked = layout.as_ref().map(|layout| hooks::uninstall(&layout.root)).transpose();
    layout.iter().for_each(|layout| remember_hook_choice(&context.home, layout, false));
    let Uninstalled { changed } = context.fetch(Op::Uninstall { purge })?;
    unhooked?;
    let path = layout.as_ref().map_or(&context.repo, |layout| &layout.root);
    let name = console::path(path);
    let text = match (changed, purge) {
        (false, _) => format!("{name} was not registered."),
        (true, true) => format!("Unregistered {name} and erased its memory."),
        (true, false) => format!("Unregistered {name}. Its memory stays for a later install; --purge erases it."),
    };
    context.report(&json!({"path": path.to_string_lossy(), "changed": changed, "purged": purge && changed}), text)
}

/// Tells hooks that have gone missing from hooks that nobody asked for.
pub fn wants_hooks(home: &Home, layout: &Layout) -> bool {
    hook_marker(home, layout).is_some_and(|marker| marker.exists())
}

/// Puts back the hooks that a hook manager has displaced since they were asked for.
pub fn restore_hooks(home: &Home, layout: &Layout, templates: &Templates) -> Result<()> {
    if wants_hooks(home, layout) && matches!(hooks::inspect(&layout.root)?.state, State::Missing | State::Partial) {
        add_hooks(layout, templates)?;
    }
    Ok(())
}

/// Without the marker, lost hooks merely go unnoticed, so a failure doesn't matter.
fn remember_hook_choice(home: &Home, layout: &Layout, wanted: bool) {
    if let Some(marker) = hook_marker(home, layout) {
        let _ = if wanted {
            hookctl_wire::write_atomically(&marker, b"")
        } else {
            fs::remove_file(marker).map_err(Error::from)
        };
    }
}

fn hook_marker(home: &Home, layout: &Layout) -> Option<PathBuf> {
    Some(home.repo(Registry::load(home).ok()?.id_of(layout).ok()?).join("hooks-wanted"))
}

fn add_hooks(layout: &Layout, templates: &Templates) -> Result<Report> {
    let state_home = context::environment()?.state_home();
    hooks::install(&layout.root, &context::lasting_programs()?, templates, state_home.as_deref())
}

impl Installed {
    pub fn summary(&self, with_hooks: bool) -> String {
        let mut lines = vec![format!("Registered {STRONG}{}{STRONG:#}", console::path(&self.path))];
        lines.push(match self.indexing {
            true => "  history  being indexed in the background; `hookctl status` shows how far".into(),
            false => format!("  history  {} indexed", count(self.commits, "commit")),
        });
        match (&self.adopted, count(self.entries, "entry")) {
            (Some(clone), entries) => {
                lines.push(format!("  memory   {entries}, adopted from {}", console::path(clone)))
            }
            (None, entries) if self.entries > 0 => lines.push(format!("  memory   {entries}")),
            _ => {}
        }
        match &self.hooks_detail {
            Some(Report { state, reason: Some(reason), remedy: Some(remedy), .. }) if with_hooks => {
                lines.push(format!("  hooks    {state}: {}\n           {}", text::clean(reason), text::clean(remedy)));
            }
            Some(_) if self.hooks => lines.push("  hooks    installed".into()),
            _ => lines.push("  hooks    none added".into()),
        }
        lines.join("\n")
    }
}

fn next_steps(installed: &Installed) -> String {
    let mut lines = Vec::new();
    if installed.conversations_to_import > 0 {
        let found = count(installed.conversations_to_import, "past conversation");
        lines.push(format!("\nAgents' transcripts hold {found} here: {STRONG}hookctl conversations import{STRONG:#}"));
    }
    lines.push(format!("\nNext, connect an agent: {}", super::connect::invitation()));
    lines.join("\n")
}
