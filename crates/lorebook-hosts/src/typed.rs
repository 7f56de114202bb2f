//! What the user typed, as against what a host or a wrapper sent in their name. Hooks and imports both ask here.

use lorebook_core::capture::Happening;

use crate::Host;

/// Elements that programs which drive an agent put around a prompt, whatever the host.
const WRAPPERS: &[&str] = &["system_instruction", "system-instruction", "system-reminder"];

/// What a host adds to prompts.
pub struct Additions {
    /// Elements before or after the user's words. One in the middle is the user's own quotation.
    pub elements: &'static [&'static str],
    /// How the prompts start that are the host's from first to last.
    pub whole: &'static [&'static str],
    /// What ends the host's preamble.
    pub preambles: &'static [&'static str],
    /// What starts the host's footer.
    pub footers: &'static [&'static str],
}

impl Additions {
    pub const NONE: Self = Self { elements: &[], whole: &[], preambles: &[], footers: &[] };
}

/// The user's own words among the parts of a message, if there are any.
pub fn typed<'a>(host: Host, parts: impl IntoIterator<Item = &'a str>) -> Option<Happening> {
    let own: Vec<_> = parts.into_iter().filter_map(|part| own_words(&host.spec().additions, part)).collect();
    let text = own.join("\n");
    let text = if text.starts_with("<command-message>") { slash_command(&text)? } else { text };
    (!text.is_empty()).then_some(Happening::Prompt { text })
}

fn own_words<'a>(additions: &Additions, text: &'a str) -> Option<&'a str> {
    let text = additions.footers.iter().fold(text, |text, mark| text.split_once(mark).map_or(text, |(own, _)| own));
    let tags = WRAPPERS.iter().chain(additions.elements).map(|name| (format!("<{name}>"), format!("</{name}>")));
    let tags: Vec<_> = tags.collect();
    let mut text = text.trim();
    while let Some((_, rest)) = tags.iter().find_map(|(open, close)| text.strip_prefix(open)?.split_once(close)) {
        text = rest.trim_start();
    }
    while let Some((rest, _)) = tags.iter().find_map(|(open, close)| text.strip_suffix(close)?.rsplit_once(open)) {
        text = rest.trim_end();
    }
    let text = additions.preambles.iter().fold(text, |text, mark| text.rsplit_once(mark).map_or(text, |(_, own)| own));
    Some(text.trim()).filter(|text| !text.is_empty() && !additions.whole.iter().any(|start| text.starts_with(start)))
}

/// A slash command as it was typed, from the elements that a transcript spells it in.
fn slash_command(text: &str) -> Option<String> {
    let element = |name: &str| Some(text.split_once(&format!("<{name}>"))?.1.rsplit_once(&format!("</{name}>"))?.0);
    Some(format!("{} {}", element("command-name")?, element("command-args").unwrap_or_default()).trim_end().to_owned())
}
