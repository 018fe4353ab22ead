//! Gives checksums to the pages of the `parquet` crate's writer, which has none.

use std::io::Write;

use bytes::Bytes;
use loadbay_csv::Heap;
use parquet::arrow::ArrowWriter;
use parquet::errors::{ParquetError, Result};
use parquet::file::writer::SerializedFileWriter;

use super::page::push_with_checksum;
use super::portable::EncodedChunk;

/// Moves the rows of `draft` to the end of `file`, which has the same schema.
pub(super) fn append_with_checksums(
    mut draft: ArrowWriter<Vec<u8>>,
    file: &mut SerializedFileWriter<impl Write + Send>,
) -> Result<()> {
    let metadata = draft.finish()?;
    for (number, group) in metadata.row_groups().iter().enumerate() {
        let (index, mut copy) = (metadata.page_index_for_row_group(number), file.next_row_group()?);
        for (position, column) in group.columns().iter().enumerate() {
            let mut pages = Heap::default();
            let push = |start: i64, end: i64, pages: &mut Heap| {
                push_with_checksum(&draft.inner()[start as usize..end as usize], pages);
            };
            if let Some(start) = column.dictionary_page_offset() {
                push(start, column.data_page_offset(), &mut pages);
            }
            let data_offset = pages.len() as i64;
            let missing = || ParquetError::General("the places of the pages are unknown".into());
            for page in index.offset_index(position).ok_or_else(missing)?.page_locations() {
                push(page.offset, page.offset + i64::from(page.compressed_page_size), &mut pages);
            }
            let len = pages.len() as i64;
            let metadata = (column.clone().into_builder())
                .set_dictionary_page_offset((data_offset > 0).then_some(0))
                .set_data_page_offset(data_offset)
                .set_total_compressed_size(len)
                .set_total_uncompressed_size(
                    column.uncompressed_size() + len - column.compressed_size(),
                );
            let (bytes, rows) = (Bytes::copy_from_slice(pages.as_slice()), group.num_rows() as u64);
            EncodedChunk { bytes, metadata: metadata.build()?, rows }
                .append_to_row_group(&mut copy)?;
        }
        copy.close()?;
    }
    Ok(())
}
