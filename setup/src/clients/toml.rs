//! The server's entry in Codex's `config.toml`.

use serde_json::{Value, json};
use toml_edit::{
    Array, DocumentMut, InlineTable, Item, RawString, Table, TableLike, value,
    visit_mut::{self, VisitMut},
};

use super::{
    json::Edit,
    server::{self, NAME, STATE_HOME, Server},
};

const SERVERS: &str = "mcp_servers";

pub fn add(text: &str, server: &Server) -> Edit<String> {
    let mut document = parse(text)?;
    let before = document.to_string();
    // Comments that close the file stay above a new table, with the settings that they describe.
    let is_new = document.get(SERVERS).is_none();
    let mut table = Table::new();
    if is_new && !text.is_empty() {
        table.decor_mut().set_prefix(format!("{}\n", raw(Some(document.trailing()))));
        document.set_trailing("");
    }
    let mut holder = Table::new();
    holder.set_implicit(true);
    let servers = child(document.as_table_mut(), SERVERS, Item::Table(holder))?;
    let entry = child(servers, NAME, Item::Table(table))?;
    let old = entry.get("command").and_then(Item::as_str).map(str::to_owned);
    set(entry, "command", &server.program);
    if !old.is_some_and(|program| server::is_shim(&program)) {
        entry.insert("args", value(Array::new()));
    }
    match &server.state_home {
        Some(home) => set(child(entry, "env", value(InlineTable::new()))?, STATE_HOME, home),
        None => drop(entry.get_mut("env").and_then(Item::as_table_like_mut).map(|env| env.remove(STATE_HOME))),
    }
    let after = document.to_string();
    Ok(if after == before { text.to_owned() } else { after })
}

pub fn remove(text: &str) -> Edit<String> {
    let mut document = parse(text)?;
    let servers = document.get_mut(SERVERS).and_then(Item::as_table_like_mut);
    let Some(entry) = servers.and_then(|servers| servers.remove(NAME)) else { return Ok(text.to_owned()) };
    if let Item::Table(entry) = entry {
        // The parser counts comments above a table as the table's own, but they are the person's.
        let above = raw(entry.decor().prefix());
        let comments = if above == "\n" || above.ends_with("\n\n") { &above[..above.len() - 1] } else { above };
        let mut later = Positions(Vec::new());
        later.visit_document_mut(&mut document);
        match later.0.into_iter().filter(|position| Some(*position) > entry.position()).min() {
            Some(position) => Prepend { position, comments }.visit_document_mut(&mut document),
            None => document.set_trailing(format!("{comments}{}", raw(Some(document.trailing())))),
        }
    }
    Ok(document.to_string())
}

/// The part of the file that [`server::read`] looks at.
pub fn settings(text: &str) -> Edit<Value> {
    let document = parse(text)?;
    let entry = document.get(SERVERS).and_then(|servers| servers.get(NAME));
    let command = entry.and_then(|entry| entry.get("command")?.as_str());
    let home = entry.and_then(|entry| entry.get("env")?.get(STATE_HOME)?.as_str());
    Ok(json!({SERVERS: {NAME: {"command": command, "env": {STATE_HOME: home}}}}))
}

fn parse(text: &str) -> Edit<DocumentMut> {
    // The parser's own rendering quotes the line, which may hold another server's token.
    text.parse().map_err(|error: toml_edit::TomlError| {
        let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start).min(text.len())];
        format!("{} on line {}", error.message().trim(), before.split(|byte| *byte == b'\n').count())
    })
}

fn child<'a>(parent: &'a mut dyn TableLike, key: &str, new: Item) -> Edit<&'a mut dyn TableLike> {
    if !parent.contains_key(key) {
        parent.insert(key, new);
    }
    parent.get_mut(key).and_then(Item::as_table_like_mut).ok_or_else(|| format!("{key:?} isn't a table"))
}

fn set(table: &mut dyn TableLike, key: &str, text: &str) {
    match table.get_mut(key).and_then(Item::as_value_mut) {
        Some(old) if old.as_str() == Some(text) => {}
        Some(old) => {
            let comments = old.decor().clone();
            *old = text.into();
            *old.decor_mut() = comments;
        }
        None => drop(table.insert(key, value(text))),
    }
}

fn raw(text: Option<&RawString>) -> &str {
    text.and_then(RawString::as_str).unwrap_or_default()
}

/// Where in the file each table with a header is.
struct Positions(Vec<isize>);

impl VisitMut for Positions {
    fn visit_table_mut(&mut self, table: &mut Table) {
        self.0.extend(table.position().filter(|_| !table.is_implicit()));
        visit_mut::visit_table_mut(self, table);
    }
}

struct Prepend<'a> {
    position: isize,
    comments: &'a str,
}

impl VisitMut for Prepend<'_> {
    fn visit_table_mut(&mut self, table: &mut Table) {
        if table.position() == Some(self.position) {
            let prefix = format!("{}{}", self.comments, raw(table.decor().prefix()));
            table.decor_mut().set_prefix(prefix);
        }
        visit_mut::visit_table_mut(self, table);
    }
}
