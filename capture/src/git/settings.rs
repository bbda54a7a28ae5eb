//! A repository's git settings, and the overrides that keep the programs named there from running.

use std::{
    collections::BTreeSet,
    env,
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
};

use hookctl_wire::{Home, Result, platform};

use super::{Git, Layout, text};

#[derive(Debug)]
struct Setting {
    /// Set by the repository, not by the person's or the system's config.
    is_local: bool,
    file: PathBuf,
    key: Vec<u8>,
    value: Vec<u8>,
}

#[derive(Debug)]
pub struct Settings {
    root: PathBuf,
    settings: Vec<Setting>,
}

impl Settings {
    pub fn read(git: &Git) -> Result<Self> {
        let output = git.output(["config", "--list", "--show-scope", "--show-origin", "-z"])?;
        let fields: Vec<_> = output.split(|&byte| byte == 0).collect();
        let settings = fields.as_chunks().0.iter().filter_map(|[scope, origin, pair]| {
            let mut parts = pair.splitn(2, |&byte| byte == b'\n');
            Some(Setting {
                is_local: matches!(*scope, b"local" | b"worktree"),
                file: git.dir().join(platform::os_string(origin.strip_prefix(b"file:")?)),
                key: parts.next()?.to_vec(),
                value: parts.next().unwrap_or(b"true").to_vec(),
            })
        });
        Ok(Self { root: git.dir().to_owned(), settings: settings.collect() })
    }

    /// `key` is in lower case, as git lists it.
    pub fn get(&self, key: &str) -> Option<String> {
        self.settings.iter().rfind(|setting| setting.key == key.as_bytes()).map(|setting| text(&setting.value))
    }

    /// A setting that names a file.
    pub fn path(&self, key: &str) -> Option<PathBuf> {
        self.get(key).map(|value| expand(&self.root, value.as_bytes()))
    }

    pub fn all(&self, key: &str) -> Vec<String> {
        self.settings
            .iter()
            .filter(|setting| setting.key == key.as_bytes())
            .map(|setting| text(&setting.value))
            .collect()
    }

    fn flag(&self, key: &str) -> Option<bool> {
        self.get(key).map(|value| !["false", "no", "off", "0", ""].contains(&&*value.to_lowercase()))
    }

    pub fn is_on(&self, key: &str) -> bool {
        self.flag(key) == Some(true)
    }

    pub fn believes_executable_bit(&self) -> bool {
        self.flag("core.filemode") != Some(false)
    }

    pub fn object_format(&self) -> String {
        self.get("extensions.objectformat").unwrap_or_else(|| "sha1".into())
    }

    pub fn has_any_of(&self, section: &str) -> bool {
        self.settings.iter().any(|setting| setting.key.starts_with(section.as_bytes()))
    }

    /// The user's and the system's, whether or not they exist.
    pub fn attribute_files(&self) -> Vec<PathBuf> {
        let system = self.settings.iter().filter(|it| it.file.ends_with("gitconfig")).map(|it| &it.file);
        let mut files = Vec::from_iter(system.take(1).map(|config| config.with_file_name("gitattributes")));
        files.push("/etc/gitattributes".into());
        files.push(self.path("core.attributesfile").unwrap_or_else(|| config_folder().join("attributes")));
        files
    }

    pub fn is_partial_clone(&self) -> bool {
        self.settings
            .iter()
            .any(|setting| setting.key.ends_with(b".promisor") || setting.key == b"extensions.partialclone")
    }

    /// The setting that has git keep its refs or its work tree in a place where nothing would be watching.
    pub fn diversion(&self, layout: &Layout) -> Option<&'static str> {
        let is_root =
            |folder: &String| layout.git_dir.join(folder).canonicalize().is_ok_and(|real| real == layout.root);
        if layout.is_main() && self.get("core.worktree").is_some_and(|folder| !is_root(&folder)) {
            return Some("core.worktree");
        }
        self.get("extensions.refstorage").filter(|storage| storage.contains("://")).map(|_| "extensions.refStorage")
    }

    /// Files that change git's answers without an event in a watched folder, whether or not they exist yet.
    pub fn outside_files(&self) -> BTreeSet<PathBuf> {
        let home = Home::user_folder().unwrap_or_default();
        let mut files = BTreeSet::from([home.join(".gitconfig"), "/etc/gitconfig".into(), "/etc/gitattributes".into()]);
        files.extend(["config", "ignore", "attributes"].map(|name| config_folder().join(name)));
        files.extend(["GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM"].iter().filter_map(env::var_os).map(PathBuf::from));
        for Setting { file, key, value, .. } in &self.settings {
            files.insert(file.clone());
            if key.starts_with(b"include") && key.ends_with(b".path") {
                files.insert(expand(file.parent().unwrap_or(&self.root), value));
            } else if matches!(&key[..], b"core.excludesfile" | b"core.attributesfile" | b"mailmap.file") {
                files.insert(expand(&self.root, value));
            }
        }
        files
    }

    /// The filters that the repository defines, or redefines, itself.
    fn local_filters(&self) -> impl Iterator<Item = &[u8]> {
        self.settings.iter().filter(|setting| setting.is_local).filter_map(|setting| {
            let rest = setting.key.strip_prefix(b"filter.")?;
            let name = [&b".clean"[..], b".smudge", b".process"].iter().find_map(|end| rest.strip_suffix(*end))?;
            (self.trusted(&setting.key) != Some(&setting.value)).then_some(name)
        })
    }

    fn trusted(&self, key: &[u8]) -> Option<&Vec<u8>> {
        self.settings.iter().rfind(|setting| !setting.is_local && setting.key == key).map(|setting| &setting.value)
    }
}

