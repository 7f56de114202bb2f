//! Sessions state rules, stumble and edit in a random order. The lessons and the records must match a plain model.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use lorebook_core::Timestamp;

use crate::agent::Agent;
use crate::sandbox::{START, Sandbox};

const STEPS: usize = 50;
/// Either rule of a pair reverses the other.
const RULES: [[&str; 2]; 2] = [
    ["From now on, use pnpm for installs.", "From now on, use yarn for installs."],
    ["Always squash the commits.", "Never squash the commits."],
];
/// The wrong command, what it says, and the right one.
const MISTAKES: [[&str; 3]; 2] = [
    ["npm test", "npm error Missing script: \"test\"", "npm run check"],
    ["python report.py", "bash: python: command not found", "python3 report.py"],
];
const DISPROOFS: usize = 3;

#[derive(Default)]
struct Model {
    /// Which rule of each pair was said last.
    rules: [Option<usize>; 2],
    /// For each mistake that has been put right, how often its wrong form has worked since.
    pitfalls: [Option<usize>; 2],
    edited: BTreeMap<String, BTreeSet<String>>,
}

impl Model {
    fn step(&mut self, agent: &Agent, dice: &mut Rng) {
        let which = dice.usize(..2);
        let [wrong, output, right] = MISTAKES[which];
        match dice.usize(..10) {
            0..3 => {
                let side = dice.usize(..2);
                agent.prompt(RULES[which][side]);
                self.rules[which] = Some(side);
            }
            3 => {
                agent.fail(wrong, output);
                agent.run(right, "done");
                self.pitfalls[which] = Some(0);
            }
            4..8 => {
                agent.run(wrong, "done");
                self.pitfalls[which] = self.pitfalls[which].map(|disproofs| disproofs + 1);
            }
            _ => {
                let file = format!("src/{}.ts", dice.usize(..5));
                agent.open("Edit", &file);
                self.edited.entry(agent.session.to_owned()).or_default().insert(file);
            }
        }
    }

    fn compare(&self, shop: &Sandbox) {
        let block = shop.context("");
        for (pair, last) in RULES.iter().zip(self.rules) {
            assert_eq!(pair.map(|rule| block.contains(rule)), [0, 1].map(|side| last == Some(side)), "{block}");
        }
        for ([wrong, ..], disproofs) in MISTAKES.iter().zip(self.pitfalls) {
            let program = wrong.split(' ').next().unwrap();
            let is_told = block.contains(&format!("`{program}"));
            assert_eq!(is_told, disproofs.is_some_and(|count| count < DISPROOFS), "{program} in {block}");
        }
        let listed = shop.json(&["session", "list", "--file", "src", "--limit", "100"]);
        let record = |session: &serde_json::Value| {
            (session["id"].as_str().unwrap().to_owned(), serde_json::from_value(session["files"].clone()).unwrap())
        };
        assert_eq!(listed["sessions"].as_array().unwrap().iter().map(record).collect::<BTreeMap<_, _>>(), self.edited);
    }
}

#[test]
fn what_is_learnt_and_recorded_agrees_with_a_plain_model() {
    for mut dice in crate::random::runs(2) {
        let (shop, mut model, mut session) = (Sandbox::new(), Model::default(), "");
        for number in 0..STEPS {
            let now = START.parse::<Timestamp>().unwrap() + std::time::Duration::from_secs(60 * number as u64);
            let shop = shop.at(&now.to_string());
            if number == 0 || dice.usize(..4) == 0 {
                session = format!("s{number}").leak();
            }
            println!("step {number} in {session}");
            let agent = Agent::new(&shop, session);
            agent.prompt(&format!("Look at ticket {number}"));
            model.step(&agent, &mut dice);
            model.compare(&shop);
        }
    }
}
