// Generated from docs/openapi.json by sdk/generate.py. Do not edit.

export type Action =
  | "remember"
  | "edit"
  | "confirm"
  | "forget"
  | "erase"
  | "restore"
  | "consolidate"
  | "import"
  | "link"
  | "merge"
  | "supersede"
  | "fade"
  | "capture"
  | "distil"
  | "undo";

/** What the jobs have done. */
export interface Activity {
  /** One for each job, apart from one that is off and has never run. */
  jobs: Array<JobActivity>;
  /** Whether a process is running them now. */
  running: boolean;
}

/** A user to add. */
export interface AddUser {
  /** The name that history shows, such as an email address. */
  name?: string;
}

/** What a change did to one memory. A creation has no `before`; an erased memory has neither side. */
export interface BeforeAndAfter {
  /** The memory's id. */
  id: string;
  /** The memory before the change. */
  before: Memory | null;
  /** The memory after it. */
  after: Memory | null;
}

/** How far an importer has read a transcript. It is dropped when anything that it vouches for may have gone. */
export interface Bookmark {
  /** The importer's key for the file. */
  source?: string;
  /** The session in the file. */
  session?: string;
  /** Whatever the importer needs to go on from there. */
  place?: unknown;
}

/** An amount of rendered text. */
export interface Budget {
  /** How many units. */
  limit: number;
  /** What is counted. */
  unit: Unit;
}

/** Who is calling. */
export interface Caller {
  /** The name of their organisation. */
  organisation: string;
  /** The user that changes are attributed to. */
  user: string;
  /** What they may do. */
  role: Role;
  /** The token that they called with, if they used one. */
  token: Token | null;
  /** The version of Lorebook that answered. */
  version: string;
}

/** What has happened in a session, in order. An event that was stored before is skipped. */
export interface Capture {
  /** The session's project. */
  scope?: string | null;
  /** The host's id for the session. */
  session?: string;
  /** The events. Private text and Lorebook's own output are left out of them, and secrets are masked. */
  events?: Array<SessionEvent>;
  /** A conversation as `context` takes it. Its prompts and final replies come before `events`. Words that one side
  repeats are stored once, so the list may be sent again as it grows or is trimmed. */
  messages?: Array<unknown>;
}

/** Whether capture is on. */
export interface CaptureState {
  /** The name of the project, or `global`. */
  scope: string;
  /** Whether events would be stored. */
  enabled: boolean;
  /** Whether the `capture.enabled` setting turns it off. */
  off_everywhere: boolean;
  /** Whether the project's switch does. */
  off_for_project: boolean;
  /** Whether the session's switch does. */
  off_for_session: boolean;
  /** On request, the id of each project and the handle of each session in which the caller has turned it off. */
  switched_off?: Array<string>;
}

/** The result of a capture. */
export interface Captured {
  /** The ids of the new memories. */
  stored: Array<string>;
  /** The ids of the errors that now have a fix. */
  fixed: Array<string>;
  /** How many secrets were masked. */
  redacted: number;
}

/** One entry of the audit log. */
export interface Change {
  /** What `undo` takes. */
  id: string;
  /** When it was made. */
  at: string;
  /** What it did. */
  action: Action;
  /** The user that it was made by or for. */
  actor: string;
  /** The way in that it came through. */
  surface: Surface;
  /** The session that it was made in. */
  session: string | null;
  /** The change that it reversed. */
  undoes: string | null;
  /** The change that reversed it. */
  undone_by: string | null;
  /** Whether a later change to one of `memories` has to be undone before this one can be. */
  overtaken: boolean;
  /** How many memories it changed. */
  count: number;
  /** The last 20 of them. */
  memories: Array<BeforeAndAfter>;
}

/** The result of changing one memory. */
export interface Changed {
  /** The memory as it is now. */
  memory: Memory;
  /** What no longer fits the opening block because of the change. */
  displaced: Array<Omitted>;
  /** What the author should know. */
  warnings: Array<string>;
  /** The id of the change, if anything changed. */
  change: string | null;
}

/** A page of the audit log. */
export interface Changes {
  /** The changes, newest first. */
  changes: Array<Change>;
  /** The cursor of the next page, if there is one. */
  next: string | null;
}

/** A file that a memory rests on, as it was when the memory was saved or confirmed. */
export interface Citation {
  /** Relative to the project's folder if the file is inside it, else absolute. */
  path: string;
  /** The SHA-256 of the file, in hex. */
  digest: string;
}

export type Code =
  | "memory_scope_required"
  | "memory_scope_unknown"
  | "memory_scope_full"
  | "memory_not_found"
  | "memory_empty"
  | "memory_too_long"
  | "memory_name_invalid"
  | "memory_name_taken"
  | "memory_description_invalid"
  | "memory_version_conflict"
  | "memory_contains_secret"
  | "project_name_invalid"
  | "project_name_taken"
  | "project_not_empty"
  | "change_not_found"
  | "insight_not_found"
  | "review_item_not_found"
  | "session_not_found"
  | "invalid_context_settings"
  | "invalid_messages"
  | "invalid_setting"
  | "invalid_input"
  | "file_error"
  | "unknown_format"
  | "model_unavailable"
  | "hook_failed"
  | "store_busy"
  | "store_unavailable"
  | "store_too_new"
  | "unauthorized"
  | "forbidden"
  | "foreign_origin"
  | "token_not_found"
  | "user_not_found"
  | "not_supported"
  | "method_not_allowed"
  | "request_too_large"
  | "request_timeout"
  | "idempotency_key_reused"
  | "already_applied"
  | "rate_limited"
  | "overloaded"
  | "server_unreachable"
  | "internal_error";

export type Concern =
  | "conflict"
  | "duplicate"
  | "stale"
  | "expired";

/** A memory that still holds. */
export interface Confirm {
  /** The memory's own scope. */
  scope?: string | null;
  /** Its name or id. */
  ref?: string;
  /** Refuse unless it is still at this version. */
  if_version?: number | null;
  /** Its cited files as they are now. Absent keeps the recorded digests. */
  cites?: Array<Citation> | null;
  /** The session to attribute the change to. */
  session?: string | null;
}

/** Deletes and saves that stand or fall together. */
export interface Consolidate {
  /** The scope of them all. */
  scope?: string | null;
  /** The memories to move to the trash. */
  delete?: Array<Deletion>;
  /** The memories to save once those have gone. */
  save?: Array<Remember>;
  /** The session to attribute the change to. */
  session?: string | null;
}

/** The result of a consolidation. */
export interface Consolidated {
  /** The memories now in the trash. */
  deleted: Array<Memory>;
  /** The memories saved. */
  saved: Array<Memory>;
  /** What no longer fits the opening block. */
  displaced: Array<Omitted>;
  /** What the author should know. */
  warnings: Array<string>;
  /** The id of the change, if anything changed. */
  change: string | null;
}

/** What is due to the model. */
export interface Context {
  /** The block to append to the conversation, or `""` for nothing. */
  text: string;
  /** With `messages`, the message to append, if any. It is for the model only: do not show it to the user. */
  message: unknown;
  /** The name of the project, or `global`. */
  scope: string;
  /** What sort of block `text` is. */
  kind: DeliveryKind | null;
  /** The id that the block carries. */
  delivery: string | null;
  /** The session's handle, which any request accepts in place of its id. */
  handle: string | null;
  /** The model that it was built for. */
  model: string | null;
  /** The memories in `text`. */
  included: Array<Included>;
  /** The ids of the memories that `text` withdraws. */
  removed: Array<string>;
  /** The memories left out of the model's view, each with its reason. */
  omitted: Array<Omitted>;
  /** How many memories are in `text`. */
  included_count: number;
  /** How many of those are inherited from `global`. */
  inherited_count: number;
  /** How many global memories the project overrides. */
  overridden_count: number;
  /** The settings in force, each with its source. */
  settings: SessionSettings;
  /** What the user should know, such as memories that are about to expire. */
  warnings: Array<string>;
}

/** Which memories to count. */
export interface CountMemories {
  /** The scope. Its live memories are counted with those that it inherits. */
  scope?: string | null;
  /** Only those in this state. */
  state?: State;
}

