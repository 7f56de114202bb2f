//! Adding the user's own global memories, which stay on this machine, to what a team's project gives.

use lorebook_api::{Context, CountMemories, GetContext, List, Listed, Recall, Recalled, Result, build};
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
        let mut own = teams.clone();
        own.unacknowledged = teams
            .unacknowledged
            .iter_mut()
            .filter_map(|pending| pending.personal.take())
            .map(|personal| *personal)
            .collect();
        if !self.has_personal()? {
            return self.server.context(teams);
        }
        if let (Some(teams), Some(own)) = (&mut teams.cap, &mut own.cap) {
            own.limit /= SHARES;
            teams.limit = teams.limit.saturating_sub(own.limit + GAP.len());
        }
        let is_deferred = teams.defer;
        let mut context = self.server.context(teams)?;
        (own.scope, own.defer, own.preload, own.outdated) = (global(), true, None, Vec::new());
        let mut personal = self.own.context(own.clone())?;

        // A project's memory overrides a global one of its name, wherever that is kept.
        let is_overridden = |name: &String| {
            context.included.iter().any(|teams| teams.scope != GLOBAL && teams.name.as_ref() == Some(name))
        };
        let overridden: Vec<_> =
            personal.included.iter().filter_map(|own| own.name.clone()).filter(is_overridden).collect();
        if !overridden.is_empty() {
            context.overridden_count += overridden.len();
            own.mute.get_or_insert_default().extend(overridden);
            personal = self.own.context(own.clone())?;
        }
        match (personal.pending, &mut context.pending) {
            (Some(own), Some(teams)) if is_deferred => teams.personal = Some(Box::new(own)),
            (Some(own), _) => _ = self.own.acknowledge(own)?,
            (None, _) => {}
        }
        if !personal.text.is_empty() {
            context.text = [&*context.text, &personal.text].join(GAP).trim_start().to_owned();
            context.message = own.messages.map(|_| message_for(&context.text));
            context.kind = context.kind.or(personal.kind);
            context.included_count += personal.included_count;
            context.inherited_count += personal.included_count;
            context.included.extend(personal.included);
        }
        Ok(context)
    }
}

fn global() -> Option<String> {
    Some(GLOBAL.to_owned())
}
