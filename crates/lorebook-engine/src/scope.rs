//! From what a caller typed to a scope, a session or a memory. Every rule about reaching across scopes is here.

use std::collections::{HashMap, HashSet};

use lorebook_api::{Code, Error, Project, Result, State, Visibility};
use lorebook_core::context::Session;
use lorebook_core::overrides::Overrides;
use lorebook_core::project::KEY_PREFIX;
use lorebook_core::record::{GENERAL, GLOBAL};
use lorebook_core::{MemoryId, Record, Remedy, ScopeId, digest, names, text};
use lorebook_store::{Reader, checkout_scope};

use crate::op_context::OpContext;

const SESSION_ID_CHARS: usize = 1_024;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Scope {
    pub id: ScopeId,
    pub name: String,
    /// The scope of the memories that the caller's checkout of the project shares. If the project is on a server,
    /// they are read with `global`, which is what this store adds to it.
    pub checkout: Option<ScopeId>,
}

impl Scope {
    pub fn global() -> Self {
        Self::with_id(ScopeId::GLOBAL)
    }

    /// A scope to search, whose name is never shown.
    pub fn with_id(id: &ScopeId) -> Self {
        Self { id: id.clone(), name: id.to_string(), checkout: None }
    }

    pub fn find(reader: &Reader<'_>, reference: &str) -> Result<Self> {
        if reference.trim().eq_ignore_ascii_case(GLOBAL) {
            return Ok(Self::global());
        }
        find_project(reader, reference).map(|project| Self { id: project.scope(), name: project.name, checkout: None })
    }

    pub fn is_global(&self) -> bool {
        self.id.is_global()
    }

    /// The scopes that a read here sees, its own first.
    pub fn chain(&self) -> Vec<&ScopeId> {
        [&self.id].into_iter().chain(&self.checkout).chain((!self.is_global()).then_some(ScopeId::GLOBAL)).collect()
    }
}

pub fn find_project(reader: &Reader<'_>, reference: &str) -> Result<Project> {
    let key = reference.strip_prefix(KEY_PREFIX);
    let found = match key.map(|key| reader.project_keyed(key)).transpose()?.flatten() {
        None if digest::is_id('p', reference) => reader.project(&ScopeId::new(reference))?,
        // An earlier release let a name start as a key does.
        None => reader.project_named(reference)?,
        keyed => keyed,
    };
    if let Some(project) = found {
        return Ok(project);
    } else if key.is_some() {
        let hint = "Nothing is stored under it. Keys are compared byte for byte.";
        return Err(Error::new(Code::MemoryScopeUnknown, "No project has that key.", hint));
    }
    let known = reader.unkeyed_project_names()?;
    let hint = match names::nearest(reference, known.iter().map(String::as_str)) {
        Some(nearest) => format!("Did you mean {nearest:?}? `lorebook project list` shows them all."),
        None => "Create it with `lorebook project create NAME`, or see `lorebook project list`.".to_owned(),
    };
    Err(Error::new(Code::MemoryScopeUnknown, format!("There is no project {:?}.", text::clip(reference, 80)), hint))
}

/// A scope's name. History can speak of a project that has gone, and then gets its id.
pub fn name_of(reader: &Reader<'_>, scope: &ScopeId) -> Result<String> {
    if scope.contains('@') {
        return Ok("repository".to_owned());
    }
    let name = if scope.is_global() { None } else { reader.project_name(scope)? };
    Ok(name.unwrap_or_else(|| scope.to_string()))
}

/// Whether what is in scope `other` may be mentioned in `scope`. A keyed project's are its end user's business.
pub fn may_mention(reader: &Reader<'_>, scope: &Scope, other: &ScopeId) -> Result<bool> {
    let is_keyed = |id: &ScopeId| Ok(reader.project(id)?.is_some_and(|project| project.key.is_some()));
    Ok(scope.chain().contains(&other) || !(is_keyed(&scope.id)? || is_keyed(other)?))
}

pub fn scope_required() -> Error {
    Error::with_remedy(
        Code::MemoryScopeRequired,
        "No scope was given, and there is no default one.",
        Remedy::ChooseScope,
    )
}

/// Where an operation happens, and in which session.
pub struct Situation {
    pub scope: Scope,
    /// The session's own id, even if its handle was given.
    pub session_id: Option<String>,
    /// The session, if it has asked for context before.
    pub session: Option<Session>,
}

