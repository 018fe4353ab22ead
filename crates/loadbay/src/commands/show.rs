use loadbay_api::Job;
use loadbay_schema::{Field, Reason, TableRef};

use crate::args::{examples, refuse_flags};
use crate::context::{Context, Resource, ResourceArgs};
use crate::failure::{Failure, Outcome};
use crate::output::{Format, print_lines};

#[derive(clap::Args)]
#[command(after_help = examples(&[
    "loadbay show hr.staff",
    "loadbay show --schema --format=json hr.staff > schema.json",
    "loadbay show -j JOB_ID",
]))]
#[command(mut_arg("name", |name| name.value_name("DATASET[.TABLE]|JOB_ID")))]
pub(crate) struct Show {
    #[command(flatten)]
    resource: ResourceArgs,
    /// The name is a job's id; show the job with all its errors
    #[arg(short, long, conflicts_with_all = ["dataset", "table", "schema"])]
    job: bool,
    /// The name is a function's or a procedure's
    #[arg(long, conflicts_with_all = ["dataset", "table", "schema", "job"])]
    routine: bool,
    /// Show only the table's columns; with --format=json, as a schema file
    #[arg(long)]
    schema: bool,
    /// Where the job ran
    #[arg(long, requires = "job")]
    location: Option<String>,
}

impl Show {
    pub(super) fn run(self, context: &Context) -> Outcome {
        if self.job {
            let job = context
                .backend()?
                .get_job(&context.job(&self.resource.name, self.location))
                .map_err(Failure::hint_on(Reason::NotFound, "`loadbay ls -j` lists jobs"))?;
            return show_job(context.format, &job);
        }
        if self.routine {
            let name = context.routine(&self.resource.name)?;
            return context.format.show(&context.backend()?.get_routine(&name)?);
        }
        match context.resource(&self.resource)? {
            Resource::Dataset(dataset) => {
                refuse_flags("a dataset", &[("--schema", self.schema)])?;
                context.format.show(&context.backend()?.get_dataset(&dataset)?)
            }
            Resource::Table(table) => self.show_table(context, &table),
        }
    }

    fn show_table(&self, context: &Context, table: &TableRef) -> Outcome {
        let table = context.backend()?.get_table(table)?;
        let fields = table.schema.as_ref().map_or(&[][..], |schema| &schema.fields);
        if !self.schema {
            context.format.show(&table)?;
            if context.format != Format::Pretty || fields.is_empty() {
                return Ok(());
            }
            print_lines([""])?;
        }
        match context.format {
            Format::Json => context.format.list(fields),
            _ => context.format.list(&with_members(fields, "")),
        }
    }
}

/// Lists the members of each record after it, under their paths.
fn with_members(fields: &[Field], prefix: &str) -> Vec<Field> {
    let mut listed = Vec::new();
    for field in fields {
        let name = format!("{prefix}{}", field.name);
        let members = with_members(&field.fields, &format!("{name}."));
        listed.push(Field { name, ..field.clone() });
        listed.extend(members);
    }
    listed
}

fn show_job(format: Format, job: &Job) -> Outcome {
    format.show(job)?;
    if format != Format::Pretty {
        return Ok(());
    }
    let notices = job.statistics.loadbay.iter().flat_map(|report| &report.notices);
    print_section("Notices", notices)?;
    let heading = if job.status.error_result.is_some() { "Errors" } else { "Skipped rows" };
    print_section(heading, job.status.errors.iter().map(|error| &error.message))
}

fn print_section<'a>(heading: &str, entries: impl Iterator<Item = &'a String>) -> Outcome {
    let entries: Vec<_> = entries.map(|entry| format!("- {entry}")).collect();
    if entries.is_empty() {
        return Ok(());
    }
    print_lines([String::new(), format!("{heading}:")].into_iter().chain(entries))
}
