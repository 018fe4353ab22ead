//! Columns from folders named `key=value`.

mod load;

use std::collections::HashMap;

use arrow::array::{ArrayRef, UInt32Array};
use arrow::compute::take;
use loadbay_api::{HiveMode, HiveOptions};
use loadbay_csv::{Column, Heap};
use loadbay_schema::text::{FieldParser, LoadFormats, shown, write_value};
use loadbay_schema::{Error, Field, Mode, Result, Schema, Type, names};
use percent_encoding::percent_decode_str;

pub(crate) use self::load::HiveLoad;
use crate::{Source, arrays};

const MAX_KEYS: usize = 10;
const NULL_VALUE: &str = "__HIVE_DEFAULT_PARTITION__";

/// Checked Hive options.
#[derive(Debug)]
pub(crate) struct Hive {
    /// Ends in a slash.
    prefix: String,
    mode: HiveMode,
    /// The keys that a CUSTOM prefix lists.
    declared: Vec<Field>,
    /// Whether `007` may be taken for a number.
    exact: bool,
}

/// The columns that have one value for each file.
#[derive(Debug)]
pub(crate) struct Keys {
    pub(crate) fields: Vec<Field>,
    /// Each has a row for each source.
    pub(crate) values: Vec<ArrayRef>,
    row_of_file: HashMap<String, u32>,
}

/// One folder of a path. An absent value is NULL.
type Pair = (String, Option<String>);

impl Hive {
    pub(crate) fn new(options: &HiveOptions, exact: bool) -> Result<Self> {
        let mode = options.mode.unwrap_or_default();
        let whole = options.source_uri_prefix.as_deref().unwrap_or_default().trim_end_matches('/');
        let (prefix, keys) = whole.find("/{").map_or((whole, ""), |at| whole.split_at(at));
        let declared = keys.split('/').skip(1).map(declared_key).collect::<Result<Vec<_>>>()?;
        if prefix.is_empty() {
            return Err(Error::invalid("Hive partitioning needs a source URI prefix."));
        }
        if declared.is_empty() == (mode == HiveMode::Custom) {
            return Err(Error::invalid(
                "The source URI prefix must end in keys, as in /{day:DATE}/{shop:STRING}, exactly when the Hive partitioning mode is CUSTOM.",
            ));
        }
        Ok(Self { prefix: format!("{prefix}/"), mode, declared, exact })
    }

    /// Reads the sources' names. A key that is a column of `known` is read as that column.
    pub(crate) fn keys(&self, sources: &[Source], known: Option<&Schema>) -> Result<Keys> {
        let files = sources.iter().map(|source| source.name().unwrap_or("The uploaded data"));
        let files = Vec::from_iter(files);
        let paths = files.iter().map(|file| self.pairs(file)).collect::<Result<Vec<_>>>()?;
        let keys_of = |pairs: &[Pair]| Vec::from_iter(pairs.iter().map(|(key, _)| key.clone()));
        let names = match paths.first() {
            Some(first) if self.declared.is_empty() => keys_of(first),
            _ => self.declared.iter().map(|field| field.name.clone()).collect(),
        };
        if let Some(odd) = paths.iter().position(|pairs| keys_of(pairs) != names) {
            return Err(Error::invalid(format!(
                "Incompatible partition schemas. Expected the keys ({}) but found ({}) in {}",
                names.join(", "),
                keys_of(&paths[odd]).join(", "),
                files[odd]
            )));
        }

        let mut keys = Keys::without_columns(sources);
        for (position, name) in names.iter().enumerate() {
            let texts = Vec::from_iter(paths.iter().map(|pairs| pairs[position].1.as_deref()));
            let stated = match self.mode {
                HiveMode::Auto => None,
                HiveMode::Strings => Some(Type::String),
                HiveMode::Custom => Some(self.declared[position].ty),
            };
            let column = known.and_then(|schema| Some(&schema.fields[schema.position(name)?]));
            let field = match column {
                Some(it) if it.is_nested() || stated.is_some_and(|ty| ty != it.ty) => {
                    return Err(Error::invalid(format!(
                        "The partition key {name} cannot fill the column {} of type {}.",
                        it.name,
                        it.type_text()
                    )));
                }
                Some(column) => column.clone(),
                None => Field::new(name, stated.unwrap_or_else(|| self.detect(&texts))),
            };
            keys.values.push(convert(&field, &texts, &files)?);
            keys.fields.push(field);
        }
        Ok(keys)
    }

