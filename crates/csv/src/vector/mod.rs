//! The vector reader: index the whole block, then convert a column at a time.

mod cells;
mod float;
mod index;
mod kernel;
mod lanes;
mod number;
mod rows;
mod time;

use fearless_simd::{Level, dispatch};
use loadbay_schema::text::Value;
use loadbay_schema::{Cause, Mode, Type};

use self::cells::{Columns, Grid};
use self::index::Index;
use self::lanes::Lanes;
use self::rows::Rows;
use crate::convert::is_blanked_control;
use crate::detect::Limits;
use crate::fault::Fault;
use crate::layout::Target;
use crate::{
    BadRecord, Batch, Block, Change, Column, Evidence, Heap, Layout, Span, Values, scalar,
};

/// Buffers that are reused from block to block.
#[derive(Default)]
pub(crate) struct Scratch {
    index: Index,
    rows: Rows,
    columns: Columns,
    /// Which rows have had no bad value. Empty while none has.
    good: Vec<bool>,
    /// For the rows that are not good, the position and cause of the first bad value, if known.
    refusals: Vec<Option<(usize, Cause)>>,
    /// The current column's fields that are not NULL.
    spans: Vec<Span>,
    /// The positions in `spans` of those that need the scalar parser.
    undecided: Vec<u32>,
}

pub(crate) fn read(
    level: Level,
    layout: &Layout,
    block: &mut Block,
    scratch: &mut Scratch,
    evidence: &mut [Option<Evidence>],
    batch: &mut Batch,
) {
    let (padded, index) = (block.heap.padded(), &mut scratch.index);
    dispatch!(level, simd => index.build(simd, padded, block.len, layout.options.dialect));
    scratch.rows.find(index, layout, block.text());
    (batch.rows, batch.empty_rows) = (scratch.rows.entries.len(), scratch.rows.empty_rows);
    batch.short_rows.append(&mut scratch.rows.short_rows);

    let (separators, entries) = (index.separators.with_slack(), &scratch.rows.entries);
    if 4 * layout.targets.len() > layout.width || entries.is_empty() {
        dispatch!(level, simd => scratch.columns.transpose(simd, separators, entries, layout.width));
    } else {
        for position in layout.targets.iter().filter_map(|target| target.position) {
            scratch.columns.gather(separators, entries, position);
        }
    }

    if batch.columns.is_empty() {
        batch.columns = layout.columns().map(|(field, _)| Column::new(field.ty)).collect();
    }
    scratch.good.clear();
    scratch.refusals.clear();
    let verbatim = layout.targets.iter().any(Target::is_text) && is_verbatim(layout, block.text());
    let heap = &mut block.heap;
    let columns = layout.targets.iter().zip(&mut batch.columns).zip(evidence);
    for (((target, column), evidence), number) in columns.zip(0..) {
        let Some(position) = target.position.filter(|_| batch.rows > 0) else {
            column.present.clear();
            column.present.resize(batch.rows, false);
            column.values.resize(0);
            continue;
        };
        let grid = Grid {
            padded: heap.padded(),
            columns: &scratch.columns,
            quote: layout.options.dialect.quote.filter(|_| scratch.index.has_quoted_fields),
        };
        let (spans, present) = (&mut scratch.spans, &mut column.present);
        let longest = dispatch!(level, _ => grid.cells(layout, target, position, spans, present));

        scratch.undecided.clear();
        if let (Type::String, Values::Bytes(values)) = (target.plan.field.ty, &mut column.values) {
            unescape(&scratch.index.escapes, spans, heap);
            values.clone_from(spans);
            let observed = evidence.is_some_and(|evidence| evidence.is_open());
            scratch.pick_undecided_text(target, longest, verbatim, observed, heap);
        } else {
            let spelling = target.plan.spelling.unwrap_or_default();
            let mut limits = evidence.map_or(Limits::NONE, |evidence| evidence.limits(spelling));
            limits.round_trip |= layout.options.audits && target.plan.field.ty == Type::Float64;
            let undecided = &mut scratch.undecided;
            let lanes = &mut Lanes { padded: heap.padded(), spans, longest, undecided };
            kernel::convert(level, layout, target, limits, lanes, &mut column.values);
            if !undecided.is_empty() {
                unescape(&scratch.index.escapes, spans, heap);
            }
        }
        let changed = |row, change| batch.changes.push((row, number, change));
        scratch.settle_undecided(layout, target, evidence, heap, column, changed);
    }
    scratch.set_bad_records_aside(layout, block.text(), batch);
}

