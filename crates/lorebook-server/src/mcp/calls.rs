//! Each tool as a call to the API.

use lorebook_api::{self as api, Api, Citation, Code, Error, Result, Timestamp, build};
use lorebook_core::record::GLOBAL;

use super::arguments::{self, Arguments, parse};
use super::{Tool, Workspace, render};

/// The most characters of memory in the answer to a search, and to a read. Hosts cut or refuse long results.
const READ_BUDGET: usize = 32_000;
const MOST_RESULTS: usize = 100;

/// Who is calling a tool, and from where.
pub(super) struct Caller<'a> {
    api: &'a dyn Api,
    workspace: &'a dyn Workspace,
    session: Option<String>,
    /// The project, or `global` if the call asks for that.
    scope: Option<String>,
}

impl<'a> Caller<'a> {
    /// The session's project comes before the server's own, since one server may serve several conversations.
    pub fn find(
        api: &'a dyn Api,
        workspace: &'a dyn Workspace,
        arguments: &mut Arguments,
        host_session: Option<String>,
    ) -> Result<Self> {
        let common = arguments::take_common(arguments)?;
        let session = match host_session.or(common.session).filter(|session| !session.trim().is_empty()) {
            None => None,
            Some(session) => match api.get_session(build!(api::GetSession { session })) {
                Err(error) if error.code == Code::SessionNotFound => None,
                found => Some(found?),
            },
        };
        let scope = match session.as_ref().map(|session| &session.scope).filter(|scope| *scope != GLOBAL) {
            _ if common.global => Some(GLOBAL.to_owned()),
            Some(project) => Some(project.clone()),
            None => workspace.project()?,
        };
        Ok(Self { api, workspace, session: session.map(|session| session.id), scope })
    }

    pub fn new(api: &'a dyn Api, workspace: &'a dyn Workspace, scope: Option<String>, session: String) -> Self {
        Self { api, workspace, session: Some(session), scope }
    }

    /// The text of the tool's result.
    pub fn call(self, tool: Tool, arguments: Arguments) -> Result<String> {
        match tool {
            Tool::Recall => self.recall(parse(arguments)?),
            Tool::Read => self.read(parse(arguments)?),
            Tool::Save => Ok(render::saved(&self.api.remember(self.to_remember(parse(arguments)?)?)?)),
            Tool::Update => self.update(parse(arguments)?),
            Tool::Forget => self.forget(parse(arguments)?),
            Tool::Consolidate => self.consolidate(parse(arguments)?),
            Tool::Sessions => super::sessions::look_back(self.api, self.scope, parse(arguments)?),
            Tool::Context => self.context(parse(arguments)?),
        }
    }

    fn recall(self, arguments::Recall { query, k, since, until, file, metadata }: arguments::Recall) -> Result<String> {
        let outdated = self.outdated()?;
        let Self { api, scope, session, .. } = self;
        let k = k.map(|k| k.clamp(1, MOST_RESULTS));
        let period = |written: Option<String>| {
            written.map(|written| lorebook_core::time::parse_relative(&written, api::Timestamp::now())).transpose()
        };
        let (since, until) = (period(since)?.map(|period| period.start), period(until)?.map(|period| period.end));
        let request =
            build!(api::Recall { scope, session, outdated, query: query.clone(), k, since, until, file, metadata });
        Ok(render::recalled(&api.recall(request)?, &query))
    }

    fn read(self, arguments::Read { names, offset }: arguments::Read) -> Result<String> {
        let outdated = self.outdated()?;
        let Self { api, scope, session, .. } = self;
        let shown = api.show(build!(api::Show { scope, session, outdated, refs: names }))?;
        Ok(render::read(&shown.memories, offset, READ_BUDGET))
    }

