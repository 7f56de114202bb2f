// Generated from docs/openapi.json by sdk/generate.py. Do not edit.

import type { CallOptions } from "./transport.js";
import type * as types from "./types.js";

export const SCOPED: ReadonlySet<string> = new Set(["remember", "remember_batch", "edit", "confirm", "forget", "forget_many", "restore", "consolidate", "show", "list", "count_memories", "fading", "recall", "history", "undo", "context", "capture", "switch_capture", "list_sessions", "why", "stats", "status", "get_project", "import", "export", "maintain", "review", "resolve", "run_insights", "list_insights", "show_insight", "suggest_insights", "rate_insight", "mark_insight", "remember_insight"]);

/** A method for each operation. */
export abstract class Operations {
  protected abstract call(operation: string, request: object, options?: CallOptions): Promise<unknown>;

  /** Saves a memory. */
  remember(request: types.Remember = {}, options?: CallOptions): Promise<types.Remembered> {
    return this.call("remember", request, options) as Promise<types.Remembered>;
  }

  /** Saves up to 1,000 memories, all or nothing. */
  rememberBatch(request: types.RememberBatch = {}, options?: CallOptions): Promise<types.RememberedBatch> {
    return this.call("remember_batch", request, options) as Promise<types.RememberedBatch>;
  }

  /** Changes a memory. */
  edit(request: types.Edit = {}, options?: CallOptions): Promise<types.Changed> {
    return this.call("edit", request, options) as Promise<types.Changed>;
  }

  /** Says that a memory still holds, which clears its expired and stale marks. */
  confirm(request: types.Confirm = {}, options?: CallOptions): Promise<types.Changed> {
    return this.call("confirm", request, options) as Promise<types.Changed>;
  }

  /** Moves a memory to the trash, or erases it. */
  forget(request: types.Forget = {}, options?: CallOptions): Promise<types.Forgotten> {
    return this.call("forget", request, options) as Promise<types.Forgotten>;
  }

  /** Moves all the memories of a session or a span of time to the trash, or erases them, as one change. */
  forgetMany(request: types.ForgetMany = {}, options?: CallOptions): Promise<types.ForgottenMany> {
    return this.call("forget_many", request, options) as Promise<types.ForgottenMany>;
  }

  /** Brings back a trashed memory, or swaps a superseded one with its successor. */
  restore(request: types.Restore = {}, options?: CallOptions): Promise<types.Changed> {
    return this.call("restore", request, options) as Promise<types.Changed>;
  }

  /** Applies deletes and then saves, all or nothing. */
  consolidate(request: types.Consolidate = {}, options?: CallOptions): Promise<types.Consolidated> {
    return this.call("consolidate", request, options) as Promise<types.Consolidated>;
  }

  /** Reads memories by name or id. */
  show(request: types.Show = {}, options?: CallOptions): Promise<types.Shown> {
    return this.call("show", request, options) as Promise<types.Shown>;
  }

  /** Lists a scope's memories, then those that it inherits. */
  list(request: types.List = {}, options?: CallOptions): Promise<types.Listed> {
    return this.call("list", request, options) as Promise<types.Listed>;
  }

  /** Counts a scope's memories by tier, kind and block. */
  countMemories(request: types.CountMemories = {}, options?: CallOptions): Promise<types.MemoryCounts> {
    return this.call("count_memories", request, options) as Promise<types.MemoryCounts>;
  }

  /** Says how a memory fades or expires if nobody uses it. */
  fading(request: types.GetFading = {}, options?: CallOptions): Promise<types.Fading> {
    return this.call("fading", request, options) as Promise<types.Fading>;
  }

  /** Finds the memories that best answer a query. */
  recall(request: types.Recall = {}, options?: CallOptions): Promise<types.Recalled> {
    return this.call("recall", request, options) as Promise<types.Recalled>;
  }

  /** Lists changes, newest first. */
  history(request: types.History = {}, options?: CallOptions): Promise<types.Changes> {
    return this.call("history", request, options) as Promise<types.Changes>;
  }

  /** Reverses a change. */
  undo(request: types.Undo = {}, options?: CallOptions): Promise<types.Undone> {
    return this.call("undo", request, options) as Promise<types.Undone>;
  }

