use std::path::PathBuf;
use std::process::ExitCode;

use lorebook_api::{Code, Consolidate, Deletion, Remember, Result, build};

use crate::app::App;
use crate::input;
use crate::output::{GOOD, NAME, memories};

const SHAPE: &str = r#"Write {"delete": [{"ref": "old", "if_version": 2}], "save": [{"content": "new"}]}."#;

/// Replace several memories at once: all of the deletes and saves happen, or none
#[derive(clap::Args)]
#[command(after_help = r#"A plan's saves take the keys of a memory, such as name, description and load.

Examples:
  lorebook consolidate --delete lint@2 --delete format --save 'Run `just check` before committing'
  echo '{"delete": [{"ref": "lint", "if_version": 2}], "save": [{"content": "…"}]}' | lorebook consolidate"#)]
pub struct Args {
    /// A plan in JSON [default: standard input]
    #[arg(value_name = "FILE", conflicts_with_all = ["delete", "save"])]
    plan: Option<PathBuf>,
    /// A memory to move to the trash, with the version that it must be at; repeat for several
    #[arg(long, value_name = "REF[@VERSION]")]
    delete: Vec<String>,
    /// A memory to save; repeat for several
    #[arg(long, value_name = "TEXT")]
    save: Vec<String>,
}

pub fn run(args: Args, app: &App) -> Result<ExitCode> {
    let mut plan = if args.delete.is_empty() && args.save.is_empty() {
        input::json(&args.plan.unwrap_or_else(|| "-".into()), Code::InvalidInput, SHAPE, app)?
    } else {
        let save = args.save.into_iter().map(|content| build!(Remember { content })).collect();
        build!(Consolidate { delete: args.delete.into_iter().map(deletion).collect(), save })
    };
    plan.scope = app.one_scope()?.or(plan.scope);
    let done = app.api()?.consolidate(plan)?;
    app.output.warn(&done.warnings);
    app.output.show(&done, |text| {
        for memory in &done.deleted {
            text.add(GOOD.bold(), "Forgot ").line(NAME, memory.label());
        }
        done.saved.iter().for_each(|memory| memories::headline(text, "Saved", memory));
        memories::displaced(text, &done.displaced);
    })
}

fn deletion(written: String) -> Deletion {
    match written.split_once('@').and_then(|(reference, version)| Some((reference, version.parse().ok()?))) {
        Some((reference, version)) => build!(Deletion { reference: reference.to_owned(), if_version: Some(version) }),
        None => build!(Deletion { reference: written }),
    }
}
