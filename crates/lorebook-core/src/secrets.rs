//! Finding and masking credentials in text.
//!
//! This runs on every save, usually in a fresh process, so it is one pass over the bytes with nothing to compile
//! first. Every rule looks a bounded way ahead before it gives up, which keeps the pass linear.

mod assignments;
mod commands;
mod shapes;
#[cfg(test)]
mod tests;
mod values;

use std::borrow::Cow;
use std::ops::Range;

/// What stands where a secret was.
pub const MASK: &str = "[redacted]";

/// How many bytes a rule may read before it has decided that there is a secret.
const LOOKAHEAD: usize = 256;

/// What kind of secret `text` holds, such as "a private key". The secret itself is never returned.
pub fn find(text: &str) -> Option<&'static str> {
    next_secret(text, 0).map(|secret| secret.kind)
}

/// `text` with every secret replaced by [`MASK`], and how many there were. [`find`] finds nothing in the result.
pub fn mask(text: &str) -> (Cow<'_, str>, usize) {
    let mut masked = Cow::Borrowed(text);
    let mut total = 0;
    // Masking one secret can lay bare another that was glued to it.
    while let Some((text, count)) = mask_once(&masked) {
        masked = Cow::Owned(text);
        total += count;
    }
    (masked, total)
}

struct Secret {
    kind: &'static str,
    span: Range<usize>,
}

fn mask_once(text: &str) -> Option<(String, usize)> {
    let (mut masked, mut done, mut count) = (String::new(), 0, 0);
    while let Some(secret) = next_secret(text, done) {
        masked.push_str(&text[done..secret.span.start]);
        masked.push_str(MASK);
        done = secret.span.end;
        count += 1;
    }
    (count > 0).then(|| (masked + &text[done..], count))
}

fn next_secret(text: &str, from: usize) -> Option<Secret> {
    let bytes = text.as_bytes();
    let mut at = from;
    while let Some(&byte) = bytes.get(at) {
        let (end, secret) = match byte {
            // In JSON and in logs a word may follow an escaped line break.
            b'\\' if matches!(bytes.get(at + 1), Some(b'n' | b'r' | b't')) => (at + 2, None),
            b'-' => (
                at + 1,
                shapes::private_key(text, at)
                    .or_else(|| shapes::curl_user(text, at))
                    .or_else(|| commands::password_flag(text, at)),
            ),
            b':' => (at + 1, shapes::url_password(text, at)),
            _ if byte.is_ascii_alphanumeric() => {
                let end = at + run(&bytes[at..], |byte| byte.is_ascii_alphanumeric());
                (end, shapes::token(text, at).or_else(|| assignments::after(text, at..end)))
            }
            _ => (at + 1, None),
        };
        // A rule that sees only the start of a mask would have it masked again, without end.
        let is_masked = |span: &Range<usize>| span.len() <= MASK.len() && text[span.start..].starts_with(MASK);
        if secret.as_ref().is_some_and(|secret| !is_masked(&secret.span)) {
            return secret;
        }
        at = end;
    }
    None
}

/// How many leading bytes pass `test`.
fn run(bytes: &[u8], test: impl Fn(u8) -> bool) -> usize {
    bytes.iter().take_while(|&&byte| test(byte)).count()
}

/// The part of `text` from `at` that a rule may read.
fn ahead(text: &str, at: usize) -> &str {
    &text[at..text.floor_char_boundary(at + LOOKAHEAD)]
}

/// The part of the line before `at` that a rule may read.
fn behind(text: &str, at: usize) -> &str {
    let before = &text[text.ceil_char_boundary(at.saturating_sub(LOOKAHEAD))..at];
    before.rsplit_once('\n').map_or(before, |(_, line)| line)
}
