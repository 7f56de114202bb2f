//! What is sent to the model, what never is, and how the user is told.

use super::*;
use crate::background::eventually;

#[test]
fn it_is_off_until_a_provider_is_set() {
    let model = Model::start();
    let shop = model.serving(&Sandbox::new()).with("LOREBOOK_DISTIL_PROVIDER", "");
    work(&shop, "s1", &[COMPLAINT]);
    let later = shop.after_days(1);
    assert!(!later.text(&["maintain"]).contains("distil"));
    assert!(later.refuses(&["maintain", "--job", "distil"], "invalid_setting").contains("distil.provider"));
    assert_eq!(model.messages().len(), 0);
}

#[test]
fn turning_it_on_setup_and_doctor_say_what_goes_to_whom_and_send_nothing() {
    let model = Model::start();
    let shop = Sandbox::new().direct();
    work(&shop, "s1", &[COMPLAINT]);
    let later = shop.after_days(1);
    assert!(later.text(&["doctor"]).contains("It is off"));
    later.text(&["config", "set", "distil.model", "mock-7b"]);
    later.text(&["config", "set", "distil.provider", "openai"]);
    let checks = later.json_with_status(&["doctor"], 1).to_string();
    assert!(checks.contains("needs an endpoint") && checks.contains("config set distil.endpoint"), "{checks}");

    let told = [
        later.asides(&["config", "set", "distil.endpoint", &format!("{}/v1?key=made-up-4417", model.server.url)]),
        later.text(&["setup", "claude-code", "--dry-run"]),
        later.text(&["doctor"]),
    ];
    for text in told {
        assert!(
            ["to mock-7b at 127.0.0.1:", "what the user typed", "100,000 tokens"]
                .iter()
                .all(|part| text.contains(part))
        );
        assert!(!text.contains("made-up-4417"), "{text}");
    }
    assert_eq!(model.messages().len(), 0);
}

#[test]
fn secrets_private_text_and_forgotten_turns_are_not_sent() {
    let model = Model::start();
    let shop = model.serving(&Sandbox::new());
    shop.remember("The staging ledger has DB_PASSWORD=Zq81xKw3vTn7", "--allow-secret");
    let prompt = "The staging ledger takes API_TOKEN=Hh52pLm9qRs4 <private>says Gudrun</private>";
    work(&shop, "s1", &[prompt, "Osric is leaving the team soon"]);
    let turns = shop.json(&["list", "--kind", "turn"])["memories"].take();
    let turn = turns.as_array().unwrap().iter().find(|turn| turn["content"].to_string().contains("Osric")).unwrap();
    shop.json(&["forget", turn["id"].as_str().unwrap()]);
    distil(&shop.after_days(1));
    let sent = model.messages()[0].to_string();
    assert_eq!(sent.matches("[redacted]").count(), 2, "{sent}");
    assert!(!["Zq81", "Hh52", "Gudrun", "Osric"].iter().any(|text| sent.contains(text)), "{sent}");
}

#[test]
fn what_was_captured_before_something_was_turned_off_is_not_sent() {
    let switches = [
        ("off", "on"),
        ("off --remote example.com/acme", "on --remote example.com/acme"),
        ("off --global", "on --global"),
        ("capture off", "capture on"),
        ("capture off --project shop", "capture on --project shop"),
        ("capture off --session s1", "capture on --session s1"),
        ("capture off --global", "capture on --global"),
    ];
    for (off, on) in switches {
        let model = Model::start();
        let shop = model.serving(&Sandbox::new().direct().with_remote("git@example.com:acme/shop.git"));
        work(&shop, "s1", &[COMPLAINT]);
        shop.text(&Vec::from_iter(off.split(' ')));
        let elsewhere = shop.inside("elsewhere").after_days(1);
        distil(&elsewhere);
        assert_eq!(model.messages().len(), 0, "{off}");
        shop.text(&Vec::from_iter(on.split(' ')));
        assert_eq!(distil(&elsewhere)["counts"]["read"], 1, "{on}");
    }
}

#[test]
fn a_repository_stays_off_when_it_has_gone_and_the_others_go_on() {
    let model = Model::start();
    let shop = model.serving(&Sandbox::new().direct());
    let blog = shop.repository("blog");
    work(&shop, "s1", &[COMPLAINT]);
    work(&blog, "s2", &["Posts are written in British English"]);
    shop.text(&["off"]);
    std::fs::remove_dir_all(shop.path("shop")).unwrap();
    let run = distil(&blog.after_days(1));
    assert!(run["note"].as_str().unwrap().contains("1 session was not sent"), "{run}");
    let sent = json!(model.messages()).to_string();
    assert!(sent.contains("British") && !sent.contains("mocking"), "{sent}");
}

#[test]
fn turning_it_off_stops_a_run_that_is_under_way() {
    let shop = Sandbox::new().direct();
    work(&shop, "s1", &[COMPLAINT]);
    work(&shop.repository("blog"), "s2", &[COMPLAINT]);
    let meanwhile = shop.clone();
    let server = Server::start(move |_, _| {
        meanwhile.text(&["config", "unset", "distil.provider"]);
        finding([])
    });
    for (key, value) in [("model", "mock-7b"), ("endpoint", &server.url), ("provider", "openai")] {
        shop.text(&["config", "set", &format!("distil.{key}"), value]);
    }
    assert_eq!(distil(&shop.after_days(1))["counts"]["read"], 1);
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn a_server_distils_by_its_own_settings() {
    let model = Model::start();
    let shop = Sandbox::new().direct();
    work(&shop, "s1", &[COMPLAINT]);
    model.will(finding([the_rule()]));
    let serving = model.serving(&shop.after_days(1)).with("LOREBOOK_JOBS_BACKGROUND", "true");
    let _server = crate::server::Server::start(&serving);
    eventually(|| texts(&shop) == [RULE]);
}
