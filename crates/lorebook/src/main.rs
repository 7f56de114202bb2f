fn main() -> std::process::ExitCode {
    lorebook::run(&std::env::args_os().collect::<Vec<_>>())
}
