//! Whether the store's file is whole and its derived data agrees with the memories, and mending them if not.

use lorebook_api::Result;
use lorebook_core::text::count_of;
use lorebook_engine::recovery::{self, Agreement, Health};

use super::{Check, Verdict};
use crate::app::App;
use crate::output::progress;

pub const NAME: &str = "data";

pub fn check(app: &App) -> Result<Check> {
    let _spinner = progress::spinner("Checking the store");
    Ok(match recovery::examine(&app.options)? {
        Health::Damaged(damage) => {
            let hint = "Run `lorebook doctor --repair`, or restore a backup with `lorebook backup --restore`.";
            Check::with_hint(Verdict::Failed, NAME, format!("The store's file is damaged: {damage}."), hint)
        }
        Health::Checked(Agreement { memories, faulty }) if faulty.is_empty() => {
            Check::ok(NAME, format!("The index agrees with the {}.", count_of(memories, "memory", "memories")))
        }
        Health::Checked(agreement) => {
            let message = format!("These disagree with the memories: {}.", names(&agreement));
            Check::with_hint(Verdict::Failed, NAME, message, "Run `lorebook doctor --repair` to rebuild them.")
        }
    })
}

pub fn secrets(mask: bool, app: &App) -> Result<Check> {
    let (count, warnings) = recovery::stored_secrets(&app.options, mask)?;
    let memories = count_of(count, "memory", "memories");
    Ok(match (count, mask) {
        (0, _) => Check::ok("secrets", "None is stored without its author's consent."),
        (_, true) if warnings.is_empty() => Check::ok("secrets", format!("Masked them in {memories}.")),
        (_, true) => {
            Check::with_hint(Verdict::Warning, "secrets", format!("Masked them in {memories}."), warnings.join(" "))
        }
        (_, false) => {
            let message = format!("Secrets are stored in {memories}. They are masked whenever they are delivered.");
            Check::with_hint(
                Verdict::Warning,
                "secrets",
                message,
                "`lorebook doctor --mask-secrets` removes them for good.",
            )
        }
    })
}

pub fn disk(app: &App) -> Option<Check> {
    let error = recovery::check_disk(app.options.home()).err().filter(|_| app.options.database_url().is_none())?;
    Some(Check::failed("disk", error))
}

pub fn repair(app: &App) -> Check {
    let _spinner = progress::spinner("Repairing the store");
    let (kept, rebuilt) = match recovery::repair(&app.options, app.clock.now()) {
        Ok(repaired) => repaired,
        Err(error) => return Check::failed("repair", error),
    };
    let kept = kept.map(|kept| format!("Rewrote the file, and kept the damaged one as {}.", kept.path));
    let rebuilt = (!rebuilt.faulty.is_empty()).then(|| format!("Rebuilt: {}.", names(&rebuilt)));
    let done: Vec<_> = kept.into_iter().chain(rebuilt).collect();
    Check::ok("repair", if done.is_empty() { "Nothing in the store needed it.".to_owned() } else { done.join(" ") })
}

fn names(agreement: &Agreement) -> String {
    Vec::from_iter(agreement.faulty.iter().copied()).join(", ")
}
