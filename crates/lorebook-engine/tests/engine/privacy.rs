use lorebook_api::{
    Api, Code, Export, GetContext, GetStatus, History, Kind, List, ListSessions, Recall, Show, Undo, build,
};
use serde_json::json;

use crate::fixture::{note, open, shop};

#[test]
fn another_users_private_memory_shows_nowhere() {
    let (_home, owner) = open(&[("LOREBOOK_LIMITS_ALWAYS_COUNT", "2")]);
    let other = owner.clone().as_user("other");
    owner.remember(note("tabs are shared")).unwrap();
    let export = || {
        let pages = std::iter::successors(Some(other.export(build!(Export { all: true })).unwrap()), |page| {
            Some(other.export(build!(Export { all: true, cursor: Some(page.next.clone()?) })).unwrap())
        });
        pages.flat_map(|page| page.records).collect::<Vec<_>>()
    };
    let everything_seen = || {
        json!([
            other.list(build!(List { all: true })).unwrap(),
            other.recall(build!(Recall { scope: shop(), query: "tabs".into(), peek: true })).unwrap(),
            other.context(build!(GetContext { scope: shop() })).unwrap(),
            other.history(build!(History { all: true })).unwrap(),
            other.list_sessions(build!(ListSessions { all: true })).unwrap(),
            other.status(build!(GetStatus { scope: shop() })).unwrap().tiers,
            export(),
        ])
    };
    let before = everything_seen();

    let mut private = note("tabs tabs tabs are mine");
    (private.kind, private.name) = (Kind::Preference, Some("taste".into()));
    let saved = owner.remember(private.clone()).unwrap();
    owner.context(build!(GetContext { scope: shop(), session: Some("s1".into()) })).unwrap();

    assert_eq!(everything_seen(), before);
    assert_eq!(
        other.show(build!(Show { all: true, refs: vec![saved.memory.id.clone()] })).unwrap_err().code,
        Code::MemoryNotFound
    );
    assert_eq!(
        other.undo(build!(Undo { scope: shop(), change: saved.change })).unwrap_err().code,
        Code::ChangeNotFound
    );
    let own = other.remember(private).unwrap();
    assert!(own.created && own.similar.iter().all(|similar| similar.id != saved.memory.id));
}
