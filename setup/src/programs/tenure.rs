//! How long a folder of programs can be counted on.

use std::{
    fs,
    path::{Path, PathBuf},
};

use hookctl_wire::kept;

use crate::Environment;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tenure {
    /// An upgrade puts the new programs in the same place.
    Lasting,
    /// It belongs to one version, of hookctl or of a language. Whoever made it may keep a link or a shim up to date.
    Versioned,
    /// It may be cleared at any time, and then nothing leads on.
    Cache,
}

impl Tenure {
    pub fn of(folder: &Path, environment: &Environment) -> Self {
        // Cargo's output is where a developer wants it, and the state folder is ours, wherever those are.
        if kept::is_copy(folder) || folder.join(".fingerprint").is_dir() {
            return Self::Lasting;
        }
        let above = folder.parent().unwrap_or(folder);
        // uv tags every environment as a cache, even an installed tool's, so only a tag further up counts.
        if caches(environment).any(|cache| folder.starts_with(cache)) || above.ancestors().skip(1).any(has_cache_tag) {
            return Self::Cache;
        }
        let is_environment = ["pyvenv.cfg", "conda-meta"].iter().any(|mark| above.join(mark).exists());
        match Self::by_name(folder.strip_prefix(environment.home()).unwrap_or(folder)) {
            Self::Lasting if is_environment => Self::Versioned,
            tenure => tenure,
        }
    }

    fn by_name(folder: &Path) -> Self {
        let names: Vec<_> = folder.iter().map(|name| name.to_string_lossy().to_lowercase()).collect();
        // npx, pnpm, yarn and bun all unpack into `node_modules`, and all that they link there starts Node.js.
        let is_cache = |name: &String| {
            matches!(name.rsplit(['.', '_', '-']).next(), Some("cache" | "caches"))
                || matches!(name.as_str(), "node_modules" | "_npx")
        };
        // asdf and mise have `installs/TOOL/VERSION`, where a version may also be `latest` or a branch.
        if names.iter().any(is_cache) {
            Self::Cache
        } else if names.iter().any(|name| is_version(name)) || names.iter().rev().skip(2).any(|name| name == "installs")
        {
            Self::Versioned
        } else {
            Self::Lasting
        }
    }
}

/// `1.0`, `v22.3.0`, `0.2.0_1` or `hookctl@0.2.0`.
fn is_version(name: &str) -> bool {
    let number = name.rsplit('@').next().unwrap_or(name).trim_start_matches('v');
    number
        .split_once('.')
        .is_some_and(|(major, rest)| major.parse::<u32>().is_ok() && rest.starts_with(|c: char| c.is_ascii_digit()))
}

/// What `XDG_CACHE_HOME`, `UV_CACHE_DIR`, `npm_config_cache` and their like name. One that holds the home says nothing.
fn caches(environment: &Environment) -> impl Iterator<Item = PathBuf> {
    let set = environment.variables().filter(|(name, _)| name.to_string_lossy().to_lowercase().contains("cache"));
    set.map(|(_, value)| PathBuf::from(value))
        .filter(|path| path.is_absolute() && !environment.home().starts_with(path))
}

fn has_cache_tag(folder: &Path) -> bool {
    fs::read_to_string(folder.join("CACHEDIR.TAG")).is_ok_and(|tag| !tag.contains("cargo"))
}

#[cfg(test)]
mod tests {
    use super::{Tenure::*, *};

    #[test]
    fn each_installers_folder_is_known_by_its_path() {
        let environment = Environment::new("/users/1.0", [("UV_CACHE_DIR", "/fast/uv"), ("ODD_CACHE", "/")]);
        let lasting = [".cargo/bin", ".local/bin", "/opt/homebrew/bin", "/opt/homebrew/opt/hookctl/bin", ".asdf/shims"];
        let unpacked = ["Downloads/hookctl-x86_64-unknown-linux-gnu", "/tmp/tmp.4xQ/bin", "installs/bin", "cached/bin"];
        let versioned = [
            "/opt/homebrew/Cellar/hookctl/0.2.0_1/bin",
            ".asdf/installs/hookctl/ref-main/bin",
            ".local/share/mise/installs/cargo-hookctl/latest/bin",
            ".nvm/versions/node/v22.3.0/bin",
            ".pyenv/versions/3.12.1/bin",
            "Library/Python/3.9/bin",
        ];
        let cleared = [
            ".npm/_npx/0123abcd/node_modules/hookctl-linux-x64/bin",
            ".nvm/versions/node/v22.3.0/lib/node_modules/hookctl/node_modules/hookctl-linux-x64/bin",
            "/tmp/bunx-501-hookctl@latest/node_modules/hookctl-darwin-arm64/bin",
            ".cache/uv/archive-v0/Ab3/bin",
            "/fast/uv/archive-v0/Ab3/bin",
            ".local/pipx/.cache/0123abcd/bin",
            "Library/Caches/pipx/0123abcd/bin",
        ];
        for (tenure, folders) in
            [(Lasting, &lasting[..]), (Lasting, &unpacked), (Versioned, &versioned), (Cache, &cleared)]
        {
            for folder in folders {
                assert_eq!(Tenure::of(&environment.home().join(folder), &environment), tenure, "{folder}");
            }
        }
    }

    #[test]
    fn what_lies_around_a_folder_tells_too() {
        let scratch = tempfile::tempdir().unwrap();
        let environment = Environment::new(scratch.path(), [("", ""); 0]);
        let folder = scratch.path().join("uv/tool/bin");
        fs::create_dir_all(&folder).unwrap();
        for (file, text, tenure) in [
            ("uv/CACHEDIR.TAG", "created by cargo", Lasting),
            ("uv/tool/pyvenv.cfg", "", Versioned),
            ("uv/tool/CACHEDIR.TAG", "", Versioned),
            ("uv/CACHEDIR.TAG", "", Cache),
            ("uv/tool/bin/hookctl.version", "", Lasting),
        ] {
            fs::write(scratch.path().join(file), text).unwrap();
            assert_eq!(Tenure::of(&folder, &environment), tenure, "{file}");
        }
    }
}
