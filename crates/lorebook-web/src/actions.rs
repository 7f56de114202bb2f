//! What the forms do. Each is one operation in the scope that its address names.

use lorebook_api::{
    ChangeSelection, Changed, Code, Confirm, CreateProject, Deletion, Error, Forget, ForgetMany, GetSession,
    InsightStatus, Job, Maintain, MarkInsight, RateInsight, RememberInsight, Remembered, Resolve, Result, RunInsights,
    Step, Undo, Verdict, build,
};

use crate::link::Link;
use crate::notice::Notice;
use crate::visit::Visit;
use crate::{draft, words};

/// Well inside the server's limit on a request. The next run carries on.
const MAINTAIN_SECONDS: u32 = 10;

pub struct Done {
    pub notice: Notice,
    /// The page to show next, if not the one that the form was on.
    pub then: Option<Link>,
}

impl Done {
    fn new(done: &str, change: Option<String>) -> Self {
        Self { notice: Notice { done: done.to_owned(), change, ..Notice::default() }, then: None }
    }

    fn changed(done: &str, changed: Changed) -> Self {
        let mut result = Self::new(done, changed.change).warning(changed.warnings);
        result.notice.displaced = changed.displaced;
        result
    }

    fn remembered(saved: Remembered) -> Self {
        let mut result = Self::new(if saved.created { "saved" } else { "known" }, saved.change).warning(saved.warnings);
        (result.notice.displaced, result.notice.similar) = (saved.displaced, saved.similar);
        result
    }

    fn warning(mut self, warnings: impl IntoIterator<Item = String>) -> Self {
        self.notice.warnings.extend(warnings);
        self
    }

    fn then(self, link: Link) -> Self {
        Self { then: Some(link), ..self }
    }
}

fn id(visit: &Visit<'_>) -> String {
    visit.form.get("id").to_owned()
}

pub fn create_project(visit: &Visit<'_>) -> Result<Done> {
    let created = visit.api.create_project(build!(CreateProject { name: visit.form.text("name") }))?;
    Ok(Done::new("created", None).then(Link::to("/overview").with("scope", created.project.name)))
}

pub fn remember(visit: &Visit<'_>) -> Result<Done> {
    let saved = visit.api.remember(draft::to_remember(visit)?)?;
    let page = visit.to("/memories/show").with("id", &saved.memory.id);
    Ok(Done::remembered(saved).then(page))
}

pub fn edit(visit: &Visit<'_>) -> Result<Done> {
    let changed = visit.api.edit(draft::to_edit(visit, &visit.memory(&id(visit))?)?)?;
    let done = if changed.change.is_some() { "edited" } else { "unchanged" };
    Ok(Done::changed(done, changed).then(visit.to("/memories/show").with("id", id(visit))))
}

pub fn pin(visit: &Visit<'_>) -> Result<Done> {
    change_selection(visit, Step::Pin, "pinned")
}

pub fn unpin(visit: &Visit<'_>) -> Result<Done> {
    change_selection(visit, Step::Unpin, "unpinned")
}

pub fn shelve(visit: &Visit<'_>) -> Result<Done> {
    change_selection(visit, Step::Shelve, "shelved")
}

pub fn forget(visit: &Visit<'_>) -> Result<Done> {
    change_selection(visit, Step::Forget, "forgotten")
}

pub fn restore(visit: &Visit<'_>) -> Result<Done> {
    change_selection(visit, Step::Restore, "restored")
}

/// Acts on the form's one memory, or on those that were ticked, each of which is given as `ID@VERSION`.
fn change_selection(visit: &Visit<'_>, step: Step, done: &str) -> Result<Done> {
    let ticked = |pick: &str| {
        let read = pick.split_once('@').and_then(|(id, version)| Some((id.to_owned(), version.parse().ok()?)));
        let (reference, version) = read.ok_or_else(|| Error::invalid("The selection is damaged.", "Select again."))?;
        Ok(build!(Deletion { reference, if_version: Some(version) }))
    };
    let memories = match visit.form.text("id") {
        Some(reference) => vec![build!(Deletion { reference, if_version: visit.form.number("version")? })],
        None => visit.form.all("pick").map(ticked).collect::<Result<_>>()?,
    };
    let changed = visit.api.change_selection(build!(ChangeSelection { scope: visit.scope(), memories, step }))?;
    let done = if changed.count > 0 { done } else { "unchanged" };
    let mut result = Done::new(done, changed.change).warning(changed.warnings);
    (result.notice.displaced, result.notice.count) =
        (changed.displaced, Some(changed.count).filter(|&count| count > 1));
    Ok(result)
}

pub fn confirm(visit: &Visit<'_>) -> Result<Done> {
    let (cites, if_version) = (visit.cite_again(&visit.memory(&id(visit))?)?, visit.form.number("version")?);
    let request = build!(Confirm { scope: visit.scope(), reference: id(visit), cites, if_version });
    Ok(Done::changed("confirmed", visit.api.confirm(request)?))
}

pub fn erase(visit: &Visit<'_>) -> Result<Done> {
    let if_version = visit.form.number("version")?;
    let erased =
        visit.api.forget(build!(Forget { scope: visit.scope(), reference: id(visit), if_version, erase: true }))?;
    let quotes = erased.quoted_by.iter().map(|other| format!("{} in {} quotes its text.", other.id, other.scope));
    Ok(Done::new("erased", None).warning(erased.warnings).warning(quotes).then(visit.to("/memories")))
}

