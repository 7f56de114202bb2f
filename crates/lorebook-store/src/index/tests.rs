//! Sketches and the cache must never change what is found, whoever writes.

use lorebook_core::search::{Probe, Shelf, Slot, best, pack_vectors};
use lorebook_core::settings::PostgresSettings;
use lorebook_core::{Kind, MemoryId, Record, ScopeId};

use super::Vectors;
use crate::sql::params;
use crate::{Durability, Identity, OpenOptions, Store, TestDatabase, Writer};

/// Four full chunks and part of a fifth.
const SLOTS: Slot = 4_200;
pub const MODEL: &str = "model";

/// Where a store is: in the folder, or in PostgreSQL when the tests run on that.
struct Home(tempfile::TempDir, Option<TestDatabase>);

fn open(Home(folder, database): &Home) -> Store {
    let options = OpenOptions { lock_timeout: std::time::Duration::from_secs(10), migrate: true, keep_log: false };
    match database {
        Some(database) => Store::connect(&database.url, &PostgresSettings::default(), options).unwrap(),
        None => Store::open(&folder.path().join("store.db"), options).unwrap(),
    }
}

pub fn record(slot: Slot) -> Record {
    let (id, scope) = (MemoryId::new(format!("m.{slot}")), ScopeId::new("shop"));
    Record { id, scope, content: "note".into(), version: 1, ..Record::default() }
}

