//! The table of operations.

/// Hands the table of operations to the macro `$then`, which makes the trait or an implementation from it.
#[macro_export]
#[doc(hidden)]
macro_rules! with_operations {
    ($then:ident) => {
        $then! {
            /// Saves a memory.
            remember(Remember) -> Remembered;
            /// Changes a memory.
            edit(Edit) -> Changed;
            /// Says that a memory still holds, which clears its expired and stale marks.
            confirm(Confirm) -> Changed;
            /// Moves a memory to the trash, or erases it.
            forget(Forget) -> Forgotten;
            /// Brings back a trashed or superseded memory.
            restore(Restore) -> Changed;
            /// Applies deletes and then saves, all or nothing.
            consolidate(Consolidate) -> Consolidated;

            /// Reads memories by name or id.
            show(Show) -> Shown;
            /// Lists a scope's memories, then those that it inherits.
            list(List) -> Listed;
            /// Counts a scope's memories by tier, kind and block.
            count_memories(CountMemories) -> MemoryCounts;
            /// Says how a memory fades or expires if nobody uses it.
            fading(GetFading) -> Fading;
            /// Lists the files that a scope's memories cite, for the caller to check.
            citations(Citations) -> Cited;
            /// Finds the memories that best answer a query.
            recall(Recall) -> Recalled;

            /// Lists changes, newest first.
            history(History) -> Changes;
            /// Reverses a change.
            undo(Undo) -> Undone;

            /// Gives the text that is due to a model.
            context(GetContext) -> Context;
            /// Records a deferred context, once it has been delivered.
            acknowledge(Pending) -> Acknowledged;
            /// Stores what happened in an agent's session as turns, errors with their fixes, and corrections.
            capture(Capture) -> Captured;
            /// Turns capture off or on for a project or a session, or says how it stands.
            switch_capture(SwitchCapture) -> CaptureState;
            /// Lists sessions, the most recently active first.
            list_sessions(ListSessions) -> Sessions;
            /// Gives a session's receipt.
            show_session(ShowSession) -> Receipt;
            /// Says whether a memory reaches the model, and if not, why.
            why(Why) -> Explanation;
            /// Describes the store and a scope.
            status(GetStatus) -> Status;

            /// Creates a project, or gets the one with the same key.
            create_project(CreateProject) -> ProjectCreated;
            /// Lists projects by name.
            list_projects(ListProjects) -> Projects;
            /// Renames a project.
            rename_project(RenameProject) -> Renamed;
            /// Ties a folder to a project.
            link_project(LinkProject) -> Linked;
            /// Deletes a project.
            delete_project(DeleteProject) -> ProjectDeleted;
            /// Finds the project that a folder belongs to.
            locate(Locate) -> Located;

            /// Stores one batch of records in the native format.
            import(Import) -> Imported;
            /// Gives one page of records in the native format.
            export(Export) -> Exported;
            /// Fills in some of the missing vectors.
            embed(Embed) -> Embedded;

            /// Runs the background jobs.
            maintain(Maintain) -> Maintained;
            /// Says which jobs a background run would do now.
            due_jobs(GetDueJobs) -> DueJobs;
            /// Says what the jobs have done.
            activity(GetActivity) -> Activity;
            /// Lists what a person should decide: possible duplicates and conflicts, stale and expired memories.
            review(Review) -> ReviewQueue;
            /// Keeps, merges or supersedes a pair from the review queue.
            resolve(Resolve) -> Resolved;

            /// Looks for patterns across sessions now.
            run_insights(RunInsights) -> InsightCounts;
            /// Lists insights by impact, then confidence.
            list_insights(ListInsights) -> Insights;
            /// Reads one insight.
            show_insight(ShowInsight) -> Insight;
            /// Gives the insights that are worth applying.
            suggest_insights(SuggestInsights) -> Insights;
            /// Rates an insight, which moves its confidence.
            rate_insight(RateInsight) -> Insight;
            /// Marks an insight as dismissed, applied or active again.
            mark_insight(MarkInsight) -> Insight;
            /// Applies an insight by saving it as a memory.
            remember_insight(RememberInsight) -> InsightRemembered;
            /// Gives one line about the insights that the user has not heard of, once.
            announce_insights(AnnounceInsights) -> Announcement;
        }
    };
}

macro_rules! declare {
    ($($(#[$doc:meta])* $name:ident($request:ident) -> $response:ident;)+) => {
        /// Everything that Lorebook can do, for one caller.
        pub trait Api: Send + Sync {
            $($(#[$doc])* fn $name(&self, request: crate::$request) -> crate::Result<crate::$response>;)+
        }
    };
}

with_operations!(declare);
