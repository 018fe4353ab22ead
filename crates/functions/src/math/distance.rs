//! Distances between vectors.

use std::collections::BTreeMap;
use std::iter::zip;
use std::ops::Range;

use arrow::array::{ArrayRef, AsArray};
use loadbay_schema::Type;

use crate::coerce::{coerce, cost, type_names};
use crate::kernel::Call;
use crate::nested::member_column;
use crate::signature::Param::Free;
use crate::signature::{FLOAT64, Function, Invocation, build};
use crate::values::{Input, List, Nullable};
use crate::{Fallible, Member, Ty, Typed};

pub(super) static FUNCTIONS: &[Function] = &[
    Function {
        name: "COSINE_DISTANCE",
        summary: "1 less the cosine of the angle between two vectors. Each is an array of FLOAT64, \
                  or of structs of a dimension (INT64 or STRING) and a FLOAT64.",
        overloads: &[build(&[Free, Free], FLOAT64, |it| between(it, cosine))],
    },
    Function {
        name: "EUCLIDEAN_DISTANCE",
        summary: "The straight distance between two vectors, given as for COSINE_DISTANCE.",
        overloads: &[build(&[Free, Free], FLOAT64, |it| between(it, euclidean))],
    },
];

/// Of the two magnitudes in each dimension.
type Measure = fn(&[(f64, f64)]) -> Fallible<f64>;

const NULL_ELEMENT: &str = "A vector cannot have a NULL element";

fn between(mut invocation: Invocation<'_>, measure: Measure) -> Fallible<Typed> {
    let vector = |dimension: Option<Type>| match dimension {
        None => Ty::from(Type::Float64).array(),
        Some(dimension) => {
            let members = [dimension, Type::Float64].map(|ty| Member { name: None, ty: ty.into() });
            Ty::Struct(members.into()).array()
        }
    };
    let fits =
        |it: &Option<Type>| invocation.args.iter().all(|arg| cost(arg, &vector(*it)).is_some());
    let dimension = [None, Some(Type::Int64), Some(Type::String)].into_iter().find(fits);
    let dimension = dimension.ok_or_else(|| {
        let (name, types) = (invocation.name, type_names(&invocation.args));
        format!("No matching signature for function {name} for argument types: {types}")
    })?;
    let args = invocation.args.into_iter().map(|arg| coerce(arg, &vector(dimension)));
    invocation.args = args.collect::<Fallible<_>>()?;
    Ok(invocation.kernel(move |call| match dimension {
        None => dense(call, measure),
        Some(dimension) => {
            let entries = call.args.iter().map(|arg| arg.as_list::<i32>().values().as_struct());
            let members = Vec::from_iter(entries.map(|it| [0, 1].map(|at| member_column(it, at))));
            match dimension {
                Type::Int64 => sparse::<i64>(call, &members, measure),
                _ => sparse::<&str>(call, &members, measure),
            }
        }
    }))
}

fn dense(call: Call<'_>, measure: Measure) -> Fallible<ArrayRef> {
    call.map(|(List(a), List(b)): (List<Option<f64>>, List<Option<f64>>)| {
        if a.len() != b.len() {
            return Err(format!("Array length mismatch: {} and {}", a.len(), b.len()));
        }
        measure(&zip(a, b).map(|(a, b)| a.zip(b)).collect::<Option<Vec<_>>>().ok_or(NULL_ELEMENT)?)
    })
}

/// `members` holds the dimensions and the magnitudes of each argument.
fn sparse<'a, D: Input<'a> + Ord>(
    call: Call<'_>,
    members: &'a [[ArrayRef; 2]],
    measure: Measure,
) -> Fallible<ArrayRef> {
    let readers = [0, 1].map(|side| <(Nullable<D>, Nullable<f64>)>::reader(&members[side]));
    call.map(|(a, b): (Range<usize>, Range<usize>)| {
        let mut dimensions = BTreeMap::<D, [Option<f64>; 2]>::new();
        for (side, at) in a.map(|at| (0, at)).chain(b.map(|at| (1, at))) {
            let (Nullable(dimension), Nullable(magnitude)) = readers[side](at);
            let (dimension, magnitude) = dimension.zip(magnitude).ok_or(NULL_ELEMENT)?;
            if dimensions.entry(dimension).or_default()[side].replace(magnitude).is_some() {
                return Err("Duplicate index found in the input array".to_owned());
            }
        }
        let pairs = dimensions.into_values().map(|[a, b]| (a.unwrap_or(0.0), b.unwrap_or(0.0)));
        measure(&Vec::from_iter(pairs))
    })
}

fn cosine(pairs: &[(f64, f64)]) -> Fallible<f64> {
    let lengths = sum(pairs, |a, _| a * a)?.sqrt() * sum(pairs, |_, b| b * b)?.sqrt();
    if lengths == 0.0 {
        return Err("Cannot compute cosine distance against zero vector".to_owned());
    }
    Ok(1.0 - sum(pairs, |a, b| a * b)? / lengths)
}

fn euclidean(pairs: &[(f64, f64)]) -> Fallible<f64> {
    Ok(sum(pairs, |a, b| (a - b) * (a - b))?.sqrt())
}

fn sum(pairs: &[(f64, f64)], term: impl Fn(f64, f64) -> f64) -> Fallible<f64> {
    let total = pairs.iter().fold(0.0, |total, (a, b)| total + term(*a, *b));
    if !total.is_finite() && pairs.iter().all(|(a, b)| a.is_finite() && b.is_finite()) {
        return Err("double overflow in the distance between vectors".to_owned());
    }
    Ok(total)
}
