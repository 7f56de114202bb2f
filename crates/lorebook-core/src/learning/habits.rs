//! Ways of working that the user has had to ask for in several sessions.

use std::collections::BTreeSet;

use super::prose::{self, Sentence};
use super::{holds_any, is_in, safety};

const MOST_WORDS: usize = 22;
/// The routine acts of any project, each with the words for it.
const ROUTINES: [(&str, &str); 7] = [
    ("reply", "reply replies respond"),
    ("pr", "pr prs mr pull"),
    ("issue", "issue issues ticket tickets"),
    ("commit", "commit commits"),
    ("branch", "branch"),
    ("test", "test tests"),
    ("release", "release"),
];
const MAKING: &str = "add commit create file log make open raise reply respond submit write";
/// What goes with a change, and is forgotten.
const CHORES: &str = "changelog changelog.md changeset docs documentation readme readme.md tests test version";
/// They lead to a manner, as in "as a draft" and "in English".
const LEADS: &str = "as in into with using referencing reference without against under";
const FILLER: &str = "_ , a all also an and any are as at be but by can could each for from i if in into is it its just \
    let's lets me more my new now of on one or other our please so some that the them then there these this those to up us \
    we what when which with you your case place here well separate same current existing next last few two both another";

/// A request for a test first has one of these.
const FIRST: &str = "first|before|fail";
/// A sentence with one of these asks for no way of working.
const DOUBTS: &str = " don't | not | no need | why | did | how | what | this time ";

/// One way of working, as a prompt asks for it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Request {
    /// The routine and the manner, such as `pr draft`.
    pub key: String,
    /// The word for the manner, unless it is a chore.
    manner: Option<String>,
    /// The user's own words.
    pub words: String,
}

/// A prompt of the user's, with the session that it was typed in.
pub struct Said<'a> {
    pub session: &'a str,
    pub prompt: &'a str,
}

pub fn requests(prompt: &str) -> Vec<Request> {
    let is_general = |sentence: &Sentence<'_>| {
        sentence.words().count() <= 2 * MOST_WORDS
            && !safety::asks_for_a_risk(sentence.text)
            && !holds_any(without_reason(sentence), DOUBTS)
    };
    let mut found: Vec<Request> = Vec::new();
    for sentence in prose::typed(prompt).iter().filter(|sentence| is_general(sentence)) {
        for (key, manner) in keys_of(sentence) {
            if found.iter().all(|known| known.key != key) {
                found.push(Request { words: clause_with(sentence.text, &key).to_owned(), key, manner });
            }
        }
    }
    found
}

/// The clause that asks for it, since the rest of the sentence is about the task in hand.
fn clause_with<'a>(sentence: &'a str, key: &str) -> &'a str {
    let clauses = sentence.split(", ").flat_map(|clause| clause.split(" - ")).flat_map(|clause| clause.split("; "));
    let clauses: Vec<&str> = clauses.map(|clause| clause.strip_prefix("and ").unwrap_or(clause)).collect();
    let asks = |clause: &&str| keys_of(&Sentence::new(clause)).iter().any(|(own, _)| own == key);
    // A clause that the next one qualifies does not stand alone.
    let is_whole = |place: &usize| clauses.get(place + 1).is_none_or(|next| !next.starts_with("which "));
    let clause = clauses.iter().position(asks).filter(is_whole).map_or(sentence, |place| clauses[place]);
    // In "push the fix and open it as a draft", the first order is only about the task in hand.
    clause.rmatch_indices(" and ").map(|(at, and)| &clause[at + and.len()..]).find(asks).unwrap_or(clause)
}

/// In "add a test so we don't break it", the denial belongs to the reason.
fn without_reason<'s>(sentence: &'s Sentence<'_>) -> &'s str {
    let reason = sentence.folded.find(" so ").filter(|&at| holds_any(&sentence.folded[at..], DOUBTS));
    reason.map_or(&sentence.folded, |at| &sentence.folded[..=at])
}

fn keys_of(sentence: &Sentence<'_>) -> Vec<(String, Option<String>)> {
    let folded = without_reason(sentence).replace(':', " ").replace(" , which ", " which ");
    let clauses = folded.split(" , ").flat_map(|clause| clause.split(" then "));
    clauses.flat_map(|clause| keys_in(&Vec::from_iter(clause.split_whitespace().take(MOST_WORDS)))).collect()
}

