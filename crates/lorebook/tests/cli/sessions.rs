use serde_json::json;

use crate::sandbox::{Sandbox, each};

/// The lines of a block that name memories or head a section.
fn outline(block: &str) -> Vec<&str> {
    block
        .lines()
        .filter(|line| line.starts_with("- [") || line.starts_with("## "))
        .map(|line| line.split(" (").next().unwrap())
        .collect()
}

#[test]
fn a_session_gets_the_block_once_and_then_differences_at_the_start_of_a_turn() {
    let shop = Sandbox::new();
    shop.remember("stays", "--name stays");
    shop.remember("goes", "--name goes");
    shop.remember("old body", "--name guide --description guide");
    assert!(shop.context("--session s1 --event step").starts_with("<lorebook type=\"opening\""));
    let later = shop.after_days(3);
    assert_eq!(later.context("--session s1 --prompt hello"), "");

    later.remember("arrives", "--name arrives");
    later.json(&["forget", "goes"]);
    later.json(&["edit", "guide", "--content", "new body"]);
    assert_eq!(later.context("--session s1 --event step"), "");
    let expected =
        ["## Removed", "- [goes]", "## Changed in the index", "- [guide] guide", "## Added", "- [arrives] arrives"];
    assert_eq!(outline(&later.context("--session s1")), expected);
    assert_eq!(later.context("--session s1"), "");

    let reopened = later.context("--session s1 --event compact");
    assert_eq!(outline(&reopened), outline(&later.context("")));
    assert_eq!(later.context("--session s1"), "");
}

#[test]
fn what_merely_stops_fitting_is_not_removed_but_is_still_kept_true() {
    let shop = Sandbox::new().with("LOREBOOK_CONTEXT_ITEMS", "1");
    shop.remember("first", "--name first");
    shop.context("--session s1");
    shop.remember("second", "--name second --pin");
    assert_eq!(outline(&shop.context("--session s1")), ["## Added", "- [second] second"]);
    shop.json(&["edit", "first", "--content", "corrected"]);
    assert_eq!(outline(&shop.context("--session s1")), ["## Changed", "- [first] corrected"]);
}

#[test]
fn a_change_of_model_swaps_the_notes_and_overlays() {
    let shop = Sandbox::new();
    shop.remember("for claude", "--name claude --model claude-*");
    shop.remember("for gpt", "--name gpt --model gpt-*");
    shop.remember("be brief", "--name style");
    shop.json(&["edit", "style", "--overlay", "openai/gpt-5.1", "--content", "no summary"]);
    let opening = shop.context("--session s1 --model claude-opus-5");
    assert!(opening.contains("for claude") && !opening.contains("gpt") && !opening.contains("no summary"));
    assert_eq!(shop.context("--session s1"), "");

    let update = shop.json(&["context", "--session", "s1", "--model", "GPT-5.1"]);
    let text = update["text"].as_str().unwrap();
    assert_eq!(
        outline(text),
        ["## Removed", "- [claude]", "## Changed", "- [style] be brief", "## Added", "- [gpt] for gpt"]
    );
    assert!(text.contains("be brief\n  | no summary"));
    // printf 'be brief\nno summary' | sha256sum
    assert_eq!(
        (&update["included"][0]["digest"], &update["included"][0]["chars"]),
        (&json!("9149ef862362"), &json!(19))
    );
}

#[test]
fn bad_settings_are_refused_by_name_before_a_session_exists() {
    let shop = Sandbox::new();
    shop.remember("body", "--name deploy --description d");
    for (flag, value, named) in [
        ("--preload", "deplyo", "deploy"),
        ("--mute", "no good", "mute"),
        ("--budget", "0", "budget"),
        ("--budget", "-5", "budget"),
        ("--budget", "NaN", "budget"),
    ] {
        assert!(shop.refuses(&["context", "--session", "s1", flag, value], "invalid_context_settings").contains(named));
    }
    shop.refuses(&["session", "show", "s1"], "session_not_found");
}

