//! Reading shell command lines well enough to compare the commands in them.

use super::is_in;

/// Programs that take no subcommand, and only look at things unless they are told to write.
const UTILITIES: &str = "[ awk basename cat cd cut date diff dirname du echo file find grep head hexdump jq less ls nl od \
    printenv printf ps pwd readlink rg sed sleep sort stat tail test timeout tr tree true type uniq wc which xargs xxd";
/// Subcommands that only look at things.
const LOOKING: &str = "--help --version -h blame branch cat-file checks config describe diff doc env fsck grep help info \
    list log ls ls-files ls-tree reflog remote rev-list rev-parse show status version view";
/// Words of the shell's own that may stand before a command.
const KEYWORDS: &str = "! ( { command do elif else if then time until while";

/// One program with its arguments.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Command {
    /// As they were typed, with their quotes and any variables set for it, and without redirections.
    pub words: Vec<String>,
    /// Whether it reads the output of the command before it.
    pub is_piped: bool,
    /// Whether its output goes to a file.
    pub is_redirected: bool,
}

impl Command {
    /// Its words, from the program on.
    pub fn call(&self) -> &[String] {
        let is_variable = |word: &&String| word.split_once('=').is_some_and(|(name, _)| is_name(name));
        &self.words[self.words.iter().take_while(is_variable).count()..]
    }

    pub fn program(&self) -> &str {
        self.call().first().map_or("", |path| path.rsplit('/').next().unwrap_or(path))
    }

    pub fn is_utility(&self) -> bool {
        is_in(UTILITIES, self.program())
    }

    /// The program and its subcommands, such as `gh pr diff`.
    pub fn head(&self) -> &[String] {
        let is_subcommand = |word: &&String| {
            word.starts_with(|c: char| c.is_ascii_lowercase())
                && word.chars().all(|c| c.is_ascii_lowercase() || "-:_".contains(c) || c == '2')
        };
        let most = match self.program() {
            _ if self.is_utility() => 0,
            "git" | "go" | "cargo" | "make" => 1,
            _ => 2,
        };
        let call = self.call();
        &call[..call.len().min(1 + call.iter().skip(1).take(most).take_while(is_subcommand).count())]
    }

    /// What follows the head.
    pub fn arguments(&self) -> &[String] {
        &self.call()[self.head().len()..]
    }

    pub fn operands(&self) -> impl Iterator<Item = &String> {
        self.arguments().iter().filter(|word| !is_flag(word))
    }

    pub fn only_looks(&self) -> bool {
        let writes = |word: &String| word.starts_with("-i") && self.program() == "sed" || is_in("-delete -exec", word);
        let looks = self.is_utility() || self.call().iter().skip(1).take(3).any(|word| is_in(LOOKING, word));
        looks && !self.is_redirected && !self.words.iter().any(writes)
    }

    pub fn text(&self) -> String {
        self.words.join(" ")
    }
}

pub fn is_flag(word: &str) -> bool {
    word.starts_with('-')
}

pub fn unquoted(word: &str) -> &str {
    word.trim_matches(['"', '\''])
}

fn is_name(word: &str) -> bool {
    !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// The commands of a line, in order. What is in quotes or in `$( )` stays one word.
pub fn commands(line: &str) -> Vec<Command> {
    let (mut found, mut words, mut word) = (Vec::new(), Vec::new(), String::new());
    let (mut quote, mut depth, mut is_piped) = (None, 0_u32, false);
    let line = without_here_documents(line) + "\n";
    let mut characters = line.chars().peekable();
    while let Some(c) = characters.next() {
        match (c, quote) {
            ('\\', None | Some('"')) => {
                word.extend(characters.next().filter(|c| *c != '\n').iter().flat_map(|c| ['\\', *c]))
            }
            ('\'' | '"' | '`', None) => quote = Some(c),
            (_, Some(open)) => quote = (c != open).then_some(open),
            ('(', None) if depth > 0 || word.ends_with(['$', '<']) => depth += 1,
            (')', None) if depth > 0 => depth -= 1,
            _ if depth > 0 => {}
            ('#', None) if word.is_empty() => {
                while characters.next_if(|c| *c != '\n').is_some() {}
                continue;
            }
            ('&', None) if word.ends_with('>') || characters.peek() == Some(&'>') => {}
            (' ' | '\t' | '(' | ')' | '\n' | ';' | '&' | '|', None) => {
                words.extend(Some(std::mem::take(&mut word)).filter(|word| !word.is_empty()));
                if "\n;&|".contains(c) && !words.is_empty() {
                    found.extend(command_of(std::mem::take(&mut words), is_piped));
                    is_piped = c == '|' && characters.peek() != Some(&'|');
                }
                continue;
            }
            _ => {}
        }
        if c != '\\' || quote == Some('\'') {
            word.push(c);
        }
    }
    found
}

fn command_of(typed: Vec<String>, is_piped: bool) -> Option<Command> {
    let (mut words, mut is_redirected) = (Vec::new(), false);
    let mut typed = typed.into_iter().skip_while(|word| is_in(KEYWORDS, word));
    while let Some(word) = typed.next() {
        let sign = word.trim_start_matches(['1', '2', '&']);
        if !sign.starts_with(['>', '<']) || sign.starts_with("<(") {
            words.push(word);
            continue;
        }
        let target = Some(sign.trim_start_matches(['>', '<']).to_owned()).filter(|target| !target.is_empty());
        let target = target.or_else(|| typed.next()).unwrap_or_default();
        is_redirected |= sign.starts_with('>') && !target.starts_with('&') && target != "/dev/null";
    }
    let is_syntax = is_in("} case done esac fi for", words.first()?);
    Some(Command { words, is_piped, is_redirected }).filter(|command| !is_syntax && !command.call().is_empty())
}

/// A here-document's body is data, and its apostrophes would be taken for quotes.
fn without_here_documents(line: &str) -> String {
    let (mut kept, mut closing) = (Vec::new(), None);
    for row in line.lines() {
        if let Some(word) = closing {
            closing = (row.trim() != word).then_some(word);
            continue;
        }
        let opened = row.split_once("<<").map(|(_, rest)| rest.trim_start_matches(['-', ' ', '\'', '"']));
        closing = opened.and_then(|rest| rest.split(['\'', '"', ' ']).next()).filter(|word| is_name(word));
        kept.push(row);
    }
    kept.join("\n")
}
