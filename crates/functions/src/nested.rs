//! Making arrays and structs, and taking them apart.

use std::iter::zip;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, ListArray, StructArray, UInt32Array, make_array, new_null_array,
};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::{interleave, take};
use arrow::datatypes::DataType;
use loadbay_schema::Type;

use crate::coerce::{supertype, try_coerce, type_names};
use crate::kernel::{Call, kernel};
use crate::ty::arrow_members;
use crate::values::{List, Nullable, rows_of};
use crate::{Constant, Fallible, Literal, Member, Ty, Typed};

/// `[a, b]` or, with `element`, `ARRAY<element>[a, b]`.
pub fn array(element: Option<Ty>, values: Vec<Typed>) -> Fallible<Typed> {
    let is_literal = |value: &Typed| match &value.literal {
        Some(Literal::Struct(members)) => members.iter().all(|it| !it.expr.any_column_refs()),
        literal => literal.is_some() && value.expr.as_literal().is_some(),
    };
    let literal = (element.is_none() && values.iter().all(is_literal))
        .then(|| Literal::Array(values.as_slice().into()));
    let element = element.or_else(|| supertype(&values)).ok_or_else(|| {
        format!(
            "Array elements of types {{{}}} do not have a common supertype",
            type_names(&values)
        )
    })?;
    if element.element().is_some() {
        return Err(format!(
            "Cannot construct array with element type {element} because nested arrays are not supported"
        ));
    }
    let values = values.into_iter().map(|value| {
        let ty = value.ty.clone();
        try_coerce(value, &element)
            .unwrap_or_else(|| Err(format!("Array element type {ty} does not coerce to {element}")))
    });
    let values = values.collect::<Fallible<Vec<_>>>()?;
    let array = match values.iter().map(Typed::as_constant).collect() {
        Some(constants) => Typed::from(&Constant::array(element, constants)),
        None => kernel("array", values, element.array(), lists_of_arguments),
    };
    Ok(Typed { literal, ..array })
}

fn lists_of_arguments(call: Call<'_>) -> Fallible<ArrayRef> {
    let columns = Vec::from_iter(call.args.iter().map(AsRef::as_ref));
    let places = (0..call.rows).flat_map(|row| {
        call.args.iter().enumerate().map(move |(position, arg)| (position, rows_of(arg)(row)))
    });
    let values = interleave(&columns, &Vec::from_iter(places)).map_err(|it| it.to_string())?;
    let offsets = OffsetBuffer::from_repeated_length(columns.len(), call.rows);
    Ok(Arc::new(ListArray::new(call.types[0].arrow_element(), offsets, values, None)))
}

/// `STRUCT(a AS name, b)`.
pub fn record(named: Vec<(Option<String>, Typed)>) -> Typed {
    let (names, values): (Vec<_>, Vec<_>) = named.into_iter().unzip();
    let literal = Literal::Struct(values.as_slice().into());
    if let Some(constants) = values.iter().map(Typed::as_constant).collect::<Option<Vec<_>>>() {
        return Typed::from(&Constant::record(zip(names, constants).collect())).written_as(literal);
    }
    let members = zip(names, &values).map(|(name, value)| Member { name, ty: value.ty.clone() });
    let ty = Ty::Struct(members.collect());
    let record = kernel("struct", values, ty, |call| {
        let columns = (0..call.args.len()).map(|position| call.column(position)).collect();
        Ok(records(call.returns.members().unwrap_or_default(), columns, None, call.rows))
    });
    record.written_as(literal)
}

pub(crate) fn records(
    members: &[Member],
    mut columns: Vec<ArrayRef>,
    nulls: Option<NullBuffer>,
    rows: usize,
) -> ArrayRef {
    if columns.is_empty() {
        columns.push(new_null_array(&DataType::Boolean, rows));
    }
    Arc::new(StructArray::new(arrow_members(members), columns, nulls))
}

/// The member at `position` of `value`, which is a struct that has one.
pub fn member(value: Typed, position: usize) -> Typed {
    if let Some(Literal::Struct(members)) = &value.literal {
        return Typed { literal: None, ..members[position].clone() };
    }
    let ty = value.ty.members().unwrap_or_default()[position].ty.clone();
    kernel(format!("member_{position}"), vec![value], ty, move |call| {
        Ok(member_column(call.args[0].as_struct(), position))
    })
}

/// The members of NULL structs are NULL in this, whatever their own column holds.
pub(crate) fn member_column(records: &StructArray, position: usize) -> ArrayRef {
    let column = records.column(position);
    if records.null_count() == 0 {
        return Arc::clone(column);
    }
    let nulls = NullBuffer::union(records.nulls(), column.nulls());
    let data = column.to_data().into_builder().nulls(nulls).build();
    make_array(data.expect("a struct and its members have the same length"))
}

/// The offsets and elements of `lists` alone, without any that a slice or a NULL hides.
pub(crate) fn compact(lists: &ListArray) -> (OffsetBuffer<i32>, ArrayRef) {
    let bounds = lists.value_offsets();
    let range = |row| if lists.is_valid(row) { bounds[row]..bounds[row + 1] } else { 0..0 };
    let offsets = OffsetBuffer::from_lengths((0..lists.len()).map(|row| range(row).len()));
    let (start, count) = (bounds[0], offsets[lists.len()]);
    if bounds[lists.len()] - start == count {
        return (offsets, lists.values().slice(start as usize, count as usize));
    }
    let kept = UInt32Array::from_iter_values((0..lists.len()).flat_map(range).map(|at| at as u32));
    (offsets, take(lists.values(), &kept, None).expect("offsets lie within the elements"))
}

/// `array[index]`, where the first element has the index `first`.
pub(crate) fn element(call: Call<'_>, first: i64) -> Fallible<ArrayRef> {
    let positions = Call { returns: &Type::Int64.into(), ..call }.map(
        |(elements, index): (Range<usize>, i64)| {
            let offset = index.checked_sub(first).and_then(|it| usize::try_from(it).ok());
            let position = offset.and_then(|offset| elements.clone().nth(offset));
            position.map(|it| it as i64).ok_or_else(|| {
                let side = if offset.is_none() { "underflow" } else { "overflow" };
                format!("Array index {index} is out of bounds ({side})")
            })
        },
    )?;
    take(call.args[0].as_list::<i32>().values(), &positions, None).map_err(|it| it.to_string())
}

/// The offset of each element of `array`, as an array.
pub fn offsets(array: Typed) -> Typed {
    kernel("offsets", vec![array], Ty::from(Type::Int64).array(), |call| {
        call.map(|elements: Range<usize>| Ok(List(Vec::from_iter(0..elements.len() as i64))))
    })
}

/// How many elements `array` has. A NULL one has none.
pub fn element_count(array: Typed) -> Typed {
    kernel("element_count", vec![array], Type::Int64, |call| {
        call.map(|Nullable(elements): Nullable<Range<usize>>| {
            Ok(elements.map_or(0, |elements| elements.len() as i64))
        })
    })
}
