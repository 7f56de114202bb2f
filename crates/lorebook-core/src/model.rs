//! Which language models a note is meant for.

use globset::{Glob, GlobBuilder};

use crate::{Code, Error, Remedy, Result, text};

/// The pattern that matches by size rather than by name.
const SMALL: &str = "small";
const SMALL_BILLIONS: f64 = 32.0;
/// Words that stand before a model's id with a `.` or `:`, as in `us.anthropic.claude-…` or `ollama:qwen3:8b`.
const PROVIDERS: &[&str] = &[
    "amazon",
    "anthropic",
    "apac",
    "azure",
    "bedrock",
    "cohere",
    "eu",
    "global",
    "google",
    "groq",
    "meta",
    "mistral",
    "ollama",
    "openai",
    "openrouter",
    "us",
    "vertex",
];

/// The model's id in lower case, without its provider or a context-size mark such as `[1m]`.
fn bare_id(model: &str) -> String {
    let lower = model.trim().to_lowercase();
    let mut id = lower.rsplit('/').next().unwrap_or_default().split('[').next().unwrap_or_default();
    while let Some((_, rest)) = id.split_once(['.', ':']).filter(|(first, rest)| {
        // In `mistral:7b` the first word is the model and the rest is its tag.
        PROVIDERS.contains(first) && rest.starts_with(char::is_alphabetic) && *rest != "latest"
    }) {
        id = rest;
    }
    id.to_owned()
}

/// `openai/GPT-5.1` gives `gpt-5-1`.
pub fn key(model: &str) -> String {
    let id = bare_id(model);
    id.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("-")
}

/// The key that an overlay for `model` is kept under. It is for one model, so a pattern would match nothing.
pub fn overlay_key(model: &str) -> Result<String> {
    let key = key(model);
    if key.is_empty() || key == SMALL || model.contains(['*', '?', '{']) {
        let message = format!("An overlay is for one model, and {:?} is not a model's id.", text::clip(model, 60));
        return Err(Error::with_remedy(Code::InvalidInput, message, Remedy::SaveModelNote));
    }
    Ok(key)
}

pub fn check_pattern(pattern: &str) -> Result<()> {
    let is_sized = (1..=200).contains(&text::chars(pattern.trim()));
    glob(pattern).filter(|_| is_sized).map(drop).ok_or_else(|| {
        let message = format!("{:?} is not a model pattern.", text::clip(pattern, 60));
        Error::invalid(message, "Use a glob such as claude-* or gpt-5*, or the word small.")
    })
}

/// A bare word matches within a name, and anything else is a glob for the whole of it.
pub fn matches(pattern: &str, model: &str) -> bool {
    if pattern.trim().eq_ignore_ascii_case(SMALL) {
        return active_billions(&bare_id(model)).is_some_and(|billions| billions <= SMALL_BILLIONS);
    }
    let word = pattern.trim().to_lowercase();
    if word.chars().all(char::is_alphabetic) {
        return key(model).contains(&word);
    }
    let names = [bare_id(model), key(model), model.trim().to_owned()];
    glob(pattern).map(|glob| glob.compile_matcher()).is_some_and(|glob| names.iter().any(|name| glob.is_match(name)))
}

/// Whether a memory with these patterns loads for `model`. One with patterns never loads for an unknown model.
pub fn admits(patterns: &[String], model: Option<&str>) -> bool {
    patterns.is_empty() || model.is_some_and(|model| patterns.iter().any(|pattern| matches(pattern, model)))
}

fn glob(pattern: &str) -> Option<Glob> {
    GlobBuilder::new(pattern.trim()).case_insensitive(true).build().ok()
}

/// Reads `8b`, `135m`, `a3b` (active, which wins) and `8x7b` (two experts are active at a time).
fn active_billions(id: &str) -> Option<f64> {
    let billions = |part: &str| {
        let (number, scale) = part.strip_suffix('b').map(|n| (n, 1.0)).or(part.strip_suffix('m').map(|n| (n, 1e-3)))?;
        // Under 10 million is a context length, as in `-1m`.
        Some(number.parse::<f64>().ok()? * scale).filter(|billions| *billions >= 0.01)
    };
    let parts = || id.split(|c: char| !c.is_alphanumeric() && c != '.');
    let active = parts().find_map(|part| billions(part.strip_prefix(['a', 'e'])?));
    let experts = || parts().find_map(|part| Some(2.0 * billions(part.split_once('x')?.1)?));
    active.or_else(experts).or_else(|| parts().find_map(billions))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_drop_the_provider_and_fold_the_rest() {
        assert_eq!(key("openai/GPT-5.1"), "gpt-5-1");
        assert_eq!(key("us.anthropic.claude-opus-5-6[1m]"), "claude-opus-5-6");
        assert_eq!(key("ollama:qwen3:8b"), "qwen3-8b");
        assert_eq!(key("mistral:7b"), "mistral-7b");
    }

    #[test]
    fn patterns_match_the_id_or_the_key() {
        assert!(matches("GPT-5.*", "openai/gpt-5.1"));
        assert!(matches("gpt-5-1", "openai/gpt-5.1"));
        assert!(!matches("gpt-5", "gpt-5.1"));
        assert!(!admits(&["*".into()], None));
        assert!(check_pattern("claude-[").is_err());
    }

    #[test]
    fn small_means_at_most_32_billion_active_parameters() {
        for small in
            ["qwen3:32b", "Qwen/Qwen3-235B-A22B", "mixtral-8x7b", "SmolLM2-135M", "qwen2.5-0.5b", "gemma-3n-e4b"]
        {
            assert!(matches("small", small), "{small}");
        }
        for other in ["llama-3.3-70b", "mixtral-8x22b", "qwen3-480b-a35b", "claude-opus-5-6[1m]", "gpt-5", "glm-4-1m"] {
            assert!(!matches("small", other), "{other}");
        }
    }
}
