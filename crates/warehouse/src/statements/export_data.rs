//! EXPORT DATA: an extract of a query's rows.

use std::cell::Cell;

use loadbay_api::{ExportDataStatistics, ExtractConfig, Progress, Role, Rows};
use loadbay_load::extract::Extract;
use loadbay_schema::{Error, Reason, Result};
use loadbay_syntax::ast::{ExportData, Location};
use loadbay_syntax::error_at;
use serde::{Deserialize, Serialize};

use super::Step;
use super::definition::settings;
use crate::extract::Objects;
use crate::options::{Kind, Known};
use crate::sources;

const OPTIONS: &[Known] = &[
    ("uri", Kind::Text, "/extract/destinationUri"),
    ("format", Kind::Format, "/extract/destinationFormat"),
    ("compression", Kind::Word, "/extract/compression"),
    ("field_delimiter", Kind::Text, "/extract/fieldDelimiter"),
    ("header", Kind::Flag, "/extract/printHeader"),
    ("use_avro_logical_types", Kind::Flag, "/extract/useAvroLogicalTypes"),
    ("overwrite", Kind::Flag, "/overwrite"),
];

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Export {
    extract: ExtractConfig,
    overwrite: bool,
}

pub(super) fn execute(step: &mut Step, statement: &ExportData, at: Location) -> Result<()> {
    step.session.caller.require(Role::ObjectAdmin)?;
    let Export { mut extract, overwrite } =
        settings::apply(step, Export::default(), &statement.options, &[("", OPTIONS)])?;
    let (Some(uri), Some(format)) = (&extract.destination_uri, extract.destination_format) else {
        return Err(error_at(at, "EXPORT DATA needs the options uri and format"));
    };
    let uri: loadbay_api::StorageUri = uri.parse()?;
    if uri.wildcard()?.is_none_or(|(_, after)| after.contains('/')) {
        return Err(error_at(at, "The option uri must have one * in its file name"));
    }
    if *extract.print_header.get_or_insert(false) && format != loadbay_api::DestinationFormat::Csv {
        return Err(error_at(at, "The option header applies only to CSV"));
    }
    match step.run.work.read(|catalog| sources::expand(catalog, std::slice::from_ref(&uri))) {
        Ok(_) if !overwrite => {
            return Err(Error::duplicate(format_args!(
                "Objects that match {uri}. The option overwrite = true replaces them."
            )));
        }
        Err(error) if error.reason != Reason::NotFound => return Err(error),
        _ => {}
    }
    let answer = step.query(&statement.query)?;
    let schema = answer.schema.clone();
    let plan = Extract::plan(&extract, &schema)?;
    let objects = Objects::new(step.warehouse(), vec![uri], overwrite)?;
    step.settle_location();
    if step.is_dry_run() {
        return Ok(());
    }
    step.wait_for_turn()?;
    let count = Cell::new(0);
    let batches = step.rows(answer).inspect(|batch| {
        count.set(count.get() + batch.as_ref().map_or(0, |it| it.num_rows() as u64));
    });
    let rows = Rows { schema, batches: Box::new(batches) };
    let file_count = objects.fill(step.run, &plan, rows, &Progress::default())? as u64;
    let statistics = ExportDataStatistics { file_count, row_count: count.get() };
    step.statistics().export_data_statistics = Some(statistics);
    Ok(())
}
