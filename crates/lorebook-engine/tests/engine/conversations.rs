//! Random lives of several sessions over one changing store, checked against a plain model of it.
//!
//! The checks read only the text that a language model would be sent.

use std::collections::BTreeMap;

use lorebook_api::{Api, Budget, Context, Edit, Event, Forget, GetContext, Remember, ShowSession, Unit, build};
use lorebook_core::digest;
use lorebook_engine::Local;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::fixture::{open, seeded, shop};

const MODELS: [&str; 2] = ["claude-opus-5", "gpt-5"];
/// One session for each message format, and one that reports events as a hook does.
const STYLES: [Style; 4] = [Style::Anthropic, Style::Chat, Style::Responses, Style::Events];

#[derive(Debug, Clone, Copy, PartialEq)]
enum Style {
    Anthropic,
    Chat,
    Responses,
    Events,
}

/// Whether it is global, and its name.
type Key = (bool, String);

#[derive(Debug, Clone)]
struct Stored {
    content: String,
    is_indexed: bool,
    only_for: Option<&'static str>,
    overlay_for: Option<&'static str>,
}

#[derive(Debug, Clone)]
enum Step {
    Save(Key, Stored),
    Edit(Key, String),
    Overlay(Key, &'static str),
    Delete(Key, bool),
    Turn(usize),
    ToolCall(usize),
    Compact(usize),
    RollBack(usize, usize),
    TrimStart(usize, usize),
    SwitchModel(usize, &'static str),
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let key = || (any::<bool>(), "[a-e]");
    let content = || "[a-z]{1,8}( [a-z😀]{1,30}){0,3}";
    let model = || prop::sample::select(&MODELS[..]);
    let session = || 0..STYLES.len();
    let stored = (content(), any::<bool>(), prop::option::weighted(0.25, model())).prop_map(
        |(content, is_indexed, only_for)| Stored {
            content,
            is_indexed: is_indexed && only_for.is_none(),
            only_for,
            overlay_for: None,
        },
    );
    let step = prop_oneof![
        5 => (key(), stored).prop_map(|(key, stored)| Step::Save(key, stored)),
        3 => (key(), content()).prop_map(|(key, content)| Step::Edit(key, content)),
        1 => (key(), model()).prop_map(|(key, model)| Step::Overlay(key, model)),
        2 => (key(), prop::bool::weighted(0.15)).prop_map(|(key, erase)| Step::Delete(key, erase)),
        8 => session().prop_map(Step::Turn),
        3 => session().prop_map(Step::ToolCall),
        1 => session().prop_map(Step::Compact),
        1 => (session(), 1..4_usize).prop_map(|(session, turns)| Step::RollBack(session, turns)),
        1 => (session(), 1..3_usize).prop_map(|(session, turns)| Step::TrimStart(session, turns)),
        2 => (session(), model()).prop_map(|(session, model)| Step::SwitchModel(session, model)),
    ];
    prop::collection::vec(step, 60..120)
}

struct Conversation {
    style: Style,
    model: &'static str,
    messages: Vec<Value>,
    /// The last request's bytes, unless the caller has cut the list since.
    last_request: String,
    sent: Vec<Context>,
}

struct World {
    api: Local,
    store: BTreeMap<Key, Stored>,
    /// The host's cap, if there is so little room that the model's view may lag.
    cap: Option<Budget>,
    conversations: Vec<Conversation>,
}

fn scope_of((global, _): &Key) -> Option<String> {
    if *global { Some("global".into()) } else { shop() }
}

impl World {
    fn apply(&mut self, step: Step) {
        match step {
            Step::Save(key, stored) => {
                let (name, content) = (Some(key.1.clone()), stored.content.clone());
                let supersedes = name.clone().filter(|_| self.store.contains_key(&key));
                let description = stored.is_indexed.then(|| format!("about {}", key.1));
                // An empty pattern stops a successor taking over those of a model note.
                let models = vec![stored.only_for.unwrap_or_default().to_owned()];
                if self
                    .api
                    .remember(build!(Remember {
                        scope: scope_of(&key),
                        name,
                        content,
                        description,
                        load: Some(if stored.is_indexed {
                            lorebook_api::Load::Index
                        } else {
                            lorebook_api::Load::Always
                        }),
                        models,
                        supersedes
                    }))
                    .unwrap()
                    .created
                {
                    let overlay_for = self.store.get(&key).and_then(|replaced| replaced.overlay_for);
                    self.store.insert(key, Stored { overlay_for, ..stored });
                }
            }
            Step::Edit(key, content) => self.edit(&key, None, &content, |stored| stored.content.clone_from(&content)),
            Step::Overlay(key, model) if self.store.get(&key).is_some_and(|stored| stored.overlay_for.is_none()) => {
                self.edit(&key, Some(model), "overlay", |stored| stored.overlay_for = Some(model));
            }
            Step::Overlay(..) => {}
            Step::Delete(key, erase) => {
                if self.store.remove(&key).is_some() {
                    self.api.forget(build!(Forget { scope: scope_of(&key), reference: key.1, erase })).unwrap();
                }
            }
            Step::Turn(session) => self.turn(session),
            Step::ToolCall(session) => self.tool_call(session),
            Step::Compact(session) => {
                self.conversations[session].cut(|messages| *messages = vec![said("user", "summary")]);
                self.ask(session, Event::Compact);
                self.conversations[session].request_reply(said("assistant", "reply"));
            }
            Step::RollBack(session, turns) if STYLES[session] != Style::Events => {
                self.conversations[session].cut(|messages| {
                    messages.truncate(turn_starts(messages).into_iter().nth_back(turns - 1).unwrap_or(0))
                });
            }
            Step::TrimStart(session, turns) if STYLES[session] != Style::Events => {
                self.conversations[session]
                    .cut(|messages| drop(messages.drain(..turn_starts(messages).get(turns).copied().unwrap_or(0))));
            }
            Step::RollBack(..) | Step::TrimStart(..) => {}
            Step::SwitchModel(session, model) => self.conversations[session].model = model,
        }
    }

    fn edit(&mut self, key: &Key, overlay: Option<&str>, content: &str, change: impl FnOnce(&mut Stored)) {
        if let Some(stored) = self.store.get_mut(key) {
            change(stored);
            let (overlay, content) = (overlay.map(str::to_owned), Some(content.to_owned()));
            self.api.edit(build!(Edit { scope: scope_of(key), reference: key.1.clone(), overlay, content })).unwrap();
        }
    }

    fn turn(&mut self, session: usize) {
        self.conversations[session].messages.push(said("user", "go on"));
        let context = self.ask(session, Event::Turn);
        if self.cap.is_some() {
            // With little room, differences may take several turns, and must then come to an end.
            if !context.text.is_empty() {
                assert!((0..20).any(|_| self.ask_again(session)), "the updates never settle");
            }
            let (view, truth) = (replay(&self.conversations[session].messages), self.view_for(session));
            assert!(
                view.iter().all(|(label, text)| truth.get(label).is_some_and(|(line, _)| line == text)),
                "{view:?} {truth:?}"
            );
            assert!(truth.keys().all(
                |label| view.contains_key(label) || context.omitted.iter().any(|omitted| omitted.label() == label)
            ));
        } else {
            let truth = self.view_for(session).into_iter().map(|(label, (line, _))| (label, line)).collect();
            assert_eq!(replay(&self.conversations[session].messages), truth);
        }
        self.conversations[session].request_reply(said("assistant", "reply"));
    }

    /// Starts another turn, and says whether nothing was due.
    fn ask_again(&mut self, session: usize) -> bool {
        self.conversations[session].request_reply(said("assistant", "reply"));
        self.conversations[session].messages.push(said("user", "go on"));
        self.ask(session, Event::Turn).text.is_empty()
    }

    fn tool_call(&mut self, session: usize) {
        let (call, result) = match STYLES[session] {
            Style::Chat => (
                json!({"role": "assistant", "tool_calls": [{"id": "t"}]}),
                json!({"role": "tool", "tool_call_id": "t", "content": ""}),
            ),
            Style::Responses => (
                json!({"type": "function_call", "call_id": "t"}),
                json!({"type": "function_call_output", "call_id": "t"}),
            ),
            Style::Anthropic | Style::Events => (
                json!({"role": "assistant", "content": [{"type": "tool_use", "id": "t"}]}),
                json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t"}]}),
            ),
        };
        let had_opening =
            self.conversations[session].messages.iter().any(|message| text_of(message).contains("type=\"opening\""));
        self.conversations[session].request_reply(call);
        if STYLES[session] != Style::Events {
            assert_eq!(self.ask(session, Event::Step).text, "", "a block parts a call from its result");
        }
        self.conversations[session].messages.push(result);
        let due = self.ask(session, Event::Step).text;
        assert!(due.is_empty() || (!had_opening && due.contains("type=\"opening\"")), "{due}");
        self.conversations[session].request_reply(said("assistant", "reply"));
    }

    /// Asks what is due, and appends it.
    fn ask(&mut self, session: usize, event: Event) -> Context {
        let truth = self.view_for(session);
        let conversation = &mut self.conversations[session];
        let by_events = conversation.style == Style::Events;
        let request = build!(GetContext {
            scope: shop(),
            session: Some(session.to_string()),
            model: Some(conversation.model.to_owned()),
            cap: self.cap,
            event: by_events.then_some(event),
            messages: (!by_events).then(|| conversation.messages.clone()),
        });
        let context = self.api.context(request).unwrap();
        if context.text.is_empty() {
            return context;
        }
        assert!(self.cap.is_none_or(|cap| context.text.len() <= cap.limit));
        let message = context.message.clone().unwrap_or_else(|| said("user", &context.text));
        let carried = replay(std::slice::from_ref(&message));
        assert_eq!(carried.len(), context.included.len());
        for item in &context.included {
            assert!(carried.contains_key(item.label()));
            assert_eq!(item.digest, digest::short(&truth[item.label()].1));
        }
        conversation.messages.push(message);
        conversation.sent.push(context.clone());
        context
    }

    /// By name, what the session's model should see of each memory, and its whole text.
    fn view_for(&self, session: usize) -> BTreeMap<String, (String, String)> {
        let model = Some(self.conversations[session].model);
        let applies = |((global, name), stored): &(&Key, &Stored)| {
            !(*global && self.store.contains_key(&(false, name.clone())))
                && (stored.only_for.is_none() || stored.only_for == model)
        };
        let shown = self.store.iter().filter(applies).map(|((_, name), stored)| {
            let text = if stored.overlay_for == model {
                format!("{}\noverlay", stored.content)
            } else {
                stored.content.clone()
            };
            (name.clone(), (if stored.is_indexed { format!("about {name}") } else { text.clone() }, text))
        });
        shown.collect()
    }

    fn check_receipts(&self) {
        for (session, conversation) in
            self.conversations.iter().enumerate().filter(|(_, conversation)| !conversation.sent.is_empty())
        {
            let receipt = self.api.show_session(build!(ShowSession { session: session.to_string() })).unwrap();
            let mut sent: Vec<&Context> = Vec::new();
            // A block made again after a rollback is the same delivery.
            for context in &conversation.sent {
                sent.extend(Some(context).filter(|_| sent.iter().all(|earlier| earlier.text != context.text)));
            }
            assert_eq!(receipt.deliveries.len(), sent.len());
            for (delivery, context) in receipt.deliveries.iter().zip(sent) {
                assert_eq!(
                    (delivery.chars, &delivery.digest),
                    (context.text.chars().count(), &digest::key(&[&context.text]))
                );
                assert_eq!((&delivery.removed, delivery.included.len()), (&context.removed, context.included.len()));
                let is_erased = |digest: &str| digest.is_empty();
                assert!(
                    delivery
                        .included
                        .iter()
                        .zip(&context.included)
                        .all(|(kept, sent)| kept == sent || is_erased(&kept.digest))
                );
            }
        }
    }
}

impl Conversation {
    /// Sends the list to the model, which must find the last request at its start, and takes the model's `reply`.
    fn request_reply(&mut self, reply: Value) {
        let request: String = self.messages.iter().map(Value::to_string).collect();
        assert!(request.starts_with(&self.last_request));
        self.last_request = request;
        self.messages.push(reply);
    }

    fn cut(&mut self, cut: impl FnOnce(&mut Vec<Value>)) {
        cut(&mut self.messages);
        self.last_request.clear();
    }
}

fn said(role: &str, text: &str) -> Value {
    json!({"role": role, "content": text})
}

fn text_of(message: &Value) -> &str {
    message["content"].as_str().unwrap_or_default()
}

fn turn_starts(messages: &[Value]) -> Vec<usize> {
    (0..messages.len()).filter(|&position| text_of(&messages[position]) == "go on").collect()
}

/// What a reader of the blocks would believe, by label.
fn replay(messages: &[Value]) -> BTreeMap<String, String> {
    let mut view = BTreeMap::new();
    for block in messages.iter().map(text_of).filter(|text| text.starts_with("<lorebook")) {
        if block.starts_with("<lorebook type=\"opening\"") {
            view.clear();
        }
        let mut is_removing = false;
        for line in block.replace("\n  | ", "\0").lines() {
            if let Some(heading) = line.strip_prefix("## ") {
                is_removing = heading.starts_with("Removed");
            } else if let Some((marks, text)) = line.strip_prefix("- [").and_then(|line| line.split_once(']')) {
                let label = marks.split(';').next().unwrap().to_owned();
                if is_removing {
                    view.remove(&label)
                } else {
                    view.insert(label, text.trim().replace('\0', "\n"))
                };
            }
        }
    }
    view
}

fn live(steps: Vec<Step>, cap: Option<Budget>) {
    let (_home, api) = open(&[]);
    let conversation = |style| Conversation {
        style,
        model: MODELS[0],
        messages: Vec::new(),
        last_request: String::new(),
        sent: Vec::new(),
    };
    let mut world = World { api, store: BTreeMap::new(), cap, conversations: STYLES.map(conversation).into() };
    steps.into_iter().for_each(|step| world.apply(step));
    world.check_receipts();
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn every_turn_brings_the_model_to_the_stores_view(steps in steps()) {
        live(steps, None);
    }

    #[test]
    fn under_a_tight_cap_the_model_never_keeps_what_is_false(steps in steps()) {
        live(steps, Some(Budget::new(420, Unit::Bytes)));
    }
}
