//! Puts filters where they first can be, and joins in a good order, which DataFusion does not.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use datafusion::logical_expr::utils::{split_binary, split_conjunction};
use datafusion::logical_expr::{Expr, JoinType, Operator};
use loadbay_functions::balanced;

use super::estimate::{Estimates, UNKNOWN_ROWS};
use super::ids::{Id, reads};
use super::rel::{Op, Rel};

/// A plan, and how many rows it is guessed to give.
struct Guessed {
    rel: Rel,
    rows: f64,
    /// The share of its tables' rows that its filters let through.
    share: f64,
}

/// A join whose held side has this share of its table or less drops nearly all of the other's rows.
const SIEVE_SHARE: f64 = 0.05;
/// A filter is worth applying first if it spares this many columns for each that it reads.
const SPARED_COLUMNS: usize = 5;

/// Inner joins, filters and the joins of EXISTS, which may all be applied in any order.
#[derive(Default)]
struct Region {
    leaves: Vec<Rel>,
    conditions: Vec<Expr>,
    existences: Vec<(JoinType, Rel, Vec<Expr>)>,
}

pub(super) fn arrange(rel: Rel, estimates: &mut Estimates) -> Rel {
    estimates.arrange(rel, Vec::new()).rel
}

impl Region {
    fn gather(&mut self, mut rel: Rel) {
        match rel.op {
            Op::Filter(conditions) | Op::Join(JoinType::Inner, conditions) => {
                rel.inputs.into_iter().for_each(|input| self.gather(input));
                self.conditions.extend(conditions);
            }
            Op::Join(kind @ (JoinType::LeftSemi | JoinType::LeftAnti), conditions) => {
                self.existences.push((kind, rel.inputs.remove(1), conditions));
                self.gather(rel.inputs.remove(0));
            }
            _ => self.leaves.push(rel),
        }
    }
}

/// Takes the conditions that read nothing but some of `columns`.
fn take_within(conditions: &mut Vec<Expr>, columns: &BTreeSet<Id>) -> Vec<Expr> {
    conditions.extract_if(.., |condition| is_within(condition, columns)).collect()
}

fn is_within(condition: &Expr, columns: &BTreeSet<Id>) -> bool {
    let read = reads(condition);
    !read.is_empty() && read.is_subset(columns)
}

/// What `(a1 AND b1) OR (a2 AND b2)` implies of the columns of `a`: `a1 OR a2`.
fn implied(condition: &Expr, columns: &BTreeSet<Id>) -> Option<Expr> {
    let cases = split_binary(condition, Operator::Or);
    let parts = cases.iter().map(|case| {
        let own = split_conjunction(case).into_iter().filter(|it| is_within(it, columns));
        balanced(own.cloned().collect(), Operator::And)
    });
    balanced(parts.collect::<Option<_>>().filter(|_| cases.len() > 1)?, Operator::Or)
}

impl Estimates {
    fn arrange(&mut self, rel: Rel, conditions: Vec<Expr>) -> Guessed {
        let mut region = Region::default();
        region.gather(rel);
        let Region { mut leaves, conditions: mut open, existences } = region;
        open.extend(conditions);
        let mut existences = Vec::from_iter(existences.into_iter().map(|(kind, rel, mut on)| {
            let own = if on.len() > 1 { take_within(&mut on, &rel.outputs()) } else { Vec::new() };
            (kind, self.arrange(rel, own), on)
        }));
        let mut whole = if leaves.len() == 1 {
            self.arrange_leaf(leaves.remove(0), open)
        } else {
            let parts = leaves.into_iter().map(|leaf| {
                let columns = leaf.outputs();
                let mut own = take_within(&mut open, &columns);
                own.extend(open.iter().filter_map(|condition| implied(condition, &columns)));
                let part = self.arrange_leaf(leaf, own);
                (self.narrow(part, &columns, &mut existences), columns)
            });
            let parts = parts.collect();
            self.join_greedily(parts, open)
        };
        for (kind, other, on) in existences.into_iter().rev() {
            whole = self.joined(kind, whole, other, on);
        }
        whole
    }

    /// Applies the tests of existence that need only `part`, and that look at fewer rows.
    fn narrow(
        &mut self,
        mut part: Guessed,
        columns: &BTreeSet<Id>,
        existences: &mut Vec<(JoinType, Guessed, Vec<Expr>)>,
    ) -> Guessed {
        let rows = part.rows;
        let applies = |(_, other, on): &mut (_, Guessed, Vec<Expr>)| {
            let visible = columns | &other.rel.outputs();
            other.rows < rows && on.iter().all(|it| reads(it).is_subset(&visible))
        };
        for (kind, other, on) in existences.extract_if(.., applies) {
            part = self.joined(kind, part, other, on);
        }
        part
    }

