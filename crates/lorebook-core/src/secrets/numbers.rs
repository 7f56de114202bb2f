//! Payment cards, bank accounts and national ids, which are known by their layout and their check digits.

use super::{Secret, behind, run};

/// The number that starts at `at`.
pub(super) fn at(text: &str, at: usize) -> Option<Secret> {
    let (before, rest) = text.as_bytes().split_at(at);
    let has_digit = rest.iter().take(4).any(u8::is_ascii_digit);
    // Otherwise it is part of a decimal, a path or a longer id.
    if !has_digit || matches!(before, [.., b'0'..=b'9', b'.'] | [.., b'-' | b'_' | b'/']) {
        return None;
    }
    let found = |kind, length| Secret { kind, span: at..at + length };
    let card = card(rest).map(|length| found("a payment card's number", length));
    card.or_else(|| account(rest).map(|length| found("a bank account's number", length)))
        .or_else(|| national_id(text, at).map(|length| found("a national id", length)))
}

/// The length of what `layout` describes, where `9` is a digit and `A` a capital, if a word ends there.
fn matching(bytes: &[u8], layout: &str) -> Option<usize> {
    let fits = |(byte, wanted): (&u8, u8)| match wanted {
        b'9' => byte.is_ascii_digit(),
        b'A' => byte.is_ascii_uppercase(),
        b' ' => b" -".contains(byte),
        _ => *byte == wanted,
    };
    let (start, rest) = bytes.split_at_checked(layout.len())?;
    let goes_on = matches!(rest, [next, ..] | [b'-' | b'.', next @ b'0'..=b'9', ..] if next.is_ascii_alphanumeric());
    (!goes_on && start.iter().zip(layout.bytes()).all(fits)).then_some(layout.len())
}

fn digits(bytes: &[u8]) -> Vec<u32> {
    bytes.iter().filter_map(|&byte| char::from(byte).to_digit(10)).collect()
}

fn card(bytes: &[u8]) -> Option<usize> {
    const LAYOUTS: [&str; 6] = [
        "9999 9999 9999 9999",
        "9999 999999 99999",
        "9999 999999 9999",
        "9999999999999999",
        "999999999999999",
        "99999999999999",
    ];
    let length = LAYOUTS.iter().find_map(|layout| matching(bytes, layout))?;
    let digits = digits(&bytes[..length]);
    let has_issuer = matches!(
        (digits.len(), digits[0] * 10 + digits[1]),
        (16, 22..=27 | 35 | 40..=55 | 60 | 62 | 64 | 65) | (15, 34 | 37) | (14, 30 | 36 | 38)
    );
    let luhn = digits.iter().rev().zip([1, 2].iter().cycle()).map(|(digit, by)| digit * by / 10 + digit * by % 10);
    (has_issuer && luhn.sum::<u32>().is_multiple_of(10)).then_some(length)
}

/// An IBAN, in one piece or in groups.
fn account(bytes: &[u8]) -> Option<usize> {
    matching(bytes.get(..4)?, "AA99")?;
    let bytes = &bytes[..bytes.len().min(43)];
    let longest = run(bytes, |byte| byte.is_ascii_digit() || byte.is_ascii_uppercase() || byte == b' ');
    (15..=longest).rev().find(|&length| {
        let symbols = || bytes[4..length].iter().chain(&bytes[..4]).filter_map(|&byte| char::from(byte).to_digit(36));
        let rest = symbols().fold(0, |rest, value| (rest * if value < 10 { 10 } else { 100 } + value) % 97);
        let ends_word = bytes[length - 1] != b' ' && !bytes.get(length).is_some_and(u8::is_ascii_alphanumeric);
        ends_word && rest == 1 && (15..=34).contains(&symbols().count()) && digits(&bytes[..length]).len() >= 10
    })
}

fn national_id(text: &str, at: usize) -> Option<usize> {
    const LABELS: [&str; 8] =
        ["ssn", "social security", "national id", "national insurance", "passport n", "aadhaar", "tax id", "pesel"];
    let bytes = &text.as_bytes()[at..];
    let american = matching(bytes, "999-99-9999").filter(|_| !bytes.starts_with(b"000"));
    let british = || matching(bytes, "AA999999A").or_else(|| matching(bytes, "AA 99 99 99 A"));
    let spanish = || {
        let length = matching(bytes, "99999999A")?;
        let number: usize = text[at..at + 8].parse().ok()?;
        (b"TRWAGMYFPDXBNJZSQVHLCKE"[number % 23] == bytes[8]).then_some(length)
    };
    let labelled = || {
        let layouts = ["999 99 9999", "9999 9999 9999", "99999999999", "999999999", "A99999999"];
        let length = layouts.iter().find_map(|layout| matching(bytes, layout))?;
        let line = behind(text, at).to_lowercase().replace('_', " ");
        let near = &line[line.floor_char_boundary(line.len().saturating_sub(32))..];
        LABELS.iter().any(|label| near.contains(label)).then_some(length)
    };
    american
        .or_else(|| british().filter(|length| bytes[length - 1] <= b'D'))
        .or_else(|| matching(bytes, "999.999.999-99"))
        .or_else(spanish)
        .or_else(labelled)
}
