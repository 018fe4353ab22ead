//! A load's sources together with how to read them: first a guess from a sample, and then, if
//! the rows contradict it, the answer that holds for all of them.

use std::cmp::Reverse;
use std::sync::{Mutex, PoisonError};

use loadbay_csv::bigquery::Sample;
use loadbay_csv::repair::Repairs;
use loadbay_csv::{Evidence, Input, Layout};
use loadbay_schema::{Error, Result};

use crate::columns::ColumnSet;
use crate::naming::NameIndex;
use crate::plan::{Columns, Load};
use crate::shape::Shape;
use crate::source::Sources;
use crate::{limits, notices};

pub(crate) struct Reading<'a> {
    pub(crate) load: &'a Load,
    pub(crate) sources: Sources<'a>,
    pub(crate) columns: ColumnSet,
    names: NameIndex,
    /// What BigQuery's detection found, if it was used.
    pub(crate) sample: Option<Sample>,
    /// How many empty sources lead the others. They are never opened again.
    passed: usize,
    /// The source that was sampled.
    sampled: usize,
    /// Keeps that source open for the first pass.
    opened: Mutex<Option<(Input, Shape)>>,
    delimiter: u8,
    /// If there are any, a file with another delimiter is refused.
    pub(crate) allowed_delimiters: Vec<char>,
}

/// An open file, at its first row.
pub(crate) struct OpenFile {
    pub(crate) input: Input,
    pub(crate) layout: Layout,
    pub(crate) titles: usize,
    /// What the header needed.
    pub(crate) repairs: Repairs,
    pub(crate) notices: Vec<String>,
}

impl<'a> Reading<'a> {
    pub(crate) fn new(load: &'a Load, sources: Sources<'a>) -> Result<Self> {
        Self::inspecting(load, sources, |_| Ok(()))
    }

    /// `inspect` may peek at the file that is sampled, before anything of it is consumed.
    pub(crate) fn inspecting(
        load: &'a Load,
        sources: Sources<'a>,
        inspect: impl FnOnce(&mut Input) -> Result<()>,
    ) -> Result<Self> {
        if load.enforces_limits() {
            limits::check_total(sources.total_bytes().unwrap_or(0))?;
        }
        let (sampled, mut input) = Self::open_sampled(load, &sources)?;
        inspect(&mut input)?;
        let (shape, sample) = if load.options.sampled {
            Shape::sample(load, &mut input).map(|(shape, sample)| (shape, Some(sample)))?
        } else {
            (Self::first_shape(load, &mut input)?, None)
        };
        let (mut columns, width) = match &sample {
            Some(sample) => (ColumnSet::sampled(load, sample)?, sample.types.len()),
            None => {
                let width = shape.sniffed.as_ref().map_or(0, |found| found.greatest_width);
                (ColumnSet::new(load, &shape)?, width)
            }
        };
        if matches!(load.columns, Columns::Detected) && width == 0 {
            return Err(Error::invalid_query(format!(
                "There are no column descriptions provided for table {}: the file is empty.",
                load.config.destination_table.table_id
            )));
        }
        columns.schema().validate()?;
        let names = columns.name_index(load);
        if load.all_strings {
            columns.make_text();
        }
        columns.guess(load, &mut input, |columns, input| {
            columns.lay_out(load, &names, input, &shape)
        })?;
        Ok(Self {
            load,
            sources,
            columns,
            names,
            passed: if sample.is_some() { 0 } else { sampled },
            sample,
            sampled,
            delimiter: shape.dialect.delimiter,
            allowed_delimiters: Vec::new(),
            opened: Mutex::new(Some((input, shape))),
        })
    }

    /// The first source with anything in it. BigQuery looks at the last by name instead.
    fn open_sampled(load: &Load, sources: &Sources<'_>) -> Result<(usize, Input)> {
        let mut order = Vec::from_iter(0..sources.len());
        if load.options.sampled {
            order.sort_by_key(|&index| Reverse(sources.list()[index].name()));
        }
        let (&last, others) = order.split_last().expect("a load has a source");
        for &index in others {
            let mut input = sources.open(index)?;
            if !input.peek(1)?.is_empty() {
                return Ok((index, input));
            }
        }
        Ok((last, sources.open(last)?))
    }

