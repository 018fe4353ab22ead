//! Random queries over awkward floats, against Rust's own IEEE comparisons and a plain sort.

use std::cmp::Ordering;

use fastrand::Rng;

use crate::fixture::Fixture;

/// Tables take a prefix of these, so that some have no NaN and are compared natively.
const VALUES: [&str; 10] =
    ["NULL", "-inf", "-1.5", "-0.0", "0.0", "1.5", "2", "inf", "NaN", "-NaN"];

type Row = [Option<f64>; 2];

fn parse(text: &str) -> Option<f64> {
    text.parse().ok()
}

/// Two files with the columns `id`, `a` and `b`.
fn table(rng: &mut Rng, values: &[&str]) -> (Fixture, Vec<Row>) {
    let cells: Vec<_> = (0..60).map(|_| [(); 2].map(|()| *rng.choice(values).unwrap())).collect();
    let lines: Vec<_> =
        cells.iter().enumerate().map(|(id, [a, b])| format!("{id}|{a}|{b}")).collect();
    let mut fixture = Fixture::new();
    for file in lines.chunks(30) {
        fixture.add("t", "id:INT64,a:FLOAT64,b:FLOAT64", file);
    }
    (fixture, cells.iter().map(|row| row.map(parse)).collect())
}

/// An expression as SQL, and its value in each row.
struct Modelled<T>(String, Vec<Option<T>>);

fn operand(rng: &mut Rng, rows: &[Row]) -> Modelled<f64> {
    match rng.usize(..4) {
        column @ 0..2 => {
            Modelled(["a", "b"][column].into(), rows.iter().map(|it| it[column]).collect())
        }
        _ => match rng.choice(VALUES).unwrap() {
            "NULL" => Modelled("NULL".into(), vec![None; rows.len()]),
            text if parse(text).unwrap().is_finite() => {
                Modelled(text.into(), vec![parse(text); rows.len()])
            }
            text => Modelled(format!("CAST('{text}' AS FLOAT64)"), vec![parse(text); rows.len()]),
        },
    }
}

fn zip<T: Copy>(
    a: &[Option<T>],
    b: &[Option<T>],
    f: impl Fn(Option<T>, Option<T>) -> Option<bool>,
) -> Vec<Option<bool>> {
    a.iter().zip(b).map(|(a, b)| f(*a, *b)).collect()
}

/// OR if `decisive` is true, else AND.
fn logical(decisive: bool) -> impl Fn(Option<bool>, Option<bool>) -> Option<bool> {
    move |a, b| if [a, b].contains(&Some(decisive)) { Some(decisive) } else { a.and(b) }
}

fn condition(rng: &mut Rng, rows: &[Row], depth: usize) -> Modelled<bool> {
    if depth > 0 {
        let [Modelled(p, ps), Modelled(q, qs)] = [(); 2].map(|()| condition(rng, rows, depth - 1));
        return match rng.usize(..3) {
            0 => Modelled(format!("({p}) AND ({q})"), zip(&ps, &qs, logical(false))),
            1 => Modelled(format!("({p}) OR ({q})"), zip(&ps, &qs, logical(true))),
            _ => Modelled(format!("NOT ({p})"), zip(&ps, &ps, |p, _| Some(!p?))),
        };
    }
    let [Modelled(x, xs), Modelled(y, ys), Modelled(z, zs)] = [(); 3].map(|()| operand(rng, rows));
    let with = |others: &[_], f: fn(&f64, &f64) -> bool| zip(&xs, others, |a, b| Some(f(&a?, &b?)));
    let simple = |op, f| Modelled(format!("{x} {op} {y}"), with(&ys, f));
    let either = zip(&with(&ys, f64::eq), &with(&zs, f64::eq), logical(true));
    match rng.usize(..11) {
        0 => simple("=", f64::eq),
        1 => simple("!=", f64::ne),
        2 => simple("<", f64::lt),
        3 => simple("<=", f64::le),
        4 => simple(">", f64::gt),
        5 => simple(">=", f64::ge),
        6 => Modelled(format!("{x} IN ({y}, {z})"), either),
        7 => Modelled(format!("{x} IN ({y}, {z}, 7, 8, 9)"), either),
        8 => Modelled(
            format!("CASE {x} WHEN {y} THEN 1 WHEN {z} THEN 2 ELSE 0 END > 0"),
            either.iter().map(|found| Some(*found == Some(true))).collect(),
        ),
        9 => Modelled(
            format!("{x} BETWEEN {y} AND {z}"),
            zip(&with(&ys, f64::ge), &with(&zs, f64::le), logical(false)),
        ),
        _ => Modelled(
            format!("{x} IS DISTINCT FROM {y}"),
            zip(&xs, &ys, |a, b| Some(order(a, b).is_ne())),
        ),
    }
}

