use lorebook_api::{Api, CountMemories, Forget, GetFading, Kind, List, Load, Recall, State, build};
use proptest::prelude::*;

use crate::fixture::{note, open, seeded, shop};

const BLOCKS: &[&str] = &["general", "style", "deploy"];

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn every_count_is_the_length_of_its_list(
        saves in prop::collection::vec((any::<bool>(), 0..3usize, 0..8usize, 0..3usize, 0..6u8, 0..5u8), 1..24)
    ) {
        let (_home, api) = open(&[]);
        for (number, (is_global, load, kind, block, name, fate)) in saves.into_iter().enumerate() {
            let mut save = note(&format!("note {number}"));
            save.scope = if is_global { Some("global".into()) } else { shop() };
            (save.load, save.kind, save.block) = (Some(Load::ALL[load]), Kind::ALL[kind], Some(BLOCKS[block].into()));
            (save.name, save.description) = (Some(format!("n{name}")), Some("about".into()));
            let author = if fate == 1 { api.clone().as_user("other") } else { api.clone() };
            if let (Ok(saved), 0) = (author.remember(save.clone()), fate) {
                api.forget(build!(Forget { scope: save.scope, reference: saved.memory.id })).unwrap();
            }
        }
        for state in [State::Live, State::Trashed] {
            let counts = api.count_memories(build!(CountMemories { scope: shop(), state })).unwrap();
            let list = |load, kind, block| api.list(build!(List { scope: shop(), state, load, kind, block })).unwrap().memories;
            let all = list(None, None, None);
            prop_assert_eq!(counts.total, all.len());
            prop_assert_eq!(counts.inherited, all.iter().filter(|memory| memory.scope == "global").count());
            for &load in Load::ALL {
                prop_assert_eq!(counts.loads.get(&load).map_or(0, |count| *count), list(Some(load), None, None).len());
            }
            for &kind in Kind::ALL {
                prop_assert_eq!(counts.kinds.get(&kind).map_or(0, |count| *count), list(None, Some(kind), None).len());
            }
            for &block in BLOCKS {
                prop_assert_eq!(counts.blocks.get(block).map_or(0, |count| *count), list(None, None, Some(block.into())).len());
            }
        }
    }
}

#[test]
fn a_tier_or_a_block_is_searched_however_many_better_matches_lie_outside_it() {
    let (_home, api) = open(&[]);
    let mut rule = note("Among many other things that matter here, the kiln is mentioned once");
    rule.block = Some("style".into());
    let rule = api.remember(rule).unwrap().memory;
    for number in 0..600 {
        let mut turn = note(&format!("kiln code {number}"));
        turn.kind = Kind::Turn;
        api.remember(turn).unwrap();
    }
    let found = |load, block: Option<&str>| {
        let request = build!(Recall {
            scope: shop(),
            query: "kiln code".into(),
            k: Some(1000),
            load,
            block: block.map(Into::into)
        });
        api.recall(request).unwrap().results.into_iter().map(|result| result.memory.id).collect::<Vec<_>>()
    };
    assert_eq!(found(Some(Load::Always), None), [&*rule.id]);
    assert_eq!(found(None, Some("Style")), [&*rule.id]);
    assert!(found(Some(Load::Index), Some("style")).is_empty());
    for rest in [found(Some(Load::Search), None), found(None, Some("general"))] {
        assert!(!rest.is_empty() && !rest.contains(&rule.id));
    }
}

#[test]
fn a_curve_runs_from_todays_importance_down_to_faded_and_a_standing_memory_expires_instead() {
    let (_home, api) = open(&[]);
    let fading_of = |load| {
        let mut save = note(&format!("a {load} note"));
        save.load = Some(load);
        let reference = api.remember(save).unwrap().memory.id;
        api.fading(build!(GetFading { scope: shop(), reference })).unwrap()
    };
    let fading = fading_of(Load::Search);
    let (first, last) = (fading.curve.first().unwrap(), fading.curve.last().unwrap());
    assert_eq!((first.importance, fading.half_life_hours, fading.expires_at), (0.5, Some(224.0), None));
    assert!((last.importance - 0.01).abs() < 1e-6 && last.at.duration_since(fading.fades_at.unwrap()).as_secs() == 0);

    let standing = fading_of(Load::Always);
    assert!(standing.curve.is_empty());
    assert_eq!(standing.expires_at.unwrap().duration_since(first.at).as_hours(), 365 * 24);
}
