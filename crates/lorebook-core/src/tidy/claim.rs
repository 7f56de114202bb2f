//! What a text asserts, with the wording that cannot matter taken out.
//!
//! A model puts "A calls B" and "B calls A", or "staging" and "production", as close together as a true repeat. So
//! rather than list the differences that matter, this lists those that do not, and any other keeps two texts apart.

use std::collections::HashMap;
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};

use crate::text::is_among;
use crate::word_enum;

/// Words that assert nothing. Tense does: "was" and "will" are not here.
const FILLERS: &str = "a an the our per is are be get gets do does please that located";
/// Words that assert nothing at the start of a text.
const PREAMBLES: &[&str] = &["note", "remember to", "remember", "make sure to", "be sure to", "we", "all", "always"];
/// Each word stands for the first of its row.
const SYNONYMS: &[&str] = &[
    "not never",
    "every each",
    "with using via through",
    "stored kept saved",
    "store keep",
    "need require",
    "needs requires",
    "needed required",
    "about around roughly approximately",
    "delete remove",
    "deletes removes",
    "depend rely",
    "depends relies",
    "config configuration",
    "repo repository",
    "folder directory",
    "docs documentation",
    "app application",
];
const NEGATIONS: &str = "not no none nothing few without avoid stop unless neither nor nicht kein keine pas ne";
const NUMBER_WORDS: &str = "zero one two three four five six seven eight nine ten eleven twelve twenty thirty forty \
    fifty hundred thousand million half once twice first second third";

/// What each listed word is compared as. For a filler, that is nothing.
static STANDARD_WORDS: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    let rows = SYNONYMS.iter().map(|&row| (row, row.split(' ').next().unwrap_or(row))).chain([(FILLERS, "")]);
    rows.flat_map(|(row, standard)| row.split(' ').map(move |word| (word, standard))).collect()
});

word_enum! {
    /// The weightiest way in which two close texts differ.
    #[non_exhaustive]
    pub enum Difference as "difference" {
        /// One denies something that the other does not.
        Negation = "negation",
        /// A number or a comparison differs.
        Number = "number",
        /// A name, path or identifier differs.
        Name = "name",
        /// Other words differ, or their order.
        Wording = "wording",
    }
}

/// The words of a text that carry its meaning, in order.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Claim {
    words: Vec<String>,
    /// "A session expires" may stand for "sessions expire". Otherwise `order` and `orders` may be two tables.
    is_generic_singular: bool,
    names: Vec<String>,
}

impl Claim {
    pub fn of(text: &str) -> Self {
        let text = without_punctuation(text.trim(), &['.', '!', '。']).replace('’', "'");
        let spelled = [("can't", "can not"), ("cannot", "can not"), ("won't", "will not"), ("n't", " not")];
        let spelled = spelled.iter().fold(text, |text, (short, long)| text.replace(short, long));
        let spelled = spelled.replace("t's ", "t is ").replace(" has to ", " must ").replace(" have to ", " must ");
        // "A few" is some, and "few" is hardly any.
        let spelled = [" few", " little"].iter().fold(spelled, |text, amount| {
            text.replace(&format!(" a{amount}"), " some").replace(&format!("A{amount}"), "Some")
        });
        let is_generic_singular = spelled.starts_with("A ") || spelled.starts_with("An ");

        let (mut words, mut names) = (Vec::new(), Vec::new());
        for part in in_plain_order(&spelled) {
            for (place, typed) in part.split_whitespace().enumerate() {
                let typed = without_punctuation(typed, &[',', ':', ';']).trim_matches(['`', '"']);
                let is_first = place == 0;
                if is_name(typed, is_first) {
                    names.push(typed.to_lowercase());
                }
                words.extend(plain(typed, is_first));
            }
        }
        while let Some(preamble) = PREAMBLES.iter().find(|preamble| starts_with(&words, preamble)) {
            words.drain(..preamble.split(' ').count());
        }
        Self { words, is_generic_singular, names }
    }

    /// How the two differ, or `None` if they say the same.
    pub fn difference(&self, other: &Self) -> Option<Difference> {
        let differ_in = |is_picked: fn(&str) -> bool| {
            let picked = |word: &&String| is_picked(word);
            self.words.iter().filter(picked).ne(other.words.iter().filter(picked))
        };
        let names_more = |one: &Self, other: &Self| {
            one.names.iter().any(|name| !other.words.iter().any(|word| word.to_lowercase() == *name))
        };
        let same_in_plural = self.is_generic_singular != other.is_generic_singular
            && self.words.iter().map(|word| singular(word)).eq(other.words.iter().map(|word| singular(word)));
        if self.has_words_of(other) || same_in_plural {
            None
        } else if differ_in(is_negation) {
            Some(Difference::Negation)
        } else if differ_in(is_number) || differ_in(|word| word.contains(['<', '>', '='])) {
            Some(Difference::Number)
        } else if names_more(self, other) || names_more(other, self) {
            Some(Difference::Name)
        } else {
            Some(Difference::Wording)
        }
    }