/// NULL, then NaN, then the numbers.
fn order(a: Option<f64>, b: Option<f64>) -> Ordering {
    let key = |value: Option<f64>| value.map(|value| (!value.is_nan()).then_some(value));
    key(a).partial_cmp(&key(b)).unwrap()
}

fn ids(ids: impl IntoIterator<Item = usize>) -> Vec<String> {
    ids.into_iter().map(|id| id.to_string()).collect()
}

#[test]
fn conditions_agree_with_ieee_comparisons() {
    let mut rng = Rng::with_seed(1);
    for values in [&VALUES[..8], &VALUES] {
        let (fixture, rows) = table(&mut rng, values);
        for round in 0..60 {
            let Modelled(sql, truths) = condition(&mut rng, &rows, round % 3);
            let shown = truths.iter().map(|truth| truth.map_or("NULL".into(), |it| it.to_string()));
            let selected = fixture.rows(&format!("SELECT {sql} FROM t ORDER BY id"));
            assert_eq!(selected, Ok(shown.collect()), "{sql}");
            let kept = fixture.rows(&format!("SELECT id FROM t WHERE {sql} ORDER BY id"));
            assert_eq!(kept, Ok(ids((0..60).filter(|id| truths[*id] == Some(true)))), "{sql}");
        }
    }
}

#[test]
fn sorts_and_groups_agree_with_a_plain_sort() {
    let mut rng = Rng::with_seed(2);
    for round in 0..24 {
        let (fixture, rows) = table(&mut rng, &VALUES[..5 + round % 6]);
        let (descending, nulls_first, limit) = (rng.bool(), rng.bool(), rng.usize(1..70));
        let by_a = |x: &usize, y: &usize| match (rows[*x][0], rows[*y][0]) {
            (a @ Some(_), b @ Some(_)) if descending => order(b, a),
            (a @ Some(_), b @ Some(_)) => order(a, b),
            (a, b) if nulls_first => order(a, b),
            (a, b) => order(b, a),
        };
        let key = format!(
            "a {} NULLS {}",
            if descending { "DESC" } else { "ASC" },
            if nulls_first { "FIRST" } else { "LAST" }
        );
        let mut sorted: Vec<_> = (0..rows.len()).collect();
        sorted.sort_by(by_a);
        let expected = &sorted[..limit.min(sorted.len())];

        let sql = format!("SELECT id FROM t ORDER BY {key}, id LIMIT {limit}");
        assert_eq!(fixture.rows(&sql), Ok(ids(expected.iter().copied())), "{sql}");

        let sql = format!("SELECT id FROM t ORDER BY {key} LIMIT {limit}");
        let found = fixture.rows(&sql).unwrap();
        assert_eq!(found.len(), expected.len(), "{sql}");
        assert!(
            found.iter().zip(expected).all(|(x, y)| by_a(&x.parse().unwrap(), y).is_eq()),
            "{sql}"
        );

        let groups = sorted.chunk_by(|x, y| by_a(x, y).is_eq()).map(|group| {
            let mut others: Vec<_> =
                group.iter().map(|id| rows[*id][1]).filter(Option::is_some).collect();
            others.sort_by(|a, b| order(*a, *b));
            others.dedup_by(|a, b| order(*a, *b).is_eq());
            format!("{} | {} | {}", group[0], group.len(), others.len())
        });
        let sql =
            format!("SELECT MIN(id), COUNT(*), COUNT(DISTINCT b) FROM t GROUP BY a ORDER BY {key}");
        assert_eq!(fixture.rows(&sql), Ok(groups.collect()), "{sql}");
    }
}
