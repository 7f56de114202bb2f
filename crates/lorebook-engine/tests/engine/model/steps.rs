//! The steps, and how they are drawn. Names, tags and subjects are few, so that they collide.

use std::fmt;

use lorebook_api::{
    Confirm, Consolidate, Deletion, Edit, Forget, Kind, Load, Remember, RememberBatch, Restore, Show, State, Undo,
    build,
};
use serde_json::{Value, json};

use super::dice::Dice;
use super::reference::{Entry, Reference};
use super::rules::{self, SCOPES};

const NAMES: [&str; 6] = ["alpha", "beta", "gamma", "delta", "Alpha", "no good"];
const TAGS: [&[&str]; 4] = [&[], &["red"], &["blue", "red"], &["blue", "green", "red"]];
const LOADS: [Load; 3] = [Load::Always, Load::Index, Load::Search];
const KINDS: [Kind; 8] = [
    Kind::Scratch,
    Kind::Scratch,
    Kind::Preference,
    Kind::Procedure,
    Kind::Decision,
    Kind::Error,
    Kind::Turn,
    Kind::Fact,
];

pub enum Step {
    Save(Remember),
    Batch(RememberBatch),
    Consolidate(Consolidate),
    Edit(Edit),
    Confirm(Confirm),
    Read(Show),
    Forget(Forget),
    Restore(Restore),
    Undo(Undo),
    Import {
        file: File,
        again: bool,
    },
    Maintain,
    Jump {
        hours: i64,
    },
    Reopen,
    /// Export everything, import it into a fresh store, and carry on there.
    Move,
}

#[derive(Clone)]
pub struct File {
    pub scope: String,
    pub lines: Vec<Remember>,
}

impl File {
    /// How many lines just like the one at `place` come before it.
    pub fn occurrence(&self, place: usize) -> u32 {
        let is_alike = |line: &&Remember| line.source_ref.is_none() && line.content == self.lines[place].content;
        self.lines[..place].iter().filter(is_alike).count() as u32
    }
}

impl Step {
    /// A step that builds on this one. Some faults show only in such an order, which chance alone seldom gives.
    pub fn sequel(&self, dice: &mut Dice, model: &Reference) -> Option<Self> {
        let sequel = match self {
            Self::Import { file, again: false } => {
                let imported = model.of(&file.scope).filter(|entry| entry.source.is_some()).last()?;
                Self::Forget(build!(Forget {
                    scope: Some(file.scope.clone()),
                    reference: imported.id.clone(),
                    erase: true
                }))
            }
            Self::Forget(forget) if forget.erase => Self::Import { file: model.files.last()?.clone(), again: true },
            Self::Maintain => Self::Jump { hours: 24 * dice.one_of(&[9, 70, 200]) },
            Self::Jump { .. } => Self::Maintain,
            _ => return None,
        };
        dice.percent(50).then_some(sequel)
    }

    pub fn random(dice: &mut Dice, model: &Reference) -> Self {
        let scope = dice.one_of(&["shop", "shop", "shop", "blog", "global", "global"]);
        let mut draw = Draw { dice, model, scope };
        let scope = draw.asked_scope();
        match draw.dice.below(100) {
            0..22 => Self::Save(draw.save(scope, None)),
            22..28 => {
                let supersedes = Some(draw.target(State::Live).0);
                Self::Save(draw.save(scope, supersedes))
            }
            28..34 => Self::Batch(build!(RememberBatch { scope, memories: draw.memories() })),
            34..37 => {
                let (reference, if_version) = draw.target(State::Live);
                let delete = vec![build!(Deletion { reference, if_version })];
                Self::Consolidate(build!(Consolidate { scope, delete, save: draw.memories() }))
            }
            37..48 => Self::Edit(draw.edit(scope)),
            48..51 => Self::Confirm(build!(Confirm { scope, reference: draw.target(State::Live).0 })),
            51..55 => {
                let (refs, session) = (vec![draw.target(State::Live).0], draw.dice.word(100, &["s1", "s2"]));
                Self::Read(build!(Show { scope: Some(draw.scope.into()), refs, session }))
            }
            roll @ 55..63 => {
                let erase = roll >= 60;
                let state = if erase { draw.dice.one_of(State::ALL) } else { State::Live };
                let (reference, if_version) = draw.target(state);
                Self::Forget(build!(Forget { scope, reference, if_version, erase }))
            }
            63..67 => {
                let state = draw.dice.one_of(&[State::Trashed, State::Superseded]);
                Self::Restore(build!(Restore { scope, reference: draw.target(state).0 }))
            }
            67..77 => {
                let recent = model.changes.iter().rev().filter(|change| change.scope == draw.scope).take(5);
                let change = draw.dice.maybe(55, &recent.map(|change| change.id.clone()).collect::<Vec<_>>());
                Self::Undo(build!(Undo { scope, change }))
            }
            77..84 => match draw.dice.maybe(50, &model.files) {
                Some(file) => Self::Import { file, again: true },
                None => Self::Import { file: draw.file(), again: false },
            },
            84..91 => Self::Maintain,
            91..97 => Self::Jump { hours: 24 * draw.dice.one_of(&[1, 9, 9, 20, 70, 200, 370, -2, -30, -400]) },
            97..99 => Self::Reopen,
            // An import puts what is over a cap in `search`, so the store would not be the same.
            _ if model.is_over_a_cap() => Self::Reopen,
            _ => Self::Move,
        }
    }