/** A request for a code that logs a browser in with the caller's rights. */
export type CreateLogin = Record<string, never>;

/** A project to create. */
export interface CreateProject {
  /** Its name. Optional with a key. */
  name?: string | null;
  /** An application's own id for it. The project that already has this key is returned instead. */
  key?: string | null;
}

/** A token to create. */
export interface CreateToken {
  /** What it is for, such as `laptop`. */
  name?: string;
  /** The user that it acts as; the caller by default. */
  user?: string | null;
  /** By default `admin` for the caller's own token with no list of projects, else `writer`. */
  role?: Role | null;
  /** The names or ids of the only projects that it sees. Absent means all. */
  projects?: Array<string> | null;
  /** The most requests in a minute, on each server. */
  rate_limit?: number | null;
  /** When it stops working; never by default. A date means its start, in UTC. */
  expires_at?: Date | string | null;
}

/** A project to delete. */
export interface DeleteProject {
  /** Its name, its id, or `key:` and its key. */
  project?: string;
  /** Erase its memories too. Without this, a project that has any is refused. */
  erase?: boolean;
}

/** One delete in a consolidation. */
export interface Deletion {
  /** The memory's name or id. */
  ref?: string;
  /** Refuse everything unless it is still at this version. */
  if_version?: number | null;
}

/** One block that a session was given. */
export interface Delivery {
  /** The id that the block carries. */
  id: string;
  /** What it was. */
  kind: DeliveryKind;
  /** When it was made. */
  at: string;
  /** The model that it was made for. */
  model: string | null;
  /** The size of the whole block. */
  chars: number;
  /** A digest of the whole block, by which it is recognised in a message list. */
  digest: string;
  /** The size of the index in the view that it brought the model to. */
  index_chars: number;
  /** What it carried. */
  included: Array<Included>;
  /** The ids of the memories that it withdrew. */
  removed: Array<string>;
  /** What the view left out. */
  omitted: Array<Omitted>;
}

export type DeliveryKind =
  | "opening"
  | "update"
  | "recall";

export type Difference =
  | "negation"
  | "number"
  | "name"
  | "wording";

/** The distil job's figures. Its tokens are those of the whole organisation. */
export interface DistilStats {
  /** Whether a provider is set. */
  is_on: boolean;
  /** How many of the project's live memories it has worded. */
  memories: number;
  /** The tokens spent today, by UTC. */
  tokens_today: number;
  /** The most that a day may take. */
  daily_tokens: number;
  /** The tokens ever spent. */
  tokens: number;
}

/** Changes to a memory. What is absent stays as it is. */
export interface Edit {
  /** The memory's own scope. */
  scope?: string | null;
  /** Its name or id. */
  ref?: string;
  /** Refuse unless it is still at this version. */
  if_version?: number | null;
  /** Its new text, or with `overlay` that model's added text. */
  content?: string | null;
  /** A model whose overlay `content` sets. Empty content removes the overlay. */
  overlay?: string | null;
  /** Its new name. Empty removes it. */
  name?: string | null;
  /** Its new description. Empty removes it. */
  description?: string | null;
  /** Its new tier. */
  load?: Load | null;
  /** Its new kind. */
  kind?: Kind | null;
  /** Its new block. */
  block?: string | null;
  /** Replaces its tags. */
  tags?: Array<string> | null;
  /** Its new importance. */
  importance?: number | null;
  /** Pins or unpins it. */
  pinned?: boolean | null;
  /** Replaces its model patterns. */
  models?: Array<string> | null;
  /** Replaces its citations. */
  cites?: Array<Citation> | null;
  /** The globs of the files that it comes with. */
  paths?: Array<string> | null;
  /** Replaces its metadata. */
  metadata?: Record<string, unknown> | null;
  /** Its new expiry date, or a span from now such as `30d`. Empty removes it. */
  expires_at?: string | null;
  /** Its new outcome. */
  outcome?: Outcome | null;
  /** Its new visibility. */
  visibility?: Visibility | null;
  /** The session to attribute the change to. */
  session?: string | null;
  /** Accept text that seems to hold a secret. */
  allow_secret?: boolean;
}

/** How much to embed. */
export interface Embed {
  /** The most memories to embed in this call. */
  limit?: number | null;
}

/** The result of embedding. */
export interface Embedded {
  /** How many memories got their vectors. */
  embedded: number;
  /** How many are still waiting. */
  remaining: number;
}

/** A failure, in words that a person or a model can act on. */
export interface ErrorBody {
  /** What kind of failure it is. */
  code: Code;
  /** What happened. */
  message: string;
  /** What to do next. */
  hint: string;
}

export type Event =
  | "turn"
  | "step"
  | "compact";

/** Whether a memory reaches the model. */
export interface Explanation {
  /** The memory. */
  memory: Memory;
  /** Whether the opening block carries its text or its index line. */
  delivered: boolean;
  /** How it stands. */
  standing: Standing;
  /** If it is omitted, why. */
  reason: Reason | null;
  /** The same, in a sentence or two. */
  explanation: string;
  /** The command that would get it to the model, or else the `why` to ask next. */
  fix: string | null;
  /** The latest blocks that carried it, newest first. */
  deliveries: Array<Sighting>;
}

/** One page of an export. */
export interface Export {
  /** The scope whose own memories to export. */
  scope?: string | null;
  /** Export the whole store, with its history and receipts. */
  all?: boolean;
  /** Put the caller's private memories in one scope's export. That of the whole store always has them. */
  include_private?: boolean;
  /** The `next` of the page before. */
  cursor?: string | null;
}

/** A page of an export. */
export interface Exported {
  /** The records, in the native format. */
  records: Array<unknown>;
  /** How many private memories were left out of this page. */
  left_out: number;
  /** The cursor of the next page, if there is one. */
  next: string | null;
}

/** What time will do to a memory that nobody uses. */
export interface Fading {
  /** Its importance from when that was last set until it has faded. Empty if it does not fade. */
  curve: Array<ImportanceAt>;
  /** Its half-life, if it fades. */
  half_life_hours: number | null;
  /** When it counts, or came to count, as faded. */
  fades_at: string | null;
  /** When it expires, or did. Only unpinned `always` and `index` memories do. */
  expires_at: string | null;
}

/** A shell command that failed. */
export interface Failure {
  /** The command line. */
  command?: string;
  /** What it printed. */
  output?: string;
}

/** One rating of an insight. */
export interface Feedback {
  /** The rating. */
  rating: Rating;
  /** Why. */
  comment?: string | null;
  /** Who gave it. A user's new rating replaces their last. */
  user?: string | null;
  /** When it was given. */
  at: string;
}

/** A folder on the caller's disk. */
export interface Folder {
  /** Absolute, with links resolved. */
  path?: string;
  /** The repository's remote as `host/path`, with no credentials. */
  remote?: string | null;
  /** The id that the repository keeps in its git folder, which outlasts a change of its path or its remote. */
  marker?: string | null;
  /** When the repository came to this disk, if the caller knows. It is not stored. */
  created_at?: string | null;
}

/** A memory to remove. */
export interface Forget {
  /** The memory's own scope. */
  scope?: string | null;
  /** Its name or id. */
  ref?: string;
  /** Refuse unless it is still at this version. */
  if_version?: number | null;
  /** Destroy every version of it. This cannot be undone. */
  erase?: boolean;
  /** Leave the rewriting of the store's files to an erasure that follows. */
  defer?: boolean;
  /** The session to attribute the change to. */
  session?: string | null;
}

/** The memories to forget, which are those that meet every condition. At least one is needed. */
export interface ForgetMany {
  /** Their own scope. */
  scope?: string | null;
  /** Look in every scope. */
  all?: boolean;
  /** Only those that came from the session with this id or handle. */
  from_session?: string | null;
  /** Only those from this time on. */
  since?: string | null;
  /** Only those up to this time. */
  until?: string | null;
  /** Only those in the trash. */
  trash?: boolean;
  /** Destroy every version of them. This cannot be undone. */
  erase?: boolean;
  /** Count them, and change nothing. */
  dry_run?: boolean;
}

