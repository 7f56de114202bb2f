//! Ranking as a whole, on keywords and on made-up vectors. The real model is tested through the binary.

use proptest::prelude::*;

use super::*;
use crate::{Kind, Record, State, Timestamp};

fn day(number: i64) -> Timestamp {
    Timestamp::from_second(1_767_225_600 + number * 86_400).unwrap()
}

fn fact(content: &str) -> Record {
    Record { content: content.into(), at: day(0), ..Record::default() }
}

fn turn(role: &str, content: &str) -> Record {
    Record { kind: Kind::Turn, session: Some("s".into()), role: Some(role.into()), ..fact(content) }
}

fn query(text: &str) -> Query<'_> {
    Query {
        text,
        vector: &|| None,
        now: day(100),
        kinds: &[],
        tags: &[],
        since: None,
        until: None,
        confident_only: false,
        depth: 10,
        skip: &|_, _| false,
    }
}

fn shelf(records: impl IntoIterator<Item = Record>) -> MemoryShelf {
    MemoryShelf::new(records.into_iter().map(|record| (record, None)).collect())
}

fn slots(shelf: &MemoryShelf, query: &Query) -> Vec<Slot> {
    rank(&[shelf], query).unwrap().iter().map(|hit| hit.slot).collect()
}

fn chatter(count: usize) -> impl Iterator<Item = Record> {
    (0..count).map(|n| turn(["user", "assistant"][n % 2], &format!("Step {n} of the deploy went well, moving along.")))
}

#[test]
fn scripts_identifiers_and_signs_are_found() {
    let cases = [
        ("明天迁移数据库", "迁移"),
        ("データベースを移行する", "データ"),
        ("Ask Müller", "muller"),
        ("ERR_PNPM_OUTDATED_LOCKFILE", "outdated lockfile"),
        ("Written in C++", "C++"),
        ("Wrap std::io::Error", "io::Error"),
        ("He said it's \"fine\"", "it's \""),
        ("WHERE NOT (x)", "not ("),
        ("At 80% load", "%"),
    ];
    let shelf = shelf(cases.map(|(content, _)| fact(content)));
    for (slot, (_, text)) in (0..).zip(cases) {
        assert_eq!(slots(&shelf, &query(text))[0], slot, "{text}");
    }
    assert!(slots(&shelf, &query(" ")).is_empty());
    assert!(slots(&shelf, &query("giraffe")).is_empty());
}

#[test]
fn one_typo_finds_a_name_or_a_tag() {
    let named = Record { name: Some("release-checklist".into()), ..fact("Sign it.") };
    let tagged = Record { tags: vec!["Postgres".into()], ..fact("Vacuum nightly.") };
    let shelf = shelf([named, tagged]);
    for (text, slot) in [("relase", 0), ("release-cheklist", 0), ("postgers", 1), ("postgrez", 1), ("posstgres", 1)] {
        assert_eq!(slots(&shelf, &query(text)), [slot], "{text}");
    }
}

#[test]
fn a_huge_note_is_found_by_its_last_line() {
    let huge = fact(&("Nothing happened on this shift.\n".repeat(30_000) + "The kiln code is 71."));
    let shelf = shelf([huge, fact("The code is on the main branch.")].into_iter().chain(chatter(50)));
    assert_eq!(slots(&shelf, &query("kiln code"))[0], 0);
}

#[test]
fn filters_apply_before_the_cut() {
    let wanted = Record { kind: Kind::Error, tags: vec!["CI".into()], at: day(9), ..fact(&"deploy log ".repeat(50)) };
    let shelf = shelf([wanted].into_iter().chain((0..500).map(|_| fact("deploy went"))));
    let (tags, base) = (["ci".to_owned()], query("deploy went"));
    assert!(!slots(&shelf, &base).contains(&0));
    for filtered in [
        Query { kinds: &[Kind::Error], ..base },
        Query { tags: &tags, ..base },
        Query { since: Some(day(9)), until: Some(day(9)), ..base },
        Query { skip: &|_, slot| slot > 0, ..base },
    ] {
        assert_eq!(slots(&shelf, &filtered), [0]);
    }
}

#[test]
fn a_literal_is_found_behind_many_that_are_filtered_out() {
    let shelf = shelf([Record { kind: Kind::Error, ..fact("5%") }].into_iter().chain((0..500).map(|_| fact("9%"))));
    assert_eq!(slots(&shelf, &Query { kinds: &[Kind::Error], ..query("%") }), [0]);
}

#[test]
fn a_short_saved_fact_beats_chatter_on_its_subject() {
    let talk = (0..20).map(|_| turn("user", "I wonder about the staging port again, since staging was slow all day."));
    let shelf = shelf([fact("Staging port: 8443")].into_iter().chain(talk).chain(chatter(200)));
    assert_eq!(slots(&shelf, &query("staging port"))[0], 0);
}

#[test]
fn an_assistant_is_heard_when_it_alone_has_the_answer() {
    let answer = turn("assistant", "The flaky checksum came from an unsorted manifest.");
    let shelf = shelf(chatter(41).chain([answer]).chain(chatter(40)));
    assert_eq!(slots(&shelf, &query("flaky checksum manifest"))[0], 41);
}

