//! The attributes that decide whether a file can be compared without git.
//!
//! No pattern is matched here. Where no attributes file that could apply holds an attribute's name, it isn't set.
//! Otherwise git is asked, and its answer holds for as long as those files read the same.

use std::{collections::HashMap, fs};

use hookctl_wire::{Result, platform};

use super::Look;
use crate::{
    cache::Key,
    git::{plumbing, status::folders_above},
};

const ALL: [&str; 5] = ["filter", "ident", "working-tree-encoding", "diff", "linguist-generated"];

#[derive(Clone, Copy, PartialEq)]
pub enum Concern {
    Content,
    Patch,
}

#[derive(Debug, Clone, Copy, Default, Hash)]
pub struct Attributes {
    /// Git changes more than its line ends on the way to a blob.
    pub is_converted: bool,
    pub has_driver: bool,
    pub is_generated: Option<bool>,
}

impl Look {
    /// Each with a digest of the rules that it came from. Only what `concern` needs is sure to be right.
    pub fn attributes(&self, paths: &[&[u8]], concern: Concern) -> Result<Vec<(Attributes, Key)>> {
        let (settings, index) = (self.settings()?, self.index()?);
        let names = if concern == Concern::Content { &ALL[..3] } else { &ALL[..] };
        let names = names.iter().chain((concern == Concern::Patch).then_some(&"binary"));
        let describe = |text: &[u8]| {
            (Key::of(text), names.clone().any(|name| memchr::memmem::find(text, name.as_bytes()).is_some()))
        };
        // Rules that aren't on disk hold until the index changes.
        let unseen = || (Key::of(&self.version), true);
        let outside = settings.attribute_files().into_iter().chain([self.layout().common_dir.join("info/attributes")]);
        let mut outside = Vec::from_iter(outside.map(|file| describe(&fs::read(file).unwrap_or_default())));
        outside.extend(settings.get("attr.tree").map(|_| unseen()));
        let (mut folders, mut found, mut unknown) = (HashMap::new(), Vec::new(), Vec::new());
        for (at, path) in paths.iter().enumerate() {
            let read = |folder: &[u8]| {
                let name = [folder, b".gitattributes"].concat();
                let file = self.root().join(platform::os_string(&name));
                match file.is_file().then(|| fs::read(&file).ok()).flatten() {
                    None if index.1.get(&name).is_some() => unseen(),
                    text => describe(&text.unwrap_or_default()),
                }
            };
            let inside = [&b""[..]].into_iter().chain(folders_above(path));
            let inside = Vec::from_iter(inside.map(|folder| *folders.entry(folder).or_insert_with(|| read(folder))));
            let rules = Key::of((path, Vec::from_iter(outside.iter().chain(&inside).map(|(text, _)| text))));
            let is_named = outside.iter().chain(&inside).any(|(_, is_named)| *is_named);
            let known = if is_named { self.tree.attributes.get(rules) } else { Some(Attributes::default()) };
            unknown.extend(known.is_none().then_some(at));
            found.push((known.unwrap_or_default(), rules));
        }
        if !unknown.is_empty() {
            let values = plumbing::attributes(&self.git, ALL, unknown.iter().map(|&at| paths[at]))?;
            for (&at, [filter, ident, encoding, diff, is_generated]) in unknown.iter().zip(values) {
                let is_converted = filter.or(ident).or(encoding).is_some();
                found[at].0 = Attributes { is_converted, has_driver: diff.is_some(), is_generated };
                self.tree.attributes.put(found[at].1, found[at].0, 0);
            }
        }
        Ok(found)
    }
}
