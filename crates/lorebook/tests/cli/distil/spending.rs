//! The daily cap, and what `stats` says of it.

use super::*;

#[test]
fn no_request_is_made_that_could_pass_the_cap_and_the_rest_waits_for_tomorrow() {
    let model = Model::start();
    let shop = model.serving(&Sandbox::new());
    assert_eq!(shop.json(&["stats", "--global"])["distil"]["daily_tokens"], 100_000);
    for (repository, session) in [("shop", "s1"), ("blog", "s2"), ("wiki", "s3")] {
        work(&shop.repository(repository), session, &[COMPLAINT]);
    }
    // A request may cost 4,000 tokens for its answer, and under 1,000 for itself.
    let capped = shop.with("LOREBOOK_DISTIL_DAILY_TOKENS", "6000");
    model.will(finding([the_rule()]));
    for (day, requests) in [(1, 2), (1, 2), (0, 2)] {
        let run = distil(&capped.at(&format!("2026-03-0{}T23:00:00Z", day + 1)));
        assert!(run["note"].as_str().unwrap().contains("6,000 tokens of distil.daily_tokens"), "{run}");
        assert_eq!(model.messages().len(), requests);
    }
    let stats = capped.after_days(1).text(&["stats"]);
    assert!(stats.contains("1 memory here; 2,000 of 6,000 tokens spent today and 2,000 in all"), "{stats}");

    assert_eq!(distil(&capped.after_days(2))["counts"]["read"], 1);
    let stats = capped.after_days(2).json(&["stats"])["distil"].take();
    assert_eq!((&stats["tokens_today"], &stats["tokens"]), (&json!(1000), &json!(3000)));
}

#[test]
fn a_useless_answer_is_paid_for_and_a_refused_request_is_not() {
    let model = Model::start();
    let shop = model.serving(&Sandbox::new());
    work(&shop, "s1", &[COMPLAINT]);
    let spent_on = |reply| {
        model.will(reply);
        distil(&shop.after_days(1))["counts"]["tokens"].as_u64().unwrap_or(0)
    };
    assert_eq!([Reply::new(401, ""), completion("Sorry", "stop")].map(spent_on), [0, 1000]);
    let uncounted = json!({"choices": [{"message": {"content": written([])}}]});
    assert!((500..1500).contains(&spent_on(Reply::new(200, uncounted.to_string()))));
}

#[test]
fn a_model_that_never_answers_well_is_asked_three_times_in_a_run() {
    let server = Server::start(|_, _| completion("Sorry", "stop"));
    let shop = using(&Sandbox::new(), "openai", &server);
    for name in ["shop", "blog", "wiki", "docs"] {
        work(&shop.repository(name), name, &[COMPLAINT]);
    }
    assert_eq!(distil(&shop.after_days(1))["counts"]["tokens"], 3000);
    assert_eq!(distil(&shop.after_days(31))["counts"], json!({}), "old sessions are left unread");
}
