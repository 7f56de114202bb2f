//! What each signal is worth. `bench/run quality DATA --write` fits the first group and rewrites it here.

/// A signal's name, as `--explain` shows it, and its weight.
pub type Weight = (&'static str, f32);

// Fitted.
pub const MEANING: Weight = ("meaning", 0.77);
pub const MEANING_OF_QUESTION: Weight = ("meaning_of_question", 0.23);
pub const MEANING_OF_REPLY: Weight = ("meaning_of_reply", 0.05);
pub const MEANING_OF_SESSION: Weight = ("meaning_of_session", 0.15);
pub const KEYWORDS: Weight = ("keywords", 0.74);
pub const KEYWORDS_AROUND: Weight = ("keywords_around", 2.23);
pub const KEYWORDS_OF_SESSION: Weight = ("keywords_of_session", 0.59);
pub const AUTHOR: Weight = ("author", 2.38);
pub const DATE: Weight = ("date", 3.75);
pub const ANSWER_TYPE: Weight = ("answer_type", 1.61);
pub const INSTRUCTION: Weight = ("instruction", 2.57);
pub const TIME_WORD: Weight = ("time_word", 0.21);
pub const EARLY: Weight = ("early", 0.45);
pub const SHORT: Weight = ("short", -0.51);
pub const LONG: Weight = ("long", -1.11);
pub const ASKS: Weight = ("asks", -0.82);
pub const ASSISTANT: Weight = ("assistant", -2.38);
pub const BEST_OF_SESSION: Weight = ("best_of_session", 0.22);

// Chosen: the fit sees only turns, and no cross-encoder.
pub const SAVED: Weight = ("saved", 2.0);
pub const DEEP: Weight = ("deep", 0.3);
pub const LITERAL: Weight = ("literal", 20.0);
