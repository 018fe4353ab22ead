//! The command line. Only this file knows which back end the commands run on.

mod args;
mod commands;
mod context;
mod failure;
mod output;
mod terminal;

use std::process::ExitCode;

use directories::ProjectDirs;
use loadbay_warehouse::Warehouse;

use crate::args::Cli;
use crate::context::Context;
use crate::failure::{Failure, Outcome};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    match run(args::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report(),
    }
}

fn run(Cli { command, data_dir, project_id, format }: Cli) -> Outcome {
    let data_dir = data_dir
        .or_else(|| Some(ProjectDirs::from("", "", "loadbay")?.data_local_dir().to_owned()))
        .ok_or_else(|| {
            Failure::usage("There is no home folder to keep the warehouse in")
                .hint("name a folder with `--data_dir` or LOADBAY_DATA_DIR")
        })?;
    let warehouse = Warehouse::open(&data_dir)?;
    command.run(&Context { backend: &warehouse, project_id, format })
}
