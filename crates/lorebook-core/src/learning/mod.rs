//! What a session teaches the next one: pitfalls among its commands, and rules among its user's words.
//!
//! Everything here is a pure function of text. The engine keeps what they find as insights.

pub mod conclusions;
pub mod diagnostic;
pub mod habits;
pub mod lesson;
pub mod pitfall;
pub mod prose;
pub mod relevance;
pub mod rules;
pub mod safety;
pub mod shell;
#[cfg(test)]
mod tests;
pub mod titles;
mod variant;
pub mod watch;

/// Whether `word` is in `list`, whose words are parted by spaces.
fn is_in(list: &str, word: &str) -> bool {
    // Splitting bytes is several times as fast as splitting text.
    list.as_bytes().split(|&byte| byte == b' ').any(|known| known == word.as_bytes())
}

/// Whether `text` holds one of `phrases`, which are parted by `|`.
fn holds_any(text: &str, phrases: &str) -> bool {
    phrases.split('|').any(|phrase| text.contains(phrase))
}
