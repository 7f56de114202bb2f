//! The kinds of value that a setting can take. A refusal says what was expected.

use std::marker::PhantomData;
use std::str::FromStr;

use crate::Error;

pub trait Parse {
    type Value;
    fn parse(text: &str) -> Result<Self::Value, String>;
}

/// A whole number above zero.
pub struct Positive;

impl Parse for Positive {
    type Value = usize;
    fn parse(text: &str) -> Result<usize, String> {
        let number = text.replace('_', "").parse().ok().filter(|number| (1..=1_000_000_000).contains(number));
        number.ok_or_else(|| "a whole number from 1 to 1000000000".into())
    }
}

/// A whole number, which may be zero.
pub struct Whole;

impl Parse for Whole {
    type Value = usize;
    fn parse(text: &str) -> Result<usize, String> {
        if text == "0" { Ok(0) } else { Positive::parse(text).map_err(|_| "a whole number up to 1000000000".into()) }
    }
}

/// A finite number above zero.
pub struct Rate;

impl Parse for Rate {
    type Value = f64;
    fn parse(text: &str) -> Result<f64, String> {
        let number = text.parse().ok().filter(|number: &f64| number.is_normal() && *number > 0.0);
        number.ok_or_else(|| "a number above 0".into())
    }
}

/// A part of a whole.
pub struct Share;

impl Parse for Share {
    type Value = f64;
    fn parse(text: &str) -> Result<f64, String> {
        Rate::parse(text).ok().filter(|share| *share <= 1.0).ok_or_else(|| "a number above 0 and at most 1".into())
    }
}

/// A value of another kind, or nothing at all for unset.
pub struct Optional<T>(PhantomData<T>);

impl<T: Parse> Parse for Optional<T> {
    type Value = Option<T::Value>;
    fn parse(text: &str) -> Result<Self::Value, String> {
        (!text.is_empty()).then(|| T::parse(text)).transpose()
    }
}

pub struct Switch;

impl Parse for Switch {
    type Value = bool;
    fn parse(text: &str) -> Result<bool, String> {
        crate::text::parse_switch(text).ok_or_else(|| "true or false".into())
    }
}

/// Any text. Nothing at all means unset.
pub struct Text;

impl Parse for Text {
    type Value = Option<String>;
    fn parse(text: &str) -> Result<Option<String>, String> {
        Ok(Some(text.to_owned()).filter(|text| !text.is_empty()))
    }
}

pub struct Url;

impl Parse for Url {
    type Value = Option<String>;
    fn parse(text: &str) -> Result<Option<String>, String> {
        let is_url = text.is_empty() || text.starts_with("http://") || text.starts_with("https://");
        if is_url { Text::parse(text) } else { Err("a URL that starts with http:// or https://".into()) }
    }
}

/// Memory names, separated by commas.
pub struct Patterns;

impl Parse for Patterns {
    type Value = Vec<String>;
    fn parse(text: &str) -> Result<Vec<String>, String> {
        Ok(text.split(',').map(str::trim).filter(|pattern| !pattern.is_empty()).map(str::to_owned).collect())
    }
}

pub struct Names;

impl Parse for Names {
    type Value = Vec<String>;
    fn parse(text: &str) -> Result<Vec<String>, String> {
        let names = text.split(',').map(str::trim).filter(|name| !name.is_empty()).map(crate::names::reference);
        names.collect::<Result<_, _>>().map_err(|_| "memory names, separated by commas".into())
    }
}

/// One word of a [`crate::word_enum!`].
pub struct Word<T>(PhantomData<T>);

impl<T: FromStr<Err = Error>> Parse for Word<T> {
    type Value = T;
    fn parse(text: &str) -> Result<T, String> {
        text.parse().map_err(|error: Error| error.hint.trim_start_matches("Use ").trim_end_matches('.').to_owned())
    }
}
