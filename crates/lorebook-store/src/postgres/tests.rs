use std::time::Duration;

use lorebook_core::search::{Probe, Slot, best, pack_vectors};
use lorebook_core::settings::PostgresSettings;
use lorebook_core::{Code, Record, ScopeId};

use super::address::Address;
use super::migrate;
use crate::index::tests::{MODEL, SLOTS, embed, filled, holder, record, vector, with_shelf, write};
use crate::{Durability, Identity, LockScope, OpenOptions, Store, TestDatabase};

/// Long enough for nothing but a lock that is free.
const IMPATIENT: OpenOptions = OpenOptions { lock_timeout: Duration::from_millis(50), migrate: true, keep_log: false };

fn open(pool_size: usize) -> (TestDatabase, Store) {
    let database = TestDatabase::from_environment().expect("LOREBOOK_TEST_DATABASE is set");
    let settings = PostgresSettings { pool_size, ..PostgresSettings::default() };
    // Another test may be installing the extension.
    Store::connect(&database.url, &settings, OpenOptions { lock_timeout: Duration::from_secs(60), ..IMPATIENT })
        .unwrap();
    let store = Store::connect(&database.url, &settings, IMPATIENT).unwrap();
    (database, store)
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn writers_wait_for_each_other_only_where_their_parts_meet() {
    let (_database, store) = open(4);
    let (here, elsewhere) = (Identity::local(), Identity { org: 2, ..Identity::local() });
    let [a, b] = ["a", "b"].map(ScopeId::new);
    let cases = [
        (LockScope::Scope(&a), &here, LockScope::Scope(&a), true),
        (LockScope::Scope(&a), &here, LockScope::Everything, true),
        (LockScope::Everything, &here, LockScope::Nothing, true),
        (LockScope::Scope(&a), &here, LockScope::Scope(&b), false),
        (LockScope::Scope(&a), &here, LockScope::Session("a"), false),
        (LockScope::Scope(&a), &here, LockScope::NewProjects, false),
        (LockScope::Scope(&a), &elsewhere, LockScope::Scope(&a), false),
        (LockScope::Everything, &elsewhere, LockScope::Everything, false),
    ];
    for (first, identity, second, waits) in cases {
        let _first = store.write_locking(&here, Durability::Full, first).unwrap();
        let refusal = store.write_locking(identity, Durability::Full, second).err().map(|error| error.code);
        assert_eq!(refusal, waits.then_some(Code::StoreBusy), "{first:?}, then {second:?}");
    }

    let _first = store.write_locking(&here, Durability::Full, LockScope::Scope(&a)).unwrap();
    let mut second = store.write_locking(&here, Durability::Full, LockScope::Scope(&b)).unwrap();
    assert!(second.put(None, &Record { scope: a.clone(), ..record(0) }).unwrap_err().message.contains("not locked"));
    assert_eq!(second.hold(LockScope::Scope(&a)).unwrap_err().code, Code::StoreBusy);
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn a_transaction_whose_failure_was_ignored_does_not_claim_to_commit() {
    let ((_database, store), identity) = (open(4), Identity::local());
    let writer = store.write(&identity, Durability::Full).unwrap();
    writer.set_flag("first", Some("set")).unwrap();
    let failure = writer.execute("SELECT 1 / 0", &[]).unwrap_err();
    assert_eq!(writer.commit(), Err(failure));
    assert_eq!(store.read(&identity).unwrap().flag("first"), Ok(None));
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn a_full_pool_turns_away_another_thread_but_not_one_that_is_in_it() {
    let ((_database, store), identity) = (open(1), Identity::local());
    let from_another_thread = || {
        std::thread::scope(|threads| {
            threads.spawn(|| store.read(&identity).err().map(|error| error.code)).join().unwrap()
        })
    };
    let readers = [store.read(&identity).unwrap(), store.read(&identity).unwrap()];
    assert_eq!(from_another_thread(), Some(Code::StoreBusy));
    drop(readers);
    assert_eq!(from_another_thread(), None);
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn a_store_can_be_opened_used_and_dropped_inside_a_tokio_task() {
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
        let (_database, store) = open(4);
        write(&store, |writer| (0..200).for_each(|slot| writer.put(None, &record(slot)).unwrap()));
        assert_eq!(store.read(&Identity::local()).unwrap().count_in_scope(&ScopeId::new("shop")), Ok(200));
    });
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn a_migration_is_all_or_nothing_and_stops_older_replicas_writing() {
    let ((database, older), identity) = (open(4), Identity::local());
    let address = Address::parse(&database.url).unwrap();
    let upgrade = |migrate, step: &str| {
        let (steps, options) = (
            [migrate::steps(), vec![step.to_owned()]].concat(),
            OpenOptions { lock_timeout: Duration::from_secs(60), migrate, ..IMPATIENT },
        );
        migrate::bring_up_to_date(&address.connect().unwrap(), &address, options, &steps)
    };
    for (may_migrate, step) in [(true, "DROP TABLE flags; NOT SQL"), (false, "DROP TABLE flags")] {
        assert_eq!(upgrade(may_migrate, step).unwrap_err().code, Code::StoreUnavailable);
        assert_eq!(older.read(&identity).unwrap().flag("any"), Ok(None));
    }
    upgrade(true, "CREATE TABLE later (x BIGINT)").unwrap();
    assert_eq!(older.write(&identity, Durability::Full).err().unwrap().code, Code::StoreTooNew);
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn a_store_is_created_while_another_in_its_database_is_being_upgraded() {
    let ((busy, store), identity) = (open(4), Identity::local());
    let (address, steps) = (Address::parse(&busy.url).unwrap(), [migrate::steps(), vec![String::new()]].concat());
    let patient = OpenOptions { lock_timeout: Duration::from_secs(60), ..IMPATIENT };
    std::thread::scope(|threads| {
        let _in_its_way = store.write(&identity, Durability::Full).unwrap();
        threads.spawn(|| migrate::bring_up_to_date(&address.connect().unwrap(), &address, patient, &steps).unwrap());
        let waiting = "SELECT 1 FROM pg_locks WHERE NOT granted AND relation = 'schema_version'::regclass";
        while busy.run(waiting).unwrap().is_empty() {
            std::thread::sleep(Duration::from_millis(10));
        }
        let new = TestDatabase::from_environment().unwrap();
        Store::connect(&new.url, &PostgresSettings::default(), IMPATIENT).unwrap();
    });
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn after_the_first_bulk_write_a_memory_is_found_by_its_own_index() {
    let (database, store) = open(4);
    write(&store, |writer| (0..300).for_each(|slot| writer.put(None, &record(slot)).unwrap()));
    let plan = database.run("EXPLAIN SELECT content FROM memories WHERE org = 1 AND id = 'm.7'").unwrap().concat();
    assert!(plan.contains("memories_org_id_key"), "{plan}");
}

fn complete_graph(store: &Store, first_chunks: usize) -> Vec<usize> {
    let step = || Some(store.extend_graph(&Identity::local(), first_chunks).unwrap()).filter(|&added| added > 0);
    std::iter::from_fn(step).collect()
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn a_graph_agrees_with_exact_search_and_no_filter_starves_it() {
    let (home, store) = filled();
    let stored: Vec<Vec<u8>> = (0..SLOTS).map(|slot| pack_vectors(&[vector(slot)])).collect();
    // One filter admits little. The other admits half of the shelf, and none of that is near.
    let hard_to_satisfy = |store: &Store| {
        let probe = Probe::new(&vector(SLOTS));
        let filters: [&dyn Fn(Slot) -> bool; 2] =
            [&|slot| slot % 50 == 0, &|slot| probe.cosine(&stored[slot as usize]).unwrap() < 0.0];
        filters.map(|admit| with_shelf(store, MODEL, |shelf| shelf.nearest(&probe, admit, 40).unwrap()))
    };
    let without_graph = hard_to_satisfy(&crate::index::tests::open(&home));
    assert_eq!(complete_graph(&store, 3), [3, 1]);
    assert!(without_graph.iter().all(|found| found.len() == 40));
    assert_eq!(hard_to_satisfy(&crate::index::tests::open(&home)), without_graph);

    // With the sketches blank, only the graph can find anything in their chunks.
    home.1.as_ref().unwrap().run("UPDATE sketches SET sketch = ''").unwrap();
    for step in [1, 3] {
        let agreeing = |seed| {
            let (probe, admit) = (Probe::new(&vector(seed)), |slot: Slot| slot.is_multiple_of(step));
            let scored = |slot: Slot| (slot, probe.cosine(&stored[slot as usize]).unwrap());
            let exact = best((0..SLOTS).filter(|&slot| admit(slot)).map(scored).collect(), 10);
            let found = with_shelf(&store, MODEL, |shelf| shelf.nearest(&probe, &admit, 40).unwrap());
            exact.iter().filter(|hit| found.contains(hit)).count()
        };
        assert!((SLOTS..SLOTS + 10).map(agreeing).sum::<usize>() >= 97);
    }
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn a_graph_follows_edits_erasures_and_a_change_of_model() {
    let (home, store) = filled();
    let run = |script| home.1.as_ref().unwrap().run(script).unwrap();
    assert_eq!(complete_graph(&store, 8), [4]);
    write(&store, |writer| embed(writer, 5, SLOTS, MODEL));
    write(&store, |writer| writer.erase(&[record(2_000)]).unwrap());
    assert_eq!(run("SELECT slot FROM graph_1 WHERE slot IN (5, 6, 2000)"), ["6"]);
    for steps in [vec![1, 1], vec![]] {
        assert_eq!(
            [SLOTS, 5, 2_000, 3_000].map(|seed| holder(&store, MODEL, seed)),
            [Some(5), None, None, Some(3_000)]
        );
        assert_eq!(complete_graph(&store, 8), steps);
    }
    for damage in ["DELETE FROM graph_1 WHERE slot = 9", "DROP TABLE graph_1"] {
        assert!(store.audit().unwrap().faulty.is_empty());
        run(damage);
        assert_eq!(Vec::from_iter(store.repair().unwrap().faulty), ["graphs"]);
        assert_eq!(complete_graph(&store, 8), [4]);
    }

    let graphs =
        || run("SELECT tablename FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'graph_1'");
    write(&store, |writer| embed(writer, 7, 7, "other model"));
    assert!(graphs().is_empty());
    assert_eq!((complete_graph(&store, 8), graphs().len()), (vec![1], 1));
    write(&store, |writer| _ = writer.delete_project(&ScopeId::new("shop")).unwrap());
    assert!(graphs().is_empty());
}
