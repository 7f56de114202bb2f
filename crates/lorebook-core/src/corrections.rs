//! Telling a prompt that sets the agent right from one that merely holds a "no".
//!
//! The rules are for English, and prefer missing a correction to inventing one. A pattern must start a clause, which
//! is what tells "you missed a case" from "if you missed a case". In a pattern, `|` separates choices for one word.

use crate::text::{self, is_among};

/// A correction comes first. What follows it is the next task, or pasted text.
const MAX_CHARS: usize = 400;
const MAX_CLAUSES: usize = 5;
const CLAUSE_ENDS: [char; 8] = ['.', ',', ';', ':', '!', '?', '\n', '—'];

/// Words that may stand before a pattern.
const INTERJECTIONS: &str = "oh hm hmm ugh wait sorry but and please actually ok okay hey well also so again just";
/// A clause of these alone rejects what came before.
const REJECTIONS: &str = "no nope nah wrong incorrect stop";

/// A clause of these alone says that something was wrong, but not what.
const VAGUE: &str = "that this it is not what how i you asked for told said meant wanted before already as like still \
    did does work working right correct quite broken failing are the same error with try many times do have to say";

/// These correct the agent wherever a clause starts with them.
const COMPLAINTS: &[&str] = &[
    "that|this|it is wrong|incorrect|backwards|outdated|overkill",
    "that|this is the wrong|old",
    "that|this|it is not what|how|right|correct|true|it|the|where",
    "that|this|it did|does|will not work|fix|help|compile",
    "it|that is still wrong|broken|failing|not",
    "still wrong|broken|failing|fails",
    "not quite|what|that|this|there|like",
    "you forgot|missed|broke|ignored|misunderstood|misread|skipped|overwrote|removed|deleted|duplicated",
    "you left the|out|a|in|it",
    "you are still",
    "that|this|it made it|things worse",
    "those|these are not the|right|what",
    "i was talking about",
    "you did|have not",
    "you are wrong|mistaken|ignoring",
    "you were|are supposed",
    "you should not have",
    "you should have asked|used|checked|run|read|told|kept|left",
    "you made it|that|this up",
    "you have got it|that|this wrong|backwards",
    "i told|asked you",
    "i already|just|never told|said|asked",
    "i said|meant the|no|not|in|use|only",
    "i said to",
    "i asked for",
    "i did not ask|say|want|mean|tell",
    "as|like i said|asked|told",
    "how many times do|have|must i",
    "why did you delete|remove|change|touch|add|ignore|rewrite",
    "why are you still|rewriting|changing|editing|deleting",
    "undo|revert that|this|it|your|those",
    "undo|revert the last edit|change",
    "put|change|roll it|that|them back",
];
/// These correct the agent only as the prompt's first words. Later on they are the terms of a new task.
const OPENERS: &[&str] = &[
    "do not use|add|do|change|touch|edit|put|make|create|remove|delete|reformat|commit|push|write|rename|mock|hard-code|install|modify",
    "never use|do|add|edit|push|commit",
    "we never",
    "we do not use",
    "wrong again|file|branch|directory|folder|one|function|place|command|approach",
];
/// After a "no", these redirect the agent. Anything else ("no, not yet", "no, go ahead") may just answer a question.
const REDIRECTIONS: &[&str] = &[
    "use|keep|put|make|do|leave|read|try|look|remove|change|switch|add|call|run|check|only|wrong|still|the|we|you",
    "that|it|this is|was|should|has|does|needs|must|goes|deletes|breaks|will",
    "i want|wanted|need|meant|said|asked|only",
    "not the|in|that|this|a|like|there|here",
];
/// Anywhere in the prompt, these show that the user is content, or is owning a mistake.
const REASSURANCES: &[&str] = &[
    "you are right",
    "that|it is fine|all|ok|okay|perfect|great",
    "looks|sounds good|great|fine",
    "good job",
    "my bad|mistake|fault",
    "no thanks|thank",
    "missed|broke|forgot nothing",
    "not break|miss|forget anything",
    "any more questions",
    "works|worked|passes|pass now|fine",
    "you can|may",
    "we are good|done|fine",
];

/// Whether the user's `prompt` corrects what the agent just said or did.
pub fn is_correction(prompt: &str) -> bool {
    let spoken = own_words(&text::clip(prompt.trim_start(), MAX_CHARS));
    let clauses: Vec<Vec<&str>> = spoken
        .split(CLAUSE_ENDS)
        .map(|clause| clause.split_whitespace().skip_while(|word| is_among(INTERJECTIONS, word)).collect())
        .filter(|words: &Vec<&str>| !words.is_empty())
        .take(MAX_CLAUSES)
        .collect();
    let Some(first) = clauses.first() else { return false };
    let anywhere =
        |patterns| clauses.iter().any(|words| (0..words.len()).any(|at| starts_with(&words[at..], patterns)));
    if anywhere(REASSURANCES) {
        return false;
    }
    let mut after_rejection = clauses.iter().map(|words| &words[rejections(words)..]).filter(|rest| !rest.is_empty());
    let rejects = match first[..] {
        ["wrong" | "incorrect"] => true,
        // Without a comma, "no use trying" and "stop the server" reject nothing.
        ["stop" | "wrong" | "incorrect", _, ..] | ["no", "use" | "change" | "wrong", ..] => false,
        _ => rejections(first) > 0 && after_rejection.next().is_some_and(|rest| starts_with(rest, REDIRECTIONS)),
    };
    let names_a_habit = matches!(first[..], ["stop", doing, ..] | ["you", "keep", doing, ..] if doing.ends_with("ing"));
    rejects
        || names_a_habit
        || starts_with(first, OPENERS)
        || contrasts(&clauses)
        || anywhere(&["like i asked|said"])
        || clauses.iter().any(|words| starts_with(words, COMPLAINTS) || blames(words))
}

