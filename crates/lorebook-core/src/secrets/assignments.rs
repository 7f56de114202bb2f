//! Secrets that are known by the name they are given: in shell, env files, JSON, YAML, code, flags and headers.

use std::ops::Range;

use super::{Secret, ahead, behind, run, values};

/// What a name says about its value.
#[derive(Clone, Copy, PartialEq)]
enum Named {
    /// Chosen by a person, so it may look like any word.
    Password,
    /// Made by a machine. The same names are common in parsers and caches, so the value must look the part.
    Token,
    /// An `Authorization` header, whose value starts with a scheme.
    Header,
    /// The word `Bearer`, whose value follows after a space.
    Bearer,
}

/// How the value is tied to the name.
#[derive(Clone, Copy, PartialEq)]
enum Tie {
    /// `NAME=value` or `--name=value`: whatever follows is a literal.
    Shell,
    /// `name: value` at the start of a line.
    Yaml,
    /// `name = value`, `--name value` and the like: a bare word may be a variable, or prose.
    Loose,
    /// `the password is value`.
    Sentence,
    /// `<name>value</name>`.
    Element,
}

/// The secret assigned to the name that ends with the letters and digits at `word`.
pub(super) fn after(text: &str, word: Range<usize>) -> Option<Secret> {
    let named = named(text, word.clone())?;
    let (tie, gap) = tie(text, word.end, named)?;
    let mut start = word.end + gap;
    let quote = ["\\\"", "\"", "'", "`"].into_iter().find(|quote| text[start..].starts_with(quote));
    start += quote.map_or(0, str::len);
    if named == Named::Header {
        start += scheme_length(ahead(text, start));
    }

    let sample = ahead(text, start);
    let value = &sample[..value_length(sample, quote, tie)];
    let ends_line = sample[value.len()..].trim_start_matches(' ').chars().next().is_none_or(|c| "\r\n#".contains(c));
    let tie = if tie == Tie::Yaml && !ends_line { Tie::Loose } else { tie };
    let kind = match named {
        Named::Password => "a password",
        Named::Token => "a token or key",
        Named::Header | Named::Bearer => "an authorization header",
    };
    is_secret(value, named, tie, quote.is_some())
        .then(|| Secret { kind, span: start..start + value_length(&text[start..], quote, tie) })
}

fn named(text: &str, word: Range<usize>) -> Option<Named> {
    let name = &text.as_bytes()[..word.end];
    let ends_with = |ending: &str| {
        let mut letters = name.iter().rev().take(24).filter(|byte| !matches!(byte, b'_' | b'-' | b'.'));
        ending.bytes().rev().all(|wanted| letters.next().is_some_and(|byte| byte.to_ascii_lowercase() == wanted))
    };
    let is = |whole: &str| text[word.clone()].eq_ignore_ascii_case(whole);
    let is_last_part = name[..word.start].ends_with(b"_");
    if ["password", "passwd", "passphrase", "secret"].into_iter().any(ends_with)
        || (is_last_part && (is("pass") || is("pwd")))
        || (is("pwd") && name[..word.start].ends_with(b";"))
        || (&text[word.clone()] == "BY" && behind(text, word.start).contains("IDENTIFIED "))
    {
        Some(Named::Password)
    } else if ["token", "credential", "credentials", "secretkeybase"].into_iter().any(ends_with)
        || (ends_with("key") && KEY_NAMES.iter().copied().any(ends_with))
        || (["session", "sessionid", "sessid"].into_iter().any(ends_with)
            && behind(text, word.start).contains("ookie: "))
    {
        Some(Named::Token)
    } else if is("authorization") {
        Some(Named::Header)
    } else {
        is("bearer").then_some(Named::Bearer)
    }
}

/// Most things called a key are no secret.
const KEY_NAMES: &[&str] = &[
    "apikey",
    "accesskey",
    "secretkey",
    "privatekey",
    "authkey",
    "signingkey",
    "encryptionkey",
    "masterkey",
    "accountkey",
];

/// How the name that ends at `end` is tied to a value, and how many bytes lie between the two.
fn tie(text: &str, end: usize, named: Named) -> Option<(Tie, usize)> {
    let after = ahead(text, end);
    let gap = |value: &str| after.len() - value.trim_start_matches([' ', '\t']).len();
    let line = behind(text, end);
    let before = line.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "_-.".contains(c));
    let name = &line[before.len()..];
    let operator = after.trim_start_matches(['\\', '"', '\'', ']']).trim_start_matches([' ', '\t']);
    if named == Named::Bearer {
        return after.starts_with(' ').then(|| (Tie::Loose, gap(after)));
    }
    if operator.starts_with("==") || operator.starts_with("::") {
        return None;
    }
    if let Some(value) = after.strip_prefix('=').filter(|value| !value.starts_with('>')) {
        let is_argument = name.contains(|c: char| c.is_ascii_lowercase()) && before.trim_end().ends_with(['(', ',']);
        // `NAME= command` gives NAME no value.
        return Some(if is_argument { (Tie::Loose, gap(value)) } else { (Tie::Shell, 1) });
    }
    if let Some(value) = ["=>", ":=", "="].iter().find_map(|sign| operator.strip_prefix(sign)) {
        return Some((Tie::Loose, gap(value)));
    }
    if let Some(value) = operator.strip_prefix(':') {
        let starts_line = before.trim_start_matches([' ', '\t', '-']).is_empty();
        // Without a space it is a path or a resource name, such as `secret:prod/db`.
        let spaced = value.starts_with([' ', '\t', '"', '\'', '\\']) || named == Named::Header;
        return spaced.then(|| (if starts_line { Tie::Yaml } else { Tie::Loose }, gap(value)));
    }
    if name.starts_with("--") && after.starts_with(' ') && !operator.starts_with('-') {
        return Some((Tie::Loose, gap(after)));
    }
    if let Some(value) = after.strip_prefix('>').filter(|_| before.ends_with('<')) {
        let is_closed = value[value.find('<')?..].strip_prefix("</")?.starts_with(name);
        return is_closed.then(|| (Tie::Element, gap(value)));
    }
    // Kubernetes gives a variable's name on one line and its value on the next.
    if let Some(value) =
        operator.trim_start().strip_prefix("value:").filter(|_| before.trim_end_matches([' ', '"']).ends_with("name:"))
    {
        return Some((Tie::Yaml, gap(value)));
    }
    if let Some(value) = after.strip_prefix(" is ").filter(|_| name.eq_ignore_ascii_case("password")) {
        return Some((Tie::Sentence, gap(value)));
    }
    Some((tie_by_space(before, name, after.strip_prefix(' ')?)?, gap(after)))
}

