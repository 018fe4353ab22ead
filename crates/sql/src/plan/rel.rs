//! The relational algebra that the binder emits.
//!
//! It is DataFusion's, cut down, with two differences that make subqueries simple to rewrite. An
//! expression may read a column that no operator below it makes, which is then a parameter. And
//! operators only add columns: those that nothing reads are pruned at the end.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use datafusion::catalog::TableProvider;
use datafusion::logical_expr::{Expr, JoinType, SortExpr};
use loadbay_schema::Result;

use super::ids::{Id, Ids, reads, replace};

#[derive(Debug, Clone, Default)]
pub(crate) struct Rel {
    pub(crate) op: Op,
    pub(crate) inputs: Vec<Rel>,
}

pub(crate) type Computed = Vec<(Id, Expr)>;

#[derive(Debug, Clone, Default)]
pub(crate) enum Op {
    /// One row without columns.
    #[default]
    One,
    /// Some of a source's columns, each with its position there.
    Scan(Source, Vec<(Id, usize)>),
    Extend(Computed),
    Filter(Vec<Expr>),
    Join(JoinType, Vec<Expr>),
    Aggregate {
        keys: Computed,
        aggregates: Computed,
    },
    /// The functions have the same partitions and order.
    Window(Computed),
    Sort(Vec<SortExpr>),
    Limit {
        skip: u64,
        fetch: u64,
    },
    /// A row for each element of arrays of equal length. With `outer`, an empty array gives one.
    Unnest {
        arrays: Computed,
        outer: bool,
    },
    /// Each column comes from one column of each input.
    Union(Vec<(Id, Vec<Id>)>),
    /// Like a union of the first input and of the second, which runs on the last rows added until
    /// there are none.
    Recursion {
        columns: Vec<(Id, Vec<Id>)>,
        distinct: bool,
    },
}

#[derive(Debug, Clone)]
pub(crate) enum Source {
    Table(Arc<dyn TableProvider>),
    /// A query of a WITH clause that has no parameters.
    Defined(Arc<Definition>),
    /// Rows that a plan is given each time it runs, with columns of the same types as these.
    Given(Arc<[Id]>),
}

#[derive(Debug)]
pub(crate) struct Definition {
    pub(crate) rel: Rel,
    pub(crate) columns: Vec<Id>,
    pub(crate) uses: AtomicUsize,
    /// Whether its rows are computed once and kept, however few its uses.
    pub(crate) is_kept: bool,
    /// Whether two runs may differ.
    pub(crate) is_volatile: bool,
}

impl Definition {
    pub(crate) fn new(rel: Rel, columns: Vec<Id>) -> Self {
        let mut is_volatile = false;
        rel.walk(&mut |op| {
            is_volatile |= op.exprs().into_iter().any(Expr::is_volatile)
                || matches!(op, Op::Scan(Source::Defined(it), _) if it.is_volatile);
        });
        Self { rel, columns, uses: 0.into(), is_kept: false, is_volatile }
    }
}

impl Rel {
    pub(crate) fn scan(source: Source, columns: impl IntoIterator<Item = Id>) -> Self {
        Self { op: Op::Scan(source, columns.into_iter().zip(0..).collect()), inputs: Vec::new() }
    }

    #[must_use]
    pub(crate) fn then(self, op: Op) -> Self {
        Self { op, inputs: vec![self] }
    }

    #[must_use]
    pub(crate) fn extend(self, columns: Computed) -> Self {
        if columns.is_empty() { self } else { self.then(Op::Extend(columns)) }
    }

    #[must_use]
    pub(crate) fn filter(self, conditions: Vec<Expr>) -> Self {
        if conditions.is_empty() { self } else { self.then(Op::Filter(conditions)) }
    }

    #[must_use]
    pub(crate) fn join(self, kind: JoinType, right: Self, conditions: Vec<Expr>) -> Self {
        Self { op: Op::Join(kind, conditions), inputs: vec![self, right] }
    }

    /// Takes the first input.
    pub(crate) fn into_input(mut self) -> Self {
        self.inputs.swap_remove(0)
    }

    /// Calls `visit` on each operator, parents first.
    pub(crate) fn walk<'r>(&'r self, visit: &mut impl FnMut(&'r Op)) {
        visit(&self.op);
        self.inputs.iter().for_each(|input| input.walk(visit));
    }

    /// How often it reads [`Source::Given`] through operators that treat each row by itself.
    pub(crate) fn rowwise_reads_of_given(&self) -> usize {
        let inputs = match &self.op {
            Op::Scan(Source::Given(_), _) => return 1,
            Op::Aggregate { aggregates, .. } if !aggregates.is_empty() => &[],
            Op::Window(_) | Op::Sort(_) | Op::Limit { .. } | Op::Recursion { .. } => &[],
            Op::Join(JoinType::Full, _) => &[],
            Op::Join(JoinType::Left, _) => &self.inputs[..1],
            Op::Join(JoinType::Right, _) => &self.inputs[1..],
            _ => &self.inputs[..],
        };
        inputs.iter().map(Self::rowwise_reads_of_given).sum()
    }

