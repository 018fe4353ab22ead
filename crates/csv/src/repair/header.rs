//! Mends a header, so that one slip in it does not make every row look broken.

use loadbay_schema::Result;

use super::profile::Profile;
use super::scrub::Scrubbed;
use super::steps::Table;
use super::{Repair, Repairs};
use crate::detect::Sniffed;
use crate::{Dialect, Input, Layout, Options};

/// A longer header with a line break in it is a stray quote's doing.
const MAX_BYTES: usize = 1 << 20;

/// Consumes the header and returns it as a sound record.
pub fn take_header(
    input: &mut Input,
    sniffed: &Sniffed,
    options: &Options,
    repairs: &mut Repairs,
) -> Result<Vec<u8>> {
    let dialect = sniffed.dialect;
    let options = Options { dialect, encoding: input.encoding(), ..options.clone() };
    let ahead = input.peek(MAX_BYTES)?;
    let is_sound = |text: &[u8]| dialect.fields(text, 0).all(|field| field.is_sound());
    let quoted_newlines = dialect.quoted_newlines && is_sound(ahead);
    let record = input.take_record(Dialect { quoted_newlines, ..dialect })?.unwrap_or_default();
    let scrubbed = Scrubbed::new(record, &options, None);
    repairs.merge(&scrubbed.repairs);
    let mut text = scrubbed.text.into_owned();

    let (found, width) = (dialect.forgiving_fields(&text).count(), sniffed.usual_width);
    let blanks = dialect.fields(&text, 0).filter(|field| field.bytes.is_empty()).count();
    // A header that ends in blanks, or names more columns than the rows fill, is not broken.
    let is_shifted = found > width
        && found == sniffed.greatest_width
        && blanks == found - width
        && text.last() != Some(&dialect.delimiter);
    if !is_sound(&text) {
        let mend = |width| {
            let layout = Layout::new([], width, options.clone());
            Table::new(&layout, &Profile::learn(&layout, b""), 0).mend(&text, false)
        };
        let mended = mend(width).or_else(|| mend(found)).ok_or_else(|| {
            input.error("The header's quotes do not pair up, and cannot be mended in one way.")
        })?;
        text = mended.text;
        mended.repairs.into_iter().for_each(|repair| repairs.add(repair, 1));
    } else if is_shifted {
        let names = dialect.fields(&text, 0).filter(|field| !field.bytes.is_empty());
        let names: Vec<_> = names.map(|field| &text[field.bytes]).collect();
        text = names.join(&dialect.delimiter);
        repairs.add(Repair::SurplusField, blanks as u64);
    } else if found < width.min(sniffed.filled_width) && !options.ignore_unknown_values {
        text.resize(text.len() + width - found, dialect.delimiter);
        repairs.add(Repair::MissingName, (width - found) as u64);
    }
    Ok(text)
}
