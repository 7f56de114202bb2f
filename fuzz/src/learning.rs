//! Reading what was typed and run. The input is a prompt or a command line, then a NUL, then a reply or an output.

use lorebook_core::facts::statement::{Said, Statement};
use lorebook_core::learning::diagnostic::Diagnostic;
use lorebook_core::learning::{conclusions, habits, relevance, rules, safety, shell, titles};

pub fn check(input: &[u8]) {
    let input = String::from_utf8_lossy(input);
    let (first, second) = input.split_once('\0').unwrap_or((&input, ""));
    check_command(first, second);
    check_prompt(first, second);
}

fn check_command(line: &str, output: &str) {
    for command in shell::commands(line) {
        assert!(!command.call().is_empty(), "a command has no program");
        assert_eq!([command.head(), command.arguments()].concat(), command.call(), "a word is lost");
        let _ = (command.only_looks(), safety::is_safe(&command.text()));
    }
    for diagnostic in [Some(Diagnostic::of_failure(output)), Diagnostic::hidden_in(line, output)].into_iter().flatten()
    {
        let _ = (diagnostic.signature(), diagnostic.names(line));
    }
}

fn check_prompt(prompt: &str, reply: &str) {
    let seen = lorebook_core::text::one_line(prompt);
    for rule in rules::stated(prompt) {
        let mut words = rule.split(|c: char| !c.is_alphanumeric());
        assert!(words.all(|word| seen.contains(word)), "the rule {rule:?} is not in the user's words");
        assert!(!safety::asks_for_a_risk(&rule), "the rule {rule:?} asks for a risk");
        let relations = [rules::relation(&rule, reply), rules::relation(reply, &rule)];
        let _ = (relations, rules::may_hold_one(reply));
    }
    habits::requests(prompt).iter().for_each(|request| drop(request.line()));
    assert!(!titles::of(prompt).contains('\n'), "a title has two lines");
    let _ = (titles::rank(prompt), titles::prohibitions(prompt), relevance::labels_in(prompt));

    let statements = [conclusions::of_user(prompt), conclusions::of_agent(reply)].concat();
    let excerpt = conclusions::excerpt(&lorebook_core::search::terms(prompt).into_iter().collect(), &statements, 600);
    assert!(excerpt.is_none_or(|excerpt| (0.0..=1.0).contains(&excerpt.coverage)), "a coverage is no share");
    let _ = Statement::of(prompt).share_in(&Said::of(reply), true);
}
