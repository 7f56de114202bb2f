//! Two people share, edit and forget in a random order. Each session must be told what a plain model of git says.

use std::collections::BTreeMap;

use crate::sharing::{push, start, team};

const STEPS: usize = 25;

/// Each shared memory's text, by its name.
type Files = BTreeMap<String, String>;

#[test]
fn each_person_is_told_what_their_own_checkout_holds() {
    for mut dice in crate::random::runs(2) {
        let people = <[_; 2]>::from(team());
        people[1].json(&["trust"]);
        let mut pushed = Files::from([("deploy".to_owned(), "Deploy with make release".to_owned())]);
        let mut checkouts = [pushed.clone(), pushed.clone()];
        for number in 0..STEPS {
            let (who, text, choice) = (dice.usize(..2), format!("Shelf {number} is full"), dice.usize(..6));
            let person = &people[who];
            println!("{number}: person {who}, choice {choice}");
            person.git("pull -q");
            match (choice, dice.choice(pushed.keys()).cloned()) {
                (0, _) => {}
                (1 | 2, Some(name)) => {
                    person.json(&["edit", &name, "--content", &text]);
                    pushed.insert(name, text);
                }
                (3, Some(name)) => {
                    person.json(&["forget", &name]);
                    pushed.remove(&name);
                }
                _ => {
                    let name = format!("shelf-{number}");
                    person.remember(&text, &format!("--name {name} --load always"));
                    person.json(&["share", &name]);
                    pushed.insert(name, text);
                }
            }
            if choice > 0 {
                push(person);
            }
            checkouts[who] = pushed.clone();
            for (person, files) in people.iter().zip(&checkouts) {
                assert_eq!(&told_in(&start(person).0), files);
            }
        }
    }
}

fn told_in(block: &str) -> Files {
    let entries = block.lines().filter_map(|line| line.strip_prefix("- [")?.split_once("] "));
    entries.map(|(label, text)| (label.split(';').next().unwrap().to_owned(), text.to_owned())).collect()
}
