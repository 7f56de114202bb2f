//! Secrets that are known by their own shape, wherever they stand.

use super::{Secret, ahead, behind, run, values};

/// What a provider's tokens start with, the fewest characters that follow, and what to call one.
const PROVIDERS: &[(&[&str], usize, &str)] = &[
    (&["sk-"], 20, "an API key"),
    (&["lbk_"], 20, "a Lorebook token"),
    (&["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"], 20, "a GitHub token"),
    (&["glpat-", "glrt-", "gldt-"], 20, "a GitLab token"),
    (&["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xapp-"], 16, "a Slack token"),
    (&["hooks.slack.com/services/", "discord.com/api/webhooks/"], 30, "a webhook's secret"),
    (&["sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_"], 16, "a Stripe key"),
    (&["AIza", "ya29.", "GOCSPX-"], 24, "a Google credential"),
    (&["npm_", "pypi-"], 32, "a package registry token"),
    (&["AGE-SECRET-KEY-"], 32, "a private key"),
    (&["hf_", "gsk_", "xai-", "pplx-", "r8_", "dop_v1_", "shpat_", "dckr_pat_", "lin_api_"], 26, "an API key"),
    (&["SG.", "hvs.", "sbp_", "ntn_", "tskey-", "sntrys_"], 26, "an API key"),
];

/// A provider's token or a JSON Web Token that starts at `at`.
pub(super) fn token(text: &str, at: usize) -> Option<Secret> {
    let rest = &text.as_bytes()[at..];
    let found = |kind, length| Some(Secret { kind, span: at..at + length });
    if rest.starts_with(b"AKIA") || rest.starts_with(b"ASIA") {
        let key = &text[at..at + run(rest, |byte| byte.is_ascii_alphanumeric())];
        let is_key = key.len() == 20 && !key.bytes().any(|byte| byte.is_ascii_lowercase());
        return if is_key && !values::is_placeholder(key) { found("an AWS access key", key.len()) } else { None };
    }
    if rest.starts_with(b"eyJ") {
        return web_token_length(rest).and_then(|length| found("a JSON Web Token", length));
    }
    let (prefix, shortest, kind) = PROVIDERS.iter().find_map(|(prefixes, shortest, kind)| {
        let prefix =
            prefixes.iter().find(|prefix| prefix.as_bytes()[0] == rest[0] && text[at..].starts_with(**prefix))?;
        Some((*prefix, *shortest, *kind))
    })?;
    let in_body = |byte| is_base64url(byte) || (matches!(byte, b'.' | b'/') && prefix.as_bytes().contains(&byte));
    let body = ahead(text, at + prefix.len());
    let body = &body[..run(body.as_bytes(), in_body)];
    if body.len() < shortest || !values::looks_generated(body) || values::is_placeholder(body) {
        return None;
    }
    let whole = &text[at..at + prefix.len() + run(&rest[prefix.len()..], in_body)];
    found(kind, whole.trim_end_matches('.').len())
}

/// Two encoded JSON objects joined by a dot, and the signature if it has not been cut off.
fn web_token_length(bytes: &[u8]) -> Option<usize> {
    const LONGEST_HEADER: usize = 512;
    let header = run(&bytes[..bytes.len().min(LONGEST_HEADER)], is_base64url);
    if header < 10 || !bytes[header..].starts_with(b".ey") {
        return None;
    }
    let claims_end = header + 1 + run(&bytes[header + 1..], is_base64url);
    let signature = bytes[claims_end..].strip_prefix(b".").map_or(0, |rest| run(rest, is_base64url));
    Some(if signature == 0 { claims_end } else { claims_end + 1 + signature })
}

fn is_base64url(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_')
}

/// A PEM or PGP private key that starts at `at`. One that was cut off ends where its encoded lines do.
pub(super) fn private_key(text: &str, at: usize) -> Option<Secret> {
    const BEGIN: &str = "-----BEGIN ";
    const DASHES: &str = "-----";
    const SHORTEST: usize = 8;
    const ARMOUR_HEADERS: [&str; 4] = ["Proc-Type:", "DEK-Info:", "Version:", "Comment:"];
    let (label, _) = ahead(text, at).strip_prefix(BEGIN)?.split_once(DASHES)?;
    if !label.contains("PRIVATE KEY") || label.contains('\n') {
        return None;
    }
    let body_start = at + BEGIN.len() + label.len() + DASHES.len();
    let (mut end, mut encoded) = (body_start, 0);
    loop {
        let start = end + gap_between_lines(ahead(text, end));
        let rest = &text[start..];
        let line = run(rest.as_bytes(), |byte| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'='));
        let after = &rest[line..];
        let ends_its_line = after.is_empty() || after.starts_with(['\n', '\r', '\\']) || after.starts_with(" --");
        if let Some((label, _)) = ahead(text, start).strip_prefix("-----END ").and_then(|end| end.split_once(DASHES)) {
            end = start + "-----END ".len() + label.len() + DASHES.len();
            break;
        } else if ARMOUR_HEADERS.iter().any(|header| rest.starts_with(header)) {
            let header = ahead(text, start);
            end = start + header.find(['\n', '\\']).unwrap_or(header.len());
        } else if line >= 16 || (line > 0 && ends_its_line) {
            end = start + line;
            encoded += line;
        } else if let Some((length, count)) = prefixed_line(&text[end..], encoded > 0) {
            end += length;
            encoded += count;
            if count == 0 {
                break;
            }
        } else {
            break;
        }
        if encoded < SHORTEST && end - body_start > super::LOOKAHEAD {
            break;
        }
    }
    (encoded >= SHORTEST).then_some(Secret { kind: "a private key", span: at..end })
}

