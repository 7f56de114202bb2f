//! Two conversations, of which the second is told what the first saved.

use lorebook_api::{Api, Capture, CreateProject, GetContext, Remember, Result, build};
use lorebook_engine::{Engine, Options};
use serde_json::{Value, json};

/// Gives the messages to send to the model. It works as well on a `lorebook_api::Client`.
fn start_conversation(lorebook: &dyn Api, scope: &str, session: &str, prompt: &str) -> Result<Vec<Value>> {
    let (scope, session) = (Some(scope.to_owned()), session.to_owned());
    let mut messages = vec![json!({"role": "user", "content": prompt})];
    let due =
        build!(GetContext { scope: scope.clone(), session: Some(session.clone()), messages: Some(messages.clone()) });
    messages.extend(lorebook.context(due)?.message);
    lorebook.capture(build!(Capture { scope, session, messages: messages.clone() }))?;
    Ok(messages)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // An application would use `Options::from_environment(None)?`, and keep the embedding model.
    let home = tempfile::tempdir()?;
    let lorebook = Engine::open(Options::new(home.path()).without_model())?.local();
    let scope = lorebook.create_project(build!(CreateProject { key: Some("user-42".into()) }))?.project.id;

    let first = start_conversation(&lorebook, &scope, "monday", "Remember how we fire")?;
    assert_eq!(first.len(), 1);
    lorebook.remember(build!(Remember { scope: Some(scope.clone()), content: "The kiln fires at cone 6".into() }))?;

    let second = start_conversation(&lorebook, &scope, "tuesday", "Good morning")?;
    let block = second[1]["content"].as_str().unwrap_or_default();
    assert!(block.contains("cone 6"));
    println!("{block}");
    Ok(())
}

#[test]
fn runs() {
    main().unwrap();
}