/// How far a name reaches.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// The scope's own memories. Inheritance is a read, so changes go no further.
    Own,
    /// Those, then the global ones.
    Inherited,
    /// Those, then any scope's.
    Anywhere,
}

/// The situation of a read: the scope given, else the session's, else `global`.
pub fn for_read(
    cx: &OpContext<'_>,
    reader: &Reader<'_>,
    scope: Option<&str>,
    session: Option<&str>,
) -> Result<Situation> {
    if session.is_some_and(|id| text::is_blank(id) || text::chars(id) > SESSION_ID_CHARS) {
        return Err(Error::invalid("The session's id is blank or too long.", "Use 1 to 1,024 characters."));
    }
    let since = cx.settings.retention.receipts_since(cx.now);
    let stored = session.map(|reference| reader.session(reference, since)).transpose()?.flatten();
    if stored.as_ref().is_some_and(|session| !cx.identity.reaches(&session.scope)) {
        let message = "That session id has been used with another token.";
        return Err(Error::new(Code::SessionNotFound, message, "Start a session with a new id."));
    }
    let mut scope = match scope.or(stored.as_ref().map(|session| session.scope.as_str())) {
        Some(reference) => Scope::find(reader, reference)?,
        None => Scope::global(),
    };
    scope.checkout = cx.checkout.map(|checkout| checkout_scope(&scope.id, checkout));
    let session_id = stored.as_ref().map(|session| session.id.as_str()).or(session).map(str::to_owned);
    Ok(Situation { scope, session_id, session: stored })
}

/// The situation of a change. It lands in `global` only if that was asked for by name.
pub fn for_write(cx: &OpContext<'_>, scope: Option<&str>, session: Option<&str>) -> Result<Situation> {
    let situation = for_read(cx, &cx.read()?, scope, session)?;
    if scope.is_none() && situation.scope.is_global() { Err(scope_required()) } else { Ok(situation) }
}

/// The names that are hidden in this situation. Outside a session, none are.
pub fn muted(cx: &OpContext<'_>, situation: &Situation) -> Vec<String> {
    situation.session.as_ref().map(|session| session.settings_in(cx.settings).mute.value).unwrap_or_default()
}

/// What `scope` hides among `records`.
pub fn overrides<'r>(
    cx: &OpContext<'_>,
    reader: &Reader<'_>,
    scope: &Scope,
    records: impl IntoIterator<Item = &'r Record>,
) -> Result<Overrides> {
    let retention = &cx.settings.retention;
    let (mut hiders, mut files) = (Vec::new(), HashMap::new());
    for record in records {
        let file = shared_copy(reader, scope, record)?.and_then(|copy| copy.provenance.file);
        files.extend(file.map(|file| (record.id.clone(), file)));
        if !record.is_global() || scope.is_global() {
            continue;
        }
        if let Some(name) = &record.name {
            hiders.extend(reader.named(&scope.id, name)?);
        }
        if record.block != GENERAL {
            hiders.extend(reader.holder_of_block(&scope.id, &record.block, retention.cutoff(cx.now), cx.now)?);
        }
    }
    let mut overrides = Overrides::of(&hiders, retention, cx.now);
    overrides.files = files;
    Ok(overrides)
}

/// What the checkout's file says, if `record` has been shared there.
fn shared_copy(reader: &Reader<'_>, scope: &Scope, record: &Record) -> Result<Option<Record>> {
    let checkout = scope.checkout.as_ref().filter(|&checkout| *checkout != record.scope);
    Ok(checkout.map(|checkout| reader.from_source(checkout, &record.id)).transpose()?.flatten())
}

pub fn is_overridden(cx: &OpContext<'_>, reader: &Reader<'_>, scope: &Scope, record: &Record) -> Result<bool> {
    Ok(overrides(cx, reader, scope, [record])?.hider_of(record).is_some())
}

/// The memory that a name or id means, in any state. A name prefers a live memory, then one that has not expired.
pub fn look_up(
    cx: &OpContext<'_>,
    reader: &Reader<'_>,
    scope: &Scope,
    reference: &str,
    reach: Reach,
) -> Result<Option<Record>> {
    match look_up_stored(cx, reader, scope, reference, reach)? {
        Some(record) if reach != Reach::Own => Ok(shared_copy(reader, scope, &record)?.or(Some(record))),
        found => Ok(found),
    }
}

