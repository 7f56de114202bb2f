//! Secrets that are known by the name they are given: in shell, env files, JSON, YAML, code, flags and headers.

use std::ops::Range;

use super::labels::Label;
use super::{Secret, ahead, behind, run, values};

/// How many words may stand between a label and its value in a sentence.
const WORDS_BETWEEN: usize = 6;
const LINKING_WORDS: [&str; 13] = ["is", "was", "to", "now", "be", "ist", "lautet", "es", "est", "é", "-", "/", "are"];

/// How the value is tied to the name.
#[derive(Clone, Copy, PartialEq)]
enum Separator {
    /// `NAME=value` or `--name=value`: whatever follows is a literal.
    Shell,
    /// `name: value` at the start of a line.
    Yaml,
    /// `name = value`, `--name value` and the like: a bare word may be a variable, or prose.
    Loose,
    /// `the password is value`, or the next cell of a table.
    Sentence,
    /// `<name>value</name>`.
    Element,
}

/// The secret that goes with the name that ends at `end`.
pub(super) fn after(text: &str, end: usize, label: Label) -> Option<Secret> {
    let tied = separator(text, end, label).and_then(|(separator, gap)| value_at(text, end + gap, label, separator));
    let span = tied.or_else(|| later_in_sentence(text, end, label)).or_else(|| in_column(text, end, label))?;
    let kind = match label {
        Label::Password | Label::Secret => "a password",
        Label::Token | Label::Weak => "a token or key",
        Label::Header | Label::Bearer => "an authorization header",
    };
    Some(Secret { kind, span })
}

fn value_at(text: &str, mut start: usize, label: Label, separator: Separator) -> Option<Range<usize>> {
    let line = behind(text, start);
    let is_closed_well = |quote: &&str| {
        let rest = ahead(text, start + quote.len());
        let after = &rest[quoted_length(rest, quote)..];
        !after.strip_prefix(*quote).is_some_and(|after| after.starts_with(|c: char| c.is_ascii_alphanumeric()))
    };
    let quote =
        ["\\\"", "\"", "'", "`"].into_iter().find(|quote| text[start..].starts_with(quote)).filter(is_closed_well);
    start += quote.map_or(0, str::len);
    if label == Label::Header {
        start += scheme_length(ahead(text, start));
    }
    let length =
        |text: &str| quote.map_or_else(|| bare_length(text, line, separator), |quote| quoted_length(text, quote));
    let sample = ahead(text, start);
    let value = &sample[..length(sample)];
    let ends_line = sample[value.len()..].trim_start_matches(' ').chars().next().is_none_or(|c| "\r\n#".contains(c));
    let separator = if separator == Separator::Yaml && !ends_line { Separator::Loose } else { separator };
    is_secret(value, label, separator, quote.is_some()).then(|| start..start + length(&text[start..]))
}

/// As in "the token for staging is X". Only a value that could be nothing else is taken from so far.
fn later_in_sentence(text: &str, end: usize, label: Label) -> Option<Range<usize>> {
    let sentence = ahead(text, end);
    let is_word = behind(text, end).rsplit(' ').next().is_some_and(|word| word.len() < 32 && !word.contains('/'));
    if sentence.contains("-----BEGIN")
        || matches!(label, Label::Header | Label::Bearer)
        || !is_word
        || !sentence.starts_with([' ', ':', '*', '`', ','])
    {
        return None;
    }
    let (mut start, mut previous) = (end, "");
    for word in sentence.split_inclusive([' ', '\n']).take(WORDS_BETWEEN + 2) {
        let is_announced = previous.ends_with([':', '=']) || LINKING_WORDS.contains(&previous);
        let bare = word.trim_end().trim_start_matches(['"', '\'', '`', '(', '*']);
        let value = bare.trim_end_matches(['"', '\'', '`', ')', '*', '.', ',', ';', '?']);
        let is_chosen = (label == Label::Password || previous == "/") && values::looks_like_a_password(value);
        let is_hex = value.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
        let is_made = value.len() >= 16
            && values::is_random(value)
            && ((is_announced || previous.is_empty()) && label != Label::Weak || !is_hex);
        if (is_announced && is_chosen || is_made) && !values::stands_for_a_secret(value) && !values::is_code(value) {
            let start = start + word.trim_end().len() - bare.len();
            return Some(start..start + value.len());
        }
        start += word.len();
        previous = Some(word.trim_end()).filter(|word| !word.is_empty()).unwrap_or(previous);
        if previous.ends_with(['.', '?', ';']) || word.ends_with('\n') && !previous.ends_with(':') {
            break;
        }
    }
    None
}

