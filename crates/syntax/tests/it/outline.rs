//! Trees as short text, with parentheses around every operation.

use loadbay_syntax::ast::*;

fn join<T>(items: &[T], separator: &str, show: impl Fn(&T) -> String) -> String {
    items.iter().map(show).collect::<Vec<_>>().join(separator)
}

pub(crate) fn expr(value: &Expr) -> String {
    let list = |items: &[Expr]| join(items, ", ", expr);
    match &value.kind {
        ExprKind::Literal(Literal::Integer(text) | Literal::Float(text)) => text.clone(),
        ExprKind::Name(name) => name.value.clone(),
        ExprKind::Field(of, name) => format!("({}.{})", expr(of), name.value),
        ExprKind::PositionalParameter(index) => format!("?{index}"),
        ExprKind::SystemVariable(name) => format!("@@{name}"),
        ExprKind::Unary(op, of) => format!("({} {})", op.symbol(), expr(of)),
        ExprKind::Binary { op, left, right } => {
            format!("({} {} {})", expr(left), op.symbol(), expr(right))
        }
        ExprKind::And(terms) => format!("({})", join(terms, " AND ", expr)),
        ExprKind::Or(terms) => format!("({})", join(terms, " OR ", expr)),
        ExprKind::Is { value, test, .. } => format!("({} IS {test:?})", expr(value)),
        ExprKind::Between { value, low, high, .. } => {
            format!("({} BETWEEN {}, {})", expr(value), expr(low), expr(high))
        }
        ExprKind::In { value, candidates: Candidates::List(items), .. } => {
            format!("({} IN {})", expr(value), list(items))
        }
        ExprKind::In { value, candidates: Candidates::Query(rows), .. } => {
            format!("({} IN {})", expr(value), query(rows))
        }
        ExprKind::Interval { value, part, .. } => format!("<{} {}>", expr(value), part.value),
        ExprKind::Tuple(members) => format!("tuple({})", list(members)),
        ExprKind::Subscript { value, kind, index } => {
            format!("{}[{kind:?} {}]", expr(value), expr(index))
        }
        ExprKind::Subquery(rows) => format!("scalar{}", query(rows)),
        ExprKind::Call(call) => {
            format!("{}{}({})", if call.safe { "safe " } else { "" }, call.name, list(&call.args))
        }
        other => panic!("no outline for {other:?}"),
    }
}

pub(crate) fn query(query: &Query) -> String {
    let limit = query.limit.as_ref().map(|limit| format!(" LIMIT {}", expr(limit)));
    format!("{{{}{}}}", body(&query.body), limit.unwrap_or_default())
}

fn body(of: &QueryBody) -> String {
    match of {
        QueryBody::Nested(inner) => query(inner),
        QueryBody::Set(set) => {
            let mode = set.by_name.as_ref().map(|by_name| format!("{:?} ", by_name.mode));
            let op = format!(" {} {}", set.op.keyword(), mode.unwrap_or_default());
            join(&set.inputs, &op, body)
        }
        QueryBody::Select(select) => match (&select.from, &select.items[0]) {
            (Some(item), _) => from(item),
            (None, SelectItem::Expr(item)) => expr(&item.expr),
            (None, SelectItem::Star(_)) => "*".into(),
        },
    }
}

fn from(item: &FromItem) -> String {
    let text = match &item.kind {
        FromKind::Path { path, .. } => path.names().join("/"),
        FromKind::Subquery(rows) => query(rows),
        FromKind::Unnest { array, .. } => format!("unnest {}", expr(array)),
        FromKind::Join(join) => {
            let on = match &join.condition {
                Some(JoinCondition::On(condition)) => format!(" ON {}", expr(condition)),
                _ => String::new(),
            };
            format!("({} {:?} {}{on})", from(&join.left), join.kind, from(&join.right))
        }
        FromKind::Pivot(pivot) => format!("pivot({})", from(&pivot.input)),
        FromKind::Unpivot(unpivot) => format!("unpivot({})", from(&unpivot.input)),
        FromKind::Sample { input, .. } => format!("sample({})", from(input)),
    };
    item.alias.as_ref().map_or(text.clone(), |alias| format!("{text} AS {}", alias.value))
}
