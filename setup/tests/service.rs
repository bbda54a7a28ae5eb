mod support;

use std::path::Path;

use hookctl_setup::{
    Environment,
    service::{Manager, install, render, uninstall},
};
use support::*;

/// An environment whose `PATH` holds only a stand-in for the manager, which logs each call and then runs `script`.
fn with_mock(home: &Path, program: &str, script: &str) -> Environment {
    write_program(&home.join("mock").join(program), &format!("#!/bin/sh\necho \"$*\" >>\"$HOME/calls\"\n{script}\n"));
    Environment::new(home, [("PATH", home.join("mock")), ("HOME", home.into())])
}

#[test]
fn paths_and_variables_are_quoted() {
    let environment = Environment::new("/home", [("PATH", "/a b:/100%"), ("HOOKCTL_HOME", "/$\"<&")]);
    let text = |manager, folder| render(manager, &programs_in(Path::new(folder)), &templates(), &environment).unwrap();
    let unit = text(Manager::Systemd, "/a b%");
    assert!(unit.contains("ExecStart=\"/a b%%/hookctld\"\nEnvironment=\"PATH=/a b:/100%%\"\n"), "{unit}");
    assert!(unit.contains(r#"Environment="HOOKCTL_HOME=/$\"<&""#), "{unit}");
    assert!(text(Manager::Systemd, "/it's $A").contains(r#"ExecStart=/bin/sh -c 'exec "$$0"' "/it's $$A/hookctld""#));
    let plist = text(Manager::Launchd, "/<&>");
    assert!(plist.contains("<string>/&lt;&amp;&gt;/hookctld</string>") && plist.contains("/$\"&lt;&amp;"), "{plist}");
    assert!(render(Manager::Systemd, &programs_in(Path::new("/a\nb")), &templates(), &environment).is_err());
}

#[test]
fn a_service_sees_the_same_git_settings_and_time_zone_as_the_shell() {
    let set = [("XDG_CONFIG_HOME", "/config"), ("GIT_CONFIG_GLOBAL", "~/git"), ("TZ", "Asia/Tokyo"), ("TOKEN", "x")];
    let text =
        |manager| render(manager, &programs_in(Path::new("/bin")), &templates(), &Environment::new("/home", set));
    let (unit, plist) = (text(Manager::Systemd).unwrap(), text(Manager::Launchd).unwrap());
    for (name, value) in [set[0], ("GIT_CONFIG_GLOBAL", "/home/git"), set[2]] {
        assert!(unit.contains(&format!("Environment=\"{name}={value}\"\n")), "{unit}");
        assert!(plist.contains(&format!("<key>{name}</key>\n    <string>{value}</string>")), "{plist}");
    }
    assert!(!unit.contains("TOKEN") && !unit.contains("GIT_CONFIG_SYSTEM"), "{unit}");
}

#[test]
fn a_services_path_keeps_only_folders_that_last_or_hold_git() {
    let scratch = tempfile::tempdir().unwrap();
    let lfs = scratch.path().join("installs/git-lfs/3.6/bin");
    write_program(&lfs.join("git-lfs"), "");
    let path =
        format!("/home/.npm/_npx/1/node_modules/.bin:.:/home/.nvm/versions/node/v22.1.0/bin:{}:/bin", lfs.display());
    let environment = Environment::new("/home", [("PATH", path)]);
    let unit = render(Manager::Systemd, &programs_in(Path::new("/bin")), &templates(), &environment).unwrap();
    assert!(unit.contains(&format!("\"PATH={}:/bin\"", lfs.display())), "{unit}");
}

#[test]
fn systemd_is_told_to_start_and_stop() {
    in_scratch_home(|home| {
        let environment = with_mock(home, "systemctl", "");
        let file = install(Manager::Systemd, &programs_in(home), &templates(), &environment).unwrap();
        assert_eq!(file, home.join(".config/systemd/user/hookctl.service"));
        assert!(read(&home.join("calls")).ends_with("--user enable hookctl.service\n--user restart hookctl.service\n"));
        assert_eq!(uninstall(Manager::Systemd, &environment), Ok(Some(file.clone())));
        assert!(read(&home.join("calls")).contains("--user disable --now hookctl.service\n") && !file.exists());
        assert_eq!(uninstall(Manager::Systemd, &environment), Ok(None));
    });
}

#[test]
fn launchd_is_reloaded_by_a_second_install() {
    in_scratch_home(|home| {
        let script = "case $1$2 in bootstrap*) [ ! -s ~/job ] && echo on >~/job ;; bootout*) : >~/job ;;\n\
                      printgui/*/*) [ -s ~/job ] ;; esac";
        let environment = with_mock(home, "launchctl", script);
        for _ in 0..2 {
            install(Manager::Launchd, &programs_in(home), &templates(), &environment).unwrap();
            assert_eq!(read(&home.join("job")), "on\n");
        }
        assert!(!uninstall(Manager::Launchd, &environment).unwrap().unwrap().exists());
        assert_eq!(read(&home.join("job")), "");
    });
}

#[test]
fn a_failure_leaves_no_file() {
    in_scratch_home(|home| {
        for (program, script, cause) in [
            ("other", "", "no systemd user service manager"),
            ("systemctl", "echo no bus >&2; exit 1", "no bus"),
            ("systemctl", "[ \"$2\" != restart ]", "restart hookctl.service` failed"),
        ] {
            let environment = with_mock(home, program, script);
            let error = install(Manager::Systemd, &programs_in(home), &templates(), &environment).unwrap_err();
            assert!(error.message.contains(cause) && error.to_string().contains("on demand"), "{error}");
            assert!(!Manager::Systemd.file(&environment).exists());
        }
    });
}
