//! Finds the repository file that a printed path stands for.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use crate::Folder;
use crate::report::Place;
use crate::run::Case;
use crate::suite::Suite;

pub struct Paths<'a> {
    folder: &'a Folder<'a>,
    cwd: PathBuf,
    /// Tracked files by their last component.
    tracked: OnceCell<HashMap<String, Vec<String>>>,
}

impl<'a> Paths<'a> {
    pub fn new(folder: &'a Folder<'a>) -> Self {
        let cwd = folder.cwd.canonicalize().unwrap_or_else(|_| folder.cwd.to_owned());
        Self { folder, cwd, tracked: OnceCell::new() }
    }

    pub fn root(&self) -> &Path {
        self.folder.root
    }

    /// The place to show for a failure: in the test's own file if a frame is, else the first in the repository.
    pub fn blame(&self, case: &Case, suite: &str, base: Option<&str>) -> Option<Place> {
        let find = |thorough: bool| {
            let places = case.frames.iter().filter_map(|frame| {
                let file = match &case.suite {
                    Suite::GoPackage(package) if !frame.path.contains('/') => self.in_package(package, &frame.path),
                    _ if thorough => self.search(&frame.path),
                    _ => self.direct(&frame.path, base),
                };
                Some(Place { file: file?, line: frame.line })
            });
            places.min_by_key(|place| (place.line.is_none(), place.file != suite))
        };
        let own_file = || self.inside(&self.root().join(suite)).map(|file| Place { file, line: None });
        find(false).or_else(|| find(true)).or_else(own_file)
    }

    pub fn resolve(&self, path: &str, base: Option<&str>) -> Option<String> {
        self.direct(path, base).or_else(|| self.search(path))
    }

    /// Tries the run's folder, the tool's own base, then each folder up to the root, as workspaces need.
    pub fn direct(&self, path: &str, base: Option<&str>) -> Option<String> {
        let path = Path::new(path.strip_prefix("file://").unwrap_or(path));
        if path.is_absolute() {
            return self.inside(path);
        }
        let base = base.map(|base| self.cwd.join(base));
        let above = self.cwd.ancestors().skip(1).take_while(|folder| folder.starts_with(self.root()));
        [&*self.cwd].into_iter().chain(base.as_deref()).chain(above).find_map(|folder| self.inside(&folder.join(path)))
    }

    /// The one tracked file that ends with this relative path. One under the run's folder wins a tie.
    pub fn search(&self, path: &str) -> Option<String> {
        let mut found = self.ending_with(path);
        if found.len() > 1 {
            found.retain(|file| self.root().join(file).starts_with(&self.cwd));
        }
        (found.len() == 1).then(|| found[0].to_owned())
    }

    pub fn ending_with(&self, path: &str) -> Vec<&str> {
        if path.starts_with('/') || path.starts_with("file:") {
            return Vec::new();
        }
        let path = path.trim_start_matches("../").trim_start_matches("./");
        let files = self.tracked().get(file_name(path)).into_iter().flatten();
        files.filter(|file| Path::new(file).ends_with(path)).map(String::as_str).collect()
    }

    /// Go prints bare file names. Some tail of the package's import path is their folder.
    fn in_package(&self, package: &str, name: &str) -> Option<String> {
        let path = format!("{package}/{name}");
        let tails = || std::iter::once(&*path).chain(path.match_indices('/').map(|(at, _)| &path[at + 1..]));
        tails().find_map(|tail| self.direct(tail, None)).or_else(|| tails().find_map(|tail| self.search(tail)))
    }

    fn tracked(&self) -> &HashMap<String, Vec<String>> {
        self.tracked.get_or_init(|| {
            let mut by_name = HashMap::<_, Vec<_>>::new();
            for file in (self.folder.tracked)() {
                by_name.entry(file_name(&file).to_owned()).or_default().push(file);
            }
            by_name
        })
    }

    fn inside(&self, path: &Path) -> Option<String> {
        let mut plain = PathBuf::new();
        for component in path.components() {
            if component == Component::ParentDir {
                plain.pop();
            } else {
                plain.push(component);
            }
        }
        if !plain.is_file() {
            return None;
        }
        if !plain.starts_with(self.root()) {
            // The repository may have been reached through a link, as /tmp is on macOS.
            plain = plain.canonicalize().ok()?;
        }
        let relative = plain.strip_prefix(self.root()).ok()?.to_str()?;
        let foreign = relative.split('/').any(|part| matches!(part, ".git" | "node_modules" | "site-packages"));
        (!foreign).then(|| relative.to_owned())
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
