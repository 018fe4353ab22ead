//! One pass over a load's sources: every thread reads blocks into a sink of its own.

use std::num::NonZero;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::thread;

use loadbay_api::Progress;
use loadbay_csv::{Batch, Block, Change, Dialect, Input, Layout, Reader, Scan, Worker, scan};
use loadbay_schema::{Error, Result};

use crate::reading::{OpenFile, Reading};
use crate::tally::{Findings, Tally};

/// Less input than this is not worth another thread and another file. It also means that a small
/// file keeps the order of its rows.
const MIN_BYTES_PER_THREAD: u64 = 2 << 20;

/// Takes one thread's rows.
pub(crate) trait Sink: Send {
    fn write(&mut self, batch: &Batch, block: &Block) -> Result<()>;
    fn finish(&mut self) -> Result<()>;
}

/// Returns the sinks, or none if the rows contradicted a guess. `reading` has then been put right,
/// and another pass will stand.
pub(crate) fn run<S: Sink>(
    reading: &mut Reading<'_>,
    tally: &mut Tally,
    progress: &Progress,
    new_sink: impl Fn() -> Result<S>,
) -> Result<Option<Vec<S>>> {
    progress.start(reading.sources.total_bytes());
    let pass = Pass {
        reading,
        progress,
        contradicted: AtomicBool::new(false),
        failed: AtomicBool::new(false),
        wants_row_errors: AtomicBool::new(true),
    };
    let lane = |_| Ok(Lane { reader: Reader::default(), sink: new_sink()? });
    let mut lanes = (0..pass.threads()).map(lane).collect::<Result<Vec<_>>>()?;
    scan(&pass, &mut lanes, |findings| {
        let flow = tally.add(findings);
        pass.failed.store(tally.has_failed(), Relaxed);
        pass.wants_row_errors.store(tally.wants_row_errors(), Relaxed);
        Ok(flow)
    })?;
    let contradicted = pass.contradicted.into_inner();
    let held = reading.settle(lanes.iter().map(|lane| lane.reader.evidence())) && !contradicted;
    // What was bad under one guess is bad under any, so a failure needs no second pass.
    Ok((held || tally.has_failed()).then(|| lanes.into_iter().map(|lane| lane.sink).collect()))
}

struct Pass<'a> {
    reading: &'a Reading<'a>,
    progress: &'a Progress,
    /// After either of these, rows are only read for their errors and their evidence.
    contradicted: AtomicBool,
    failed: AtomicBool,
    wants_row_errors: AtomicBool,
}

impl Pass<'_> {
    fn threads(&self) -> usize {
        match self
            .reading
            .sources
            .total_bytes()
            .map_or(u64::MAX, |bytes| bytes / MIN_BYTES_PER_THREAD)
        {
            0 | 1 => 1,
            useful => {
                let cores = thread::available_parallelism().map_or(1, NonZero::get);
                useful.min(cores as u64) as usize
            }
        }
    }

    fn wants_rows(&self) -> bool {
        !self.contradicted.load(Relaxed) && !self.failed.load(Relaxed)
    }
}

/// What workers know of one file.
struct SourceFile {
    layout: Layout,
    /// What was found ahead of its rows, until a block reports it.
    preamble: Mutex<Findings>,
}

impl Scan for Pass<'_> {
    type File = SourceFile;
    type Summary = Findings;

    fn file_count(&self) -> usize {
        self.reading.file_count()
    }

    /// Small enough for a core's own cache, but with enough rows to be worth a visit per column.
    fn block_bytes(&self) -> usize {
        if let Ok(v) = std::env::var("BLOCK") {
            return v.parse::<usize>().unwrap() << 10;
        }
        (self.reading.columns.plans.len() << 11).clamp(192 << 10, 1 << 20)
    }

    fn open(&self, index: usize) -> Result<(Input, Dialect, SourceFile)> {
        let OpenFile { input, layout, titles, notices } = self.reading.open(index)?;
        let preamble = Mutex::new(Findings::of_preamble(titles, notices));
        Ok((input, layout.options().dialect, SourceFile { layout, preamble }))
    }

    fn summary_bytes(findings: &Findings) -> usize {
        findings.memory()
    }
}

struct Lane<S> {
    reader: Reader,
    sink: S,
}

impl<'a, S: Sink> Worker<Pass<'a>> for Lane<S> {
    fn process(
        &mut self,
        pass: &Pass<'a>,
        file: &SourceFile,
        block: &mut Block,
    ) -> Result<Findings> {
        if pass.progress.is_cancelled() {
            return Err(Error::cancelled());
        }
        let batch = self.reader.read(&file.layout, block);
        if batch.changes.iter().any(|&(.., change)| change == Change::Deferred) {
            pass.contradicted.store(true, Relaxed);
        }
        if pass.wants_rows() {
            self.sink.write(batch, block)?;
        }
        pass.progress.advance(pass.reading.sources.take_bytes_read());

        let mut findings =
            std::mem::take(&mut *file.preamble.lock().unwrap_or_else(PoisonError::into_inner));
        findings.add_batch(batch, &file.layout, block, pass.wants_row_errors.load(Relaxed));
        Ok(findings)
    }

    fn finish(&mut self, pass: &Pass<'a>) -> Result<()> {
        if pass.wants_rows() { self.sink.finish() } else { Ok(()) }
    }
}
