//! The ids of memories and scopes. Either reads as text, but text becomes one only through `new`, so that a name, a
//! session's id or the other kind of id cannot be passed by mistake.

use std::borrow::{Borrow, Cow};
use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Serialize};

use crate::record::GLOBAL;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident;)+) => { $(
        $(#[$doc])*
        #[derive(Debug, Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(Cow<'static, str>);

        impl $name {
            /// The caller vouches that it is this kind of id. Its shape is not checked.
            pub fn new(id: impl Into<String>) -> Self {
                Self(Cow::Owned(id.into()))
            }

            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.pad(&self.0)
            }
        }

        impl From<$name> for String {
            fn from(id: $name) -> Self {
                id.0.into_owned()
            }
        }

        /// The public types, such as a receipt's items, hold ids as text.
        impl PartialEq<$name> for String {
            fn eq(&self, id: &$name) -> bool {
                *self == id.0
            }
        }
    )+ };
}

ids! {
    /// Such as `m.3f9kq2x7ab0c`.
    MemoryId;
    /// A project's id, `global`, or the scope of a checkout's copies. Never a project's name, except in a line of an
    /// export: see [`crate::native::Line::map_scopes`].
    ScopeId;
}

impl ScopeId {
    pub const GLOBAL: &Self = &Self(Cow::Borrowed(GLOBAL));

    pub fn is_global(&self) -> bool {
        self == Self::GLOBAL
    }
}