fn config_folder() -> PathBuf {
    let config = env::var_os("XDG_CONFIG_HOME").filter(|value| !value.is_empty());
    config.map_or_else(|| Home::user_folder().unwrap_or_default().join(".config"), PathBuf::from).join("git")
}

fn expand(base: &Path, value: &[u8]) -> PathBuf {
    let value = value.strip_prefix(b":(optional)").unwrap_or(value);
    match value.strip_prefix(b"~/") {
        Some(rest) => Home::user_folder().unwrap_or_default().join(platform::os_string(rest)),
        None => base.join(platform::os_string(value)),
    }
}

/// Git, made safe to read a work tree's files.
#[derive(Debug, Clone)]
pub struct Guard {
    pub git: Git,
    /// Filters that git would have run. Without them a clean file can look modified.
    pub skipped: BTreeSet<String>,
    /// Checked-out submodules at any depth, if they were looked for.
    pub submodules: Vec<Layout>,
    pub outside_files: BTreeSet<PathBuf>,
}

impl Guard {
    /// For commands that stay out of submodules.
    pub fn new(git: Git, settings: &Settings) -> Self {
        let guard = Self { git, skipped: BTreeSet::new(), submodules: Vec::new(), outside_files: BTreeSet::new() };
        guard.against(settings)
    }

    /// For `status` and `diff`, which also run in each submodule, under its config.
    pub fn with_submodules(self) -> Result<Self> {
        self.with_submodules_listing(&mut |_| ())
    }

    /// That takes a listing of the index, and `visit` gets each line of it: `TAG MODE BLOB STAGE\tPATH`.
    pub fn with_submodules_listing(mut self, visit: &mut dyn FnMut(&[u8])) -> Result<Self> {
        let mut found = gitlinks(&self.git, visit)?;
        while let Some(submodule) = found.pop() {
            let settings = Settings::read(&self.git.within(&submodule.root))?;
            self = self.against(&settings);
            found.extend(gitlinks(&self.git.within(&submodule.root), &mut |_| ())?);
            self.submodules.push(submodule);
        }
        Ok(self)
    }

    fn against(mut self, settings: &Settings) -> Self {
        for name in settings.local_filters().collect::<BTreeSet<_>>() {
            self.skipped.insert(text(name));
            for (part, off) in [("clean", ""), ("smudge", ""), ("process", ""), ("required", "false")] {
                let key = [b"filter.", name, b".", part.as_bytes()].concat();
                let value = settings.trusted(&key).map_or(off.as_bytes(), Vec::as_slice);
                self.git = self.git.with(platform::os_string(&key), platform::os_string(value));
            }
        }
        self.outside_files.extend(settings.outside_files());
        self
    }
}

/// Asks the index, since a repository can be embedded without a word in `.gitmodules`.
fn gitlinks(git: &Git, visit: &mut dyn FnMut(&[u8])) -> Result<Vec<Layout>> {
    let mut listing = BufReader::with_capacity(64 * 1024, git.start(["ls-files", "--stage", "-v", "-z"])?);
    let (mut found, mut entry) = (Vec::new(), Vec::new());
    while listing.read_until(0, &mut entry)? > 0 {
        visit(&entry[..entry.len() - 1]);
        if let Some(tab) = (entry.get(2..8) == Some(b"160000")).then(|| memchr::memchr(b'\t', &entry)).flatten() {
            let root = git.dir().join(platform::os_string(&entry[tab + 1..entry.len() - 1]));
            found.extend(Layout::at(&root).filter(|_| !root.is_symlink()));
        }
        entry.clear();
    }
    listing.into_inner().finish()?;
    found.dedup();
    Ok(found)
}
