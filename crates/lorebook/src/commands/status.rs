use std::process::ExitCode;

use indicatif::HumanBytes;
use lorebook_api::{GetStatus, Result, Status, Tier, build};
use lorebook_core::text::grouped;
use lorebook_workspace::policy::Switch;

use crate::app::App;
use crate::output::Table;

/// Describe the store, the project, and what a model would load
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lorebook status
  lorebook status --model openai/gpt-5.1")]
pub struct Args {
    /// The model to list notes for [default: the configured one, else the one last seen]
    #[arg(long)]
    model: Option<String>,
}

pub fn run(args: Args, app: &App) -> Result<ExitCode> {
    app.repeat_link_offer()?;
    let scope = app.one_scope()?;
    let outdated = app.outdated(scope.as_deref())?;
    let status = app.api()?.status(build!(GetStatus { scope, outdated, model: args.model }))?;
    app.output.warn(&status.warnings);
    let (policy, location, destination) = (app.policy()?, app.location(), app.destination_here()?);
    let off: Vec<_> = policy.rules_against(Switch::Capture, &location).map(ToString::to_string).collect();
    let team = destination.logged_in_team()?.filter(|_| app.flags.project.is_none() && !app.flags.global).map(|team| {
        if destination.is_on_server() {
            format!("this folder is shared through {}; your global memories stay on this machine", team.url)
        } else {
            format!("this folder stays on this machine; `lorebook project link NAME` shares it through {}", team.url)
        }
    });
    app.output.show(&status, |text| {
        let notes: Vec<&str> = status.notes.iter().map(|note| note.label()).collect();
        let model =
            status.model.as_ref().zip(status.model_key.as_ref()).map(|(model, key)| format!("{model} (key {key})"));
        let if_any =
            |count: usize, what: &str| if count == 0 { String::new() } else { format!("; {} {what}", grouped(count)) };
        let size =
            if status.store_bytes == 0 { String::new() } else { format!(" ({})", HumanBytes(status.store_bytes)) };
        let room = match status.cap {
            Some(cap) => format!("{cap}, your agent's cap"),
            None => format!("{} characters", grouped(status.budget)),
        };
        Table::default()
            .field("store", format!("{}{size}", status.store))
            .field("team", team.unwrap_or_default())
            .field("shared", app.checkout().ok().and_then(|checkout| checkout.offer()).unwrap_or_default())
            .field("off", off.join("; "))
            .field("scope", &status.scope)
            .field(
                "memories",
                status.tiers.iter().map(tier).collect::<Vec<_>>().join(", ") + &if_any(status.expired, "expired"),
            )
            .field("embedding", embedding(&status) + &if_any(status.unembedded, "waiting for a vector"))
            .field("model", model.as_deref().unwrap_or("not known"))
            .field("notes", if notes.is_empty() { "none".to_owned() } else { notes.join(", ") })
            .field("block", format!("{} of {room}{}", grouped(status.block_chars), if_any(status.unplaced, "left out")))
            .field(
                "index",
                format!("{} characters; {} are guaranteed", grouped(status.index_chars), grouped(status.index_budget)),
            )
            .field("review", to_review(status.to_review))
            .write_to(text);
    })
}

fn to_review(count: usize) -> String {
    match count {
        0 => String::new(),
        1..100 => format!("{count} to decide: see `lorebook review`"),
        _ => "100 or more to decide: see `lorebook review`".to_owned(),
    }
}

fn tier(tier: &Tier) -> String {
    format!("{}{} {}", grouped(tier.count), tier.limit.map(|limit| format!("/{limit}")).unwrap_or_default(), tier.load)
}

fn embedding(status: &Status) -> String {
    match &status.embedding_model {
        None => "none: keywords only".to_owned(),
        Some(model) if status.embedding_ready => model.clone(),
        Some(model) => format!("{model}, not fetched yet"),
    }
}
