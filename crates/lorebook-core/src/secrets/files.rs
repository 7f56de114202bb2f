//! Files that are made of secrets, so that nothing a command prints from them is worth keeping.

use std::collections::BTreeSet;

const SENSITIVE: &str = ".env .env.* *.env .envrc .dev.vars *.pem *.key *.p12 *.pfx *.jks *.keystore *.ppk id_rsa \
    id_dsa id_ecdsa id_ed25519 .netrc .npmrc .pypirc .pgpass .my.cnf .htpasswd .git-credentials .aws/credentials \
    *credentials.json credentials.toml secrets.json secrets.y*ml secrets.toml *.tfvars *.tfstate kubeconfig \
    .kube/config .docker/config.json /etc/shadow /proc/*/environ";
const HARMLESS: &str = "*.example *.sample *.template *.dist process.env import.meta.env .key";

/// Whether a command line names such a file, or one of the user's own `patterns`, or prints the environment.
pub fn reads_sensitive_file(command: &str, patterns: &[String]) -> bool {
    let command = command.to_lowercase().replace('\\', "/");
    let plain = |pattern: &String| pattern.trim_start_matches("~/").replace("**/", "").to_lowercase();
    let (patterns, known) = (Vec::from_iter(patterns.iter().map(plain)), Vec::from_iter(SENSITIVE.split(' ')));
    let is_in = |path: &str, pattern: &str| {
        let starts = path.match_indices('/').map(|(slash, _)| slash + 1);
        [0].into_iter().chain(starts).any(|start| matches(pattern, &path[start..]))
    };
    let is_sensitive = |word: &str| {
        // The shell would expand `.env*` to such a file.
        let path = word.trim_end_matches('*');
        patterns.iter().any(|pattern| is_in(path, pattern))
            || known.iter().any(|pattern| is_in(path, pattern))
                && !HARMLESS.split(' ').any(|pattern| is_in(path, pattern))
    };
    let words: BTreeSet<&str> = command.split(|c: char| c.is_whitespace() || "\"'`=<>|;&(),:".contains(c)).collect();
    let prints_environment = |part: &str| part.trim() == "env" || part.trim().starts_with("printenv");
    command.split(['|', ';', '&', '\n']).any(prints_environment) || words.into_iter().any(is_sensitive)
}

/// Only `*` is special. A hook has no time to compile a glob.
fn matches(pattern: &str, path: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == path };
    let Some(path) = path.strip_prefix(start) else { return false };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let left = middle.split('*').try_fold(path, |path, piece| Some(path.split_once(piece)?.1));
    left.is_some_and(|left| left.ends_with(end))
}
