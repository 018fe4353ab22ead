//! A schema kept as a CSV table of column names and K/F/U codes.

use std::io::Cursor;

use loadbay_csv::detect::{Given, sniff};
use loadbay_csv::{Input, Quoting};
use loadbay_schema::{Error, Result, Schema, Type};

use crate::naming;

/// Reads a table whose header has `name_column` and `type_column`, usually `Before` and `Type`.
/// K (a key) is INTEGER, F is FLOAT and any other code is STRING.
pub fn parse_schema_table(bytes: Vec<u8>, name_column: &str, type_column: &str) -> Result<Schema> {
    let invalid = |problem: &str| Error::invalid(format!("The schema table {problem}."));
    let mut input = Input::open(None, Box::new(Cursor::new(bytes)), None)?;
    let encoding = input.encoding();
    let text = input.peek(loadbay_csv::MAX_RECORD_BYTES)?;
    let position = |cells: &[String], name: &str| {
        cells.iter().position(|cell| cell.trim().eq_ignore_ascii_case(name))
    };
    let count_named = |cells: &[String]| {
        [name_column, type_column].iter().filter_map(|name| position(cells, name)).count()
    };
    let sniffed =
        sniff(text, true, encoding, Given { columns: Some((2, &count_named)), ..Given::default() });
    let (Some(name_at), Some(type_at)) =
        (position(&sniffed.first_row, name_column), position(&sniffed.first_row, type_column))
    else {
        return Err(invalid(&format!(
            "needs a header with the columns {name_column} and {type_column}"
        )));
    };

    let (text, dialect) = (&text[sniffed.table_start..], sniffed.dialect);
    let (mut names, mut types) = (Vec::new(), Vec::new());
    for record in dialect.records(text).skip(1) {
        let row = format!("row {}", names.len() + 1);
        let mut cells = Vec::new();
        for field in dialect.fields(text, record.bytes.start) {
            if !matches!(field.quoting, Quoting::None | Quoting::Closed) {
                return Err(invalid(&format!("has a faulty quote in {row}")));
            }
            let cell = encoding.decode(&field.content(text)).map(|cell| cell.trim().to_owned());
            cells.push(
                cell.ok_or_else(|| invalid(&format!("is not valid {} in {row}", encoding.name())))?,
            );
        }
        if cells.iter().all(String::is_empty) {
            continue;
        }
        let name = cells.get(name_at).filter(|name| !name.is_empty());
        names.push(name.ok_or_else(|| invalid(&format!("has no {name_column} in {row}")))?.clone());
        types.push(match cells.get(type_at).map(String::as_str) {
            Some("K" | "k") => Type::Int64,
            Some("F" | "f") => Type::Float64,
            _ => Type::String,
        });
    }
    let mut fields = naming::columns_for(&names, None)?;
    fields.iter_mut().zip(types).for_each(|(field, ty)| field.ty = ty);
    Ok(Schema { fields })
}
