//! A load's sources together with how to read them: first a guess from a sample, and then, if
//! the rows contradict it, the answer that holds for all of them.

use std::sync::{Mutex, PoisonError};

use loadbay_csv::{Evidence, Input, Layout, Reader};
use loadbay_schema::{Error, Result};

use crate::columns::ColumnSet;
use crate::naming::NameIndex;
use crate::notices;
use crate::plan::{Columns, Load};
use crate::shape::Shape;
use crate::source::Sources;

/// The first sample is read a value at a time. Its guess lets kernels read the second.
const SAMPLE_BYTES: [usize; 2] = [8 << 10, 2 << 20];

pub(crate) struct Reading<'a> {
    pub(crate) load: &'a Load,
    pub(crate) sources: Sources<'a>,
    pub(crate) columns: ColumnSet,
    names: NameIndex,
    /// The first source with anything in it. Those before it are never opened again.
    sampled: usize,
    /// Keeps that source open for the first pass.
    opened: Mutex<Option<(Input, Shape)>>,
    delimiter: u8,
}

/// An open file, at its first row.
pub(crate) struct OpenFile {
    pub(crate) input: Input,
    pub(crate) layout: Layout,
    pub(crate) titles: usize,
    pub(crate) notices: Vec<String>,
}

impl<'a> Reading<'a> {
    pub(crate) fn new(load: &'a Load, sources: Sources<'a>) -> Result<Self> {
        let (mut sampled, mut input) = (0, sources.open(0)?);
        while sampled + 1 < sources.len() && input.peek(1)?.is_empty() {
            sampled += 1;
            input = sources.open(sampled)?;
        }
        let shape = Self::first_shape(load, &mut input)?;
        let mut columns = ColumnSet::new(load, &shape)?;
        if matches!(load.columns, Columns::Detected)
            && shape.sniffed.as_ref().is_none_or(|found| found.greatest_width == 0)
        {
            return Err(Error::invalid_query(format!(
                "There are no column descriptions provided for table {}: the file is empty.",
                load.config.destination_table.table_id
            )));
        }
        columns.schema().validate()?;
        let names = columns.name_index(load);

        let delimiter = shape.dialect.delimiter;
        for size in SAMPLE_BYTES {
            if columns.is_guess() {
                let layout = columns.lay_out(load, &names, &input, &shape)?;
                let mut reader = Reader::default();
                reader.read(&layout, &mut input.peek_block(size, shape.dialect)?);
                columns.add_evidence(reader.evidence());
                columns.decide(delimiter);
            }
        }
        Ok(Self {
            load,
            sources,
            columns,
            names,
            sampled,
            opened: Mutex::new(Some((input, shape))),
            delimiter,
        })
    }

    fn first_shape(load: &Load, input: &mut Input) -> Result<Shape> {
        match &load.columns {
            Columns::Given(schema) | Columns::Table(schema) => Shape::read(
                load,
                input,
                Some((schema.fields.len(), &load.name_index(&schema.fields))),
            ),
            Columns::Detected => Shape::read(load, input, None),
        }
    }

    pub(crate) fn file_count(&self) -> usize {
        self.sources.len() - self.sampled
    }

    pub(crate) fn open(&self, index: usize) -> Result<OpenFile> {
        let kept =
            (index == 0).then(|| self.opened.lock().unwrap_or_else(PoisonError::into_inner).take());
        let (input, shape) = match kept.flatten() {
            Some(opened) => opened,
            None => {
                let mut input = self.sources.open(self.sampled + index)?;
                let shape = match index {
                    0 => Self::first_shape(self.load, &mut input)?,
                    _ => Shape::read(
                        self.load,
                        &mut input,
                        Some((self.columns.plans.len(), &self.names)),
                    )?,
                };
                (input, shape)
            }
        };
        let layout = self.columns.lay_out(self.load, &self.names, &input, &shape)?;
        let notices = notices::about_file(self.load, &input, &shape, &layout);
        Ok(OpenFile {
            input,
            layout,
            titles: shape.sniffed.map_or(0, |sniffed| sniffed.titles),
            notices,
        })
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
