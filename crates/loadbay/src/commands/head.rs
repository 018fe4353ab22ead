use loadbay_api::Rows;
use loadbay_schema::{Error, Schema};

use crate::args::examples;
use crate::context::Context;
use crate::failure::{Failure, Outcome};
use crate::output::{NO_LIMIT, counted, print_rows, start_rows};
use crate::terminal;

const DEFAULT_ROWS: u64 = 100;

#[derive(clap::Args)]
#[command(rename_all = "snake_case", after_help = examples(&[
    "loadbay head hr.staff",
    "loadbay head -n 10 -s 50 -c id,name hr.staff",
]))]
pub(crate) struct Head {
    /// The table to read
    #[arg(value_name = "DATASET.TABLE")]
    table: String,
    /// How many rows to print [default: 100 in a pretty table, otherwise all]
    #[arg(short = 'n', long, value_name = "ROWS")]
    max_rows: Option<u64>,
    /// How many rows to skip first
    #[arg(short, long, value_name = "ROWS", default_value_t = 0)]
    start_row: u64,
    /// Print only these columns
    #[arg(short = 'c', long, value_name = "COLUMN,...", value_delimiter = ',')]
    selected_fields: Vec<String>,
}

impl Head {
    pub(super) fn run(self, context: &Context) -> Outcome {
        let table = context.table(&self.table)?;
        let limit = context.format.limit(self.max_rows, DEFAULT_ROWS);
        let start = self.start_row.min(NO_LIMIT);
        // One row more shows whether the table goes on.
        let mut rows = context.backend()?.list_rows(&table, start, (limit + 1).min(NO_LIMIT))?;
        if rows.schema.fields.is_empty() {
            terminal::note(format_args!("table {} has no columns", self.table));
        }
        if !self.selected_fields.is_empty() {
            rows = select(rows, &self.selected_fields)?;
        }
        let has_more = print_rows(start_rows(rows)?, context.format, limit)?;
        if has_more && self.max_rows.is_none() {
            let shown = counted(limit, "row");
            terminal::note(format_args!("only {shown} are shown; `-n` sets how many"));
        }
        Ok(())
    }
}

fn select<'a>(Rows { schema, batches }: Rows<'a>, names: &[String]) -> Outcome<Rows<'a>> {
    let mut positions = Vec::new();
    for name in names {
        let position = schema.position(name).ok_or_else(|| {
            Failure::new(format!("The table has no column `{name}`"))
                .hint("`loadbay show --schema` lists a table's columns")
        })?;
        if !positions.contains(&position) {
            positions.push(position);
        }
    }
    let fields = positions.iter().map(|&position| schema.fields[position].clone()).collect();
    let batches = batches.map(move |batch| batch?.project(&positions).map_err(Error::internal));
    Ok(Rows { schema: Schema { fields }, batches: Box::new(batches) })
}
