//! Columns, keys and options, and the statements that move a table's data in and out.

use loadbay_schema::Result;

use super::Parser;
use crate::ast::{
    ColumnDefinition, ExportData, Ident, Key, LoadData, LoadPartitions, Path, Setting, TableLayout,
    Written,
};

impl Parser {
    /// `[OPTIONS (...)]`.
    pub(super) fn options(&mut self) -> Result<Vec<Setting>> {
        Ok(self.after("OPTIONS", Self::settings)?.unwrap_or_default())
    }

    pub(super) fn settings(&mut self) -> Result<Vec<Setting>> {
        self.elements(|parser| {
            let name = parser.word()?;
            parser.expect("=")?;
            Ok(Setting { name, value: parser.expr()? })
        })
    }

    /// A list in parentheses that may be empty or end in a comma.
    fn elements<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.parenthesized(|parser| {
            let mut items = Vec::new();
            while (items.is_empty() || parser.eat(",")) && !parser.at(")") {
                items.push(item(parser)?);
            }
            Ok(items)
        })
    }

    pub(super) fn written(&mut self) -> Result<Written> {
        self.with_source(Self::expr).map(|(expr, text)| Written { expr, text })
    }

    /// `[(columns and keys)]`.
    pub(super) fn table_elements(&mut self) -> Result<TableLayout> {
        let mut layout = TableLayout::default();
        if self.at("(") {
            self.elements(|parser| {
                if parser.at_key() {
                    let name = parser.after("CONSTRAINT", Self::ident)?;
                    layout.keys.push(parser.key(name)?);
                } else {
                    layout.columns.push(parser.column_definition(&mut layout.keys)?);
                }
                Ok(())
            })?;
        }
        Ok(layout)
    }

    /// PARTITION BY, CLUSTER BY and OPTIONS.
    pub(super) fn table_clauses(&mut self, layout: TableLayout) -> Result<TableLayout> {
        Ok(TableLayout {
            partition_by: self.after("PARTITION BY", Self::boxed_expr)?,
            cluster_by: self.list_after("CLUSTER BY", Self::ident)?,
            options: self.options()?,
            ..layout
        })
    }

    /// `[WITH PARTITION COLUMNS [(columns)]]`.
    pub(super) fn partition_columns(&mut self, layout: &mut TableLayout) -> Result<()> {
        layout.partition_columns =
            self.after("WITH PARTITION COLUMNS", |parser| match parser.at("(") {
                true => parser.parenthesized_list(|it| it.column_definition(&mut layout.keys)),
                false => Ok(Vec::new()),
            })?;
        Ok(())
    }

    /// Keys written beside the column go to `keys`.
    pub(super) fn column_definition(&mut self, keys: &mut Vec<Key>) -> Result<ColumnDefinition> {
        let (name, ty) = (self.ident()?, self.column_type()?);
        let mut column =
            ColumnDefinition { name, ty, not_null: false, default: None, options: Vec::new() };
        loop {
            self.refuse(&[("GENERATED", "A generated column")])?;
            let at = self.here();
            if self.eat("NOT NULL") {
                column.not_null = true;
            } else if column.default.is_none() && self.eat("DEFAULT") {
                column.default = Some(self.written()?);
            } else if self.at_any(&["PRIMARY KEY", "CONSTRAINT", "REFERENCES"]) {
                let name = self.after("CONSTRAINT", Self::ident)?;
                let is_foreign = !self.eat("PRIMARY KEY");
                let references = self.key_end(is_foreign)?;
                keys.push(Key { name, columns: vec![column.name.clone()], references, at });
            } else {
                return Ok(ColumnDefinition { options: self.options()?, ..column });
            }
        }
    }

    fn at_key(&self) -> bool {
        let ahead = if self.at("CONSTRAINT") { 2 } else { 0 };
        self.sees(ahead, "PRIMARY KEY") || self.sees(ahead, "FOREIGN KEY")
    }

    pub(super) fn key(&mut self, name: Option<Ident>) -> Result<Key> {
        let at = self.here();
        let is_foreign = self.choose(&[("PRIMARY KEY", false), ("FOREIGN KEY", true)]);
        let is_foreign = is_foreign.ok_or_else(|| self.expected("PRIMARY KEY or FOREIGN KEY"))?;
        Ok(Key { name, columns: self.ident_list()?, references: self.key_end(is_foreign)?, at })
    }

    /// `[REFERENCES table (columns)] NOT ENFORCED`.
    fn key_end(&mut self, is_foreign: bool) -> Result<Option<(Path, Vec<Ident>)>> {
        let mut references = None;
        if is_foreign {
            self.expect("REFERENCES")?;
            references = Some((self.path()?, self.ident_list()?));
        }
        self.expect("NOT ENFORCED")?;
        Ok(references)
    }

    pub(super) fn load_data(&mut self) -> Result<LoadData> {
        let overwrite = self.choose(&[("INTO", false), ("OVERWRITE", true)]);
        let overwrite = overwrite.ok_or_else(|| self.expected("INTO or OVERWRITE"))?;
        let temporary = self.eat_any(&["TEMP TABLE", "TEMPORARY TABLE"]);
        let table = self.path()?;
        let elements = self.table_elements()?;
        let partitions = self
            .choose(&[("PARTITIONS", false), ("OVERWRITE PARTITIONS", true)])
            .map(|overwrite| {
                self.parenthesized(|parser| {
                    let column = parser.ident()?;
                    parser.expect("=")?;
                    Ok(LoadPartitions { overwrite, column, value: parser.expr()? })
                })
            })
            .transpose()?;
        let mut layout = self.table_clauses(elements)?;
        self.expect("FROM FILES")?;
        let files = self.settings()?;
        self.partition_columns(&mut layout)?;
        Ok(LoadData { table, overwrite, temporary, layout, partitions, files })
    }

    pub(super) fn export_data(&mut self) -> Result<ExportData> {
        self.expect("OPTIONS")?;
        let options = self.settings()?;
        self.expect("AS")?;
        Ok(ExportData { options, query: self.query()? })
    }
}
