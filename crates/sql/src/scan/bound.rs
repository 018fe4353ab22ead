//! What the ranges of row groups tell about the first rows of a sort, before any row is read.

use arrow::datatypes::DataType;
use datafusion::parquet::file::statistics::{Statistics, ValueStatistics};
use datafusion::scalar::ScalarValue;
use loadbay_schema::TableFile;

use super::StoredTable;
use super::folder::{FolderReaders, KEPT_FOOTERS};

impl StoredTable {
    /// A value of `column` that at least `count` rows equal or come before.
    pub(crate) fn bound(&self, column: usize, ascends: bool, count: usize) -> Option<ScalarValue> {
        let ty = self.schema.file_schema().fields().get(column)?.data_type();
        let is_plain = ty.is_temporal() || matches!(ty, DataType::Int64 | DataType::Float64);
        if !is_plain || self.may_hold_nan(column) && ty.is_floating() {
            return None;
        }
        // Any of the files give a true bound, and the scan needs these footers anyway.
        let files = self.files.iter().take(KEPT_FOOTERS);
        let mut firsts = Vec::from_iter(
            files.filter_map(|it| firsts(&self.readers, it, column, ascends)).flatten(),
        );
        firsts.sort_by(|a, b| a.try_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
        if !ascends {
            firsts.reverse();
        }
        firsts.get(count.checked_sub(1)?)?.cast_to(ty).ok()
    }
}

/// The value that comes first in each row group. A damaged file is left for its scan to report.
fn firsts(
    readers: &FolderReaders,
    file: &TableFile,
    column: usize,
    ascends: bool,
) -> Option<Vec<ScalarValue>> {
    fn first<T: Copy + Into<ScalarValue>>(
        range: &ValueStatistics<T>,
        ascends: bool,
    ) -> Option<ScalarValue> {
        (if ascends { range.min_opt() } else { range.max_opt() }).map(|&value| value.into())
    }
    let position = (*file.positions.get(column)?)?;
    let footer = readers.open(&file.file.path).ok()?.footer().ok()?;
    let schema = footer.file_metadata().schema_descr();
    let leaf = (0..schema.num_columns()).find(|&it| schema.get_column_root_idx(it) == position)?;
    let firsts =
        footer.row_groups().iter().filter_map(|it| match it.column(leaf).statistics()? {
            Statistics::Int32(range) => first(range, ascends),
            Statistics::Int64(range) => first(range, ascends),
            Statistics::Double(range) => first(range, ascends),
            _ => None,
        });
    Some(firsts.collect())
}
