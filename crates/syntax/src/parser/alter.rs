//! ALTER and DROP.

use loadbay_schema::Result;

use super::Parser;
use crate::ast::{Alter, AlterAction, ColumnChange, DropObject, ObjectKind};
use crate::error::unsupported;

impl Parser {
    pub(super) fn drop_object(&mut self) -> Result<DropObject> {
        let kind = self.object_kind("DROP")?;
        let if_exists = self.eat("IF EXISTS");
        let name = self.path()?;
        let cascade = kind == ObjectKind::Schema && !self.eat("RESTRICT") && self.eat("CASCADE");
        Ok(DropObject { kind, name, if_exists, cascade })
    }

    pub(super) fn alter(&mut self) -> Result<Alter> {
        self.refuse(&[
            ("EXTERNAL TABLE", "ALTER EXTERNAL TABLE"),
            ("FUNCTION", "ALTER FUNCTION"),
            ("PROCEDURE", "ALTER PROCEDURE"),
        ])?;
        let kind = self.object_kind("ALTER")?;
        let if_exists = self.eat("IF EXISTS");
        let name = self.path()?;
        let actions = self.list(|parser| {
            let at = parser.here();
            Ok((parser.alter_action(kind)?, at))
        })?;
        Ok(Alter { kind, name, if_exists, actions })
    }

    fn alter_action(&mut self, kind: ObjectKind) -> Result<AlterAction> {
        self.refuse(&[
            ("SET DEFAULT COLLATE", "SET DEFAULT COLLATE"),
            ("ADD REPLICA", "ADD REPLICA"),
            ("DROP REPLICA", "DROP REPLICA"),
        ])?;
        if self.eat("SET OPTIONS") {
            self.settings().map(AlterAction::SetOptions)
        } else if kind != ObjectKind::Schema && self.eat("ALTER COLUMN") {
            let if_exists = self.eat("IF EXISTS");
            let name = self.ident()?;
            Ok(AlterAction::AlterColumn { name, if_exists, change: self.column_change(kind)? })
        } else if kind == ObjectKind::Table {
            self.table_action()
        } else {
            Err(self.expected("SET OPTIONS"))
        }
    }

    fn table_action(&mut self) -> Result<AlterAction> {
        Ok(if self.eat("RENAME TO") {
            AlterAction::RenameTo(self.path()?)
        } else if self.eat("RENAME COLUMN") {
            let (if_exists, name) = (self.eat("IF EXISTS"), self.ident()?);
            self.expect("TO")?;
            AlterAction::RenameColumn { name, to: self.ident()?, if_exists }
        } else if self.eat("ADD COLUMN") {
            let if_not_exists = self.eat("IF NOT EXISTS");
            let mut keys = Vec::new();
            let column = Box::new(self.column_definition(&mut keys)?);
            if let Some(key) = keys.first() {
                return Err(unsupported(key.at, "A key in ADD COLUMN"));
            }
            AlterAction::AddColumn { column, if_not_exists }
        } else if self.eat("ADD CONSTRAINT") {
            let (if_not_exists, name) = (self.eat("IF NOT EXISTS"), self.ident()?);
            AlterAction::AddKey { key: self.key(Some(name))?, if_not_exists }
        } else if self.eat("ADD") {
            if !self.sees(1, "KEY") {
                return Err(self.expected("keyword COLUMN"));
            }
            AlterAction::AddKey { key: self.key(None)?, if_not_exists: false }
        } else if self.eat("DROP COLUMN") {
            AlterAction::DropColumn { if_exists: self.eat("IF EXISTS"), name: self.ident()? }
        } else if self.eat("DROP CONSTRAINT") {
            AlterAction::DropConstraint { if_exists: self.eat("IF EXISTS"), name: self.ident()? }
        } else if self.eat("DROP PRIMARY KEY") {
            AlterAction::DropPrimaryKey { if_exists: self.eat("IF EXISTS") }
        } else {
            return Err(self.expected("an action, such as ADD COLUMN,"));
        })
    }

    fn column_change(&mut self, kind: ObjectKind) -> Result<ColumnChange> {
        if self.eat("SET OPTIONS") {
            self.settings().map(ColumnChange::SetOptions)
        } else if kind == ObjectKind::View {
            Err(self.expected("SET OPTIONS"))
        } else if self.eat("SET DATA TYPE") {
            self.column_type().map(ColumnChange::SetDataType)
        } else if self.eat("SET DEFAULT") {
            self.written().map(ColumnChange::SetDefault)
        } else if self.eat("DROP DEFAULT") {
            Ok(ColumnChange::DropDefault)
        } else if self.eat("DROP NOT NULL") {
            Ok(ColumnChange::DropNotNull)
        } else {
            Err(self.expected("a change, such as SET DATA TYPE,"))
        }
    }
}
