//! Has the server read objects where they lie.

use loadbay_api::{Job, LoadConfig, LoadReport, Object, SchemaUpdateOption, WriteDisposition};
use loadbay_load::SourceFormat;
use loadbay_load::in_place::{self, HEAD_BYTES, Head, Plan, Request};
use loadbay_schema::{Error, Result, RowError};

use super::Load;
use crate::side_by_side::side_by_side;

/// How many of the server's row errors are explained.
const EXPLAINED_ERRORS: usize = 3;

const UNCHECKED: &str = "Not every row was checked here, since the server reads the objects where \
                         they lie. BigQuery can change a value without an error: it rounds extra \
                         digits, and replaces bytes that it cannot decode.";

pub(super) enum Route {
    InPlace(Box<LoadConfig>, Vec<String>),
    /// Why the objects have to be read here.
    Through(&'static str),
}

/// The other formats carry their own schema.
pub(super) fn is_text(format: SourceFormat) -> bool {
    matches!(format, SourceFormat::Csv | SourceFormat::Json)
}

impl Load<'_> {
    pub(super) fn route(&self, objects: &[Object], keeps_rejects: bool) -> Result<Route> {
        let (config, format) = (self.config, SourceFormat::of(self.config)?);
        if self.client.exact {
            return Ok(Route::InPlace(self.as_given().into(), Vec::new()));
        }
        let table = self.destination.schema();
        let replaces = config.write_disposition == Some(WriteDisposition::WriteTruncate);
        let may_add =
            config.schema_update_options.contains(&SchemaUpdateOption::AllowFieldAddition);
        let redetects =
            replaces && config.autodetect == Some(true) || may_add && format == SourceFormat::Json;
        let schema = config.schema.as_ref().or(table.filter(|_| !redetects));
        let request = Request {
            config: &self.destination.fit(config),
            table,
            expired: self.destination.expired_keys(config)?,
        };
        let has_keys = config.hive_partitioning_options.is_some();
        let drops_schema = replaces && !is_text(format) && config.schema.is_none();
        let names = objects.iter().map(|object| object.uri().to_string());
        let obstacles = [
            (is_text(format) && schema.is_none(), in_place::NO_SCHEMA),
            (self.needs_loadbay(), "BigQuery has no repairs, conversion rules or local spellings"),
            (keeps_rejects, "BigQuery keeps no rejects"),
            (
                drops_schema && self.destination.restricts_columns(),
                "without a schema, BigQuery would remove the columns' policy tags",
            ),
            (is_text(format) && has_keys, "the folders' keys need types"),
            (request.changes_keys(names), "BigQuery would change the folders' keys"),
        ];
        if let Some((_, why)) = obstacles.into_iter().find(|(holds, _)| *holds) {
            return Ok(Route::Through(why));
        }
        self.route_by_heads(&request, format, objects)
    }

    /// One job reads all objects alike, so each is looked at.
    fn route_by_heads(
        &self,
        request: &Request<'_>,
        format: SourceFormat,
        objects: &[Object],
    ) -> Result<Route> {
        let client = self.client;
        let look = |object: &&Object| -> Result<_> {
            // A part of a file that is not text cannot be read.
            let length = if is_text(format) || object.size <= HEAD_BYTES { HEAD_BYTES } else { 0 };
            let bytes = &client.read_range(object, 0..length)?;
            let head = Head { name: &object.uri().to_string(), bytes, size: object.size };
            Ok((request.plan(&head)?, head.is_whole()))
        };
        let mut filled = Vec::from_iter(objects.iter().filter(|object| object.size > 0));
        filled.extend(objects.first().filter(|_| filled.is_empty()));
        let (mut agreed, mut all_notices, mut is_checked) = (None, Vec::new(), true);
        for looked in side_by_side(&filled, look) {
            let (plan, is_whole) = looked?;
            is_checked &= is_whole;
            let (form, notices) = match plan {
                Plan::InPlace { job, is_compressed, notices } => ((job, is_compressed), notices),
                Plan::Through(why) => return Ok(Route::Through(why)),
            };
            if *agreed.get_or_insert_with(|| form.clone()) != form {
                return Ok(Route::Through("the objects differ in form, and a job has only one"));
            }
            if all_notices.is_empty() {
                all_notices = notices;
            }
        }
        let (mut job, _) = agreed.ok_or_else(|| Error::invalid("A load needs a source"))?;
        job.write_disposition = self.config.write_disposition;
        all_notices.extend((!is_checked).then(|| UNCHECKED.into()));
        Ok(Route::InPlace(job, all_notices))
    }

    pub(super) fn in_place(
        &mut self,
        config: LoadConfig,
        notices: Vec<String>,
        objects: &[Object],
    ) -> Result<Job> {
        let request = self.destination.prepare(self.client, self.config, &config)?;
        let mut job = self.ticket.run(&request)?;
        let mut report =
            job.statistics.loadbay.take().unwrap_or_else(|| self.explain(&job, &config, objects));
        report.notices.splice(..0, notices);
        job.statistics.loadbay = Some(report);
        Ok(job)
    }

    /// BigQuery says only where a bad row is, so the first few are fetched and read here.
    fn explain(&self, job: &Job, config: &LoadConfig, objects: &[Object]) -> LoadReport {
        let placed =
            job.status.errors.iter().filter(|it| number_after(it, "line_number: ").is_some());
        let explain = |error: &Error| -> Option<RowError> {
            let line = number_after(error, "line_number: ")?;
            let byte_offset = number_after(error, "byte_offset_to_start_of_line: ")?;
            let name = error.location.as_ref()?;
            let object = objects.iter().find(|object| object.uri().to_string() == *name)?;
            let range = byte_offset..byte_offset.saturating_add(HEAD_BYTES);
            let bytes = self.client.read_range(object, range).ok()?;
            let mut found = in_place::explain(config, name, &bytes)?;
            found.excerpt.line += line.saturating_sub(1);
            // In a gzip file the offset is not that of the stored bytes.
            let is_same = error.message.contains(&found.detail());
            is_same.then_some(RowError { line, byte_offset, ..found })
        };
        let row_errors = Vec::from_iter(placed.clone().take(EXPLAINED_ERRORS).filter_map(explain));
        let skipped = job.statistics.load.as_ref().map(|statistics| statistics.bad_records);
        LoadReport {
            notices: if row_errors.is_empty() { details(job).collect() } else { Vec::new() },
            bad_records: skipped.unwrap_or(placed.count() as u64),
            row_errors,
        }
    }
}

/// The first of a job's errors that say more than its result does.
pub(super) fn details(job: &Job) -> impl Iterator<Item = String> {
    let result = job.status.error_result.as_ref().map_or("", |error| &error.message);
    let errors = job.status.errors.iter().map(|error| error.message.clone());
    errors
        .filter(|message| !result.starts_with(message.trim_end_matches('.')))
        .take(EXPLAINED_ERRORS)
}

fn number_after(error: &Error, label: &str) -> Option<u64> {
    error.message.split_once(label)?.1.split(' ').next()?.parse().ok()
}