    fn pairs(&self, file: &str) -> Result<Vec<Pair>> {
        let refuse = |why: &str| Error::invalid(format!("{file} {why} {}", self.prefix));
        let path = file.strip_prefix(&self.prefix);
        let path = path.ok_or_else(|| refuse("does not start with the Hive source URI prefix"))?;
        let folders = path.rsplit_once('/').map_or("", |(folders, _)| folders);
        let decode = |text| {
            let decoded = percent_decode_str(text).decode_utf8().map(String::from);
            decoded.map_err(|_| refuse("has escapes that are not UTF-8 after"))
        };
        let pairs =
            folders.split('/').map_while(|folder| folder.split_once('=')).map(|(key, it)| {
                Ok((decode(key)?, (it != NULL_VALUE).then(|| decode(it)).transpose()?))
            });
        let pairs = pairs.collect::<Result<Vec<_>>>()?;
        match pairs.len() {
            0 => Err(refuse("has no key=value folder right after")),
            1..=MAX_KEYS => Ok(pairs),
            _ => Err(refuse(&format!("has more than {MAX_KEYS} partition keys after"))),
        }
    }

    /// A number or a date must be written just as it would be printed.
    fn detect(&self, texts: &[Option<&str>]) -> Type {
        let holds_all = |&ty: &Type| {
            let parser = FieldParser::new(&Field::new("", ty), &LoadFormats::default());
            let holds = |text: &&str| {
                parser.parse(text).is_ok_and(|value| {
                    let mut printed = String::new();
                    write_value(&value, ty, &mut printed);
                    if ty == Type::Timestamp {
                        text.contains(':')
                    } else {
                        self.exact || printed == *text
                    }
                })
            };
            texts.iter().any(Option::is_some) && texts.iter().flatten().all(holds)
        };
        [Type::Int64, Type::Date, Type::Timestamp]
            .into_iter()
            .find(holds_all)
            .unwrap_or(Type::String)
    }
}

fn declared_key(folder: &str) -> Result<Field> {
    let inner = folder.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
    let (name, ty) = inner.and_then(|inner| inner.split_once(':')).ok_or_else(|| {
        Error::invalid(format!(
            "Expected {{key:TYPE}} in the source URI prefix, but found {folder}"
        ))
    })?;
    match Type::from_name(ty)? {
        ty @ (Type::Struct | Type::Range) => {
            Err(Error::unsupported(format_args!("A partition key of type {}", ty.sql_name())))
        }
        ty => Ok(Field::new(name, ty)),
    }
}

fn convert(field: &Field, texts: &[Option<&str>], files: &[&str]) -> Result<ArrayRef> {
    let parser = FieldParser::new(field, &LoadFormats::default());
    let (mut column, mut heap) = (Column::new(field.ty), Heap::default());
    for (text, file) in texts.iter().zip(files) {
        let value = match text {
            None if field.mode == Mode::Required => Err("Required column value is missing".into()),
            text => text.map(|text| parser.parse(text)).transpose(),
        };
        let value = value.map_err(|detail| {
            Error::invalid(format!(
                "Cannot read \"{}\" as the partition key {} of type {}: {detail} File: {file}",
                shown(text.unwrap_or(NULL_VALUE)),
                field.name,
                field.type_text()
            ))
        })?;
        column.push(value, &mut heap);
    }
    arrays::to_array(&column, field.ty, &heap).map_err(Error::internal)
}

impl Keys {
    pub(crate) fn without_columns(sources: &[Source]) -> Self {
        let names = sources.iter().map(|source| source.name().unwrap_or_default().to_owned());
        Self { fields: Vec::new(), values: Vec::new(), row_of_file: names.zip(0..).collect() }
    }

    pub(crate) fn position(&self, column: &Field) -> Option<usize> {
        self.fields.iter().position(|key| names::fold(&key.name) == names::fold(&column.name))
    }

    /// The columns of `schema` that the files themselves hold.
    pub(crate) fn remove_from(&self, schema: &Schema) -> Schema {
        let own = schema.fields.iter().filter(|field| self.position(field).is_none());
        Schema { fields: own.cloned().collect() }
    }

    pub(crate) fn append_to(&self, own: &Schema) -> Result<Schema> {
        if let Some(key) = self.fields.iter().find(|key| own.position(&key.name).is_some()) {
            let name = &key.name;
            return Err(Error::invalid(format!(
                "The partition key {name} is also a column of the files."
            )));
        }
        let schema = Schema { fields: [&own.fields[..], &self.fields].concat() };
        schema.validate().map(|()| schema)
    }

    /// One file's value of a key, `rows` times.
    pub(crate) fn repeat(&self, key: usize, file: Option<&str>, rows: usize) -> Result<ArrayRef> {
        let row = file.and_then(|file| self.row_of_file.get(file));
        let row = row.ok_or_else(|| Error::internal("rows came from a file that is no source"))?;
        take(&self.values[key], &UInt32Array::from_value(*row, rows), None).map_err(Error::internal)
    }
}
