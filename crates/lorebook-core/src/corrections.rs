//! Telling a prompt that sets the agent right from one that merely holds a "no".

const OPENERS: &[&str] = &["no,", "no.", "nope", "wrong", "stop using", "that's wrong", "that's not", "that is not"];
const PHRASES: &[&str] = &["i told you", "you forgot", "you should have", "not what i asked", "you were supposed to"];

/// Whether the user's `prompt` corrects what the agent just said or did.
pub fn is_correction(prompt: &str) -> bool {
    let opening = prompt.trim_start().chars().take(400).collect::<String>().to_lowercase().replace('’', "'");
    OPENERS.iter().any(|opener| opening.starts_with(opener)) || PHRASES.iter().any(|phrase| opening.contains(phrase))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_no_is_not_always_a_correction() {
        assert!(is_correction("No, use pnpm here."));
        assert!(!is_correction("no problem, carry on"));
        assert!(!is_correction("I know"));
    }
}
