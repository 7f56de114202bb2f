//! Three homes change memories and sync in a random order, while their files arrive late, in part and twice.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use crate::sandbox::Sandbox;
use crate::syncing::holds;

const STEPS: usize = 60;

struct World {
    homes: Vec<Sandbox>,
    /// Each home's own copy of the folder.
    folders: Vec<PathBuf>,
    /// The subfolder that each home writes.
    machines: Vec<std::ffi::OsString>,
    dice: fastrand::Rng,
    /// The texts that nobody who saw them has edited, forgotten or erased.
    standing: BTreeSet<String>,
    erased: BTreeSet<String>,
}

impl World {
    fn new(dice: fastrand::Rng) -> Self {
        let root = Sandbox::new().direct();
        let (mut homes, mut folders, mut machines, mut standing) =
            (Vec::new(), Vec::new(), Vec::new(), BTreeSet::new());
        for (number, year) in [2026, 2019, 2033].into_iter().enumerate() {
            let home = root.with("LOREBOOK_HOME", root.path(&format!("home{number}")).to_str().unwrap());
            let (home, folder) = (home.at(&format!("{year}-01-01T00:00:00Z")), root.path(&format!("folder{number}")));
            standing.insert(format!("<first {number}>"));
            home.remember(&format!("<first {number}>"), "--global --load search");
            home.json(&["sync", folder.to_str().unwrap()]);
            machines.push(fs::read_dir(&folder).unwrap().next().unwrap().unwrap().file_name());
            homes.push(home);
            folders.push(folder);
        }
        let mut world = Self { homes, folders, machines, dice, standing, erased: BTreeSet::new() };
        world.settle();
        world
    }

    fn roll(&mut self, sides: usize) -> usize {
        self.dice.usize(..sides)
    }

    /// Each live memory's id and text.
    fn live(&self, home: usize) -> BTreeSet<(String, String)> {
        let split = |line: String| line.split_once(" | ").map(|(id, text)| (id.to_owned(), text.to_owned())).unwrap();
        self.homes[home].listed("id content").into_iter().map(split).collect()
    }

    /// Does what a sync tool would, and unless `is_whole` does it badly.
    fn carry(&mut self, from: usize, to: usize, is_whole: bool) {
        let [source, target] = [from, to].map(|home| self.folders[home].join(&self.machines[from]));
        fs::create_dir_all(&target).unwrap();
        for file in fs::read_dir(&target).unwrap().flatten() {
            if !source.join(file.file_name()).exists() && is_whole {
                fs::remove_file(file.path()).unwrap();
            }
        }
        let files: BTreeSet<_> = fs::read_dir(&source).unwrap().flatten().map(|file| file.file_name()).collect();
        for name in files {
            let (bytes, path) = (fs::read(source.join(&name)).unwrap(), target.join(&name));
            match if is_whole { 0 } else { self.roll(5) } {
                0 | 1 => fs::write(path, bytes).unwrap(),
                2 => fs::write(path, &bytes[..self.roll(bytes.len())]).unwrap(),
                3 => fs::write(path.with_extension("sync-conflict-1.jsonl"), bytes).unwrap(),
                _ => {}
            }
        }
    }

    fn step(&mut self, number: usize) {
        let (home, text, choice) = (self.roll(3), format!("<text {number}>"), self.roll(20));
        let machine = self.homes[home].clone();
        if choice < 9 {
            machine.json(&["sync"]);
            (0..3).filter(|&other| other != home).for_each(|other| self.carry(home, other, false));
            return;
        }
        let mut live = Vec::from_iter(self.live(home));
        if choice < 11 || live.is_empty() {
            machine.remember(&text, "--global --load search");
            self.standing.insert(text);
            return;
        }
        live.sort_by(|a, b| a.1.cmp(&b.1));
        let (id, old) = &live[self.roll(live.len())];
        self.standing.remove(old);
        match choice {
            11..=17 => {
                machine.json(&["edit", id, "--global", "--content", &text]);
                self.standing.insert(text);
            }
            18 => {
                machine.json(&["forget", id, "--global"]);
            }
            _ => {
                // An erasure also takes the edits that it has not heard of, so the homes agree first.
                self.settle();
                self.erased.insert(old.clone());
                if let Some((id, _)) = self.live(home).iter().find(|(_, text)| text == old) {
                    machine.json(&["forget", id, "--global", "--erase", "--yes"]);
                    self.settle();
                } else {
                    self.erased.remove(old);
                }
            }
        }
    }

    fn settle(&mut self) {
        for round in 0.. {
            let mut sent = 0;
            for home in 0..3 {
                sent += self.homes[home].json(&["sync"])["sent"].as_u64().unwrap();
                (0..3).filter(|&other| other != home).for_each(|other| self.carry(home, other, true));
            }
            if sent == 0 && round > 0 {
                return;
            }
            assert!(round < 6, "the homes never fall silent");
        }
    }
}

#[test]
fn three_homes_converge_and_lose_nothing() {
    for dice in crate::random::runs(3) {
        let mut world = World::new(dice);
        (0..STEPS).for_each(|number| world.step(number));
        world.settle();
        let live = world.live(0);
        assert_eq!([&world.live(1), &world.live(2)], [&live; 2]);
        let texts: BTreeSet<String> = live.iter().map(|(_, text)| text.clone()).collect();
        assert_eq!((&texts, texts.len()), (&world.standing, live.len()));
        for (folder, text) in
            world.folders.iter().flat_map(|folder| world.erased.iter().map(move |text| (folder, text)))
        {
            assert!(!holds(folder, text), "{text} is in {folder:?}");
        }
    }
}