    pub(crate) fn outputs(&self) -> BTreeSet<Id> {
        let inherited = match self.op {
            Op::Aggregate { .. } | Op::Union(_) | Op::Recursion { .. } => &[],
            Op::Join(JoinType::LeftSemi | JoinType::LeftAnti, _) => &self.inputs[..1],
            Op::Join(JoinType::RightSemi | JoinType::RightAnti, _) => &self.inputs[1..],
            _ => &self.inputs[..],
        };
        let mut inherited = inherited.iter().map(Self::outputs);
        let mut outputs = inherited.next().unwrap_or_default();
        outputs.extend(inherited.flatten().chain(self.op.makes()));
        outputs
    }

    /// The columns that it reads but does not make.
    pub(crate) fn parameters(&self) -> BTreeSet<Id> {
        let (mut read, mut made) = (BTreeSet::new(), BTreeSet::new());
        self.walk(&mut |op| {
            read.extend(op.reads());
            made.extend(op.makes());
        });
        &read - &made
    }

    /// Gives each column that it makes a new id, or the one that `renamed` already has for it, and
    /// notes that in `renamed`. Parameters are renamed as that says.
    pub(crate) fn refresh(&mut self, ids: &Ids, renamed: &mut HashMap<Id, Id>) -> Result<()> {
        for input in &mut self.inputs {
            input.refresh(ids, renamed)?;
        }
        self.op.rename_reads(renamed)?;
        for id in self.op.makes_mut() {
            *id = *renamed.entry(*id).or_insert_with(|| ids.like(*id));
        }
        Ok(())
    }
}

/// Writes a method once for shared and once for unique borrows.
macro_rules! accessors {
    ($exprs:ident, $makes:ident, $iter:ident, $made:ty, $get:expr $(, $mut:tt)?) => {
        pub(crate) fn $exprs(&$($mut)? self) -> Vec<&$($mut)? Expr> {
            match self {
                Self::Extend(columns) | Self::Window(columns) | Self::Unnest { arrays: columns, .. } => {
                    columns.$iter().map(|(_, expr)| expr).collect()
                }
                Self::Aggregate { keys, aggregates } => {
                    keys.$iter().chain(aggregates).map(|(_, expr)| expr).collect()
                }
                Self::Filter(conditions) | Self::Join(_, conditions) => conditions.$iter().collect(),
                Self::Sort(keys) => keys.$iter().map(|key| &$($mut)? key.expr).collect(),
                Self::One | Self::Scan(..) | Self::Limit { .. } => Vec::new(),
                Self::Union(_) | Self::Recursion { .. } => Vec::new(),
            }
        }

        /// The columns that it adds.
        pub(crate) fn $makes(&$($mut)? self) -> Vec<$made> {
            let ids: Vec<_> = match self {
                Self::Extend(columns) | Self::Window(columns) | Self::Unnest { arrays: columns, .. } => {
                    columns.$iter().map(|(id, _)| id).collect()
                }
                Self::Aggregate { keys, aggregates } => {
                    keys.$iter().chain(aggregates).map(|(id, _)| id).collect()
                }
                Self::Scan(_, columns) => columns.$iter().map(|(id, _)| id).collect(),
                Self::Union(columns) | Self::Recursion { columns, .. } => {
                    columns.$iter().map(|(id, _)| id).collect()
                }
                Self::One | Self::Filter(_) | Self::Join(..) => Vec::new(),
                Self::Sort(_) | Self::Limit { .. } => Vec::new(),
            };
            ids.into_iter().map($get).collect()
        }
    };
}

impl Op {
    accessors!(exprs, makes, iter, Id, Id::clone);
    accessors!(exprs_mut, makes_mut, iter_mut, &mut Id, std::convert::identity, mut);

    pub(crate) fn reads(&self) -> Vec<Id> {
        match self {
            Self::Union(columns) | Self::Recursion { columns, .. } => {
                columns.iter().flat_map(|(_, sources)| sources).copied().collect()
            }
            _ => self.exprs().into_iter().flat_map(reads).collect(),
        }
    }

    pub(crate) fn rename_reads(&mut self, renamed: &HashMap<Id, Id>) -> Result<()> {
        if let Self::Union(columns) | Self::Recursion { columns, .. } = self {
            for id in columns.iter_mut().flat_map(|(_, sources)| sources) {
                *id = *renamed.get(id).unwrap_or(id);
            }
        }
        self.exprs_mut().into_iter().try_for_each(|expr| rename(expr, renamed))
    }

    /// Whether it gives one row, whatever its input has.
    pub(crate) fn is_total(&self) -> bool {
        matches!(self, Self::Aggregate { keys, .. } if keys.is_empty())
    }
}

pub(crate) fn rename(expr: &mut Expr, renamed: &HashMap<Id, Id>) -> Result<()> {
    replace(expr, |node| Ok(Id::of(node).and_then(|id| renamed.get(&id)).map(|id| id.expr())))
}
