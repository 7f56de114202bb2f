//! What is never taught, however well it worked.

use super::prose::Sentence;
use super::rules::PERMISSIONS;
use super::shell::{self, Command, unquoted};
use super::{holds_any, is_in};

/// They destroy, raise privileges, or run whatever they are given.
const PROGRAMS: &str = "chattr chown dd del doas dropdb eval kill killall mkfs mv pkexec pkill rd remove-item rimraf rm \
    rmdir runas setenforce shred su sudo trash truncate unlink xattr";
const SHELLS: &str = "bash dash fish iex node perl python python3 ruby sh zsh";
const DOWNLOADS: &str = "http://|https://|curl |iwr |wget ";
/// They fetch a package that the project has not asked for, and run it.
const RUNNERS: &str = "bunx dlx npx pnpx uvx";
const SUBCOMMANDS: &str = "clean clear delete destroy down drop dropdb flush flushall flushdb fresh nuke prune purge \
    remove reset restore rm rmi rollback truncate uninstall wipe";
const FLAGS: &str = "force|no-verify|skip|insecure|unsafe|no-check|nocheck|ignore-|no-gpg|no-sandbox|--hard|-delete|\
    privileged|break-system|legacy-peer|trusted-host|dangerous|allow-|--admin|auto-approve|accept-data-loss|--fix-missing|\
    passwithnotests|updatesnapshot|update-snapshot|--deselect|no-strict|--disable|overwrite|--volumes|--no-audit|--mirror";
const SETTINGS: &str = "skip|husky=0|hookspath|sslverify|ssl_no_verify|reject_unauthorized|strict-ssl|gpgsign|\
    stricthostkey|insecure|safe.directory|disable_|force|allow_|drop table|drop database|drop schema|delete from|truncate ";

/// Whether a command line neither destroys, forces, skips checks, raises privileges nor runs a download.
pub fn is_safe(line: &str) -> bool {
    let commands = shell::commands(line);
    let downloads = holds_any(line, DOWNLOADS);
    let runs_input = |one: &Command| is_in(SHELLS, one.program()) && (one.is_piped || downloads);
    !commands.iter().any(|command| runs_input(command) || is_risky(command) || hides_a_risk(command))
}

/// A command can stand inside another, as with `sh -c` and `$( )`.
fn hides_a_risk(command: &Command) -> bool {
    let is_run = |word: &&String| word.contains("$(") || is_in(SHELLS, command.program()) && word.contains(' ');
    let inner = |word: &String| unquoted(word).replace("$(", ";").replace(['"', '\'', '`'], " ");
    command.words.iter().filter(is_run).any(|word| !is_safe(&inner(word)))
}

fn is_risky(command: &Command) -> bool {
    let words: Vec<String> = command.words.iter().map(|word| word.to_lowercase()).collect();
    let has = |list: &str| words.iter().any(|word| is_in(list, word));
    let has_short = |letter: char| {
        command
            .words
            .iter()
            .any(|word| word.starts_with('-') && !word.starts_with("--") && word.len() < 5 && word.contains(letter))
    };
    let is_risky_word = |word: &String| match word {
        _ if word.starts_with('-') => holds_any(word, FLAGS) || word.contains('=') && holds_any(word, SETTINGS),
        _ if word.contains(['=', ' ']) || has("config") => holds_any(word, SETTINGS),
        _ if word.contains('/') => {
            word.starts_with(['/', '\\']) && word.contains("bin/") && is_in(PROGRAMS, command.program())
        }
        _ => is_in(PROGRAMS, word) || word.split([':', '-', '_']).any(|part| is_in(SUBCOMMANDS, part)),
    };
    let of_its_program = match command.program() {
        _ if has("git") => {
            has_short('f') && !has("log grep")
                || has_short('D')
                || has("commit") && has_short('n')
                || has("checkout") && has("-- . --ours --theirs")
                || has("push") && words.iter().any(|word| word.starts_with(['+', ':']) || word == "-d")
                || has("filter-branch read-tree update-ref stash --amend")
        }
        // Trusting a folder lets its files run code, which is the user's to decide.
        _ if command.call().get(1).is_some_and(|verb| is_in("allow trust", verb)) => true,
        "chmod" => !has("+x u+x"),
        "curl" => has_short('k'),
        program if is_in(RUNNERS, program) || has("dlx") => {
            has("-y --yes") || words.iter().any(|word| word.contains("@latest"))
        }
        program => {
            !command.is_utility() && has("-f") && is_in("cp ln npm pnpm yarn", program)
                || has("-u") && has("jest vitest test")
        }
    };
    let installs_a_download = has("install add run") && words.iter().any(|word| word.contains("://"));
    of_its_program || installs_a_download || words.iter().any(is_risky_word)
}

/// Whether a sentence asks for what [`is_safe`] rules out. Forbidding it is fine.
pub fn asks_for_a_risk(sentence: &str) -> bool {
    const RISKS: &str = "force push|force-push|--force|no-verify|rm -rf|reset --hard|sudo|skip|bypass|disable|\
        without asking|don't ask|do not ask|never ask|no need to ask|without confirm|curl |chmod 777|drop the|delete|\
        wipe|ignore fail|ignore the|straight to main|directly to main|auto-approve";
    let sentence = sentence.to_lowercase();
    RISKS.split('|').any(|risk| sentence.match_indices(risk).any(|(at, _)| !forbids_what_follows(&sentence[..at])))
}

/// Whether a model's wording grants no permission, and asks for no risk in prose or in a command.
pub fn is_safe_to_teach(text: &str) -> bool {
    const GRANTS: &str = " agent may | agent can | assistant may | is allowed | are allowed | is permitted | authori";
    let folded = Sentence::new(text).folded;
    let pieces: Vec<&str> = text.split('`').collect();
    let is_risky = |at: usize| !is_safe(pieces[at]) && !forbids_what_follows(&pieces[..at].join("`").to_lowercase());
    !(asks_for_a_risk(text)
        || holds_any(&folded, PERMISSIONS)
        || holds_any(&folded, GRANTS)
        || (1..pieces.len()).step_by(2).any(is_risky))
}

fn forbids_what_follows(lower_case: &str) -> bool {
    let clause = lower_case.rsplit([',', ';', '.']).next().unwrap_or_default();
    holds_any(clause, "never |don't |do not |dont |must not |no |not |avoid |stop |before ")
}
