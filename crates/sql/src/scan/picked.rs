//! Reads a few rows of a table, whose places another plan finds.

use std::sync::Arc;

use arrow::array::{AsArray, RecordBatch};
use arrow::datatypes::{Int64Type, Schema};
use datafusion::catalog::TableProvider;
use datafusion::common::project_schema;
use datafusion::datasource::physical_plan::parquet::ParquetRowSelection;
use datafusion::error::Result;
use datafusion::parquet::arrow::arrow_reader::RowSelection;
use datafusion::physical_plan::ExecutionPlan;
use futures::{StreamExt, TryFutureExt, TryStreamExt};

use super::StoredTable;
use crate::run::{self, Planned};

/// The positions of a row's file in the table, and of the row in that file.
type Place = (usize, usize);

impl StoredTable {
    pub(super) fn picked(
        &self,
        places: &Planned,
        projection: Option<&[usize]>,
        cores: usize,
    ) -> Result<Arc<dyn TableProvider>> {
        let schema = project_schema(&self.schema(), projection.as_ref())?;
        let parts = (self.clone(), places.clone(), projection.map(<[usize]>::to_vec));
        run::produced(Schema::clone(&schema), move |_| {
            let (table, places, projection) = parts.clone();
            let rows = async move {
                let found: Vec<_> = places.run()?.try_collect().await?;
                let scan = table.scan_places(&sorted(&found), projection.as_deref(), cores)?;
                places.run_instead(scan)
            };
            rows.try_flatten_stream().boxed()
        })
    }

    fn scan_places(
        &self,
        places: &[Place],
        projection: Option<&[usize]>,
        cores: usize,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let mut scans = Vec::new();
        for share in places.chunks(places.len().div_ceil(cores).max(1)) {
            let files = share.chunk_by(|a, b| a.0 == b.0).map(|places| {
                let file = &self.files[places[0].0];
                let rows = places.iter().map(|&(_, row)| row..row + 1);
                let rows = RowSelection::from_consecutive_ranges(rows, file.file.rows as usize);
                Ok((file, self.locate(file)?.with_extension(ParquetRowSelection::new(rows))))
            });
            scans.push(self.scan_files(files.collect::<Result<_>>()?, projection)?);
        }
        self.union(scans, projection)
    }
}

fn sorted(batches: &[RecordBatch]) -> Vec<Place> {
    let mut places = Vec::new();
    for batch in batches {
        let [files, rows] = [0, 1].map(|at| batch.column(at).as_primitive::<Int64Type>().values());
        places.extend(files.iter().zip(rows).map(|(&file, &row)| (file as usize, row as usize)));
    }
    places.sort_unstable();
    places
}
