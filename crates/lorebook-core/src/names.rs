//! The naming rules for memories, blocks and projects.

use unicode_normalization::UnicodeNormalization;

use crate::record::GLOBAL;
use crate::{Code, Error, Result, digest, text};

pub const LONGEST: usize = 64;

/// A memory's name as it is stored.
pub fn memory(typed: &str) -> Result<String> {
    let name = typed.trim().to_lowercase();
    let is_allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'_' || byte == b'-';
    if (1..=LONGEST).contains(&name.len()) && name.bytes().all(is_allowed) {
        return Ok(name);
    }
    let message = format!("{:?} is not a valid name: use 1 to {LONGEST} of a-z, 0-9, _ and -.", text::clip(typed, 80));
    Err(Error::new(Code::MemoryNameInvalid, message, format!("Try {:?}.", from_description(typed))))
}

/// A name or an id, as it is stored.
pub fn reference(typed: &str) -> Result<String> {
    if digest::is_id('m', typed) { Ok(typed.to_owned()) } else { memory(typed) }
}

/// A valid name made from any text. The same text always gives the same name.
pub fn from_description(description: &str) -> String {
    let plain: String = description.nfkd().filter(|c| !unicode_normalization::char::is_combining_mark(*c)).collect();
    let mut name = String::new();
    for word in plain.to_lowercase().split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()) {
        let separator = if name.is_empty() { "" } else { "-" };
        if !name.is_empty() && name.len() + 1 + word.len() > LONGEST {
            break;
        }
        name.extend([separator, word]);
    }
    name.truncate(LONGEST);
    if name.is_empty() { format!("note-{}", &digest::short(description)[..8]) } else { name }
}

/// `base`, then `base-2`, `base-3` and so on, each within the length limit.
pub fn variants(base: &str) -> impl Iterator<Item = String> {
    let numbered = (2_u32..).map(move |number| {
        let suffix = format!("-{number}");
        base.chars().take(LONGEST - suffix.len()).chain(suffix.chars()).collect()
    });
    std::iter::once(base.to_owned()).chain(numbered)
}

/// As [`variants`], for a name that thousands may want. Past the first few, `owner` picks one, and none counts up to it.
pub fn variants_for(base: &str, owner: &str) -> impl Iterator<Item = String> {
    let mark = digest::short(owner);
    let own: String = base.chars().take(LONGEST - mark.len() - 1).chain(['-']).chain(mark.chars()).collect();
    variants(base).take(20).chain(variants(&own).take(20).collect::<Vec<_>>())
}

/// A project's name as it is stored. Its letter case is kept, and ignored when comparing.
pub fn project(typed: &str) -> Result<String> {
    let name = typed.trim();
    let problem = if name.eq_ignore_ascii_case(GLOBAL) {
        "it is the name of the scope that every project inherits"
    } else if digest::is_id('p', name) {
        "it looks like a project's id"
    } else if name.starts_with(crate::project::KEY_PREFIX) {
        "it looks like a project's key"
    } else if text::is_blank(name) || text::chars(name) > LONGEST || text::one_line(name) != name {
        "use 1 to 64 visible characters on one line"
    } else {
        return Ok(name.to_owned());
    };
    let message = format!("{:?} cannot name a project: {problem}.", text::clip(typed, 80));
    Err(Error::new(Code::ProjectNameInvalid, message, "Choose another name, such as the repository's."))
}

/// The candidate that `typed` was most likely meant to be, if any is close.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = text::clip(typed, 2 * LONGEST).to_lowercase();
    let scored = candidates.into_iter().map(|name| (strsim::jaro_winkler(&typed, &name.to_lowercase()), name));
    scored.filter(|(score, _)| *score >= 0.7).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn names_are_made_from_descriptions() {
        assert_eq!(from_description("How we deploy (to Zürich)"), "how-we-deploy-to-zurich");
        assert_ne!(from_description("迁移"), from_description("部署"));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn a_made_name_is_valid_and_never_an_id(description in "\\PC{0,200}") {
            for name in variants_for(&from_description(&description), &description) {
                prop_assert_eq!(memory(&name), Ok(name.clone()));
                prop_assert!(!digest::is_id('m', &name));
            }
        }
    }
}
