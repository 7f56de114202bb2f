# Generated from docs/openapi.json by sdk/generate.py. Do not edit.
# fmt: off
# ruff: noqa
"""The requests and responses, which are plain dictionaries."""

from __future__ import annotations

from datetime import datetime
from typing import Any, Literal, Required, TypedDict

__all__ = ["Action", "Activity", "AddUser", "BeforeAndAfter", "Bookmark", "Budget", "Caller", "Capture", "CaptureState", "Captured", "Change", "Changed", "Changes", "Citation", "Code", "Concern", "Confirm", "Consolidate", "Consolidated", "Context", "CountMemories", "CreateLogin", "CreateProject", "CreateToken", "DeleteProject", "Deletion", "Delivery", "DeliveryKind", "Difference", "DistilStats", "Edit", "Embed", "Embedded", "ErrorBody", "Event", "Explanation", "Export", "Exported", "Fading", "Failure", "Feedback", "Folder", "Forget", "ForgetMany", "Forgotten", "ForgottenMany", "GetActivity", "GetContext", "GetFading", "GetProject", "GetSession", "GetStats", "GetStatus", "History", "Import", "ImportRecord", "ImportanceAt", "Imported", "Included", "Insight", "InsightCounts", "InsightRemembered", "InsightStatus", "InsightType", "Insights", "Job", "JobActivity", "JobChange", "JobRun", "Kind", "LinkProject", "List", "ListInsights", "ListProjects", "ListSessions", "ListTokens", "ListUsers", "Listed", "Load", "Login", "Maintain", "Maintained", "MarkInsight", "Match", "Memory", "MemoryCounts", "Mention", "Mistakes", "NoteFile", "Omitted", "Origin", "Outcome", "Project", "ProjectCreated", "ProjectDeleted", "ProjectFound", "ProjectLinked", "ProjectRenamed", "Projects", "Provenance", "RateInsight", "Rating", "Read", "Reason", "Recall", "Recalled", "Receipt", "Refusal", "Rehearsed", "Remember", "RememberBatch", "RememberInsight", "Remembered", "RememberedBatch", "RemoveUser", "RenameProject", "Resolve", "Resolved", "Restore", "Review", "ReviewItem", "ReviewQueue", "RevokeToken", "Role", "RunInsights", "Section", "SessionEventPrompt", "SessionEventReply", "SessionEventTurnFailed", "SessionEventCommandFailed", "SessionEventCommandSucceeded", "SessionEventSummarised", "SessionEventRead", "SessionEventEdited", "SessionEvent", "SessionSettings", "SessionSummary", "Sessions", "Show", "ShowInsight", "ShowSession", "Shown", "Sighting", "Source", "Standing", "State", "Stats", "Status", "SuggestInsights", "Surface", "SwitchCapture", "Tier", "Token", "TokenCreated", "TokenRevoked", "Tokens", "Undo", "Undone", "Unit", "User", "UserAdded", "UserRemoved", "Users", "Verdict", "Visibility", "Week", "Whoami", "Why"]


Action = Literal[
    "remember",
    "edit",
    "confirm",
    "forget",
    "erase",
    "restore",
    "consolidate",
    "import",
    "link",
    "merge",
    "supersede",
    "fade",
    "capture",
    "distil",
    "undo",
]


class Activity(TypedDict):
    """What the jobs have done."""
    jobs: list[JobActivity]
    """One for each job, apart from one that is off and has never run."""
    running: bool
    """Whether a process is running them now."""


class AddUser(TypedDict, total=False):
    """A user to add."""
    name: str
    """The name that history shows, such as an email address."""


class BeforeAndAfter(TypedDict):
    """What a change did to one memory. A creation has no `before`; an erased memory has neither side."""
    id: str
    """The memory's id."""
    before: Memory | None
    """The memory before the change."""
    after: Memory | None
    """The memory after it."""


class Bookmark(TypedDict, total=False):
    """How far an importer has read a transcript. It is dropped when anything that it vouches for may have gone."""
    source: str
    """The importer's key for the file."""
    session: str
    """The session in the file."""
    place: Any
    """Whatever the importer needs to go on from there."""


class Budget(TypedDict):
    """An amount of rendered text."""
    limit: int
    """How many units."""
    unit: Unit
    """What is counted."""


class Caller(TypedDict):
    """Who is calling."""
    organisation: str
    """The name of their organisation."""
    user: str
    """The user that changes are attributed to."""
    role: Role
    """What they may do."""
    token: Token | None
    """The token that they called with, if they used one."""
    version: str
    """The version of Lorebook that answered."""


class Capture(TypedDict, total=False):
    """What has happened in a session, in order. An event that was stored before is skipped."""
    scope: str | None
    """The session's project."""
    session: str
    """The host's id for the session."""
    events: list[SessionEvent]
    """The events. Private text and Lorebook's own output are left out of them, and secrets are masked."""
    messages: list[Any]
    """A conversation as `context` takes it. Its prompts and final replies come before `events`. Words that one side
    repeats are stored once, so the list may be sent again as it grows or is trimmed."""


class CaptureState(TypedDict, total=False):
    """Whether capture is on."""
    scope: Required[str]
    """The name of the project, or `global`."""
    enabled: Required[bool]
    """Whether events would be stored."""
    off_everywhere: Required[bool]
    """Whether the `capture.enabled` setting turns it off."""
    off_for_project: Required[bool]
    """Whether the project's switch does."""
    off_for_session: Required[bool]
    """Whether the session's switch does."""
    switched_off: list[str]
    """On request, the id of each project and the handle of each session in which the caller has turned it off."""


class Captured(TypedDict):
    """The result of a capture."""
    stored: list[str]
    """The ids of the new memories."""
    fixed: list[str]
    """The ids of the errors that now have a fix."""
    redacted: int
    """How many secrets were masked."""


class Change(TypedDict):
    """One entry of the audit log."""
    id: str
    """What `undo` takes."""
    at: str
    """When it was made."""
    action: Action
    """What it did."""
    actor: str
    """The user that it was made by or for."""
    surface: Surface
    """The way in that it came through."""
    session: str | None
    """The session that it was made in."""
    undoes: str | None
    """The change that it reversed."""
    undone_by: str | None
    """The change that reversed it."""
    overtaken: bool
    """Whether a later change to one of `memories` has to be undone before this one can be."""
    count: int
    """How many memories it changed."""
    memories: list[BeforeAndAfter]
    """The last 20 of them."""


class Changed(TypedDict):
    """The result of changing one memory."""
    memory: Memory
    """The memory as it is now."""
    displaced: list[Omitted]
    """What no longer fits the opening block because of the change."""
    warnings: list[str]
    """What the author should know."""
    change: str | None
    """The id of the change, if anything changed."""


class Changes(TypedDict):
    """A page of the audit log."""
    changes: list[Change]
    """The changes, newest first."""
    next: str | None
    """The cursor of the next page, if there is one."""


class Citation(TypedDict):
    """A file that a memory rests on, as it was when the memory was saved or confirmed."""
    path: str
    """Relative to the project's folder if the file is inside it, else absolute."""
    digest: str
    """The SHA-256 of the file, in hex."""


Code = Literal[
    "memory_scope_required",
    "memory_scope_unknown",
    "memory_scope_full",
    "memory_not_found",
    "memory_empty",
    "memory_too_long",
    "memory_name_invalid",
    "memory_name_taken",
    "memory_description_invalid",
    "memory_version_conflict",
    "memory_contains_secret",
    "project_name_invalid",
    "project_name_taken",
    "project_not_empty",
    "change_not_found",
    "insight_not_found",
    "review_item_not_found",
    "session_not_found",
    "invalid_context_settings",
    "invalid_messages",
    "invalid_setting",
    "invalid_input",
    "file_error",
    "unknown_format",
    "model_unavailable",
    "hook_failed",
    "store_busy",
    "store_unavailable",
    "store_too_new",
    "unauthorized",
    "forbidden",
    "foreign_origin",
    "token_not_found",
    "user_not_found",
    "not_supported",
    "method_not_allowed",
    "request_too_large",
    "request_timeout",
    "idempotency_key_reused",
    "already_applied",
    "rate_limited",
    "overloaded",
    "server_unreachable",
    "internal_error",
]