/// How far the next line of a key reaches, and how much it encodes, when a log or a diff has put something before it.
fn prefixed_line(text: &str, may_end: bool) -> Option<(usize, usize)> {
    let near = &text[..text.floor_char_boundary(3 * super::LOOKAHEAD)];
    let (start, mut lines) = near.split_once('\n').map(|(rest, lines)| (rest.len() + 1, lines.split('\n')))?;
    let line = lines.next()?;
    if let Some(label) = line.find("PRIVATE KEY").filter(|_| may_end && line.contains("-----END ")) {
        return Some((start + label + line[label..].find("-----")? + "-----".len(), 0));
    }
    let words = line.split(|c: char| !c.is_ascii_alphanumeric() && !"+/=".contains(c));
    let longest = words.map(str::len).max()?;
    let is_last = may_end && lines.next().is_some_and(|next| next.contains("-----END "));
    (longest >= 32 || longest > 0 && is_last).then_some((start + line.trim_end().len(), longest))
}

/// The length of the line breaks, real or escaped, and of the quoting and line numbers that may follow them.
fn gap_between_lines(text: &str) -> usize {
    let mut rest = text;
    loop {
        let trimmed = rest.trim_start_matches(|c: char| c.is_whitespace() || "\"'>#,.".contains(c));
        let unnumbered = trimmed.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(['\t', '→', ':']);
        match ["\\n", "\\r", "\\", "+ "].iter().find_map(|gap| trimmed.strip_prefix(gap)).or(unnumbered) {
            Some(next) => rest = next,
            None => return text.len() - trimmed.len(),
        }
    }
}

/// The secret in `scheme://user:password@host` or `scheme://token@host`, with `at` on the scheme's colon.
pub(super) fn url_credentials(text: &str, at: usize) -> Option<Secret> {
    let rest = ahead(text, at).strip_prefix("://")?;
    let url = rest.split(|c: char| c.is_whitespace() || "\"'`\\".contains(c)).next()?;
    let user = url.split([':', '@', '/']).next()?;
    if user.len() >= 16 && url.split('/').next()?.contains('@') && values::looks_generated(user) {
        return Some(Secret { kind: "a URL with a token", span: at + 3..at + 3 + user.len() });
    }
    let (user, rest) = url.split_once(':').filter(|(user, _)| !user.contains(['/', '[', '?']))?;
    // People paste passwords with a bare `@` or `/` in them, so the host starts at the last `@` before the path.
    let first = rest.find('@')?;
    let end = first + rest[first..].split(['/', ',']).next()?.rfind('@')?;
    let password = &rest[..end];
    let is_port_and_path = password.split_once(['/', '?', ',']).is_some_and(|(port, _)| port.parse::<u16>().is_ok());
    let start = at + "://".len() + user.len() + 1;
    (!is_port_and_path && !values::is_placeholder(password))
        .then_some(Secret { kind: "a URL with a password", span: start..start + end })
}

/// The password in `user:password@tcp(host)`, with `at` on the colon.
pub(super) fn address_password(text: &str, at: usize) -> Option<Secret> {
    let word = ahead(text, at + 1).split(char::is_whitespace).next()?;
    let password = &word[..["@tcp(", "@unix(", "@("].iter().find_map(|network| word.find(network))?];
    (!values::is_placeholder(password))
        .then_some(Secret { kind: "an address with a password", span: at + 1..at + 1 + password.len() })
}

/// A long random word that stands alone. Hex is left, since that is how commits and digests are written.
pub(super) fn random(text: &str, at: usize) -> Option<Secret> {
    let (before, rest) = (text.as_bytes()[..at].last(), ahead(text, at).as_bytes());
    if before.is_some_and(|byte| !b" \t\n\"'`,".contains(byte)) {
        return None;
    }
    let length = run(rest, |byte| is_base64url(byte) || b"+/".contains(&byte));
    let word = &text[at..at + length + run(&rest[length..], |byte| byte == b'=')];
    if !(24..=128).contains(&word.len()) || matches!(rest[word.len()..], [b'.', b'a'..=b'z', ..]) {
        return None;
    }
    // A prefix such as `sha512-` or `msg_` says that it is a digest or an id.
    let has_prefix = word.split_once(['-', '_', '/']).is_some_and(|(first, _)| {
        first.len() > 1 && !first.contains(char::is_uppercase) && first.starts_with(char::is_lowercase)
    });
    let has_both_cases = word.contains(char::is_uppercase) && word.contains(char::is_lowercase);
    let is_public = || ["ssh-", "ecdsa-", "ublic"].iter().any(|mark| behind(text, at).contains(mark));
    (has_both_cases && !has_prefix && values::is_random(word) && !values::is_placeholder(word) && !is_public())
        .then_some(Secret { kind: "a token or key", span: at..at + word.len() })
}

/// The password in `curl -u user:password`, with `at` on the flag. Elsewhere `-u a:b` is a user and a group.
pub(super) fn curl_user(text: &str, at: usize) -> Option<Secret> {
    const ENDS: [char; 6] = [' ', '\n', '\r', '"', '\'', '`'];
    let flag = ahead(text, at);
    let rest = flag.strip_prefix("-u ").or_else(|| flag.strip_prefix("--user "))?.trim_start_matches([' ', '"', '\'']);
    let (user, password) = rest.split(ENDS).next()?.split_once(':')?;
    let start = at + flag.len() - rest.len() + user.len() + 1;
    let end = || text[start..].find(ENDS).map_or(text.len(), |length| start + length);
    (behind(text, at).contains("curl ") && !values::is_placeholder(password))
        .then(|| Secret { kind: "a password", span: start..end() })
}
