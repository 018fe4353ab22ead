//! Reads a text down every path that production might take.

use std::io::Cursor;
use std::ops::ControlFlow;

use fearless_simd::Level;
use loadbay_csv::{
    BadRecord, Block, Dialect, Input, Layout, Options, Reader, Scan, Strategy, Worker, scan,
};
use loadbay_schema::text::write_value;
use loadbay_schema::{Field, Result, RowError, Schema};

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Event {
    Row(Vec<Option<String>>),
    Bad(Box<RowError>),
}

#[derive(Debug, Clone)]
pub(crate) struct Case {
    pub(crate) files: Vec<Vec<u8>>,
    pub(crate) schema: Schema,
    pub(crate) options: Options,
    /// The one column to convert, as for a query of an external table.
    pub(crate) only: Option<usize>,
}

/// Every instruction set that this processor has.
pub(crate) fn vector_strategies() -> Vec<Strategy> {
    let best = Level::new();
    let mut levels = vec![Level::baseline()];
    #[cfg(target_arch = "x86_64")]
    levels.extend(best.as_avx2().map(Level::Avx2));
    levels.push(best);
    levels.into_iter().map(Strategy::Vector).collect()
}

impl Case {
    pub(crate) fn new(text: impl AsRef<[u8]>, schema: &str, options: Options) -> Self {
        let schema = Schema::parse_inline(schema).unwrap();
        Self { files: vec![text.as_ref().to_vec()], schema, options, only: None }
    }

    /// What the scalar reader makes of each file as a single block.
    pub(crate) fn specified(&self) -> Result<Vec<Event>> {
        self.read(Strategy::Scalar, 1 << 24, 1)
    }

    pub(crate) fn read(
        &self,
        strategy: Strategy,
        block_bytes: usize,
        threads: usize,
    ) -> Result<Vec<Event>> {
        let block_bytes = block_bytes.min(self.files.iter().map(Vec::len).sum::<usize>() * 8 + 64);
        let fields = &self.schema.fields[self.only.unwrap_or(0)..];
        let worker = |_| Collector { reader: Reader::new(strategy), fields };
        let mut workers: Vec<_> = (0..threads).map(worker).collect();
        let mut all = Vec::new();
        scan(&Pass { case: self, block_bytes }, &mut workers, |events| {
            all.extend(events);
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(all)
    }

    #[track_caller]
    pub(crate) fn assert_agreement(&self, blocks_and_threads: &[(usize, usize)]) -> Vec<Event> {
        let expected = self.specified().unwrap();
        for strategy in vector_strategies() {
            for &(block_bytes, threads) in blocks_and_threads {
                let found = self.read(strategy, block_bytes, threads).unwrap();
                let at = found.iter().zip(&expected).take_while(|(a, b)| a == b).count();
                assert!(
                    found == expected,
                    "{strategy:?}, {block_bytes}-byte blocks, {threads} threads, event {at}\nfound    {:?}\nexpected {:?}\n{:?}\n{:?}",
                    found.get(at),
                    expected.get(at),
                    self.options,
                    self.files
                        .iter()
                        .map(|file| file.escape_ascii().to_string())
                        .filter(|text| text.len() < 2000)
                        .collect::<Vec<_>>(),
                );
            }
        }
        expected
    }
}

struct Pass<'a> {
    case: &'a Case,
    block_bytes: usize,
}

impl Scan for Pass<'_> {
    type File = Layout;
    type Summary = Vec<Event>;

    fn file_count(&self) -> usize {
        self.case.files.len()
    }

    fn block_bytes(&self) -> usize {
        self.block_bytes
    }

    fn open(&self, index: usize) -> Result<(Input, Dialect, Layout)> {
        let Case { files, schema, options, only } = self.case;
        let bytes = Box::new(Cursor::new(files[index].clone()));
        let mut input = Input::open(Some(&format!("{index}.csv")), bytes, Some(options.encoding))?;
        input.limit_lines(if self.block_bytes.is_multiple_of(3) { 2 } else { u64::MAX });
        let layout = Layout::by_position(schema, options.clone());
        let layout = if let Some(only) = only { layout.keeping(&[*only]) } else { layout };
        Ok((input, options.dialect, layout))
    }

    fn summary_bytes(events: &Vec<Event>) -> usize {
        // Overstated, so that threads also get to wait for the backlog.
        events.len() << 20
    }
}

struct Collector<'a> {
    reader: Reader,
    fields: &'a [Field],
}

impl Worker<Pass<'_>> for Collector<'_> {
    fn process(&mut self, _: &Pass<'_>, layout: &Layout, block: &mut Block) -> Result<Vec<Event>> {
        let batch = self.reader.read(layout, block);
        let mut columns: Vec<_> =
            batch.columns.iter().map(|column| column.iter(block.heap())).collect();
        let mut row = || {
            let cells = columns.iter_mut().zip(self.fields).map(|(column, field)| {
                column.next().expect("a cell for each row").map(|value| {
                    let mut text = String::new();
                    write_value(&value, field.ty, &mut text);
                    text
                })
            });
            Event::Row(cells.collect())
        };
        let mut events: Vec<_> = (0..batch.rows).map(|_| row()).collect();
        let errors = BadRecord::describe(&batch.bad_records, layout, block);
        for (earlier, (record, error)) in batch.bad_records.iter().zip(errors).enumerate() {
            events.insert(record.rows_before + earlier, Event::Bad(Box::new(error)));
        }
        Ok(events)
    }
}
