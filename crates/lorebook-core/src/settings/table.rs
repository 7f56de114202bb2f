//! The one list of settings. The file, the environment, `lorebook config` and the docs all read it.

use super::Settings;
use super::value::{Names, Optional, Parse, Patterns, Positive, Rate, Share, Switch, Text, Url, Whole, Word};
use crate::distil::Provider;
use crate::fading::{OnFade, Strategy};
use crate::{Code, Error, Result};

pub struct Setting {
    pub key: &'static str,
    pub about: &'static str,
    pub get: fn(&Settings) -> serde_json::Value,
    pub(super) set: fn(&mut Settings, &str) -> Result<(), String>,
}

impl Setting {
    pub fn find(key: &str) -> Result<&'static Self> {
        TABLE.iter().find(|setting| setting.key == key).ok_or_else(|| {
            let hint = match crate::names::nearest(key, TABLE.iter().map(|setting| setting.key)) {
                Some(nearest) => format!("Did you mean {nearest}? `lorebook config` lists them all."),
                None => "`lorebook config` lists them all.".to_owned(),
            };
            Error::new(Code::InvalidSetting, format!("There is no setting {:?}.", crate::text::clip(key, 60)), hint)
        })
    }

    /// The environment variable that overrides it.
    pub fn variable(&self) -> String {
        format!("LOREBOOK_{}", self.key.replace('.', "_").to_uppercase())
    }
}

macro_rules! settings {
    ($($group:ident . $field:ident : $kind:ty, $about:literal;)+) => {
        &[$(Setting {
            key: concat!(stringify!($group), ".", stringify!($field)),
            about: $about,
            get: |settings| serde_json::json!(settings.$group.$field),
            set: |settings, text| <$kind>::parse(text).map(|value| settings.$group.$field = value),
        }),+]
    };
}

