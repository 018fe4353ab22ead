//! What the server says of the table that a load is for.

use jiff::Timestamp;
use loadbay_api::{Backend, CreateDisposition, Dataset, LoadConfig, Table, WriteDisposition};
use loadbay_load::{Loaded, refuse_expired, schema_change};
use loadbay_schema::{Arrangement, Bound, Error, ExpiredKeys, Reason, Result, Schema};
use reqwest::Method;
use serde_json::{Value, json};

use crate::{Client, Event, columns, lenient};

pub(super) struct Destination {
    /// Where the job is to run. Absent if that is for the server to say.
    pub(super) location: Option<String>,
    table: Option<Table>,
    /// The table as it came, with what Loadbay's own lack, such as policy tags and a key.
    whole: Value,
    /// Looked up only if there is no table.
    dataset: Option<Dataset>,
    lacks_dataset: bool,
}

impl Destination {
    pub(super) fn find(
        client: &Client,
        config: &LoadConfig,
        location: Option<&str>,
    ) -> Result<Self> {
        let name = config.destination_table.split_decorator().0;
        let answer = unless_missing(
            client.send(&client.table_call(Method::GET, &name, &[])?).map_err(Into::into),
        )?;
        let whole = answer.clone().unwrap_or_default();
        let table: Option<Table> = answer.map(lenient::read).transpose()?;
        let dataset = table.is_none().then(|| unless_missing(client.get_dataset(&name.dataset())));
        let (lacks_dataset, dataset) =
            (matches!(dataset, Some(Ok(None))), dataset.transpose()?.flatten());
        if table.is_none() && config.create_disposition == Some(CreateDisposition::CreateNever) {
            return Err(Error::not_found(format_args!("Table {name}")));
        }

        let found =
            table.as_ref().map(|it| &it.location).or(dataset.as_ref().map(|it| &it.location));
        let found = found.cloned().flatten();
        if let Some((given, found)) = location.zip(found.as_ref())
            && !given.eq_ignore_ascii_case(found)
        {
            return Err(Error::not_found(format_args!(
                "Dataset {} was not found in location {given}. It is in {found}, so leave out --location.",
                name.dataset()
            )));
        }
        let location = found.or(location.map(Into::into));
        Ok(Self { location, table, whole, dataset, lacks_dataset })
    }

    pub(super) fn schema(&self) -> Option<&Schema> {
        self.table.as_ref()?.schema.as_ref().filter(|schema| !schema.fields.is_empty())
    }

    pub(super) fn restricts_columns(&self) -> bool {
        columns::restricts_access(&self.whole["schema"])
    }

    /// `config` with the limits of the table's columns, to which BigQuery would round.
    pub(super) fn fit(&self, config: &LoadConfig) -> LoadConfig {
        let mut config = config.clone();
        let is_partition = config.destination_table.split_decorator().1.is_some();
        let mut replaces = config.write_disposition == Some(WriteDisposition::WriteTruncate);
        if replaces && is_partition {
            // The other partitions keep their columns.
            (replaces, config.write_disposition) =
                (false, Some(WriteDisposition::WriteTruncateData));
        }
        if let Some((schema, table)) =
            config.schema.as_mut().zip(self.schema()).filter(|_| !replaces)
        {
            schema.inherit_parameters(table);
        }
        config
    }

    /// Fails as the job would, so that nothing is sent in vain. `rows` is its schema, once known.
    pub(super) fn admit(&self, config: &LoadConfig, rows: Option<&Schema>) -> Result<()> {
        let name = &config.destination_table;
        let check_keys = || rows.map_or(Ok(()), |it| self.arrangement(config)?.check_columns(it));
        let Some(table) = &self.table else { return check_keys() };
        if let kind @ ("VIEW" | "EXTERNAL") = table.kind() {
            return Err(Error::wrong_kind(name, kind));
        }
        // The table's count says nothing of one partition.
        let has_rows = name.split_decorator().1.is_none() && table.num_rows > Some(0);
        match self.fit(config).write_disposition {
            Some(WriteDisposition::WriteTruncate) => check_keys(),
            Some(WriteDisposition::WriteEmpty) if has_rows => {
                Err(Error::duplicate(format_args!("Table {name}")))
            }
            _ => self.schema().zip(rows).map_or(Ok(()), |(columns, rows)| {
                let options = &config.schema_update_options;
                schema_change::merge(&table.table_reference, columns, rows, options).map(drop)
            }),
        }
    }