Concern = Literal[
    "conflict",
    "duplicate",
    "stale",
    "expired",
]


class Confirm(TypedDict, total=False):
    """A memory that still holds."""
    scope: str | None
    """The memory's own scope."""
    ref: str
    """Its name or id."""
    if_version: int | None
    """Refuse unless it is still at this version."""
    cites: list[Citation] | None
    """Its cited files as they are now. Absent keeps the recorded digests."""
    session: str | None
    """The session to attribute the change to."""


class Consolidate(TypedDict, total=False):
    """Deletes and saves that stand or fall together."""
    scope: str | None
    """The scope of them all."""
    delete: list[Deletion]
    """The memories to move to the trash."""
    save: list[Remember]
    """The memories to save once those have gone."""
    session: str | None
    """The session to attribute the change to."""


class Consolidated(TypedDict):
    """The result of a consolidation."""
    deleted: list[Memory]
    """The memories now in the trash."""
    saved: list[Memory]
    """The memories saved."""
    displaced: list[Omitted]
    """What no longer fits the opening block."""
    warnings: list[str]
    """What the author should know."""
    change: str | None
    """The id of the change, if anything changed."""


class Context(TypedDict):
    """What is due to the model."""
    text: str
    """The block to append to the conversation, or `\"\"` for nothing."""
    message: Any
    """With `messages`, the message to append, if any. It is for the model only: do not show it to the user."""
    scope: str
    """The name of the project, or `global`."""
    kind: DeliveryKind | None
    """What sort of block `text` is."""
    delivery: str | None
    """The id that the block carries."""
    handle: str | None
    """The session's handle, which any request accepts in place of its id."""
    model: str | None
    """The model that it was built for."""
    included: list[Included]
    """The memories in `text`."""
    removed: list[str]
    """The ids of the memories that `text` withdraws."""
    omitted: list[Omitted]
    """The memories left out of the model's view, each with its reason."""
    included_count: int
    """How many memories are in `text`."""
    inherited_count: int
    """How many of those are inherited from `global`."""
    overridden_count: int
    """How many global memories the project overrides."""
    settings: SessionSettings
    """The settings in force, each with its source."""
    warnings: list[str]
    """What the user should know, such as memories that are about to expire."""


class CountMemories(TypedDict, total=False):
    """Which memories to count."""
    scope: str | None
    """The scope. Its live memories are counted with those that it inherits."""
    state: State
    """Only those in this state."""


class CreateLogin(TypedDict):
    """A request for a code that logs a browser in with the caller's rights."""


class CreateProject(TypedDict, total=False):
    """A project to create."""
    name: str | None
    """Its name. Optional with a key."""
    key: str | None
    """An application's own id for it. The project that already has this key is returned instead."""


class CreateToken(TypedDict, total=False):
    """A token to create."""
    name: str
    """What it is for, such as `laptop`."""
    user: str | None
    """The user that it acts as; the caller by default."""
    role: Role | None
    """By default `admin` for the caller's own token with no list of projects, else `writer`."""
    projects: list[str] | None
    """The names or ids of the only projects that it sees. Absent means all."""
    rate_limit: int | None
    """The most requests in a minute, on each server."""
    expires_at: datetime | str | None
    """When it stops working; never by default. A date means its start, in UTC."""


class DeleteProject(TypedDict, total=False):
    """A project to delete."""
    project: str
    """Its name, its id, or `key:` and its key."""
    erase: bool
    """Erase its memories too. Without this, a project that has any is refused."""


class Deletion(TypedDict, total=False):
    """One delete in a consolidation."""
    ref: str
    """The memory's name or id."""
    if_version: int | None
    """Refuse everything unless it is still at this version."""


class Delivery(TypedDict):
    """One block that a session was given."""
    id: str
    """The id that the block carries."""
    kind: DeliveryKind
    """What it was."""
    at: str
    """When it was made."""
    model: str | None
    """The model that it was made for."""
    chars: int
    """The size of the whole block."""
    digest: str
    """A digest of the whole block, by which it is recognised in a message list."""
    index_chars: int
    """The size of the index in the view that it brought the model to."""
    included: list[Included]
    """What it carried."""
    removed: list[str]
    """The ids of the memories that it withdrew."""
    omitted: list[Omitted]
    """What the view left out."""


DeliveryKind = Literal[
    "opening",
    "update",
    "recall",
]


Difference = Literal[
    "negation",
    "number",
    "name",
    "wording",
]


class DistilStats(TypedDict):
    """The distil job's figures. Its tokens are those of the whole organisation."""
    is_on: bool
    """Whether a provider is set."""
    memories: int
    """How many of the project's live memories it has worded."""
    tokens_today: int
    """The tokens spent today, by UTC."""
    daily_tokens: int
    """The most that a day may take."""
    tokens: int
    """The tokens ever spent."""


class Edit(TypedDict, total=False):
    """Changes to a memory. What is absent stays as it is."""
    scope: str | None
    """The memory's own scope."""
    ref: str
    """Its name or id."""
    if_version: int | None
    """Refuse unless it is still at this version."""
    content: str | None
    """Its new text, or with `overlay` that model's added text."""
    overlay: str | None
    """A model whose overlay `content` sets. Empty content removes the overlay."""
    name: str | None
    """Its new name. Empty removes it."""
    description: str | None
    """Its new description. Empty removes it."""
    load: Load | None
    """Its new tier."""
    kind: Kind | None
    """Its new kind."""
    block: str | None
    """Its new block."""
    tags: list[str] | None
    """Replaces its tags."""
    importance: float | None
    """Its new importance."""
    pinned: bool | None
    """Pins or unpins it."""
    models: list[str] | None
    """Replaces its model patterns."""
    cites: list[Citation] | None
    """Replaces its citations."""
    paths: list[str] | None
    """The globs of the files that it comes with."""
    metadata: dict[str, Any] | None
    """Replaces its metadata."""
    expires_at: str | None
    """Its new expiry date, or a span from now such as `30d`. Empty removes it."""
    outcome: Outcome | None
    """Its new outcome."""
    visibility: Visibility | None
    """Its new visibility."""
    session: str | None
    """The session to attribute the change to."""
    allow_secret: bool
    """Accept text that seems to hold a secret."""


class Embed(TypedDict, total=False):
    """How much to embed."""
    limit: int | None
    """The most memories to embed in this call."""


class Embedded(TypedDict):
    """The result of embedding."""
    embedded: int
    """How many memories got their vectors."""
    remaining: int
    """How many are still waiting."""


class ErrorBody(TypedDict):
    """A failure, in words that a person or a model can act on."""
    code: Code
    """What kind of failure it is."""
    message: str
    """What happened."""
    hint: str
    """What to do next."""


Event = Literal[
    "turn",
    "step",
    "compact",
]


class Explanation(TypedDict):
    """Whether a memory reaches the model."""
    memory: Memory
    """The memory."""
    delivered: bool
    """Whether the opening block carries its text or its index line."""
    standing: Standing
    """How it stands."""
    reason: Reason | None
    """If it is omitted, why."""
    explanation: str
    """The same, in a sentence or two."""
    fix: str | None
    """The command that would get it to the model, or else the `why` to ask next."""
    deliveries: list[Sighting]
    """The latest blocks that carried it, newest first."""


class Export(TypedDict, total=False):
    """One page of an export."""
    scope: str | None
    """The scope whose own memories to export."""
    all: bool
    """Export the whole store, with its history and receipts."""
    include_private: bool
    """Put the caller's private memories in one scope's export. That of the whole store always has them."""
    cursor: str | None
    """The `next` of the page before."""


class Exported(TypedDict):
    """A page of an export."""
    records: list[Any]
    """The records, in the native format."""
    left_out: int
    """How many private memories were left out of this page."""
    next: str | None
    """The cursor of the next page, if there is one."""


