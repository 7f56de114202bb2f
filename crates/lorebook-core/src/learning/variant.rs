//! Finding the variant of a failed command that worked, and what sets the two apart.

use super::diagnostic::Fault;
use super::pitfall::{CureKind, Mistake, Pitfall, form, general};
use super::shell::{Command, is_flag, unquoted};
use super::{holds_any, is_in};

const LONGEST_EXAMPLE: usize = 64;
/// Programs that run another one in the project's environment.
const LAUNCHERS: &str = "bun bundle bunx direnv mise nix npx pdm pipenv pnpm poetry python python3 uv yarn";

impl Mistake<'_> {
    /// The command of `worked` that is a variant of the culprit, and the lesson. `is_next` is whether nothing came between.
    pub fn variant(&self, worked: &[Command], is_next: bool) -> Option<Pitfall> {
        let failed = self.culprit();
        worked.iter().enumerate().filter(|(_, right)| right.words != failed.words).find_map(|(place, right)| {
            let filter = worked.get(place + 1).filter(|next| next.is_piped);
            let (wrong, added, advice) = match self.diagnostic.fault {
                Fault::Usage | Fault::MissingProgram | Fault::Setup => {
                    self.relaunched(right).or_else(|| self.reworded(right, filter, is_next))?
                }
                Fault::Endpoint => self.readdressed(right)?,
                Fault::Syntax => self.quoted(right).or_else(|| self.unescaped(right))?,
                Fault::Other if is_next => self.redone(right)?,
                Fault::Other | Fault::MissingPath | Fault::Transient | Fault::RedTest => return None,
            };
            if wrong.iter().any(|word| right.words.iter().any(|meant| is_typo_of(word, meant))) {
                return None;
            }
            let line = format!("`{}` fails here{}; {advice}.", form(wrong.iter().cloned()), self.reason());
            let is_of_machine = failed.is_utility() || self.diagnostic.fault == Fault::MissingProgram;
            let is_clear = self.diagnostic.fault != Fault::Other;
            Some(Pitfall {
                wrong,
                right: added,
                remedy: CureKind::Variant,
                line,
                is_clear,
                is_of_machine,
                machine: None,
            })
        })
    }

    /// The same command through another launcher, or through none.
    fn relaunched(&self, right: &Command) -> Option<Change> {
        let (failed, worked) = (self.culprit().call(), right.call());
        let same_end = failed.iter().rev().zip(worked.iter().rev()).take_while(|(one, other)| one == other).count();
        let (wrong, added) = match (0..worked.len().min(4)).find(|&skipped| worked[skipped] == failed[0]) {
            Some(0) => return None,
            Some(skipped) if is_in(LAUNCHERS, right.program()) => (failed[..1].to_vec(), &worked[..=skipped]),
            _ if failed.get(1) == worked.first() && self.diagnostic.names(&worked[0]) => {
                (failed[..2].to_vec(), right.head())
            }
            _ if same_end + 1 == failed.len()
                && (same_end > 0 || worked[0].contains(&failed[0]))
                && !right.is_utility() =>
            {
                (failed[..1].to_vec(), &worked[..worked.len() - same_end])
            }
            _ => return None,
        };
        let without = wrong.get(1).map(|_| format!(" without `{}`", failed[0])).unwrap_or_default();
        Some((wrong, added.to_vec(), format!("use `{}`{without}", added.join(" "))))
    }

    /// The same program with other flags, or another of its scripts.
    fn reworded(&self, right: &Command, filter: Option<&Command>, is_next: bool) -> Option<Change> {
        let failed = self.culprit();
        let only_in = |one: &Command, other: &Command| -> Vec<String> {
            let is_setting = |word: &&String| !one.call().contains(word) || one.arguments().contains(word);
            one.words.iter().filter(|word| !other.words.contains(word)).filter(is_setting).cloned().collect()
        };
        let (dropped, added) = (only_in(failed, right), only_in(right, failed));
        let named: Vec<String> = dropped.iter().filter(|word| self.diagnostic.names(word)).cloned().collect();
        let flags = |words: &[String]| {
            words.iter().filter(|word| is_flag(word) || word.contains('=')).cloned().collect::<Vec<_>>()
        };
        let still_named = right.arguments().iter().any(|word| is_flag(word) && self.diagnostic.names(word));
        if right.program() != failed.program() || still_named {
            return None;
        }
        let shares_operand = failed.operands().any(|word| right.operands().any(|other| same_place(word, other)));
        let (head, new_head) = (failed.head(), right.head());
        // With a flag before it, the subcommand is among the operands.
        let is_same_act = head.len() > 1
            || failed.is_utility()
            || new_head.len() > 1
            || failed.operands().take(2).eq(right.operands().take(2));
        let is_same_head =
            new_head.starts_with(head) && is_same_act && (head.len() > 1 || new_head.len() == 1 || !named.is_empty());
        let with_values = |flags: Vec<String>| with_values(right, &flags, &added);
        let (culprits, cure) = match self.diagnostic.fault {
            _ if !is_same_head && head.last().is_some_and(|last| head.len() > 1 && self.diagnostic.names(last)) => {
                let is_kin = new_head.len() > 1 && !new_head.contains(&head[head.len() - 1]) && !right.only_looks();
                let advice = format!("use `{}`", new_head.join(" "));
                return (is_kin && is_a_stand_in(head, new_head, is_next))
                    .then(|| (head.to_vec(), new_head.to_vec(), advice));
            }
            Fault::Setup if named.iter().any(|word| !is_flag(word)) && is_same_head && added.is_empty() => {
                let subject = self.diagnostic.line.rsplit(' ').next().filter(|last| named[0].starts_with(*last));
                (vec![subject.unwrap_or(&named[0]).to_owned()], Vec::new())
            }
            Fault::Setup if shares_operand || is_same_head && failed.operands().next().is_none() => {
                let subject = failed
                    .operands()
                    .find(|word| right.operands().any(|other| same_place(word, other)) && word.contains('/'));
                let cure =
                    with_values(flags(&added).into_iter().filter(|flag| flag.len() > 2 || added.len() <= 3).collect());
                let subject = Vec::from_iter(subject.map(|path| path.trim_end_matches(['.', '/']).to_owned()));
                let advice = format!(
                    "use `{}`",
                    form(new_head.iter().chain(&cure).cloned().chain(subject.iter().map(|_| "…".into())))
                );
                let (variables, _): (Vec<_>, Vec<_>) =
                    cure.iter().partition(|word| !is_flag(word) && word.contains('='));
                let advice = if variables.is_empty() {
                    advice
                } else {
                    format!("use `{}`", form(cure.iter().chain(new_head).cloned()))
                };
                return (!cure.is_empty()).then(|| ([head, &subject].concat(), cure, advice));
            }
            Fault::Usage if is_same_head => {
                let names_one = holds_any(&self.diagnostic.line, "option|flag");
                let culprits = if named.is_empty() && !names_one { flags(&dropped) } else { named };
                if culprits.is_empty() || culprits.len() > 2 || !(shares_operand || is_next || failed.is_utility()) {
                    return None;
                }
                let is_swap = shares_operand && culprits.iter().all(|word| word != "--") || failed.is_utility();
                (
                    culprits,
                    if (is_swap || is_next) && flags(&added).len() == 1 {
                        with_values(flags(&added))
                    } else {
                        Vec::new()
                    },
                )
            }
            _ => return None,
        };
        let culprits: Vec<String> = culprits.iter().map(|word| general(word)).collect();
        let new_filter = filter.filter(|filter| culprits == ["--"] && !self.commands.contains(filter));
        let advice = match new_filter {
            Some(filter) => format!("use `{} | {} …` without paths", new_head.join(" "), filter.program()),
            None if cure.is_empty() && !is_flag(&culprits[0]) => "leave it out".to_owned(),
            None if cure.is_empty() => format!("use `{}` without `{}`", new_head.join(" "), culprits.join(" ")),
            None => format!("use `{}`", form(new_head.iter().chain(&cure).cloned())),
        };
        Some(([head, &culprits].concat(), cure, advice))
    }

    /// The same service at an address of another shape.
    fn readdressed(&self, right: &Command) -> Option<Change> {
        let address =
            |command: &Command| command.operands().find(|word| word.contains('/')).map(|word| general(unquoted(word)));
        let (wrong, better) =
            (address(self.culprit())?, address(right).filter(|_| right.head() == self.culprit().head())?);
        let names = |address: &str| {
            let path = address.split('?').next().unwrap_or_default();
            path.split('/').filter(|part| !part.contains('<')).map(str::to_owned).collect::<Vec<_>>()
        };
        // An item that is not in its collection's list either has just gone.
        let item = self.culprit().operands().find_map(|word| Some(unquoted(word).rsplit_once('/')?.1))?;
        let is_there = !wrong.ends_with('>') || right.text().contains(item);
        let shape = |address: &str| address.split('?').next().map(str::to_owned);
        let is_same_resource =
            shape(&wrong) != shape(&better) && names(&wrong) == names(&better) && wrong.contains('<') && is_there;
        let with_head = |address| [right.head(), &[address]].concat();
        is_same_resource
            .then(|| (with_head(wrong), vec![better.clone()], format!("use `{}`", with_head(better).join(" "))))
    }

    /// zsh refuses a pattern that matches no file.
    fn quoted(&self, right: &Command) -> Option<Change> {
        let is_quoted_now = |word: &&String| right.words.iter().any(|new| new != *word && unquoted(new) == *word);
        let word =
            self.culprit().arguments().iter().filter(|word| word.contains(['?', '*', '['])).find(is_quoted_now)?;
        let end = format!("…{}", general(&word[word.rfind('/').unwrap_or(0)..]));
        Some((
            [right.head(), std::slice::from_ref(&end)].concat(),
            Vec::new(),
            format!("quote the argument, as in `\"{end}\"`"),
        ))
    }

    /// Some agents' shells put a backslash before `!`, even in single quotes.
    fn unescaped(&self, right: &Command) -> Option<Change> {
        let failed =
            self.commands.iter().find(|command| command.text().contains("!=") && command.head() == right.head())?;
        let expression =
            right.arguments().iter().find(|word| word.starts_with(['\'', '"']) && !failed.words.contains(word))?;
        // A part of an expression is no example.
        let example =
            if expression.len() <= LONGEST_EXAMPLE { format!(", as in `{expression}`") } else { String::new() };
        let advice = format!("the shell escapes the `!`, so write it without `!=`{example}");
        (!right.text().contains('!')).then(|| ([failed.head(), &["'… != …'".to_owned()]].concat(), Vec::new(), advice))
    }

    /// Another subcommand on the same files, after a failure that does not say whose fault it is.
    fn redone(&self, right: &Command) -> Option<Change> {
        let failed = self.culprit();
        let subject = failed.operands().find(|word| word.contains('/') && right.words.contains(word))?;
        let is_other = right.program() == failed.program()
            && right.head() != failed.head()
            && !right.only_looks()
            && right.program() != "git";
        let shown = form(right.words.iter().map(|word| if word == subject { "…".into() } else { general(word) }));
        is_other.then(|| {
            ([failed.head(), std::slice::from_ref(subject)].concat(), right.head().to_vec(), format!("use `{shown}`"))
        })
    }
}

