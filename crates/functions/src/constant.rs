//! A single value of any type: a parameter, a variable or an option.

use std::iter::zip;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, ListArray, new_empty_array, new_null_array};
use arrow::buffer::OffsetBuffer;
use arrow::compute::concat;
use loadbay_schema::text::{Value, value_at};
use loadbay_schema::{Field, Type};

use crate::nested::records;
use crate::values::Output;
use crate::{Member, Ty, stored};

#[derive(Debug, Clone)]
pub struct Constant {
    pub ty: Ty,
    /// One row of `ty.arrow()`.
    pub value: ArrayRef,
}

impl Constant {
    pub fn null(ty: Ty) -> Self {
        Self { value: new_null_array(&ty.arrow(), 1), ty }
    }

    /// A value of a type other than ARRAY and STRUCT.
    pub fn scalar(value: Option<Value<'_>>, ty: impl Into<Ty>) -> Self {
        let ty = ty.into();
        match value {
            Some(value) => Self { value: Value::array(vec![value], None, &ty), ty },
            None => Self::null(ty),
        }
    }

    pub fn string(text: &str) -> Self {
        Self::scalar(Some(Value::Bytes(text.as_bytes().into())), Type::String)
    }

    /// Each of `elements` is of the type `element`.
    pub fn array(element: Ty, elements: Vec<Self>) -> Self {
        let parts = Vec::from_iter(elements.iter().map(|it| it.value.as_ref()));
        let values = match parts.as_slice() {
            [] => new_empty_array(&element.arrow()),
            parts => concat(parts).expect("an array's elements have one type"),
        };
        let offsets = OffsetBuffer::from_lengths([values.len()]);
        let value = Arc::new(ListArray::new(element.arrow_element(), offsets, values, None));
        Self { ty: element.array(), value }
    }

    pub fn record(members: Vec<(Option<String>, Self)>) -> Self {
        let split = members.into_iter().map(|(name, it)| (Member { name, ty: it.ty }, it.value));
        let (members, columns): (Vec<_>, Vec<_>) = split.unzip();
        Self { value: records(&members, columns, None, 1), ty: Ty::Struct(members.into()) }
    }

    /// One row of a table's or a result's column.
    pub fn from_stored(column: &ArrayRef, row: usize, field: &Field) -> Self {
        let ty = Ty::of(field);
        Self { value: stored::relabel(&column.slice(row, 1), &ty.arrow()), ty }
    }

    pub fn is_null(&self) -> bool {
        self.value.is_null(0)
    }

    /// `None` for NULL, an array or a struct.
    pub fn as_value(&self) -> Option<Value<'_>> {
        matches!(self.ty, Ty::Scalar(_) | Ty::Range(_)).then(|| value_at(&self.value, 0))?
    }

    /// `None` unless this is an array other than NULL.
    pub fn elements(&self) -> Option<Vec<Self>> {
        let ty = self.ty.element().filter(|_| !self.is_null())?;
        let values = self.value.as_list::<i32>().value(0);
        let element = |at| Self { ty: ty.clone(), value: values.slice(at, 1) };
        Some((0..values.len()).map(element).collect())
    }

    /// `None` unless this is a struct other than NULL.
    pub fn members(&self) -> Option<Vec<Self>> {
        let members = self.ty.members().filter(|_| !self.is_null())?;
        let pairs = zip(members, self.value.as_struct().columns());
        Some(pairs.map(|(it, value)| Self { ty: it.ty.clone(), value: value.clone() }).collect())
    }
}
