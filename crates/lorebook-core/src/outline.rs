//! The size of a piece of JSON, known before it is parsed.

use crate::{Code, Error, Result};

/// A parsed value takes some 100 bytes, however short it was.
const MOST_VALUES: usize = 1_000_000;

/// What the bytes so far add up to, if they are JSON.
#[derive(Debug, Default)]
pub struct Outline {
    /// The values in its lists and objects. An empty one counts as holding one.
    pub values: usize,
    /// How deeply its lists and objects nest.
    pub deepest: usize,
    depth: usize,
    is_in_text: bool,
    is_escaped: bool,
}

impl Outline {
    pub fn of(json: &[u8]) -> Self {
        let mut outline = Self::default();
        outline.feed(json);
        outline
    }

    pub fn feed(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.is_in_text ^= byte == b'"' && !self.is_escaped;
            self.is_escaped = byte == b'\\' && !self.is_escaped;
            match byte {
                _ if self.is_in_text => {}
                b',' => self.values += 1,
                b'[' | b'{' => {
                    (self.values, self.depth) = (self.values + 1, self.depth + 1);
                    self.deepest = self.deepest.max(self.depth);
                }
                b']' | b'}' => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
        }
    }

    /// Whether a list or an object has been opened, and all have been closed again.
    pub fn is_closed(&self) -> bool {
        self.deepest > 0 && self.depth == 0
    }
}

/// Refuses JSON that would fill the memory once parsed. `what` names it, as in "The request".
pub fn check_values(json: &[u8], code: Code, what: &str) -> Result<()> {
    if json.len() > MOST_VALUES && Outline::of(json).values > MOST_VALUES {
        return Err(Error::new(code, format!("{what} has over a million values."), "Split it into smaller parts."));
    }
    Ok(())
}

/// JSON that came inside a string, if it is JSON and passes [`check_values`].
pub fn parse_inner<T: serde::de::DeserializeOwned>(json: &str) -> Option<T> {
    check_values(json.as_bytes(), Code::InvalidInput, "It").ok()?;
    serde_json::from_str(json).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_in_text_do_not_count_wherever_the_input_is_cut() {
        let json = br#"{"a": "}\"],\\", "b": [[1, 2], 3]}"#;
        for cut in 0..json.len() {
            let mut outline = Outline::of(&json[..cut]);
            assert!(!outline.is_closed());
            outline.feed(&json[cut..]);
            assert_eq!((outline.values, outline.deepest, outline.is_closed()), (6, 3, true));
        }
    }
}
