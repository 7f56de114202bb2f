//! Passwords that are known by their place in a command: after a short flag that means something else elsewhere.

use std::ops::Range;

use super::{Secret, ahead, behind, values};

/// Programs, and how their password flag is written. MySQL's `-p name` asks for the password and names a database.
const FLAGS: &[(&[&str], &str)] = &[
    (&["mysql", "mysqldump", "mysqladmin", "mariadb", "sshpass"], "-p"),
    (&["sshpass", "login", "mongo", "mongosh", "mongodump", "mongorestore"], "-p "),
    (&["redis-cli", "valkey-cli"], "-a "),
    (&["sqlcmd", "mosquitto_pub", "mosquitto_sub", "zip", "unzip"], "-P "),
    (&["ldapsearch", "ldapadd", "ldapmodify"], "-w "),
    (&["7z", "rar", "unrar"], "-p"),
];

/// The password after the flag at `at`.
pub(super) fn password_flag(text: &str, at: usize) -> Option<Secret> {
    let rest = ahead(text, at);
    let is_given = |(programs, flag): &&(&[&str], &str)| {
        rest.strip_prefix(flag).is_some_and(|value| !value.starts_with(' ')) && is_flag_of(programs, behind(text, at))
    };
    let of_secret_set = || {
        let flag = ["--body ", "--body=", "-b ", "--value ", "--secret-string "]
            .into_iter()
            .find(|flag| rest.starts_with(flag))?;
        behind(text, at).contains("secret").then_some(flag).filter(|_| !behind(text, at).contains(" create "))
    };
    let of_openssl = || {
        let value =
            ["-passin ", "-passout ", "-pass ", "-password "].iter().find_map(|flag| rest.strip_prefix(flag))?;
        Some(&rest[..rest.len() - value.trim_start_matches(['"', '\'']).strip_prefix("pass:")?.len()])
    };
    let flag = FLAGS.iter().find(is_given).map(|(_, flag)| *flag).or_else(of_secret_set).or_else(of_openssl)?;
    word_at(text, at + flag.len())
}

/// The secret in `echo secret | docker login`, with `at` on the pipe. Everything before `from` has been dealt with.
pub(super) fn piped(text: &str, from: usize, at: usize) -> Option<Secret> {
    const READERS: [&str; 9] = [
        " login",
        "--password-stdin",
        "--with-token",
        "sudo -S",
        "passwd",
        "secret set",
        "secret put",
        "secret create",
        " env add",
    ];
    let reader = ahead(text, at + 1).split(['\n', '|', ';', '&']).next()?;
    if !READERS.iter().any(|mark| reader.contains(mark)) || reader.contains("grep") {
        return None;
    }
    let line = behind(text, at);
    let (_, said) = line.rsplit_once("echo ").or_else(|| line.rsplit_once("printf "))?;
    let said = ["-n ", "%s ", "'%s' ", "\"%s\" "].iter().find_map(|how| said.strip_prefix(how)).unwrap_or(said);
    word_at(text, at - said.len()).filter(|secret| secret.span.start >= from)
}

/// The password in `htpasswd -b file user password`, where `word` is the program.
pub(super) fn argument(text: &str, word: Range<usize>) -> Option<Secret> {
    if &text[word.clone()] != "htpasswd" {
        return None;
    }
    let line = ahead(text, word.end).split(['\n', '|', ';', '&', '>', '`']).next()?.trim_end();
    let is_given = line.split(' ').any(|flag| flag.starts_with('-') && flag.contains('b'));
    word_at(text, word.end + line.rfind(' ').filter(|_| is_given)? + 1)
}

fn word_at(text: &str, at: usize) -> Option<Secret> {
    let rest = ahead(text, at);
    let quote = rest.chars().next().filter(|c| "'\"".contains(*c));
    let value = &rest[quote.map_or(0, char::len_utf8)..];
    let ends = |c: char| quote.map_or(c.is_whitespace() || "'\"`\\".contains(c), |quote| c == quote || c == '\n');
    let password = value.split(ends).next()?;
    let is_port = password.chars().all(|c| c.is_ascii_digit() || ":.".contains(c));
    let start = at + rest.len() - value.len();
    (password.len() >= 4 && !is_port && !password.starts_with('-') && !values::is_placeholder(password))
        .then_some(Secret { kind: "a password", span: start..start + password.len() })
}

/// Whether `before` ends in one of `programs` and then only flags, each with a value at most. Prose has more words.
fn is_flag_of(programs: &[&str], before: &str) -> bool {
    let Some(before) = before.strip_suffix(' ') else { return false };
    let mut words = before.split(' ').rev().filter(|word| !word.is_empty()).peekable();
    while let Some(word) = words.next() {
        let name = word.rsplit(['/', '`', '"', '(']).next().unwrap_or(word);
        let follows_flag = words.peek().is_some_and(|earlier| earlier.starts_with('-'));
        // After a flag, the word is that flag's value.
        if programs.contains(&name) && !follows_flag {
            return true;
        } else if !word.starts_with('-') && !follows_flag {
            return false;
        }
    }
    false
}
