//! Passwords that are known by their place in a command: after a short flag that means something else elsewhere.

use super::{Secret, ahead, behind, values};

/// Programs, and how their password flag is written. MySQL's `-p name` asks for the password and names a database.
const FLAGS: &[(&[&str], &str)] = &[
    (&["mysql", "mysqldump", "mysqladmin", "mariadb", "sshpass"], "-p"),
    (&["sshpass", "login", "mongo", "mongosh", "mongodump", "mongorestore"], "-p "),
    (&["redis-cli", "valkey-cli"], "-a "),
    (&["sqlcmd", "mosquitto_pub", "mosquitto_sub"], "-P "),
];

/// The password after the flag at `at`.
pub(super) fn password_flag(text: &str, at: usize) -> Option<Secret> {
    let rest = ahead(text, at);
    let is_given = |(programs, flag): &&(&[&str], &str)| {
        rest.strip_prefix(flag).is_some_and(|value| !value.starts_with(' ')) && is_flag_of(programs, behind(text, at))
    };
    let value = &rest[FLAGS.iter().find(is_given)?.1.len()..];
    let quote = value.chars().next().filter(|c| "'\"".contains(*c));
    let value = &value[quote.map_or(0, char::len_utf8)..];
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
