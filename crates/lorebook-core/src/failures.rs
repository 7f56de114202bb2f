//! Recognising one failure across runs whose paths, numbers and times differ.

/// The metadata key of the command that failed.
pub const COMMAND: &str = "command";
/// The metadata key of what was done before the command next succeeded.
pub const FIX: &str = "fix";

/// What stays the same when the failure in `text` happens again.
pub fn signature(text: &str) -> String {
    let masked = text.split_whitespace().map(|word| match word {
        _ if word.contains(['/', '\\']) => "<path>",
        _ if word.contains(|letter: char| letter.is_ascii_digit()) => "<n>",
        _ => word,
    });
    masked.collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_and_numbers_do_not_count() {
        assert_eq!(signature("cannot open /a/b.txt after 3 tries"), signature("cannot open /c.txt after 12 tries"));
        assert_ne!(signature("cannot open /a/b.txt"), signature("cannot parse /a/b.txt"));
    }
}
