//! The YAML between two `---` lines at the top of a note.

use std::fmt::Write;
use std::str::Chars;

use serde_json::{Map, Value};
use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::TScalarStyle;

const LARGEST: usize = 2 << 20;
const DEEPEST: usize = 64;

/// The fields of `text`'s front matter, and the text after it. A note may also just start with a rule.
pub fn split(text: &str) -> Option<(Map<String, Value>, &str)> {
    let (first, rest) = text.trim_start().split_once('\n')?;
    let mut length = 0;
    let closing = rest.split_inclusive('\n').find(|line| {
        let is_closing = matches!(line.trim_end(), "---" | "...");
        length += if is_closing { 0 } else { line.len() };
        is_closing
    })?;
    let yaml = Some(&rest[..length]).filter(|yaml| first.trim_end() == "---" && yaml.len() <= LARGEST)?;
    // The parser takes a NUL for the end of its input.
    let yaml = &yaml.replace('\0', "");
    let mut fields = match node(&mut Parser::new_from_str(yaml), 0) {
        Some(Value::Object(fields)) => fields,
        _ => line_by_line(yaml)?,
    };
    // YAML takes the end of `description: Works around bug #42` for a comment.
    for (key, line) in yaml.lines().filter_map(|line| line.split_once(": ")) {
        if let Some(Value::String(told)) = fields.get_mut(key).filter(|_| ["description", "title"].contains(&key))
            && let Some(cut) = line.trim().strip_prefix(told.as_str())
            && cut.strip_prefix(" #").is_some_and(|rest| rest.starts_with(char::is_alphanumeric))
        {
            told.push_str(cut);
        }
    }
    Some((fields, &rest[length + closing.len()..]))
}

/// The next value, or `None` at a fault. Aliases are not followed, since a few lines of them can fill any memory.
fn node(parser: &mut Parser<Chars<'_>>, depth: usize) -> Option<Value> {
    let closes = |parser: &mut Parser<Chars<'_>>| {
        let is_end = matches!(parser.peek().ok()?.0, Event::SequenceEnd | Event::MappingEnd);
        if is_end { parser.next_token().ok().map(|_| true) } else { Some(false) }
    };
    match parser.next_token().ok().filter(|_| depth < DEEPEST)?.0 {
        Event::StreamStart | Event::DocumentStart => node(parser, depth),
        Event::Scalar(text, TScalarStyle::Plain, ..) => Some(plain(text)),
        Event::Scalar(text, ..) => Some(text.into()),
        Event::Alias(_) => Some(Value::Null),
        Event::SequenceStart(..) => {
            let mut items = Vec::new();
            while !closes(parser)? {
                items.push(node(parser, depth + 1)?);
            }
            Some(items.into())
        }
        Event::MappingStart(..) => {
            let mut fields = Map::new();
            while !closes(parser)? {
                let key = node(parser, depth + 1)?;
                fields.insert(key.as_str().map_or_else(|| key.to_string(), str::to_owned), node(parser, depth + 1)?);
            }
            Some(fields.into())
        }
        _ => None,
    }
}

/// An unquoted scalar is text, unless JSON would write the same value in the same way: `007` and `no` stay as typed.
fn plain(text: String) -> Value {
    match serde_json::from_str::<Value>(&text) {
        Ok(value) if !value.is_string() && text.eq(&value.to_string()) => value,
        _ if text.is_empty() || text == "~" => Value::Null,
        _ => text.into(),
    }
}

/// People and models write `description: Rule: no tabs`, which YAML forbids. Each key is then read by itself.
fn line_by_line(yaml: &str) -> Option<Map<String, Value>> {
    let mut entries: Vec<String> = Vec::new();
    for line in yaml.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#')) {
        match entries.last_mut().filter(|_| line.starts_with([' ', '\t', '-'])) {
            Some(entry) => entry.extend(["\n", line]),
            None => entries.push(line.to_owned()),
        }
    }
    let mut fields = Map::new();
    for entry in entries {
        let (key, value) = entry.split_once(':').filter(|(key, _)| !key.trim().contains(' '))?;
        match node(&mut Parser::new_from_str(&entry), 0) {
            Some(Value::Object(field)) => fields.extend(field),
            _ => drop(fields.insert(key.trim().to_owned(), value.trim().into())),
        }
    }
    Some(fields)
}

/// `value` as YAML on one line, which [`split`] reads back as it is.
pub fn written(value: &Value) -> String {
    let is_bare = |text: &str| {
        text.starts_with(char::is_alphanumeric)
            && !text.ends_with([' ', ':'])
            && !text.contains(": ")
            && text.chars().all(|c| c.is_alphanumeric() || " -_./:()'".contains(c))
            && text.parse::<f64>().is_err()
            && !["true", "false", "null", "yes", "no", "on", "off"].contains(&text.to_lowercase().as_str())
    };
    match value {
        Value::String(text) if is_bare(text) => text.clone(),
        Value::Array(items) => format!("[{}]", items.iter().map(written).collect::<Vec<_>>().join(", ")),
        // JSON is YAML, but for the few characters that only JSON allows unescaped.
        _ => value.to_string().chars().fold(String::new(), |mut yaml, c| {
            if c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}') {
                let _ = write!(yaml, "\\u{:04x}", u32::from(c));
            } else {
                yaml.push(c);
            }
            yaml
        }),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn fields(yaml: &str) -> Value {
        split(&format!("---\n{yaml}\n---\nbody")).map_or(Value::Null, |(fields, _)| fields.into())
    }

    #[test]
    fn what_is_written_reads_back() {
        let texts = [
            "plain words",
            "no",
            "007",
            "1e3",
            "12",
            "a: b",
            "a #b",
            " x",
            "",
            "\"\\\n\u{85}\u{7f}\u{2028}😀",
            "[x]",
            "~",
        ];
        for value in texts.map(Value::from).into_iter().chain([json!(texts), json!({"a": [1, 2.5, null, {"b": true}]})])
        {
            assert_eq!(fields(&format!("key: {}", written(&value)))["key"], value, "{}", written(&value));
        }
    }

    #[test]
    fn loose_yaml_is_read_and_prose_between_rules_is_not() {
        let loose = fields("description: Rule: no tabs\ntags:\n  - a\n  - b\nmetadata:\n  type: user");
        assert_eq!(loose, json!({"description": "Rule: no tabs", "tags": ["a", "b"], "metadata": {"type": "user"}}));
        assert_eq!(fields("name: a\0\ntags: [b]"), json!({"name": "a", "tags": ["b"]}));
        assert_eq!(fields("Just a sentence."), Value::Null);
        assert_eq!(fields("a: &x [1]\nb: *x"), json!({"a": [1], "b": null}));
    }
}
