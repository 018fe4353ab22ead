//! The WITH clause.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use loadbay_functions::Typed;
use loadbay_schema::{Result, names};
use loadbay_syntax::ast::{self, Ident, Location};
use loadbay_syntax::error_at;

use super::{Binder, Place, Relation, id_of};
use crate::plan::ids::{Id, Ids};
use crate::plan::rel::{Definition, Rel, Source};

pub(super) struct WithTables<'a> {
    /// The place of the WITH clause itself.
    binder: Binder<'a>,
    written: &'a ast::With,
    positions: HashMap<String, usize>,
    tables: Vec<Table>,
    /// Without RECURSIVE, a table sees only those before it.
    visible: Cell<usize>,
}

#[derive(Default)]
struct Table {
    is_started: Cell<bool>,
    /// Its columns, without its rows.
    bound: RefCell<Option<(Relation, Arc<Definition>)>>,
    recursive: Recursive,
}

/// A table while its own query is bound.
#[derive(Default)]
pub(super) struct Recursive {
    /// Its columns, once the terms that do not refer to it have settled them.
    shape: RefCell<Option<Relation>>,
    uses: Cell<usize>,
}

impl Recursive {
    /// Binds a term that may refer to the table, which has the columns of `base`. Tells if it does.
    pub(super) fn bind_term(
        &self,
        base: &Relation,
        at: Location,
        bind: impl FnOnce() -> Result<Relation>,
    ) -> Result<(Relation, bool)> {
        self.shape.replace(Some(without_rows(base)));
        let term = bind()?;
        self.shape.take();
        match (self.uses.get(), term.rel.rowwise_reads_of_given()) {
            (0, _) => Ok((term, false)),
            (1, 1) => Ok((term, true)),
            _ => Err(error_at(
                at,
                "A recursive term must name its table once, in FROM, and not under an aggregate, a window \
                 function, ORDER BY, LIMIT, the optional side of a join, WITH or a subquery expression",
            )),
        }
    }
}

fn without_rows(Relation { rel: _, columns, is_value_table, order }: &Relation) -> Relation {
    let (columns, order) = (columns.clone(), order.clone());
    Relation { rel: Rel::default(), columns, is_value_table: *is_value_table, order }
}

fn values(relation: &mut Relation) -> impl Iterator<Item = &mut Typed> {
    let columns = relation.columns.iter_mut().map(|column| &mut column.value);
    columns.chain(relation.order.iter_mut().map(|key| &mut key.value))
}

/// Reads `source`, whose columns are `ids`, under the names and types of `shape`.
fn read(fresh: &Ids, shape: &Relation, source: Source, ids: &[Id]) -> Relation {
    let renamed = HashMap::<_, _>::from_iter(ids.iter().map(|id| (*id, fresh.like(*id))));
    let rel = Rel::scan(source, ids.iter().map(|id| renamed[id]));
    Relation { rel, ..renamed_shape(shape, &renamed) }
}

fn renamed_shape(shape: &Relation, renamed: &HashMap<Id, Id>) -> Relation {
    let mut shape = without_rows(shape);
    values(&mut shape).for_each(|value| *value = value.read_from(renamed[&id_of(value)].expr()));
    shape
}

fn distinct_ids(relation: &Relation) -> Vec<Id> {
    let mut seen = HashSet::new();
    values(&mut without_rows(relation)).map(|it| id_of(it)).filter(|id| seen.insert(*id)).collect()
}

impl<'a> WithTables<'a> {
    pub(super) fn new(binder: Binder<'a>, written: &'a ast::With) -> Result<Self> {
        let mut positions = HashMap::new();
        for (position, (name, _)) in written.tables.iter().enumerate() {
            if positions.insert(names::fold(&name.value), position).is_some() {
                return Err(format!("Duplicate alias {} for WITH subquery", name.value))
                    .at(name.at);
            }
        }
        let tables = written.tables.iter().map(|_| Table::default()).collect();
        let this = Self { binder, written, positions, tables, visible: Cell::new(usize::MAX) };
        for position in 0..written.tables.len() {
            this.visible.set(if written.recursive { usize::MAX } else { position });
            this.bind(position)?;
        }
        this.visible.set(usize::MAX);
        Ok(this)
    }

    fn bind(&self, position: usize) -> Result<()> {
        let table = &self.tables[position];
        if !table.is_started.replace(true) {
            let recursive = self.written.recursive.then_some(&table.recursive);
            let binder = Binder { with: Some(self), ..self.binder };
            let relation = binder.query_defining(&self.written.tables[position].1, recursive)?;
            let (shape, columns) = (without_rows(&relation), distinct_ids(&relation));
            let definition = Definition::new(relation.rel, columns);
            table.bound.replace(Some((shape, Arc::new(definition))));
        }
        Ok(())
    }

    /// A use of the table `name`, if this clause or one around it has that.
    pub(super) fn find(&self, name: &Ident) -> Result<Option<Relation>> {
        let position = self.positions.get(&names::fold(&name.value));
        let Some(&position) = position.filter(|position| **position < self.visible.get()) else {
            return self.binder.with.map_or(Ok(None), |outer| outer.find(name));
        };
        self.bind(position)?;
        let (Table { bound, recursive, .. }, ids) = (&self.tables[position], self.binder.ids);
        if let Some((shape, definition)) = &*bound.borrow() {
            // Only a table without parameters can wait to be put in place.
            if self.binder.outer.is_none() || definition.rel.parameters().is_empty() {
                definition.uses.fetch_add(1, Relaxed);
                let source = Source::Defined(Arc::clone(definition));
                return Ok(Some(read(ids, shape, source, &definition.columns)));
            }
            let (mut rel, mut renamed) = (definition.rel.clone(), HashMap::new());
            rel.refresh(ids, &mut renamed)?;
            self.binder.allow_nodes(1 + renamed.len(), name.at)?;
            return Ok(Some(Relation { rel, ..renamed_shape(shape, &renamed) }));
        }
        let Some(shape) = &*recursive.shape.borrow() else {
            let rule = "may refer to itself only in the last term of a UNION, and not through another table";
            return Err(format!("The recursive table {} {rule}", name.value)).at(name.at);
        };
        recursive.uses.update(|uses| uses + 1);
        let columns = distinct_ids(shape);
        Ok(Some(read(ids, shape, Source::Given(columns.as_slice().into()), &columns)))
    }
}
