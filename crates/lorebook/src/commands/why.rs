use std::process::ExitCode;

use lorebook_api::{Code, Error, Result, Standing, Why, build};
use lorebook_workspace::policy::Switch;

use crate::app::App;
use crate::output::memories::minute;
use crate::output::{CAUTION, GOOD, NAME, PLAIN, QUIET, STRONG, Table};

/// Say whether a memory reaches the model, and if not, why and how to fix it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lorebook why deploy
  lorebook why deploy --session s1")]
pub struct Args {
    /// Its name or id
    #[arg(value_name = "REF")]
    reference: String,
    /// Answer for this session rather than for a new one
    #[arg(long)]
    session: Option<String>,
    /// Answer for this model
    #[arg(long)]
    model: Option<String>,
}

pub fn run(args: Args, app: &App) -> Result<ExitCode> {
    let Args { reference, session, model } = args;
    app.repeat_link_offer()?;
    let scope = app.one_scope()?;
    let outdated = app.outdated(scope.as_deref())?;
    let asked = app.api()?.why(build!(Why { scope, reference: reference.clone(), session, model, outdated }));
    let mut why = asked.map_err(|error| match app.checkout().ok().and_then(|checkout| checkout.offer()) {
        Some(offer) if error.code == Code::MemoryNotFound => Error::new(error.code, error.message, offer),
        _ => error,
    })?;
    // The store knows nothing of this machine's switches.
    if let Some(rule) = app.policy()?.rules_against(Switch::Lorebook, &app.location()).next() {
        (why.delivered, why.standing, why.reason) = (false, Standing::Omitted, None);
        (why.explanation, why.fix) = (format!("{rule}."), Some("lorebook on".to_owned()));
    }
    app.output.show(&why, |text| {
        let (style, verdict) = match why.standing {
            _ if why.delivered => (GOOD, "reaches the model"),
            Standing::OnRecall => (GOOD, "reaches the model through recall"),
            Standing::InBlock | Standing::InIndex => (CAUTION, "has not reached this session yet"),
            _ => (CAUTION, "does not reach the model"),
        };
        text.add(NAME.bold(), if reference.starts_with("i.") { &reference } else { why.memory.label() })
            .line(style, format!(" {verdict}."))
            .line(PLAIN, &why.explanation);
        if let Some(fix) = &why.fix {
            let lead = match why.standing {
                Standing::OnRecall => "To send it more surely: ",
                _ if fix.starts_with("lorebook why ") => "Ask next: ",
                _ => "Fix: ",
            };
            text.add(QUIET, lead).line(STRONG, fix);
        }
        let mut table = Table::default();
        for sent in &why.deliveries {
            table.row([
                (QUIET, "sent"),
                (PLAIN, &minute(sent.at)),
                (QUIET, &sent.digest),
                (PLAIN, &format!("to {}", sent.session)),
            ]);
        }
        table.write_to(text);
    })
}
