//! Gives a suite one name, however and from wherever it was printed.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use crate::paths::Paths;
use crate::text;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub enum Suite {
    #[default]
    Unknown,
    Named(Arc<str>),
    /// A path as printed.
    File(Arc<str>),
    GoPackage(Arc<str>),
    /// A dotted Python module, perhaps followed by classes.
    Module(Arc<str>),
    Cargo(Arc<CargoTarget>),
}

/// What `cargo test` reveals of a test binary. It is named as nextest names it: `package::target`.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct CargoTarget {
    /// Set where the output states it.
    pub package: Option<String>,
    /// The library that ran last, whose package this probably is.
    pub neighbour: Option<String>,
    /// The target's main file, relative to its package.
    pub source: Option<String>,
    /// Empty for a library.
    pub target: String,
}

impl Suite {
    pub fn named(name: &str) -> Self {
        Self::Named(shared(name))
    }

    pub fn file(path: &str) -> Self {
        Self::File(shared(path))
    }

    pub fn module(dotted: &str) -> Self {
        Self::Module(shared(dotted))
    }

    pub fn go_package(path: &str) -> Self {
        Self::GoPackage(shared(path))
    }

    /// Cargo spells a crate with underscores where nextest has hyphens.
    pub fn nextest(binary: &str) -> Self {
        Self::named(&binary.replace('-', "_"))
    }
}

fn shared(text: &str) -> Arc<str> {
    text::clip(text, 500).into()
}

pub struct Suites<'a> {
    paths: &'a Paths<'a>,
    known: HashMap<(Suite, Option<String>), (String, String)>,
}

impl<'a> Suites<'a> {
    pub fn new(paths: &'a Paths<'a>) -> Self {
        Self { paths, known: HashMap::new() }
    }

    /// The suite's name, and the classes that were printed with it but belong before the test's name.
    pub fn resolve(&mut self, suite: &Suite, base: Option<&str>) -> (String, String) {
        let paths = self.paths;
        let resolve = || match suite {
            Suite::Unknown => Default::default(),
            Suite::Named(name) | Suite::GoPackage(name) => (name.to_string(), String::new()),
            Suite::File(path) => (paths.resolve(path, base).unwrap_or_else(|| path.to_string()), String::new()),
            Suite::Module(dotted) => module(dotted, paths),
            Suite::Cargo(target) => (cargo(target, paths).replace('-', "_"), String::new()),
        };
        self.known.entry((suite.clone(), base.map(str::to_owned))).or_insert_with(resolve).clone()
    }
}

fn module(dotted: &str, paths: &Paths) -> (String, String) {
    let parts: Vec<_> = dotted.split('.').collect();
    let find = |resolve: &dyn Fn(&str) -> Option<String>| {
        // Only a class can be left over, or a missing module would resolve to its parent.
        let is_class = |part: &&&str| part.starts_with(char::is_uppercase);
        let classes = parts.iter().skip(1).rev().take_while(is_class).count();
        (parts.len() - classes..=parts.len()).find_map(|length| {
            let file = resolve(&format!("{}.py", parts[..length].join("/")))?;
            Some((file, parts[length..].iter().map(|class| format!("{class}::")).collect()))
        })
    };
    find(&|path| paths.direct(path, None))
        .or_else(|| find(&|path| paths.search(path)))
        .unwrap_or_else(|| (dotted.to_owned(), String::new()))
}

fn cargo(binary: &CargoTarget, paths: &Paths) -> String {
    let package = binary.package.clone().or_else(|| owner(binary, paths)).or_else(|| binary.neighbour.clone());
    match (package, &*binary.target) {
        (Some(package), "") => package,
        (Some(package), target) => format!("{package}::{target}"),
        (None, target) => target.to_owned(),
    }
}

/// The package that holds a target's source, or without one the package of the run's folder.
fn owner(binary: &CargoTarget, paths: &Paths) -> Option<String> {
    let source = binary.source.as_deref().unwrap_or("Cargo.toml");
    let package_of = |file: &str| package_name(&paths.root().join(file.strip_suffix(source)?).join("Cargo.toml"));
    let nearest = paths.direct(source, None).and_then(|file| package_of(&file));
    let neighbour = binary.neighbour.as_ref();
    if nearest.is_some() && (neighbour.is_none() || neighbour == nearest.as_ref()) || binary.source.is_none() {
        return nearest;
    }
    let mut owners: Vec<_> = paths.ending_with(source).into_iter().filter_map(package_of).collect();
    if owners.len() > 1 {
        owners.retain(|owner| Some(owner) == neighbour);
    }
    owners.pop().or(nearest)
}

fn package_name(manifest: &Path) -> Option<String> {
    let manifest = std::fs::read_to_string(manifest).ok()?;
    let table = manifest.lines().map(str::trim).skip_while(|line| *line != "[package]").skip(1);
    table.take_while(|line| !line.starts_with('[')).find_map(|line| {
        let value = line.strip_prefix("name")?.trim_start().strip_prefix('=')?;
        Some(value.split(['"', '\'']).nth(1)?.replace('-', "_"))
    })
}
