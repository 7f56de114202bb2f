//! The parts of a past turn that are worth hearing again: statements and conclusions, and never orders or chatter.

use std::collections::BTreeSet;

use super::prose::{self, Sentence};
use super::{holds_any, is_in, safety};
use crate::search;
use crate::text::{chars, clip, one_line};

const LONGEST_STATEMENT: usize = 420;
/// A sentence that starts with one of these is an order or a question, or points at something that is not there.
const NOT_STATING: &str = "add address adjust also analyse analyze apply are build bump can change check clean commit compare \
    continue convert could create debug delete deploy did do document does don't drop ensure explain explore file find \
    finish fix follow generate give go have help here how implement improve install investigate is it it's keep let let's \
    lets list log look make merge move open please proceed pull push put read rebase refactor release remove rename \
    replace reply resolve respond retry revert review rewrite run see set should show start still stop summarise \
    summarize switch take tell test that that's these they this those try undo update use verify what what's when where \
    which who why will would write you";
const WISHES: &str = " i want | i'd like | i would like | i need you | we need to | we should | should be | i think | you should |\
    you may | you can | i allow | feel free | allowed to | can you | could you | let's | please | i wonder | not sure ";
/// An agent says these of what it is about to do, or of a routine step that it has done.
const NARRATION: &str = "let me|i'll|i will|i need to|now i|now let|would you|want me|should i|shall i|do you|here's|here is|\
    here are|done|all |perfect|great|good|ok|sure|yes|you're right|pushed|committed|created commit|created branch|\
    created pr|created [|merged|rebased|logged|opened|already|replied|resolved|ready|next|saved|noted|got it|understood|\
    i've saved|i've noted|i can't|i don't|i couldn't|sorry|the commit|your branch|no conflicts";
const STATUS: &str = "tests pass|test passes|are passing|all passing|lint clean|lint is clean|lint passes|0 issues|up to date|\
    let me know|http://|https://";

/// A user's sentence with one of these reports how things stand at that moment.
const OF_THE_MOMENT: &str =
    " now | just | currently | today | fails | failing | failed | broken | working on | got | /|://";
const STATE_VERBS: &str = "is are has have uses lives means needs requires runs takes belongs expects must";
const GENERAL_SUBJECTS: &str = "all each every my our the we";

/// Whether a user's statement reports on the work in hand.
pub fn is_a_status(statement: &str) -> bool {
    holds_any(&Sentence::new(statement).folded, OF_THE_MOMENT)
}

/// Whether a text has the form of a fact, and is no mere remark. Only English can be told apart.
pub fn describes_something(text: &str) -> bool {
    let sentence = Sentence::new(text);
    !text.is_ascii()
        || sentence.words().next().is_some_and(|first| is_in(GENERAL_SUBJECTS, first))
        || sentence.words().any(|word| is_in(STATE_VERBS, word))
}

/// What a user stated, as against what they asked for, asked about, allowed or pasted.
pub fn of_user(prompt: &str) -> Vec<String> {
    let states = |sentence: &Sentence<'_>| {
        let opening = sentence.clauses().next().unwrap_or_default();
        let first = opening.split_whitespace().next().unwrap_or_default();
        let is_question = sentence.is_question() || sentence.text.ends_with('？');
        let is_substantial = sentence.words().count() >= 3 || !sentence.text.is_ascii();
        is_substantial
            && !is_question
            && !is_in(NOT_STATING, first)
            && !holds_any(&sentence.folded, WISHES)
            && !safety::asks_for_a_risk(sentence.text)
    };
    prose::typed(prompt).into_iter().filter(states).map(|sentence| sentence.text.to_owned()).collect()
}

/// The paragraphs and list items of an agent's reply, without its narration, status reports and questions.
pub fn of_agent(reply: &str) -> Vec<String> {
    let concludes = |sentence: &&str| {
        let folded = sentence.to_lowercase().replace('’', "'");
        let narrates = NARRATION.split('|').any(|start| {
            folded
                .strip_prefix(start)
                .is_some_and(|rest| start.ends_with([' ', '[']) || !rest.starts_with(char::is_alphabetic))
        });
        !narrates
            && !holds_any(&folded, STATUS)
            && !sentence.ends_with(['?', ':'])
            && !safety::asks_for_a_risk(sentence)
    };
    let lines = reply.split("```").step_by(2).flat_map(str::lines).map(str::trim);
    let plain = lines.filter(|line| !line.starts_with(['#', '|', '>'])).map(|line| {
        let item = line.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(". ").unwrap_or(line);
        prose::split(&item.replace("**", "")).filter(concludes).collect::<Vec<_>>().join(" ")
    });
    let is_substantial = |text: &String| text.split(' ').count() >= 4 || !text.is_ascii() && chars(text) >= 8;
    plain.filter(is_substantial).map(|text| clip(&one_line(&text), LONGEST_STATEMENT).into_owned()).collect()
}

/// The statements that bear on a prompt.
pub struct Excerpt {
    pub text: String,
    /// How many of the prompt's terms it holds, and their share of them all.
    pub shared: usize,
    pub coverage: f32,
    /// How many terms it has that the prompt has not.
    pub added: usize,
}

/// The best of `statements` for a prompt with the terms `asked` that fit in `room` characters, in their own order.
pub fn excerpt(asked: &BTreeSet<String>, statements: &[String], room: usize) -> Option<Excerpt> {
    let terms = |text: &str| search::terms(text).into_iter().collect::<BTreeSet<String>>();
    let mut ranked: Vec<(usize, usize)> =
        statements.iter().map(|statement| terms(statement).intersection(asked).count()).zip(0..).collect();
    ranked.sort_by_key(|&(shared, place)| (std::cmp::Reverse(shared), place));
    let (mut chosen, mut used) = (BTreeSet::new(), 0);
    for (shared, place) in ranked {
        // The first may match in meaning alone.
        if chosen.is_empty() || shared > 0 && used + chars(&statements[place]) <= room {
            used += chars(&statements[place]) + 1;
            chosen.insert(place);
        }
    }
    let text = chosen.into_iter().map(|place| statements[place].as_str()).collect::<Vec<_>>().join(" ");
    let held = terms(&text);
    let shared = held.intersection(asked).count();
    let coverage = shared as f32 / asked.len().max(1) as f32;
    (!text.is_empty()).then(|| Excerpt { text, shared, coverage, added: held.len() - shared })
}