/** The result of removing a memory. */
export interface Forgotten {
  /** The memory's id. */
  id: string;
  /** The memory in the trash. Absent once erased. */
  memory: Memory | null;
  /** Whether it was destroyed. */
  erased: boolean;
  /** Whether its bytes are still in the store's files, because a reader is using them. */
  pending: boolean;
  /** Other memories that quote or state the erased text, and those that it replaced. */
  quoted_by: Array<Mention>;
  /** Where the erased bytes may still be, and why. */
  warnings: Array<string>;
  /** The id of the change. */
  change: string | null;
}

/** The result of forgetting in bulk. */
export interface ForgottenMany {
  /** How many memories went, or in a dry run would go. */
  count: number;
  /** Whether they were destroyed. */
  erased: boolean;
  /** Whether their bytes are still in the store's files. */
  pending: boolean;
  /** Where the erased bytes may still be, and why. */
  warnings: Array<string>;
  /** The id of the change. */
  change: string | null;
}

/** How much of the jobs' past to give. */
export interface GetActivity {
  /** The most runs for each job. By default, all 168 that are kept. */
  limit?: number | null;
}

/** A request for what a model should be told now. */
export interface GetContext {
  /** The scope, with what it inherits. */
  scope?: string | null;
  /** The conversation. Without one, this is a preview and records nothing. */
  session?: string | null;
  /** The moment; `turn` by default. Not with `messages`. */
  event?: Event | null;
  /** The conversation so far, in the format of Anthropic Messages, Chat Completions or Responses. */
  messages?: Array<unknown> | null;
  /** What the user has just said, to recall against. With `messages`, the last user turn by default. */
  prompt?: string | null;
  /** A command that has just failed. If it failed so before and was fixed, the fix is added. */
  failure?: Failure | null;
  /** The model's id. It stays with the session. */
  model?: string | null;
  /** Names to hide. They stay with the session. */
  mute?: Array<string> | null;
  /** Names whose whole text to send. They stay with the session. */
  preload?: Array<string> | null;
  /** Characters in the opening block. It stays with the session. */
  budget?: number | null;
  /** The most that the host accepts at once. */
  cap?: Budget | null;
  /** Whether a subagent is asking. It gets nothing unless `context.subagents` is on. */
  subagent?: boolean;
  /** Citations whose files have changed or gone. */
  outdated?: Array<Citation>;
}

/** The memory whose fading to describe. */
export interface GetFading {
  /** The scope to read from. */
  scope?: string | null;
  /** Its name or id. */
  ref?: string;
}

/** Which project to get. */
export interface GetProject {
  /** Its name, its id, `key:` and its key, or `global`. */
  scope?: string | null;
}

/** Which session to get. */
export interface GetSession {
  /** The session's id or handle. */
  session?: string;
}

/** Which project's figures to give. */
export interface GetStats {
  /** Its name or id. */
  scope?: string | null;
}

/** What to describe. */
export interface GetStatus {
  /** The scope. */
  scope?: string | null;
  /** The language model to list notes for. By default the configured one, else the one last seen. */
  model?: string | null;
  /** Citations whose files have changed or gone. */
  outdated?: Array<Citation>;
}

/** Which changes to list. */
export interface History {
  /** The scope whose changes to list. */
  scope?: string | null;
  /** List every scope's. */
  all?: boolean;
  /** Only the changes to the memory with this name or id. */
  ref?: string | null;
  /** The size of a page. */
  limit?: number | null;
  /** The `next` of the page before. */
  cursor?: string | null;
}

/** One batch of an import. */
export interface Import {
  /** Where the memories go. Without it, each goes to the scope that it names. */
  scope?: string | null;
  /** The records. */
  records?: Array<ImportRecord>;
  /** Whether they come from an export of a whole store, to be restored as they were. */
  restore?: boolean;
  /** Make the new memories private, whatever they say. Not for a restore. */
  private?: boolean;
  /** Move a memory that is here already to the `load` given beside its record. */
  move_existing?: boolean;
  /** The `change` of an earlier batch, so that the whole import is undone as one. */
  change?: string | null;
  /** Report what would happen, and store nothing. */
  dry_run?: boolean;
  /** In a dry run, whether `scope` may be a project that does not exist yet. */
  new_scope?: boolean;
  /** In a dry run, records of earlier batches that bear on this one. They are taken first, and not counted. */
  earlier?: Array<ImportRecord>;
  /** How far transcripts have been read, once these records are in. */
  bookmarks?: Array<Bookmark>;
  /** The `renamed` of the batch before, if it is from the same export. */
  renamed?: Record<string, string>;
}

/** One record of an import. */
export interface ImportRecord {
  /** Its line in the source. */
  line?: number;
  /** How many records just like it came before it in the source. */
  occurrence?: number;
  /** The record, in the native format. */
  record?: unknown;
  /** The tier for a new memory, whatever the record says. */
  load?: Load | null;
  /** Its file, if an edit there should update the memory. */
  note?: NoteFile | null;
}

/** A point of a fading curve. */
export interface ImportanceAt {
  /** When. */
  at: string;
  /** From 0 to 1. */
  importance: number;
}

/** The result of an import. */
export interface Imported {
  /** How many memories went in. */
  imported: number;
  /** How many were brought up to date with an edited file. */
  updated: number;
  /** How many were there already, or had been erased. */
  unchanged: number;
  /** How many secrets were masked. */
  redacted: number;
  /** How many did not fit a capped tier, and went in as `search`. */
  demoted: number;
  /** The records that were left out. */
  refused: Array<Refusal>;
  /** What the user should know. */
  warnings: Array<string>;
  /** The id of the change, if anything changed. */
  change: string | null;
  /** The export's projects that have another name here, such as the namesake of another repository. */
  renamed?: Record<string, string>;
  /** In a dry run, the records that would be new, since a later batch cannot see them. */
  rehearsed?: Array<Rehearsed>;
}

/** A memory that a block carries. */
export interface Included {
  /** The memory's id. */
  id: string;
  /** Its name, if it has one. */
  name: string | null;
  /** The name of its project, or `global`. */
  scope: string;
  /** Where in the block it is. */
  section: Section;
  /** The size of its content, overlay included. */
  chars: number;
  /** The first 12 hex digits of the SHA-256 of its content, overlay included. */
  digest: string;
  /** A digest of the line that the model saw, marks included. */
  line_digest: string;
  /** Whether it was marked as possibly stale. */
  stale: boolean;
}

/** A pattern, with its evidence and what to do about it. */
export interface Insight {
  /** Fixed for the insight's life. */
  id: string;
  /** The name of its project, or `global`. */
  scope: string;
  /** What sort of pattern it is. */
  type: InsightType;
  /** Where it is in its life. */
  status: InsightStatus;
  /** What it is about, in one line. */
  title: string;
  /** One line that an agent can follow. */
  instruction: string;
  /** The heading that the instruction goes under. */
  section: string;
  /** From 0.1 to 0.99, after feedback. */
  confidence: number;
  /** From 0 to 10. */
  impact: number;
  /** How many memories, or for a memory of high value how many uses, bear it out. */
  count: number;
  /** How many sessions those came from. */
  session_count: number;
  /** The share of known outcomes that were good. */
  success_rate: number | null;
  /** The ids of the newest 100 of its memories. */
  evidence: Array<string>;
  /** Their sessions. */
  sessions: Array<string>;
  /** A few different pieces of their text. */
  samples: Array<string>;
  /** Their tags. */
  tags: Array<string>;
  /** For an error, the newest fix that was seen. */
  fix: string | null;
  /** Other projects that have found the same. It is then worth saving as a global memory. */
  also_in: Array<string>;
  /** What people thought of it, oldest first. */
  feedback: Array<Feedback>;
  /** When it was first found. */
  created_at: string;
  /** When its evidence, scores or status last changed. */
  updated_at: string;
}

/** The result of looking for patterns. */
export interface InsightCounts {
  correction_pattern?: number;
  decision_pattern?: number;
  high_value_memory?: number;
  pitfall?: number;
  recurring_error?: number;
  standing_rule?: number;
  /** How many of them are new. */
  new: number;
  /** What could not be done, and why. */
  warnings: Array<string>;
}