impl Layout {
    /// Converts fields of the first column that were cut out of some other format. Those that no
    /// kernel takes go to `fallback`. Returns false as soon as that gives nothing.
    pub fn convert_spans(
        &self,
        heap: &Heap,
        spans: &[Span],
        values: &mut Values,
        mut fallback: impl FnMut(Span) -> Option<Value<'static>>,
    ) -> bool {
        let longest = spans.iter().map(|span| span.len).max().unwrap_or(0);
        let undecided = &mut Vec::new();
        let lanes = &mut Lanes { padded: heap.padded(), spans, longest, undecided };
        kernel::convert(Level::new(), self, &self.targets[0], Limits::NONE, lanes, values);
        // Numbers and dates leave nothing in a heap.
        let unused = &mut Heap::default();
        undecided.iter().map(|&index| index as usize).all(|index| {
            fallback(spans[index]).map(|value| values.set(index, value, unused)).is_some()
        })
    }
}

/// Whether every STRING of this text is stored as it stands, doubled quotes aside.
fn is_verbatim(layout: &Layout, text: &[u8]) -> bool {
    let options = &layout.options;
    let splits_characters = !options.dialect.delimiter.is_ascii()
        || options.dialect.quote.is_some_and(|quote| !quote.is_ascii());
    let quoted_returns = options.dialect.quoted_newlines;
    let is_rewritten = |byte: u8| (byte == b'\r') & quoted_returns | is_blanked_control(byte);
    let rewritten = options.exact
        && text.iter().fold(false, |found, &byte| found | is_rewritten(byte))
        || options.audits && memchr::memmem::find(text, "\u{FFFD}".as_bytes()).is_some();
    !splits_characters && !rewritten && options.encoding.is_utf8_already(text)
}

impl Scratch {
    /// Text needs the scalar parser if it is evidence, may be too long, or may need decoding.
    fn pick_undecided_text(
        &mut self,
        target: &Target,
        longest: u32,
        verbatim: bool,
        observed: bool,
        heap: &Heap,
    ) {
        let limit = target.plan.field.max_length.unwrap_or(u64::MAX);
        if observed || !verbatim || u64::from(longest) > limit {
            let is_plain = |byte: &u8| (b' '..=b'~').contains(byte);
            let is_settled = |span: Span| {
                !observed
                    && u64::from(span.len) <= limit
                    && (verbatim || heap.get(span).iter().all(is_plain))
            };
            let all = 0..self.spans.len() as u32;
            self.undecided.extend(all.filter(|&index| !is_settled(self.spans[index as usize])));
        }
    }

    /// Asks the scalar parser about the values that no kernel took, and notes the bad rows.
    fn settle_undecided(
        &mut self,
        layout: &Layout,
        target: &Target,
        evidence: &mut Option<Evidence>,
        heap: &mut Heap,
        column: &mut Column,
        mut changed: impl FnMut(u32, Change),
    ) {
        let (present, row_count) = (&column.present, self.rows.entries.len());
        let strike = |flags: &mut Vec<bool>, row: usize| {
            flags.resize(row_count, true);
            flags[row] = false;
        };
        if target.plan.field.mode == Mode::Required {
            (0..present.len())
                .filter(|&row| !present[row])
                .for_each(|row| strike(&mut self.good, row));
        }
        let mut rows_with_values = (0..present.len()).filter(|&row| present[row]);
        let (mut passed, mut not_null) = (0, Vec::new());
        for index in self.undecided.iter().map(|&index| index as usize) {
            let mut row = || {
                let row = rows_with_values.nth(index - passed).unwrap_or(index);
                passed = index + 1;
                row
            };
            match layout.convert(target, heap.get(self.spans[index]), evidence.as_mut()) {
                Ok(converted) => {
                    if converted.value.is_none() || converted.change.is_some() {
                        let row = row();
                        converted.change.into_iter().for_each(|change| changed(row as u32, change));
                        if converted.value.is_none() {
                            strike(&mut not_null, row);
                        }
                    }
                    converted
                        .value
                        .into_iter()
                        .for_each(|value| column.values.set(index, value, heap));
                }
                Err(cause) => {
                    let row = row();
                    if self.good.get(row) != Some(&false) && cause != Cause::RequiredMissing {
                        self.refusals.resize_with(row_count, || None);
                        self.refusals[row] = target.position.map(|position| (position, cause));
                    }
                    strike(&mut self.good, row);
                }
            }
        }
        if !not_null.is_empty() {
            column.nullify(&not_null);
        }
    }

