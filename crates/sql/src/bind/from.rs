//! The FROM clause.

use std::sync::Arc;

use datafusion::catalog::TableProvider;
use datafusion::common::{Column, TableReference};
use datafusion::datasource::provider_as_source;
use datafusion::logical_expr::{Expr, LogicalPlan, LogicalPlanBuilder};
use loadbay_schema::{Result, TableRef};
use sqlparser::ast::{self, Spanned, TableFactor};
use sqlparser::tokenizer::Location;

use super::Binder;
use super::scope::{Named, Scope, Table};
use crate::error::{error_at, from_datafusion, unsupported};
use crate::scan::{SourcedTable, StoredTable};
use crate::typed::Typed;

impl Binder<'_> {
    pub(super) fn from(&self, from: &[ast::TableWithJoins]) -> Result<(LogicalPlan, Scope)> {
        match from {
            [] => {
                let one_row = LogicalPlanBuilder::empty(true).build().map_err(from_datafusion)?;
                Ok((one_row, Scope::default()))
            }
            [ast::TableWithJoins { relation, joins }] => {
                self.source.refuse(|| relation.span().start, &[(!joins.is_empty(), "JOIN")])?;
                self.table_factor(relation)
            }
            [_, second, ..] => {
                Err(unsupported(self.source.find_before(",", second.span().start), "Comma JOIN"))
            }
        }
    }

    fn table_factor(&self, factor: &TableFactor) -> Result<(LogicalPlan, Scope)> {
        let start = || factor.span().start;
        let TableFactor::Table {
            name,
            alias,
            args,
            with_hints,
            version,
            with_ordinality,
            partitions,
            json_path,
            sample,
            index_directives,
            inheritance,
        } = factor
        else {
            let before = |text| self.source.find_before(text, start());
            let after = |text| self.source.find(text, start());
            return Err(match factor {
                TableFactor::Derived { .. } => unsupported(before("("), "A subquery in FROM"),
                TableFactor::NestedJoin { .. } => unsupported(after("JOIN"), "JOIN"),
                TableFactor::UNNEST { .. } => unsupported(before("UNNEST"), "UNNEST"),
                TableFactor::Pivot { .. } => unsupported(after("PIVOT"), "PIVOT"),
                TableFactor::Unpivot { .. } => unsupported(after("UNPIVOT"), "UNPIVOT"),
                _ => unsupported(before("FROM"), format_args!("FROM {factor}")),
            });
        };
        self.source.refuse(
            start,
            &[
                (args.is_some(), "A table function"),
                (!with_hints.is_empty(), "WITH after a table"),
                (version.is_some(), "FOR SYSTEM_TIME AS OF"),
                (*with_ordinality, "WITH ORDINALITY"),
                (!partitions.is_empty(), "PARTITION"),
                (json_path.is_some(), "A JSON path after a table"),
                (sample.is_some(), "TABLESAMPLE"),
                (!index_directives.is_empty(), "An index hint"),
                (inheritance.is_some(), "Table inheritance"),
            ],
        )?;
        let table = self.table_ref(name)?;
        let alias = match alias {
            Some(alias) => self.table_alias(alias)?,
            None => &table.table_id,
        };
        self.scan(&table, alias)
    }

    fn table_alias<'t>(&self, alias: &'t ast::TableAlias) -> Result<&'t str> {
        let ast::TableAlias { explicit: _, name, columns, at } = alias;
        let clauses = [(!columns.is_empty(), "A column list after an alias"), (at.is_some(), "AT")];
        self.source.refuse(|| name.span.start, &clauses)?;
        self.identifier(name)
    }

    fn table_ref(&self, name: &ast::ObjectName) -> Result<TableRef> {
        let (parts, at) = self.path(name)?;
        refuse_special_tables(&parts, at)?;
        match (parts.as_slice(), &self.context.default_dataset) {
            ([table], Some(dataset)) => Ok(dataset.table(*table)),
            _ => TableRef::parse(&parts.join("."), &self.context.project_id)
                .map_err(|error| error_at(at, error.message.trim_end_matches('.'))),
        }
    }

    fn scan(&self, table: &TableRef, alias: &str) -> Result<(LogicalPlan, Scope)> {
        let data = self.catalog.table(table)?;
        let fields = data.schema.fields.clone();
        let (provider, pseudo_columns): (Arc<dyn TableProvider>, _) = match data.source {
            Some(source) => {
                let sourced = SourcedTable::new(fields.clone(), source).map_err(from_datafusion)?;
                let pseudo_columns = sourced.fields[fields.len()..].to_vec();
                (Arc::new(sourced), pseudo_columns)
            }
            None => {
                let stored = StoredTable::new(table, data);
                let pseudo_columns = stored.pseudo_columns().to_vec();
                (Arc::new(stored), pseudo_columns)
            }
        };
        let stored = provider.downcast_ref::<StoredTable>();
        let qualifier = TableReference::bare(self.fresh_name());
        let all = fields.iter().chain(&pseudo_columns);
        let mut columns = all.enumerate().map(|(position, field)| {
            let column = Column::new(Some(qualifier.clone()), &field.name);
            let mut value = Typed::column(Expr::Column(column), field);
            value.may_be_nan &= stored.is_none_or(|table| table.may_hold_nan(position));
            Named::new(Some(&field.name), value)
        });
        let table = Table {
            alias: alias.to_owned(),
            columns: columns.by_ref().take(fields.len()).collect(),
            pseudo_columns: columns.collect(),
        };
        let plan = LogicalPlanBuilder::scan(qualifier, provider_as_source(provider), None)
            .and_then(LogicalPlanBuilder::build)
            .map_err(from_datafusion)?;
        Ok((plan, Scope { tables: vec![table] }))
    }
}

/// These would otherwise be reported as tables that do not exist.
fn refuse_special_tables(path: &[&str], at: Location) -> Result<()> {
    for part in path {
        if part.ends_with('*') {
            return Err(unsupported(at, "A wildcard table"));
        }
        if part.contains('$') {
            return Err(unsupported(at, "A partition decorator in a query"));
        }
        if part.eq_ignore_ascii_case("INFORMATION_SCHEMA") || *part == "__TABLES__" {
            return Err(unsupported(at, part));
        }
    }
    Ok(())
}
