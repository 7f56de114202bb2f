//! What a name says about the value that follows it.

use std::ops::Range;

use super::behind;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Label {
    /// Chosen by a person, so it may look like any word.
    Password,
    /// A password, or the name under which a system such as Kubernetes keeps one.
    Secret,
    /// Made by a machine. The same names are common in parsers and caches, so the value must look the part.
    Token,
    /// A name such as `key`, or any in an environment, which counts only with a random value.
    Weak,
    /// An `Authorization` header, whose value starts with a scheme.
    Header,
    /// The word `Bearer`, whose value follows after a space.
    Bearer,
}

const LONGEST_NAME: usize = 64;
/// These count at the end of a longer word too, as in `PGPASSWORD`.
const PASSWORDS: &str = "password passwd passphrase passcode passwort kennwort wachtwoord sshpass storepass keypass \
    requirepass";
const TOKENS: &str = "token credential credentials creds apikey accesskey secretkey privatekey authkey signingkey \
    encryptionkey masterkey accountkey licensekey secretkeybase";
const WEAK: &str = "key keys salt pepper sig signature auth hmac pat dsn cookie appid license licence";
/// With one of these after the label, the name is of something about a secret, as in `DB_PASSWORD_FILE`.
const ATTRIBUTES: &str = "file path dir name names id ids url uri length len count counts type policy ref field \
    header env var prompt label min max expiry expires expiration ttl timeout required enabled usage limit size \
    reset input error mode provider store manager prefix pattern regex arn endpoint version at strength hint \
    encoder encryption algorithm method scanning rules stdin command format source location used cost budget";
/// A random value under such a name is public.
const PUBLIC: &str = "id ids sha sha1 sha256 hash digest commit rev revision ref version checksum uuid guid etag \
    fingerprint public publishable pub cache idempotency primary foreign sort partition row branch tag name \
    path dir url trace request head base integrity nonce host gpg";
/// Words for a password that are not runs of ASCII letters.
const IN_OTHER_LANGUAGES: &[&str] = &[
    "contraseña",
    "Contraseña",
    "mot de passe",
    "Mot de passe",
    "hasło",
    "Hasło",
    "пароль",
    "Пароль",
    "密码",
    "密碼",
    "パスワード",
    "비밀번호",
];

/// Where a word for a password in another language ends, if one starts at `at`.
pub(super) fn end_of_foreign(text: &str, at: usize) -> Option<usize> {
    let rest = &text.as_bytes()[at..];
    let starts_here = |word: &&&str| word.as_bytes()[0] == rest[0] && rest.starts_with(word.as_bytes());
    IN_OTHER_LANGUAGES.iter().find(starts_here).map(|word| at + word.len())
}

/// The label of the name that ends with the letters and digits at `word`.
pub(super) fn of(text: &str, word: Range<usize>) -> Option<Label> {
    let bytes = text.as_bytes();
    let goes_on =
        matches!(bytes.get(word.end..word.end + 2), Some([b'_' | b'-', next]) if next.is_ascii_alphanumeric());
    let in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-.".contains(byte);
    let start = word.end - bytes[..word.end].iter().rev().take(LONGEST_NAME).take_while(in_name).count();
    let name = &text[start..word.end];
    let is_assigned = bytes.get(word.end) == Some(&b'=');
    if goes_on || !(is_assigned || may_be_label(name)) {
        return None;
    }
    let parts = parts_of(name);
    let is_in = |list: &str, part: &str| list.split(' ').any(|known| known == part);
    let last = parts.last()?.as_str();
    match last {
        "authorization" => return Some(Label::Header),
        "string" if name.ends_with("SecureString") => return Some(Label::Password),
        "bearer" => return Some(Label::Bearer),
        "by" if name == "BY" && behind(text, start).contains("IDENTIFIED ") => return Some(Label::Password),
        "session" | "sessionid" | "phpsessid" | "jsessionid" | "sid" if behind(text, start).contains("ookie: ") => {
            return Some(Label::Token);
        }
        _ => {}
    }
    let word_before = || behind(text, start).strip_suffix(' ')?.rsplit([' ', '*', '|', '"']).next();
    let word_before = word_before().unwrap_or_default().to_ascii_lowercase();
    // `pass` and `pwd` are also a verb and a command.
    let is_qualified = parts.len() > 1 && name.contains('_') || bytes[..start].ends_with(b";") || is_assigned;
    for end in (1..=parts.len()).rev() {
        let (part, joined) = (parts[end - 1].as_str(), parts[..end].concat());
        let ends_with = |list: &str| list.split(' ').any(|known| joined.ends_with(known));
        let is_short = is_in("pass pwd pw senha", part) && (is_qualified || part == "pw" || part == "senha");
        // Only a variable's name goes on after its label, as in `DB_PASSWORD_PROD`.
        let is_variable = end == parts.len() || !name.contains(char::is_lowercase) || name.contains('_');
        let label = if ends_with(PASSWORDS) || is_short && (name != "PWD" || bytes[..start].ends_with(b";")) {
            Label::Password
        } else if ends_with("secret") {
            Label::Secret
        } else if ends_with(TOKENS) || part == "key" && is_in(TOKENS, &format!("{word_before}key")) {
            Label::Token
        } else if is_in(ATTRIBUTES, part) {
            break;
        } else {
            continue;
        };
        let is_sure = end == parts.len() || !name.contains(char::is_lowercase);
        return Some(if is_sure {
            label
        } else if is_variable {
            Label::Token
        } else {
            Label::Weak
        });
    }
    let is_environment = is_assigned && !name.contains(char::is_lowercase);
    let is_weak = is_environment || parts.iter().any(|part| is_in(WEAK, part));
    let is_public = parts.iter().chain([&word_before]).any(|part| is_in(PUBLIC, part));
    (is_weak && !is_public).then_some(Label::Weak)
}

/// Rules out most words without splitting them: every label holds one of these runs.
fn may_be_label(name: &str) -> bool {
    name.as_bytes().windows(2).any(|pair| pair.eq_ignore_ascii_case(b"pw"))
        || name == "BY"
        || name.as_bytes().windows(3).any(|run| {
            matches!(
                &[run[0] | 32, run[1] | 32, run[2] | 32],
                b"pas"
                    | b"sec"
                    | b"tok"
                    | b"key"
                    | b"cre"
                    | b"aut"
                    | b"bea"
                    | b"sal"
                    | b"pep"
                    | b"sig"
                    | b"ses"
                    | b"sid"
                    | b"nwo"
                    | b"woo"
                    | b"nha"
                    | b"hma"
                    | b"dsn"
            )
        })
}

/// The words of a name in lower case, however it joins them.
fn parts_of(name: &str) -> Vec<String> {
    let (mut parts, mut previous) = (Vec::<String>::new(), '_');
    for c in name.chars() {
        if c.is_ascii_alphanumeric() {
            if !previous.is_ascii_alphanumeric() || c.is_ascii_uppercase() && previous.is_ascii_lowercase() {
                parts.push(String::new());
            }
            parts.last_mut().into_iter().for_each(|part| part.push(c.to_ascii_lowercase()));
        }
        previous = c;
    }
    parts
}
