//! Opens data files wherever they are, and reads them on the thread that decodes them.
//!
//! An object store's paths cannot spell every folder name, and it hands each read to another
//! thread, which costs more than a read from the page cache.

use std::fmt::Display;
use std::fs::File;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;
use datafusion::common::internal_datafusion_err;
use datafusion::datasource::listing::PartitionedFile;
use datafusion::datasource::physical_plan::ParquetFileReaderFactory;
use datafusion::error::Result;
use datafusion::parquet::arrow::arrow_reader::ArrowReaderOptions;
use datafusion::parquet::arrow::async_reader::AsyncFileReader;
use datafusion::parquet::errors::{ParquetError, Result as ParquetResult};
use datafusion::parquet::file::metadata::{
    ParquetMetaData, ParquetMetaDataOptions, ParquetMetaDataReader,
};
use datafusion::parquet::file::reader::ChunkReader;
use datafusion::physical_plan::metrics::ExecutionPlanMetricsSet;
use futures::FutureExt;
use futures::future::{BoxFuture, ready};
use loadbay_schema::StoredFile;

use super::decimals;

pub(super) fn locate(file: &StoredFile) -> PartitionedFile {
    let name = file.path.file_name().unwrap_or_default().to_string_lossy();
    PartitionedFile::new(name, file.file_bytes).with_extension(file.path.clone())
}

/// Opens each file at the path that [`locate`] gave it.
#[derive(Debug)]
pub(super) struct FolderReaders;

impl ParquetFileReaderFactory for FolderReaders {
    fn create_reader(
        &self,
        _partition: usize,
        file: PartitionedFile,
        _metadata_size_hint: Option<usize>,
        _metrics: &ExecutionPlanMetricsSet,
    ) -> Result<Box<dyn AsyncFileReader + Send>> {
        let path = file.extension::<PathBuf>();
        let path = path.ok_or_else(|| internal_datafusion_err!("{} has no path", file.path()))?;
        let name = file.path().to_string();
        let file = File::open(path).map_err(|cause| in_file(&name, cause))?;
        Ok(Box::new(Reader { file, name }))
    }
}

fn in_file(name: &str, cause: impl Display) -> ParquetError {
    ParquetError::General(format!("{name}: {cause}"))
}

struct Reader {
    file: File,
    name: String,
}

impl Reader {
    fn footer(&self, options: Option<&ArrowReaderOptions>) -> ParquetResult<ParquetMetaData> {
        let reader = || ParquetMetaDataReader::new().with_arrow_reader_options(options);
        let stored = reader().parse_and_finish(&self.file)?;
        let Some(schema) = decimals::as_bytes(&stored)? else { return Ok(stored) };
        let options = ParquetMetaDataOptions::new().with_schema(schema);
        reader().with_metadata_options(Some(options)).parse_and_finish(&self.file)
    }
}

impl AsyncFileReader for Reader {
    fn get_bytes(&mut self, range: Range<u64>) -> BoxFuture<'_, ParquetResult<Bytes>> {
        let length = range.end.saturating_sub(range.start) as usize;
        ready(ChunkReader::get_bytes(&self.file, range.start, length)).boxed()
    }

    fn get_metadata<'a>(
        &'a mut self,
        options: Option<&'a ArrowReaderOptions>,
    ) -> BoxFuture<'a, ParquetResult<Arc<ParquetMetaData>>> {
        let footer = self.footer(options).map_err(|cause| in_file(&self.name, cause));
        ready(footer.map(Arc::new)).boxed()
    }
}