    /// Takes the bad rows out of the batch.
    fn set_bad_records_aside(&mut self, layout: &Layout, text: &[u8], batch: &mut Batch) {
        if self.good.is_empty() && self.rows.malformed.is_empty() {
            return;
        }
        let dialect = layout.options.dialect;
        let asking_scalar_reader = |start: u32, rows_before: u32| {
            let start = start as usize;
            let fault = scalar::read_record(layout, text, start, &mut []).err();
            let fault = fault.expect("both readers refuse the same records");
            let bytes = dialect.record_at(text, start).bytes;
            BadRecord { bytes, rows_before: rows_before as usize, fault }
        };
        let mut malformed = self.rows.malformed.iter().copied().peekable();
        let (mut kept, mut new_rows) = (0, Vec::with_capacity(batch.rows));
        for (row, &entry) in self.rows.entries.iter().enumerate() {
            let separators = &self.index.separators.as_slice()[entry as usize..];
            let start = separators[0].wrapping_add(1);
            while let Some(earlier) = malformed.next_if(|&other| other < start) {
                batch.bad_records.push(asking_scalar_reader(earlier, kept));
            }
            new_rows.push(kept);
            if self.good.get(row) != Some(&false) {
                kept += 1;
                continue;
            }
            // Only in a row of the layout's width do the separators tell where everything is.
            let end = separators[layout.width] as usize;
            let is_regular = separators[layout.width - 1] as usize != end
                && text.get(end) != Some(&dialect.delimiter);
            batch.bad_records.push(match self.refusals.get_mut(row).and_then(Option::take) {
                Some((position, cause)) if is_regular => {
                    let field =
                        dialect.field_at(text, separators[position].wrapping_add(1) as usize);
                    let (bytes, position) = (field.bytes.clone(), Some(position));
                    let fault = Fault { cause, position, field: Some(field), bytes };
                    BadRecord { bytes: start as usize..end, rows_before: kept as usize, fault }
                }
                _ => asking_scalar_reader(start, kept),
            });
        }
        batch.bad_records.extend(malformed.map(|start| asking_scalar_reader(start, kept)));

        if !self.good.is_empty() {
            batch.rows = kept as usize;
            batch.columns.iter_mut().for_each(|column| column.retain(&self.good));
            batch.changes.retain(|&(row, ..)| self.good[row as usize]);
            batch.changes.iter_mut().for_each(|(row, ..)| *row = new_rows[*row as usize]);
        }
    }
}

/// Points the spans that hold doubled quotes at copies that hold single ones.
fn unescape(mut escapes: &[u32], spans: &mut [Span], heap: &mut Heap) {
    for span in spans {
        let end = span.start + span.len;
        match escapes.first() {
            None => return,
            Some(&next) if next >= end => continue,
            Some(_) => {}
        }
        let (passed, rest) = escapes.split_at(escapes.iter().take_while(|&&at| at < end).count());
        let inside = &passed[passed.partition_point(|&at| at < span.start)..];
        escapes = rest;
        if !inside.is_empty() {
            let (copy, mut from) = (heap.len() as u32, span.start);
            for &to in inside.iter().chain([&end]) {
                heap.push_within(from as usize..to as usize);
                from = to + 1;
            }
            *span = Span { start: copy, len: heap.len() as u32 - copy };
        }
    }
}