/// A value under the heading that ends at `end`, in a Markdown table.
fn in_column(text: &str, end: usize, label: Label) -> Option<Range<usize>> {
    let column = behind(text, end).matches('|').count();
    let mut lines = ahead(text, end).split_inclusive('\n');
    let (heading, rule) = (lines.next()?, lines.next()?);
    if column == 0 || !heading.trim_start_matches([' ', '*']).starts_with('|') || !rule.contains("--") {
        return None;
    }
    let mut start = end + heading.len() + rule.len();
    lines.find_map(|row| {
        let cell = row
            .match_indices('|')
            .nth(column - 1)
            .map(|(bar, _)| start + row.len() - row[bar + 1..].trim_start().len());
        start += row.len();
        value_at(text, cell?, label, Separator::Sentence)
    })
}

/// How the name that ends at `end` is tied to a value, and how many bytes lie between the two.
fn separator(text: &str, end: usize, label: Label) -> Option<(Separator, usize)> {
    let after = ahead(text, end);
    let gap = |value: &str| after.len() - value.trim_start_matches([' ', '\t']).len();
    let line = behind(text, end);
    let before = line.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "_-.".contains(c));
    let name = &line[before.len()..];
    let operator = after.trim_start_matches(['\\', '"', '\'', ']']).trim_start_matches([' ', '\t']);
    if label == Label::Bearer {
        return after.starts_with(' ').then(|| (Separator::Loose, gap(after)));
    }
    if let Some(value) = [":**", "**:", "__:", "`:", "：", "是"].iter().find_map(|sign| after.strip_prefix(sign)) {
        return Some((Separator::Loose, gap(value)));
    }
    if let Some(value) = after.trim_start_matches([' ', '*', '`']).strip_prefix("| ").filter(|_| line.contains('|')) {
        return Some((Separator::Sentence, gap(value)));
    }
    // As in `define('NAME', 'value')` and `<add key="name" value="value"/>`.
    let paired = operator.strip_prefix(',').filter(|_| before.trim_end_matches(['"', '\'', ' ']).ends_with('('));
    if let Some(value) = paired.or(operator.strip_prefix("value=")).filter(|_| after.starts_with(['"', '\''])) {
        return value.trim_start().starts_with(['"', '\'']).then(|| (Separator::Sentence, gap(value)));
    }
    if let Some((_, value)) =
        after.split('}').next()?.split_once("default ").filter(|_| before.ends_with("variable \""))
    {
        let start = after.find("default ")? + "default ".len();
        return Some((Separator::Loose, start + value.len() - value.trim_start_matches([' ', '=']).len()));
    }
    if after.starts_with('=') && !name.contains(char::is_lowercase) && before.trim_start_matches(['#', ' ']).is_empty()
    {
        return Some((Separator::Shell, 1));
    }
    if operator.starts_with("==") || operator.starts_with("::") {
        return None;
    }
    if let Some(value) = after.strip_prefix('=').filter(|value| !value.starts_with('>')) {
        let is_argument = name.contains(|c: char| c.is_ascii_lowercase()) && before.trim_end().ends_with(['(', ','])
            || name.starts_with("self.")
            || name.starts_with("this.");
        // `NAME= command` gives NAME no value.
        return Some(if is_argument { (Separator::Loose, gap(value)) } else { (Separator::Shell, 1) });
    }
    if let Some(value) = ["=>", ":=", "="].iter().find_map(|sign| operator.strip_prefix(sign)) {
        return Some((Separator::Loose, gap(value)));
    }
    if let Some(value) = operator.strip_prefix(':') {
        let starts_line = before.trim_start_matches([' ', '\t', '-']).is_empty();
        // Without a space it is a path or a resource name, such as `secret:prod/db`.
        let spaced = value.starts_with([' ', '\t', '"', '\'', '\\']) || label == Label::Header;
        return spaced.then(|| (if starts_line { Separator::Yaml } else { Separator::Loose }, gap(value)));
    }
    if name.starts_with('-') && after.starts_with(' ') && !operator.starts_with('-') {
        return Some((Separator::Loose, gap(after)));
    }
    if let Some(value) = after.strip_prefix('>').filter(|_| before.ends_with('<')) {
        let is_closed = value[value.find('<')?..].strip_prefix("</")?.starts_with(name);
        return is_closed.then(|| (Separator::Element, gap(value)));
    }
    // Kubernetes gives a variable's name on one line and its value on the next.
    if let Some(value) =
        operator.trim_start().strip_prefix("value:").filter(|_| before.trim_end_matches([' ', '"']).ends_with("name:"))
    {
        return Some((Separator::Yaml, gap(value)));
    }
    if let Some(value) = after.strip_prefix(" is ").filter(|_| name.eq_ignore_ascii_case("password")) {
        return Some((Separator::Sentence, gap(value)));
    }
    Some((space_as_separator(before, name, after.strip_prefix(' ')?)?, gap(after)))
}

/// Where only a space parts a name from its value, the words before must show that it is no sentence.
fn space_as_separator(before: &str, name: &str, value: &str) -> Option<Separator> {
    let mut words = before.split_whitespace().rev();
    let (last, second_last) = (words.next().unwrap_or_default(), words.next());
    let is_upper_case = !name.contains(char::is_lowercase);
    let is_sql = value.starts_with(['\'', '"'])
        && (is_upper_case || name.ends_with("SecureString") || ["with", "encrypted"].contains(&last));
    let is_netrc = name == "password" && second_last == Some("login");
    if is_sql
        || (is_upper_case && ["ENV", "setx", "setenv"].contains(&last))
        || last == "set" && name.contains(['_', '.'])
    {
        Some(Separator::Loose)
    } else {
        (is_netrc || name == "password" && last == "with").then_some(Separator::Sentence)
    }
}

