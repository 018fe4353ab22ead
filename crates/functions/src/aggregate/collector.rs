//! Keeps the rows of each group until an aggregate can see them all.

use std::iter::{repeat_n, zip};
use std::mem;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, ListArray, StructArray, UInt64Array, new_empty_array,
};
use arrow::buffer::OffsetBuffer;
use arrow::compute::{concat, take, take_arrays};
use arrow::datatypes::{DataType, Field};
use datafusion::error::Result;
use datafusion::logical_expr::{EmitTo, GroupsAccumulator};

use super::frames::check_size;
use super::function::Definition;
use super::selection::{Selected, Stage};
use crate::to_datafusion;

/// Fewer rows than this are not worth weeding.
const MIN_WEEDED: usize = 1 << 14;

pub(super) struct Collector {
    definition: Arc<Definition>,
    /// The pieces of each column. There is always a first.
    pieces: Vec<Vec<ArrayRef>>,
    piece_bytes: usize,
    /// Each row's group.
    groups: Vec<usize>,
    group_count: usize,
    /// How many rows were left after those that cannot matter were last dropped.
    weeded: usize,
}

impl Collector {
    pub(super) fn new(definition: Arc<Definition>, types: &[DataType]) -> Self {
        let pieces = types.iter().map(|ty| vec![new_empty_array(ty)]).collect();
        Self { definition, pieces, piece_bytes: 0, groups: Vec::new(), group_count: 0, weeded: 0 }
    }

    /// A group's state has a list for each column.
    pub(super) fn state_type(column: &DataType) -> DataType {
        DataType::new_list(column.clone(), true)
    }

    /// Copies some rows of `columns`, each of which is given with its group.
    fn keep(
        &mut self,
        columns: &[ArrayRef],
        rows: impl Iterator<Item = (usize, usize)>,
    ) -> Result<()> {
        let rows = rows.map(|(row, group)| {
            self.groups.push(group);
            row as u64
        });
        let rows = UInt64Array::from(Vec::from_iter(rows));
        for (pieces, column) in zip(&mut self.pieces, columns) {
            let piece = without_spare_text(&take(column, &rows, None)?);
            self.piece_bytes += piece.get_array_memory_size();
            pieces.push(piece);
        }
        Ok(())
    }

    /// Drops the displaced rows whenever their number has doubled, which takes linear time in all.
    fn weed(&mut self) -> Result<()> {
        let threshold = 2 * self.weeded + self.group_count + MIN_WEEDED;
        if self.definition.selection.is_competitive() && self.groups.len() > threshold {
            let group_count = self.group_count;
            let Selected { columns, ranges } = self.emit(EmitTo::All, Stage::Partial)?;
            let rows = zip(ranges, 0..).flat_map(|(rows, group)| rows.map(move |row| (row, group)));
            self.keep(&columns, rows)?;
            (self.group_count, self.weeded) = (group_count, self.groups.len());
        }
        Ok(())
    }

    fn emit(&mut self, emit_to: EmitTo, stage: Stage) -> Result<Selected> {
        let whole = |pieces: &mut Vec<ArrayRef>| {
            let column = concat(&Vec::from_iter(pieces.iter().map(AsRef::as_ref)));
            pieces.truncate(1);
            column
        };
        let mut columns = self.pieces.iter_mut().map(whole).collect::<Result<Vec<_>, _>>()?;
        let mut groups = mem::take(&mut self.groups);
        let count = if let EmitTo::First(count) = emit_to { count } else { self.group_count };
        (self.piece_bytes, self.weeded) = (0, 0);
        self.group_count -= count;
        if self.group_count > 0 {
            let later =
                zip(0.., &groups).filter_map(|(row, it)| Some((row, it.checked_sub(count)?)));
            self.keep(&columns, later)?;
            let rows = zip(0.., &groups).filter_map(|(row, &group)| (group < count).then_some(row));
            let rows = UInt64Array::from(Vec::from_iter(rows));
            columns = take_arrays(&columns, &rows, None)?;
            groups.retain(|&group| group < count);
        }
        self.definition.selection.apply(&columns, &groups, count, stage).map_err(to_datafusion)
    }
}