#[test]
fn the_newer_of_two_conflicting_facts_comes_first() {
    let later = |content| Record { at: day(30), ..fact(content) };
    let changed = shelf([fact("We install with npm"), later("We moved from npm to pnpm for all the packages")]);
    assert_eq!(slots(&changed, &query("npm")), [1, 0]);
    let racks = shelf([fact("Rack 4 draws 310 W"), later("Rack 5 draws 310 W")]);
    assert_eq!(slots(&racks, &query("what does rack 4 draw?")), [0, 1]);
}

#[test]
fn a_named_author_and_a_named_date_count() {
    let said = |author: &str, at| Record {
        author: Some(author.into()),
        session: None,
        at: day(at),
        ..turn("user", "I planted tomatoes.")
    };
    let shelf = shelf([said("Ada", 0), said("Ben", 40), said("Cy", 80)]);
    assert_eq!(slots(&shelf, &query("What did ada plant?"))[0], 0);
    assert_eq!(slots(&shelf, &query("What was planted in February 2026?"))[0], 1);
}

#[test]
fn a_memory_without_its_vector_still_ranks_on_its_words() {
    let vector = |x: f32| Some(pack_vectors(&[vec![x, 1.0]]));
    let mut memories = vec![(fact("The kiln code is 71"), None), (fact("Pottery is fired on Fridays"), vector(0.5))];
    memories.extend(chatter(30).map(|record| (record, vector(0.1))));
    let probe = Probe::new(&[1.0, 0.0]);
    let vector = || Some(QueryVector { probe: &probe, confident_cosine: 0.5 });
    assert_eq!(slots(&MemoryShelf::new(memories), &Query { vector: &vector, ..query("kiln code") })[..2], [0, 1]);
}

#[test]
fn a_trashed_memory_leaves_a_vacant_slot() {
    let shelf = shelf([Record { state: State::Trashed, ..fact("kiln") }, fact("kiln")]);
    assert_eq!(shelf.catalog().docs()[0].to_bytes(), [0; Doc::SIZE]);
    assert_eq!(slots(&shelf, &query("kiln")), [1]);
}

proptest! {
    #[test]
    fn any_query_gives_ordered_hits_that_their_signals_explain(
        contents in prop::collection::vec("[a-d %]{1,12}", 0..12),
        text in "([a-d %]|\\PC){0,12}",
    ) {
        let records = contents.iter().enumerate().map(|(n, text)| if n % 3 == 0 { fact(text) } else { turn("user", text) });
        let shelf = shelf(records);
        let hits = rank(&[&shelf], &query(&text)).unwrap();
        prop_assert!(hits.is_sorted_by(|a, b| a.score >= b.score));
        for hit in &hits {
            prop_assert!((hit.signals.iter().map(|(_, value)| value).sum::<f32>() - hit.score).abs() < 1e-3);
        }
        prop_assert_eq!(rank(&[&shelf], &query(&text)).unwrap(), hits);
        for doc in shelf.catalog().docs() {
            prop_assert_eq!(Doc::from_bytes(&doc.to_bytes()), *doc);
        }
    }
}

#[test]
fn a_cross_encoder_reorders_the_best_and_sees_each_after_its_question() {
    let shelf = shelf([turn("user", "Which kiln?"), turn("user", "The gas kiln."), fact("kiln kiln")]);
    let reader =
        |texts: &[&str]| texts.iter().map(|&text| 50.0 * f32::from(text == "Which kiln?\nThe gas kiln.")).collect();
    assert_eq!(slots(&shelf, &query("kiln"))[0], 2);
    assert_eq!(rank_deep(&[&shelf], &query("kiln"), &reader).unwrap()[0].slot, 1);
}

fn confident(shelf: &MemoryShelf, text: &str) -> Vec<Slot> {
    slots(shelf, &Query { confident_only: true, ..query(text) })
}

#[test]
fn on_keywords_alone_most_of_the_query_must_match() {
    let shelf = shelf([fact("The kiln code is 71")].into_iter().chain(chatter(30)));
    assert_eq!(confident(&shelf, "what is the kiln code?"), [0]);
    assert!(confident(&shelf, "who cleans the kiln on holidays?").is_empty());
}

#[test]
fn a_routine_prompt_recalls_a_saved_note_and_never_its_own_echo() {
    let said = ["ok thanks, see you", "run the tests on my branch", "2+2 is 4"].map(|text| turn("user", text));
    let shelf = shelf([fact("Run the tests with `just test`")].into_iter().chain(said).chain(chatter(30)));
    assert_eq!(confident(&shelf, "run the tests"), [0]);
    for noise in ["ok thanks", "continue", "what is 2+2?"] {
        assert!(confident(&shelf, noise).is_empty(), "{noise}");
    }
}

#[test]
fn an_outdated_statement_is_not_sent_without_its_update() {
    let update = Record { at: day(30), ..fact("We moved from npm to pnpm") };
    let shelf = shelf([fact("We install with npm"), update].into_iter().chain(chatter(30)));
    assert_eq!(confident(&shelf, "npm install"), [1, 0]);
}
