//! The vector reader: index the whole block, then convert a column at a time.

mod cells;
mod index;
mod lanes;
mod number;
mod time;

use fearless_simd::{Level, dispatch};
use loadbay_schema::{Mode, Type};

use self::cells::Grid;
use self::index::Index;
use self::lanes::Lanes;
use crate::layout::{Target, is_blanked_control};
use crate::{BadRecord, Batch, Block, Column, Heap, Layout, Span, Values, scalar};

/// Buffers that are reused from block to block.
#[derive(Default)]
pub(crate) struct Scratch {
    index: Index,
    /// For each row, the entry of the index's separators in front of its first field.
    rows: Vec<u32>,
    /// Where the records start that could not be split into the layout's fields.
    malformed: Vec<u32>,
    /// Which rows have had no bad value. Empty while none has.
    good: Vec<bool>,
    spans: Vec<Span>,
    undecided: Vec<u32>,
    factors: Vec<number::Factors>,
}

pub(crate) fn read(
    level: Level,
    layout: &Layout,
    block: &mut Block,
    scratch: &mut Scratch,
    batch: &mut Batch,
) {
    let (padded, index) = (block.heap.padded(), &mut scratch.index);
    dispatch!(level, simd => index.build(simd, padded, block.len, layout.options.dialect));
    scratch.find_rows(layout, block.text());

    if batch.columns.is_empty() {
        batch.columns = layout.targets.iter().map(|target| Column::new(target.field.ty)).collect();
    }
    scratch.good.clear();
    let verbatim = is_verbatim(layout, block.text());
    for (target, column) in layout.targets.iter().zip(&mut batch.columns) {
        match target.position {
            Some(position) => {
                let longest = scratch.pick_cells(level, layout, target, position, block, column);
                scratch.run_kernel(level, target, longest, verbatim, &mut block.heap, column);
                scratch.settle_undecided(layout, target, &mut block.heap, column);
            }
            None => {
                column.present.clear();
                column.present.resize(scratch.rows.len(), false);
                column.values.resize(0);
            }
        }
    }
    scratch.set_bad_records_aside(layout, block.text(), batch);
}

/// Whether every STRING of this text is stored as it stands, doubled quotes aside.
fn is_verbatim(layout: &Layout, text: &[u8]) -> bool {
    let options = &layout.options;
    let splits_characters = !options.dialect.delimiter.is_ascii()
        || options.dialect.quote.is_some_and(|quote| !quote.is_ascii());
    let rewritten = options.exact
        && text
            .iter()
            .fold(false, |found, &byte| found | (byte == b'\r') | is_blanked_control(byte));
    !splits_characters && !rewritten && options.encoding.is_utf8_already(text)
}

impl Scratch {
    /// Sorts the indexed records into rows, blank lines and malformed records.
    fn find_rows(&mut self, layout: &Layout, text: &[u8]) {
        let Index { separators, line_ends, faults, .. } = &mut self.index;
        if !layout.options.preserve_control_characters {
            faults.extend(memchr::memchr_iter(0, text).map(|at| at as u32));
            faults.sort_unstable();
        }
        self.rows.clear();
        self.malformed.clear();
        let (mut first, mut faults) = (0, faults.as_slice());
        for &last in line_ends.as_slice() {
            let (entry, found) = (first, (last - first) as usize);
            first = last;
            if found == layout.width && found > 1 && faults.is_empty() {
                self.rows.push(entry);
                continue;
            }
            let start = separators.as_slice()[entry as usize].wrapping_add(1);
            let end = separators.as_slice()[last as usize];
            if start == end {
                let ends_crlf = end > 0 && text[end as usize - 1..].starts_with(b"\r\n");
                if ends_crlf || !layout.keeps_blank_lines() {
                    continue;
                }
            }
            let fault_count = faults.iter().take_while(|&&at| at <= end).count();
            faults = &faults[fault_count..];
            if fault_count > 0 || !layout.accepts_width(found) {
                self.malformed.push(start);
            } else if found >= layout.width {
                self.rows.push(entry);
            } else {
                // A padded copy of a short row. Repeating its end gives fields of length -1.
                self.rows.push(separators.as_slice().len() as u32);
                for field in 0..=layout.width {
                    separators.push(separators.as_slice()[entry as usize + field.min(found)]);
                }
            }
        }
    }

    fn pick_cells(
        &mut self,
        level: Level,
        layout: &Layout,
        target: &Target,
        position: usize,
        block: &Block,
        column: &mut Column,
    ) -> u32 {
        if self.rows.is_empty() {
            self.spans.clear();
            column.present.clear();
            return 0;
        }
        let grid = Grid {
            padded: block.heap.padded(),
            separators: self.index.separators.as_slice(),
            rows: &self.rows,
            quote: layout.options.dialect.quote.filter(|_| self.index.has_quoted_fields),
        };
        let (spans, present) = (&mut self.spans, &mut column.present);
        dispatch!(level, _ => grid.cells(layout, target, position, spans, present))
    }

