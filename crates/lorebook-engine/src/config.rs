//! `config.toml`: reading it, with the environment over it, and changing one key while keeping the rest.

use std::path::PathBuf;

use lorebook_api::{Code, Error, Result, Source};
use lorebook_core::settings::{Setting, Settings, TABLE, model_key};
use lorebook_core::text;
use lorebook_fs::{Draft, behind_links};
use lorebook_models::LanguageModel;
use toml_edit::{DocumentMut, Item, TableLike, Value};

use crate::Options;

pub fn path(options: &Options) -> PathBuf {
    options.home().join("config.toml")
}

pub fn load(options: &Options) -> Result<Settings> {
    let mut settings = settings_in(&read(options)?).map_err(|error| error.within(&path(options).to_string_lossy()))?;
    for setting in TABLE {
        if let Some(value) = options.overrides.get(setting.key) {
            settings.set(setting.key, value, Source::Environment).map_err(|error| error.within(&setting.variable()))?;
        }
    }
    settings.check().map(|()| settings)
}

/// Sets `key`, or with no value returns it to its default. Other keys may be bad, so that each can be mended in turn.
pub fn change(options: &Options, key: &str, value: Option<&str>) -> Result<()> {
    let mut document = read(options)?;
    let parts: Vec<&str> =
        model_key(key).map_or_else(|| key.split('.').collect(), |(pattern, field)| vec!["models", pattern, field]);
    let Some((field, tables)) = parts.split_last() else { return Ok(()) };
    let mut table: &mut dyn TableLike = document.as_table_mut();
    for name in tables {
        let mut new = toml_edit::Table::new();
        new.set_implicit(true);
        let not_a_table =
            || Error::new(Code::InvalidSetting, format!("In config.toml, {name} is not a table."), "Remove that line.");
        table = table.entry(name).or_insert(Item::Table(new)).as_table_like_mut().ok_or_else(not_a_table)?;
    }
    match value {
        Some(value) => {
            let mut value = typed(key, value)?;
            let entry = table.entry(field).or_insert(Item::None);
            if let Some(earlier) = entry.as_value() {
                *value.decor_mut() = earlier.decor().clone();
            }
            *entry = Item::Value(value);
            if let Ok(settings) = settings_in(&document) {
                settings.check()?;
                crate::embedding::Embedding::new(&settings.embedding, options)?;
            }
        }
        None if table.remove(field).is_none() && model_key(key).is_none() => drop(Setting::find(key)?),
        None => {}
    }
    write(options, &document)
}

/// What the distil job sends under these settings, and to whom. `None` if it is off.
pub fn disclosure(Settings { distil, .. }: &Settings) -> Option<String> {
    let (recipient, tokens) = (LanguageModel::recipient(distil), text::grouped(distil.daily_tokens));
    let days = text::count_of(distil.days, "day", "days");
    distil.is_on().then(|| {
        format!(
            "The distil job sends the sessions of the last {days} to {recipient}: what the user typed, extracts of \
             the replies, and the project's related memories. Secrets are masked, and nothing is sent from where \
             Lorebook or capture is off. Its cap is {tokens} tokens a day."
        )
    })
}

/// `value` as the TOML type that the setting has, once it is known to be acceptable.
fn typed(key: &str, value: &str) -> Result<Value> {
    let mut settings = Settings::default();
    settings.set(key, value, Source::Config)?;
    let stored = match settings.models.first() {
        Some(model) => {
            model.budget.map_or_else(|| serde_json::json!(model.mute.as_ref().or(model.preload.as_ref())), Into::into)
        }
        None => (Setting::find(key)?.get)(&settings),
    };
    // JSON's numbers, strings and lists of strings are TOML's too.
    Ok(stored.to_string().parse().ok().filter(|_| !stored.is_null()).unwrap_or_else(|| value.into()))
}

fn read(options: &Options) -> Result<DocumentMut> {
    let path = path(options);
    let text = match std::fs::read_to_string(&path) {
        Ok(text) => text,
        Err(cause) if matches!(cause.kind(), std::io::ErrorKind::NotFound | std::io::ErrorKind::NotADirectory) => {
            String::new()
        }
        Err(cause) => return Err(Error::file("read", &path, cause)),
    };
    text.trim_start_matches('\u{feff}').parse().map_err(|cause: toml_edit::TomlError| {
        let line =
            cause.span().map_or(1, |span| text.bytes().take(span.start).filter(|&byte| byte == b'\n').count() + 1);
        let message = format!("{} is not valid TOML at line {line}: {}.", path.display(), cause.message().trim());
        Error::new(Code::InvalidSetting, message, "Correct that line. Nothing else has been changed.")
    })
}

fn write(options: &Options, document: &DocumentMut) -> Result<()> {
    options.create_home()?;
    let path = path(options);
    // A file kept with the user's dotfiles is a link, which must stay one.
    let replace = || Draft::private(&behind_links(&path))?.holding(document.to_string())?.synced()?.commit();
    replace().map_err(|cause| Error::file("write", &path, cause))
}

fn settings_in(document: &DocumentMut) -> Result<Settings> {
    let mut settings = Settings::default();
    apply(document.as_table(), "", &mut settings).map(|()| settings)
}

fn apply(table: &dyn TableLike, prefix: &str, settings: &mut Settings) -> Result<()> {
    table.iter().try_for_each(|(name, item)| {
        let key = format!("{prefix}{}", name.to_lowercase());
        match item.as_table_like() {
            Some(table) => apply(table, &format!("{key}."), settings),
            // Format 1 had this setting, and its files must still open.
            None if key == "postgres.hnsw_from" => Ok(()),
            None => settings.set(&key, &item.as_value().map(written).unwrap_or_default(), Source::Config),
        }
    })
}

/// A value as it would be typed on the command line.
fn written(value: &Value) -> String {
    match value {
        Value::String(text) => text.value().clone(),
        Value::Array(items) => items.iter().map(written).collect::<Vec<_>>().join(","),
        other => other.clone().decorated("", "").to_string(),
    }
}