pub const TABLE: &[Setting] = settings! {
    limits.always_chars: Positive, "Longest `always` memory";
    limits.index_chars: Positive, "Longest `index` memory";
    limits.search_chars: Positive, "Longest `search` memory";
    limits.always_count: Positive, "Live `always` memories in a scope";
    limits.index_count: Positive, "Live `index` memories in a scope";
    limits.advise_share: Share, "How full a tier is when a save advises consolidating";
    limits.index_tokens: Positive, "Estimated size of the index at which a save advises consolidating";
    limits.note_chars: Positive, "Size of one model note that draws a warning";
    limits.notes_chars: Positive, "Size of a model's notes together that draws a warning";

    context.budget: Positive, "Characters in the opening block";
    context.items: Positive, "`always` memories in the opening block";
    context.index_share: Share, "Part of the budget guaranteed to the index";
    context.inherited_share: Share, "Part of the budget guaranteed to inherited memories";
    context.recall_items: Positive, "Matches sent unprompted in one turn";
    context.recall_chars: Positive, "Characters sent unprompted in one turn";
    context.model: Text, "The model to assume until a session names one";
    context.mute: Names, "Memories hidden from every session";
    context.preload: Names, "Memories whose whole text every session gets";
    context.link_facts: Switch, "Whether a fact is sent and recalled behind a newer one that seems to be on its subject";
    context.subagents: Switch, "Whether subagents get all the context, and not only the pitfalls";
    capture.enabled: Switch, "Whether hooks capture sessions at all";
    capture.sensitive_files: Patterns, "More files, beside .env and keys, whose readers' output is never kept";
    hook.deadline_ms: Positive, "Milliseconds after which a hook gives up";
    hook.reopen_turns: Positive, "Turns between opening blocks in a host that does not signal compaction";

    retention.days: Positive, "Days without an edit, confirmation or read before a memory expires";
    retention.turn_days: Optional<Positive>, "Days after which captured prompts and replies are erased; unset keeps them";
    retention.warn_days: Positive, "Days of notice before a memory expires";
    retention.receipt_days: Positive, "Days that receipts are kept";
    retention.sessions: Positive, "Sessions kept for one user; the one idle longest makes way";
    retention.receipts: Positive, "Receipts kept for one session; the oldest makes way";

    embedding.model: Text, "The embedding model, or `none` for keywords only; unset is all-MiniLM-L6-v2";
    embedding.download: Switch, "Whether a missing model is fetched on first use";
    embedding.endpoint: Url, "An OpenAI-compatible endpoint to use instead of a local model";
    embedding.batch: Positive, "Texts in one request to the endpoint";
    embedding.timeout_seconds: Positive, "Longest wait for the endpoint";

    decay.strategy: Word<Strategy>, "The shape of fading: exponential, linear or step";
    decay.half_life_hours: Rate, "Half-life at a speed and shield of 1";
    decay.working_speed: Rate, "Fading speed of scratch";
    decay.episodic_speed: Rate, "Fading speed of turns and errors";
    decay.semantic_speed: Rate, "Fading speed of facts, preferences, decisions and corrections";
    decay.procedural_speed: Rate, "Fading speed of procedures";
    decay.unused_factor: Rate, "How much faster a memory fades until its first use";
    decay.shield_per_use: Rate, "How much each use lengthens the half-life";
    decay.use_boost: Share, "How much a use adds to importance";
    decay.faded_below: Share, "Importance under which a memory is faded";
    decay.on_fade: Word<OnFade>, "What happens to a faded memory";

    jobs.background: Switch, "Whether jobs run when they are due, or only on `maintain`";
    jobs.fade_hours: Rate, "Hours between runs of fade";
    jobs.dedup_hours: Rate, "Hours between runs of dedup";
    jobs.consolidate_hours: Rate, "Hours between runs of consolidate";
    jobs.insights_hours: Rate, "Hours between runs of insights";
    jobs.distil_hours: Rate, "Hours between runs of distil";
    jobs.duplicate_cosine: Optional<Share>, "How close two memories must be to merge; unset is the model's own bar";
    jobs.consolidate_below: Share, "Importance under which memories may be consolidated";
    jobs.consolidate_min: Positive, "Fewest memories consolidated into one";
    jobs.consolidate_max: Positive, "Most memories consolidated into one";

    insights.error_days: Positive, "Days that an error counts as evidence";
    insights.decision_days: Positive, "Days that a decision counts as evidence";
    insights.correction_days: Positive, "Days that a correction or a failed outcome counts as evidence";
    insights.use_days: Positive, "Days that a use counts towards high value";
    insights.min_uses: Positive, "Uses that make a memory one of high value";
    insights.suggest_confidence: Share, "Confidence from which an insight is suggested";
    insights.suggest_count: Positive, "Most insights suggested at once";
    insights.announce: Switch, "Whether a session's start mentions a new insight";
    insights.announce_confidence: Share, "Confidence from which it is mentioned";

    distil.provider: Word<Provider>, "Whose language model reads your sessions: off, openai, anthropic or claude-code";
    distil.model: Text, "That model's name";
    distil.endpoint: Url, "Its address; `openai` needs one, such as a local Ollama's";
    distil.program: Text, "The absolute path of Claude Code, if `claude` is not on the PATH";
    distil.daily_tokens: Whole, "Most tokens spent in one day, by UTC";
    distil.answer_tokens: Positive, "Longest answer, with the model's reasoning";
    distil.timeout_seconds: Positive, "Longest wait for an answer";
    distil.idle_minutes: Whole, "Minutes without a turn before a session is read";
    distil.days: Positive, "Days after which an unread session is left unread";
    distil.always_count: Positive, "Distilled memories in a scope's opening block; the others are left to recall";

    server.requests: Positive, "Requests that a server has in hand at once; more are refused with 503";
    server.workers: Positive, "Requests that it works on at once";
    server.request_seconds: Positive, "Longest time that it gives one request";

    postgres.pool_size: Positive, "Operations that one process runs on PostgreSQL at once";
};