fn scheme_length(value: &str) -> usize {
    let scheme = run(value.as_bytes(), |byte| byte.is_ascii_alphabetic());
    let spaces = run(&value.as_bytes()[scheme..], |byte| byte == b' ');
    let known =
        ["basic", "bearer", "token", "bot", "apikey"].iter().any(|known| value[..scheme].eq_ignore_ascii_case(known));
    if known && spaces > 0 { scheme + spaces } else { 0 }
}

fn quoted_length(text: &str, quote: &str) -> usize {
    let mut escaped = false;
    let end = text.char_indices().find(|&(at, c)| {
        let ends = c == '\n' || c == '\r' || (!escaped && text[at..].starts_with(quote));
        escaped = !escaped && c == '\\';
        ends
    });
    end.map_or(text.len(), |(at, _)| at)
}

/// The length of a value without quotes, which comes after `line`.
fn bare_length(text: &str, line: &str, separator: Separator) -> usize {
    if separator == Separator::Element {
        return text.find('<').unwrap_or_default();
    }
    let is_open = |quote: char| line.matches(quote).count() % 2 == 1;
    let ends_here = |&(at, c): &(usize, char)| match c {
        // They part the settings of a connection string or a URL, but may also be in a password.
        ';' | '&' => {
            let next = &ahead(text, at).as_bytes()[1..];
            let name = run(next, |byte| byte.is_ascii_alphabetic() || b"_ ".contains(&byte));
            name > 2 && next.get(name) == Some(&b'=')
        }
        '"' | '\'' | '`' => is_open(c),
        '\\' => is_open('"') || is_open('\''),
        _ => c.is_whitespace() || "，。".contains(c),
    };
    let word = &text[..text.char_indices().find(ends_here).map_or(text.len(), |(at, _)| at)];
    let punctuation = if separator == Separator::Shell { ",;)\"'`\\" } else { ",;)\"'`\\}.:?" };
    let is_whole = word.ends_with("...") || word.starts_with('{');
    if is_whole { word.len() } else { word.trim_end_matches(|c| punctuation.contains(c)).len() }
}

fn is_secret(value: &str, label: Label, separator: Separator, quoted: bool) -> bool {
    if value.len() < 4 || values::stands_for_a_secret(value) || !quoted && values::is_code(value) {
        return false;
    }
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    let has_letter = value.contains(char::is_alphabetic);
    let is_one_word = !value.contains(' ');
    let has_symbol = value.trim_start_matches(['&', '*']).contains(|c: char| "!@#$%^&*+=".contains(c));
    let unlike_a_word =
        value.len() >= 6 && (has_digit || has_symbol || values::is_random(value)) && !names_a_technique(value);
    let is_type = value.starts_with(char::is_uppercase) && value.contains("Str");
    match (label, separator) {
        (Label::Secret, Separator::Yaml | Separator::Loose) if values::is_slug(value) => false,
        (Label::Password | Label::Secret, Separator::Sentence) => {
            has_digit && has_letter && unlike_a_word || values::is_random(value)
        }
        (Label::Password | Label::Secret, Separator::Shell | Separator::Element) => true,
        (Label::Password | Label::Secret, Separator::Yaml) => {
            quoted || unlike_a_word || !(value.contains('_') || is_type)
        }
        (Label::Password | Label::Secret, Separator::Loose) => quoted || unlike_a_word,
        (Label::Bearer, _) => values::looks_generated(value),
        // Outside an environment or a URL, a key in hex is a record's or a cache's.
        (Label::Weak, _)
            if separator != Separator::Shell && value.chars().all(|c| c.is_ascii_hexdigit() || c == '-') =>
        {
            false
        }
        (Label::Weak, _) => is_one_word && value.len() >= 16 && values::is_random(value),
        (Label::Token | Label::Header, _) => {
            let is_literal = quoted || separator == Separator::Shell;
            let is_long = value.len() >= 8 && (has_digit || value.ends_with('=')) && has_letter;
            let is_encoded =
                label == Label::Header && value.len() >= 12 && value.chars().skip(1).any(char::is_uppercase);
            is_one_word
                && (is_long && (is_literal || !value.contains('_'))
                    || is_encoded
                    || values::looks_generated(value) && values::is_random(value))
        }
    }
}

/// "The password is sha256-hashed" gives nothing away.
fn names_a_technique(value: &str) -> bool {
    let value = value.to_ascii_lowercase();
    ["sha1", "sha2", "sha5", "sha-", "md5", "aes", "argon2", "base64", "pbkdf2", "utf", "1password"]
        .iter()
        .any(|name| value.starts_with(name))
}