pub fn erase_session(visit: &Visit<'_>) -> Result<Done> {
    let request = build!(ForgetMany { scope: visit.scope(), from_session: visit.form.text("id"), erase: true });
    let had_record = visit.api.get_session(build!(GetSession { session: id(visit) })).is_ok();
    let erased = visit.api.forget_many(request)?;
    let done = if had_record || erased.count > 0 { "session-erased" } else { "unchanged" };
    Ok(Done::new(done, None).warning(erased.warnings).then(visit.to("/sessions")))
}

/// Puts a memory or an insight in the repository's files.
pub fn share(visit: &Visit<'_>) -> Result<Done> {
    let elsewhere = || Error::invalid("The project's folder is not here.", "Run `lorebook share` in that folder.");
    let folder = visit.checkout()?.ok_or_else(elsewhere)?;
    if let Some(shown) = visit.form.number::<u32>("version")?
        && visit.memory(&id(visit))?.version != shown
    {
        return Err(Error::new(Code::MemoryVersionConflict, "Someone has changed this memory since it was shown.", ""));
    }
    Ok(Done::new("shared", None).warning(visit.checkouts.share(&folder, visit.scope(), id(visit))?))
}

pub fn undo(visit: &Visit<'_>) -> Result<Done> {
    visit.api.undo(build!(Undo { scope: visit.scope(), change: Some(id(visit)) }))?;
    Ok(Done::new("undone", None))
}

pub fn resolve(visit: &Visit<'_>) -> Result<Done> {
    let verdict: Verdict = visit.form.get("verdict").parse()?;
    let (winner, content) = (visit.form.text("winner"), visit.form.text("content"));
    // Without a text, a merge would keep both sides of a conflict.
    if verdict == Verdict::Merge && content.is_none() {
        return Err(Error::invalid("The merged text is empty.", "Write what holds now, or press “Keep only this”."));
    }
    let resolved =
        visit.api.resolve(build!(Resolve { scope: visit.scope(), id: id(visit), verdict, winner, content }))?;
    Ok(Done::new(verdict.as_str(), if verdict == Verdict::Keep { Some(id(visit)) } else { resolved.change }))
}

pub fn reopen_pair(visit: &Visit<'_>) -> Result<Done> {
    visit.api.resolve(build!(Resolve { scope: visit.scope(), id: id(visit), verdict: Verdict::Reopen }))?;
    Ok(Done::new("undone", None))
}

pub fn find_insights(visit: &Visit<'_>) -> Result<Done> {
    let found = visit.api.run_insights(build!(RunInsights { scope: visit.scope() }))?;
    Ok(Done::new(if found.new > 0 { "found" } else { "none-found" }, None).warning(found.warnings))
}

pub fn rate_insight(visit: &Visit<'_>) -> Result<Done> {
    let unrated = || Error::invalid("No rating was chosen.", "Press “Helpful” or “Unhelpful”.");
    let (rating, comment) = (visit.form.word("rating")?.ok_or_else(unrated)?, visit.form.text("comment"));
    visit.api.rate_insight(build!(RateInsight { scope: visit.scope(), id: id(visit), rating, comment }))?;
    Ok(Done::new("rated", None))
}

pub fn mark_insight(visit: &Visit<'_>) -> Result<Done> {
    let status: InsightStatus = visit.form.get("status").parse()?;
    visit.api.mark_insight(build!(MarkInsight { scope: visit.scope(), id: id(visit), status }))?;
    Ok(Done::new(status.as_str(), (status == InsightStatus::Dismissed).then(|| id(visit))))
}

pub fn reopen_insight(visit: &Visit<'_>) -> Result<Done> {
    visit.api.mark_insight(build!(MarkInsight {
        scope: visit.scope(),
        id: id(visit),
        status: InsightStatus::Active
    }))?;
    Ok(Done::new("undone", None))
}

pub fn remember_insight(visit: &Visit<'_>) -> Result<Done> {
    let global = visit.form.has("global");
    // Blank wording is refused, and not taken to mean the insight's own.
    let content = visit.form.all("content").next().map(str::to_owned);
    let saved =
        visit.api.remember_insight(build!(RememberInsight { scope: visit.scope(), id: id(visit), content, global }))?;
    let memory = &saved.remembered.memory;
    let page = Link::to("/memories/show").with("scope", &memory.scope).with("id", &memory.id);
    Ok(Done::remembered(saved.remembered).then(page))
}

pub fn maintain(visit: &Visit<'_>) -> Result<Done> {
    // A job stays due until it has run in every scope.
    let scope = visit.scope().filter(|_| visit.frame().is_limited());
    // A language model's answer is paid for, so that job waits for it whatever the time limit.
    let jobs = Job::ALL.iter().copied().filter(|&job| job != Job::Distil).collect();
    let runs = visit.api.maintain(build!(Maintain { scope, jobs, seconds: Some(MAINTAIN_SECONDS) }))?.jobs;
    let failures: Vec<String> = runs
        .iter()
        .filter_map(|run| Some(format!("{}: {}", words::title(run.job), run.error.as_ref()?.message)))
        .collect();
    let done = match failures.is_empty() {
        false => "jobs-failed",
        true if runs.iter().all(|run| run.finished) => "maintained",
        true => "jobs-unfinished",
    };
    Ok(Done::new(done, None).warning(failures))
}
