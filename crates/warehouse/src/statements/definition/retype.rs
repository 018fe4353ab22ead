//! SET DATA TYPE. A file holds each column in its own type, so a new type means new files.

use std::iter::zip;

use crate::statements::literals::Ty;
use loadbay_schema::{Field, Mode, Partition, Result, Schema, StoredFile, TableFile, Type};
use loadbay_store::{Commit, Table};

use super::alter::changed_meanwhile;
use crate::statements::Step;

/// The column `old` with the type of `wanted`, if that holds all of its values.
pub(super) fn widened(old: &Field, wanted: &Field) -> Option<Field> {
    let is_promotion = matches!(
        (old.ty, wanted.ty),
        (Type::Int64, Type::Numeric)
            | (Type::Int64 | Type::Numeric, Type::BigNumeric | Type::Float64)
    );
    let shape = |it: &Field| (it.mode == Mode::Repeated, it.range_element_type, it.fields.len());
    let is_wider = zip(limits(old), limits(wanted)).all(|(old, new)| old <= new);
    if !((old.ty == wanted.ty || is_promotion) && shape(old) == shape(wanted) && is_wider) {
        return None;
    }
    let members = zip(&old.fields, &wanted.fields).map(|(old, wanted)| {
        widened(old, wanted).filter(|_| old.name.eq_ignore_ascii_case(&wanted.name))
    });
    Some(Field {
        name: old.name.clone(),
        mode: old.mode,
        fields: members.collect::<Option<_>>()?,
        description: wanted.description.clone().or(old.description.clone()),
        rounding_mode: old.rounding_mode.filter(|_| wanted.ty != Type::Float64),
        ..wanted.clone()
    })
}

/// The most characters or bytes, digits before the point, and digits after it.
fn limits(field: &Field) -> [u64; 3] {
    let scale = field.scale.unwrap_or(0);
    let (whole, fraction) = match (field.precision, field.ty) {
        (Some(precision), _) => (precision - scale, scale),
        (None, Type::Int64) => (19, 0),
        (None, Type::Numeric) => (29, 9),
        (None, _) => (u8::MAX, u8::MAX),
    };
    [field.max_length.unwrap_or(u64::MAX), whole.into(), fraction.into()]
}

/// A table's rows in new types, under the columns' old names.
pub(super) struct Rewritten {
    schema: Schema,
    originals: Vec<TableFile>,
    files: Vec<StoredFile>,
    partitions: Vec<Partition>,
}

impl Rewritten {
    /// `columns` are the new ones, each with the position of the old one that it continues.
    pub(super) fn if_retyped<'a>(
        step: &mut Step,
        table: &Table,
        columns: impl Iterator<Item = (&'a Field, Option<usize>)>,
    ) -> Result<Option<Self>> {
        let mut schema = table.schema.clone();
        for (new, origin) in columns {
            if let Some(old) = origin.map(|position| &mut schema.fields[position])
                && Ty::of(old) != Ty::of(new)
            {
                *old = Field { name: old.name.clone(), ..new.clone() };
            }
        }
        if schema == table.schema {
            return Ok(None);
        }
        table.options.arrangement.check_columns(&schema)?;
        let originals = step.run.work.read(|catalog| catalog.table_files(table))?;
        let mut rewritten = Self { schema, originals, files: Vec::new(), partitions: Vec::new() };
        rewritten.write(step, table).map(|()| Some(rewritten))
    }

    fn write(&mut self, _: &mut Step, _: &Table) -> Result<()> {
        Err(loadbay_schema::Error::unsupported("Converting a column's values"))
    }

    pub(super) fn swap(self, commit: &Commit, table: &mut Table) -> Result<()> {
        let current = commit.table_files(table)?;
        if !current.iter().map(|it| &it.file.path).eq(self.originals.iter().map(|it| &it.file.path))
        {
            return Err(changed_meanwhile(table));
        }
        commit.truncate(table)?;
        commit.set_schema(table, self.schema.clone())?;
        commit.append_to_partitions(table, &self.schema, &self.files, self.partitions)
    }
}