    fn arrange_leaf(&mut self, mut rel: Rel, mut conditions: Vec<Expr>) -> Guessed {
        if matches!(rel.op, Op::Recursion { .. }) {
            return Guessed { rel: rel.filter(conditions), rows: UNKNOWN_ROWS, share: 1.0 };
        }
        let filtered_input = match rel.op {
            Op::Extend(_) | Op::Unnest { .. } | Op::Sort(_) | Op::Join(JoinType::Left, _) => {
                Some(0)
            }
            Op::Join(JoinType::Right, _) => Some(1),
            _ => None,
        };
        let inputs = mem::take(&mut rel.inputs).into_iter().enumerate().map(|(position, input)| {
            let own = match &mut rel.op {
                _ if filtered_input == Some(position) && !conditions.is_empty() => {
                    take_within(&mut conditions, &input.outputs())
                }
                Op::Join(_, on) if filtered_input == Some(1 - position) => {
                    take_within(on, &input.outputs())
                }
                _ => Vec::new(),
            };
            self.arrange(input, own)
        });
        let mut inputs = Vec::from_iter(inputs);
        let leaf = match rel.op {
            Op::Join(kind, on) => self.joined(kind, inputs.remove(0), inputs.remove(0), on),
            op => self.sized(op, inputs),
        };
        self.filtered(leaf, conditions)
    }

    /// Joins the two parts with the smallest result, until one is left.
    fn join_greedily(
        &mut self,
        mut parts: Vec<(Guessed, BTreeSet<Id>)>,
        open: Vec<Expr>,
    ) -> Guessed {
        let mut open = Vec::from_iter(open.into_iter().map(|it| (reads(&it), it)));
        while parts.len() > 1 {
            let mut links = BTreeMap::<_, Vec<_>>::new();
            for (read, condition) in &open {
                let touched = (0..parts.len()).filter(|&at| !read.is_disjoint(&parts[at].1));
                if let [a, b] = Vec::from_iter(touched)[..] {
                    links.entry((a, b)).or_default().push(condition);
                }
            }
            let sizes = links.into_iter().map(|((a, b), on)| {
                (self.join(JoinType::Inner, on, parts[a].0.rows, parts[b].0.rows), a, b)
            });
            let (a, b) = sizes.min_by(|x, y| x.0.total_cmp(&y.0)).map_or((0, 1), |it| (it.1, it.2));
            let ((right, others), (left, mut columns)) = (parts.remove(b), parts.remove(a));
            columns.extend(others);
            let on = open.extract_if(.., |(read, _)| !read.is_empty() && read.is_subset(&columns));
            let on = on.map(|(_, condition)| condition).collect();
            parts.insert(a, (self.joined(JoinType::Inner, left, right, on), columns));
        }
        self.filtered(parts.remove(0).0, open.into_iter().map(|(_, it)| it).collect())
    }

    /// DataFusion holds the left input in memory, so that is made the smaller.
    fn joined(&mut self, kind: JoinType, left: Guessed, right: Guessed, on: Vec<Expr>) -> Guessed {
        let is_swapped = right.rows < left.rows;
        let (held, probing) = if is_swapped { (&right, &left) } else { (&left, &right) };
        self.most_held = self.most_held.max(held.rows);
        if held.share <= SIEVE_SHARE {
            let keys = BTreeSet::from_iter(on.iter().flat_map(reads));
            keys.intersection(&probing.rel.outputs()).for_each(|key| self.sieve_by(*key));
        }
        let mut joined = self.sized(Op::Join(kind, on), vec![left, right]);
        if is_swapped && let Op::Join(kind, _) = &mut joined.rel.op {
            *kind = kind.swap();
            joined.rel.inputs.reverse();
        }
        joined
    }

    fn filtered(&mut self, input: Guessed, conditions: Vec<Expr>) -> Guessed {
        if conditions.is_empty() { input } else { self.sized(Op::Filter(conditions), vec![input]) }
    }

    fn sized(&mut self, op: Op, inputs: Vec<Guessed>) -> Guessed {
        let mut share = inputs.iter().map(|input| input.share).product();
        let (inputs, given): (Vec<_>, Vec<_>) =
            inputs.into_iter().map(|it| (it.rel, it.rows)).unzip();
        let rows = self.rows(&op, &given);
        if let Op::Filter(_) = op {
            share *= rows / given[0];
        }
        let sieves = match (&op, inputs.first().map(|input| &input.op)) {
            (Op::Filter(_), Some(Op::Scan(_, columns))) => Some(BTreeSet::from_iter(op.reads()))
                .filter(|it| it.len() * SPARED_COLUMNS < columns.len()),
            // The scan is told the bound that the first rows so far set.
            (Op::Limit { .. }, Some(sort @ Op::Sort(_))) => {
                Some(sort.reads().into_iter().take(1).collect())
            }
            _ => None,
        };
        sieves.into_iter().flatten().for_each(|column| self.sieve_by(column));
        Guessed { rel: Rel { op, inputs }, rows, share }
    }
}