#[test]
fn settings_stay_with_the_session_and_show_their_sources() {
    let shop = Sandbox::new();
    shop.remember("noisy text", "--name noisy");
    shop.remember("whole text", "--name guide --description line");
    shop.json(&["config", "set", "models.gpt-5.*.budget", "9000"]);
    shop.json(&["config", "set", "context.preload", "guide, noisy"]);
    let opening = shop.context("--session s1 --mute noisy --model gpt-5.1");
    assert!(opening.contains("whole text") && !opening.contains("noisy"));

    let resumed = shop.inside("nowhere");
    assert_eq!(outline(&resumed.context("--session s1 --event compact")), outline(&opening));
    let expected = json!({
        "mute": {"value": ["noisy"], "source": "session"},
        "preload": {"value": ["guide", "noisy"], "source": "config"},
        "budget": {"value": 9000, "source": "model"},
    });
    assert_eq!(resumed.json(&["session", "show", "s1"])["settings"], expected);
    assert_eq!(shop.json(&["recall", "noisy text", "--session", "s1"])["results"][0]["name"], "guide");
    shop.refuses(&["show", "noisy", "--session", "s1"], "memory_not_found");
    assert_eq!(shop.json(&["context", "--session", "s2"])["settings"]["budget"]["source"], "default");
}

#[test]
fn a_receipt_lists_what_was_sent_withheld_and_read_for_ninety_days() {
    let shop = Sandbox::new();
    shop.remember("rule", "--name rule --global");
    shop.remember("body", "--name guide --description line");
    shop.remember("note", "--name note --model gpt-*");
    let context = shop.json(&["context", "--session", "s1", "--model", "claude"]);
    let handle = context["handle"].as_str().unwrap();
    assert!(context["text"].as_str().unwrap().contains(handle));
    (0..2).for_each(|_| drop(shop.inside("nowhere").json(&["show", "guide", "--session", handle])));

    let receipt = shop.after_days(90).json(&["session", "show", "s1"]);
    let delivery = &receipt["deliveries"][0];
    assert_eq!((&delivery["included"], &delivery["omitted"]), (&context["included"], &context["omitted"]));
    assert_eq!(
        (each(&delivery["included"], "scope"), &delivery["model"]),
        (vec!["global".into(), "shop".into()], &json!("claude"))
    );
    assert_eq!(receipt["index_chars"], "- [guide] line\n".len());
    assert_eq!(each(&receipt["reads"], "name"), ["guide"]);
    assert_eq!(shop.json(&["show", "guide"])["memories"][0]["uses"], 1);

    let later = shop.after_days(91);
    later.refuses(&["session", "show", "s1"], "session_not_found");
    assert!(later.context("--session s1").contains("type=\"opening\""));
    assert_eq!(later.json(&["session", "list"])["sessions"][0]["delivery_count"], 1);
}

#[test]
fn a_subagent_gets_nothing_unless_the_user_opts_in() {
    let shop = Sandbox::new();
    shop.remember("rule", "");
    assert_eq!(shop.context("--session sub --subagent"), "");
    assert!(shop.with("LOREBOOK_CONTEXT_SUBAGENTS", "true").context("--session sub --subagent").contains("rule"));
}

#[test]
fn a_match_is_sent_once_is_withdrawn_when_forgotten_and_is_never_the_sessions_own() {
    let shop = Sandbox::with_model();
    let fact = "The staging database is restored from a snapshot every Sunday night";
    let id = shop.remember(fact, "--load search");
    shop.remember("Invoices are rendered by the typst binary in the worker image", "--kind turn --session s1");
    let ask = |prompt: &str| {
        shop.json(&["context", "--session", "s1", "--prompt", prompt])["text"].as_str().unwrap().to_owned()
    };
    let (about_staging, about_invoices) = (
        "When is the staging database restored from a snapshot?",
        "Which binary renders invoices in the worker image?",
    );

    let sent = ask(about_staging);
    assert!(sent.contains(&format!("- [{id}; 2026-03-01; fact] {fact}")), "{sent}");
    assert_eq!((ask(about_staging), ask(about_invoices)), (String::new(), String::new()));
    shop.json(&["forget", &id]);
    assert_eq!(outline(&ask("ok")), ["## Removed".to_owned(), format!("- [{id}]")]);

    let after_compaction = shop.after_days(1);
    after_compaction.context("--session s1 --event compact");
    assert!(
        after_compaction.json(&["context", "--session", "s1", "--prompt", about_invoices])["text"]
            .as_str()
            .unwrap()
            .contains("typst")
    );
}

