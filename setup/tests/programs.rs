mod support;

use std::{fs, os::unix::fs::symlink, path::Path};

use hookctl_setup::{
    Environment,
    Installation::{self, Fleeting, Lasting},
    Programs,
};
use hookctl_wire::{VERSION, kept::PROGRAMS};
use support::{in_scratch_home, programs_in, write_program};

fn fill(folder: &Path, script: &str) {
    PROGRAMS.iter().for_each(|name| write_program(&folder.join(name), script));
}

fn link(folder: &Path, target: impl AsRef<Path>) {
    fs::create_dir_all(folder).unwrap();
    PROGRAMS.iter().for_each(|name| symlink(target.as_ref().join(name), folder.join(name)).unwrap());
}

/// The installation in `folder`, started as `argv0` with only `on_path` to search.
fn locate(home: &Path, folder: &Path, argv0: impl AsRef<Path>, on_path: impl AsRef<Path>) -> Installation {
    let environment = Environment::new(home, [("PATH", on_path.as_ref())]);
    Installation::locate(&folder.join("hookctl"), Some(argv0.as_ref().as_os_str()), &environment)
}

fn with_versions(test: impl FnOnce(&Path, &Path)) {
    let scratch = tempfile::tempdir().unwrap();
    let root = scratch.path().canonicalize().unwrap();
    ["1.0", "2.0"].iter().for_each(|version| fill(&root.join("store").join(version), ""));
    test(&root, &root.join("store/1.0"));
}

#[test]
fn a_package_managers_links_win_over_their_targets() {
    with_versions(|root, folder| {
        let bin = root.join("bin");
        link(&bin, "../store/1.0");
        assert_eq!(locate(root, folder, "hookctl", &bin), Lasting(programs_in(&bin)));
        assert_eq!(locate(root, folder, bin.join("hookctl"), ""), Lasting(programs_in(&bin)));
        assert_eq!(locate(root, folder, folder.join("hookctl"), &bin), Lasting(programs_in(&bin)));
    });
}

#[test]
fn a_linked_folder_serves_programs_that_have_no_link_of_their_own() {
    with_versions(|root, folder| {
        symlink("store/1.0", root.join("current")).unwrap();
        fs::create_dir(root.join("bin")).unwrap();
        symlink(root.join("current/hookctl"), root.join("bin/hookctl")).unwrap();
        let expected = Programs { hookctl: root.join("bin/hookctl"), ..programs_in(&root.join("current")) };
        assert_eq!(locate(root, folder, "hookctl", root.join("bin")), Lasting(expected));
    });
}

#[test]
fn links_are_of_no_use_if_they_lead_elsewhere_are_too_few_or_will_go_themselves() {
    with_versions(|root, folder| {
        link(&root.join("other"), "../store/2.0");
        link(&root.join("few"), folder);
        fs::remove_file(root.join("few/hookctld")).unwrap();
        link(&root.join("node/v22.1.0/bin"), folder);
        for on_path in ["other", "few", "node/v22.1.0/bin"] {
            assert_eq!(locate(root, folder, "hookctl", root.join(on_path)), Fleeting(folder.into()), "{on_path}");
        }
        let cache = root.join(".cache/uv/archive-v0/x/bin");
        fill(&cache, "");
        link(&root.join("bin"), &cache);
        assert_eq!(locate(root, &cache, "hookctl", root.join("bin")), Fleeting(cache));
    });
}

#[test]
fn a_lasting_folder_wins_over_a_link_to_one_of_its_programs() {
    with_versions(|root, _| {
        let folder = root.join(".cargo/bin");
        fill(&folder, "");
        symlink(folder.join("hookctl"), root.join("hookctl")).unwrap();
        assert_eq!(locate(root, &folder, root.join("hookctl"), root), Lasting(programs_in(&folder)));
    });
}

#[test]
fn homebrews_links_are_found_without_path() {
    with_versions(|root, _| {
        let keg = root.join("brew/Cellar/hookctl/0.2.0/bin");
        fill(&keg, "");
        fs::create_dir(root.join("brew/opt")).unwrap();
        symlink("../Cellar/hookctl/0.2.0", root.join("brew/opt/hookctl")).unwrap();
        assert_eq!(locate(root, &keg, "hookctl", ""), Lasting(programs_in(&root.join("brew/opt/hookctl/bin"))));
        link(&root.join("brew/bin"), "../Cellar/hookctl/0.2.0/bin");
        assert_eq!(locate(root, &keg, "hookctl", ""), Lasting(programs_in(&root.join("brew/bin"))));
    });
}

#[test]
fn a_shim_is_named_only_if_it_is_hookctls_own_and_works_from_anywhere() {
    in_scratch_home(|home| {
        let [shims, own, python] = ["shims", "installs/ubi-hookctl/1.0", "installs/python/3.12.1/bin"]
            .map(|name| home.join("mise").join(name));
        fill(&own, "");
        fill(&python, "");
        fill(&shims, &format!("#!/bin/sh\necho hookctl {VERSION}\n"));
        assert_eq!(locate(home, &own, "hookctl", ""), Lasting(programs_in(&shims)));
        assert_eq!(locate(home, &python, "hookctl", &shims), Fleeting(python));

        write_program(&home.join("bin/manager"), &format!("#!/bin/sh\necho hookctl {VERSION}\n"));
        for script in ["exec manager", "echo hookctl 0.0.1", "echo No version is set >&2; exit 1", "exec sleep 60"] {
            fill(&shims, &format!("#!/bin/sh\n{script}\n"));
            assert_eq!(locate(home, &own, "hookctl", home.join("bin")), Fleeting(own.clone()), "{script}");
        }
    });
}
