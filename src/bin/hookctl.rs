fn main() -> std::process::ExitCode {
    hookctl_cli::main(hookctl_cli::Templates {
        git_hook: include_str!("../../hooks/hook.sh"),
        earlier_hook: include_str!("../../hooks/earlier.sh"),
        systemd: include_str!("../../systemd/hookctl.service"),
        launchd: include_str!("../../launchd/hookctl.plist"),
    })
}
