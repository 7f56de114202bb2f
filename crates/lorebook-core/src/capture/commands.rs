//! Reading shell command lines well enough to tell that two run the same thing.

use crate::digest;

/// The most characters kept of a command line.
pub(super) const LONGEST: usize = 4_000;

/// Programs that only look at things, and so fix nothing.
const LOOKING: &[&str] = &[
    "[", "cat", "cd", "diff", "echo", "file", "find", "grep", "head", "less", "ls", "nl", "printenv", "ps", "pwd",
    "rg", "sort", "stat", "tail", "test", "tree", "true", "type", "wc", "which",
];
const LOOKING_IN_GIT: &[&str] = &["blame", "diff", "grep", "log", "ls-files", "show", "status"];
/// Programs that prepare or announce the real work of a line.
const INCIDENTAL: &[&str] = &["cd", "echo", "export", "source", "."];

/// One command of a line, or one pipeline.
pub(super) struct Part {
    /// With its spacing folded, and without `2>&1`.
    pub text: String,
    /// Whether the line can succeed only if this part does.
    decides: bool,
}

impl Part {
    /// Its words, from the program on.
    fn words(&self) -> impl Iterator<Item = &str> {
        self.text.split(' ').skip_while(|word| word.contains('=') || matches!(*word, "sudo" | "time" | "env"))
    }

    pub fn program(&self) -> &str {
        self.words().next().and_then(|path| path.rsplit('/').next()).unwrap_or_default()
    }

    /// Equal for parts that differ only in the variables set for them, or in `sudo`.
    pub fn key(&self) -> String {
        digest::short(&self.words().collect::<Vec<_>>().join(" "))
    }

    pub fn only_looks(&self) -> bool {
        let mut words = self.words().skip(1);
        let looks = match self.program() {
            "git" => words.next().is_some_and(|action| LOOKING_IN_GIT.contains(&action)),
            "sed" => !words.any(|word| word.starts_with("-i")),
            program => LOOKING.contains(&program),
        };
        let writes = self.text.replace("2>/dev/null", "").contains('>')
            || ["| tee", "| xargs", " -delete", " -exec"].iter().any(|sign| self.text.contains(sign));
        looks && !writes
    }
}

/// Splits `line` at `&&`, `||`, `;` and line breaks outside quotes and brackets. A here-document's body is left out.
pub(super) fn parts(line: &str) -> Vec<Part> {
    let mut parts: Vec<Part> = Vec::new();
    let mut push = |text: &str, joined_by: &str| {
        let words: Vec<_> = text.split_whitespace().filter(|word| !matches!(*word, "2>&1" | "\\")).collect();
        if words.is_empty() {
            return;
        }
        if joined_by != "&&" {
            parts.iter_mut().rev().take_while(|part| part.decides).for_each(|part| part.decides = false);
        }
        parts.push(Part { text: words.join(" "), decides: joined_by != "||" });
    };
    let (mut start, mut joined_by, mut quote, mut depth, mut escaped) = (0, "", None, 0_u32, false);
    let mut body_ends_at = None;
    for (at, character) in line.char_indices() {
        match (character, quote) {
            _ if at < start => {}
            _ if escaped => escaped = false,
            ('\\', None | Some('"')) => escaped = true,
            (_, Some(open)) => quote = (character != open).then_some(open),
            ('\'' | '"' | '`', None) => quote = Some(character),
            ('(', None) => depth += 1,
            (')', None) => depth = depth.saturating_sub(1),
            ('<', None) if depth == 0 && body_ends_at.is_none() => body_ends_at = here_document_end(line, at),
            _ if depth > 0 => {}
            _ => {
                if let Some(separator) = ["&&", "||", ";", "\n"].into_iter().find(|sign| line[at..].starts_with(sign)) {
                    let is_continuation = separator == "\n" && line[start..at].trim().is_empty();
                    push(&line[start..at], joined_by);
                    start = body_ends_at.take_if(|_| separator == "\n").unwrap_or(at + separator.len());
                    joined_by = if is_continuation { joined_by } else { separator };
                }
            }
        }
    }
    push(&line[start..], joined_by);
    parts
}

/// Where the here-document that `<<` at `at` opens has its closing word.
fn here_document_end(line: &str, at: usize) -> Option<usize> {
    let word = line[at..].strip_prefix("<<")?.trim_start_matches(['-', ' ', '\'', '"']);
    let word = word.split(|c: char| !c.is_alphanumeric() && c != '_').next().filter(|word| !word.is_empty())?;
    Some(line[at..].find(&format!("\n{word}")).map_or(line.len(), |end| at + end + 1 + word.len()))
}

/// The keys of the parts that the line's exit status speaks for.
///
/// `make || true` says nothing about `make`, so a line with no such part has one key for the whole of it.
pub(super) fn work(parts: &[Part]) -> Vec<String> {
    let is_work = |part: &&Part| part.decides && !INCIDENTAL.contains(&part.program());
    let keys: Vec<_> = parts.iter().filter(is_work).map(Part::key).collect();
    if keys.is_empty() { vec![parts.iter().map(Part::key).collect()] } else { keys }
}

/// The last program of the line that does real work.
pub(super) fn program(parts: &[Part]) -> &str {
    parts.iter().map(Part::program).rfind(|program| !INCIDENTAL.contains(program)).unwrap_or_default()
}
