//! CREATE.

use std::mem;

use loadbay_schema::Result;

use super::Parser;
use crate::ast::{
    CreateFunction, CreateProcedure, CreateSchema, CreateTable, CreateView, Definition, IfExists,
    ObjectKind, ParameterMode, Path, RoutineParameter, Setting, TableOrigin,
};
use crate::error::{error_at, unsupported};

/// What every CREATE starts with.
struct Head {
    name: Path,
    if_exists: IfExists,
    temporary: bool,
}

impl Parser {
    pub(super) fn create(&mut self) -> Result<Definition> {
        let replace = self.eat("OR REPLACE");
        let at = self.here();
        let temporary = self.eat_any(&["TEMP", "TEMPORARY"]);
        let kind = self.object_kind("CREATE")?;
        if temporary && !matches!(kind, ObjectKind::Table | ObjectKind::Function) {
            return Err(unsupported(at, "TEMP for anything but a table or a function"));
        }
        let at = self.here();
        let if_exists = match (replace, self.eat("IF NOT EXISTS")) {
            (false, false) => IfExists::Fail,
            (true, false) => IfExists::Replace,
            (false, true) => IfExists::Skip,
            (true, true) => {
                return Err(error_at(at, "OR REPLACE cannot appear with IF NOT EXISTS"));
            }
        };
        let head = Head { name: self.path()?, if_exists, temporary };
        Ok(match kind {
            ObjectKind::Schema => {
                let options = self.options()?;
                Definition::CreateSchema(CreateSchema { name: head.name, if_exists, options })
            }
            ObjectKind::Table => Definition::CreateTable(self.create_table(head, false)?),
            ObjectKind::ExternalTable => Definition::CreateTable(self.create_table(head, true)?),
            ObjectKind::View => Definition::CreateView(self.create_view(head)?),
            ObjectKind::Function => Definition::CreateFunction(self.create_function(head)?),
            ObjectKind::Procedure => Definition::CreateProcedure(self.create_procedure(head)?),
        })
    }

    pub(super) fn object_kind(&mut self, verb: &str) -> Result<ObjectKind> {
        self.refuse_other_objects(verb)?;
        let kind = self.choose(&[
            ("SCHEMA", ObjectKind::Schema),
            ("TABLE", ObjectKind::Table),
            ("EXTERNAL TABLE", ObjectKind::ExternalTable),
            ("VIEW", ObjectKind::View),
            ("FUNCTION", ObjectKind::Function),
            ("PROCEDURE", ObjectKind::Procedure),
        ]);
        kind.ok_or_else(|| self.expected("a kind of object, such as TABLE,"))
    }

    fn create_table(&mut self, head: Head, external: bool) -> Result<CreateTable> {
        let Head { name, if_exists, temporary } = head;
        let mut elements = self.table_elements()?;
        if external {
            self.partition_columns(&mut elements)?;
        }
        let origin = if external || !elements.columns.is_empty() { None } else { self.origin()? };
        let layout = self.table_clauses(elements)?;
        let takes_query = !external && !matches!(origin, Some(TableOrigin::Copy { .. }));
        let query = if takes_query { self.after("AS", Self::query)?.map(Box::new) } else { None };
        Ok(CreateTable { name, if_exists, temporary, external, origin, layout, query })
    }

    fn origin(&mut self) -> Result<Option<TableOrigin>> {
        match self.choose(&[("COPY", false), ("CLONE", true)]) {
            Some(clone) => {
                Ok(Some(TableOrigin::Copy { source: self.path()?, clone, as_of: self.as_of()? }))
            }
            None => self.after("LIKE", |parser| parser.path().map(TableOrigin::Like)),
        }
    }

    fn create_view(&mut self, Head { name, if_exists, .. }: Head) -> Result<CreateView> {
        let columns = match self.at("(") {
            true => self.parenthesized_list(|parser| Ok((parser.ident()?, parser.options()?)))?,
            false => Vec::new(),
        };
        let options = self.options()?;
        self.expect("AS")?;
        let (query, text) = self.with_source(Self::query)?;
        Ok(CreateView { name, if_exists, columns, options, query: Box::new(query), text })
    }

    fn create_function(&mut self, head: Head) -> Result<CreateFunction> {
        let Head { name, if_exists, temporary } = head;
        self.expect("(")?;
        let parameters = self.list_until(")", |parser| parser.parameter(ParameterMode::In))?;
        let returns = self.after("RETURNS", Self::type_name)?;
        let mut options = self.routine_options()?;
        self.expect("AS")?;
        let body = self.parenthesized(Self::written)?;
        options.extend(self.options()?);
        Ok(CreateFunction { name, if_exists, temporary, parameters, returns, options, body })
    }

    fn create_procedure(&mut self, Head { name, if_exists, .. }: Head) -> Result<CreateProcedure> {
        self.expect("(")?;
        let parameters = self.list_until(")", |parser| {
            let mode = parser.choose(&[
                ("IN", ParameterMode::In),
                ("OUT", ParameterMode::Out),
                ("INOUT", ParameterMode::InOut),
            ]);
            parser.parameter(mode.unwrap_or(ParameterMode::In))
        })?;
        let options = self.routine_options()?;
        // The body cannot leave a loop that its definition stands in.
        let enclosing = mem::take(&mut self.enclosing);
        let body = self.block_statement()?;
        self.enclosing = enclosing;
        Ok(CreateProcedure { name, if_exists, parameters, options, body })
    }

    fn parameter(&mut self, mode: ParameterMode) -> Result<RoutineParameter> {
        let name = self.ident()?;
        let ty = (!self.eat("ANY TYPE")).then(|| self.type_name()).transpose()?;
        Ok(RoutineParameter { name, ty, mode })
    }

    fn routine_options(&mut self) -> Result<Vec<Setting>> {
        let options = self.options()?;
        self.refuse(&[
            ("LANGUAGE js", "A JavaScript function"),
            ("DETERMINISTIC", "A JavaScript function"),
            ("NOT DETERMINISTIC", "A JavaScript function"),
            ("LANGUAGE", "A routine in a language other than SQL"),
            ("REMOTE", "A remote function"),
            ("EXTERNAL SECURITY", "EXTERNAL SECURITY"),
        ])?;
        Ok(options)
    }
}