class Fading(TypedDict):
    """What time will do to a memory that nobody uses."""
    curve: list[ImportanceAt]
    """Its importance from when that was last set until it has faded. Empty if it does not fade."""
    half_life_hours: float | None
    """Its half-life, if it fades."""
    fades_at: str | None
    """When it counts, or came to count, as faded."""
    expires_at: str | None
    """When it expires, or did. Only unpinned `always` and `index` memories do."""


class Failure(TypedDict, total=False):
    """A shell command that failed."""
    command: str
    """The command line."""
    output: str
    """What it printed."""


class Feedback(TypedDict, total=False):
    """One rating of an insight."""
    rating: Required[Rating]
    """The rating."""
    comment: str | None
    """Why."""
    user: str | None
    """Who gave it. A user's new rating replaces their last."""
    at: Required[str]
    """When it was given."""


class Folder(TypedDict, total=False):
    """A folder on the caller's disk."""
    path: str
    """Absolute, with links resolved."""
    remote: str | None
    """The repository's remote as `host/path`, with no credentials."""
    marker: str | None
    """The id that the repository keeps in its git folder, which outlasts a change of its path or its remote."""
    created_at: str | None
    """When the repository came to this disk, if the caller knows. It is not stored."""


class Forget(TypedDict, total=False):
    """A memory to remove."""
    scope: str | None
    """The memory's own scope."""
    ref: str
    """Its name or id."""
    if_version: int | None
    """Refuse unless it is still at this version."""
    erase: bool
    """Destroy every version of it. This cannot be undone."""
    defer: bool
    """Leave the rewriting of the store's files to an erasure that follows."""
    session: str | None
    """The session to attribute the change to."""


class ForgetMany(TypedDict, total=False):
    """The memories to forget, which are those that meet every condition. At least one is needed."""
    scope: str | None
    """Their own scope."""
    all: bool
    """Look in every scope."""
    from_session: str | None
    """Only those that came from the session with this id or handle."""
    since: str | None
    """Only those from this time on."""
    until: str | None
    """Only those up to this time."""
    trash: bool
    """Only those in the trash."""
    erase: bool
    """Destroy every version of them. This cannot be undone."""
    dry_run: bool
    """Count them, and change nothing."""


class Forgotten(TypedDict):
    """The result of removing a memory."""
    id: str
    """The memory's id."""
    memory: Memory | None
    """The memory in the trash. Absent once erased."""
    erased: bool
    """Whether it was destroyed."""
    pending: bool
    """Whether its bytes are still in the store's files, because a reader is using them."""
    quoted_by: list[Mention]
    """Other memories that quote or state the erased text, and those that it replaced."""
    warnings: list[str]
    """Where the erased bytes may still be, and why."""
    change: str | None
    """The id of the change."""


class ForgottenMany(TypedDict):
    """The result of forgetting in bulk."""
    count: int
    """How many memories went, or in a dry run would go."""
    erased: bool
    """Whether they were destroyed."""
    pending: bool
    """Whether their bytes are still in the store's files."""
    warnings: list[str]
    """Where the erased bytes may still be, and why."""
    change: str | None
    """The id of the change."""


class GetActivity(TypedDict, total=False):
    """How much of the jobs' past to give."""
    limit: int | None
    """The most runs for each job. By default, all 168 that are kept."""


class GetContext(TypedDict, total=False):
    """A request for what a model should be told now."""
    scope: str | None
    """The scope, with what it inherits."""
    session: str | None
    """The conversation. Without one, this is a preview and records nothing."""
    event: Event | None
    """The moment; `turn` by default. Not with `messages`."""
    messages: list[Any] | None
    """The conversation so far, in the format of Anthropic Messages, Chat Completions or Responses."""
    prompt: str | None
    """What the user has just said, to recall against. With `messages`, the last user turn by default."""
    failure: Failure | None
    """A command that has just failed. If it failed so before and was fixed, the fix is added."""
    model: str | None
    """The model's id. It stays with the session."""
    mute: list[str] | None
    """Names to hide. They stay with the session."""
    preload: list[str] | None
    """Names whose whole text to send. They stay with the session."""
    budget: int | None
    """Characters in the opening block. It stays with the session."""
    cap: Budget | None
    """The most that the host accepts at once."""
    subagent: bool
    """Whether a subagent is asking. It gets nothing unless `context.subagents` is on."""
    outdated: list[Citation]
    """Citations whose files have changed or gone."""


class GetFading(TypedDict, total=False):
    """The memory whose fading to describe."""
    scope: str | None
    """The scope to read from."""
    ref: str
    """Its name or id."""


class GetProject(TypedDict, total=False):
    """Which project to get."""
    scope: str | None
    """Its name, its id, `key:` and its key, or `global`."""


class GetSession(TypedDict, total=False):
    """Which session to get."""
    session: str
    """The session's id or handle."""


class GetStats(TypedDict, total=False):
    """Which project's figures to give."""
    scope: str | None
    """Its name or id."""


class GetStatus(TypedDict, total=False):
    """What to describe."""
    scope: str | None
    """The scope."""
    model: str | None
    """The language model to list notes for. By default the configured one, else the one last seen."""
    outdated: list[Citation]
    """Citations whose files have changed or gone."""


class History(TypedDict, total=False):
    """Which changes to list."""
    scope: str | None
    """The scope whose changes to list."""
    all: bool
    """List every scope's."""
    ref: str | None
    """Only the changes to the memory with this name or id."""
    limit: int | None
    """The size of a page."""
    cursor: str | None
    """The `next` of the page before."""


class Import(TypedDict, total=False):
    """One batch of an import."""
    scope: str | None
    """Where the memories go. Without it, each goes to the scope that it names."""
    records: list[ImportRecord]
    """The records."""
    restore: bool
    """Whether they come from an export of a whole store, to be restored as they were."""
    private: bool
    """Make the new memories private, whatever they say. Not for a restore."""
    move_existing: bool
    """Move a memory that is here already to the `load` given beside its record."""
    change: str | None
    """The `change` of an earlier batch, so that the whole import is undone as one."""
    dry_run: bool
    """Report what would happen, and store nothing."""
    new_scope: bool
    """In a dry run, whether `scope` may be a project that does not exist yet."""
    earlier: list[ImportRecord]
    """In a dry run, records of earlier batches that bear on this one. They are taken first, and not counted."""
    bookmarks: list[Bookmark]
    """How far transcripts have been read, once these records are in."""
    renamed: dict[str, str]
    """The `renamed` of the batch before, if it is from the same export."""


class ImportRecord(TypedDict, total=False):
    """One record of an import."""
    line: int
    """Its line in the source."""
    occurrence: int
    """How many records just like it came before it in the source."""
    record: Any
    """The record, in the native format."""
    load: Load | None
    """The tier for a new memory, whatever the record says."""
    note: NoteFile | None
    """Its file, if an edit there should update the memory."""


class ImportanceAt(TypedDict):
    """A point of a fading curve."""
    at: str
    """When."""
    importance: float
    """From 0 to 1."""


class Imported(TypedDict, total=False):
    """The result of an import."""
    imported: Required[int]
    """How many memories went in."""
    updated: Required[int]
    """How many were brought up to date with an edited file."""
    unchanged: Required[int]
    """How many were there already, or had been erased."""
    redacted: Required[int]
    """How many secrets were masked."""
    demoted: Required[int]
    """How many did not fit a capped tier, and went in as `search`."""
    refused: Required[list[Refusal]]
    """The records that were left out."""
    warnings: Required[list[str]]
    """What the user should know."""
    change: Required[str | None]
    """The id of the change, if anything changed."""
    renamed: dict[str, str]
    """The export's projects that have another name here, such as the namesake of another repository."""
    rehearsed: list[Rehearsed]
    """In a dry run, the records that would be new, since a later batch cannot see them."""


class Included(TypedDict):
    """A memory that a block carries."""
    id: str
    """The memory's id."""
    name: str | None
    """Its name, if it has one."""
    scope: str
    """The name of its project, or `global`."""
    section: Section
    """Where in the block it is."""
    chars: int
    """The size of its content, overlay included."""
    digest: str
    """The first 12 hex digits of the SHA-256 of its content, overlay included."""
    line_digest: str
    """A digest of the line that the model saw, marks included."""
    stale: bool
    """Whether it was marked as possibly stale."""