    fn update(self, update: arguments::Update) -> Result<String> {
        let arguments::Update { name: reference, content, description, load, pinned, if_version } = update;
        let (scope, session) = (Some(self.scope_to_write()?.to_owned()), self.session.clone());
        let is_confirmation = content.is_none() && description.is_none() && load.is_none() && pinned.is_none();
        if is_confirmation {
            let cites = self.cites_today(&reference)?;
            return Ok(render::changed(
                "Confirmed",
                &self.api.confirm(build!(api::Confirm { scope, session, reference, cites }))?,
            ));
        }
        // New text was written with the files as they are now.
        let cites = if content.is_some() { self.cites_today(&reference)? } else { None };
        let edit =
            build!(api::Edit { scope, session, reference, content, description, load, pinned, if_version, cites });
        Ok(render::changed("Updated", &self.api.edit(edit)?))
    }

    fn forget(self, arguments::Forget { name }: arguments::Forget) -> Result<String> {
        let scope = Some(self.scope_to_write()?.to_owned());
        Ok(render::forgotten(&self.api.forget(build!(api::Forget {
            scope,
            session: self.session,
            reference: name
        }))?))
    }

    fn consolidate(self, arguments::Consolidate { delete, save }: arguments::Consolidate) -> Result<String> {
        let scope = Some(self.scope_to_write()?.to_owned());
        let save = save.into_iter().map(|save| self.to_remember(save)).collect::<Result<_>>()?;
        let deletion = |arguments::Deletion { name, if_version }| build!(api::Deletion { reference: name, if_version });
        let delete = delete.into_iter().map(deletion).collect();
        let request = build!(api::Consolidate { scope, session: self.session, delete, save });
        Ok(render::consolidated(&self.api.consolidate(request)?))
    }

    /// A conversation without hooks gets a session here, so that it has a handle, a receipt and later only differences.
    fn context(self, _: arguments::Context) -> Result<String> {
        let outdated = self.outdated()?;
        let nothing =
            if self.session.is_some() { "Nothing has changed." } else { "Nothing is saved for every session yet." };
        let session =
            self.session.or_else(|| Some(format!("mcp-{}-{}", std::process::id(), Timestamp::now().as_nanosecond())));
        let context = self.api.context(build!(api::GetContext { scope: self.scope, session, outdated }))?;
        let told = if context.text.is_empty() { nothing.to_owned() } else { context.text };
        // Without hooks, only the model can pass on a notice such as a coming expiry.
        Ok(context.warnings.iter().fold(told, |told, warning| format!("{told}\nFor the user: {warning}")))
    }

    fn to_remember(&self, save: arguments::Save) -> Result<api::Remember> {
        let arguments::Save {
            content,
            name,
            description,
            kind,
            load,
            tags,
            cites,
            paths,
            supersedes,
            upsert,
            expires,
            metadata,
        } = save;
        let expires_at =
            expires.map(|written| lorebook_core::time::parse_future(&written, Timestamp::now())).transpose()?;
        let scope = self.scope_to_write()?;
        let cites = self.workspace.cite(scope, &cites)?;
        let (scope, session) = (Some(scope.to_owned()), self.session.clone());
        Ok(build!(api::Remember {
            scope,
            session,
            content,
            name,
            description,
            kind,
            load,
            tags,
            cites,
            paths,
            branch: self.workspace.branch(),
            supersedes,
            upsert,
            expires_at,
            metadata
        }))
    }

    fn cites_today(&self, reference: &str) -> Result<Option<Vec<Citation>>> {
        let request = build!(api::Show { scope: self.scope.clone(), refs: vec![reference.to_owned()], peek: true });
        let cited: Vec<_> = self.api.show(request)?.memories.into_iter().flat_map(|memory| memory.cites).collect();
        (!cited.is_empty()).then(|| self.workspace.cite_again(self.scope_to_write()?, &cited)).transpose()
    }

    fn outdated(&self) -> Result<Vec<Citation>> {
        self.workspace.outdated(self.scope.as_deref().unwrap_or(GLOBAL))
    }

    fn scope_to_write(&self) -> Result<&str> {
        self.scope.as_deref().ok_or_else(|| {
            let hint = "Pass the session value of a <lorebook> block, or set global if this holds in every project.";
            Error::new(Code::MemoryScopeRequired, "This conversation is not in a project.", hint)
        })
    }
}
