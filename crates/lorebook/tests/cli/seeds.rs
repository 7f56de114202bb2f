//! The fuzzer's properties, on its seeds. What a fuzzer finds is added to those.

// Compiled in, as a crate that is published cannot depend on one that is not.
#[path = "../../../../fuzz/src/lib.rs"]
mod lorebook_fuzz;

use std::path::Path;

#[test]
fn every_property_holds_for_every_seed_and_for_its_first_half() {
    let seeds = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fuzz/seeds");
    assert_eq!(seeds.read_dir().unwrap().count(), lorebook_fuzz::TARGETS.len());
    for (name, check) in lorebook_fuzz::TARGETS {
        assert!(seeds.join(format!("../dictionaries/{name}.dict")).is_file(), "{name} has no dictionary");
        for seed in seeds.join(name).read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            println!("{}", seed.display());
            let input = std::fs::read(seed).unwrap();
            check(&input);
            check(&input[..input.len() / 2]);
        }
    }
}
