//! Functions that put text together from pieces.

use std::collections::HashMap;
use std::iter::repeat_n;
use std::slice;

use arrow::array::ArrayRef;

use super::column::{MAX_GROWN_BYTES, MAX_VALUE_BYTES, size, twins, write, write_rows};
use super::slice::{first, not_negative};
use crate::Fallible;
use crate::kernel::Call;
use crate::memo::Memo;
use crate::signature::Param::Printable;
use crate::signature::{BYTES, Function, INT64, Overload, STRING, kernel};
use crate::values::Input;

pub(super) static FUNCTIONS: &[Function] = &[
    Function {
        name: "CONCAT",
        summary: "The arguments joined, or NULL if one is. Other types are cast to STRING.",
        overloads: CONCAT,
    },
    Function {
        name: "LPAD",
        summary: "Cut to a length, or filled up to it at the start with spaces or a pattern.",
        overloads: twins!([TEXT, INT64, TEXT] -> TEXT, pad::<true>, optional = 1),
    },
    Function {
        name: "RPAD",
        summary: "Cut to a length, or filled up to it at the end with spaces or a pattern.",
        overloads: twins!([TEXT, INT64, TEXT] -> TEXT, pad::<false>, optional = 1),
    },
    Function {
        name: "REPEAT",
        summary: "Repeated a number of times.",
        overloads: twins!([TEXT, INT64] -> TEXT, repeat),
    },
    Function {
        name: "REPLACE",
        summary: "With the third argument wherever the second stood.",
        overloads: twins!([TEXT, TEXT, TEXT] -> TEXT, replace),
    },
    Function {
        name: "REVERSE",
        summary: "The characters or bytes, last first.",
        overloads: twins!([TEXT] -> TEXT, reverse),
    },
    Function {
        name: "TRANSLATE",
        summary: "With each character of the second argument changed for the one at its position \
                  in the third, or dropped if there is none.",
        overloads: twins!([TEXT, TEXT, TEXT] -> TEXT, translate),
    },
];

pub(crate) const CONCAT: &[Overload] = &[
    kernel(&[Printable], STRING, concat).repeating(1),
    kernel(&[BYTES], BYTES, concat_bytes).repeating(1),
];

fn concat(call: Call<'_>) -> Fallible<ArrayRef> {
    let parts = Vec::from_iter(call.args.iter().map(|arg| <&str>::reader(slice::from_ref(arg))));
    let join = |row, out: &mut String| {
        for part in &parts {
            out.push_str(part(row));
            check_value("CONCAT", out.len())?;
        }
        Ok(true)
    };
    write_rows(call, |_| false, join)
}

fn concat_bytes(call: Call<'_>) -> Fallible<ArrayRef> {
    let parts = Vec::from_iter(call.args.iter().map(|arg| <&[u8]>::reader(slice::from_ref(arg))));
    call.map_rows(|row| {
        let parts = Vec::from_iter(parts.iter().map(|part| part(row)));
        check_value("CONCAT", parts.iter().map(|part| part.len()).sum())?;
        Ok(parts.concat())
    })
}

pub(super) fn check_value(function: &str, bytes: usize) -> Fallible<()> {
    check_size(function, bytes, MAX_VALUE_BYTES)
}

fn check_growth(function: &str, bytes: usize) -> Fallible<()> {
    check_size(function, bytes, MAX_GROWN_BYTES)
}

#[inline]
fn check_size(function: &str, bytes: usize, limit: usize) -> Fallible<()> {
    if bytes > limit {
        let megabytes = limit >> 20;
        return Err(format!(
            "Output of {function} exceeds max allowed output size of {megabytes}MB"
        ));
    }
    Ok(())
}

fn pad<const AT_START: bool>(call: Call<'_>) -> Fallible<ArrayRef> {
    write(call, |(text, length, pattern): (&str, i64, Option<&str>), out| {
        let length = not_negative(length, "Second argument (output size) for LPAD/RPAD")?;
        check_growth("LPAD/RPAD", length as usize)?;
        let (text, pattern) = (first(text, length), pattern.unwrap_or(" "));
        if pattern.is_empty() {
            return Err("Third argument (pad pattern) for LPAD/RPAD cannot be empty".to_owned());
        }
        out.extend(pattern.chars().cycle().take(length as usize - text.chars().count()));
        out.insert_str(if AT_START { out.len() } else { 0 }, text);
        check_growth("LPAD/RPAD", size(call, out))
    })
}

fn repeat(call: Call<'_>) -> Fallible<ArrayRef> {
    write(call, |(text, count): (&str, i64), out| {
        let count = not_negative(count, "Second argument (repeat count) for REPEAT")? as usize;
        check_growth("REPEAT", size(call, text).saturating_mul(count))?;
        out.extend(repeat_n(text, if text.is_empty() { 0 } else { count }));
        Ok(())
    })
}

fn replace(call: Call<'_>) -> Fallible<ArrayRef> {
    write(call, |(text, old, new): (&str, &str, &str), out| {
        let growth = size(call, new).saturating_sub(size(call, old));
        let (mut copied, mut grown) = (0, size(call, text));
        for (start, _) in text.match_indices(old).take_while(|_| !old.is_empty()) {
            if growth > 0 {
                grown += growth;
                check_growth("REPLACE", grown)?;
            }
            out.extend([&text[copied..start], new]);
            copied = start + old.len();
        }
        out.push_str(&text[copied..]);
        Ok(())
    })
}

fn reverse(call: Call<'_>) -> Fallible<ArrayRef> {
    write(call, |text: &str, out| {
        out.extend(text.chars().rev());
        Ok(())
    })
}

fn translate(call: Call<'_>) -> Fallible<ArrayRef> {
    let mut memo = Memo::new();
    write(call, |(text, sources, targets): (&str, &str, &str), out| {
        let changes = memo.get((sources, targets), changes)?;
        out.extend(text.chars().filter_map(|c| changes.get(&c).copied().unwrap_or(Some(c))));
        Ok(())
    })
}

fn changes((sources, targets): (&str, &str)) -> Fallible<HashMap<char, Option<char>>> {
    let (mut changes, mut targets) = (HashMap::new(), targets.chars());
    match sources.chars().find(|source| changes.insert(*source, targets.next()).is_some()) {
        Some(twice) => {
            Err(format!("Duplicate character \"{twice}\" in TRANSLATE source characters"))
        }
        None => Ok(changes),
    }
}