fn look_up_stored(
    cx: &OpContext<'_>,
    reader: &Reader<'_>,
    scope: &Scope,
    reference: &str,
    reach: Reach,
) -> Result<Option<Record>> {
    let reference = reference.trim().to_lowercase();
    let scopes = if reach == Reach::Own { vec![&scope.id] } else { scope.chain() };
    if digest::is_id('m', &reference) {
        let is_reached = |record: &Record| reach == Reach::Anywhere || scopes.contains(&&record.scope);
        return Ok(reader.memory(&MemoryId::new(reference))?.filter(is_reached));
    }
    // A teammate may share a name that this user has kept private. An edit meant for that must not be published.
    let is_farther = |record: &Record| (record.scope != scope.id, record.visibility == Visibility::Shared);
    let named = scopes.iter().map(|scope| reader.named(scope, &reference)).collect::<Result<Vec<_>>>()?;
    let nearest =
        named.into_iter().flatten().min_by_key(|record| (!record.is_live(), cx.is_expired(record), is_farther(record)));
    match nearest {
        None if reach == Reach::Anywhere => Ok(reader.named_anywhere(&reference)?.into_iter().next()),
        nearest => Ok(nearest),
    }
}

/// As [`Self::look_up`], with a helpful error if there is none.
pub fn find_memory(
    cx: &OpContext<'_>,
    reader: &Reader<'_>,
    scope: &Scope,
    reference: &str,
    reach: Reach,
) -> Result<Record> {
    if let Some(record) = look_up(cx, reader, scope, reference, reach)? {
        return Ok(record);
    }
    let known = reader.names(&scope.id)?;
    let message = format!("There is no memory {:?} in {}.", text::clip(reference, 80), scope.name);
    let inherited = look_up(cx, reader, scope, reference, Reach::Inherited)?;
    Err(if let Some(file) = inherited.as_ref().and_then(|record| record.provenance.file.as_ref()) {
        not_found(message, format!("It is the repository's. Edit or forget it, or change {file}."))
    } else if inherited.is_some() {
        Error::with_remedy(Code::MemoryNotFound, message, Remedy::UseGlobal)
    } else if let Some(nearest) = names::nearest(reference, known.iter().map(String::as_str)) {
        not_found(message, format!("Did you mean {nearest:?}?"))
    } else {
        Error::with_remedy(Code::MemoryNotFound, message, Remedy::ListMemories)
    })
}

/// One of the scope's own live memories, to be changed.
pub fn find_live(
    cx: &OpContext<'_>,
    reader: &Reader<'_>,
    scope: &Scope,
    reference: &str,
    version: Option<u32>,
) -> Result<Record> {
    let record = find_memory(cx, reader, scope, reference, Reach::Own)?;
    if !record.is_live() {
        let message = format!("The memory {} is {}.", record.label(), record.state);
        return Err(match successor_of(reader, &record)? {
            Some(successor) => not_found(message, format!("Change its successor, {}, instead.", successor.label())),
            None => Error::with_remedy(Code::MemoryNotFound, message, Remedy::Restore(record.id)),
        });
    }
    check_version(&record, version).map(|()| record)
}

/// The live memory that stands in a superseded one's place, after however many steps.
pub fn successor_of(reader: &Reader<'_>, record: &Record) -> Result<Option<Record>> {
    let next = |record: &Record| record.superseded_by.clone().filter(|_| record.state == State::Superseded);
    // An import can bring a circle.
    let (mut id, mut seen) = (next(record), HashSet::new());
    while let Some(unseen) = id.filter(|id| seen.insert(id.clone())) {
        match reader.memory(&unseen)?.filter(|successor| successor.scope == record.scope) {
            Some(successor) if successor.is_live() => return Ok(Some(successor)),
            successor => id = successor.as_ref().and_then(next),
        }
    }
    Ok(None)
}

pub fn check_version(record: &Record, expected: Option<u32>) -> Result<()> {
    let Some(expected) = expected.filter(|&expected| expected != record.version) else { return Ok(()) };
    let message = format!("The memory {} is at version {}, not {expected}.", record.label(), record.version);
    Err(Error::new(Code::MemoryVersionConflict, message, "Read it again, and repeat the change if it still applies."))
}

pub fn not_found(message: String, hint: impl Into<String>) -> Error {
    Error::new(Code::MemoryNotFound, message, hint)
}
