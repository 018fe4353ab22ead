//! Loads newline-delimited JSON: an object on each line, a row for each object.

mod decoder;
mod deferred;
mod detect;
mod keys;
mod leaf;
mod lexer;
mod lines;
mod passes;
mod short_decimal;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::mem;

use loadbay_api::{CharacterMap, LoadConfig, LoadReport, SchemaUpdateOption, WriteDisposition};
use loadbay_csv::Encoding;
use loadbay_schema::{Error, Field, Result, Schema, StoredFile, Type};

use self::decoder::Options;
pub use self::decoder::{BadRow, JsonDecoder};
use self::detect::Judge;
use self::passes::Tally;
use crate::format::Run;
use crate::members::{self, Matching, MemberIndex};
use crate::options;
use crate::source::Sources;

#[derive(Debug)]
pub(crate) struct JsonLoad {
    /// The columns that are known before any row is read.
    known: Schema,
    /// Whether the rows may call for more.
    detects: bool,
    /// Whether a column that no row names is left to its default value, if it has one.
    leaves_to_defaults: bool,
    replaces: bool,
    map: Option<CharacterMap>,
    encoding: Option<Encoding>,
    max_bad_records: u64,
    pub(crate) options: Options,
}

impl JsonLoad {
    pub(crate) fn plan(config: &LoadConfig, table: Option<&Schema>, exact: bool) -> Result<Self> {
        let autodetect = config.autodetect == Some(true);
        let may_detect = config.autodetect.unwrap_or(config.loadbay.detect == Some(true));
        let replaces = config.write_disposition == Some(WriteDisposition::WriteTruncate);
        let may_add =
            config.schema_update_options.contains(&SchemaUpdateOption::AllowFieldAddition);
        let (known, detects) = match (&config.schema, table) {
            (Some(schema), _) => (schema.validate().map(|()| schema.clone())?, false),
            (None, Some(_)) if autodetect && (replaces || exact) => (Schema::default(), true),
            (None, Some(table)) => (table.clone(), may_detect && may_add && !exact),
            (None, None) if may_detect => (Schema::default(), true),
            (None, None) => return Err(Error::invalid("No schema specified on job or table.")),
        };
        let map = members::character_map(config, exact);
        let is_loose =
            config.schema.is_none() && may_detect || config.column_name_character_map.is_some();
        let options = Options {
            formats: options::reader_options(config, exact)?.formats,
            ignore_unknown_values: config.ignore_unknown_values == Some(true),
            exact,
            sampled: exact && detects,
            quoted_json: false,
            expired: None,
            matching: if is_loose { Matching::Loose(map) } else { Matching::Own },
        };
        let (encoding, max_bad_records) = (options::encoding(config)?, config.max_bad_records);
        Ok(Self {
            leaves_to_defaults: config.schema.is_none()
                && known.fields.iter().any(|field| field.default.is_some()),
            replaces,
            known,
            detects,
            map,
            encoding,
            max_bad_records: max_bad_records.unwrap_or(0),
            options,
        })
    }

    pub(crate) fn schema(&self) -> Option<&Schema> {
        (!self.detects).then_some(&self.known)
    }

    /// BigQuery sums up a failure by bad rows twice. The second time goes to `further_error`.
    pub(crate) fn run(
        &self,
        run: &Run<'_>,
        report: &mut LoadReport,
        further_error: &mut Option<Error>,
    ) -> Result<(Schema, Vec<StoredFile>)> {
        let looks_ahead = self.detects || self.leaves_to_defaults;
        let spool_folder = looks_ahead.then(|| run.spool_folder()).flatten();
        let sources = Sources::new(run.sources, self.encoding, spool_folder);
        let mut schema = self.known.clone();
        if looks_ahead {
            let judge = Judge::new(&self.options.formats, self.options.sampled);
            let found = passes::detect(run, &sources, &judge)?.into_fields(&judge)?;
            self.leave_out_defaulted(&mut schema, &found)?;
            if self.detects {
                self.extend(&mut schema.fields, found, "", &mut report.notices)?;
            }
        }
        // Rows that gave no column are read all the same, for the errors that say why.
        let placeholder = Schema { fields: vec![Field::new("_", Type::String)] };
        let columns = if schema.fields.is_empty() { &placeholder } else { &schema };
        columns.validate()?;

        let mut tally = Tally::new(self.max_bad_records, report);
        let files = passes::write(run, &sources, columns, &self.options, &mut tally)?;
        if let Some([failure, further]) = tally.failure() {
            *further_error = Some(further);
            return Err(failure);
        }
        schema.validate()?;
        Ok((schema, files))
    }

    /// Takes away each column with a default value that is not among the `found` keys.
    fn leave_out_defaulted(&self, schema: &mut Schema, found: &[Field]) -> Result<()> {
        let index = MemberIndex::new(&schema.fields, self.options.matching);
        let named = HashSet::<_>::from_iter(found.iter().filter_map(|key| index.find(&key.name)));
        if named.is_empty() {
            return Ok(());
        }
        for at in (0..schema.fields.len()).rev().filter(|at| !named.contains(at)) {
            match &schema.fields[at] {
                Field { default: None, .. } => {}
                Field { name, .. } if self.replaces => {
                    return Err(Error::unsupported(format_args!(
                        "Replacing a table with rows that leave {name} to its default value"
                    )));
                }
                _ => drop(schema.fields.remove(at)),
            }
        }
        Ok(())
    }

    /// Adds the fields that `columns` lacks. `found` are named by their keys.
    fn extend(
        &self,
        columns: &mut Vec<Field>,
        found: Vec<Field>,
        prefix: &str,
        notices: &mut Vec<String>,
    ) -> Result<()> {
        let (index, mut added) = (MemberIndex::new(columns, self.options.matching), Vec::new());
        for field in found {
            match index.find(&field.name).map(|at| &mut columns[at]) {
                Some(column) if column.ty == Type::Struct => {
                    let prefix = format!("{prefix}{}.", column.name);
                    self.extend(&mut column.fields, field.fields, &prefix, notices)?;
                }
                Some(_) => {}
                None => added.push(field),
            }
        }
        members::rename(&mut added, self.map)?;
        for mut field in added {
            let (path, members) = (format!("{prefix}{}", field.name), mem::take(&mut field.fields));
            if field.ty == Type::Json && notices.len() < members::MAX_NOTICES {
                notices.push(format!(
                    "Column {path} is JSON, since no other type holds all its values."
                ));
            }
            members::note_renaming(&field, &path, notices);
            self.extend(&mut field.fields, members, &format!("{path}."), notices)?;
            columns.push(field);
        }
        Ok(())
    }
}
