//! The program that `fuzz/run` builds. Built in the usual way, it tries files instead: `lorebook-fuzz TARGET FILE...`.
#![cfg_attr(fuzzing, no_main)]

#[cfg(fuzzing)]
mod driver;

fn target_named(name: &str) -> lorebook_fuzz::Target {
    lorebook_fuzz::TARGETS.iter().find(|(known, _)| *known == name).expect("the name of a folder in fuzz/seeds").1
}

#[cfg(not(fuzzing))]
fn main() -> std::io::Result<()> {
    let mut arguments = std::env::args().skip(1);
    let target = target_named(&arguments.next().unwrap_or_default());
    arguments.try_for_each(|path| std::fs::read(path).map(|input| target(&input)))
}