/** An insight that has become a memory. */
export interface InsightRemembered {
  /** The insight, now applied. */
  insight: Insight;
  /** The memory as stored. */
  memory: Memory;
  /** False if the same memory was there already. */
  created: boolean;
  /** The memories that it may be changing, closest first. Saving it again with `supersedes` replaces one. */
  similar: Array<Memory>;
  /** What no longer fits the opening block because of this save, the new memory included. */
  displaced: Array<Omitted>;
  /** What the author should know. */
  warnings: Array<string>;
  /** The id of the change, if anything changed. */
  change: string | null;
}

export type InsightStatus =
  | "active"
  | "applied"
  | "dismissed"
  | "retired";

export type InsightType =
  | "recurring_error"
  | "decision_pattern"
  | "correction_pattern"
  | "high_value_memory"
  | "pitfall"
  | "standing_rule";

/** Insights by impact, then confidence. */
export interface Insights {
  /** The insights. */
  insights: Array<Insight>;
  /** The cursor of the next page, if there is one. */
  next: string | null;
}

export type Job =
  | "embed"
  | "fade"
  | "dedup"
  | "consolidate"
  | "insights"
  | "distil";

/** What one job has done. */
export interface JobActivity {
  /** The job. */
  job: Job;
  /** The hours between its runs. Embedding runs as needed. */
  every_hours: number | null;
  /** Whether it is due now. */
  due: boolean;
  /** When it next will be, if it is not. */
  next_at: string | null;
  /** Its last run. */
  last: JobRun | null;
  /** How often it has ever run. */
  run_count: number;
  /** How many of those runs failed. */
  failure_count: number;
  /** Everything that it has ever done. */
  totals: Record<string, number>;
  /** Its latest runs, newest first. */
  runs: Array<JobRun>;
}

/** A change that a job made. */
export interface JobChange {
  /** What `undo` takes. A dry run has none. */
  change: string | null;
  /** What it did. */
  action: Action;
  /** The name of the scope that it was made in. */
  scope: string;
  /** The ids of the memories that it trashed, superseded or distilled. */
  memories: Array<string>;
  /** The start of the first one's text. */
  text: string;
}

/** One run of one job. */
export interface JobRun {
  /** The job. */
  job: Job;
  /** When it started. */
  at: string;
  /** How long it took. */
  milliseconds: number;
  /** What it did. */
  counts: Record<string, number>;
  /** False if it failed or ran out of time. The next run carries on. */
  finished: boolean;
  /** Why it failed. */
  error: ErrorBody | null;
  /** What it had to leave undone, and why. */
  note: string | null;
}

export type Kind =
  | "fact"
  | "preference"
  | "procedure"
  | "decision"
  | "error"
  | "correction"
  | "turn"
  | "scratch";

/** A folder to tie to a project. */
export interface LinkProject {
  /** The project's name or id. */
  project?: string;
  /** The folder. If it was the only folder of another project, that project's memories come along. */
  folder?: Folder;
}

/** Which memories to list. */
export interface List {
  /** The scope to read from. */
  scope?: string | null;
  /** List every scope. */
  all?: boolean;
  /** Only those in this state. */
  state?: State;
  /** Only those of this kind. */
  kind?: Kind | null;
  /** Only those in this tier. */
  load?: Load | null;
  /** Only those in this block. */
  block?: string | null;
  /** Only those with all of these tags. */
  tags?: Array<string>;
  /** Only those whose metadata has each of these keys, with an equal value. */
  metadata?: Record<string, unknown>;
  /** Only those that came from the session with this id or handle. */
  from_session?: string | null;
  /** Only those whose text, name or description holds each of these words. It reads the whole scope, so use `recall`
  for live memories. */
  containing?: string | null;
  /** Only those that the memory with this id took the place of. */
  superseded_by?: string | null;
  /** Only those from this time on. */
  since?: string | null;
  /** Only those up to this time. */
  until?: string | null;
  /** The size of a page. */
  limit?: number | null;
  /** The `next` of the page before. */
  cursor?: string | null;
  /** Citations whose files have changed or gone. */
  outdated?: Array<Citation>;
}

/** Which insights to list. */
export interface ListInsights {
  /** The scope whose own insights to list. */
  scope?: string | null;
  /** List every scope's. */
  all?: boolean;
  /** Only those of this type. */
  type?: InsightType | null;
  /** Only those at this confidence or above. */
  min_confidence?: number | null;
  /** By default, the active ones. */
  status?: InsightStatus;
  /** The size of a page. */
  limit?: number | null;
  /** The `next` of the page before. */
  cursor?: string | null;
}

/** Which projects to list. */
export interface ListProjects {
  /** The size of a page. */
  limit?: number | null;
  /** The `next` of the page before. */
  cursor?: string | null;
}

/** Which sessions to list. */
export interface ListSessions {
  /** Their scope. */
  scope?: string | null;
  /** List every scope's. */
  all?: boolean;
  /** Only those that were active from this time on. */
  since?: string | null;
  /** Only those that had started by this time. */
  until?: string | null;
  /** Only those on this git branch. */
  branch?: string | null;
  /** Only those that edited this file, or one in this folder. */
  file?: string | null;
  /** Only those with this text in their branch, files or commits, or with a turn among its best matches. */
  query?: string | null;
  /** The size of a page. */
  limit?: number | null;
  /** The `next` of the page before. */
  cursor?: string | null;
}

/** Which tokens to list. */
export interface ListTokens {
  /** Only this user's. */
  user?: string | null;
  /** The size of a page. */
  limit?: number | null;
  /** The `next` of the page before. */
  cursor?: string | null;
}

/** Which users to list. */
export interface ListUsers {
  /** The size of a page. */
  limit?: number | null;
  /** The `next` of the page before. */
  cursor?: string | null;
}

/** A page of memories, newest first within each scope. */
export interface Listed {
  /** The memories. */
  memories: Array<Memory>;
  /** The cursor of the next page, if there is one. */
  next: string | null;
}

export type Load =
  | "always"
  | "index"
  | "search";

/** A way into the web page that works once. */
export interface Login {
  /** What to open, after the server's address. */
  path: string;
  /** When it stops working. */
  expires_at: string;
}

/** Which jobs to run, and how. */
export interface Maintain {
  /** Visit only this scope. Embedding always covers the whole store. */
  scope?: string | null;
  /** Run only these. By default, all. */
  jobs?: Array<Job>;
  /** Run as a background process does: only what is due, with no download, and not at all if another is at it. */
  due_only?: boolean;
  /** Stop after about this long. The next run carries on. */
  seconds?: number | null;
  /** Report what would happen, and change nothing. */
  dry_run?: boolean;
}

/** The result of running the jobs. */
export interface Maintained {
  /** One for each job that ran. */
  jobs: Array<JobRun>;
  /** The first 100 changes to memories. */
  changes: Array<JobChange>;
  /** Whether all of this is only what would happen. */
  dry_run: boolean;
}

/** Dismisses an insight, records that the caller has written it to a file, or takes either back. */
export interface MarkInsight {
  /** Its scope. */
  scope?: string | null;
  /** Its id. */
  id?: string;
  /** `dismissed`, `applied` or `active`. */
  status?: InsightStatus;
}

