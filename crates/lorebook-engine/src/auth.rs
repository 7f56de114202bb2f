//! How a server finds out who is calling, and how an operator picks an organisation.

use lorebook_api::{Code, Error, Result, Token};
use lorebook_core::access::{self, OPERATOR, Purpose};
use lorebook_core::time;
use lorebook_store::{Durability, Identity};

use crate::Local;
use crate::operations::tokens::issue_secret;

/// How long a browser stays logged in.
pub const COOKIE_DAYS: usize = 30;

/// The same for a secret that is unknown, revoked or expired.
pub fn unauthorized() -> Error {
    let hint = "Ask an admin for a new one, made with `lorebook token create`.";
    Error::new(Code::Unauthorized, "The token is not valid: it is unknown, revoked or expired.", hint)
}

/// These are the operator's alone, and no part of the [`lorebook_api::Api`] that a token gets.
#[doc(hidden)]
impl Local {
    /// Acts for the holder of `secret`. It is looked up each time, so that a revocation counts at once everywhere.
    pub fn admit(&self, secret: &str, purpose: Purpose) -> Result<Self> {
        let operator = self.in_organisation_of(secret)?;
        let cx = operator.op_context();
        let token = cx.read()?.token_with_digest(&access::digest_of(secret, purpose), cx.now)?;
        let token = token.ok_or_else(unauthorized)?;
        Ok(self.acting_as(Identity { org: operator.identity.org, user: token.user.clone(), token: Some(token) }))
    }

    /// Uses up a login link's code, and gives the secret for the browser's cookie.
    pub fn redeem(&self, code: &str) -> Result<String> {
        // A wrong code is refused without taking the write lock.
        let holder = self.admit(code, Purpose::Link)?;
        let (cx, digest) = (holder.op_context(), access::digest_of(code, Purpose::Link));
        let writer = cx.write(Durability::Full)?;
        let token = writer.token_with_digest(&digest, cx.now)?.ok_or_else(unauthorized)?;
        writer.forget_secret(&digest)?;
        let cookie = issue_secret(&cx, &writer, Purpose::Cookie, &token, Some(time::days_after(cx.now, COOKIE_DAYS)))?;
        writer.commit().map(|()| cookie)
    }

    pub fn log_out(&self, cookie: &str) -> Result<()> {
        let holder = self.admit(cookie, Purpose::Cookie)?;
        let cx = holder.op_context();
        let writer = cx.write(Durability::Full)?;
        writer.forget_secret(&access::digest_of(cookie, Purpose::Cookie))?;
        writer.commit()
    }

    /// The token that this caller was admitted with.
    pub fn token(&self) -> Option<&Token> {
        self.identity.token.as_ref()
    }

    /// Refuses `what`, which concerns every organisation, to all but the first one's tokens for every project.
    pub fn require_whole_store(&self, what: &str) -> Result<()> {
        let message = format!("{what} needs a token of the organisation `local` that is not limited to some projects.");
        let refusal = || Error::new(Code::Forbidden, message, "Ask whoever runs the server for one.");
        self.identity.runs_the_store().then_some(()).ok_or_else(refusal)
    }

    /// Acts as a user of this organisation.
    pub fn as_member(&self, name: &str) -> Result<Self> {
        let name = access::name("a user", name)?;
        self.op_context().read()?.count_tokens_of(&name)?.ok_or_else(|| crate::operations::users::no_user(&name))?;
        Ok(self.clone().as_user(&name))
    }

    /// The number of the caller's organisation, and their name.
    pub fn member(&self) -> (i64, &str) {
        (self.identity.org, &self.identity.user)
    }

    pub fn organisations(&self) -> Result<Vec<String>> {
        Ok(self.op_context().read()?.organisations()?.into_iter().map(|(_, name)| name).collect())
    }

    /// Returns whether the organisation is new.
    pub fn create_organisation(&self, name: &str) -> Result<bool> {
        let (name, first) = (access::name("an organisation", name)?, self.acting_as(Identity::local()));
        let writer = first.op_context().write(Durability::Full)?;
        if writer.organisations()?.iter().any(|(_, taken)| *taken == name) {
            return Ok(false);
        }
        writer.add_organisation(&name)?;
        writer.commit().map(|()| true)
    }

    /// Acts as the operator of the organisation with this name.
    pub fn in_organisation(&self, name: &str) -> Result<Self> {
        let name = access::name("an organisation", name)?;
        let found = self.op_context().read()?.organisations()?.into_iter().find(|(_, known)| *known == name);
        found.map(|(org, _)| self.operator_of(org)).ok_or_else(|| {
            let hint = "`lorebook org list` shows them, and `lorebook org create NAME` makes one.";
            Error::invalid(format!("There is no organisation {name:?}."), hint)
        })
    }

    /// Everyone whom the jobs must run for. Each operator comes first, and so does the work on what is shared.
    pub fn writing_members(&self) -> Result<Vec<Self>> {
        let (organisations, mut members) = (self.op_context().read()?.organisations()?, Vec::new());
        for (org, _) in organisations {
            let operator = self.operator_of(org);
            let users = operator.op_context().read()?.writing_users()?;
            members.push(operator.clone());
            members.extend(users.iter().filter(|user| *user != OPERATOR).map(|user| operator.clone().as_user(user)));
        }
        Ok(members)
    }

    fn in_organisation_of(&self, secret: &str) -> Result<Self> {
        access::organisation_of(secret).map(|org| self.operator_of(org)).ok_or_else(unauthorized)
    }

    fn operator_of(&self, org: i64) -> Self {
        self.acting_as(Identity { org, ..Identity::local() })
    }

    fn acting_as(&self, identity: Identity) -> Self {
        Self { identity, ..self.clone() }
    }
}