class Insight(TypedDict):
    """A pattern, with its evidence and what to do about it."""
    id: str
    """Fixed for the insight's life."""
    scope: str
    """The name of its project, or `global`."""
    type: InsightType
    """What sort of pattern it is."""
    status: InsightStatus
    """Where it is in its life."""
    title: str
    """What it is about, in one line."""
    instruction: str
    """One line that an agent can follow."""
    section: str
    """The heading that the instruction goes under."""
    confidence: float
    """From 0.1 to 0.99, after feedback."""
    impact: float
    """From 0 to 10."""
    count: int
    """How many memories, or for a memory of high value how many uses, bear it out."""
    session_count: int
    """How many sessions those came from."""
    success_rate: float | None
    """The share of known outcomes that were good."""
    evidence: list[str]
    """The ids of the newest 100 of its memories."""
    sessions: list[str]
    """Their sessions."""
    samples: list[str]
    """A few different pieces of their text."""
    tags: list[str]
    """Their tags."""
    fix: str | None
    """For an error, the newest fix that was seen."""
    also_in: list[str]
    """Other projects that have found the same. It is then worth saving as a global memory."""
    feedback: list[Feedback]
    """What people thought of it, oldest first."""
    created_at: str
    """When it was first found."""
    updated_at: str
    """When its evidence, scores or status last changed."""


class InsightCounts(TypedDict, total=False):
    """The result of looking for patterns."""
    correction_pattern: int
    decision_pattern: int
    high_value_memory: int
    pitfall: int
    recurring_error: int
    standing_rule: int
    new: Required[int]
    """How many of them are new."""
    warnings: Required[list[str]]
    """What could not be done, and why."""


class InsightRemembered(TypedDict):
    """An insight that has become a memory."""
    insight: Insight
    """The insight, now applied."""
    memory: Memory
    """The memory as stored."""
    created: bool
    """False if the same memory was there already."""
    similar: list[Memory]
    """The memories that it may be changing, closest first. Saving it again with `supersedes` replaces one."""
    displaced: list[Omitted]
    """What no longer fits the opening block because of this save, the new memory included."""
    warnings: list[str]
    """What the author should know."""
    change: str | None
    """The id of the change, if anything changed."""


InsightStatus = Literal[
    "active",
    "applied",
    "dismissed",
    "retired",
]


InsightType = Literal[
    "recurring_error",
    "decision_pattern",
    "correction_pattern",
    "high_value_memory",
    "pitfall",
    "standing_rule",
]


class Insights(TypedDict):
    """Insights by impact, then confidence."""
    insights: list[Insight]
    """The insights."""
    next: str | None
    """The cursor of the next page, if there is one."""


Job = Literal[
    "embed",
    "fade",
    "dedup",
    "consolidate",
    "insights",
    "distil",
]


class JobActivity(TypedDict):
    """What one job has done."""
    job: Job
    """The job."""
    every_hours: float | None
    """The hours between its runs. Embedding runs as needed."""
    due: bool
    """Whether it is due now."""
    next_at: str | None
    """When it next will be, if it is not."""
    last: JobRun | None
    """Its last run."""
    run_count: int
    """How often it has ever run."""
    failure_count: int
    """How many of those runs failed."""
    totals: dict[str, int]
    """Everything that it has ever done."""
    runs: list[JobRun]
    """Its latest runs, newest first."""


class JobChange(TypedDict):
    """A change that a job made."""
    change: str | None
    """What `undo` takes. A dry run has none."""
    action: Action
    """What it did."""
    scope: str
    """The name of the scope that it was made in."""
    memories: list[str]
    """The ids of the memories that it trashed, superseded or distilled."""
    text: str
    """The start of the first one's text."""


class JobRun(TypedDict):
    """One run of one job."""
    job: Job
    """The job."""
    at: str
    """When it started."""
    milliseconds: int
    """How long it took."""
    counts: dict[str, int]
    """What it did."""
    finished: bool
    """False if it failed or ran out of time. The next run carries on."""
    error: ErrorBody | None
    """Why it failed."""
    note: str | None
    """What it had to leave undone, and why."""


Kind = Literal[
    "fact",
    "preference",
    "procedure",
    "decision",
    "error",
    "correction",
    "turn",
    "scratch",
]


class LinkProject(TypedDict, total=False):
    """A folder to tie to a project."""
    project: str
    """The project's name or id."""
    folder: Folder
    """The folder. If it was the only folder of another project, that project's memories come along."""


class List(TypedDict, total=False):
    """Which memories to list."""
    scope: str | None
    """The scope to read from."""
    all: bool
    """List every scope."""
    state: State
    """Only those in this state."""
    kind: Kind | None
    """Only those of this kind."""
    load: Load | None
    """Only those in this tier."""
    block: str | None
    """Only those in this block."""
    tags: list[str]
    """Only those with all of these tags."""
    metadata: dict[str, Any]
    """Only those whose metadata has each of these keys, with an equal value."""
    from_session: str | None
    """Only those that came from the session with this id or handle."""
    containing: str | None
    """Only those whose text, name or description holds each of these words. It reads the whole scope, so use `recall`
    for live memories."""
    superseded_by: str | None
    """Only those that the memory with this id took the place of."""
    since: str | None
    """Only those from this time on."""
    until: str | None
    """Only those up to this time."""
    limit: int | None
    """The size of a page."""
    cursor: str | None
    """The `next` of the page before."""
    outdated: list[Citation]
    """Citations whose files have changed or gone."""


class ListInsights(TypedDict, total=False):
    """Which insights to list."""
    scope: str | None
    """The scope whose own insights to list."""
    all: bool
    """List every scope's."""
    type: InsightType | None
    """Only those of this type."""
    min_confidence: float | None
    """Only those at this confidence or above."""
    status: InsightStatus
    """By default, the active ones."""
    limit: int | None
    """The size of a page."""
    cursor: str | None
    """The `next` of the page before."""


class ListProjects(TypedDict, total=False):
    """Which projects to list."""
    limit: int | None
    """The size of a page."""
    cursor: str | None
    """The `next` of the page before."""


class ListSessions(TypedDict, total=False):
    """Which sessions to list."""
    scope: str | None
    """Their scope."""
    all: bool
    """List every scope's."""
    since: str | None
    """Only those that were active from this time on."""
    until: str | None
    """Only those that had started by this time."""
    branch: str | None
    """Only those on this git branch."""
    file: str | None
    """Only those that edited this file, or one in this folder."""
    query: str | None
    """Only those with this text in their branch, files or commits, or with a turn among its best matches."""
    limit: int | None
    """The size of a page."""
    cursor: str | None
    """The `next` of the page before."""


class ListTokens(TypedDict, total=False):
    """Which tokens to list."""
    user: str | None
    """Only this user's."""
    limit: int | None
    """The size of a page."""
    cursor: str | None
    """The `next` of the page before."""


class ListUsers(TypedDict, total=False):
    """Which users to list."""
    limit: int | None
    """The size of a page."""
    cursor: str | None
    """The `next` of the page before."""


class Listed(TypedDict):
    """A page of memories, newest first within each scope."""
    memories: list[Memory]
    """The memories."""
    next: str | None
    """The cursor of the next page, if there is one."""


Load = Literal[
    "always",
    "index",
    "search",
]


class Login(TypedDict):
    """A way into the web page that works once."""
    path: str
    """What to open, after the server's address."""
    expires_at: str
    """When it stops working."""


class Maintain(TypedDict, total=False):
    """Which jobs to run, and how."""
    scope: str | None
    """Visit only this scope. Embedding always covers the whole store."""
    jobs: list[Job]
    """Run only these. By default, all."""
    due_only: bool
    """Run as a background process does: only what is due, with no download, and not at all if another is at it."""
    seconds: int | None
    """Stop after about this long. The next run carries on."""
    dry_run: bool
    """Report what would happen, and change nothing."""


class Maintained(TypedDict):
    """The result of running the jobs."""
    jobs: list[JobRun]
    """One for each job that ran."""
    changes: list[JobChange]
    """The first 100 changes to memories."""
    dry_run: bool
    """Whether all of this is only what would happen."""


