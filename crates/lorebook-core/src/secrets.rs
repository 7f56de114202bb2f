//! Finding and masking credentials in text.
//!
//! This runs on every save, usually in a fresh process, so it is one pass over the bytes with nothing to compile
//! first. Every rule looks a bounded way ahead before it gives up, which keeps the pass linear.

mod assignments;
mod commands;
mod echoes;
mod files;
mod labels;
mod numbers;
mod shapes;
#[cfg(test)]
mod tests;
mod values;

use std::borrow::Cow;
use std::ops::Range;

pub use echoes::Echoes;
pub use files::reads_sensitive_file;
use labels::Label;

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
    mask_and_report(text, &mut |_| ())
}

/// As [`mask`], and tells `report` each secret.
pub fn mask_and_report<'a>(text: &'a str, report: &mut dyn FnMut(&str)) -> (Cow<'a, str>, usize) {
    let mut masked = Cow::Borrowed(text);
    let mut total = 0;
    // Masking one secret can lay bare another that was glued to it.
    while let Some((text, count)) = mask_once(&masked, report) {
        masked = Cow::Owned(text);
        total += count;
    }
    (masked, total)
}

/// `edited` with the secrets of `source` in place of its masks, unless it cannot be told which goes where.
pub fn unmask(edited: &str, source: &str) -> Option<String> {
    let (mut originals, mut done) = (Vec::new(), 0);
    let masks_in = |text: &str| std::iter::repeat_n(MASK, text.matches(MASK).count());
    while let Some(Secret { span, .. }) = next_secret(source, done) {
        originals.extend(masks_in(&source[done..span.start]));
        done = span.end;
        originals.push(&source[span]);
    }
    if originals.is_empty() || !edited.contains(MASK) || edited == source {
        return Some(edited.to_owned());
    }
    originals.extend(masks_in(&source[done..]));
    let pieces = edited.split(MASK).zip(originals.iter().chain(&[""])).flat_map(|(piece, original)| [piece, original]);
    (edited.matches(MASK).count() == originals.len()).then(|| pieces.collect())
}

/// Whether format 1 would have refused to save `text` unless its author allowed that. It knew fewer kinds of secret.
pub(crate) fn was_refused_by_format_1(text: &str) -> bool {
    const LABELS: &str = "password passwd passphrase secret token apikey accesskey secretkey privatekey bearer basic";
    let Some(Secret { kind, span }) = next_secret(text, 0) else { return false };
    let before = behind(text, span.start).to_ascii_lowercase();
    let label = before.trim_end_matches([' ', '"', '\'', '`', '=', ':']).replace(['_', '-'], "");
    let is_labelled = LABELS.split(' ').any(|known| label.ends_with(known)) || before.ends_with("password is ");
    let is_shaped = shapes::token(text, span.start).is_some() && !text[span.start..].starts_with("lbk_");
    is_labelled && !values::is_code(&text[span])
        || is_shaped
        || ["a private key", "a URL with a password"].contains(&kind)
}

struct Secret {
    kind: &'static str,
    span: Range<usize>,
}

fn mask_once(text: &str, report: &mut dyn FnMut(&str)) -> Option<(String, usize)> {
    let (mut masked, mut done, mut count) = (String::new(), 0, 0);
    while let Some(secret) = next_secret(text, done) {
        masked.push_str(&text[done..secret.span.start]);
        masked.push_str(MASK);
        report(&text[secret.span.clone()]);
        // A rule's sight may end inside an earlier mask, whose rest would be left behind.
        let end = secret.span.end;
        let cut =
            (end.saturating_sub(MASK.len() - 1)..end).find(|&at| text.as_bytes()[at..].starts_with(MASK.as_bytes()));
        done = cut.map_or(end, |at| at + MASK.len());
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
            b':' => (at + 1, shapes::url_credentials(text, at).or_else(|| shapes::address_password(text, at))),
            b'|' => (at + 1, commands::piped(text, from, at)),
            _ if byte.is_ascii_alphanumeric() => {
                let end = at + run(&bytes[at..], |byte| byte.is_ascii_alphanumeric());
                let secret = shapes::token(text, at)
                    .or_else(|| numbers::at(text, at))
                    .or_else(|| assignments::after(text, end, labels::of(text, at..end)?))
                    .or_else(|| after_foreign_label(text, at))
                    .or_else(|| commands::argument(text, at..end))
                    .or_else(|| shapes::random(text, at));
                (end, secret)
            }
            0xc0.. => (at + 1, after_foreign_label(text, at)),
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

fn after_foreign_label(text: &str, at: usize) -> Option<Secret> {
    assignments::after(text, labels::end_of_foreign(text, at)?, Label::Password)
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
