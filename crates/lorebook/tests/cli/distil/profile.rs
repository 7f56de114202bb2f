//! A keyed project's sessions become its end user's profile.

use super::*;

/// The sandbox, in the project of the end user with this key.
fn of_user(sandbox: &Sandbox, key: &str) -> Sandbox {
    let project = sandbox.json(&["project", "create", "--key", key]);
    let linked = sandbox.repository(key);
    linked.json(&["project", "link", project["project"]["name"].as_str().unwrap()]);
    linked
}

fn chat(sandbox: &Sandbox, session: &'static str, message: &str) {
    let agent = Agent::new(sandbox, session);
    agent.prompt(message);
    agent.reply("Thank you, that is noted.");
}

#[test]
fn the_profile_follows_its_person_and_stays_their_own() {
    let model = Model::start();
    let app = model.serving(&Sandbox::new());
    let (ann, bob) = (of_user(&app, "ann"), of_user(&app, "bob"));
    chat(&ann, "a1", "I'm in Porto, and I skip breakfast. Keep your answers short.");
    chat(&bob.at("2026-03-01T10:00:00Z"), "b1", "我住在上海");
    let porto = [
        add("fact", "Lives in Porto.", "I’m in Porto"),
        add("fact", "Skips breakfast.", "I skip breakfast"),
        add("rule", "Wants short answers.", "Keep your answers short"),
    ];
    model.will(finding(porto)).will(finding([add("fact", "住在上海。", "住在上海")]));
    distil(&app.after_days(1));
    assert_eq!(texts(&bob), ["住在上海。"]);
    assert!(!model.messages()[1].to_string().contains("Porto"));
    assert!(body_of(&model.server.requests()[0])["messages"][0]["content"].as_str().unwrap().contains("profile"));

    chat(&ann.after_days(2), "a2", "We have just moved to Leeds");
    model.will(finding([supersede(3, "fact", "Lives in Leeds.", "moved to Leeds")]));
    let change = app.after_days(3).json(&["maintain", "--job", "distil"])["changes"][0]["change"].take();
    assert_eq!(model.messages()[2]["known"][2], json!([3, "2026-03-01", "Lives in Porto."]));
    let block = ann.after_days(3).context("");
    assert!(["Leeds", "Skips breakfast.", "short answers"].iter().all(|text| block.contains(text)), "{block}");
    assert!(!block.contains("Porto") && !block.contains("上海"), "{block}");

    ann.json(&["undo", change.as_str().unwrap()]);
    assert!(ann.context("").contains("Porto") && !ann.context("").contains("Leeds"));
}

#[test]
fn an_older_session_that_is_read_late_replaces_nothing() {
    let model = Model::start();
    let app = model.serving(&Sandbox::new());
    let ann = of_user(&app, "ann");
    chat(&ann.after_days(2), "a2", "We have just moved to Leeds");
    model.will(finding([add("fact", "Lives in Leeds.", "moved to Leeds")]));
    distil(&app.after_days(3));
    chat(&ann, "a1", "I live in Porto");
    model.will(finding([supersede(1, "fact", "Lives in Porto.", "I live in Porto")]));
    assert_eq!(distil(&app.after_days(4))["counts"]["dropped"], 1);
    assert_eq!(texts(&ann), ["Lives in Leeds."]);
}

#[test]
fn two_changes_in_one_answer_end_with_the_later() {
    let model = Model::start();
    let app = model.serving(&Sandbox::new());
    let ann = of_user(&app, "ann");
    chat(&ann, "a1", "I live in Porto");
    model.will(finding([add("fact", "Lives in Porto.", "I live in Porto")]));
    distil(&app.after_days(1));
    chat(&ann.after_days(2), "a2", "We have just moved to Leeds");
    chat(&ann.after_days(3), "a2", "Sorry, I meant to say York");
    let moves = [("Lives in York.", "meant to say York"), ("Lives in Leeds.", "moved to Leeds")];
    model.will(finding(moves.map(|(text, quote)| supersede(1, "fact", text, quote))));
    assert_eq!(distil(&app.after_days(4))["counts"]["superseded"], 2);
    assert_eq!(texts(&ann), ["Lives in York."]);
}

#[test]
fn forgetting_a_distilled_fact_outdates_its_turn_however_that_was_worded() {
    let model = Model::start();
    let app = model.serving(&Sandbox::new());
    let ann = of_user(&app, "ann");
    chat(&ann, "a1", "No meat has passed my lips for years");
    model.will(finding([add("fact", "Is vegetarian.", "No meat has passed my lips")]));
    distil(&app.after_days(1));
    let later = ann.after_days(2);
    assert_eq!(later.json(&["recall", "meat"])["results"][0]["outdated"], Value::Null);
    later.json(&["forget", later.json(&["list", "--kind", "fact"])["memories"][0]["id"].as_str().unwrap()]);
    assert_eq!(later.json(&["recall", "meat"])["results"][0]["outdated"], true);
}
