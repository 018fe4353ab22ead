//! One pass over a load's sources: every thread reads blocks into a sink of its own.

use std::marker::PhantomData;
use std::num::NonZero;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::thread;

use loadbay_api::Progress;
use loadbay_csv::repair::{Mending, MendingReader, Repair, Rows};
use loadbay_csv::{Block, Change, Dialect, Input, Layout, Scan, Worker, scan};
use loadbay_schema::Result;

use crate::Load;
use crate::plan::Columns;
use crate::reading::{OpenFile, Reading};
use crate::source::Sources;
use crate::tally::{Findings, Tally};

/// Less input than this is not worth another thread and another file. It also means that a small
/// file keeps the order of its rows.
const MIN_BYTES_PER_THREAD: u64 = 2 << 20;

/// Takes one thread's rows.
pub(crate) trait Sink: Send {
    /// What it makes of a block, to be collected in the order of the sources.
    type Piece: Send;
    const MAX_THREADS: usize = usize::MAX;

    fn write(&mut self, layout: &Layout, rows: &Rows<'_>) -> Result<Self::Piece>;

    fn finish(&mut self) -> Result<()> {
        Ok(())
    }

    /// About how much memory a piece holds.
    fn piece_bytes(_: &Self::Piece) -> usize {
        0
    }
}

/// For a pass that is only after errors and evidence.
pub(crate) struct Discard;

impl Sink for Discard {
    type Piece = ();

    fn write(&mut self, _: &Layout, _: &Rows<'_>) -> Result<()> {
        Ok(())
    }
}

impl Load {
    pub(crate) fn repairs(&self) -> bool {
        self.config.loadbay.repair == Some(true)
    }

    /// How to mend the rows ahead, if this load does.
    pub(crate) fn mending(&self, input: &mut Input, layout: &Layout) -> Result<Option<Mending>> {
        let typed_columns = match &self.columns {
            _ if self.all_strings => usize::MAX,
            Columns::Given(schema) | Columns::Table(schema) => schema.fields.len(),
            Columns::Detected => 0,
        };
        let replacement = self.config.loadbay.replace_fffd.as_deref();
        self.repairs().then(|| Mending::new(input, layout, typed_columns, replacement)).transpose()
    }
}

/// Returns the sinks, or none if the rows contradicted a guess. `reading` has then been put right,
/// and another pass will stand.
pub(crate) fn run<S: Sink>(
    reading: &mut Reading<'_>,
    tally: &mut Tally,
    progress: &Progress,
    new_sink: impl Fn() -> Result<S>,
    mut collect: impl FnMut(S::Piece) -> Result<()> + Send,
) -> Result<Option<Vec<S>>> {
    progress.start(reading.sources.total_bytes());
    let pass = Pass {
        reading,
        progress,
        keeps_rejects: tally.keeps_rejects(),
        sink: PhantomData,
        contradicted: AtomicBool::new(false),
        failed: AtomicBool::new(false),
        wants_row_errors: AtomicBool::new(true),
    };
    let lane = |_| Ok(Lane { reader: MendingReader::default(), sink: new_sink()? });
    let mut lanes =
        (0..threads(reading).min(S::MAX_THREADS)).map(lane).collect::<Result<Vec<_>>>()?;
    scan(&pass, &mut lanes, |(findings, piece)| {
        piece.map(&mut collect).transpose()?;
        let flow = tally.add(findings)?;
        pass.failed.store(tally.has_failed(), Relaxed);
        pass.wants_row_errors.store(tally.wants_row_errors(), Relaxed);
        Ok(flow)
    })?;
    // Ctrl-C may be why a pipe has ended.
    progress.check()?;
    let contradicted = pass.contradicted.into_inner();
    let held = reading.settle(lanes.iter().map(|lane| lane.reader.evidence())) && !contradicted;
    // What was bad under one guess is bad under any, so a failure needs no second pass.
    Ok((held || tally.has_failed()).then(|| lanes.into_iter().map(|lane| lane.sink).collect()))
}

pub(crate) fn cores() -> usize {
    thread::available_parallelism().map_or(1, NonZero::get)
}

pub(crate) fn threads(reading: &Reading<'_>) -> usize {
    threads_for(&reading.sources)
}

pub(crate) fn threads_for(sources: &Sources<'_>) -> usize {
    match sources.total_bytes().map_or(u64::MAX, |bytes| bytes / MIN_BYTES_PER_THREAD) {
        0 | 1 => 1,
        useful => useful.min(cores() as u64) as usize,
    }
}

/// Small enough for a core's own cache, but with enough rows to be worth a visit per column.
pub(crate) fn block_bytes(reading: &Reading<'_>) -> usize {
    (reading.columns.plans.len() << 12).clamp(192 << 10, 2 << 20)
}

struct Pass<'a, S> {
    reading: &'a Reading<'a>,
    progress: &'a Progress,
    keeps_rejects: bool,
    sink: PhantomData<fn() -> S>,
    /// After either of these, rows are only read for their errors and their evidence.
    contradicted: AtomicBool,
    failed: AtomicBool,
    wants_row_errors: AtomicBool,
}