/** One result. */
export interface Match {
  /** Fixed for the memory's life. */
  id: string;
  /** The name of its project, or `global`. */
  scope: string;
  /** Unique among the scope's live memories. */
  name: string | null;
  /** The one line that the index shows. */
  description: string | null;
  /** Its text. */
  content: string;
  /** How it reaches the model. */
  load: Load;
  /** What sort of thing it is. */
  kind: Kind;
  /** Its subject. A project's memory hides global ones of the same block, except in `general`. */
  block: string;
  /** Lower-case labels to filter by. */
  tags: Array<string>;
  /** From 0 to 1, after fading. */
  importance: number;
  /** How often it has been a confident match or read by an agent. */
  uses: number;
  /** A pinned memory goes first, and never fades or expires. */
  pinned: boolean;
  /** Goes up by one with every change. */
  version: number;
  /** Where it is in its life. */
  state: State;
  /** The id of the memory that replaced it. */
  superseded_by: string | null;
  /** Its date has passed or nobody has touched it for too long, so it is not sent unasked. */
  expired: boolean;
  /** When it stops being true, if its author has said so. */
  expires_at: string | null;
  /** Its importance has all but gone. */
  faded: boolean;
  /** A file that it cites has changed or gone. */
  stale: boolean;
  /** Patterns of the models that it loads for. Empty means every model. */
  models: Array<string>;
  /** Text added for one model, by that model's key. */
  overlays: Record<string, string>;
  /** The files that it rests on. */
  cites: Array<Citation>;
  /** The globs of the files that it comes with. */
  paths: Array<string>;
  /** The caller's own data. */
  metadata: Record<string, unknown>;
  /** How Lorebook came by it. */
  provenance: Provenance;
  /** How it turned out. */
  outcome: Outcome | null;
  /** The user who saved it. */
  owner: string;
  /** Who may see it. */
  visibility: Visibility;
  /** The session that it came from. */
  session: string | null;
  /** The speaker's role, such as `user`. */
  role: string | null;
  /** The speaker's name. */
  author: string | null;
  /** When it happened. */
  at: string;
  /** The source's own id for it. */
  ref: string | null;
  /** When it was stored. */
  created_at: string;
  /** When it was last edited. */
  updated_at: string;
  /** Higher is better. Comparable only within one answer. */
  score: number;
  /** Whether it is sure enough to be sent unprompted. */
  confident: boolean;
  /** Whether it is a turn that states a fact which has since been forgotten, replaced or has expired. */
  outdated?: boolean;
  /** The id of a newer memory that seems to be on its subject, or of the one that replaced what it states. */
  newer?: string | null;
  /** Whether `content` is only a passage, cut to fit the budget. */
  excerpt?: boolean;
  /** Each signal's part in the score, on request. */
  signals?: Record<string, number> | null;
}

/** A memory as it stands today. */
export interface Memory {
  /** Fixed for the memory's life. */
  id: string;
  /** The name of its project, or `global`. */
  scope: string;
  /** Unique among the scope's live memories. */
  name: string | null;
  /** The one line that the index shows. */
  description: string | null;
  /** Its text. */
  content: string;
  /** How it reaches the model. */
  load: Load;
  /** What sort of thing it is. */
  kind: Kind;
  /** Its subject. A project's memory hides global ones of the same block, except in `general`. */
  block: string;
  /** Lower-case labels to filter by. */
  tags: Array<string>;
  /** From 0 to 1, after fading. */
  importance: number;
  /** How often it has been a confident match or read by an agent. */
  uses: number;
  /** A pinned memory goes first, and never fades or expires. */
  pinned: boolean;
  /** Goes up by one with every change. */
  version: number;
  /** Where it is in its life. */
  state: State;
  /** The id of the memory that replaced it. */
  superseded_by: string | null;
  /** Its date has passed or nobody has touched it for too long, so it is not sent unasked. */
  expired: boolean;
  /** When it stops being true, if its author has said so. */
  expires_at: string | null;
  /** Its importance has all but gone. */
  faded: boolean;
  /** A file that it cites has changed or gone. */
  stale: boolean;
  /** Patterns of the models that it loads for. Empty means every model. */
  models: Array<string>;
  /** Text added for one model, by that model's key. */
  overlays: Record<string, string>;
  /** The files that it rests on. */
  cites: Array<Citation>;
  /** The globs of the files that it comes with. */
  paths: Array<string>;
  /** The caller's own data. */
  metadata: Record<string, unknown>;
  /** How Lorebook came by it. */
  provenance: Provenance;
  /** How it turned out. */
  outcome: Outcome | null;
  /** The user who saved it. */
  owner: string;
  /** Who may see it. */
  visibility: Visibility;
  /** The session that it came from. */
  session: string | null;
  /** The speaker's role, such as `user`. */
  role: string | null;
  /** The speaker's name. */
  author: string | null;
  /** When it happened. */
  at: string;
  /** The source's own id for it. */
  ref: string | null;
  /** When it was stored. */
  created_at: string;
  /** When it was last edited. */
  updated_at: string;
}

/** How many memories `list` would give, in all and under each of its filters. Zeros are left out. */
export interface MemoryCounts {
  /** All of them. */
  total: number;
  /** How many of those are inherited from `global`. */
  inherited: number;
  /** By tier. */
  loads: Record<string, number>;
  /** By kind. */
  kinds: Record<string, number>;
  /** By block. */
  blocks: Record<string, number>;
}

/** A memory, named without its text. */
export interface Mention {
  /** Its id. */
  id: string;
  /** Its name, if it has one. */
  name: string | null;
  /** The name of its project, or `global`. */
  scope: string;
}

/** How often one mistake was made. */
export interface Mistakes {
  /** The insight's id. */
  id: string;
  /** The lesson. */
  title: string;
  /** In sessions that had not been told of it. */
  before: number;
  /** In sessions that had. */
  after: number;
}

/** The file that one memory is kept in. */
export interface NoteFile {
  /** A digest of its path. */
  file?: string;
  /** A digest of what the file system knows it by, which a rename does not change. */
  identity?: string | null;
  /** The fingerprint that it was exported with, if it was. */
  base?: string | null;
}

/** A memory that a block leaves out. */
export interface Omitted {
  /** The memory's id. */
  id: string;
  /** Its name, if it has one. */
  name: string | null;
  /** The name of its project, or `global`. */
  scope: string;
  /** Why it is left out. */
  reason: Reason;
  /** The name or id of the project's memory that overrides it. */
  by?: string | null;
}

/** Where an agent is at work. */
export interface Origin {
  /** The program that runs it. */
  host?: string | null;
  /** The git branch. */
  branch?: string | null;
  /** Any label that tells the machine from the user's others. */
  machine?: string | null;
  /** The root folder of its checkout, so that what is learnt holds in any other. */
  checkout?: string | null;
}

export type Outcome =
  | "ok"
  | "failed";

/** A scope of its own for memories. */
export interface Project {
  /** Fixed for the project's life. */
  id: string;
  /** Unique, ignoring letter case. */
  name: string;
  /** An application's own byte-exact id for it, such as its end user's. */
  key: string | null;
  /** When it was created. */
  created_at: string;
  /** The caller's folders that belong to it. */
  folders: Array<Folder>;
}

/** The result of creating a project. */
export interface ProjectCreated {
  /** The project. */
  project: Project;
  /** False if a project had the key already. */
  created: boolean;
}

/** The result of deleting a project. */
export interface ProjectDeleted {
  /** The project that is gone. */
  project: Project;
  /** How many memories were erased with it. */
  erased: number;
  /** Whether their bytes are still in the store's files, because a reader is using them. */
  pending: boolean;
  /** Where the erased bytes may still be, and why. */
  warnings: Array<string>;
}

/** The project that a scope is. */
export interface ProjectFound {
  /** The project. `global` is none. */
  project: Project | null;
}

/** The result of linking a folder. */
export interface ProjectLinked {
  /** The project that it now belongs to. */
  project: Project;
  /** How many memories came along. */
  moved: number;
  /** What had to be renamed or moved to `search` to fit. */
  warnings: Array<string>;
  /** The id of the change, if any memory moved. */
  change: string | null;
}

/** The result of renaming a project. */
export interface ProjectRenamed {
  /** The project. */
  project: Project;
}

/** A page of projects. */
export interface Projects {
  /** The projects. */
  projects: Array<Project>;
  /** The cursor of the next page, if there is one. */
  next: string | null;
}

/** How Lorebook came by a memory. Most have none of these. */
export interface Provenance {
  /** For an error, the command that failed. */
  command?: string | null;
  /** For an error, the command that cured it. */
  fix?: string | null;
  /** The git branch that it was made on. */
  branch?: string | null;
  /** For a correction, the id of the reply that it corrects. */
  corrects?: string | null;
  /** The ids of the memories that a job folded into it. */
  consolidated_from?: Array<string>;
  /** The id of the insight that it applies. */
  insight?: string | null;
  /** The language model that worded it. */
  distilled_by?: string | null;
  /** The ids of that insight's or that model's evidence, which it may quote. */
  quotes?: Array<string>;
  /** For a memory that a repository shares, the path of its file in the checkout. */
  file?: string | null;
}

