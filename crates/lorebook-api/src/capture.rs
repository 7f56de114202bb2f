use crate::SessionEvent;

requests! {
    /// What has happened in a session, in order. An event that was stored before is skipped.
    pub struct Capture {
        /// The session's project.
        pub scope: Option<String>,
        /// The host's id for the session.
        pub session: String,
        /// The events. Private text and Lorebook's own output are left out of them, and secrets are masked.
        pub events: Vec<SessionEvent>,
        /// A conversation as `context` takes it. Its prompts and final replies come before `events`. Words that one
        /// side repeats are stored once, so the list may be sent again as it grows or is trimmed.
        pub messages: Vec<serde_json::Value>,
    }

    /// A switch for the caller's own capture: the session's if one is named, else the project's.
    pub struct SwitchCapture {
        /// The project.
        pub scope: Option<String>,
        /// The session's id or handle.
        pub session: Option<String>,
        /// Absent changes nothing.
        pub enabled: Option<bool>,
        /// Whether to fill in `switched_off`.
        pub list: bool,
    }

    /// A shell command that failed.
    pub struct Failure {
        /// The command line.
        pub command: String,
        /// What it printed.
        pub output: String,
    }
}

responses! {
    /// The result of a capture.
    pub struct Captured {
        /// The ids of the new memories.
        pub stored: Vec<String>,
        /// The ids of the errors that now have a fix.
        pub fixed: Vec<String>,
        /// How many secrets were masked.
        pub redacted: usize,
    }

    /// Whether capture is on.
    pub struct CaptureState {
        /// The name of the project, or `global`.
        pub scope: String,
        /// Whether events would be stored.
        pub enabled: bool,
        /// Whether the `capture.enabled` setting turns it off.
        pub off_everywhere: bool,
        /// Whether the project's switch does.
        pub off_for_project: bool,
        /// Whether the session's switch does.
        pub off_for_session: bool,
        /// On request, the id of each project and the handle of each session in which the caller has turned it off.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub switched_off: Vec<String>,
        /// Whether the session began before the store was upgraded to format 2.
        #[doc(hidden)]
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        #[schemars(skip)]
        pub is_from_format_1: bool,
    }
}