  /** Gives the text that is due to a model. */
  context(request: types.GetContext = {}, options?: CallOptions): Promise<types.Context> {
    return this.call("context", request, options) as Promise<types.Context>;
  }

  /** Stores what happened in an agent's session as turns, errors with their fixes, and corrections. */
  capture(request: types.Capture = {}, options?: CallOptions): Promise<types.Captured> {
    return this.call("capture", request, options) as Promise<types.Captured>;
  }

  /** Turns capture off or on for a project or a session, or says how it stands. */
  switchCapture(request: types.SwitchCapture = {}, options?: CallOptions): Promise<types.CaptureState> {
    return this.call("switch_capture", request, options) as Promise<types.CaptureState>;
  }

  /** Lists sessions, the most recently active first. */
  listSessions(request: types.ListSessions = {}, options?: CallOptions): Promise<types.Sessions> {
    return this.call("list_sessions", request, options) as Promise<types.Sessions>;
  }

  /** Gives a session in brief. */
  getSession(request: types.GetSession = {}, options?: CallOptions): Promise<types.SessionSummary> {
    return this.call("get_session", request, options) as Promise<types.SessionSummary>;
  }

  /** Gives a session's receipt. */
  showSession(request: types.ShowSession = {}, options?: CallOptions): Promise<types.Receipt> {
    return this.call("show_session", request, options) as Promise<types.Receipt>;
  }

  /** Says whether a memory reaches the model, and if not, why. */
  why(request: types.Why = {}, options?: CallOptions): Promise<types.Explanation> {
    return this.call("why", request, options) as Promise<types.Explanation>;
  }

  /** Counts what memory has cost and what it has learnt. */
  stats(request: types.GetStats = {}, options?: CallOptions): Promise<types.Stats> {
    return this.call("stats", request, options) as Promise<types.Stats>;
  }

  /** Describes the store and a scope. */
  status(request: types.GetStatus = {}, options?: CallOptions): Promise<types.Status> {
    return this.call("status", request, options) as Promise<types.Status>;
  }

  /** Creates a project, or gets the one with the same key. */
  createProject(request: types.CreateProject = {}, options?: CallOptions): Promise<types.ProjectCreated> {
    return this.call("create_project", request, options) as Promise<types.ProjectCreated>;
  }

  /** Gives one project, with its folders. */
  getProject(request: types.GetProject = {}, options?: CallOptions): Promise<types.ProjectFound> {
    return this.call("get_project", request, options) as Promise<types.ProjectFound>;
  }

  /** Lists projects by name. */
  listProjects(request: types.ListProjects = {}, options?: CallOptions): Promise<types.Projects> {
    return this.call("list_projects", request, options) as Promise<types.Projects>;
  }

  /** Renames a project. */
  renameProject(request: types.RenameProject = {}, options?: CallOptions): Promise<types.ProjectRenamed> {
    return this.call("rename_project", request, options) as Promise<types.ProjectRenamed>;
  }

  /** Ties a folder to a project. */
  linkProject(request: types.LinkProject = {}, options?: CallOptions): Promise<types.ProjectLinked> {
    return this.call("link_project", request, options) as Promise<types.ProjectLinked>;
  }

  /** Deletes a project. */
  deleteProject(request: types.DeleteProject = {}, options?: CallOptions): Promise<types.ProjectDeleted> {
    return this.call("delete_project", request, options) as Promise<types.ProjectDeleted>;
  }

  /** Stores one batch of records in the native format. */
  import(request: types.Import = {}, options?: CallOptions): Promise<types.Imported> {
    return this.call("import", request, options) as Promise<types.Imported>;
  }

  /** Gives one page of records in the native format. */
  export(request: types.Export = {}, options?: CallOptions): Promise<types.Exported> {
    return this.call("export", request, options) as Promise<types.Exported>;
  }

  /** Fills in some of the missing vectors. */
  embed(request: types.Embed = {}, options?: CallOptions): Promise<types.Embedded> {
    return this.call("embed", request, options) as Promise<types.Embedded>;
  }

  /** Runs the background jobs. */
  maintain(request: types.Maintain = {}, options?: CallOptions): Promise<types.Maintained> {
    return this.call("maintain", request, options) as Promise<types.Maintained>;
  }

