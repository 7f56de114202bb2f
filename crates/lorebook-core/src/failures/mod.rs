//! Recognising one failure across runs whose paths, numbers and times differ.
//!
//! Most of a tool's output is the same for all its failures (banners, stack frames, advice), or differs on every run
//! (source excerpts, timings). So only the line that says what went wrong is compared.

mod headline;
mod mask;

pub use headline::headline;

/// What stays the same when the failure in `text` happens again. Empty if `text` holds nothing but an exit status.
pub fn signature(text: &str) -> String {
    mask::masked(&headline(text))
}

/// Whether two signatures name different things, such as two missing packages. A model finds such messages nearly
/// identical, but the remedy for one does nothing for the other.
pub fn name_different_things(first: &str, second: &str) -> bool {
    let names_more = |one: &str, other: &str| names(one).any(|name| !words(other).any(|word| word == name));
    names_more(first, second) && names_more(second, first)
}

fn words(signature: &str) -> impl Iterator<Item = &str> {
    signature.split(' ').map(bare)
}

fn bare(word: &str) -> &str {
    word.trim_matches(|letter: char| !letter.is_alphanumeric())
}

/// Quoted words, labels before a colon, codes and class names.
fn names(signature: &str) -> impl Iterator<Item = &str> {
    let is_name = |word: &&str| {
        let is_code = bare(word).chars().skip(1).any(|letter| letter.is_uppercase() || letter.is_ascii_digit());
        let is_marked = word.starts_with(['\'', '"', '`', '‘']) || word.ends_with([':', '\'', '"', '`', '’']);
        (is_code || is_marked || word.contains("')")) && !word.contains(mask::PATH) && !word.contains(mask::NUMBER)
    };
    signature.split(' ').filter(is_name).map(bare).filter(|name| !name.eq_ignore_ascii_case("error"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::{prop_assert, proptest};

    use super::*;

    #[test]
    fn paths_numbers_and_times_are_masked() {
        for (text, expected) in [
            ("Exit code 1\ncat: settings.toml: No such file or directory", "cat: <path>: No such file or directory"),
            (r"C:\shop\a.ts(3,7): error TS2304: Cannot find name 'x'.", "error TS2304: Cannot find name 'x'."),
            ("Mar 3 10:02:11 job 4f2a9c1e timed out after 1.5s", "job <n> timed out after <n>"),
            ("\u{1b}[31mError\u{1b}[0m: Cannot find module '@shop/db'", "Error: Cannot find module '@shop/db'"),
            ("Request 512 failed with status 503", "Request <n> failed with status 503"),
            ("连接数据库超时 30 秒", "连接数据库超时 <n> 秒"),
            ("Exit code 1", ""),
        ] {
            assert_eq!(signature(text), expected);
        }
    }

    #[test]
    fn two_tests_that_fail_alike_are_two_failures() {
        let rust = |test| format!("thread '{test}' panicked at src/a.rs:1:1:\nassertion `left == right` failed");
        assert_ne!(signature(&rust("cart::total")), signature(&rust("vat::rounds")));
        let jest = |test| format!("  ● {test}\n\n    expect(received).toBe(expected)\n\n    Expected: 4");
        assert_ne!(signature(&jest("cart › total")), signature(&jest("vat › rounds")));
    }

    #[test]
    fn a_rewording_names_the_same_things() {
        assert!(name_different_things("No module named 'stripe'", "No module named 'redis'"));
        assert!(!name_different_things("No module named 'stripe'", "ImportError: stripe is not installed"));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]
        #[test]
        fn any_text_has_a_short_signature_on_one_line(text in "(\\PC|[\n:/.0-9\u{1b}\\[]|error|panicked at){0,400}") {
            let signature = signature(&text);
            prop_assert!(signature.chars().count() <= 1200 && !signature.contains('\n'));
        }
    }
}
