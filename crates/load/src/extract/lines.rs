//! Rows as text in a form of the caller's own.

use arrow::array::{ArrayRef, RecordBatch};
use loadbay_api::{Progress, Rows};
use loadbay_schema::{Error, Result};

use super::{Format, Output, Shards};

/// Has `spell` append each row of some columns, on every core, and hands the text to `take` in
/// the order of the rows.
pub fn write_lines<E: From<Error>>(
    rows: Rows<'_>,
    spell: impl Fn(&[ArrayRef], usize, &mut String) + Sync,
    take: impl FnMut(&[u8]) -> Result<(), E>,
) -> Result<(), E> {
    let mut out = Taker { take, refusal: None };
    super::write(&Lines(spell), rows, Shards::ONE_FILE, &mut out, &Progress::default())
        .map_err(|error| out.refusal.unwrap_or_else(|| error.into()))
}

struct Lines<F>(F);

impl<F: Fn(&[ArrayRef], usize, &mut String) + Sync> Format for Lines<F> {
    type Piece = String;
    type File = ();

    fn encode(&self, chunk: &[RecordBatch]) -> Result<String> {
        let mut text = String::with_capacity(2 << 20);
        for batch in chunk {
            (0..batch.num_rows()).for_each(|row| self.0(batch.columns(), row, &mut text));
        }
        Ok(text)
    }

    fn start(&self, _: &mut dyn Output) -> Result<()> {
        Ok(())
    }

    fn append(&self, (): &mut (), text: String, out: &mut dyn Output) -> Result<()> {
        if text.is_empty() { Ok(()) } else { out.write(text.as_bytes()) }
    }

    fn end(&self, (): &mut (), _: &mut dyn Output) -> Result<()> {
        Ok(())
    }
}

struct Taker<F, E> {
    take: F,
    refusal: Option<E>,
}

impl<F: FnMut(&[u8]) -> Result<(), E>, E> Output for Taker<F, E> {
    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        (self.take)(bytes).map_err(|refusal| {
            self.refusal = Some(refusal);
            Error::cancelled()
        })
    }
}
