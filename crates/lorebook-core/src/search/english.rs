//! The few English word lists that analysis and ranking use. Other languages work without them.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

/// Declares a test for membership of a list of words, which is split and hashed on first use.
macro_rules! word_list {
    ($(#[$meta:meta])* $name:ident, $words:literal) => {
        $(#[$meta])*
        pub fn $name(word: &str) -> bool {
            static WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| $words.split_whitespace().collect());
            WORDS.contains(word)
        }
    };
}

word_list!(
    /// Words that say nothing about a subject.
    is_stop_word,
    "a about above after again all also am an and any are as at be because been before being below between both but by
     can cannot could did do does doing done during each either else ever few for from further had has have having he
     her here hers herself him himself his how i if in into is it its itself just me might more most much must my myself
     no nor not of off on once only onto or other our ours ourselves out over own same shall she should so some such
     than that the their theirs them themselves then there these they this those through to too under until up upon us
     very was we were what when where whether which while who whom whose why will with would you your yours yourself"
);

word_list!(
    /// Words with which people steer an agent on any day, in any project.
    is_routine_word,
    "ok okay yes yeah yep sure thanks thank thx please hi hello hey great good nice perfect cool fine right correct wrong
     sorry sounds looks lgtm ship go going ahead continue proceed carry keep next stop wait try retry redo undo revert let
     run rerun test tests spec specs lint linter format build commit push pull merge rebase pr open diff changes change
     changed fix fixed check show tell explain summarise summarize see look make add remove work works worked working
     fail fails failing failed pass passes find finds something anything everything one now still last first code file
     files function message errors warnings"
);

word_list!(
    /// Words that place something in time.
    is_time_word,
    "yesterday today tonight tomorrow ago last next recently lately week weeks weekend month months year years monday
     tuesday wednesday thursday friday saturday sunday january february march april june july august september october
     november december spring summer autumn winter"
);

word_list!(
    /// Words that give an amount without a figure.
    is_amount_word,
    "no none zero one two three four five six seven eight nine ten eleven twelve twenty thirty forty fifty hundred
     thousand million half dozen once twice minute hour day week month year noon midnight free unlimited"
);

word_list!(
    /// Words with which a statement says that it replaces an earlier one.
    is_change_word,
    "now moved switched migrated changed replaced replaces renamed upgraded downgraded instead anymore longer dropped
     raised lowered increased decreased reduced bumped postponed rescheduled stopped supersedes superseding reverted"
);

word_list!(
    /// Words with which people lay down a standing rule or preference.
    is_instruction_word,
    "always never prefer prefers preferred"
);

/// The plain form of an irregular verb or plural, which a stemmer cannot find. Forms that are more often words
/// of their own (`left`, `bit`, `rose`) are left alone.
pub fn base_form(word: &str) -> &str {
    const FORMS: &str = "become:became begin:began,begun break:broke,broken bring:brought build:built buy:bought
        catch:caught child:children choose:chose,chosen come:came draw:drew,drawn drink:drank drive:drove,driven
        eat:ate,eaten fall:fell,fallen feed:fed feel:felt fight:fought find:found fly:flew,flown forget:forgot,forgotten
        freeze:froze,frozen get:got,gotten give:gave,given go:went,gone,goes grow:grew,grown hang:hung hear:heard
        hide:hid,hidden hold:held index:indices keep:kept know:knew,known lead:led learn:learnt lose:lost make:made
        man:men mean:meant meet:met pay:paid ride:rode,ridden run:ran say:said see:saw,seen sell:sold send:sent
        shoot:shot show:shown sing:sang,sung sit:sat sleep:slept speak:spoke,spoken spend:spent stand:stood
        steal:stole,stolen swim:swam take:took,taken teach:taught tell:told think:thought throw:threw,thrown
        understand:understood wake:woke wear:wore,worn win:won woman:women write:wrote,written";
    static BASES: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
        let verbs = FORMS.split_whitespace().filter_map(|verb| verb.split_once(':'));
        verbs.flat_map(|(base, forms)| forms.split(',').map(move |form| (form, base))).collect()
    });
    BASES.get(word).copied().unwrap_or(word)
}
