//! An aggregate with its clauses, as DataFusion runs it.

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::iter::once;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, UInt64Array, new_empty_array};
use arrow::buffer::NullBuffer;
use arrow::compute::filter;
use arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::error::Result;
use datafusion::logical_expr::function::{AccumulatorArgs, StateFieldsArgs};
use datafusion::logical_expr::utils::AggregateOrderSensitivity;
use datafusion::logical_expr::{
    Accumulator, AggregateUDFImpl, EmitTo, GroupsAccumulator, Signature, Volatility,
};
use datafusion::scalar::ScalarValue;

use super::collector::Collector;
use super::fold::Folding;
use super::frames::{check_size, take_rows};
use super::selection::{Selected, Selection, Stage};
use super::{Aggregate, Frames, Shortcut};
use crate::{Fallible, Ty};

/// A name that tells apart the calls of `name` that differ in `details`. It is none of
/// DataFusion's, whose optimizer assumes that anything called `sum` can be summed again.
pub(crate) fn unique_name(name: &str, details: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    details.hash(&mut hasher);
    format!("{name}_{:x}", hasher.finish())
}

/// Implements what DataFusion asks of a function that has a [`unique_name`].
macro_rules! identified_by_name {
    ($function:ty) => {
        impl PartialEq for $function {
            fn eq(&self, other: &Self) -> bool {
                self.name == other.name
            }
        }

        impl Eq for $function {}

        impl std::hash::Hash for $function {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                self.name.hash(state);
            }
        }

        impl std::fmt::Debug for $function {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(&self.name)
            }
        }
    };
}
pub(crate) use identified_by_name;

pub(super) struct Definition {
    pub(super) aggregate: Aggregate,
    pub(super) selection: Selection,
    pub(super) returns: Ty,
    pub(super) safe: bool,
}

impl Definition {
    /// The result for each range of rows that the clauses have selected.
    pub(super) fn reduce(
        &self,
        columns: &[ArrayRef],
        ranges: &[Range<usize>],
    ) -> Fallible<ArrayRef> {
        let Self { aggregate, selection, returns, safe } = self;
        let key = &columns[selection.key];
        (aggregate.reduce)(Frames { columns, key, ranges, returns, safe: *safe })
    }

    /// The result for each row of a partition. Unless the selection is plain, every frame is all of it.
    pub(super) fn over(
        &self,
        columns: &[ArrayRef],
        frames: Vec<Range<usize>>,
    ) -> Fallible<ArrayRef> {
        let rows = frames.len();
        let Selected { columns, mut ranges } = match self.selection.complete_rows(columns) {
            _ if !self.selection.is_plain() => {
                let all = self.selection.apply(columns, &vec![0; rows], 1, Stage::Final)?;
                Selected { ranges: vec![all.ranges[0].clone(); rows], ..all }
            }
            Some(complete) => only(&complete, columns, frames)?,
            None => Selected { columns: columns.to_vec(), ranges: frames },
        };
        // Peers share a frame, which is reduced once.
        let runs = ranges.chunk_by(|a, b| a == b).zip(0..);
        let places = runs.flat_map(|(run, place)| run.iter().map(move |_| place));
        let places = UInt64Array::from(Vec::from_iter(places));
        ranges.dedup();
        let results = self.reduce(&columns, &ranges)?;
        if ranges.len() == rows {
            return Ok(results);
        }
        if let Some(lists) = results.as_list_opt::<i32>() {
            let length = |&place: &u64| lists.value_length(place as usize) as usize;
            check_size(places.values().iter().map(length).sum(), lists.values().len())?;
        }
        take_rows(&results, &places)
    }
}