    fn arrangement(&self, config: &LoadConfig) -> Result<Arrangement> {
        let mut arrangement =
            self.table.as_ref().map_or(config.arrangement(), Table::arrangement)?;
        let default = self.dataset.as_ref().and_then(|it| it.default_partition_expiration_ms);
        arrangement.partition_expiration = arrangement.partition_expiration.or(default);
        Ok(arrangement)
    }

    /// The keys of rows that BigQuery would drop without a word.
    pub(super) fn expired_keys(&self, config: &LoadConfig) -> Result<Option<ExpiredKeys>> {
        Ok(self.arrangement(config)?.expired_keys(Timestamp::now().as_millisecond()))
    }

    /// Refuses an expired partition that the table's name or the `loaded` rows lead to, since not
    /// every such row can be a bad record.
    pub(super) fn refuse_expired(
        &self,
        config: &LoadConfig,
        loaded: Option<&Loaded>,
    ) -> Result<()> {
        let arrangement = self.arrangement(config)?;
        let Some(partitioning) = &arrangement.partitioning else { return Ok(()) };
        let decorator = config.destination_table.split_decorator().1;
        let mut partitions =
            Vec::from_iter(decorator.map(|id| partitioning.parse_id(id)).transpose()?);
        if let Some(Loaded { schema, files, .. }) = loaded
            && let Some(key) = partitioning.field().and_then(|name| schema.position(name))
        {
            partitions.extend(files.iter().filter_map(|file| match file.columns[key].range {
                Some((Bound::Integer(least), _)) => {
                    Some(partitioning.of_key(least.try_into().ok()?, schema.fields[key].ty))
                }
                _ => None,
            }));
        }
        let now = Timestamp::now().as_millisecond();
        partitions.into_iter().try_for_each(|it| refuse_expired(&arrangement, it, now))
    }

    /// Creates the dataset if `config` asks for that, and returns the configuration that runs `job`.
    pub(super) fn prepare(
        &self,
        client: &Client,
        config: &LoadConfig,
        job: &LoadConfig,
    ) -> Result<Value> {
        if self.lacks_dataset && config.loadbay.create_dataset == Some(true) {
            let (dataset_reference, location) =
                (config.destination_table.dataset(), self.location.clone());
            match client.insert_dataset(&Dataset {
                dataset_reference,
                location,
                ..Dataset::default()
            }) {
                Ok(Dataset { dataset_reference: name, location, .. }) => {
                    let place = location.map(|it| format!(" in {it}")).unwrap_or_default();
                    client.network.tell(Event::Note, &format!("Created dataset {name}{place}."));
                }
                Err(error) if error.reason == Reason::Duplicate => {}
                Err(error) => return Err(error),
            }
        }
        let mut load = json!(job);
        if !client.exact {
            // An overwrite takes away whatever its job does not state.
            if let Some(schema) = load.get_mut("schema") {
                columns::restore(schema, &self.whole["schema"]);
            }
            if job.write_disposition == Some(WriteDisposition::WriteTruncate)
                && let Some(name) = self.whole["encryptionConfiguration"]["kmsKeyName"].as_str()
            {
                // A job names a key, where a table may name one of its versions.
                let key = name.split("/cryptoKeyVersions/").next();
                load["destinationEncryptionConfiguration"] = json!({"kmsKeyName": key});
            }
        }
        Ok(json!({"load": load}))
    }
}

fn unless_missing<T>(found: Result<T>) -> Result<Option<T>> {
    match found {
        Err(error) if error.reason == Reason::NotFound => Ok(None),
        found => found.map(Some),
    }
}