    /// Converts what a kernel can, and lists the other values in `undecided`.
    fn run_kernel(
        &mut self,
        level: Level,
        target: &Target,
        longest: u32,
        verbatim: bool,
        heap: &mut Heap,
        column: &mut Column,
    ) {
        self.undecided.clear();
        let (field, factors) = (&target.field, &mut self.factors);
        let standard = target.parser.reads_standard_form();
        let lanes = &mut Lanes {
            padded: heap.padded(),
            spans: &self.spans,
            longest,
            undecided: &mut self.undecided,
        };
        match (field.ty, &mut column.values) {
            (_, Values::Bool(values)) => dispatch!(level, _ => lanes::bools(lanes, values)),
            (_, Values::Float(values)) => dispatch!(level, _ => number::floats(lanes, values)),
            (Type::Int64, Values::Int(values)) => {
                dispatch!(level, _ => number::ints(lanes, values))
            }
            (Type::Date, Values::Int(values)) if standard => {
                dispatch!(level, _ => time::dates(lanes, values));
            }
            (Type::Time, Values::Int(values)) if standard => {
                dispatch!(level, _ => time::times(lanes, values));
            }
            (ty, Values::Int(values)) if standard => {
                dispatch!(level, _ => time::date_times(lanes, ty == Type::Timestamp, values));
            }
            (_, values @ (Values::Numeric(_) | Values::BigNumeric(_))) => {
                dispatch!(level, _ => number::numerics(lanes, field, factors));
                values.resize(0);
                let factors = factors.iter().copied();
                match values {
                    Values::Numeric(values) => values.extend(factors.map(number::numeric)),
                    Values::BigNumeric(values) => values.extend(factors.map(number::big_numeric)),
                    _ => {}
                }
            }
            (Type::String, Values::Bytes(values)) => {
                unescape(&self.index.escapes, &mut self.spans, heap);
                values.clone_from(&self.spans);
                let limit = field.max_length.unwrap_or(u64::MAX);
                if !verbatim || u64::from(longest) > limit {
                    let is_plain = |byte: &u8| (b' '..=b'~').contains(byte);
                    let fine = |span: Span| {
                        u64::from(span.len) <= limit
                            && (verbatim || heap.get(span).iter().all(is_plain))
                    };
                    let all = 0..values.len() as u32;
                    self.undecided.extend(all.filter(|&index| !fine(values[index as usize])));
                }
                return;
            }
            (_, values) => {
                values.resize(self.spans.len());
                self.undecided.extend(0..self.spans.len() as u32);
            }
        }
        if !self.undecided.is_empty() {
            unescape(&self.index.escapes, &mut self.spans, heap);
        }
    }

    /// Asks the scalar parser about the values that no kernel took, and notes the bad rows.
    fn settle_undecided(
        &mut self,
        layout: &Layout,
        target: &Target,
        heap: &mut Heap,
        column: &mut Column,
    ) {
        let (present, good) = (&column.present, &mut self.good);
        let mut refuse = |row: usize| {
            good.resize(self.rows.len(), true);
            good[row] = false;
        };
        if target.field.mode == Mode::Required {
            (0..present.len()).filter(|&row| !present[row]).for_each(&mut refuse);
        }
        let mut rows = (0..self.rows.len()).filter(|&row| present.is_empty() || present[row]);
        let mut passed = 0;
        for index in self.undecided.iter().map(|&index| index as usize) {
            let content = heap.get(self.spans[index]);
            let value =
                (!content.is_empty() || target.is_text()).then(|| layout.parse(target, content));
            if let Some(Ok(value)) = value {
                column.values.set(index, value, heap);
            } else {
                refuse(rows.nth(index - passed).expect("each value has a row"));
                passed = index + 1;
            }
        }
    }

    /// Takes the bad rows out of the columns, and has the scalar reader name each fault.
    fn set_bad_records_aside(&mut self, layout: &Layout, text: &[u8], batch: &mut Batch) {
        batch.rows = self.rows.len();
        if self.good.is_empty() && self.malformed.is_empty() {
            return;
        }
        if !self.good.is_empty() {
            batch.columns.iter_mut().for_each(|column| column.retain(&self.good));
        }
        let mut report = |start: u32, rows_before: usize| {
            let start = start as usize;
            let fault = scalar::read_record(layout, text, start);
            let fault = fault.expect_err("both readers refuse the same records");
            let bytes = layout.options.dialect.record_at(text, start).bytes;
            batch.bad_records.push(BadRecord { bytes, rows_before, fault });
        };
        let mut malformed = self.malformed.iter().copied().peekable();
        let mut rows = 0;
        for (row, &entry) in self.rows.iter().enumerate() {
            let start = self.index.separators.as_slice()[entry as usize].wrapping_add(1);
            while let Some(earlier) = malformed.next_if(|&other| other < start) {
                report(earlier, rows);
            }
            if self.good.get(row) == Some(&false) {
                report(start, rows);
            } else {
                rows += 1;
            }
        }
        malformed.for_each(|start| report(start, rows));
        batch.rows = rows;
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
