//! Telling a real secret from what people write in its place.

/// Whole values that describe a secret, name its type, or say that there is none.
const STAND_INS: &str = "any bool boolean bytes default disabled empty enabled false hidden inherit invalid masked \
    missing nil none null number optional pass pwd required secret str string text todo true undefined unknown unset \
    value varchar yes";

/// Parts that mark a value as an example.
const EXAMPLE_MARKS: &[&str] =
    &["your", "example", "placeholder", "changeme", "change-me", "change_me", "redacted", "xxxx", "***", "...", "…"];

/// A reference to a secret kept elsewhere, an example, or something already masked.
pub(super) fn is_placeholder(value: &str) -> bool {
    // A generated password may start and end with anything.
    if value.len() >= 10 && is_random(value) && !EXAMPLE_MARKS.iter().any(|mark| value.to_lowercase().contains(mark)) {
        return false;
    }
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
        || names_itself
        || STAND_INS.split(' ').any(|word| word == value)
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

/// Whether it changes between small letters, capitals and digits more often than words do.
pub(super) fn is_random(value: &str) -> bool {
    let class = |byte: &u8| [byte.is_ascii_lowercase(), byte.is_ascii_uppercase(), byte.is_ascii_digit()];
    let symbols: Vec<u8> = value.bytes().filter(u8::is_ascii_alphanumeric).collect();
    let starts_word = |pair: &[u8]| pair[0].is_ascii_uppercase() && pair[1].is_ascii_lowercase();
    let changes = symbols.windows(2).filter(|pair| class(&pair[0]) != class(&pair[1]) && !starts_word(pair)).count();
    let odd_symbols = value.bytes().filter(|byte| b"!@#$%^&|~?+;`\\".contains(byte)).count();
    let changes = if odd_symbols > 0 && changes > 0 { changes + odd_symbols + 1 } else { changes };
    let separators = value.bytes().filter(|byte| b"-_./ ".contains(byte)).count();
    let longest_word = value.split(|c: char| !c.is_ascii_lowercase()).map(str::len).filter(|length| *length >= 4);
    let is_worded = symbols.iter().any(u8::is_ascii_uppercase) && longest_word.sum::<usize>() * 5 >= symbols.len() * 3;
    symbols.len() >= 6 && changes >= 3 && changes * 4 >= symbols.len() && separators * 5 <= value.len() && !is_worded
}

/// Letters with a digit and a capital or a symbol, as a site's rules ask for.
pub(super) fn looks_like_a_password(value: &str) -> bool {
    let has = |test: fn(char) -> bool| value.contains(test);
    let is_mixed = has(char::is_uppercase) || has(|c| "!@#$%^&*+".contains(c));
    value.len() >= 8 && (has(char::is_lowercase) && has(|c| c.is_ascii_digit()) && is_mixed || is_random(value))
}

/// The name of a resource, such as `tls-cert`.
pub(super) fn is_slug(value: &str) -> bool {
    value.contains(['-', '_']) && value.bytes().all(|byte| byte.is_ascii_lowercase() || b"-_".contains(&byte))
}

/// An expression, a type or a list of options, such as `next_token()`, `self.token`, `Option<String>` or `id=npm`.
pub(super) fn is_code(value: &str) -> bool {
    let value = value.trim_start_matches(['&', '*', '!']);
    let (name, rest) =
        value.split_at(value.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(value.len()));
    let has_digit = |text: &str| text.contains(|c: char| c.is_ascii_digit());
    let is_member = rest.strip_prefix('.').is_some_and(|member| member.starts_with(|c: char| !c.is_ascii_digit()));
    let is_sentence = name.starts_with(char::is_uppercase) && has_digit(rest);
    let is_operand = rest.starts_with(['(', '[', '<', '{'])
        || ["::", "->", "?.", "!("].iter().any(|operator| rest.starts_with(operator))
        || (is_member && !is_sentence && !looks_generated(value))
        || (rest.starts_with('=') && ["id", "type", "src", "source", "env", "name"].contains(&name));
    let is_noise = is_random(value) || rest.contains(['@', '#', '%', '^', '~']) && has_digit(value);
    is_operand && !name.starts_with(|c: char| c.is_ascii_digit()) && !is_noise
}

pub(super) fn stands_for_a_secret(value: &str) -> bool {
    is_placeholder(value) || is_location(value)
}

/// Where a secret is kept, rather than the secret.
fn is_location(value: &str) -> bool {
    let is_path = ["/", "./", "../", "~/"].iter().any(|start| value.starts_with(start))
        || matches!(value.get(1..3), Some(":\\" | ":/"));
    (is_path && !is_random(value)) || value.starts_with("http://") || value.starts_with("https://")
}
