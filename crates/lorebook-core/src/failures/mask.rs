//! Replacing what varies between two runs of one failure.

use crate::text::is_among;

pub const PATH: &str = "<path>";
pub const NUMBER: &str = "<n>";

/// C headers are left out: a missing one names the library to install.
const EXTENSIONS: &str = "c cc cfg conf cpp cs css csv db env go gz html ini java js json jsx kt lock log md mjs o pdf \
    php pl png py rb rs sh sql sqlite swift tar tgz tmp toml ts tsx txt vue xml yaml yml zip";
const CALENDAR: &str = "Mon Tue Wed Thu Fri Sat Sun Jan Feb Mar Apr Jun Jul Aug Sep Oct Nov Dec UTC GMT";
const OPENERS: [char; 8] = ['\'', '"', '`', '‘', '“', '(', '[', '{'];
const CLOSERS: [char; 12] = ['\'', '"', '`', '’', '”', ')', ']', '}', ':', ',', '.', ';'];

/// `line` with its paths and numbers replaced, and without the place or time that it starts with.
pub fn masked(line: &str) -> String {
    let mut previous = "";
    let words: Vec<String> =
        line.split(' ').map(|word| mask_word(word, std::mem::replace(&mut previous, word))).collect();
    let is_preamble =
        |word: &&String| [PATH, NUMBER, "line", "bash", "sh"].contains(&word.trim_matches(['[', ']', ':', ',']));
    let preamble = words.iter().take_while(is_preamble).count();
    words[if preamble < words.len() { preamble } else { 0 }..].join(" ")
}

fn mask_word(word: &str, previous: &str) -> String {
    let (opening, rest) = word.split_at(word.len() - word.trim_start_matches(OPENERS).len());
    let (core, closing) = rest.split_at(rest.trim_end_matches(CLOSERS).len());
    let previous = previous.trim_matches(CLOSERS).to_lowercase();
    let is_package = ["module", "package", "import"].contains(&previous.as_str()) && !core.starts_with(['.', '/']);
    let is_status = ["error", "status", "code", "http", "returned"].contains(&previous.as_str())
        && core.parse().is_ok_and(|status: u16| (400..600).contains(&status));
    if is_package || is_status {
        word.to_owned()
    } else if is_path(core, closing) {
        // The bracket of `a.ts(3,7)` opens inside the path.
        let closing = if core.contains('(') { closing.trim_start_matches(')') } else { closing };
        format!("{opening}{PATH}{closing}")
    } else if is_among(CALENDAR, core) {
        format!("{opening}{NUMBER}{closing}")
    } else {
        format!("{opening}{}{closing}", mask_numbers(core))
    }
}

fn is_path(word: &str, closing: &str) -> bool {
    let (file, place) = word.split_once([':', '(']).unwrap_or((word, ""));
    let has_extension = file.rsplit_once('.').is_some_and(|(_, end)| is_among(EXTENSIONS, end));
    let has_line = closing == ":" && place.starts_with(|letter: char| letter.is_ascii_digit());
    (word.len() > 1 && word.contains(['/', '\\']))
        || has_extension
        || (has_line && file.starts_with(char::is_alphabetic))
}

/// Digits that end a name (`E0308`, `u32`, `psycopg2`) are part of it, and stay.
fn mask_numbers(word: &str) -> String {
    let is_hash = |run: &str| run.len() >= 7 && run.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    if is_hash(word) && word.contains(|letter: char| letter.is_ascii_digit()) {
        return NUMBER.to_owned();
    }
    let mut masked = String::new();
    for piece in word.split_inclusive(|letter: char| !letter.is_ascii_alphanumeric()) {
        let run = piece.trim_end_matches(|letter: char| !letter.is_ascii_alphanumeric());
        let digits = run.bytes().filter(u8::is_ascii_digit).count();
        if run.starts_with(|letter: char| letter.is_ascii_digit()) || (digits > 0 && is_hash(run)) || digits > 5 {
            // A version, an address or a time is one number, however many parts it has.
            let joined = masked.trim_end_matches(['.', ':', '-', '+', ',', '_']).strip_suffix(NUMBER).map(str::len);
            masked.truncate(joined.unwrap_or(masked.len()));
            masked.extend([NUMBER, &piece[run.len()..]]);
        } else {
            masked.push_str(piece);
        }
    }
    masked
}
