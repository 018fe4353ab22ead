//! The columns that a load fills: which they are, how each is read, and where a file has them.

use loadbay_api::{OnMissingColumn, SchemaUpdateOption};
use loadbay_csv::bigquery::Sample;
use loadbay_csv::detect::{Doubt, Habits};
use loadbay_csv::repair::MendingReader;
use loadbay_csv::{ColumnPlan, Evidence, Input, Layout, Options};
use loadbay_schema::text::Spelling;
use loadbay_schema::{Field, Mode, Result, Schema, Type};

use crate::misfits::Misfits;
use crate::naming::{self, NameIndex};
use crate::plan::{Columns, Load};
use crate::shape::Shape;

/// The first sample is read a value at a time. Its guess lets kernels read the second.
const SAMPLE_BYTES: [usize; 2] = [8 << 10, 2 << 20];

/// A column whose spelling is open, and whose type is too unless it is `fixed`.
fn guessed(field: Field, fixed: bool, options: &Options) -> ColumnPlan {
    ColumnPlan {
        evidence: Some(Evidence::new(fixed.then_some(field.ty), options)),
        spelling: Some(Spelling::default()),
        field,
    }
}

/// A column with a default value is not read if the header lacks it, so that it gets that value.
fn without_defaulted<'a>(
    load: &Load,
    table: &'a Schema,
    shape: &Shape,
) -> impl Iterator<Item = &'a Field> {
    let header = shape.header.as_ref().filter(|_| shape.by_name && !load.replaces_table());
    let named = header.map(|header| load.name_index(&table.fields).find(header));
    let is_absent = move |at| named.as_ref().is_some_and(|named| !named.contains(&Some(at)));
    let aborts = load.config.loadbay.on_missing_column == Some(OnMissingColumn::Abort);
    let fields = table.fields.iter().enumerate();
    let read =
        fields.filter(move |(at, field)| field.default.is_none() || aborts || !is_absent(*at));
    read.map(|(_, field)| field)
}

#[derive(Clone, Default)]
pub(crate) struct ColumnSet {
    pub(crate) plans: Vec<ColumnPlan>,
    /// Columns whose name follows from their type, with their position in the file.
    unnamed: Vec<(usize, usize)>,
    /// How many of the first columns have their types from a schema or a table.
    pub(crate) known: usize,
    pub(crate) doubts: Vec<Option<Doubt>>,
    pub(crate) misfits: Misfits,
    /// The only columns to convert, in order.
    pub(crate) needed: Option<Vec<usize>>,
}

impl ColumnSet {
    /// `shape` is that of the first file with anything in it.
    pub(crate) fn new(load: &Load, shape: &Shape) -> Result<Self> {
        let options = &load.options;
        let mut set = Self::default();
        match &load.columns {
            Columns::Given(schema) if load.repairs() => {
                set.known = schema.fields.len();
                set.plans.extend(schema.fields.iter().map(|it| guessed(it.clone(), true, options)));
                return Ok(set);
            }
            Columns::Given(schema) => {
                let spelling = options.decimal_mark.map(|mark| Spelling { mark, order: None });
                set.plans.extend(schema.fields.iter().map(|field| ColumnPlan {
                    spelling: spelling.filter(|_| field.ty.is_number()),
                    ..ColumnPlan::declared(field)
                }));
                return Ok(set);
            }
            Columns::Table(schema)
                if load.replaces_table()
                    && shape.names_others(&load.name_index(&schema.fields)) => {}
            Columns::Table(schema) => {
                let fields = without_defaulted(load, schema, shape);
                set.plans.extend(fields.map(|field| guessed(field.clone(), true, options)));
                set.known = set.plans.len();
                let may_add = load
                    .config
                    .schema_update_options
                    .contains(&SchemaUpdateOption::AllowFieldAddition);
                if !shape.by_name || options.ignore_unknown_values && !may_add {
                    return Ok(set);
                }
            }
            Columns::Detected => {}
        }

        let mut header = shape.header.clone().unwrap_or_default();
        header.resize(shape.width(options.allow_jagged_rows), String::new());
        let known = set.name_index(load).find(&header);
        let fields = naming::columns_for(&header, load.config.column_name_character_map)?;
        for (position, field) in
            fields.into_iter().enumerate().filter(|&(position, _)| known[position].is_none())
        {
            set.unnamed.extend(field.name.is_empty().then_some((set.plans.len(), position)));
            set.plans.push(guessed(field, false, options));
        }
        set.name_the_unnamed();
        Ok(set)
    }