/** What a person thought of an insight. */
export interface RateInsight {
  /** Its scope. */
  scope?: string | null;
  /** Its id. */
  id?: string;
  /** The rating. */
  rating?: Rating;
  /** Why. */
  comment?: string | null;
}

export type Rating =
  | "helpful"
  | "unhelpful";

/** A memory that an agent fetched. */
export interface Read {
  /** Its id. */
  id: string;
  /** Its name, if it has one. */
  name: string | null;
  /** The name of its project, or `global`. */
  scope: string;
  /** When it first did. */
  at: string;
  /** Whether it asked by name, rather than through recall. */
  by_name: boolean;
}

export type Reason =
  | "overridden"
  | "muted"
  | "other_model"
  | "expired"
  | "too_many"
  | "too_long"
  | "budget_exhausted";

/** A question for the store. */
export interface Recall {
  /** The scope to search, with what it inherits. */
  scope?: string | null;
  /** Search every scope. */
  all?: boolean;
  /** Only what is about this file: the memories tied to it, and the turns of sessions that edited it. The query may be
  empty. */
  file?: string | null;
  /** Any text. */
  query?: string;
  /** How many results; 10 by default. */
  k?: number | null;
  /** Only memories of one of these kinds. */
  kinds?: Array<Kind>;
  /** Only memories in this tier. */
  load?: Load | null;
  /** Only memories in this block. */
  block?: string | null;
  /** Only memories with all of these tags. */
  tags?: Array<string>;
  /** Only memories whose metadata has each of these keys, with an equal value. */
  metadata?: Record<string, unknown>;
  /** Only what happened at or after this. A date such as 2026-03-01 means its start, in UTC. */
  since?: Date | string | null;
  /** Only what happened at or before this. A date means its end. */
  until?: Date | string | null;
  /** Answer from what was current at this time. A date means its end. */
  as_of?: Date | string | null;
  /** The most characters of content in all. A result that does not fit whole is given as its best passage. */
  budget?: number | null;
  /** Only results that are sure enough to be sent unprompted. */
  confident?: boolean;
  /** Read the best matches again with a cross-encoder: slower, and a better order. */
  deep?: boolean;
  /** Give each signal's part in the score. */
  explain?: boolean;
  /** Count no use. */
  peek?: boolean;
  /** The session that is asking. Its mutes apply. */
  session?: string | null;
  /** Citations whose files have changed or gone. */
  outdated?: Array<Citation>;
}

/** The answer to a query. */
export interface Recalled {
  /** The matches, best first. */
  results: Array<Match>;
  /** Whether meaning played no part, because no model was at hand. */
  keywords_only: boolean;
  /** What limited the answer. */
  warnings: Array<string>;
  /** With `file`, the sessions that edited it, the latest first. */
  sessions?: Array<SessionSummary>;
}

/** All that a session was given and read. */
export interface Receipt {
  /** The caller's own id for it. */
  id: string;
  /** The short id that its blocks show. */
  handle: string;
  /** The name of its project, or `global`. */
  scope: string;
  /** The model that it last used. */
  model: string | null;
  /** When it first asked for context. */
  started_at: string;
  /** When it last did. */
  active_at: string;
  /** How often it has been compacted. */
  compactions: number;
  /** How many blocks it has been given. */
  delivery_count: number;
  /** Its task, in the user's words. This and what follows are there if it was captured or imported. */
  title: string | null;
  /** The program that ran its agent. */
  host: string | null;
  /** The git branch that it was last on. */
  branch: string | null;
  /** The files that it edited, from the repository's root, the latest last. */
  files: Array<string>;
  /** Its commits, each as a short hash and a subject. */
  commits: Array<string>;
  /** The conclusions of the agent's last reply. */
  outcome: string | null;
  /** What it left open. */
  open: Array<string>;
  /** Its settings, each with its source. */
  settings: SessionSettings;
  /** The most that its host accepts at once. It wins over a higher budget. */
  cap: Budget | null;
  /** Every block, oldest first. */
  deliveries: Array<Delivery>;
  /** The size of the index as of the last block. */
  index_chars: number;
  /** The memories that the agent read or found for itself. */
  reads: Array<Read>;
}

/** A record that an import left out. */
export interface Refusal {
  /** The file that it is in, where the importer knows one. */
  file?: string | null;
  /** Its line in the source, or 0 for a whole file. */
  line: number;
  /** What kind of failure it is. */
  code: Code;
  /** What happened. */
  message: string;
  /** What to do next. */
  hint: string;
}

/** A record that a dry run would store. */
export interface Rehearsed {
  /** Its line. */
  line: number;
  /** Digests of which a repeat of it would share one. */
  keys: Array<string>;
  /** A digest of its name, if it has one. */
  name: string | null;
  /** Whether it takes a place in a capped tier. */
  is_capped: boolean;
}

/** A memory to save. Only `content` and a scope are required. */
export interface Remember {
  /** Where to save it. */
  scope?: string | null;
  /** Its text. */
  content?: string;
  /** 1 to 64 of `a-z 0-9 _ -`. Made from the description if absent. */
  name?: string | null;
  /** One line of at most 200 characters. */
  description?: string | null;
  /** By default `index` with a description, `always` for a fact, preference or procedure, else `search`. */
  load?: Load | null;
  /** What sort of thing it is. */
  kind?: Kind;
  /** Its subject, such as `style`. */
  block?: string | null;
  /** Labels to filter by. */
  tags?: Array<string>;
  /** From 0 to 1; 0.5 by default. */
  importance?: number | null;
  /** Put it first, and never let it fade or expire. */
  pinned?: boolean;
  /** Load it only for models that match one of these patterns. */
  models?: Array<string>;
  /** The files that it rests on. */
  cites?: Array<Citation>;
  /** Globs from the repository's root. It is delivered when the agent first reads or edits such a file. */
  paths?: Array<string>;
  /** The git branch that it is made on. By default it is the session's. */
  branch?: string | null;
  /** The name or id of a memory that it replaces, and whose privacy and model patterns it takes by default. */
  supersedes?: string | null;
  /** Supersede the memory that has this `name`, if there is one. */
  upsert?: boolean;
  /** When it stops being true, and is no longer sent or recalled. A date means its start, in UTC. */
  expires_at?: Date | string | null;
  /** With `supersedes`: refuse unless that memory is still at this version. */
  if_version?: number | null;
  /** With `supersedes`: take `name`, `block`, `models` and `pinned` as they are given, even if empty. */
  exact?: boolean;
  /** The caller's own data. */
  metadata?: Record<string, unknown>;
  /** How it turned out. */
  outcome?: Outcome | null;
  /** By default preferences and turns are private, and the rest shared. */
  visibility?: Visibility | null;
  /** The id or handle of the session that it comes from. */
  session?: string | null;
  /** The speaker's role. */
  role?: string | null;
  /** The speaker's name. */
  author?: string | null;
  /** When it happened; now by default. A date such as 2026-03-01 means its start, in UTC. */
  at?: Date | string | null;
  /** The source's own id for it. */
  ref?: string | null;
  /** Save it even if it seems to hold a secret. */
  allow_secret?: boolean;
}

/** Memories to save as one change. If one is refused, none is saved. */
export interface RememberBatch {
  /** The scope of them all. */
  scope?: string | null;
  /** The memories. */
  memories?: Array<Remember>;
  /** The session that they come from. */
  session?: string | null;
}

/** Saves an insight's instruction as an `always` memory, which applies it. */
export interface RememberInsight {
  /** Its scope. */
  scope?: string | null;
  /** Its id. */
  id?: string;
  /** The memory's text, in place of the insight's instruction. */
  content?: string | null;
  /** Save it in `global`, for every project, and not in its own. */
  global?: boolean;
}

/** The result of a save. */
export interface Remembered {
  /** The memory as stored. */
  memory: Memory;
  /** False if the same memory was there already. */
  created: boolean;
  /** The memories that it may be changing, closest first. Saving it again with `supersedes` replaces one. */
  similar: Array<Memory>;
  /** What no longer fits the opening block because of this save, the new memory included. */
  displaced: Array<Omitted>;
  /** What the author should know. */
  warnings: Array<string>;
  /** The id of the change, if anything changed. */
  change: string | null;
}

