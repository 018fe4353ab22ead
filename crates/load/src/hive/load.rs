//! A load of any format, with the keys as further columns.

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use arrow::array::RecordBatch;
use loadbay_api::{HiveOptions, LoadConfig, LoadReport, WriteDisposition};
use loadbay_schema::{Error, ExpiredKeys, Result, Schema, StoredFile};

use super::Hive;
use crate::format::Run;
use crate::stream::FileRows;
use crate::{BatchWriter, LoadPlan};

/// The files are planned for only once their names have told which columns are keys.
#[derive(Debug)]
pub(crate) struct HiveLoad {
    hive: Hive,
    /// Without its Hive options.
    config: LoadConfig,
    table: Option<Schema>,
    pub(crate) expired: Option<ExpiredKeys>,
}

impl HiveLoad {
    pub(crate) fn plan(
        config: &LoadConfig,
        options: &HiveOptions,
        table: Option<&Schema>,
        exact: bool,
    ) -> Result<Self> {
        if options.require_partition_filter == Some(true) {
            return Err(Error::unsupported("requirePartitionFilter in a load's Hive options"));
        }
        let config = LoadConfig { hive_partitioning_options: None, ..config.clone() };
        LoadPlan::new(&config, table, exact)?;
        Ok(Self { hive: Hive::new(options, exact)?, config, table: table.cloned(), expired: None })
    }

    pub(crate) fn run(
        &self,
        run: &Run<'_>,
        rejects: Option<&Path>,
        report: &mut LoadReport,
    ) -> Result<(Schema, Vec<StoredFile>)> {
        let replaces = self.config.write_disposition == Some(WriteDisposition::WriteTruncate);
        let known = [self.config.schema.as_ref(), self.table.as_ref().filter(|_| !replaces)];
        let known = known.into_iter().flatten().flat_map(|schema| schema.fields.clone()).collect();
        let keys = self.hive.keys(run.sources, Some(&Schema { fields: known }))?;
        let own = |schema: &Schema| keys.remove_from(schema);
        let config =
            LoadConfig { schema: self.config.schema.as_ref().map(own), ..self.config.clone() };
        let mut plan =
            LoadPlan::new(&config, self.table.as_ref().map(own).as_ref(), self.hive.exact)?;
        plan.refuse_expired(self.expired.clone());

        // There come to be as many writers as threads that write at once.
        let idle = Mutex::new(Vec::new());
        let lock = || idle.lock().unwrap_or_else(PoisonError::into_inner);
        let write = |FileRows { file, schema, mut columns, rows }: FileRows<'_>| {
            let taken = lock().pop();
            let (mut writer, arrow) = match taken {
                Some(taken) => taken,
                None => {
                    let schema = keys.append_to(schema)?;
                    (BatchWriter::new(&schema, run.new_file)?, schema.arrow())
                }
            };
            for key in 0..keys.fields.len() {
                columns.push(keys.repeat(key, file, rows)?);
            }
            writer
                .write(&RecordBatch::try_new(arrow.clone(), columns).map_err(Error::internal)?)?;
            lock().push((writer, arrow));
            Ok(())
        };
        let outcome = plan.run_with(&Run { receiver: Some(&write), ..*run }, rejects);
        *report = outcome.report;
        let schema = keys.append_to(&outcome.result?.schema)?;
        let writers = std::mem::take(&mut *lock());
        let files = writers.into_iter().map(|(writer, _)| writer.finish());
        Ok((schema, files.collect::<Result<Vec<_>>>()?.concat()))
    }
}
