//! Functions of STRING and BYTES.

use std::ops::Range;
use std::slice;

use arrow::array::ArrayRef;

use crate::Fallible;
use crate::kernel::Call;
use crate::values::Input;

pub(crate) fn concat(call: Call<'_>) -> Fallible<ArrayRef> {
    let parts: Vec<_> = call.args.iter().map(|arg| <&str>::reader(slice::from_ref(arg))).collect();
    call.map_rows(|row| Ok(parts.iter().map(|part| part(row)).collect::<String>()))
}

pub(crate) fn concat_bytes(call: Call<'_>) -> Fallible<ArrayRef> {
    let parts: Vec<_> = call.args.iter().map(|arg| <&[u8]>::reader(slice::from_ref(arg))).collect();
    call.map_rows(|row| Ok(parts.iter().flat_map(|part| part(row)).copied().collect::<Vec<u8>>()))
}

pub(crate) fn trim(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|(text, unwanted): (&str, Option<&str>)| {
        Ok(unwanted.map_or_else(|| text.trim(), |set| text.trim_matches(|c| set.contains(c))))
    })
}

pub(crate) fn trim_bytes(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|(bytes, unwanted): (&[u8], &[u8])| {
        let is_kept = |byte| !unwanted.contains(byte);
        let kept = bytes.iter().position(is_kept).zip(bytes.iter().rposition(is_kept));
        Ok(kept.map_or(&[][..], |(first, last)| &bytes[first..=last]))
    })
}

pub(crate) fn substr(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|(text, position, length): (&str, i64, Option<i64>)| {
        let Range { start, end } = part(text.chars().count(), position, length)?;
        let offset = |nth| text.char_indices().nth(nth).map_or(text.len(), |(offset, _)| offset);
        Ok(&text[offset(start)..offset(end)])
    })
}

pub(crate) fn substr_bytes(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|(bytes, position, length): (&[u8], i64, Option<i64>)| {
        Ok(&bytes[part(bytes.len(), position, length)?])
    })
}

/// What SUBSTR takes of `count` characters or bytes.
fn part(count: usize, position: i64, length: Option<i64>) -> Fallible<Range<usize>> {
    let length = length.unwrap_or(i64::MAX);
    if length < 0 {
        return Err("Third argument in SUBSTR() cannot be negative".to_owned());
    }
    let count = count as i64;
    let start = if position < 0 { count + position } else { position - 1 }.clamp(0, count);
    Ok(start as usize..start.saturating_add(length).min(count) as usize)
}