  /** Says what the jobs have done. */
  activity(request: types.GetActivity = {}, options?: CallOptions): Promise<types.Activity> {
    return this.call("activity", request, options) as Promise<types.Activity>;
  }

  /** Lists what a person should decide: possible duplicates and conflicts, stale and expired memories. */
  review(request: types.Review = {}, options?: CallOptions): Promise<types.ReviewQueue> {
    return this.call("review", request, options) as Promise<types.ReviewQueue>;
  }

  /** Keeps, merges or supersedes a group from the review queue. */
  resolve(request: types.Resolve = {}, options?: CallOptions): Promise<types.Resolved> {
    return this.call("resolve", request, options) as Promise<types.Resolved>;
  }

  /** Looks for patterns across sessions now. */
  runInsights(request: types.RunInsights = {}, options?: CallOptions): Promise<types.InsightCounts> {
    return this.call("run_insights", request, options) as Promise<types.InsightCounts>;
  }

  /** Lists insights by impact, then confidence. */
  listInsights(request: types.ListInsights = {}, options?: CallOptions): Promise<types.Insights> {
    return this.call("list_insights", request, options) as Promise<types.Insights>;
  }

  /** Reads one insight. */
  showInsight(request: types.ShowInsight = {}, options?: CallOptions): Promise<types.Insight> {
    return this.call("show_insight", request, options) as Promise<types.Insight>;
  }

  /** Gives the insights that are worth applying. */
  suggestInsights(request: types.SuggestInsights = {}, options?: CallOptions): Promise<types.Insights> {
    return this.call("suggest_insights", request, options) as Promise<types.Insights>;
  }

  /** Rates an insight, which moves its confidence. */
  rateInsight(request: types.RateInsight = {}, options?: CallOptions): Promise<types.Insight> {
    return this.call("rate_insight", request, options) as Promise<types.Insight>;
  }

  /** Marks an insight as dismissed, applied or active again. */
  markInsight(request: types.MarkInsight = {}, options?: CallOptions): Promise<types.Insight> {
    return this.call("mark_insight", request, options) as Promise<types.Insight>;
  }

  /** Applies an insight by saving it as a memory. */
  rememberInsight(request: types.RememberInsight = {}, options?: CallOptions): Promise<types.InsightRemembered> {
    return this.call("remember_insight", request, options) as Promise<types.InsightRemembered>;
  }

  /** Says who the caller is. */
  whoami(request: types.Whoami = {}, options?: CallOptions): Promise<types.Caller> {
    return this.call("whoami", request, options) as Promise<types.Caller>;
  }

  /** Makes a link that logs a browser in, once, with the caller's rights. */
  createLogin(request: types.CreateLogin = {}, options?: CallOptions): Promise<types.Login> {
    return this.call("create_login", request, options) as Promise<types.Login>;
  }

  /** Creates a token. */
  createToken(request: types.CreateToken = {}, options?: CallOptions): Promise<types.TokenCreated> {
    return this.call("create_token", request, options) as Promise<types.TokenCreated>;
  }

  /** Lists tokens, without their secrets. */
  listTokens(request: types.ListTokens = {}, options?: CallOptions): Promise<types.Tokens> {
    return this.call("list_tokens", request, options) as Promise<types.Tokens>;
  }

  /** Ends a token at once, on every server. */
  revokeToken(request: types.RevokeToken = {}, options?: CallOptions): Promise<types.TokenRevoked> {
    return this.call("revoke_token", request, options) as Promise<types.TokenRevoked>;
  }

  /** Adds a user to the caller's organisation. */
  addUser(request: types.AddUser = {}, options?: CallOptions): Promise<types.UserAdded> {
    return this.call("add_user", request, options) as Promise<types.UserAdded>;
  }

  /** Lists the organisation's users. */
  listUsers(request: types.ListUsers = {}, options?: CallOptions): Promise<types.Users> {
    return this.call("list_users", request, options) as Promise<types.Users>;
  }

  /** Removes a user and their tokens. What they shared stays. */
  removeUser(request: types.RemoveUser = {}, options?: CallOptions): Promise<types.UserRemoved> {
    return this.call("remove_user", request, options) as Promise<types.UserRemoved>;
  }
}