    /// The columns that BigQuery detects. An audit reads on past names that fail the job.
    pub(crate) fn sampled(load: &Load, sample: &Sample) -> Result<Self> {
        let header =
            sample.header.clone().unwrap_or_else(|| vec![String::new(); sample.types.len()]);
        let fields = match naming::columns_for(&header, load.config.column_name_character_map) {
            Err(_) if load.options.audits => naming::columns_for(&header, None),
            fields => fields,
        };
        let plan = |(position, (field, &ty)): (usize, (Field, _))| {
            let name =
                if field.name.is_empty() { naming::generated(ty, position) } else { field.name };
            ColumnPlan::declared(&Field::new(name, ty))
        };
        let plans = fields?.into_iter().zip(&sample.types).enumerate().map(plan).collect();
        Ok(Self { plans, ..Self::default() })
    }

    /// Columns of which nothing is known yet, not even their names.
    pub(crate) fn unknown(count: usize, options: &Options) -> Self {
        let plan = guessed(Field::new("", Type::String), false, options);
        Self { plans: vec![plan; count], ..Self::default() }
    }

    /// Guesses types and spellings from the rows ahead, mended as `load` would mend them.
    pub(crate) fn guess(
        &mut self,
        load: &Load,
        input: &mut Input,
        lay_out: impl Fn(&Self, &Input) -> Result<Layout>,
    ) -> Result<()> {
        for size in SAMPLE_BYTES {
            if self.is_guess() {
                let layout = lay_out(self, input)?;
                let dialect = layout.options().dialect;
                let mending = load.mending(input, &layout)?;
                input.limit_lines(layout.max_block_lines());
                let (mut reader, mut block) =
                    (MendingReader::default(), input.peek_block(size, dialect)?);
                let was_open = self.open_columns();
                reader.read(&layout, mending.as_ref(), &mut block);
                self.add_evidence(reader.evidence());
                self.decide(dialect.delimiter);
                let still_open = self.open_columns();
                let closed =
                    was_open.into_iter().filter(|column| still_open.binary_search(column).is_err());
                self.misfits.search(&layout, &block, closed.collect());
            }
        }
        Ok(())
    }

    /// The columns that may yet be something other than text.
    fn open_columns(&self) -> Vec<usize> {
        let is_open = |&column: &usize| self.plans[column].evidence.is_some_and(|it| it.is_open());
        (0..self.plans.len()).filter(is_open).collect()
    }

    fn name_the_unnamed(&mut self) {
        for &(column, position) in &self.unnamed {
            let field = &mut self.plans[column].field;
            field.name = naming::generated(field.ty, position);
        }
    }

    pub(crate) fn name_index(&self, load: &Load) -> NameIndex {
        load.name_index(self.plans.iter().map(|plan| &plan.field))
    }

    pub(crate) fn schema(&self) -> Schema {
        Schema { fields: self.plans.iter().map(|plan| plan.field.clone()).collect() }
    }

    pub(crate) fn is_guess(&self) -> bool {
        self.plans.iter().any(|plan| plan.evidence.is_some())
    }

    /// Adds what a reader has seen.
    pub(crate) fn add_evidence(&mut self, found: &[Option<Evidence>]) {
        let pairs = self
            .plans
            .iter_mut()
            .zip(found)
            .filter_map(|(plan, found)| plan.evidence.as_mut().zip(*found));
        pairs.for_each(|(evidence, found)| evidence.merge(&found));
    }