class MarkInsight(TypedDict, total=False):
    """Dismisses an insight, records that the caller has written it to a file, or takes either back."""
    scope: str | None
    """Its scope."""
    id: str
    """Its id."""
    status: InsightStatus
    """`dismissed`, `applied` or `active`."""


class Match(TypedDict, total=False):
    """One result."""
    id: Required[str]
    """Fixed for the memory's life."""
    scope: Required[str]
    """The name of its project, or `global`."""
    name: Required[str | None]
    """Unique among the scope's live memories."""
    description: Required[str | None]
    """The one line that the index shows."""
    content: Required[str]
    """Its text."""
    load: Required[Load]
    """How it reaches the model."""
    kind: Required[Kind]
    """What sort of thing it is."""
    block: Required[str]
    """Its subject. A project's memory hides global ones of the same block, except in `general`."""
    tags: Required[list[str]]
    """Lower-case labels to filter by."""
    importance: Required[float]
    """From 0 to 1, after fading."""
    uses: Required[int]
    """How often it has been a confident match or read by an agent."""
    pinned: Required[bool]
    """A pinned memory goes first, and never fades or expires."""
    version: Required[int]
    """Goes up by one with every change."""
    state: Required[State]
    """Where it is in its life."""
    superseded_by: Required[str | None]
    """The id of the memory that replaced it."""
    expired: Required[bool]
    """Its date has passed or nobody has touched it for too long, so it is not sent unasked."""
    expires_at: Required[str | None]
    """When it stops being true, if its author has said so."""
    faded: Required[bool]
    """Its importance has all but gone."""
    stale: Required[bool]
    """A file that it cites has changed or gone."""
    models: Required[list[str]]
    """Patterns of the models that it loads for. Empty means every model."""
    overlays: Required[dict[str, str]]
    """Text added for one model, by that model's key."""
    cites: Required[list[Citation]]
    """The files that it rests on."""
    paths: Required[list[str]]
    """The globs of the files that it comes with."""
    metadata: Required[dict[str, Any]]
    """The caller's own data."""
    provenance: Required[Provenance]
    """How Lorebook came by it."""
    outcome: Required[Outcome | None]
    """How it turned out."""
    owner: Required[str]
    """The user who saved it."""
    visibility: Required[Visibility]
    """Who may see it."""
    session: Required[str | None]
    """The session that it came from."""
    role: Required[str | None]
    """The speaker's role, such as `user`."""
    author: Required[str | None]
    """The speaker's name."""
    at: Required[str]
    """When it happened."""
    ref: Required[str | None]
    """The source's own id for it."""
    created_at: Required[str]
    """When it was stored."""
    updated_at: Required[str]
    """When it was last edited."""
    score: Required[float]
    """Higher is better. Comparable only within one answer."""
    confident: Required[bool]
    """Whether it is sure enough to be sent unprompted."""
    outdated: bool
    """Whether it is a turn that states a fact which has since been forgotten, replaced or has expired."""
    newer: str | None
    """The id of a newer memory that seems to be on its subject, or of the one that replaced what it states."""
    excerpt: bool
    """Whether `content` is only a passage, cut to fit the budget."""
    signals: dict[str, float] | None
    """Each signal's part in the score, on request."""


class Memory(TypedDict):
    """A memory as it stands today."""
    id: str
    """Fixed for the memory's life."""
    scope: str
    """The name of its project, or `global`."""
    name: str | None
    """Unique among the scope's live memories."""
    description: str | None
    """The one line that the index shows."""
    content: str
    """Its text."""
    load: Load
    """How it reaches the model."""
    kind: Kind
    """What sort of thing it is."""
    block: str
    """Its subject. A project's memory hides global ones of the same block, except in `general`."""
    tags: list[str]
    """Lower-case labels to filter by."""
    importance: float
    """From 0 to 1, after fading."""
    uses: int
    """How often it has been a confident match or read by an agent."""
    pinned: bool
    """A pinned memory goes first, and never fades or expires."""
    version: int
    """Goes up by one with every change."""
    state: State
    """Where it is in its life."""
    superseded_by: str | None
    """The id of the memory that replaced it."""
    expired: bool
    """Its date has passed or nobody has touched it for too long, so it is not sent unasked."""
    expires_at: str | None
    """When it stops being true, if its author has said so."""
    faded: bool
    """Its importance has all but gone."""
    stale: bool
    """A file that it cites has changed or gone."""
    models: list[str]
    """Patterns of the models that it loads for. Empty means every model."""
    overlays: dict[str, str]
    """Text added for one model, by that model's key."""
    cites: list[Citation]
    """The files that it rests on."""
    paths: list[str]
    """The globs of the files that it comes with."""
    metadata: dict[str, Any]
    """The caller's own data."""
    provenance: Provenance
    """How Lorebook came by it."""
    outcome: Outcome | None
    """How it turned out."""
    owner: str
    """The user who saved it."""
    visibility: Visibility
    """Who may see it."""
    session: str | None
    """The session that it came from."""
    role: str | None
    """The speaker's role, such as `user`."""
    author: str | None
    """The speaker's name."""
    at: str
    """When it happened."""
    ref: str | None
    """The source's own id for it."""
    created_at: str
    """When it was stored."""
    updated_at: str
    """When it was last edited."""


class MemoryCounts(TypedDict):
    """How many memories `list` would give, in all and under each of its filters. Zeros are left out."""
    total: int
    """All of them."""
    inherited: int
    """How many of those are inherited from `global`."""
    loads: dict[str, int]
    """By tier."""
    kinds: dict[str, int]
    """By kind."""
    blocks: dict[str, int]
    """By block."""


class Mention(TypedDict):
    """A memory, named without its text."""
    id: str
    """Its id."""
    name: str | None
    """Its name, if it has one."""
    scope: str
    """The name of its project, or `global`."""


class Mistakes(TypedDict):
    """How often one mistake was made."""
    id: str
    """The insight's id."""
    title: str
    """The lesson."""
    before: int
    """In sessions that had not been told of it."""
    after: int
    """In sessions that had."""


class NoteFile(TypedDict, total=False):
    """The file that one memory is kept in."""
    file: str
    """A digest of its path."""
    identity: str | None
    """A digest of what the file system knows it by, which a rename does not change."""
    base: str | None
    """The fingerprint that it was exported with, if it was."""


class Omitted(TypedDict, total=False):
    """A memory that a block leaves out."""
    id: Required[str]
    """The memory's id."""
    name: Required[str | None]
    """Its name, if it has one."""
    scope: Required[str]
    """The name of its project, or `global`."""
    reason: Required[Reason]
    """Why it is left out."""
    by: str | None
    """The name or id of the project's memory that overrides it."""


class Origin(TypedDict, total=False):
    """Where an agent is at work."""
    host: str | None
    """The program that runs it."""
    branch: str | None
    """The git branch."""
    machine: str | None
    """Any label that tells the machine from the user's others."""
    checkout: str | None
    """The root folder of its checkout, so that what is learnt holds in any other."""


Outcome = Literal[
    "ok",
    "failed",
]


class Project(TypedDict):
    """A scope of its own for memories."""
    id: str
    """Fixed for the project's life."""
    name: str
    """Unique, ignoring letter case."""
    key: str | None
    """An application's own byte-exact id for it, such as its end user's."""
    created_at: str
    """When it was created."""
    folders: list[Folder]
    """The caller's folders that belong to it."""


class ProjectCreated(TypedDict):
    """The result of creating a project."""
    project: Project
    """The project."""
    created: bool
    """False if a project had the key already."""


class ProjectDeleted(TypedDict):
    """The result of deleting a project."""
    project: Project
    """The project that is gone."""
    erased: int
    """How many memories were erased with it."""
    pending: bool
    """Whether their bytes are still in the store's files, because a reader is using them."""
    warnings: list[str]
    """Where the erased bytes may still be, and why."""


class ProjectFound(TypedDict):
    """The project that a scope is."""
    project: Project | None
    """The project. `global` is none."""


