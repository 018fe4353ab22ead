//! What `ls` and `show` say about each kind of thing.

use loadbay_api::{
    Bucket, Dataset, ExternalConfig, Job, JobState, RangePartitioning, Routine, Table,
};
use loadbay_schema::Field;
use serde::Serialize;

use super::Cell;

/// Its JSON is Google's; the other formats print its properties.
pub(crate) trait Describe: Serialize + Sized {
    fn properties() -> Vec<Property<Self>>;
}

pub(crate) struct Property<T> {
    pub(super) name: &'static str,
    pub(super) cell: fn(&T) -> Cell,
    /// Whether a listing for people has room for it.
    pub(super) is_listed: bool,
}

impl<T> Property<T> {
    pub(crate) fn listed(name: &'static str, cell: fn(&T) -> Cell) -> Self {
        Self { name, cell, is_listed: true }
    }

    pub(crate) fn detail(name: &'static str, cell: fn(&T) -> Cell) -> Self {
        Self { name, cell, is_listed: false }
    }
}

pub(crate) fn text(text: &Option<String>) -> Cell {
    Cell::maybe(text.as_ref(), Cell::text)
}

impl Describe for Dataset {
    fn properties() -> Vec<Property<Self>> {
        vec![
            Property::listed("Dataset", |d| Cell::text(&d.dataset_reference.dataset_id)),
            Property::detail("Project", |d| Cell::text(&d.dataset_reference.project_id)),
            Property::detail("Description", |d| text(&d.description)),
            Property::listed("Location", |d| text(&d.location)),
            Property::listed("Table expiration", |d| {
                Cell::maybe(d.default_table_expiration_ms, Cell::Duration)
            }),
            Property::detail("Partition expiration", |d| {
                Cell::maybe(d.default_partition_expiration_ms, Cell::Duration)
            }),
            Property::listed("Created", |d| Cell::maybe(d.creation_time, Cell::Time)),
            Property::detail("Modified", |d| Cell::maybe(d.last_modified_time, Cell::Time)),
        ]
    }
}

impl Describe for Table {
    fn properties() -> Vec<Property<Self>> {
        vec![
            Property::listed("Table", |t| Cell::text(&t.table_reference.table_id)),
            Property::detail("Dataset", |t| Cell::text(&t.table_reference.dataset())),
            Property::detail("Description", |t| text(&t.description)),
            Property::listed("Rows", |t| Cell::maybe(t.num_rows, Cell::Count)),
            Property::listed("Size", |t| Cell::maybe(t.num_bytes, Cell::Bytes)),
            Property::detail("Source format", |t| {
                let format =
                    |it: &ExternalConfig| Cell::text(&it.source_format.as_deref().unwrap_or("CSV"));
                Cell::maybe(t.external_data_configuration.as_ref(), format)
            }),
            Property::detail("Source URIs", |t| {
                let uris = |it: &ExternalConfig| Cell::Text(it.source_uris.join(","));
                Cell::maybe(t.external_data_configuration.as_ref(), uris)
            }),
            Property::detail("Stored size", |t| {
                Cell::maybe(t.num_total_physical_bytes, Cell::Bytes)
            }),
            Property::detail("Location", |t| text(&t.location)),
            Property::detail("Created", |t| Cell::maybe(t.creation_time, Cell::Time)),
            Property::listed("Modified", |t| Cell::maybe(t.last_modified_time, Cell::Time)),
            Property::listed("Expires", |t| Cell::maybe(t.expiration_time, Cell::Time)),
            Property::detail("Partitioned by", |t| Cell::maybe(partitioning(t), Cell::Text)),
            Property::detail("Partitions", |t| Cell::maybe(t.num_partitions, Cell::Count)),
            Property::detail("Partition expiration", |t| {
                Cell::maybe(
                    t.time_partitioning.as_ref().and_then(|it| it.expiration_ms),
                    Cell::Duration,
                )
            }),
            Property::detail("Partition filter", |t| {
                Cell::maybe(t.require_partition_filter.filter(|&it| it), |_| {
                    Cell::text(&"required")
                })
            }),
            Property::detail("Clustered by", |t| {
                Cell::maybe(t.clustering.as_ref(), |it| Cell::Text(it.fields.join(", ")))
            }),
            Property::listed("Type", |t| Cell::text(&t.kind())),
            Property::detail("View", |t| Cell::maybe(t.view.as_ref(), |it| Cell::text(&it.query))),
        ]
    }
}

