//! Organisations, users and tokens.

use lorebook_core::access::{OPERATOR, Purpose, Role, Token};
use lorebook_core::{Record, Result, ScopeId, Timestamp};

use crate::erasures::Erased;
use crate::sql::{json, params};
use crate::{Reader, Writer};

const TOKEN_COUNT: &str =
    "SELECT count(*) FROM tokens WHERE tokens.org = ?1 AND owner = users.id AND purpose = 'bearer'";

/// A bearer token, or a browser's login that came from none.
const LISTED: &str = "(purpose = 'bearer' OR id NOT IN (SELECT id FROM tokens WHERE org = ?1 AND purpose = 'bearer'))";

impl Reader<'_> {
    /// Every organisation's number and name. Only an operator may be shown this.
    pub fn organisations(&self) -> Result<Vec<(i64, String)>> {
        self.unscoped()
            .all("SELECT org, name FROM organisations ORDER BY org", params![], |row| Ok((row.take()?, row.take()?)))
    }

    pub fn organisation_name(&self) -> Result<Option<String>> {
        self.org_wide("organisations").one("name", |row| row.take())
    }

    /// Users by name, starting after `after`, each with a count of tokens.
    pub fn users(&self, after: &str, limit: usize) -> Result<Vec<(String, usize)>> {
        let sql = format!("SELECT id, ({TOKEN_COUNT}) FROM users WHERE org = ?1 AND id > ?3 ORDER BY id LIMIT ?4");
        self.unscoped().all(&sql, params![after, limit], |row| Ok((row.take()?, row.take()?)))
    }

    /// How many tokens a user has, if there is such a user.
    pub fn count_tokens_of(&self, user: &str) -> Result<Option<usize>> {
        let sql = format!("SELECT ({TOKEN_COUNT}) FROM users WHERE org = ?1 AND id = ?3");
        self.unscoped().one(&sql, params![user], |row| row.take())
    }

    /// The users who hold a token that can change memories.
    pub fn writing_users(&self) -> Result<Vec<String>> {
        self.org_wide("tokens")
            .and("role <> ?", params![Role::Reader.as_str()])
            .order_by("owner")
            .all("DISTINCT owner", |row| row.take())
    }

    /// The rights of the secret with this digest, unless its time is over.
    pub fn token_with_digest(&self, digest: &str, now: Timestamp) -> Result<Option<Token>> {
        self.org_wide("tokens")
            .and("digest = ? AND (ends_at IS NULL OR ends_at > ?)", params![digest, now])
            .one("body", |row| row.json())
    }

    /// Tokens by id, starting after `after`.
    pub fn tokens(&self, user: Option<&str>, after: &str, limit: usize) -> Result<Vec<Token>> {
        let listed = self.org_wide("tokens").and(LISTED, &[]).and("id > ?", params![after]).and_some("owner = ?", user);
        listed.order_by("id").limit(limit).all("body", |row| row.json())
    }

    /// The tokens with this id or name.
    pub fn tokens_called(&self, reference: &str) -> Result<Vec<Token>> {
        let called = self.org_wide("tokens").and(LISTED, &[]).and("? IN (id, name)", params![reference]);
        called.order_by("id").limit(10).all("body", |row| row.json())
    }

    /// Whether anyone else has a folder or a memory in a project.
    pub fn is_used_by_others(&self, project: &ScopeId) -> Result<bool> {
        let uses = ["folders WHERE project = ?3", "memories WHERE scope = ?3"].map(|rows| {
            format!("(SELECT count(*) FROM (SELECT 1 FROM {rows} AND org = ?1 AND owner <> ?2 LIMIT 1) AS found)")
        });
        Ok(self.unscoped().count(&format!("SELECT {}", uses.join(" + ")), params![project])? > 0)
    }

    /// Some of the user's own private memories, in any scope and state.
    pub fn private_memories(&self, limit: usize) -> Result<Vec<Record>> {
        self.visible("memories").and("visibility = 'private'", &[]).limit(limit).records()
    }
}

impl Writer<'_> {
    /// Adds an organisation with its operator, and gives its number.
    pub fn add_organisation(&self, name: &str) -> Result<i64> {
        let org = self.organisations()?.last().map_or(1, |(last, _)| last + 1);
        self.execute("INSERT INTO organisations VALUES (?3, ?4)", params![org, name])?;
        self.execute("INSERT INTO users VALUES (?3, ?4)", params![org, OPERATOR]).map(|_| org)
    }

    /// Returns whether the user is new.
    pub fn add_user(&self, name: &str) -> Result<bool> {
        Ok(self.execute("INSERT INTO users VALUES (?1, ?3) ON CONFLICT DO NOTHING", params![name])? > 0)
    }

    /// Removes a user and their tokens. Their memories stay.
    pub fn remove_user(&self, name: &str) -> Result<()> {
        self.note_erasures(Erased::Token, "SELECT id FROM tokens WHERE org = ?1 AND owner = ?3", name)?;
        self.execute("DELETE FROM tokens WHERE org = ?1 AND owner = ?3", params![name])?;
        self.execute("DELETE FROM users WHERE org = ?1 AND id = ?3", params![name]).map(drop)
    }

    /// Removes what is kept about the user beside their memories.
    pub fn erase_own_traces(&self) -> Result<()> {
        for table in
            ["deliveries", "uses", "sessions", "trails", "bookmarks", "earlier_ties", "folders", "gists", "notices"]
        {
            self.execute(&format!("DELETE FROM {table} WHERE org = ?1 AND owner = ?2"), params![])?;
        }
        self.execute("DELETE FROM insights WHERE org = ?1 AND owner = ?2 AND visibility = 'private'", params![])?;
        let drafts = "DELETE FROM revisions WHERE org = ?1 AND owner = ?2 AND visibility = 'private'
                      AND memory IN (SELECT id FROM memories WHERE org = ?1 AND owner = ?2 AND visibility = 'shared')";
        self.execute(drafts, params![])?;
        self.note_erasure(Erased::User, &self.identity.user)?;
        self.await_scrub("user")
    }

    /// Stores a secret's digest. A link or a cookie carries the token that it came from, and so is revoked with it.
    pub fn put_token(&self, digest: &str, purpose: Purpose, token: &Token, ends_at: Option<Timestamp>) -> Result<()> {
        let (purpose, role) = (purpose.as_str(), token.role.as_str());
        let values = params![digest, purpose, &token.id, &token.name, &token.user, role, ends_at, json(token)];
        self.execute("INSERT INTO tokens VALUES (?1, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)", values).map(drop)
    }

    pub fn revoke_token(&self, id: &str) -> Result<()> {
        self.note_erasure(Erased::Token, id)?;
        self.execute("DELETE FROM tokens WHERE org = ?1 AND id = ?3", params![id]).map(drop)
    }

    pub fn forget_secret(&self, digest: &str) -> Result<()> {
        self.execute("DELETE FROM tokens WHERE org = ?1 AND digest = ?3", params![digest]).map(drop)
    }

    /// Removes the links and cookies whose time is over.
    pub fn prune_logins(&self, now: Timestamp) -> Result<()> {
        let sql = "DELETE FROM tokens WHERE org = ?1 AND purpose <> 'bearer' AND ends_at <= ?3";
        self.execute(sql, params![now]).map(drop)
    }
}
