//! One pass over a load's sources: every thread reads blocks and writes files of its own.

use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::thread;

use loadbay_api::Progress;
use loadbay_csv::{Block, Dialect, Input, Layout, Reader, Scan, Worker, scan};
use loadbay_schema::{Error, Result, StoredFile};

use crate::tally::{Findings, Tally};
use crate::writer::TableWriter;
use crate::{Load, Source};

/// Less input than this is not worth another thread and another file. It also means that a small
/// file keeps the order of its rows.
const MIN_BYTES_PER_THREAD: u64 = 2 << 20;

pub(crate) struct Pass<'a> {
    load: &'a Load,
    sources: &'a [Source],
    progress: &'a Progress,
    total_bytes: Option<u64>,
    /// Bytes read that `progress` has not been told of.
    unreported_bytes: Arc<AtomicU64>,
    /// Once the load has failed, only its errors are still of interest.
    failed: AtomicBool,
    wants_row_errors: AtomicBool,
}

impl<'a> Pass<'a> {
    pub(crate) fn new(load: &'a Load, sources: &'a [Source], progress: &'a Progress) -> Self {
        Self {
            load,
            sources,
            progress,
            total_bytes: sources.iter().map(Source::size).sum(),
            unreported_bytes: Arc::default(),
            failed: AtomicBool::new(false),
            wants_row_errors: AtomicBool::new(true),
        }
    }

    pub(crate) fn run(
        &self,
        tally: &mut Tally,
        new_file: &(dyn Fn() -> PathBuf + Sync),
    ) -> Result<Vec<StoredFile>> {
        self.progress.start(self.total_bytes);
        let loader = |_| {
            let writer = TableWriter::new(&self.load.schema, new_file)?;
            Ok(Loader { pass: self, reader: Reader::default(), writer })
        };
        let mut loaders = (0..self.threads()).map(loader).collect::<Result<Vec<_>>>()?;
        scan(self, &mut loaders, |findings| {
            let flow = tally.add(findings);
            self.failed.store(tally.has_failed(), Relaxed);
            self.wants_row_errors.store(tally.wants_row_errors(), Relaxed);
            Ok(flow)
        })?;
        Ok(loaders.into_iter().flat_map(|loader| loader.writer.into_files()).collect())
    }

    fn threads(&self) -> usize {
        match self.total_bytes.map_or(u64::MAX, |bytes| bytes / MIN_BYTES_PER_THREAD) {
            0 | 1 => 1,
            useful => {
                let cores = thread::available_parallelism().map_or(1, NonZero::get);
                useful.min(cores as u64) as usize
            }
        }
    }
}

/// What workers know of one file.
pub(crate) struct SourceFile {
    layout: Layout,
    announced: AtomicBool,
}

impl Scan for Pass<'_> {
    type File = SourceFile;
    type Summary = Findings;

    fn file_count(&self) -> usize {
        self.sources.len()
    }

    /// Small enough for a core's own cache, but with enough rows to be worth a visit per column.
    fn block_bytes(&self) -> usize {
        if let Ok(v) = std::env::var("BLOCK") {
            return v.parse::<usize>().unwrap() << 10;
        }
        (self.load.schema.fields.len() << 11).clamp(128 << 10, 1 << 20)
    }

    fn open(&self, index: usize) -> Result<(Input, Dialect, SourceFile)> {
        let counter = Arc::clone(&self.unreported_bytes);
        let mut input = self.sources[index].open(self.load.encoding, counter)?;
        let layout = self.load.lay_out(&mut input)?;
        let dialect = layout.options().dialect;
        Ok((input, dialect, SourceFile { layout, announced: AtomicBool::new(false) }))
    }

    fn summary_bytes(findings: &Findings) -> usize {
        findings.memory()
    }
}

struct Loader<'a> {
    pass: &'a Pass<'a>,
    reader: Reader,
    writer: TableWriter<'a>,
}

impl<'a> Worker<Pass<'a>> for Loader<'_> {
    fn process(&mut self, file: &SourceFile, block: &mut Block) -> Result<Findings> {
        let (pass, layout) = (self.pass, &file.layout);
        if pass.progress.is_cancelled() {
            return Err(Error::cancelled());
        }
        let batch = self.reader.read(layout, block);
        if !pass.failed.load(Relaxed) {
            self.writer.write(batch, block.heap())?;
        }
        pass.progress.advance(pass.unreported_bytes.swap(0, Relaxed));

        let mut findings = Findings::new(batch, layout, block, pass.wants_row_errors.load(Relaxed));
        if !file.announced.swap(true, Relaxed) {
            findings.notices.extend(layout.absent_columns().map(|field| {
                let file = block.file.as_deref().unwrap_or("The input");
                format!("{file} has no column {}, so it is NULL in those rows.", field.name)
            }));
        }
        Ok(findings)
    }

    fn finish(&mut self) -> Result<()> {
        if self.pass.failed.load(Relaxed) { Ok(()) } else { self.writer.finish_file() }
    }
}
