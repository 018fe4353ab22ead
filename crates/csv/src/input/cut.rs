//! Finds where records start and counts lines, without reading the records.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};
use memchr::{memchr, memrchr, memrchr2};

use crate::Dialect;

/// Where the last record of `text` starts, unless it is the first. `text` starts at a record.
///
/// With quoted line breaks this is still exact and still works from the end. Only runs of an odd
/// number of quotes matter. One that follows a delimiter or line end opens a field or closes one,
/// depending on what came before. Any other leaves us outside quotes whatever came before, as it
/// either closes the field or is plain text. So each stretch between two runs of that second
/// kind can be judged on its own, and in ordinary files a stretch is one field long.
pub(super) fn last_record_start(text: &[u8], dialect: Dialect) -> Option<usize> {
    let after_last_line_end =
        |from: usize, to: usize| memrchr2(b'\n', b'\r', &text[from..to]).map(|at| from + at + 1);
    let Some(quote) = dialect.quote.filter(|_| dialect.quoted_newlines) else {
        return after_last_line_end(0, text.len());
    };

    let mut end = text.len();
    loop {
        let (mut start, mut before, mut quoted) = (0, end, false);
        while let Some(last) = memrchr(quote, &text[..before]) {
            let run = text[..=last].iter().rev().take_while(|&&byte| byte == quote).count();
            before = last + 1 - run;
            if run % 2 == 1 && before > 0 && !dialect.ends_field(text[before - 1]) {
                start = last + 1;
                break;
            }
            quoted = true;
        }

        let (mut at, mut inside, mut found) = (start, false, None);
        while at < end {
            let next = quoted.then(|| memchr(quote, &text[at..end])).flatten();
            let next = next.map_or(end, |offset| at + offset);
            if !inside {
                found = after_last_line_end(at, next).or(found);
            }
            (at, inside) = (next + 1, !inside);
        }
        if found.is_some() || start == 0 {
            return found;
        }
        end = before;
    }
}

/// Counts LF, CRLF and lone CR.
pub(crate) fn count_line_ends(text: &[u8]) -> u64 {
    let (chunks, rest) = text.as_chunks::<64>();
    let mut last = [0; 64];
    last[..rest.len()].copy_from_slice(rest);
    dispatch!(Level::new(), simd => {
        let (mut count, mut after_return) = (0, 0);
        for chunk in chunks.iter().chain([&last]) {
            let bytes = u8x64::load_array_ref(simd, chunk);
            let (feeds, returns) = (bytes.simd_eq(b'\n').to_bitmask(), bytes.simd_eq(b'\r').to_bitmask());
            count += u64::from((returns | feeds & !(returns << 1 | after_return)).count_ones());
            after_return = returns >> 63;
        }
        count
    })
}
