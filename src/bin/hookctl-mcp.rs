fn main() -> std::process::ExitCode {
    hookctl_shim::main()
}
