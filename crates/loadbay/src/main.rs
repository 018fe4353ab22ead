//! The command line. Only this file knows which back end the commands run on.

mod args;
mod commands;
mod context;
mod failure;
mod output;
mod terminal;

use std::cell::LazyCell;
use std::process::ExitCode;

use directories::ProjectDirs;
use loadbay_api::Backend;
use loadbay_schema::{Error, Result};
use loadbay_warehouse::{Settings, Warehouse};

use crate::args::Cli;
use crate::context::Context;
use crate::failure::Outcome;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    match run(args::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report(),
    }
}

fn run(Cli { command, data_dir, project_id, format }: Cli) -> Outcome {
    let exact = command.is_exact();
    let open_folder = &|settings| {
        let data_dir = data_dir
            .clone()
            .or_else(|| Some(ProjectDirs::from("", "", "loadbay")?.data_local_dir().to_owned()))
            .ok_or_else(|| {
                Error::invalid(
                    "There is no home folder to keep the warehouse in: name one with --data_dir",
                )
            })?;
        Warehouse::open_with(&data_dir, settings)
    };
    let open = move || -> Result<Box<dyn Backend>> {
        Ok(Box::new(open_folder(Settings { exact, ..Settings::default() })?))
    };
    command.run(&Context {
        backend: LazyCell::new(Box::new(open)),
        open_folder,
        project_id,
        format,
    })
}
