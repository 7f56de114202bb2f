//! Telling a lesson that had no room in the opening block, once its subject comes up.

use lorebook_core::context::{Seen, Session, Update};
use lorebook_core::learning::lesson::Lesson;
use lorebook_core::learning::{prose, rules, shell};

use crate::view::{View, Viewer};

const MOST_AT_ONCE: usize = 2;
const MOST_NUDGES: u32 = 2;
const NUDGE: &str = "- If this prompt states a rule for later sessions too, `save` it in the user's words.\n";

pub fn add_for_prompt(viewer: &Viewer<'_>, view: &View, prompt: &str, seen: &Seen, due: &mut Update) {
    // A pasted plan touches on every subject.
    let typed = prose::typed(prompt).iter().map(|sentence| sentence.text).collect::<Vec<_>>().join(" ");
    let terms = rules::subject(&typed);
    add(viewer, view, seen, due, |lesson| lesson.bears_on_prompt(&terms));
}

pub fn add_for_command(viewer: &Viewer<'_>, view: &View, line: &str, seen: &Seen, due: &mut Update) {
    let commands = shell::commands(line);
    add(viewer, view, seen, due, |lesson| commands.iter().any(|command| lesson.bears_on_command(command)));
}

fn add(viewer: &Viewer<'_>, view: &View, seen: &Seen, due: &mut Update, applies: impl Fn(&Lesson) -> bool) {
    let is_news = |lesson: &&Lesson| {
        lesson.session.as_ref() != Some(&viewer.session.id)
            && seen.standing.iter().all(|item| item.id != lesson.insight.id)
    };
    let lessons = view.lessons.iter().filter(is_news).filter(|lesson| applies(lesson));
    let items = lessons.filter_map(|lesson| view.plan.reserve.iter().find(|item| item.info.id == lesson.insight.id));
    for item in items.take(MOST_AT_ONCE) {
        if due.block.push_item_within(item, &[viewer.cap]) {
            due.included.push(item.info.clone());
        }
    }
}

/// Leaves to the agent's own model what no wording can tell.
pub fn nudge(viewer: &Viewer<'_>, session: &mut Session, prompt: &str, due: &mut Update) {
    if let Some(cap) = viewer.cap.filter(|_| session.nudges < MOST_NUDGES && rules::may_hold_one(prompt)) {
        session.nudges += u32::from(due.block.push_within("Worth keeping?", NUDGE, cap));
    }
}