/// The `kept` rows, and what is left of each frame.
pub(super) fn only(
    kept: &NullBuffer,
    columns: &[ArrayRef],
    frames: Vec<Range<usize>>,
) -> Fallible<Selected> {
    let counts = kept.iter().scan(0, |count, is_kept| {
        *count += usize::from(is_kept);
        Some(*count)
    });
    let before = Vec::from_iter(once(0).chain(counts));
    let kept = BooleanArray::new(kept.inner().clone(), None);
    let columns = columns.iter().map(|column| filter(column, &kept).map_err(|it| it.to_string()));
    Ok(Selected {
        columns: columns.collect::<Fallible<_>>()?,
        ranges: frames.into_iter().map(|frame| before[frame.start]..before[frame.end]).collect(),
    })
}

pub(super) type Groups = Box<dyn GroupsAccumulator + Sync>;

/// An aggregate without OVER.
pub(super) struct Grouped {
    name: String,
    signature: Signature,
    definition: Arc<Definition>,
    types: Vec<DataType>,
}

identified_by_name!(Grouped);

impl Grouped {
    pub(super) fn new(name: String, definition: Definition, types: Vec<DataType>) -> Self {
        let signature = Signature::variadic_any(Volatility::Immutable);
        Self { name, signature, definition: Arc::new(definition), types }
    }

    fn folding(&self) -> Option<&Folding> {
        match &self.definition.aggregate.shortcut {
            Some(Shortcut::Fold(folding)) if self.definition.selection.is_plain() => Some(folding),
            _ => None,
        }
    }

    fn groups(&self) -> Groups {
        let definition = Arc::clone(&self.definition);
        match self.folding() {
            Some(folding) => (folding.start)(definition),
            None => Box::new(Collector::new(definition, &self.types)),
        }
    }

    fn whole(&self) -> Result<Whole> {
        let mut whole = Whole { groups: self.groups(), zeros: Vec::new() };
        // The group exists even if no row does.
        whole.update_batch(&Vec::from_iter(self.types.iter().map(new_empty_array)))?;
        Ok(whole)
    }
}

impl AggregateUDFImpl for Grouped {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(self.definition.returns.arrow())
    }

    fn state_fields(&self, args: StateFieldsArgs<'_>) -> Result<Vec<FieldRef>> {
        let types = match self.folding() {
            Some(folding) => vec![folding.state.clone()],
            None => self.types.iter().map(Collector::state_type).collect(),
        };
        let field = |(at, ty)| Arc::new(Field::new(format!("{}[{at}]", args.name), ty, true));
        Ok(types.into_iter().enumerate().map(field).collect())
    }

    fn accumulator(&self, _: AccumulatorArgs<'_>) -> Result<Box<dyn Accumulator>> {
        Ok(Box::new(self.whole()?))
    }

    fn groups_accumulator_supported(&self, _: AccumulatorArgs<'_>) -> bool {
        true
    }

    fn create_groups_accumulator(
        &self,
        _: AccumulatorArgs<'_>,
    ) -> Result<Box<dyn GroupsAccumulator>> {
        Ok(self.groups())
    }

    /// Sort keys are among the arguments.
    fn order_sensitivity(&self) -> AggregateOrderSensitivity {
        AggregateOrderSensitivity::Insensitive
    }

    fn default_value(&self, _: &DataType) -> Result<ScalarValue> {
        self.whole()?.evaluate()
    }
}

/// The single group of a query without GROUP BY.
struct Whole {
    groups: Groups,
    /// The group of each row in a batch.
    zeros: Vec<usize>,
}

impl Accumulator for Whole {
    fn update_batch(&mut self, values: &[ArrayRef]) -> Result<()> {
        self.zeros.resize(values[0].len(), 0);
        self.groups.update_batch(values, &self.zeros, None, 1)
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> Result<()> {
        self.zeros.resize(states[0].len(), 0);
        self.groups.merge_batch(states, &self.zeros, 1)
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        let states = self.groups.state(EmitTo::All)?;
        states.iter().map(|state| ScalarValue::try_from_array(state, 0)).collect()
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        ScalarValue::try_from_array(&self.groups.evaluate(EmitTo::All)?, 0)
    }

    fn size(&self) -> usize {
        self.groups.size() + self.zeros.capacity() * size_of::<usize>()
    }
}

impl fmt::Debug for Whole {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("one group")
    }
}