    /// Whether one is the plain denial of the other.
    pub fn denies(&self, other: &Self) -> bool {
        self.affirmed().eq(other.affirmed()) && self.difference(other) == Some(Difference::Negation)
    }

    /// Whether they say the same but for one word, number or name, as "the branch is master" and "... is main" do.
    pub fn varies_one_word_of(&self, other: &Self) -> bool {
        let pairs = self.words.iter().zip(&other.words);
        self.words.len() == other.words.len()
            && self.words.len() > 1
            && pairs.filter(|(a, b)| singular(a) != singular(b)).count() == 1
            && !self.has_words_of(other)
    }

    /// "For installing" may stand for "to install".
    fn has_words_of(&self, other: &Self) -> bool {
        let stemmer = Stemmer::create(Algorithm::English);
        let is_gerund = |place| {
            self.words.get(place).zip(other.words.get(place)).is_some_and(|(a, b): (&String, &String)| {
                let is_past = a.ends_with("ed") || b.ends_with("ed");
                a.ends_with("ing") != b.ends_with("ing") && !is_past && stemmer.stem(a) == stemmer.stem(b)
            })
        };
        let is_same = |(place, (a, b)): (usize, (&String, &String))| {
            a == b || is_gerund(place) || (is_among("for to", a) && is_among("for to", b) && is_gerund(place + 1))
        };
        self.words.len() == other.words.len() && self.words.iter().zip(&other.words).enumerate().all(is_same)
    }

    fn affirmed(&self) -> impl Iterator<Item = &str> {
        self.words.iter().filter(|word| !is_negation(word)).map(|word| singular(word))
    }
}

/// Signs that stand alone or end a path are no punctuation: `cd ..`, `go test ./...`, "split at :".
fn without_punctuation<'a>(text: &'a str, signs: &[char]) -> &'a str {
    let trimmed = text.trim_end_matches(signs);
    if trimmed.ends_with(|c: char| !c.is_whitespace() && c != '/') { trimmed } else { text }
}

/// "Before a release, tag it" as "tag it before a release".
fn in_plain_order(text: &str) -> Vec<&str> {
    let opener = text.split(' ').next().unwrap_or_default().to_lowercase();
    match text.split_once(", ") {
        Some((front, rest))
            if is_among("before after on in when if for during", &opener) && !rest.contains([',', '\n']) =>
        {
            vec![rest, front]
        }
        _ => vec![text],
    }
}

/// The word as it is compared, or `None` for a filler. Letter case counts in `IT`, `-V`, `userId` and `cluster A`.
fn plain(typed: &str, is_first: bool) -> Option<String> {
    let is_ordinary = typed.chars().skip(1).all(char::is_lowercase) && (is_first || typed.chars().count() > 2);
    let word = if is_ordinary { typed.to_lowercase() } else { typed.to_owned() };
    let standard = STANDARD_WORDS.get(word.as_str()).copied();
    Some(standard.map_or(word, str::to_owned)).filter(|word| !word.is_empty())
}

fn is_name(typed: &str, is_first: bool) -> bool {
    typed.chars().skip(usize::from(is_first)).any(|letter| letter.is_uppercase() || "/_.+#".contains(letter))
}

fn is_negation(word: &str) -> bool {
    is_among(NEGATIONS, word)
}

fn is_number(word: &str) -> bool {
    word.contains(char::is_numeric) || is_among(NUMBER_WORDS, word)
}

fn singular(word: &str) -> &str {
    let is_plain_word = word.len() > 3 && word.chars().all(char::is_lowercase) && !is_among("https news", word);
    word.strip_suffix('s').filter(|_| is_plain_word).unwrap_or(word)
}

fn starts_with(words: &[String], phrase: &str) -> bool {
    let length = phrase.split(' ').count();
    words.len() > length && words[..length].iter().eq(phrase.split(' '))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_weightiest_difference_is_named() {
        for (first, second, expected) in [
            ("Don't commit the .env file.", "Please do not commit our `.env` file", None),
            ("Before a release, tag it", "Tag it before a release", None),
            ("Keep functions short; never nest twice.", "Keep functions short, never nest twice!", None),
            ("Use 2 tabs", "Do not use 4 tabs", Some(Difference::Negation)),
            ("Rack 4 draws 310 W", "Rack 5 draws 310 W", Some(Difference::Number)),
            ("Cluster A is ours", "Cluster B is ours", Some(Difference::Name)),
            ("web calls api", "api calls web", Some(Difference::Wording)),
        ] {
            assert_eq!(Claim::of(first).difference(&Claim::of(second)), expected, "{first} / {second}");
        }
    }

    #[test]
    fn a_denial_changes_nothing_else() {
        assert!(Claim::of("Use tabs").denies(&Claim::of("Do not use tabs.")));
        assert!(!Claim::of("Use tabs").denies(&Claim::of("Do not use spaces")));
    }
}