fn keys_in(words: &[&str]) -> BTreeSet<(String, Option<String>)> {
    let mut keys = BTreeSet::new();
    let is_content = |word: &str| {
        word.len() > 2
            && word.chars().all(char::is_alphabetic)
            && !is_in(FILLER, word)
            && !is_in(MAKING, word)
            && !is_in(LEADS, word)
            && routine_of(word).is_none()
    };
    for (place, verb) in words.iter().enumerate() {
        let is_order = place == 0 || is_in("also and can could just let's lets now please to we you", words[place - 1]);
        let rest = &words[place + 1..];
        let object = rest.iter().find(|word| !is_in(FILLER, word));
        if is_order
            && is_in("add bump update write", verb)
            && let Some(chore) = object.filter(|word| is_in(CHORES, word))
        {
            keys.insert((format!("also {}", chore.trim_end_matches(".md").trim_end_matches('s')), None));
        }
        let named = rest.iter().take(4).position(|word| routine_of(word).is_some());
        let routine = routine_of(verb).or_else(|| routine_of(rest[named?]));
        // In "open it as a draft", only the verb says what is meant.
        let routine = routine.or((*verb == "open" && rest.starts_with(&["it", "as"])).then_some("pr"));
        let Some(routine) = routine.filter(|_| is_order && is_in(MAKING, verb)) else { continue };
        for (at, word) in rest.iter().enumerate().filter(|(_, word)| is_content(word)) {
            let is_led = rest[at.saturating_sub(3)..at].iter().any(|before| is_in(LEADS, before));
            let is_manner = named == Some(at + 1)
                || word.ends_with("ly")
                || routine == "test" && is_in("first before failing fails fail", word);
            if is_led || is_manner {
                let manner =
                    if is_in("before failing fails fail", word) { "first" } else { word.trim_end_matches('s') };
                keys.insert((format!("{routine} {manner}"), Some(manner.to_owned())));
            }
        }
    }
    keys
}

/// The least vague wording points at nothing outside itself, and has the least of any one task in it.
pub fn vagueness(words: &str) -> (bool, usize) {
    (holds_any(&Sentence::new(&words.replace('"', "")).folded, " them | this | these | those | that "), words.len())
}

fn routine_of(word: &str) -> Option<&'static str> {
    ROUTINES.iter().find(|(_, words)| is_in(words, word)).map(|(routine, _)| *routine)
}

impl Request {
    /// The lesson. Any change may call for a chore, where a manner holds only once its routine is asked for.
    pub fn line(&self) -> String {
        let advice = if self.manner.is_some() { "" } else { ", so consider it before being asked" };
        format!("Asked for repeatedly{advice}: \"{}\"", self.words)
    }

    /// The places in `history` at which it was asked for, newest first, if that makes it a habit.
    pub fn asked_in(&self, history: &[Said<'_>]) -> Option<Vec<usize>> {
        let word = self.manner.as_deref().or(self.key.strip_prefix("also "))?;
        let is_plain = self.manner.is_none() || word == "first" || word.ends_with("ly");
        let mentions = |said: &Said<'_>| {
            is_plain
                || said
                    .prompt
                    .to_lowercase()
                    .split(|c: char| !c.is_alphabetic())
                    .any(|own| own.trim_end_matches('s') == word)
        };
        let mentioning: Vec<usize> = (0..history.len()).filter(|&place| mentions(&history[place])).collect();
        let has_word = |prompt: &str| holds_any(&prompt.to_lowercase(), if word == "first" { FIRST } else { word });
        let asks = |&place: &usize| {
            let prompt = history[place].prompt;
            has_word(prompt) && requests(prompt).iter().any(|request| request.key == self.key)
        };
        let asking: Vec<usize> = mentioning.iter().copied().filter(asks).collect();
        let sessions =
            |places: &[usize]| places.iter().map(|&place| history[place].session).collect::<BTreeSet<_>>().len();
        // A word that comes up all the time is the project's subject, and no manner.
        let is_particular = is_plain || sessions(&asking) * 3 >= sessions(&mentioning);
        (sessions(&asking) >= 2 && is_particular).then_some(asking)
    }
}
