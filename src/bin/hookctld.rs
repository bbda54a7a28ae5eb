fn main() -> std::process::ExitCode {
    hookctl_daemon::main()
}
