//! The marked section of a `CLAUDE.md` or `AGENTS.md`. Only one line is ever added or replaced, with any heading it
//! needs, so the rest of the file keeps its bytes, and so does what a person has edited inside the section.

use crate::{Error, Result, text};

/// The line that opens the section.
pub const BEGIN: &str = "<!-- lorebook:begin -->";
pub const END: &str = "<!-- lorebook:end -->";
const TITLE: &str = "## Learned from earlier sessions";

/// A file's text with one instruction in it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edit {
    pub text: String,
    /// The line, counted from 1, at which `removed` gave way to `added`.
    pub line: usize,
    pub removed: Vec<String>,
    pub added: Vec<String>,
}

/// Puts the insight `id` under `heading` in the section of `file`, which is made if there is none.
pub fn with_instruction(file: &str, heading: &str, id: &str, instruction: &str) -> Result<Edit> {
    let lines: Vec<&str> = file.split_inclusive('\n').collect();
    let bare: Vec<&str> = lines.iter().map(|line| line.trim_start_matches('\u{feff}').trim()).collect();
    let (heading, mark) = (format!("### {heading}"), format!("<!-- {id} -->"));
    let item = format!("- {} {mark}", inert(instruction));

    let (place, replaced, added) = match section_of(&bare)? {
        None => {
            let gap = bare.last().is_some_and(|last| !last.is_empty()).then_some("");
            (lines.len(), 0, gap.into_iter().chain([BEGIN, TITLE, "", &heading, "", &item, END]).collect())
        }
        Some((begin, end)) => {
            let find = |from: usize, wanted: &dyn Fn(&str) -> bool| (from..end).find(|&place| wanted(bare[place]));
            if let Some(place) = find(begin, &|line| line.ends_with(&mark)) {
                (place, 1, vec![&*item])
            } else if let Some(start) = find(begin, &|line| line == heading) {
                let next = find(start + 1, &|line| line.starts_with('#')).unwrap_or(end);
                ((start..next).rfind(|&place| !bare[place].is_empty()).unwrap_or(start) + 1, 0, vec![&*item])
            } else {
                (end, 0, vec!["", &heading, "", &item])
            }
        }
    };

    let newline = if lines.first().is_some_and(|line| line.ends_with("\r\n")) { "\r\n" } else { "\n" };
    let mut text = lines[..place].concat();
    if !text.is_empty() && !text.ends_with('\n') {
        text.push_str(newline);
    }
    text.extend(added.iter().flat_map(|line| [line, newline]));
    text.push_str(&lines[place + replaced..].concat());
    let owned = |lines: &[&str]| lines.iter().map(|&line| line.to_owned()).collect();
    Ok(Edit { text, line: place + 1, removed: owned(&bare[place..place + replaced]), added: owned(&added) })
}

/// The places of the two markers. One that is quoted in a code block does not count.
fn section_of(lines: &[&str]) -> Result<Option<(usize, usize)>> {
    let mut is_code = false;
    let mut markers = Vec::new();
    for (place, &line) in lines.iter().enumerate() {
        is_code ^= line.starts_with("```") && line.matches("```").count() == 1;
        if !is_code && [BEGIN, END].contains(&line) {
            markers.push((line, place));
        }
    }
    match markers[..] {
        _ if is_code => Err(Error::invalid("The file ends inside a code block.", "Close the block with ``` first.")),
        [] => Ok(None),
        [(BEGIN, begin), (END, end)] => Ok(Some((begin, end))),
        _ => Err(Error::invalid(
            "The markers of Lorebook's section are missing one, repeated or out of order.",
            format!("Leave one {BEGIN} followed by one {END}, or remove them all."),
        )),
    }
}

/// Captured text must not open a comment, nor pull a file into the prompt, as `@path` does outside a code span.
fn inert(instruction: &str) -> String {
    let line = text::one_line(instruction).replace("<!--", "&lt;!--");
    let has_import = line.match_indices('@').any(|(at, _)| !line[..at].ends_with(char::is_alphanumeric));
    if !has_import {
        return line;
    }
    // Whether the text's own backticks pair up cannot be trusted, so they give way to ours.
    let fenced = |word: &str| if word.contains('@') { format!("`{word}`") } else { word.to_owned() };
    line.replace(['`', '\\'], "").split(' ').map(fenced).collect::<Vec<_>>().join(" ")
}
