//! The commands. Each module has its flags as `Args`, whose doc comment is its help, and a `run`.

use std::process::ExitCode;

use lorebook_api::Result;

use crate::app::App;

macro_rules! commands {
    ($($variant:ident($module:ident),)+) => {
        #[derive(clap::Subcommand)]
        pub enum Command {
            $($variant(Box<$module::Args>),)+
        }

        impl Command {
            pub fn run(self, app: &App) -> Result<ExitCode> {
                match self {
                    $(Self::$variant(args) => $module::run(*args, app),)+
                }
            }
        }
    };
}

mod activity;
mod completions;
mod config;
mod confirm;
mod consolidate;
mod context;
mod demo;
mod edit;
mod export;
mod forget;
mod history;
mod import;
mod insights;
mod list;
mod maintain;
mod project;
mod recall;
mod remember;
mod restore;
mod review;
mod session;
mod show;
mod status;
mod undo;
mod why;

// In the order that help lists them.
commands! {
    Remember(remember),
    Recall(recall),
    Context(context),
    Why(why),
    List(list),
    Show(show),
    Edit(edit),
    Confirm(confirm),
    Forget(forget),
    Restore(restore),
    Consolidate(consolidate),
    History(history),
    Undo(undo),
    Insights(insights),
    Review(review),
    Maintain(maintain),
    Activity(activity),
    Session(session),
    Project(project),
    Import(import),
    Export(export),
    Status(status),
    Config(config),
    Completions(completions),
    Demo(demo),
}
