mod support;

use std::{fs, os::unix::fs::symlink, path::Path};

use hookctl_setup::Programs;
use support::{programs_in, write_program};

const NAMES: [&str; 3] = ["hookctl", "hookctld", "hookctl-mcp"];

fn with_installation(test: impl FnOnce(&Path, &Path)) {
    let scratch = tempfile::tempdir().unwrap();
    let root = scratch.path().canonicalize().unwrap();
    for version in ["1.0", "2.0"] {
        NAMES.iter().for_each(|name| write_program(&root.join("cellar").join(version).join(name), ""));
    }
    fs::create_dir(root.join("bin")).unwrap();
    test(&root, &root.join("cellar/1.0/hookctl"));
}

#[test]
fn a_package_managers_links_win_over_their_targets() {
    with_installation(|root, exe| {
        let bin = root.join("bin");
        NAMES.iter().for_each(|name| symlink(format!("../cellar/1.0/{name}"), bin.join(name)).unwrap());
        assert_eq!(Programs::locate(exe, Some("hookctl".as_ref()), Some(bin.as_ref())), programs_in(&bin));
        assert_eq!(Programs::locate(exe, Some(bin.join("hookctl").as_ref()), None), programs_in(&bin));
        assert_eq!(Programs::locate(exe, Some(exe.as_ref()), Some(bin.as_ref())), programs_in(&bin));
    });
}

#[test]
fn a_linked_folder_serves_programs_that_have_no_link_of_their_own() {
    with_installation(|root, exe| {
        symlink("cellar/1.0", root.join("current")).unwrap();
        symlink(root.join("current/hookctl"), root.join("bin/hookctl")).unwrap();
        let found = Programs::locate(exe, None, Some(root.join("bin").as_ref()));
        assert_eq!(found, Programs { hookctl: root.join("bin/hookctl"), ..programs_in(&root.join("current")) });
    });
}

#[test]
fn another_installation_on_the_path_is_ignored() {
    with_installation(|root, exe| {
        NAMES.iter().for_each(|name| symlink(format!("../cellar/2.0/{name}"), root.join("bin").join(name)).unwrap());
        let found = Programs::locate(exe, Some("hookctl".as_ref()), Some(root.join("bin").as_ref()));
        assert_eq!(found, programs_in(&root.join("cellar/1.0")));
    });
}
