//! What the forms do. Each is one operation in the scope that its address names.

use lorebook_api::{
    Changed, Confirm, CreateProject, Edit, Forget, InsightStatus, Maintain, MarkInsight, RateInsight, RememberInsight,
    Remembered, Resolve, Restore, Result, RunInsights, Undo, Verdict, build,
};
use lorebook_workspace::Workspace;

use crate::draft;
use crate::link::Link;
use crate::visit::{Notice, Visit};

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
    Ok(Done::new("created", None).then(Link::to("/memories").with("scope", created.project.name)))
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
    Ok(Done::changed("pinned", set_pinned(visit, true)?))
}

pub fn unpin(visit: &Visit<'_>) -> Result<Done> {
    Ok(Done::changed("unpinned", set_pinned(visit, false)?))
}

fn set_pinned(visit: &Visit<'_>, pinned: bool) -> Result<Changed> {
    visit.api.edit(build!(Edit { scope: visit.scope(), reference: id(visit), pinned: Some(pinned) }))
}

pub fn confirm(visit: &Visit<'_>) -> Result<Done> {
    let scope = visit.scope();
    let cite_again =
        |workspace: &Workspace| workspace.cite_again(visit.api, scope.as_deref(), &visit.memory(&id(visit))?.cites);
    let cites = visit.workspace.map(cite_again).transpose()?;
    Ok(Done::changed("confirmed", visit.api.confirm(build!(Confirm { scope, reference: id(visit), cites }))?))
}

pub fn forget(visit: &Visit<'_>) -> Result<Done> {
    Ok(Done::new("forgotten", visit.api.forget(build!(Forget { scope: visit.scope(), reference: id(visit) }))?.change))
}

pub fn erase(visit: &Visit<'_>) -> Result<Done> {
    let erased = visit.api.forget(build!(Forget { scope: visit.scope(), reference: id(visit), erase: true }))?;
    let pending =
        erased.pending.then_some("Its bytes stay in the store's files until another process stops reading them.");
    let quotes = erased.quoted_by.iter().map(|other| format!("{} in {} quotes its text.", other.id, other.scope));
    Ok(Done::new("erased", None).warning(pending.map(str::to_owned)).warning(quotes).then(visit.to("/memories")))
}

pub fn restore(visit: &Visit<'_>) -> Result<Done> {
    Ok(Done::changed("restored", visit.api.restore(build!(Restore { scope: visit.scope(), reference: id(visit) }))?))
}

pub fn undo(visit: &Visit<'_>) -> Result<Done> {
    visit.api.undo(build!(Undo { scope: visit.scope(), change: Some(id(visit)) }))?;
    Ok(Done::new("undone", None))
}

pub fn resolve(visit: &Visit<'_>) -> Result<Done> {
    let verdict: Verdict = visit.form.get("verdict").parse()?;
    let (winner, content) = (visit.form.text("winner"), visit.form.text("content"));
    let resolved =
        visit.api.resolve(build!(Resolve { scope: visit.scope(), id: id(visit), verdict, winner, content }))?;
    Ok(Done::new(verdict.as_str(), resolved.change))
}

pub fn find_insights(visit: &Visit<'_>) -> Result<Done> {
    let found = visit.api.run_insights(build!(RunInsights { scope: visit.scope() }))?;
    Ok(Done::new(if found.new > 0 { "found" } else { "none-found" }, None).warning(found.warnings))
}

pub fn rate_insight(visit: &Visit<'_>) -> Result<Done> {
    let (rating, comment) = (visit.form.get("rating").parse()?, visit.form.text("comment"));
    visit.api.rate_insight(build!(RateInsight { scope: visit.scope(), id: id(visit), rating, comment }))?;
    Ok(Done::new("rated", None))
}

pub fn mark_insight(visit: &Visit<'_>) -> Result<Done> {
    let status: InsightStatus = visit.form.get("status").parse()?;
    visit.api.mark_insight(build!(MarkInsight { scope: visit.scope(), id: id(visit), status }))?;
    Ok(Done::new(status.as_str(), None))
}

pub fn remember_insight(visit: &Visit<'_>) -> Result<Done> {
    let global = visit.form.has("global");
    let saved = visit.api.remember_insight(build!(RememberInsight { scope: visit.scope(), id: id(visit), global }))?;
    let memory = &saved.remembered.memory;
    let page = Link::to("/memories/show").with("scope", &memory.scope).with("id", &memory.id);
    Ok(Done::remembered(saved.remembered).then(page))
}

pub fn maintain(visit: &Visit<'_>) -> Result<Done> {
    visit.api.maintain(build!(Maintain { scope: visit.scope(), seconds: Some(MAINTAIN_SECONDS) }))?;
    Ok(Done::new("maintained", None))
}
