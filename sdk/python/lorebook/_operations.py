# Generated from docs/openapi.json by sdk/generate.py. Do not edit.
# fmt: off
# ruff: noqa
"""A method for each operation."""

from __future__ import annotations

import builtins
from collections.abc import Mapping
from typing import Any, Unpack, cast

from . import types

SCOPED = frozenset(["remember", "remember_batch", "edit", "confirm", "forget", "forget_many", "restore", "consolidate", "show", "list", "count_memories", "fading", "recall", "history", "undo", "context", "capture", "switch_capture", "list_sessions", "why", "stats", "status", "get_project", "import", "export", "maintain", "review", "resolve", "run_insights", "list_insights", "show_insight", "suggest_insights", "rate_insight", "mark_insight", "remember_insight"])


class Operations:
    def _call(self, operation: str, request: Mapping[str, Any], **first: Any) -> Any:
        raise NotImplementedError

    def remember(self, content: str | None = None, /, **request: Unpack[types.Remember]) -> types.Remembered:
        """Saves a memory."""
        return cast("types.Remembered", self._call("remember", request, content=content))

    def remember_batch(self, memories: builtins.list[types.Remember] | None = None, /, **request: Unpack[types.RememberBatch]) -> types.RememberedBatch:
        """Saves up to 1,000 memories, all or nothing."""
        return cast("types.RememberedBatch", self._call("remember_batch", request, memories=memories))

    def edit(self, ref: str | None = None, /, **request: Unpack[types.Edit]) -> types.Changed:
        """Changes a memory."""
        return cast("types.Changed", self._call("edit", request, ref=ref))

    def confirm(self, ref: str | None = None, /, **request: Unpack[types.Confirm]) -> types.Changed:
        """Says that a memory still holds, which clears its expired and stale marks."""
        return cast("types.Changed", self._call("confirm", request, ref=ref))

    def forget(self, ref: str | None = None, /, **request: Unpack[types.Forget]) -> types.Forgotten:
        """Moves a memory to the trash, or erases it."""
        return cast("types.Forgotten", self._call("forget", request, ref=ref))

    def forget_many(self, **request: Unpack[types.ForgetMany]) -> types.ForgottenMany:
        """Moves all the memories of a session or a span of time to the trash, or erases them, as one change."""
        return cast("types.ForgottenMany", self._call("forget_many", request))

    def restore(self, ref: str | None = None, /, **request: Unpack[types.Restore]) -> types.Changed:
        """Brings back a trashed memory, or swaps a superseded one with its successor."""
        return cast("types.Changed", self._call("restore", request, ref=ref))

    def consolidate(self, **request: Unpack[types.Consolidate]) -> types.Consolidated:
        """Applies deletes and then saves, all or nothing."""
        return cast("types.Consolidated", self._call("consolidate", request))

    def show(self, refs: builtins.list[str] | None = None, /, **request: Unpack[types.Show]) -> types.Shown:
        """Reads memories by name or id."""
        return cast("types.Shown", self._call("show", request, refs=refs))

    def list(self, **request: Unpack[types.List]) -> types.Listed:
        """Lists a scope's memories, then those that it inherits."""
        return cast("types.Listed", self._call("list", request))

    def count_memories(self, **request: Unpack[types.CountMemories]) -> types.MemoryCounts:
        """Counts a scope's memories by tier, kind and block."""
        return cast("types.MemoryCounts", self._call("count_memories", request))

    def fading(self, **request: Unpack[types.GetFading]) -> types.Fading:
        """Says how a memory fades or expires if nobody uses it."""
        return cast("types.Fading", self._call("fading", request))

    def recall(self, query: str | None = None, /, **request: Unpack[types.Recall]) -> types.Recalled:
        """Finds the memories that best answer a query."""
        return cast("types.Recalled", self._call("recall", request, query=query))

    def history(self, **request: Unpack[types.History]) -> types.Changes:
        """Lists changes, newest first."""
        return cast("types.Changes", self._call("history", request))

    def undo(self, **request: Unpack[types.Undo]) -> types.Undone:
        """Reverses a change."""
        return cast("types.Undone", self._call("undo", request))

    def context(self, **request: Unpack[types.GetContext]) -> types.Context:
        """Gives the text that is due to a model."""
        return cast("types.Context", self._call("context", request))

    def capture(self, **request: Unpack[types.Capture]) -> types.Captured:
        """Stores what happened in an agent's session as turns, errors with their fixes, and corrections."""
        return cast("types.Captured", self._call("capture", request))

    def switch_capture(self, **request: Unpack[types.SwitchCapture]) -> types.CaptureState:
        """Turns capture off or on for a project or a session, or says how it stands."""
        return cast("types.CaptureState", self._call("switch_capture", request))

    def list_sessions(self, **request: Unpack[types.ListSessions]) -> types.Sessions:
        """Lists sessions, the most recently active first."""
        return cast("types.Sessions", self._call("list_sessions", request))

    def get_session(self, **request: Unpack[types.GetSession]) -> types.SessionSummary:
        """Gives a session in brief."""
        return cast("types.SessionSummary", self._call("get_session", request))

    def show_session(self, **request: Unpack[types.ShowSession]) -> types.Receipt:
        """Gives a session's receipt."""
        return cast("types.Receipt", self._call("show_session", request))

    def why(self, ref: str | None = None, /, **request: Unpack[types.Why]) -> types.Explanation:
        """Says whether a memory reaches the model, and if not, why."""
        return cast("types.Explanation", self._call("why", request, ref=ref))

    def stats(self, **request: Unpack[types.GetStats]) -> types.Stats:
        """Counts what memory has cost and what it has learnt."""
        return cast("types.Stats", self._call("stats", request))

    def status(self, **request: Unpack[types.GetStatus]) -> types.Status:
        """Describes the store and a scope."""
        return cast("types.Status", self._call("status", request))

    def create_project(self, **request: Unpack[types.CreateProject]) -> types.ProjectCreated:
        """Creates a project, or gets the one with the same key."""
        return cast("types.ProjectCreated", self._call("create_project", request))

    def get_project(self, **request: Unpack[types.GetProject]) -> types.ProjectFound:
        """Gives one project, with its folders."""
        return cast("types.ProjectFound", self._call("get_project", request))

    def list_projects(self, **request: Unpack[types.ListProjects]) -> types.Projects:
        """Lists projects by name."""
        return cast("types.Projects", self._call("list_projects", request))

    def rename_project(self, **request: Unpack[types.RenameProject]) -> types.ProjectRenamed:
        """Renames a project."""
        return cast("types.ProjectRenamed", self._call("rename_project", request))

    def link_project(self, **request: Unpack[types.LinkProject]) -> types.ProjectLinked:
        """Ties a folder to a project."""
        return cast("types.ProjectLinked", self._call("link_project", request))

    def delete_project(self, **request: Unpack[types.DeleteProject]) -> types.ProjectDeleted:
        """Deletes a project."""
        return cast("types.ProjectDeleted", self._call("delete_project", request))

    def import_(self, **request: Unpack[types.Import]) -> types.Imported:
        """Stores one batch of records in the native format."""
        return cast("types.Imported", self._call("import", request))

    def export(self, **request: Unpack[types.Export]) -> types.Exported:
        """Gives one page of records in the native format."""
        return cast("types.Exported", self._call("export", request))

    def embed(self, **request: Unpack[types.Embed]) -> types.Embedded:
        """Fills in some of the missing vectors."""
        return cast("types.Embedded", self._call("embed", request))

    def maintain(self, **request: Unpack[types.Maintain]) -> types.Maintained:
        """Runs the background jobs."""
        return cast("types.Maintained", self._call("maintain", request))

    def activity(self, **request: Unpack[types.GetActivity]) -> types.Activity:
        """Says what the jobs have done."""
        return cast("types.Activity", self._call("activity", request))

    def review(self, **request: Unpack[types.Review]) -> types.ReviewQueue:
        """Lists what a person should decide: possible duplicates and conflicts, stale and expired memories."""
        return cast("types.ReviewQueue", self._call("review", request))

    def resolve(self, **request: Unpack[types.Resolve]) -> types.Resolved:
        """Keeps, merges or supersedes a group from the review queue."""
        return cast("types.Resolved", self._call("resolve", request))

    def run_insights(self, **request: Unpack[types.RunInsights]) -> types.InsightCounts:
        """Looks for patterns across sessions now."""
        return cast("types.InsightCounts", self._call("run_insights", request))

    def list_insights(self, **request: Unpack[types.ListInsights]) -> types.Insights:
        """Lists insights by impact, then confidence."""
        return cast("types.Insights", self._call("list_insights", request))

    def show_insight(self, **request: Unpack[types.ShowInsight]) -> types.Insight:
        """Reads one insight."""
        return cast("types.Insight", self._call("show_insight", request))

    def suggest_insights(self, **request: Unpack[types.SuggestInsights]) -> types.Insights:
        """Gives the insights that are worth applying."""
        return cast("types.Insights", self._call("suggest_insights", request))

    def rate_insight(self, **request: Unpack[types.RateInsight]) -> types.Insight:
        """Rates an insight, which moves its confidence."""
        return cast("types.Insight", self._call("rate_insight", request))

    def mark_insight(self, **request: Unpack[types.MarkInsight]) -> types.Insight:
        """Marks an insight as dismissed, applied or active again."""
        return cast("types.Insight", self._call("mark_insight", request))

    def remember_insight(self, **request: Unpack[types.RememberInsight]) -> types.InsightRemembered:
        """Applies an insight by saving it as a memory."""
        return cast("types.InsightRemembered", self._call("remember_insight", request))

    def whoami(self, **request: Unpack[types.Whoami]) -> types.Caller:
        """Says who the caller is."""
        return cast("types.Caller", self._call("whoami", request))

    def create_login(self, **request: Unpack[types.CreateLogin]) -> types.Login:
        """Makes a link that logs a browser in, once, with the caller's rights."""
        return cast("types.Login", self._call("create_login", request))

    def create_token(self, **request: Unpack[types.CreateToken]) -> types.TokenCreated:
        """Creates a token."""
        return cast("types.TokenCreated", self._call("create_token", request))

    def list_tokens(self, **request: Unpack[types.ListTokens]) -> types.Tokens:
        """Lists tokens, without their secrets."""
        return cast("types.Tokens", self._call("list_tokens", request))

    def revoke_token(self, **request: Unpack[types.RevokeToken]) -> types.TokenRevoked:
        """Ends a token at once, on every server."""
        return cast("types.TokenRevoked", self._call("revoke_token", request))

    def add_user(self, **request: Unpack[types.AddUser]) -> types.UserAdded:
        """Adds a user to the caller's organisation."""
        return cast("types.UserAdded", self._call("add_user", request))

    def list_users(self, **request: Unpack[types.ListUsers]) -> types.Users:
        """Lists the organisation's users."""
        return cast("types.Users", self._call("list_users", request))

    def remove_user(self, **request: Unpack[types.RemoveUser]) -> types.UserRemoved:
        """Removes a user and their tokens. What they shared stays."""
        return cast("types.UserRemoved", self._call("remove_user", request))


