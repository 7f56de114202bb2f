//! Progress bars. They go to standard error, and only if that is a terminal.

use std::io::IsTerminal;
use std::sync::OnceLock;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub const BYTES: &str = "{msg} {wide_bar:.cyan} {bytes}/{total_bytes}, {eta} left";
pub const ITEMS: &str = "{msg} {wide_bar:.cyan} {human_pos}/{human_len}, {eta} left";
pub const ELAPSED: &str = "{spinner:.cyan} {msg} {elapsed}";
pub const COUNT: &str = "{spinner:.cyan} {msg} {human_pos}";

/// A bar that clears itself when dropped.
pub fn bar(message: String, template: &str, total: u64) -> ProgressBar {
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(total)
        .with_style(style.progress_chars("━╸ "))
        .with_message(message)
        .with_finish(ProgressFinish::AndClear)
}

/// For work whose length is not known.
pub fn spinner(message: &str) -> ProgressBar {
    let spinner = bar(message.to_owned(), "{spinner:.cyan} {msg}", 0);
    spinner.enable_steady_tick(std::time::Duration::from_millis(100));
    spinner
}

/// Shows a model's download. A log gets one line instead, so that the pause is explained.
pub fn download() -> impl Fn(&str, u64, u64) + Send + Sync + 'static {
    let shown = OnceLock::new();
    move |model, done, total| {
        let bar = shown.get_or_init(|| {
            if !std::io::stderr().is_terminal() {
                super::Text::default()
                    .line(super::PLAIN, format!("Fetching {model} ({} MB, once)", total / 1_000_000))
                    .print_aside();
            }
            bar(format!("Fetching {model}"), BYTES, total)
        });
        if bar.is_finished() {
            bar.reset();
            bar.set_message(format!("Fetching {model}"));
        }
        bar.set_length(total);
        bar.set_position(done);
        if done >= total {
            bar.finish_and_clear();
        }
    }
}
