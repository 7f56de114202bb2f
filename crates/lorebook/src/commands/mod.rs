//! The commands. Each module has its flags as `Args`, whose doc comment is its help, and a `run`.

use std::process::ExitCode;

use lorebook_api::Result;

use crate::app::App;
use switch::{off, on};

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
mod backup;
mod capture;
mod completions;
mod config;
mod confirm;
mod consolidate;
mod context;
mod demo;
mod doctor;
mod edit;
mod export;
mod forget;
mod history;
pub mod hook;
mod import;
mod insights;
mod list;
mod login;
mod logout;
mod maintain;
mod mcp;
mod org;
mod project;
mod recall;
mod remember;
mod restore;
mod review;
mod serve;
mod session;
mod setup;
mod share;
mod show;
mod stats;
mod status;
mod switch;
mod sync;
mod token;
mod trust;
mod undo;
mod user;
mod whoami;
mod why;

// `help.rs` sorts them into groups.
commands! {
    Setup(setup),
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
    Share(share),
    Trust(trust),
    Sync(sync),
    Import(import),
    Export(export),
    Backup(backup),
    Status(status),
    Stats(stats),
    Doctor(doctor),
    Off(off),
    On(on),
    Capture(capture),
    Hook(hook),
    Mcp(mcp),
    Serve(serve),
    Token(token),
    User(user),
    Org(org),
    Login(login),
    Logout(logout),
    Whoami(whoami),
    Config(config),
    Completions(completions),
    Demo(demo),
}