    /// Lends the file that was sampled, at its first row, until a pass opens it.
    pub(crate) fn with_sampled<T>(&self, work: impl FnOnce(&mut Input, &Shape) -> T) -> T {
        let mut opened = self.opened.lock().unwrap_or_else(PoisonError::into_inner);
        let (input, shape) = opened.as_mut().expect("no pass has started");
        work(input, shape)
    }

    fn first_shape(load: &Load, input: &mut Input) -> Result<Shape> {
        match &load.columns {
            Columns::Given(schema) | Columns::Table(schema) => Shape::read(
                load,
                input,
                Some((schema.fields.len(), &load.name_index(&schema.fields))),
                None,
            ),
            Columns::Detected => Shape::read(load, input, None, None),
        }
    }

    pub(crate) fn file_count(&self) -> usize {
        self.sources.len() - self.passed
    }

    /// Unknown for a pipe.
    pub(crate) fn file_size(&self, index: usize) -> Option<u64> {
        self.sources.list()[self.passed + index].size()
    }

    /// Opens a file and consumes what precedes its rows.
    pub(crate) fn open_at_rows(&self, index: usize) -> Result<(Input, Shape)> {
        let is_sampled = self.passed + index == self.sampled;
        let kept = || self.opened.lock().unwrap_or_else(PoisonError::into_inner).take();
        if let Some(opened) = is_sampled.then(kept).flatten() {
            return Ok(opened);
        }
        let mut input = self.sources.open(self.passed + index)?;
        let shape = match &self.sample {
            Some(sample) => Shape::like(self.load, &mut input, sample),
            None if is_sampled => Self::first_shape(self.load, &mut input),
            None => {
                let names = Some((self.columns.plans.len(), &self.names));
                Shape::read(self.load, &mut input, names, Some(self.delimiter))
            }
        }?;
        Ok((input, shape))
    }

    pub(crate) fn lay_out(&self, input: &Input, shape: &Shape) -> Result<Layout> {
        self.columns.lay_out(self.load, &self.names, input, shape)
    }

    pub(crate) fn open(&self, index: usize) -> Result<OpenFile> {
        let (mut input, shape) = self.open_at_rows(index)?;
        self.check_delimiter(&input, &shape)?;
        if self.load.enforces_limits() {
            limits::check_file(self.file_size(index).unwrap_or(0), &input, shape.dialect)?;
        }
        let layout = self.lay_out(&input, &shape)?;
        input.limit_lines(layout.max_block_lines());
        let notices = notices::about_file(self.load, &input, &shape, &layout);
        Ok(OpenFile {
            input,
            layout,
            repairs: shape.repairs,
            titles: shape.sniffed.map_or(0, |sniffed| sniffed.titles),
            notices,
        })
    }

    fn check_delimiter(&self, input: &Input, shape: &Shape) -> Result<()> {
        let allowed = &self.allowed_delimiters;
        let is_foreign = |found: &char| !allowed.is_empty() && !allowed.contains(found);
        let Some(found) = shape.evident_delimiter().filter(is_foreign) else { return Ok(()) };
        let allowed = Vec::from_iter(allowed.iter().map(|it| format!("{it:?}"))).join(" or ");
        Err(input.error(&format!(
            "The file has the delimiter {found:?}, but the table was detected with {allowed}, so its numbers and dates could be misread. Create the table again, or leave the file out."
        )))
    }

    /// Takes in what the readers of a whole pass saw, and ends the guessing. Returns whether the
    /// rows were read rightly.
    pub(crate) fn settle<'e>(
        &mut self,
        evidence: impl IntoIterator<Item = &'e [Option<Evidence>]>,
    ) -> bool {
        if !self.columns.is_guess() {
            return true;
        }
        evidence.into_iter().for_each(|found| self.columns.add_evidence(found));
        let held = self.columns.decide(self.delimiter);
        self.columns.settle();
        held
    }
}
