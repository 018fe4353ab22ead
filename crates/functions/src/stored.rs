//! Between the arrays of a table's columns and those of expressions, which differ in the names of
//! members. A table also has no NULL array, but an empty one.

use std::iter::zip;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, ListArray, StructArray, new_null_array};
use arrow::datatypes::DataType;
use datafusion::logical_expr::Expr;
use loadbay_schema::Field;

use crate::kernel::kernel;
use crate::nested::{compact, member_column};
use crate::{Ty, Typed};

/// The values of the table's column `field`, which `column` yields as they are stored.
pub fn read(column: Expr, field: &Field) -> Typed {
    let value = Typed::new(column, Ty::of(field));
    if !field.is_nested() {
        return value;
    }
    let ty = value.ty.clone();
    kernel("read", vec![value], ty, |call| Ok(relabel(&call.column(0), &call.returns.arrow())))
}

/// `array` under the names of `wanted`, with an empty list for each NULL one. Members that
/// `array` lacks are NULL.
pub fn relabel(array: &ArrayRef, wanted: &DataType) -> ArrayRef {
    match wanted {
        DataType::List(element) => {
            let (offsets, values) = compact(array.as_list());
            let values = relabel(&values, element.data_type());
            Arc::new(ListArray::new(Arc::clone(element), offsets, values, None))
        }
        DataType::Struct(members) => {
            let records = array.as_struct();
            let columns = zip(members, 0..).map(|(member, at)| match at < records.num_columns() {
                true => relabel(&member_column(records, at), member.data_type()),
                false => new_null_array(member.data_type(), records.len()),
            });
            let (columns, nulls) = (columns.collect(), records.nulls().cloned());
            let renamed =
                StructArray::try_new_with_length(members.clone(), columns, nulls, records.len());
            Arc::new(renamed.expect("only names differ"))
        }
        _ => Arc::clone(array),
    }
}

/// The path, from `name` on, of an array that holds a NULL. `array` comes from [`relabel`].
pub fn null_element(array: &ArrayRef, name: &str) -> Option<String> {
    if let Some(lists) = array.as_list_opt::<i32>() {
        let (_, values) = compact(lists);
        return if values.null_count() > 0 {
            Some(name.into())
        } else {
            null_element(&values, name)
        };
    }
    let records = array.as_struct_opt()?;
    zip(records.fields(), records.columns())
        .find_map(|(member, column)| null_element(column, &format!("{name}.{}", member.name())))
}