class AsyncOperations:
    async def _call(self, operation: str, request: Mapping[str, Any], **first: Any) -> Any:
        raise NotImplementedError

    async def remember(self, content: str | None = None, /, **request: Unpack[types.Remember]) -> types.Remembered:
        """Saves a memory."""
        return cast("types.Remembered", await self._call("remember", request, content=content))

    async def remember_batch(self, memories: builtins.list[types.Remember] | None = None, /, **request: Unpack[types.RememberBatch]) -> types.RememberedBatch:
        """Saves up to 1,000 memories, all or nothing."""
        return cast("types.RememberedBatch", await self._call("remember_batch", request, memories=memories))

    async def edit(self, ref: str | None = None, /, **request: Unpack[types.Edit]) -> types.Changed:
        """Changes a memory."""
        return cast("types.Changed", await self._call("edit", request, ref=ref))

    async def confirm(self, ref: str | None = None, /, **request: Unpack[types.Confirm]) -> types.Changed:
        """Says that a memory still holds, which clears its expired and stale marks."""
        return cast("types.Changed", await self._call("confirm", request, ref=ref))

    async def forget(self, ref: str | None = None, /, **request: Unpack[types.Forget]) -> types.Forgotten:
        """Moves a memory to the trash, or erases it."""
        return cast("types.Forgotten", await self._call("forget", request, ref=ref))

    async def forget_many(self, **request: Unpack[types.ForgetMany]) -> types.ForgottenMany:
        """Moves all the memories of a session or a span of time to the trash, or erases them, as one change."""
        return cast("types.ForgottenMany", await self._call("forget_many", request))

    async def restore(self, ref: str | None = None, /, **request: Unpack[types.Restore]) -> types.Changed:
        """Brings back a trashed memory, or swaps a superseded one with its successor."""
        return cast("types.Changed", await self._call("restore", request, ref=ref))

    async def consolidate(self, **request: Unpack[types.Consolidate]) -> types.Consolidated:
        """Applies deletes and then saves, all or nothing."""
        return cast("types.Consolidated", await self._call("consolidate", request))

    async def show(self, refs: builtins.list[str] | None = None, /, **request: Unpack[types.Show]) -> types.Shown:
        """Reads memories by name or id."""
        return cast("types.Shown", await self._call("show", request, refs=refs))

    async def list(self, **request: Unpack[types.List]) -> types.Listed:
        """Lists a scope's memories, then those that it inherits."""
        return cast("types.Listed", await self._call("list", request))

    async def count_memories(self, **request: Unpack[types.CountMemories]) -> types.MemoryCounts:
        """Counts a scope's memories by tier, kind and block."""
        return cast("types.MemoryCounts", await self._call("count_memories", request))

    async def fading(self, **request: Unpack[types.GetFading]) -> types.Fading:
        """Says how a memory fades or expires if nobody uses it."""
        return cast("types.Fading", await self._call("fading", request))

    async def recall(self, query: str | None = None, /, **request: Unpack[types.Recall]) -> types.Recalled:
        """Finds the memories that best answer a query."""
        return cast("types.Recalled", await self._call("recall", request, query=query))

    async def history(self, **request: Unpack[types.History]) -> types.Changes:
        """Lists changes, newest first."""
        return cast("types.Changes", await self._call("history", request))

    async def undo(self, **request: Unpack[types.Undo]) -> types.Undone:
        """Reverses a change."""
        return cast("types.Undone", await self._call("undo", request))

    async def context(self, **request: Unpack[types.GetContext]) -> types.Context:
        """Gives the text that is due to a model."""
        return cast("types.Context", await self._call("context", request))

    async def capture(self, **request: Unpack[types.Capture]) -> types.Captured:
        """Stores what happened in an agent's session as turns, errors with their fixes, and corrections."""
        return cast("types.Captured", await self._call("capture", request))

    async def switch_capture(self, **request: Unpack[types.SwitchCapture]) -> types.CaptureState:
        """Turns capture off or on for a project or a session, or says how it stands."""
        return cast("types.CaptureState", await self._call("switch_capture", request))

    async def list_sessions(self, **request: Unpack[types.ListSessions]) -> types.Sessions:
        """Lists sessions, the most recently active first."""
        return cast("types.Sessions", await self._call("list_sessions", request))

    async def get_session(self, **request: Unpack[types.GetSession]) -> types.SessionSummary:
        """Gives a session in brief."""
        return cast("types.SessionSummary", await self._call("get_session", request))

    async def show_session(self, **request: Unpack[types.ShowSession]) -> types.Receipt:
        """Gives a session's receipt."""
        return cast("types.Receipt", await self._call("show_session", request))

    async def why(self, ref: str | None = None, /, **request: Unpack[types.Why]) -> types.Explanation:
        """Says whether a memory reaches the model, and if not, why."""
        return cast("types.Explanation", await self._call("why", request, ref=ref))

    async def stats(self, **request: Unpack[types.GetStats]) -> types.Stats:
        """Counts what memory has cost and what it has learnt."""
        return cast("types.Stats", await self._call("stats", request))

    async def status(self, **request: Unpack[types.GetStatus]) -> types.Status:
        """Describes the store and a scope."""
        return cast("types.Status", await self._call("status", request))

    async def create_project(self, **request: Unpack[types.CreateProject]) -> types.ProjectCreated:
        """Creates a project, or gets the one with the same key."""
        return cast("types.ProjectCreated", await self._call("create_project", request))

    async def get_project(self, **request: Unpack[types.GetProject]) -> types.ProjectFound:
        """Gives one project, with its folders."""
        return cast("types.ProjectFound", await self._call("get_project", request))

    async def list_projects(self, **request: Unpack[types.ListProjects]) -> types.Projects:
        """Lists projects by name."""
        return cast("types.Projects", await self._call("list_projects", request))

    async def rename_project(self, **request: Unpack[types.RenameProject]) -> types.ProjectRenamed:
        """Renames a project."""
        return cast("types.ProjectRenamed", await self._call("rename_project", request))

    async def link_project(self, **request: Unpack[types.LinkProject]) -> types.ProjectLinked:
        """Ties a folder to a project."""
        return cast("types.ProjectLinked", await self._call("link_project", request))

    async def delete_project(self, **request: Unpack[types.DeleteProject]) -> types.ProjectDeleted:
        """Deletes a project."""
        return cast("types.ProjectDeleted", await self._call("delete_project", request))

    async def import_(self, **request: Unpack[types.Import]) -> types.Imported:
        """Stores one batch of records in the native format."""
        return cast("types.Imported", await self._call("import", request))

    async def export(self, **request: Unpack[types.Export]) -> types.Exported:
        """Gives one page of records in the native format."""
        return cast("types.Exported", await self._call("export", request))

    async def embed(self, **request: Unpack[types.Embed]) -> types.Embedded:
        """Fills in some of the missing vectors."""
        return cast("types.Embedded", await self._call("embed", request))

    async def maintain(self, **request: Unpack[types.Maintain]) -> types.Maintained:
        """Runs the background jobs."""
        return cast("types.Maintained", await self._call("maintain", request))

    async def activity(self, **request: Unpack[types.GetActivity]) -> types.Activity:
        """Says what the jobs have done."""
        return cast("types.Activity", await self._call("activity", request))

    async def review(self, **request: Unpack[types.Review]) -> types.ReviewQueue:
        """Lists what a person should decide: possible duplicates and conflicts, stale and expired memories."""
        return cast("types.ReviewQueue", await self._call("review", request))

    async def resolve(self, **request: Unpack[types.Resolve]) -> types.Resolved:
        """Keeps, merges or supersedes a group from the review queue."""
        return cast("types.Resolved", await self._call("resolve", request))

    async def run_insights(self, **request: Unpack[types.RunInsights]) -> types.InsightCounts:
        """Looks for patterns across sessions now."""
        return cast("types.InsightCounts", await self._call("run_insights", request))

    async def list_insights(self, **request: Unpack[types.ListInsights]) -> types.Insights:
        """Lists insights by impact, then confidence."""
        return cast("types.Insights", await self._call("list_insights", request))

    async def show_insight(self, **request: Unpack[types.ShowInsight]) -> types.Insight:
        """Reads one insight."""
        return cast("types.Insight", await self._call("show_insight", request))

    async def suggest_insights(self, **request: Unpack[types.SuggestInsights]) -> types.Insights:
        """Gives the insights that are worth applying."""
        return cast("types.Insights", await self._call("suggest_insights", request))

    async def rate_insight(self, **request: Unpack[types.RateInsight]) -> types.Insight:
        """Rates an insight, which moves its confidence."""
        return cast("types.Insight", await self._call("rate_insight", request))

    async def mark_insight(self, **request: Unpack[types.MarkInsight]) -> types.Insight:
        """Marks an insight as dismissed, applied or active again."""
        return cast("types.Insight", await self._call("mark_insight", request))

    async def remember_insight(self, **request: Unpack[types.RememberInsight]) -> types.InsightRemembered:
        """Applies an insight by saving it as a memory."""
        return cast("types.InsightRemembered", await self._call("remember_insight", request))

    async def whoami(self, **request: Unpack[types.Whoami]) -> types.Caller:
        """Says who the caller is."""
        return cast("types.Caller", await self._call("whoami", request))

    async def create_login(self, **request: Unpack[types.CreateLogin]) -> types.Login:
        """Makes a link that logs a browser in, once, with the caller's rights."""
        return cast("types.Login", await self._call("create_login", request))

    async def create_token(self, **request: Unpack[types.CreateToken]) -> types.TokenCreated:
        """Creates a token."""
        return cast("types.TokenCreated", await self._call("create_token", request))

    async def list_tokens(self, **request: Unpack[types.ListTokens]) -> types.Tokens:
        """Lists tokens, without their secrets."""
        return cast("types.Tokens", await self._call("list_tokens", request))

    async def revoke_token(self, **request: Unpack[types.RevokeToken]) -> types.TokenRevoked:
        """Ends a token at once, on every server."""
        return cast("types.TokenRevoked", await self._call("revoke_token", request))

    async def add_user(self, **request: Unpack[types.AddUser]) -> types.UserAdded:
        """Adds a user to the caller's organisation."""
        return cast("types.UserAdded", await self._call("add_user", request))

    async def list_users(self, **request: Unpack[types.ListUsers]) -> types.Users:
        """Lists the organisation's users."""
        return cast("types.Users", await self._call("list_users", request))

    async def remove_user(self, **request: Unpack[types.RemoveUser]) -> types.UserRemoved:
        """Removes a user and their tokens. What they shared stays."""
        return cast("types.UserRemoved", await self._call("remove_user", request))
