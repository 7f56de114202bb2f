//! The members of an organisation.

use lorebook_api::{
    Action, AddUser, Code, Error, ListUsers, RemoveUser, Result, User, UserAdded, UserRemoved, Users, build,
};
use lorebook_core::access::{self, OPERATOR};
use lorebook_store::{Durability, Identity};

use super::forget::scrub;
use crate::journal::Journal;
use crate::op_context::OpContext;
use crate::paging::{cut, page_size};
use crate::rights;

const PAGE: usize = 200;
const ERASED_AT_ONCE: usize = 200;

pub fn add_user(cx: &OpContext<'_>, request: AddUser) -> Result<UserAdded> {
    rights::require_every_project(cx, "Adding a user")?;
    let name = access::name("a user", &request.name)?;
    let writer = cx.write(Durability::Full)?;
    let created = writer.add_user(&name)?;
    let user = build!(User { tokens: writer.count_tokens_of(&name)?.unwrap_or_default(), name });
    writer.commit().map(|()| build!(UserAdded { user, created }))
}

pub fn list_users(cx: &OpContext<'_>, request: ListUsers) -> Result<Users> {
    rights::require_every_project(cx, "Listing users")?;
    let size = page_size(request.limit, PAGE)?;
    let mut users = cx.read()?.users(request.cursor.as_deref().unwrap_or_default(), size + 1)?;
    let next = cut(&mut users, size, |(name, _)| name.clone());
    let users = users.into_iter().map(|(name, tokens)| build!(User { name, tokens })).collect();
    Ok(build!(Users { users, next }))
}

pub fn remove_user(cx: &OpContext<'_>, request: RemoveUser) -> Result<UserRemoved> {
    rights::require_every_project(cx, "Removing a user")?;
    let name = access::name("a user", &request.name)?;
    if name == OPERATOR {
        let message = format!("The user {OPERATOR:?} is the operator, whom the store's own commands run as.");
        return Err(Error::invalid(message, "Revoke its tokens instead."));
    }
    let writer = cx.write(Durability::Full)?;
    let tokens = writer.count_tokens_of(&name)?;
    writer.remove_user(&name)?;
    writer.commit()?;

    // Erasing works after removal too, so that one that was interrupted, or decided on later, can be finished.
    let erased = if request.erase { erase_private(cx, &name)? } else { 0 };
    let tokens = tokens.or((erased > 0).then_some(0)).ok_or_else(|| no_user(&name))?;
    let (pending, warnings) = if request.erase { scrub(cx) } else { Default::default() };
    Ok(build!(UserRemoved { user: build!(User { name, tokens }), erased, pending, warnings }))
}

fn erase_private(cx: &OpContext<'_>, user: &str) -> Result<usize> {
    let identity = Identity { org: cx.identity.org, user: user.to_owned(), token: None };
    let as_them = OpContext { identity: &identity, ..*cx };
    let writer = as_them.write(Durability::Full)?;
    writer.erase_own_traces()?;
    writer.commit()?;

    let mut erased = 0;
    loop {
        let mut journal = Journal::begin(&as_them, Action::Erase, None)?;
        journal.change.actor.clone_from(&cx.identity.user);
        let batch = journal.private_memories(ERASED_AT_ONCE)?;
        journal.erase(&batch)?;
        journal.commit()?;
        erased += batch.len();
        if batch.len() < ERASED_AT_ONCE {
            return Ok(erased);
        }
    }
}

pub fn no_user(name: &str) -> Error {
    let hint = "`lorebook user list` shows them, and `lorebook user add NAME` adds one.";
    Error::new(Code::UserNotFound, format!("There is no user {name:?}."), hint)
}
