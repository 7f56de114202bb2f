//! The table of operations.

/// Hands the table of operations to the macro `$then`, which makes the trait or an implementation from it.
///
/// Each row ends with the least role that may call the operation, and then its [`crate::json::Repeat`] if that is not
/// the role's usual one. A hidden row is internal: only Lorebook's own programs call it, it may change in any release,
/// and OpenAPI and the SDKs leave it out.
#[macro_export]
#[doc(hidden)]
macro_rules! with_operations {
    ($then:ident) => {
        $then! {
            /// Saves a memory.
            remember(Remember) -> Remembered, for Writer;
            /// Saves up to 1,000 memories, all or nothing.
            remember_batch(RememberBatch) -> RememberedBatch, for Writer;
            /// Changes a memory.
            edit(Edit) -> Changed, for Writer;
            /// Says that a memory still holds, which clears its expired and stale marks.
            confirm(Confirm) -> Changed, for Writer;
            /// Moves a memory to the trash, or erases it.
            forget(Forget) -> Forgotten, for Writer;
            /// Moves all the memories of a session or a span of time to the trash, or erases them, as one change.
            forget_many(ForgetMany) -> ForgottenMany, for Writer;
            /// Brings back a trashed memory, or swaps a superseded one with its successor.
            restore(Restore) -> Changed, for Writer;
            /// Applies deletes and then saves, all or nothing.
            consolidate(Consolidate) -> Consolidated, for Writer;

            /// Reads memories by name or id.
            show(Show) -> Shown, for Reader;
            /// Lists a scope's memories, then those that it inherits.
            list(List) -> Listed, for Reader;
            /// Counts a scope's memories by tier, kind and block.
            count_memories(CountMemories) -> MemoryCounts, for Reader;
            /// Says how a memory fades or expires if nobody uses it.
            fading(GetFading) -> Fading, for Reader;
            /// Finds the memories that best answer a query.
            recall(Recall) -> Recalled, for Reader;

            /// Lists changes, newest first.
            history(History) -> Changes, for Reader;
            /// Reverses a change.
            undo(Undo) -> Undone, for Writer;

            /// Gives the text that is due to a model.
            context(GetContext) -> Context, for Reader, Replayed;
            /// Stores what happened in an agent's session as turns, errors with their fixes, and corrections.
            capture(Capture) -> Captured, for Writer;
            /// Turns capture off or on for a project or a session, or says how it stands.
            switch_capture(SwitchCapture) -> CaptureState, for Reader;
            /// Lists sessions, the most recently active first.
            list_sessions(ListSessions) -> Sessions, for Reader;
            /// Gives a session in brief.
            get_session(GetSession) -> SessionSummary, for Reader;
            /// Gives a session's receipt.
            show_session(ShowSession) -> Receipt, for Reader;
            /// Says whether a memory reaches the model, and if not, why.
            why(Why) -> Explanation, for Reader;
            /// Counts what memory has cost and what it has learnt.
            stats(GetStats) -> Stats, for Reader;
            /// Describes the store and a scope.
            status(GetStatus) -> Status, for Reader;

            /// Creates a project, or gets the one with the same key.
            create_project(CreateProject) -> ProjectCreated, for Writer;
            /// Gives one project, with its folders.
            get_project(GetProject) -> ProjectFound, for Reader;
            /// Lists projects by name.
            list_projects(ListProjects) -> Projects, for Reader;
            /// Renames a project.
            rename_project(RenameProject) -> ProjectRenamed, for Writer;
            /// Ties a folder to a project.
            link_project(LinkProject) -> ProjectLinked, for Reader;
            /// Deletes a project.
            delete_project(DeleteProject) -> ProjectDeleted, for Writer;

            /// Stores one batch of records in the native format.
            import(Import) -> Imported, for Writer;
            /// Gives one page of records in the native format.
            export(Export) -> Exported, for Reader;
            /// Fills in some of the missing vectors.
            embed(Embed) -> Embedded, for Writer;

            /// Runs the background jobs.
            maintain(Maintain) -> Maintained, for Writer;
            /// Says what the jobs have done.
            activity(GetActivity) -> Activity, for Reader;
            /// Lists what a person should decide: possible duplicates and conflicts, stale and expired memories.
            review(Review) -> ReviewQueue, for Reader;
            /// Keeps, merges or supersedes a group from the review queue.
            resolve(Resolve) -> Resolved, for Writer;

            /// Looks for patterns across sessions now.
            run_insights(RunInsights) -> InsightCounts, for Writer;
            /// Lists insights by impact, then confidence.
            list_insights(ListInsights) -> Insights, for Reader;
            /// Reads one insight.
            show_insight(ShowInsight) -> Insight, for Reader;
            /// Gives the insights that are worth applying.
            suggest_insights(SuggestInsights) -> Insights, for Reader;
            /// Rates an insight, which moves its confidence.
            rate_insight(RateInsight) -> Insight, for Writer;
            /// Marks an insight as dismissed, applied or active again.
            mark_insight(MarkInsight) -> Insight, for Writer;
            /// Applies an insight by saving it as a memory.
            remember_insight(RememberInsight) -> InsightRemembered, for Writer;

            /// Says who the caller is.
            whoami(Whoami) -> Caller, for Reader;
            /// Makes a link that logs a browser in, once, with the caller's rights.
            create_login(CreateLogin) -> Login, for Reader;
            /// Creates a token.
            create_token(CreateToken) -> TokenCreated, for Admin, Refused;
            /// Lists tokens, without their secrets.
            list_tokens(ListTokens) -> Tokens, for Admin;
            /// Ends a token at once, on every server.
            revoke_token(RevokeToken) -> TokenRevoked, for Admin;
            /// Adds a user to the caller's organisation.
            add_user(AddUser) -> UserAdded, for Admin;
            /// Lists the organisation's users.
            list_users(ListUsers) -> Users, for Admin;
            /// Removes a user and their tokens. What they shared stays.
            remove_user(RemoveUser) -> UserRemoved, for Admin;

            /// Gives what is due to a hook's model and user.
            #[doc(hidden)]
            hook_begin(HookBegin) -> HookAnswer, for Reader;
            /// Records what a hook delivered, and captures its events if the caller may write.
            #[doc(hidden)]
            hook_commit(HookCommit) -> HookCommitted, for Reader;
            /// Does one thing to each of the memories selected in the web page, as one change.
            #[doc(hidden)]
            change_selection(ChangeSelection) -> SelectionChanged, for Writer;
            /// Finds the project that a folder belongs to.
            #[doc(hidden)]
            locate(Locate) -> Located, for Reader;
            /// Lists the files that a scope's memories cite, for the caller to check.
            #[doc(hidden)]
            citations(Citations) -> Cited, for Reader;
            /// Says how far earlier imports have read transcripts.
            #[doc(hidden)]
            bookmarks(GetBookmarks) -> Bookmarks, for Reader;
            /// Says which jobs a background run would do now.
            #[doc(hidden)]
            due_jobs(GetDueJobs) -> DueJobs, for Reader;
        }
    };
}

macro_rules! declare {
    ($($(#[$doc:meta])* $name:ident($request:ident) -> $response:ident, for $role:ident $(, $repeat:ident)?;)+) => {
        /// Everything that Lorebook can do, for one caller.
        ///
        /// A release may add operations, so call this trait and leave implementing it to Lorebook.
        pub trait Api: Send + Sync {
            $($(#[$doc])* fn $name(&self, request: crate::$request) -> crate::Result<crate::$response>;)+
        }
    };
}

with_operations!(declare);
