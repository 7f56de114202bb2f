//! What each signal is worth. `bench/run quality DATA --write` fits the first group and rewrites it here.

/// A signal's name, as `--explain` shows it, and its weight.
pub type Weight = (&'static str, f32);

// Fitted.
pub const MEANING: Weight = ("meaning", 0.54);
pub const MEANING_OF_QUESTION: Weight = ("meaning_of_question", 0.27);
pub const MEANING_OF_REPLY: Weight = ("meaning_of_reply", 0.07);
pub const MEANING_OF_SESSION: Weight = ("meaning_of_session", 0.27);
pub const KEYWORDS: Weight = ("keywords", 0.6);
pub const KEYWORDS_RAISED: Weight = ("keywords_raised", 0.19);
pub const KEYWORDS_AROUND: Weight = ("keywords_around", 2.5);
pub const KEYWORDS_OF_SESSION: Weight = ("keywords_of_session", 1.04);
pub const AUTHOR: Weight = ("author", 2.55);
pub const DATE: Weight = ("date", 4.32);
pub const ANSWER_TYPE: Weight = ("answer_type", 1.76);
pub const INSTRUCTION: Weight = ("instruction", 2.57);
pub const TIME_WORD: Weight = ("time_word", 0.2);
pub const EARLY: Weight = ("early", 0.56);
pub const SHORT: Weight = ("short", -0.73);
pub const LONG: Weight = ("long", -1.19);
pub const ASKS: Weight = ("asks", -0.34);
pub const ASSISTANT: Weight = ("assistant", -2.37);

// Chosen: the fit sees only turns, and no cross-encoder.
pub const SAVED: Weight = ("saved", 2.0);
pub const DEEP: Weight = ("deep", 0.3);
pub const LITERAL: Weight = ("literal", 20.0);
