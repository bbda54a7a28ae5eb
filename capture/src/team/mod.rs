//! The files of `hookctl sync` that the command line and the daemon both use.

mod mirror;
mod state;

use std::{fs, path::Path, time::SystemTime};

use hookctl_wire::{Error, Result, sync::Destination, text::clean};

pub use self::{
    mirror::Mirror,
    state::{Agreement, Attempt, health},
};
use crate::{
    digest,
    git::{Git, Layout, Settings, text},
    redact::redact,
};

pub const DEFAULT_REF: &str = "refs/hookctl/memory";

/// A remote's name, or an address.
pub fn remote(settings: &Settings) -> String {
    settings.get("hookctl.remote").unwrap_or_else(|| "origin".into())
}

pub fn reference(settings: &Settings) -> Result<String> {
    let reference = settings.get("hookctl.ref").unwrap_or_else(|| DEFAULT_REF.into());
    let is_odd = |c: char| c.is_whitespace() || c.is_control() || ":*?[^~\\".contains(c);
    if !reference.starts_with("refs/") || reference.split('/').count() < 3 || reference.contains(is_odd) {
        return Err(Error::invalid(format!("hookctl.ref is {reference:?}, which is not the whole name of a ref"))
            .hint("Set one like this: `git config hookctl.ref refs/heads/hookctl-memory`."));
    }
    Ok(reference)
}

/// What the ref is read from. That must be where it is pushed to, which for a fork isn't where the code comes from.
pub fn source(settings: &Settings) -> String {
    settings.get(&format!("remote.{}.pushurl", remote(settings))).unwrap_or_else(|| remote(settings))
}

/// The one address that a push reaches, after any rewrite: it is what the user agrees to.
pub fn destination(settings: &Settings, git: &Git) -> Result<Destination> {
    let (remote, reference) = (remote(settings), reference(settings)?);
    let named = ["pushurl", "url"].map(|key| settings.all(&format!("remote.{remote}.{key}")));
    let named = named.into_iter().find(|urls| !urls.is_empty());
    if remote.starts_with('-') || (named.is_none() && !remote.contains([':', '/'])) {
        return Err(Error::invalid(format!("this repository has no remote {remote:?} to sync through"))
            .hint("Add it with `git remote add`, or name another with `git config hookctl.remote NAME`."));
    }
    let ask = |words: &[&str]| git.output(words).map(|urls| text(&urls).lines().map(str::to_owned).collect());
    let urls = match (named, settings.has_any_of("url.")) {
        (named, false) => named.unwrap_or_else(|| vec![remote.clone()]),
        (Some(_), true) => ask(&["remote", "get-url", "--push", "--all", &remote])?,
        (None, true) => ask(&["ls-remote", "--get-url", &remote])?,
    };
    match &Vec::from_iter(urls.iter().map(|url| without_credentials(url)))[..] {
        [url] => Ok(Destination { remote, reference, url: url.clone() }),
        urls => Err(Error::invalid(format!("{remote:?} pushes to several addresses: {}", clean(&urls.join(", "))))
            .hint("Nothing was sent. Name the one for the team's memory with `git config hookctl.remote ADDRESS`.")),
    }
}

pub fn without_credentials(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else { return redact(url).into_owned() };
    let host = rest.split('/').next().and_then(|authority| authority.rfind('@')).map_or(0, |at| at + 1);
    redact(&format!("{scheme}://{}", &rest[host..])).into_owned()
}

/// Differs after every fetch or push that reached a remote. Neither has a hook that runs afterwards.
pub fn traffic(layout: &Layout) -> String {
    fn folders(folder: &Path, times: &mut Vec<SystemTime>) {
        times.extend(folder.metadata().and_then(|it| it.modified()));
        let inner = fs::read_dir(folder).into_iter().flatten().flatten();
        inner.filter(|it| it.file_type().is_ok_and(|kind| kind.is_dir())).for_each(|it| folders(&it.path(), times));
    }
    let common = &layout.common_dir;
    let linked = fs::read_dir(common.join("worktrees")).into_iter().flatten().flatten().map(|it| it.path());
    let files = linked.chain([common.clone()]).map(|folder| folder.join("FETCH_HEAD"));
    let files = files.chain([common.join("reftable/tables.list")]).filter_map(|file| file.metadata().ok());
    // A fetch that fails leaves its file empty.
    let mut times = Vec::from_iter(files.filter(|it| it.len() > 0).filter_map(|it| it.modified().ok()));
    folders(&common.join("refs/remotes"), &mut times);
    digest(format!("{times:?}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_loses_its_credentials() {
        assert_eq!(without_credentials("https://x:p@ss@example.com/a@b.git"), "https://example.com/a@b.git");
        assert_eq!(without_credentials("git@example.com:a/b.git"), "git@example.com:a/b.git");
    }
}
