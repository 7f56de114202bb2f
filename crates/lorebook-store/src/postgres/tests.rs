use std::time::Duration;

use lorebook_core::settings::PostgresSettings;
use lorebook_core::{Code, Record, ScopeId};

use super::address::Address;
use super::migrate;
use crate::index::tests::{record, write};
use crate::{Durability, Identity, LockScope, OpenOptions, Store, TestDatabase};

/// Long enough for nothing but a lock that is free.
const IMPATIENT: OpenOptions = OpenOptions { lock_timeout: Duration::from_millis(50), migrate: true, keep_log: false };

fn open(pool_size: usize) -> (TestDatabase, Store) {
    let database = TestDatabase::from_environment().expect("LOREBOOK_TEST_DATABASE is set");
    let store = Store::connect(&database.url, &PostgresSettings { pool_size }, IMPATIENT).unwrap();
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

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn the_graphs_of_format_1_go_with_the_upgrade() {
    let database = TestDatabase::from_environment().unwrap();
    let address = Address::parse(&database.url).unwrap();
    migrate::bring_up_to_date(&address.connect().unwrap(), &address, IMPATIENT, &migrate::steps()[..1]).unwrap();
    database.run("CREATE TABLE graph_7 (slot BIGINT); INSERT INTO graph_blocks VALUES (1, 7, 0, 1, 384)").unwrap();
    Store::connect(&database.url, &PostgresSettings::default(), IMPATIENT).unwrap();
    let graphs = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema() AND tablename LIKE 'graph%'";
    assert_eq!(database.run(graphs).unwrap(), [""; 0]);
}