class ProjectLinked(TypedDict):
    """The result of linking a folder."""
    project: Project
    """The project that it now belongs to."""
    moved: int
    """How many memories came along."""
    warnings: list[str]
    """What had to be renamed or moved to `search` to fit."""
    change: str | None
    """The id of the change, if any memory moved."""


class ProjectRenamed(TypedDict):
    """The result of renaming a project."""
    project: Project
    """The project."""


class Projects(TypedDict):
    """A page of projects."""
    projects: list[Project]
    """The projects."""
    next: str | None
    """The cursor of the next page, if there is one."""


class Provenance(TypedDict, total=False):
    """How Lorebook came by a memory. Most have none of these."""
    command: str | None
    """For an error, the command that failed."""
    fix: str | None
    """For an error, the command that cured it."""
    branch: str | None
    """The git branch that it was made on."""
    corrects: str | None
    """For a correction, the id of the reply that it corrects."""
    consolidated_from: list[str]
    """The ids of the memories that a job folded into it."""
    insight: str | None
    """The id of the insight that it applies."""
    distilled_by: str | None
    """The language model that worded it."""
    quotes: list[str]
    """The ids of that insight's or that model's evidence, which it may quote."""
    file: str | None
    """For a memory that a repository shares, the path of its file in the checkout."""


class RateInsight(TypedDict, total=False):
    """What a person thought of an insight."""
    scope: str | None
    """Its scope."""
    id: str
    """Its id."""
    rating: Rating
    """The rating."""
    comment: str | None
    """Why."""


Rating = Literal[
    "helpful",
    "unhelpful",
]


class Read(TypedDict):
    """A memory that an agent fetched."""
    id: str
    """Its id."""
    name: str | None
    """Its name, if it has one."""
    scope: str
    """The name of its project, or `global`."""
    at: str
    """When it first did."""
    by_name: bool
    """Whether it asked by name, rather than through recall."""


Reason = Literal[
    "overridden",
    "muted",
    "other_model",
    "expired",
    "too_many",
    "too_long",
    "budget_exhausted",
]


class Recall(TypedDict, total=False):
    """A question for the store."""
    scope: str | None
    """The scope to search, with what it inherits."""
    all: bool
    """Search every scope."""
    file: str | None
    """Only what is about this file: the memories tied to it, and the turns of sessions that edited it. The query may be
    empty."""
    query: str
    """Any text."""
    k: int | None
    """How many results; 10 by default."""
    kinds: list[Kind]
    """Only memories of one of these kinds."""
    load: Load | None
    """Only memories in this tier."""
    block: str | None
    """Only memories in this block."""
    tags: list[str]
    """Only memories with all of these tags."""
    metadata: dict[str, Any]
    """Only memories whose metadata has each of these keys, with an equal value."""
    since: datetime | str | None
    """Only what happened at or after this. A date such as 2026-03-01 means its start, in UTC."""
    until: datetime | str | None
    """Only what happened at or before this. A date means its end."""
    as_of: datetime | str | None
    """Answer from what was current at this time. A date means its end."""
    budget: int | None
    """The most characters of content in all. A result that does not fit whole is given as its best passage."""
    confident: bool
    """Only results that are sure enough to be sent unprompted."""
    deep: bool
    """Read the best matches again with a cross-encoder: slower, and a better order."""
    explain: bool
    """Give each signal's part in the score."""
    peek: bool
    """Count no use."""
    session: str | None
    """The session that is asking. Its mutes apply."""
    outdated: list[Citation]
    """Citations whose files have changed or gone."""


class Recalled(TypedDict, total=False):
    """The answer to a query."""
    results: Required[list[Match]]
    """The matches, best first."""
    keywords_only: Required[bool]
    """Whether meaning played no part, because no model was at hand."""
    warnings: Required[list[str]]
    """What limited the answer."""
    sessions: list[SessionSummary]
    """With `file`, the sessions that edited it, the latest first."""


class Receipt(TypedDict):
    """All that a session was given and read."""
    id: str
    """The caller's own id for it."""
    handle: str
    """The short id that its blocks show."""
    scope: str
    """The name of its project, or `global`."""
    model: str | None
    """The model that it last used."""
    started_at: str
    """When it first asked for context."""
    active_at: str
    """When it last did."""
    compactions: int
    """How often it has been compacted."""
    delivery_count: int
    """How many blocks it has been given."""
    title: str | None
    """Its task, in the user's words. This and what follows are there if it was captured or imported."""
    host: str | None
    """The program that ran its agent."""
    branch: str | None
    """The git branch that it was last on."""
    files: list[str]
    """The files that it edited, from the repository's root, the latest last."""
    commits: list[str]
    """Its commits, each as a short hash and a subject."""
    outcome: str | None
    """The conclusions of the agent's last reply."""
    open: list[str]
    """What it left open."""
    settings: SessionSettings
    """Its settings, each with its source."""
    cap: Budget | None
    """The most that its host accepts at once. It wins over a higher budget."""
    deliveries: list[Delivery]
    """Every block, oldest first."""
    index_chars: int
    """The size of the index as of the last block."""
    reads: list[Read]
    """The memories that the agent read or found for itself."""


class Refusal(TypedDict, total=False):
    """A record that an import left out."""
    file: str | None
    """The file that it is in, where the importer knows one."""
    line: Required[int]
    """Its line in the source, or 0 for a whole file."""
    code: Required[Code]
    """What kind of failure it is."""
    message: Required[str]
    """What happened."""
    hint: Required[str]
    """What to do next."""


class Rehearsed(TypedDict):
    """A record that a dry run would store."""
    line: int
    """Its line."""
    keys: list[str]
    """Digests of which a repeat of it would share one."""
    name: str | None
    """A digest of its name, if it has one."""
    is_capped: bool
    """Whether it takes a place in a capped tier."""


class Remember(TypedDict, total=False):
    """A memory to save. Only `content` and a scope are required."""
    scope: str | None
    """Where to save it."""
    content: str
    """Its text."""
    name: str | None
    """1 to 64 of `a-z 0-9 _ -`. Made from the description if absent."""
    description: str | None
    """One line of at most 200 characters."""
    load: Load | None
    """By default `index` with a description, `always` for a fact, preference or procedure, else `search`."""
    kind: Kind
    """What sort of thing it is."""
    block: str | None
    """Its subject, such as `style`."""
    tags: list[str]
    """Labels to filter by."""
    importance: float | None
    """From 0 to 1; 0.5 by default."""
    pinned: bool
    """Put it first, and never let it fade or expire."""
    models: list[str]
    """Load it only for models that match one of these patterns."""
    cites: list[Citation]
    """The files that it rests on."""
    paths: list[str]
    """Globs from the repository's root. It is delivered when the agent first reads or edits such a file."""
    branch: str | None
    """The git branch that it is made on. By default it is the session's."""
    supersedes: str | None
    """The name or id of a memory that it replaces, and whose privacy and model patterns it takes by default."""
    upsert: bool
    """Supersede the memory that has this `name`, if there is one."""
    expires_at: datetime | str | None
    """When it stops being true, and is no longer sent or recalled. A date means its start, in UTC."""
    if_version: int | None
    """With `supersedes`: refuse unless that memory is still at this version."""
    exact: bool
    """With `supersedes`: take `name`, `block`, `models` and `pinned` as they are given, even if empty."""
    metadata: dict[str, Any]
    """The caller's own data."""
    outcome: Outcome | None
    """How it turned out."""
    visibility: Visibility | None
    """By default preferences and turns are private, and the rest shared."""
    session: str | None
    """The id or handle of the session that it comes from."""
    role: str | None
    """The speaker's role."""
    author: str | None
    """The speaker's name."""
    at: datetime | str | None
    """When it happened; now by default. A date such as 2026-03-01 means its start, in UTC."""
    ref: str | None
    """The source's own id for it."""
    allow_secret: bool
    """Save it even if it seems to hold a secret."""


class RememberBatch(TypedDict, total=False):
    """Memories to save as one change. If one is refused, none is saved."""
    scope: str | None
    """The scope of them all."""
    memories: list[Remember]
    """The memories."""
    session: str | None
    """The session that they come from."""


RememberInsight = TypedDict("RememberInsight", {"scope": "str | None", "id": "str", "content": "str | None", "global": "bool"}, total=False)