fn partitioning(table: &Table) -> Option<String> {
    if let Some(RangePartitioning { field, range }) = &table.range_partitioning {
        return Some(format!(
            "{field}, from {} to {} by {}",
            range.start, range.end, range.interval
        ));
    }
    let by_time = table.time_partitioning.as_ref()?;
    let field = by_time.field.as_deref().unwrap_or("_PARTITIONTIME");
    Some(format!("{field}, by {}", by_time.period.name()))
}

impl Describe for Routine {
    fn properties() -> Vec<Property<Self>> {
        vec![
            Property::listed("Routine", |r| Cell::text(&r.routine_reference.routine_id)),
            Property::detail("Dataset", |r| Cell::text(&r.routine_reference.dataset())),
            Property::listed("Type", |r| Cell::text(&r.routine_type)),
            Property::detail("Description", |r| text(&r.description)),
            Property::detail("Arguments", |r| {
                Cell::Text(Vec::from_iter(r.arguments.iter().map(|it| &*it.name)).join(", "))
            }),
            Property::detail("Body", |r| Cell::text(&r.definition_body)),
            Property::detail("Created", |r| Cell::maybe(r.creation_time, Cell::Time)),
            Property::listed("Modified", |r| Cell::maybe(r.last_modified_time, Cell::Time)),
        ]
    }
}

impl Describe for Field {
    fn properties() -> Vec<Property<Self>> {
        vec![
            Property::listed("Column", |f| Cell::text(&f.name)),
            Property::listed("Type", |f| Cell::Text(f.type_text())),
            Property::listed("Mode", |f| Cell::text(&f.mode.name())),
            Property::listed("Description", |f| text(&f.description)),
            Property::listed("Default", |f| text(&f.default)),
        ]
    }
}

impl Describe for Job {
    fn properties() -> Vec<Property<Self>> {
        vec![
            Property::listed("Job", |j| Cell::text(&j.job_reference.job_id)),
            Property::listed("Type", |j| Cell::Text(j.configuration.job_type.to_lowercase())),
            Property::listed("State", |j| {
                Cell::text(&match (j.status.state, &j.status.error_result) {
                    (JobState::Pending, _) => "PENDING",
                    (JobState::Running, _) => "RUNNING",
                    (JobState::Done, None) => "SUCCESS",
                    (JobState::Done, Some(_)) => "FAILURE",
                })
            }),
            Property::detail("Location", |j| text(&j.job_reference.location)),
            Property::listed("Started", |j| Cell::maybe(j.statistics.start_time, Cell::Time)),
            Property::listed("Duration", |j| {
                let times = j.statistics.start_time.zip(j.statistics.end_time);
                Cell::maybe(times, |(start, end)| Cell::Duration(end - start))
            }),
            Property::detail("Query", |j| {
                Cell::maybe(j.configuration.query.as_ref(), |q| Cell::text(&q.query))
            }),
            Property::detail("Sources", |j| {
                let load = j.configuration.load.as_ref().filter(|l| !l.source_uris.is_empty());
                Cell::maybe(load, |l| Cell::Text(l.source_uris.join(",")))
            }),
            Property::detail("Destinations", |j| {
                Cell::maybe(j.configuration.extract.as_ref(), |e| {
                    Cell::Text(e.destination_uris.join(","))
                })
            }),
            Property::listed("Table", |j| {
                Cell::maybe(j.configuration.load.as_ref(), |l| Cell::text(&l.destination_table))
            }),
            Property::detail("Input files", |j| {
                Cell::maybe(j.statistics.load.as_ref(), |l| Cell::Count(l.input_files))
            }),
            Property::detail("Input size", |j| {
                Cell::maybe(j.statistics.load.as_ref(), |l| Cell::Bytes(l.input_file_bytes))
            }),
            Property::detail("Rows", |j| {
                Cell::maybe(j.statistics.load.as_ref(), |l| Cell::Count(l.output_rows))
            }),
            Property::detail("Bad rows", |j| {
                Cell::maybe(j.statistics.load.as_ref(), |l| Cell::Count(l.bad_records))
            }),
            Property::detail("Processed", |j| {
                Cell::maybe(j.statistics.query.as_ref(), |q| Cell::Bytes(q.total_bytes_processed))
            }),
        ]
    }
}

impl Describe for Bucket {
    fn properties() -> Vec<Property<Self>> {
        vec![
            Property::listed("Bucket", |b| Cell::text(&b.uri())),
            Property::listed("Location", |b| text(&b.location)),
            Property::listed("Created", |b| {
                Cell::maybe(b.time_created, |time| Cell::Time(time.as_millisecond()))
            }),
        ]
    }
}
