//! The first page of help, with the commands in groups. clap can only list them all under one heading.

use std::fmt::Write;

use clap::Command;

/// A command that is in none of these comes last, among the others.
const GROUPS: [(&str, &str); 6] = [
    ("Everyday", "setup remember recall list forget status doctor"),
    ("Memory", "show edit confirm restore consolidate history undo"),
    ("Agent", "context why session insights stats off on capture"),
    ("Upkeep", "review maintain activity project config"),
    ("Transfer", "import export share trust sync backup"),
    ("Team", "serve login logout whoami token user org"),
];

pub fn grouped(program: Command) -> Command {
    let (header, literal) = (*program.get_styles().get_header(), *program.get_styles().get_literal());
    let mut left: Vec<&Command> = program.get_subcommands().filter(|command| !command.is_hide_set()).collect();
    let width = left.iter().map(|command| command.get_name().len()).max().unwrap_or_default();
    let mut take = |name| Some(left.remove(left.iter().position(|command| command.get_name() == name)?));
    let groups = GROUPS.map(|(title, names)| (title, names.split(' ').filter_map(&mut take).collect()));

    let mut page = String::from("{about-with-newline}\n{usage-heading} {usage}\n");
    for (title, commands) in groups.into_iter().chain([("Other", left)]) {
        let _ = writeln!(page, "\n{header}{title} commands:{header:#}");
        for command in commands {
            let about = command.get_about().map(ToString::to_string).unwrap_or_default();
            let _ = writeln!(page, "  {literal}{:width$}{literal:#}  {about}", command.get_name());
        }
    }
    let _ = write!(page, "\n{header}Global options:{header:#}\n{{options}}{{after-help}}");
    program.help_template(page)
}