    /// Chooses each type and spelling from the evidence. Returns whether rows that were read
    /// with the earlier choice still stand.
    pub(crate) fn decide(&mut self, delimiter: u8) -> bool {
        let habits =
            Habits::of(self.plans.iter().filter_map(|plan| plan.evidence.as_ref()), delimiter);
        let mut unchanged = true;
        self.doubts.clear();
        for plan in &mut self.plans {
            let decision = plan.evidence.map(|evidence| evidence.decide(habits));
            self.doubts.push(decision.and_then(|decision| decision.doubt));
            if let Some(decision) = decision {
                // A number that could be two is read only if BigQuery would read it.
                let spelling =
                    Some(decision.spelling).filter(|_| decision.doubt != Some(Doubt::DecimalMark));
                let before = std::mem::replace(&mut plan.spelling, spelling);
                unchanged &= spelling.is_some() || before.is_none() || decision.ty == Type::String;
                let before = before.unwrap_or_default();
                // Without an order, only dates that need none were read.
                let same_order = before.order.is_none() || before.order == decision.spelling.order;
                unchanged &= plan.field.ty == decision.ty
                    && before.mark == decision.spelling.mark
                    && same_order;
                plan.field.ty = decision.ty;
            }
        }
        self.name_the_unnamed();
        unchanged
    }

    /// Ends the guessing, once the evidence covers every row.
    pub(crate) fn settle(&mut self) {
        self.plans.iter_mut().for_each(|plan| plan.evidence = None);
    }

    /// Works out which of a file's fields fills which column.
    pub(crate) fn lay_out(
        &self,
        load: &Load,
        names: &NameIndex,
        input: &Input,
        shape: &Shape,
    ) -> Result<Layout> {
        let (mut positions, mut width) =
            ((0..self.plans.len()).map(Some).collect(), self.plans.len());
        if let Some(header) = shape.header.as_ref().filter(|_| shape.by_name) {
            width = shape.width(false);
            positions = self
                .match_header(load, names, &header[..width])
                .map_err(|detail| input.error(&detail))?;
        }
        let options =
            Options { dialect: shape.dialect, encoding: input.encoding(), ..load.options.clone() };
        let mut layout = Layout::new(self.plans.iter().cloned().zip(positions), width, options);
        if let Some(needed) = &self.needed {
            layout = layout.keeping(needed);
        }
        Ok(layout.with_spare_fields(shape.spare_fields(width)))
    }

    /// Each column's position in the header. The error is a job error's detail.
    fn match_header(
        &self,
        load: &Load,
        names: &NameIndex,
        header: &[String],
    ) -> Result<Vec<Option<usize>>, String> {
        let mut positions = vec![None; self.plans.len()];
        let in_table = match &load.columns {
            Columns::Table(table) if (1..table.fields.len()).contains(&self.known) => {
                load.name_index(&table.fields).find(header)
            }
            _ => vec![None; header.len()],
        };
        for (position, (name, column)) in header.iter().zip(names.find(header)).enumerate() {
            match column {
                Some(column) if positions[column].replace(position).is_some() => {
                    return Err(format!("The header names the column \"{name}\" twice."));
                }
                None if in_table[position].is_some() => {
                    return Err(format!(
                        "The header names the column \"{name}\", which the first file leaves to its default value. Load them apart."
                    ));
                }
                None if !load.options.ignore_unknown_values => {
                    return Err(format!(
                        "The header's column \"{name}\" is not in the schema. Use --ignore_unknown_values to leave it out."
                    ));
                }
                _ => {}
            }
        }
        if positions.iter().all(Option::is_none) {
            return Err("The header names none of the schema's columns.".into());
        }
        let aborts = load.config.loadbay.on_missing_column == Some(OnMissingColumn::Abort);
        let mut absent =
            self.plans.iter().zip(&positions).filter(|(_, position)| position.is_none());
        let is_needed = |field: &Field| field.mode == Mode::Required || field.default.is_some();
        match absent.find(|(plan, _)| aborts || is_needed(&plan.field)) {
            Some((plan, _)) => Err(format!("The header lacks the column \"{}\".", plan.field.name)),
            None => Ok(positions),
        }
    }
}
