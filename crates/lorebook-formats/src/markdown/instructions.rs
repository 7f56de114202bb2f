//! Cutting a file of instructions into rules that each stand alone.

use lorebook_core::insights::section::{BEGIN, END};
use lorebook_core::text::{clip, is_blank};

/// Every rule under a heading gets a copy of it.
const LONGEST_HEADING: usize = 200;

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Paragraph,
    Bullet,
    /// Numbered steps, or a list under a line such as "Never:". Apart, they would lose their order or their sense.
    List,
}

#[derive(Default)]
struct Splitter {
    rules: Vec<(u64, String)>,
    heading: Option<String>,
    /// The rule so far, with its first line's number.
    open: Option<(u64, Shape, String)>,
    is_after_gap: bool,
}

/// Each bullet and paragraph with its line number, under its heading. Code stays with the text that leads to it.
pub fn split(text: &str) -> Vec<(u64, String)> {
    let mut splitter = Splitter::default();
    let (mut fence, mut comment_end) = (None::<&str>, None);
    for (number, line) in (1..).zip(text.lines().map(str::trim_end)) {
        let start = line.trim_start();
        let marks = ["`", "~"].iter().map(|mark| &start[..start.len() - start.trim_start_matches(mark).len()]);
        let own_fence = marks.into_iter().find(|marks| marks.len() >= 3 && !start[marks.len()..].contains('`'));
        if let Some(end) = comment_end {
            comment_end = (!start.contains(end)).then_some(end);
        } else if fence.is_some() || own_fence.is_some() {
            fence = fence.map_or(own_fence, |open| (!start.starts_with(open)).then_some(open));
            splitter.extend(number, Shape::Paragraph, line);
        } else if start == BEGIN {
            // Lorebook wrote this section, and must not learn it back.
            comment_end = Some(END);
        } else if start.starts_with("<!--") && !start.contains("-->") {
            comment_end = Some("-->");
        } else if !(start.starts_with("<!--") && start.ends_with("-->")) {
            splitter.take(number, line);
        }
    }
    splitter.close();
    splitter.rules
}

impl Splitter {
    fn take(&mut self, number: u64, line: &str) {
        if is_blank(line) {
            self.is_after_gap = true;
            return;
        }
        let is_made_of = |marks: &[char]| line.len() >= 3 && line.chars().all(|c| marks.contains(&c));
        let open = self.open.as_ref().map(|(_, shape, text)| (*shape, text.trim_end_matches('*').ends_with(':')));
        let is_underline = is_made_of(&['=']) || is_made_of(&['-']);
        if let Some((_, _, title)) = self.open.take_if(|(_, shape, text)| {
            is_underline && !self.is_after_gap && *shape == Shape::Paragraph && !text.contains('\n')
        }) {
            self.heading = Some(clip(&title, LONGEST_HEADING).into_owned());
        } else if let Some(title) = heading(line) {
            self.close();
            self.heading =
                Some(clip(title, LONGEST_HEADING).into_owned()).filter(|title| !title.to_lowercase().ends_with(".md"));
        } else if is_made_of(&['-', '*', '_', ' ', '=']) || line.starts_with('@') && !line.contains(' ') {
            // A rule across the page, or the name of a file to include.
            self.close();
        } else {
            match (item(line), open) {
                (Some(_), Some((Shape::List, _) | (Shape::Paragraph, true))) => self.extend(number, Shape::List, line),
                (Some((shape, text)), _) => {
                    self.close();
                    self.extend(number, shape, text);
                }
                (None, Some((shape, leads_on))) if leads_on || !self.is_after_gap || line.starts_with([' ', '\t']) => {
                    self.extend(number, shape, line);
                }
                (None, _) => {
                    self.close();
                    self.extend(number, Shape::Paragraph, line);
                }
            }
        }
    }

    fn extend(&mut self, number: u64, shape: Shape, line: &str) {
        match &mut self.open {
            Some((_, own, text)) => {
                text.extend(["\n", line]);
                *own = if shape == Shape::List { shape } else { *own };
            }
            None => self.open = Some((number, shape, line.to_owned())),
        }
        self.is_after_gap = false;
    }

    fn close(&mut self) {
        if let Some((number, shape, text)) = self.open.take() {
            let gap = if shape == Shape::List || text.starts_with(['|', '~']) || text.starts_with("```") {
                "\n"
            } else {
                " "
            };
            let heading = self.heading.as_ref().map(|heading| format!("{}:{gap}", heading.trim_end_matches(':')));
            self.rules.push((number, heading.unwrap_or_default() + text.trim()));
        }
    }
}

/// A heading's words. A line that is all bold serves as one, unless it is a sentence.
fn heading(line: &str) -> Option<&str> {
    let marked = line.strip_prefix('#').and_then(|rest| rest.trim_start_matches('#').strip_prefix(char::is_whitespace));
    let bold = || {
        let title = line.strip_prefix("**")?.strip_suffix("**")?;
        let is_title = title.split(' ').count() <= 4 && !title.contains('*') && !title.ends_with(['.', '!', ':']);
        (is_title && title.chars().any(char::is_lowercase)).then_some(title)
    };
    marked.or_else(bold).map(str::trim)
}

/// The start of a list's item, and the text to keep of it.
fn item(line: &str) -> Option<(Shape, &str)> {
    let (mark, text) = line.split_once(char::is_whitespace)?;
    let is_step = mark.strip_suffix(['.', ')']).is_some_and(|number| number.parse::<u8>().is_ok());
    if is_step {
        Some((Shape::List, line))
    } else {
        ["-", "*", "+", "•"].contains(&mark).then_some((Shape::Bullet, text))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_rule_keeps_what_it_needs_to_make_sense() {
        let file = "# CLAUDE.md\n\n@AGENTS.md\n<!-- a\nremark -->\nWe sell tea.\nOnline only.\n\n## Style\n- Use tabs\n  - even in YAML\n\
                    *\u{a0}No globals\n\nNever:\n\n- push to main\n- skip review\n\nRelease\n-------\n1. Tag\n\n2. Push\n\nThen run\n\
                    ```sh\n# not a heading\n\n- nor a bullet\n```\n";
        let expected = [
            (6, "We sell tea.\nOnline only."),
            (10, "Style: Use tabs\n  - even in YAML"),
            (12, "Style: No globals"),
            (14, "Style:\nNever:\n- push to main\n- skip review"),
            (21, "Release:\n1. Tag\n2. Push"),
            (25, "Release: Then run\n```sh\n# not a heading\n\n- nor a bullet\n```"),
        ];
        assert_eq!(super::split(file), expected.map(|(line, rule)| (line, rule.to_owned())));
    }
}
