//! Adding the user's own global memories, which stay on this machine, to what a team's project gives.

use lorebook_api::{
    Budget, Context, CountMemories, GetContext, HookAnswer, HookBegin, HookSite, List, Listed, Recall, Recalled,
    Result, build,
};
use lorebook_core::context::message_for;
use lorebook_core::record::GLOBAL;

use super::router::Router;

/// The personal block gets one part in so many of what a host lets a hook say.
const SHARES: usize = 3;
/// What stands between the two blocks.
const GAP: &str = "\n\n";
/// Marks a cursor into the personal memories, which follow the team's.
const PERSONAL: &str = "personal-";

impl Router {
    fn has_personal(&self) -> Result<bool> {
        Ok(self.own.count_memories(build!(CountMemories { scope: global() }))?.total > 0)
    }

    pub(super) fn list_both(&self, mut request: List) -> Result<Listed> {
        let mut listed = Listed::default();
        if let Some(cursor) = request.cursor.as_ref().and_then(|cursor| cursor.strip_prefix(PERSONAL)) {
            request.cursor = Some(cursor.to_owned()).filter(|cursor| !cursor.is_empty());
        } else {
            listed = self.server.list(request.clone())?;
            if listed.next.is_some() || !self.has_personal()? {
                return Ok(listed);
            }
            (request.cursor, request.limit) =
                (None, request.limit.map(|most| most.saturating_sub(listed.memories.len())));
            if request.limit == Some(0) {
                listed.next = Some(PERSONAL.to_owned());
                return Ok(listed);
            }
        }
        (request.scope, request.all) = (global(), false);
        let personal = self.own.list(request)?;
        listed.memories.extend(personal.memories);
        listed.next = personal.next.map(|cursor| format!("{PERSONAL}{cursor}"));
        Ok(listed)
    }

    pub(super) fn recall_both(&self, mut request: Recall) -> Result<Recalled> {
        let mut recalled = self.server.recall(request.clone())?;
        if self.has_personal()? {
            let most = request.k;
            (request.scope, request.all) = (global(), false);
            recalled.results.extend(self.own.recall(request)?.results);
            recalled.results.sort_by(|one, other| other.score.total_cmp(&one.score));
            recalled.results.truncate(most.unwrap_or(usize::MAX));
        }
        Ok(recalled)
    }

    pub(super) fn context_of_both(&self, mut teams: GetContext) -> Result<Context> {
        if !self.has_personal()? {
            return self.server.context(teams);
        }
        let mut own = teams.clone();
        (own.scope, own.cap, own.preload, own.outdated) = (global(), take_share(&mut teams.cap), None, Vec::new());
        let mut context = self.server.context(teams)?;
        let mut preview = own.clone();
        (preview.session, preview.messages) = (None, None);
        mute_overridden(&mut context, &self.own.context(preview)?, &mut own.mute);
        let has_messages = own.messages.is_some();
        append(&mut context, self.own.context(own)?);
        context.message = (has_messages && !context.text.is_empty()).then(|| message_for(&context.text));
        Ok(context)
    }

    pub(super) fn begin_in_both(&self, mut teams: HookBegin) -> Result<HookAnswer> {
        let uncommitted = teams.uncommitted.iter_mut().filter_map(|pending| Some(*pending.personal.take()?)).collect();
        if !self.has_personal()? {
            return self.server.hook_begin(teams);
        }
        let mut own = teams.clone();
        (own.site, own.cap) = (build!(HookSite { scope: global() }), take_share(&mut teams.cap));
        (own.uncommitted, own.outdated) = (uncommitted, Vec::new());
        let mut answer = self.server.hook_begin(teams)?;
        let mut personal = self.own.hook_begin(own.clone())?;
        answer.notices.append(&mut personal.notices);
        if mute_overridden(&mut answer.context, &personal.context, &mut own.mute) {
            personal = self.own.hook_begin(own)?;
        }
        if let Some(teams) = &mut answer.pending {
            teams.personal = personal.pending.map(Box::new);
        }
        append(&mut answer.context, personal.context);
        Ok(answer)
    }
}

/// Takes the personal block's cap out of the team's.
fn take_share(cap: &mut Option<Budget>) -> Option<Budget> {
    let teams = cap.as_mut()?;
    let own = Budget::new(teams.limit / SHARES, teams.unit);
    teams.limit = teams.limit.saturating_sub(own.limit + GAP.len());
    Some(own)
}

/// A project's memory overrides a global one of its name, wherever that is kept. Says whether one does.
fn mute_overridden(teams: &mut Context, personal: &Context, mute: &mut Option<Vec<String>>) -> bool {
    let is_overridden =
        |name: &String| teams.included.iter().any(|item| item.scope != GLOBAL && item.name.as_ref() == Some(name));
    let names: Vec<_> = personal.included.iter().filter_map(|own| own.name.clone()).filter(is_overridden).collect();
    teams.overridden_count += names.len();
    names.iter().for_each(|name| mute.get_or_insert_default().push(name.clone()));
    !names.is_empty()
}

fn append(context: &mut Context, personal: Context) {
    if !personal.text.is_empty() {
        context.text = [&*context.text, &personal.text].join(GAP).trim_start().to_owned();
        context.kind = context.kind.or(personal.kind);
        context.included_count += personal.included_count;
        context.inherited_count += personal.included_count;
        context.included.extend(personal.included);
    }
}

fn global() -> Option<String> {
    Some(GLOBAL.to_owned())
}
