//! Making and ending tokens. [`crate::auth`] checks them.

use lorebook_api::{
    Caller, Code, CreateLogin, CreateToken, Error, ListTokens, Login, Result, RevokeToken, Role, Timestamp, Token,
    TokenCreated, TokenRevoked, Tokens, Whoami, build,
};
use lorebook_core::access::{self, Purpose};
use lorebook_core::{ScopeId, text, time};
use lorebook_store::{Durability, LockScope, Reader, Writer};

use super::users::no_user;
use crate::ids::{new_id, random_bytes};
use crate::op_context::OpContext;
use crate::paging::{bounded, cut, page_size};
use crate::rights;
use crate::scope::{find_project, name_of};

const PAGE: usize = 200;
const MOST_PROJECTS: usize = 1_000;
const LINK_SECONDS: i64 = 15 * 60;

pub fn create_token(cx: &OpContext<'_>, request: CreateToken) -> Result<TokenCreated> {
    rights::require_every_project(cx, "Creating a token")?;
    let name = access::name("a token", &request.name)?;
    let user = request.user.map_or(Ok(cx.identity.user.clone()), |user| access::name("a user", &user))?;
    request.rate_limit.map(|limit| bounded("rate limit", limit as usize, 100_000_000)).transpose()?;
    let role = request.role.unwrap_or(Role::Writer);

    let writer = cx.write(Durability::Full)?;
    writer.count_tokens_of(&user)?.ok_or_else(|| no_user(&user))?;
    let token = build!(Token {
        id: new_id('t')?,
        name,
        user,
        role,
        projects: request.projects.map(|projects| project_ids(&writer, &projects)).transpose()?,
        rate_limit: request.rate_limit,
        created_at: cx.now,
        expires_at: request.expires_at.map(time::stored),
    });
    if token.has_expired(cx.now) {
        return Err(Error::invalid("The token would have expired already.", "Give a time in the future."));
    }
    let secret = issue_secret(cx, &writer, Purpose::Bearer, &token, None)?;
    let rights = present(&writer, token)?;
    writer.commit().map(|()| build!(TokenCreated { token: secret, rights }))
}

pub fn list_tokens(cx: &OpContext<'_>, request: ListTokens) -> Result<Tokens> {
    rights::require_every_project(cx, "Listing tokens")?;
    let (reader, size) = (cx.read()?, page_size(request.limit, PAGE)?);
    let user = request.user.map(|user| access::name("a user", &user)).transpose()?;
    let mut tokens = reader.tokens(user.as_deref(), request.cursor.as_deref().unwrap_or_default(), size + 1)?;
    let next = cut(&mut tokens, size, |token| token.id.clone());
    let tokens = tokens.into_iter().map(|token| present(&reader, token)).collect::<Result<_>>()?;
    Ok(build!(Tokens { tokens, next }))
}

pub fn revoke_token(cx: &OpContext<'_>, request: RevokeToken) -> Result<TokenRevoked> {
    rights::require_every_project(cx, "Revoking a token")?;
    let writer = cx.write(Durability::Full)?;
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

pub fn create_login(cx: &OpContext<'_>, _: CreateLogin) -> Result<Login> {
    let writer = cx.write_locking(Durability::Full, LockScope::Nothing)?;
    let token = match &cx.identity.token {
        // Revoked since this request began.
        Some(token) if writer.tokens_called(&token.id)?.is_empty() => return Err(crate::auth::unauthorized()),
        Some(token) => token.clone(),
        None => {
            let user = cx.identity.user.clone();
            let highest = writer.tokens(Some(&user), "", PAGE)?.into_iter().map(|token| token.role).max();
            let role = if user == access::OPERATOR { Role::Admin } else { highest.unwrap_or(Role::Writer) };
            let expires_at = Some(time::days_after(cx.now, crate::auth::COOKIE_DAYS));
            build!(Token { id: new_id('t')?, name: "browser".into(), user, role, created_at: cx.now, expires_at })
        }
    };
    let expires_at = Timestamp::from_second(cx.now.as_second() + LINK_SECONDS).unwrap_or(cx.now);
    let path = format!("/login?code={}", issue_secret(cx, &writer, Purpose::Link, &token, Some(expires_at))?);
    writer.commit().map(|()| build!(Login { path, expires_at }))
}

pub fn whoami(cx: &OpContext<'_>, _: Whoami) -> Result<Caller> {
    let reader = cx.read()?;
    Ok(build!(Caller {
        organisation: reader.organisation_name()?.unwrap_or_default(),
        user: cx.identity.user.clone(),
        role: cx.identity.role(),
        token: cx.identity.token.clone().map(|token| present(&reader, token)).transpose()?,
        version: env!("CARGO_PKG_VERSION").to_owned(),
    }))
}

/// Makes a secret with `token`'s rights, which works until `until` or until the token expires.
pub fn issue_secret(
    cx: &OpContext<'_>,
    writer: &Writer<'_>,
    purpose: Purpose,
    token: &Token,
    until: Option<Timestamp>,
) -> Result<String> {
    let secret = access::secret(cx.identity.org, &random_bytes()?);
    let ends_at = until.into_iter().chain(token.expires_at).min();
    writer.put_token(&access::digest_of(&secret, purpose), purpose, token, ends_at).map(|()| secret)
}

/// A token keeps ids, so that renaming a project changes nobody's rights.
fn project_ids(reader: &Reader<'_>, projects: &[String]) -> Result<Vec<String>> {
    bounded("number of projects", projects.len(), MOST_PROJECTS)?;
    projects.iter().map(|project| Ok(find_project(reader, project)?.id)).collect()
}

fn present(reader: &Reader<'_>, mut token: Token) -> Result<Token> {
    for project in token.projects.iter_mut().flatten() {
        *project = name_of(reader, &ScopeId::new(&*project))?;
    }
    Ok(token)
}