    pub fn saves(&self) -> &[Remember] {
        match self {
            Self::Save(save) => std::slice::from_ref(save),
            Self::Batch(batch) => &batch.memories,
            Self::Consolidate(plan) => &plan.save,
            _ => &[],
        }
    }

    pub fn kind(&self) -> &'static str {
        match self {
            Self::Save(save) if save.supersedes.is_some() => "supersede",
            Self::Save(_) => "save",
            Self::Batch(_) => "batch",
            Self::Consolidate(_) => "consolidate",
            Self::Edit(_) => "edit",
            Self::Confirm(_) => "confirm",
            Self::Read(_) => "read",
            Self::Forget(forget) if forget.erase => "erase",
            Self::Forget(_) => "forget",
            Self::Restore(_) => "restore",
            Self::Undo(_) => "undo",
            Self::Import { again: true, .. } => "import again",
            Self::Import { .. } => "import",
            Self::Maintain => "maintain",
            Self::Jump { hours: ..0 } => "clock back",
            Self::Jump { .. } => "clock forward",
            Self::Reopen => "reopen",
            Self::Move => "export and import",
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let request = match self {
            Self::Save(request) => json!(request),
            Self::Batch(request) => json!(request),
            Self::Consolidate(request) => json!(request),
            Self::Edit(request) => json!(request),
            Self::Confirm(request) => json!(request),
            Self::Read(request) => json!(request),
            Self::Forget(request) => json!(request),
            Self::Restore(request) => json!(request),
            Self::Undo(request) => json!(request),
            Self::Import { file, .. } => json!({"scope": file.scope, "lines": file.lines}),
            Self::Maintain | Self::Jump { .. } | Self::Reopen | Self::Move => return out.write_str(self.kind()),
        };
        write!(out, "{} {}", self.kind(), without_blanks(request))
    }
}

pub fn without_blanks(value: Value) -> Value {
    let blanks = [Value::Null, json!(false), json!([]), json!({})];
    match value {
        Value::Array(items) => items.into_iter().map(without_blanks).collect(),
        Value::Object(fields) => {
            let given = fields.into_iter().filter(|(_, value)| !blanks.contains(value));
            given.map(|(key, value)| (key, without_blanks(value))).collect()
        }
        other => other,
    }
}

/// Draws the parts of one step in `scope`.
struct Draw<'a> {
    dice: &'a mut Dice,
    model: &'a Reference,
    scope: &'static str,
}

