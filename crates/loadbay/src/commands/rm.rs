use loadbay_api::RoutineRef;
use loadbay_schema::{DatasetRef, Reason, Result, TableRef};

use crate::args::{examples, refuse_flags};
use crate::context::{Context, Resource, ResourceArgs};
use crate::failure::{Failure, Outcome};
use crate::output::counted;
use crate::terminal;

#[derive(clap::Args)]
#[command(after_help = examples(&["loadbay rm hr.staff", "loadbay rm -r -f scratch"]))]
pub(crate) struct Rm {
    #[command(flatten)]
    resource: ResourceArgs,
    /// Do not ask, and succeed if it does not exist
    #[arg(short, long)]
    force: bool,
    /// Remove a dataset together with its tables
    #[arg(short, long)]
    recursive: bool,
    /// The name is a function's or a procedure's
    #[arg(long, conflicts_with_all = ["dataset", "table", "recursive"])]
    routine: bool,
}

impl Rm {
    pub(super) fn run(self, context: &Context) -> Outcome {
        if self.routine {
            return self.remove_routine(context, &context.routine(&self.resource.name)?);
        }
        match context.resource(&self.resource)? {
            Resource::Dataset(dataset) => self.remove_dataset(context, &dataset),
            Resource::Table(table) => self.remove_table(context, &table),
        }
    }

    fn remove_routine(&self, context: &Context, routine: &RoutineRef) -> Outcome {
        let what = format!("routine {}", context.short(routine));
        if !self.force {
            context.backend()?.get_routine(routine)?;
            confirm(&what, 0, "row")?;
        }
        self.report(&what, context.backend()?.delete_routine(routine))
    }

    fn remove_table(&self, context: &Context, table: &TableRef) -> Outcome {
        refuse_flags("a table", &[("--recursive", self.recursive)])?;
        let what = format!("table {}", context.short(table));
        if !self.force {
            let rows = context.backend()?.get_table(table)?.num_rows;
            confirm(&what, rows.unwrap_or(0), "row")?;
        }
        self.report(&what, context.backend()?.delete_table(table))
    }

    fn remove_dataset(&self, context: &Context, dataset: &DatasetRef) -> Outcome {
        let what = format!("dataset {}", context.short(dataset));
        if !self.force {
            let tables = context.backend()?.list_tables(dataset)?.len() as u64;
            if tables > 0 && !self.recursive {
                let message = format!("Dataset {dataset} still holds {}", counted(tables, "table"));
                return Err(Failure::new(message).hint(NOT_EMPTY));
            }
            confirm(&what, tables, "table")?;
        }
        self.report(&what, context.backend()?.delete_dataset(dataset, self.recursive))
    }

    fn report(&self, what: &str, removed: Result<()>) -> Outcome {
        match removed {
            Ok(()) => terminal::done("Removed", what),
            Err(error) if self.force && error.reason == Reason::NotFound => {
                terminal::note(format_args!("there is no {what}"));
            }
            Err(error) => return Err(Failure::hint_on(Reason::ResourceInUse, NOT_EMPTY)(error)),
        }
        Ok(())
    }
}

const NOT_EMPTY: &str = "`-r` removes a dataset together with its tables";

fn confirm(what: &str, contents: u64, noun: &str) -> Outcome {
    let question = match contents {
        0 => format!("Remove {what}?"),
        _ => format!("Remove {what} and its {}?", counted(contents, noun)),
    };
    match terminal::confirm(&question) {
        Some(true) => Ok(()),
        Some(false) => {
            terminal::done("Kept", what);
            Err(Failure::reported())
        }
        None => Err(Failure::usage(format!("There is no terminal to confirm removing {what}"))
            .hint("`-f` removes it without asking")),
    }
}
