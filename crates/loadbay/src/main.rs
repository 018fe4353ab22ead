//! The command line. This file chooses the back end that the commands run on.

mod args;
mod browser;
mod commands;
mod context;
mod failure;
mod interrupt;
mod output;
mod remote;
mod rerun;
mod shell;
mod terminal;

use std::cell::LazyCell;
use std::process::ExitCode;

use directories::ProjectDirs;
use loadbay_api::Backend;
use loadbay_schema::{Error, Result};
use loadbay_warehouse::{Settings, Warehouse};

use crate::args::{Cli, refuse_flags};
use crate::commands::{Command, Demo};
use crate::context::Context;
use crate::failure::Outcome;
use crate::remote::Remote;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    match run(args::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report(),
    }
}

fn run(cli: Cli) -> Outcome {
    let Cli {
        command,
        data_dir,
        project_id,
        format,
        job_id,
        query_memory,
        quiet,
        verbose,
        remote,
        typed,
    } = cli;
    terminal::set_verbosity(quiet, verbose);
    let runs_job = matches!(command, Command::Load(_) | Command::Extract(_) | Command::Query(_));
    refuse_flags("this command", &[("--job_id", job_id.is_some() && !runs_job)])?;
    let needs_project = !matches!(command, Command::Storage(_));
    let remote = &Remote::new(remote, &command, &project_id)?;
    if remote.has_server() {
        let local = [("--data_dir", typed.data_dir), ("--query_memory", typed.query_memory)];
        refuse_flags("a command on a server", &local)?;
    }
    let is_demo = matches!(command, Command::Demo(_));
    let demo_folder = is_demo.then(|| Demo::folder(typed.data_dir)).transpose()?;
    let data_dir = demo_folder.as_ref().map(|folder| folder.path().into()).or(data_dir);
    let exact = command.is_exact();
    let open_folder = &|settings: Settings| {
        let data_dir = data_dir
            .clone()
            .or_else(|| Some(ProjectDirs::from("", "", "loadbay")?.data_local_dir().to_owned()))
            .ok_or_else(|| {
                Error::invalid(
                    "There is no home folder to keep the warehouse in: name one with --data_dir",
                )
            })?;
        Warehouse::open_with(&data_dir, Settings { query_memory, ..settings })
    };
    let open = move || -> Result<Box<dyn Backend>> {
        if let Some(client) = remote.server()? {
            // Public objects can be read without any.
            needs_project.then(|| remote.check_credentials(&client)).transpose()?;
            return Ok(Box::new(client));
        }
        Ok(Box::new(open_folder(Settings { exact, ..Settings::default() })?))
    };
    command.run(&Context {
        backend: LazyCell::new(Box::new(open)),
        open_folder,
        remote,
        project_id,
        job_id,
        format,
    })
}