/// The words that make the mistake, those that put it right, and the advice.
type Change = (Vec<String>, Vec<String>, String);

/// Whether a script that exists can stand for one that does not: the agent turned to it at once, or their names are akin.
fn is_a_stand_in(missing: &[String], found: &[String], is_next: bool) -> bool {
    let (Some(missing), Some(found)) = (missing.last(), found.last()) else { return false };
    let is_chore = is_in("install ci i add run exec", found);
    found.contains(missing.as_str()) || missing.contains(found.as_str()) || is_next && !is_chore
}

/// Whether two neighbouring letters were swapped. Any other slip looks like a real name, as `npm` does beside `pnpm`.
fn is_typo_of(word: &str, meant: &str) -> bool {
    strsim::osa_distance(word, meant) == 1 && strsim::hamming(word, meant) == Ok(2)
}

/// `flags`, each with the value that follows it if that is new too.
fn with_values(command: &Command, flags: &[String], added: &[String]) -> Vec<String> {
    let is_value = |place: usize| {
        let word = &command.words[place];
        place > 0
            && flags.contains(&command.words[place - 1])
            && !command.words[place - 1].contains('=')
            && added.contains(word)
            && !is_flag(word)
            && !word.contains('/')
            && word.len() < 40
            && !command.is_utility()
    };
    let kept = (0..command.words.len()).filter(|&place| flags.contains(&command.words[place]) || is_value(place));
    kept.map(|place| general(&command.words[place])).collect()
}

fn same_place(one: &str, other: &str) -> bool {
    one.trim_end_matches(['.', '/']) == other.trim_end_matches(['.', '/'])
}
