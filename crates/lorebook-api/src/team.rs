use crate::{Role, Timestamp, Token};

requests! {
    /// A token to create.
    pub struct CreateToken {
        /// What it is for, such as `laptop`.
        pub name: String,
        /// The user that it acts as; the caller by default.
        pub user: Option<String>,
        /// By default `admin` for the caller's own token with no list of projects, else `writer`.
        pub role: Option<Role>,
        /// The names or ids of the only projects that it sees. Absent means all.
        pub projects: Option<Vec<String>>,
        /// The most requests in a minute, on each server.
        pub rate_limit: Option<u32>,
        /// When it stops working; never by default. A date means its start, in UTC.
        #[serde(deserialize_with = "lorebook_core::time::read_start")]
        #[schemars(with = "Option<crate::Rfc3339>")]
        pub expires_at: Option<Timestamp>,
    }

    /// Which tokens to list.
    pub struct ListTokens {
        /// Only this user's.
        pub user: Option<String>,
        /// The size of a page.
        pub limit: Option<usize>,
        /// The `next` of the page before.
        pub cursor: Option<String>,
    }

    /// A token to end, with the browser logins that came from it.
    pub struct RevokeToken {
        /// Its id, or its name if no other token has that.
        #[serde(rename = "ref")]
        pub reference: String,
    }

    /// A request for a code that logs a browser in with the caller's rights.
    pub struct CreateLogin {}

    /// A request for the caller's identity.
    pub struct Whoami {}

    /// A user to add.
    pub struct AddUser {
        /// The name that history shows, such as an email address.
        pub name: String,
    }

    /// Which users to list.
    pub struct ListUsers {
        /// The size of a page.
        pub limit: Option<usize>,
        /// The `next` of the page before.
        pub cursor: Option<String>,
    }

    /// A user to remove. Their tokens end at once, and what they shared stays.
    pub struct RemoveUser {
        /// Their name.
        pub name: String,
        /// Erase their private memories and receipts too. Otherwise those return if the user is added again.
        pub erase: bool,
    }
}

responses! {
    /// A new token.
    pub struct TokenCreated {
        /// The secret, for `Authorization: Bearer`. It cannot be shown again.
        pub token: String,
        /// Its rights.
        #[serde(flatten)]
        pub rights: Token,
    }

    /// A page of tokens.
    pub struct Tokens {
        /// The tokens, expired ones included.
        pub tokens: Vec<Token>,
        /// The cursor of the next page, if there is one.
        pub next: Option<String>,
    }

    /// The result of revoking a token.
    pub struct TokenRevoked {
        /// The token that no longer works.
        pub revoked: Token,
    }

    /// A way into the web page that works once.
    pub struct Login {
        /// What to open, after the server's address.
        pub path: String,
        /// When it stops working.
        #[schemars(with = "crate::Rfc3339")]
        pub expires_at: Timestamp,
    }

    /// Who is calling.
    pub struct Caller {
        /// The name of their organisation.
        pub organisation: String,
        /// The user that changes are attributed to.
        pub user: String,
        /// What they may do.
        pub role: Role,
        /// The token that they called with, if they used one.
        pub token: Option<Token>,
        /// The version of Lorebook that answered.
        pub version: String,
    }

    /// A member of the organisation.
    pub struct User {
        /// The name that history shows.
        pub name: String,
        /// How many tokens they have.
        pub tokens: usize,
    }

    /// The result of adding a user.
    pub struct UserAdded {
        /// The user.
        pub user: User,
        /// False if they were there already.
        pub created: bool,
    }

    /// A page of users.
    pub struct Users {
        /// The users, by name.
        pub users: Vec<User>,
        /// The cursor of the next page, if there is one.
        pub next: Option<String>,
    }

    /// The result of removing a user.
    pub struct UserRemoved {
        /// The user as they were.
        pub user: User,
        /// How many private memories were erased.
        pub erased: usize,
        /// Whether their bytes are still in the store's files, because a reader is using them.
        pub pending: bool,
        /// Where the erased bytes may still be, and why.
        pub warnings: Vec<String>,
    }
}
