//! One memory as a line of a block. Whatever its text holds, it stays inside its own line.

use super::{Included, Omitted, Reason, Section};
use crate::facts::FactLink;
use crate::record::GLOBAL;
use crate::{Citation, Record, digest, model, text, time, validation};

/// Starts every line of a memory after its first, so that none can pass for a heading or another memory.
const CONTINUATION: &str = "\n  | ";

/// Who a block is for.
#[derive(Debug, Clone, Copy, Default)]
pub struct Audience<'a> {
    /// The name of the project, or `global`.
    pub scope: &'a str,
    pub model: Option<&'a str>,
    pub mute: &'a [String],
    pub preload: &'a [String],
    /// Citations whose files have changed or gone.
    pub outdated: &'a [Citation],
    pub session: Option<&'a super::Session>,
    /// Which of the memories are on one subject.
    pub links: &'a [FactLink],
}

impl Audience<'_> {
    pub fn mutes(&self, record: &Record) -> bool {
        is_listed(self.mute, record)
    }

    pub fn preloads(&self, record: &Record) -> bool {
        is_listed(self.preload, record)
    }

    /// The content with this model's overlay.
    pub fn content_of(&self, record: &Record) -> String {
        match self.model.and_then(|model| record.overlays.get(&model::key(model))) {
            Some(overlay) => format!("{}\n{overlay}", record.content),
            None => record.content.clone(),
        }
    }

    pub fn omit(&self, record: &Record, reason: Reason) -> Omitted {
        Omitted { id: record.id.to_string(), name: record.name.clone(), scope: self.scope_of(record), reason, by: None }
    }

    fn scope_of(&self, record: &Record) -> String {
        if record.is_global() { GLOBAL } else { self.scope }.to_owned()
    }

    pub(super) fn inherits(&self, record: &Record) -> bool {
        record.is_global() && self.scope != GLOBAL
    }
}

fn is_listed(references: &[String], record: &Record) -> bool {
    references.iter().any(|reference| *reference == record.id || Some(reference) == record.name.as_ref())
}

#[derive(Debug, Clone)]
pub struct Item {
    pub info: Included,
    /// The rendered line, ending in a line break.
    pub line: String,
}

impl Item {
    /// A memory of the opening block.
    pub fn standing(record: &Record, section: Section, audience: &Audience<'_>) -> Self {
        let record = &*validation::as_delivered(record);
        let content = audience.content_of(record);
        let shown =
            if section == Section::Index { record.description.as_deref().unwrap_or_default() } else { &content };
        Self::new(record, section, audience, vec![record.label().to_owned()], shown)
    }

    /// A match for a prompt. `passage` is its text or a part of it.
    pub fn recalled(record: &Record, passage: &str, audience: &Audience<'_>) -> Self {
        let delivered = validation::as_delivered(record);
        // A passage may hold only a part of a secret, which is not recognised.
        let is_whole = *delivered == *record || delivered.content.contains(passage);
        let opening = text::clip(&delivered.content, text::chars(passage));
        let (record, passage) = (&*delivered, if is_whole { passage } else { &opening });
        let speaker = record.author.as_deref().or(record.role.as_deref());
        let what = speaker.map_or(record.kind.to_string(), |speaker| format!("{} by {}", record.kind, mark(speaker)));
        let mut marks = vec![record.id.to_string(), time::date(record.at), what];
        marks.extend(record.name.clone());
        if passage.trim().len() < record.content.trim().len() {
            marks.push("excerpt".to_owned());
        }
        Self::new(record, Section::Recall, audience, marks, passage)
    }

    /// Something that is no memory, such as a lesson. `marks` follow its id.
    pub fn other(id: &str, section: Section, marks: &[String], shown: &str, audience: &Audience<'_>) -> Self {
        let marks: Vec<String> = [id.to_owned()].into_iter().chain(marks.iter().map(|label| mark(label))).collect();
        let line = line_of(&marks, &crate::secrets::mask(shown).0);
        let (digest, line_digest) = (digest::short(shown), digest::short(&line));
        let (id, scope) = (id.to_owned(), audience.scope.to_owned());
        Self {
            info: Included {
                id,
                scope,
                section,
                chars: text::chars(shown),
                digest,
                line_digest,
                ..Included::default()
            },
            line,
        }
    }

    fn new(record: &Record, section: Section, audience: &Audience<'_>, mut marks: Vec<String>, shown: &str) -> Self {
        if audience.inherits(record) {
            marks.push(GLOBAL.to_owned());
        }
        marks.extend(record.provenance.file.as_ref().map(|_| "from the repository".to_owned()));
        marks.extend(
            record.provenance.distilled_by.as_ref().filter(|_| record.by_agent).map(|_| "distilled".to_owned()),
        );
        let is_away = |branch: &&String| audience.session.is_some_and(|session| session.is_away_from(branch));
        marks.extend(
            record.provenance.branch.as_ref().filter(is_away).map(|branch| format!("on the branch {}", mark(branch))),
        );
        let outdated = record.cites.iter().find(|citation| audience.outdated.contains(citation));
        marks.extend(outdated.map(|citation| format!("possibly stale: {} has changed", mark(&citation.path))));
        // Another fact on its subject is no change to this one, and must not have it sent again.
        let line_digest = digest::short(&line_of(&marks, shown));
        if section != Section::Recall
            && audience.links.iter().any(|link| [&link.older, &link.newer.id].contains(&&record.id))
        {
            marks.insert(1, time::date(record.at));
        }
        let firm = audience.links.iter().filter(|link| link.older == record.id && link.is_firm());
        marks.extend(firm.max_by_key(|link| link.newer.at).map(|link| format!("older than {}", link.newer.label())));
        let line = line_of(&marks, shown);
        let content = audience.content_of(record);
        let info = Included {
            id: record.id.to_string(),
            name: record.name.clone(),
            scope: audience.scope_of(record),
            section,
            chars: text::chars(&content),
            digest: digest::short(&content),
            line_digest,
            stale: outdated.is_some(),
        };
        Self { info, line }
    }
}

/// A memory's line for a tool's result, with `marks` that may hold outside text.
pub fn memory_line(marks: &[String], shown: &str) -> String {
    line_of(&marks.iter().map(|label| mark(label)).collect::<Vec<_>>(), shown)
}

fn line_of(marks: &[String], shown: &str) -> String {
    format!("- [{}] {}\n", marks.join("; "), as_data(shown.trim()).replace('\n', CONTINUATION))
}

/// Outside text that goes between a line's brackets or in the frame's attributes.
pub(super) fn mark(label: &str) -> String {
    text::clip(&text::one_line(label), 120).replace(['[', ']', ';', '"', '<', '>'], "_")
}

/// Visible text in which nothing reads as the frame's tag, however it is spaced or capitalised.
fn as_data(content: &str) -> String {
    let content = text::visible(content);
    let mut pieces = content.split('<');
    let mut data = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let letters = piece.chars().filter(|&c| !c.is_whitespace() && c != '/' && !text::is_modifier(c));
        let is_tag = letters.take(super::block::TAG.len()).flat_map(char::to_lowercase).eq(super::block::TAG.chars());
        data.extend([if is_tag { "&lt;" } else { "<" }, piece]);
    }
    data
}
