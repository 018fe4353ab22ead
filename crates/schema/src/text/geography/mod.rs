//! GEOGRAPHY text. GeoJSON and WKB are turned into WKT, so that one reader checks every shape.

mod geojson;
mod wkb;

use std::borrow::Cow;
use std::fmt::Write;

use wkt::Wkt;
use wkt::types::{Coord, LineString, Point, Polygon};

use super::shown;

/// How many parentheses may be open at once.
const MAX_DEPTH: usize = 32;
/// In the order of WKB's type codes, which start at 1.
const KINDS: [&str; 7] = [
    "POINT",
    "LINESTRING",
    "POLYGON",
    "MULTIPOINT",
    "MULTILINESTRING",
    "MULTIPOLYGON",
    "GEOMETRYCOLLECTION",
];

type Checked = Result<(), String>;

/// The shape as BigQuery writes WKT.
pub(super) fn canonical(text: &str) -> Result<String, String> {
    let text = text.trim_ascii();
    let invalid = |format| format!("Invalid {format} value: {}", shown(text));
    let wkt: Cow<str> = match text.bytes().next() {
        Some(b'{') => geojson::to_wkt(text).ok_or_else(|| invalid("GeoJSON geometry"))?.into(),
        Some(b'0') => wkb::to_wkt(text).ok_or_else(|| invalid("two-dimensional WKB"))?.into(),
        _ => text.into(),
    };
    check_outline(&wkt)?;
    let shape: Wkt = wkt.parse().map_err(|cause| format!("{}. {cause}", invalid("WKT")))?;
    let mut out = String::new();
    write_shape(&shape, &mut out)?;
    Ok(out)
}

/// The `wkt` crate recurses without a limit, and stops reading at the end of the first shape.
fn check_outline(wkt: &str) -> Checked {
    let unexpected = |at: usize| {
        let rest = &wkt[at..];
        let word = rest.split([' ', '(']).next().filter(|word| !word.is_empty());
        Err(format!("Unexpected '{}' at position {at}.", shown(word.unwrap_or(rest))))
    };
    let (kind, body) = wkt.split_at(wkt.bytes().take_while(u8::is_ascii_alphabetic).count());
    if !KINDS.iter().any(|known| known.eq_ignore_ascii_case(kind)) {
        return unexpected(0);
    }
    let body = body.trim_ascii_start();
    let start = wkt.len() - body.len();
    if !body.starts_with('(') {
        return if body.eq_ignore_ascii_case("EMPTY") { Ok(()) } else { unexpected(start) };
    }
    let mut depth = 0;
    for (byte, at) in body.bytes().zip(start..) {
        match byte {
            _ if depth == 0 && at > start => return unexpected(at),
            // The crate takes a NUL for the end of the text.
            0 => return unexpected(at),
            b'(' if depth == MAX_DEPTH => {
                return Err(format!("The geography is nested more than {MAX_DEPTH} deep"));
            }
            b'(' => depth += 1,
            b')' => depth -= 1,
            _ => {}
        }
    }
    Ok(())
}

fn write_shape(shape: &Wkt, out: &mut String) -> Checked {
    let mut body = String::new();
    let name = match shape {
        Wkt::Point(it) => list(it.coord(), &mut body, vertex).map(|()| KINDS[0]),
        Wkt::LineString(it) => line(it, &mut body).map(|()| KINDS[1]),
        Wkt::Polygon(it) => polygon(it, &mut body).map(|()| KINDS[2]),
        Wkt::MultiPoint(it) => {
            list(it.points().iter().filter_map(Point::coord), &mut body, vertex).map(|()| KINDS[3])
        }
        Wkt::MultiLineString(it) => list(it.line_strings(), &mut body, line).map(|()| KINDS[4]),
        Wkt::MultiPolygon(it) => list(it.polygons(), &mut body, polygon).map(|()| KINDS[5]),
        Wkt::GeometryCollection(it) => {
            list(it.geometries(), &mut body, write_shape).map(|()| KINDS[6])
        }
    }?;
    // There is only one empty geography.
    out.push_str(if body == "EMPTY" { "GEOMETRYCOLLECTION " } else { name });
    out.push_str(&body);
    Ok(())
}

fn list<T>(
    items: impl IntoIterator<Item = T>,
    out: &mut String,
    mut write: impl FnMut(T, &mut String) -> Checked,
) -> Checked {
    let start = out.len();
    for item in items {
        out.push_str(if out.len() == start { "(" } else { ", " });
        write(item, out)?;
    }
    out.push_str(if out.len() == start { "EMPTY" } else { ")" });
    Ok(())
}

fn polygon(polygon: &Polygon, out: &mut String) -> Checked {
    list(polygon.rings(), out, |ring, out| match ring.coords() {
        [first, _, _, .., last] if first == last => line(ring, out),
        [_, _, _, _, ..] => {
            Err("The first and last vertex of a polygon's loop must be equal".into())
        }
        _ => Err("Polygon loop should have at least 3 unique vertices".into()),
    })
}

fn line(line: &LineString, out: &mut String) -> Checked {
    match line.coords() {
        [_] => Err("LineString should have at least 2 vertices".into()),
        vertices => list(vertices, out, vertex),
    }
}

fn vertex(&Coord { x, y, z, m }: &Coord, out: &mut String) -> Checked {
    if z.or(m).is_some() {
        return Err("A geography cannot have Z or M coordinates".into());
    }
    for (name, degrees, limit) in [("Latitude", y, 90.0), ("Longitude", x, 180.0)] {
        if !(-limit..=limit).contains(&degrees) {
            return Err(format!(
                "{name} must be between -{limit} and {limit} degrees. Actual value was {degrees}"
            ));
        }
    }
    let _ = write!(out, "{x} {y}");
    Ok(())
}

/// Joins the parts of a shape as WKT does.
fn parenthesized(parts: impl Iterator<Item = Option<String>>) -> Option<String> {
    let parts: Vec<_> = parts.collect::<Option<_>>()?;
    Some(if parts.is_empty() { "EMPTY".into() } else { format!("({})", parts.join(",")) })
}