/** The result of a batch of saves. */
export interface RememberedBatch {
  /** The memories as stored, in the order given. */
  memories: Array<Memory>;
  /** How many of them were not there already. */
  created_count: number;
  /** What no longer fits the opening block. */
  displaced: Array<Omitted>;
  /** What the author should know. */
  warnings: Array<string>;
  /** The id of the change, if anything changed. */
  change: string | null;
}

/** A user to remove. Their tokens end at once, and what they shared stays. */
export interface RemoveUser {
  /** Their name. */
  name?: string;
  /** Erase their private memories and receipts too. Otherwise those return if the user is added again. */
  erase?: boolean;
}

/** A project's new name. */
export interface RenameProject {
  /** Its name or id. */
  project?: string;
  /** Its new name. */
  name?: string;
}

/** A decision about a group in the review queue. */
export interface Resolve {
  /** The group's scope. */
  scope?: string | null;
  /** The item's id. */
  id?: string;
  /** The decision. */
  verdict?: Verdict;
  /** The name or id of the one that stays. By default the newest, though a merge prefers a pinned or named one. */
  winner?: string | null;
  /** The text after a merge. By default the winner's for a duplicate, and all the texts for a conflict. */
  content?: string | null;
  /** The session to attribute the change to. */
  session?: string | null;
}

/** The result of a decision. */
export interface Resolved {
  /** The memories that are still live. */
  memories: Array<Memory>;
  /** The id of the change, if a memory changed. */
  change: string | null;
}

/** A memory to bring back. */
export interface Restore {
  /** The memory's own scope. */
  scope?: string | null;
  /** Its name or id. */
  ref?: string;
  /** The session to attribute the change to. */
  session?: string | null;
}

/** Which part of the review queue to list. */
export interface Review {
  /** The scope whose own memories to list. */
  scope?: string | null;
  /** List every scope's. */
  all?: boolean;
  /** Only items of this type. */
  type?: Concern | null;
  /** The citations that the caller found to have changed. */
  outdated?: Array<Citation>;
  /** The size of a page. */
  limit?: number | null;
  /** The `next` of the page before. */
  cursor?: string | null;
}

/** Something that a person should decide. */
export interface ReviewItem {
  /** A group's own id, or the id of the one memory. */
  id: string;
  /** Why it is here. */
  type: Concern;
  /** The one memory, or the group with the oldest first. */
  memories: Array<Memory>;
  /** How two of a group differ, unless they say the same. */
  difference: Difference | null;
  /** How close those two are. */
  cosine: number | null;
}

/** A page of the review queue. */
export interface ReviewQueue {
  /** Stale and expired memories, then groups. */
  items: Array<ReviewItem>;
  /** The cursor of the next page, if there is one. */
  next: string | null;
}

/** A token to end, with the browser logins that came from it. */
export interface RevokeToken {
  /** Its id, or its name if no other token has that. */
  ref?: string;
}

export type Role =
  | "reader"
  | "writer"
  | "admin";

/** Where to look for patterns. */
export interface RunInsights {
  /** The scope to look in. */
  scope?: string | null;
  /** Look in every scope. */
  all?: boolean;
}

export type Section =
  | "note"
  | "preload"
  | "always"
  | "index"
  | "recall"
  | "rule"
  | "pitfall"
  | "work";

/** The person spoke. */
export interface SessionEventPrompt {
  type: "prompt";
  /** What they typed. */
  text: string;
  /** The host's id for the turn (prompts, replies, failed turns) or for the tool call (the rest), if it has one. */
  id?: string | null;
  /** When it happened. Absent means now. */
  at?: string | null;
  /** Where it happened. */
  origin?: Origin;
}

/** The agent ended its turn. */
export interface SessionEventReply {
  type: "reply";
  /** Its last message. */
  text: string;
  /** The host's id for the turn (prompts, replies, failed turns) or for the tool call (the rest), if it has one. */
  id?: string | null;
  /** When it happened. Absent means now. */
  at?: string | null;
  /** Where it happened. */
  origin?: Origin;
}

/** The turn ended in an error. */
export interface SessionEventTurnFailed {
  type: "turn_failed";
  /** What the host reported. */
  error: string;
  /** The host's id for the turn (prompts, replies, failed turns) or for the tool call (the rest), if it has one. */
  id?: string | null;
  /** When it happened. Absent means now. */
  at?: string | null;
  /** Where it happened. */
  origin?: Origin;
}

/** A shell command failed. */
export interface SessionEventCommandFailed {
  type: "command_failed";
  /** The command line. */
  command: string;
  /** What it printed. */
  output: string;
  /** The host's id for the turn (prompts, replies, failed turns) or for the tool call (the rest), if it has one. */
  id?: string | null;
  /** When it happened. Absent means now. */
  at?: string | null;
  /** Where it happened. */
  origin?: Origin;
}

/** A shell command succeeded. */
export interface SessionEventCommandSucceeded {
  type: "command_succeeded";
  /** The command line. */
  command: string;
  /** What it printed. A pipe can hide a failure from the exit status, but not from this. */
  output?: string;
  /** The host's id for the turn (prompts, replies, failed turns) or for the tool call (the rest), if it has one. */
  id?: string | null;
  /** When it happened. Absent means now. */
  at?: string | null;
  /** Where it happened. */
  origin?: Origin;
}

/** The host has summarised the conversation so far. */
export interface SessionEventSummarised {
  type: "summarised";
  /** What a model wrote, which is never the user's word. */
  summary: string;
  /** The host's id for the turn (prompts, replies, failed turns) or for the tool call (the rest), if it has one. */
  id?: string | null;
  /** When it happened. Absent means now. */
  at?: string | null;
  /** Where it happened. */
  origin?: Origin;
}

/** The agent read files. Nothing is stored for it. */
export interface SessionEventRead {
  type: "read";
  /** As for an edit. */
  paths: Array<string>;
  /** The host's id for the turn (prompts, replies, failed turns) or for the tool call (the rest), if it has one. */
  id?: string | null;
  /** When it happened. Absent means now. */
  at?: string | null;
  /** Where it happened. */
  origin?: Origin;
}

/** The agent wrote to files. */
export interface SessionEventEdited {
  type: "edited";
  /** Relative to the checkout, where they are inside it. */
  paths: Array<string>;
  /** The host's id for the turn (prompts, replies, failed turns) or for the tool call (the rest), if it has one. */
  id?: string | null;
  /** When it happened. Absent means now. */
  at?: string | null;
  /** Where it happened. */
  origin?: Origin;
}

/** One thing that happened in a session. */
export type SessionEvent = SessionEventPrompt | SessionEventReply | SessionEventTurnFailed | SessionEventCommandFailed | SessionEventCommandSucceeded | SessionEventSummarised | SessionEventRead | SessionEventEdited;

/** The settings in force for a session. */
export interface SessionSettings {
  /** Memories hidden from its context, recall and reads. */
  mute: Record<string, Array<string>>;
  /** Memories whose whole text it gets. */
  preload: Record<string, Array<string>>;
  /** Characters in its opening block. */
  budget: Record<string, number>;
}

/** A session in brief. */
export interface SessionSummary {
  /** The caller's own id for it. */
  id: string;
  /** The short id that its blocks show. */
  handle: string;
  /** The name of its project, or `global`. */
  scope: string;
  /** The model that it last used. */
  model: string | null;
  /** When it first asked for context. */
  started_at: string;
  /** When it last did. */
  active_at: string;
  /** How often it has been compacted. */
  compactions: number;
  /** How many blocks it has been given. */
  delivery_count: number;
  /** Its task, in the user's words. This and what follows are there if it was captured or imported. */
  title: string | null;
  /** The program that ran its agent. */
  host: string | null;
  /** The git branch that it was last on. */
  branch: string | null;
  /** The files that it edited, from the repository's root, the latest last. */
  files: Array<string>;
  /** Its commits, each as a short hash and a subject. */
  commits: Array<string>;
  /** The conclusions of the agent's last reply. */
  outcome: string | null;
  /** What it left open. */
  open: Array<string>;
}

