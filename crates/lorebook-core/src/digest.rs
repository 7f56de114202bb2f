//! Digests of text, and ids made from them or from random bytes.

use std::fmt::Write;

use sha2::{Digest, Sha256};

/// The first 12 hex digits of the SHA-256 of `text`, as receipts show it.
pub fn short(text: &str) -> String {
    hex(&Sha256::digest(text)[..6])
}

/// A 128-bit key for a list of parts. Different lists give different keys, however the parts are cut.
pub fn key(parts: &[&str]) -> String {
    hex(&of_parts(parts)[..16])
}

/// An id such as `m.3f9kq2x7ab0c`. The dot is what no name can hold.
pub fn id(prefix: char, bits: u64) -> String {
    const ALPHABET: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
    let letters = (0..12).map(|place| char::from(ALPHABET[(bits >> (5 * place)) as usize % 32]));
    [prefix, '.'].into_iter().chain(letters).collect()
}

/// The id that the same `parts` always give.
pub fn derived_id(prefix: char, parts: &[&str]) -> String {
    id(prefix, of_parts(parts)[..8].iter().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
}

/// Whether `text` has the shape that [`id`] gives.
pub fn is_id(prefix: char, text: &str) -> bool {
    let letters = text.strip_prefix(prefix).and_then(|rest| rest.strip_prefix('.'));
    letters.is_some_and(|letters| letters.len() == 12 && letters.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}

/// Lower-case hex digits.
pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().fold(String::with_capacity(bytes.len() * 2), |mut digits, byte| {
        let _ = write!(digits, "{byte:02x}");
        digits
    })
}

fn of_parts(parts: &[&str]) -> [u8; 32] {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hasher.finalize().into()
}