impl GroupsAccumulator for Collector {
    fn update_batch(
        &mut self,
        columns: &[ArrayRef],
        groups: &[usize],
        filter: Option<&BooleanArray>,
        group_count: usize,
    ) -> Result<()> {
        self.group_count = group_count;
        match self.definition.selection.wanted_rows(columns, filter) {
            Some(rows) => self.keep(columns, rows.valid_indices().map(|row| (row, groups[row])))?,
            None => self.keep(columns, groups.iter().copied().enumerate())?,
        }
        self.weed()
    }

    fn merge_batch(
        &mut self,
        states: &[ArrayRef],
        groups: &[usize],
        group_count: usize,
    ) -> Result<()> {
        self.group_count = group_count;
        // The lists of one state are equally long, but their offsets need not be the same.
        let elements = |state: &ArrayRef| {
            let (lists, offsets) = (state.as_list::<i32>(), state.as_list::<i32>().value_offsets());
            lists.values().slice(offsets[0] as usize, (offsets[lists.len()] - offsets[0]) as usize)
        };
        let lengths = states[0].as_list::<i32>().offsets().lengths();
        let groups = zip(groups, lengths).flat_map(|(&group, length)| repeat_n(group, length));
        self.keep(&Vec::from_iter(states.iter().map(elements)), groups.enumerate())?;
        self.weed()
    }

    fn state(&mut self, emit_to: EmitTo) -> Result<Vec<ArrayRef>> {
        let Selected { columns, ranges } = self.emit(emit_to, Stage::Partial)?;
        states(columns, ranges.iter().map(ExactSizeIterator::len))
    }

    fn convert_to_state(
        &self,
        columns: &[ArrayRef],
        filter: Option<&BooleanArray>,
    ) -> Result<Vec<ArrayRef>> {
        let Some(wanted) = self.definition.selection.wanted_rows(columns, filter) else {
            return states(columns.to_vec(), repeat_n(1, columns[0].len()));
        };
        let rows = UInt64Array::from(Vec::from_iter(wanted.valid_indices().map(|row| row as u64)));
        let columns = take_arrays(columns, &rows, None)?;
        states(columns, wanted.iter().map(usize::from))
    }

    fn evaluate(&mut self, emit_to: EmitTo) -> Result<ArrayRef> {
        let Selected { columns, ranges } = self.emit(emit_to, Stage::Final)?;
        self.definition.reduce(&columns, &ranges).map_err(to_datafusion)
    }

    fn size(&self) -> usize {
        self.piece_bytes + self.groups.capacity() * size_of::<usize>()
    }
}

fn states(columns: Vec<ArrayRef>, lengths: impl Iterator<Item = usize>) -> Result<Vec<ArrayRef>> {
    check_size(columns[0].len(), columns[0].len()).map_err(to_datafusion)?;
    let offsets = OffsetBuffer::from_lengths(lengths);
    let lists = |column: ArrayRef| -> ArrayRef {
        let element = Arc::new(Field::new_list_field(column.data_type().clone(), true));
        Arc::new(ListArray::new(element, offsets.clone(), column, None))
    };
    Ok(columns.into_iter().map(lists).collect())
}

/// Rows taken from an array of strings keep all of its text alive, until they are copied.
fn without_spare_text(array: &ArrayRef) -> ArrayRef {
    match array.data_type() {
        DataType::Utf8View => Arc::new(array.as_string_view().gc()),
        DataType::BinaryView => Arc::new(array.as_binary_view().gc()),
        DataType::List(_) => {
            let (element, offsets, values, nulls) = array.as_list::<i32>().clone().into_parts();
            Arc::new(ListArray::new(element, offsets, without_spare_text(&values), nulls))
        }
        DataType::Struct(_) => {
            let (members, columns, nulls) = array.as_struct().clone().into_parts();
            Arc::new(StructArray::new(
                members,
                columns.iter().map(without_spare_text).collect(),
                nulls,
            ))
        }
        _ => Arc::clone(array),
    }
}
