fn main() -> std::process::ExitCode {
    // Left alone, a limit on the size of files ends the process. Handled, it is an error like a full disk.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::default());
    lorebook::run(&std::env::args_os().collect::<Vec<_>>())
}