class Remembered(TypedDict):
    """The result of a save."""
    memory: Memory
    """The memory as stored."""
    created: bool
    """False if the same memory was there already."""
    similar: list[Memory]
    """The memories that it may be changing, closest first. Saving it again with `supersedes` replaces one."""
    displaced: list[Omitted]
    """What no longer fits the opening block because of this save, the new memory included."""
    warnings: list[str]
    """What the author should know."""
    change: str | None
    """The id of the change, if anything changed."""


class RememberedBatch(TypedDict):
    """The result of a batch of saves."""
    memories: list[Memory]
    """The memories as stored, in the order given."""
    created_count: int
    """How many of them were not there already."""
    displaced: list[Omitted]
    """What no longer fits the opening block."""
    warnings: list[str]
    """What the author should know."""
    change: str | None
    """The id of the change, if anything changed."""


class RemoveUser(TypedDict, total=False):
    """A user to remove. Their tokens end at once, and what they shared stays."""
    name: str
    """Their name."""
    erase: bool
    """Erase their private memories and receipts too. Otherwise those return if the user is added again."""


class RenameProject(TypedDict, total=False):
    """A project's new name."""
    project: str
    """Its name or id."""
    name: str
    """Its new name."""


class Resolve(TypedDict, total=False):
    """A decision about a group in the review queue."""
    scope: str | None
    """The group's scope."""
    id: str
    """The item's id."""
    verdict: Verdict
    """The decision."""
    winner: str | None
    """The name or id of the one that stays. By default the newest, though a merge prefers a pinned or named one."""
    content: str | None
    """The text after a merge. By default the winner's for a duplicate, and all the texts for a conflict."""
    session: str | None
    """The session to attribute the change to."""


class Resolved(TypedDict):
    """The result of a decision."""
    memories: list[Memory]
    """The memories that are still live."""
    change: str | None
    """The id of the change, if a memory changed."""


class Restore(TypedDict, total=False):
    """A memory to bring back."""
    scope: str | None
    """The memory's own scope."""
    ref: str
    """Its name or id."""
    session: str | None
    """The session to attribute the change to."""


class Review(TypedDict, total=False):
    """Which part of the review queue to list."""
    scope: str | None
    """The scope whose own memories to list."""
    all: bool
    """List every scope's."""
    type: Concern | None
    """Only items of this type."""
    outdated: list[Citation]
    """The citations that the caller found to have changed."""
    limit: int | None
    """The size of a page."""
    cursor: str | None
    """The `next` of the page before."""


class ReviewItem(TypedDict):
    """Something that a person should decide."""
    id: str
    """A group's own id, or the id of the one memory."""
    type: Concern
    """Why it is here."""
    memories: list[Memory]
    """The one memory, or the group with the oldest first."""
    difference: Difference | None
    """How two of a group differ, unless they say the same."""
    cosine: float | None
    """How close those two are."""


class ReviewQueue(TypedDict):
    """A page of the review queue."""
    items: list[ReviewItem]
    """Stale and expired memories, then groups."""
    next: str | None
    """The cursor of the next page, if there is one."""


class RevokeToken(TypedDict, total=False):
    """A token to end, with the browser logins that came from it."""
    ref: str
    """Its id, or its name if no other token has that."""


Role = Literal[
    "reader",
    "writer",
    "admin",
]


class RunInsights(TypedDict, total=False):
    """Where to look for patterns."""
    scope: str | None
    """The scope to look in."""
    all: bool
    """Look in every scope."""


Section = Literal[
    "note",
    "preload",
    "always",
    "index",
    "recall",
    "rule",
    "pitfall",
    "work",
]


class SessionEventPrompt(TypedDict, total=False):
    """The person spoke."""
    type: Required[Literal["prompt"]]
    text: Required[str]
    """What they typed."""
    id: str | None
    """The host's id for the turn (prompts, replies, failed turns) or for the tool call (the rest), if it has one."""
    at: str | None
    """When it happened. Absent means now."""
    origin: Origin
    """Where it happened."""


class SessionEventReply(TypedDict, total=False):
    """The agent ended its turn."""
    type: Required[Literal["reply"]]
    text: Required[str]
    """Its last message."""
    id: str | None
    """The host's id for the turn (prompts, replies, failed turns) or for the tool call (the rest), if it has one."""
    at: str | None
    """When it happened. Absent means now."""
    origin: Origin
    """Where it happened."""


class SessionEventTurnFailed(TypedDict, total=False):
    """The turn ended in an error."""
    type: Required[Literal["turn_failed"]]
    error: Required[str]
    """What the host reported."""
    id: str | None
    """The host's id for the turn (prompts, replies, failed turns) or for the tool call (the rest), if it has one."""
    at: str | None
    """When it happened. Absent means now."""
    origin: Origin
    """Where it happened."""


class SessionEventCommandFailed(TypedDict, total=False):
    """A shell command failed."""
    type: Required[Literal["command_failed"]]
    command: Required[str]
    """The command line."""
    output: Required[str]
    """What it printed."""
    id: str | None
    """The host's id for the turn (prompts, replies, failed turns) or for the tool call (the rest), if it has one."""
    at: str | None
    """When it happened. Absent means now."""
    origin: Origin
    """Where it happened."""


class SessionEventCommandSucceeded(TypedDict, total=False):
    """A shell command succeeded."""
    type: Required[Literal["command_succeeded"]]
    command: Required[str]
    """The command line."""
    output: str
    """What it printed. A pipe can hide a failure from the exit status, but not from this."""
    id: str | None
    """The host's id for the turn (prompts, replies, failed turns) or for the tool call (the rest), if it has one."""
    at: str | None
    """When it happened. Absent means now."""
    origin: Origin
    """Where it happened."""


class SessionEventSummarised(TypedDict, total=False):
    """The host has summarised the conversation so far."""
    type: Required[Literal["summarised"]]
    summary: Required[str]
    """What a model wrote, which is never the user's word."""
    id: str | None
    """The host's id for the turn (prompts, replies, failed turns) or for the tool call (the rest), if it has one."""
    at: str | None
    """When it happened. Absent means now."""
    origin: Origin
    """Where it happened."""


class SessionEventRead(TypedDict, total=False):
    """The agent read files. Nothing is stored for it."""
    type: Required[Literal["read"]]
    paths: Required[list[str]]
    """As for an edit."""
    id: str | None
    """The host's id for the turn (prompts, replies, failed turns) or for the tool call (the rest), if it has one."""
    at: str | None
    """When it happened. Absent means now."""
    origin: Origin
    """Where it happened."""


class SessionEventEdited(TypedDict, total=False):
    """The agent wrote to files."""
    type: Required[Literal["edited"]]
    paths: Required[list[str]]
    """Relative to the checkout, where they are inside it."""
    id: str | None
    """The host's id for the turn (prompts, replies, failed turns) or for the tool call (the rest), if it has one."""
    at: str | None
    """When it happened. Absent means now."""
    origin: Origin
    """Where it happened."""


SessionEvent = SessionEventPrompt | SessionEventReply | SessionEventTurnFailed | SessionEventCommandFailed | SessionEventCommandSucceeded | SessionEventSummarised | SessionEventRead | SessionEventEdited


class SessionSettings(TypedDict):
    """The settings in force for a session."""
    mute: dict[str, list[str]]
    """Memories hidden from its context, recall and reads."""
    preload: dict[str, list[str]]
    """Memories whose whole text it gets."""
    budget: dict[str, int]
    """Characters in its opening block."""


class SessionSummary(TypedDict):
    """A session in brief."""
    id: str
    """The caller's own id for it."""
    handle: str
    """The short id that its blocks show."""
    scope: str
    """The name of its project, or `global`."""
    model: str | None
    """The model that it last used."""
    started_at: str
    """When it first asked for context."""
    active_at: str
    """When it last did."""
    compactions: int
    """How often it has been compacted."""
    delivery_count: int
    """How many blocks it has been given."""
    title: str | None
    """Its task, in the user's words. This and what follows are there if it was captured or imported."""
    host: str | None
    """The program that ran its agent."""
    branch: str | None
    """The git branch that it was last on."""
    files: list[str]
    """The files that it edited, from the repository's root, the latest last."""
    commits: list[str]
    """Its commits, each as a short hash and a subject."""
    outcome: str | None
    """The conclusions of the agent's last reply."""
    open: list[str]
    """What it left open."""


