//! What a person sees, and settings.

use crate::sandbox::Sandbox;

#[test]
fn output_is_plain_in_a_pipe_and_a_memorys_escapes_never_reach_a_terminal() {
    let shop = Sandbox::new();
    shop.remember("title \u{1b}]0;owned\u{7} \u{1b}[2J wiped \u{9b}2J", "--name hostile");
    shop.context("--session s1");
    let views: &[&[&str]] = &[
        &["list"],
        &["show", "hostile"],
        &["recall", "wiped"],
        &["history"],
        &["context"],
        &["why", "hostile"],
        &["session", "show", "s1"],
    ];
    for view in views {
        assert!(shop.text(view).contains("hostile") && !shop.text(view).contains('\u{1b}'), "{view:?}");
        let coloured = shop.with("CLICOLOR_FORCE", "1").text(view);
        assert!(
            !coloured.contains("\u{1b}]") && !coloured.contains("\u{1b}[2J") && !coloured.contains(['\u{7}', '\u{9b}']),
            "{view:?}"
        );
    }
    assert!(shop.with("CLICOLOR_FORCE", "1").text(&["list"]).contains("\u{1b}[36mhostile"));
}

#[test]
fn an_error_has_its_code_and_hint_on_standard_error() {
    let output = Sandbox::new().run(&["show", "nothing"]);
    let expected = "error[memory_not_found]: There is no memory \"nothing\" in shop.\nhint: `lorebook list` shows what is there.\n";
    assert_eq!(
        (output.status.code(), output.stdout.len(), String::from_utf8_lossy(&output.stderr)),
        (Some(1), 0, expected.into())
    );
}

#[test]
fn a_setting_shows_its_source_and_a_change_keeps_the_rest_of_the_file() {
    let shop = Sandbox::on(None);
    let get = |shop: &Sandbox| {
        let setting = shop.json(&["config", "get", "context.budget"]);
        format!("{} {}", setting["value"], setting["source"])
    };
    assert_eq!(get(&shop), "10000 \"default\"");
    shop.list();
    let file = shop.home().join("config.toml");
    std::fs::write(&file, "\u{feff}# mine\r\n[context]\r\nbudget = 9_000 # tight\r\n").unwrap();
    assert_eq!(get(&shop), "9000 \"config\"");
    assert_eq!(get(&shop.with("LOREBOOK_CONTEXT_BUDGET", "500")), "500 \"environment\"");

    shop.json(&["config", "set", "context.budget", "8000"]);
    assert_eq!(std::fs::read_to_string(&file).unwrap().replace('\r', ""), "# mine\n[context]\nbudget = 8000 # tight\n");
    shop.json(&["config", "unset", "context.budget"]);
    assert_eq!(get(&shop), "10000 \"default\"");
}

#[test]
fn a_bad_setting_is_refused_by_name_wherever_it_is_written() {
    let shop = Sandbox::on(None).direct();
    let bad = [
        ("context.budget", "0"),
        ("context.budget", "-1"),
        ("decay.half_life_hours", "NaN"),
        ("decay.strategy", "sudden"),
        ("context.index_share", "0.9"),
    ];
    for (key, value) in bad {
        assert!(shop.refuses(&["config", "set", key, value], "invalid_setting").contains(key));
        let variable = format!("LOREBOOK_{}", key.replace('.', "_").to_uppercase());
        assert!(shop.with(&variable, value).refuses(&["list"], "invalid_setting").contains(key));
    }
    assert!(shop.refuses(&["config", "set", "context.budgte", "1"], "invalid_setting").contains("context.budget"));
    shop.refuses(&["config", "set", "embedding.model", "no-such-model"], "invalid_setting");
    shop.at("soon").refuses(&["list"], "invalid_setting");

    shop.list();
    std::fs::write(shop.home().join("config.toml"), "[limits]\nalways_count = 0\n").unwrap();
    assert!(shop.refuses(&["list"], "invalid_setting").contains("limits.always_count"));
    shop.json(&["config", "unset", "limits.always_count"]);
    shop.list();
}

#[cfg(unix)]
#[test]
fn the_home_is_for_its_owner_alone() {
    use std::os::unix::fs::PermissionsExt;
    let shop = Sandbox::on(None);
    shop.list();
    let mode = |path: std::path::PathBuf| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(shop.home()), mode(shop.home().join("lorebook.db"))), (0o700, 0o600));
}

#[test]
fn the_demo_prints_real_answers_and_leaves_the_users_home_alone() {
    let shop = Sandbox::with_model().direct();
    let tour = shop.text(&["demo"]);
    for expected in [
        "use `npm run check`",
        "\"From now on, put each test beside the file that it tests.\"",
        "Changed: src/coupons.ts",
        "$ lorebook import shop.jsonl",
        "<lorebook type=\"opening\"",
        " 1. money",
        "<lorebook type=\"update\"",
        "## Recalled",
    ] {
        assert!(tour.contains(expected), "{expected}: {tour}");
    }
    assert!(!tour.contains("was failing") && !shop.home().exists());
    let on_keywords = Sandbox::new().direct().json(&["demo"]).to_string();
    assert!(on_keywords.contains(r#""keywords_only":true"#), "{on_keywords}");
    assert!(shop.text(&["completions", "zsh"]).contains("--supersedes"));
}

#[test]
fn a_settings_file_of_format_1_opens_with_a_setting_that_is_gone() {
    let shop = Sandbox::new().direct();
    shop.remember("Use tabs", "");
    std::fs::write(shop.home().join("config.toml"), "[postgres]\nhnsw_from = 9000\n").unwrap();
    assert_eq!(shop.listed("content"), ["Use tabs"]);
    shop.refuses(&["config", "set", "postgres.hnsw_from", "9000"], "invalid_setting");
}
