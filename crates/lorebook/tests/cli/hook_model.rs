//! When a hook runs the embedding model.

use crate::agent::Agent;
use crate::sandbox::Sandbox;

const NOTE: &str = "Our automobiles are repaired at the garage on Mill Lane.";
/// It has no word of the note's.
const PARAPHRASE: &str = "Where do we get the cars fixed?";

fn unembedded(sandbox: &Sandbox) -> u64 {
    sandbox.json(&["status"])["unembedded"].as_u64().unwrap()
}

#[test]
fn a_turn_that_needs_no_search_is_embedded_when_it_ends() {
    let shop = Sandbox::with_model().direct();
    shop.remember("We install with pnpm", "");
    let agent = Agent::new(&shop, "s1").direct();
    agent.start("startup");
    agent.prompt("Add coupon codes to the checkout page");
    agent.fail("npx vitest run", "FAIL src/coupons.test.ts");
    assert_eq!(unembedded(&shop), 2);
    agent.reply("Coupons are taken off before tax.");
    assert_eq!(unembedded(&shop), 0);
}

#[test]
fn any_saved_note_that_the_agent_lacks_is_found_by_its_meaning_alone() {
    for flags in ["--load search", "--load search --global", "--kind error", "--kind decision"] {
        let shop = Sandbox::with_model();
        shop.remember(NOTE, flags);
        let agent = Agent::new(&shop, "s1");
        assert!(!agent.start("startup").contains(NOTE), "{flags}");
        assert!(agent.prompt(PARAPHRASE).contains(NOTE), "{flags}");
    }
}

#[test]
fn so_is_one_that_the_opening_block_had_no_room_for() {
    let shop = Sandbox::with_model().with("LOREBOOK_CONTEXT_ITEMS", "1");
    shop.remember("Invoices are numbered by year.", "--pin");
    shop.remember(NOTE, "");
    let agent = Agent::new(&shop, "s1");
    assert!(!agent.opening().contains(NOTE));
    assert!(agent.prompt(PARAPHRASE).contains(NOTE));
}

#[test]
fn a_turn_that_answers_the_prompt_is_sent_where_nothing_is_saved() {
    let shop = Sandbox::with_model();
    let earlier = Agent::new(&shop, "s1");
    earlier.prompt("Look into the invoice totals");
    earlier.reply("Coupons are taken off before tax, because the invoice shows net prices.");
    let later = Agent::new(&shop.after_days(60), "s2");
    assert!(!later.start("startup").contains("net prices"));
    assert!(later.prompt("Why are coupons taken off before tax?").contains("net prices"));
}
