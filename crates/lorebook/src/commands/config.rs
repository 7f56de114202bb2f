use std::process::ExitCode;

use lorebook_api::{Result, Source};
use lorebook_core::settings::{Setting, Settings, TABLE};
use lorebook_engine::{Options, config};
use lorebook_workspace::policy::{Location, Switch, Target};
use serde_json::{Value, json};

use crate::app::App;
use crate::destination::Destination;
use crate::output::{GOOD, NAME, PLAIN, QUIET, Table};

/// Show and change settings
#[derive(clap::Args)]
#[command(after_help = "\
Settings live in config.toml in the home. An environment variable such as LOREBOOK_CONTEXT_BUDGET overrides one.

Examples:
  lorebook config
  lorebook config set context.budget 8000
  lorebook config set models.small.budget 4000
  lorebook config unset context.budget")]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List every setting, with its value and where that came from
    List,
    /// Print one setting
    Get { key: String },
    /// Change a setting in config.toml
    Set {
        key: String,
        #[arg(allow_hyphen_values = true)]
        value: String,
    },
    /// Return a setting to its default
    Unset { key: String },
}

#[derive(serde::Serialize)]
struct SettingInForce {
    key: String,
    value: Value,
    source: Source,
    about: &'static str,
}

pub fn run(args: Args, app: &App) -> Result<ExitCode> {
    let (key, change) = match args.action.unwrap_or(Action::List) {
        Action::List => return list(app),
        Action::Get { key } => (key.to_lowercase(), None),
        Action::Set { key, value } => (key.to_lowercase(), Some(Some(value))),
        Action::Unset { key } => (key.to_lowercase(), Some(None)),
    };
    if let Some(value) = &change {
        self::change(app, &key, value.as_deref())?;
    }
    let settings = config::load(&app.options)?;
    if let Some(disclosure) = config::disclosure(&settings).filter(|_| change.is_some() && key.starts_with("distil.")) {
        app.output.note(&disclosure);
    }
    let entry = match entries(&settings).into_iter().find(|entry| entry.key == key) {
        Some(entry) => entry,
        None if change.is_some() => SettingInForce { key, value: Value::Null, source: Source::Default, about: "" },
        None => return Setting::find(&key).map(|_| ExitCode::FAILURE),
    };
    if change.is_some() && entry.source == Source::Environment {
        app.output.note("An environment variable overrides what config.toml now says.");
    }
    // A hook obeys these itself, wherever its store is.
    if !(entry.key.starts_with("hook.") || entry.key == "capture.enabled") {
        say_if_a_server_decides(app);
    }
    app.output.show(&entry, |text| {
        text.add(NAME, &entry.key)
            .add(PLAIN, format!(" = {}", written(&entry.value)))
            .line(QUIET, format!(" ({})", entry.source));
    })
}

/// Changes a setting. The policy notes when capture was off, so that nothing from then is imported later.
pub fn change(app: &App, key: &str, value: Option<&str>) -> Result<()> {
    config::change(&app.options, key, value)?;
    if key != "capture.enabled" {
        return Ok(());
    }
    let in_file = config::load(&Options::new(app.options.home()))?;
    app.change_policy(|policy| match in_file.capture.enabled {
        true => policy.turn_on(Switch::Capture, &Target::Everywhere, &Location::default(), app.clock.now()),
        false => policy.turn_off(Switch::Capture, Target::Everywhere, app.clock.now()),
    })
}

fn say_if_a_server_decides(app: &App) {
    let destination = app.destination_here().ok().filter(Destination::is_on_server);
    if let Some(url) = destination.and_then(|destination| destination.server_url()) {
        app.output.note(&format!(
            "You use the server at {url}, and its own settings win, apart from hook.* and capture.enabled. Change the others there."
        ));
    }
}

fn list(app: &App) -> Result<ExitCode> {
    say_if_a_server_decides(app);
    let (path, entries) = (config::path(&app.options), entries(&config::load(&app.options)?));
    app.output.show(&json!({ "path": path.to_string_lossy(), "settings": entries }), |text| {
        let mut table = Table::with_headings(&["key", "value", "source", "meaning"]);
        for entry in &entries {
            let style = if entry.source == Source::Default { QUIET } else { GOOD };
            table.row([
                (NAME, &entry.key),
                (PLAIN, &written(&entry.value)),
                (style, entry.source.as_str()),
                (QUIET, entry.about),
            ]);
        }
        table.write_to(text);
        text.blank_line().line(QUIET, format!("The file is {}", path.display()));
    })
}

fn entries(settings: &Settings) -> Vec<SettingInForce> {
    let entry = |key: String, value, about| SettingInForce { source: settings.source_of(&key), key, value, about };
    let general = TABLE.iter().map(|setting| entry(setting.key.to_owned(), (setting.get)(settings), setting.about));
    let for_models = settings.models.iter().flat_map(|model| {
        let fields = [("budget", json!(model.budget)), ("mute", json!(model.mute)), ("preload", json!(model.preload))];
        let set = fields.into_iter().filter(|(_, value)| !value.is_null());
        set.map(|(field, value)| {
            entry(format!("models.{}.{field}", model.pattern), value, "For sessions whose model matches")
        })
    });
    general.chain(for_models).collect()
}

fn written(value: &Value) -> String {
    match value {
        Value::Null => "-".to_owned(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
