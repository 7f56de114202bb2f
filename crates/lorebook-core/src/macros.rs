/// Defines an enum whose variants are written as fixed words, the same in JSON, SQL, settings and flags.
///
/// Reading ignores letter case and treats `-` as `_`. An unknown word is refused with the list of known ones.
/// Add `#[non_exhaustive]` only to a public enum that will grow and that no other crate of ours has to match on.
#[macro_export]
#[doc(hidden)]
macro_rules! word_enum {
    (
        $(#[$meta:meta])*
        pub enum $name:ident as $noun:literal { $($(#[$variant_meta:meta])* $variant:ident = $word:literal),+ $(,)? }
    ) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum $name { $($(#[$variant_meta])* $variant),+ }

        impl $name {
            /// Every value, in declaration order.
            pub const ALL: &[Self] = &[$(Self::$variant),+];
            /// The word of every value, in declaration order.
            pub const WORDS: &[&str] = &[$($word),+];

            /// The word for this value.
            pub const fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $word),+ }
            }
        }

        impl ::std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                formatter.pad(self.as_str())
            }
        }

        impl ::std::str::FromStr for $name {
            type Err = $crate::Error;

            fn from_str(word: &str) -> $crate::Result<Self> {
                $crate::vocabulary::position_of($noun, Self::WORDS, word).map(|position| Self::ALL[position])
            }
        }

        impl $crate::schemars::JsonSchema for $name {
            fn schema_name() -> ::std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn schema_id() -> ::std::borrow::Cow<'static, str> {
                concat!(module_path!(), "::", stringify!($name)).into()
            }

            fn json_schema(_: &mut $crate::schemars::SchemaGenerator) -> $crate::schemars::Schema {
                $crate::vocabulary::schema_of(Self::WORDS)
            }
        }

        impl ::serde::Serialize for $name {
            fn serialize<S: ::serde::Serializer>(&self, serializer: S) -> ::std::result::Result<S::Ok, S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }

        impl<'de> ::serde::Deserialize<'de> for $name {
            fn deserialize<D: ::serde::Deserializer<'de>>(deserializer: D) -> ::std::result::Result<Self, D::Error> {
                let word = <::std::string::String as ::serde::Deserialize>::deserialize(deserializer)?;
                word.parse().map_err(|error: $crate::Error| {
                    ::serde::de::Error::custom(format_args!("{} {}", error.message, error.hint))
                })
            }
        }
    };
}

/// Builds a `#[non_exhaustive]` struct outside its crate, with struct-literal syntax. Other fields keep their defaults.
#[macro_export]
macro_rules! build {
    ($type:ty { $($field:ident $(: $value:expr)?),* $(,)? }) => {{
        let mut built = <$type as ::std::default::Default>::default();
        $(built.$field = $crate::build!(@value $field $($value)?);)*
        built
    }};
    (@value $field:ident) => { $field };
    (@value $field:ident $value:expr) => { $value };
}
