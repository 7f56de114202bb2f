//! Making and ending tokens. [`crate::gate`] checks them.

use lorebook_api::{
    Caller, Code, CreateLogin, CreateToken, Error, ListTokens, Login, Result, RevokeToken, Role, Timestamp, Token,
    TokenCreated, TokenRevoked, Tokens, Whoami, build,
};
use lorebook_core::access::{self, Purpose};
use lorebook_core::{text, time};
use lorebook_store::{Durability, Part, Reader, Writer};

use super::users::no_user;
use crate::call::{Call, new_id, random_bytes};
use crate::paging::{bounded, cut, page_size};
use crate::scope::{find_project, name_of};

const PAGE: usize = 200;
const MOST_PROJECTS: usize = 1_000;
const LINK_SECONDS: i64 = 15 * 60;

impl Call<'_> {
    pub fn create_token(&self, request: CreateToken) -> Result<TokenCreated> {
        self.require_every_project("Creating a token")?;
        let name = access::name("a token", &request.name)?;
        let user = request.user.map_or(Ok(self.identity.user.clone()), |user| access::name("a user", &user))?;
        request.rate_limit.map(|limit| bounded("rate limit", limit as usize, 100_000_000)).transpose()?;
        let role = request.role.unwrap_or(Role::Writer);

        let writer = self.write(Durability::Full)?;
        writer.count_tokens_of(&user)?.ok_or_else(|| no_user(&user))?;
        let token = build!(Token {
            id: new_id('t')?,
            name,
            user,
            role,
            projects: request.projects.map(|projects| project_ids(&writer, &projects)).transpose()?,
            rate_limit: request.rate_limit,
            created_at: self.now,
            expires_at: request.expires_at.map(time::stored),
        });
        if token.has_expired(self.now) {
            return Err(Error::invalid("The token would have expired already.", "Give a time in the future."));
        }
        let secret = self.issue(&writer, Purpose::Bearer, &token, None)?;
        let rights = present(&writer, token)?;
        writer.commit().map(|()| build!(TokenCreated { token: secret, rights }))
    }

    pub fn list_tokens(&self, request: ListTokens) -> Result<Tokens> {
        self.require_every_project("Listing tokens")?;
        let (reader, size) = (self.read()?, page_size(request.limit, PAGE)?);
        let user = request.user.map(|user| access::name("a user", &user)).transpose()?;
        let mut tokens = reader.tokens(user.as_deref(), request.cursor.as_deref().unwrap_or_default(), size + 1)?;
        let next = cut(&mut tokens, size, |token| token.id.clone());
        let tokens = tokens.into_iter().map(|token| present(&reader, token)).collect::<Result<_>>()?;
        Ok(build!(Tokens { tokens, next }))
    }

    pub fn revoke_token(&self, request: RevokeToken) -> Result<TokenRevoked> {
        self.require_every_project("Revoking a token")?;
        let writer = self.write(Durability::Full)?;
        let mut called = writer.tokens_called(&request.reference.trim().to_lowercase())?;
        // The reference is not quoted, in case a secret was given by mistake.
        let unknown = || Error::new(Code::TokenNotFound, "No token has that id or name.", "See `lorebook token list`.");
        if called.len() > 1 {
            let ids: Vec<_> = called.iter().map(|token| format!("{} ({})", token.id, token.user)).collect();
            let message = format!("Several tokens are called {:?}.", text::clip(&called[0].name, 80));
            return Err(Error::invalid(message, format!("Name one by its id: {}.", ids.join(", "))));
        }
        let token = called.pop().ok_or_else(unknown)?;
        writer.revoke_token(&token.id)?;
        let revoked = present(&writer, token)?;
        writer.commit().map(|()| build!(TokenRevoked { revoked }))
    }

    pub fn create_login(&self, _: CreateLogin) -> Result<Login> {
        let writer = self.write_part(Durability::Full, Part::Nothing)?;
        let token = match &self.identity.token {
            // Revoked since this request began.
            Some(token) if writer.tokens_called(&token.id)?.is_empty() => return Err(crate::gate::unauthorized()),
            Some(token) => token.clone(),
            None => {
                let user = self.identity.user.clone();
                let highest = writer.tokens(Some(&user), "", PAGE)?.into_iter().map(|token| token.role).max();
                let role = if user == access::OPERATOR { Role::Admin } else { highest.unwrap_or(Role::Writer) };
                let expires_at = Some(time::days_after(self.now, crate::gate::COOKIE_DAYS));
                build!(Token { id: new_id('t')?, name: "browser".into(), user, role, created_at: self.now, expires_at })
            }
        };
        let expires_at = Timestamp::from_second(self.now.as_second() + LINK_SECONDS).unwrap_or(self.now);
        let path = format!("/login?code={}", self.issue(&writer, Purpose::Link, &token, Some(expires_at))?);
        writer.commit().map(|()| build!(Login { path, expires_at }))
    }

    pub fn whoami(&self, _: Whoami) -> Result<Caller> {
        let reader = self.read()?;
        Ok(build!(Caller {
            organisation: reader.organisation_name()?.unwrap_or_default(),
            user: self.identity.user.clone(),
            role: self.identity.role(),
            token: self.identity.token.clone().map(|token| present(&reader, token)).transpose()?,
            version: env!("CARGO_PKG_VERSION").to_owned(),
        }))
    }

    /// Makes a secret with `token`'s rights, which works until `until` or until the token expires.
    pub fn issue(
        &self,
        writer: &Writer<'_>,
        purpose: Purpose,
        token: &Token,
        until: Option<Timestamp>,
    ) -> Result<String> {
        let secret = access::secret(self.identity.org, &random_bytes()?);
        let ends_at = until.into_iter().chain(token.expires_at).min();
        writer.put_token(&access::digest_of(&secret, purpose), purpose, token, ends_at).map(|()| secret)
    }
}

/// A token keeps ids, so that renaming a project changes nobody's rights.
fn project_ids(reader: &Reader<'_>, projects: &[String]) -> Result<Vec<String>> {
    bounded("number of projects", projects.len(), MOST_PROJECTS)?;
    projects.iter().map(|project| Ok(find_project(reader, project)?.id)).collect()
}

fn present(reader: &Reader<'_>, mut token: Token) -> Result<Token> {
    for project in token.projects.iter_mut().flatten() {
        *project = name_of(reader, project)?;
    }
    Ok(token)
}
