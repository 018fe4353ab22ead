//! Aggregates that remember a fixed amount about a group, however many rows it has.

use std::iter::zip;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, FixedSizeBinaryArray};
use arrow::datatypes::DataType;
use datafusion::error::Result;
use datafusion::logical_expr::{EmitTo, GroupsAccumulator};

use super::frames::results;
use super::function::{Definition, Groups};
use super::state::State;
use super::{Aggregate, Frames, Shortcut};
use crate::values::{Input, Output};
use crate::{Fallible, to_datafusion};

/// What an aggregate remembers of some rows, in any order. NULLs never reach it.
pub(super) trait Fold: State + Clone + Default + Send + Sync + 'static {
    type Item: for<'a> Input<'a>;

    fn add(&mut self, item: Self::Item);
    fn merge(&mut self, other: &Self);
}

#[derive(Clone)]
pub(super) struct Folding {
    pub(super) state: DataType,
    pub(super) start: Arc<dyn Fn(Arc<Definition>) -> Groups + Send + Sync>,
}

/// The aggregate that gives what `finish` makes of an `F`.
pub(super) fn folding<F: Fold, R: Output>(
    finish: impl Fn(&F) -> Fallible<Option<R>> + Copy + Send + Sync + 'static,
) -> Aggregate {
    let start = move |definition: Arc<Definition>| -> Groups {
        let (returns, safe) = (definition.returns.clone(), definition.safe);
        let finish = move |folds: &[F]| results(folds.iter().map(finish), &returns, safe);
        Box::new(Folds { definition, folds: Vec::new(), finish: Box::new(finish) })
    };
    let reduce = move |frames: Frames<'_>| {
        let (read, mut queue) = (F::Item::reader(frames.columns), Queue::<F>::default());
        frames.map(|frame| finish(&queue.advance(frame, &read)))
    };
    let folding =
        Folding { state: DataType::FixedSizeBinary(F::WIDTH as i32), start: Arc::new(start) };
    Aggregate { shortcut: Some(Shortcut::Fold(folding)), ..Aggregate::new(reduce) }
}

/// The fold of a moving frame. It adds each row at most twice and never subtracts one, which
/// rounding and infinities would not survive.
#[derive(Default)]
struct Queue<F> {
    /// The nth is the fold of the n + 1 rows before `newer`.
    older: Vec<F>,
    newer: Range<usize>,
    fold_of_newer: F,
}

impl<F: Fold> Queue<F> {
    fn advance(&mut self, frame: Range<usize>, read: impl Fn(usize) -> F::Item) -> F {
        if frame.start > self.newer.start {
            let mut fold = F::default();
            self.older.clear();
            self.older.extend((frame.start..self.newer.end).rev().map(|row| {
                fold.add(read(row));
                fold.clone()
            }));
            let middle = self.newer.end.max(frame.start);
            (self.newer, self.fold_of_newer) = (middle..middle, F::default());
        }
        (self.newer.end..frame.end).for_each(|row| self.fold_of_newer.add(read(row)));
        self.newer.end = frame.end;
        let mut fold = self.fold_of_newer.clone();
        if let Some(nth) = (self.newer.start - frame.start).checked_sub(1) {
            fold.merge(&self.older[nth]);
        }
        fold
    }
}

type Finish<F> = dyn Fn(&[F]) -> Fallible<ArrayRef> + Send + Sync;

/// A fold for each group.
struct Folds<F> {
    definition: Arc<Definition>,
    folds: Vec<F>,
    finish: Box<Finish<F>>,
}

fn states<F: Fold>(folds: impl ExactSizeIterator<Item = F>) -> Vec<ArrayRef> {
    let mut bytes = vec![0; folds.len() * F::WIDTH];
    zip(folds, bytes.chunks_exact_mut(F::WIDTH)).for_each(|(fold, mut out)| fold.write(&mut out));
    vec![Arc::new(FixedSizeBinaryArray::new(F::WIDTH as i32, bytes.into(), None))]
}

impl<F: Fold> GroupsAccumulator for Folds<F> {
    fn update_batch(
        &mut self,
        values: &[ArrayRef],
        groups: &[usize],
        filter: Option<&BooleanArray>,
        group_count: usize,
    ) -> Result<()> {
        self.folds.resize_with(group_count, F::default);
        let read = F::Item::reader(values);
        match (self.definition.selection.wanted_rows(values, filter), self.folds.as_mut_slice()) {
            (Some(rows), folds) => {
                rows.valid_indices().for_each(|row| folds[groups[row]].add(read(row)))
            }
            (None, [only]) => {
                // A local fold stays in registers.
                let mut fold = F::default();
                (0..groups.len()).for_each(|row| fold.add(read(row)));
                only.merge(&fold);
            }
            (None, folds) => zip(0.., groups).for_each(|(row, &group)| folds[group].add(read(row))),
        }
        Ok(())
    }

    fn merge_batch(
        &mut self,
        states: &[ArrayRef],
        groups: &[usize],
        group_count: usize,
    ) -> Result<()> {
        self.folds.resize_with(group_count, F::default);
        let states = states[0].as_fixed_size_binary().value_data().chunks_exact(F::WIDTH);
        zip(groups, states)
            .for_each(|(&group, mut state)| self.folds[group].merge(&F::read(&mut state)));
        Ok(())
    }

    fn state(&mut self, emit_to: EmitTo) -> Result<Vec<ArrayRef>> {
        Ok(states(emit_to.take_needed(&mut self.folds).into_iter()))
    }

    fn convert_to_state(
        &self,
        values: &[ArrayRef],
        filter: Option<&BooleanArray>,
    ) -> Result<Vec<ArrayRef>> {
        let (read, wanted) =
            (F::Item::reader(values), self.definition.selection.wanted_rows(values, filter));
        Ok(states((0..values[0].len()).map(|row| {
            let mut fold = F::default();
            if wanted.as_ref().is_none_or(|wanted| wanted.is_valid(row)) {
                fold.add(read(row));
            }
            fold
        })))
    }

    fn evaluate(&mut self, emit_to: EmitTo) -> Result<ArrayRef> {
        (self.finish)(&emit_to.take_needed(&mut self.folds)).map_err(to_datafusion)
    }

    /// What a fold holds on the heap is no larger than its state.
    fn size(&self) -> usize {
        self.folds.capacity() * size_of::<F>().max(F::WIDTH)
    }
}
