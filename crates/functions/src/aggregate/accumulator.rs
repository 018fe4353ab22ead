//! Runs a [`Fold`] as a DataFusion aggregate, with and without groups and DISTINCT.

use std::borrow::Borrow;
use std::fmt;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, LargeBinaryBuilder};
use arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::error::Result;
use datafusion::logical_expr::function::{AccumulatorArgs, StateFieldsArgs};
use datafusion::logical_expr::{
    Accumulator, AggregateUDF, AggregateUDFImpl, EmitTo, GroupsAccumulator, Signature, Volatility,
};
use datafusion::scalar::ScalarValue;
use loadbay_schema::Type;

use super::Fold;
use super::distinct::Distinct;
use crate::values::{Input, Output};
use crate::{Fallible, to_datafusion};

/// The aggregate that gives what `finish` makes of each group's `F`.
///
/// `name` tells aggregates apart. It must not be one of DataFusion's, whose optimizer assumes that
/// anything called `sum` can be summed again.
pub(super) fn aggregate<F: Fold, R: Output>(
    name: impl Into<String>,
    returns: Type,
    finish: impl Fn(&F) -> Fallible<Option<R>> + Copy + Send + Sync + 'static,
) -> Arc<AggregateUDF> {
    let start = move |distinct| -> Box<dyn Accumulators> {
        if distinct {
            Box::new(Groups::new(returns, move |values: &Distinct<F>| finish(&values.fold())))
        } else {
            Box::new(Groups::new(returns, finish))
        }
    };
    let signature = Signature::any(1, Volatility::Immutable);
    Arc::new(Aggregate { name: name.into(), signature, returns, start: Box::new(start) }.into())
}

/// DataFusion has one interface for a query with GROUP BY and another for a query without.
trait Accumulators: GroupsAccumulator + Accumulator {}

impl<T: GroupsAccumulator + Accumulator> Accumulators for T {}

struct Aggregate {
    name: String,
    signature: Signature,
    returns: Type,
    /// Takes whether the call has DISTINCT.
    start: Box<dyn Fn(bool) -> Box<dyn Accumulators> + Send + Sync>,
}

impl AggregateUDFImpl for Aggregate {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(self.returns.arrow())
    }

    fn state_fields(&self, args: StateFieldsArgs<'_>) -> Result<Vec<FieldRef>> {
        let name = format!("{}[state]", args.name);
        Ok(vec![Arc::new(Field::new(name, DataType::LargeBinary, true))])
    }

    fn accumulator(&self, args: AccumulatorArgs<'_>) -> Result<Box<dyn Accumulator>> {
        Ok((self.start)(args.is_distinct))
    }

    fn groups_accumulator_supported(&self, _: AccumulatorArgs<'_>) -> bool {
        true
    }

    fn create_groups_accumulator(
        &self,
        args: AccumulatorArgs<'_>,
    ) -> Result<Box<dyn GroupsAccumulator>> {
        Ok((self.start)(args.is_distinct))
    }
}

macro_rules! identified_by_name {
    ($function:ty) => {
        impl PartialEq for $function {
            fn eq(&self, other: &Self) -> bool {
                (&self.name, self.returns) == (&other.name, other.returns)
            }
        }

        impl Eq for $function {}

        impl std::hash::Hash for $function {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                (&self.name, self.returns).hash(state);
            }
        }

        impl std::fmt::Debug for $function {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(&self.name)
            }
        }
    };
}

identified_by_name!(Aggregate);

type Finish<F> = dyn Fn(&[F]) -> Fallible<ArrayRef> + Send + Sync;

struct Groups<F> {
    folds: Vec<F>,
    heap_bytes: usize,
    finish: Box<Finish<F>>,
}

impl<F: Fold> Groups<F> {
    fn new<R: Output>(
        returns: Type,
        finish: impl Fn(&F) -> Fallible<Option<R>> + Send + Sync + 'static,
    ) -> Self {
        let finish = move |folds: &[F]| {
            let results = folds.iter().map(&finish).collect::<Fallible<Vec<_>>>()?;
            let nulls = results.iter().map(Option::is_some).collect();
            let values = results.into_iter().map(|result| result.unwrap_or_else(R::filler));
            Ok(R::array(values.collect(), Some(nulls), &returns.into()))
        };
        Self { folds: Vec::new(), heap_bytes: 0, finish: Box::new(finish) }
    }