/// Where only a space parts a name from its value, the words before must show that it is no sentence.
fn tie_by_space(before: &str, name: &str, value: &str) -> Option<Tie> {
    let mut words = before.split_whitespace().rev();
    let (last, second_last) = (words.next().unwrap_or_default(), words.next());
    let is_upper_case = !name.contains(char::is_lowercase);
    let is_sql = value.starts_with('\'') && (is_upper_case || ["with", "encrypted"].contains(&last));
    let is_netrc = name == "password" && second_last == Some("login");
    if is_sql || (is_upper_case && ["ENV", "setx", "setenv"].contains(&last)) {
        Some(Tie::Loose)
    } else {
        is_netrc.then_some(Tie::Sentence)
    }
}

fn scheme_length(value: &str) -> usize {
    let scheme = run(value.as_bytes(), |byte| byte.is_ascii_alphabetic());
    let spaces = run(&value.as_bytes()[scheme..], |byte| byte == b' ');
    let known =
        ["basic", "bearer", "token", "bot", "apikey"].iter().any(|known| value[..scheme].eq_ignore_ascii_case(known));
    if known && spaces > 0 { scheme + spaces } else { 0 }
}

fn value_length(text: &str, quote: Option<&str>, tie: Tie) -> usize {
    if let Some(quote) = quote {
        let mut escaped = false;
        let end = text.char_indices().find(|&(at, c)| {
            let ends = c == '\n' || c == '\r' || (!escaped && text[at..].starts_with(quote));
            escaped = !escaped && c == '\\';
            ends
        });
        return end.map_or(text.len(), |(at, _)| at);
    }
    if tie == Tie::Element {
        return text.find('<').unwrap_or_default();
    }
    let ends_here = |&(at, c): &(usize, char)| {
        // `;` and `&` part the settings of a connection string or a URL, but may also be in a password.
        let starts_setting = || {
            let next = &ahead(text, at).as_bytes()[1..];
            next.get(run(next, |byte| byte.is_ascii_alphabetic() || b"_ ".contains(&byte))) == Some(&b'=')
        };
        c.is_whitespace() || "\"'`\\".contains(c) || (";&".contains(c) && starts_setting())
    };
    let word = &text[..text.char_indices().find(ends_here).map_or(text.len(), |(at, _)| at)];
    let punctuation: &[char] = if tie == Tie::Shell { &[',', ';', ')'] } else { &[',', ';', ')', '}', '.', ':', '?'] };
    if word.ends_with("...") || word.starts_with('{') { word.len() } else { word.trim_end_matches(punctuation).len() }
}

fn is_secret(value: &str, named: Named, tie: Tie, quoted: bool) -> bool {
    if value.len() < 4 || values::is_placeholder(value) || values::is_location(value) {
        return false;
    }
    if !quoted && (values::is_code(value) || value.starts_with(['<', '{', '[', '('])) {
        return false;
    }
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    let has_letter = value.contains(|c: char| c.is_ascii_alphabetic());
    let is_one_word = !value.contains(' ');
    let unlike_a_word = value.len() >= 6 && (has_digit || value.contains(|c: char| "!@#$%^&*+=".contains(c)));
    match (named, tie) {
        (Named::Password, Tie::Sentence) => has_digit && has_letter && unlike_a_word && !names_a_technique(value),
        (Named::Password, Tie::Shell | Tie::Element) => true,
        (Named::Password, Tie::Yaml) => quoted || has_digit || !value.contains('_'),
        (Named::Password, Tie::Loose) => quoted || (unlike_a_word && !names_a_technique(value)),
        (Named::Bearer, _) => values::looks_generated(value),
        (Named::Token | Named::Header, _) => {
            let is_literal = quoted || tie == Tie::Shell;
            let is_long = value.len() >= 8 && (has_digit || value.ends_with('=')) && has_letter;
            let is_encoded =
                named == Named::Header && value.len() >= 12 && value.chars().skip(1).any(char::is_uppercase);
            is_one_word && (is_long || is_encoded || (is_literal && value.len() >= 16))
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