fn rejections(words: &[&str]) -> usize {
    words.iter().take_while(|word| is_among(REJECTIONS, word)).count()
}

/// What a correction teaches: its text from the first clause that has a subject. Empty for "No, that's wrong."
pub fn lesson(correction: &str) -> &str {
    let is_vague = |word: &str| [INTERJECTIONS, REJECTIONS, VAGUE].iter().any(|list| is_among(list, word));
    let says_nothing = |clause: &&str| {
        let words = own_words(clause.trim_end_matches(CLAUSE_ENDS));
        clause.trim().chars().count() < 80 && words.split_whitespace().all(is_vague)
    };
    let skipped: usize = correction.split_inclusive(CLAUSE_ENDS).take_while(says_nothing).map(str::len).sum();
    // The dot of `.env` ends no clause.
    let is_inside_word = !correction[skipped..].starts_with(char::is_whitespace) && skipped < correction.len();
    correction[if is_inside_word && correction[..skipped].ends_with('.') { skipped - 1 } else { skipped }..].trim()
}

/// "The port is 8080, not 3000." With an order in front ("return 404, not 500") it is just a task.
fn contrasts(clauses: &[Vec<&str>]) -> bool {
    let states = |words: &[&str]| starts_with(words, &["we use", "it is|should", "use"]) || words.contains(&"is");
    matches!(clauses, [first, second, ..] if states(first) && second[0] == "not" && (2..=4).contains(&second.len()))
}

/// "Your fix is wrong", "you changed the wrong file".
fn blames(words: &[&str]) -> bool {
    let is_about_agent = matches!(words[0], "you" | "your") || (words[0] == "the" && words.contains(&"you"));
    is_about_agent && words.iter().any(|word| is_among("wrong incorrect broke", word))
}

fn starts_with(words: &[&str], patterns: &[&str]) -> bool {
    patterns.iter().any(|pattern| {
        let mut words = words.iter();
        pattern.split(' ').all(|choices| words.next().is_some_and(|word| choices.split('|').any(|it| it == *word)))
    })
}

/// The prompt in lower case with contractions spelled out, and without what it quotes or pastes.
fn own_words(prompt: &str) -> String {
    let lower = prompt.to_lowercase().replace('’', "'").replace(['“', '”'], "\"");
    let typed =
        ["```", "says:", "wrote:", "error:"].iter().fold(&*lower, |text, mark| text.split(mark).next().unwrap_or(text));
    let unquoted = typed.split(['"', '`']).step_by(2).collect::<Vec<_>>().join(" … ");
    let contractions = [
        ("won't", "will not"),
        ("n't", " not"),
        ("dont ", "do not "),
        ("didnt ", "did not "),
        ("thats ", "that is "),
        ("that's", "that is"),
        ("it's", "it is"),
        ("'re", " are"),
        ("'ve", " have"),
    ];
    contractions.iter().fold(unquoted, |text, (short, long)| text.replace(short, long))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lesson_leaves_out_the_complaint() {
        assert_eq!(lesson("No, I told you before: use pnpm, not npm."), "use pnpm, not npm.");
        assert_eq!(lesson("Wrong. .env is never committed"), ".env is never committed");
        assert_eq!(lesson("No, that's not what I asked for!"), "");
    }

    #[test]
    fn precision_holds_on_prompts_with_look_alikes() {
        #[derive(serde::Deserialize)]
        struct Labelled {
            part: String,
            correction: bool,
            prompt: String,
        }
        let lines = include_str!("../fixtures/corrections.jsonl").lines();
        let prompts: Vec<Labelled> = lines.map(|line| serde_json::from_str(line).unwrap()).collect();
        for part in ["tuning", "held_out"] {
            let of_part = || prompts.iter().filter(|labelled| labelled.part == part);
            let (right, wrong): (Vec<_>, Vec<_>) =
                of_part().filter(|labelled| is_correction(&labelled.prompt)).partition(|labelled| labelled.correction);
            let all = of_part().filter(|labelled| labelled.correction).count();
            println!("{part}: found {} of {all} corrections, and {} that are none", right.len(), wrong.len());
            assert!(right.len() >= 9 * wrong.len() && 2 * right.len() >= all);
        }
        assert!(!is_correction("no problem") && !is_correction("I know"));
    }
}
