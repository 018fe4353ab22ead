//! SET DATA TYPE. A file holds each column in its own type, so a new type means new files.

use std::iter::zip;

use loadbay_api::Progress;
use loadbay_schema::{
    Arrangement, DatasetRef, Field, Mode, Partition, Result, Schema, StoredFile, TableFile, Type,
};
use loadbay_sql::{Catalog, Relation, TableData, Ty};
use loadbay_store::{Commit, Table};

use super::alter::changed_meanwhile;
use crate::partitions::Placement;
use crate::rows;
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
        default: old.default.clone(),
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

    fn write(&mut self, step: &mut Step, table: &Table) -> Result<()> {
        let query = loadbay_syntax::parse_query("SELECT * FROM d.t")?;
        let clustering = table.options.arrangement.clustering.clone();
        let order =
            Placement::new(Arrangement { clustering, ..Default::default() }, None, 0, true)?;
        step.charge(step.run.work.read(|catalog| catalog.table_size(table))?.logical_bytes)?;
        step.wait_for_turn()?;
        for files in self.originals.chunk_by(|a, b| a.partition == b.partition) {
            let answer = step.bind(|engine, context, _| {
                engine.query_as(&query, &self.schema.fields, context, &OnlyTable { table, files })
            })?;
            let written = rows::write(&step.run.work, &self.schema, step.rows(answer))?;
            let written = step.run.place(&order, &self.schema, written, &Progress::default())?;
            self.partitions.extend(written.iter().filter_map(|_| files[0].partition));
            self.files.extend(written);
        }
        Ok(())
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

/// A catalog in which every name means some files of one table.
struct OnlyTable<'a> {
    table: &'a Table,
    files: &'a [TableFile],
}

impl Catalog for OnlyTable<'_> {
    fn relation(&self, _: &[&str], _: Option<&DatasetRef>, _: Option<i64>) -> Result<Relation> {
        let files = self.files.iter().map(|it| TableFile { partition: None, ..it.clone() });
        let data = TableData {
            schema: self.table.schema.clone(),
            files: files.collect(),
            source: None,
            arrangement: Arrangement::default(),
        };
        Ok(Relation::Table(self.table.reference.clone(), data))
    }
}
