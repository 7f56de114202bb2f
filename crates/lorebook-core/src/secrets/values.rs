//! Telling a real secret from what people write in its place.

/// Whole values that describe a secret, name its type, or say that there is none.
const STAND_INS: &[&str] = &[
    "any",
    "bool",
    "boolean",
    "bytes",
    "default",
    "disabled",
    "empty",
    "enabled",
    "false",
    "hidden",
    "inherit",
    "invalid",
    "masked",
    "missing",
    "nil",
    "none",
    "null",
    "number",
    "optional",
    "pass",
    "pwd",
    "required",
    "str",
    "string",
    "text",
    "todo",
    "true",
    "undefined",
    "unknown",
    "unset",
    "value",
    "varchar",
    "yes",
];

/// Parts that mark a value as an example.
const EXAMPLE_MARKS: &[&str] =
    &["your", "example", "placeholder", "changeme", "change-me", "change_me", "redacted", "xxxx", "***", "...", "…"];

/// A reference to a secret kept elsewhere, an example, or something already masked.
pub(super) fn is_placeholder(value: &str) -> bool {
    let value = value.to_ascii_lowercase();
    let is_variable = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "_:".contains(c))
    };
    let enclosed = |open, close| value.starts_with(open) && value.ends_with(close);
    let names_itself = !value.contains(|c: char| c.is_ascii_digit())
        && (value.contains(' ') || value.len() <= 24)
        && ["password", "passwd", "token", "api_key", "api-key", "apikey"].iter().any(|word| value.contains(word));
    value.chars().all(|c| "x*.-_•".contains(c))
        || value.strip_prefix('$').is_some_and(is_variable)
        || ["${", "$(", "{{", "#{", "%s", "%(", "op://", "env:"].iter().any(|opening| value.starts_with(opening))
        || [('<', '>'), ('{', '}'), ('[', ']'), ('%', '%')].into_iter().any(|(open, close)| enclosed(open, close))
        || value == "secret"
        || names_itself
        || STAND_INS.contains(&value.as_str())
        || EXAMPLE_MARKS.iter().any(|mark| value.contains(mark))
}

/// Whether it holds a stretch that no person would choose as a name: long, with digits or with both cases.
pub(super) fn looks_generated(value: &str) -> bool {
    value.split(['-', '_', '.', '/']).any(|part| {
        let has = |test: fn(&u8) -> bool| part.as_bytes().iter().any(test);
        let mixed_case = has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase);
        (part.len() >= 10 && has(u8::is_ascii_digit)) || (part.len() >= 16 && mixed_case)
    })
}

/// An expression or a type, such as `next_token()`, `self.token`, `env["KEY"]` or `Option<String>`.
pub(super) fn is_code(value: &str) -> bool {
    let value = value.trim_start_matches(['&', '*', '!']);
    let name = value.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(value.len());
    let rest = &value[name..];
    let is_member = rest.strip_prefix('.').is_some_and(|member| member.starts_with(|c: char| !c.is_ascii_digit()));
    !value.starts_with(|c: char| c.is_ascii_digit())
        && (rest.starts_with(['(', '[', '<', '{'])
            || ["::", "->", "?.", "!("].iter().any(|operator| rest.starts_with(operator))
            || (is_member && !looks_generated(value)))
}

/// Where a secret is kept, rather than the secret.
pub(super) fn is_location(value: &str) -> bool {
    let is_path =
        ["/", "./", "../", "~/"].iter().any(|start| value.starts_with(start)) || value.get(1..3) == Some(":\\");
    (is_path && !looks_generated(value)) || value.starts_with("http://") || value.starts_with("https://")
}