/// A direction that depends on nothing but `seed`.
pub fn vector(seed: u32) -> Vec<f32> {
    let mix = |state: u64| (state ^ (state >> 31)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (1..=64).map(|place| f32::from((mix(mix(mix(u64::from(seed) << 8 | place))) >> 48) as i16)).collect()
}

pub fn write(store: &Store, change: impl FnOnce(&mut Writer<'_>)) {
    let identity = Identity::local();
    let mut writer = store.write(&identity, Durability::Relaxed).unwrap();
    change(&mut writer);
    writer.commit().unwrap();
}

pub fn embed(writer: &mut Writer<'_>, slot: Slot, seed: u32, label: &str) {
    assert!(writer.put_vectors(&record(slot), Vectors { label, packed: &pack_vectors(&[vector(seed)]) }).unwrap());
}

fn filled() -> (Home, Store) {
    let home = Home(tempfile::tempdir().unwrap(), TestDatabase::from_environment());
    let store = open(&home);
    write(&store, |writer| {
        for slot in 0..SLOTS {
            writer.put(None, &record(slot)).unwrap();
            embed(writer, slot, slot, MODEL);
        }
    });
    (home, store)
}

fn with_shelf<T>(store: &Store, label: &str, read: impl FnOnce(&dyn Shelf) -> T) -> T {
    let identity = Identity::local();
    let reader = store.read(&identity).unwrap();
    read(&reader.open_shelf(reader.shelves(None).unwrap().remove(0), Some(label)).unwrap())
}

/// The slot that holds the vector made from `seed`.
pub fn holder(store: &Store, label: &str, seed: u32) -> Option<Slot> {
    let nearest = with_shelf(store, label, |shelf| shelf.nearest(&Probe::new(&vector(seed)), &|_| true, 1).unwrap());
    nearest.first().filter(|(_, cosine)| *cosine > 0.99).map(|(slot, _)| *slot)
}

fn sketches(store: &Store) -> Vec<Vec<u8>> {
    let identity = Identity::local();
    let sql = "SELECT sketch FROM sketches WHERE org = ?1 ORDER BY block";
    store.read(&identity).unwrap().unscoped().all(sql, &[], |row| row.take().map(<[u8]>::to_vec)).unwrap()
}

#[test]
fn a_large_shelf_gives_the_exact_answer_before_and_after_caching() {
    let (_home, store) = filled();
    assert_eq!(sketches(&store).len(), 4);
    let stored: Vec<Vec<u8>> = (0..SLOTS).map(|slot| pack_vectors(&[vector(slot)])).collect();
    for seed in SLOTS..SLOTS + 8 {
        let probe = Probe::new(&vector(seed));
        let cosine = |slot: Slot| stored.get(slot as usize).and_then(|packed| probe.cosine(packed));
        let admit = |slot: Slot| slot % 3 == 1;
        let exact = best((0..SLOTS).filter(|&slot| admit(slot)).map(|slot| (slot, cosine(slot).unwrap())).collect(), 5);
        with_shelf(&store, MODEL, |shelf| {
            assert_eq!(shelf.nearest(&probe, &admit, 64).unwrap()[..5], exact);
            let slots = [1_023, 1_024, 1_025, 7, 7, SLOTS - 1, SLOTS, Slot::MAX];
            assert_eq!(shelf.cosines(&probe, &slots).unwrap(), slots.map(cosine));
        });
    }
}

#[test]
fn a_cache_notices_another_process_changing_vectors() {
    let (home, store) = filled();
    for slot in [5, SLOTS - 5] {
        (0..10).for_each(|_| assert_eq!(holder(&store, MODEL, slot), Some(slot)));
        write(&open(&home), |writer| embed(writer, slot, slot + SLOTS, MODEL));
        assert_eq!((holder(&store, MODEL, slot), holder(&store, MODEL, slot + SLOTS)), (None, Some(slot)));
    }
    write(&open(&home), |writer| embed(writer, 2_000, 2_000, "other model"));
    assert_eq!((holder(&store, "other model", 6), holder(&store, "other model", 2_000)), (None, Some(2_000)));
    assert_eq!(holder(&store, MODEL, 2_000), None);
}

#[test]
fn a_cached_catalog_follows_another_process_adding_changing_and_rebuilding() {
    let (home, store) = filled();
    let catalog = |store: &Store| with_shelf(store, MODEL, |shelf| shelf.catalog().clone());
    let turn = |slot| Record { kind: Kind::Turn, session: Some("talk".into()), ..record(slot) };
    let longer = Record { content: "a much longer note".into(), ..record(3) };
    let changes: [&dyn Fn(&mut Writer<'_>); 5] = [
        &|writer| writer.put(None, &turn(SLOTS)).unwrap(),
        &|writer| (SLOTS + 1..SLOTS + 300).for_each(|slot| writer.put(None, &turn(slot)).unwrap()),
        &|writer| writer.put(Some(&record(3)), &longer).unwrap(),
        &|writer| writer.erase(&[turn(SLOTS + 5)]).unwrap(),
        &|writer| writer.rebuild_shelf(writer.shelves(None).unwrap()[0].id).unwrap(),
    ];
    for (number, change) in changes.into_iter().enumerate() {
        let before = catalog(&store);
        write(&open(&home), change);
        assert!(catalog(&store) == catalog(&open(&home)) && catalog(&store) != before, "change {number}");
    }
}

#[test]
fn erasing_leaves_nothing_of_a_vector_in_its_sketch() {
    let sketches_after_erasing = |seed| {
        let (_home, store) = filled();
        write(&store, |writer| embed(writer, 5, seed, MODEL));
        write(&store, |writer| writer.erase(&[record(5)]).unwrap());
        assert_eq!(holder(&store, MODEL, seed), None);
        sketches(&store)
    };
    assert!(sketches_after_erasing(SLOTS) == sketches_after_erasing(SLOTS + 1));
}

#[test]
fn a_repair_makes_a_sketch_and_a_vector_again_and_a_cache_notices() {
    let (home, store) = filled();
    let sound = sketches(&store);
    assert!(store.audit().unwrap().faulty.is_empty());
    let mut flipped = pack_vectors(&[vector(SLOTS - 1)]);
    flipped[20] ^= 0x40;
    write(&store, |writer| {
        writer.execute("UPDATE sketches SET sketch = ?3 WHERE block = 0", params![sound[1].as_slice()]).unwrap();
        writer
            .execute("UPDATE vectors SET packed = ?3 WHERE slot = ?4", params![flipped.as_slice(), SLOTS - 1])
            .unwrap();
    });
    (0..3).for_each(|_| _ = holder(&store, MODEL, 5));
    assert_eq!(Vec::from_iter(open(&home).repair().unwrap().faulty), ["sketches", "vectors"]);
    assert!(store.audit().unwrap().faulty.is_empty() && sketches(&store) == sound);
    assert_eq!(holder(&store, MODEL, 5), Some(5));
    assert_eq!(store.read(&Identity::local()).unwrap().count_unembedded(MODEL), Ok(1));
}
