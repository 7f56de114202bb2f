//! Addresses and forms. All of a page's state is in its address, so any view can be bookmarked or shared.

use std::fmt::{self, Display};
use std::str::FromStr;

use lorebook_api::{Error, Result};

/// The field in which a form says when it was drawn, by which the server knows it if it comes again.
pub const DRAWN_AT: &str = "drawn";

/// The fields of a query or a form.
#[derive(Debug, Clone, Default)]
pub struct Fields(Vec<(String, String)>);

impl Fields {
    /// Browsers send every line break as CRLF, which would count double against a limit.
    pub fn parse(encoded: &[u8]) -> Self {
        Self(form_urlencoded::parse(encoded).map(|(name, value)| (name.into(), value.replace("\r\n", "\n"))).collect())
    }

    /// A field's value, or `""`.
    pub fn get(&self, name: &str) -> &str {
        self.0.iter().find(|(known, _)| known == name).map_or("", |(_, value)| value)
    }

    /// Every value of a field that may be given many times.
    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |(known, _)| known == name).map(|(_, value)| value.as_str())
    }

    pub fn has(&self, name: &str) -> bool {
        !self.get(name).trim().is_empty()
    }

    /// A field's value, unless it is blank.
    pub fn text(&self, name: &str) -> Option<String> {
        self.has(name).then(|| self.get(name).to_owned())
    }

    /// One of an enum's words, unless the field is blank.
    pub fn word<T: FromStr<Err = Error>>(&self, name: &str) -> Result<Option<T>> {
        self.has(name).then(|| self.get(name).parse()).transpose()
    }

    pub fn number<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        let unreadable = |_| Error::invalid(format!("The {name} is not a number."), "Correct it, or leave it empty.");
        self.has(name).then(|| self.get(name).trim().parse().map_err(unreadable)).transpose()
    }

    /// The items of a field that separates them with commas.
    pub fn list(&self, name: &str) -> Vec<String> {
        self.get(name).split(',').map(str::trim).filter(|item| !item.is_empty()).map(str::to_owned).collect()
    }

    /// An empty value removes the field.
    pub fn set(&mut self, name: &str, value: impl Display) {
        self.0.retain(|(known, _)| known != name);
        self.0.extend(Some((name.to_owned(), value.to_string())).filter(|(_, value)| !value.is_empty()));
    }
}

/// An address on this server. Its path is always one of ours, so following it can never lead elsewhere.
#[derive(Debug, Clone)]
pub struct Link {
    pub path: &'static str,
    pub query: Fields,
}

impl Link {
    pub fn to(path: &'static str) -> Self {
        Self { path, query: Fields::default() }
    }

    pub fn with(&self, name: &str, value: impl Display) -> Self {
        let mut link = self.clone();
        link.query.set(name, value);
        link
    }

    pub fn without(&self, name: &str) -> Self {
        self.with(name, "")
    }
}

impl Display for Link {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.query.0).finish();
        write!(formatter, "{}{}{query}", self.path, if query.is_empty() { "" } else { "?" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_value_survives_an_address_which_stays_ascii() {
        let value = "a&b=c #d+é/?\"<";
        let address = Link::to("/memories").with("q", "old").with("q", value).with("kind", "").to_string();
        assert!(address.is_ascii() && !address.contains("kind"), "{address}");
        assert_eq!(Fields::parse(address.split_once('?').unwrap().1.as_bytes()).get("q"), value);
    }
}
