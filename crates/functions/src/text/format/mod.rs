//! FORMAT, and CAST of a number with a format.

mod digits;
mod literal;
mod picture;
mod specifier;

use arrow::array::{Array, ArrayRef};
use loadbay_schema::Type;
use loadbay_schema::text::{Value, shown, value_at};

use super::column::{MAX_GROWN_BYTES, write, write_rows};
use crate::kernel::Call;
use crate::memo::Memo;
use crate::signature::Param::Free;
use crate::signature::{Function, Invocation, STRING, build};
use crate::values::{Input, rows_of};
use crate::{Fallible, Ty, Typed};
use picture::Picture;
use specifier::{Amount, Specifier, too_long};

pub(super) static FUNCTIONS: &[Function] = &[Function {
    name: "FORMAT",
    summary: "Values in a printf-style pattern. `%t` shows a value of any type, and `%T` writes \
              it as a literal.",
    overloads: &[build(&[STRING, Free], STRING, check).optional(1).repeating(1)],
}];

pub(super) fn cast_number(call: Call<'_>) -> Fallible<ArrayRef> {
    let mut memo = Memo::new();
    write(call, |(number, format): (Value<'_>, &str), out| {
        *out = memo.get(format, Picture::parse)?.show(&number)?;
        Ok(())
    })
}

/// A constant pattern is checked before the query runs.
fn check(invocation: Invocation<'_>) -> Fallible<Typed> {
    if let Some(pattern) = invocation.args[0].as_text() {
        parse(pattern, &Vec::from_iter(invocation.args.iter().map(|arg| arg.ty.clone())))?;
    }
    Ok(invocation.kernel(format))
}

enum Piece<'a> {
    Text(&'a str),
    Value(Specifier),
}

/// `types` are those of all the arguments, the pattern first.
fn parse<'a>(pattern: &'a str, types: &[Ty]) -> Fallible<Vec<Piece<'a>>> {
    let (mut pieces, mut rest, mut needed) = (Vec::new(), pattern, 1);
    while let Some((text, after)) = rest.split_once('%') {
        pieces.push(Piece::Text(text));
        if let Some(after) = after.strip_prefix('%') {
            pieces.push(Piece::Text("%"));
            rest = after;
            continue;
        }
        let invalid = || format!("Invalid FORMAT string: \"{}\"", shown(pattern));
        let specifier;
        (specifier, rest) = Specifier::parse(after).ok_or_else(invalid)?;
        let amounts = [specifier.width, specifier.precision].into_iter();
        let starred = amounts.filter(|amount| matches!(amount, Amount::Argument)).map(|_| 'd');
        for letter in starred.chain([specifier.letter]) {
            types.get(needed).map_or(Ok(()), |ty| check_type(letter, ty, needed + 1, pattern))?;
            needed += 1;
        }
        pieces.push(Piece::Value(specifier));
    }
    pieces.push(Piece::Text(rest));
    let (given, pattern) = (types.len(), shown(pattern));
    if given != needed {
        let many = if given > needed { "many" } else { "few" };
        return Err(format!(
            "Too {many} arguments to FORMAT for pattern \"{pattern}\"; Expected {needed}; Got {given}"
        ));
    }
    Ok(pieces)
}

fn check_type(letter: char, ty: &Ty, nth: usize, pattern: &str) -> Fallible<()> {
    let (expected, allowed): (_, &[Type]) = match letter {
        't' | 'T' => return Ok(()),
        'd' | 'i' | 'o' | 'x' | 'X' => ("integer", &[Type::Int64]),
        'e' | 'E' | 'f' | 'F' | 'g' | 'G' => {
            ("FLOAT64", &[Type::Float64, Type::Numeric, Type::BigNumeric])
        }
        's' => ("STRING", &[Type::String]),
        'p' | 'P' => ("JSON", &[Type::Json]),
        _ => {
            let pattern = shown(pattern);
            return Err(format!(
                "Invalid format specifier character \"{letter}\" in FORMAT string: \"{pattern}\""
            ));
        }
    };
    if !allowed.iter().any(|allowed| ty == allowed) {
        return Err(format!(
            "Invalid type for argument {nth} to FORMAT; Expected {expected}; Got {ty}"
        ));
    }
    Ok(())
}

fn format(call: Call<'_>) -> Fallible<ArrayRef> {
    let (pattern, mut memo) = (<&str>::reader(call.args), Memo::new());
    let fill = |row, out: &mut String| {
        let pieces = memo.get(pattern(row), |pattern| parse(pattern, call.types))?;
        let mut cells = (1..call.args.len()).map(|position| {
            let column = &call.args[position];
            Cell { column, row: rows_of(column)(row), ty: &call.types[position] }
        });
        for piece in pieces {
            match piece {
                Piece::Text(text) => out.push_str(text),
                Piece::Value(specifier) => match specifier.show(&mut cells) {
                    Some(text) => out.push_str(&text?),
                    None => return Ok(false),
                },
            }
            if out.len() > MAX_GROWN_BYTES {
                return Err(too_long());
            }
        }
        Ok(true)
    };
    write_rows(call, |position| position > 0, fill)
}

/// One value of any type.
#[derive(Clone, Copy)]
struct Cell<'a> {
    column: &'a ArrayRef,
    row: usize,
    ty: &'a Ty,
}

impl<'a> Cell<'a> {
    fn is_null(self) -> bool {
        self.column.is_null(self.row)
    }

    /// Not for an array or a struct.
    fn value(self) -> Option<Value<'a>> {
        value_at(self.column, self.row)
    }
}
