//! Opens data files wherever they are, and reads them on the thread that decodes them.
//!
//! An object store's paths cannot spell every folder name, and it hands each read to another
//! thread, which costs more than a read from the page cache.

use std::collections::HashMap;
use std::fmt::Display;
use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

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
use loadbay_schema::{StoredFile, TableFile};

use super::decimals;

pub(super) fn locate(file: &StoredFile) -> PartitionedFile {
    let name = file.path.file_name().unwrap_or_default().to_string_lossy();
    PartitionedFile::new(name, file.file_bytes).with_extension(file.path.clone())
}

/// How many footers of a table are kept for a statement. A table with more files has enough of them
/// for each core to read its own.
pub(super) const KEPT_FOOTERS: usize = 16;

/// A file's footer, parsed by the first to ask for it.
type Footer = Arc<OnceLock<Result<Arc<ParquetMetaData>, String>>>;

/// Opens each file at the path that [`locate`] gave it.
#[derive(Debug)]
pub(super) struct FolderReaders {
    footers: HashMap<PathBuf, Footer>,
}

impl FolderReaders {
    pub(super) fn new(files: &[TableFile]) -> Self {
        let paths = files.iter().take(KEPT_FOOTERS).map(|it| it.file.path.clone());
        Self { footers: paths.map(|path| (path, Footer::default())).collect() }
    }

    pub(super) fn open(&self, path: &Path) -> ParquetResult<Reader> {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let file = File::open(path).map_err(|cause| in_file(&name, cause))?;
        Ok(Reader { file, name, footer: self.footers.get(path).cloned().unwrap_or_default() })
    }
}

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
        Ok(Box::new(self.open(path)?))
    }
}

fn in_file(name: &str, cause: impl Display) -> ParquetError {
    ParquetError::General(format!("{name}: {cause}"))
}

pub(super) struct Reader {
    file: File,
    name: String,
    footer: Footer,
}

impl Reader {
    pub(super) fn footer(&self) -> ParquetResult<Arc<ParquetMetaData>> {
        let parse = || self.parse_footer().map(Arc::new).map_err(|cause| cause.to_string());
        self.footer.get_or_init(parse).clone().map_err(|cause| in_file(&self.name, cause))
    }

    /// Column chunks take their types from the schema as they are parsed, so another schema needs
    /// another pass.
    fn parse_footer(&self) -> ParquetResult<ParquetMetaData> {
        let stored = ParquetMetaDataReader::new().parse_and_finish(&self.file)?;
        let Some(schema) = decimals::as_bytes(&stored)? else { return Ok(stored) };
        let options = ParquetMetaDataOptions::new().with_schema(schema);
        ParquetMetaDataReader::new()
            .with_metadata_options(Some(options))
            .parse_and_finish(&self.file)
    }
}

impl AsyncFileReader for Reader {
    fn get_bytes(&mut self, range: Range<u64>) -> BoxFuture<'_, ParquetResult<Bytes>> {
        let length = range.end.saturating_sub(range.start) as usize;
        ready(ChunkReader::get_bytes(&self.file, range.start, length)).boxed()
    }

    fn get_metadata<'a>(
        &'a mut self,
        _options: Option<&'a ArrowReaderOptions>,
    ) -> BoxFuture<'a, ParquetResult<Arc<ParquetMetaData>>> {
        ready(self.footer()).boxed()
    }
}