#[test]
fn every_fix_that_why_gives_gets_the_memory_to_the_model() {
    type Setup = dyn Fn(&Sandbox) -> Sandbox;
    let cases: &[(&str, &Setup)] = &[
        ("trashed", &|shop| (shop.json(&["forget", "it", "--global"]), shop.clone()).1),
        ("superseded", &|shop| {
            (shop.json(&["forget", &shop.remember("new", "--global --supersedes it"), "--global"]), shop.clone()).1
        }),
        ("on_recall", &|shop| (shop.json(&["edit", "it", "--global", "--load", "search"]), shop.clone()).1),
        ("overridden", &|shop| (shop.remember("own", "--name it"), shop.clone()).1),
        ("muted", &|shop| (shop.json(&["config", "set", "context.mute", "it,other"]), shop.clone()).1),
        ("expired", &|shop| shop.after_days(400)),
        ("too_long", &|shop| (shop.json(&["config", "set", "context.budget", "300"]), shop.clone()).1),
        ("too_many", &|shop| {
            (shop.import(crate::memories::notes(50, "always")), shop.with("LOREBOOK_CONTEXT_INHERITED_SHARE", "0.01")).1
        }),
        ("budget_exhausted", &|shop| {
            shop.remember(&"own ".repeat(100), "");
            (shop.json(&["config", "set", "context.budget", "800"]), shop.clone()).1
        }),
    ];
    for (expected, arrange) in cases {
        let shop = Sandbox::new();
        let id = shop.remember(&"wanted ".repeat(50), "--global --name it");
        assert_eq!(shop.json(&["why", &id])["delivered"], true);
        let shop = arrange(&shop);
        let why = shop.json(&["why", &id]);
        assert_eq!(
            (why["reason"].as_str().or(why["standing"].as_str()), &why["delivered"]),
            (Some(*expected), &json!(false))
        );
        assert!(!shop.context("").contains("wanted"));

        let fix = why["fix"].as_str().unwrap();
        let words: Vec<&str> = fix.split(' ').skip(1).map(|word| word.trim_matches('\'')).collect();
        shop.json(&words);
        assert!(shop.context("").contains("wanted"), "{expected}: {fix}");
    }
}

#[test]
fn why_answers_for_a_session_from_its_receipts() {
    let shop = Sandbox::new();
    shop.remember("early", "--name early");
    shop.remember("quiet", "--name quiet");
    shop.context("--session s1 --mute quiet");
    shop.remember("late", "--name late");
    let why = |name| shop.json(&["why", name, "--session", "s1"]);
    assert_eq!(
        (&why("early")["delivered"], each(&why("early")["deliveries"], "session")),
        (&json!(true), vec!["s1".into()])
    );
    assert_eq!((&why("quiet")["reason"], &why("quiet")["deliveries"]), (&json!("muted"), &json!([])));
    assert_eq!(why("late")["delivered"], false);
    assert!(why("late")["explanation"].as_str().unwrap().contains("next turn"));
    shop.refuses(&["why", "early", "--session", "s9"], "session_not_found");
}

#[test]
fn an_update_counts_what_has_no_room_and_does_not_call_a_longer_memory_void() {
    let shop = Sandbox::new();
    shop.remember("Use tabs", "--name style");
    shop.context("--session s --budget 600");
    (1..=3).for_each(|number| drop(shop.after_days(number).remember(&format!("{number} {}", "note ".repeat(40)), "")));
    let today = shop.after_days(4);
    assert!(today.context("--session s").contains("2 more"));
    today.json(&["edit", "style", "--content", &"tabs ".repeat(160)]);
    let update = today.context("--session s");
    assert!(update.contains("lack of room") && !update.contains("no longer apply"), "{update}");
}

#[test]
fn an_overlay_is_for_one_model_and_comes_with_recall_too() {
    let shop = Sandbox::new();
    shop.remember("Use tabs", "--name style --load search");
    for pattern in ["gpt-5*", "small"] {
        shop.refuses(&["edit", "style", "--overlay", pattern, "--content", "No summary"], "invalid_input");
    }
    shop.json(&["edit", "style", "--overlay", "gpt-5", "--content", "No summary"]);
    shop.context("--session s --model gpt-5");
    assert_eq!(shop.json(&["recall", "tabs", "--session", "s"])["results"][0]["content"], "Use tabs\nNo summary");
}