impl<S> Pass<'_, S> {
    fn wants_rows(&self) -> bool {
        !self.contradicted.load(Relaxed) && !self.failed.load(Relaxed)
    }
}

/// What workers know of one file.
struct SourceFile {
    layout: Layout,
    mending: Option<Mending>,
    /// What was found ahead of its rows, until a block reports it.
    preamble: Mutex<Findings>,
}

impl<S: Sink> Scan for Pass<'_, S> {
    type File = SourceFile;
    type Summary = (Findings, Option<S::Piece>);

    fn file_count(&self) -> usize {
        self.reading.file_count()
    }

    fn block_bytes(&self) -> usize {
        block_bytes(self.reading)
    }

    fn open(&self, index: usize) -> Result<(Input, Dialect, SourceFile)> {
        let OpenFile { mut input, layout, titles, mut repairs, notices } =
            self.reading.open(index)?;
        let mending = self.reading.load.mending(&mut input, &layout)?;
        if mending.is_some() && input.had_byte_order_mark() {
            repairs.add(Repair::ByteOrderMark, 1);
        }
        let preamble = Mutex::new(Findings::of_preamble(titles, repairs, notices));
        Ok((input, layout.options().dialect, SourceFile { layout, mending, preamble }))
    }

    fn summary_bytes((findings, piece): &Self::Summary) -> usize {
        findings.memory() + piece.as_ref().map_or(0, S::piece_bytes)
    }
}

struct Lane<S> {
    reader: MendingReader,
    sink: S,
}

impl<'a, S: Sink> Worker<Pass<'a, S>> for Lane<S> {
    fn process(
        &mut self,
        pass: &Pass<'a, S>,
        file: &SourceFile,
        block: &mut Block,
    ) -> Result<(Findings, Option<S::Piece>)> {
        pass.progress.check()?;
        let rows = self.reader.read(&file.layout, file.mending.as_ref(), block);
        if rows.batch.changes.iter().any(|&(.., change)| change == Change::Deferred) {
            pass.contradicted.store(true, Relaxed);
            pass.reading.columns.misfits.search_contradicted(&file.layout, rows.source, rows.batch);
        }
        let piece = pass.wants_rows().then(|| self.sink.write(&file.layout, &rows)).transpose()?;
        pass.progress.advance(pass.reading.sources.take_bytes_read());

        let mut findings =
            std::mem::take(&mut *file.preamble.lock().unwrap_or_else(PoisonError::into_inner));
        findings.add_rows(&rows, &file.layout, pass.wants_row_errors.load(Relaxed));
        if pass.keeps_rejects {
            findings.keep_rejects(&rows, &file.layout);
        }
        Ok((findings, piece))
    }

    fn finish(&mut self, pass: &Pass<'a, S>) -> Result<()> {
        if pass.wants_rows() { self.sink.finish() } else { Ok(()) }
    }
}