    fn change(&mut self, group: usize, change: impl FnOnce(&mut F)) {
        let fold = &mut self.folds[group];
        self.heap_bytes -= fold.heap_bytes();
        change(fold);
        self.heap_bytes += fold.heap_bytes();
    }

    fn add(
        &mut self,
        values: &[ArrayRef],
        filter: Option<&BooleanArray>,
        group: impl Fn(usize) -> usize,
    ) {
        for (row, item) in items::<F>(values, filter).enumerate() {
            if let Some(item) = item {
                self.change(group(row), |fold| fold.add(item));
            }
        }
    }

    fn merge(&mut self, states: &[ArrayRef], group: impl Fn(usize) -> usize) {
        for (row, state) in states[0].as_binary::<i64>().iter().enumerate() {
            if let Some(mut state) = state {
                self.change(group(row), |fold| fold.merge(F::read(&mut state)));
            }
        }
    }

    fn take(&mut self, emit_to: EmitTo) -> Vec<F> {
        let folds = emit_to.take_needed(&mut self.folds);
        self.heap_bytes -= folds.iter().map(F::heap_bytes).sum::<usize>();
        folds
    }

    /// The single group of a query without GROUP BY, which exists even if no row does.
    fn whole(&mut self) -> &mut Self {
        self.folds.resize_with(1, F::default);
        self
    }
}

/// Each row's value, unless it is NULL or filtered out.
fn items<F: Fold>(
    values: &[ArrayRef],
    filter: Option<&BooleanArray>,
) -> impl Iterator<Item = Option<F::Item>> {
    let (read, nulls) = (F::Item::reader(values), values[0].nulls());
    (0..values[0].len()).map(move |row| {
        let passes = filter.is_none_or(|filter| filter.is_valid(row) && filter.value(row));
        (passes && nulls.is_none_or(|nulls| nulls.is_valid(row))).then(|| read(row))
    })
}

fn states<F: Fold>(folds: impl IntoIterator<Item = impl Borrow<F>>) -> ArrayRef {
    let (mut states, mut bytes) = (LargeBinaryBuilder::new(), Vec::new());
    for fold in folds {
        bytes.clear();
        fold.borrow().write(&mut bytes);
        states.append_value(&bytes);
    }
    Arc::new(states.finish())
}

impl<F: Fold> GroupsAccumulator for Groups<F> {
    fn update_batch(
        &mut self,
        values: &[ArrayRef],
        groups: &[usize],
        filter: Option<&BooleanArray>,
        group_count: usize,
    ) -> Result<()> {
        self.folds.resize_with(group_count, F::default);
        self.add(values, filter, |row| groups[row]);
        Ok(())
    }

    fn merge_batch(
        &mut self,
        states: &[ArrayRef],
        groups: &[usize],
        group_count: usize,
    ) -> Result<()> {
        self.folds.resize_with(group_count, F::default);
        self.merge(states, |row| groups[row]);
        Ok(())
    }

    fn state(&mut self, emit_to: EmitTo) -> Result<Vec<ArrayRef>> {
        Ok(vec![states::<F>(self.take(emit_to))])
    }

    fn convert_to_state(
        &self,
        values: &[ArrayRef],
        filter: Option<&BooleanArray>,
    ) -> Result<Vec<ArrayRef>> {
        Ok(vec![states::<F>(items::<F>(values, filter).map(F::of))])
    }

    fn evaluate(&mut self, emit_to: EmitTo) -> Result<ArrayRef> {
        let folds = self.take(emit_to);
        (self.finish)(&folds).map_err(to_datafusion)
    }

    fn size(&self) -> usize {
        self.folds.capacity() * size_of::<F>() + self.heap_bytes
    }
}

impl<F: Fold> Accumulator for Groups<F> {
    fn update_batch(&mut self, values: &[ArrayRef]) -> Result<()> {
        self.whole().add(values, None, |_| 0);
        Ok(())
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> Result<()> {
        self.whole().merge(states, |_| 0);
        Ok(())
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        Ok(vec![ScalarValue::try_from_array(&states::<F>(&self.whole().folds), 0)?])
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        let Self { folds, finish, .. } = self.whole();
        ScalarValue::try_from_array(&finish(folds).map_err(to_datafusion)?, 0)
    }

    fn size(&self) -> usize {
        GroupsAccumulator::size(self)
    }
}

impl<F> fmt::Debug for Groups<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} groups", self.folds.len())
    }
}