/** A page of sessions. */
export interface Sessions {
  /** The sessions. */
  sessions: Array<SessionSummary>;
  /** The cursor of the next page, if there is one. */
  next: string | null;
}

/** Memories to read. */
export interface Show {
  /** The scope to read from. */
  scope?: string | null;
  /** Look in every scope. A name then gives each scope's live memory of that name. */
  all?: boolean;
  /** Their names or ids. */
  refs?: Array<string>;
  /** The session that is reading. Its mutes apply, and its receipt lists the reads. */
  session?: string | null;
  /** Record nothing. */
  peek?: boolean;
  /** Citations whose files have changed or gone. */
  outdated?: Array<Citation>;
}

/** One insight, in any status. */
export interface ShowInsight {
  /** Its scope. */
  scope?: string | null;
  /** Its id. */
  id?: string;
}

/** Whose receipt to give. */
export interface ShowSession {
  /** The session's id or handle. */
  session?: string;
}

/** Memories, in the order asked for. */
export interface Shown {
  /** The memories. */
  memories: Array<Memory>;
}

/** One time that a memory was sent. */
export interface Sighting {
  /** The session's id. */
  session: string;
  /** The block's id. */
  delivery: string;
  /** When it was sent. */
  at: string;
  /** The digest of the content that was sent. */
  digest: string;
}

export type Source =
  | "default"
  | "config"
  | "environment"
  | "model"
  | "session";

export type Standing =
  | "in_block"
  | "in_index"
  | "on_recall"
  | "omitted"
  | "other_project"
  | "superseded"
  | "trashed";

export type State =
  | "live"
  | "superseded"
  | "trashed";

/** Counts for the caller's sessions in one project, as far as their receipts are kept. */
export interface Stats {
  /** How many sessions there have been. */
  sessions: number;
  /** How many characters they were sent. */
  characters: number;
  /** An estimate of the same in tokens. */
  tokens: number;
  /** How many standing rules are in force. */
  rules: number;
  /** The pitfalls that are in force, the weightiest first. */
  pitfalls: Array<Mistakes>;
  /** The oldest time that receipts are kept for. A week that began before it lacks some of its tokens. */
  since: string;
  /** The figures by week, oldest first. */
  weeks: Array<Week>;
  /** What the distil job has made and spent. */
  distil: DistilStats;
}

/** The state of the store and of one scope. */
export interface Status {
  /** Where the store is. */
  store: string;
  /** Its size on disk. */
  store_bytes: number;
  /** The name of the project, or `global`. */
  scope: string;
  /** The scope's live memories in each tier. */
  tiers: Array<Tier>;
  /** How many of them have expired. */
  expired: number;
  /** The embedding model, if one is configured. */
  embedding_model: string | null;
  /** Whether it can be used without a download. */
  embedding_ready: boolean;
  /** How many memories in the store are waiting for a vector. */
  unembedded: number;
  /** The language model. */
  model: string | null;
  /** Its key, which patterns and overlays match. */
  model_key: string | null;
  /** The notes that it would load. */
  notes: Array<Included>;
  /** The size of the opening block. */
  block_chars: number;
  /** The most that it may be: the budget, or `cap` if that is lower. */
  budget: number;
  /** The cap of the host of the caller's latest session here, if it is no higher than the budget. */
  cap: Budget | null;
  /** The size of the whole index. */
  index_chars: number;
  /** The part of the budget that is guaranteed to the index. */
  index_budget: number;
  /** How many memories do not fit the block. */
  unplaced: number;
  /** How many items wait for review, counted up to 100. */
  to_review: number;
  /** What the user should know. */
  warnings: Array<string>;
}

/** Asks for the insights that are worth applying. */
export interface SuggestInsights {
  /** The scope whose own insights to suggest. */
  scope?: string | null;
  /** Suggest every scope's. */
  all?: boolean;
}

export type Surface =
  | "library"
  | "cli"
  | "hook"
  | "mcp"
  | "http"
  | "web"
  | "job";

/** A switch for the caller's own capture: the session's if one is named, else the project's. */
export interface SwitchCapture {
  /** The project. */
  scope?: string | null;
  /** The session's id or handle. */
  session?: string | null;
  /** Absent changes nothing. */
  enabled?: boolean | null;
  /** Whether to fill in `switched_off`. */
  list?: boolean;
}

/** How full a tier is. */
export interface Tier {
  /** The tier. */
  load: Load;
  /** Its live memories that have not expired. */
  count: number;
  /** Its cap, if it has one. */
  limit: number | null;
}

/** A token's rights. Its secret is shown once, and only a digest of that is kept. */
export interface Token {
  /** Names it in lists and logs. It is no secret. */
  id: string;
  /** What it is for, such as `laptop`. */
  name: string;
  /** The user that it acts as. */
  user: string;
  /** What it may do. */
  role: Role;
  /** The only projects that it sees, beside `global`. Absent means all. */
  projects: Array<string> | null;
  /** The most requests in a minute, on each server. */
  rate_limit: number | null;
  /** When it was made. */
  created_at: string;
  /** When it stops working. */
  expires_at: string | null;
}

/** A new token. */
export interface TokenCreated {
  /** The secret, for `Authorization: Bearer`. It cannot be shown again. */
  token: string;
  /** Names it in lists and logs. It is no secret. */
  id: string;
  /** What it is for, such as `laptop`. */
  name: string;
  /** The user that it acts as. */
  user: string;
  /** What it may do. */
  role: Role;
  /** The only projects that it sees, beside `global`. Absent means all. */
  projects: Array<string> | null;
  /** The most requests in a minute, on each server. */
  rate_limit: number | null;
  /** When it was made. */
  created_at: string;
  /** When it stops working. */
  expires_at: string | null;
}

/** The result of revoking a token. */
export interface TokenRevoked {
  /** The token that no longer works. */
  revoked: Token;
}

/** A page of tokens. */
export interface Tokens {
  /** The tokens, expired ones included. */
  tokens: Array<Token>;
  /** The cursor of the next page, if there is one. */
  next: string | null;
}

/** A change to reverse. */
export interface Undo {
  /** A scope that it changed. */
  scope?: string | null;
  /** Its id. By default, the caller's last explicit change in the scope that still stands. */
  change?: string | null;
  /** The session to attribute the reversal to. */
  session?: string | null;
}

/** The result of an undo. */
export interface Undone {
  /** The change that was reversed. */
  undone: Change;
  /** The id of the reversal, which can itself be undone. */
  change: string | null;
}

export type Unit =
  | "chars"
  | "utf16"
  | "bytes";

/** A member of the organisation. */
export interface User {
  /** The name that history shows. */
  name: string;
  /** How many tokens they have. */
  tokens: number;
}

/** The result of adding a user. */
export interface UserAdded {
  /** The user. */
  user: User;
  /** False if they were there already. */
  created: boolean;
}

/** The result of removing a user. */
export interface UserRemoved {
  /** The user as they were. */
  user: User;
  /** How many private memories were erased. */
  erased: number;
  /** Whether their bytes are still in the store's files, because a reader is using them. */
  pending: boolean;
  /** Where the erased bytes may still be, and why. */
  warnings: Array<string>;
}

/** A page of users. */
export interface Users {
  /** The users, by name. */
  users: Array<User>;
  /** The cursor of the next page, if there is one. */
  next: string | null;
}

export type Verdict =
  | "keep"
  | "merge"
  | "supersede"
  | "reopen";

export type Visibility =
  | "shared"
  | "private";

/** One week's figures. */
export interface Week {
  /** The date of its Monday. */
  start: string;
  /** An estimate of the tokens sent. */
  tokens: number;
  /** How often a known mistake was made again, among the latest 30 cases of each pitfall not dismissed. */
  repeats: number;
}

/** A request for the caller's identity. */
export type Whoami = Record<string, never>;

/** A memory to account for. */
export interface Why {
  /** The scope that the model works in. */
  scope?: string | null;
  /** The memory's name or id. */
  ref?: string;
  /** Answer for this session rather than for a new one. */
  session?: string | null;
  /** Answer for this model. */
  model?: string | null;
  /** Answer for a host that accepts at most this much at once. */
  cap?: Budget | null;
  /** Citations whose files have changed or gone. */
  outdated?: Array<Citation>;
}
