use std::io::BufWriter;
use std::path::PathBuf;
use std::process::ExitCode;

use lorebook_api::{Error, Export, ListUsers, Result, build};
use lorebook_core::text::count_of;
use lorebook_formats::{jsonl, markdown};

use crate::app::App;
use crate::cli::word;
use crate::output::{GOOD, PLAIN, QUIET, progress};

/// Write a scope's own memories, or with --all the whole store with its history
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lorebook export > shop.jsonl
  lorebook export --all --output everything.jsonl
  lorebook export --format markdown --output memory/    a file a memory; `lorebook import memory/` reads edits back")]
pub struct Args {
    /// The format to write
    #[arg(long, default_value = "jsonl", ignore_case = true, value_parser = word::<Format>(Format::WORDS))]
    format: Format,
    /// Write to this file, once the export is complete, rather than to standard output. For Markdown, the folder
    #[arg(long, short, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Put private memories in too, such as preferences and captured prompts. With --all, JSON Lines always has them
    #[arg(long)]
    include_private: bool,
}

lorebook_core::word_enum! {
    pub enum Format as "format" {
        Jsonl = "jsonl",
        Markdown = "markdown",
    }
}

pub fn run(args: Args, app: &App) -> Result<ExitCode> {
    let (api, request) =
        (app.api()?, build!(Export { scope: app.scope()?, all: app.flags.all, include_private: args.include_private }));
    if request.all && api.list_users(build!(ListUsers { limit: Some(1) })).is_ok_and(|users| users.next.is_some()) {
        app.output.note("Other users' private memories are left out. Export each user's with --as-user NAME.");
    }
    if args.format == Format::Markdown {
        return write_folder(request, args.output, args.include_private, app);
    }
    let Some(path) = args.output else {
        let (_, left_out) = jsonl::write(api, request, &mut BufWriter::new(std::io::stdout().lock()), &|_| ())?;
        app.output.warn(left_out_notice(left_out).as_slice());
        return Ok(ExitCode::SUCCESS);
    };
    let failed = |cause: std::io::Error| Error::file("write", &path, cause);
    let draft = lorebook_fs::Draft::private(&path).map_err(failed)?;
    let bar = progress::bar("Exporting".to_owned(), progress::COUNT, 0);
    let (exported, left_out) =
        jsonl::write(api, request, &mut BufWriter::new(draft.file()), &|count| bar.set_position(count))?;
    draft.synced().and_then(lorebook_fs::Draft::commit).map_err(failed)?;
    bar.finish_and_clear();
    app.output.warn(left_out_notice(left_out).as_slice());
    app.output.show(
        &serde_json::json!({ "exported": exported, "left_out": left_out, "path": path.to_string_lossy() }),
        |text| {
            let count = count_of(exported as usize, "memory", "memories");
            text.add(GOOD.bold(), "Exported ").line(PLAIN, format!("{count} to {}", path.display()));
        },
    )
}

fn write_folder(request: Export, folder: Option<PathBuf>, with_private: bool, app: &App) -> Result<ExitCode> {
    let folder = folder
        .ok_or_else(|| Error::invalid("Markdown is a file a memory, so it needs a folder.", "Pass --output FOLDER."))?;
    let bar = progress::bar("Exporting".to_owned(), progress::COUNT, 0);
    let written = markdown::write(app.api()?, request, &folder, with_private, &|count| bar.set_position(count))?;
    bar.finish_and_clear();
    app.output.warn(&written.warnings);
    app.output.show(&written, |text| {
        let count = count_of(written.exported as usize, "memory", "memories");
        text.add(GOOD.bold(), "Exported ").add(PLAIN, format!("{count} to {}", folder.display()));
        text.line(QUIET, format!(" ({} removed)", count_of(written.removed as usize, "file", "files")));
        if let Some(notice) = left_out_notice(written.left_out as usize) {
            text.line(QUIET, notice);
        }
    })?;
    Ok(if written.kept.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn left_out_notice(count: usize) -> Option<String> {
    let memories = count_of(count, "private memory", "private memories");
    (count > 0).then(|| format!("Left out {memories}, which --include-private would add."))
}