impl Draw<'_> {
    /// Now and then the scope is missing, unknown or the wrong one.
    fn asked_scope(&mut self) -> Option<String> {
        match self.dice.below(100) {
            0 => None,
            1 => Some("nowhere".into()),
            2..6 => self.dice.word(100, &SCOPES),
            _ => Some(self.scope.into()),
        }
    }

    fn own(&self, state: State) -> Vec<Entry> {
        self.model.of(self.scope).filter(|entry| entry.note.state == state).cloned().collect()
    }

    /// A name or id, mostly of a memory in `state`, and perhaps a version, which may be wrong.
    fn target(&mut self, state: State) -> (String, Option<u32>) {
        let likely = self.own(state);
        let Some(entry) = self.dice.maybe(92, &likely).or_else(|| self.dice.maybe(80, &self.model.memories)) else {
            return (self.dice.maybe(50, &self.model.erased).map_or("gamma".into(), |entry| entry.id), None);
        };
        let name = entry.note.name.filter(|_| entry.note.state == State::Live && self.dice.percent(50));
        (name.unwrap_or(entry.id), self.dice.maybe(25, &[entry.version, entry.version, entry.version + 1]))
    }

    /// One of the ways to say something about `subject`: the same again, the same in other words, or something else.
    fn text(&mut self, subject: &str) -> String {
        match self.dice.below(40) {
            0 => " ".into(),
            1 | 2 => format!("{subject} code is 4{}", " and so on".repeat(self.dice.one_of(&[7, 13, 70]))),
            3..9 => format!("{}  Code is 4", subject.replacen('z', "Z", 1)),
            9..20 => format!("The {subject} code is 4."),
            20..23 => format!("{subject} code is 5"),
            23..25 => format!("{subject} code is not 4"),
            _ => format!("{subject} code is 4"),
        }
    }

    fn new_text(&mut self) -> String {
        let subject = rules::subject(self.dice.below(rules::SUBJECTS));
        self.text(&subject)
    }

    fn memory(&mut self) -> Remember {
        let live = self.own(State::Live);
        if let Some(Entry { note, .. }) = self.dice.maybe(30, &live) {
            let content = self.text(rules::subjects(&note.content).first().map_or("lost", String::as_str));
            let tags = if self.dice.percent(70) { note.tags } else { self.tags() };
            return build!(Remember {
                content,
                name: note.name,
                description: note.description,
                load: Some(note.load),
                kind: note.kind,
                block: Some(note.block),
                pinned: note.pinned,
                tags,
            });
        }
        let content = self.new_text();
        if self.dice.percent(25) {
            // What consolidation looks for.
            let tags = vec!["blue".into(), "red".into()];
            return build!(Remember { content, load: Some(Load::Search), tags, importance: Some(0.25) });
        }
        build!(Remember {
            content,
            name: self.dice.word(25, &NAMES),
            description: self.dice.word(20, &["beta", "omega", "sigma", "theta", "kappa", "two\nlines"]),
            load: self.dice.maybe(25, &[Load::Always, Load::Always, Load::Search, Load::Search, Load::Index]),
            kind: self.dice.maybe(50, &KINDS).unwrap_or_default(),
            block: self.dice.word(12, &["style"]),
            tags: self.tags(),
            importance: self.dice.maybe(20, &[0.005, 0.2, 1.0]),
            pinned: self.dice.percent(10),
        })
    }

    fn save(&mut self, scope: Option<String>, supersedes: Option<String>) -> Remember {
        let mut save = self.memory();
        (save.scope, save.supersedes) = (scope, supersedes);
        save
    }

    fn tags(&mut self) -> Vec<String> {
        self.dice.one_of(&TAGS).iter().map(|&tag| tag.to_owned()).collect()
    }

    fn memories(&mut self) -> Vec<Remember> {
        (0..2 + self.dice.below(2)).map(|_| self.memory()).collect()
    }

    fn file(&mut self) -> File {
        let mut lines = self.memories();
        lines.extend(self.dice.maybe(40, &lines));
        for line in &mut lines {
            line.source_ref = self.dice.word(25, &["r1", "r2", "r3", "r4"]);
        }
        File { scope: self.scope.into(), lines }
    }

    fn edit(&mut self, scope: Option<String>) -> Edit {
        let (reference, if_version) = self.target(State::Live);

        build!(Edit {
            scope,
            reference: reference.clone(),
            if_version,
            content: self.dice.percent(50).then(|| self.new_text()),
            name: self.dice.word(20, &NAMES),
            description: self.dice.word(10, &["omega", "sigma"]),
            load: self.dice.maybe(25, &LOADS),
            kind: self.dice.maybe(10, &KINDS),
            block: self.dice.word(10, &["style", "general"]),
            tags: self.dice.percent(15).then(|| self.tags()),
            importance: self.dice.maybe(15, &[0.005, 0.9]),
            // Always given, as an edit must ask for something.
            pinned: Some(self.model.get(&reference).is_some_and(|entry| entry.note.pinned) != self.dice.percent(15)),
        })
    }
}
