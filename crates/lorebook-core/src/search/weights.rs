//! What each signal is worth. `bench/ranking/fit.py` fits the first group and rewrites it here.

/// A signal's name, as `--explain` shows it, and its weight.
pub type Weight = (&'static str, f32);

// Fitted.
pub const MEANING: Weight = ("meaning", 0.52);
pub const MEANING_OF_QUESTION: Weight = ("meaning_of_question", 0.3);
pub const MEANING_OF_REPLY: Weight = ("meaning_of_reply", 0.07);
pub const MEANING_OF_SESSION: Weight = ("meaning_of_session", 0.27);
pub const KEYWORDS: Weight = ("keywords", 1.01);
pub const KEYWORDS_RAISED: Weight = ("keywords_raised", 0.38);
pub const KEYWORDS_AROUND: Weight = ("keywords_around", 1.63);
pub const KEYWORDS_OF_SESSION: Weight = ("keywords_of_session", 1.26);
pub const AUTHOR: Weight = ("author", 2.48);
pub const DATE: Weight = ("date", 4.04);
pub const ANSWER_TYPE: Weight = ("answer_type", 1.76);
pub const INSTRUCTION: Weight = ("instruction", 2.27);
pub const TIME_WORD: Weight = ("time_word", 0.23);
pub const EARLY: Weight = ("early", 0.77);
pub const SHORT: Weight = ("short", -0.6);
pub const LONG: Weight = ("long", -1.04);
pub const ASKS: Weight = ("asks", -0.43);
pub const ASSISTANT: Weight = ("assistant", -2.81);

// Chosen, since the conversations that the others are fitted on hold only turns.
pub const SAVED: Weight = ("saved", 2.0);
pub const LITERAL: Weight = ("literal", 20.0);
