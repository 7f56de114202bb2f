//! However a request fails, nothing is lost and nothing is doubled.

use super::*;
use crate::background::eventually;

#[test]
fn a_session_outlasts_every_failure_and_is_then_distilled_once() {
    let model = Model::start();
    let shop = model.serving(&Sandbox::new());
    work(&shop, "s1", &[COMPLAINT]);
    let later = shop.after_days(1);
    let whole = written([the_rule()]);
    let refusal = json!({"choices": [{"message": {"content": null, "refusal": "No."}, "finish_reason": "stop"}]});
    let failures = [
        (completion("Here is my analysis of the session.", "stop"), "did not answer with the JSON"),
        (completion(&whole[..whole.len() - 2], "stop"), "did not answer with the JSON"),
        (completion(&whole, "length"), "was cut off"),
        (completion("", "content_filter"), "refused"),
        (Reply::new(200, refusal.to_string()), "refused"),
        (Reply::new(200, "<html>Sign in</html>"), "did not answer as that provider does"),
        (Reply::Endless, "cannot be reached"),
        (Reply::with_header(429, "Retry-After", "3600"), "answered 429"),
        (Reply::new(401, r#"{"error": {"message": "Bad key."}}"#), "answered 401 (\"Bad key.\")"),
        (Reply::with_header(307, "Location", &format!("{}/elsewhere", model.server.url)), "answered 307"),
        (Reply::new(400, json!({"error": {"message": format!("Invalid: {COMPLAINT}")}}).to_string()), "answered 400."),
        (Reply::Silence, "did not answer in time"),
    ];
    let count = failures.len();
    for (reply, reason) in failures {
        let seconds = if matches!(reply, Reply::Silence) { "1" } else { "60" };
        model.will(reply);
        let run = distil(&later.with("LOREBOOK_DISTIL_TIMEOUT_SECONDS", seconds));
        assert!(run["error"]["message"].as_str().unwrap().contains(reason), "{run}");
        assert_eq!((&run["error"]["code"], texts(&later).len()), (&json!("model_unavailable"), 0));
    }
    assert!(later.direct().text(&["doctor"]).contains("Its last run failed"));

    model.will(Reply::with_header(429, "Retry-After", "0")).will(Reply::new(503, "")).will(finding([the_rule()]));
    assert_eq!(distil(&later)["counts"], json!({"read": 1, "added": 1, "tokens": 1000}));
    assert_eq!(distil(&later)["counts"], json!({}));
    assert_eq!((texts(&later), model.messages().len()), (vec![RULE.to_owned()], count + 3));
}

#[test]
fn a_session_that_is_always_refused_holds_up_no_other_and_is_tried_ever_less_often() {
    let server = Server::start(|request, _| match message_of(request).to_string().contains("Osric") {
        true => completion("", "content_filter"),
        false => finding([the_rule()]),
    });
    let shop = using(&Sandbox::new().direct(), "openai", &server);
    work(&shop, "s1", &["Osric wants the ledger kept apart"]);
    work(&shop, "s2", &[COMPLAINT]);
    let requests_by = |time: &str| {
        let background = shop.at(&format!("2026-03-02T{time}:00Z")).with("LOREBOOK_JOBS_BACKGROUND", "true");
        background.json(&["maintain", "--due-only"]);
        server.requests().len()
    };
    assert_eq!(["09:00", "09:05", "09:15"].map(requests_by), [1, 1, 3]);
    assert_eq!(texts(&shop), [RULE]);
    assert_eq!(["09:45", "10:00", "12:00", "13:00"].map(requests_by), [3, 4, 4, 5]);
}

#[test]
fn a_run_that_is_killed_loses_nothing_and_its_tokens_still_count() {
    let model = Model::start();
    let shop = model.serving(&Sandbox::new().direct());
    work(&shop, "s1", &[COMPLAINT]);
    model.will(Reply::Silence).will(finding([the_rule()]));
    let mut run = shop.after_days(1).command(&["maintain", "--job", "distil"]).spawn().unwrap();
    eventually(|| model.messages().len() == 1);
    run.kill().and_then(|()| run.wait()).unwrap();

    let later = shop.at("2026-03-02T10:00:00Z");
    assert!(later.json(&["stats"])["distil"]["tokens_today"].as_u64().unwrap() > 4_000);
    distil(&later);
    assert_eq!(texts(&later), [RULE]);
}

#[test]
fn a_turn_that_comes_while_the_model_answers_is_read_next_time() {
    let sandbox = Sandbox::new().direct();
    work(&sandbox, "s1", &[COMPLAINT]);
    let agent = Agent::new(&sandbox.after_days(1), "s1");
    let server = Server::start(move |_, before| {
        (before == 0).then(|| agent.prompt("Prices are in cents around here"));
        finding([the_rule()])
    });
    let shop = using(&sandbox, "openai", &server);
    distil(&shop.after_days(1));
    distil(&shop.after_days(2));
    let second = message_of(&server.requests()[1])["sessions"].to_string();
    assert!(second.contains("cents") && !second.contains(COMPLAINT), "{second}");
    assert_eq!(texts(&shop), [RULE]);
}

#[test]
fn neither_importing_a_transcript_again_nor_moving_the_store_has_a_session_read_twice() {
    let model = Model::start();
    let shop = model.serving(&Sandbox::new().direct());
    let import = |prompts: &[&str]| {
        let row = |(number, prompt)| {
            json!({"type": "user", "message": {"role": "user", "content": prompt}, "sessionId": "s1",
                   "cwd": shop.path("shop"), "timestamp": format!("2026-03-01T08:0{number}:00Z"), "uuid": format!("u{number}")})
        };
        shop.write("../s1.jsonl", crate::sandbox::lines(&Vec::from_iter(prompts.iter().enumerate().map(row))));
        shop.json(&["import", "../s1.jsonl"]);
        distil(&shop.after_days(1));
    };
    import(&["Add a test for refunds", COMPLAINT]);
    import(&["Add a test for refunds", COMPLAINT, "Prices are in cents around here"]);
    assert_eq!(model.messages()[1]["sessions"][0]["turns"], json!([["user", "Prices are in cents around here"]]));

    let moved = shop.with("LOREBOOK_HOME", shop.path("other-home").to_str().unwrap());
    moved.stdin(shop.text(&["export", "--all"])).json(&["import", "-"]);
    assert_eq!(moved.json(&["session", "show", "s1"])["title"], "Add a test for refunds");
    assert_eq!((distil(&moved.after_days(1))["counts"].take(), model.messages().len()), (json!({}), 2));
}
