//! Reading as BigQuery does, while noting what it changes and which types would change nothing.
//!
//! A column with evidence gathers it as in any load. One that also has a spelling is a witness: it
//! reads a field a second time, only for the evidence, and never makes a record bad.

use std::ops::RangeInclusive;

use loadbay_schema::text::Value;
use loadbay_schema::{Cause, Type};

use super::Loss;
use crate::convert::{Cell, Converted};
use crate::detect::is_null_word;
use crate::fault::Fault;
use crate::layout::Target;
use crate::{BadRecord, Change, Evidence, Layout, Quoting, RawField};

impl Layout {
    /// What [`Self::convert`] does in an audit.
    pub(crate) fn audit(
        &self,
        target: &Target,
        content: &[u8],
        evidence: Option<&mut Evidence>,
    ) -> Result<Converted, Cause> {
        let text = self.decode_as_bigquery(content);
        let is_null = content.is_empty() && self.options.null_markers.empty;
        if let Some(evidence) = evidence.filter(|evidence| evidence.is_open() && !is_null) {
            let trimmed = text.trim();
            if !trimmed.is_empty() && !is_null_word(trimmed) {
                evidence.observe(trimmed, self);
            }
            if !evidence.needs_rewriting()
                && (text.as_bytes() != content || !self.is_standard(&text))
            {
                evidence.note_rewriting();
            }
        }
        if target.plan.spelling.is_some() {
            return Ok(Converted { value: None, change: None });
        }
        let Converted { value, .. } = self.convert_text(target, &text, None)?;
        let of_value = |value: &Value<'_>| {
            Loss::of_value(&text, value, target.plan.field.ty, target.strict.as_ref()?)
        };
        let loss =
            Loss::of_text(content, &text, &self.options).or_else(|| of_value(value.as_ref()?));
        Ok(Converted { value, change: loss.map(Change::Lost) })
    }

    /// Whether a declared column of some type other than text would take this as it is.
    fn is_standard(&self, text: &str) -> bool {
        self.standard_parsers.iter().any(|parser| parser.parse(text).is_ok())
    }

    /// For each column of the record at `start`, what BigQuery would lose of its value and why it
    /// would refuse it. A reader tells only of the first that is refused.
    pub fn audit_record(&self, text: &[u8], start: usize) -> Vec<(Option<Loss>, Option<Cause>)> {
        let fields = Vec::from_iter(self.options.dialect.fields(text, start).take(self.width));
        let of_text = |field: &RawField| {
            let content = field.content(text);
            Loss::of_text(&content, &self.decode_as_bigquery(&content), &self.options)
        };
        let audit = |target: &Target| {
            let Some(position) = target.position else { return (None, None) };
            match self.read_field(target, fields.get(position), text) {
                Ok(Converted { change: Some(Change::Lost(loss)), .. }) => (Some(loss), None),
                Ok(_) => (None, None),
                Err(cause) => (fields.get(position).and_then(of_text), Some(cause)),
            }
        };
        self.loaded_targets().map(audit).collect()
    }

    /// For the short record at `start`, the positions at which its gap may be, if its values fit
    /// their types better with the gap there than at the end.
    pub fn likely_gap(&self, text: &[u8], start: usize) -> Option<RangeInclusive<usize>> {
        let fields = Vec::from_iter(self.options.dialect.fields(text, start));
        let missing = self.width.checked_sub(fields.len()).filter(|&missing| missing > 0)?;
        let mut by_position = vec![None; self.width];
        for target in self.loaded_targets() {
            target.position.into_iter().for_each(|position| by_position[position] = Some(target));
        }
        // Text fits anywhere, so only a typed column's value speaks for a reading.
        let score = |index: usize, shift: usize| {
            let target = by_position[index + shift];
            let Some(target) = target.filter(|target| !target.is_text()) else { return Some(0) };
            let read = self.read_field(target, fields.get(index), text).ok()?;
            Some(usize::from(read.value.is_some()))
        };
        let running = |sum: &mut Option<usize>, score: Option<usize>| {
            *sum = sum.zip(score).map(|(sum, score)| sum + score);
            Some(*sum)
        };
        let shifted = (0..fields.len()).rev().map(|index| score(index, missing));
        let from_end = Vec::from_iter(shifted.scan(Some(0), running).map_while(|sum| sum));
        if from_end.is_empty() {
            return None;
        }
        let in_place = (0..fields.len()).map(|index| score(index, 0)).scan(Some(0), running);
        let from_start = Vec::from_iter([Some(0)].into_iter().chain(in_place));
        let with_gap = |gap: usize| Some(from_start[gap]? + from_end.get(fields.len() - gap - 1)?);
        let best = (0..fields.len()).filter_map(with_gap).max()?;
        let mut gaps = (0..fields.len()).filter(|&gap| with_gap(gap) == Some(best));
        let first = gaps.next().filter(|_| best > from_start[fields.len()].unwrap_or(0))?;
        Some(first..=gaps.next_back().unwrap_or(first) + missing - 1)
    }

    /// Points at a field of the record at `start`, at its end if it has no such field, or at all
    /// of it, so that [`BadRecord::describe`] can show a record that is not bad.
    pub fn point_at(
        &self,
        text: &[u8],
        start: usize,
        position: Option<usize>,
        cause: Cause,
    ) -> BadRecord {
        let dialect = self.options.dialect;
        let bytes = dialect.record_at(text, start).bytes;
        let field = position.and_then(|position| dialect.fields(text, start).nth(position));
        let marked = match (&field, position) {
            (Some(field), _) => field.bytes.clone(),
            (None, Some(_)) => bytes.end..bytes.end,
            (None, None) => bytes.clone(),
        };
        BadRecord { bytes, rows_before: 0, fault: Fault { cause, position, field, bytes: marked } }
    }

    fn loaded_targets(&self) -> impl Iterator<Item = &Target> {
        self.targets.iter().filter(|target| target.plan.spelling.is_none())
    }

    fn read_field(
        &self,
        target: &Target,
        field: Option<&RawField>,
        text: &[u8],
    ) -> Result<Converted, Cause> {
        let Some(field) = field else { return self.read_cell(target, Cell::Missing, None) };
        let quoted = field.quoting == Quoting::Closed;
        self.read_cell(target, Cell::Text { content: &field.content(text), quoted }, None)
    }
}

impl BadRecord {
    /// The position of the field that its error names.
    pub fn position(&self) -> Option<usize> {
        self.fault.position
    }
}

/// The types whose declared columns between them take every standard spelling.
pub(crate) const STANDARD_TYPES: [Type; 5] =
    [Type::Float64, Type::Timestamp, Type::Date, Type::Bool, Type::Time];
