//! Opens data files wherever they are.
//!
//! An object store's paths cannot spell every folder name, but its root can be any folder. So a
//! file travels as its bare name, with a store rooted beside it.

use std::sync::Arc;

use datafusion::common::internal_datafusion_err;
use datafusion::datasource::listing::PartitionedFile;
use datafusion::datasource::physical_plan::ParquetFileReaderFactory;
use datafusion::datasource::physical_plan::parquet::DefaultParquetFileReaderFactory;
use datafusion::error::Result;
use datafusion::object_store::local::LocalFileSystem;
use datafusion::object_store::path::Path;
use datafusion::parquet::arrow::async_reader::AsyncFileReader;
use datafusion::physical_plan::metrics::ExecutionPlanMetricsSet;
use loadbay_schema::StoredFile;

pub(super) fn locate(file: &StoredFile) -> Result<PartitionedFile> {
    let name = file.path.file_name().and_then(|name| name.to_str());
    let (folder, name) = (file.path.parent().zip(name))
        .ok_or_else(|| internal_datafusion_err!("{:?} is not a data file's path", file.path))?;
    let store = LocalFileSystem::new_with_prefix(folder)?;
    let mut located = PartitionedFile::new("", file.file_bytes);
    located.object_meta.location = Path::parse(name)?;
    Ok(located.with_extension(DefaultParquetFileReaderFactory::new(Arc::new(store))))
}

/// Opens each file through the store that [`locate`] gave it.
#[derive(Debug)]
pub(super) struct FolderReaders;

impl ParquetFileReaderFactory for FolderReaders {
    fn create_reader(
        &self,
        partition: usize,
        file: PartitionedFile,
        metadata_size_hint: Option<usize>,
        metrics: &ExecutionPlanMetricsSet,
    ) -> Result<Box<dyn AsyncFileReader + Send>> {
        file.extension::<DefaultParquetFileReaderFactory>()
            .ok_or_else(|| internal_datafusion_err!("{} has no store", file.path()))?
            .create_reader(partition, file.clone(), metadata_size_hint, metrics)
    }
}