class Sessions(TypedDict):
    """A page of sessions."""
    sessions: list[SessionSummary]
    """The sessions."""
    next: str | None
    """The cursor of the next page, if there is one."""


class Show(TypedDict, total=False):
    """Memories to read."""
    scope: str | None
    """The scope to read from."""
    all: bool
    """Look in every scope. A name then gives each scope's live memory of that name."""
    refs: list[str]
    """Their names or ids."""
    session: str | None
    """The session that is reading. Its mutes apply, and its receipt lists the reads."""
    peek: bool
    """Record nothing."""
    outdated: list[Citation]
    """Citations whose files have changed or gone."""


class ShowInsight(TypedDict, total=False):
    """One insight, in any status."""
    scope: str | None
    """Its scope."""
    id: str
    """Its id."""


class ShowSession(TypedDict, total=False):
    """Whose receipt to give."""
    session: str
    """The session's id or handle."""


class Shown(TypedDict):
    """Memories, in the order asked for."""
    memories: list[Memory]
    """The memories."""


class Sighting(TypedDict):
    """One time that a memory was sent."""
    session: str
    """The session's id."""
    delivery: str
    """The block's id."""
    at: str
    """When it was sent."""
    digest: str
    """The digest of the content that was sent."""


Source = Literal[
    "default",
    "config",
    "environment",
    "model",
    "session",
]


Standing = Literal[
    "in_block",
    "in_index",
    "on_recall",
    "omitted",
    "other_project",
    "superseded",
    "trashed",
]


State = Literal[
    "live",
    "superseded",
    "trashed",
]


class Stats(TypedDict):
    """Counts for the caller's sessions in one project, as far as their receipts are kept."""
    sessions: int
    """How many sessions there have been."""
    characters: int
    """How many characters they were sent."""
    tokens: int
    """An estimate of the same in tokens."""
    rules: int
    """How many standing rules are in force."""
    pitfalls: list[Mistakes]
    """The pitfalls that are in force, the weightiest first."""
    since: str
    """The oldest time that receipts are kept for. A week that began before it lacks some of its tokens."""
    weeks: list[Week]
    """The figures by week, oldest first."""
    distil: DistilStats
    """What the distil job has made and spent."""


class Status(TypedDict):
    """The state of the store and of one scope."""
    store: str
    """Where the store is."""
    store_bytes: int
    """Its size on disk."""
    scope: str
    """The name of the project, or `global`."""
    tiers: list[Tier]
    """The scope's live memories in each tier."""
    expired: int
    """How many of them have expired."""
    embedding_model: str | None
    """The embedding model, if one is configured."""
    embedding_ready: bool
    """Whether it can be used without a download."""
    unembedded: int
    """How many memories in the store are waiting for a vector."""
    model: str | None
    """The language model."""
    model_key: str | None
    """Its key, which patterns and overlays match."""
    notes: list[Included]
    """The notes that it would load."""
    block_chars: int
    """The size of the opening block."""
    budget: int
    """The most that it may be: the budget, or `cap` if that is lower."""
    cap: Budget | None
    """The cap of the host of the caller's latest session here, if it is no higher than the budget."""
    index_chars: int
    """The size of the whole index."""
    index_budget: int
    """The part of the budget that is guaranteed to the index."""
    unplaced: int
    """How many memories do not fit the block."""
    to_review: int
    """How many items wait for review, counted up to 100."""
    warnings: list[str]
    """What the user should know."""


class SuggestInsights(TypedDict, total=False):
    """Asks for the insights that are worth applying."""
    scope: str | None
    """The scope whose own insights to suggest."""
    all: bool
    """Suggest every scope's."""


Surface = Literal[
    "library",
    "cli",
    "hook",
    "mcp",
    "http",
    "web",
    "job",
]


class SwitchCapture(TypedDict, total=False):
    """A switch for the caller's own capture: the session's if one is named, else the project's."""
    scope: str | None
    """The project."""
    session: str | None
    """The session's id or handle."""
    enabled: bool | None
    """Absent changes nothing."""
    list: bool
    """Whether to fill in `switched_off`."""


class Tier(TypedDict):
    """How full a tier is."""
    load: Load
    """The tier."""
    count: int
    """Its live memories that have not expired."""
    limit: int | None
    """Its cap, if it has one."""


class Token(TypedDict):
    """A token's rights. Its secret is shown once, and only a digest of that is kept."""
    id: str
    """Names it in lists and logs. It is no secret."""
    name: str
    """What it is for, such as `laptop`."""
    user: str
    """The user that it acts as."""
    role: Role
    """What it may do."""
    projects: list[str] | None
    """The only projects that it sees, beside `global`. Absent means all."""
    rate_limit: int | None
    """The most requests in a minute, on each server."""
    created_at: str
    """When it was made."""
    expires_at: str | None
    """When it stops working."""


class TokenCreated(TypedDict):
    """A new token."""
    token: str
    """The secret, for `Authorization: Bearer`. It cannot be shown again."""
    id: str
    """Names it in lists and logs. It is no secret."""
    name: str
    """What it is for, such as `laptop`."""
    user: str
    """The user that it acts as."""
    role: Role
    """What it may do."""
    projects: list[str] | None
    """The only projects that it sees, beside `global`. Absent means all."""
    rate_limit: int | None
    """The most requests in a minute, on each server."""
    created_at: str
    """When it was made."""
    expires_at: str | None
    """When it stops working."""


class TokenRevoked(TypedDict):
    """The result of revoking a token."""
    revoked: Token
    """The token that no longer works."""


class Tokens(TypedDict):
    """A page of tokens."""
    tokens: list[Token]
    """The tokens, expired ones included."""
    next: str | None
    """The cursor of the next page, if there is one."""


class Undo(TypedDict, total=False):
    """A change to reverse."""
    scope: str | None
    """A scope that it changed."""
    change: str | None
    """Its id. By default, the caller's last explicit change in the scope that still stands."""
    session: str | None
    """The session to attribute the reversal to."""


class Undone(TypedDict):
    """The result of an undo."""
    undone: Change
    """The change that was reversed."""
    change: str | None
    """The id of the reversal, which can itself be undone."""


Unit = Literal[
    "chars",
    "utf16",
    "bytes",
]


class User(TypedDict):
    """A member of the organisation."""
    name: str
    """The name that history shows."""
    tokens: int
    """How many tokens they have."""


class UserAdded(TypedDict):
    """The result of adding a user."""
    user: User
    """The user."""
    created: bool
    """False if they were there already."""


class UserRemoved(TypedDict):
    """The result of removing a user."""
    user: User
    """The user as they were."""
    erased: int
    """How many private memories were erased."""
    pending: bool
    """Whether their bytes are still in the store's files, because a reader is using them."""
    warnings: list[str]
    """Where the erased bytes may still be, and why."""


class Users(TypedDict):
    """A page of users."""
    users: list[User]
    """The users, by name."""
    next: str | None
    """The cursor of the next page, if there is one."""


Verdict = Literal[
    "keep",
    "merge",
    "supersede",
    "reopen",
]


Visibility = Literal[
    "shared",
    "private",
]


class Week(TypedDict):
    """One week's figures."""
    start: str
    """The date of its Monday."""
    tokens: int
    """An estimate of the tokens sent."""
    repeats: int
    """How often a known mistake was made again, among the latest 30 cases of each pitfall not dismissed."""


class Whoami(TypedDict):
    """A request for the caller's identity."""


class Why(TypedDict, total=False):
    """A memory to account for."""
    scope: str | None
    """The scope that the model works in."""
    ref: str
    """The memory's name or id."""
    session: str | None
    """Answer for this session rather than for a new one."""
    model: str | None
    """Answer for this model."""
    cap: Budget | None
    """Answer for a host that accepts at most this much at once."""
    outdated: list[Citation]
    """Citations whose files have changed or gone."""
